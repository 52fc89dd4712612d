//! The plan IR: what the scheduler decided, as plain data.
//!
//! Every DFT in a schedule is a forward one. An inverse conjugates its input and its output.

mod access;
mod pass;
mod pointwise;
mod recipe;

use std::collections::BTreeSet;

pub use access::{Access, Line, Map, View};
pub use pass::{Digit, Dim, Exchange, Filter, Pass, Side, Step, Tiling};
pub use pointwise::{Callback, Pointwise, Role};
pub use recipe::Recipe;

use crate::{Factors, Footprint, Precision, Slot};

/// The passes that compute a problem, and the buffers that they use.
#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    /// The trips through memory, in order. The last applies the scale.
    pub passes: Vec<Pass>,
    /// The precision of all arithmetic.
    pub precision: Precision,
    /// The length of every pass's first dimension: independent items, which may be run in pieces.
    pub items: usize,
    /// The items in each index of the user's batch axis.
    pub items_per_batch_index: usize,
    /// The slots in use.
    pub footprints: Vec<(Slot, Footprint)>,
    /// A factor that the passes leave to the scale.
    pub gain: f64,
}

impl Schedule {
    /// The arrays that the caller's steps multiply by.
    pub fn factors(&self) -> Vec<(Role, Factors)> {
        let mut found = Vec::new();
        for (pass, side) in self.passes.iter().flat_map(|p| [(p, Side::Load), (p, Side::Store)]) {
            for step in &pass.access(side).steps {
                if let Pointwise::Multiply { factors, .. } = step {
                    found.push((side.into(), factors.clone()));
                }
            }
        }
        found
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
        names
    }
}
