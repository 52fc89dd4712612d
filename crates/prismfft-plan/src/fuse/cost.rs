//! What it takes to compute a node where it is needed, without going through memory.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::pipeline::{Op, View};
use crate::{Graph, Role, Slot};

/// A load, with its address and its guard.
const LOAD_INSTRUCTIONS: usize = 4;
/// Loads for each point. Every one is in flight in a register of its own.
const MOST_LOADS: usize = 48;
/// Functions of positions within one another. Each may double the size of a position.
const MOST_DEPTH: usize = 4;

/// The terms of a formula. A node counts once for each way in which views reach it.
#[derive(Clone, Debug, Default)]
pub struct Cost {
    /// By node and by a hash of the views on the way.
    terms: BTreeMap<(usize, u64), Tally>,
    /// What it binds.
    pub slots: BTreeSet<Slot>,
    depth: usize,
    /// Whether it calls a function that must see each element only once.
    pub is_unrepeatable: bool,
    /// The last section whose temporary it loads.
    pub after: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Tally {
    instructions: usize,
    loads: usize,
}

/// Stands for the binding of the banded matrices' tables.
const INTEGER_TABLES: Slot = Role::Constant.slot(usize::MAX);

impl Cost {
    /// Loading a node from the temporary that this section writes, or from one that is still to
    /// come.
    pub fn of_temporary(node: usize, section: usize) -> Self {
        Self { after: Some(section), ..Self::of_load(node, [Role::Scratch.slot(node)]) }
    }

    fn of_load(node: usize, slots: impl IntoIterator<Item = Slot>) -> Self {
        let slots = BTreeSet::from_iter(slots);
        let tally = Tally { instructions: LOAD_INSTRUCTIONS * slots.len(), loads: slots.len() };
        Self { terms: [((node, 0), tally)].into(), slots, ..Self::default() }
    }

    /// Computing a node, given what its arguments take together.
    pub fn then(mut self, graph: &Graph, id: usize) -> Self {
        let node = &graph.nodes[id];
        let mut instructions = 1;
        match node.op {
            Op::Input(number) => {
                let slot = if graph.in_place { Slot::OUTPUT } else { Role::Input.slot(number) };
                return Self::of_load(id, graph.inputs[number].array.planes(slot));
            }
            Op::Constant(number) => return Self::of_load(id, [Role::Constant.slot(number)]),
            Op::Output(number) => {
                self.slots.extend(graph.outputs[number].array.planes(Role::Output.slot(number)));
            }
            Op::Pointwise(function) => instructions = function.instructions(),
            Op::Call(ref callback) => self.is_unrepeatable |= callback.exactly_once,
            Op::View(ref view) => {
                self.depth += usize::from(view.is_derived());
                self.slots.extend(matches!(view, View::Bands { .. }).then_some(INTEGER_TABLES));
                self.move_through(id, 1);
            }
            Op::Reduce { axis, .. } => {
                instructions = graph.nodes[node.args[0]].shape[axis] / node.shape[axis];
                self.move_through(id, instructions);
            }
            _ => {}
        }
        self.terms.insert((id, 0), Tally { instructions, loads: 0 });
        self
    }

    /// Passes the terms through a view or a reduction. They are then computed at other coordinates,
    /// and so shared with no others, this many times.
    fn move_through(&mut self, node: usize, copies: usize) {
        let hasher = BuildHasherDefault::<DefaultHasher>::default();
        let moved = |((id, way), Tally { instructions, loads }): ((usize, u64), Tally)| {
            let tally = Tally { instructions: instructions * copies, loads: loads * copies };
            ((id, hasher.hash_one((way, node))), tally)
        };
        self.terms = std::mem::take(&mut self.terms).into_iter().map(moved).collect();
    }

    /// Both, with what they share counted once.
    pub fn and(mut self, other: &Self) -> Self {
        self.terms.extend(&other.terms);
        self.slots.extend(&other.slots);
        self.depth = self.depth.max(other.depth);
        self.is_unrepeatable |= other.is_unrepeatable;
        self.after = self.after.max(other.after);
        self
    }

    pub fn instructions(&self) -> usize {
        self.terms.values().map(|tally| tally.instructions).sum()
    }

    pub fn loads(&self) -> usize {
        self.terms.values().map(|tally| tally.loads).sum()
    }

    /// Whether a temporary would be cheaper to load.
    pub fn is_reducible(&self) -> bool {
        self.terms.len() > 1 || self.slots.len() > 1 || self.is_unrepeatable
    }

    pub fn fits_in(&self, instructions: usize) -> bool {
        self.instructions() <= instructions
            && self.loads() <= MOST_LOADS
            && self.depth <= MOST_DEPTH
    }
}
