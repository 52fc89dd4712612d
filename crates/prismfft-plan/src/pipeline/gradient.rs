//! Reverse-mode derivatives: the gradient of a pipeline is another pipeline.
//!
//! The gradient with respect to a complex number is `∂L/∂re + i ∂L/∂im`, as in PyTorch. So a linear
//! node passes it back through its conjugate transpose, and an analytic one times the conjugate of
//! its derivative.

use std::f64::consts::LOG2_E;
use std::iter::zip;

use num_complex::Complex64;

use super::{Expr, Graph, Node, Op, Operand, Padding, Pipeline, Pointwise, Storage, View};
use crate::describe::EndPoints;
use crate::{Array, Error, Kind, Result};

impl Pipeline {
    /// The pipeline that carries the gradient of some loss from the outputs back to these inputs
    /// and parameters: a vector-Jacobian product.
    ///
    /// It takes the same inputs and parameters, and for each output `y` an input `d_y`. For each
    /// name `x` listed here it has an output `d_x`. Those are packed, in the precision of the
    /// arithmetic. An input that none of them depends on need not be given.
    ///
    /// ```
    /// use prismfft::{Device, Pipeline};
    ///
    /// // By Parseval's theorem the energy is 4 Σx², and so its gradient is 8x.
    /// let job = Pipeline::new();
    /// job.output("energy", job.input::<f32>("x", [4]).fft([0]).squared_abs().sum([0]));
    ///
    /// let plan = Device::auto()?.plan_pipeline(&job.gradient(["x"])?)?;
    /// let mut slopes = [0.0f32; 4];
    /// let call = plan.host_call().input("x", &[1.0f32, 2.0, 3.0, 4.0]).input("d_energy", &[1.0f32]);
    /// call.output("d_x", &mut slopes).run()?;
    /// assert_eq!(slopes.map(f32::round), [8.0, 16.0, 24.0, 32.0]);
    /// # Ok::<(), prismfft::Error>(())
    /// ```
    pub fn gradient<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let graph = self.graph()?;
        if let Some((name, _)) = graph.lengths.first() {
            let reason = "a pipeline with a variable length has no gradient".into();
            return Err(Error::InvalidNode { node: format!("the length {name:?}"), reason });
        }
        let backward = Self::with_tables_of(&Graph { outputs: vec![], ..graph.clone() });
        backward.recording().is_limited = true;
        let mut values: Vec<Expr> = Vec::new();
        for node in &graph.nodes {
            let args = Vec::from_iter(node.args.iter().map(|&arg| values[arg]));
            values.push(if let Op::Output(_) = node.op {
                args[0]
            } else {
                backward.copy(node, &args)
            });
        }

        let mut seeds = Vec::new();
        for (node, &value) in zip(&graph.nodes, &values) {
            if let Op::Output(number) = node.op {
                seeds.push((value, backward.gradient_input(&graph.outputs[number], node.complex)?));
            }
        }
        let names = Vec::from_iter(names);
        let sources = names.iter().map(|name| Ok(backward.copy(&source(&graph, name)?, &[])));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        for (name, gradient) in zip(names, backward.pull_back(&seeds, &sources)) {
            backward.output(&format!("d_{name}"), gradient);
        }
        backward.graph().map(|_| backward.clone())
    }

    /// Carries the gradients of some nodes, each given beside its node, back to the sources.
    #[doc(hidden)]
    pub fn pull_back<'p>(
        &'p self,
        seeds: &[(Expr<'p>, Expr<'p>)],
        sources: &[Expr<'p>],
    ) -> Vec<Expr<'p>> {
        let nodes = self.recording().graph.nodes.clone();
        let mut varies: Vec<bool> = Vec::new();
        for (id, node) in nodes.iter().enumerate() {
            let is_source = sources.iter().any(|source| source.id == id);
            varies.push(is_source || node.args.iter().any(|&arg| varies[arg]));
        }

        let mut gradients: Vec<Option<Expr>> = vec![None; nodes.len()];
        let add = |gradients: &mut [Option<Expr<'p>>], id: usize, part: Expr<'p>| {
            let part = if nodes[id].complex { part.promoted() } else { part.re() };
            gradients[id] = Some(gradients[id].map_or(part, |earlier| earlier + part));
        };
        seeds.iter().for_each(|&(node, gradient)| add(&mut gradients, node.id, gradient));
        for (id, node) in nodes.iter().enumerate().rev() {
            let Some(gradient) = gradients[id] else { continue };
            let (y, args) = (self.expr(id), self.expr(id).args());
            for (position, &arg) in node.args.iter().enumerate().filter(|&(_, &arg)| varies[arg]) {
                if let Some(part) = through_node(&node.op, &args, position, y, gradient) {
                    add(&mut gradients, arg, part);
                }
            }
        }
        let or_zeros = |x: &Expr<'p>| gradients[x.id].unwrap_or_else(|| x.zeros(x.shape()));
        sources.iter().map(or_zeros).collect()
    }

    fn gradient_input(&self, output: &Operand, complex: bool) -> Result<Expr<'_>> {
        let name = format!("d_{}", output.name.as_deref().unwrap_or(output.noun));
        let recording = self.recording();
        if recording.graph.inputs.iter().any(|input| input.is_named(&name)) {
            let reason = "an output's gradient needs that name".into();
            return Err(Error::InvalidNode { node: format!("the input {name:?}"), reason });
        }
        let array = Array::packed(&output.array.shape, complex, recording.graph.precision.into());
        drop(recording);
        Ok(self.read(Operand {
            noun: "input",
            name: Some(name),
            array,
            storage: Storage::Buffer,
            ..output.clone()
        }))
    }
}

/// The node that reads the input or parameter of this name.
fn source(graph: &Graph, name: &str) -> Result<Node> {
    let node = |op, shape, complex| Ok(Node::new(op, vec![], shape, complex));
    if let Some(number) = graph.inputs.iter().position(|input| input.is_named(name)) {
        let Array { shape, format, .. } = graph.inputs[number].array.clone();
        node(Op::Input(number), shape, format != crate::Format::Real)
    } else if let Some(number) = graph.parameters.iter().position(|own| own == name) {
        node(Op::Parameter(number), vec![], false)
    } else {
        let inputs = graph.inputs.iter().filter_map(|input| input.name.clone());
        let known = inputs.chain(graph.parameters.clone()).collect();
        Err(Error::UnknownName { what: "input or parameter", name: name.into(), known })
    }
}

/// What the gradient `g` of a node's result `y` adds to that of one argument, unless that is zero.
fn through_node<'p>(
    op: &Op,
    args: &[Expr<'p>],
    position: usize,
    y: Expr<'p>,
    g: Expr<'p>,
) -> Option<Expr<'p>> {
    let x = args[position];
    Some(match *op {
        _ if x.shape().contains(&0) || g.shape().contains(&0) => return None,
        Op::Pointwise(function) => return pointwise(function, args, position, y, g),
        Op::View(ref view) => through_view(view, &x.shape(), g),
        Op::Transform { kind, ref axes, orthogonalize, factor } => {
            through_transform(kind, axes, orthogonalize, f64::from_bits(factor), x, g)
        }
        Op::Reduce { with: Pointwise::Add, .. } => g.broadcast(x.shape()),
        // Points that tie share it evenly along this axis.
        Op::Reduce { axis, .. } => {
            let is_extreme = x.equal(y);
            is_extreme * (g / is_extreme.reduced(axis, 1, Pointwise::Add))
        }
        Op::Banded { axis, ref matrix } => g.banded(axis as isize, &matrix.transposed()),
        Op::OverlapAdd { axis, hop } => g.frames(axis as isize, x.shape()[axis + 1], hop),
        Op::Detrend { axis } => g.detrend(axis as isize),
        _ => unreachable!("a pipeline's author can give {op} no argument"),
    })
}

fn pointwise<'p>(
    function: Pointwise,
    args: &[Expr<'p>],
    position: usize,
    y: Expr<'p>,
    g: Expr<'p>,
) -> Option<Expr<'p>> {
    use Pointwise::*;
    let (x, other) = (args[position], args[args.len() - 1 - position]);
    let times = |derivative: Expr<'p>| g * derivative.conj();
    // Where there is no derivative, or the other argument makes it 0 times infinity, take 0.
    let unless_zero = |test: Expr<'p>, part| test.equal(0.0).select(0.0, part);
    Some(match (function, position) {
        (Nearest(number), _) if number.range().is_some() => return None,
        (Less | Equal, _) | (Select, 0) => return None,
        (Re | Add | Nearest(_), _) | (Subtract, 0) => g,
        (Negate | Subtract, _) => -g,
        (Conjugate, _) => g.conj(),
        (Im, _) => g * Complex64::I,
        (Complex, 0) => g.re(),
        (Complex, _) => g.im(),
        (Abs, _) => unless_zero(y, x * (g / y)),
        (SquaredAbs, _) => x * (g * 2.0),
        (Arg, _) => unless_zero(x.abs(), g * Complex64::I / x.conj()),
        (Sqrt, _) => g / (y.conj() * 2.0),
        (Exp, _) => times(y),
        (Log, _) => g / x.conj(),
        (Log2, _) => unless_zero(x, g / x * LOG2_E),
        (Sin, _) => times(x.cos()),
        (Cos, _) => -times(x.sin()),
        (Multiply, _) => times(other),
        (Divide, 0) => g / other.conj(),
        (Divide, _) => -times(y / x),
        (Power, 0) => unless_zero(other, g * other * x.pow(other - 1.0)),
        (Power, _) => unless_zero(other, g * y * other.log()),
        // A tie shares it evenly.
        (Min, _) => g * (x.less(other) + x.equal(other) * 0.5),
        (Max, _) => g * (other.less(x) + x.equal(other) * 0.5),
        (Select, 1) => args[0].select(g, 0.0),
        (Select, _) => args[0].select(0.0, g),
    })
}

/// The transpose of a view of an array of the shape `from`.
fn through_view<'p>(view: &View, from: &[usize], g: Expr<'p>) -> Expr<'p> {
    let padded = |g: Expr<'p>, axis: usize, before: usize| {
        let after = from[axis].saturating_sub(before + g.shape().get(axis).copied().unwrap_or(0));
        g.pad(axis as isize, before, after, Padding::Zero)
    };
    match *view {
        View::Arrange(ref targets) => {
            let sources = Vec::from_iter((0..g.shape().len()).map(|axis| view.carried(axis)));
            let repeated = (0..sources.len()).filter(|&axis| !targets.contains(&Some(axis)));
            let summed = repeated.fold(g, |g, axis| g.reduced(axis, 1, Pointwise::Add));
            summed.view(View::Arrange(sources), from.to_vec())
        }
        View::Slice { axis, start, step } => {
            let (along, distance) = (axis as isize, step.unsigned_abs() as usize);
            let reach = (g.shape()[axis] - 1) * distance;
            let (g, first) = if step < 0 { (g.flip(along), start - reach) } else { (g, start) };
            let spread = if distance > 1 {
                g.expand_dims(along + 1).overlap_add(along, distance)
            } else {
                g
            };
            padded(spread, axis, first)
        }
        View::Frames { axis, hop } => padded(g.overlap_add(axis as isize, hop), axis, 0),
        View::Pad { axis, before, padding } => {
            through_padding(axis, before, from[axis], padding, g)
        }
        _ => unreachable!("a pipeline's author cannot make {view:?}"),
    }
}

/// Adds each point of the padding to the one of `len` that it is a copy of.
fn through_padding(axis: usize, before: usize, len: usize, padding: Padding, g: Expr) -> Expr {
    let (along, total) = (axis as isize, g.shape()[axis]);
    let by_period = |period: usize| {
        let lead = (period - before % period) % period;
        let whole = g.pad(
            along,
            lead,
            (lead + total).next_multiple_of(period) - lead - total,
            Padding::Zero,
        );
        whole.frames(along, period, period).sum([along])
    };
    match padding {
        Padding::Zero => g.slice(along, before..before + len),
        Padding::Wrap if total == len => g.roll(along, -(before as isize)),
        Padding::Wrap => by_period(len),
        Padding::Reflect => {
            let period = by_period(2 * len - 2);
            period.slice(along, ..len)
                + period.slice(along, len..).flip(along).pad(along, 1, 1, Padding::Zero)
        }
        Padding::Edge => {
            let ends = [(0..before, 0), (before + len..total, len - 1)];
            ends.into_iter().fold(g.slice(along, before..before + len), |sum, (range, place)| {
                let copies = g.slice(along, range).reduced(axis, 1, Pointwise::Add);
                sum + copies.pad(along, place, len - 1 - place, Padding::Zero)
            })
        }
    }
}

/// The conjugate transpose of the transform of `x`. That is its inverse, but for a weight on some
/// end points.
fn through_transform<'p>(
    kind: Kind,
    axes: &[usize],
    orthogonalize: bool,
    factor: f64,
    x: Expr<'p>,
    g: Expr<'p>,
) -> Expr<'p> {
    let last = axes[axes.len() - 1];
    let len = if kind == Kind::Irfft { g } else { x }.shape()[last];
    let back =
        |g: Expr<'p>| g.scaled_transform(kind.inverse(), axes.to_vec(), len, orthogonalize, factor);
    let weighted = |g: Expr<'p>, axis: usize, ends: &[usize], at_ends: f64, elsewhere: f64| {
        let position = g.coordinate(axis as isize);
        let weights = ends.iter().fold(g.pipeline.scalar(elsewhere), |weights, &end| {
            position.equal(end as f64).select(at_ends, weights)
        });
        g * weights
    };
    // The other bins stand for their mirror images too.
    let own_mirrors = if len % 2 == 0 { vec![0, len / 2] } else { vec![0] };
    let at_ends = |g: Expr<'p>, ends: EndPoints, weight: f64| match ends {
        EndPoints::Neither => g,
        _ => axes.iter().fold(g, |g, &axis| {
            weighted(g, axis, &Vec::from_iter(ends.positions(x.shape()[axis])), weight, 1.0)
        }),
    };
    let [samples, bins] = kind.end_points();
    match kind {
        Kind::Rfft => back(weighted(g, last, &own_mirrors, 1.0, 0.5)),
        Kind::Irfft => weighted(back(g), last, &own_mirrors, 1.0, 2.0),
        _ if orthogonalize => back(g),
        // The inverse halves the end points among the bins, and the transpose those among the samples.
        _ => at_ends(back(at_ends(g, bins, 2.0)), samples, 0.5),
    }
}
