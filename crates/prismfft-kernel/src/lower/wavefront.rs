//! Lowers a wavefront to three dispatches.
//!
//! The first clears the counters. In the second each workgroup runs one tile of one pass. Nothing
//! promises that the tiles which it waits for are running, so it may give up and leave its mark. The
//! third does the marked tiles in an order that needs no wait, and nearly always finds none.

use std::iter::zip;

use prismfft_plan::schedule::{Side, Wavefront};
use prismfft_plan::{Result, Schedule, Target};

use super::{Code, Context, pass, written};
use crate::Dispatch;
use crate::build::{Builder, Condition, Element, Index};
use crate::ir::{Memory, Op, Routine, Scalar, Space};
use crate::launches::MOST_IN_A_RUN;

/// The position of the counters among the memories.
const COUNTERS: u32 = 0;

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
    let kernel = |name: String, write: &dyn Fn(&Writer), runs_passes: bool| {
        let builder = Builder::default();
        write(&Writer { builder: &builder, wavefront, threads });
        let (ops, own) = builder.finish(vec![counters.clone()]);
        let code = match runs_passes {
            true => Code { ops, memories: memories.clone(), routines: routines.clone() },
            false => Code { ops, memories: own, routines: Vec::new() },
        };
        let kernel = code.kernel(name, threads, schedule, target)?;
        kernel.validate().map(|()| kernel)
    };
    let names = zip(wavefront.passes.clone(), passes).map(|(number, own)| pass::name(number, own));
    let clear = kernel(format!("pass{first}_clear"), &|writer| writer.clear(), false)?;
    let main = kernel(names.collect::<Vec<_>>().join("_"), &|writer| writer.advance(), true)?;
    let recover = kernel(format!("pass{first}_recover"), &|writer| writer.recover(), true)?;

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
    let (mut ops, memories) = written(context, &passes[number]);
    let positions = Vec::from_iter(memories.iter().map(|memory| merge(memory, shared)));
    ops.iter_mut()
        .filter_map(Op::memory_mut)
        .for_each(|memory| *memory = positions[*memory as usize]);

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

/// Writes the code that the passes do not have themselves.
struct Writer<'a> {
    builder: &'a Builder,
    wavefront: &'a Wavefront,
    threads: usize,
}

impl<'a> Writer<'a> {
    fn clear(&self) {
        let number = self.builder.workgroup() * self.threads + self.builder.thread(self.threads);
        let guard = number.is_below(self.wavefront.counter_count());
        Element { memory: COUNTERS, index: self.alarm() + number, guard }
            .store_index(self.builder.index(0));
    }

    fn advance(&self) {
        let (builder, &Wavefront { steps, lag, ring, ref tiles, .. }) =
            (self.builder, self.wavefront);
        let in_step = Vec::from_iter((0..tiles.len()).map(|pass| self.wavefront.turns(pass)));
        let (step, turn) = builder.workgroup().div_rem(in_step.iter().sum());
        let shares = shares(turn, &in_step);
        let chosen = |of_pass: &dyn Fn(usize) -> Index<'a>| {
            (1..tiles.len())
                .fold(of_pass(0), |others, pass| of_pass(pass).when(shares[pass].0, others))
        };
        let behind = chosen(&|pass| builder.index(pass * lag));
        builder.leave(step.less_than(behind) | !step.less_than(self.blocks() * steps + behind));

        let (block, own_step) =
            (step - behind).at_most(self.wavefront.most_blocks * steps - 1).div_rem(steps);
        let tile = |pass: usize| own_step * in_step[pass] + shares[pass].1;
        builder.leave(!chosen(&tile).less_than(chosen(&|pass| builder.index(tiles[pass]))));
        let (counters, last) = (self.counters(block), tiles.len() - 1);
        let (zero, freed) = (builder.index(0), ring.unwrap_or(0));
        // The first pass waits for the last one to have left its place in the ring.
        let is_free = if ring.is_some() { block.is_below(freed) } else { builder.always() };
        let awaited = chosen(&|pass| match pass {
            0 => zero.when(is_free, self.counters(block - freed) + last),
            _ => counters + (pass - 1),
        });
        let count = chosen(&|pass| match pass {
            0 => zero.when(is_free, builder.index(tiles[last])),
            _ => builder.index(tiles[pass - 1]),
        });
        let mark =
            chosen(&|pass| self.marks(block) + tiles[..pass].iter().sum::<usize>() + tile(pass));
        builder.wait(COUNTERS, [awaited, mark, self.alarm()], count);
        for (pass, &(is_own, _)) in shares.iter().enumerate() {
            builder.run(pass, block * tiles[pass] + tile(pass), is_own);
        }
        let is_awaited = if ring.is_some() { builder.always() } else { !shares[last].0 };
        builder.signal(COUNTERS, counters + chosen(&|pass| builder.index(pass)), is_awaited);
    }

    /// A workgroup takes one block, or all that have the same place in the ring.
    fn recover(&self) {
        let (builder, &Wavefront { ring, most_blocks, ref tiles, .. }) =
            (self.builder, self.wavefront);
        let is_set = |index| {
            !Element { memory: COUNTERS, index, guard: builder.always() }
                .load_index(u32::MAX as usize)
                .is(0)
        };
        builder.leave(!is_set(self.alarm()));
        let (rounds, count) =
            (ring.map_or(1, |ring| most_blocks.div_ceil(ring)), self.wavefront.block_tiles());
        let (round, turn) = builder.iteration(rounds * count).div_rem(count);
        let block = builder.workgroup() + round * ring.unwrap_or(0);
        let is_past = !block.less_than(self.blocks());
        builder.leave(ring.map_or(is_past, |ring| is_past | !builder.workgroup().is_below(ring)));
        let is_marked = is_set(self.marks(block) + turn);
        for (pass, (is_own, tile)) in shares(turn, tiles).into_iter().enumerate() {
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

    fn alarm(&self) -> Index<'a> {
        self.builder.offset(COUNTERS)
    }

    fn counters(&self, block: Index<'a>) -> Index<'a> {
        self.alarm() + 1 + block * self.wavefront.block_counters()
    }

    fn marks(&self, block: Index<'a>) -> Index<'a> {
        self.counters(block) + self.wavefront.tiles.len()
    }
}

/// For each pass, whether a turn is among its `counts` ones, and which of those it then is.
fn shares<'a>(turn: Index<'a>, counts: &[usize]) -> Vec<(Condition<'a>, Index<'a>)> {
    let share = |pass: usize| {
        let own = turn - counts[..pass].iter().sum::<usize>();
        (own.is_within(counts[pass]), own)
    };
    (0..counts.len()).map(share).collect()
}
