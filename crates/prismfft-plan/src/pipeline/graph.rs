//! A pipeline that has been checked: plain data, from which every plan is made.

use std::fmt;
use std::sync::Arc;

use num_complex::Complex64;

use super::{Band, Operand, Storage, View};
use crate::schedule::{Callback, Combination, Lengths, Position};
use crate::{Error, Factors, Kind, Number, Precision, Role, Slot};

/// Nodes over tables of operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Graph {
    /// The precision of all arithmetic.
    pub precision: Precision,
    /// Each comes after its arguments.
    pub nodes: Vec<Node>,
    /// The arrays that the caller gives.
    pub inputs: Vec<Operand>,
    /// The arrays that the caller gets.
    pub outputs: Vec<Operand>,
    /// The arrays that a plan holds.
    pub constants: Vec<Factors>,
    /// The names of the numbers that each run is given.
    pub parameters: Vec<String>,
    /// The names of the lengths that each run is given, and the most that each can be.
    pub lengths: Vec<(String, usize)>,
    /// Whether the first input lies in the first output's buffer.
    pub in_place: bool,
}

/// An operation and the array that it yields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// What it does.
    pub op: Op,
    /// The positions of its arguments. Those of a pointwise node all have its own shape.
    pub args: Vec<usize>,
    /// The shape of its result.
    pub shape: Vec<usize>,
    /// The variable lengths of that. Beyond them its elements are unspecified.
    pub lengths: Lengths,
    /// Whether that is complex.
    pub complex: bool,
}

/// What a node does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant's comment explains its fields")]
pub enum Op {
    /// Reads this entry of the inputs.
    Input(usize),
    /// Reads this entry of the constants.
    Constant(usize),
    /// This entry of the parameters.
    Parameter(usize),
    /// A number, as the bits of its two parts.
    Scalar([u64; 2]),
    /// 0, 1, 2 and so on.
    Coordinate,
    /// For each of those, the remainder of `(start + step * n)²` by a variable length.
    Squares { start: i64, step: i64, modulus: Position },
    /// A variable length, as a number.
    Length(Position),
    /// A function of the elements at one place.
    Pointwise(Pointwise),
    /// The caller's function of each element, if it takes one, and of its coordinates.
    Call(Callback),
    /// Elements of the argument, moved.
    View(View),
    /// A transform, times a factor that is kept as bits. The real axis is the last one listed.
    Transform { kind: Kind, axes: Vec<usize>, orthogonalize: bool, factor: u64 },
    /// Of the `n` points that are left along an axis, point `j` combines `j`, `j + n` and so on.
    Reduce { axis: usize, with: Pointwise },
    /// The product of a matrix with each line along an axis.
    Banded { axis: usize, matrix: Arc<Band> },
    /// The transpose of [`View::Frames`].
    OverlapAdd { axis: usize, hop: usize },
    /// Each line along an axis, less its mean.
    Detrend { axis: usize },
    /// What fusion makes of a reduction that shares a transform's pass.
    Combine(Combination),
    /// Writes its argument to this entry of the outputs.
    Output(usize),
}

/// A function of the elements at one place, with NumPy's meaning. A truth value is 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "these are the textbook's names")]
pub enum Pointwise {
    Negate,
    Conjugate,
    Re,
    Im,
    Abs,
    SquaredAbs,
    Arg,
    Sqrt,
    Exp,
    Log,
    /// The binary logarithm of a positive normal number, with a small absolute error only.
    Log2,
    Sin,
    Cos,
    /// See [`Number::nearest`].
    Nearest(Number),
    Add,
    Subtract,
    Multiply,
    Divide,
    Complex,
    Power,
    Min,
    Max,
    Less,
    Equal,
    /// The second argument where the first is not 0, and elsewhere the third.
    Select,
}

impl Graph {
    /// The input or output in a slot.
    pub fn operand(&self, slot: Slot) -> Option<&Operand> {
        match slot.role {
            Role::Input => self.inputs.get(slot.number),
            Role::Output => self.outputs.get(slot.number),
            Role::Constant | Role::Scratch => None,
        }
    }

    /// Every input and output, with the slot of its first plane.
    pub fn operands(&self) -> impl Iterator<Item = (Slot, &Operand)> {
        let inputs = self.inputs.iter().enumerate().map(|(n, each)| (Role::Input.slot(n), each));
        inputs.chain(self.outputs.iter().enumerate().map(|(n, each)| (Role::Output.slot(n), each)))
    }

    /// What errors call a slot.
    pub fn noun(&self, slot: Slot) -> &'static str {
        match (self.operand(slot), slot.role, slot.imaginary) {
            (_, Role::Input, true) => "input's imaginary plane",
            (_, Role::Output, true) => "output's imaginary plane",
            (Some(operand), ..) => operand.noun,
            (None, Role::Scratch, _) => "scratch",
            (None, ..) => "factors",
        }
    }

    /// An error about a slot, with the name that the pipeline's author gave it, if any.
    pub fn blame(&self, slot: Slot, cause: Error) -> Error {
        match self.operand(slot).and_then(|operand| operand.name.clone()) {
            Some(name) => Error::InOperand { name, cause: Box::new(cause) },
            None => cause,
        }
    }

    /// The caller's functions.
    pub fn callbacks(&self) -> impl Iterator<Item = &Callback> {
        self.nodes.iter().filter_map(|node| match &node.op {
            Op::Call(callback) => Some(callback),
            _ => None,
        })
    }

    /// Whether an input or output is a texture.
    pub fn has_texture(&self) -> bool {
        self.operands().any(|(_, operand)| matches!(operand.storage, Storage::Texture(_)))
    }

    /// The kind, axes and shape of a node that is a transform; for the real kinds, the real
    /// array's.
    pub(crate) fn transform(&self, id: usize) -> (Kind, &[usize], &[usize]) {
        let node = &self.nodes[id];
        let Op::Transform { kind, ref axes, .. } = node.op else {
            unreachable!("it is a transform")
        };
        (kind, axes, if kind == Kind::Rfft { &self.nodes[node.args[0]].shape } else { &node.shape })
    }
}

impl Node {
    /// A node with no variable lengths but those that it takes over from its arguments.
    pub(crate) fn new(op: Op, args: Vec<usize>, shape: Vec<usize>, complex: bool) -> Self {
        Self { op, args, shape, lengths: Lengths::new(), complex }
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Op {
    pub(crate) fn scalar(value: Complex64) -> Self {
        Self::Scalar([value.re, value.im].map(f64::to_bits))
    }

    /// The axis of the arguments that one of the result's is, if it leaves that alone.
    pub(crate) fn carried(&self, axis: usize) -> Option<usize> {
        match *self {
            Self::View(ref view) => view.carried(axis),
            Self::Transform { ref axes, .. } => (!axes.contains(&axis)).then_some(axis),
            Self::Reduce { axis: own, .. }
            | Self::Banded { axis: own, .. }
            | Self::Detrend { axis: own } => (own != axis).then_some(axis),
            Self::OverlapAdd { axis: own, .. } => View::Join { axis: own }.carried(axis),
            Self::Combine(Combination::OverlapAdd { axis: own, hop }) => {
                View::Overlaps { axis: own, hop }.carried(axis)
            }
            Self::Combine(ref combination) => (combination.axis() != axis).then_some(axis),
            _ => Some(axis),
        }
    }

    /// The number that it is, if it is one.
    pub fn as_scalar(&self) -> Option<Complex64> {
        let Self::Scalar([re, im]) = *self else { return None };
        Some(Complex64::new(f64::from_bits(re), f64::from_bits(im)))
    }
}

impl Pointwise {
    /// The name of the method that makes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Negate => "negate",
            Self::Conjugate => "conj",
            Self::Re => "re",
            Self::Im => "im",
            Self::Abs => "abs",
            Self::SquaredAbs => "squared_abs",
            Self::Arg => "arg",
            Self::Sqrt => "sqrt",
            Self::Exp => "exp",
            Self::Log | Self::Log2 => "log",
            Self::Sin => "sin",
            Self::Cos => "cos",
            Self::Nearest(_) => "cast",
            Self::Add => "add",
            Self::Subtract => "subtract",
            Self::Multiply => "multiply",
            Self::Divide => "divide",
            Self::Complex => "complex",
            Self::Power => "pow",
            Self::Min => "min",
            Self::Max => "max",
            Self::Less => "less",
            Self::Equal => "equal",
            Self::Select => "select",
        }
    }

    /// About the instructions that it takes on real numbers.
    pub fn instructions(self) -> usize {
        match self {
            Self::Power => 60,
            Self::Arg | Self::Exp | Self::Log | Self::Sin | Self::Cos => 24,
            Self::Abs | Self::Divide | Self::Sqrt | Self::Nearest(_) => 8,
            Self::Multiply | Self::SquaredAbs | Self::Log2 => 4,
            _ => 1,
        }
    }
}

/// Tuning files hold a digest of these words.
impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Input(_) => "input",
            Self::Constant(_) => "constant",
            Self::Parameter(_) => "parameter",
            Self::Scalar(_) => "scalar",
            Self::Coordinate => "coordinate",
            Self::Squares { .. } => "squares",
            Self::Length(_) => "length",
            Self::Pointwise(function) => function.name(),
            Self::Call(_) => "callback",
            Self::View(view) => view.name(),
            Self::Transform { kind, .. } => return kind.fmt(f),
            Self::Reduce { with: Pointwise::Add, .. } => "sum",
            Self::Reduce { with, .. } => with.name(),
            Self::Banded { .. } => "banded",
            Self::OverlapAdd { .. } => "overlap_add",
            Self::Detrend { .. } => "detrend",
            Self::Combine(combination) => return combination.fmt(f),
            Self::Output(_) => "output",
        })
    }
}
