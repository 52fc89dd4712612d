//! What the user wants, in the words of `scipy.fft` and `scipy.signal`: builders of pipelines.

mod bluestein;
mod callbacks;
mod class;
mod conversions;
mod convolution;
mod end_points;
mod factors;
mod layout;
mod load_store;
mod options;
mod problem;
mod step_order;
mod steps;
mod transform;

pub use callbacks::{Callbacks, Language, Source};
pub use class::{Member, Tables};
pub use conversions::Conversions;
pub use convolution::{Convolution, ConvolutionGraphs, Mode};
pub(crate) use end_points::EndPoints;
pub use factors::Factors;
pub use layout::Layout;
pub use options::{Kernels, Kind, Norm, Precision, TrigType};
pub use problem::Problem;
pub use steps::{Load, Sample, Store};
pub use transform::Transform;
