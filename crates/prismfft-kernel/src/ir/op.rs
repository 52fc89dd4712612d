//! The operations of a kernel, and the values that they define.

use prismfft_plan::Number;
use prismfft_plan::schedule::Side;

/// The result of the operation at this position in [`Kernel::ops`](super::Kernel::ops).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

/// The type of a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// An unsigned integer.
    Integer,
    /// A truth value.
    Bool,
    /// A float of the kernel's precision.
    Float,
    /// Two such floats.
    Pair,
    /// A list of integers.
    Coordinates,
    /// The operation has only an effect.
    Nothing,
}

/// One operation. No operation has only finite constants as operands: naga cannot fold f64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// An integer constant.
    Integer(u64),
    /// A float constant, as the bits of an f64.
    Float(u64),
    /// The thread's number within its workgroup.
    Thread,
    /// The workgroup's number in the dispatch: `x + y * groups_per_row`.
    Workgroup,
    /// The kernel runs this many times over, and the value counts them. There is at most one.
    Iteration(u32),
    /// The sum of a float over the iterations so far, this one included.
    Total(Value),
    /// [`Parameters::items`](super::Parameters::items).
    Items,
    /// [`Parameters::first_item`](super::Parameters::first_item).
    FirstItem,
    /// The entry in [`Parameters::offsets`](super::Parameters::offsets) of the memory at this position.
    Offset(u32),
    /// The graph's parameter of this number.
    Parameter(usize),
    /// The graph's length of this number.
    Length(usize),
    /// An integer as a float.
    ToFloat(Value),
    /// An operation on two values of one type.
    Binary(BinaryOp, Value, Value),
    /// The negative of a float.
    Negate(Value),
    /// A function of a float.
    Function(Function, Value),
    /// The opposite of a truth value.
    Not(Value),
    /// `a * b + c` on floats, fused or not.
    MulAdd(Value, Value, Value),
    /// The second operand if the first is true, else the third.
    Select(Value, Value, Value),
    /// Part 0 or 1 of a pair.
    Part(Value, u8),
    /// An element, or zero where the guard is false.
    Load(Address),
    /// Stores a float, or two into a memory of pairs, where the guard is true.
    Store(Address, Value, Option<Value>),
    /// The element of a texel that the operand numbers, or zero where the guard is false.
    LoadTexel(Texel, Value),
    /// Stores a whole texel, where the guard is true. Channels that its format lacks are dropped.
    StoreTexel(Texel, [Value; 4]),
    /// Waits for the whole workgroup, and orders its memory accesses.
    Barrier,
    /// A list of coordinates: those of an earlier list, and one more.
    Coordinates(Option<Value>, Value),
    /// What one of the caller's functions returns, or zero where the guard is false.
    Call(Call),
    /// Ends the workgroup if this is true. Here and below, operands are the same in all its
    /// threads.
    Leave(Value),
    /// Runs a routine if the second operand is true. The first is its [`Op::Workgroup`].
    Run(u32, Value, Value),
    /// Waits for other workgroups, or gives up.
    Await(Wait),
    /// If the second operand is true, adds 1 to an element of this memory once all that the
    /// workgroup has stored is visible to whoever awaits that.
    Signal(u32, Value, Value),
}

/// A bounded wait for a counter. If it runs out, or the alarm is already set, the workgroup sets
/// the alarm and its mark to more than 0, and ends. It must not have stored anything yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wait {
    /// The position in [`Kernel::memories`](super::Kernel::memories) of a slot of integers.
    pub memory: u32,
    /// The element that counts.
    pub counter: Value,
    /// What it must reach. For 0 no memory is accessed.
    pub count: Value,
    /// The element that says that this workgroup gave up.
    pub mark: Value,
    /// The element that says that any did.
    pub alarm: Value,
}

/// A function of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// The square root of a number that is not negative.
    SquareRoot,
    /// The binary logarithm of a positive f32, as the device has it.
    Log2,
    /// The magnitude.
    Abs,
    /// The nearest whole number, ties to even.
    Round,
    /// 2 to a whole power, if that is a normal number.
    PowerOfTwo,
    /// The largest whole `n` with 2ⁿ at most a positive normal number.
    Exponent,
    /// The nearest value of a narrower float, ties to even.
    Nearest(Number),
}

/// A call to one of [`Kernel::callbacks`](super::Kernel::callbacks). It may have effects, so it is never shared or dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Which one.
    pub side: Side,
    /// The coordinates.
    pub at: Value,
    /// The parts of its value: none, a real one, or both.
    pub parts: [Option<Value>; 2],
    /// If present, only threads for which it is true make the call.
    pub guard: Option<Value>,
}

/// An operation on two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// On integers or floats.
    Add,
    /// On integers or floats.
    Subtract,
    /// On integers or floats.
    Multiply,
    /// On floats, or on integers by one that is never zero.
    Divide,
    /// On integers, by one that is never zero.
    Remainder,
    /// On integers or floats. Of a NaN and another float, it is either.
    Minimum,
    /// Compares integers or floats.
    Less,
    /// Compares integers or floats.
    Equal,
    /// On truth values.
    And,
    /// On truth values.
    Or,
}

/// Element `index + offset` of a memory. Where the guard holds, that sum does not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The position in [`Kernel::memories`](super::Kernel::memories).
    pub memory: u32,
    /// The part that varies between threads.
    pub index: Value,
    /// The constant part, which hardware adds for free.
    pub offset: u64,
    /// If present, only threads for which it is true access the memory.
    pub guard: Option<Value>,
}

/// One texel of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texel {
    /// The position in [`Kernel::memories`](super::Kernel::memories).
    pub memory: u32,
    /// The column, the row and the layer.
    pub at: [Value; 3],
    /// If present, only threads for which it is true access the texture.
    pub guard: Option<Value>,
}

impl Function {
    /// Its exact value.
    pub fn of(self, x: f64) -> f64 {
        match self {
            Self::SquareRoot => x.sqrt(),
            Self::Log2 => x.log2(),
            Self::Abs => x.abs(),
            Self::Round => x.round_ties_even(),
            Self::PowerOfTwo => 2f64.powi(x as i32),
            Self::Exponent => {
                ((x.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 - (f64::MAX_EXP - 1)).into()
            }
            Self::Nearest(number) => number.nearest(x),
        }
    }
}

impl Texel {
    fn map_operands(self, mut replace: impl FnMut(Value) -> Value) -> Self {
        Self { at: self.at.map(&mut replace), guard: self.guard.map(replace), ..self }
    }
}

impl Op {
    /// Whether the whole workgroup does it as one.
    pub fn is_collective(self) -> bool {
        matches!(self, Self::Leave(_) | Self::Run(..) | Self::Await(_) | Self::Signal(..))
    }

    /// The number of the memory that it names.
    pub fn memory_mut(&mut self) -> Option<&mut u32> {
        match self {
            Self::Load(address) | Self::Store(address, ..) => Some(&mut address.memory),
            Self::LoadTexel(texel, _) | Self::StoreTexel(texel, _) => Some(&mut texel.memory),
            Self::Offset(memory) | Self::Await(Wait { memory, .. }) | Self::Signal(memory, ..) => {
                Some(memory)
            }
            _ => None,
        }
    }

    /// This operation with each operand replaced.
    #[must_use]
    pub fn map_operands(self, mut replace: impl FnMut(Value) -> Value) -> Self {
        let mut at = |address: Address| Address {
            index: replace(address.index),
            guard: address.guard.map(&mut replace),
            ..address
        };
        match self {
            Self::Load(address) => Self::Load(at(address)),
            Self::Store(address, first, second) => {
                Self::Store(at(address), replace(first), second.map(replace))
            }
            Self::LoadTexel(texel, element) => {
                Self::LoadTexel(texel.map_operands(&mut replace), replace(element))
            }
            Self::StoreTexel(texel, channels) => {
                Self::StoreTexel(texel.map_operands(&mut replace), channels.map(replace))
            }
            Self::Binary(op, a, b) => Self::Binary(op, replace(a), replace(b)),
            Self::Negate(a) => Self::Negate(replace(a)),
            Self::ToFloat(a) => Self::ToFloat(replace(a)),
            Self::Total(a) => Self::Total(replace(a)),
            Self::Function(function, a) => Self::Function(function, replace(a)),
            Self::Coordinates(list, a) => Self::Coordinates(list.map(&mut replace), replace(a)),
            Self::Call(Call { side, at, parts, guard }) => Self::Call(Call {
                side,
                at: replace(at),
                parts: parts.map(|part| part.map(&mut replace)),
                guard: guard.map(replace),
            }),
            Self::Leave(test) => Self::Leave(replace(test)),
            Self::Run(routine, group, test) => Self::Run(routine, replace(group), replace(test)),
            Self::Await(Wait { memory, counter, count, mark, alarm }) => {
                let [counter, count, mark, alarm] = [counter, count, mark, alarm].map(replace);
                Self::Await(Wait { memory, counter, count, mark, alarm })
            }
            Self::Signal(memory, counter, test) => {
                Self::Signal(memory, replace(counter), replace(test))
            }
            Self::Not(a) => Self::Not(replace(a)),
            Self::MulAdd(a, b, c) => Self::MulAdd(replace(a), replace(b), replace(c)),
            Self::Select(a, b, c) => Self::Select(replace(a), replace(b), replace(c)),
            Self::Part(pair, part) => Self::Part(replace(pair), part),
            Self::Integer(_)
            | Self::Float(_)
            | Self::Thread
            | Self::Workgroup
            | Self::Iteration(_)
            | Self::Items
            | Self::FirstItem
            | Self::Length(_)
            | Self::Offset(_)
            | Self::Parameter(_)
            | Self::Barrier => self,
        }
    }

    /// Calls `visit` with each operand.
    pub fn visit_operands(self, mut visit: impl FnMut(Value)) {
        let _ = self.map_operands(|value| {
            visit(value);
            value
        });
    }
}
