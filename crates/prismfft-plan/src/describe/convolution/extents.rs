//! Which points of the full convolution each mode keeps.

use super::{Convolution, Mode};
use crate::array::{check_shape, resolve_axes};
use crate::{Error, Result};

/// One axis of a convolution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AxisExtents {
    pub signal: usize,
    /// The points of the filter that reach a point that is kept.
    pub filter: usize,
    /// The first of those, as the filter is stored.
    pub first_tap: usize,
    /// Whether it takes a transform. If not, the two arrays are only broadcast along it.
    pub convolved: bool,
    /// The first point that is kept.
    pub start: usize,
    pub outputs: usize,
}

/// Checks a description, and gives each of its axes.
pub fn of(convolution: &Convolution) -> Result<Vec<AxisExtents>> {
    let Convolution { signal_shape, filter_shape, mode, correlate, .. } = convolution;
    let refuse = |reason| {
        let (signal, filter) = (signal_shape.clone(), filter_shape.clone());
        Err(Error::ConvolutionShapes { signal, filter, reason })
    };
    if signal_shape.len() != filter_shape.len() {
        return refuse("their ranks differ");
    }
    check_shape(signal_shape)?;
    check_shape(filter_shape)?;
    resolve_axes(convolution.axes.as_deref(), filter_shape, 1)?;
    let listed = resolve_axes(convolution.axes.as_deref(), signal_shape, 1)?;
    let Some(&last) = listed.iter().max() else { return refuse("no axis is convolved") };
    let is_spectrum = convolution.spectrum_lengths.is_some();
    // `Same` keeps no point that the outer taps of a much longer filter reach.
    let taps = |axis: usize| {
        let (signal, filter) = (signal_shape[axis], filter_shape[axis]);
        let middle = filter.saturating_sub(1) / 2;
        match mode {
            _ if is_spectrum && listed.contains(&axis) => 0..filter,
            Mode::Same if listed.contains(&axis) => {
                middle.saturating_sub(signal - 1)..filter.min(middle + signal)
            }
            Mode::Same if signal == 1 && filter > 1 => middle..middle + 1,
            _ => 0..filter,
        }
    };
    // A filter of one point only multiplies. If that is so everywhere, one axis does it by DFT.
    let is_needed = |axis: usize| is_spectrum || taps(axis).len() > 1;
    let none_needed = !listed.iter().copied().any(is_needed);

    let mut extents = Vec::new();
    for (axis, (&signal, &stored)) in signal_shape.iter().zip(filter_shape).enumerate() {
        let (taps, is_listed) = (taps(axis), listed.contains(&axis));
        let filter = taps.len();
        let first_tap = if *correlate && is_listed { stored - taps.end } else { taps.start };
        let convolved = is_listed && (is_needed(axis) || (none_needed && axis == last));
        let (start, outputs) = match mode {
            _ if !convolved && (filter == signal || filter == 1) => (0, signal),
            _ if !convolved && (signal != 1 || filter == 0) => {
                return refuse("an axis that is not convolved cannot be broadcast");
            }
            _ if !convolved => (0, filter),
            Mode::Same => ((stored - 1) / 2 - taps.start, signal),
            Mode::Full => (0, signal + filter - 1),
            Mode::Valid => (signal.min(filter) - 1, signal.abs_diff(filter) + 1),
            Mode::Circular if filter > signal => {
                return refuse("the filter is longer than the period");
            }
            // A reversed filter has its lag 0 at the end.
            Mode::Circular => (if *correlate { filter - 1 } else { 0 }, signal),
        };
        extents.push(AxisExtents { signal, filter, first_tap, convolved, start, outputs });
    }

    let long = || extents.iter().filter(|e| e.convolved && e.signal > 1 && e.filter > 1);
    if *mode == Mode::Valid
        && long().any(|e| e.signal < e.filter)
        && long().any(|e| e.signal > e.filter)
    {
        return refuse("in valid mode, one must be at least as long as the other along every axis");
    }
    Ok(extents)
}
