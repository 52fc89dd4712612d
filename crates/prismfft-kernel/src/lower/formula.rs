//! Computes a formula for one point: as it is loaded, between two DFTs, or as it is stored.

use std::iter::zip;

use prismfft_plan::pipeline::Pointwise;
use prismfft_plan::schedule::{Dim, InnerFormula, Map, Term};

use super::coords::TileCoords;
use super::global::{Global, PendingStore};
use super::hermitian::{folded, reflected};
use super::position::ArrayCoords;
use crate::build::{Complex, Elementary, Index, Real};
use crate::ir::Function;

/// The point that the tile sees at `coords`. Past the array's edge it is zero.
pub fn load<'b>(global: &Global<'b>, coords: &ArrayCoords<'b>) -> Complex<'b> {
    let (zero, last) = (Complex::zero(&global.context.builder), global.formula.terms.len() - 1);
    let x = evaluate(global, coords, zero)[last];
    if global.formula.vanishes(last) { x } else { x.when(coords.guard, zero) }
}

/// Computes what is to be stored for one element, or for the two reals of a pair.
pub fn stores<'b>(
    global: &Global<'b>,
    elements: &[(ArrayCoords<'b>, Complex<'b>)],
) -> Vec<PendingStore<'b>> {
    let values = Vec::from_iter(elements.iter().map(|(coords, x)| evaluate(global, coords, *x)));
    let mut stores = Vec::new();
    for (term, _) in &global.formula.terms {
        let &Term::Store(ref element, stored) = term else { continue };
        let store = |coords: &ArrayCoords<'b>, value| PendingStore {
            element,
            coords: coords.clone(),
            value,
        };
        match &values[..] {
            [first, second] if global.pairs_reals(element) => {
                stores
                    .push(store(&elements[0].0, Complex::new(first[stored].re, second[stored].re)));
            }
            _ => stores.extend(
                zip(elements, &values).map(|((coords, _), own)| store(coords, own[stored])),
            ),
        }
    }
    stores
}

/// What becomes of the point at a place in the tile at `origin`, between two DFTs.
pub fn between<'b>(
    global: &Global<'b>,
    (step, dims): (&InnerFormula, &[Dim]),
    origin: &[Index<'b>],
    place: &TileCoords<'b>,
    x: Complex<'b>,
) -> Complex<'b> {
    let builder = &global.context.builder;
    let (zero, always) = (builder.index(0), builder.always());
    // A thread past the edge of the array takes a point within it, so that its loads need no
    // guards.
    let mut at = vec![zero; dims.last().map_or(0, |dim| dim.axis + 1)];
    for (number, (dim, digit)) in zip(dims, &step.digits).enumerate() {
        let position = origin[number] + place.at[number];
        let inside = match number {
            0 => position.when(position.less_than(builder.items()), zero),
            _ => position.at_most(digit.len - 1),
        };
        at[dim.axis] = at[dim.axis] + inside * digit.weight;
    }
    let coords = ArrayCoords { at, guard: always };
    let result = |coords: &ArrayCoords<'b>, x| {
        *evaluate(global, coords, x).last().expect("a formula has a term")
    };
    let y = match step.map {
        Some(Map::Pack { axis, distance }) => {
            let next = coords.moved(axis, coords.at[axis] + distance, always);
            Complex::new(
                result(&coords, Complex::from_real(x.re)).re,
                result(&next, Complex::from_real(x.im)).re,
            )
        }
        Some(Map::Hermitian { axis, len, .. }) => {
            let k = coords.at[axis];
            reflected(
                result(&coords.moved(axis, folded(k, len), always), reflected(x, k, len)),
                k,
                len,
            )
        }
        _ => result(&coords, x),
    };
    // Bluestein's padding must stay zero.
    y.when(place.exists, Complex::zero(builder))
}

/// The value of every term. It stores nothing.
fn evaluate<'b>(
    global: &Global<'b>,
    coords: &ArrayCoords<'b>,
    point: Complex<'b>,
) -> Vec<Complex<'b>> {
    let (builder, locator, terms) =
        (&global.context.builder, global.locator(coords), &global.formula.terms);
    let zero = Complex::zero(builder);
    let mut values: Vec<Complex> = Vec::with_capacity(terms.len());
    for &(ref term, complex) in terms {
        let as_typed = |x: Complex<'b>| if complex { x } else { Complex::from_real(x.re) };
        let value = match *term {
            Term::Point(1.0) => point,
            Term::Point(factor) => (point * factor).materialised(),
            Term::Load(ref from) => global.load(from, coords),
            Term::Parameter(number) => Complex::from_real(builder.parameter(number)),
            Term::Scalar(value) => Complex::constant(builder, value),
            Term::Coordinate(ref position) => {
                Complex::from_real(locator.absolute(position).to_real())
            }
            Term::Apply(function, ref args) => {
                match (function, &terms[args[0]].0, &terms[args[args.len() - 1]].0) {
                    // The two factors are multiplied once for all points.
                    (Pointwise::Multiply, &Term::Point(factor), &Term::Parameter(number)) => {
                        point * (builder.parameter(number) * factor).materialised()
                    }
                    _ => {
                        let is_complex = terms[args[0]].1;
                        let args = Vec::from_iter(args.iter().map(|&arg| values[arg]));
                        apply(Elementary(global.context.precision), function, is_complex, &args)
                    }
                }
            }
            Term::Masked(value, ref guards) => values[value].when(locator.holds(guards), zero),
            Term::Call(ref callback, value, ref site) => {
                let at = Vec::from_iter(site.at.iter().map(|position| locator.absolute(position)));
                let guard = coords.guard & locator.holds(&site.guards);
                builder.call(callback, &at, guard, value.map_or(zero, |value| values[value]))
            }
            Term::Store(..) => zero,
        };
        values.push(as_typed(value));
    }
    values
}

/// One pointwise function. `is_complex` says whether the first argument is.
fn apply<'b>(
    math: Elementary,
    function: Pointwise,
    is_complex: bool,
    args: &[Complex<'b>],
) -> Complex<'b> {
    use Pointwise::{
        Abs, Add, Arg, Conjugate, Cos, Divide, Equal, Exp, Im, Less, Log, Log2, Max, Min, Multiply,
        Nearest, Negate, Power, Re, Select, Sin, Sqrt, SquaredAbs, Subtract,
    };
    let (z, w) = (args[0], args[args.len() - 1]);
    let (x, y) = (z.re, w.re);
    let truth = |condition| x.number(1.0).when(condition, x.number(0.0));
    let real: Real = match function {
        Negate => return -z,
        Conjugate => return z.conj(),
        Add => return z + w,
        Subtract => return z - w,
        // A caller's constant may be of any size, so it is applied at once: pending, it might
        // overflow.
        Multiply if x.is_constant() || y.is_constant() => return (z * w).materialised(),
        Multiply => return z * w,
        Divide => return math.divide(z, w),
        Pointwise::Complex => return Complex::new(x, y),
        Select => return w.when(x.equal_to(x.number(0.0)), args[1]),
        Nearest(number) => {
            return Complex::new(math.nearest(x, number), math.nearest(z.im, number));
        }
        Sqrt if is_complex => return math.complex_sqrt(z),
        Exp if is_complex => return math.complex_exp(z),
        Log if is_complex => return Complex::new(math.log(math.magnitude(z)), math.arg(z)),
        Sin if is_complex => return math.complex_sin_cos(z)[0],
        Cos if is_complex => return math.complex_sin_cos(z)[1],
        Abs if is_complex => math.magnitude(z),
        Abs => x.apply(Function::Abs),
        Re => x,
        Im => z.im,
        SquaredAbs => z.norm_squared(),
        Arg => math.arg(z),
        Sqrt => x.number(f64::NAN).when(x.less_than(x.number(0.0)), x.apply(Function::SquareRoot)),
        Exp => math.exp(x),
        Log => math.log(x),
        Log2 => math.log2(x),
        Sin => math.sin_cos(x)[0],
        Cos => math.sin_cos(x)[1],
        Power => math.pow(x, y),
        // `y != y` finds a NaN, which NumPy passes on.
        Min => y.when(y.less_than(x) | !y.equal_to(y), x),
        Max => y.when(x.less_than(y) | !y.equal_to(y), x),
        Less => truth(x.less_than(y)),
        Equal => truth(x.equal_to(y)),
    };
    Complex::from_real(real)
}
