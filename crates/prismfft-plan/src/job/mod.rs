//! What a plan is asked to do, whichever device does it.

mod checks;

use std::fmt;
use std::sync::Arc;

pub use checks::Capacity;

use crate::fuse::Batch;
use crate::pipeline::{Node, Op, Operand};
use crate::{
    Choices, Convolution, ConvolutionGraphs, Error, Graph, Operands, Pipeline, Problem, Result,
    Role, Slot, Target, Transform,
};

/// A checked graph, with the settings that can change without compiling anything.
#[derive(Clone, Debug)]
pub struct Job {
    planned: Arc<Planned>,
    /// The items to compute, if that is fewer than were planned.
    batch: Option<usize>,
    scratch_limit: u64,
    parameters: Vec<f64>,
    /// The parameters that are used, and have no value yet.
    unset: Vec<usize>,
    lengths: Vec<usize>,
}

/// What all copies of a job share.
#[derive(Debug)]
struct Planned {
    graph: Arc<Graph>,
    origin: Origin,
    choices: Choices,
    batch: Option<usize>,
    /// The axis that counts the batch, for the inputs and outputs that have one.
    batch_axes: Operands<usize>,
    /// For each input, whether any output depends on it.
    is_read: Vec<bool>,
}

/// What a graph was made from.
#[derive(Debug)]
enum Origin {
    Transform { transform: Box<Transform>, problem: Box<Problem> },
    Convolution { title: String, norm: f64 },
    Pipeline,
}

impl Job {
    /// Checks a transform.
    pub fn new(transform: &Transform, choices: &Choices) -> Result<Self> {
        let problem = Problem::new(transform)?;
        let (graph, parameters) = (problem.graph.clone(), vec![problem.scale]);
        let origin =
            Origin::Transform { transform: transform.clone().into(), problem: problem.into() };
        Ok(Self { parameters, unset: vec![], ..Self::of(graph, origin, choices) })
    }

    /// Checks a pipeline.
    pub fn pipeline(pipeline: &Pipeline, choices: &Choices) -> Result<Self> {
        Ok(Self::of_graph(pipeline.graph()?.into(), choices))
    }

    /// A pipeline that has been checked.
    pub fn of_graph(graph: Arc<Graph>, choices: &Choices) -> Self {
        Self::of(graph, Origin::Pipeline, choices)
    }

    /// Checks a convolution, for a target or for the host. The first job makes the filter's
    /// spectrum, which the second takes as its [`SPECTRUM`](Self::SPECTRUM).
    pub fn convolution(
        convolution: &Convolution,
        target: Option<&Target>,
        choices: &Choices,
    ) -> Result<[Self; 2]> {
        let ConvolutionGraphs { filter, signal, norm, lengths, title } =
            ConvolutionGraphs::new(convolution, target, choices)?;
        let job =
            |graph, title| Self::of(Arc::new(graph), Origin::Convolution { title, norm }, choices);
        let filter = job(filter, format!("filter for the {title}"));
        Ok([filter, Self { lengths, ..job(signal, title) }.with_scale(1.0)?])
    }

    /// Where a convolution takes its filter's spectrum.
    pub const SPECTRUM: Slot = Role::Input.slot(1);

    fn of(graph: Arc<Graph>, origin: Origin, choices: &Choices) -> Self {
        let has_none =
            matches!(&origin, Origin::Transform { problem, .. } if problem.batch().is_none());
        let batch = Batch::of(&graph).filter(|_| !has_none);
        let (mut batch_axes, mut is_read) = (Operands::default(), vec![false; graph.inputs.len()]);
        for (id, node) in graph.nodes.iter().enumerate() {
            let slot = match node.op {
                Op::Input(number) => Role::Input.slot(number),
                Op::Output(number) => Role::Output.slot(number),
                _ => continue,
            };
            batch_axes[slot] = batch.as_ref().and_then(|batch| batch.axes[id]);
            if slot.role == Role::Input {
                is_read[slot.number] = true;
            }
        }
        let (parameters, batch) = (vec![0.0; graph.parameters.len()], batch.map(|batch| batch.len));
        let used =
            |node: &Node| if let Op::Parameter(number) = node.op { Some(number) } else { None };
        let unset = graph.nodes.iter().filter_map(used).collect();
        let lengths = graph.lengths.iter().map(|&(_, most)| most).collect();
        let planned =
            Arc::new(Planned { graph, origin, choices: *choices, batch, batch_axes, is_read });
        Self { planned, batch: None, scratch_limit: u64::MAX, parameters, unset, lengths }
    }

    /// What kernels are made for.
    pub fn graph(&self) -> &Graph {
        &self.planned.graph
    }

    /// The transform as it was planned, if it is one.
    pub fn transform(&self) -> Option<&Transform> {
        if let Origin::Transform { transform, .. } = &self.planned.origin {
            Some(transform)
        } else {
            None
        }
    }

    /// The same, with its defaults filled in.
    pub fn problem(&self) -> Option<&Problem> {
        if let Origin::Transform { problem, .. } = &self.planned.origin {
            Some(problem)
        } else {
            None
        }
    }

    /// The constraints on the scheduler.
    pub fn choices(&self) -> &Choices {
        &self.planned.choices
    }

    /// The items of the batch that a run computes, if the graph has a batch.
    pub fn batch(&self) -> Option<usize> {
        self.batch.or(self.planned.batch)
    }

    /// The same, if that is not all of them.
    pub fn shortened_batch(&self) -> Option<usize> {
        self.batch
    }

    /// How many of a program's items a run computes, if each index of the batch has `per_index`.
    pub fn items(&self, all: u64, per_index: u64) -> u64 {
        self.batch.map_or(all, |batch| all.min(batch as u64 * per_index))
    }

    /// The most scratch that a run may use.
    pub fn scratch_limit(&self) -> u64 {
        self.scratch_limit
    }

    /// The input or output in a slot, with the shape that a run touches.
    pub fn operand(&self, slot: Slot) -> Option<Operand> {
        let mut operand = self.graph().operand(slot)?.clone().with_lengths(&self.lengths);
        if let Some((axis, batch)) = self.shortened_axis(slot) {
            operand.array.shape[axis] = batch;
        }
        Some(operand)
    }

    /// If a run takes fewer items than were planned: the axis that counts them in a slot, and how
    /// many.
    fn shortened_axis(&self, slot: Slot) -> Option<(usize, usize)> {
        self.planned.batch_axes[slot.role.slot(slot.number)].zip(self.batch)
    }

    /// The [`buffer_len`](crate::Array::buffer_len) of such an operand, worked out without allocating.
    pub fn buffer_len(&self, slot: Slot) -> usize {
        let Some(Operand { array, lengths, .. }) = self.graph().operand(slot) else { return 0 };
        let batch = self.shortened_axis(slot);
        let shape = (0..array.shape.len()).map(|axis| match (lengths.get(&axis), batch) {
            (_, Some((own, batch))) if own == axis => batch,
            (Some(len), _) => len.length_for(&self.lengths) as usize,
            _ => array.shape[axis],
        });
        // With a variable length, an array is packed as each run shapes it.
        if lengths.is_empty() { array.buffer_len_with(shape) } else { shape.product() }
    }

    /// Whether a slot is that of an input on which no output depends.
    pub fn is_unused(&self, slot: Slot) -> bool {
        slot.role == Role::Input && !self.planned.is_read[slot.number]
    }

    /// The slot of a pipeline's input or output.
    pub fn slot(&self, role: Role, name: &str) -> Result<Slot> {
        let (what, operands) = match role {
            Role::Input => ("input", &self.graph().inputs),
            _ => ("output", &self.graph().outputs),
        };
        let names = operands.iter().filter_map(|operand| operand.name.as_ref());
        position(what, names, name).map(|number| role.slot(number))
    }

    /// The value of each parameter, unless one that is used has none.
    pub fn parameters(&self) -> Result<&[f64]> {
        self.unset.iter().min().map_or(Ok(&self.parameters), |&number| {
            let name = self.graph().parameters[number].clone();
            Err(Error::InvalidParameter { name, reason: "has no value".into() })
        })
    }

    /// Gives a parameter a value.
    pub fn set_parameter(&mut self, name: &str, value: f64) -> Result<()> {
        let Graph { parameters, precision, .. } = self.graph();
        let number = position("parameter", parameters.iter(), name)?;
        if !precision.holds(value.abs()) {
            let reason = format!("is {value:e}, which is outside the range of {precision}");
            return Err(Error::InvalidParameter { name: name.to_owned(), reason });
        }
        self.parameters[number] = value;
        self.unset.retain(|&unset| unset != number);
        Ok(())
    }

    /// This job with a value for a parameter.
    pub fn with_parameter(&self, name: &str, value: f64) -> Result<Self> {
        let mut job = self.clone();
        job.set_parameter(name, value).map(|()| job)
    }

    /// The value of each variable length.
    pub fn lengths(&self) -> &[usize] {
        &self.lengths
    }

    /// This job with a value for a variable length.
    pub fn with_length(&self, name: &str, value: usize) -> Result<Self> {
        let number = position("length", self.graph().lengths.iter().map(|(own, _)| own), name)?;
        let mut job = self.clone();
        job.lengths[number] = value;
        self.graph().check_lengths(&job.lengths, number).map(|()| job)
    }

    /// The shape that a run gives a pipeline's output.
    pub fn output_shape(&self, name: &str) -> Result<Vec<usize>> {
        let output = self.operand(self.slot(Role::Output, name)?);
        Ok(output.expect("it has a slot").array.shape)
    }

    /// This job on the first `batch` indices of the planned batch axis.
    pub fn with_batch(&self, batch: usize) -> Result<Self> {
        let planned = self.planned.batch.ok_or(Error::NoBatchAxis)?;
        Error::check_limit("batch items in the plan", batch as u128, planned as u128)?;
        Ok(Self { batch: (batch < planned).then_some(batch), ..self.clone() })
    }

    /// This job within `bytes` of scratch.
    #[must_use]
    pub fn with_scratch_limit(&self, bytes: u64) -> Self {
        Self { scratch_limit: bytes, ..self.clone() }
    }

    /// This transform or convolution with another scale.
    pub fn with_scale(&self, scale: f64) -> Result<Self> {
        match self.planned.origin {
            Origin::Convolution { norm, .. } => {
                self.with_parameter("scale", self.graph().precision.checked_scale(scale, norm)?)
            }
            _ => self.with_transform(|transform| transform.clone().scale(scale)),
        }
    }

    /// The opposite of this transform, with this job's settings. It needs kernels of its own.
    pub fn inverse(&self) -> Result<Self> {
        self.with_transform(Transform::inverse)
    }

    fn with_transform(&self, change: impl FnOnce(&Transform) -> Transform) -> Result<Self> {
        let job = Self::new(&change(self.transform().expect("it is a transform")), self.choices())?;
        Ok(Self { batch: self.batch, scratch_limit: self.scratch_limit, ..job })
    }
}

fn position<'a>(
    what: &'static str,
    names: impl Iterator<Item = &'a String> + Clone,
    name: &str,
) -> Result<usize> {
    let unknown = || Error::UnknownName {
        what,
        name: name.to_owned(),
        known: names.clone().cloned().collect(),
    };
    names.clone().position(|own| own == name).ok_or_else(unknown)
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.planned.origin {
            Origin::Transform { problem, .. } => {
                let Problem { precision, kind, axes, in_place, .. } = &**problem;
                let mut shape = problem.shape.clone();
                self.batch.into_iter().for_each(|batch| shape[0] = batch);
                let place = if *in_place { ", in place" } else { "" };
                return write!(f, "{precision} {kind} of {shape:?} over axes {axes:?}{place}");
            }
            Origin::Convolution { title, .. } => f.write_str(title)?,
            Origin::Pipeline => {
                let Graph { precision, inputs, outputs, .. } = self.graph();
                let names = |operands: &[Operand]| {
                    Vec::from_iter(operands.iter().flat_map(|each| each.name.clone()))
                };
                write!(f, "{precision} pipeline from {:?} to {:?}", names(inputs), names(outputs))?;
            }
        }
        self.batch.map_or(Ok(()), |batch| write!(f, ", on {batch} items"))
    }
}
