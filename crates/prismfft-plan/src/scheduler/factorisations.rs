//! Packs the factors of the transformed axes into passes.
//!
//! The axes are laid end to end and divided into runs that fit on chip, so a pass may finish one axis,
//! take others whole and start the next. 64x64x64 can be factorised as `64 8 | 8 64`.

use super::Chip;
use super::chain::SHORTLIST;
use super::traffic::SECTOR_BYTES;
use crate::numbers::{divisors, sort_by_cost};

/// How many unfinished factorisations are pursued at each number of passes.
const BEAM_WIDTH: usize = 24;
/// What a tile that fills the chip adds to a pass: it runs alone, so its phases overlap badly.
const FULL_TILE_PENALTY: f64 = 0.25;
/// What each stage of butterflies adds to a pass.
const STAGE_PENALTY: f64 = 0.03;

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
pub struct Request<'a> {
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
    outlook: f64,
}

impl Request<'_> {
    /// The most promising factorisations. There are none if some prime does not fit on chip.
    pub fn factorisations(&self) -> Vec<Factorisation> {
        if self.axes.is_empty() {
            return vec![Factorisation { passes: vec![vec![]], estimate: 1.0 }];
        }
        let mut finished: Vec<Factorisation> = Vec::new();
        let mut beam = vec![Partial {
            factorisation: Factorisation::default(),
            rest: self.axes.to_vec(),
            outlook: 0.0,
        }];
        while !beam.is_empty() {
            let extended = beam.iter().flat_map(|partial| self.extend(partial));
            let (done, open): (Vec<_>, Vec<_>) = extended.partition(|next| next.rest.is_empty());
            finished.extend(done.into_iter().map(|partial| partial.factorisation));
            sort_by_cost(&mut finished, |own| own.estimate);
            finished.truncate(SHORTLIST);

            // The guess is rough, so keep whatever is within about one trip of the best.
            let hopeless = finished.first().map_or(f64::INFINITY, |best| best.estimate + 1.0);
            beam = open;
            beam.retain(|partial| partial.outlook < hopeless);
            sort_by_cost(&mut beam, |partial| partial.outlook);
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
            // The pass that completes a split real axis folds it, which must come before others.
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
        let outlook =
            factorisation.estimate + self.outlook(rest.iter().map(|f| f.len as f64).product());
        Partial { factorisation, rest, outlook }
    }

    fn pass_cost(&self, points: f64, contiguous: bool, stages: f64) -> f64 {
        let columns = if contiguous { 1 } else { self.chip.coalesced_points() };
        let fill = points * columns as f64 / self.chip.tile_points as f64;
        // A tile that would overfill the chip takes fewer columns, which is cheap down to a sector.
        let sectors = (self.chip.target.machine.coalescing_bytes / SECTOR_BYTES) as f64;
        let crowding = if (1.0..=sectors).contains(&fill) { fill.sqrt() } else { fill };
        1.0 + FULL_TILE_PENALTY * crowding + STAGE_PENALTY * stages
    }

    fn stages(&self, len: f64) -> f64 {
        len.log(self.chip.largest_radix as f64 + 0.5).ceil()
    }

    /// The cost of transforming `points` more, if they could be factorisation evenly.
    fn outlook(&self, points: f64) -> f64 {
        let in_passes = |passes: u8| {
            let each = points.powf(1.0 / f64::from(passes));
            f64::from(passes) * self.pass_cost(each, false, self.stages(each))
        };
        (1..=8).map(in_passes).fold(f64::INFINITY, f64::min)
    }
}
