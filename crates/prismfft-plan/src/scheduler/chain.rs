//! Passes before they have buffers or tiles, and the ways in which they combine.

use std::sync::Arc;

use crate::fuse::Link;
use crate::lists::sort_by_cost;
use crate::schedule::{Dim, InnerFormula, Map, Side, Step};

/// How many alternatives survive each combination, to be ranked by the full cost model.
pub const SHORTLIST: usize = 10;

/// What lies in memory between two passes.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub shape: Vec<usize>,
    pub complex: bool,
}

impl Data {
    /// The same data with another length along one axis.
    pub fn resized(&self, axis: usize, len: usize, complex: bool) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = len;
        Self { shape, complex }
    }
}

/// One end of a [`Draft`].
#[derive(Clone, Debug)]
pub struct DraftEnd {
    pub data: Data,
    pub maps: Vec<Map>,
}

/// A pass with no buffers, recipes or tiling yet.
#[derive(Clone, Debug)]
pub struct Draft {
    pub dims: Vec<Dim>,
    pub load: DraftEnd,
    pub body: Vec<Step>,
    pub store: DraftEnd,
}

impl Draft {
    /// The pass that runs this one from its other end.
    pub fn transposed(self) -> Self {
        let swap = |dim: Dim| Dim { load: dim.store, store: dim.load, ..dim };
        Self {
            dims: self.dims.into_iter().map(swap).collect(),
            load: self.store,
            body: self.body.into_iter().rev().map(Step::transposed).collect(),
            store: self.load,
        }
    }

    /// A link's formula as a step, at the coordinates that points have at one end of this pass.
    pub fn formula_at(&self, side: Side, link: &Link) -> Step {
        let end = if side == Side::Load { &self.load } else { &self.store };
        Step::Formula(InnerFormula {
            formula: Arc::new(link.formula.clone()),
            digits: self.dims.iter().map(|dim| dim.digit(side)).collect(),
            map: end.maps.last().cloned(),
        })
    }

    /// Whether it does more along an axis than carry it.
    pub fn works_along(&self, axis: usize) -> bool {
        self.dims.iter().any(|dim| dim.axis == axis && dim.transformed)
            || self.load.maps.iter().chain(&self.store.maps).any(|map| map.axis() == Some(axis))
    }

    /// Whether each tile is stored where it was loaded, so that both ends can share a buffer.
    pub fn stays_in_place(&self) -> bool {
        (0..self.load.data.shape.len()).all(|axis| {
            let dims = || self.dims.iter().filter(move |dim| dim.axis == axis);
            let mut maps = self.load.maps.iter().chain(&self.store.maps);
            let untouched =
                dims().all(|dim| dim.load == dim.store) && maps.all(|m| m.axis() != Some(axis));
            untouched || dims().all(|dim| dim.transformed)
        })
    }
}

/// Passes that run one after another.
#[derive(Clone, Debug, Default)]
pub struct Chain {
    pub drafts: Vec<Draft>,
    /// A first guess at the time, in trips through memory.
    pub estimate: f64,
}

impl Chain {
    /// The transposed computation. A DFT is its own transpose, and that of a real-to-complex
    /// transform is the complex-to-real one with a conjugated input.
    pub fn transposed(self) -> Self {
        Self { drafts: self.drafts.into_iter().rev().map(Draft::transposed).collect(), ..self }
    }

    /// Makes the first pass load `data` through `maps` to get what it loaded before.
    pub fn loading(mut self, data: &Data, maps: &[Map]) -> Self {
        self.drafts.first_mut().expect("a chain has a pass").load.wrap(data, maps);
        self
    }

    /// Makes the last pass store through `maps` into `data`.
    pub fn storing(mut self, data: &Data, maps: &[Map]) -> Self {
        self.drafts.last_mut().expect("a chain has a pass").store.wrap(data, maps);
        self
    }

    /// This chain, some steps, and a chain that starts with the transpose of this one's last pass.
    /// Those two passes are made one.
    pub fn joined(mut self, steps: impl IntoIterator<Item = Step>, mut next: Self) -> Self {
        let (middle, second_half) =
            (self.drafts.last_mut().expect("a chain has a pass"), next.drafts.remove(0));
        middle.body.extend(steps.into_iter().chain(second_half.body));
        std::iter::zip(&mut middle.dims, second_half.dims)
            .for_each(|(dim, later)| dim.store = later.store);
        middle.store = second_half.store;
        self.drafts.extend(next.drafts);
        self
    }

    /// This chain, and then another.
    pub fn then(mut self, next: Self) -> Self {
        self.drafts.extend(next.drafts);
        self.estimate += next.estimate;
        self
    }
}

impl DraftEnd {
    /// Makes it reach `data` through `maps`, which lie nearer to memory than those that it has.
    pub fn wrap(&mut self, data: &Data, maps: &[Map]) {
        self.data = data.clone();
        self.maps.splice(0..0, maps.iter().cloned());
    }
}

/// The most promising ways to do one of `first` and then one of `second`.
pub fn in_sequence(first: Vec<Chain>, second: Vec<Chain>) -> Vec<Chain> {
    let pairs = first.iter().flat_map(|a| second.iter().map(|b| a.clone().then(b.clone())));
    shortlist(pairs.collect())
}

/// The most promising chains, the best first.
pub fn shortlist(mut chains: Vec<Chain>) -> Vec<Chain> {
    sort_by_cost(&mut chains, |chain| chain.estimate);
    chains.truncate(SHORTLIST);
    chains
}
