//! Packs the factors of the transformed axes into passes.
//!
//! The axes are laid end to end and divided into runs that fit on chip, so a pass may finish one axis,
//! take others whole and start the next. 64x64x64 can be factorised as `64 8 | 8 64`.

use super::chain::SHORTLIST;
use super::chip::Chip;
use super::traffic::SECTOR_BYTES;
use crate::lists::sort_by_cost;
use crate::numbers::divisors;

/// How many unfinished factorisations are pursued at each number of passes.
const BEAM_WIDTH: usize = 24;
/// What a tile that fills the chip adds to a pass: it runs alone, so its phases overlap badly.
const FULL_TILE_PENALTY: f64 = 0.25;
/// What each stage of butterflies adds to a pass.
const STAGE_PENALTY: f64 = 0.03;
/// The estimate is rough, so whatever is within this of the best is pursued.
const SLACK_TRIPS: f64 = 1.0;
/// The most passes that a guess at the remaining cost considers. A factorisation itself may have
/// more.
const MOST_PROJECTED_PASSES: u8 = 8;

/// A factor of an axis's length.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor {
    pub axis: usize,
    pub len: usize,
}

/// The factors that each pass transforms.
#[derive(Clone, Debug, Default)]
pub struct Factorisation {
    pub passes: Vec<Vec<Factor>>,
    /// A first guess at the time, in trips through memory.
    pub estimate: f64,
}

/// The axes to factorise, in the order in which they are transformed.
pub struct Factoriser<'a> {
    pub chip: &'a Chip<'a>,
    pub axes: &'a [Factor],
    /// Whether the first axis holds real data.
    pub real: bool,
    /// The axis that is contiguous in memory. A pass without all of it must take several columns.
    pub contiguous_axis: usize,
}

/// A factorisation so far, and the factors that it has left.
#[derive(Clone)]
struct Partial {
    factorisation: Factorisation,
    rest: Vec<Factor>,
    /// The estimate so far, and a guess for the rest.
    projected_cost: f64,
}

impl Factoriser<'_> {
    /// The most promising factorisations, by a beam search. There are none if some prime does not
    /// fit on chip.
    pub fn factorisations(&self) -> Vec<Factorisation> {
        if self.axes.is_empty() {
            return vec![Factorisation { passes: vec![vec![]], estimate: 1.0 }];
        }
        let mut finished: Vec<Factorisation> = Vec::new();
        let mut beam = vec![Partial {
            factorisation: Factorisation::default(),
            rest: self.axes.to_vec(),
            projected_cost: 0.0,
        }];
        while !beam.is_empty() {
            let extended = beam.iter().flat_map(|partial| self.extend(partial));
            let (done, open): (Vec<_>, Vec<_>) = extended.partition(|next| next.rest.is_empty());
            finished.extend(done.into_iter().map(|partial| partial.factorisation));
            sort_by_cost(&mut finished, |own| own.estimate);
            finished.truncate(SHORTLIST);

            let hopeless =
                finished.first().map_or(f64::INFINITY, |best| best.estimate + SLACK_TRIPS);
            beam = open;
            beam.retain(|partial| partial.projected_cost < hopeless);
            sort_by_cost(&mut beam, |partial| partial.projected_cost);
            beam.truncate(BEAM_WIDTH);
        }
        finished
    }

    /// Every way to add one pass.
    fn extend(&self, partial: &Partial) -> Vec<Partial> {
        let mut extended = Vec::new();
        let mut points = 1;
        for (position, &Factor { axis, len }) in partial.rest.iter().enumerate() {
            let on_real_axis = self.real && axis == self.axes[0].axis;
            let starts_real = on_real_axis && partial.factorisation.passes.is_empty();
            let room = |part: usize| {
                let packed = starts_real && part.is_multiple_of(2);
                self.chip.room_for(if packed { part / 2 } else { part })
            };
            for part in divisors(len, 2 * self.chip.tile_points / points) {
                if (part > 1 || len == 1) && points * room(part) <= self.chip.tile_points {
                    let last = Factor { axis, len: part };
                    extended.push(self.with_pass(partial, position, last, points * room(part)));
                }
            }
            // A pass that completes a real axis of several factors stores through a Hermitian fold,
            // and so can take no further axis.
            let bins = if starts_real { len / 2 + 1 } else { len };
            points = points.saturating_mul(room(len).max(bins));
            if points > self.chip.tile_points || (on_real_axis && !starts_real) {
                break;
            }
        }
        extended
    }

    /// Adds a pass of `whole` of the remaining factors, and then `last`.
    fn with_pass(&self, partial: &Partial, whole: usize, last: Factor, points: usize) -> Partial {
        let pass = [&partial.rest[..whole], &[last]].concat();
        let mut rest = partial.rest[whole..].to_vec();
        rest[0].len /= last.len;
        rest.retain(|factor| factor.len > 1);

        let is_contiguous = |f: &Factor| f.axis == self.contiguous_axis && self.axes.contains(f);
        let stages: f64 = pass.iter().map(|factor| self.stages(factor.len as f64)).sum();
        let cost = self.pass_cost(points as f64, pass.iter().any(is_contiguous), stages);
        let mut factorisation = partial.factorisation.clone();
        factorisation.passes.push(pass);
        factorisation.estimate += cost;
        let projected_cost = factorisation.estimate
            + self.projected_cost(rest.iter().map(|f| f.len as f64).product());
        Partial { factorisation, rest, projected_cost }
    }

    /// In trips through memory. A pass that is not `contiguous` needs several columns to coalesce.
    fn pass_cost(&self, points: f64, contiguous: bool, stages: f64) -> f64 {
        let columns = if contiguous { 1 } else { self.chip.coalesced_points() };
        let fill = points * columns as f64 / self.chip.tile_points as f64;
        // A tile that would overfill the chip takes fewer columns, which is cheap down to a sector.
        let sectors = (self.chip.target.machine.coalescing_bytes / SECTOR_BYTES) as f64;
        let crowding = if (1.0..=sectors).contains(&fill) { fill.sqrt() } else { fill };
        1.0 + FULL_TILE_PENALTY * crowding + STAGE_PENALTY * stages
    }

    /// About the stages of butterflies for a length. The half keeps rounding from adding a stage to
    /// an exact power of the largest radix.
    fn stages(&self, len: f64) -> f64 {
        len.log(self.chip.largest_radix as f64 + 0.5).ceil()
    }

    /// The cost of transforming `points` more, if they could be divided evenly among passes.
    fn projected_cost(&self, points: f64) -> f64 {
        let in_passes = |passes: u8| {
            let each = points.powf(1.0 / f64::from(passes));
            f64::from(passes) * self.pass_cost(each, false, self.stages(each))
        };
        (1..=MOST_PROJECTED_PASSES).map(in_passes).fold(f64::INFINITY, f64::min)
    }
}
