//! A kernel's memories during one dispatch, with every check on an access.

use std::ptr;
use std::sync::MutexGuard;

use super::buffer::Contents;
use super::element::{LaneAccess, gather, scatter};
use super::races::{History, Signals, Stamp};
use super::{Binding, Buffer, Cause};
use crate::ir::{Kernel, Memory, Space};

/// The bytes that a dispatch moved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Loaded from slots.
    pub loaded_bytes: u64,
    /// Stored to slots.
    pub stored_bytes: u64,
    /// Loaded from tables.
    pub table_bytes: u64,
    /// Loaded from and stored to workgroup memory.
    pub workgroup_bytes: u64,
}

/// One load or store, as all the lanes make it.
pub(super) struct MemoryRequest<'a> {
    pub memory: usize,
    pub indices: &'a [u64],
    pub offset: u64,
    pub guards: Option<&'a [u64]>,
    pub stamps: &'a [Stamp],
}

/// The lane that is at fault, and why.
pub(super) type AccessResult = Result<(), (usize, Cause)>;

pub(super) struct Memories<'a> {
    kernel: &'a Kernel,
    tables: &'a [Vec<u8>],
    /// One for each of the kernel's memories.
    bound: Vec<BoundMemory>,
    /// Each bound buffer once. Only one that is stored to can have races, and so has a history.
    buffers: Vec<(MutexGuard<'a, Contents>, Option<History>)>,
    /// The arrays of the workgroups that run together, one after another.
    workgroup: (Contents, History),
    /// The lanes that take part in the present request.
    accesses: Vec<LaneAccess>,
    pub traffic: Traffic,
    pub signals: Signals,
}

/// Where a memory lies.
#[derive(Clone, Copy)]
struct BoundMemory {
    /// The position in [`Memories::buffers`], for a bound slot.
    buffer: Option<usize>,
    first_byte: usize,
    /// The distance between the arrays of neighbouring workgroups, or 0 if they share one.
    workgroup_stride: usize,
    elements: u64,
}

impl<'a> Memories<'a> {
    pub fn new(
        kernel: &'a Kernel,
        tables: &'a [Vec<u8>],
        bindings: &[Binding<'a>],
        workgroups: usize,
    ) -> Self {
        // Locking in the order of addresses keeps concurrent dispatches from deadlocking.
        let mut buffers: Vec<&Buffer> = bindings.iter().map(|binding| binding.buffer).collect();
        buffers.sort_by_key(|&buffer| ptr::from_ref(buffer));
        buffers.dedup_by_key(|buffer| ptr::from_ref(*buffer));

        let place =
            |(memory, table): (_, &Vec<u8>)| BoundMemory::new(memory, table, bindings, &buffers);
        let bound: Vec<BoundMemory> = kernel.memories.iter().zip(tables).map(place).collect();
        let users = |wanted: &dyn Fn(&BoundMemory) -> bool| -> Vec<&Memory> {
            let pairs = kernel.memories.iter().zip(&bound);
            pairs.filter(|(_, place)| wanted(place)).map(|(memory, _)| memory).collect()
        };
        let history = |bytes: usize, users: &[&Memory]| {
            let smallest = users.iter().map(|memory| memory.element_bytes()).min();
            History::new(bytes, smallest.unwrap_or(1) as usize)
        };
        let lock = |(position, buffer): (usize, &&'a Buffer)| {
            let (contents, users) = (buffer.lock(), users(&|place| place.buffer == Some(position)));
            let stored_to = users.iter().any(|memory| memory.writable);
            let history = stored_to.then(|| history(contents.bytes.len(), &users));
            (contents, history)
        };
        let buffers = buffers.iter().enumerate().map(lock).collect();

        let bytes = workgroups * kernel.workgroup_bytes() as usize;
        let arrays = users(&|place| place.workgroup_stride > 0);
        let workgroup = (Contents::unwritten(bytes), history(bytes, &arrays));
        let (accesses, traffic) = Default::default();
        let signals = Signals::new(kernel.waits());
        Self { kernel, tables, bound, buffers, workgroup, accesses, traffic, signals }
    }

    /// Hands workgroup memory over to the next workgroups.
    pub fn start_workgroups(&mut self) {
        self.workgroup.0.mark_all_unwritten();
        self.workgroup.1.clear();
        self.signals.start_workgroup();
    }

    /// Adds to a counter, as one lane does atomically, and returns the sum.
    pub fn add(&mut self, request: &MemoryRequest, amount: u32) -> Result<u32, (usize, Cause)> {
        self.locate(request)?;
        let buffer = self.bound[request.memory].buffer.expect("a located slot is bound");
        let (contents, byte) = (&mut self.buffers[buffer].0, self.accesses[0].byte);
        if !contents.is_written(byte..byte + size_of::<u32>()) {
            return Err((0, Cause::Unwritten));
        }
        let word = contents.bytes[byte..].first_chunk_mut().expect("it was located");
        *word = (u32::from_le_bytes(*word) + amount).to_le_bytes();
        Ok(u32::from_le_bytes(*word))
    }

    /// Fills one register for each part of an element.
    pub fn load(&mut self, request: &MemoryRequest, registers: &mut [Vec<u64>]) -> AccessResult {
        let memory = &self.kernel.memories[request.memory];
        let size = memory.element_bytes() as usize;
        self.locate(request)?;
        let (contents, mut history, traffic) = match self.bound[request.memory] {
            BoundMemory { buffer: Some(buffer), .. } => {
                let (contents, history) = &mut self.buffers[buffer];
                (Some(&**contents), history.as_mut(), &mut self.traffic.loaded_bytes)
            }
            BoundMemory { workgroup_stride: 1.., .. } => {
                let (contents, history) = &mut self.workgroup;
                (Some(&*contents), Some(history), &mut self.traffic.workgroup_bytes)
            }
            BoundMemory { .. } => (None, None, &mut self.traffic.table_bytes),
        };
        *traffic += (self.accesses.len() * size) as u64;
        if let Some(contents) = contents {
            for &LaneAccess { lane, byte } in &self.accesses {
                if let Some(history) = &mut history {
                    let race = history.load(byte..byte + size, request.stamps[lane], &self.signals);
                    race.map_err(|cause| (lane, cause))?;
                }
                if !contents.is_written(byte..byte + size) {
                    return Err((lane, Cause::Unwritten));
                }
            }
        }
        let bytes = contents.map_or(&self.tables[request.memory], |contents| &contents.bytes);
        for (part, register) in registers.iter_mut().enumerate() {
            if request.guards.is_some() {
                register.fill(0);
            }
            gather(memory.scalar, part, bytes, &self.accesses, register);
        }
        Ok(())
    }

    /// Stores one register as each part of an element.
    pub fn store(&mut self, request: &MemoryRequest, registers: &[&[u64]]) -> AccessResult {
        let memory = &self.kernel.memories[request.memory];
        let size = memory.element_bytes() as usize;
        self.locate(request)?;
        let Some(first) = self.accesses.first() else { return Ok(()) };
        let (contents, history, traffic) = match self.bound[request.memory] {
            BoundMemory { buffer: Some(buffer), .. } if memory.writable => {
                let (contents, history) = &mut self.buffers[buffer];
                let history = history.as_mut().expect("a buffer that is stored to has a history");
                (&mut **contents, history, &mut self.traffic.stored_bytes)
            }
            BoundMemory { workgroup_stride: 1.., .. } => {
                (&mut self.workgroup.0, &mut self.workgroup.1, &mut self.traffic.workgroup_bytes)
            }
            BoundMemory { .. } => return Err((first.lane, Cause::ReadOnly)),
        };
        *traffic += (self.accesses.len() * size) as u64;
        for &LaneAccess { lane, byte } in &self.accesses {
            let race = history.store(byte..byte + size, request.stamps[lane], &self.signals);
            race.map_err(|cause| (lane, cause))?;
            contents.mark_written(byte..byte + size);
        }
        for (part, register) in registers.iter().enumerate() {
            scatter(memory.scalar, part, &mut contents.bytes, &self.accesses, register);
        }
        Ok(())
    }

    /// Lists the lanes whose guard holds, with the bytes that they access.
    fn locate(&mut self, request: &MemoryRequest) -> AccessResult {
        let place = self.bound[request.memory];
        let size = self.kernel.memories[request.memory].element_bytes() as usize;
        let threads = self.kernel.threads as usize;
        self.accesses.clear();
        for (workgroup, indices) in request.indices.chunks(threads).enumerate() {
            let start = place.first_byte + workgroup * place.workgroup_stride;
            for (lane, index) in (workgroup * threads..).zip(indices) {
                if request.guards.is_none_or(|guards| guards[lane] != 0) {
                    let element = index.saturating_add(request.offset);
                    if element >= place.elements {
                        return Err((lane, Cause::OutOfRange { len: place.elements }));
                    }
                    self.accesses.push(LaneAccess { lane, byte: start + element as usize * size });
                }
            }
        }
        match self.accesses.first() {
            Some(first) if first.byte % size != 0 => Err((first.lane, Cause::Misaligned)),
            _ => Ok(()),
        }
    }
}

impl BoundMemory {
    fn new(memory: &Memory, table: &[u8], bindings: &[Binding], buffers: &[&Buffer]) -> Self {
        let size = memory.element_bytes();
        let empty = Self { buffer: None, first_byte: 0, workgroup_stride: 0, elements: 0 };
        let reach = memory.room(u64::MAX);
        match memory.space {
            Space::Tables(_) => Self { elements: reach.min(table.len() as u64) / size, ..empty },
            Space::Workgroup { len } => Self {
                workgroup_stride: len as usize * size as usize,
                elements: len.into(),
                ..empty
            },
            _ => match bindings.iter().find(|binding| binding.space == memory.space) {
                Some(binding) => Self {
                    buffer: buffers.iter().position(|&buffer| ptr::eq(buffer, binding.buffer)),
                    first_byte: binding.bytes.start,
                    elements: reach.min(binding.bytes.len() as u64) / size,
                    ..empty
                },
                None => empty,
            },
        }
    }
}
