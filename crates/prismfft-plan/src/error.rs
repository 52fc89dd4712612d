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
    /// The scale is NaN or infinite or, with the norm, too large or too small for the precision.
    #[error("the scale {scale:e}, times the norm, is outside the range of {precision}")]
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
    /// The shapes of a convolution's two arrays do not go together.
    #[error(
        "a signal of shape {signal:?} cannot be convolved with a filter of shape {filter:?}: {reason}"
    )]
    ConvolutionShapes { signal: Vec<usize>, filter: Vec<usize>, reason: &'static str },
    /// A load or store step does not suit the transform.
    #[error("the step {step} does not suit this transform: {reason}")]
    InvalidStep { step: &'static str, reason: String },
    /// A node of a pipeline does not suit its arguments, or an operand's declaration is wrong.
    #[error("{node}: {reason}")]
    InvalidNode { node: String, reason: String },
    /// A pipeline has no input, output or parameter of this name.
    #[error("this pipeline has no {what} named {name:?}, only {known:?}")]
    UnknownName { what: &'static str, name: String, known: Vec<String> },
    /// A parameter has no value, or one that the arithmetic cannot hold.
    #[error("the parameter {name:?} {reason}")]
    InvalidParameter { name: String, reason: String },
    /// Another of these errors concerns an operand of a pipeline.
    #[error("{name:?}: {cause}")]
    InOperand { name: String, cause: Box<Error> },
    /// The text of the callbacks has a mistake. Its lines count from 1.
    #[error("the callbacks have a mistake{}: {message}", line.map_or(String::new(), |line| format!(" on line {line}")))]
    Callback { line: Option<u32>, message: String },
    /// Callbacks were planned on a device that does not compile their language.
    #[error("callbacks in {language} need a {device} device")]
    CallbackLanguage { language: &'static str, device: &'static str },
    /// A function for a caller's own shader cannot be made as it was described.
    #[error("there is no such function: {reason}")]
    InvalidFunction { reason: String },
    /// The device has no double precision.
    #[error("this device has no f64 arithmetic")]
    NoF64,
    /// A limit of the device or of prismfft is too low.
    #[error("{what}: {needed} needed, {available} available")]
    Limit { what: &'static str, needed: u128, available: u128 },
    /// No profile has this name.
    #[error("unknown profile {name:?}: expected one of {}", crate::Profile::ALL.map(crate::Profile::name).join(", "))]
    UnknownProfile { name: String },
    /// A plan whose first axis is transformed was asked for fewer batch items.
    #[error(
        "this plan has no batch to shorten: its first axis is transformed, or a transform's result is mixed along it"
    )]
    NoBatchAxis,
    /// A slice or buffer that the plan needs was not given.
    #[error("this plan needs the {operand}, which was not given")]
    MissingOperand { operand: &'static str },
    /// A slice or buffer was given that the plan does not take.
    #[error("this plan takes no {operand}: {reason}")]
    UnexpectedOperand { operand: &'static str, reason: &'static str },
    /// A slice or buffer holds the wrong kind of number.
    #[error("the {operand} holds {found}, but the plan needs {expected}")]
    ElementType { operand: &'static str, expected: &'static str, found: &'static str },
    /// A slice or buffer ends too early.
    #[error("the {operand} is too short: {needed} {unit} needed, {available} available")]
    BufferTooShort { operand: &'static str, needed: u64, available: u64, unit: &'static str },
    /// A view of an array has another shape than the transform's.
    #[error("the {operand} has the shape {found:?}, but the transform needs {expected:?}")]
    ViewShape { operand: &'static str, expected: Vec<usize>, found: Vec<usize> },
    /// Two operands share memory, and one of them is written.
    #[error("the {first} and the {second} share memory or a texture, and one of them is written")]
    Aliased { first: &'static str, second: &'static str },
    /// A buffer range or pointer starts in the middle of what the kernels move as a unit.
    #[error("the {operand} starts at byte {start}, which is not a multiple of {alignment}")]
    Misaligned { operand: &'static str, start: u64, alignment: u64 },
    /// A buffer or texture was made on another device than the plan.
    #[error("the {operand} belongs to another device")]
    ForeignBuffer { operand: &'static str },
    /// An application's buffer or texture was created without a usage flag that the plan needs.
    #[error("the {operand} was created without the usage {usage}")]
    MissingUsage { operand: &'static str, usage: &'static str },
    /// The layout of a texture does not suit the transform.
    #[error("the {operand} cannot be a texture: {reason}")]
    InvalidTexture { operand: &'static str, reason: String },
    /// A transform with a texture was planned on a `Device`.
    #[error("textures need a plan from the `Context` of the module `wgpu31` or `wgpu30`")]
    TextureDevice,
    /// A texture has another format than the plan's.
    #[error("the {operand} is a texture of {found}, but the plan needs {expected}")]
    TextureFormat { operand: &'static str, expected: crate::TexelFormat, found: String },
    /// A texture's mip level has another width or height than the plan's, or ends before a
    /// rectangle does.
    #[error("the {operand} is {} by {} texels, but the plan needs {} by {}", found[0], found[1], expected[0], expected[1])]
    TextureSize { operand: &'static str, expected: [u32; 2], found: [u32; 2] },
    /// A texture is multisampled, or not 2-D.
    #[error("the {operand} is a {found} texture, but the plan needs a 2-D one with one sample")]
    TextureKind { operand: &'static str, found: &'static str },
    /// A texture lacks a mip level or a layer.
    #[error("the {operand} has too few {what}: {needed} needed, {available} available")]
    TextureRange { operand: &'static str, what: &'static str, needed: u64, available: u32 },
    /// A transform has an option that fields and streaming do not offer.
    #[error("a distributed or streamed transform cannot have {what}")]
    NotDistributable { what: &'static str },
    /// A brick does not suit the array, or its place does not exist.
    #[error("the {field} brick {brick} is not valid: {reason}")]
    InvalidBrick { field: &'static str, brick: String, reason: String },
    /// Two bricks of a field hold the same element.
    #[error("the {field} bricks {first} and {second} overlap")]
    BricksOverlap { field: &'static str, first: String, second: String },
    /// No brick of a field holds some element.
    #[error("the {field} bricks leave out {missing} elements of the shape {shape:?}")]
    BricksLeaveGap { field: &'static str, missing: usize, shape: Vec<usize> },
    /// A distributed run did not get one buffer for each of its rank's bricks.
    #[error("one {field} buffer is needed for each brick: {bricks} needed, {buffers} given")]
    BufferCount { field: &'static str, bricks: usize, buffers: usize },
    /// The ranks of a plan describe different transforms.
    #[error("rank {rank} plans an {theirs}, but rank 0 plans an {first}")]
    RanksDisagree { rank: usize, theirs: String, first: String },
    /// Some ranks failed, and this is the first of them.
    #[error("rank {rank} failed: {message}")]
    RankFailed { rank: usize, message: String },
    /// The ranks cannot reach one another.
    #[error("the ranks cannot communicate: {message}")]
    Transport { message: String },
    /// A device name is not well formed.
    #[error("unknown device {name:?}: expected auto, cpu, wgpu[:N], hip[:N] or interpreter")]
    UnknownDevice { name: String },
    /// A named device is absent or could not be opened.
    #[error("the device {name} is not available: {reason}")]
    NoDevice { name: String, reason: String },
    /// Device pointers were given to a plan that is not on a `hip` device.
    #[error("device pointers need a plan on a hip device, and this one is on {device}")]
    NotHip { device: String },
    /// A browser was asked to wait for its GPU.
    #[error("a browser cannot block: use the async form of this call, if it has one")]
    WouldBlock,
    /// An override is outside its range.
    #[error("the override of {what} is {value}, but must be {expected}")]
    InvalidOverride { what: &'static str, value: usize, expected: String },
    /// Bytes or a file are not tuning results that this release can read.
    #[error("not a valid tuning file: {reason}")]
    InvalidTuning { reason: String },
    /// Bytes are not a whole kernel cache.
    #[error("not a valid kernel cache: {reason}")]
    InvalidCache { reason: &'static str },
    /// A file or folder could not be read or written.
    #[error("cannot use {}: {message}", path.display())]
    File { path: std::path::PathBuf, kind: std::io::ErrorKind, message: String },
    /// The device or the host could not allocate memory.
    #[error("out of memory: {message}")]
    OutOfMemory { message: String },
    /// The device stopped working, and so did all of its plans and buffers.
    #[error("the device was lost: {message}")]
    DeviceLost { message: String },
    /// The driver refused a kernel.
    #[error("the kernel {kernel} did not compile: {log}")]
    Compile { kernel: String, log: String },
    /// Any other failure that a driver or the interpreter reports.
    #[error("the device reported an error: {message}")]
    Backend { message: String },
}

impl Error {
    /// What went wrong, without the name of the operand that it concerns.
    #[doc(hidden)]
    pub fn without_operand(&self) -> &Self {
        if let Self::InOperand { cause, .. } = self { cause } else { self }
    }

    /// Fails with [`Error::Limit`] if more is needed than is available.
    #[doc(hidden)]
    pub fn check_limit(what: &'static str, needed: u128, available: u128) -> Result<()> {
        if needed > available { Err(Self::Limit { what, needed, available }) } else { Ok(()) }
    }
}
