//! Transforms in f64 whose length has a large prime factor.
//!
//! rustfft rounds 2π/p once and takes multiples of it, so the errors of its roots all have the same sign.
//! Its Rader adds them up, and is off by about √p roundings on data with a mean. Bluestein's chirp
//! is applied point by point, where errors do not add up.

use std::sync::Arc;

use prismfft_plan::numbers::{largest_prime_factor, next_fast_len};
use rustdct::algorithm::{
    Dct1ConvertToFft, Dst1ConvertToFft, Type2And3ConvertToFft, Type4ConvertToFftOdd,
    Type4ConvertToType3Even,
};
use rustdct::{Dct1, DctNum, DctPlanner, Dst1, TransformType2And3, TransformType4};
use rustfft::algorithm::{BluesteinsAlgorithm, MixedRadix};
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};

/// rustfft has a butterfly for each prime up to here.
const LARGEST_BUTTERFLY: usize = 31;

/// Whether a planner's own choice might miss the accuracy bound. Rounding to f32 hides that bias.
fn needs_bluestein<T>(len: usize) -> bool {
    size_of::<T>() == size_of::<f64>() && largest_prime_factor(len) > LARGEST_BUTTERFLY
}

/// rustfft's plan, with Bluestein's algorithm for each prime factor that needs it.
pub(crate) fn plan_fft<T: FftNum>(len: usize, direction: FftDirection) -> Arc<dyn Fft<T>> {
    let (plan, prime) = (|len| plan_fft(len, direction), largest_prime_factor(len));
    if !needs_bluestein::<T>(len) {
        FftPlanner::new().plan_fft(len, direction)
    } else if prime < len {
        Arc::new(MixedRadix::new(plan(len / prime), plan(prime)))
    } else {
        let padded = next_fast_len(2 * len - 1).expect("lengths are far below the largest integer");
        Arc::new(BluesteinsAlgorithm::new(len, plan(padded)))
    }
}

/// rustdct's planner, on top of [`plan_fft`].
pub(crate) struct TrigPlanner<T: DctNum>(DctPlanner<T>);

impl<T: DctNum> TrigPlanner<T> {
    pub fn new() -> Self {
        Self(DctPlanner::new())
    }

    pub fn dct1(&mut self, len: usize) -> Arc<dyn Dct1<T>> {
        match own_fft(2 * (len - 1)) {
            Some(fft) => Arc::new(Dct1ConvertToFft::new(fft)),
            None => self.0.plan_dct1(len),
        }
    }

    pub fn dst1(&mut self, len: usize) -> Arc<dyn Dst1<T>> {
        match own_fft(2 * (len + 1)) {
            Some(fft) => Arc::new(Dst1ConvertToFft::new(fft)),
            None => self.0.plan_dst1(len),
        }
    }

    pub fn types_2_and_3(&mut self, len: usize) -> Arc<dyn TransformType2And3<T>> {
        match own_fft(len) {
            Some(fft) => Arc::new(Type2And3ConvertToFft::new(fft)),
            None => self.0.plan_dct2(len),
        }
    }

    pub fn type_4(&mut self, len: usize) -> Arc<dyn TransformType4<T>> {
        match (needs_bluestein::<T>(len), len % 2) {
            (true, 0) => Arc::new(Type4ConvertToType3Even::new(self.types_2_and_3(len / 2))),
            (true, _) => Arc::new(Type4ConvertToFftOdd::new(plan_fft(len, FftDirection::Forward))),
            (false, _) => self.0.plan_dct4(len),
        }
    }
}

fn own_fft<T: FftNum>(len: usize) -> Option<Arc<dyn Fft<T>>> {
    needs_bluestein::<T>(len).then(|| plan_fft(len, FftDirection::Forward))
}
