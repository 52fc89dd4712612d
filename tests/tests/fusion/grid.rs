//! Row-major arrays, and the plainest way to do each thing to them.

use prismfft::{Complex64, Error, Factors};
use prismfft_cpu::{gather, scatter};
use prismfft_plan::{Array, Format};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

pub type Random = Xoshiro256PlusPlus;

#[derive(Clone, Debug)]
pub struct Grid {
    pub shape: Vec<usize>,
    pub values: Vec<Complex64>,
}

/// The coordinates of every element, in row-major order.
pub fn coordinates(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..shape.iter().product()).map(|mut number: usize| {
        let mut at = shape.to_vec();
        for position in at.iter_mut().rev() {
            (number, *position) = (number / *position, number % *position);
        }
        at
    })
}

impl Grid {
    pub fn from_fn(shape: &[usize], value: impl FnMut(Vec<usize>) -> Complex64) -> Self {
        Self { shape: shape.to_vec(), values: coordinates(shape).map(value).collect() }
    }

    /// Numbers between -1 and 1 that every precision holds exactly.
    pub fn random(random: &mut Random, shape: &[usize], complex: bool) -> Self {
        let mut number = || f64::from(random.random_range(-1024..=1024)) / 1024.0;
        Self::from_fn(shape, |_| Complex64::new(number(), if complex { number() } else { 0.0 }))
    }

    /// The element at these coordinates, with broadcasting.
    pub fn get(&self, at: &[usize]) -> Complex64 {
        let (own, mut number) = (&at[at.len() - self.shape.len()..], 0);
        for (axis, &len) in self.shape.iter().enumerate() {
            number = number * len + if len > 1 { own[axis] } else { 0 };
        }
        self.values[number]
    }

    pub fn map(&self, change: impl Fn(&[usize], Complex64) -> Complex64) -> Self {
        Self::from_fn(&self.shape, |at| change(&at, self.get(&at)))
    }

    /// `len` points along an axis, each from where `source` says, or zero if that is outside.
    pub fn take(&self, axis: usize, len: usize, source: impl Fn(usize) -> usize) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = len;
        Self::from_fn(&shape, |mut at| {
            at[axis] = source(at[axis]);
            if at[axis] < self.shape[axis] { self.get(&at) } else { Complex64::ZERO }
        })
    }

    pub fn factors(&self, complex: bool) -> Factors {
        match complex {
            true => Factors::complex(self.shape.clone(), self.values.clone()),
            false => Factors::real(self.shape.clone(), self.values.iter().map(|x| x.re)),
        }
    }

    pub fn root_mean_square(&self) -> f64 {
        (self.values.iter().map(Complex64::norm_sqr).sum::<f64>() / self.values.len() as f64).sqrt()
    }

    /// The root mean square of the difference.
    pub fn distance(&self, other: &Self) -> f64 {
        assert_eq!(self.shape, other.shape);
        self.map(|at, x| x - other.get(at)).root_mean_square()
    }
}

/// Buffers of exactly an array's size, with NaN in their gaps.
pub struct Planes<'a> {
    array: &'a Array,
    bytes: Vec<Vec<u8>>,
}

impl<'a> Planes<'a> {
    pub fn blank(array: &'a Array) -> Self {
        let plane = vec![0xff; array.buffer_len() * array.element_bytes()];
        Self { array, bytes: vec![plane; 1 + usize::from(array.format == Format::Planar)] }
    }

    pub fn holding(array: &'a Array, grid: &Grid) -> Self {
        let mut planes = Self::blank(array);
        scatter(array, &grid.values, &mut planes.writable());
        planes
    }

    pub fn readable(&self) -> Vec<&[u8]> {
        self.bytes.iter().map(Vec::as_slice).collect()
    }

    pub fn writable(&mut self) -> Vec<&mut [u8]> {
        self.bytes.iter_mut().map(Vec::as_mut_slice).collect()
    }

    pub fn grid(&self) -> Grid {
        Grid { shape: self.array.shape.clone(), values: gather(self.array, &self.readable()) }
    }
}

/// The error of something that must fail.
pub fn refusal<T>(outcome: Result<T, Error>) -> Error {
    outcome.err().expect("it must be refused")
}
