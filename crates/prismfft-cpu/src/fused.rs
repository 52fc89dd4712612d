//! The caller's steps, between the arrays in memory and packed items.

use std::iter::once;

use num_complex::{Complex, Complex64};
use prismfft_plan::schedule::{Map, Pointwise};
use prismfft_plan::{Array, Format, Fused, Measure, Precision};

use crate::storage::{self, Number};

/// Visits the points of an array with its axes in a given order, the last the fastest.
pub(crate) struct Walk {
    shape: Vec<usize>,
    order: Vec<usize>,
    at: Vec<usize>,
}

impl Walk {
    pub fn new(shape: Vec<usize>, order: Vec<usize>) -> Self {
        Self { at: vec![0; shape.len()], shape, order }
    }

    /// Gives the coordinates of the next point.
    pub fn next_into(&mut self, at: &mut Vec<usize>) {
        at.clone_from(&self.at);
        for &axis in self.order.iter().rev() {
            self.at[axis] += 1;
            if self.at[axis] < self.shape[axis] {
                break;
            }
            self.at[axis] = 0;
        }
    }
}

/// One end of the plain transform, and how far along it the work has come.
pub(crate) struct End<'a> {
    pub array: &'a Array,
    pub fused: &'a Fused,
    pub walk: Walk,
}

impl End<'_> {
    /// Fills `values` with the next points.
    pub fn read<T: Number>(&mut self, planes: &[&[u8]], values: &mut [Complex<T>]) {
        let mut at = Vec::new();
        let sign = if self.fused.maps.contains(&Map::Conjugate) { -1.0 } else { 1.0 };
        for value in values {
            let mut x = [Complex64::ZERO];
            if let Some(position) = self.next_element(&mut at) {
                storage::read(self.array, once(position), planes, &mut x);
                x[0] = self.fused.steps.iter().fold(x[0], |x, step| self.take(step, &at, x));
            }
            *value = Complex::new(T::narrow(x[0].re), T::narrow(sign * x[0].im));
        }
    }

    /// Scales `values` and stores them as the next points.
    pub fn write<T: Number>(
        &mut self,
        values: &[Complex<T>],
        scale: f64,
        planes: &mut [&mut [u8]],
    ) {
        let mut at = Vec::new();
        for value in values {
            if let Some(position) = self.next_element(&mut at) {
                let x = Complex64::new(value.re.widen(), value.im.widen()) * scale;
                let x = self.fused.steps.iter().rev().fold(x, |x, step| self.take(step, &at, x));
                storage::write(self.array, once(position), &[x], 1.0, planes);
            }
        }
    }

    /// The position and coordinates in memory of the next point, unless it is padding.
    fn next_element(&mut self, at: &mut Vec<usize>) -> Option<usize> {
        self.walk.next_into(at);
        for map in self.fused.maps.iter().rev() {
            match *map {
                Map::Crop { axis, start, len } => {
                    at[axis] = at[axis].checked_sub(start).filter(|&position| position < len)?;
                }
                Map::Roll { axis, len, by } => at[axis] = (at[axis] + by) % len,
                Map::Reverse { axis, len } => at[axis] = len - 1 - at[axis],
                Map::Blocks { axis, counter, hop } => {
                    at[axis] += std::mem::take(&mut at[counter]) * hop
                }
                Map::Conjugate => {}
                _ => unreachable!("{map:?} is none of the caller's steps"),
            }
        }
        let strides = at.iter().zip(&self.array.strides);
        Some(self.array.offset + strides.map(|(position, stride)| position * stride).sum::<usize>())
    }

    fn take(&self, step: &Pointwise, at: &[usize], x: Complex64) -> Complex64 {
        match *step {
            Pointwise::Convert { zero, scale } if self.array.format == Format::Real => {
                (x - zero) * scale
            }
            Pointwise::Convert { zero, scale } => (x - Complex64::new(zero, zero)) * scale,
            Pointwise::Multiply { ref factors, ref entry } => {
                let factor = factors.value(entry.iter().map(|&(axis, by)| at[axis] * by).sum());
                if factors.is_complex() { x * factor } else { x * factor.re }
            }
            Pointwise::Measure { measure, .. } => size(measure, x, self.array.precision).into(),
            Pointwise::Call { .. } => unreachable!("source text is refused when it is planned"),
        }
    }
}

fn size(measure: Measure, x: Complex64, precision: Precision) -> f64 {
    match measure {
        Measure::Magnitude => x.norm(),
        Measure::Power => x.norm_sqr(),
        Measure::Decibels { floor } => {
            let floor = f64::from_bits(floor);
            let faint = x.norm_sqr() < Measure::least_power(floor, precision);
            if faint { floor } else { 10.0 * x.norm_sqr().log10() }
        }
    }
}
