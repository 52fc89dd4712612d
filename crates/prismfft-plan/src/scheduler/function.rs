//! Chooses how a shader function transforms the points that its caller's threads hold.
//!
//! Memory and threads are the caller's, so the choice goes by the instructions of a thread. If the
//! first radix divides the number of points in a thread, those are already the inputs of its
//! butterflies. Any other radix costs an exchange more, and the same holds for the last.

use super::chip::Chip;
use super::exchanges::{bytes_for_each, padded_points};
use super::recipes::{RADIX_CAPS, radices, recipes};
use super::registers::REGISTER_BYTES;
use super::stage::{Stage, most_points};
use super::stages::recipe_stages;
use super::weights::Weights;
use super::workgroup::SPARE_REGISTERS;
use crate::numbers::divisors;
use crate::schedule::{Exchange, Recipe};
use crate::{Choices, Error, Precision, Result, Target};

/// A function has no tables, and computes each root in about so many instructions.
const ROOT_INSTRUCTIONS: f64 = 24.0;
/// A write and a read of a point, with its share of the indices.
const EXCHANGE_INSTRUCTIONS: f64 = 6.0;
/// More threads on a core hide no more waits.
const AMPLE_CORE_THREADS: usize = 1024;
/// Each slice of an exchange repeats its code and its barriers.
const MOST_SLICES: usize = 32;
/// Room for a few points beside their padding.
const LEAST_WORKGROUP_BYTES: usize = 256;

/// The recipe and the exchange for `len` points on `threads`.
pub fn function(
    len: usize,
    threads: usize,
    precision: Precision,
    target: &Target,
) -> Result<(Recipe, Exchange)> {
    let chip = Chip::new(target, precision, Choices::default());
    let cost = |recipe: &Recipe| instructions(recipe, threads);
    let recipe = candidates(&chip, len, len / threads).min_by(|a, b| cost(a).total_cmp(&cost(b)));
    let recipe = recipe.expect("every length has a recipe without Rader's order");
    let exchange = exchange(&chip, &recipe_stages(&recipe), threads)?;
    Ok((recipe, exchange))
}

/// The usual recipes, and those that start and end on the points that a thread holds.
fn candidates(chip: &Chip, len: usize, held: usize) -> impl Iterator<Item = Recipe> {
    let ends = divisors(held, chip.largest_radix);
    let mut found = Vec::new();
    for cap in RADIX_CAPS.map(|cap| cap.min(chip.largest_radix)) {
        found.extend(recipes(chip, len, len, cap));
        for (&first, &last) in ends.iter().flat_map(|a| ends.iter().map(move |b| (a, b))) {
            if chip.is_smooth(len) && len.is_multiple_of(first * last) {
                let all = [vec![first], radices(len / (first * last), cap), vec![last]].concat();
                found.push(Recipe::Stockham(all.into_iter().filter(|&radix| radix > 1).collect()));
            }
        }
    }
    // Rader's order would need a table.
    found
        .into_iter()
        .filter(|recipe| recipe_stages(recipe).iter().all(|stage| !stage.permutes_reads))
}

/// About the instructions of one thread, with each barrier counted as its latency.
fn instructions(recipe: &Recipe, threads: usize) -> f64 {
    let (stages, held) = (recipe_stages(recipe), recipe.length() / threads);
    let in_stage = |stage: &Stage| {
        let own = stage.arithmetic + ROOT_INSTRUCTIONS * stage.lookups + Weights::FITTED.group;
        stage.groups.div_ceil(threads) as f64 * (own + EXCHANGE_INSTRUCTIONS * stage.width as f64)
    };
    let ends = stages.first().into_iter().chain(stages.last());
    let misfits = ends.filter(|stage| !held.is_multiple_of(stage.width)).count();
    let exchange = EXCHANGE_INSTRUCTIONS * held as f64 + Weights::FITTED.barrier_latency;
    stages.iter().map(in_stage).sum::<f64>()
        + Weights::FITTED.barrier_latency * stages.len() as f64
        + exchange * misfits as f64
}

/// It takes no more memory than leaves a core room for all the workgroups that it could run.
fn exchange(chip: &Chip, stages: &[Stage], threads: usize) -> Result<Exchange> {
    let Target { limits, machine } = chip.target;
    let points = most_points(stages);
    let whole = padded_points(points, false) * chip.point_bytes();
    let least = (whole / 2 / MOST_SLICES).max(LEAST_WORKGROUP_BYTES);
    Error::check_limit("bytes of workgroup memory", least as u128, limits.workgroup_bytes as u128)?;

    let for_points = points.div_ceil(threads) * chip.point_bytes() / REGISTER_BYTES;
    // Temporaries are taken to need half as many again.
    let registers = for_points + for_points / 2 + SPARE_REGISTERS;
    let core_threads = (machine.core_registers / registers).min(AMPLE_CORE_THREADS);
    let resident = (core_threads / threads.next_multiple_of(machine.subgroup_size)).max(1);
    let share = bytes_for_each(machine.core_workgroup_bytes, resident);
    let bytes = share.max(least).min(limits.workgroup_bytes);
    Ok(Exchange { by_parts: whole > bytes, bytes })
}
