//! A whole job as a graph: what every description becomes.

mod band;
mod bindings;
mod expr;
mod gradient;
mod graph;
mod length;
mod mirror;
mod pointwise;
mod reductions;
mod transforms;
mod view;
mod views;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use band::Band;
pub(crate) use expr::require;
pub use expr::{Expr, IntoExpr};
pub use graph::{Graph, Node, Op, Operand, Pointwise, Storage};
pub use length::Length;
use num_complex::Complex64;
pub(crate) use transforms::normalisation;
pub use view::{Padding, Site, View};

use crate::array::check_shape;
use crate::schedule::{Lengths, Position};
use crate::{
    Array, Element, ElementType, Error, Factors, Layout, Number, Precision, Result, Texture,
};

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
pub struct Pipeline(Mutex<Draft>);

#[derive(Clone)]
struct Draft {
    graph: Graph,
    /// One for each node.
    notes: Vec<Notes>,
    known: HashMap<Node, usize>,
    /// What each variable [`Length`] is.
    lengths: Vec<Position>,
    /// The outputs whose type is that of the arithmetic, whichever that turns out to be.
    untyped: Vec<usize>,
    /// Nodes that stand for others are not held to the limits on those.
    is_limited: bool,
    mistake: Option<Error>,
}

/// What is known of a node's result beyond its shape.
#[derive(Clone, Default)]
struct Notes {
    /// The type that it was read as or cast to, if no arithmetic has been done since.
    number: Option<Number>,
    /// The axes that count bins, each with its transform's length and whether half are dropped.
    bins: Vec<(usize, usize, bool)>,
}

impl Pipeline {
    /// An empty pipeline. It computes in f32, unless an input or a cast is f64.
    pub fn new() -> Self {
        Self::with_precision(Precision::F32)
    }

    /// An empty pipeline that computes in at least this precision, and in at least f32.
    pub fn with_precision(precision: Precision) -> Self {
        let (inputs, outputs, constants, parameters, lengths) = Default::default();
        let (precision, nodes, in_place) = (precision.arithmetic(), vec![], false);
        let graph =
            Graph { precision, nodes, inputs, outputs, constants, parameters, lengths, in_place };
        let (notes, known, lengths, untyped, mistake) = Default::default();
        let pipeline = Self(Mutex::new(Draft {
            graph,
            notes,
            known,
            lengths,
            untyped,
            is_limited: true,
            mistake,
        }));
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
        self.draft().graph.precision
    }

    /// An empty pipeline for nodes that stand for something that was checked in another way.
    pub(crate) fn unlimited(precision: Precision) -> Self {
        let pipeline = Self::with_precision(precision);
        pipeline.draft().is_limited = false;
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
        let is_taken = self.draft().graph.inputs.iter().any(|each| each.is_named(name));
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
        let mut draft = self.draft();
        let number = position_of(&mut draft.graph.parameters, name.to_owned());
        drop(draft);
        self.source(Op::Parameter(number), vec![], false)
    }

    /// A constant array, which the plan keeps on its device.
    pub fn constant(&self, values: Factors) -> Expr<'_> {
        let (shape, count, complex) = (values.shape.clone(), values.count(), values.complex);
        if shape.iter().try_fold(1usize, |n, &len| n.checked_mul(len)) != Some(count) {
            let reason = format!("{count} values do not fill the shape {shape:?}");
            return self.refuse(Error::InvalidNode { node: "constant".into(), reason });
        }
        let number = position_of(&mut self.draft().graph.constants, values);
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
        let is_taken = self.draft().graph.outputs.iter().any(|each| each.is_named(name));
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
                self.draft().untyped.extend(follows.then_some(number));
            }
            Err(mistake) => _ = self.refuse(mistake),
        }
    }

    /// The nodes that its outputs depend on, or its first mistake.
    #[doc(hidden)]
    pub fn graph(&self) -> Result<Graph> {
        self.check()?;
        let draft = self.draft();
        let mut graph = draft.graph.clone();
        for &output in &draft.untyped {
            graph.outputs[output].array.number = graph.precision.into();
        }
        drop_unused(&mut graph.nodes);
        check(&graph).map(|()| graph)
    }

    /// Fails with its first mistake.
    pub(crate) fn check(&self) -> Result<()> {
        self.draft().mistake.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn read(&self, operand: Operand) -> Expr<'_> {
        let Array { shape, number, format, .. } = operand.array.clone();
        let (lengths, mut draft) = (operand.lengths.clone(), self.draft());
        draft.graph.inputs.push(operand);
        let op = Op::Input(draft.graph.inputs.len() - 1);
        drop(draft);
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

    /// Returns the output's number.
    pub(crate) fn write(&self, operand: Operand, value: Expr<'_>) -> usize {
        let (lengths, mut draft) = (value.node().lengths, self.draft());
        draft.graph.outputs.push(Operand { lengths, ..operand });
        let number = draft.graph.outputs.len() - 1;
        drop(draft);
        _ = value.then(Op::Output(number), value.shape(), value.is_complex());
        number
    }

    /// A pipeline with a graph's tables and no nodes, of which [`copy`](Self::copy) adds some.
    pub(crate) fn with_tables_of(graph: &Graph) -> Self {
        let pipeline = Self::unlimited(graph.precision);
        let mut draft = pipeline.draft();
        draft.graph = Graph { nodes: draft.graph.nodes.clone(), ..graph.clone() };
        drop(draft);
        pipeline
    }

    /// Adds a node of another graph, on these arguments.
    pub(crate) fn copy<'p>(&'p self, node: &Node, args: &[Expr<'p>]) -> Expr<'p> {
        let args = args.iter().map(|arg| arg.id).collect();
        self.add(Node { args, ..node.clone() }, Notes::default())
    }

    pub(crate) fn source(&self, op: Op, shape: Vec<usize>, complex: bool) -> Expr<'_> {
        self.add(Node::new(op, vec![], shape, complex), Notes::default())
    }

    /// An equal node is made only once.
    fn add(&self, node: Node, notes: Notes) -> Expr<'_> {
        let id = self.draft().add(node, notes);
        id.map_or_else(|mistake| self.refuse(mistake), |id| Expr { pipeline: self, id })
    }

    fn refuse(&self, mistake: Error) -> Expr<'_> {
        self.draft().mistake.get_or_insert(mistake);
        Expr { pipeline: self, id: 0 }
    }

    fn draft(&self) -> MutexGuard<'_, Draft> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Draft {
    fn add(&mut self, mut node: Node, notes: Notes) -> Result<usize> {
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

impl Operand {
    /// Checks a layout. Packed ones leave room for `padded_shape`.
    pub(crate) fn new(
        noun: &'static str,
        layout: &Layout,
        [shape, padded_shape]: [&[usize]; 2],
        complex: bool,
        number: Number,
    ) -> Result<Self> {
        check_shape(shape)?;
        let mut array = Array::resolve(layout, shape, padded_shape, complex, number)?;
        let texture = Texture::of(noun, layout, &array)?;
        if let Some(texture) = texture {
            array.number = texture.format.precision().into();
        }
        if noun == "output" {
            array.check_disjoint()?;
        }
        Ok(Self {
            noun,
            name: None,
            array,
            lengths: Lengths::new(),
            storage: texture.map_or(Storage::Buffer, Storage::Texture),
        })
    }

    fn named(
        noun: &'static str,
        name: &str,
        is_taken: bool,
        layout: &Layout,
        shape: &[usize],
        complex: bool,
        number: Number,
    ) -> Result<Self> {
        let name = name.to_owned();
        if is_taken {
            let reason = format!("another {noun} has that name");
            return Err(Error::InvalidNode { node: format!("the {noun} {name:?}"), reason });
        }
        match Self::new(noun, layout, [shape; 2], complex, number) {
            Ok(operand) => Ok(Self { name: Some(name), ..operand }),
            Err(cause) => Err(Error::InOperand { name, cause: Box::new(cause) }),
        }
    }

    /// Whether a pipeline's author gave it this name.
    pub fn is_named(&self, name: &str) -> bool {
        self.name.as_deref() == Some(name)
    }
}

/// Where an entry is in a table, to which it is added if it is new.
fn position_of<T: PartialEq>(table: &mut Vec<T>, entry: T) -> usize {
    table.iter().position(|known| *known == entry).unwrap_or_else(|| {
        table.push(entry);
        table.len() - 1
    })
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

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Pipeline {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.draft().clone()))
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pipeline").field("nodes", &self.draft().graph.nodes).finish_non_exhaustive()
    }
}
