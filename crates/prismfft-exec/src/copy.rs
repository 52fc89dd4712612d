//! A program that only copies: a lower bound on the time of any transform of the same data.

use prismfft_kernel::ir::{Address, BinaryOp, Kernel, Memory, Op, Scalar, Space, Value};
use prismfft_kernel::{Dispatch, Program};
use prismfft_plan::{Footprint, Number, Precision, Slot, Target};

/// What every device allows in a workgroup.
const THREADS: u64 = 256;

/// Loads that each thread has in flight, enough to hide the latency of memory.
const PAIRS_PER_THREAD: u64 = 8;

const PAIR_BYTES: u64 = 8;

/// Copies pairs of f32, each one an item, from the input to the output.
pub fn copy_program(pairs: u64, target: &Target) -> Program {
    let limits = &target.limits;
    let footprint = Footprint { offset: 0, item_bytes: PAIR_BYTES, stride: PAIR_BYTES };
    let items_per_tile = THREADS * PAIRS_PER_THREAD;
    let dispatch = Dispatch::new(kernel(), items_per_tile, 1);
    Program {
        dispatches: vec![Dispatch { passes: vec!["copy".into()], ..dispatch }],
        ring_items: u64::MAX,
        items: pairs,
        items_per_batch_index: 1,
        prologue: 0,
        footprints: [(Slot::INPUT, footprint), (Slot::OUTPUT, footprint)].into_iter().collect(),
        lengths: Default::default(),
        scratch: vec![],
        constants: vec![],
        precision: Precision::F32,
        limits: limits.clone(),
    }
}

fn kernel() -> Kernel {
    let mut ops = Vec::new();
    let mut push = |op| {
        ops.push(op);
        Value(ops.len() as u32 - 1)
    };
    let [group, thread, items] = [Op::Workgroup, Op::Thread, Op::Items].map(&mut push);
    let tile = push(Op::Integer(THREADS * PAIRS_PER_THREAD));
    let tile_start = push(Op::Binary(BinaryOp::Multiply, group, tile));
    let first = push(Op::Binary(BinaryOp::Add, tile_start, thread));
    let [from, to] = [0, 1].map(|memory| {
        let offset = push(Op::Offset(memory));
        push(Op::Binary(BinaryOp::Add, first, offset))
    });
    let mut stores = Vec::new();
    for offset in (0..PAIRS_PER_THREAD).map(|step| step * THREADS) {
        let distance = push(Op::Integer(offset));
        let item = push(Op::Binary(BinaryOp::Add, first, distance));
        let guard = Some(push(Op::Binary(BinaryOp::Less, item, items)));
        let pair = push(Op::Load(Address { memory: 0, index: from, offset, guard }));
        stores.push((Address { memory: 1, index: to, offset, guard }, pair));
    }
    for (address, pair) in stores {
        let [re, im] = [0, 1].map(|part| push(Op::Part(pair, part)));
        push(Op::Store(address, re, Some(im)));
    }
    let memory = |slot| Memory {
        space: Space::Slot(slot),
        scalar: Scalar::Number(Number::F32),
        pairs: true,
        writable: slot == Slot::OUTPUT,
        segments: None,
    };
    Kernel {
        name: "copy_pairs".into(),
        threads: THREADS as u32,
        precision: Precision::F32,
        wide_indices: false,
        native_f16: false,
        memories: vec![memory(Slot::INPUT), memory(Slot::OUTPUT)],
        parameters: vec![],
        lengths: vec![],
        callbacks: vec![],
        ops,
        routines: vec![],
    }
}
