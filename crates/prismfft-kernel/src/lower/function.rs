//! Lowers a function for a caller's own kernel.
//!
//! It is the kernel of one workgroup whose thread `t` loads and stores the points `t + threads * j`
//! and binds nothing else. The printer turns those accesses into the argument and the result.

use prismfft_plan::{FunctionPlan, Result, Slot};

use super::context::Context;
use super::coords::TileCoords;
use super::dft::dft;
use super::tile::{TileDim, TileShape};
use crate::build::{Complex, Pointer};
use crate::ir::{Kernel, Scalar, Space};

/// Writes the code of a function.
pub fn lower_function(plan: &FunctionPlan) -> Result<Kernel> {
    let mut context = Context::new(plan.precision, plan.target.machine.banks, &[]);
    context.has_tables = false;
    write(&context, plan);
    let (ops, memories) = context.finish();
    let kernel = Kernel {
        name: plan.name.clone(),
        threads: plan.threads as u32,
        precision: plan.precision,
        wide_indices: false,
        native_f16: false,
        memories,
        callbacks: Vec::new(),
        parameters: Vec::new(),
        lengths: Vec::new(),
        ops,
        routines: Vec::new(),
    };
    kernel.validate().map(|()| kernel)
}

fn write<'b>(context: &'b Context, plan: &'b FunctionPlan) {
    let (builder, len, threads) = (&context.builder, plan.recipe.length(), plan.threads);
    let (thread, always) = (builder.thread(threads), builder.always());
    let place = |first| TileCoords { at: vec![thread + first], exists: always, is_active: always };
    let places = Vec::from_iter((0..len).step_by(threads).map(place));
    let element = |slot: Slot, place: &TileCoords<'b>| {
        let scalar = Scalar::Number(plan.precision.into());
        let memory = context.bound(Space::Slot(slot), scalar, true, slot.role.is_written());
        Pointer { memory, index: place.at[0], guard: always }
    };
    // An inverse is a forward transform between two conjugations.
    let directed = |x: Complex<'b>| if plan.is_inverse { x.conj() } else { x };

    let given =
        places.iter().map(|own| (own.clone(), directed(element(Slot::INPUT, own).load_pair())));
    let dims = vec![TileDim { len, load_stride: 1, store_stride: 1 }];
    let tile =
        TileShape { context, dims, threads, exchange: plan.exchange }.holding(given.collect());
    let results = dft(tile, 0, &plan.recipe).into_values(places.clone());
    // The next call may write to workgroup memory at once.
    context.release_workgroup_memory();
    for (place, result) in places.iter().zip(results) {
        element(Slot::OUTPUT, place).store_pair(directed(result));
    }
}
