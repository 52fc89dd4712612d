//! The functions of single elements.

use std::iter::zip;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::{Complex, Complex64};
use prismfft_plan::pipeline::Pointwise;

use crate::lanes::vectorized;
use crate::rows::Arithmetic;

/// An argument at each point.
#[derive(Clone, Copy)]
pub(crate) enum Values<'a, T> {
    Real(&'a [T]),
    Complex(&'a [Complex<T>]),
}

impl<'a, T: Arithmetic> Values<'a, T> {
    pub fn new(numbers: &'a [T], complex: bool) -> Self {
        if complex { Self::Complex(cast_slice(numbers)) } else { Self::Real(numbers) }
    }

    fn widened(self, point: usize) -> Complex64 {
        match self {
            Self::Real(x) => Complex64::new(x[point].into(), 0.0),
            Self::Complex(z) => Complex64::new(z[point].re.into(), z[point].im.into()),
        }
    }
}

/// A function's value at each point. It is given its first, middle and last argument, which may be
/// the same. The cheap functions run on vectors; the others are computed in f64 and rounded.
pub(crate) fn apply<T: Arithmetic>(
    function: Pointwise,
    args: [Values<T>; 3],
    results: &mut [T],
    complex: bool,
) {
    use Pointwise::*;
    use Values::{Complex as C, Real as R};
    fn each<A: Copy, B: Copy, R>(a: &[A], b: &[B], results: &mut [R], value: impl Fn(A, B) -> R) {
        vectorized!(for (result, (&a, &b)) in zip(results, zip(a, b)) {
            *result = value(a, b);
        });
    }
    let is_nan = |x: T| x.into().is_nan();
    let truth = |holds| if holds { T::one() } else { T::zero() };
    match (function, args[0], args[2]) {
        (Add, R(x), R(y)) => each(x, y, results, |x, y| x + y),
        (Subtract, R(x), R(y)) => each(x, y, results, |x, y| x - y),
        (Multiply, R(x), R(y)) => each(x, y, results, |x, y| x * y),
        (Divide, R(x), R(y)) => each(x, y, results, |x, y| x / y),
        (Less, R(x), R(y)) => each(x, y, results, |x, y| truth(x < y)),
        (Add, C(z), C(w)) => each(z, w, cast_slice_mut(results), |z, w| z + w),
        (Subtract, C(z), C(w)) => each(z, w, cast_slice_mut(results), |z, w| z - w),
        (Multiply, C(z), C(w)) => each(z, w, cast_slice_mut(results), |z, w| z * w),
        // A real factor is not made complex first: its imaginary 0 times an infinity would be a NaN.
        (Multiply, C(z), R(x)) | (Multiply, R(x), C(z)) => {
            each(z, x, cast_slice_mut(results), |z, x| z * x)
        }
        (Divide, C(z), R(x)) => each(z, x, cast_slice_mut(results), |z, x| z / x),
        (Conjugate, C(z), _) => each(z, z, cast_slice_mut(results), |z, _| z.conj()),
        (SquaredAbs, C(z), _) => each(z, z, results, |z, _| z.norm_sqr()),
        (Equal, R(x), R(y)) => each(x, y, results, |x, y| truth(x == y)),
        (Min, R(x), R(y)) => each(x, y, results, |x, y| if y < x || is_nan(y) { y } else { x }),
        (Max, R(x), R(y)) => each(x, y, results, |x, y| if x < y || is_nan(y) { y } else { x }),
        (Complex, R(x), R(y)) => each(x, y, cast_slice_mut(results), num_complex::Complex::new),
        (Re, C(z), _) => each(z, z, results, |z, _| z.re),
        (Im, C(z), _) => each(z, z, results, |z, _| z.im),
        (Negate, R(x), _) => each(x, x, results, |x, _| -x),
        (Select, R(tests), R(others)) if let R(chosen) = args[1] => {
            vectorized!(for (result, (&test, (&x, &y))) in
                zip(results, zip(tests, zip(chosen, others)))
            {
                *result = if test == T::zero() { y } else { x };
            });
        }
        (_, first, _) => {
            for (point, result) in results.chunks_exact_mut(1 + usize::from(complex)).enumerate() {
                let value =
                    in_f64(function, args.map(|arg| arg.widened(point)), matches!(first, C(_)));
                zip(result, [value.re, value.im])
                    .for_each(|(result, part)| *result = T::narrow(part));
            }
        }
    }
}

fn in_f64(function: Pointwise, [z, middle, w]: [Complex64; 3], z_is_complex: bool) -> Complex64 {
    use Pointwise::*;
    // Devices do not keep the sign of a zero, so no branch cut depends on it.
    let (unsigned, x, y) = (z + Complex64::ZERO, z.re, w.re);
    let real = match function {
        Negate => return -z,
        Conjugate => return z.conj(),
        Sqrt if z_is_complex => return unsigned.sqrt(),
        Exp if z_is_complex => return z.exp(),
        Log if z_is_complex => return unsigned.ln(),
        Sin if z_is_complex => return z.sin(),
        Cos if z_is_complex => return z.cos(),
        Nearest(number) => return Complex64::new(number.nearest(z.re), number.nearest(z.im)),
        Add => return z + w,
        Subtract => return z - w,
        Multiply => return z * w,
        Divide => return if w == Complex64::ZERO { z / 0.0 } else { z.fdiv(w) },
        Complex => return Complex64::new(x, y),
        Select => return if x == 0.0 { w } else { middle },
        Re => x,
        Im => z.im,
        Abs => z.norm(),
        SquaredAbs => z.norm_sqr(),
        Arg => unsigned.arg(),
        Sqrt => x.sqrt(),
        Exp => x.exp(),
        Log => x.ln(),
        Log2 => x.log2(),
        Sin => x.sin(),
        Cos => x.cos(),
        Power => x.powf(y),
        Min if y < x || y.is_nan() => y,
        Max if x < y || y.is_nan() => y,
        Min | Max => x,
        Less => (x < y).into(),
        Equal => (x == y).into(),
    };
    real.into()
}
