//! The one pass of a section that combines points before or after its transforms.

use super::chain::{Chain, Draft};
use super::factorisations::{Factor, Factorisation};
use super::{four_step, sequence};
use crate::fuse::Section;
use crate::schedule::{Combination, Digit, Map, Side, Step};

/// Each axis is one dimension of the pass, so that a line lies in order in the tile.
pub fn chain(section: &Section) -> Chain {
    let axis = section.axes[0];
    let passes = vec![vec![Factor { axis, len: section.shape[axis] }]];
    let forward =
        four_step::chain(&sequence::signal(section), &Factorisation { passes, estimate: 1.0 });
    let mut chain = sequence::alternating(section, forward);
    let draft = &mut chain.drafts[0];
    if section.detrends {
        let detrend = Step::Detrend { dim: axis, packed: !draft.load.maps.is_empty() };
        draft.body.splice(0..0, [detrend, draft.formula_at(Side::Load, section.before(0))]);
    }
    if let Some(reduction) = &section.reduction {
        reduce(draft, section, reduction);
    }
    chain
}

/// Adds the formula after the transforms, and then the reduction.
fn reduce(draft: &mut Draft, section: &Section, reduction: &Combination) {
    let (dim, shape) = (section.axes[0], &section.store().shape);
    // The store's maps must come before the reduction, so they become steps.
    draft
        .body
        .extend(draft.store.maps.pop_if(|map| *map == Map::Conjugate).map(|_| Step::Conjugate));

    // Pairs of reals stay together if they stay real, and all their terms are pairs too.
    let terms = section.before(section.kinds.len());
    let keeps_pairs = !matches!(reduction, Combination::Banded { .. })
        && shape[dim].is_multiple_of(2)
        && terms.formula.terms.last().is_some_and(|&(_, complex)| !complex);
    if draft.store.maps.pop_if(|_| !keeps_pairs).is_some() {
        draft.body.push(Step::Unpack { dim });
        draft.dims[dim].store = Digit { len: section.shape[dim], weight: 1 };
    }
    draft.body.push(draft.formula_at(Side::Store, terms));

    let per_point = if draft.store.maps.is_empty() { 1 } else { 2 };
    draft.body.push(match *reduction {
        Combination::Banded { ref matrix, .. } => Step::Banded { dim, matrix: matrix.clone() },
        Combination::OverlapAdd { axis, hop } => {
            let halo = shape[axis] - section.shape[axis];
            Step::OverlapAdd { dim, frames: axis, hop: hop / per_point, halo }
        }
        Combination::Sum { axis } => {
            Step::Sum { frames: axis, terms: section.shape[axis].div_ceil(shape[axis]) }
        }
        Combination::Detrend { .. } => unreachable!("it comes before a transform"),
    });
    draft.dims[reduction.axis()].store.len = shape[reduction.axis()];
    draft.dims[dim].store = Digit { len: shape[dim] / per_point, weight: per_point };
    draft.store.data.shape.clone_from(shape);
}
