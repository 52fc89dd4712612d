//! Drops what no store depends on.

use super::Builder;
use crate::ir::{Memory, Op, Value};

impl Builder {
    /// The live operations, and those of `memories` that they use.
    pub fn finish(&self, memories: Vec<Memory>) -> (Vec<Op>, Vec<Memory>) {
        let mut ops = self.ops.take();
        let mut live = vec![false; ops.len()];
        let mut used = vec![false; memories.len()];
        for (number, op) in ops.iter_mut().enumerate().rev() {
            live[number] |= op.is_collective()
                || matches!(op, Op::Store(..) | Op::StoreTexel(..) | Op::Barrier | Op::Call(_));
            if live[number] {
                op.visit_operands(|operand| live[operand.0 as usize] = true);
                if let Some(memory) = op.memory_mut() {
                    used[*memory as usize] = true;
                }
            }
        }

        let (value_numbers, memory_numbers) = (renumber(&live), renumber(&used));
        let rewrite = |mut op: Op| {
            if let Some(memory) = op.memory_mut() {
                *memory = memory_numbers[*memory as usize];
            }
            op.map_operands(|old| Value(value_numbers[old.0 as usize]))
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
