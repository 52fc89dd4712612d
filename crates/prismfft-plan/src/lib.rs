//! Internals of prismfft: descriptions, pipelines and the scheduler. Depend on `prismfft` instead.

mod array;
mod choices;
mod describe;
mod element;
mod error;
pub mod fuse;
pub mod numbers;
mod operands;
pub mod pipeline;
pub mod schedule;
mod scheduler;
pub mod signal;
mod slot;
mod table;
mod target;
mod texture;

pub use array::{Array, Format, MAX_ELEMENTS, MAX_RANK};
pub use choices::{Choices, PrimeAlgorithm};
pub use describe::{
    Callbacks, Conversions, Convolution, ConvolutionGraphs, Factors, Kernels, Kind, Language,
    Layout, Load, Member, Mode, Norm, Precision, Problem, Sample, Source, Store, Tables, Transform,
    TrigType,
};
pub use element::{Element, ElementType, Number, Real, Typed};
pub use error::{Error, Result};
pub use operands::Operands;
pub use pipeline::{Graph, Pipeline};
pub use schedule::Schedule;
pub use scheduler::{Cut, MARGINS, Search, Shared, SharedWork, Weights, Work, schedule};
pub use slot::{Footprint, Role, Slot};
pub use table::{Entries, Table, root};
pub use target::{Family, Interface, Limits, Machine, Profile, Target};
pub use texture::{TexelFormat, Texture};
