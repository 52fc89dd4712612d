//! The checker passes the host fallback on everything, and fails what is wrong.

use prismfft_check::{Failure, batched, check_with, kinds, random_transform};
use prismfft_cpu::{CpuPlan, Run};
use prismfft_plan::{Kind, Layout, Precision, Problem, Profile, Slot, Target, Transform};
use rayon::prelude::*;

type Planes<'a> = [&'a mut [u8]];

fn host_plan(transform: &Transform) -> impl Fn(&[&[u8]], &mut Planes, Option<usize>) + use<> {
    let problem = Problem::new(transform).unwrap();
    let plan = CpuPlan::new(&problem.graph, 1).unwrap();
    move |input, output, batch| {
        let inputs = problem.input.planes(Slot::INPUT).zip(input.iter().copied());
        let outputs =
            problem.output.planes(Slot::OUTPUT).zip(output.iter_mut().map(|plane| &mut **plane));
        let (inputs, outputs, parameters) =
            (&inputs.collect(), &mut outputs.collect(), &[problem.scale]);
        let run = Run { inputs, outputs, parameters, lengths: &[], batch, threads: 1 };
        plan.run(run, &mut vec![f64::NAN; plan.working_len()]);
    }
}

/// Checks the host's result after `spoil` has changed the output's first plane.
fn check_spoiled(transform: &Transform, spoil: impl Fn(&mut [u8])) -> Result<f64, Failure> {
    let plan = host_plan(transform);
    check_with(transform, 1, |input, output| {
        plan(input, output, None);
        spoil(output[0]);
        Ok(())
    })
}

fn assert_passes(transform: &Transform) {
    if let Err(failure) = check_spoiled(transform, |_| ()) {
        panic!("{transform:?}: {failure}");
    }
}

#[test]
fn the_host_meets_the_bound_at_every_length() {
    for kind in kinds() {
        let longest = if matches!(kind, Kind::Fft | Kind::Rfft | Kind::Irfft) { 4096 } else { 600 };
        let lengths = (2..=longest).into_par_iter().chain([65537, 100_003]);
        lengths.for_each(|len| assert_passes(&batched(kind, len)));
    }
}

#[test]
fn the_host_runs_random_transforms() {
    for profile in [Profile::WebGpu, Profile::HipAmd] {
        let limits = Target::from(profile).limits;
        (0..2000).for_each(|seed| assert_passes(&random_transform(seed, &limits, 1 << 13)));
    }
}

#[test]
fn the_host_runs_empty_batches_and_no_axes() {
    assert_passes(&Transform::rfft([0, 8]).axes([1]));
    assert_passes(&Transform::fft([40, 50]).axes([]).scale(2.0));
    assert_passes(&Transform::fft([]));
}

#[test]
fn the_host_stops_after_a_shorter_batch() {
    let plan = host_plan(&Transform::dct(prismfft_plan::TrigType::II, [3, 1]).axes([1]));
    let input = [1f32, 2.0].map(f32::to_ne_bytes).concat();
    let mut output = [0; 12];
    plan(&[&input], &mut [&mut output], Some(2));
    assert_eq!(output[..], [2f32, 4.0, 0.0].map(f32::to_ne_bytes).concat());
}

#[test]
fn the_host_makes_its_tables_only_for_a_run_that_needs_them() {
    let plan = |rows: usize, len: usize| {
        let problem = Problem::new(&Transform::fft([rows, len]).axes([1])).unwrap();
        CpuPlan::new(&problem.graph, 1).unwrap()
    };
    let short = plan(1, 1009);
    assert!(short.missing_table_bytes() > 0);
    short.working_len();
    assert_eq!(short.missing_table_bytes(), 0);

    // No host could hold the tables of this prime.
    let prime = (1 << 40) + 15;
    assert!(plan(1, prime).missing_table_bytes() > prime as u64);
    assert_eq!(plan(0, prime).missing_table_bytes(), 0);
    host_plan(&Transform::fft([0, prime]).axes([1]))(&[&[]], &mut [&mut []], None);
}

#[test]
fn random_transforms_cover_every_feature() {
    let limits = Target::from(Profile::HipAmd).limits;
    let problem = |seed| Problem::new(&random_transform(seed, &limits, 1 << 13)).unwrap();
    let problems: Vec<Problem> = (0..300).map(problem).collect();
    let some = |wanted: &dyn Fn(&Problem) -> bool| problems.iter().any(wanted);
    assert!(kinds().all(|kind| some(&|problem| problem.kind == kind)));
    assert!((1..=4).all(|rank| some(&|problem| problem.axes.len() == rank)));
    for precision in [Precision::F16, Precision::F32, Precision::F64] {
        assert!(some(&|problem| problem.precision == precision));
    }
    assert!(some(&|problem| problem.in_place && problem.real_axis().is_some()));
    assert!(some(&|problem| problem.output.format == prismfft_plan::Format::Planar));
    assert!(some(&|problem| problem.input.buffer_len() < problem.input.count()));
}

#[test]
fn constant_rows_are_drawn_in_f32_and_f64() {
    let limits = Target::from(Profile::HipAmd).limits;
    let problem = |seed| Problem::new(&random_transform(seed, &limits, 1 << 13)).unwrap();
    let constant = |Problem { input, axes, .. }: &Problem| {
        axes.iter().any(|&axis| input.shape[axis] > 1 && input.strides[axis] == 0)
    };
    let precisions: std::collections::HashSet<_> =
        (0..3000).map(problem).filter(constant).map(|problem| problem.precision).collect();
    assert_eq!(precisions, [Precision::F32, Precision::F64].into());
}

#[test]
fn a_wrong_number_fails() {
    let failure = check_spoiled(&batched(Kind::Fft, 64), |output| output[..4].fill(0));
    assert!(matches!(failure, Err(Failure::Inaccurate { .. })), "{failure:?}");
}

#[test]
fn an_unwritten_output_fails() {
    let failure = check_with(&batched(Kind::Fft, 64), 1, |_, _| Ok(()));
    assert!(matches!(failure, Err(Failure::Inaccurate { error: f64::INFINITY, .. })));
}

#[test]
fn a_written_gap_fails() {
    let transform = Transform::fft([1024]).output_layout(Layout::strided([2]));
    assert_eq!(
        check_spoiled(&transform, |output| output[9] = 0),
        Err(Failure::WroteGap { byte: 9 })
    );
}
