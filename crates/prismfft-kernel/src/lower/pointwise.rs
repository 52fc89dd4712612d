//! The caller's steps on each element, between the maps and global memory.

use std::f64::consts::LOG10_2;

use prismfft_plan::schedule::{Pointwise, Side};
use prismfft_plan::{Factors, Format, Measure, Precision};

use super::Context;
use super::global::{Global, Spot};
use crate::build::{Complex, Element, Index, Real};
use crate::ir::Function;

/// Loads the element at `spot`, and takes the steps on it. Past the array's edge it is zero.
pub fn load<'b>(global: &Global<'b>, spot: &Spot<'b>) -> Complex<'b> {
    let x = if is_replaced(global) {
        Complex::zero(&global.context.builder)
    } else {
        global.load(spot)
    };
    global.access().steps.iter().fold(x, |x, step| take(global, step, spot, x))
}

/// Takes the steps on one element, or on the two reals of a pair, and stores the result.
pub fn store<'b>(global: &Global<'b>, elements: &[(Spot<'b>, Complex<'b>)]) {
    let finish = |(spot, x): &(Spot<'b>, Complex<'b>)| {
        global.access().steps.iter().rev().fold(*x, |x, step| take(global, step, spot, x))
    };
    let values: Vec<Complex> = elements.iter().map(finish).collect();
    match values[..] {
        _ if is_replaced(global) => {}
        [first, second] => global.store(&elements[0].0, Complex::new(first.re, second.re)),
        _ => global.store(&elements[0].0, values[0]),
    }
}

fn is_replaced(global: &Global) -> bool {
    global.access().callback().is_some_and(|callback| callback.replaces)
}

fn take<'b>(global: &Global<'b>, step: &Pointwise, spot: &Spot<'b>, x: Complex<'b>) -> Complex<'b> {
    let builder = &global.context.builder;
    let constant = |number| Real::constant(builder, number);
    match *step {
        Pointwise::Convert { zero: 0.0, scale } => x * scale,
        Pointwise::Convert { zero, scale } => {
            // Padding must stay zero.
            let level = constant(zero).when(spot.guard, constant(0.0));
            let real = global.access().view.format == Format::Real;
            (x - if real { Complex::from_real(level) } else { Complex::new(level, level) }) * scale
        }
        Pointwise::Multiply { ref factors, ref entry } => x * factor(global, factors, entry, spot),
        Pointwise::Measure { measure, complex } => {
            let x = if complex { x } else { Complex::from_real(x.re) };
            Complex::from_real(size(global.context, measure, x))
        }
        Pointwise::Call { ref callback, ref axes } => {
            let at: Vec<Index> = axes.iter().map(|&axis| spot.coordinate(axis)).collect();
            builder.call(callback, &at, spot.guard, x)
        }
    }
}

fn factor<'b>(
    global: &Global<'b>,
    factors: &Factors,
    entry: &[(usize, usize)],
    spot: &Spot<'b>,
) -> Complex<'b> {
    let builder = &global.context.builder;
    let term = |sum, &(axis, stride): &(usize, usize)| sum + spot.coordinate(axis) * stride;
    let number = entry.iter().fold(builder.index(0), term);
    // Where reals move in pairs, so does their window.
    let in_pairs = !factors.is_complex()
        && global.paired_axis().is_some_and(|axis| entry.last() == Some(&(axis, 1)));
    let per_element = if in_pairs { 2 } else { 1 };
    let (index, len) = (number.div_rem(per_element).0, factors.count() / per_element);
    let memory = global.context.factors(global.side.into(), len, in_pairs || factors.is_complex());
    let element = match global.side {
        Side::Load => Element { memory, index, guard: spot.guard },
        // A guard would make each store wait for its own factor.
        Side::Store => Element { memory, index: index.at_most(len - 1), guard: builder.always() },
    };
    match (in_pairs, factors.is_complex()) {
        (true, _) => element.load_pair().part_at(number),
        (_, true) => element.load_pair(),
        _ => Complex::from_real(element.load()),
    }
}

fn size<'b>(context: &'b Context, measure: Measure, x: Complex<'b>) -> Real<'b> {
    let constant = |number| Real::constant(&context.builder, number);
    let x = Complex::new(x.re.settled(), x.im.settled());
    match measure {
        Measure::Power => power(x),
        Measure::Magnitude => {
            // Values whose squares would overflow or vanish are first brought nearer to 1.
            let far = 2f64.powi(if context.precision == Precision::F64 { 600 } else { 80 });
            let large = constant(far).less_than(power(x));
            let small = power(x).less_than(constant(far.recip()));
            let towards_one =
                |up: f64| constant(up).when(small, constant(up.recip()).when(large, constant(1.0)));
            power(x * towards_one(far)).apply(Function::SquareRoot) * towards_one(far.recip())
        }
        Measure::Decibels { floor } => {
            let floor = f64::from_bits(floor);
            let faint =
                power(x).less_than(constant(Measure::least_power(floor, context.precision)));
            constant(floor).when(faint, power(x).apply(Function::Log2) * (10.0 * LOG10_2))
        }
    }
}

fn power(x: Complex<'_>) -> Real<'_> {
    x.re.mul_add(x.re, x.im * x.im)
}
