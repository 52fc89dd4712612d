//! Which barriers must order global memory as well as workgroup memory.
//!
//! naga gives `storageBarrier` the scope of the whole device, so it is printed only where a thread
//! could otherwise overtake another. A load whose value was stored somewhere before a barrier has
//! finished by then, so an in-place pass (load, exchange, store) needs none.

use crate::ir::{Kernel, Op, Space};

/// For each barrier in turn, whether accesses to a slot on its two sides may conflict.
pub(super) fn global_fences(kernel: &Kernel) -> Vec<bool> {
    let phases: Vec<&[Op]> = kernel.ops.split_inclusive(|op| *op == Op::Barrier).collect();
    let first_stored = first_stored(kernel);
    // For each memory, what has happened since the last fence: whether it was stored to, and the
    // position by which all loads from it have certainly finished.
    let mut unfenced = vec![(false, 0); kernel.memories.len()];
    let in_slot = |memory: u32| matches!(kernel.memories[memory as usize].space, Space::Slot(_));

    let (mut fences, mut start) = (Vec::new(), 0);
    for phase in phases {
        let conflicts = phase.iter().any(|op| match *op {
            Op::Load(address) => unfenced[address.memory as usize].0,
            Op::Store(address, ..) => {
                let (stored, loads_finish) = unfenced[address.memory as usize];
                stored || loads_finish > start
            }
            _ => false,
        });
        if conflicts {
            unfenced.fill((false, 0));
        }
        fences.extend((start > 0).then_some(conflicts));
        for (position, op) in (start..).zip(phase) {
            match *op {
                Op::Load(address) if in_slot(address.memory) => {
                    let loads_finish = &mut unfenced[address.memory as usize].1;
                    *loads_finish = first_stored[position].saturating_add(1).max(*loads_finish);
                }
                Op::Store(address, ..) if in_slot(address.memory) => {
                    unfenced[address.memory as usize].0 = true;
                }
                _ => {}
            }
        }
        start += phase.len();
    }
    // What follows a barrier that ends the kernel is its next iteration, where a routine may load
    // what another has stored.
    fences.extend((kernel.ops.last() == Some(&Op::Barrier)).then_some(!kernel.routines.is_empty()));
    fences
}

/// For each value, the position of the first store that depends on it.
fn first_stored(kernel: &Kernel) -> Vec<usize> {
    let mut first = vec![usize::MAX; kernel.ops.len()];
    for (position, op) in kernel.ops.iter().enumerate().rev() {
        let needed_at = if matches!(op, Op::Store(..)) { position } else { first[position] };
        op.visit_operands(|operand| {
            let first = &mut first[operand.0 as usize];
            *first = needed_at.min(*first);
        });
    }
    first
}
