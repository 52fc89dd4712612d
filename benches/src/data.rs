//! The random input, made once and shared by all cases of a precision.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use anyhow::Result;
use bytemuck::bytes_of;
use prismfft::{Complex32, Complex64};
use prismfft::{Kind, Precision, f16};
use prismfft_plan::{Array, Problem};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// The bytes that come from one seed, and so from one core.
const BYTES_PER_SEED: usize = 1 << 20;

/// The bytes of a buffer that holds this array.
pub fn buffer_bytes(array: &Array) -> usize {
    array.buffer_len() * array.element_bytes()
}

/// The bytes of the larger of a problem's two buffers.
pub fn larger_buffer_bytes(problem: &Problem) -> usize {
    buffer_bytes(&problem.input).max(buffer_bytes(&problem.output))
}

/// Gaussian numbers in each precision.
pub struct Data(BTreeMap<Precision, Vec<u8>>);

/// What a case transforms. It may be longer than the case needs.
pub struct Input<'a> {
    precision: Precision,
    bytes: Cow<'a, [u8]>,
}

impl Data {
    /// Makes enough for every one of these problems.
    pub fn new<'a>(problems: impl Iterator<Item = &'a Problem>) -> Self {
        let mut sizes = BTreeMap::new();
        for problem in problems {
            let size = sizes.entry(problem.precision).or_default();
            *size = larger_buffer_bytes(problem).next_multiple_of(BYTES_PER_SEED).max(*size);
        }
        Self(
            sizes
                .into_iter()
                .map(|(precision, size)| (precision, gaussian(precision, size)))
                .collect(),
        )
    }

    /// The size of the largest buffer that any problem needs.
    pub fn longest(&self) -> usize {
        self.0.values().map(Vec::len).max().unwrap_or(0)
    }

    /// The input of one of the problems.
    pub fn input(&self, problem: &Problem) -> Input<'_> {
        let precision = problem.precision;
        let shared = &self.0[&precision];
        let Some(axis) = problem.real_axis().filter(|_| problem.kind == Kind::Irfft) else {
            return Input { precision, bytes: Cow::Borrowed(shared) };
        };
        // The vendors' results are undefined unless the first and the middle bin are Hermitian.
        let len = problem.shape[axis];
        let mut ends = problem.input.clone();
        ends.shape[axis] = if len.is_multiple_of(2) { 2 } else { 1 };
        ends.strides[axis] *= len / 2;
        let mut own =
            shared[..larger_buffer_bytes(problem).next_multiple_of(BYTES_PER_SEED)].to_vec();
        let size = ends.element_bytes();
        ends.positions().for_each(|at| own[at * size..][..size].fill(0));
        Input { precision, bytes: Cow::Owned(own) }
    }
}

impl Input<'_> {
    /// The numbers as a buffer holds them.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

/// `size` bytes of Gaussian numbers, always the same ones.
pub fn gaussian(precision: Precision, size: usize) -> Vec<u8> {
    let mut bytes = vec![0; size];
    bytes.par_chunks_mut(BYTES_PER_SEED).enumerate().for_each(|(seed, chunk)| {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
        for number in chunk.chunks_exact_mut(precision.bytes()) {
            let value: f64 = random.sample(StandardNormal);
            match precision {
                Precision::F16 => number.copy_from_slice(bytes_of(&f16::from_f32(value as f32))),
                Precision::F32 => number.copy_from_slice(bytes_of(&(value as f32))),
                _ => number.copy_from_slice(bytes_of(&value)),
            }
        }
    });
    bytes
}

/// The shared inputs that are already on a device.
pub struct Uploads<B>(BTreeMap<Precision, Rc<B>>);

impl<B> Uploads<B> {
    /// None yet.
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// The input's buffer. A shared input is uploaded only the first time.
    pub fn get(&mut self, input: &Input, upload: impl FnOnce(&[u8]) -> Result<B>) -> Result<Rc<B>> {
        Ok(match (&input.bytes, self.0.entry(input.precision)) {
            (Cow::Owned(bytes), _) => Rc::new(upload(bytes)?),
            (Cow::Borrowed(_), Entry::Occupied(entry)) => entry.get().clone(),
            (Cow::Borrowed(bytes), Entry::Vacant(entry)) => {
                entry.insert(upload(bytes)?.into()).clone()
            }
        })
    }
}

/// The relative difference of two results in f32.
pub fn difference(actual: &[Complex32], expected: &[Complex32]) -> f64 {
    let widened = |values: &[Complex32]| {
        Vec::from_iter(values.iter().map(|z| Complex64::new(z.re.into(), z.im.into())))
    };
    prismfft_cpu::relative_error(&widened(actual), &widened(expected))
}
