//! A decomposition that is ready to run.

use std::ffi::c_void;
use std::fmt;
use std::iter::zip;

use prismfft_exec::ElementType;
use prismfft_plan::{Error, Result};

use super::cover::Side;
use super::host::HostArrays;
use super::pipeline::Pipeline;
use super::transport::agree;
use super::view::Holding;
use super::worker::Bricks;
use super::{OneProcess, Outline, Transport};
use crate::engine::Span;
use crate::{Buffer, Device, Element};

/// One rank's part of a [`Decomposition`](super::Decomposition), compiled, with its scratch.
///
/// A run takes one buffer for each of this rank's bricks, in the order of the field, and returns
/// when the output is complete. All ranks run together, even those with no brick. If one of them
/// fails, all return the same error.
pub struct DistributedPlan<T = OneProcess> {
    pub(super) outline: Outline,
    /// This rank's, of the input and of the output.
    pub(super) bricks: [Vec<Holding>; 2],
    pub(super) pipeline: Pipeline,
    pub(super) transport: T,
}

impl<T: Transport> DistributedPlan<T> {
    /// Transforms the input's bricks into the output's.
    pub fn run<I: Element, O: Element>(
        &mut self,
        inputs: &[Buffer<I>],
        outputs: &mut [Buffer<O>],
    ) -> Result<()> {
        let bricks = self.check_in_place(false).and_then(|()| {
            let inputs = self.spans(Side::Input, inputs)?;
            Ok(Bricks { inputs, outputs: self.spans(Side::Output, outputs)? })
        });
        self.start(bricks)
    }

    /// Runs an [in-place](crate::Transform::in_place) plan. Each buffer must have room for its
    /// input brick and for its output brick. A real transform takes either of its types.
    pub fn run_in_place<E: Element>(&mut self, data: &mut [Buffer<E>]) -> Result<()> {
        let bricks = self.check_in_place(true).and_then(|()| {
            self.spans(Side::Input, data)?;
            Ok(Bricks { inputs: vec![], outputs: self.spans(Side::Output, data)? })
        });
        self.start(bricks)
    }

    /// Runs on an application's own pointers to `hip` devices. In place, there are no `inputs`.
    ///
    /// It first waits for all earlier work on the plan's devices, the application's included.
    ///
    /// # Safety
    ///
    /// Each pointer must be one of its brick's device, to a buffer that holds the brick's layout.
    /// Until this returns, nothing else may write an input or use an output.
    pub unsafe fn run_hip(
        &mut self,
        inputs: &[*const c_void],
        outputs: &[*mut c_void],
    ) -> Result<()> {
        // SAFETY: the caller promises that what the plan touches is allocated.
        let memory = &unsafe { prismfft_hip::Buffer::address_space() };
        let spans = |side: Side, pointers: Vec<*const c_void>| {
            let unused = side == Side::Input && self.in_place();
            let bricks = if unused { &[][..] } else { self.bricks_of(side) };
            check_count(side, bricks, pointers.len())?;
            let span = |(brick, pointer): (&Holding, *const c_void)| {
                let offset = pointer.expose_provenance() as u64;
                let bytes = if pointer.is_null() { 0 } else { u64::MAX - offset };
                let element_bytes = brick.view.element_bytes as u64;
                if !offset.is_multiple_of(element_bytes) {
                    let (operand, start, alignment) = (side.name(), offset, element_bytes);
                    return Err(Error::Misaligned { operand, start, alignment });
                }
                check_room(side, brick, bytes, (1, "bytes")).map(|()| Span {
                    memory,
                    offset,
                    bytes,
                })
            };
            zip(bricks, pointers).map(span).collect::<Result<Vec<_>>>()
        };
        let bricks = self.devices().try_for_each(Device::hip_synchronize).and_then(|()| {
            let outputs = outputs.iter().map(|pointer| pointer.cast_const()).collect();
            let inputs = spans(Side::Input, inputs.to_vec())?;
            Ok(Bricks { inputs, outputs: spans(Side::Output, outputs)? })
        });
        self.start(bricks)
    }

    fn start(&mut self, bricks: Result<Bricks<'_>>) -> Result<()> {
        let bricks = agree(&mut self.transport, bricks)?;
        let outcome = self.pipeline.run(&bricks, &mut HostArrays::default(), &mut self.transport);
        agree(&mut self.transport, outcome)
    }
}

impl<T> DistributedPlan<T> {
    /// The steps of all ranks, and the bytes that they exchange.
    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The memory that the plan holds on each of this rank's devices, tables apart.
    pub fn scratch_bytes(&self) -> Vec<usize> {
        self.pipeline.scratch_bytes()
    }

    /// The host memory that the plan holds on this rank, for the pieces that are on their way.
    pub fn host_bytes(&self) -> usize {
        self.pipeline.host_bytes()
    }

    fn in_place(&self) -> bool {
        self.outline.task.problem.in_place
    }

    fn bricks_of(&self, side: Side) -> &[Holding] {
        &self.bricks[side as usize]
    }

    fn devices(&self) -> impl Iterator<Item = &Device> {
        self.pipeline.workers.iter().map(|worker| &worker.device)
    }

    fn check_in_place(&self, called_in_place: bool) -> Result<()> {
        let (operand, reason) = (Side::Input.name(), "it runs in place, on the output alone");
        match (self.in_place(), called_in_place) {
            (true, false) => Err(Error::UnexpectedOperand { operand, reason }),
            (false, true) => Err(Error::MissingOperand { operand }),
            _ => Ok(()),
        }
    }

    /// Checks the number, type, devices and sizes of one field's buffers.
    fn spans<'a, E: Element>(&self, side: Side, buffers: &'a [Buffer<E>]) -> Result<Vec<Span<'a>>> {
        let (bricks, operand) = (self.bricks_of(side), side.name());
        check_count(side, bricks, buffers.len())?;
        let types =
            [Side::Input, Side::Output].map(|s| ElementType::of(s.array(&self.outline.task)));
        let expected = types[side as usize];
        let suits = |found: &_| *found == expected || (self.in_place() && types.contains(found));
        if let Some(found) = E::TYPE.filter(|found| !suits(found) && !buffers.is_empty()) {
            let (expected, found) = (expected.name(), found.name());
            return Err(Error::ElementType { operand, expected, found });
        }
        let span = |(brick, buffer): (&Holding, &'a Buffer<E>)| {
            self.pipeline.workers[brick.place.device].device.check_owns(&buffer.device, operand)?;
            check_room(side, brick, buffer.bytes(), (size_of::<E>() as u64, "elements"))?;
            Ok(buffer.span())
        };
        zip(bricks, buffers).map(span).collect()
    }
}

fn check_count(side: Side, bricks: &[Holding], buffers: usize) -> Result<()> {
    match bricks.len() {
        bricks if bricks == buffers => Ok(()),
        bricks => Err(Error::BufferCount { field: side.name(), bricks, buffers }),
    }
}

fn check_room(side: Side, brick: &Holding, bytes: u64, unit: (u64, &'static str)) -> Result<()> {
    let (needed, available) = ((brick.view.end() as u64).div_ceil(unit.0), bytes / unit.0);
    match needed > available {
        true => {
            Err(Error::BufferTooShort { operand: side.name(), needed, available, unit: unit.1 })
        }
        false => Ok(()),
    }
}

impl<T> fmt::Display for DistributedPlan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.outline)?;
        for (device, bytes) in zip(self.devices(), self.scratch_bytes()) {
            write!(f, "\n  work on {}: {bytes} bytes", device.info().name())?;
        }
        Ok(())
    }
}

impl<T> fmt::Debug for DistributedPlan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let task = format_args!("{}", self.outline.task);
        f.debug_tuple("DistributedPlan").field(&task).finish()
    }
}
