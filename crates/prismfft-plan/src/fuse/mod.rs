//! From a graph to sections: as few as possible, each of which goes through memory on its own.
//!
//! A section is a run of transforms over the same axes, or none, with a formula before, between and
//! after them. A reduction next to the transforms may belong to it too. What one section makes for
//! another lies in a temporary.
//!
//! `combine` picks those reductions and `expand` rewrites the others. Then `divide` assigns the
//! nodes to regions, and `flatten` writes each region out as a section.

mod batch;
mod budget;
mod combine;
mod cost;
mod divide;
mod expand;
mod flatten;
mod regions;
mod section;
mod temporaries;

pub use batch::Batch;
pub use budget::Budget;
pub use section::{Link, Section};

use crate::pipeline::Op;

use crate::{Factors, Graph, Result};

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
    // A reduction that turns out not to fit its transform's pass is expanded like any other, and
    // the graph is divided again.
    let (graph, regions) = loop {
        let graph = expand::expanded(graph, &on_chip, budget)?;
        match divide::divide(&graph, budget) {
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
    temporaries::share_temporaries(&mut sections);
    Ok(Fused { sections, constants: graph.constants })
}
