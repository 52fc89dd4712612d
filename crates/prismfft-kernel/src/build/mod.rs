//! Builds a kernel from values and operators.
//!
//! Constants are folded and common subexpressions shared as the code is written, so that lowering
//! can state the general case and leave the special ones to fall out.

mod call;
mod collective;
mod complex;
mod condition;
mod elementary;
mod finish;
mod index;
mod real;
mod sum;
mod texel;

use std::cell::RefCell;

pub use complex::Complex;
pub use condition::Condition;
pub use elementary::Elementary;
pub use index::Index;
pub use real::Real;
use rustc_hash::FxHashMap;
pub use texel::TexelPointer;

use crate::ir::{Address, Op, Value};

/// The operations of a kernel under construction.
#[derive(Default)]
pub struct Builder {
    ops: RefCell<Vec<Op>>,
    /// The value of each operation without effects, so that it is emitted only once.
    pure: RefCell<FxHashMap<Op, Value>>,
    /// Loads since the last barrier or store.
    loads: RefCell<FxHashMap<Op, Value>>,
    sums: RefCell<sum::Sums>,
}

/// An element of a memory, for the threads that satisfy a condition.
#[derive(Clone, Copy)]
pub struct Pointer<'b> {
    pub memory: u32,
    pub index: Index<'b>,
    pub guard: Condition<'b>,
}

impl Builder {
    /// Appends an operation, unless an earlier one has the same value.
    fn emit(&self, op: Op) -> Value {
        let append = || {
            let mut ops = self.ops.borrow_mut();
            ops.push(op);
            Value(ops.len() as u32 - 1)
        };
        match op {
            _ if op.is_collective() || matches!(op, Op::Store(..) | Op::Barrier) => {
                self.loads.borrow_mut().clear();
                append()
            }
            Op::Call(_) | Op::StoreTexel(..) => append(),
            Op::Load(_) | Op::LoadTexel(..) => {
                *self.loads.borrow_mut().entry(op).or_insert_with(append)
            }
            _ => *self.pure.borrow_mut().entry(op).or_insert_with(append),
        }
    }

    pub fn barrier(&self) {
        self.emit(Op::Barrier);
    }

    pub fn parameter(&self, number: usize) -> Real<'_> {
        Real::of(self, self.emit(Op::Parameter(number)))
    }
}

impl<'b> Pointer<'b> {
    fn builder(self) -> &'b Builder {
        self.index.builder()
    }

    /// `None` if no thread accesses it.
    fn address(self) -> Option<Address> {
        (!self.guard.is_never()).then(|| {
            let (index, offset) = self.index.split_offset();
            let guard = self.guard.variable();
            Address { memory: self.memory, index: index.value(), offset: offset as u64, guard }
        })
    }

    fn loaded(self) -> Option<Value> {
        self.address().map(|address| self.builder().emit(Op::Load(address)))
    }

    pub fn load(self) -> Real<'b> {
        let builder = self.builder();
        self.loaded().map_or(Real::constant(builder, 0.0), |value| Real::of(builder, value))
    }

    pub fn load_pair(self) -> Complex<'b> {
        let builder = self.builder();
        let part = |pair, part| Real::of(builder, builder.emit(Op::Part(pair, part)));
        self.loaded()
            .map_or(Complex::zero(builder), |pair| Complex::new(part(pair, 0), part(pair, 1)))
    }

    /// Loads an integer that is known to be below `bound`.
    pub fn load_index(self, bound: usize) -> Index<'b> {
        let builder = self.builder();
        self.loaded()
            .map_or(builder.index(0), |value| Index::of(builder, value, 0, bound as i128 - 1))
    }

    pub fn store(self, number: Real<'b>) {
        if let Some(address) = self.address() {
            self.builder().emit(Op::Store(address, number.value(), None));
        }
    }

    pub fn store_index(self, index: Index<'b>) {
        if let Some(address) = self.address() {
            self.builder().emit(Op::Store(address, index.value(), None));
        }
    }

    pub fn store_pair(self, pair: Complex<'b>) {
        if let Some(address) = self.address() {
            self.builder().emit(Op::Store(address, pair.re.value(), Some(pair.im.value())));
        }
    }
}
