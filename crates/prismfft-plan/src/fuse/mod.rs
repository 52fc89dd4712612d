//! From a graph to sections: as few as possible, each of which goes through memory on its own.
//!
//! A section is a run of transforms over the same axes, or none, with a formula before, between and
//! after them. A reduction next to the transforms may belong to it too. What one section makes for another lies in a temporary.

mod batch;
mod combine;
mod cost;
mod expand;
mod flatten;
mod regions;
mod section;

pub use batch::Batch;
pub use section::{Link, Section};

use crate::numbers::largest_prime_factor;
use crate::pipeline::Op;
use crate::schedule::Position;
use crate::{Factors, Graph, Kind, Result, Role};

/// What one section may hold.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Buffers and textures, those of its tables included.
    pub bindings: usize,
    /// About the instructions for each point, outside its DFTs.
    pub instructions: usize,
    /// The largest prime that needs no tables but the roots.
    pub largest_radix: usize,
    /// The largest prime factor of transforms that are joined.
    pub largest_joined_prime: usize,
    /// Whether padding, cropping and rolling next to a transform become [maps](crate::schedule::Map).
    pub has_maps: bool,
    /// Whether a transform over several axes becomes one for each.
    pub splits_axes: bool,
    /// The points in a tile that [combines](crate::schedule::Combination) them, or 0 if none may.
    pub tile_points: usize,
    /// About the points of a pass that keep the whole device busy.
    pub busy_points: usize,
}

impl Budget {
    /// For the host, which has no bindings, maps or tiles.
    pub const HOST: Self = Self {
        bindings: usize::MAX,
        // A thread's code is this times its points, and compilers slow down past some thousands.
        instructions: 512,
        largest_radix: usize::MAX,
        largest_joined_prime: usize::MAX,
        has_maps: false,
        splits_axes: true,
        tile_points: 0,
        busy_points: 1,
    };

    /// Every node goes through memory.
    pub const UNFUSED: Self = Self { instructions: 0, largest_joined_prime: 0, ..Self::HOST };

    /// The bindings for roots, for integers and for other numbers. A band takes the last two.
    pub const MOST_TABLES: usize = 3;

    /// The bindings that the tables of a transform of these lengths take.
    pub fn tables(&self, kind: Kind, lens: impl IntoIterator<Item = usize>) -> usize {
        let is_smooth = |len| largest_prime_factor(kind.period(len)) <= self.largest_radix;
        // Rader's and Bluestein's algorithms add an order of points and a filter.
        if lens.into_iter().all(is_smooth) { 1 } else { Self::MOST_TABLES }
    }
}

/// A graph as sections.
#[derive(Clone, Debug)]
pub struct Fused {
    /// In the order in which they run. Those without a batch come first.
    pub sections: Vec<Section>,
    /// What the constant slots hold.
    pub constants: Vec<Factors>,
}

/// Divides a graph into sections.
pub fn fuse(graph: &Graph, budget: &Budget) -> Result<Fused> {
    let mut on_chip = combine::candidates(graph, budget);
    let (graph, regions) = loop {
        let graph = expand::expanded(graph, &on_chip, budget)?;
        match regions::divide(&graph, budget) {
            Ok(regions) => break (graph, regions),
            Err(refused) => {
                let earlier = graph.nodes[..refused].iter();
                let place = earlier.filter(|node| matches!(node.op, Op::Combine(_))).count();
                let id = *on_chip.keys().nth(place).expect("each was a candidate");
                on_chip.remove(&id);
            }
        }
    };
    let batch = Batch::of(&graph).filter(|batch| batch.len > 1);
    let axes = batch.map_or_else(|| vec![None; graph.nodes.len()], |batch| batch.axes);
    let section = |number| flatten::section(&graph, &regions, number, &axes, budget.has_maps);
    let mut sections: Vec<Section> = regions.in_order().map(section).collect();
    sections.sort_by_cached_key(|section| section.batch.is_some());
    share_temporaries(&mut sections);
    Ok(Fused { sections, constants: graph.constants })
}

/// Numbers the temporaries from 1, and lets one take the place of another that is no longer needed.
fn share_temporaries(sections: &mut [Section]) {
    let temporaries = |section: &Section| {
        let slots = section.elements().map(|element| element.slot);
        Vec::from_iter(slots.filter(|slot| slot.role == Role::Scratch).map(|slot| slot.number))
    };
    let uses = sections.iter().enumerate();
    let last_use: std::collections::HashMap<usize, usize> = uses
        .flat_map(|(n, section)| temporaries(section).into_iter().map(move |id| (id, n)))
        .collect();
    let prologue = sections.iter().take_while(|section| section.batch.is_none()).count();
    // For each slot, its temporary and what the next must have in common with that: whether the
    // prologue writes it, and the variable lengths that its size follows.
    let mut tenants: Vec<(usize, (bool, Vec<Position>))> = Vec::new();
    for (number, section) in sections.iter_mut().enumerate() {
        for element in section.elements_mut().filter(|element| element.slot.role == Role::Scratch) {
            let id = element.slot.number;
            let terms = (number < prologue, element.lengths.values().cloned().collect());
            let is_free = |(tenant, own): &(usize, _)| last_use[tenant] < number && *own == terms;
            let own = tenants.iter().position(|&(tenant, _)| tenant == id);
            let place = own.or_else(|| tenants.iter().position(is_free)).unwrap_or(tenants.len());
            if own.is_none() {
                tenants.splice(place..(place + 1).min(tenants.len()), [(id, terms)]);
            }
            element.slot.number = 1 + place;
        }
    }
}
