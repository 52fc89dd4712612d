//! The built-in steps.

use approx::assert_abs_diff_eq;
use prismfft::{
    Complex, Complex32, Device, Kind, Layout, Load, Plan, Precision, Profile, Sample, Store,
    Transform, TrigType, internals,
};
use prismfft_check::{kinds, random_transform};
use prismfft_kernel::ir::{Op, Space};
use prismfft_plan::schedule::Pass;
use prismfft_plan::{Choices, Limits, Problem, Target, schedule};
use prismfft_tests::spread::with_small_tiles;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::case::{Case, STEPS, Step, plans};
use crate::grid::Random;
use crate::{cpu, hip, interpreter, vulkan};

const KINDS: [Kind; 5] = [Kind::Fft, Kind::Ifft, Kind::Rfft, Kind::Irfft, Kind::Dct(TrigType::II)];

fn passes(plan: &Plan) -> usize {
    internals::program(plan).unwrap().passes().count()
}

/// Some steps in their order, with at most one type of sample, and one of magnitude, power
/// and decibels.
fn draw(random: &mut Random, steps: &[Step], count: usize) -> Vec<Step> {
    let mut drawn: Vec<Step> = steps.sample(random, count).copied().collect();
    let rank = |step: &Step| match step {
        Step::Samples(_) => 1,
        Step::Magnitude | Step::Power | Step::Decibels => STEPS.len(),
        _ => STEPS.iter().position(|other| other == step).unwrap(),
    };
    drawn.sort_by_key(rank);
    drawn.dedup_by_key(|step| rank(step));
    drawn
}

#[test]
fn steps_that_commute_may_be_listed_in_any_order() {
    use Step::*;
    let steps = [Pad, Window, Samples(Sample::I16), Frames, Magnitude, Power, Fftshift, Crop];
    Case::new(&Transform::rfft([6, 5, 40]).axes([0, 2]), &steps, 5)
        .check(&cpu(), &Choices::default());
}

#[test]
fn an_inverse_undoes_the_shifts() {
    let shifts = [
        (Load::new(), Store::new().fftshift()),
        (Load::new().ifftshift(), Store::new()),
        (Load::new().ifftshift(), Store::new().fftshift()),
    ];
    for (device, (load, store)) in
        [cpu(), interpreter()].iter().flat_map(|d| shifts.clone().map(|s| (d, s)))
    {
        let plan = device.plan(&Transform::rfft([5, 4, 7]).load(load).store(store)).unwrap();
        let signal: Vec<f32> = (0..140u8).map(f32::from).collect();
        let (mut spectrum, mut back) = (vec![Complex32::ZERO; plan.output_len()], vec![0f32; 140]);
        plan.run(&signal, &mut spectrum).unwrap();
        plan.inverse().unwrap().run(&spectrum, &mut back).unwrap();
        assert_eq!(Vec::from_iter(back.into_iter().map(f32::round)), signal);
    }
}

#[test]
fn each_step_on_each_algorithm_matches_and_adds_no_pass() {
    let (interpreter, cpu) = (interpreter(), cpu());
    KINDS.into_par_iter().flat_map(plans).for_each(|(plain, choices)| {
        let unfused = passes(&internals::plan_with(&interpreter, &plain, &choices).unwrap());
        for (seed, step) in (0..).zip(STEPS) {
            let case = Case::new(&plain, &[step], seed);
            let plan = case.check(&interpreter, &choices);
            assert!(passes(&plan) <= unfused, "{step:?} adds a pass: {plan}");
            case.check(&cpu, &choices);
        }
    });
}

#[test]
fn steps_together_on_every_kind() {
    let (interpreter, cpu) = (interpreter(), cpu());
    let plans: Vec<_> = kinds().flat_map(plans).collect();
    plans.into_par_iter().enumerate().for_each(|(seed, (plain, choices))| {
        let mut random = Random::seed_from_u64(seed as u64);
        let steps = draw(&mut random, &STEPS, 7);
        let precision = [Precision::F16, Precision::F32, Precision::F64][seed % 3];
        let case = Case::new(&plain.precision(precision), &steps, random.random());
        case.check(&interpreter, &choices);
        case.check(&cpu, &choices);
    });
}

#[test]
fn steps_on_random_layouts_and_every_target() {
    (0..300u64).into_par_iter().for_each(|seed| {
        let target = Target::from(Profile::ALL[seed as usize % Profile::ALL.len()]);
        let plain = random_transform(seed, &target.limits, 20_000).in_place(false).scale(1.0);
        // Magnitude, power and decibels, the last three steps, are real and so never planar.
        let usable = STEPS.len() - if plain.get_output_layout().get_planar() { 3 } else { 0 };
        let mut random = Random::seed_from_u64(seed);
        let steps = draw(&mut random, &STEPS[1..usable], 4);
        let case = Case::new(&plain, &steps, seed);
        case.check(&internals::interpreter(target), &Choices::default());
        case.check(&cpu(), &Choices::default());
    });
}

#[test]
fn steps_in_place() {
    let steps = [Step::MultiplyInput, Step::Ifftshift, Step::Fftshift, Step::MultiplyOutput];
    for (plain, choices) in [Kind::Ifft, Kind::Dst(TrigType::IV)].into_iter().flat_map(plans) {
        let case = Case::new(&plain.in_place(true), &steps, 1);
        case.check(&interpreter(), &choices);
        case.check(&cpu(), &choices);
    }
}

/// Every type of sample as reals, pairs of reals and I/Q, and magnitude, power and decibels.
fn check_compiled(device: &Device) {
    use Precision::{F16, F32, F64};
    use Sample::{I8, I16, U8};
    use Step::*;
    let cases: [(Kind, usize, Precision, &[Step]); 9] = [
        (Kind::Rfft, 40, F32, &[Samples(I16), Window, Power]),
        (Kind::Rfft, 15, F64, &[Frames, Samples(I16), Magnitude]),
        (Kind::Fft, 64, F32, &[Samples(I16), Window, Fftshift, Decibels]),
        (Kind::Fft, 21, F64, &[Samples(I8), MultiplyInput, Fftshift, Decibels]),
        (Kind::Rfft, 9, F16, &[Samples(I8), Pad, Magnitude]),
        (Kind::Ifft, 300, F32, &[Samples(U8), Pad, Ifftshift, Crop, MultiplyOutput]),
        (Kind::Rfft, 25, F32, &[Frames, Samples(U8), Window]),
        (Kind::Irfft, 32, F32, &[Pad, Fftshift, MultiplyOutput]),
        (Kind::Fft, 37, F32, &[Pad, Ifftshift, Crop, Magnitude]),
    ];
    cases.into_par_iter().for_each(|(kind, len, precision, steps)| {
        let plain = Transform::new(kind, [33, len]).axes([1]).precision(precision);
        Case::new(&plain, steps, 2).check(device, &with_small_tiles());
    });
}

#[cfg(feature = "full-tests")]
#[test]
fn steps_on_vulkan() {
    check_compiled(&vulkan());
}

#[cfg(feature = "full-tests")]
#[test]
fn steps_on_hip() {
    check_compiled(&hip());
}

#[test]
fn factors_follow_a_batch_that_is_run_in_pieces() {
    let own = Target::from(Profile::VulkanNvidia).limits;
    let steps = [Step::MultiplyInput, Step::MultiplyOutput];
    for limits in [Limits { binding_bytes: 8192, ..own }, Limits { buffer_bytes: 1 << 15, ..own }] {
        let plain = Transform::fft([50, 64]).axes([1]).input_layout(Layout::strided([128, 1]));
        Case::new(&plain, &steps, 3)
            .check(&internals::limited_to(&interpreter(), &limits), &Choices::default());
    }
}

/// VkFFT got this length wrong.
#[test]
fn real_12288_with_implicit_padding_equals_explicit_zeros() {
    for profile in Profile::ALL {
        let plain = Transform::rfft([2, 12288]).axes([1]);
        Case::new(&plain, &[Step::Pad], 4)
            .check(&internals::interpreter(profile.into()), &Choices::default());
    }
}

#[test]
fn rows_of_zeros_and_cropped_rows_are_skipped() {
    let points = |transform: Transform| {
        let (problem, target) = (Problem::new(&transform).unwrap(), Profile::VulkanNvidia.into());
        let passes = schedule(&problem.graph, &target, &Choices::default()).unwrap().passes;
        let of_pass = |pass: &Pass| pass.dims.iter().map(|dim| dim.load.len).product();
        passes.iter().map(of_pass).collect::<Vec<usize>>()
    };
    let plain = Transform::fft([251, 257]);
    assert_eq!(points(plain.clone()), [251 * 257; 2]);
    assert_eq!(points(plain.clone().load(Load::new().pad_from([5, 257]))), [5 * 257, 251 * 257]);
    assert_eq!(points(plain.store(Store::new().crop([0..251, 3..10]))), [251 * 257, 251 * 7]);
}

#[test]
fn windowed_reals_and_iq_samples_are_loaded_in_pairs() {
    let load = Load::new().frames(160).window(&[1.0; 400]);
    let iq = Transform::fft([999, 400]).load(load.clone().samples(Sample::I16, 1.0));
    let padded = Transform::rfft([999, 512]).load(load.clone().pad_from([400]));
    for (transform, bytes) in [(Transform::rfft([999, 400]).load(load), 8), (padded, 8), (iq, 4)] {
        let plan = interpreter().plan(&transform.axes([1])).unwrap();
        let kernel = &internals::program(&plan).unwrap().dispatches[0].kernel;
        let input = Space::Slot(prismfft_plan::Slot::INPUT);
        let memory = kernel.memories.iter().position(|memory| memory.space == input).unwrap();
        assert_eq!(kernel.memories[memory].element_bytes(), bytes);
        let places = kernel.ops.iter().filter_map(|op| match op {
            Op::Load(at) if at.memory as usize == memory => Some((at.index, at.offset)),
            _ => None,
        });
        let places: Vec<_> = places.collect();
        assert!((1..places.len()).all(|n| !places[..n].contains(&places[n])), "{plan}");
    }
}

#[test]
fn frames_start_a_hop_apart_in_each_signal() {
    let load = Load::new().frames(3).samples(Sample::I16, 0.5);
    let transform = Transform::rfft([2, 3, 4])
        .axes([2])
        .load(load)
        .store(Store::new().crop([0..1; 1]).magnitude());
    for device in [interpreter(), cpu()] {
        let (plan, mut sums) = (device.plan(&transform).unwrap(), [0.0f32; 6]);
        assert_eq!((plan.input_len(), plan.output_len()), (20, 6));
        plan.run(&(0..20).collect::<Vec<i16>>(), &mut sums).unwrap();
        assert_eq!(sums, [3.0, 9.0, 15.0, 23.0, 29.0, 35.0]);
        plan.with_batch(1).unwrap().run(&[2i16; 10], &mut sums[..3]).unwrap();
        assert_eq!(sums, [4.0, 4.0, 4.0, 23.0, 29.0, 35.0]);
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn magnitudes_and_decibels_at_the_ends_of_the_range() {
    let input = [0.0, 3e30, 3e-30, f32::NAN].map(|re| Complex::new(re, re / 0.75));
    for device in [interpreter(), cpu(), vulkan(), hip()] {
        let measured = |store: Store| {
            let mut output = [0.0f32; 4];
            let plan = device.plan(&Transform::fft([4]).axes([]).store(store)).unwrap();
            plan.run::<Complex32, _>(&input, &mut output).unwrap();
            output
        };
        let [zero, large, small, nan] = measured(Store::new().magnitude());
        assert!(zero == 0.0 && nan.is_nan(), "{device:?}");
        assert_abs_diff_eq!(large / 5e30, 1.0, epsilon = 1e-6);
        assert_abs_diff_eq!(small / 5e-30, 1.0, epsilon = 1e-6);
        let [zero, _, small, nan] = measured(Store::new().decibels(-1000.0));
        assert!(zero == -1000.0 && small == -1000.0 && nan.is_nan(), "{device:?}");
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn decibels_in_f64_over_its_whole_range() {
    let input = [0.0, 1e-150, 3e-20, 0.8, 1.0, 1.19, 7e40, 1e150].map(|re| Complex::new(re, 0.0));
    let transform = Transform::fft([8]).axes([]).precision(Precision::F64);
    let plan = vulkan().plan(&transform.store(Store::new().decibels(-4000.0))).unwrap();
    let mut output = [0.0f64; 8];
    plan.run(&input, &mut output).unwrap();
    for (x, decibels) in input.iter().zip(output) {
        let expected = f64::max(20.0 * f64::log10(x.re), -4000.0);
        assert_abs_diff_eq!(decibels, expected, epsilon = 4.0 * f64::EPSILON * expected.abs());
    }
}
