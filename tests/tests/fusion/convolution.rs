//! Convolution and correlation, against their definition.

use std::iter::zip;

use approx::assert_abs_diff_eq;
use prismfft::{
    Complex32, Complex64, Convolution, ConvolutionPlan, Device, Error, Kernels, Layout, Mode,
    Precision, Profile, f16, internals,
};
use prismfft_plan::{Array, Choices, Format, Limits};
use prismfft_tests::spread::with_small_tiles;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use wgpu::BufferUsages;

use crate::grid::{Grid, Planes, Random, coordinates, refusal};
use crate::{cpu, hip, interpreter, vulkan};
use prismfft_tests::application::Application;

const MODES: [Mode; 4] = [Mode::Full, Mode::Same, Mode::Valid, Mode::Circular];

#[derive(Clone, Debug)]
struct Case {
    signal: Vec<usize>,
    filter: Vec<usize>,
    axes: Vec<usize>,
    mode: Mode,
    complex: bool,
    correlate: bool,
    precision: Precision,
    /// Whether the signal and the result are column-major, from an odd offset.
    transposed: bool,
    kernels: Kernels,
}

impl Case {
    fn new(signal: &[usize], filter: &[usize], mode: Mode, complex: bool) -> Self {
        let (signal, filter, axes) =
            (signal.to_vec(), filter.to_vec(), (0..signal.len()).collect());
        let (correlate, precision, transposed) = (false, Precision::F32, false);
        Self {
            signal,
            filter,
            axes,
            mode,
            complex,
            correlate,
            precision,
            transposed,
            kernels: Kernels::Auto,
        }
    }

    fn random(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(seed);
        let mut case = Self::new(&[], &[], *MODES.choose(random).unwrap(), random.random());
        (case.correlate, case.transposed) = (random.random(), random.random_ratio(1, 4));
        case.precision = [Precision::F16, Precision::F32, Precision::F64][seed as usize % 3];
        let rank = random.random_range(1..=3);
        let swapped = case.mode != Mode::Circular && random.random_ratio(1, 4);
        for axis in 0..rank {
            let long = random.random_range(1..=[900, 70, 14][rank - 1]);
            let most = *[1, 4, 9, long].choose(random).unwrap();
            let short = random.random_range(1..=most.min(long).min([900, 12, 5][rank - 1]));
            case.signal.push(if swapped { short } else { long });
            case.filter.push(if swapped { long } else { short });
            case.axes.push(axis);
        }
        // Axes that are only broadcast, in each of the three ways.
        for _ in 0..random.random_range(0..=2) {
            let (at, lens) = (
                random.random_range(0..=case.signal.len()),
                [(3, 3), (5, 1), (1, 4)].choose(random).unwrap(),
            );
            case.signal.insert(at, lens.0);
            case.filter.insert(at, lens.1);
            case.axes.iter_mut().for_each(|axis| *axis += usize::from(*axis >= at));
        }
        case.kernels = if random.random() { Kernels::Shared } else { Kernels::Specialized };
        case
    }

    fn description(&self) -> Convolution {
        let new = if self.complex { Convolution::complex } else { Convolution::real };
        let layout =
            if self.transposed { Layout::transposed().offset(3) } else { Layout::packed() };
        let plain = new(self.signal.clone(), self.filter.clone())
            .axes(self.axes.iter().map(|&axis| axis as isize));
        let placed = plain.input_layout(layout.clone()).output_layout(layout);
        placed
            .kernels(self.kernels)
            .mode(self.mode)
            .correlate(self.correlate)
            .precision(self.precision)
    }

    fn array(&self, shape: &[usize]) -> Array {
        let stride = |axis: usize| {
            if self.transposed { &shape[..axis] } else { &shape[axis + 1..] }.iter().product()
        };
        Array {
            shape: shape.to_vec(),
            strides: (0..shape.len()).map(stride).collect(),
            offset: if self.transposed { 3 } else { 0 },
            format: if self.complex { Format::Interleaved } else { Format::Real },
            number: self.precision.into(),
        }
    }

    /// Every product of the definition, each added where it belongs. Nothing is cropped.
    fn whole(&self, signal: &Grid, filter: &Grid) -> Grid {
        let convolved = |axis: usize| self.axes.contains(&axis);
        let len = |axis: usize| match (self.signal[axis], self.filter[axis]) {
            (n, m) if convolved(axis) && self.mode != Mode::Circular => n + m - 1,
            (n, m) => n.max(m),
        };
        let shape: Vec<usize> = (0..self.signal.len()).map(len).collect();
        let taps: Vec<usize> = self.axes.iter().map(|&axis| self.filter[axis]).collect();
        let taps: Vec<Vec<usize>> = coordinates(&taps).collect();
        Grid::from_fn(&shape, |at| {
            let (mut from, mut weight) = (at.clone(), at.clone());
            let product = |tap: &Vec<usize>| {
                for (&axis, &lag) in zip(&self.axes, tap) {
                    let (n, m) = (self.signal[axis], self.filter[axis]);
                    weight[axis] = lag;
                    from[axis] = match (self.mode, self.correlate) {
                        (Mode::Circular, false) => (at[axis] + n - lag) % n,
                        (Mode::Circular, true) => (at[axis] + lag) % n,
                        (_, false) => at[axis].checked_sub(lag).filter(|&j| j < n)?,
                        (_, true) => (at[axis] + lag).checked_sub(m - 1).filter(|&j| j < n)?,
                    };
                }
                Some(
                    signal.get(&from)
                        * if self.correlate {
                            filter.get(&weight).conj()
                        } else {
                            filter.get(&weight)
                        },
                )
            };
            taps.iter().filter_map(product).sum::<Complex64>()
        })
    }

    /// SciPy cuts every mode's result out of the middle of the whole.
    fn cropped(&self, mut whole: Grid) -> Grid {
        for (axis, (&n, &m)) in zip(&self.signal, &self.filter).enumerate() {
            let all = whole.shape[axis];
            let len = match self.mode {
                Mode::Same => n,
                Mode::Valid if self.axes.contains(&axis) => n.abs_diff(m) + 1,
                _ => all,
            };
            whole = whole.take(axis, len, |position| position + (all - len) / 2);
        }
        whole
    }

    fn with_filter(&self, plan: &ConvolutionPlan, filter: &Grid) -> Result<ConvolutionPlan, Error> {
        let array = Self { transposed: false, ..self.clone() }.array(&self.filter);
        plan.with_filter::<internals::Byte>(bytemuck::cast_slice(
            Planes::holding(&array, filter).readable()[0],
        ))
    }

    /// A signal, a filter, and their whole convolution.
    fn sample(&self) -> [Grid; 3] {
        let random = &mut Random::seed_from_u64(1);
        let [signal, filter] =
            [&self.signal, &self.filter].map(|shape| Grid::random(random, shape, self.complex));
        let whole = self.whole(&signal, &filter);
        [signal, filter, whole]
    }

    /// Returns how the plan prints itself.
    fn check(&self, device: &Device, choices: &Choices) -> String {
        self.check_on(&self.sample(), device, choices)
    }

    fn check_on(
        &self,
        [signal, filter, whole]: &[Grid; 3],
        device: &Device,
        choices: &Choices,
    ) -> String {
        let expected = self.cropped(whole.clone());
        assert_eq!(self.description().output_shape().unwrap(), expected.shape, "{self:?}");

        let plan = internals::plan_convolution_with(device, &self.description(), choices);
        let plan = plan
            .and_then(|plan| self.with_filter(&plan, filter))
            .unwrap_or_else(|error| panic!("{error}\n{self:?}"));
        let (input, output) = (self.array(&self.signal), self.array(&expected.shape));
        assert_eq!(
            (plan.input_len(), plan.output_len()),
            (input.buffer_len(), output.buffer_len())
        );
        let (source, mut result) = (Planes::holding(&input, signal), Planes::blank(&output));
        let outcome = internals::run_bytes(
            internals::signal_plan(&plan),
            &source.readable(),
            &mut result.writable(),
        );
        outcome.unwrap_or_else(|error| panic!("{error}\n{self:?}\n{plan}"));

        // The sum of the squared errors, against that of the whole result's squares.
        let share = (expected.values.len() as f64 / whole.values.len() as f64).sqrt();
        let error = result.grid().distance(&expected) * share / whole.root_mean_square();
        let growth = 1.5 * (3.0 * ((whole.values.len() as f64).log2() + 1.0)).sqrt();
        let bound = match self.precision {
            Precision::F16 => f16::EPSILON.to_f64(),
            Precision::F32 => growth * f64::from(f32::EPSILON),
            _ => 2.0 * growth * f64::EPSILON,
        };
        assert!(error <= bound, "{error:e} is above {bound:e}\n{self:?}\n{choices:?}\n{plan}");
        plan.to_string()
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn random_convolutions_match_the_definition() {
    let targets = [Profile::VulkanNvidia, Profile::HipAmd]
        .map(|profile| internals::interpreter(profile.into()));
    (0..240).into_par_iter().for_each(|seed| {
        let case = Case::random(seed);
        let choices = if seed % 2 == 0 { with_small_tiles() } else { Choices::default() };
        let sample = case.sample();
        case.check_on(&sample, &targets[seed as usize / 2 % 2], &choices);
        case.check_on(&sample, &cpu(), &choices);
    });
}

#[test]
fn signals_of_nearly_one_size_share_their_kernels() {
    let device = interpreter();
    let program = |case: &Case| {
        let plan = device.plan_convolution(&case.description()).unwrap();
        assert!(plan.is_shared());
        internals::program(internals::signal_plan(&plan)).unwrap().clone()
    };
    let bloom = |height, width| Case {
        axes: vec![0, 1],
        ..Case::new(&[height, width, 3], &[65, 65, 1], Mode::Same, false)
    };
    assert!(
        [bloom(719, 1280), bloom(721, 1281)]
            .iter()
            .all(|case| program(case) == program(&bloom(720, 1280)))
    );
    for (mode, lens) in
        [(Mode::Full, [1081, 1100]), (Mode::Same, [1091, 1110]), (Mode::Valid, [1101, 1120])]
    {
        let cases =
            lens.map(|len| Case { axes: vec![1], ..Case::new(&[3, len], &[1, 21], mode, false) });
        assert!(program(&cases[0]) == program(&cases[1]), "{mode:?}");
        cases.iter().for_each(|case| drop(case.check(&device, &Choices::default())));
    }
    let own = bloom(72, 128).description().kernels(Kernels::Specialized);
    assert!(!device.plan_convolution(&own).unwrap().is_shared());
}

#[test]
fn every_mode_for_all_short_lengths() {
    let device = interpreter();
    coordinates(&[6, 6, 4, 2]).collect::<Vec<_>>().par_iter().for_each(|at| {
        let (n, m, mode) = (at[0] + 1, at[1] + 1, MODES[at[2]]);
        if mode != Mode::Circular || m <= n {
            let case =
                Case { correlate: at[3] == 1, ..Case::new(&[n], &[m], mode, (n + m) % 3 == 0) };
            case.check(&device, &Choices::default());
            case.check(&cpu(), &Choices::default());
        }
    });
}

#[cfg(feature = "full-tests")]
#[test]
fn periods_that_are_odd_prime_or_take_several_passes() {
    let lens = [37, 105, 315, 360, 1009, 1155, 2048];
    lens.into_par_iter().flat_map(|len| [(len, false), (len, true)]).for_each(|(len, complex)| {
        for choices in [Choices::default(), with_small_tiles()] {
            let case = Case::new(&[len], &[len.min(200)], Mode::Circular, complex);
            Case { correlate: len % 3 == 0, ..case }.check(&interpreter(), &choices);
        }
    });
}

#[cfg(feature = "full-tests")]
#[test]
fn convolutions_on_vulkan_and_hip() {
    let cases = [
        Case::new(&[3000], &[9], Mode::Same, false),
        Case { correlate: true, ..Case::new(&[30, 41], &[11, 6], Mode::Full, true) },
        Case {
            axes: vec![1],
            precision: Precision::F64,
            ..Case::new(&[7, 45], &[7, 45], Mode::Circular, false)
        },
    ];
    [vulkan(), hip()].par_iter().for_each(|device| {
        cases.iter().for_each(|case| drop(case.check(device, &Choices::default())));
    });
}

#[test]
fn each_item_keeps_its_own_filter_when_the_batch_is_run_in_pieces() {
    let limits = Limits {
        groups_per_dimension: 1,
        ..internals::target(&interpreter()).unwrap().limits.clone()
    };
    let case = Case { axes: vec![1], ..Case::new(&[700, 16], &[700, 3], Mode::Circular, true) };
    case.check(&internals::limited_to(&interpreter(), &limits), &Choices::default());
}

/// A period of 16384 reals fits these buffers, but its 8193 bins do not.
#[test]
fn the_lengths_leave_room_for_the_filters_spectrum() {
    let own = internals::target(&interpreter()).unwrap().limits.clone();
    let device = internals::limited_to(&interpreter(), &Limits { buffer_bytes: 64 << 10, ..own });
    let plan = device.plan_convolution(&Convolution::real([8000], [8000])).unwrap();
    let (ones, mut output) = (vec![1.0f32; 8000], vec![0.0f32; 15999]);
    plan.with_filter(&ones).unwrap().run(&ones, &mut output).unwrap();
    assert!((1..16000).zip(output).all(|(n, sum)| sum.round() as i32 == n.min(16000 - n)));
}

fn passes(convolution: &Convolution) -> Vec<String> {
    let plan = interpreter().plan_convolution(convolution).unwrap();
    let program = internals::program(internals::signal_plan(&plan)).unwrap();
    program.passes().map(str::to_owned).collect()
}

#[test]
fn the_passes_around_the_product_are_one_kernel() {
    let rows = Convolution::complex([16384, 4096], [1, 4096]).axes([1]).mode(Mode::Circular);
    assert_eq!(passes(&rows).len(), 1);
    let image =
        passes(&Convolution::real([4, 1080, 1920], [1, 255, 255]).axes([1, 2]).mode(Mode::Same));
    assert!(image.len() == 3 && image[1].contains("filter"), "{image:?}");
}

#[test]
fn a_long_signal_with_a_short_filter_takes_one_pass_of_blocks() {
    assert_eq!(passes(&Convolution::real([1 << 26], [129])).len(), 1);
    assert_eq!(passes(&Convolution::real([2160, 3840], [7, 7]).mode(Mode::Same)).len(), 1);
    for (mode, complex) in zip(MODES, [false, true, true, false]) {
        let plan =
            Case::new(&[50_021], &[6], mode, complex).check(&interpreter(), &Choices::default());
        assert!(!plan.contains("pass 2"), "{plan}");
    }
}

#[test]
fn same_uses_only_the_taps_that_reach_its_result() {
    let tall = Convolution::real([20_000, 3], [1, 20_000]).mode(Mode::Same);
    let plan = interpreter().plan_convolution(&tall).unwrap();
    let points = internals::graph(internals::signal_plan(&plan))
        .nodes
        .iter()
        .map(|node| node.count())
        .max()
        .unwrap();
    assert!(points <= 20_000 * 8, "{plan}");
    for (signal, filter) in [([9, 1], [1, 8]), ([9, 3], [4, 30]), ([1, 1], [6, 7])] {
        for (device, correlate) in [(cpu(), false), (interpreter(), true)] {
            let case = Case { correlate, ..Case::new(&signal, &filter, Mode::Same, correlate) };
            case.check(&device, &Choices::default());
        }
    }
}

/// VkFFT did not return this image.
#[cfg(feature = "full-tests")]
#[test]
fn the_identity_at_4096_by_1024_returns_the_image() {
    let image: Vec<f32> =
        (0..4096 * 1024u64).map(|n| (n * n % 1021) as f32 / 1021.0 - 0.5).collect();
    let (mut impulse, mut output) = (vec![0.0f32; image.len()], vec![0.0f32; image.len()]);
    impulse[0] = 1.0;
    let convolution = Convolution::real([4096, 1024], [4096, 1024]).mode(Mode::Circular);
    // Lavapipe would take a minute and a half.
    let plan = interpreter().plan_convolution(&convolution).unwrap().with_filter(&impulse).unwrap();
    plan.run(&image, &mut output).unwrap();
    zip(image, output)
        .for_each(|(before, after)| assert_abs_diff_eq!(before, after, epsilon = 2e-6));
}

#[test]
fn a_new_filter_leaves_the_plan_with_the_old_one_as_it_was() {
    for device in [interpreter(), cpu()] {
        let plan = device.plan_convolution(&Convolution::real([2, 3], [1, 2]).axes([1])).unwrap();
        let run = |plan: &ConvolutionPlan| {
            let mut output = [0.0f32; 8];
            plan.run(&[1.0f32, 2.0, 3.0, 0.0, 1.0, 0.0], &mut output)
                .map(|()| output.map(f32::round))
        };
        assert_eq!(run(&plan), Err(Error::MissingOperand { operand: "filter" }));
        let sums = plan.with_filter(&[1.0f32, 1.0]).unwrap();
        let differences = sums.with_filter_on(&device.upload(&[1.0f32, -1.0]).unwrap()).unwrap();
        assert_eq!(run(&sums), Ok([1.0, 3.0, 5.0, 3.0, 0.0, 1.0, 1.0, 0.0]));
        let first_row = differences.with_scale(2.0).unwrap().with_batch(1).unwrap();
        assert_eq!(run(&first_row), Ok([2.0, 2.0, 2.0, -6.0, 0.0, 0.0, 0.0, 0.0]));
        assert!(matches!(
            refusal(plan.with_filter(&[1.0f32])),
            Error::BufferTooShort { operand: "filter", .. }
        ));
        assert!(matches!(
            refusal(plan.with_filter(&[Complex32::ONE; 2])),
            Error::ElementType { operand: "filter", .. }
        ));
    }
}

#[test]
fn shapes_that_do_not_go_together_are_refused() {
    for convolution in [
        Convolution::real([4, 4], [2]),
        Convolution::real([], []),
        Convolution::real([3, 4], [2, 2]).axes([1]),
        Convolution::real([5, 2], [3, 3]).mode(Mode::Valid),
        Convolution::real([4], [5]).mode(Mode::Circular),
    ] {
        assert!(matches!(
            refusal(cpu().plan_convolution(&convolution)),
            Error::ConvolutionShapes { .. }
        ));
    }
    assert!(matches!(
        refusal(Convolution::real([4], [0]).output_shape()),
        Error::AxisTooShort { .. }
    ));
    for convolution in
        [Convolution::real([usize::MAX], [2]), Convolution::real([1 << 40, 1], [1, 1 << 40])]
    {
        assert!(matches!(
            refusal(interpreter().plan_convolution(&convolution)),
            Error::Limit { .. }
        ));
    }
}

#[test]
fn an_empty_batch_does_nothing() {
    for device in [interpreter(), cpu()] {
        let plan = device.plan_convolution(&Convolution::real([0, 9], [1, 2]).axes([1])).unwrap();
        assert_eq!(plan.with_filter(&[1.0f32; 2]).unwrap().run::<f32>(&[], &mut []), Ok(()));
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn an_application_binds_a_filter_first_and_each_clone_has_its_own() {
    let application = Application::open();
    let context = prismfft::wgpu31::Context::new(&application.device, &application.queue).unwrap();
    let plan = context.plan_convolution(&Convolution::real([3], [2])).unwrap();
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
    let buffer = |numbers: &[f32]| application.buffer(bytemuck::cast_slice(numbers), usage);
    let (signal, output) = (buffer(&[1.0, 2.0, 3.0]), buffer(&[9.0; 4]));
    let bind =
        |plan: &prismfft::wgpu31::ConvolutionPlan| plan.bind(signal.slice(..), output.slice(..));
    let run = |bound: &prismfft::wgpu31::BoundPlan| {
        bytemuck::pod_read_unaligned::<[f32; 4]>(&application.run(bound, &output)).map(f32::round)
    };
    assert!(plan.bind_filter(buffer(&[1.0]).slice(..)).is_err());
    assert_eq!(refusal(bind(&plan)), Error::MissingOperand { operand: "filter" });

    run(&plan.bind_filter(buffer(&[1.0, 1.0]).slice(..)).unwrap());
    let (bound, clones) = (bind(&plan).unwrap(), [plan.clone(), plan.clone()]);
    assert_eq!(run(&bound), [1.0, 3.0, 5.0, 3.0]);
    assert_eq!(run(&bind(&clones[0]).unwrap()), [1.0, 3.0, 5.0, 3.0]);
    for (plan, filter) in [(&plan, [1.0, -1.0]), (&clones[0], [2.0, 0.0]), (&clones[1], [5.0, 0.0])]
    {
        run(&plan.bind_filter(buffer(&filter).slice(..)).unwrap());
    }
    assert_eq!(run(&bound), [1.0, 1.0, 1.0, -3.0]);
    assert_eq!(run(&bind(&clones[0]).unwrap()), [2.0, 4.0, 6.0, 0.0]);
    assert_eq!(run(&bind(&clones[1]).unwrap()), [5.0, 10.0, 15.0, 0.0]);
}

#[test]
fn a_filter_may_have_a_layout_of_its_own() {
    let plain = Convolution::real([1, 1], [2, 3]);
    for device in [cpu(), interpreter()] {
        let columns = plain.clone().filter_layout(Layout::transposed().offset(1));
        let plan = device.plan_convolution(&columns).unwrap();
        let (plan, mut result) =
            (plan.with_filter(&[9f32, 1., 4., 2., 5., 3., 6.]).unwrap(), [0f32; 6]);
        plan.run(&[1f32], &mut result).unwrap();
        assert_eq!(result.map(f32::round), [1., 2., 3., 4., 5., 6.]);
        let planar = Convolution::complex([4], [2]).filter_layout(Layout::packed().planar(true));
        assert!(matches!(
            refusal(device.plan_convolution(&planar)),
            Error::UnexpectedOperand { .. }
        ));
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn steps_act_on_the_signal_and_the_result() {
    use prismfft::{Load, Sample, Store};
    let load = Load::new().samples(Sample::I16, 0.5).window(&[1.0, 1.0, 2.0]).pad_from([3]);
    let convolution = Convolution::real([2, 4], [1, 2]).axes([1]).load(load);
    let convolution = convolution.store(Store::new().crop(std::iter::once(1..4)).power());
    assert_eq!(convolution.output_shape().unwrap(), [2, 3]);
    for device in [cpu(), interpreter(), crate::vulkan()] {
        let plan =
            device.plan_convolution(&convolution).unwrap().with_filter(&[1.0f32, -1.0]).unwrap();
        let mut powers = [0.0f32; 6];
        plan.host_call().input(&[2i16, 6, 8, 0, 2, 0]).output(&mut powers).run().unwrap();
        assert_eq!(powers.map(f32::round), [4.0, 25.0, 64.0, 1.0, 1.0, 0.0]);
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn callbacks_see_the_signal_and_the_result() {
    let text = "fn ramp(at: array<u32, 1>) -> f32 { return f32(at[0]); }
        fn mark(at: array<u32, 1>, value: f32) -> f32 { return value + f32(1000 * (at[0] % 2)); }";
    let callbacks = prismfft::Callbacks::wgsl(text).instead_of_load("ramp").before_store("mark");
    let convolution = Convolution::real([40_000], [2]).mode(Mode::Valid).callbacks(callbacks);
    let plan = crate::vulkan()
        .plan_convolution(&convolution)
        .unwrap()
        .with_filter(&[1.0f32, -1.0])
        .unwrap();
    let mut steps = vec![0.0f32; 39_999];
    plan.host_call().output(&mut steps).run().unwrap();
    assert!(
        steps.chunks_exact(2).all(|pair| [pair[0].round(), pair[1].round()] == [1.0, 1001.0]),
        "{plan}"
    );
}

#[test]
fn a_filter_given_as_its_spectrum_gives_the_same_result() {
    use prismfft::{Complex32, Load, Transform};
    let ramp = |len: usize| Vec::from_iter((0..len).map(|n| (n * n % 11) as f32));
    let (signal, filter) = (ramp(2 * 9 * 10), ramp(4 * 3));
    for mode in [Mode::Full, Mode::Same, Mode::Valid, Mode::Circular] {
        for (device, correlate) in [(cpu(), false), (interpreter(), false), (interpreter(), true)] {
            let lengths = if mode == Mode::Circular { [9, 10] } else { [12, 15] };
            let padded = Transform::rfft(lengths).load(Load::new().pad_from([4, 3]));
            let mut spectrum = vec![Complex32::ZERO; lengths[0] * (lengths[1] / 2 + 1)];
            device.plan(&padded).unwrap().run(&filter, &mut spectrum).unwrap();

            let plain = Convolution::real([2, 9, 10], [1, 4, 3])
                .axes([1, 2])
                .mode(mode)
                .correlate(correlate);
            let by_taps = device.plan_convolution(&plain).unwrap().with_filter(&filter);
            let by_bins = device
                .plan_convolution(&plain.filter_spectrum(lengths))
                .unwrap()
                .with_filter(&spectrum);
            let [expected, actual] = [by_taps.unwrap(), by_bins.unwrap()].map(|plan| {
                let mut result = vec![0.0f32; plan.output_len()];
                plan.run(&signal, &mut result).unwrap();
                Vec::from_iter(result.into_iter().map(f32::round))
            });
            assert_eq!(actual, expected, "{mode:?}, {correlate}");
        }
    }
    let too_short = Convolution::real([9], [4]).filter_spectrum([11]).output_shape().unwrap_err();
    assert!(too_short.to_string().contains("at least 12"), "{too_short}");
}
