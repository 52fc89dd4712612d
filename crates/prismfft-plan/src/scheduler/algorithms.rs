//! Chooses the algorithms for a section, by the kinds of its transforms.

use super::chain::{Chain, Data};
use super::planner::Planner;
use super::trig::Trig;
use super::{buffers, combined, fourier, sequence, view_maps};
use crate::Kind;
use crate::fuse::Section;
use crate::schedule::Map;

/// The most promising ways to compute a section.
pub fn chains(planner: &Planner, section: &Section) -> Vec<Chain> {
    let plain = plain_chains(planner, section).into_iter();
    plain.map(|chain| view_maps::between_arrays(planner, section, chain)).collect()
}

/// The same without its padding, cropping and rolls.
fn plain_chains(planner: &Planner, section: &Section) -> Vec<Chain> {
    // The real axis is transformed first, and the others from the contiguous one outwards.
    let mut axes = buffers::item_axes_by_stride(&planner.output);
    axes.retain(|axis| section.axes.contains(axis));
    axes.sort_by_cached_key(|&axis| Some(axis) != section.real_axis());
    let data = |shape: &[usize], complex| Data { shape: shape.to_vec(), complex };
    let (real, complex) = (data(&section.shape, false), data(&section.shape, true));
    let conjugate = [Map::Conjugate];

    if let Some(trig) = Trig::of(section).filter(|_| !axes.is_empty()) {
        return trig.chains(planner, &real, &axes);
    }
    match section.kinds[..] {
        _ if section.combines() => vec![combined::chain(section)],
        [_, _, ..] => sequence::chains(planner, section, &axes),
        [] | [Kind::Fft] => fourier::forward(planner, &complex, &axes),
        [Kind::Ifft] => (fourier::forward(planner, &complex, &axes).into_iter())
            .map(|chain| chain.loading(&complex, &conjugate).storing(&complex, &conjugate))
            .collect(),
        [Kind::Irfft] => (fourier::to_real(planner, &real, &axes).into_iter())
            .map(|chain| chain.loading(&data(&section.spectrum_shape(), true), &conjugate))
            .collect(),
        // With no axis left, a DCT or DST is a copy.
        [_] => fourier::forward(planner, &real, &axes),
    }
}
