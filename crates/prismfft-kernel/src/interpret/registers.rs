//! Gives each value a register that no other live value has, so that few are needed.

use crate::ir::{Kernel, Type, Value};

/// A register holds one number for every lane. A pair takes two.
#[derive(Debug)]
pub(super) struct Allocation {
    /// For each value. One that is no pair names its register twice.
    registers: Vec<[usize; 2]>,
    pub types: Vec<Type>,
    pub count: usize,
}

impl Allocation {
    /// A result never shares a register with one of its operands.
    pub fn new(kernel: &Kernel) -> Self {
        let types = kernel.types();
        let mut last_use: Vec<Option<usize>> = (0..kernel.ops.len()).map(Some).collect();
        for (position, op) in kernel.ops.iter().enumerate() {
            op.visit_operands(|operand| last_use[operand.0 as usize] = Some(position));
        }

        let (mut registers, mut free, mut count) = (Vec::new(), Vec::new(), 0);
        for (position, op) in kernel.ops.iter().enumerate() {
            let mut take = || {
                free.pop().unwrap_or_else(|| {
                    count += 1;
                    count - 1
                })
            };
            let first = take();
            registers.push([first, if types[position] == Type::Pair { take() } else { first }]);

            let mut release = |value: Value| {
                let value = value.0 as usize;
                if last_use[value].take_if(|last| *last == position).is_some() {
                    free.extend(&registers[value][..1 + usize::from(types[value] == Type::Pair)]);
                }
            };
            op.visit_operands(&mut release);
            release(Value(position as u32));
        }
        Self { registers, types, count }
    }

    pub fn parts(&self, value: Value) -> usize {
        1 + usize::from(self.types[value.0 as usize] == Type::Pair)
    }

    pub fn register(&self, value: Value, part: usize) -> usize {
        self.registers[value.0 as usize][part]
    }
}
