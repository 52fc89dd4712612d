//! Kernels written operation by operation, mistakes and all, for tests.

use prismfft_plan::{Number, Precision, Slot};

use crate::ir::{Address, BinaryOp, Kernel, Memory, Op, Parameters, Scalar, Space, Value};

pub const INPUT: u32 = 0;
pub const OUTPUT: u32 = 1;
pub const TILE: u32 = 2;
pub const THREADS: u32 = 4;

pub const THREAD: Value = Value(0);
pub const WORKGROUP: Value = Value(1);
/// `WORKGROUP * THREADS + THREAD`.
pub const GLOBAL: Value = Value(4);

pub fn parameters() -> Parameters {
    Parameters {
        items: 7,
        first_item: 6,
        groups_per_row: 2,
        offsets: vec![1, 2, 0],
        lengths: vec![],
        values: vec![0.5],
    }
}

impl Kernel {
    /// A kernel with the three memories and the three values named above, all of single f32s.
    pub(crate) fn sketch() -> Self {
        let scalar = Scalar::Number(Number::F32);
        let memory =
            |space, writable| Memory { space, scalar, pairs: false, writable, segments: None };
        let mut kernel = Self {
            name: "sketch".to_owned(),
            threads: THREADS,
            precision: Precision::F32,
            wide_indices: false,
            native_f16: false,
            memories: vec![
                memory(Space::Slot(Slot::INPUT), false),
                memory(Space::Slot(Slot::OUTPUT), true),
                memory(Space::Workgroup { len: THREADS }, true),
            ],
            callbacks: vec![],
            parameters: vec![0],
            lengths: vec![],
            ops: vec![Op::Thread, Op::Workgroup],
            routines: vec![],
        };
        let first = kernel.with_constant(BinaryOp::Multiply, WORKGROUP, THREADS.into());
        kernel.push(Op::Binary(BinaryOp::Add, first, THREAD));
        kernel
    }

    pub(crate) fn push(&mut self, op: Op) -> Value {
        self.ops.push(op);
        Value(self.ops.len() as u32 - 1)
    }

    pub(crate) fn with_constant(&mut self, op: BinaryOp, value: Value, constant: u64) -> Value {
        let constant = self.push(Op::Integer(constant));
        self.push(Op::Binary(op, value, constant))
    }

    /// The next thread of the workgroup, going round.
    pub(crate) fn neighbour(&mut self) -> Value {
        let next = self.with_constant(BinaryOp::Add, THREAD, 1);
        self.with_constant(BinaryOp::Remainder, next, THREADS.into())
    }

    pub(crate) fn load(&mut self, memory: u32, index: Value) -> Value {
        self.push(Op::Load(at(memory, index)))
    }

    pub(crate) fn store(&mut self, memory: u32, index: Value, value: Value) {
        self.push(Op::Store(at(memory, index), value, None));
    }
}

pub fn at(memory: u32, index: Value) -> Address {
    Address { memory, index, offset: 0, guard: None }
}
