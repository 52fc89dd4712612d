//! Joins carried dimensions that continue each other in memory.
//!
//! The last pass of 200x200x200 then sees 40000 columns, which tiles divide evenly, not 200 rows of
//! 200.

use crate::schedule::{Digit, Pass, Side, Step};

/// The pass with such dimensions joined. The batch and the dimension `apart` stay as they are.
pub fn joined(pass: &Pass, apart: usize) -> Pass {
    let mut joined = pass.clone();
    let mut free = pass.memory_order(Side::Load);
    free.retain(|&dim| dim != apart && only_moves_addresses(pass, dim));
    join(&mut joined, &free);
    joined
}

fn join(pass: &mut Pass, free: &[usize]) {
    let Some((&(mut inner), rest)) = free.split_first() else { return };
    for &outer in rest {
        let len = pass.dims[inner].load.len;
        let continues = |side| pass.stride(side, outer) == len * pass.stride(side, inner);
        if continues(Side::Load) && continues(Side::Store) {
            let joined = len * pass.dims[outer].load.len;
            for (dim, len) in [(inner, joined), (outer, 1)] {
                let dim = &mut pass.dims[dim];
                (dim.load, dim.store) = (Digit { len, ..dim.load }, Digit { len, ..dim.store });
            }
        } else {
            inner = outer;
        }
    }
}

/// Whether a dimension is carried and nothing but an address depends on the position along it.
fn only_moves_addresses(pass: &Pass, dim: usize) -> bool {
    let among = |digits: &[(usize, usize)]| digits.iter().any(|&(other, _)| other == dim);
    let in_step = |step: &Step| match step {
        Step::Twiddle { bin, sample, .. } => *bin == dim || among(sample),
        Step::Multiply { entry, .. } => among(entry),
        Step::Formula(between) => {
            between.formula.positions().iter().any(|at| at.uses(pass.dims[dim].axis))
        }
        Step::OverlapAdd { frames, .. } | Step::Sum { frames, .. } => *frames == dim,
        _ => false,
    };
    let in_map = [&pass.load, &pass.store].iter().any(|end| end.depends_on(pass.dims[dim].axis));
    let is_fixed = !pass.lengths.contains_key(&pass.dims[dim].axis);
    dim > 0 && is_fixed && !pass.dims[dim].transformed && !in_map && !pass.body.iter().any(in_step)
}
