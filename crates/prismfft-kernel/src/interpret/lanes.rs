//! Runs the operations for a few workgroups at once.

use std::cmp::Ordering;
use std::ops::Range;
use std::{array, mem};

use prismfft_plan::Precision;
use rustc_hash::FxHashMap;

use super::Fault;
use super::memories::{Checked, Memories, Request};
use super::order::Queue;
use super::races::{Stamp, stamp};
use super::registers::Allocation;
use crate::ir::{Address, BinaryOp, Kernel, Op, Parameters, Space, Texel, Type, Value, Wait};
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

    /// Returns whether the workgroup goes on.
    fn collective(
        &mut self,
        position: usize,
        memories: &mut Memories,
        queue: &mut Queue,
    ) -> Result<bool, Fault> {
        let (workgroup, uniform) = (self.workgroups.start, |value: Value| self.get(value)[0]);
        let mut add = |memory: u32, element: u64, amount: u32| {
            let request = Request {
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
                    // A device might have gone on before the last of these signals.
                    Ordering::Greater => {}
                    Ordering::Less if queue.is_patient => {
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

    /// Returns whether the workgroups go on.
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
                        let request = Request { offset, ..self.texel_request(texel, &indices) };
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

    fn request(&self, address: Address) -> Request<'_> {
        Request {
            memory: address.memory as usize,
            indices: self.get(address.index),
            offset: address.offset,
            guards: address.guard.map(|guard| self.get(guard)),
            stamps: &self.stamps,
        }
    }

    fn texel_request<'r>(&'r self, texel: Texel, indices: &'r [u64]) -> Request<'r> {
        let guards = texel.guard.map(|guard| self.get(guard));
        Request { memory: texel.memory as usize, indices, offset: 0, guards, stamps: &self.stamps }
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

    fn blame(&self, op: usize, request: &Request, checked: Checked) -> Result<(), Fault> {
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

    /// Runs an operation that touches no memory.
    ///
    /// Computing in f64 and then rounding to f32 gives the correctly rounded f32 sum or product.
    fn compute(&self, value: Value, results: &mut [Vec<u64>], round: impl Fn(f64) -> f64) {
        let (out, float) = (&mut results[0][..], f64::from_bits);
        let threads = self.kernel.threads as usize;
        match self.kernel.ops[value.0 as usize] {
            Op::Integer(constant) => out.fill(constant & self.integer_mask()),
            Op::Float(bits) => out.fill(round(float(bits)).to_bits()),
            Op::Iteration(_) => out.fill(self.iteration.into()),
            Op::Total(a) => match self.totals.get(&value) {
                Some(total) => {
                    map(out, [total, self.get(a)], |[t, a]| round(float(t) + float(a)).to_bits());
                }
                None => out.copy_from_slice(self.get(a)),
            },
            Op::Items => out.fill(self.parameters.items.into()),
            Op::FirstItem => out.fill(self.parameters.first_item.into()),
            Op::Offset(memory) => out.fill(self.parameters.offsets[memory as usize].into()),
            Op::Parameter(number) => {
                let position = self.kernel.parameters.iter().position(|&own| own == number);
                out.fill(
                    round(self.parameters.values[position.expect("the kernel is valid")]).to_bits(),
                );
            }
            Op::Length(number) => {
                let position = self.kernel.lengths.iter().position(|&own| own == number);
                out.fill(self.parameters.lengths[position.expect("the kernel is valid")].into());
            }
            Op::ToFloat(a) => self.map(out, [a], |[a]| round(a as f64).to_bits()),
            Op::Thread => {
                let numbers = (0..threads as u64).cycle();
                out.iter_mut().zip(numbers).for_each(|(lane, thread)| *lane = thread);
            }
            Op::Workgroup => {
                let workgroups = out.chunks_mut(threads).zip(self.first_group..);
                workgroups.for_each(|(lanes, workgroup)| lanes.fill(workgroup));
            }
            Op::Part(pair, part) => out.copy_from_slice(self.part(pair, part.into())),
            Op::Negate(a) => self.map(out, [a], |[a]| (-float(a)).to_bits()),
            Op::Function(function, a) => {
                self.map(out, [a], |[a]| round(function.of(float(a))).to_bits())
            }
            Op::Not(a) => self.map(out, [a], |[a]| a ^ 1),
            Op::Select(test, a, b) => {
                for (part, out) in results.iter_mut().enumerate() {
                    let operands = [self.get(test), self.part(a, part), self.part(b, part)];
                    map(out, operands, |[test, a, b]| if test != 0 { a } else { b });
                }
            }
            // Unfused, as on the least accurate device.
            Op::MulAdd(a, b, c) => self.map(out, [a, b, c], |[a, b, c]| {
                round(round(float(a) * float(b)) + float(c)).to_bits()
            }),
            Op::Binary(op, a, b) if self.allocation.types[a.0 as usize] == Type::Float => {
                let bits = |exact| round(exact).to_bits();
                match op {
                    BinaryOp::Add => self.map(out, [a, b], |[a, b]| bits(float(a) + float(b))),
                    BinaryOp::Subtract => self.map(out, [a, b], |[a, b]| bits(float(a) - float(b))),
                    BinaryOp::Multiply => self.map(out, [a, b], |[a, b]| bits(float(a) * float(b))),
                    BinaryOp::Less => self.map(out, [a, b], |[a, b]| (float(a) < float(b)).into()),
                    BinaryOp::Equal => {
                        self.map(out, [a, b], |[a, b]| (float(a) == float(b)).into())
                    }
                    BinaryOp::Divide => self.map(out, [a, b], |[a, b]| bits(float(a) / float(b))),
                    BinaryOp::Minimum => {
                        self.map(out, [a, b], |[a, b]| bits(float(a).min(float(b))))
                    }
                    _ => unreachable!("{op:?} is not defined on floats"),
                }
            }
            Op::Binary(op, a, b) => self.compute_integers(op, [a, b], out),
            Op::Coordinates(..) | Op::Call(_) => unreachable!("source text is not interpreted"),
            Op::Leave(_) | Op::Run(..) | Op::Await(_) | Op::Signal(..) => {
                unreachable!("these are collective")
            }
            Op::Load(_) | Op::Store(..) | Op::LoadTexel(..) | Op::StoreTexel(..) | Op::Barrier => {
                unreachable!("these touch memory")
            }
        }
    }

    fn compute_integers(&self, op: BinaryOp, operands: [Value; 2], out: &mut [u64]) {
        let mask = self.integer_mask();
        match op {
            BinaryOp::Add => self.map(out, operands, |[a, b]| a.wrapping_add(b) & mask),
            BinaryOp::Subtract => self.map(out, operands, |[a, b]| a.wrapping_sub(b) & mask),
            BinaryOp::Multiply => self.map(out, operands, |[a, b]| a.wrapping_mul(b) & mask),
            BinaryOp::Divide => self.map(out, operands, |[a, b]| a / b),
            BinaryOp::Remainder => self.map(out, operands, |[a, b]| a % b),
            BinaryOp::Minimum => self.map(out, operands, |[a, b]| a.min(b)),
            BinaryOp::Less => self.map(out, operands, |[a, b]| (a < b).into()),
            BinaryOp::Equal => self.map(out, operands, |[a, b]| (a == b).into()),
            BinaryOp::And => self.map(out, operands, |[a, b]| a & b),
            BinaryOp::Or => self.map(out, operands, |[a, b]| a | b),
        }
    }

    fn integer_mask(&self) -> u64 {
        if self.kernel.wide_indices { u64::MAX } else { u32::MAX.into() }
    }

    fn map<const N: usize>(
        &self,
        out: &mut [u64],
        operands: [Value; N],
        function: impl Fn([u64; N]) -> u64,
    ) {
        map(out, operands.map(|operand| self.get(operand)), function);
    }
}

fn map<const N: usize>(out: &mut [u64], operands: [&[u64]; N], function: impl Fn([u64; N]) -> u64) {
    // Cutting the operands to one length lets the loop run on vectors, with no bounds checks.
    let operands: [_; N] = array::from_fn(|operand| &operands[operand][..out.len()]);
    for (lane, result) in out.iter_mut().enumerate() {
        *result = function(array::from_fn(|operand| operands[operand][lane]));
    }
}
