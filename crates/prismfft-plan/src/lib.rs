//! Internals of prismfft: descriptions, pipelines and the scheduler. Depend on `prismfft` instead.

// Only the declaration of `Callbacks::hip` is excepted, and `forbid` allows no exception.
#![deny(unsafe_code)]

mod array;
mod choices;
mod describe;
mod element;
mod error;
mod function;
pub mod fuse;
mod job;

mod lists;
pub mod numbers;
mod operands;
pub mod pipeline;
pub mod schedule;
mod scheduler;
mod shape;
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
pub use function::{FunctionPlan, ShaderFunction};
pub use job::{Capacity, Job};
pub use operands::Operands;
pub use pipeline::{Graph, Pipeline};
pub use schedule::Schedule;
pub use scheduler::{
    MARGINS, Partition, Search, TiledWavefront, WavefrontWork, Weights, Work, schedule,
};
pub use shape::Shape;
pub use slot::{Footprint, Role, Slot};
pub use table::{Entries, Table, root};
pub use target::{Family, Interface, Limits, Machine, Profile, Target};
pub use texture::{TexelFormat, Texture};
