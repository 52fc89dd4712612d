//! The Kernel IR: straight-line scalar code in single assignment, run by every thread.
//!
//! No thread branches by itself, and the only loop repeats the whole kernel. A memory access may
//! carry a guard, and barriers are reached by all threads. Integers are unsigned and wrap; a
//! guarded-off access may have any index. A whole workgroup may run a routine, wait or leave.

use std::ops::Range;

use prismfft_plan::schedule::{Callback, Side};
use prismfft_plan::{Number, Precision, Slot, Table, Texture};

/// One compute kernel: one pass of a schedule, or several as its routines.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// An identifier, unique within a program, that says what the kernel does.
    pub name: String,
    /// Threads in a workgroup.
    pub threads: u32,
    /// The type of every float value: `F32` or `F64`.
    pub precision: Precision,
    /// Whether every integer value is 64 bits wide rather than 32.
    pub wide_indices: bool,
    /// Whether the device has a 16-bit float type. Without one, a printer works on whole words.
    pub native_f16: bool,
    /// What the operations load from and store to.
    pub memories: Vec<Memory>,
    /// The caller's functions that the operations call: at most one for each side.
    pub callbacks: Vec<Callback>,
    /// The numbers of the graph's parameters that it is given.
    pub parameters: Vec<usize>,
    /// The numbers of the graph's lengths that it is given.
    pub lengths: Vec<usize>,
    /// The operations, in order. Each defines the [`Value`] that is its position.
    pub ops: Vec<Op>,
    /// What [`Op::Run`] runs.
    pub routines: Vec<Routine>,
}

/// Operations on a kernel's memories, with values of their own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    /// They do not loop, run, wait or leave.
    pub ops: Vec<Op>,
    /// Its accesses to these memories need not stay in the cache. It is only a hint.
    pub streamed: Vec<(Side, u32)>,
}

/// An array of elements. A kernel has at most one for each slot, and one workgroup array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// Where it lives.
    pub space: Space,
    /// How its numbers are stored. They are converted to and from the kernel's precision.
    pub scalar: Scalar,
    /// Whether an element is two floats, moved by one aligned access, rather than one number.
    pub pairs: bool,
    /// Whether the kernel stores to it.
    pub writable: bool,
    /// Set if it is too large for one binding. Indices still count from the start of the whole.
    pub segments: Option<Segments>,
}

/// Where a [`Memory`] lives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// One of the buffers that are bound to a program.
    Slot(Slot),
    /// The texture that takes the place of a slot's buffer. It is only loaded or only stored.
    Texture(Slot, Texture),
    /// Constant tables, one after another with no gaps.
    Tables(Vec<Table>),
    /// Workgroup memory, with undefined contents at the start.
    Workgroup {
        /// The number of elements.
        len: u32,
    },
}

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// One that the kernel sees as a float. A store rounds a float to the nearest, ties to even. It
    /// takes only a whole number for an integer, and in its range; there 2³¹ stands for the largest i32.
    Number(Number),
    /// A 32-bit unsigned integer.
    U32,
}

/// Consecutive bindings that together hold one memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Segments {
    /// The number of bindings. Those past the end of the data are never accessed.
    pub count: u32,
    /// The size of each: a multiple of the binding alignment and of 16.
    pub bytes: u64,
}

/// The result of the operation at this position in [`Kernel::ops`].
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
    /// [`Parameters::items`].
    Items,
    /// [`Parameters::first_item`].
    FirstItem,
    /// The entry in [`Parameters::offsets`] of the memory at this position.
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
    /// Ends the workgroup if this is true. Here and below, operands are the same in all its threads.
    Leave(Value),
    /// Runs a routine if the second operand is true. The first is its [`Op::Workgroup`].
    Run(u32, Value, Value),
    /// Waits for other workgroups, or gives up.
    Await(Wait),
    /// If the second operand is true, adds 1 to an element of this memory once all that the
    /// workgroup has stored is visible to whoever awaits that.
    Signal(u32, Value, Value),
}

/// A bounded wait for a counter. If it runs out, or the alarm is already set, the workgroup sets the
/// alarm and its mark to more than 0, and ends. It must not have stored anything yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Wait {
    /// The position in [`Kernel::memories`] of a slot of integers.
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

/// A call to one of [`Kernel::callbacks`]. It may have effects, so it is never shared or dropped.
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
    /// The position in [`Kernel::memories`].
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
    /// The position in [`Kernel::memories`].
    pub memory: u32,
    /// The column, the row and the layer.
    pub at: [Value; 3],
    /// If present, only threads for which it is true access the texture.
    pub guard: Option<Value>,
}

/// What is fixed when buffers are bound rather than when a kernel is compiled.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    /// The number of batch items. Workgroups past their end access no slot.
    pub items: u32,
    /// How many items of the batch come before these.
    pub first_item: u32,
    /// Workgroups along the first dimension of the dispatch.
    pub groups_per_row: u32,
    /// For each memory, the elements between the start of its binding and the first item, or
    /// [where a texture's array starts](Self::place_texture).
    pub offsets: Vec<u32>,
    /// The value of each of [`Kernel::lengths`].
    pub lengths: Vec<u32>,
    /// The value of each of [`Kernel::parameters`].
    pub values: Vec<f64>,
}

impl Parameters {
    /// Makes the array in a texture start at this column and row, which take 16 bits each.
    pub fn place_texture(&mut self, memory: usize, [x, y]: [u32; 2]) {
        self.offsets[memory] = y << u16::BITS | x;
    }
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

impl Scalar {
    /// The size of one number.
    pub fn bytes(self) -> u64 {
        match self {
            Self::Number(number) => number.bytes() as u64,
            Self::U32 => 4,
        }
    }
}

impl Memory {
    /// The size of one element.
    pub fn element_bytes(&self) -> u64 {
        self.scalar.bytes() * if self.pairs { 2 } else { 1 }
    }

    /// Whether it is what [`Op::Await`] and [`Op::Signal`] work on.
    pub fn holds_counters(&self) -> bool {
        self.scalar == Scalar::U32 && matches!(self.space, Space::Slot(_))
    }

    /// Its size, if it holds tables.
    pub fn table_bytes(&self) -> Option<u64> {
        let Space::Tables(tables) = &self.space else { return None };
        Some(tables.iter().map(|table| table.count() as u64).sum::<u64>() * self.element_bytes())
    }

    /// The bytes of each of its segments, given those of the whole. Any past the end are empty.
    pub fn segment_ranges(&self, whole: Range<u64>) -> impl Iterator<Item = Range<u64>> + use<> {
        let Segments { count, bytes } =
            self.segments.unwrap_or(Segments { count: 1, bytes: whole.end - whole.start });
        let bound = move |segment: u32| whole.end.min(whole.start + u64::from(segment) * bytes);
        (0..count).map(move |segment| bound(segment)..bound(segment + 1))
    }

    /// The most bytes that can be bound to it, where one binding holds `binding_bytes`.
    pub fn room(&self, binding_bytes: u64) -> u64 {
        self.segments.map_or(binding_bytes, |Segments { count, bytes }| u64::from(count) * bytes)
    }
}

impl Kernel {
    /// The workgroup memory that one workgroup uses.
    pub fn workgroup_bytes(&self) -> u64 {
        let bytes = |memory: &Memory| match memory.space {
            Space::Workgroup { len } => u64::from(len) * memory.element_bytes(),
            _ => 0,
        };
        self.memories.iter().map(bytes).sum()
    }

    /// The operations that all threads of this many workgroups perform.
    pub fn operations(&self, workgroups: u64) -> u64 {
        let repeats = u64::from(self.threads) * u64::from(self.iterations());
        let longest = self.routines.iter().map(|routine| routine.ops.len()).max().unwrap_or(0);
        ((self.ops.len() + longest) as u64 * repeats).saturating_mul(workgroups)
    }

    /// Its own operations and those of its routines.
    pub fn all_ops(&self) -> impl Iterator<Item = &Op> {
        self.ops.iter().chain(self.routines.iter().flat_map(|routine| &routine.ops))
    }

    /// Whether its workgroups wait for each other.
    pub fn waits(&self) -> bool {
        self.ops.iter().any(|op| matches!(op, Op::Await(_)))
    }

    /// It without its code: all that is needed to launch it.
    #[must_use]
    pub fn interface(&self) -> Self {
        Self {
            name: self.name.clone(),
            memories: self.memories.clone(),
            callbacks: self.callbacks.clone(),
            parameters: self.parameters.clone(),
            lengths: self.lengths.clone(),
            ops: Vec::new(),
            routines: Vec::new(),
            ..*self
        }
    }

    /// The same code, with these memories declared as writable too.
    #[must_use]
    pub fn with_writable(&self, memories: &[usize]) -> Self {
        let mut kernel = self.clone();
        memories.iter().for_each(|&memory| kernel.memories[memory].writable = true);
        kernel
    }

    /// Each routine as a kernel with the same memories.
    pub fn routine_kernels(&self) -> impl Iterator<Item = Self> {
        self.routines.iter().map(|routine| Self { ops: routine.ops.clone(), ..self.interface() })
    }

    /// How many times each workgroup runs the operations.
    pub fn iterations(&self) -> u32 {
        let count = |op: &Op| if let Op::Iteration(count) = *op { Some(count) } else { None };
        self.ops.iter().find_map(count).unwrap_or(1)
    }

    /// The caller's function at one end.
    ///
    /// # Panics
    ///
    /// If there is none.
    pub fn callback(&self, side: Side) -> &Callback {
        self.callbacks.iter().find(|callback| callback.side == side).expect("a call has a callback")
    }

    /// The type of every value.
    pub fn types(&self) -> Vec<Type> {
        use BinaryOp::{Equal, Less};
        let mut types: Vec<Type> = Vec::with_capacity(self.ops.len());
        for op in &self.ops {
            types.push(match *op {
                Op::Integer(_)
                | Op::Thread
                | Op::Workgroup
                | Op::Iteration(_)
                | Op::Items
                | Op::FirstItem
                | Op::Length(_)
                | Op::Offset(_) => Type::Integer,
                Op::Float(_)
                | Op::Parameter(_)
                | Op::ToFloat(_)
                | Op::Total(_)
                | Op::Negate(_)
                | Op::Function(..)
                | Op::MulAdd(..)
                | Op::Part(..) => Type::Float,
                Op::Binary(Less | Equal, ..) | Op::Not(_) => Type::Bool,
                Op::Binary(_, operand, _) | Op::Select(_, operand, _) => types[operand.0 as usize],
                Op::Load(Address { memory, .. }) | Op::LoadTexel(Texel { memory, .. }, _) => {
                    match &self.memories[memory as usize] {
                        Memory { scalar: Scalar::U32, .. } => Type::Integer,
                        Memory { pairs: true, .. } => Type::Pair,
                        Memory { pairs: false, .. } => Type::Float,
                    }
                }
                Op::Coordinates(..) => Type::Coordinates,
                Op::Call(call) => match self.callback(call.side) {
                    callback if !callback.returns_value() => Type::Nothing,
                    Callback { complex: true, .. } => Type::Pair,
                    Callback { complex: false, .. } => Type::Float,
                },
                Op::Store(..)
                | Op::StoreTexel(..)
                | Op::Barrier
                | Op::Leave(_)
                | Op::Run(..)
                | Op::Await(_)
                | Op::Signal(..) => Type::Nothing,
            });
        }
        types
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
