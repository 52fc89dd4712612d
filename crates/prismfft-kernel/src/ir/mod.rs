//! The Kernel IR: straight-line scalar code in single assignment, run by every thread.
//!
//! No thread branches by itself, and the only loop repeats the whole kernel. A memory access may
//! carry a guard, and barriers are reached by all threads. Integers are unsigned and wrap; a
//! guarded-off access may have any index. A whole workgroup may run a routine, wait or leave.

mod memory;
mod op;

pub use memory::{Memory, Scalar, Segments, Space};
pub use op::{Address, BinaryOp, Call, Function, Op, Texel, Type, Value, Wait};
use prismfft_plan::Precision;
use prismfft_plan::schedule::{Callback, Side};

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

/// One pass of a wavefront: operations on the kernel's memories, with values of their own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Routine {
    /// They do not loop, run, wait or leave.
    pub ops: Vec<Op>,
    /// Its accesses to these memories need not stay in the cache. It is only a hint.
    pub streamed: Vec<(Side, u32)>,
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

    /// The kernel without its code: all that is needed to launch it.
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
