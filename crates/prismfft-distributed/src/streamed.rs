//! Host arrays that are larger than a device's memory.

use prismfft_exec::zeroed;
use prismfft_plan::{Error, Kind, Result, Transform};

use crate::bounds::Bounds;
use crate::host::HostArrays;
use crate::outline::{Movement, OutlineStep};
use crate::pieces::{self, LARGEST_PIECE_BYTES};
use crate::script_runner::ScriptRunner;
use crate::subarray::{BufferId, Holding, Subarray};
use crate::task::Task;
use crate::{BrickBuffers, LocalDevice, OneProcess, Outline, Place};

/// A piece, its results and the scratch take one share of the memory limit each. One is left for tables.
const SHARES_OF_MEMORY: usize = 4;

/// Takes a host array through devices in slabs, a few axes at a time.
pub struct Streamer<D: LocalDevice> {
    outline: Outline,
    runner: ScriptRunner<D>,
    /// The spectrum between the steps of a complex-to-real transform, which its output cannot hold.
    work: Vec<u8>,
}

impl<D: LocalDevice> Streamer<D> {
    /// Plans within `memory_limit` bytes of each device. Several devices take slabs in turn.
    pub fn new(transform: &Transform, devices: &[D], memory_limit: usize) -> Result<Self> {
        let task = Task::new(transform)?;
        Error::check_limit("devices", 1, devices.len() as u128)?;
        let share = memory_limit / SHARES_OF_MEMORY;
        let room = devices.iter().map(D::buffer_limit).fold(share as u64, u64::min) as usize;

        let plan = |groups: Vec<Vec<usize>>| {
            let outline = outline(&task, &groups, room.min(LARGEST_PIECE_BYTES), devices.len())?;
            ScriptRunner::new(&outline, 0, devices, share).map(|runner| (outline, runner))
        };
        let groups = group_axes(&task, room)?;
        let (outline, runner) = match plan(groups.clone()) {
            // Several axes together may need too much scratch.
            Err(Error::Limit { .. }) => plan(groups.iter().flatten().map(|&a| vec![a]).collect())?,
            planned => planned?,
        };
        let subarrays = outline.steps.iter().map(|step| &step.targets[0].subarray);
        let work =
            subarrays.filter(|subarray| subarray.buffer == BufferId::Work).map(Subarray::end).max();
        Ok(Self { work: zeroed(work.unwrap_or(0))?, outline, runner })
    }

    /// Transforms arrays whose sizes the caller has checked. In place, the input is empty.
    pub fn run(&mut self, input: &[u8], output: &mut [u8]) -> Result<()> {
        let no_bricks = BrickBuffers { inputs: vec![], outputs: vec![] };
        let mut arrays = HostArrays { input, output, work: &mut self.work };
        self.runner.run(&no_bricks, &mut arrays, &mut OneProcess)
    }

    /// Its steps, and the bytes that they move.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The memory that the plan holds on each device, tables apart.
    pub fn scratch_bytes(&self) -> Vec<usize> {
        self.runner.scratch_bytes()
    }

    /// The host memory that the plan holds.
    pub fn host_bytes(&self) -> usize {
        self.runner.host_bytes() + self.work.len()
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
    let whole = |array: &prismfft_plan::Array, buffer| {
        Subarray::of_array(Bounds::whole(&array.shape), buffer, array)
    };
    let output = whole(&problem.output, BufferId::Output(0));
    let first = if problem.in_place { BufferId::Output(0) } else { BufferId::Input(0) };
    let input = whole(&problem.input, first);
    let between = match problem.kind {
        Kind::Irfft if problem.in_place => input.clone(),
        Kind::Irfft => input.packed_at(&input.order(), (BufferId::Work, 0)),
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
        let assign = |(device, piece): (usize, &Bounds)| Holding {
            place: Place::new(0, device),
            subarray: source.part(piece.clone()),
        };
        let (uploaded, downloaded) = (source.bytes() as u64, target.bytes() as u64);
        Ok(OutlineStep {
            operation: task.operation(axes, is_last),
            rounds: pieces
                .chunks(devices)
                .map(|r| r.iter().enumerate().map(assign).collect())
                .collect(),
            order: target.order(),
            targets: vec![Holding { place: Place::default(), subarray: target.clone() }],
            movement: Movement::Stream { uploaded, downloaded },
        })
    };
    let steps = groups.iter().enumerate().map(step).collect::<Result<_>>()?;
    Ok(Outline { task: task.clone(), steps })
}
