//! One device's transforms and buffers, and its work in a tick.

use std::collections::HashMap;

use prismfft_exec::in_parallel;
use prismfft_plan::{Result, Transform};
use rayon::prelude::*;

use crate::script::{DeviceWork, LocalRun, Resources};
use crate::subarray::BufferId;
use crate::{ByteRange, LocalDevice};

/// The caller's buffers, one for each brick of this rank.
pub struct BrickBuffers<'a, D: LocalDevice> {
    /// In place, there are none.
    pub inputs: Vec<ByteRange<'a, D>>,
    /// In place, these hold the input too.
    pub outputs: Vec<ByteRange<'a, D>>,
}

pub(crate) struct Worker<D: LocalDevice> {
    pub device: D,
    transforms: Vec<D::Compiled>,
    buffers: HashMap<BufferId, Allocation<D>>,
    scratch: Option<Allocation<D>>,
}

struct Allocation<D: LocalDevice> {
    memory: Box<D::Memory>,
    bytes: usize,
}

impl<D: LocalDevice> Allocation<D> {
    fn range(&self) -> ByteRange<'_, D> {
        ByteRange { memory: &self.memory, offset: 0, bytes: self.bytes as u64 }
    }
}

impl<D: LocalDevice> Worker<D> {
    pub fn new(device: &D, resources: &Resources, scratch_limit: usize) -> Result<Self> {
        let plan = |transform: &&Transform| device.plan(transform, scratch_limit);
        let needed: Vec<_> = resources.transforms.iter().collect();
        let planned = in_parallel(|| needed.par_iter().map(plan).collect::<Result<Vec<_>>>())??;
        let scratch_bytes = planned.iter().map(|(_, bytes)| *bytes).max().filter(|&most| most > 0);
        let allocate = |bytes| device.allocate(bytes).map(|memory| Allocation { memory, bytes });
        let buffers = resources.buffers.iter().map(|(&id, &bytes)| Ok((id, allocate(bytes)?)));
        Ok(Self {
            device: device.clone(),
            transforms: planned.into_iter().map(|(transform, _)| transform).collect(),
            buffers: buffers.collect::<Result<_>>()?,
            scratch: scratch_bytes.map(allocate).transpose()?,
        })
    }

    pub fn scratch_bytes(&self) -> usize {
        self.buffers.values().chain(&self.scratch).map(|buffer| buffer.bytes).sum()
    }

    pub fn perform(
        &self,
        work: &DeviceWork,
        bricks: &BrickBuffers<'_, D>,
        inbox: &[u8],
        outbox: &mut [u8],
    ) -> Result<()> {
        if work.upload_bytes > 0 {
            self.device
                .upload(&inbox[..work.upload_bytes], &self.buffers[&BufferId::Received].memory)?;
        }
        work.runs.iter().try_for_each(|run| self.enqueue(run, bricks))?;
        work.downloads.iter().try_for_each(|(id, bytes)| {
            let (from, to) = (&self.buffers[id].memory, &mut outbox[bytes.clone()]);
            self.device.download(from, bytes.start as u64, to)
        })
    }

    fn enqueue<'a>(&'a self, run: &LocalRun, bricks: &BrickBuffers<'a, D>) -> Result<()> {
        let range = |(id, skipped): (BufferId, usize)| {
            let skipped = skipped as u64;
            let rest = |whole: &ByteRange<'a, D>| ByteRange {
                memory: whole.memory,
                offset: whole.offset + skipped,
                bytes: whole.bytes - skipped,
            };
            match id {
                BufferId::Input(brick) => rest(&bricks.inputs[brick]),
                BufferId::Output(brick) => rest(&bricks.outputs[brick]),
                _ => rest(&self.buffers[&id].range()),
            }
        };
        let scratch = self.scratch.as_ref().map(Allocation::range);
        self.device.enqueue(
            &self.transforms[run.transform],
            run.from.map(range),
            range(run.to),
            scratch,
        )
    }
}
