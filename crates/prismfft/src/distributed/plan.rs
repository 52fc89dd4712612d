//! A decomposition that is ready to run.

use std::fmt;

use prismfft_distributed::{BrickBuffers, ByteRange, FieldSide, RankPlan};
use prismfft_plan::{Array, Error, Result};

use super::local_device::Local;
use super::{OneProcess, Outline, Transport};
use crate::{Buffer, Element};

/// One rank's part of a [`Decomposition`](super::Decomposition), compiled, with its scratch.
///
/// A run takes one buffer for each of this rank's bricks, in the order of the field, and returns
/// when the output is complete. All ranks run together, even those with no brick. If one of them
/// fails, all return the same error.
pub struct DistributedPlan<T = OneProcess> {
    pub(super) inner: RankPlan<Local, T>,
}

impl<T: Transport> DistributedPlan<T> {
    /// Transforms the input's bricks into the output's.
    pub fn run<I: Element, O: Element>(
        &mut self,
        inputs: &[Buffer<I>],
        outputs: &mut [Buffer<O>],
    ) -> Result<()> {
        let bricks = self.inner.check_in_place(false).and_then(|()| {
            let inputs = self.ranges(FieldSide::Input, inputs)?;
            Ok(BrickBuffers { inputs, outputs: self.ranges(FieldSide::Output, outputs)? })
        });
        self.inner.run(bricks)
    }

    /// Runs an [in-place](crate::Transform::in_place) plan. Each buffer must have room for its
    /// input brick and for its output brick. A real transform takes either of its types.
    pub fn run_in_place<E: Element>(&mut self, data: &mut [Buffer<E>]) -> Result<()> {
        let bricks = self.inner.check_in_place(true).and_then(|()| {
            self.ranges(FieldSide::Input, data)?;
            Ok(BrickBuffers { inputs: vec![], outputs: self.ranges(FieldSide::Output, data)? })
        });
        self.inner.run(bricks)
    }

    /// Runs on an application's own pointers to `hip` devices. In place, there are no `inputs`.
    ///
    /// It first waits for all earlier work on the plan's devices, the application's included.
    ///
    /// # Safety
    ///
    /// Each pointer must be one of its brick's device, to a buffer that holds the brick's layout.
    /// Until this returns, nothing else may write an input or use an output.
    #[cfg(feature = "hip")]
    pub unsafe fn run_hip(
        &mut self,
        inputs: &[*const std::ffi::c_void],
        outputs: &[*mut std::ffi::c_void],
    ) -> Result<()> {
        // SAFETY: the caller promises that what the plan touches is allocated.
        let memory = &unsafe { prismfft_hip::Buffer::address_space() };
        let waited = self.inner.devices().try_for_each(|device| device.0.hip_synchronize());
        let bricks = waited.and_then(|()| self.inner.check_pointers(memory, inputs, outputs));
        self.inner.run(bricks)
    }
}

impl<T> DistributedPlan<T> {
    /// The steps of all ranks, and the bytes that they exchange.
    pub fn outline(&self) -> &Outline {
        self.inner.outline()
    }

    /// The memory that the plan holds on each of this rank's devices, tables apart.
    pub fn scratch_bytes(&self) -> Vec<usize> {
        self.inner.scratch_bytes()
    }

    /// The host memory that the plan holds on this rank, for the pieces that are on their way.
    pub fn host_bytes(&self) -> usize {
        self.inner.host_bytes()
    }

    /// Checks the number, type, devices and sizes of one field's buffers.
    fn ranges<'a, E: Element>(
        &self,
        side: FieldSide,
        buffers: &'a [Buffer<E>],
    ) -> Result<Vec<ByteRange<'a, Local>>> {
        let operand = side.name();
        let types: Vec<_> = self.inner.arrays_in(side).map(Array::element_type).collect();
        self.inner.check_buffers(side, buffers, size_of::<E>(), |buffer, device| {
            if let Some(found) = E::TYPE.filter(|found| !types.contains(found)) {
                let (expected, found) = (types[0].name(), found.name());
                return Err(Error::ElementType { operand, expected, found });
            }
            device.0.check_owns(&buffer.device, operand)?;
            Ok(ByteRange { memory: &*buffer.memory, offset: buffer.offset, bytes: buffer.bytes() })
        })
    }
}

impl<T> fmt::Display for DistributedPlan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

impl<T> fmt::Debug for DistributedPlan<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}
