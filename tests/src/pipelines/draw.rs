//! Seeded random pipelines, each with the same computation as a NumPy program.
//!
//! Functions are kept away from their poles and branch cuts, so that small errors stay small.

mod short_time;

use std::fmt::Write;

use prismfft::{
    Band, Complex, Complex64, Element, Expr, Factors, Kind, Layout, Norm, Padding, Pipeline,
    Precision, bf16, f16,
};
use prismfft_check::kinds;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

/// Small, with primes for Rader's and Bluestein's algorithms.
const LENGTHS: [usize; 16] = [1, 2, 3, 4, 5, 6, 8, 9, 12, 16, 21, 32, 37, 47, 64, 100];

/// No computed value is exactly this, so no comparison with it depends on rounding.
const THRESHOLD: f64 = 0.3137;

/// What a pipeline may be made of.
#[derive(Clone, Copy, Debug)]
pub struct Menu {
    /// The precision of its arithmetic.
    pub precision: Precision,
    /// About the most elements in one of its arrays.
    pub elements: usize,
    /// Whether it has other types and layouts than packed arrays of that precision.
    pub any_storage: bool,
    /// Whether it is mostly transforms of frames, with sums around them.
    pub short_time: bool,
}

/// A random pipeline.
pub struct Drawn {
    /// The pipeline. Its inputs are `x0`, `x1` and so on, and its outputs `y0`, `y1`.
    pub pipeline: Pipeline,
    /// Python statements that compute those outputs from the inputs and parameters.
    pub numpy: String,
}

/// A node, and the number of the Python variable that stands for it.
#[derive(Clone, Copy)]
struct Value<'p>(Expr<'p>, usize);

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "v{}", self.1)
    }
}

struct Drawer<'p> {
    random: Xoshiro256PlusPlus,
    menu: Menu,
    pipeline: &'p Pipeline,
    values: Vec<Value<'p>>,
    inputs: usize,
    numpy: String,
}

impl Drawn {
    /// The pipeline that belongs to a seed.
    pub fn new(seed: u64, menu: Menu) -> Self {
        let (pipeline, random) =
            (Pipeline::with_precision(menu.precision), Xoshiro256PlusPlus::seed_from_u64(seed));
        let mut drawer = Drawer {
            random,
            menu,
            pipeline: &pipeline,
            values: vec![],
            inputs: 0,
            numpy: String::new(),
        };
        drawer.draw();
        let numpy = drawer.numpy;
        Self { pipeline, numpy }
    }
}

impl<'p> Drawer<'p> {
    fn draw(&mut self) {
        let mut shape = Vec::new();
        for _ in 0..1 + self.below(3) {
            let room = self.menu.elements / shape.iter().product::<usize>();
            let len = self.pick(&LENGTHS) * self.pick(&[1, 1, 1, 1, 4, 15, 64]);
            shape.push(if len <= room { len } else { 1 + self.below(room.min(7)) });
        }
        shape.shuffle(&mut self.random);
        let complex = self.one_in(2);
        let mut x = self.input(&shape, complex);
        for _ in 0..1 + self.below(if self.menu.short_time { 4 } else { 9 }) {
            let takes_frames = self.menu.short_time && !x.0.shape().is_empty() && !self.one_in(3);
            let next = if takes_frames { self.short_time(x) } else { self.step(x) };
            x = if next.0.shape().iter().product::<usize>() <= 4 * self.menu.elements {
                next
            } else {
                x
            };
        }
        self.output(0, x);
        for number in 1..self.pick(&[1, 1, 2, 3]) {
            let other = self.pick(&self.values.clone());
            self.output(number, other);
        }
    }

    fn below(&mut self, end: usize) -> usize {
        self.random.random_range(0..end)
    }

    fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == 0
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    fn numbers(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| f64::from(self.random.random_range(-64..=64)) / 64.0).collect()
    }

    fn add(&mut self, expr: Expr<'p>, python: impl AsRef<str>) -> Value<'p> {
        let value = Value(expr, self.values.len());
        writeln!(self.numpy, "{value} = {}", python.as_ref()).unwrap();
        self.values.push(value);
        value
    }

    fn layout(&mut self, shape: &[usize], complex: bool) -> Layout {
        if !self.menu.any_storage || !self.one_in(3) {
            return Layout::packed();
        }
        let (mut order, mut strides, mut stride) =
            (Vec::from_iter(0..shape.len()), shape.to_vec(), 1 + self.below(2));
        order.shuffle(&mut self.random);
        for axis in order {
            strides[axis] = stride;
            stride = stride * shape[axis].max(1) + self.below(2);
        }
        Layout::strided(strides).offset(self.below(4)).planar(complex && self.one_in(2))
    }

    fn input(&mut self, shape: &[usize], complex: bool) -> Value<'p> {
        fn of<'p, T: Element>(
            job: &'p Pipeline,
            name: &str,
            shape: &[usize],
            layout: Layout,
            complex: bool,
        ) -> Expr<'p>
        where
            Complex<T>: Element,
        {
            let declare = if complex {
                Pipeline::input_with::<Complex<T>>
            } else {
                Pipeline::input_with::<T>
            };
            declare(job, name, shape.to_vec(), layout)
        }
        let others =
            [of::<f16>, of::<bf16>, of::<f32>, of::<i8>, of::<u8>, of::<i16>, of::<u16>, of::<i32>];
        let own = if self.menu.precision == Precision::F64 { of::<f64> } else { of::<f32> };
        let declare =
            if self.menu.any_storage && self.one_in(3) { self.pick(&others) } else { own };
        let (name, layout) = (format!("x{}", self.inputs), self.layout(shape, complex));
        self.inputs += 1;
        self.add(declare(self.pipeline, &name, shape, layout, complex), name)
    }

    fn output(&mut self, number: usize, x: Value<'p>) {
        fn cast<T: Element>(x: Expr<'_>) -> Expr<'_>
        where
            Complex<T>: Element,
        {
            if x.is_complex() { x.cast::<Complex<T>>() } else { x.cast::<T>() }
        }
        let casts = [
            cast::<f16>,
            cast::<bf16>,
            cast::<i8>,
            cast::<u8>,
            cast::<i16>,
            cast::<u16>,
            cast::<i32>,
        ];
        let is_cast = self.menu.any_storage && self.one_in(4);
        let value = if is_cast { self.pick(&casts)(self.tamed(x).0 * 200.0) } else { x.0 };
        let layout = self.layout(&value.shape(), value.is_complex());
        self.pipeline.output_with(&format!("y{number}"), value, layout);
        writeln!(self.numpy, "y{number} = {x}").unwrap();
    }

    /// Within the unit disk.
    fn tamed(&mut self, x: Value<'p>) -> Value<'p> {
        self.add(
            x.0 / (1.0 + x.0.squared_abs()).sqrt(),
            format!("{x} / np.sqrt(1 + abs({x}) ** 2)"),
        )
    }

    fn real(&mut self, x: Value<'p>) -> Value<'p> {
        match self.below(3) {
            _ if !x.0.is_complex() => x,
            0 => self.add(x.0.re(), format!("{x}.real")),
            1 => self.add(x.0.im(), format!("{x}.imag")),
            _ => self.add(x.0.squared_abs(), format!("abs({x}) ** 2")),
        }
    }

    /// Something that broadcasts to the shape of `x`.
    fn partner(&mut self, x: Value<'p>) -> Value<'p> {
        let whole = x.0.shape();
        let alike = Vec::from_iter(
            self.values.iter().copied().filter(|other| other.0.shape() == whole && other.1 != x.1),
        );
        let first = if self.one_in(3) { self.below(whole.len() + 1) } else { 0 };
        let shape =
            Vec::from_iter(whole[first..].iter().map(|&len| if self.one_in(4) { 1 } else { len }));
        let (complex, count) = (self.one_in(2), shape.iter().product::<usize>());
        match self.below(8) {
            0 | 1 if !alike.is_empty() => self.pick(&alike),
            2 => {
                let name = self.pick(&["p", "q"]);
                self.add(self.pipeline.parameter(name), format!("np.float64({name})"))
            }
            3 => {
                let [re, im] = self.numbers(2)[..] else { unreachable!() };
                self.add(
                    self.pipeline.scalar(Complex64::new(re, im)),
                    format!("np.complex128({re:?}, {im:?})"),
                )
            }
            4 if count <= 500 => {
                let [re, im] = [(); 2].map(|()| self.numbers(count));
                let values = std::iter::zip(&re, &im).map(|(&re, &im)| Complex64::new(re, im));
                let (factors, imaginary) = match complex {
                    true => (
                        Factors::complex(shape.clone(), values),
                        format!(" + 1j * np.array({im:?})"),
                    ),
                    false => (Factors::real(shape.clone(), re.clone()), String::new()),
                };
                self.add(
                    self.pipeline.constant(factors),
                    format!("(np.array({re:?}){imaginary}).reshape({shape:?})"),
                )
            }
            5 if !whole.is_empty() => {
                let len = whole[whole.len() - 1];
                self.add(self.pipeline.fftfreq(len), format!("np.fft.fftfreq({len})"))
            }
            6 if !whole.is_empty() => {
                let axis = self.below(whole.len());
                let ramp = x.0.coordinate(axis as isize) / whole[axis] as f64;
                self.add(
                    ramp,
                    format!(
                        "np.arange({}).reshape({:?}) / {}",
                        whole[axis],
                        ramp.shape(),
                        whole[axis]
                    ),
                )
            }
            _ => self.input(&shape, complex),
        }
    }

    fn step(&mut self, x: Value<'p>) -> Value<'p> {
        match self.below(13) {
            0 => self.function(x),
            _ if x.0.shape().is_empty() => {
                self.add(x.0.expand_dims(0), format!("np.expand_dims({x}, 0)"))
            }
            1..=3 => self.arithmetic(x),
            4..=6 => self.view(x),
            7 => self.reduction(x),
            8 | 9 => self.transform(x),
            _ => self.filter(x),
        }
    }

    fn function(&mut self, x: Value<'p>) -> Value<'p> {
        let t = self.tamed(x);
        let (expr, python) = match self.below(12) {
            0 => (-x.0, format!("-{x}")),
            1 => (x.0.conj(), format!("np.conj({x})")),
            2 => ((t.0 + 2.0).abs(), format!("abs({t} + 2)")),
            3 => ((t.0 + Complex64::new(1.0, 2.0)).arg(), format!("np.angle({t} + (1 + 2j))")),
            4 => ((t.0 + 2.0).sqrt(), format!("np.sqrt({t} + 2)")),
            5 => (t.0.exp(), format!("np.exp({t})")),
            6 => ((t.0 + 2.0).log(), format!("np.log({t} + 2)")),
            7 => ((t.0 * 2.0).sin(), format!("np.sin({t} * 2)")),
            8 => ((t.0 * 2.0).cos(), format!("np.cos({t} * 2)")),
            9 => ((t.0 + 2.0).pow(t.0), format!("({t} + 2) ** {t}")),
            10 => ((t.0 + 2.0).pow(-3), format!("({t} + 2) ** -3")),
            _ => (
                (t.0.squared_abs() + 1.0).decibels(-80.0),
                format!("10 * np.log10(abs({t}) ** 2 + 1)"),
            ),
        };
        self.add(expr, python)
    }

    fn arithmetic(&mut self, x: Value<'p>) -> Value<'p> {
        let y = self.partner(x);
        let (expr, python) = match self.below(9) {
            0 => (x.0 + y.0, format!("{x} + {y}")),
            1 => (y.0 - x.0, format!("{y} - {x}")),
            2..=4 => (x.0 * y.0, format!("{x} * {y}")),
            5 => {
                let t = self.tamed(y);
                (x.0 / (t.0 + 2.0), format!("{x} / ({t} + 2)"))
            }
            6 => {
                let test = self.real(y);
                (
                    test.0.greater(THRESHOLD).select(x.0, y.0),
                    format!("np.where({test} > {THRESHOLD}, {x}, {y})"),
                )
            }
            _ => match (self.real(x), self.real(y), self.below(3)) {
                (a, b, 0) => (a.0.complex(b.0), format!("{a} + 1j * {b}")),
                (a, b, 1) => {
                    (a.0.min(b.0 + THRESHOLD), format!("np.minimum({a}, {b} + {THRESHOLD})"))
                }
                (a, b, _) => {
                    (a.0.max(b.0 - THRESHOLD), format!("np.maximum({a}, {b} - {THRESHOLD})"))
                }
            },
        };
        self.add(expr, python)
    }

    /// An axis, and its length.
    fn axis(&mut self, x: Value<'p>) -> (isize, usize) {
        let axis = self.below(x.0.shape().len());
        (axis as isize, x.0.shape()[axis])
    }

    fn axes(&mut self, x: Value<'p>) -> Vec<isize> {
        let mut axes = Vec::from_iter(0..x.0.shape().len() as isize);
        axes.shuffle(&mut self.random);
        axes.truncate(1 + self.below(axes.len()));
        axes
    }

    fn view(&mut self, x: Value<'p>) -> Value<'p> {
        let ((axis, len), rank) = (self.axis(x), x.0.shape().len());
        let (expr, python) = match self.below(8) {
            0 => {
                let mut order = Vec::from_iter(0..rank as isize);
                order.shuffle(&mut self.random);
                (x.0.permute(order.clone()), format!("np.transpose({x}, {order:?})"))
            }
            1 | 2 => {
                let (start, step) =
                    (self.below(len.div_ceil(2)), self.pick(&[1, 1, 1, 2, 3, -1, -2]));
                let end = len - self.below((len - start).div_ceil(2));
                (
                    x.0.slice_by(axis, start..end, step),
                    format!("np.take({x}, np.arange({start}, {end})[::{step}], {axis})"),
                )
            }
            3 => {
                let shift = self.below(2 * len) as isize - len as isize;
                (x.0.roll(axis, shift), format!("np.roll({x}, {shift}, {axis})"))
            }
            4 => (x.0.fftshift([axis]), format!("np.fft.fftshift({x}, {axis})")),
            5 if rank < 4 => {
                let (frame, hop) = (1 + self.below(len.min(40)), 1 + self.below(len.min(12)));
                (x.0.frames(axis, frame, hop), format!("frames({x}, {axis}, {frame}, {hop})"))
            }
            _ => {
                let [before, after] =
                    [(); 2].map(|()| if self.one_in(3) { 0 } else { self.below(len + 3) });
                let modes = [
                    (Padding::Zero, "constant"),
                    (Padding::Reflect, "reflect"),
                    (Padding::Edge, "edge"),
                    (Padding::Wrap, "wrap"),
                ];
                let (padding, mode) = if self.one_in(3) { modes[0] } else { self.pick(&modes) };
                (
                    x.0.pad(axis, before, after, padding),
                    format!("pad({x}, {axis}, {before}, {after}, '{mode}')"),
                )
            }
        };
        self.add(expr, python)
    }

    fn reduction(&mut self, x: Value<'p>) -> Value<'p> {
        let ((axis, len), axes) = (self.axis(x), self.axes(x));
        let (expr, python) = match self.below(6) {
            0 => (x.0.mean(axes.clone()), format!("np.mean({x}, tuple({axes:?}))")),
            1 => (
                x.0.sum([axis]) / (len as f64).sqrt(),
                format!("np.sum({x}, {axis}) / np.sqrt({len})"),
            ),
            2 => {
                let (x, is_most) = (self.real(x), self.one_in(2));
                let (extreme, name) = if is_most {
                    (x.0.amax(axes.clone()), "max")
                } else {
                    (x.0.amin(axes.clone()), "min")
                };
                (extreme, format!("np.{name}({x}, tuple({axes:?}))"))
            }
            3 if len <= 200 => return self.banded(x, axis),
            4 | 5 if axis > 0 => {
                let hop = 1 + self.below(len + 1);
                (x.0.overlap_add(axis - 1, hop), format!("overlap_add({x}, {}, {hop})", axis - 1))
            }
            _ => (
                x.0 - x.0.mean([axis]).expand_dims(axis),
                format!("{x} - np.mean({x}, {axis}, keepdims=True)"),
            ),
        };
        self.add(expr, python)
    }

    fn banded(&mut self, x: Value<'p>, axis: isize) -> Value<'p> {
        let len = x.0.shape()[axis as usize];
        let row = |drawer: &mut Self| {
            let (start, mut row) = (drawer.below(len), vec![0.0; len]);
            let width = drawer.below((len - start).min(30) + 1);
            row.splice(start..start + width, drawer.numbers(width));
            row
        };
        let rows = Vec::from_iter((0..1 + self.below(9)).map(|_| row(self)));
        self.add(
            x.0.banded(axis, &Band::new(rows.clone())),
            format!("banded({x}, {axis}, {rows:?})"),
        )
    }

    fn transform(&mut self, x: Value<'p>) -> Value<'p> {
        let (axes, shape) = (self.axes(x), x.0.shape());
        let kind = if self.one_in(2) {
            self.pick(&Vec::from_iter(kinds()))
        } else {
            self.pick(&[Kind::Fft, Kind::Ifft, Kind::Rfft])
        };
        // Some kinds need two points.
        let kind = if axes.iter().any(|&axis| shape[axis as usize] < 2) { Kind::Fft } else { kind };
        let x = if kind == Kind::Rfft { self.real(x) } else { x };
        let name = kind.to_string();
        let (function, trig_type) =
            name.split_at(name.find(char::is_numeric).unwrap_or(name.len()));
        let trig_type =
            if trig_type.is_empty() { String::new() } else { format!(", type={trig_type}") };
        self.add(
            x.0.transform(kind, axes.clone(), Norm::Ortho),
            format!("fft.{function}n({x}, axes={axes:?}, norm='ortho'{trig_type})"),
        )
    }

    /// A forward transform, arithmetic and the inverse, which is what most jobs do.
    fn filter(&mut self, x: Value<'p>) -> Value<'p> {
        let axes = self.axes(x);
        self.filter_along(x, axes)
    }

    fn filter_along(&mut self, x: Value<'p>, axes: Vec<isize>) -> Value<'p> {
        let (listed, shape, is_real) = (|| axes.clone(), x.0.shape(), !x.0.is_complex());
        let lens = Vec::from_iter(axes.iter().map(|&axis| shape[axis as usize]));
        let (kind, name) = if is_real { (Kind::Rfft, "rfftn") } else { (Kind::Fft, "fftn") };
        let mut y = self.add(
            x.0.transform(kind, listed(), Norm::Ortho),
            format!("fft.{name}({x}, axes={axes:?}, norm='ortho')"),
        );
        if self.one_in(4) {
            let k = y.0.frequency(axes[0]);
            let line = if is_real && axes.len() == 1 { "rfftfreq" } else { "fftfreq" };
            y = self.add(
                y.0 * (-k.square()).exp(),
                format!("{y} * np.exp(-np.fft.{line}({}).reshape({:?}) ** 2)", lens[0], k.shape()),
            );
        }
        for _ in 0..self.below(3) {
            y = if self.one_in(4) { self.function(y) } else { self.arithmetic(y) };
        }
        match is_real {
            true => self.add(
                y.0.irfft_with(listed(), lens[lens.len() - 1], Norm::Ortho),
                format!("fft.irfftn({y}, {lens:?}, {axes:?}, 'ortho')"),
            ),
            false => self.add(
                y.0.transform(Kind::Ifft, listed(), Norm::Ortho),
                format!("fft.ifftn({y}, axes={axes:?}, norm='ortho')"),
            ),
        }
    }
}
