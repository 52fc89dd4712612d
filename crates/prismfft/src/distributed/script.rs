//! One rank's part of an outline, as a pipeline.
//!
//! In a tick each device uploads its inbox, runs kernels and downloads into its outbox. Meanwhile
//! the host empties the outboxes of the tick before, and fills the inboxes of the tick after:
//!
//! | tick | the device | the host, in an exchange | the host, when streaming |
//! |---|---|---|---|
//! | t - 1 | | | gathers a piece |
//! | t | transforms the piece | | |
//! | t + 1 | | sends and receives its parts | scatters it |
//! | t + 2 | stores the parts that arrived | | |
//!
//! A part whose place is still taken goes through the [`Stash`].

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use indexmap::IndexSet;
use prismfft_plan::Transform;

use super::outline::{Movement, Outline, Step};
use super::stash::Stash;
use super::task::{Operation, Task};
use super::view::{Holding, Store, Transfer, View};
use super::{GRANULE, Place};

pub(super) struct Script {
    pub ticks: Vec<Tick>,
    /// One for each device.
    pub needs: Vec<Needs>,
}

#[derive(Clone, Default)]
pub(super) struct Needs {
    pub transforms: IndexSet<Transform>,
    /// The bytes of each buffer that is not the caller's.
    pub stores: HashMap<Store, usize>,
}

#[derive(Clone, Default)]
pub(super) struct Tick {
    /// One for each device.
    pub turns: Vec<Turn>,
    pub departures: Vec<(Parcel, Destination)>,
    /// Those of one device are in the order of their bytes.
    pub arrivals: Vec<(Parcel, Origin)>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Turn {
    /// The bytes that go from the inbox to [`Store::Arrivals`].
    pub upload: usize,
    pub launches: Vec<Launch>,
    /// Bytes that go to the same position in the outbox.
    pub downloads: Vec<(Store, Range<usize>)>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Launch {
    /// A position in [`Needs::transforms`].
    pub transform: usize,
    /// A buffer, and the byte of it from which the transform's layout counts.
    pub from: (Store, usize),
    pub to: (Store, usize),
}

/// Bytes of a device's inbox or outbox.
#[derive(Clone)]
pub(super) struct Parcel {
    pub device: usize,
    pub bytes: Range<usize>,
}

#[derive(Clone)]
pub(super) enum Destination {
    Rank(usize),
    Host { packed: View, spread: View },
}

#[derive(Clone)]
pub(super) enum Origin {
    Rank(usize),
    Outbox(Parcel),
    Host { packed: View, spread: View },
}

impl Script {
    pub fn new(outline: &Outline, rank: usize, devices: usize) -> Self {
        let script = Self { ticks: Vec::new(), needs: vec![Needs::default(); devices] };
        let mut writer = Writer { task: &outline.task, rank, script, ports: Vec::new() };
        let mut tick = 0;
        for step in &outline.steps {
            let port = |device| Port {
                arrived: BTreeMap::new(),
                stash: Stash::new(step, Place::new(rank, device)),
            };
            writer.ports = (0..devices).map(port).collect();
            // Work that stays on its device has nothing to overlap with.
            let pace = usize::from(step.movement.bytes() > 0);
            for (round, pieces) in step.rounds.iter().enumerate() {
                for piece in pieces {
                    match step.movement {
                        Movement::Exchange(_) => writer.exchange(step, piece, round, tick),
                        Movement::Stream { .. } => writer.stream(step, piece, tick + 1),
                    }
                }
                writer.end_round(round, tick);
                tick += pace;
            }
            // The next step starts in the tick that stores this one's last results.
            tick += pace;
        }
        writer.script
    }
}

struct Writer<'a> {
    task: &'a Task,
    rank: usize,
    script: Script,
    /// One for each device.
    ports: Vec<Port>,
}

/// The results that have reached a device, but not yet their place.
struct Port {
    /// This round's messages, for each target.
    arrived: BTreeMap<usize, Vec<Transfer>>,
    stash: Stash,
}

/// Where some of a piece's results belong.
struct Part {
    /// A position in the step's targets.
    target: usize,
    place: Place,
    view: View,
}

impl Writer<'_> {
    /// Adds what this rank does about one piece, its own or another's.
    fn exchange(&mut self, step: &Step, piece: &Holding, round: usize, tick: usize) {
        let results = self.results(step, &piece.view);
        let part_in = |(target, Holding { place, view }): (usize, &Holding)| {
            let concerns_us = self.owns(piece.place) || self.owns(*place);
            let bounds = concerns_us.then(|| view.bounds.intersection(&results.bounds))??;
            Some(Part { target, place: *place, view: view.part(bounds) })
        };
        let parts = step.targets.iter().enumerate().filter_map(part_in);
        let (staying, leaving): (Vec<_>, Vec<_>) = parts.partition(|to| to.place == piece.place);
        if !self.owns(piece.place) {
            for part in &leaving {
                self.receive(step, part, Origin::Rank(piece.place.rank), tick + 2);
            }
            return;
        }

        let device = piece.place.device;
        if let ([Part { target, view, .. }], []) = (&staying[..], &leaving[..]) {
            let is_free = self.ports[device].stash.is_free(*target, &view.bounds, round);
            // A kernel can use one buffer twice only by running in place.
            if *view == piece.view || is_free && view.store != piece.view.store {
                return self.launch(tick, device, &step.operation, &piece.view, view);
            }
        }
        self.launch(tick, device, &step.operation, &piece.view, &results);
        for Part { target, view, .. } in staying {
            let kept = Transfer { from: results.part(view.bounds.clone()), to: view };
            let kept = self.ports[device].stash.divert(target, &[kept], round + 1);
            self.copy(tick, device, &kept);
        }
        let mut messages: Vec<_> =
            leaving.iter().map(|part| results.part(part.view.bounds.clone())).collect();
        if messages.iter().any(View::has_gaps) {
            self.pack(step, &mut messages, device, tick);
        }
        for (part, message) in leaving.iter().zip(&messages) {
            let parcel = self.download(tick, device, message);
            match self.owns(part.place) {
                true => self.receive(step, part, Origin::Outbox(parcel), tick + 2),
                false => self.depart(tick + 1, parcel, Destination::Rank(part.place.rank)),
            }
        }
    }

    /// Closes the gaps in messages that are cut along several axes. This tick's arrivals have been
    /// stored by now, so their buffer is free.
    fn pack(&mut self, step: &Step, messages: &mut [View], device: usize, tick: usize) {
        let mut start = 0;
        for message in messages {
            let packed = message.packed_at(&step.order, (Store::Arrivals, start));
            self.launch(tick, device, &Operation::COPY, message, &packed);
            start = packed.end();
            *message = packed;
        }
    }

    fn receive(&mut self, step: &Step, part: &Part, origin: Origin, tick: usize) {
        let device = part.place.device;
        let start = self.turn(tick, device).upload.next_multiple_of(GRANULE);
        let arrived = part.view.packed_at(&step.order, (Store::Arrivals, start));
        self.upload(tick, device, &arrived, origin);
        let transfers = self.ports[device].arrived.entry(part.target).or_default();
        transfers.push(Transfer { from: arrived, to: part.view.clone() });
    }

    /// Fills the memory that a round has freed. Its messages are stored after the next one is read.
    fn end_round(&mut self, round: usize, tick: usize) {
        for device in 0..self.ports.len() {
            let released = self.ports[device].stash.release(round + 1);
            self.copy(tick, device, &released);
            for (target, arrived) in std::mem::take(&mut self.ports[device].arrived) {
                let stored = self.ports[device].stash.divert(target, &arrived, round + 2);
                self.copy(tick + 2, device, &stored);
            }
        }
    }

    fn copy(&mut self, tick: usize, device: usize, transfers: &[Transfer]) {
        for Transfer { from, to } in transfers {
            self.launch(tick, device, &Operation::COPY, from, to);
        }
    }

    /// Takes a piece of a host array through a device, and into the step's one target.
    fn stream(&mut self, step: &Step, Holding { place, view }: &Holding, tick: usize) {
        let arrived = view.packed_at(&view.order(), (Store::Arrivals, 0));
        let origin = Origin::Host { packed: arrived.clone(), spread: view.clone() };
        self.upload(tick, place.device, &arrived, origin);
        let results = self.results(step, view);
        self.launch(tick, place.device, &step.operation, &arrived, &results);
        let parcel = self.download(tick, place.device, &results);
        let spread = step.targets[0].view.part(results.bounds.clone());
        self.depart(tick + 1, parcel, Destination::Host { packed: results, spread });
    }

    fn results(&self, step: &Step, piece: &View) -> View {
        let axes = &step.operation.axes;
        let element_bytes = self.task.result_bytes(axes, piece.element_bytes);
        let bounds = self.task.after(axes, &piece.bounds);
        View::packed(bounds, &step.order, (Store::Results, 0), element_bytes)
    }

    fn launch(&mut self, tick: usize, device: usize, work: &Operation, from: &View, to: &View) {
        let needs = &mut self.script.needs[device];
        let (transform, _) = needs.transforms.insert_full(self.task.local(work, from, to));
        let [from, to] = [from, to].map(|view| {
            if !matches!(view.store, Store::Input(_) | Store::Output(_)) {
                let bytes = needs.stores.entry(view.store).or_default();
                *bytes = view.end().max(*bytes);
            }
            (view.store, view.start - view.start % GRANULE)
        });
        self.turn(tick, device).launches.push(Launch { transform, from, to });
    }

    fn upload(&mut self, tick: usize, device: usize, view: &View, origin: Origin) {
        self.turn(tick, device).upload = view.end();
        let parcel = Parcel { device, bytes: view.start..view.end() };
        self.tick(tick - 1).arrivals.push((parcel, origin));
    }

    /// Downloads a view that has no gaps, with the one before it if they are neighbours.
    fn download(&mut self, tick: usize, device: usize, view: &View) -> Parcel {
        let downloads = &mut self.turn(tick, device).downloads;
        match downloads.last_mut() {
            Some((_, bytes)) if bytes.end == view.start => bytes.end = view.end(),
            _ => downloads.push((view.store, view.start - view.start % GRANULE..view.end())),
        }
        Parcel { device, bytes: view.start..view.end() }
    }

    fn depart(&mut self, tick: usize, parcel: Parcel, destination: Destination) {
        self.tick(tick).departures.push((parcel, destination));
    }

    fn owns(&self, place: Place) -> bool {
        place.rank == self.rank
    }

    fn turn(&mut self, tick: usize, device: usize) -> &mut Turn {
        &mut self.tick(tick).turns[device]
    }

    fn tick(&mut self, tick: usize) -> &mut Tick {
        let Script { ticks, needs } = &mut self.script;
        while ticks.len() <= tick {
            ticks.push(Tick { turns: vec![Turn::default(); needs.len()], ..Tick::default() });
        }
        &mut ticks[tick]
    }
}
