//! Signals of nearly one size share the kernels of the largest among them.

use std::iter::zip;

use super::blocks::least_len;
use super::extents::{self, AxisExtents};
use super::{Convolution, Mode};
use crate::describe::class::MOST_AUTO_POINTS;
use crate::describe::layout::Order;
use crate::describe::steps::StepName;
use crate::numbers::{FAST_PRIMES, smooth_numbers};
use crate::{Kernels, Layout};

/// The padded lengths of the classes are multiples of this share of a power of two.
const STEPS_TO_A_POWER_OF_TWO: usize = 64;
/// Real rows whose length may be odd move one number at a time, and not two. Through Vulkan that
/// takes up to 60% longer, so [`Kernels::Auto`] accepts it only for so many points.
const MOST_UNPAIRED_POINTS: usize = 1 << 22;

/// The largest convolution of a valid one's class, if the description asks for a class and has one.
/// Also returns how many lengths of the signal the class has along each axis.
pub fn largest(
    convolution: &Convolution,
    own: &[AxisExtents],
) -> Option<(Convolution, Vec<usize>)> {
    let points = own.iter().map(|extent| extent.outputs).fold(1, usize::saturating_mul);
    let loses_pairs = !convolution.complex
        && convolution.output_layout.order == Order::RowMajor
        && own.iter().rfind(|extent| extent.outputs > 1).is_some_and(|extent| extent.convolved);
    let is_wanted = match convolution.kernels {
        Kernels::Specialized => false,
        Kernels::Shared => true,
        Kernels::Auto if loses_pairs => points <= MOST_UNPAIRED_POINTS,
        Kernels::Auto => points <= MOST_AUTO_POINTS,
    };
    if !is_wanted || points == 0 || !follows_its_size(convolution) {
        return None;
    }
    let rounded = |extent: &AxisExtents| {
        let least = least_len(extent);
        let most = least.next_power_of_two();
        let step = (most / STEPS_TO_A_POWER_OF_TWO).max(1);
        let steps = smooth_numbers(&FAST_PRIMES, 1, most / step);
        let (shorter, longer) = steps.split_at(steps.partition_point(|steps| steps * step < least));
        let (before, padded) = (shorter.last().unwrap_or(&0) * step, longer[0] * step);
        let signal = extent.signal + padded - least;
        (signal, signal.min(padded - before))
    };
    let (signal_shape, spans) = own
        .iter()
        .map(|extent| if extent.convolved { rounded(extent) } else { (extent.signal, 1) })
        .unzip();
    let largest = Convolution { signal_shape, ..convolution.clone() };
    // A filter that is longer than the signal is used in parts that depend on the signal.
    let only_grows = |(own, other): (&AxisExtents, AxisExtents)| {
        let more = other.signal - own.signal;
        other == AxisExtents { signal: other.signal, outputs: own.outputs + more, ..*own }
    };
    zip(own, extents::of(&largest).ok()?).all(only_grows).then_some((largest, spans))
}

/// Whether nothing but the shapes of its signal and its result is tied to their size.
fn follows_its_size(convolution: &Convolution) -> bool {
    let is_packed = |layout: &Layout| {
        matches!(layout.order, Order::RowMajor | Order::Texture { .. }) && layout.get_offset() == 0
    };
    let is_pointwise = |step: &StepName| {
        matches!(
            step,
            StepName::Samples | StepName::Magnitude | StepName::Power | StepName::Decibels
        )
    };
    let Convolution { input_layout, output_layout, load, store, .. } = convolution;
    [input_layout, output_layout].into_iter().all(is_packed)
        && load.listed.iter().chain(&store.listed).all(is_pointwise)
        && convolution.mode != Mode::Circular
        && convolution.callbacks.is_none()
        && convolution.spectrum_lengths.is_none()
}
