//! The DCTs and DSTs of rows.

use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::iter::zip;
use std::sync::Arc;

use prismfft_plan::{Kind, TrigType, root};
use rustdct::RequiredScratch;

use crate::lanes::{Twiddles, for_lanes};
use crate::large_primes::TrigPlanner;
use crate::real;
use crate::rows::{Arithmetic, RowTransform};

/// rustdct has butterflies up to this length. Beyond it, its scalar code is slower than a real FFT
/// on rustfft's vectors.
const LONGEST_BUTTERFLY: usize = 16;

/// A forward DCT or DST.
pub(crate) fn plan<T: Arithmetic>(kind: Kind, len: usize, orthogonalize: bool) -> RowTransform<T> {
    // The inputs that an orthogonal matrix multiplies by √2, and the outputs that it divides by √2.
    let last = len - 1;
    let (raised, lowered) = match kind {
        Kind::Dct(TrigType::I) if orthogonalize => (vec![0, last], vec![0, last]),
        Kind::Dct(TrigType::II) if orthogonalize => (vec![], vec![0]),
        Kind::Dct(TrigType::III) if orthogonalize => (vec![0], vec![]),
        Kind::Dst(TrigType::II) if orthogonalize => (vec![], vec![last]),
        Kind::Dst(TrigType::III) if orthogonalize => (vec![last], vec![]),
        _ => (vec![], vec![]),
    };
    let rows = match kind {
        Kind::Dct(TrigType::II) | Kind::Dst(TrigType::II) if len > LONGEST_BUTTERFLY => {
            type_2(kind, len)
        }
        Kind::Dct(TrigType::III) | Kind::Dst(TrigType::III) if len > LONGEST_BUTTERFLY => {
            type_3(kind, len)
        }
        _ => of_rustdct(kind, len),
    };
    RowTransform::one_by_one([len, len, rows.scratch], move |row: &mut [T], result, scratch| {
        raised.iter().for_each(|&at| row[at] *= T::narrow(SQRT_2));
        rows.transform(row, result, scratch);
        lowered.iter().for_each(|&at| result[at] *= T::narrow(FRAC_1_SQRT_2));
    })
}

/// Makhoul's algorithm: take the DFT of the even points upwards and then the odd ones downwards. Its
/// bin `k`, times `root(4 len, k)`, has the results `k` and `len - k` as its two parts.
///
/// A DST is the reversed DCT of the same points with alternating signs.
fn type_2<T: Arithmetic>(kind: Kind, len: usize) -> RowTransform<T> {
    let (fft, twiddles) = (real::forward::<T>(len), quarter_roots::<T>(len, 2.0));
    let (is_sine, spectrum_len) = (matches!(kind, Kind::Dst(_)), 2 * (len / 2 + 1));
    let sign = T::narrow(if is_sine { -1.0 } else { 1.0 });
    RowTransform::one_by_one(
        [len, len, spectrum_len + fft.scratch],
        move |row: &mut [T], result: &mut [T], scratch| {
            let (spectrum, scratch) = scratch.split_at_mut(spectrum_len);
            result[len / 2] = row[len - 1];
            for_lanes!(n in len / 2 => {
                let [even, odd] = n.load_pairs(row);
                n.store(result, even);
                n.store_back(result, odd * sign);
            });
            fft.transform(result, spectrum, scratch);

            result[0] = spectrum[0] + spectrum[0];
            for_lanes!(k in len / 2 => {
                let [re, im] = twiddles.times(k, k.load_pairs(&spectrum[2..]));
                k.store(&mut result[1..], re);
                k.store_back(result, -im);
            });
            if is_sine {
                result.reverse();
            }
        },
    )
}

/// The transpose of [`type_2`].
fn type_3<T: Arithmetic>(kind: Kind, len: usize) -> RowTransform<T> {
    let (fft, twiddles) = (real::inverse::<T>(len), quarter_roots::<T>(len, 1.0));
    let (is_sine, spectrum_len) = (matches!(kind, Kind::Dst(_)), 2 * (len / 2 + 1));
    let sign = T::narrow(if is_sine { -1.0 } else { 1.0 });
    RowTransform::one_by_one(
        [len, len, spectrum_len + fft.scratch],
        move |row: &mut [T], result: &mut [T], scratch| {
            if is_sine {
                row.reverse();
            }
            let (spectrum, scratch) = scratch.split_at_mut(spectrum_len);
            spectrum[0] = row[0];
            for_lanes!(k in len / 2 => {
                let [re, im] = twiddles.times(k, [k.load(&row[1..]), k.load_back(row)]);
                k.store_pairs(&mut spectrum[2..], [re, -im]);
            });
            fft.transform(spectrum, row, scratch);

            result[len - 1] = row[len / 2];
            for_lanes!(n in len / 2 => {
                n.store_pairs(result, [n.load(row), n.load_back(row) * sign]);
            });
        },
    )
}

/// `factor * root(4 len, k)` for each bin of `len` reals but the first.
fn quarter_roots<T: Arithmetic>(len: usize, factor: f64) -> Twiddles<T> {
    Twiddles::new((1..=len as u64 / 2).map(|k| root(4 * len as u64, k) * factor))
}

/// Each of rustdct's transforms has a trait of its own.
fn of_rustdct<T: Arithmetic>(kind: Kind, len: usize) -> RowTransform<T> {
    use TrigType::{I, II, III, IV};
    use rustdct::{Dct1, Dct2, Dct3, Dct4, Dst1, Dst2, Dst3, Dst4};
    let mut planner = TrigPlanner::new();
    match kind {
        Kind::Dct(I) => doubled(len, planner.dct1(len), Dct1::process_dct1_with_scratch),
        Kind::Dct(II) => doubled(len, planner.types_2_and_3(len), Dct2::process_dct2_with_scratch),
        Kind::Dct(III) => doubled(len, planner.types_2_and_3(len), Dct3::process_dct3_with_scratch),
        Kind::Dct(IV) => doubled(len, planner.type_4(len), Dct4::process_dct4_with_scratch),
        Kind::Dst(I) => doubled(len, planner.dst1(len), Dst1::process_dst1_with_scratch),
        Kind::Dst(II) => doubled(len, planner.types_2_and_3(len), Dst2::process_dst2_with_scratch),
        Kind::Dst(III) => doubled(len, planner.types_2_and_3(len), Dst3::process_dst3_with_scratch),
        Kind::Dst(IV) => doubled(len, planner.type_4(len), Dst4::process_dst4_with_scratch),
        _ => unreachable!("{kind} is no forward DCT or DST"),
    }
}

/// SciPy's sums are twice rustdct's.
fn doubled<T: Arithmetic, P>(
    len: usize,
    plan: Arc<P>,
    process: fn(&P, &mut [T], &mut [T]),
) -> RowTransform<T>
where
    P: RequiredScratch + Send + Sync + ?Sized + 'static,
{
    RowTransform::one_by_one(
        [len, len, plan.get_scratch_len()],
        move |row, result, scratch: &mut [T]| {
            // rustdct's DST-I reads its scratch, through which one row could reach the next.
            scratch.fill(T::zero());
            process(&plan, row, scratch);
            zip(result, row).for_each(|(value, &mut half)| *value = half + half);
        },
    )
}
