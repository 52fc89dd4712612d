//! Every way in which prismfft fails.

/// A result with prismfft's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a transform could not be planned or run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// An axis is not one of the shape's.
    #[error("axis {axis} is out of range for an array of rank {rank}")]
    AxisOutOfRange { axis: isize, rank: usize },
    /// An axis is listed twice.
    #[error("axis {axis} is listed more than once")]
    RepeatedAxis { axis: usize },
    /// A real transform lists no axis.
    #[error("a real transform needs at least one axis")]
    NoRealAxis,
    /// A transformed axis is empty, or a DCT-I has length 1.
    #[error("axis {axis} has length {len}, but this transform needs at least {minimum}")]
    AxisTooShort { axis: usize, len: usize, minimum: usize },
    /// The scale is NaN, infinite, or too large for the precision.
    #[error("the scale {scale:e} is not finite in {precision}")]
    NonFiniteScale { scale: f64, precision: crate::Precision },
    /// A layout does not have one stride for each axis.
    #[error("a layout has {strides} strides for an array of rank {rank}")]
    StrideCount { strides: usize, rank: usize },
    /// A real array was described as planar.
    #[error("only a complex array can be planar")]
    PlanarReal,
    /// The output's strides put two elements in one place.
    #[error("the output strides {strides:?} make elements of the shape {shape:?} overlap")]
    OverlappingOutput { shape: Vec<usize>, strides: Vec<usize> },
    /// The layouts of an in-place transform disagree.
    #[error("this transform cannot run in place: {reason}")]
    InPlaceLayout { reason: &'static str },
    /// The device has no double precision.
    #[error("this device has no f64 arithmetic")]
    NoF64,
    /// A limit of the device or of prismfft is too low.
    #[error("{what}: {needed} needed, {available} available")]
    Limit { what: &'static str, needed: u128, available: u128 },
    /// No built-in target has this name.
    #[error("unknown target {name:?}: expected one of {}", crate::Profile::ALL.map(crate::Profile::name).join(", "))]
    UnknownTarget { name: String },
}

impl Error {
    /// Fails with [`Error::Limit`] if more is needed than is available.
    #[doc(hidden)]
    pub fn check_limit(what: &'static str, needed: u128, available: u128) -> Result<()> {
        if needed > available { Err(Self::Limit { what, needed, available }) } else { Ok(()) }
    }
}
