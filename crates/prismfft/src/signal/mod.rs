//! Signal processing: spectrograms and their inverse, speech features, spectral densities, zoom,
//! resampling and streaming convolution.
//!
//! The functions add nodes to a [`Pipeline`](crate::Pipeline), so they run on every device and fuse
//! with whatever comes before and after them. Signals lie along the last axis, and the axes before
//! it count clips or channels. [`Pipeline::of`](crate::Pipeline::of) makes a job of one function.

mod convolver;

pub use convolver::Convolver;
pub use prismfft_plan::signal::{
    Detrend, MAX_TABLE, Mel, MelScale, Scaling, Stft, Welch, Window, convolve_block, csd, czt,
    hilbert, istft, istft_to, limit_decibels, melspectrogram, mfcc, partition, resample,
    resample_with, stft, welch, zoom_fft,
};
