//! Chains for complex and real DFTs over several axes.

use super::chain::{Chain, Data, in_sequence, shortlist};
use super::factorisations::{Factor, Factorisation};
use super::planner::Planner;
use super::{bluestein, four_step};
use crate::PrimeAlgorithm;
use crate::numbers::{divisors, largest_prime_factor};
use crate::schedule::{Affine, Map};

/// How many of the largest radices [`halving_early`] tries. Each adds to the time that planning
/// takes.
const HALVING_RADICES: usize = 3;

/// Whether a chain will run as it is built, or be transposed first.
#[derive(Clone, Copy)]
enum Usage {
    AsBuilt,
    Transposed,
}

/// Ways to compute a forward DFT over `axes`. If `data` is real, the first is the real axis.
pub fn forward(planner: &Planner, data: &Data, axes: &[usize]) -> Vec<Chain> {
    build(planner, data, axes, Usage::AsBuilt)
}

/// The transpose of a real [`forward`]: from the half spectrum of `real`, conjugated, to `real`.
pub fn to_real(planner: &Planner, real: &Data, axes: &[usize]) -> Vec<Chain> {
    build(planner, real, axes, Usage::Transposed).into_iter().map(Chain::transposed).collect()
}

fn build(planner: &Planner, data: &Data, axes: &[usize], usage: Usage) -> Vec<Chain> {
    let chip = planner.chip;
    let prime = |axis: usize| largest_prime_factor(data.shape[axis]);
    // A prime that fits a tile may still be better off in several passes, if it leaves room for too
    // few columns.
    let (one_column, coalesced) = (chip.tile_points, chip.tile_points / chip.coalesced_points());
    let most_points: &[usize] = match chip.choices.primes {
        Some(PrimeAlgorithm::MultiPassBluestein) => &[0],
        Some(_) => &[one_column],
        None => &[one_column, coalesced],
    };
    let axes_beyond = |&points: &usize| {
        let too_large =
            |&axis: &usize| prime(axis) > chip.largest_radix && chip.room_for(prime(axis)) > points;
        Vec::from_iter(axes.iter().copied().filter(too_large))
    };
    let mut axis_sets = Vec::from_iter(most_points.iter().map(axes_beyond));
    axis_sets.dedup();
    axis_sets
        .iter()
        .flat_map(|multi_pass| with_multi_pass(planner, data, axes, multi_pass, usage))
        .collect()
}

/// Takes each axis in `multi_pass` by Bluestein's algorithm over several passes, and the others
/// together.
fn with_multi_pass(
    planner: &Planner,
    data: &Data,
    axes: &[usize],
    multi_pass: &[usize],
    usage: Usage,
) -> Vec<Chain> {
    let spectrum = match axes.first() {
        Some(&axis) if !data.complex => data.resized(axis, data.shape[axis] / 2 + 1, true),
        _ => data.clone(),
    };
    let packed: Vec<usize> =
        axes.iter().copied().filter(|axis| !multi_pass.contains(axis)).collect();
    let real_axis = multi_pass.first().copied().filter(|&axis| !data.complex && axis == axes[0]);

    let mut chains = match real_axis {
        Some(axis) => real_bluestein(planner, data, axis, usage),
        None => vec![Chain::default()],
    };
    if !packed.is_empty() || multi_pass.is_empty() {
        let from = if real_axis.is_some() { &spectrum } else { data };
        chains = in_sequence(chains, factored(planner, from, &packed));
    }
    for &axis in multi_pass.iter().filter(|&&axis| Some(axis) != real_axis) {
        chains =
            in_sequence(chains, bluestein::chains(planner, &spectrum, axis, spectrum.shape[axis]));
    }
    chains
}

/// A real axis by Bluestein's algorithm: at half its length if that is even.
fn real_bluestein(planner: &Planner, real: &Data, axis: usize, usage: Usage) -> Vec<Chain> {
    let len = real.shape[axis];
    let spectrum = real.resized(axis, len / 2 + 1, true);
    if !len.is_multiple_of(2) {
        // Half of the bins need a shorter convolution, but a longer one may have better factors.
        let ways =
            [(len / 2 + 1, Map::Half { axis }), (len, Map::Hermitian { axis, len, period: 1 })];
        let chains = ways.into_iter().flat_map(|(bins, map)| {
            let (spectrum, maps) = (&spectrum, [map]);
            let chains = bluestein::chains(planner, real, axis, bins).into_iter();
            chains.map(move |chain| chain.storing(spectrum, &maps))
        });
        return chains.collect();
    }
    let packed = real.resized(axis, len / 2, true);
    let [re, im] = [0, 1].map(|start| Affine { start, step: 2 });
    let pack = [Map::Parts { axis, len, re: Some(re), im }];
    // Only a load can bring bins k and N/2 - k together, so the split needs a pass after it.
    let finish = |chain: Chain| match usage {
        Usage::Transposed => chain.storing(&spectrum, &[Map::RealMerge { axis, len }]),
        Usage::AsBuilt => {
            let copy = factored(planner, &spectrum, &[]).remove(0);
            chain.then(copy.loading(&packed, &[Map::RealSplit { axis, len }]))
        }
    };
    let halves = bluestein::chains(planner, &packed, axis, len / 2).into_iter();
    halves.map(|chain| finish(chain.loading(real, &pack))).collect()
}

/// Ways to compute a forward DFT whose every prime factor fits on chip.
pub fn factored(planner: &Planner, data: &Data, axes: &[usize]) -> Vec<Chain> {
    let whole = |&axis: &usize| Factor { axis, len: data.shape[axis] };
    let factors: Vec<Factor> = axes.iter().map(whole).collect();
    let mut factorisations = planner.factorisations(&factors, !data.complex);
    if !data.complex {
        let halved: Vec<Factorisation> = factorisations
            .iter()
            .flat_map(|factorisation| halving_early(planner, factorisation, data))
            .collect();
        factorisations.splice(0..0, halved);
    }
    shortlist(
        factorisations.iter().map(|factorisation| four_step::chain(data, factorisation)).collect(),
    )
}

/// Variants of a factorisation whose first pass is just an odd real axis. They make one butterfly a
/// factor of its own, so that the conjugate half is dropped after the first stage rather than the
/// last.
fn halving_early(
    planner: &Planner,
    factorisation: &Factorisation,
    data: &Data,
) -> Vec<Factorisation> {
    let &[Factor { axis, len }] = &factorisation.passes[0][..] else { return vec![] };
    if len != data.shape[axis] || len.is_multiple_of(2) {
        return vec![];
    }
    let split = |radix: usize| {
        let mut factorisation = factorisation.clone();
        factorisation.passes[0] =
            vec![Factor { axis, len: radix }, Factor { axis, len: len / radix }];
        factorisation
    };
    let radices = divisors(len, planner.chip.largest_radix).into_iter().rev();
    radices.filter(|&radix| 1 < radix && radix < len).take(HALVING_RADICES).map(split).collect()
}
