//! Signal processing, as short builders of pipelines. Signals lie along the last axis.

mod chirp;
mod fourier;
mod mel;
mod partitioned;
mod stft;
mod welch;
mod window;

pub use chirp::{czt, zoom_fft};
pub use fourier::{hilbert, resample, resample_with};
pub use mel::{Mel, MelScale, limit_decibels, melspectrogram, mfcc};
pub use partitioned::{convolve_block, partition};
pub use stft::{Stft, istft, istft_to, stft};
pub use welch::{Detrend, Scaling, Welch, csd, welch};
pub use window::Window;

use crate::Factors;
use crate::pipeline::{Expr, require};

/// The most points in a window, a chirp or a filter bank. The host computes those in f64 as the
/// pipeline is built.
pub const MAX_TABLE: usize = 1 << 26;

fn check_table(what: &str, points: usize) -> Result<(), String> {
    require((1..=MAX_TABLE).contains(&points), || {
        format!("{what} needs 1 to {MAX_TABLE} points, not {points}")
    })
}

/// The length of the last axis, which must be fixed and not empty.
fn fixed_len(x: Expr) -> Result<usize, String> {
    let axis = x.axis(-1)?;
    x.require_fixed(&[axis])?;
    Some(x.shape()[axis]).filter(|&len| len > 0).ok_or_else(|| "it has no samples".into())
}

/// These numbers along the last axis.
fn line<'p>(beside: Expr<'p>, values: &[f64]) -> Expr<'p> {
    beside.pipeline().constant(Factors::real([values.len()], values.iter().copied()))
}

/// The spectrum of each line: its first half if that says all, unless both are wanted.
fn spectrum(x: Expr, two_sided: bool) -> Expr {
    if x.is_complex() || two_sided { x.fft([-1]) } else { x.rfft([-1]) }
}
