//! Unnormalised transforms over every axis of packed items.

use std::iter::zip;

use num_complex::Complex;
use prismfft_plan::{Kind, Problem};

use crate::rows::{self, Arithmetic, Rows};

/// Transforms items whose axes are a problem's transformed ones, in the order listed.
///
/// Only the last axis is ever transformed. In between, a transpose turns it into the first, so that
/// after one turn for each axis an item is the right way round again: abc, cab, bca, abc.
pub(crate) struct Items<T> {
    steps: Vec<Step<T>>,
}

enum Step<T> {
    Transform(Rows<T>),
    Turn { width: usize, height: usize },
}

impl<T: Arithmetic> Items<T> {
    pub fn new(problem: &Problem, kind: Kind) -> Self {
        // Of the two real kinds' arrays it is always the spectrum that is turned.
        let turned = problem.spectrum_shape();
        let points: usize = problem.axes.iter().map(|&axis| turned[axis]).product();
        let mut steps = Vec::new();
        for &axis in problem.axes.iter().rev() {
            let kind = match kind {
                Kind::Rfft if problem.real_axis() != Some(axis) => Kind::Fft,
                Kind::Irfft if problem.real_axis() != Some(axis) => Kind::Ifft,
                kind => kind,
            };
            let width = turned[axis];
            let rows = rows::plan(kind, problem.shape[axis], problem.orthogonalize);
            steps.push(Step::Transform(rows));
            if 1 < width && width < points {
                steps.push(Step::Turn { width, height: points / width });
            }
        }
        if kind == Kind::Irfft {
            // The real axis waits for the others.
            steps.rotate_left(1);
        }
        Self { steps }
    }

    /// Replaces a whole number of items by their transforms.
    pub fn transform(&self, items: &mut Vec<Complex<T>>) {
        let mut turned = Vec::new();
        for step in &self.steps {
            match *step {
                Step::Transform(ref rows) => rows(items),
                Step::Turn { width, height } => {
                    let points = width * height;
                    turned.resize(items.len(), Complex::from(T::zero()));
                    for (from, to) in zip(items.chunks(points), turned.chunks_mut(points)) {
                        transpose::transpose(from, to, width, height);
                    }
                    std::mem::swap(items, &mut turned);
                }
            }
        }
    }
}
