//! Ranks, axes, layouts, norms and precisions.

use prismfft::{Kind, Layout, Norm, Precision, Transform, TrigType};
use prismfft_check::kinds;
use rayon::prelude::*;

use crate::Subject;

/// Seeded descriptions of every sort, on device buffers and on host slices.
pub fn random_descriptions(subject: &Subject) {
    subject.sample(0..600).into_par_iter().for_each(|seed| {
        let transform = subject.random_transform(seed, 30_000);
        subject.check(&transform);
        subject.check_on_host(&subject.plan(&transform));
    });
}

/// With so little room, small arrays take the paths that large ones take on a real device.
pub fn random_descriptions_on_a_small_device(subject: &Subject) {
    let small = subject.limited(|limits| {
        limits.workgroup_bytes = 4096;
        limits.workgroup_threads = 64;
        limits.groups_per_dimension = 200;
        limits.binding_alignment = 256;
    });
    let draw = |seed| small.random_transform(seed, 30_000);
    small.check_sample((1000..1400).map(draw));
}

/// Each norm, with a scale on top, and with a DCT's or DST's end points weighted and not.
pub fn every_norm(subject: &Subject) {
    let mut cases = Vec::new();
    for kind in kinds() {
        for norm in [Norm::Backward, Norm::Ortho, Norm::Forward, Norm::None] {
            let transform = Transform::new(kind, [40, 5, 6]).axes([1, 2]).norm(norm);
            let opposite = !transform.get_orthogonalize();
            cases.extend([transform.clone(), transform.orthogonalize(opposite).scale(-2.5)]);
        }
    }
    subject.check_sample(cases);
}

/// The layouts that applications ask for by name.
pub fn offsets_planes_transposes_and_frames(subject: &Subject) {
    let (planar, offset) = (Layout::packed().planar(true), |by| Layout::packed().offset(by));
    subject.check_all([
        Transform::fft([9, 120]).axes([1]).input_layout(offset(1)).output_layout(offset(333)),
        Transform::rfft([9, 256]).axes([1]).input_layout(offset(3)).output_layout(planar.clone()),
        Transform::ifft([30, 48]).input_layout(planar).output_layout(Layout::transposed()),
        Transform::rfft([11, 400]).axes([1]).input_layout(Layout::strided([160, 1])),
    ]);
}

/// Without a 16-bit type, neighbouring numbers share a word, even across rows and gaps.
pub fn f16_with_and_without_a_16_bit_type(subject: &Subject) {
    let gapped = Layout::strided([63, 2]).offset(1);
    let rows = |kind| Transform::new(kind, [35, 31]).axes([1]).precision(Precision::F16);
    let cases = [
        rows(Kind::Rfft).input_layout(gapped.clone()),
        rows(Kind::Irfft),
        rows(Kind::Fft).output_layout(gapped.planar(true)),
        rows(Kind::Dct(TrigType::II)).in_place(true),
    ];
    for native in [true, false] {
        subject.limited(|limits| limits.f16 = native).check_all(cases.clone());
    }
}
