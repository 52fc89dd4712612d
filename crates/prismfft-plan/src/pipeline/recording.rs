//! The graph of a pipeline while its author adds to it.

use std::collections::HashMap;

use num_complex::Complex64;

use super::{Graph, MAX_AXIS, MAX_NODES, Node, Op, Storage};
use crate::array::check_shape;
use crate::schedule::Position;
use crate::{Error, Factors, Number, Precision, Result};

#[derive(Clone)]
pub struct Recording {
    pub graph: Graph,
    /// One for each node.
    pub notes: Vec<Notes>,
    /// The number of each node, so that none is made twice.
    known: HashMap<Node, usize>,
    /// What each variable [`Length`](super::Length) is.
    pub lengths: Vec<Position>,
    /// The outputs whose type is that of the arithmetic, whichever that turns out to be.
    pub untyped: Vec<usize>,
    /// Whether the limits on a pipeline's nodes and axes apply. They do not to one that prismfft
    /// builds itself.
    pub is_limited: bool,
    /// The first error, which planning reports.
    pub mistake: Option<Error>,
}

/// What is known of a node's result beyond its shape.
#[derive(Clone, Default)]
pub struct Notes {
    /// The type that it was read as or cast to, if no arithmetic has been done since.
    pub number: Option<Number>,
    /// For [`Expr::frequency`](super::Expr::frequency).
    pub bins: Vec<BinAxis>,
}

/// An axis that counts the bins of a transform.
#[derive(Clone, Copy)]
pub struct BinAxis {
    pub axis: usize,
    /// The length of the transform.
    pub len: usize,
    /// Whether it is an `rfft`, which drops half of its bins.
    pub is_halved: bool,
}

impl Recording {
    pub fn new(precision: Precision) -> Self {
        let (nodes, inputs, outputs, constants, parameters, lengths) = Default::default();
        let graph = Graph {
            precision,
            nodes,
            inputs,
            outputs,
            constants,
            parameters,
            lengths,
            in_place: false,
        };
        let (notes, known, lengths, untyped) = Default::default();
        Self { graph, notes, known, lengths, untyped, is_limited: true, mistake: None }
    }

    /// The graph so far, without the nodes that no output depends on.
    pub fn finish(&self) -> Result<Graph> {
        let mut graph = self.graph.clone();
        for &output in &self.untyped {
            graph.outputs[output].array.number = graph.precision.into();
        }
        drop_unused(&mut graph.nodes);
        check(&graph).map(|()| graph)
    }

    /// Returns the number of the node, or of an equal one that is there already.
    pub fn add(&mut self, mut node: Node, notes: Notes) -> Result<usize> {
        self.inherit_lengths(&mut node)?;
        if let Some(&id) = self.known.get(&node) {
            return Ok(id);
        }
        let id = self.graph.nodes.len();
        check_shape(&node.shape)?;
        if self.is_limited {
            let longest = node.shape.iter().copied().max().unwrap_or(0);
            let limits = Error::check_limit("nodes in a pipeline", id as u128, MAX_NODES as u128)
                .and(Error::check_limit(
                    "length of a pipeline's axis",
                    longest as u128,
                    MAX_AXIS as u128,
                ));
            // The node is still made, since an operation of several nodes goes on with its shape.
            self.mistake = self.mistake.take().or(limits.err());
        }
        if notes.number == Some(Number::F64) {
            self.graph.precision = Precision::F64;
        }
        self.known.insert(node.clone(), id);
        self.graph.nodes.push(node);
        self.notes.push(notes);
        Ok(id)
    }

    /// Gives a node the variable lengths of the axes that it leaves alone. Where another argument's
    /// axis is fixed, its first points are taken.
    fn inherit_lengths(&self, node: &mut Node) -> Result<()> {
        for axis in 0..node.shape.len() {
            let Some(source) = node.op.carried(axis) else { continue };
            for length in
                node.args.iter().filter_map(|&arg| self.graph.nodes[arg].lengths.get(&source))
            {
                if node.lengths.entry(axis).or_insert_with(|| length.clone()) != length {
                    let reason =
                        format!("its arguments have different variable lengths along axis {axis}");
                    return Err(Error::InvalidNode {
                        node: format!("{} {:?}", node.op, node.shape),
                        reason,
                    });
                }
            }
        }
        // No run could choose these.
        node.lengths.retain(|&axis, _| node.shape[axis] > 0);
        Ok(())
    }
}

fn drop_unused(nodes: &mut Vec<Node>) {
    let mut is_used: Vec<bool> =
        nodes.iter().map(|node| matches!(node.op, Op::Output(_))).collect();
    for (id, node) in nodes.iter().enumerate().rev() {
        if is_used[id] {
            node.args.iter().for_each(|&arg| is_used[arg] = true);
        }
    }
    let mut new_ids = Vec::new();
    for (mut node, is_used) in std::mem::take(nodes).into_iter().zip(is_used) {
        new_ids.push(nodes.len());
        node.args.iter_mut().for_each(|arg| *arg = new_ids[*arg]);
        nodes.extend(is_used.then_some(node));
    }
}

/// What can be checked only once the precision is known.
fn check(graph: &Graph) -> Result<()> {
    let refuse = |node: &str, reason| Err(Error::InvalidNode { node: node.into(), reason });
    if graph.outputs.is_empty() {
        return refuse("the pipeline", "it has no output".into());
    }
    for (slot, operand) in graph.operands() {
        if matches!(operand.storage, Storage::Texture(_)) && graph.precision == Precision::F64 {
            let (operand, reason) = (operand.noun, "no texture holds f64".into());
            return Err(graph.blame(slot, Error::InvalidTexture { operand, reason }));
        }
    }
    let larger_part = |value: Complex64| value.re.abs().max(value.im.abs());
    let scalars = graph.nodes.iter().filter_map(|node| node.op.as_scalar()).map(larger_part);
    let mut sizes = scalars.chain(graph.constants.iter().map(Factors::largest));
    match sizes.find(|&size| !graph.precision.holds(size)) {
        Some(size) => {
            refuse("a constant", format!("{size:e} is outside the range of {}", graph.precision))
        }
        None => Ok(()),
    }
}
