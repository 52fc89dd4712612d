//! What every algorithm needs to know as it builds its chains.

use super::chip::Chip;
use super::factorisations::{Factor, Factorisation, Factoriser};
use crate::Array;
use crate::fuse::Section;

/// The chip, and the layout that a section's result must have.
pub struct Planner<'a> {
    pub chip: &'a Chip<'a>,
    /// The array that the section stores.
    pub output: Array,
}

impl<'a> Planner<'a> {
    pub fn new(chip: &'a Chip<'a>, section: &Section) -> Self {
        let [_, output] = section.main_arrays();
        Self { chip, output }
    }

    /// The most promising ways to divide these axes into passes. If `real`, the first holds real
    /// data.
    pub fn factorisations(&self, axes: &[Factor], real: bool) -> Vec<Factorisation> {
        let Array { shape, strides, .. } = &self.output;
        let long_axes = (0..shape.len()).filter(|&axis| shape[axis] > 1);
        let contiguous_axis = long_axes.min_by_key(|&axis| strides[axis]).unwrap_or(0);
        Factoriser { chip: self.chip, axes, real, contiguous_axis }.factorisations()
    }
}
