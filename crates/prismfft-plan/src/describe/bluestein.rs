//! Bluestein's algorithm as nodes of a pipeline, with the length as a parameter.
//!
//! Every kind is made of sums of `x[j] root(8P, uv)`, where `u = 2j + a` and `v = 2k + b`: for a
//! DCT-II, `a = 1`, `b = 0` and `P = n`. With the chirp `c(u) = root(16P, u²)`, that root is `c(u)
//! c(v) conj c(v - u)`. So the sums are a convolution, whose padded length serves every `n` that
//! fits in it. For a DFT, `P = n / 2`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, SQRT_2};
use std::ops::Add;

use num_complex::{Complex32, Complex64};

use super::Tables;
use crate::pipeline::{Expr, Length, Op};
use crate::{Kind, Pipeline, Precision, Result, TrigType};

/// Up to this padded length, f32 holds every remainder by a quarter turn of the chirp.
pub const MOST_PADDED: usize = 1 << 22;

/// The transforms of one kind whose lengths are padded alike.
#[derive(Clone, Copy)]
pub struct Bluestein {
    kind: Kind,
    pub padded: usize,
}

impl Bluestein {
    /// The class of a length.
    pub fn new(kind: Kind, len: usize) -> Self {
        let [inputs, outputs] = point_counts(kind, len.into()).map(Length::most);
        Self { kind: kind.forward_trig(), padded: (inputs + outputs - 1).next_power_of_two() }
    }

    /// The longest length whose inputs and outputs fit the padded length: for half a spectrum, two
    /// thirds of it.
    pub fn longest(self) -> usize {
        match self.kind {
            Kind::Rfft | Kind::Irfft => (2 * self.padded + 1) / 3,
            _ => self.padded / 2,
        }
    }

    /// The longest length that is too short for it.
    pub fn too_short(self) -> usize {
        Self { padded: self.padded / 2, ..self }.longest()
    }

    /// `a` and `b` of the module's formula.
    fn offsets(self) -> [i64; 2] {
        match self.kind {
            Kind::Dct(TrigType::II) => [1, 0],
            Kind::Dct(TrigType::III) => [0, 1],
            Kind::Dst(TrigType::I) => [2, 2],
            Kind::Dst(TrigType::II) => [1, 2],
            Kind::Dst(TrigType::III) => [2, 1],
            Kind::Dct(TrigType::IV) | Kind::Dst(TrigType::IV) => [1, 1],
            _ => [0, 0],
        }
    }

    /// `4P`: the value of `u²` at which the chirp has made a quarter turn.
    fn quarter_turn(self, len: Length<'_>) -> Length<'_> {
        match self.kind {
            Kind::Dct(TrigType::I) => (len - 1) * 4,
            Kind::Dst(TrigType::I) => (len + 1) * 4,
            Kind::Dct(_) | Kind::Dst(_) => len * 4,
            _ => len * 2,
        }
    }

    /// What makes the tables for one length: the chirp at `u`, that at `v` if it is another, and
    /// the spectrum of the filter.
    pub fn tables(self, len: usize, precision: Precision) -> Result<Tables> {
        let pipeline = Pipeline::unlimited(precision);
        let points = pipeline.length("points", self.longest());
        let ([a, b], quarter_turn) = (self.offsets(), self.quarter_turn(points));
        pipeline.output("before", chirp(&pipeline, quarter_turn, a, self.longest()));
        if a != b {
            pipeline.output("after", chirp(&pipeline, quarter_turn, b, self.longest()));
        }

        let [inputs, outputs] = point_counts(self.kind, points);
        let zero_lag = inputs.most() - 1;
        let lag = pipeline.arange(self.padded) - zero_lag as f64;
        let filter =
            chirp(&pipeline, quarter_turn, b - a - 2 * zero_lag as i64, self.padded).conj();
        // Lags that no term has would only add to the rounding error.
        let filter = (lag.less(outputs) * (-lag).less(inputs)).select(filter, 0.0);
        let filter = filter.roll(0, -(zero_lag as isize));
        let (axes, factor) = (vec![0], (self.padded as f64).recip());
        pipeline
            .output("filter", filter.scaled_transform(Kind::Fft, axes, self.padded, false, factor));

        let unit = (self.quarter_turn(len.into()).most() as f64).recip();
        let (lengths, parameters) = (vec![len], vec![unit, unit * FRAC_PI_2]);
        Ok(Tables { graph: pipeline.graph()?, lengths, parameters })
    }

    /// The unnormalised transform of `len` points along an axis. The axis has the class's longest
    /// length as its most, and the tables become the pipeline's next inputs.
    pub fn transform<'p>(
        self,
        x: Expr<'p>,
        (axis, len): (usize, Length<'p>),
        orthogonalize: bool,
    ) -> Expr<'p> {
        let (along, [inputs, outputs]) = (axis as isize, point_counts(self.kind, len));
        let table = |name: &str, len| {
            let name = format!("{name} {axis}");
            match x.pipeline().precision() {
                Precision::F64 => x.pipeline().input::<Complex64>(&name, [len]),
                _ => x.pipeline().input::<Complex32>(&name, [len]),
            }
        };
        let ([a, b], before) = (self.offsets(), table("chirp", self.longest()));
        let after = if a == b { before } else { table("second chirp", self.longest()) };
        let [before, after] = [(before, inputs), (after, outputs)]
            .map(|(chirp, len)| x.along(axis, chirp.slice(0, ..len.most())));
        let filter = x.along(axis, table("filter", self.padded));

        let dft = |x: Expr<'p>, kind| x.scaled_transform(kind, vec![axis], self.padded, false, 1.0);
        let terms = (self.terms(x, along, len, orthogonalize) * before).fit(along, self.padded);
        let sums = dft(dft(terms, Kind::Fft) * filter, Kind::Ifft).slice(along, ..outputs.most());
        self.results(sums * after, along, len, orthogonalize).fit(along, outputs)
    }

    /// What is summed, given the input.
    fn terms<'p>(self, x: Expr<'p>, axis: isize, len: Length<'p>, orthogonalize: bool) -> Expr<'p> {
        let j = x.pipeline().arange(x.shape()[axis as usize]);
        let j = x.along(axis as usize, j);
        let (first, last) = (j.equal(0.0), (j + 1.0).equal(len));

        match self.kind {
            Kind::Ifft => x.conj(),
            // Each other bin stands for its mirror image too.
            Kind::Irfft => is_real_bin(j, len).select(x.re(), x.conj() * 2.0),
            Kind::Dct(_) | Kind::Dst(_) => {
                let [samples, _] = self.kind.end_points();
                let at_ends = if orthogonalize { SQRT_2 } else { 1.0 };
                match samples.select(first, last).reduce(Add::add) {
                    Some(is_end) => x * is_end.select(at_ends, 2.0),
                    None => x * 2.0,
                }
            }
            _ => x,
        }
    }

    /// The output, given the sums.
    fn results<'p>(
        self,
        y: Expr<'p>,
        axis: isize,
        len: Length<'p>,
        orthogonalize: bool,
    ) -> Expr<'p> {
        let k = y.coordinate(axis);
        let (first, last) = (k.equal(0.0), (k + 1.0).equal(len));
        let weighted = |y: Expr<'p>| {
            let [_, bins] = self.kind.end_points();
            let is_end = bins.select(first, last).reduce(Add::add).filter(|_| orthogonalize);
            is_end.map_or(y, |is_end| y * is_end.select(FRAC_1_SQRT_2, 1.0))
        };
        match self.kind {
            Kind::Fft => y,
            Kind::Ifft => y.conj(),
            Kind::Rfft => is_real_bin(k, len).select(y.re(), y),
            Kind::Dst(_) => weighted(-y.im()),
            _ => weighted(y.re()),
        }
    }
}

/// The points that a transform of `len` takes, and those that it gives.
pub fn point_counts(kind: Kind, len: Length<'_>) -> [Length<'_>; 2] {
    match kind {
        Kind::Rfft => [len, len / 2 + 1],
        Kind::Irfft => [len / 2 + 1, len],
        _ => [len; 2],
    }
}

/// Whether a bin is its own mirror image.
fn is_real_bin<'p>(bin: Expr<'p>, len: Length<'p>) -> Expr<'p> {
    bin.equal(0.0) + (bin * 2.0).equal(len)
}

/// `c(first + 2n)` for each `n` below `count`. Whole quarter turns are taken off in integers, so
/// that the angle which is left has all its digits.
fn chirp<'p>(
    pipeline: &'p Pipeline,
    quarter_turn: Length<'p>,
    first: i64,
    count: usize,
) -> Expr<'p> {
    let remainder = |by: Length| {
        let modulus = by.position_in(pipeline).expect("it follows from the length");
        pipeline.source(Op::Squares { start: first, step: 2, modulus }, vec![count], false)
    };
    let rest = remainder(quarter_turn);
    let rest = (rest * 2.0).less(quarter_turn).select(rest, rest - quarter_turn);
    let turns = ((remainder(quarter_turn * 4) - rest) * pipeline.parameter("unit")).cast::<i32>();
    let angle = rest * pipeline.parameter("unit angle");
    let (cos, sin) = (
        turns.equal(0.0) + turns.equal(4.0) - turns.equal(2.0),
        turns.equal(1.0) - turns.equal(3.0),
    );
    (angle.cos().complex(angle.sin()) * cos.complex(sin)).conj()
}
