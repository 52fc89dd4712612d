//! Lowers a wavefront to three dispatches.
//!
//! The first clears the counters. In the second each workgroup runs one tile of one pass. Nothing
//! promises that the tiles which it waits for are running, so it may give up and leave its mark.
//! The third does the marked tiles in an order that needs no wait, and nearly always finds none.

use std::iter::zip;

use prismfft_plan::schedule::{Side, Wavefront};
use prismfft_plan::{Result, Schedule, Target};

use super::assemble::KernelCode;
use super::context::Context;
use super::pass;
use crate::Dispatch;
use crate::build::{Builder, Condition, Index, Pointer};
use crate::ir::{Memory, Op, Routine, Scalar, Space};
use crate::launches::MOST_IN_A_RUN;

/// The position of the counters among the memories.
const COUNTERS: u32 = 0;

/// The dispatches that clear, run and recover.
pub fn dispatches(
    schedule: &Schedule,
    wavefront: &Wavefront,
    target: &Target,
) -> Result<Vec<Dispatch>> {
    let passes = &schedule.passes[wavefront.passes.clone()];
    let (first, threads) = (wavefront.passes.start, passes[0].tiling.threads);
    let space = Space::Slot(wavefront.counters);
    let counters =
        Memory { space, scalar: Scalar::U32, pairs: false, writable: true, segments: None };
    let mut memories = vec![counters.clone()];
    let routines = Vec::from_iter(
        (0..passes.len())
            .map(|number| routine(schedule, (wavefront, number), target, &mut memories)),
    );
    let kernel = |name: String, write: &dyn Fn(&Coordinator), runs_passes: bool| {
        let builder = Builder::default();
        write(&Coordinator { builder: &builder, wavefront, threads });
        let (ops, own) = builder.finish(vec![counters.clone()]);
        let code = match runs_passes {
            true => KernelCode { ops, memories: memories.clone(), routines: routines.clone() },
            false => KernelCode { ops, memories: own, routines: Vec::new() },
        };
        let kernel = code.kernel(name, threads, schedule, target)?;
        kernel.validate().map(|()| kernel)
    };
    let names = zip(wavefront.passes.clone(), passes).map(|(number, own)| pass::name(number, own));
    let clear = kernel(format!("pass{first}_clear"), &|coordinator| coordinator.clear(), false)?;
    let main =
        kernel(names.collect::<Vec<_>>().join("_"), &|coordinator| coordinator.run_tile(), true)?;
    let recover =
        kernel(format!("pass{first}_recover"), &|coordinator| coordinator.recover(), true)?;

    let [items, blocks, steps, step_groups] = [
        wavefront.items_per_block(),
        wavefront.blocks_per_item,
        wavefront.steps,
        wavefront.step_groups(),
    ]
    .map(|n| n as u64);
    let bytes = main.workgroup_bytes();
    let summary = |(number, pass)| match number {
        0 => format!("{pass}; {bytes} bytes of workgroup memory"),
        _ => format!("{pass}; in the launch of the pass before"),
    };
    Ok(vec![
        Dispatch::new(clear, MOST_IN_A_RUN, wavefront.counter_count().div_ceil(threads) as u64),
        Dispatch {
            passes: passes.iter().enumerate().map(summary).collect(),
            idle_groups: ((passes.len() - 1) * wavefront.lag) as u64 * step_groups,
            most_items: wavefront.most_blocks as u64 / blocks * items,
            ..Dispatch::new(main, items, blocks * steps * step_groups)
        },
        match wavefront.ring {
            Some(ring) => Dispatch::new(recover, MOST_IN_A_RUN, ring as u64),
            None => Dispatch::new(recover, items, blocks),
        },
    ])
}

/// Lowers one of the passes, and adds its memories to those of the others.
fn routine(
    schedule: &Schedule,
    (wavefront, number): (&Wavefront, usize),
    target: &Target,
    shared: &mut Vec<Memory>,
) -> Routine {
    let passes = &schedule.passes[wavefront.passes.clone()];
    let mut context = Context::new(schedule.precision, target.machine.banks, passes);
    context.wavefront = Some((wavefront.clone(), number));
    let (mut ops, memories) = pass::code(context, &passes[number]);
    let positions = Vec::from_iter(memories.iter().map(|memory| merge(memory, shared)));
    ops.iter_mut()
        .filter_map(Op::memory_mut)
        .for_each(|memory| *memory = positions[*memory as usize]);

    // What no later pass loads need not stay in the cache.
    let mut streamed = Vec::new();
    for (memory, &position) in zip(&memories, &positions) {
        let Space::Slot(slot) = memory.space else { continue };
        let is_stored = passes.iter().any(|pass| pass.touches(Side::Store, slot));
        let is_loaded_later =
            passes[number + 1..].iter().any(|pass| pass.touches(Side::Load, slot));
        // What all items share, such as a filter, is wanted again.
        let is_own = schedule.footprints[slot].is_some_and(|footprint| footprint.stride > 0);
        if is_own && !is_loaded_later && wavefront.streams[number][usize::from(is_stored)] {
            streamed.push((if is_stored { Side::Store } else { Side::Load }, position));
        }
    }
    Routine { ops, streamed }
}

/// The position of a memory among the shared ones, which grow to cover it.
fn merge(memory: &Memory, shared: &mut Vec<Memory>) -> u32 {
    for (position, own) in (0..).zip(shared.iter_mut()) {
        match (&mut own.space, &memory.space) {
            (Space::Workgroup { len }, Space::Workgroup { len: wanted }) => *len = *wanted.max(len),
            (space, wanted) if space == wanted => own.writable |= memory.writable,
            _ => continue,
        }
        return position;
    }
    shared.push(memory.clone());
    shared.len() as u32 - 1
}

/// Writes the code around the passes: which tile a workgroup runs, and what it waits for.
///
/// The counters start with the alarm. Each block then has a count of finished tiles for each pass,
/// and a mark for each tile.
struct Coordinator<'a> {
    builder: &'a Builder,
    wavefront: &'a Wavefront,
    threads: usize,
}

impl<'a> Coordinator<'a> {
    /// Sets every counter to zero.
    fn clear(&self) {
        let number = self.builder.workgroup() * self.threads + self.builder.thread(self.threads);
        let guard = number.is_below(self.wavefront.counter_count());
        Pointer { memory: COUNTERS, index: self.alarm() + number, guard }
            .store_index(self.builder.index(0));
    }

    /// Finds this workgroup's pass and tile, waits for its data, runs it, and counts it as
    /// finished.
    fn run_tile(&self) {
        let (builder, &Wavefront { steps, lag, ring, ref tiles, .. }) =
            (self.builder, self.wavefront);
        let in_step =
            Vec::from_iter((0..tiles.len()).map(|pass| self.wavefront.groups_in_step(pass)));
        let (step, number) = builder.workgroup().div_rem(in_step.iter().sum());
        let assigned = assign(number, &in_step);
        let of_own_pass = |of_pass: &dyn Fn(usize) -> Index<'a>| {
            (1..tiles.len())
                .fold(of_pass(0), |others, pass| of_pass(pass).when(assigned[pass].0, others))
        };

        // Each pass starts `lag` steps after the one before. Outside its own steps it is idle.
        let delay = of_own_pass(&|pass| builder.index(pass * lag));
        builder.leave(step.less_than(delay) | !step.less_than(self.blocks() * steps + delay));

        let (block, own_step) =
            (step - delay).at_most(self.wavefront.most_blocks * steps - 1).div_rem(steps);
        let tile = |pass: usize| own_step * in_step[pass] + assigned[pass].1;
        builder
            .leave(!of_own_pass(&tile).less_than(of_own_pass(&|pass| builder.index(tiles[pass]))));

        // A tile waits until the pass before has finished every tile of its block.
        let (counters, last) = (self.counters(block), tiles.len() - 1);
        let (zero, ring_blocks) = (builder.index(0), ring.unwrap_or(0));
        // The first pass waits only in a ring: for the last pass to finish the block that had its
        // place.
        let has_no_predecessor =
            if ring.is_some() { block.is_below(ring_blocks) } else { builder.always() };
        let awaited = of_own_pass(&|pass| match pass {
            0 => zero.when(has_no_predecessor, self.counters(block - ring_blocks) + last),
            _ => counters + (pass - 1),
        });
        let count = of_own_pass(&|pass| match pass {
            0 => zero.when(has_no_predecessor, builder.index(tiles[last])),
            _ => builder.index(tiles[pass - 1]),
        });
        let mark = of_own_pass(&|pass| {
            self.marks(block) + tiles[..pass].iter().sum::<usize>() + tile(pass)
        });
        builder.wait(COUNTERS, [awaited, mark, self.alarm()], count);

        for (pass, &(is_own, _)) in assigned.iter().enumerate() {
            builder.run(pass, block * tiles[pass] + tile(pass), is_own);
        }
        // Without a ring, nothing waits for the last pass.
        let is_awaited = if ring.is_some() { builder.always() } else { !assigned[last].0 };
        builder.signal(COUNTERS, counters + of_own_pass(&|pass| builder.index(pass)), is_awaited);
    }

    /// Runs the marked tiles in order. A workgroup takes one block, or all that share a place in
    /// the ring.
    fn recover(&self) {
        let (builder, &Wavefront { ring, most_blocks, ref tiles, .. }) =
            (self.builder, self.wavefront);
        let is_set = |index| {
            !Pointer { memory: COUNTERS, index, guard: builder.always() }
                .load_index(u32::MAX as usize)
                .is(0)
        };
        builder.leave(!is_set(self.alarm()));
        let (rounds, count) =
            (ring.map_or(1, |ring| most_blocks.div_ceil(ring)), self.wavefront.block_tiles());
        let (round, number) = builder.iteration(rounds * count).div_rem(count);
        let block = builder.workgroup() + round * ring.unwrap_or(0);
        // Without a ring there is one round.
        let is_past = !block.less_than(self.blocks());
        builder.leave(ring.map_or(is_past, |ring| is_past | !builder.workgroup().is_below(ring)));
        let is_marked = is_set(self.marks(block) + number);
        for (pass, (is_own, tile)) in assign(number, tiles).into_iter().enumerate() {
            builder.run(pass, block * tiles[pass] + tile, is_own & is_marked);
        }
        builder.barrier();
    }

    /// The blocks of this run.
    fn blocks(&self) -> Index<'a> {
        let (items, width) = (self.builder.items(), self.wavefront.items_per_block());
        ((items + (width - 1)).div_rem(width).0 * self.wavefront.blocks_per_item)
            .at_most(self.wavefront.most_blocks)
    }

    /// The counter that is set once any tile gives up.
    fn alarm(&self) -> Index<'a> {
        self.builder.offset(COUNTERS)
    }

    /// The first of a block's counts of finished tiles.
    fn counters(&self, block: Index<'a>) -> Index<'a> {
        self.alarm() + 1 + block * self.wavefront.block_counters()
    }

    /// The first of a block's marks.
    fn marks(&self, block: Index<'a>) -> Index<'a> {
        self.counters(block) + self.wavefront.tiles.len()
    }
}

/// Divides the numbers from 0 on among the passes, `counts` for each. Gives for each pass whether
/// `number` is one of its own, and which.
fn assign<'a>(number: Index<'a>, counts: &[usize]) -> Vec<(Condition<'a>, Index<'a>)> {
    let share = |pass: usize| {
        let own = number - counts[..pass].iter().sum::<usize>();
        (own.is_within(counts[pass]), own)
    };
    (0..counts.len()).map(share).collect()
}
