//! A whole job as a graph: what every description becomes.

mod band;
mod bindings;
mod expr;
mod gradient;
mod graph;
mod length;
mod mirror;
mod operand;
mod pointwise;
mod recording;
mod reductions;
mod transforms;
mod view;
mod views;

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use band::Band;
pub(crate) use expr::require;
pub use expr::{Expr, IntoExpr};
pub use graph::{Graph, Node, Op, Pointwise};
pub use length::Length;
pub use operand::{Operand, Storage};
use recording::{BinAxis, Notes, Recording};
pub(crate) use transforms::normalisation;
pub use view::{Padding, Site, View};

use crate::schedule::Lengths;
use crate::{Array, Element, ElementType, Error, Factors, Layout, Number, Precision, Result};

/// The most nodes in a pipeline. Each broadcast and each axis of a view or a reduction is one.
pub const MAX_NODES: usize = 4096;

/// Kernels count positions in 32 bits, and a padded one may lie before the start.
const MAX_AXIS: usize = i32::MAX as usize;

/// A whole job: transforms, and the arithmetic, views and sums between them.
///
/// It is compiled into as few trips through memory as it can be, for any device. Shapes broadcast,
/// and each operation means what NumPy's or SciPy's of that name does. Building never fails: the
/// first mistake is kept, and reported when the pipeline is planned.
///
/// ```
/// use prismfft::{Device, Pipeline};
///
/// // One step of the heat equation.
/// let job = Pipeline::new();
/// let (u, dt) = (job.input::<f32>("u", [64, 64]), job.parameter("dt"));
/// let spectrum = u.rfft([0, 1]);
/// let k2 = spectrum.frequency(0).square() + spectrum.frequency(1).square();
/// job.output("next", (spectrum * (-k2 * dt).exp()).irfft([0, 1], 64));
///
/// let plan = Device::auto()?.plan_pipeline(&job)?;
/// let (mut hot, mut next) = (vec![0.0f32; 64 * 64], vec![0.0f32; 64 * 64]);
/// hot[0] = 4096.0;
/// plan.host_call().input("u", &hot).parameter("dt", 1e6).output("next", &mut next).run()?;
/// assert!(next.iter().all(|warmth| (warmth - 1.0).abs() < 1e-5));
/// # Ok::<(), prismfft::Error>(())
/// ```
pub struct Pipeline(Mutex<Recording>);

impl Pipeline {
    /// An empty pipeline. It computes in f32, unless an input or a cast is f64.
    pub fn new() -> Self {
        Self::with_precision(Precision::F32)
    }

    /// An empty pipeline that computes in at least this precision, and in at least f32.
    pub fn with_precision(precision: Precision) -> Self {
        let pipeline = Self(Mutex::new(Recording::new(precision.arithmetic())));
        // Node 0 stands in for any that is refused.
        _ = pipeline.scalar(0.0);
        pipeline
    }

    /// The pipeline of one function, from the input `x` to the output `y`.
    pub fn of<T: Element>(
        shape: impl AsRef<[usize]>,
        function: impl for<'p> FnOnce(Expr<'p>) -> Expr<'p>,
    ) -> Self {
        let pipeline = Self::new();
        pipeline.output("y", function(pipeline.input::<T>("x", shape)));
        pipeline
    }

    /// The precision of its arithmetic so far.
    pub(crate) fn precision(&self) -> Precision {
        self.recording().graph.precision
    }

    /// An empty pipeline for nodes that stand for something that was checked in another way.
    pub(crate) fn unlimited(precision: Precision) -> Self {
        let pipeline = Self::with_precision(precision);
        pipeline.recording().is_limited = false;
        pipeline
    }

    /// Declares a packed array that each run is given.
    pub fn input<T: Element>(&self, name: &str, shape: impl AsRef<[usize]>) -> Expr<'_> {
        self.input_with::<T>(name, shape, Layout::packed())
    }

    /// [`input`](Self::input) with any layout. A texture's format takes the place of `T`'s precision.
    pub fn input_with<T: Element>(
        &self,
        name: &str,
        shape: impl AsRef<[usize]>,
        layout: Layout,
    ) -> Expr<'_> {
        self.declare(ElementType::of::<T>(), name, shape.as_ref().to_vec(), Lengths::new(), layout)
    }

    fn declare(
        &self,
        element: ElementType,
        name: &str,
        shape: Vec<usize>,
        lengths: Lengths,
        layout: Layout,
    ) -> Expr<'_> {
        let is_taken = self.recording().graph.inputs.iter().any(|each| each.is_named(name));
        match Operand::named(
            "input",
            name,
            is_taken,
            &layout,
            &shape,
            element.complex,
            element.number,
        ) {
            Ok(operand) => self.read(Operand { lengths, ..operand }),
            Err(mistake) => self.refuse(mistake),
        }
    }

    /// Declares a real number that each run is given. A new value compiles nothing.
    pub fn parameter(&self, name: &str) -> Expr<'_> {
        let mut recording = self.recording();
        let number = position_of(&mut recording.graph.parameters, name.to_owned());
        drop(recording);
        self.source(Op::Parameter(number), vec![], false)
    }

    /// A constant array, which the plan keeps on its device.
    pub fn constant(&self, values: Factors) -> Expr<'_> {
        let (shape, count, complex) = (values.shape.clone(), values.count(), values.complex);
        if shape.iter().try_fold(1usize, |n, &len| n.checked_mul(len)) != Some(count) {
            let reason = format!("{count} values do not fill the shape {shape:?}");
            return self.refuse(Error::InvalidNode { node: "constant".into(), reason });
        }
        let number = position_of(&mut self.recording().graph.constants, values);
        self.source(Op::Constant(number), shape, complex)
    }

    /// A real or complex number. Operators take one as it is, too.
    pub fn scalar<'p>(&'p self, value: impl IntoExpr<'p>) -> Expr<'p> {
        value.into_expr(self)
    }

    /// The numbers from 0 up to `len`, as `numpy.arange`.
    pub fn arange(&self, len: usize) -> Expr<'_> {
        self.source(Op::Coordinate, vec![len], false)
    }

    /// Declares a packed array that each run writes.
    ///
    /// Its type is that of the arithmetic, unless the value is a [cast](Expr::cast), an input
    /// other than one of `i32`, or a view of those.
    pub fn output(&self, name: &str, value: Expr<'_>) {
        self.output_with(name, value, Layout::packed());
    }

    /// [`output`](Self::output) with any layout in which no two elements overlap.
    pub fn output_with(&self, name: &str, value: Expr<'_>, layout: Layout) {
        let value = value.into_expr(self);
        let (Node { op, shape, lengths, complex, .. }, typed) =
            (value.node(), value.notes().number);
        let is_taken = self.recording().graph.outputs.iter().any(|each| each.is_named(name));
        let number = typed.unwrap_or(Number::F32);
        match Operand::named("output", name, is_taken, &layout, &shape, complex, number) {
            Ok(_) if !lengths.is_empty() && layout.clone().planar(false) != Layout::packed() => {
                let reason = "it has a variable length, and so must be packed".into();
                _ = self
                    .refuse(Error::InvalidNode { node: format!("the output {name:?}"), reason });
            }
            Ok(operand) => {
                // The store rounds by itself.
                let is_cast = op == Op::Pointwise(Pointwise::Nearest(operand.array.number));
                let follows = typed.is_none() && operand.storage == Storage::Buffer;
                let number = self.write(operand, if is_cast { value.args()[0] } else { value });
                self.recording().untyped.extend(follows.then_some(number));
            }
            Err(mistake) => _ = self.refuse(mistake),
        }
    }

    /// The nodes that its outputs depend on, or its first mistake.
    #[doc(hidden)]
    pub fn graph(&self) -> Result<Graph> {
        self.check()?;
        self.recording().finish()
    }

    /// Fails with its first mistake.
    pub(crate) fn check(&self) -> Result<()> {
        self.recording().mistake.clone().map_or(Ok(()), Err)
    }

    /// Declares an input.
    pub(crate) fn read(&self, operand: Operand) -> Expr<'_> {
        let Array { shape, number, format, .. } = operand.array.clone();
        let (lengths, mut recording) = (operand.lengths.clone(), self.recording());
        recording.graph.inputs.push(operand);
        let op = Op::Input(recording.graph.inputs.len() - 1);
        drop(recording);
        let node =
            Node { op, args: vec![], shape, lengths, complex: format != crate::Format::Real };
        // f32 rounds an i32, which an output of that type would hide.
        self.add(
            node,
            Notes {
                number: Some(number).filter(|&number| number != Number::I32),
                ..Notes::default()
            },
        )
    }

    /// Declares an output, and returns its number.
    pub(crate) fn write(&self, operand: Operand, value: Expr<'_>) -> usize {
        let (lengths, mut recording) = (value.node().lengths, self.recording());
        recording.graph.outputs.push(Operand { lengths, ..operand });
        let number = recording.graph.outputs.len() - 1;
        drop(recording);
        _ = value.then(Op::Output(number), value.shape(), value.is_complex());
        number
    }

    /// A pipeline with a graph's tables and no nodes, of which [`copy`](Self::copy) adds some.
    pub(crate) fn with_tables_of(graph: &Graph) -> Self {
        let pipeline = Self::unlimited(graph.precision);
        let mut recording = pipeline.recording();
        recording.graph = Graph { nodes: recording.graph.nodes.clone(), ..graph.clone() };
        drop(recording);
        pipeline
    }

    /// Adds a node of another graph, on these arguments.
    pub(crate) fn copy<'p>(&'p self, node: &Node, args: &[Expr<'p>]) -> Expr<'p> {
        let args = args.iter().map(|arg| arg.id).collect();
        self.add(Node { args, ..node.clone() }, Notes::default())
    }

    /// Adds a node with no arguments.
    pub(crate) fn source(&self, op: Op, shape: Vec<usize>, complex: bool) -> Expr<'_> {
        self.add(Node::new(op, vec![], shape, complex), Notes::default())
    }

    /// An equal node is made only once.
    fn add(&self, node: Node, notes: Notes) -> Expr<'_> {
        let id = self.recording().add(node, notes);
        id.map_or_else(|mistake| self.refuse(mistake), |id| Expr { pipeline: self, id })
    }

    /// Keeps the first mistake, and returns node 0 in place of the node that was asked for.
    fn refuse(&self, mistake: Error) -> Expr<'_> {
        self.recording().mistake.get_or_insert(mistake);
        Expr { pipeline: self, id: 0 }
    }

    fn recording(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Where an entry is in a table, to which it is added if it is new.
fn position_of<T: PartialEq>(table: &mut Vec<T>, entry: T) -> usize {
    table.iter().position(|known| *known == entry).unwrap_or_else(|| {
        table.push(entry);
        table.len() - 1
    })
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Pipeline {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.recording().clone()))
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline")
            .field("nodes", &self.recording().graph.nodes)
            .finish_non_exhaustive()
    }
}
