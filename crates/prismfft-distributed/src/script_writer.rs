//! Turns an outline into one rank's [`Script`].
//!
//! A round, which is one piece for each device, takes three ticks. One starts in every tick, so
//! three overlap:
//!
//! | the round's tick | in an exchange | when streaming |
//! |---|---|---|
//! | first | The device transforms its piece, and downloads the parts that belong elsewhere. | The host gathers a piece. |
//! | second | The host sends and receives the parts. | The device uploads, transforms and downloads it. |
//! | third | The device uploads the parts that it received, and copies them to their targets. | The host scatters it. |
//!
//! A device runs its kernels in the order in which they are added here. So in each tick it first
//! stores what an earlier round received, and then transforms the new piece.
//!
//! A target may lie in memory that still holds pieces. Its parts then wait in the [`Stash`].

use std::collections::BTreeMap;
use std::mem;

use crate::outline::{Movement, Outline, OutlineStep};
use crate::script::{Destination, DeviceWork, LocalRun, Message, Origin, Resources, Script, Tick};
use crate::stash::Stash;
use crate::subarray::{BufferId, Holding, Subarray, Transfer};
use crate::task::{Operation, Task};
use crate::{GRANULE, Place};

/// The ticks from a round's first to its last.
const LATENCY: usize = 2;

pub(crate) fn write(outline: &Outline, rank: usize, devices: usize) -> Script {
    let resources = vec![Resources::default(); devices];
    let mut script = Script { ticks: Vec::new(), resources };
    let mut first_tick = 0;
    for step in &outline.steps {
        let stashes = (0..devices).map(|device| Stash::new(step, Place::new(rank, device)));
        let mut writer = StepWriter {
            task: &outline.task,
            step,
            rank,
            script: &mut script,
            stashes: stashes.collect(),
            received: BTreeMap::new(),
        };
        first_tick = writer.write(first_tick);
    }
    script
}

/// When a round happens.
#[derive(Clone, Copy)]
struct Round {
    /// The number of rounds before it in its step.
    number: usize,
    first_tick: usize,
}

impl Round {
    fn ticks(self) -> [usize; LATENCY + 1] {
        std::array::from_fn(|stage| self.first_tick + stage)
    }

    /// How many rounds have read their pieces, and so freed that memory, before this one reads its
    /// own.
    fn read_before(self) -> usize {
        self.number
    }

    /// The same, just after it has.
    fn read_after(self) -> usize {
        self.number + 1
    }

    /// The same at the start of its last tick. The rounds that started in between have read theirs.
    fn read_by_last_tick(self) -> usize {
        self.number + LATENCY
    }
}

/// Those of a piece's results that belong to one target.
struct Part {
    /// A position in the step's targets.
    target: usize,
    place: Place,
    /// Where they go in that target.
    subarray: Subarray,
}

struct StepWriter<'a> {
    task: &'a Task,
    step: &'a OutlineStep,
    rank: usize,
    script: &'a mut Script,
    /// One for each device.
    stashes: Vec<Stash>,
    /// The copies that store what the current round receives, by device and target.
    received: BTreeMap<(usize, usize), Vec<Transfer>>,
}

impl StepWriter<'_> {
    /// Adds the step, and returns the tick in which the next one can start.
    fn write(&mut self, start: usize) -> usize {
        // A step that sends nothing has nothing to overlap, so all of its rounds share a tick.
        let is_pipelined = self.step.movement.bytes() > 0;
        let mut next_start = start;
        for (number, pieces) in self.step.rounds.iter().enumerate() {
            let round =
                Round { number, first_tick: if is_pipelined { start + number } else { start } };
            for piece in pieces {
                match self.step.movement {
                    Movement::Stream { .. } => self.stream(piece, round),
                    Movement::Exchange(_) if self.owns(piece.place) => self.transform(piece, round),
                    Movement::Exchange(_) => self.receive_from_rank(piece, round),
                }
            }
            self.end_round(round);
            if is_pipelined {
                // The next step shares the last tick, in which its own work comes second.
                next_start = round.first_tick + LATENCY;
            }
        }
        next_start
    }

    /// Transforms one of this rank's pieces, and starts its results on their way to the targets.
    fn transform(&mut self, piece: &Holding, round: Round) {
        let ([compute, ..], device) = (round.ticks(), piece.place.device);
        let (source, operation) = (&piece.subarray, &self.step.operation);
        let results = self.results_of(source);
        let (staying, leaving): (Vec<_>, Vec<_>) =
            self.parts(&results, |_| true).into_iter().partition(|to| to.place == piece.place);

        if let ([Part { target, subarray: to, .. }], []) = (&staying[..], &leaving[..]) {
            // All results go to one place, where the transform may be able to store them itself. A
            // kernel can use one buffer twice only by running in place.
            let is_free = self.stashes[device].is_free(*target, &to.bounds, round.read_before());
            if to == source || is_free && to.buffer != source.buffer {
                return self.enqueue(compute, device, operation, source, to);
            }
        }
        self.enqueue(compute, device, operation, source, &results);
        for Part { target, subarray: to, .. } in staying {
            let kept = Transfer { from: results.part(to.bounds.clone()), to };
            let kept = self.stashes[device].divert(target, &[kept], round.read_after());
            self.copy(compute, device, &kept);
        }
        self.send(&results, &leaving, device, round);
    }

    /// Sends parts of a device's results to other devices, of this rank or another.
    fn send(&mut self, results: &Subarray, parts: &[Part], device: usize, round: Round) {
        let [compute, communicate, _] = round.ticks();
        let mut contents: Vec<_> =
            parts.iter().map(|part| results.part(part.subarray.bounds.clone())).collect();
        if contents.iter().any(Subarray::has_gaps) {
            self.pack(compute, device, &mut contents);
        }
        for (part, content) in parts.iter().zip(&contents) {
            let message = self.download(compute, device, content);
            if self.owns(part.place) {
                self.receive(part, Origin::Outbox(message), round);
            } else {
                self.tick(communicate).sends.push((message, Destination::Rank(part.place.rank)));
            }
        }
    }

    /// Closes the gaps in parts that are cut along several axes. What was received for this tick has
    /// been stored by now, so its buffer is free.
    fn pack(&mut self, tick: usize, device: usize, contents: &mut [Subarray]) {
        let mut start = 0;
        for content in contents {
            let packed = content.packed_at(&self.step.order, (BufferId::Received, start));
            self.enqueue(tick, device, &Operation::COPY, content, &packed);
            start = packed.end();
            *content = packed;
        }
    }

    /// Receives this rank's parts of the results of another rank's piece.
    fn receive_from_rank(&mut self, piece: &Holding, round: Round) {
        for part in self.parts(&self.results_of(&piece.subarray), |place| self.owns(place)) {
            self.receive(&part, Origin::Rank(piece.place.rank), round);
        }
    }

    /// Brings a part to its device. [`end_round`](Self::end_round) stores it.
    fn receive(&mut self, part: &Part, origin: Origin, round: Round) {
        let ([_, communicate, store], device) = (round.ticks(), part.place.device);
        let start = self.work(store, device).upload_bytes.next_multiple_of(GRANULE);
        let packed = part.subarray.packed_at(&self.step.order, (BufferId::Received, start));
        let message = self.upload(store, device, &packed);
        self.tick(communicate).receives.push((message, origin));
        let transfer = Transfer { from: packed, to: part.subarray.clone() };
        self.received.entry((device, part.target)).or_default().push(transfer);
    }

    /// Moves stashed parts into the memory that the round has freed, and stores what it received.
    /// Those copies are added together, so that many can become one kernel.
    fn end_round(&mut self, round: Round) {
        let [compute, _, store] = round.ticks();
        for device in 0..self.stashes.len() {
            let released = self.stashes[device].release(round.read_after());
            self.copy(compute, device, &released);
        }
        for ((device, target), transfers) in mem::take(&mut self.received) {
            let stored = self.stashes[device].divert(target, &transfers, round.read_by_last_tick());
            self.copy(store, device, &stored);
        }
    }

    /// Takes a piece of a host array through a device, and into the step's one target.
    fn stream(&mut self, Holding { place, subarray: piece }: &Holding, round: Round) {
        let ([gather, compute, scatter], device) = (round.ticks(), place.device);
        let packed = piece.packed_at(&piece.order(), (BufferId::Received, 0));
        let results = self.results_of(piece);

        let uploaded = self.upload(compute, device, &packed);
        self.enqueue(compute, device, &self.step.operation, &packed, &results);
        let downloaded = self.download(compute, device, &results);

        self.tick(gather)
            .receives
            .push((uploaded, Origin::Host { packed, strided: piece.clone() }));
        let strided = self.step.targets[0].subarray.part(results.bounds.clone());
        self.tick(scatter).sends.push((downloaded, Destination::Host { packed: results, strided }));
    }

    /// Where a piece's results lie, unless the transform stores them in their target.
    fn results_of(&self, piece: &Subarray) -> Subarray {
        let axes = &self.step.operation.axes;
        let element_bytes = self.task.result_bytes(axes, piece.element_bytes);
        let bounds = self.task.after(axes, &piece.bounds);
        Subarray::packed(bounds, &self.step.order, (BufferId::Results, 0), element_bytes)
    }

    /// The parts of these results that belong to targets on the `wanted` devices.
    fn parts(&self, results: &Subarray, wanted: impl Fn(Place) -> bool) -> Vec<Part> {
        let targets = self.step.targets.iter().enumerate().filter(|(_, to)| wanted(to.place));
        let part = |(target, Holding { place, subarray }): (usize, &Holding)| {
            let bounds = subarray.bounds.intersection(&results.bounds)?;
            Some(Part { target, place: *place, subarray: subarray.part(bounds) })
        };
        targets.filter_map(part).collect()
    }

    fn copy(&mut self, tick: usize, device: usize, transfers: &[Transfer]) {
        for Transfer { from, to } in transfers {
            self.enqueue(tick, device, &Operation::COPY, from, to);
        }
    }

    /// Adds a run to a device's work, and its transform and buffers to the device's resources.
    fn enqueue(
        &mut self,
        tick: usize,
        device: usize,
        operation: &Operation,
        from: &Subarray,
        to: &Subarray,
    ) {
        let resources = &mut self.script.resources[device];
        let local = self.task.local(operation, from, to);
        let in_place = local.get_in_place();
        let (transform, _) = resources.transforms.insert_full(local);
        let [from, to] = [from, to].map(|subarray| {
            if !matches!(subarray.buffer, BufferId::Input(_) | BufferId::Output(_)) {
                let bytes = resources.buffers.entry(subarray.buffer).or_default();
                *bytes = subarray.end().max(*bytes);
            }
            (subarray.buffer, aligned_start(subarray))
        });
        let run = LocalRun { transform, to, from: (!in_place).then_some(from) };
        self.work(tick, device).runs.push(run);
    }

    /// Extends a device's upload to the end of a subarray, and returns its bytes in the inbox.
    fn upload(&mut self, tick: usize, device: usize, subarray: &Subarray) -> Message {
        self.work(tick, device).upload_bytes = subarray.end();
        Message { device, bytes: subarray.start..subarray.end() }
    }

    /// Downloads a subarray that has no gaps, with the one before it if they are neighbours, and
    /// returns its bytes in the outbox.
    fn download(&mut self, tick: usize, device: usize, subarray: &Subarray) -> Message {
        let downloads = &mut self.work(tick, device).downloads;
        match downloads.last_mut() {
            Some((_, bytes)) if bytes.end == subarray.start => bytes.end = subarray.end(),
            _ => downloads.push((subarray.buffer, aligned_start(subarray)..subarray.end())),
        }
        Message { device, bytes: subarray.start..subarray.end() }
    }

    fn owns(&self, place: Place) -> bool {
        place.rank == self.rank
    }

    fn work(&mut self, tick: usize, device: usize) -> &mut DeviceWork {
        &mut self.tick(tick).work[device]
    }

    /// A tick of the script, which grows to hold it.
    fn tick(&mut self, tick: usize) -> &mut Tick {
        let Script { ticks, resources } = self.script;
        while ticks.len() <= tick {
            let work = vec![DeviceWork::default(); resources.len()];
            ticks.push(Tick { work, ..Tick::default() });
        }
        &mut ticks[tick]
    }
}

fn aligned_start(subarray: &Subarray) -> usize {
    subarray.start - subarray.start % GRANULE
}
