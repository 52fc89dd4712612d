//! Host arrays that are larger than a device's memory.

use std::fmt;

use prismfft_exec::{Job, Operands, zeroed};
use prismfft_plan::{Choices, Error, Kind, Result, Slot, Transform};

use super::bounds::Bounds;
use super::host::HostArrays;
use super::outline::{Movement, Step};
use super::pieces::{self, LARGEST_PIECE_BYTES};
use super::pipeline::Pipeline;
use super::task::Task;
use super::view::{Holding, Store, View};
use super::worker::Bricks;
use super::{OneProcess, Outline, Place};
use crate::element::extent;
use crate::{Device, Element};

/// A device holds a piece, its results and the scratch, and the rest is left for tables.
const SHARES_OF_MEMORY: usize = 4;

/// A transform of a host array that takes it through devices in slabs, a few axes at a time.
///
/// ```
/// use prismfft::distributed::StreamedPlan;
/// use prismfft::{Complex32, Device, Transform};
///
/// // 2 MiB of data, through 256 KiB of the device's memory.
/// let transform = Transform::fft([64, 64, 64]).in_place(true);
/// let mut plan = StreamedPlan::new(&transform, &[Device::auto()?], 256 << 10)?;
/// let mut data = vec![Complex32::ONE; 64 * 64 * 64];
/// plan.run_in_place(&mut data)?;
/// assert_eq!(data[0].re, 262144.0);
/// # Ok::<(), prismfft::Error>(())
/// ```
pub struct StreamedPlan {
    job: Job,
    outline: Outline,
    pipeline: Pipeline,
    /// The spectrum between the steps of a complex-to-real transform, which its output cannot hold.
    work: Vec<u8>,
}

impl StreamedPlan {
    /// Plans within `memory_limit` bytes of each device. Several devices take slabs in turn.
    ///
    /// One line along each transformed axis must fit in a quarter of the limit.
    pub fn new(transform: &Transform, devices: &[Device], memory_limit: usize) -> Result<Self> {
        let (job, task) = (Job::new(transform, &Choices::default())?, Task::new(transform)?);
        Error::check_limit("devices", 1, devices.len() as u128)?;
        let devices: Vec<_> = devices.iter().map(|each| each.device_for(&job).clone()).collect();
        let share = memory_limit / SHARES_OF_MEMORY;
        let targets = devices.iter().filter_map(|device| device.engine.target());
        let room = targets.fold(share as u64, |room, at| room.min(at.limits.buffer_bytes)) as usize;

        let plan = |groups: Vec<Vec<usize>>| {
            let outline = outline(&task, &groups, room.min(LARGEST_PIECE_BYTES), devices.len())?;
            Pipeline::new(&outline, 0, &devices, share).map(|pipeline| (outline, pipeline))
        };
        let groups = group_axes(&task, room)?;
        let (outline, pipeline) = match plan(groups.clone()) {
            // Several axes together may need too much scratch.
            Err(Error::Limit { .. }) => plan(groups.iter().flatten().map(|&a| vec![a]).collect())?,
            planned => planned?,
        };
        let views = outline.steps.iter().map(|step| &step.targets[0].view);
        let work = views.filter(|view| view.store == Store::Work).map(View::end).max();
        Ok(Self { job, work: zeroed(work.unwrap_or(0))?, outline, pipeline })
    }

    /// Transforms a slice into another.
    pub fn run<I: Element, O: Element>(&mut self, input: &[I], output: &mut [O]) -> Result<()> {
        self.start(Some(input), output)
    }

    /// Runs an [in-place](Transform::in_place) plan. A real transform takes either of its types.
    pub fn run_in_place<T: Element>(&mut self, data: &mut [T]) -> Result<()> {
        self.start(None::<&[T]>, data)
    }

    fn start<I: Element, O: Element>(
        &mut self,
        input: Option<&[I]>,
        output: &mut [O],
    ) -> Result<()> {
        let mut extents = Operands::default();
        extents[Slot::Input] = input.and_then(|input| extent::<I>(input.len()));
        extents[Slot::Output] = extent::<O>(output.len());
        self.job.check(&extents)?;
        let mut arrays = HostArrays {
            input: bytemuck::cast_slice(input.unwrap_or_default()),
            output: bytemuck::cast_slice_mut(output),
            work: &mut self.work,
        };
        self.pipeline.run(&Bricks::default(), &mut arrays, &mut OneProcess)
    }

    /// Its steps, and the bytes that they move.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The memory that the plan holds on each device, tables apart.
    pub fn scratch_bytes(&self) -> Vec<usize> {
        self.pipeline.scratch_bytes()
    }

    /// The host memory that the plan holds.
    pub fn host_bytes(&self) -> usize {
        self.pipeline.host_bytes() + self.work.len()
    }
}

/// The bytes of one transform over these axes, on its larger side.
fn item_bytes(task: &Task, axes: &[usize]) -> usize {
    let sides = [&task.problem.input, &task.problem.output].map(|array| {
        axes.iter().fold(array.element_bytes(), |bytes, &axis| bytes * array.shape[axis])
    });
    sides[0].max(sides[1])
}

/// The fewest steps whose transforms fit in `room`, starting from the contiguous axes.
fn group_axes(task: &Task, room: usize) -> Result<Vec<Vec<usize>>> {
    let problem = &task.problem;
    let mut axes = problem.axes.clone();
    axes.sort_by_key(|&axis| (Some(axis) != problem.real_axis(), problem.input.strides[axis]));
    let mut groups = vec![vec![]];
    for axis in axes {
        let what = "bytes for one line of a streamed transform, in a quarter of the memory limit";
        Error::check_limit(what, item_bytes(task, &[axis]) as u128, room as u128)?;
        match groups.last_mut() {
            Some(last) if item_bytes(task, &[&last[..], &[axis]].concat()) <= room => {
                last.push(axis)
            }
            _ => groups.push(vec![axis]),
        }
    }
    if problem.kind == Kind::Irfft {
        groups.reverse();
        groups.iter_mut().for_each(|group| group.reverse());
    }
    Ok(groups)
}

fn outline(
    task: &Task,
    groups: &[Vec<usize>],
    piece_bytes: usize,
    devices: usize,
) -> Result<Outline> {
    let problem = &task.problem;
    let whole = |array: &prismfft_plan::Array, store| {
        View::of_array(Bounds::whole(&array.shape), store, array)
    };
    let output = whole(&problem.output, Store::Output(0));
    let first = if problem.in_place { Store::Output(0) } else { Store::Input(0) };
    let input = whole(&problem.input, first);
    let between = match problem.kind {
        Kind::Irfft if problem.in_place => input.clone(),
        Kind::Irfft => input.packed_at(&input.order(), (Store::Work, 0)),
        _ => output.clone(),
    };
    let step = |(number, axes): (usize, &Vec<usize>)| {
        let is_last = number + 1 == groups.len();
        let source = if number == 0 { &input } else { &between };
        let target = if is_last { &output } else { &between };
        let item: usize = axes.iter().map(|&axis| source.bounds.len(axis)).product();
        let mut piece_axes = source.order();
        piece_axes.retain(|axis| !axes.contains(axis));
        let most = piece_bytes / item_bytes(task, axes) * item;
        pieces::check_count(source.bounds.piece_count(&piece_axes, most), problem.shape.len())?;
        let pieces = source.bounds.pieces(&piece_axes, most);
        let deal = |(device, piece): (usize, &Bounds)| Holding {
            place: Place::new(0, device),
            view: source.part(piece.clone()),
        };
        let (uploaded, downloaded) = (source.bytes() as u64, target.bytes() as u64);
        Ok(Step {
            operation: task.operation(axes, is_last),
            rounds: pieces
                .chunks(devices)
                .map(|r| r.iter().enumerate().map(deal).collect())
                .collect(),
            order: target.order(),
            targets: vec![Holding { place: Place::default(), view: target.clone() }],
            movement: Movement::Stream { uploaded, downloaded },
        })
    };
    let steps = groups.iter().enumerate().map(step).collect::<Result<_>>()?;
    Ok(Outline { task: task.clone(), steps })
}

impl fmt::Display for StreamedPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.outline.fmt(f)
    }
}

impl fmt::Debug for StreamedPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StreamedPlan").field("transform", self.job.transform()).finish()
    }
}
