//! Runs a script: the devices on threads of their own, and the host's part on the caller's.

use std::iter::zip;
use std::mem;

use prismfft_exec::{Threads, check_host_memory, copy_bytes, zeroed};
use prismfft_plan::Result;
use rayon::ThreadPool;

use crate::host::HostArrays;
use crate::outline::Outline;
use crate::script::{Destination, DeviceWork, Message, Origin, Script, Tick};
use crate::worker::{BrickBuffers, Worker};
use crate::{LocalDevice, Transport, script_writer};

/// An estimate of the host memory that a script takes for each of its own pieces, and for each of a
/// piece's axes. It is asked for first, so that a host without it gets an error and not an abort.
const PIECE_BYTES: usize = 4 << 10;
const AXIS_BYTES: usize = 160;

pub(crate) struct ScriptRunner<D: LocalDevice> {
    pub workers: Vec<Worker<D>>,
    threads: &'static ThreadPool,
    ticks: Vec<Tick>,
    /// The devices use one set while the host uses the other.
    mailboxes: [Mailboxes; 2],
}

/// The host memory from which each device uploads, and to which it downloads.
struct Mailboxes {
    inboxes: Vec<Vec<u8>>,
    outboxes: Vec<Vec<u8>>,
}

impl<D: LocalDevice> ScriptRunner<D> {
    pub fn new(
        outline: &Outline,
        rank: usize,
        devices: &[D],
        scratch_limit: usize,
    ) -> Result<Self> {
        let pieces = outline.steps.iter().flat_map(|step| step.rounds.iter().flatten());
        let own = pieces.filter(|piece| piece.place.rank == rank).count();
        check_host_memory(
            own as u64 * (PIECE_BYTES + AXIS_BYTES * outline.task.problem.shape.len()) as u64,
        )?;
        let Script { ticks, resources } = script_writer::write(outline, rank, devices.len());
        let worker = |(device, resources)| Worker::new(device, resources, scratch_limit);
        let workers = zip(devices, &resources).map(worker).collect::<Result<_>>()?;
        let mailboxes = || Mailboxes::new(&ticks, devices.len());
        let threads = Threads::Waiting.pool()?;
        Ok(Self { workers, threads, mailboxes: [mailboxes()?, mailboxes()?], ticks })
    }

    pub fn scratch_bytes(&self) -> Vec<usize> {
        self.workers.iter().map(Worker::scratch_bytes).collect()
    }

    pub fn host_bytes(&self) -> usize {
        let sets = self.mailboxes.iter();
        sets.flat_map(|set| set.inboxes.iter().chain(&set.outboxes)).map(Vec::len).sum()
    }

    /// Returns once the devices are done. After one has failed, the host still sends and receives,
    /// so that no other rank is left waiting.
    pub fn run(
        &mut self,
        bricks: &BrickBuffers<'_, D>,
        arrays: &mut HostArrays<'_>,
        transport: &mut impl Transport,
    ) -> Result<()> {
        let mut outcome = Ok(());
        for tick in &self.ticks {
            let [of_devices, of_host] = &mut self.mailboxes;
            let boxes = zip(&of_devices.inboxes, &mut of_devices.outboxes);
            let mut outcomes = vec![Ok(()); self.workers.len()];
            let delivered = self.threads.in_place_scope(|scope| {
                let busy = zip(zip(&self.workers, &tick.work), zip(boxes, &mut outcomes))
                    .filter(|((_, work), _)| outcome.is_ok() && **work != DeviceWork::default());
                for ((worker, work), ((inbox, outbox), result)) in busy {
                    scope.spawn(move |_| *result = worker.perform(work, bricks, inbox, outbox));
                }
                of_host.deliver(tick, arrays, transport)
            });
            outcome = outcomes.into_iter().fold(outcome.and(delivered), Result::and);
            self.mailboxes.swap(0, 1);
        }
        self.workers.iter().map(|worker| worker.device.wait()).fold(outcome, Result::and)
    }
}

impl Mailboxes {
    fn new(ticks: &[Tick], devices: usize) -> Result<Self> {
        let allocate = |size: fn(&DeviceWork) -> usize| {
            let most = |device: usize| ticks.iter().map(|tick| size(&tick.work[device])).max();
            (0..devices).map(|device| zeroed(most(device).unwrap_or(0))).collect::<Result<_>>()
        };
        let downloaded =
            |work: &DeviceWork| work.downloads.iter().fold(0, |end, to| to.1.end.max(end));
        Ok(Self { inboxes: allocate(|work| work.upload_bytes)?, outboxes: allocate(downloaded)? })
    }

    /// The host's part of a tick. It scatters before it gathers, since a step reads what the one
    /// before it wrote.
    fn deliver(
        &mut self,
        tick: &Tick,
        arrays: &mut HostArrays<'_>,
        transport: &mut impl Transport,
    ) -> Result<()> {
        let outgoing = |message: &Message| &self.outboxes[message.device][message.bytes.clone()];
        let (mut sends, mut receives) = (Vec::new(), Vec::new());
        for (message, destination) in &tick.sends {
            match destination {
                Destination::Rank(rank) => sends.push((*rank, outgoing(message))),
                Destination::Host { packed, strided } => {
                    arrays.scatter(outgoing(message), packed, strided);
                }
            }
        }
        // All receives are under way at once, so each splits its own bytes off the rest of its inbox.
        let mut unfilled: Vec<_> = self.inboxes.iter_mut().map(|all| (0, &mut all[..])).collect();
        for (Message { device, bytes }, origin) in &tick.receives {
            let (offset, rest) = mem::take(&mut unfilled[*device]);
            let (room, rest) = rest[bytes.start - offset..].split_at_mut(bytes.len());
            unfilled[*device] = (bytes.end, rest);
            match origin {
                Origin::Rank(rank) => receives.push((*rank, room)),
                Origin::Outbox(message) => copy_bytes(outgoing(message), room),
                Origin::Host { packed, strided } => arrays.gather(strided, packed, room),
            }
        }
        match (&sends[..], &receives[..]) {
            ([], []) => Ok(()),
            _ => transport.exchange(&sends, &mut receives),
        }
    }
}
