//! Kernels that serve a whole class of shapes.

use prismfft::{
    Complex32, Complex64, Device, Kernels, Kind, Layout, Load, Norm, Precision, Store, Transform,
    TrigType, internals,
};
use prismfft_check::{batched, kinds};
use prismfft_cpu::{gather, reference, relative_error, scatter};
use prismfft_plan::Problem;
use prismfft_plan::numbers::largest_prime_factor;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use crate::Subject;

/// Checks some transforms, which must all run the same kernels.
fn check_class(subject: &Subject, members: impl IntoIterator<Item = Transform>) {
    let members = Vec::from_iter(members.into_iter().map(|each| each.kernels(Kernels::Shared)));
    let first = subject.program(&members[0]);
    for member in &members {
        assert!(subject.plan(member).is_shared(), "{member:?}");
        assert!(subject.program(member) == first, "{member:?} has kernels of its own");
        subject.check(member);
    }
}

/// At both ends of a class, and at an even length within it.
pub fn lengths_with_a_large_prime_factor_share_kernels_in_every_kind(subject: &Subject) {
    let norms = [Norm::Backward, Norm::Ortho];
    let cases = kinds().flat_map(|kind| norms.map(|norm| (kind, norm)));
    subject.sample(cases).par_iter().for_each(|&(kind, norm)| {
        let is_real = matches!(kind, Kind::Rfft | Kind::Irfft);
        let class = if is_real { 342..=683 } else { 257..=512 };
        // A DCT or DST of type I has the period of a neighbour.
        let is_rough = |len: usize| (len - 1..=len + 1).all(|len| largest_prime_factor(len) > 31);
        let rough = Vec::from_iter(class.filter(|&len| is_rough(len)));
        let even = rough.iter().copied().find(|len| len % 2 == 0).unwrap();
        let lengths =
            [rough[0], even, rough[rough.len() - 1]].into_iter().chain(is_real.then_some(683));
        check_class(subject, lengths.map(|len| batched(kind, len).norm(norm)));
    });
}

/// These take several passes.
pub fn long_clips_share_kernels(subject: &Subject) {
    check_class(subject, [43_693, 60_002, 87_377].map(|len| Transform::rfft([len])));
    let precision = if subject.target().limits.f64 { Precision::F64 } else { Precision::F32 };
    check_class(subject, [16_411, 32_749].map(|len| Transform::ifft([len]).precision(precision)));
}

/// Before, after and between the transformed axes.
pub fn extents_that_are_not_transformed_share_kernels(subject: &Subject) {
    let shapes = [vec![256, 2], vec![256, 131], vec![3, 256, 17], vec![2, 3, 256, 5, 7]];
    let along = |shape: Vec<usize>| {
        let axis = shape.iter().position(|&len| len == 256).unwrap() as isize;
        Transform::fft(shape).axes([axis])
    };
    check_class(subject, shapes.map(along));
    check_class(subject, [1, 2, 77].map(|rows| Transform::rfft([rows, 400]).axes([1])));
    check_class(
        subject,
        [[2, 3], [9, 2]].map(|[a, b]| Transform::irfft([30, a, 22, b]).axes([2, 0])),
    );
    // These take scratch, whose strides follow the extent.
    check_class(subject, [3, 8].map(|columns| Transform::rfft([2, 32768, columns]).axes([1])));
}

/// With a length of its own, and with one that is a parameter.
pub fn padding_and_cropping_share_kernels(subject: &Subject) {
    let single = Transform::fft([8, 1])
        .load(Load::new().pad_from([8, 1]))
        .store(Store::new().crop([0..2, 0..1]));
    let mut bins = [Complex32::ONE; 2];
    subject.plan(&single.kernels(Kernels::Shared)).run(&[Complex32::ONE; 8], &mut bins).unwrap();
    assert_eq!(bins, [8.0.into(), Complex32::ZERO]);
    for len in [480, 479] {
        let member = |[from, to]: [usize; 2]| {
            let (load, store) =
                (Load::new().pad_from([from]), Store::new().crop(std::iter::once(0..to)));
            Transform::rfft([5, len]).axes([1]).load(load).store(store)
        };
        let (cpu, members) =
            (Device::open("cpu").unwrap(), [[1, 240], [333, 17], [479, 1]].map(member));
        for transform in members.map(|each| each.kernels(Kernels::Shared)) {
            assert!(
                subject.program(&transform)
                    == subject.program(&member([9, 9]).kernels(Kernels::Shared))
            );
            let [actual, expected] = [subject.device(), &cpu].map(|device| {
                let plan = device.plan(&transform).unwrap();
                let mut bins = vec![Complex32::ZERO; plan.output_len()];
                plan.run(&super::noise(plan.input_len()), &mut bins).unwrap();
                bytemuck::cast_slice(&bins).to_vec()
            });
            let error = super::distance(&actual, &expected);
            assert!(
                error < super::error_bound(&subject.plan(&transform)),
                "{transform:?}: {error:e}"
            );
        }
    }
}

/// Strides and in-place rows stay as they are.
pub fn any_layout_shares_kernels_between_batches(subject: &Subject) {
    check_class(
        subject,
        [1, 6, 45].map(|rows| Transform::rfft([rows, 60]).axes([1]).in_place(true)),
    );
    let frames = |count| {
        Transform::fft([count, 64]).axes([1]).input_layout(Layout::strided([24, 1]).offset(3))
    };
    check_class(subject, [2, 99].map(frames));
}

/// Those that have no class take their own kernels.
pub fn random_descriptions_on_shared_kernels(subject: &Subject) {
    let draw = |seed| {
        let transform = subject.random_transform(seed, 60_000).kernels(Kernels::Shared);
        // Few are drawn with two packed arrays.
        match Xoshiro256PlusPlus::seed_from_u64(seed).random_ratio(3, 4) {
            true => transform
                .in_place(false)
                .input_layout(Layout::packed())
                .output_layout(Layout::packed()),
            false => transform,
        }
    };
    subject.check_sample((7000..7300).map(draw));
}

/// These must use the plan's own batch, and not the larger one that its kernels were made for.
pub fn a_shared_plan_takes_host_slices_a_shorter_batch_and_a_cap_on_scratch(subject: &Subject) {
    let transform = Transform::fft([3, 2, 9001]).axes([2]).kernels(Kernels::Shared);
    let plan = subject.plan(&transform);
    assert!(plan.is_shared() && plan.inverse().unwrap().is_shared());
    subject.check_on_host(&plan);
    subject.check_on_host(&plan.with_scratch_limit(plan.scratch_bytes() / 4).unwrap());

    let input = super::complex_noise(plan.input_len());
    let [mut all, mut some] = [(); 2].map(|()| vec![Complex32::ONE; input.len()]);
    plan.run(&input, &mut all).unwrap();
    plan.with_batch(2).unwrap().run(&input, &mut some).unwrap();
    all[4 * 9001..].fill(Complex32::ONE);
    assert!(all == some);
}

/// The inverse also ignores the imaginary parts of those bins.
pub fn the_real_bins_of_a_shared_transform_are_exactly_real(subject: &Subject) {
    let plan = subject.plan(&Transform::rfft([202]).kernels(Kernels::Shared));
    let (mut bins, mut signals) = (vec![Complex32::ZERO; 102], [[0.0f32; 202]; 2]);
    plan.run(&super::noise(202), &mut bins).unwrap();
    assert_eq!([bins[0].im, bins[101].im], [0.0; 2]);
    plan.inverse().unwrap().run(&bins, &mut signals[0]).unwrap();
    (bins[0].im, bins[101].im) = (f32::NAN, 1e30);
    plan.inverse().unwrap().run(&bins, &mut signals[1]).unwrap();
    assert_eq!(signals[0], signals[1]);
}

/// The rounding errors of the chirp add up in one bin of these, and do not cancel.
pub fn constant_rows_on_shared_kernels(subject: &Subject) {
    let constant = |(kind, len)| {
        let transform = Transform::new(kind, [len]).kernels(Kernels::Shared);
        let (problem, plan) = (Problem::new(&transform).unwrap(), subject.plan(&transform));
        let row = vec![Complex64::new(0.75, if kind == Kind::Fft { -1.25 } else { 0.0 }); len];
        let [mut input, mut output] = [&problem.input, &problem.output]
            .map(|array| vec![0; array.count() * array.element_bytes()]);
        scatter(&problem.input, &row, &mut [&mut input]);
        internals::run_bytes(&plan, &[&input], &mut [&mut output]).unwrap();
        let error =
            relative_error(&gather(&problem.output, &[&output]), &reference(&problem, &row));
        assert!(plan.is_shared() && error < super::error_bound(&plan), "{transform:?}: {error:e}");
    };
    [(Kind::Fft, 4093), (Kind::Rfft, 33_257), (Kind::Dct(TrigType::II), 3482)]
        .into_iter()
        .for_each(constant);
}
