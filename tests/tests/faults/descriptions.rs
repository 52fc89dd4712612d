//! Any description on any target gives the CPU's answer or a typed error.

use prismfft::internals::{self, Byte};
use prismfft::{
    Convolution, ConvolutionPlan, Error, Kind, Layout, Load, Profile, Result, Sample, Store,
    Transform, TrigType,
};
use prismfft_kernel::{Program, print};
use prismfft_plan::{Array, Choices, ConvolutionGraphs, Format, Graph, Problem, Target};

use crate::agreement::{assert_agree, filled, flat, results};
use crate::draw::Draw;
use crate::{for_each_seed, open};

/// The most elements that the interpreter is given.
const SMALL: usize = 20_000;

/// Only a lack of room excuses a device from a description that the CPU takes.
fn excused<T>(outcome: Result<T>) -> Option<T> {
    use Error::{CallbackLanguage, Limit, NoF64, OutOfMemory};
    match outcome {
        Err(Limit { needed, available, what }) => assert!(needed > available, "{what}"),
        Err(NoF64 | OutOfMemory { .. } | CallbackLanguage { .. }) => {}
        outcome => return Some(outcome.unwrap()),
    }
    None
}

fn assert_within_limits(program: &Program, Target { limits, .. }: &Target) {
    for dispatch in &program.dispatches {
        let kernel = &dispatch.kernel;
        assert!(kernel.threads as usize <= limits.workgroup_threads);
        assert!(kernel.workgroup_bytes() <= limits.workgroup_bytes as u64);
        assert!(print::bindings(kernel).len() <= limits.bindings);
        let items = program.items.min(program.max_items_per_run(&[]));
        let grid = dispatch.grid(items, &[], limits.groups_per_dimension);
        assert!(grid.iter().all(|groups| (1..=limits.groups_per_dimension).contains(groups)));
    }
}

/// Schedules and lowers, which unlike a plan's tables is quick at any size.
/// Returns whether the target had room.
fn lower(graph: &Graph, target: &Target) -> bool {
    let program = excused(prismfft_kernel::program(graph, target, &Choices::default()));
    program.inspect(|program| assert_within_limits(program, target)).is_some()
}

fn lower_convolution(convolution: &Convolution, target: &Target) {
    let graphs = ConvolutionGraphs::new(convolution, Some(target), &Choices::default());
    if let Some(graphs) = excused(graphs) {
        lower(&graphs.filter, target);
        lower(&graphs.signal, target);
    }
}

fn is_valid(transform: &Transform) -> bool {
    Problem::new(transform).is_ok()
}

fn has_small_arrays(graph: &Graph) -> bool {
    graph.operands().all(|(_, operand)| operand.array.buffer_len() <= SMALL)
}

fn points(graph: &Graph) -> usize {
    let points = graph.nodes.iter().map(|node| node.shape.iter().map(|&len| len.max(1)).product());
    points.max().unwrap()
}

fn try_transform(draw: &Draw, transform: &Transform, target: Target) -> bool {
    println!("{transform:?}\n{target:?}");
    let (cpu, interpreter) = (open("cpu"), internals::interpreter(target.clone()));
    let problem = match Problem::new(transform) {
        Ok(problem) => problem,
        Err(error) => {
            assert_eq!(interpreter.plan(transform).unwrap_err().to_string(), error.to_string());
            return false;
        }
    };
    let transformed: usize = problem.axes.iter().map(|&axis| problem.shape[axis]).product();
    let on_cpu = || excused(cpu.plan(transform).and_then(|plan| results(&plan)));
    if points(&problem.graph) > SMALL || !has_small_arrays(&problem.graph) {
        lower(&problem.graph, &target);
        // Padding and cropping leave small arrays around a transform that no host can hold.
        if has_small_arrays(&problem.graph) && transformed >= 1 << 28 {
            assert!(on_cpu().is_none_or(|_| problem.output.count() == 0));
        }
        return false;
    }
    let Some(plan) = excused(interpreter.plan(transform)) else { return false };
    assert_within_limits(internals::program(&plan).unwrap(), &target);
    let Some(actual) = excused(results(&plan)) else { return false };
    // An empty batch has no kernel that could refuse a callback.
    let expected = if actual.is_empty() { vec![] } else { on_cpu().unwrap() };
    if !draw.has_wild_number {
        let is_fourier = matches!(problem.kind, Kind::Fft | Kind::Ifft | Kind::Rfft | Kind::Irfft);
        let gain = if is_fourier { 1.0 } else { 2f64.powi(problem.axes.len() as i32) };
        assert_agree(
            &problem.graph,
            problem.scale.abs() * gain * transformed as f64,
            &actual,
            &expected,
        );
    }
    !draw.has_wild_number
}

#[test]
fn real_samples_have_no_imaginary_part_for_their_zero_level_to_move() {
    let copy = Transform::dct(TrigType::II, [2]).axes([]).store(Store::new().magnitude());
    let copy = copy.load(Load::new().biased_samples(Sample::U8, 128.0, 0.5));
    for name in ["cpu", "interpreter"] {
        let mut sizes = [0f32; 2];
        open(name).plan(&copy).unwrap().run(&[128u8, 120], &mut sizes).unwrap();
        assert_eq!(sizes, [0.0, 4.0]);
    }
}

#[test]
fn transforms() {
    for_each_seed(1500, |draw| {
        let (transform, profile) =
            (draw.sensible(Draw::transform, is_valid), draw.pick(&Profile::ALL));
        try_transform(draw, &transform, profile.into())
    });
}

#[test]
fn steps() {
    for_each_seed(1500, |draw| {
        let (transform, target) = (draw.sensible(Draw::fused_transform, is_valid), draw.target(30));
        try_transform(draw, &transform, target)
    });
}

#[test]
fn targets() {
    for_each_seed(1500, |draw| {
        let (transform, target) = (draw.sensible(Draw::plain_transform, is_valid), draw.target(6));
        try_transform(draw, &transform, target)
    });
}

fn textured_transform(draw: &mut Draw) -> Transform {
    use prismfft_plan::TexelFormat::{R32Float, Rg32Float, Rgba16Float, Rgba32Float};
    let mut shape =
        vec![1 + draw.up_to(3), 1 + draw.up_to(70), 1 + draw.up_to(70), 1 + draw.up_to(2)];
    shape.truncate(3 + draw.up_to(1));
    let shape: Vec<usize> = shape.into_iter().map(|len| draw.size(len)).collect();
    let plain = draw.plain_transform().shape(shape).in_place(draw.one_in(20));
    let plain = plain.axes(draw.pick(&[vec![1, 2], vec![2, 1], vec![1], vec![0, 1], vec![]]));
    let [input, output] = [(); 2].map(|()| {
        let format = draw.pick(&[R32Float, Rg32Float, Rgba16Float, Rgba32Float]);
        let layouts = [Layout::packed(), Layout::texture(format), Layout::texture_array(format)];
        layouts[draw.pick(&[0, 1, 2, 2, 2])].clone().planar(draw.one_in(8))
    });
    plain.input_layout(input).output_layout(output)
}

/// Only an application's device runs them, so they are just lowered.
#[test]
fn textures() {
    for_each_seed(1500, |draw| {
        let (transform, target) = (draw.sensible(textured_transform, is_valid), draw.target(30));
        println!("{transform:?}\n{target:?}");
        Problem::new(&transform).is_ok_and(|problem| lower(&problem.graph, &target))
    });
}

#[test]
fn convolutions() {
    for_each_seed(900, |draw| {
        let is_valid = |(convolution, _): &(Convolution, _)| {
            ConvolutionGraphs::new(convolution, None, &Choices::default()).is_ok()
        };
        let (convolution, filter_shape) = draw.sensible(Draw::convolution, is_valid);
        let target = draw.target(30);
        println!("{convolution:?}\n{target:?}");
        let on_cpu = match open("cpu").plan_convolution(&convolution) {
            Ok(plan) => plan,
            // A device may have room where the host has none.
            Err(Error::Limit { .. } | Error::OutOfMemory { .. }) => {
                lower_convolution(&convolution, &target);
                return false;
            }
            Err(error) => {
                let refusal = internals::interpreter(target).plan_convolution(&convolution);
                assert_eq!(refusal.unwrap_err().to_string(), error.to_string());
                return false;
            }
        };
        let graph = internals::graph(internals::signal_plan(&on_cpu)).clone();
        let taps: usize = filter_shape.iter().product();
        if points(&graph).max(taps) > SMALL || !has_small_arrays(&graph) {
            lower_convolution(&convolution, &target);
            return false;
        }
        // A filter is packed, even where the signal is planar.
        let signal = &graph.inputs[0].array;
        let format = if signal.format == Format::Real { Format::Real } else { Format::Interleaved };
        let array = Array { format, ..signal.clone() };
        let filter = filled(&flat(&array, taps)).remove(0);
        let run = |plan: ConvolutionPlan| {
            let plan = plan.with_filter::<Byte>(bytemuck::cast_slice(&filter))?;
            results(internals::signal_plan(&plan))
        };
        let plan = internals::interpreter(target).plan_convolution(&convolution);
        let Some(actual) = excused(plan.and_then(run)) else { return false };
        assert_agree(&graph, 2.0 * taps as f64, &actual, &run(on_cpu).unwrap());
        true
    });
}
