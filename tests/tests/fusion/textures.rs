//! Textures in the interpreter, held against the same transform of packed arrays in f64 on the host.

use std::collections::BTreeSet;

use prismfft::TexelFormat::{self, R32Float, Rg32Float, Rgba16Float, Rgba32Float};
use prismfft::{
    Callbacks, Convolution, Error, Kind, Layout, Load, Mode, Precision, Profile, Sample, Transform,
    internals,
};
use prismfft_check::kinds;
use prismfft_cpu::{error_bound, gather, scatter};
use prismfft_exec::{Backend, Binding, Executor, GpuPlan, Interpreter, Job, Region, Waiting};
use prismfft_kernel::ir::Space;
use prismfft_plan::pipeline::Op;
use prismfft_plan::{Array, Choices, Format, Number, Operands, Problem, Slot, Target, schedule};
use prismfft_tests::spread::{all_choices, with_small_tiles};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::case::{Case, Step};
use crate::grid::{Grid, Planes, Random, refusal};
use crate::{cpu, interpreter};

const FORMATS: [TexelFormat; 4] = [R32Float, Rg32Float, Rgba16Float, Rgba32Float];

/// An array in a buffer, or in a texture, which the interpreter takes as a buffer of its texels.
struct Stored {
    layout: Layout,
    array: Array,
    /// The numbers in each plane, unused channels included.
    numbers: usize,
}

impl Stored {
    fn buffer(shape: &[usize], complex: bool, precision: Precision) -> Self {
        let stride = |axis: usize| shape[axis + 1..].iter().product();
        let (shape, strides) = (shape.to_vec(), (0..shape.len()).map(stride).collect());
        let format = if complex { Format::Interleaved } else { Format::Real };
        let array = Array { shape, strides, offset: 0, format, number: precision.into() };
        Self {
            layout: Layout::packed(),
            numbers: array.count() * (1 + usize::from(complex)),
            array,
        }
    }

    /// A buffer now and then, and otherwise any texture that holds an array with a channel axis.
    fn random(random: &mut Random, shape: &[usize], complex: bool) -> Self {
        if random.random_ratio(1, 6) {
            return Self::buffer(shape, complex, Precision::F32);
        }
        let (&elements, texels) = shape.split_last().unwrap();
        let planar = complex && (elements > 2 || random.random_ratio(1, 4));
        let width = if complex && !planar { 2 } else { 1 };
        let formats = FORMATS.into_iter().filter(|format| format.channels() >= elements * width);
        let format = *Vec::from_iter(formats).choose(random).unwrap();
        let room = [texels, &[format.channels() / width]].concat();
        let Self { mut array, numbers, .. } = Self::buffer(&room, width == 2, format.precision());
        array.shape = shape.to_vec();
        array.format = if planar { Format::Planar } else { array.format };
        let layout = if shape.len() == 4 { Layout::texture_array } else { Layout::texture };
        Self { layout: layout(format).planar(planar), array, numbers }
    }

    fn blank(&self) -> Vec<Vec<u8>> {
        let plane = vec![0xff; self.numbers * self.array.number.bytes()];
        vec![plane; 1 + usize::from(self.array.format == Format::Planar)]
    }

    /// Unused channels hold NaN.
    fn holding(&self, grid: &Grid) -> Vec<Vec<u8>> {
        let mut planes = self.blank();
        scatter(
            &self.array,
            &grid.values,
            &mut Vec::from_iter(planes.iter_mut().map(|p| &mut p[..])),
        );
        planes
    }

    fn grid(&self, planes: &[Vec<u8>]) -> Grid {
        let values = gather(&self.array, &Vec::from_iter(planes.iter().map(|plane| &plane[..])));
        Grid { shape: self.array.shape.clone(), values }
    }
}

const INPUT_SLOTS: [Slot; 2] = [Slot::INPUT, Slot::INPUT.imaginary()];
const OUTPUT_SLOTS: [Slot; 2] = [Slot::OUTPUT, Slot::OUTPUT.imaginary()];

type Memory = <Interpreter as Backend>::Buffer;

fn executor() -> Executor<Interpreter> {
    Executor::new(Interpreter, Profile::WebGpu.into())
}

/// Runs a job in pieces of one item, if it has scratch, and returns the planes of its output.
fn run(
    job: Job,
    spectrum: Option<Memory>,
    inputs: &[Vec<u8>],
    outputs: &[Vec<u8>],
) -> (GpuPlan<Interpreter>, Vec<Memory>) {
    let plan = GpuPlan::for_buffers(&executor(), job).unwrap();
    let item = plan.program().scratch_bytes(1, u64::MAX, plan.job().lengths());
    let plan = plan.with_job(plan.job().with_scratch_limit(item)).unwrap();

    let mut buffers = Operands::default();
    buffers[Job::SPECTRUM] = spectrum.map(|bins| (bins, plan.job().bytes(Job::SPECTRUM)));
    for (slot, plane) in INPUT_SLOTS.into_iter().zip(inputs) {
        buffers[slot] =
            Some((Interpreter.allocate_constant(plane, "").unwrap(), plane.len() as u64));
    }
    let sizes = OUTPUT_SLOTS.into_iter().zip(outputs.iter().map(|plane| plane.len() as u64));
    for (slot, bytes) in sizes.chain([(Slot::SCRATCH, plan.scratch_bytes())]) {
        buffers[slot] = Some((Interpreter.allocate(bytes, "").unwrap(), bytes));
    }
    let all = buffers.map(|&(ref buffer, bytes)| Region { buffer, offset: 0, bytes });
    let plain =
        all.filter_map(|slot, &region| plan.job().texture(slot).is_none().then_some(region));
    let launches = plan.launches_with(
        &plain,
        Some(&|module, bindings, parameters, grid| {
            let memories = plan.program().dispatches.iter().flat_map(|each| &each.kernel.memories);
            let textures = memories.filter_map(|memory| match memory.space {
                Space::Texture(slot, _) => Some(Binding { memory, region: all[slot]? }),
                _ => None,
            });
            let bindings =
                bindings.iter().map(|&Binding { memory, region }| Binding { memory, region });
            Interpreter.prepare(module, &Vec::from_iter(bindings.chain(textures)), parameters, grid)
        }),
    );
    Interpreter.dispatch(&launches.unwrap()).unwrap_or_else(|fault| panic!("{fault}\n{plan}"));
    let planes = OUTPUT_SLOTS.into_iter().filter_map(|slot| Some(all[slot]?.buffer.clone()));
    (plan.clone(), planes.collect())
}

/// Runs a job from one stored array to another, and compares. `size` is what errors are relative to.
fn check(
    (job, spectrum): (Job, Option<Memory>),
    (from, input): (&Stored, &Grid),
    (to, expected): (&Stored, &Grid),
    size: f64,
) {
    let mut planes = to.blank();
    let (plan, results) = run(job, spectrum, &from.holding(input), &planes);
    for (plane, result) in planes.iter_mut().zip(&results) {
        pollster::block_on(executor().download(result, 0, plane, Waiting::Block)).unwrap();
    }
    // Few values are pooled, and steps or an inverse transform add roundings of their own.
    let rounding = if to.array.number == Number::F16 { 2f64.powi(-10) } else { 0.0 };
    let transforms = plan.job().graph().nodes.iter().filter_map(|node| match &node.op {
        Op::Transform { axes, .. } => {
            Some(Transform::fft(axes.iter().map(|&axis| node.shape[axis])))
        }
        _ => None,
    });
    let bounds = transforms.map(|transform| error_bound(&Problem::new(&transform).unwrap()));
    let bound = 2.0 * plan.job().problem().map_or_else(|| bounds.fold(0.0, f64::max), error_bound)
        + rounding;
    let error = to.grid(&planes).distance(expected) / size;
    assert!(error <= bound, "{error:e} is above {bound:e}\n{plan}\n{:?}", plan.job().transform());
}

/// Checks a transform between random textures, and returns the algorithms that stored to one.
fn check_transform(plain: &Transform, choices: &Choices, seed: u64) -> BTreeSet<&'static str> {
    let random = &mut Random::seed_from_u64(seed);
    let exact = plain.clone().precision(Precision::F64);
    let Problem { input: given, output: wanted, .. } = Problem::new(&exact).unwrap();
    let input = Grid::random(random, &given.shape, given.format != Format::Real);
    let (source, mut result) = (Planes::holding(&given, &input), Planes::blank(&wanted));
    internals::run_bytes(&cpu().plan(&exact).unwrap(), &source.readable(), &mut result.writable())
        .unwrap();

    let [from, to] = [&given, &wanted]
        .map(|array| Stored::random(random, &array.shape, array.format != Format::Real));
    let transform =
        plain.clone().input_layout(from.layout.clone()).output_layout(to.layout.clone());
    let (job, expected) = (Job::new(&transform, choices).unwrap(), result.grid());
    let mut algorithms = schedule(job.graph(), executor().target(), choices).unwrap().algorithms();
    algorithms.retain(|_| job.texture(Slot::OUTPUT).is_some());
    check((job, None), (&from, &input), (&to, &expected), expected.root_mean_square().max(0.25));
    algorithms
}

#[test]
fn every_kind_and_algorithm_loads_and_stores_textures_with_any_steps() {
    use Step::*;
    let steps = [Window, MultiplyInput, Pad, Ifftshift, Fftshift, Crop, MultiplyOutput, Magnitude];
    let lengths = [
        [2, 3, 16, 60, 105],
        [37, 41, 74, 97, 111],
        [47, 59, 83, 94, 141],
        [37, 67, 74, 107, 214],
        [45, 64, 90, 315, 360],
    ];
    let cases = kinds().flat_map(|kind| (0..10).map(move |turn| (kind, turn % 5)));
    let check = |(seed, (kind, turn)): (u64, (Kind, usize))| {
        let random = &mut Random::seed_from_u64(seed);
        let mut sides = [*lengths[turn].choose(random).unwrap(), random.random_range(2..=6)];
        sides.rotate_left(random.random_range(0..2));
        let layers = *[&[][..], &[], &[1], &[3]].choose(random).unwrap();
        let shape = [layers, &sides[..], &[random.random_range(1..=4)]].concat();
        let mut axes =
            [&[-3, -2][..], &[-3, -2], &[-2, -3], &[-2], &[-3]].choose(random).unwrap().to_vec();
        axes.extend((layers == [3] && random.random_ratio(1, 4)).then_some(0));
        let steps = Vec::from_iter(steps.into_iter().filter(|_| random.random_ratio(1, 6)));
        let plain = Case::new(&Transform::new(kind, shape).axes(axes), &steps, seed).transform;
        check_transform(&plain, &all_choices()[turn], seed)
    };
    let covered: BTreeSet<_> =
        Vec::from_iter((0..).zip(cases)).into_par_iter().flat_map_iter(check).collect();
    let expected = [
        "Stockham",
        "four-step",
        "Rader",
        "Bluestein",
        "multi-pass Bluestein",
        "multi-axis tile",
        "packed real",
        "Hermitian fold",
        "packed real across passes",
        "Makhoul",
    ];
    assert!(expected.iter().all(|name| covered.contains(name)), "{covered:?}");
}

#[test]
fn textures_may_have_one_row_or_one_texel_or_rows_longer_than_a_tile() {
    let shapes = [[1, 1, 4], [1, 1, 1], [1, 6, 2], [7, 1, 3], [1, 8192, 4], [2053, 1, 4]];
    let cases =
        shapes.into_iter().flat_map(|shape| [Kind::Fft, Kind::Irfft].map(|kind| (kind, shape)));
    Vec::from_iter((0..).zip(cases)).into_par_iter().for_each(|(seed, (kind, shape))| {
        let plain = Transform::new(kind, shape).axes([0, 1]).norm(prismfft::Norm::Ortho);
        check_transform(&plain, &Choices::default(), seed);
    });
    check_transform(&Transform::fft([1, 1, 2]).axes([]), &Choices::default(), 1);
}

#[test]
fn any_size_that_webgpu_allows_has_a_schedule_within_its_limits() {
    let target = Target::from(Profile::WebGpu);
    let kinds = Vec::from_iter(kinds());
    (0..120).into_par_iter().for_each(|seed| {
        let random = &mut Random::seed_from_u64(seed);
        let mut sides = [random.random_range(200..=8192), random.random_range(2..=100)];
        sides.rotate_left(random.random_range(0..2));
        let kind = *kinds.choose(random).unwrap();
        let output = Layout::texture(Rgba16Float).planar(kind.has_complex_output());
        let shape = [sides[0], sides[1], random.random_range(2..=4)];
        let transform = Transform::new(kind, shape).axes([0, 1]).output_layout(output);
        let planned =
            schedule(&Problem::new(&transform).unwrap().graph, &target, &Choices::default());
        let last =
            planned.unwrap_or_else(|error| panic!("{error}\n{transform:?}")).passes.pop().unwrap();
        assert_eq!(last.tiling.columns[last.texel_dim().unwrap()], shape[2]);
    });
}

#[test]
fn a_convolutions_signal_filter_and_result_may_be_textures() {
    let check_convolution = |seed: u64| {
        let random = &mut Random::seed_from_u64(seed);
        let mode = [Mode::Full, Mode::Same, Mode::Valid, Mode::Circular][seed as usize % 4];
        let channels = random.random_range(2..=4);
        let mut axes = vec![
            (random.random_range(6..20), random.random_range(1..6)),
            (random.random_range(6..150), random.random_range(2..6)),
        ];
        axes.rotate_left(random.random_range(0..2));
        axes.push(
            *[(channels, channels), (channels, 1), (1, channels), (1, 1)].choose(random).unwrap(),
        );
        axes.splice(0..0, *[None, None, Some((2, 1)), Some((1, 3))].choose(random).unwrap());
        let (signal, filter): (Vec<usize>, Vec<usize>) = axes.into_iter().unzip();
        let complex = random.random_ratio(1, 3);
        let new = if complex { Convolution::complex } else { Convolution::real };
        let plain = new(signal.clone(), filter.clone())
            .axes([-3, -2])
            .mode(mode)
            .correlate(random.random());
        let shapes = [signal, filter, plain.output_shape().unwrap()];

        let [signal, filter] = [0, 1].map(|which| Grid::random(random, &shapes[which], complex));
        let exact = shapes.each_ref().map(|shape| Stored::buffer(shape, complex, Precision::F64));
        let host = cpu().plan_convolution(&plain.clone().precision(Precision::F64)).unwrap();
        let taps =
            bytemuck::cast_slice::<_, internals::Byte>(&exact[1].holding(&filter)[0]).to_vec();
        let (host, mut result) = (host.with_filter(&taps).unwrap(), exact[2].blank());
        internals::run_bytes(
            internals::signal_plan(&host),
            &[&exact[0].holding(&signal)[0]],
            &mut [&mut result[0]],
        )
        .unwrap();
        let expected = exact[2].grid(&result);

        let [from, to] = [0, 2].map(|which| Stored::random(random, &shapes[which], complex));
        let taps = Stored::random(random, &shapes[1], complex);
        let taps = if taps.layout.get_planar() {
            Stored::buffer(&shapes[1], complex, Precision::F32)
        } else {
            taps
        };
        // The interpreter's textures have the size that a kernel was made for.
        let convolution = plain
            .kernels(prismfft::Kernels::Specialized)
            .input_layout(from.layout.clone())
            .filter_layout(taps.layout.clone())
            .output_layout(to.layout.clone());
        let choices = if seed.is_multiple_of(3) { with_small_tiles() } else { Choices::default() };
        let [prepare, job] =
            Job::convolution(&convolution, Some(executor().target()), &choices).unwrap();
        let room = vec![0; prepare.bytes(Slot::OUTPUT) as usize];
        let spectrum = run(prepare, None, &taps.holding(&filter), &[room]).1.pop();
        let in_blocks = job.to_string().contains("blocks");
        check((job, spectrum), (&from, &signal), (&to, &expected), expected.root_mean_square());
        in_blocks
    };
    let in_blocks = (0..48).into_par_iter().map(check_convolution).filter(|&blocks| blocks).count();
    assert!(in_blocks > 0, "no case was taken by overlap-save");
}

#[test]
fn channels_that_the_array_lacks_are_stored_as_0_and_alpha_as_1() {
    let transform = Transform::fft([1, 2]).output_layout(Layout::texture(Rgba32Float));
    let input = bytemuck::cast_slice(&[3.0f32, 5.0, 1.0, 1.0]).to_vec();
    let mut texels = [0.0f32; 8];
    let (_, planes) =
        run(Job::new(&transform, &Choices::default()).unwrap(), None, &[input], &[vec![0; 32]]);
    let bytes = bytemuck::cast_slice_mut(&mut texels);
    pollster::block_on(executor().download(&planes[0], 0, bytes, Waiting::Block)).unwrap();
    assert_eq!(texels, [4.0, 6.0, 0.0, 1.0, 2.0, 4.0, 0.0, 1.0]);
}

#[test]
fn a_description_that_no_texture_suits_is_refused() {
    let texture = Layout::texture(Rg32Float);
    let plain = Transform::fft([4, 4]).input_layout(texture.clone());
    for (transform, words) in [
        (plain.clone().shape([4]), "[4] is neither [height, width] nor"),
        (plain.clone().input_layout(Layout::texture_array(Rg32Float)), "[layers, height, width]"),
        (plain.clone().shape([4, 4, 1]), "axis 2 holds its channels"),
        (plain.clone().shape([4, 4, 2]).axes([0]), "rg32float cannot hold 2 complex numbers"),
        (plain.clone().output_layout(Layout::texture(R32Float)), "output cannot be a texture"),
        (plain.clone().precision(Precision::F64), "f64"),
        (plain.clone().input_layout(texture.clone().offset(1)), "offset"),
        (plain.clone().in_place(true), "in place"),
        (plain.clone().callbacks(Callbacks::wgsl("").instead_of_load("f")), "callback"),
        (plain.clone().load(Load::new().frames(2)), "frames"),
        (plain.clone().load(Load::new().samples(Sample::U8, 1.0)), "samples"),
    ] {
        let error = refusal(Problem::new(&transform));
        assert!(
            matches!(error, Error::InvalidTexture { .. } | Error::InvalidStep { .. }),
            "{error}"
        );
        assert!(error.to_string().contains(words), "{error}");
    }
    for device in [cpu(), interpreter()] {
        assert_eq!(refusal(device.plan(&plain)), Error::TextureDevice);
        let convolution = Convolution::real([4, 4], [2, 2]).filter_layout(texture.clone());
        assert_eq!(refusal(device.plan_convolution(&convolution)), Error::TextureDevice);
    }
}

#[test]
fn real_channels_take_no_more_passes_than_one_signal_would() {
    let (target, choices, texture) =
        (Target::from(Profile::WebGpu), Choices::default(), Layout::texture(Rgba16Float));
    let passes = |job: &Job| schedule(job.graph(), &target, &choices).unwrap().passes.len();
    let image = Transform::irfft([512, 512, 4]).axes([0, 1]).output_layout(texture.clone());
    assert_eq!(passes(&Job::new(&image, &choices).unwrap()), 2);
    let blur = Convolution::real([1080, 1920, 3], [255, 255, 1]).mode(Mode::Same);
    let blur = blur.input_layout(texture.clone()).output_layout(texture);
    assert_eq!(passes(&Job::convolution(&blur, Some(&target), &choices).unwrap()[1]), 3);
}
