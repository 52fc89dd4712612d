//! Runs the operations for a few workgroups at once.

mod arithmetic;

use std::cmp::Ordering;
use std::mem;
use std::ops::Range;

use prismfft_plan::Precision;
use rustc_hash::FxHashMap;

use super::Fault;
use super::memories::{AccessResult, Memories, MemoryRequest};
use super::order::Queue;
use super::races::{Stamp, stamp};
use super::registers::Allocation;
use crate::ir::{Address, Kernel, Op, Parameters, Space, Texel, Value, Wait};
use crate::print::memory_name;

/// A kernel or a routine, with its registers assigned.
#[derive(Debug)]
pub(super) struct Code {
    pub kernel: Kernel,
    allocation: Allocation,
    routines: Vec<Code>,
}

impl Code {
    pub fn new(kernel: Kernel) -> Self {
        let routines = kernel.routine_kernels().map(Self::new).collect();
        Self { allocation: Allocation::new(&kernel), kernel, routines }
    }
}

/// The state of the workgroups that run together: a register has one entry for each of their
/// threads.
pub(super) struct Lanes<'a> {
    routines: Vec<Lanes<'a>>,
    /// What [`Op::Workgroup`] is in the first of the workgroups.
    first_group: u64,
    kernel: &'a Kernel,
    allocation: &'a Allocation,
    parameters: &'a Parameters,
    registers: Vec<Vec<u64>>,
    workgroups: Range<u64>,
    iteration: u32,
    /// What each [`Op::Total`] was in the iteration before.
    totals: FxHashMap<Value, Vec<u64>>,
    barriers: u32,
    stamps: Vec<Stamp>,
}

impl<'a> Lanes<'a> {
    pub fn new(
        Code { kernel, allocation, routines }: &'a Code,
        parameters: &'a Parameters,
    ) -> Self {
        let registers = vec![Vec::new(); allocation.count];
        let (workgroups, iteration, totals, barriers, stamps) = Default::default();
        Self {
            routines: routines.iter().map(|routine| Self::new(routine, parameters)).collect(),
            first_group: 0,
            kernel,
            allocation,
            parameters,
            registers,
            workgroups,
            iteration,
            totals,
            barriers,
            stamps,
        }
    }

    /// Runs these workgroups until they end or wait. One with collective operations comes alone.
    pub fn run(
        &mut self,
        workgroups: Range<u64>,
        memories: &mut Memories,
        queue: &mut Queue,
    ) -> Result<(), Fault> {
        self.start(workgroups.clone(), workgroups.start, 0);
        memories.start_workgroups();
        self.totals.clear();
        for iteration in 0..self.kernel.iterations() {
            self.iteration = iteration;
            if !self.run_once(memories, queue)? {
                break;
            }
        }
        Ok(())
    }

    fn start(&mut self, workgroups: Range<u64>, first_group: u64, barriers: u32) {
        (self.workgroups, self.first_group) = (workgroups, first_group);
        self.enter_phase(barriers);
        self.registers.iter_mut().for_each(|register| register.resize(self.stamps.len(), 0));
    }

    /// Runs an operation that a whole workgroup does as one. Returns whether that goes on.
    fn collective(
        &mut self,
        position: usize,
        memories: &mut Memories,
        queue: &mut Queue,
    ) -> Result<bool, Fault> {
        let (workgroup, uniform) = (self.workgroups.start, |value: Value| self.get(value)[0]);
        let mut add = |memory: u32, element: u64, amount: u32| {
            let request = MemoryRequest {
                memory: memory as usize,
                indices: &[element],
                offset: 0,
                guards: None,
                stamps: &[],
            };
            let sum = memories.add(&request, amount);
            self.blame(position, &request, sum.map(drop)).map(|()| u64::from(sum.unwrap_or(0)))
        };
        match self.kernel.ops[position] {
            Op::Leave(test) => return Ok(uniform(test) == 0),
            Op::Run(number, group, test) if uniform(test) != 0 => {
                let group = uniform(group);
                let routine = &mut self.routines[number as usize];
                routine.start(self.workgroups.clone(), group, self.barriers);
                routine.run_once(memories, queue)?;
                let barriers = routine.barriers;
                self.enter_phase(barriers);
            }
            Op::Await(Wait { memory, counter, count, mark, alarm }) if uniform(count) != 0 => {
                let [counter, count, mark, alarm] = [counter, count, mark, alarm].map(uniform);
                match add(memory, counter, 0)?.cmp(&count) {
                    Ordering::Equal => memories.signals.acquire(counter),
                    // A device would have gone on before the last of these signals, so they order
                    // nothing.
                    Ordering::Greater => {}
                    Ordering::Less if queue.may_wait => {
                        queue.block(workgroup, [counter, count]);
                        return Ok(false);
                    }
                    Ordering::Less => {
                        return add(memory, mark, 1).and(add(memory, alarm, 1)).and(Ok(false));
                    }
                }
            }
            Op::Signal(memory, counter, test) if uniform(test) != 0 => {
                let counter = uniform(counter);
                queue.wake([counter, add(memory, counter, 1)?]);
                memories.signals.release(workgroup, counter);
            }
            _ => {}
        }
        Ok(true)
    }

    /// Runs one iteration. Returns whether the workgroups go on.
    fn run_once(&mut self, memories: &mut Memories, queue: &mut Queue) -> Result<bool, Fault> {
        for (position, &op) in self.kernel.ops.iter().enumerate() {
            let value = Value(position as u32);
            match op {
                _ if op.is_collective() => {
                    if !self.collective(position, memories, queue)? {
                        return Ok(false);
                    }
                }
                Op::Barrier => self.enter_phase(self.barriers + 1),
                Op::Load(address) => {
                    let checked = self.define(value, |lanes, results| {
                        memories.load(&lanes.request(address), results)
                    });
                    self.blame(position, &self.request(address), checked)?;
                }
                Op::Store(address, first, second) => {
                    let parts = [first, second.unwrap_or(first)].map(|part| self.get(part));
                    let parts = &parts[..1 + usize::from(second.is_some())];
                    let request = self.request(address);
                    self.blame(position, &request, memories.store(&request, parts))?;
                }
                Op::LoadTexel(texel, element) => {
                    let indices = self.texel_indices(texel, Some(element)).0;
                    let checked = self.define(value, |lanes, results| {
                        memories.load(&lanes.texel_request(texel, &indices), results)
                    });
                    self.blame(position, &self.texel_request(texel, &indices), checked)?;
                }
                Op::StoreTexel(texel, channels) => {
                    let (indices, count) = self.texel_indices(texel, None);
                    for (offset, channel) in (0..count).zip(channels) {
                        let request =
                            MemoryRequest { offset, ..self.texel_request(texel, &indices) };
                        let checked = memories.store(&request, &[self.get(channel)]);
                        self.blame(position, &request, checked)?;
                    }
                }
                _ => self.define(value, |lanes, results| match lanes.kernel.precision {
                    Precision::F64 => lanes.compute(value, results, |x| x),
                    _ => lanes.compute(value, results, |x| f64::from(x as f32)),
                }),
            }
            if let Op::Total(_) = op {
                self.totals.insert(value, self.get(value).to_vec());
            }
        }
        Ok(true)
    }

    /// Starts the stretch of code after this many barriers.
    fn enter_phase(&mut self, barriers: u32) {
        self.barriers = barriers;
        self.stamps.clear();
        for workgroup in self.workgroups.clone() {
            let threads = 0..self.kernel.threads;
            self.stamps.extend(threads.map(|thread| stamp(workgroup, barriers, thread)));
        }
    }

    fn get(&self, value: Value) -> &[u64] {
        self.part(value, 0)
    }

    fn part(&self, value: Value, part: usize) -> &[u64] {
        &self.registers[self.allocation.register(value, part)]
    }

    /// Lends a value's registers to the code that fills them.
    fn define<T>(&mut self, value: Value, fill: impl FnOnce(&Self, &mut [Vec<u64>]) -> T) -> T {
        let parts = self.allocation.parts(value);
        let mut results = [Vec::new(), Vec::new()];
        let exchange = |lanes: &mut Self, results: &mut [Vec<u64>]| {
            for (part, result) in results.iter_mut().enumerate() {
                mem::swap(result, &mut lanes.registers[lanes.allocation.register(value, part)]);
            }
        };
        exchange(self, &mut results[..parts]);
        let outcome = fill(self, &mut results[..parts]);
        exchange(self, &mut results[..parts]);
        outcome
    }

    fn request(&self, address: Address) -> MemoryRequest<'_> {
        MemoryRequest {
            memory: address.memory as usize,
            indices: self.get(address.index),
            offset: address.offset,
            guards: address.guard.map(|guard| self.get(guard)),
            stamps: &self.stamps,
        }
    }

    fn texel_request<'r>(&'r self, texel: Texel, indices: &'r [u64]) -> MemoryRequest<'r> {
        let guards = texel.guard.map(|guard| self.get(guard));
        MemoryRequest {
            memory: texel.memory as usize,
            indices,
            offset: 0,
            guards,
            stamps: &self.stamps,
        }
    }

    /// Where each lane's element lies, and how many a texel has. A texture is bound as a buffer of
    /// its texels, row by row and layer by layer.
    fn texel_indices(&self, texel: Texel, element: Option<Value>) -> (Vec<u64>, u64) {
        let memory = &self.kernel.memories[texel.memory as usize];
        let Space::Texture(_, texture) = memory.space else { unreachable!("it has texels") };
        let [width, height] = texture.size.map(u64::from);
        let count = texture.format.channels() as u64 / if memory.pairs { 2 } else { 1 };
        let index = |lane: usize| {
            let [x, y, layer] = texel.at.map(|coordinate| self.get(coordinate)[lane]);
            let element = element.map_or(0, |element| self.get(element)[lane]);
            match x < width && y < height && element < count {
                true => layer
                    .saturating_mul(height * width * count)
                    .saturating_add((y * width + x) * count + element),
                false => u64::MAX,
            }
        };
        ((0..self.stamps.len()).map(index).collect(), count)
    }

    /// Turns a failed check into a fault that says where it happened.
    fn blame(
        &self,
        op: usize,
        request: &MemoryRequest,
        checked: AccessResult,
    ) -> Result<(), Fault> {
        let threads = self.kernel.threads as usize;
        checked.map_err(|(lane, cause)| Fault {
            cause,
            kernel: self.kernel.name.clone(),
            op,
            workgroup: self.workgroups.start + (lane / threads) as u64,
            thread: (lane % threads) as u32,
            memory: memory_name(self.kernel, request.memory),
            element: request.indices[lane].saturating_add(request.offset),
        })
    }
}
