//! The chains that can compute a section.

use super::chain::{Chain, Data};
use super::factorisations::{self, Factor, Factorisation};
use super::trig::Trig;
use super::{Chip, buffers, combined, fourier, fused, sequence};
use crate::fuse::Section;
use crate::schedule::Map;
use crate::{Array, Kind};

/// What the builders of chains share.
pub struct Planner<'a> {
    pub chip: &'a Chip<'a>,
    /// The array that the section stores.
    output: Array,
}

impl<'a> Planner<'a> {
    pub fn new(chip: &'a Chip<'a>, section: &Section) -> Self {
        let [_, output] = section.views();
        Self { chip, output }
    }

    pub fn factorisations(&self, axes: &[Factor], real: bool) -> Vec<Factorisation> {
        let Array { shape, strides, .. } = &self.output;
        let long_axes = (0..shape.len()).filter(|&axis| shape[axis] > 1);
        let contiguous_axis = long_axes.min_by_key(|&axis| strides[axis]).unwrap_or(0);
        factorisations::Request { chip: self.chip, axes, real, contiguous_axis }.factorisations()
    }

    pub fn chains(&self, section: &Section) -> Vec<Chain> {
        let plain = self.plain_chains(section).into_iter();
        plain.map(|chain| fused::between_arrays(self, section, chain)).collect()
    }

    fn plain_chains(&self, section: &Section) -> Vec<Chain> {
        let mut axes = buffers::item_axes_by_stride(&self.output);
        axes.retain(|axis| section.axes.contains(axis));
        axes.sort_by_cached_key(|&axis| Some(axis) != section.real_axis());
        let data = |shape: &[usize], complex| Data { shape: shape.to_vec(), complex };
        let (real, complex) = (data(&section.shape, false), data(&section.shape, true));
        let conjugate = [Map::Conjugate];

        if let Some(trig) = Trig::of(section).filter(|_| !axes.is_empty()) {
            return trig.chains(self, &real, &axes);
        }
        match section.kinds[..] {
            _ if section.combines() => vec![combined::chain(section)],
            [_, _, ..] => sequence::chains(self, section, &axes),
            [] | [Kind::Fft] => fourier::forward(self, &complex, &axes),
            [Kind::Ifft] => (fourier::forward(self, &complex, &axes).into_iter())
                .map(|chain| chain.loading(&complex, &conjugate).storing(&complex, &conjugate))
                .collect(),
            [Kind::Irfft] => (fourier::to_real(self, &real, &axes).into_iter())
                .map(|chain| chain.loading(&data(&section.spectrum_shape(), true), &conjugate))
                .collect(),
            // With no axis left, a DCT or DST is a copy.
            [_] => fourier::forward(self, &real, &axes),
        }
    }
}
