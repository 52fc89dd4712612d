//! The parts of a case's output that are checked, with their f64 reference.

use std::collections::BTreeSet;
use std::iter::{repeat_with, zip};
use std::ops::Range;

use anyhow::Result;
use prismfft::{Complex64, Kind, Norm, Transform};
use prismfft_cpu::{gather, reference, relative_error};
use prismfft_plan::numbers::divisors;
use prismfft_plan::{Array, Problem, root};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::data::buffer_bytes;
use crate::suite::Case;

/// Short items are checked in runs of this many points, so that the error is a steady figure.
const RUN_POINTS: usize = 1 << 13;

/// Beyond this many points a whole reference takes seconds, so only some [`combs`] of an item are
/// checked: sets of evenly spaced bins.
const WHOLE_ITEM_POINTS: usize = 1 << 21;

/// The most combs into which an item is divided. With more, each has a shorter reference but checks
/// fewer bins.
const MAX_COMBS: usize = 1 << 12;

/// How many random runs or combs are checked besides the first and the last.
const RANDOM_PICKS: usize = 3;

/// What parts of an output should hold, in the order of their offsets.
pub struct Samples(Vec<Sample>);

struct Sample {
    /// A part of the output.
    view: Array,
    expected: Vec<Complex64>,
}

impl Samples {
    /// Computes the first, the last and a few random items of a case.
    pub fn new(case: &Case, problem: &Problem, input: &[u8]) -> Self {
        let points: usize = case.shape.iter().product();
        let run = RUN_POINTS.div_ceil(points).min(case.batch);
        let is_huge = points > WHOLE_ITEM_POINTS;
        let firsts = picks(case.batch - run + 1, if is_huge { 0 } else { RANDOM_PICKS });
        let by_combs = is_huge && matches!(case.kind, Kind::Fft | Kind::Rfft) && !case.is_strided();
        let samples = firsts.into_par_iter().flat_map_iter(|first| {
            let part = items(case, problem, first..first + run);
            if by_combs {
                return combs(&part, input);
            }
            let expected = reference(&part, &gather(&part.input, &[input]));
            vec![Sample { view: part.output, expected }]
        });
        Self(samples.collect())
    }

    /// The relative L2 error of an output, of which `download` fetches any range of bytes.
    pub fn error(&self, mut download: impl FnMut(Range<usize>) -> Result<Vec<u8>>) -> Result<f64> {
        let (mut actual, mut expected) = (Vec::new(), Vec::new());
        // Samples that interleave are fetched together.
        for group in self.0.chunk_by(|a, b| b.view.offset < a.view.buffer_len()) {
            let first = &group[0].view;
            let end = group.iter().map(|sample| buffer_bytes(&sample.view)).fold(0, usize::max);
            let bytes = download(first.offset * first.element_bytes()..end)?;
            for sample in group {
                let view =
                    Array { offset: sample.view.offset - first.offset, ..sample.view.clone() };
                actual.extend(gather(&view, &[&bytes]));
                expected.extend(&sample.expected);
            }
        }
        Ok(relative_error(&actual, &expected))
    }
}

/// The first, the last and some random numbers below `count`.
fn picks(count: usize, random_picks: usize) -> BTreeSet<usize> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    repeat_with(|| random.random_range(0..count)).take(random_picks).chain([0, count - 1]).collect()
}

/// The indices `first`, `first + step`... below `end` along one axis.
fn slice(array: &Array, axis: usize, indices: Range<usize>, step: usize) -> Array {
    let mut part = array.clone();
    part.offset += indices.start * array.strides[axis];
    part.shape[axis] = indices.len().div_ceil(step);
    part.strides[axis] *= step;
    part
}

/// Some items of a case, where they lie among all.
fn items(case: &Case, problem: &Problem, items: Range<usize>) -> Problem {
    let alone = Problem::new(&Case { batch: items.len(), ..case.clone() }.transform());
    let [input, output] = [&problem.input, &problem.output]
        .map(|array| slice(array, case.batch_axis(), items.clone(), 1));
    Problem { input, output, ..alone.expect("a shorter batch is valid too") }
}

/// Samples one forward transform, of shape `[1, n, ...]`, in time proportional to its size.
///
/// For n = d·m, the comb of bins r, r + d, r + 2d... along that axis is the transform of length m of
/// y[i] = w(n)^(ri) · Σ w(d)^(rj) x[jm + i]. Every input counts in every comb.
fn combs(item: &Problem, input: &[u8]) -> Vec<Sample> {
    let (len, bins) = (item.shape[1], item.output.shape[1]);
    let count = divisors(len, MAX_COMBS.min(bins)).pop().expect("1 divides every length");
    let mut shape = item.shape.clone();
    shape[1] = len / count;
    let short = Problem::new(&Transform::fft(shape).norm(Norm::None))
        .expect("it is a part of a valid problem");
    let (teeth, tooth_points) = (len / count, short.input.span_from(2));

    let comb = |residue: usize| {
        let mut sums = vec![CompensatedSum::default(); short.input.count()];
        for block in 0..count {
            let values =
                gather(&slice(&item.input, 1, block * teeth..(block + 1) * teeth, 1), &[input]);
            let weight = root(count as u64, (residue * block) as u64);
            zip(&mut sums, values).for_each(|(sum, value)| sum.add(weight * value));
        }
        let twiddled = sums.chunks(tooth_points).enumerate().flat_map(|(tooth, sums)| {
            let twiddle = root(len as u64, (residue * tooth) as u64);
            sums.iter().map(move |sum| sum.total * twiddle)
        });
        let spectrum = reference(&short, &twiddled.collect::<Vec<_>>());
        // A real transform keeps only a corner of the complex one.
        let view = slice(&item.output, 1, residue..bins, count);
        let corner = Array { shape: view.shape.clone(), ..short.output.clone() };
        Sample { expected: corner.positions().map(|at| spectrum[at]).collect(), view }
    };
    picks(count, RANDOM_PICKS).into_par_iter().map(comb).collect()
}

/// Kahan's summation: a plain sum of thousands of terms would be worse than an f64 FFT.
#[derive(Clone, Copy, Default)]
struct CompensatedSum {
    total: Complex64,
    excess: Complex64,
}

impl CompensatedSum {
    fn add(&mut self, term: Complex64) {
        let corrected = term - self.excess;
        let total = self.total + corrected;
        *self = Self { total, excess: (total - self.total) - corrected };
    }
}

#[cfg(test)]
mod tests {
    use prismfft::Precision;

    use super::*;
    use crate::data::Data;

    #[test]
    fn combs_agree_with_whole_transforms_and_see_a_wrong_bin() {
        let shapes = [vec![3 << 13], vec![10007], vec![12, 10, 9], vec![8192, 6]];
        for (kind, shape) in shapes.iter().flat_map(|s| [(Kind::Fft, s), (Kind::Rfft, s)]) {
            let (class, precision, shape) = ("large".into(), Precision::F64, shape.clone());
            let case = Case { class, kind, precision, shape, batch: 2 };
            let problem = Problem::new(&case.transform()).unwrap();
            let data = Data::new([&problem].into_iter());
            let input = data.input(&problem);
            let mut output = vec![0; buffer_bytes(&problem.output)];
            let plan = prismfft::Device::open("cpu").unwrap().plan(&case.transform()).unwrap();
            prismfft::internals::run_bytes(&plan, &[input.bytes()], &mut [&mut output]).unwrap();

            let second = items(&case, &problem, 1..2);
            let samples = Samples(combs(&second, input.bytes()));
            let error = |output: &[u8]| samples.error(|bytes| Ok(output[bytes].to_vec())).unwrap();
            assert!(error(&output) < prismfft_cpu::error_bound(&problem), "{case}");
            output[second.output.offset * size_of::<Complex64>()..][..8].fill(0);
            assert!(error(&output) > 1e-6, "{case}");
        }
    }
}
