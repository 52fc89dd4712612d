//! Drops what no store depends on.

use super::Builder;
use crate::ir::{Address, Memory, Op, Value};

impl Builder {
    /// The live operations, and those of `memories` that they use.
    pub fn finish(&self, memories: Vec<Memory>) -> (Vec<Op>, Vec<Memory>) {
        let ops = self.ops.take();
        let mut live = vec![false; ops.len()];
        let mut used = vec![false; memories.len()];
        for (number, op) in ops.iter().enumerate().rev() {
            live[number] |= matches!(op, Op::Store(..) | Op::Barrier | Op::Call(_));
            if live[number] {
                op.visit_operands(|operand| live[operand.0 as usize] = true);
                if let Op::Load(address) | Op::Store(address, ..) = op {
                    used[address.memory as usize] = true;
                }
            }
        }

        let (value_numbers, memory_numbers) = (renumber(&live), renumber(&used));
        let moved = |at: Address| Address { memory: memory_numbers[at.memory as usize], ..at };
        let rewrite = |op: Op| match op.map_operands(|old| Value(value_numbers[old.0 as usize])) {
            Op::Load(address) => Op::Load(moved(address)),
            Op::Store(address, first, second) => Op::Store(moved(address), first, second),
            other => other,
        };
        (kept(ops, &live).map(rewrite).collect(), kept(memories, &used).collect())
    }
}

/// For each item, how many before it are kept.
fn renumber(keep: &[bool]) -> Vec<u32> {
    keep.iter()
        .scan(0, |next, &kept| Some(std::mem::replace(next, *next + u32::from(kept))))
        .collect()
}

fn kept<T>(items: Vec<T>, keep: &[bool]) -> impl Iterator<Item = T> {
    items.into_iter().zip(keep).filter_map(|(item, &kept)| kept.then_some(item))
}
