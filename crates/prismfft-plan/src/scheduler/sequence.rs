//! Chains for several transforms over the same axes, whose lengths have only factors that fit on
//! chip.
//!
//! Every other transform runs the transpose of the first one's chain. It then starts with the pass
//! on which the one before it ends, and the two are made one, with the formula in its middle.

use super::chain::{Chain, Data};
use super::fourier;
use super::planner::Planner;
use crate::Kind;
use crate::fuse::Section;
use crate::schedule::{Map, Side, Step};

/// Ways to compute a section's transforms, and the formulas between them.
pub fn chains(planner: &Planner, section: &Section, axes: &[usize]) -> Vec<Chain> {
    let forward = fourier::factored(planner, &signal(section), axes).into_iter();
    forward.map(|forward| alternating(section, forward)).collect()
}

/// What the forward transforms of a section take.
pub fn signal(section: &Section) -> Data {
    Data { shape: section.shape.clone(), complex: section.real_axis().is_none() }
}

/// A section's transforms and the formulas between them, given a chain for the forward DFT.
pub fn alternating(section: &Section, forward: Chain) -> Chain {
    let (kinds, data) = (&section.kinds, signal(section));
    let spectrum = Data { shape: section.spectrum_shape(), complex: true };
    // An inverse is the forward DFT of the conjugate, conjugated. A real result needs only the first.
    let conjugates_input = |kind: Kind| kind.is_inverse();
    let conjugates_output = |kind: Kind| kind == Kind::Ifft;

    // The transpose of the forward chain is the same DFT, from the other end.
    let directions = [forward.clone(), forward.transposed()];
    let chain_of =
        |number: usize| directions[(number + usize::from(kinds[0] == Kind::Irfft)) % 2].clone();
    let mut chain = chain_of(0);
    for number in 1..kinds.len() {
        let last = chain.drafts.last().expect("a chain has a pass");
        let formula = last.formula_at(Side::Store, section.before(number));
        let [first, second] =
            [conjugates_output(kinds[number - 1]), conjugates_input(kinds[number])]
                .map(|conjugates| conjugates.then_some(Step::Conjugate));
        chain = chain.joined(first.into_iter().chain([formula]).chain(second), chain_of(number));
    }
    if conjugates_input(kinds[0]) {
        chain = chain.loading(&spectrum, &[Map::Conjugate]);
    }
    if conjugates_output(kinds[kinds.len() - 1]) {
        chain.storing(&data, &[Map::Conjugate])
    } else {
        chain
    }
}
