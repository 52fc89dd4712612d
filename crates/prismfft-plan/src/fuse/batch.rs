//! Whether a graph is many independent items, which can then be computed a few at a time.

use crate::Graph;
use crate::pipeline::{Op, View};

/// Axis 0 of the first output, traced back through the graph.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The number of items.
    pub len: usize,
    /// For each node the axis that counts them, or `None` if every item needs all of it.
    pub axes: Vec<Option<usize>>,
}

impl Batch {
    /// There is none if some transform would have to be computed whole for each item, unless it is
    /// only broadcast to them.
    pub fn of(graph: &Graph) -> Option<Self> {
        let nodes = &graph.nodes;
        let first = &graph.outputs[0];
        let len = *first.array.shape.first().filter(|_| !first.lengths.contains_key(&0))?;
        let mut follows_a_transform: Vec<bool> = Vec::new();
        for node in nodes {
            let follows = node.args.iter().any(|&arg| follows_a_transform[arg]);
            follows_a_transform.push(follows || matches!(node.op, Op::Transform { .. }));
        }
        let mut wanted: Vec<Option<Option<usize>>> = vec![None; nodes.len()];
        for (id, node) in nodes.iter().enumerate().rev() {
            if let Op::Output(_) = node.op {
                let is_as_long = node.shape.first() == Some(&len) && !node.lengths.contains_key(&0);
                wanted[id] = Some(is_as_long.then_some(0));
            }
            let own = wanted[id].flatten();
            let carried = own.and_then(|axis| node.op.carried(axis));
            let is_broadcast = matches!(node.op, Op::View(View::Arrange(_)));
            if own.is_some() && carried.is_none() && !is_broadcast && follows_a_transform[id] {
                return None;
            }
            for &arg in &node.args {
                let conflicts = wanted[arg].is_some_and(|earlier| earlier != carried);
                if conflicts && follows_a_transform[arg] {
                    return None;
                }
                wanted[arg] = Some(carried.filter(|_| !conflicts));
            }
        }
        Some(Self { len, axes: wanted.into_iter().map(Option::flatten).collect() })
    }
}
