//! One rank's part of a plan, as a software pipeline.
//!
//! The pipeline advances in **ticks**. In each, a device uploads its inbox, runs kernels and
//! downloads into its outbox. Inboxes and outboxes are host memory and double-buffered: meanwhile
//! the host empties the outboxes of the tick before, and fills the inboxes of the tick after.
//!
//! This file has the data. `script_writer` makes it, and `script_runner` carries it out.

use std::collections::HashMap;
use std::ops::Range;

use indexmap::IndexSet;
use prismfft_plan::Transform;

use crate::subarray::{BufferId, Subarray};

pub(crate) struct Script {
    pub ticks: Vec<Tick>,
    /// One for each device.
    pub resources: Vec<Resources>,
}

/// What a device must compile and allocate.
#[derive(Clone, Default)]
pub(crate) struct Resources {
    pub transforms: IndexSet<Transform>,
    /// The bytes of each buffer that is not the caller's.
    pub buffers: HashMap<BufferId, usize>,
}

/// Work that the devices and the host do at the same time.
#[derive(Clone, Default)]
pub(crate) struct Tick {
    /// One for each device.
    pub work: Vec<DeviceWork>,
    /// What the host takes from the outboxes.
    pub sends: Vec<(Message, Destination)>,
    /// What it puts into the inboxes. Those of one device are in the order of their bytes.
    pub receives: Vec<(Message, Origin)>,
}

/// What a device does in a tick, in this order.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct DeviceWork {
    /// The bytes that go from the inbox to [`BufferId::Received`].
    pub upload_bytes: usize,
    pub runs: Vec<LocalRun>,
    /// Bytes that go to the same position in the outbox.
    pub downloads: Vec<(BufferId, Range<usize>)>,
}

/// A transform or a copy on one device.
#[derive(Clone, PartialEq)]
pub(crate) struct LocalRun {
    /// A position in [`Resources::transforms`].
    pub transform: usize,
    /// A buffer, and the byte of it from which the transform's layout counts.
    pub to: (BufferId, usize),
    /// The same for the input. In place, there is none.
    pub from: Option<(BufferId, usize)>,
}

/// Bytes of a device's inbox or outbox.
#[derive(Clone)]
pub(crate) struct Message {
    pub device: usize,
    pub bytes: Range<usize>,
}

#[derive(Clone)]
pub(crate) enum Destination {
    Rank(usize),
    /// When streaming: a box that is `packed` in the message and `strided` in a host array.
    Host {
        packed: Subarray,
        strided: Subarray,
    },
}

#[derive(Clone)]
pub(crate) enum Origin {
    Rank(usize),
    /// Another device of this rank.
    Outbox(Message),
    /// As in [`Destination::Host`].
    Host {
        packed: Subarray,
        strided: Subarray,
    },
}
