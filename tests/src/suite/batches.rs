//! Batches that are empty, shortened, or too large to be done in one go.

use prismfft::{Complex32, Error, Kind, Layout, Precision, Transform, TrigType};
use prismfft_plan::{Choices, PrimeAlgorithm};

use super::{complex_noise, distance, error_bound, noise};
use crate::Subject;
use crate::spread::forcing;

/// It needs no room and writes nothing.
pub fn an_empty_batch_does_nothing(subject: &Subject) {
    let plan = subject.plan(&Transform::rfft([0, 16]).axes([1]));
    assert_eq!((plan.input_len(), plan.output_len()), (0, 0));
    let mut output = [Complex32::ONE];
    plan.run(&[0f32; 0], &mut output).unwrap();
    assert_eq!(output, [Complex32::ONE]);
}

/// Two-point real transforms, so many that the grid needs a second row.
pub fn more_than_65535_workgroups(subject: &Subject) {
    // With few rows in a workgroup, two million are enough.
    let subject = subject.choosing(Choices { max_tile_points: Some(32), ..Choices::default() });
    let transform = Transform::rfft([32 * 65536 + 1, 2]).axes([1]);
    let program = subject.program(&transform);
    assert!(
        program.dispatches[0].grid(program.max_items_per_run(&[]).min(program.items), &[], 65535)
            [1]
            > 1
    );
    subject.check(&transform);
}

/// Rows whose length is no multiple of the alignment, so that each piece starts at another offset.
pub fn a_batch_larger_than_a_binding(subject: &Subject) {
    let subject = subject.limited(|limits| {
        limits.binding_bytes = 1 << 16;
        limits.binding_alignment = 256;
    });
    let rows = |kind| Transform::new(kind, [700, 75]).axes([1]);
    let cases = [
        rows(Kind::Fft).output_layout(Layout::strided([77, 1]).offset(5)),
        rows(Kind::Rfft).in_place(true),
        rows(Kind::Irfft).precision(Precision::F16),
        Transform::irfft([90, 15, 26]).axes([1, 2]),
    ];
    for transform in cases {
        let program = subject.program(&transform);
        assert!(program.max_items_per_run(&[]) < program.items);
        subject.check(&transform);
        subject.check_on_host(&subject.plan(&transform));
    }
}

/// As f64 real 256x256x256 is on a device that binds 128 MiB, but 512 times smaller.
pub fn one_transform_larger_than_a_binding(subject: &Subject) {
    let subject = subject.limited(|limits| limits.binding_bytes = 1 << 18);
    let cube = Transform::rfft([32, 32, 32]).precision(Precision::F64);
    let halves = Transform::dct(TrigType::II, [375, 375]).precision(Precision::F16);
    for transform in [cube.inverse().in_place(true), cube, halves] {
        let program = subject.program(&transform);
        let mut memories = program.dispatches.iter().flat_map(|pass| &pass.kernel.memories);
        assert!(memories.any(|memory| memory.segments.is_some()), "{transform:?}");
        subject.check(&transform);
    }
}

/// The rows that it does run come out as they do in the whole batch.
pub fn a_shortened_batch_leaves_the_rest_alone(subject: &Subject) {
    let plan = subject.plan(&Transform::fft([9, 2, 60]).axes([2]));
    let input = complex_noise(plan.input_len());
    let (mut whole, mut part) = (input.clone(), input.clone());
    plan.run(&input, &mut whole).unwrap();
    plan.with_batch(4).unwrap().run(&input, &mut part).unwrap();
    let end = 4 * 2 * 60;
    assert!(part[..end] == whole[..end] && part[end..] == input[end..]);
}

/// A cap below one item's need is an error.
pub fn a_cap_on_scratch_splits_the_batch(subject: &Subject) {
    let subject = subject.choosing(forcing(PrimeAlgorithm::MultiPassBluestein));
    let plan = subject.plan(&Transform::fft([11, 211]).axes([1]));
    let cap = plan.scratch_bytes() / 3;
    let capped = plan.with_scratch_limit(cap).unwrap();
    assert!((1..=cap).contains(&capped.scratch_bytes()));
    subject.check_on_host(&capped);
    assert!(matches!(plan.with_scratch_limit(100), Err(Error::Limit { available: 100, .. })));
}

/// The inverse takes a scale of its own.
pub fn the_inverse_plan_undoes_the_plan(subject: &Subject) {
    let forward = subject.plan(&Transform::rfft([45, 100]).scale(4.0));
    let backward = forward.inverse().unwrap().with_scale(0.25).unwrap();
    let signal = noise(forward.input_len());
    let mut spectrum = vec![Complex32::ZERO; forward.output_len()];
    let mut restored = vec![f32::NAN; signal.len()];
    forward.run(&signal, &mut spectrum).unwrap();
    backward.run(&spectrum, &mut restored).unwrap();
    assert!(distance(&restored, &signal) <= error_bound(&forward) + error_bound(&backward));
}
