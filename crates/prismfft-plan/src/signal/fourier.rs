//! What is done to a whole signal by way of its spectrum.

use std::ops::Range;

use super::{fixed_len, line, window};
use crate::pipeline::{Expr, Padding, require};
use crate::{Kind, Norm};

/// 1 on some points of a line, and 0 on the others.
fn indicator(beside: Expr<'_>, points: Range<usize>, len: usize) -> Expr<'_> {
    let ones = beside.pipeline().scalar(1.0).broadcast([points.len()]);
    ones.pad(0, points.start, len - points.end, Padding::Zero)
}

/// The analytic signal, as `scipy.signal.hilbert`. Its imaginary part is the Hilbert transform, and
/// its magnitude the envelope.
pub fn hilbert(x: Expr<'_>) -> Expr<'_> {
    x.checked("hilbert", || {
        require(!x.is_complex(), || "it takes only real numbers".into())?;
        let len = fixed_len(x)?;
        // Each positive frequency takes over the share of its negative one.
        let weights = indicator(x, 0..len / 2 + 1, len) + indicator(x, 1..len.div_ceil(2), len);
        Ok((x.fft([-1]) * weights).ifft([-1]))
    })
}

/// The same periodic signal at `len` evenly spaced points, as `scipy.signal.resample`.
pub fn resample(x: Expr<'_>, len: usize) -> Expr<'_> {
    x.checked("resample", || resampled(x, len, None))
}

/// [`resample`] with a weight for each of the signal's bins, in the order of `fftfreq`.
pub fn resample_with<'p>(x: Expr<'p>, len: usize, weights: &[f64]) -> Expr<'p> {
    x.checked("resample", || resampled(x, len, Some(weights)))
}

fn resampled<'p>(x: Expr<'p>, to: usize, weights: Option<&[f64]>) -> Result<Expr<'p>, String> {
    let from = fixed_len(x)?;
    require(to > 0, || "its result needs at least one point".into())?;
    let mut bins =
        x.transform(if x.is_complex() { Kind::Fft } else { Kind::Rfft }, [-1], Norm::Forward);
    if weights.is_some() {
        let weights = window::or_hann(weights, from)?;
        require(weights.len() == from, || {
            format!("{} weights do not suit {from} bins", weights.len())
        })?;
        let of_pair = |bin: usize| (weights[bin] + weights[(from - bin) % from]) / 2.0;
        bins = bins
            * if x.is_complex() {
                line(x, &weights)
            } else {
                line(x, &Vec::from_iter((0..=from / 2).map(of_pair)))
            };
    }
    // Of an even length, the middle bin stands for a positive and a negative frequency. It is split
    // between the two where the result is longer, and they are added up where that is shorter.
    let (kept, half) = (from.min(to), from.min(to) / 2);
    let has_middle = kept % 2 == 0 && from != to;
    let middle = |bins: Expr<'p>, at: usize, factor: f64| match has_middle {
        true => {
            indicator(x, at..at + 1, bins.length(-1).most().max(at + 1)).select(bins * factor, bins)
        }
        false => bins,
    };
    let low = bins.slice(-1, ..=half);
    if !x.is_complex() {
        return Ok(middle(low, half, if to < from { 2.0 } else { 0.5 }).irfft_with(
            [-1],
            to,
            Norm::Forward,
        ));
    }
    let (negative, share) =
        (if has_middle { half } else { (kept - 1) / 2 }, if to < from { 1.0 } else { 0.5 });
    let high = middle(bins.slice(-1, from - negative..), 0, share).pad(
        -1,
        to - negative,
        0,
        Padding::Zero,
    );
    Ok((middle(low, half, share).fit(-1, to) + high).transform(Kind::Ifft, [-1], Norm::Forward))
}
