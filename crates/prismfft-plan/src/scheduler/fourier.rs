//! Chains for complex and real DFTs over several axes.

use super::chain::{Chain, Data, in_sequence, shortlist};
use super::factorisations::{Factor, Factorisation};
use super::{Planner, bluestein, four_step};
use crate::PrimeAlgorithm;
use crate::numbers::{divisors, largest_prime_factor};
use crate::schedule::{Line, Map};

/// Whether a chain will run as it is built, or be transposed first.
#[derive(Clone, Copy)]
enum Use {
    AsBuilt,
    Transposed,
}

/// Ways to compute a forward DFT over `axes`. If `data` is real, the first is the real axis.
pub fn forward(planner: &Planner, data: &Data, axes: &[usize]) -> Vec<Chain> {
    build(planner, data, axes, Use::AsBuilt)
}

/// The transpose of a real [`forward`]: from the half spectrum of `real`, conjugated, to `real`.
pub fn to_real(planner: &Planner, real: &Data, axes: &[usize]) -> Vec<Chain> {
    build(planner, real, axes, Use::Transposed).into_iter().map(Chain::transposed).collect()
}

fn build(planner: &Planner, data: &Data, axes: &[usize], usage: Use) -> Vec<Chain> {
    let chip = planner.chip;
    let prime = |axis: usize| largest_prime_factor(data.shape[axis]);
    let mut spread_sets: Vec<Vec<usize>> = Vec::new();
    // A prime that fits on chip may still be better spread over passes, if its tile is too narrow.
    for points in [chip.tile_points, chip.tile_points / chip.coalesced_points(), 0] {
        let too_large =
            |&axis: &usize| prime(axis) > chip.largest_radix && chip.room_for(prime(axis)) > points;
        spread_sets.push(axes.iter().copied().filter(too_large).collect());
    }
    match chip.choices.primes {
        Some(PrimeAlgorithm::MultiPassBluestein) => drop(spread_sets.drain(..2)),
        Some(_) => spread_sets.truncate(1),
        None => spread_sets.truncate(2),
    }
    spread_sets.dedup();
    spread_sets.iter().flat_map(|spread| with_spread(planner, data, axes, spread, usage)).collect()
}

/// Takes the axes in `spread` by Bluestein's algorithm and packs the others together.
fn with_spread(
    planner: &Planner,
    data: &Data,
    axes: &[usize],
    spread: &[usize],
    usage: Use,
) -> Vec<Chain> {
    let spectrum = match axes.first() {
        Some(&axis) if !data.complex => data.resized(axis, data.shape[axis] / 2 + 1, true),
        _ => data.clone(),
    };
    let packed: Vec<usize> = axes.iter().copied().filter(|axis| !spread.contains(axis)).collect();
    let real_spread = spread.first().copied().filter(|&axis| !data.complex && axis == axes[0]);

    let mut chains = match real_spread {
        Some(axis) => real_bluestein(planner, data, axis, usage),
        None => vec![Chain::default()],
    };
    if !packed.is_empty() || spread.is_empty() {
        let from = if real_spread.is_some() { &spectrum } else { data };
        chains = in_sequence(chains, factored(planner, from, &packed));
    }
    for &axis in spread.iter().filter(|&&axis| Some(axis) != real_spread) {
        chains =
            in_sequence(chains, bluestein::chains(planner, &spectrum, axis, spectrum.shape[axis]));
    }
    chains
}

/// A real axis by Bluestein's algorithm: at half its length if that is even.
fn real_bluestein(planner: &Planner, real: &Data, axis: usize, usage: Use) -> Vec<Chain> {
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
    let [re, im] = [0, 1].map(|start| Line { start, step: 2 });
    let pack = [Map::Parts { axis, len, re: Some(re), im }];
    // Only a load can bring bins k and N/2 - k together, so the split needs a pass after it.
    let finish = |chain: Chain| match usage {
        Use::Transposed => chain.storing(&spectrum, &[Map::RealMerge { axis, len }]),
        Use::AsBuilt => {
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

/// Variants of a factorisation whose first pass is just an odd real axis. They make one butterfly a factor of
/// its own, so that the conjugate half is dropped after the first stage rather than the last.
fn halving_early(
    planner: &Planner,
    factorisation: &Factorisation,
    data: &Data,
) -> Vec<Factorisation> {
    const VARIANTS: usize = 3;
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
    radices.filter(|&radix| 1 < radix && radix < len).take(VARIANTS).map(split).collect()
}
