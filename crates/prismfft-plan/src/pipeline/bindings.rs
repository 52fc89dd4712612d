//! For the bindings of other languages, which know types only at run time and hold no references.

use super::{Expr, Length, Pipeline};
use crate::{ElementType, Layout, Result};

#[doc(hidden)]
impl Pipeline {
    /// An input of any type. With a variable length it must be packed.
    pub fn input_of(
        &self,
        element: ElementType,
        name: &str,
        shape: &[Length],
        layout: Layout,
    ) -> Expr<'_> {
        let most = shape.iter().map(|len| len.most()).collect();
        self.declare(element, name, most, self.lengths_of(shape), layout)
    }

    /// The node with this [id](Expr::id).
    pub fn expr(&self, id: usize) -> Expr<'_> {
        assert!(id < self.recording().graph.nodes.len(), "the pipeline has no node {id}");
        Expr { pipeline: self, id }
    }

    /// Fails with its first mistake, and forgets that.
    pub fn take_mistake(&self) -> Result<()> {
        self.recording().mistake.take().map_or(Ok(()), Err)
    }
}

#[doc(hidden)]
impl Expr<'_> {
    /// A pointwise function by the name of its method, if there is one for so many arguments.
    pub fn pointwise_named(name: &str, args: &[Self]) -> Option<Self> {
        Some(match (name, args) {
            ("negate", &[x]) => -x,
            ("conj", &[x]) => x.conj(),
            ("re", &[x]) => x.re(),
            ("im", &[x]) => x.im(),
            ("abs", &[x]) => x.abs(),
            ("squared_abs", &[x]) => x.squared_abs(),
            ("arg", &[x]) => x.arg(),
            ("sqrt", &[x]) => x.sqrt(),
            ("exp", &[x]) => x.exp(),
            ("log", &[x]) => x.log(),
            ("sin", &[x]) => x.sin(),
            ("cos", &[x]) => x.cos(),
            ("add", &[x, y]) => x + y,
            ("subtract", &[x, y]) => x - y,
            ("multiply", &[x, y]) => x * y,
            ("divide", &[x, y]) => x / y,
            ("pow", &[x, y]) => x.pow(y),
            ("complex", &[x, y]) => x.complex(y),
            ("min", &[x, y]) => x.min(y),
            ("max", &[x, y]) => x.max(y),
            ("less", &[x, y]) => x.less(y),
            ("less_equal", &[x, y]) => x.less_equal(y),
            ("equal", &[x, y]) => x.equal(y),
            ("not_equal", &[x, y]) => x.not_equal(y),
            ("select", &[test, x, y]) => test.select(x, y),
            _ => return None,
        })
    }

    /// Its number in its pipeline.
    pub fn id(self) -> usize {
        self.id
    }

    /// Its shape in a run that is given these lengths.
    pub fn shape_for(self, lengths: &[usize]) -> Vec<usize> {
        let mut node = self.node();
        for (&axis, len) in &node.lengths {
            node.shape[axis] = len.length_for(lengths).max(0) as usize;
        }
        node.shape
    }
}
