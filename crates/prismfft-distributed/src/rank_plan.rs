//! A decomposition that is ready to run.

use std::ffi::c_void;
use std::fmt;
use std::iter::zip;

use prismfft_plan::{Array, Error, Result};

use crate::host::HostArrays;
use crate::script_runner::ScriptRunner;
use crate::subarray::Holding;
use crate::transport::agree;
use crate::{BrickBuffers, ByteRange, FieldSide, LocalDevice, Outline, Transport};

/// One rank's part of a [`Decomposition`](crate::Decomposition), compiled, with its scratch.
pub struct RankPlan<D: LocalDevice, T> {
    pub(crate) outline: Outline,
    /// This rank's input bricks and its output bricks.
    pub(crate) bricks: [Vec<Holding>; 2],
    pub(crate) runner: ScriptRunner<D>,
    pub(crate) transport: T,
}

impl<D: LocalDevice, T: Transport> RankPlan<D, T> {
    /// Runs on the buffers that passed their checks. If they failed on any rank, all ranks fail.
    pub fn run(&mut self, bricks: Result<BrickBuffers<'_, D>>) -> Result<()> {
        let bricks = agree(&mut self.transport, bricks)?;
        let outcome = self.runner.run(&bricks, &mut HostArrays::default(), &mut self.transport);
        agree(&mut self.transport, outcome)
    }
}

impl<D: LocalDevice, T> RankPlan<D, T> {
    /// The steps of all ranks, and the bytes that they exchange.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The memory that the plan holds on each of this rank's devices, tables apart.
    pub fn scratch_bytes(&self) -> Vec<usize> {
        self.runner.scratch_bytes()
    }

    /// The host memory that the plan holds on this rank, for the pieces that are on their way.
    pub fn host_bytes(&self) -> usize {
        self.runner.host_bytes()
    }

    fn in_place(&self) -> bool {
        self.outline.task.problem.in_place
    }

    fn bricks_of(&self, side: FieldSide) -> &[Holding] {
        &self.bricks[side as usize]
    }

    /// This rank's devices.
    pub fn devices(&self) -> impl Iterator<Item = &D> {
        self.runner.workers.iter().map(|worker| &worker.device)
    }

    /// Fails unless the call is in place exactly when the plan is.
    pub fn check_in_place(&self, called_in_place: bool) -> Result<()> {
        let (operand, reason) = (FieldSide::Input.name(), "it runs in place, on the output alone");
        match (self.in_place(), called_in_place) {
            (true, false) => Err(Error::UnexpectedOperand { operand, reason }),
            (false, true) => Err(Error::MissingOperand { operand }),
            _ => Ok(()),
        }
    }

    /// The arrays whose type a field's buffers may have: its own, and in place the other too.
    pub fn arrays_in(&self, side: FieldSide) -> impl Iterator<Item = &Array> {
        let other = if side == FieldSide::Input { FieldSide::Output } else { FieldSide::Input };
        let sides = [side].into_iter().chain(self.in_place().then_some(other));
        sides.map(|side| side.array(&self.outline.task))
    }

    /// Checks the number and sizes of one field's buffers. `locate` is given each with its brick's
    /// device, and may refuse it.
    pub fn check_buffers<'a, B>(
        &self,
        side: FieldSide,
        buffers: &'a [B],
        element_bytes: usize,
        locate: impl Fn(&'a B, &D) -> Result<ByteRange<'a, D>>,
    ) -> Result<Vec<ByteRange<'a, D>>> {
        let bricks = self.bricks_of(side);
        check_count(side, bricks, buffers.len())?;
        let check = |(brick, buffer): (&Holding, &'a B)| {
            let range = locate(buffer, &self.runner.workers[brick.place.device].device)?;
            check_room(side, brick, range.bytes, (element_bytes as u64, "elements"))?;
            Ok(range)
        };
        zip(bricks, buffers).map(check).collect()
    }

    /// Checks the number and alignment of pointers into `memory`, which is a whole address space.
    pub fn check_pointers<'a>(
        &self,
        memory: &'a D::Memory,
        inputs: &[*const c_void],
        outputs: &[*mut c_void],
    ) -> Result<BrickBuffers<'a, D>> {
        let ranges = |side: FieldSide, pointers: Vec<*const c_void>| {
            let unused = side == FieldSide::Input && self.in_place();
            let bricks = if unused { &[][..] } else { self.bricks_of(side) };
            check_count(side, bricks, pointers.len())?;
            let range = |(brick, pointer): (&Holding, *const c_void)| {
                let offset = pointer.expose_provenance() as u64;
                let bytes = if pointer.is_null() { 0 } else { u64::MAX - offset };
                let element_bytes = brick.subarray.element_bytes as u64;
                if !offset.is_multiple_of(element_bytes) {
                    let (operand, start, alignment) = (side.name(), offset, element_bytes);
                    return Err(Error::Misaligned { operand, start, alignment });
                }
                check_room(side, brick, bytes, (1, "bytes"))?;
                Ok(ByteRange { memory, offset, bytes })
            };
            zip(bricks, pointers).map(range).collect::<Result<Vec<_>>>()
        };
        let outputs = outputs.iter().map(|pointer| pointer.cast_const()).collect();
        let inputs = ranges(FieldSide::Input, inputs.to_vec())?;
        Ok(BrickBuffers { inputs, outputs: ranges(FieldSide::Output, outputs)? })
    }
}

fn check_count(side: FieldSide, bricks: &[Holding], buffers: usize) -> Result<()> {
    match bricks.len() {
        bricks if bricks == buffers => Ok(()),
        bricks => Err(Error::BufferCount { field: side.name(), bricks, buffers }),
    }
}

/// Fails unless `bytes` hold the brick. The error counts in `unit`, which is a size and a name.
fn check_room(
    side: FieldSide,
    brick: &Holding,
    bytes: u64,
    unit: (u64, &'static str),
) -> Result<()> {
    let (needed, available) = ((brick.subarray.end() as u64).div_ceil(unit.0), bytes / unit.0);
    match needed > available {
        true => {
            Err(Error::BufferTooShort { operand: side.name(), needed, available, unit: unit.1 })
        }
        false => Ok(()),
    }
}

impl<D: LocalDevice, T> fmt::Display for RankPlan<D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.outline)?;
        for (device, bytes) in zip(self.devices(), self.scratch_bytes()) {
            write!(f, "\n  work on {}: {bytes} bytes", device.name())?;
        }
        Ok(())
    }
}

/// It prints the name of the public type that wraps it.
impl<D: LocalDevice, T> fmt::Debug for RankPlan<D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = format_args!("{}", self.outline.task);
        f.debug_tuple("DistributedPlan").field(&task).finish()
    }
}
