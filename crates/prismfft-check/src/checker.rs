//! Runs a transform on guarded buffers and holds its result against the reference.

use num_complex::Complex64;
use prismfft_cpu::{error_bound, gather, reference, relative_error, scatter};
use prismfft_plan::{Array, Error, Format, Problem, Transform};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// The error of fewer values than this scatters too widely to be held to a bound.
pub(crate) const POOLED_VALUES: usize = 1024;

/// Repeated, this byte is a NaN in every precision, which spoils any result that depends on it.
const POISON: u8 = 0xFF;

/// Repeated, this byte is a large finite number, which differs from a misplaced result or NaN.
const GUARD: u8 = 0x5B;

/// Why a check failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    /// The transform was not planned or did not run.
    #[error(transparent)]
    Refused(#[from] Error),
    /// The result is too far from the reference.
    #[error("the relative error is {error:.2e}, above the bound of {bound:.2e}")]
    Inaccurate {
        /// The relative L2 error.
        error: f64,
        /// What it should not exceed.
        bound: f64,
    },
    /// Something was written between or before the output's elements.
    #[error("byte {byte} of the output buffer was changed, though it lies in a gap")]
    WroteGap {
        /// The first such byte.
        byte: usize,
    },
}

/// Checks `run` on Gaussian data and returns its relative L2 error.
///
/// `run` gets the planes of the input (none if in place) and of the output, and is called until
/// enough values are pooled. The input's gaps and the output's elements start as NaN.
pub fn check_with(
    transform: &Transform,
    seed: u64,
    mut run: impl FnMut(&[&[u8]], &mut [&mut [u8]]) -> Result<(), Error>,
) -> Result<f64, Failure> {
    let problem = Problem::new(transform)?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut actual, mut expected) = (Vec::new(), Vec::new());
    for _ in 0..POOLED_VALUES.div_ceil(problem.output.count().max(1)) {
        let (mut input, mut output) = buffers(&problem);
        let source = if problem.in_place { &mut output } else { &mut input };
        let mut sample = || random.sample(StandardNormal);
        let values: Vec<_> =
            (0..problem.input.count()).map(|_| Complex64::new(sample(), sample())).collect();
        scatter(&problem.input, &values, &mut writable(source));
        // Reading back gives what is really there: rounded, and consistent where inputs overlap.
        expected.extend(reference(&problem, &gather(&problem.input, &readable(source))));

        run(&readable(&input), &mut writable(&mut output))?;
        actual.extend(gather(&problem.output, &readable(&output)));
        check_gaps(&problem, output)?;
    }
    let (error, bound) = (relative_error(&actual, &expected), error_bound(&problem));
    if error <= bound { Ok(error) } else { Err(Failure::Inaccurate { error, bound }) }
}

type Planes = Vec<Vec<u8>>;

fn readable(planes: &Planes) -> Vec<&[u8]> {
    planes.iter().map(Vec::as_slice).collect()
}

fn writable(planes: &mut Planes) -> Vec<&mut [u8]> {
    planes.iter_mut().map(Vec::as_mut_slice).collect()
}

/// The input's and the output's planes, no longer than they must be.
fn buffers(problem: &Problem) -> (Planes, Planes) {
    let bytes = |array: &Array| array.buffer_len() * array.element_bytes();
    let planes = |array: &Array| 1 + usize::from(array.format == Format::Planar);
    let (from, to) = (&problem.input, &problem.output);
    let (input, output_bytes) = match problem.in_place {
        true => (Vec::new(), bytes(from).max(bytes(to))),
        false => (vec![vec![POISON; bytes(from)]; planes(from)], bytes(to)),
    };
    let mut output = vec![vec![GUARD; output_bytes]; planes(to)];
    fill_elements(to, &mut output, POISON);
    (input, output)
}

fn fill_elements(array: &Array, planes: &mut Planes, byte: u8) {
    let size = array.element_bytes();
    for plane in planes {
        array.positions().for_each(|at| plane[at * size..][..size].fill(byte));
    }
}

fn check_gaps(problem: &Problem, mut output: Planes) -> Result<(), Failure> {
    fill_elements(&problem.output, &mut output, GUARD);
    if problem.in_place {
        fill_elements(&problem.input, &mut output, GUARD);
    }
    match output.iter().find_map(|plane| plane.iter().position(|&byte| byte != GUARD)) {
        Some(byte) => Err(Failure::WroteGap { byte }),
        None => Ok(()),
    }
}
