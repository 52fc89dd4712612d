//! The plan IR: what the scheduler decided, as plain data.
//!
//! Every DFT in a schedule is a forward one. An inverse conjugates its input and its output.

mod access;
mod callback;
mod combination;
mod formula;
mod lengths;
mod pass;
mod position;
mod recipe;
mod wavefront;

use std::collections::BTreeSet;
use std::iter::successors;
use std::ops::Range;

pub use access::{Access, Affine, Map};
pub use callback::Callback;
pub use combination::Combination;
pub use formula::{Element, Formula, Term};
pub use lengths::{Lengths, scaled};
pub use pass::{Digit, Dim, Exchange, InnerFormula, Pass, Side, Step, Tiling};
pub use position::{Derived, Guard, Position, Variable};
pub use recipe::{LOADED_POWERS, Recipe};
pub use wavefront::Wavefront;

use crate::{Factors, Footprint, Operands, Precision};

/// The passes that compute a graph, and the buffers that they use.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// The trips through memory, in order.
    pub passes: Vec<Pass>,
    /// Those of them that share a launch, in order.
    pub wavefronts: Vec<Wavefront>,
    /// How many of the first passes compute what all items share. They have one item.
    pub prologue: usize,
    /// The precision of all arithmetic.
    pub precision: Precision,
    /// The length of every later pass's first dimension: independent items, which may be run in
    /// pieces.
    pub items: usize,
    /// The items in each index of the user's batch axis.
    pub items_per_batch_index: usize,
    /// The buffers in use.
    pub footprints: Operands<Footprint>,
    /// The variable lengths of arrays, with which their footprints shrink.
    pub lengths: Operands<Lengths>,
    /// For each section, the bytes that an item takes between its passes, and what those shrink
    /// with.
    pub scratch: Vec<(u64, Lengths)>,
    /// What the constant slots hold.
    pub constants: Vec<Factors>,
}

impl Schedule {
    /// The passes of each launch, in order.
    pub fn launches(&self) -> Vec<Range<usize>> {
        let from = |first: usize| match self.wavefront_at(first) {
            Some(wavefront) => Some(wavefront.passes.clone()),
            None => (first < self.passes.len()).then_some(first..first + 1),
        };
        successors(from(0), |last| from(last.end)).collect()
    }

    /// The wavefront that starts with this pass.
    pub fn wavefront_at(&self, pass: usize) -> Option<&Wavefront> {
        self.wavefronts.iter().find(|wavefront| wavefront.passes.start == pass)
    }

    /// The names of the algorithms and techniques in use.
    pub fn algorithms(&self) -> BTreeSet<&'static str> {
        let mut names = BTreeSet::new();
        for pass in &self.passes {
            let maps = pass.load.maps.iter().chain(&pass.store.maps);
            names.extend(maps.filter_map(Map::algorithm));
            for step in &pass.body {
                step.name_algorithms(&mut names);
            }
            let transformed = pass.dims.iter().filter(|dim| dim.transformed);
            if transformed.map(|dim| dim.axis).collect::<BTreeSet<_>>().len() > 1 {
                names.insert("multi-axis tile");
            }
        }
        for wavefront in &self.wavefronts {
            names.insert(if wavefront.dims[0] == 0 { "wavefront" } else { "wavefront of planes" });
            names.extend(wavefront.ring.map(|_| "ring of scratch"));
        }
        names
    }
}
