//! A node of a pipeline, as its author holds it.

use std::fmt;

use num_complex::Complex64;

use super::{Length, Node, Notes, Op, Pipeline, View};
use crate::array::resolve_axes;
use crate::{Error, Result};

/// An array that a [`Pipeline`] can compute. Operators and methods make further ones from it.
///
/// Axes may count from the end, as negative numbers.
#[derive(Clone, Copy)]
#[must_use = "it is computed only if an output depends on it"]
pub struct Expr<'p> {
    pub(super) pipeline: &'p Pipeline,
    pub(super) id: usize,
}

/// What an operation takes: an [`Expr`], or a real or complex number.
pub trait IntoExpr<'p> {
    /// It, as a node of this pipeline.
    fn into_expr(self, pipeline: &'p Pipeline) -> Expr<'p>;
}

impl<'p> IntoExpr<'p> for Expr<'_> {
    fn into_expr(self, pipeline: &'p Pipeline) -> Expr<'p> {
        if std::ptr::eq(self.pipeline, pipeline) {
            return Expr { pipeline, id: self.id };
        }
        let reason = "it belongs to another pipeline".into();
        pipeline.refuse(Error::InvalidNode { node: self.to_string(), reason })
    }
}

impl<'p> IntoExpr<'p> for Complex64 {
    fn into_expr(self, pipeline: &'p Pipeline) -> Expr<'p> {
        pipeline.source(Op::scalar(self), vec![], true)
    }
}

macro_rules! real_scalars {
    ($($type:ty),*) => {$(
        impl<'p> IntoExpr<'p> for $type {
            fn into_expr(self, pipeline: &'p Pipeline) -> Expr<'p> {
                pipeline.source(Op::scalar(f64::from(self).into()), vec![], false)
            }
        }
    )*};
}

real_scalars!(f64, f32, i32);

impl<'p> Expr<'p> {
    /// Its shape, with each variable length at its most.
    pub fn shape(self) -> Vec<usize> {
        self.pipeline.recording().graph.nodes[self.id].shape.clone()
    }

    /// Whether its elements are complex.
    pub fn is_complex(self) -> bool {
        self.pipeline.recording().graph.nodes[self.id].complex
    }

    /// The pipeline that it belongs to.
    pub fn pipeline(self) -> &'p Pipeline {
        self.pipeline
    }

    pub(super) fn node(self) -> Node {
        self.pipeline.recording().graph.nodes[self.id].clone()
    }

    pub(super) fn notes(self) -> Notes {
        self.pipeline.recording().notes[self.id].clone()
    }

    pub(super) fn args(self) -> Vec<Self> {
        self.node().args.into_iter().map(|id| Self { id, ..self }).collect()
    }

    /// A node with this as its one argument.
    pub(crate) fn then(self, op: Op, shape: Vec<usize>, complex: bool) -> Self {
        self.pipeline.add(Node::new(op, vec![self.id], shape, complex), Notes::default())
    }

    /// A node of its own type, with this as its one argument. The length of one axis may be
    /// variable.
    pub(crate) fn then_to(
        self,
        op: Op,
        shape: Vec<usize>,
        length: Option<(usize, Length)>,
    ) -> Self {
        self.pipeline.add(self.node_to(op, shape, length), Notes::default())
    }

    pub(super) fn node_to(
        self,
        op: Op,
        shape: Vec<usize>,
        length: Option<(usize, Length)>,
    ) -> Node {
        let variable = length.and_then(|(axis, len)| Some((axis, len.position_in(self.pipeline)?)));
        let lengths = variable.into_iter().filter(|&(axis, _)| axis < shape.len()).collect();
        Node { lengths, ..Node::new(op, vec![self.id], shape, self.is_complex()) }
    }

    /// Zeros of its own type, in any shape.
    pub(super) fn zeros(self, shape: Vec<usize>) -> Self {
        self.pipeline
            .source(Op::scalar(Complex64::ZERO), vec![], self.is_complex())
            .broadcast(shape)
    }

    /// Zeros in the place of a node that is made from this one, which is empty.
    pub(super) fn zeros_for(self, mut node: Node) -> Self {
        let own = self.node().lengths;
        let carried = |axis| Some((axis, own.get(&node.op.carried(axis)?)?.clone()));
        node.lengths.extend(Vec::from_iter((0..node.shape.len()).filter_map(carried)));
        let (op, args) = (Op::View(View::Arrange(vec![])), vec![self.zeros(vec![]).id]);
        self.pipeline.add(Node { op, args, ..node }, Notes::default())
    }

    /// What `build` makes. If it finds a mistake, that is kept under the operation's name.
    pub(crate) fn checked(
        self,
        operation: &str,
        build: impl FnOnce() -> Result<Self, String>,
    ) -> Self {
        build().unwrap_or_else(|reason| {
            self.pipeline
                .refuse(Error::InvalidNode { node: format!("{operation} of {self}"), reason })
        })
    }

    /// Distinct axes, counted from the start, of at least `minimum` points each.
    pub(super) fn axes(
        self,
        listed: impl IntoIterator<Item = isize>,
        minimum: usize,
    ) -> Result<Vec<usize>, String> {
        let listed = Vec::from_iter(listed);
        resolve_axes(Some(&listed), &self.shape(), minimum).map_err(|error| error.to_string())
    }

    pub(crate) fn axis(self, axis: isize) -> Result<usize, String> {
        self.axes([axis], 0).map(|axes| axes[0])
    }

    /// Its shape with another length along one axis. After a mistake it is node 0, which has none.
    pub(super) fn resized(self, axis: usize, len: usize) -> Vec<usize> {
        self.shape()
            .into_iter()
            .enumerate()
            .map(|(each, own)| if each == axis { len } else { own })
            .collect()
    }
}

pub(crate) fn require(holds: bool, reason: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(reason()) }
}

/// What errors call it, such as `the input "u" [8, 512]` or `node 3 (rfft) [8, 257]`.
impl fmt::Display for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let graph = &self.pipeline.recording().graph;
        let Node { op, shape, .. } = &graph.nodes[self.id];
        let name = match *op {
            Op::Input(number) => graph.inputs[number].name.as_ref(),
            Op::Parameter(number) => Some(&graph.parameters[number]),
            _ => None,
        };
        match name {
            Some(name) => write!(f, "the {op} {name:?} {shape:?}"),
            None => write!(f, "node {} ({op}) {shape:?}", self.id),
        }
    }
}

impl fmt::Debug for Expr<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
