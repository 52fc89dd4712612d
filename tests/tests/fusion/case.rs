//! A transform with steps, and its result when each step is taken by itself.

use std::iter::zip;
use std::ops::Range;

use prismfft::{
    Complex64, Device, Kind, Load, Norm, Plan, Precision, Sample, Store, Transform, internals,
};
use prismfft_cpu::{error_bound, reference};
use prismfft_plan::{Choices, Problem};
use prismfft_tests::spread::{forcing, with_small_tiles};
use rand::{RngExt, SeedableRng};

use crate::grid::{Grid, Planes, Random};

/// The floor of decibels. About half of the values of a test lie below it.
const FLOOR: f64 = -6.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Frames,
    Samples(Sample),
    Window,
    MultiplyInput,
    Pad,
    Ifftshift,
    Fftshift,
    Crop,
    MultiplyOutput,
    Magnitude,
    Power,
    Decibels,
}

pub const STEPS: [Step; 14] = {
    use Step::*;
    let [a, b, c] = [Samples(Sample::I8), Samples(Sample::U8), Samples(Sample::I16)];
    [
        Frames,
        a,
        b,
        c,
        Window,
        MultiplyInput,
        Pad,
        Ifftshift,
        Fftshift,
        Crop,
        MultiplyOutput,
        Magnitude,
        Power,
        Decibels,
    ]
};

/// Transforms that between them take one pass and several, by every algorithm.
pub fn plans(kind: Kind) -> Vec<(Transform, Choices)> {
    use prismfft_plan::PrimeAlgorithm::{Bluestein, MultiPassBluestein, Rader};
    let rows = |len| Transform::new(kind, [5, len]).axes([1]);
    let (free, small) = (Choices::default(), with_small_tiles());
    vec![
        (rows(2), free),
        (rows(400), free),
        (rows(105), free),
        (rows(720), small),
        (rows(315), small),
        (rows(97), forcing(Rader)),
        (rows(94), forcing(Bluestein)),
        (rows(107), forcing(MultiPassBluestein)),
        (rows(214), forcing(MultiPassBluestein)),
        (Transform::new(kind, [3, 12, 10]).axes([1, 2]), free),
        (Transform::new(kind, [150, 2, 3, 20]).axes([0, 3]), small),
    ]
}

/// A plain transform, its steps, and the numbers that they use.
pub struct Case {
    pub transform: Transform,
    plain: Problem,
    steps: Vec<Step>,
    /// The zero level and scale of the samples.
    levels: (f64, f64),
    input_factors: Option<Grid>,
    output_factors: Option<Grid>,
    kept: Vec<Range<usize>>,
    random: Random,
}

impl Case {
    pub fn new(plain: &Transform, steps: &[Step], seed: u64) -> Self {
        let (transform, mut random) =
            (plain.clone().norm(Norm::Ortho), Random::seed_from_u64(seed));
        let plain = Problem::new(&transform).unwrap();
        let (mut stored, mut written) = (plain.input.shape.clone(), plain.output.shape.clone());
        let mut kept = Vec::new();
        for &axis in &plain.axes {
            if steps.contains(&Step::Pad) {
                stored[axis] = random.random_range(stored[axis].div_ceil(3)..=stored[axis]);
            }
            let (len, most) =
                (written[axis], if steps.contains(&Step::Crop) { written[axis] / 3 } else { 0 });
            kept.push(random.random_range(0..=most)..len - random.random_range(0..=most));
            written[axis] = kept[kept.len() - 1].len();
        }

        let (mut load, mut store) = (Load::new(), Store::new());
        let (mut levels, mut input_factors, mut output_factors) = ((0.0, 1.0), None, None);
        let [complex_input, complex_output] =
            [plain.kind.has_complex_input(), plain.kind.has_complex_output()];
        for &step in steps {
            match step {
                Step::Frames => {
                    load = load.frames(random.random_range(1..=stored[stored.len() - 1]))
                }
                Step::Samples(sample) => {
                    levels = match sample {
                        Sample::I8 => (0.0, 1.0 / 127.0),
                        Sample::U8 => (127.5, 1.0 / 127.5),
                        _ => (0.0, 1.0 / 32767.0),
                    };
                    load = load.biased_samples(sample, levels.0, levels.1);
                }
                // A load takes only one array.
                Step::Window | Step::MultiplyInput if input_factors.is_some() => {}
                Step::Window => {
                    let window = input_factors.insert(Grid::random(
                        &mut random,
                        &stored[stored.len() - 1..],
                        false,
                    ));
                    load = load.window(&window.values.iter().map(|x| x.re).collect::<Vec<_>>());
                }
                Step::MultiplyInput => {
                    let factors =
                        input_factors.insert(broadcast(&mut random, &stored, complex_input));
                    load = load.multiply(factors.factors(complex_input));
                }
                Step::Pad => load = load.pad_from(plain.axes.iter().map(|&axis| stored[axis])),
                Step::Ifftshift => load = load.ifftshift(),
                Step::Fftshift => store = store.fftshift(),
                Step::Crop => store = store.crop(kept.clone()),
                Step::MultiplyOutput => {
                    let complex = complex_output && random.random();
                    let factors = output_factors.insert(broadcast(&mut random, &written, complex));
                    store = store.multiply(factors.factors(complex));
                }
                Step::Magnitude => store = store.magnitude(),
                Step::Power => store = store.power(),
                Step::Decibels => store = store.decibels(FLOOR),
            }
        }
        let (transform, steps) = (transform.load(load).store(store), steps.to_vec());
        Self { transform, plain, steps, levels, input_factors, output_factors, kept, random }
    }

    /// Runs the transform on a device, and holds the result against the steps taken one by one.
    pub fn check(&self, device: &Device, choices: &Choices) -> Plan {
        let context = format!("{:?}\n{:?}\n{choices:?}", self.steps, self.transform);
        let plan = internals::plan_with(device, &self.transform, choices);
        let plan = plan.unwrap_or_else(|error| panic!("{error}\n{context}"));
        let Problem { input, output, in_place, .. } = Problem::new(&self.transform).unwrap();
        let (zero, scale) = self.levels;
        let values = Grid::random(&mut self.random.clone(), &input.shape, true);
        let source =
            Planes::holding(&input, &values.map(|_, x| x / scale + Complex64::new(zero, zero)));
        let mut result = if in_place {
            Planes::holding(&output, &source.grid())
        } else {
            Planes::blank(&output)
        };
        let given = if in_place { vec![] } else { source.readable() };
        let outcome = internals::run_bytes(&plan, &given, &mut result.writable());
        outcome.unwrap_or_else(|error| panic!("{error}\n{context}\n{plan}"));

        let whole = self.transformed(source.grid());
        let (actual, expected) = self.comparable(result.grid(), self.stored(whole.clone()));
        let (error, bound) = (actual.distance(&expected) / whole.root_mean_square(), self.bound());
        assert!(error <= bound, "{error:e} is above {bound:e}\n{context}\n{plan}");
        plan
    }

    fn transformed(&self, mut data: Grid) -> Grid {
        let (plain, (zero, scale)) = (&self.plain, self.levels);
        let level = Complex64::new(zero, if plain.kind.has_complex_input() { zero } else { 0.0 });
        data = data.map(|_, x| (x - level) * scale);
        if let Some(factors) = &self.input_factors {
            data = data.map(|at, x| x * factors.get(at));
        }
        for &axis in &plain.axes {
            let len = plain.input.shape[axis];
            let halved = plain.kind == Kind::Irfft && plain.real_axis() == Some(axis);
            let first = if self.steps.contains(&Step::Ifftshift) && !halved { len / 2 } else { 0 };
            data = data.take(axis, len, |n| (first + n) % len);
        }
        Grid { shape: plain.output.shape.clone(), values: reference(plain, &data.values) }
    }

    fn stored(&self, mut data: Grid) -> Grid {
        for (&axis, kept) in zip(&self.plain.axes, &self.kept) {
            let len = data.shape[axis];
            let halved = self.plain.kind == Kind::Rfft && self.plain.real_axis() == Some(axis);
            let first =
                if self.steps.contains(&Step::Fftshift) && !halved { len.div_ceil(2) } else { 0 };
            data = data.take(axis, kept.len(), |n| (first + kept.start + n) % len);
        }
        match &self.output_factors {
            Some(factors) => data.map(|at, x| x * factors.get(at)),
            None => data,
        }
    }

    fn magnitude_step(&self) -> Option<Step> {
        self.steps
            .iter()
            .copied()
            .rfind(|step| matches!(step, Step::Magnitude | Step::Power | Step::Decibels))
    }

    /// Power and decibels are compared as magnitudes, for which the transform's own bound holds.
    fn comparable(&self, actual: Grid, expected: Grid) -> (Grid, Grid) {
        let amplitude = |decibels: f64| 10f64.powf(decibels / 20.0);
        let (least, restored): (f64, &dyn Fn(f64) -> f64) = match self.magnitude_step() {
            None => return (actual, expected),
            Some(Step::Magnitude) => (0.0, &|magnitude| magnitude),
            Some(Step::Power) => (0.0, &f64::sqrt),
            Some(_) => (amplitude(FLOOR), &amplitude),
        };
        (actual.map(|_, x| restored(x.re).into()), expected.map(|_, x| x.norm().max(least).into()))
    }

    /// The transform's bound, and one more rounding for each step.
    fn bound(&self) -> f64 {
        let rounding = match self.plain.precision {
            Precision::F16 => 2f64.powi(-10),
            Precision::F32 => f32::EPSILON.into(),
            _ => f64::EPSILON,
        };
        error_bound(&self.plain) + self.steps.len() as f64 * rounding
    }
}

/// Factors for an array of this shape, repeated along some of its axes.
fn broadcast(random: &mut Random, shape: &[usize], complex: bool) -> Grid {
    let own: Vec<usize> =
        shape.iter().map(|&len| if random.random_ratio(1, 4) { 1 } else { len }).collect();
    Grid::random(random, &own, complex)
}
