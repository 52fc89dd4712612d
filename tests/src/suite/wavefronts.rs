//! Passes that share a launch. Each plan runs twice, since the interpreter then takes both of its orders.

use prismfft::{Kernels, Kind, Precision, Transform};
use prismfft_plan::{Graph, Problem, Schedule};
use rayon::prelude::*;

use crate::Subject;
use crate::pipelines::{Drawn, Menu, check_random};

/// Tiles of this size give short lengths several passes.
const TILE_POINTS: Option<usize> = Some(64);

fn schedule(subject: &Subject, graph: &Graph) -> Schedule {
    prismfft_plan::schedule(graph, subject.target(), subject.choices()).unwrap()
}

fn schedule_of(subject: &Subject, transform: &Transform) -> Schedule {
    schedule(subject, &Problem::new(transform).unwrap().graph)
}

fn check_twice(subject: &Subject, transforms: &[Transform]) {
    transforms.par_iter().for_each(|transform| {
        let plan = subject.plan(&transform.clone().kernels(Kernels::Specialized));
        assert_eq!(subject.check_plan(&plan), subject.check_plan(&plan), "{plan}");
    });
}

/// Each kind of block, and each buffer that the data between passes may lie in.
pub fn batches_planes_and_rings(subject: &Subject) {
    let subject = subject.with_wavefronts(TILE_POINTS);
    let cases = [
        (Transform::fft([37, 1024]).axes([1]), "wavefront"),
        (Transform::irfft([41, 30, 50]).axes([1, 2]), "ring of scratch"),
        (Transform::fft([143, 360]).axes([1]).in_place(true), "ring of scratch"),
        (Transform::fft([43, 211]).axes([1]), "multi-pass Bluestein"),
        (Transform::fft([29, 40, 48]).axes([1, 2]).precision(Precision::F64), "wavefront"),
    ];
    for (transform, algorithm) in &cases {
        let algorithms = schedule_of(&subject, transform).algorithms();
        assert!(algorithms.contains(algorithm), "{transform:?}: {algorithms:?}");
    }
    check_twice(&subject, &cases.map(|(transform, _)| transform));
    // One item is one block, so here a wavefront gains only by its planes.
    for transform in [Transform::fft([20, 18, 30]), Transform::new(Kind::Rfft, [2, 200, 60])] {
        let mut planes = crate::wavefronts::each(&subject, &transform);
        planes.retain(|schedule| schedule.algorithms().contains("wavefront of planes"));
        assert!(!planes.is_empty(), "{transform:?}");
        subject.sample(planes).par_iter().for_each(|schedule| {
            let plan = crate::wavefronts::plan(&subject, &transform, schedule);
            assert_eq!(subject.check_plan(&plan), subject.check_plan(&plan), "{plan}");
        });
    }
}

/// Any kind and layout that has neighbouring passes.
pub fn random_descriptions_in_wavefronts(subject: &Subject) {
    let subject = subject.with_wavefronts(TILE_POINTS);
    let drawn = (9000..).map(|seed| subject.random_transform(seed, 30_000));
    let shared = drawn.filter(|transform| !schedule_of(&subject, transform).wavefronts.is_empty());
    check_twice(&subject, &Vec::from_iter(shared.take(subject.sample(0..120).len())));
}

/// These share launches across their sections too.
pub fn pipelines_in_wavefronts(subject: &Subject) {
    let subject = subject.with_wavefronts(TILE_POINTS);
    let menu =
        Menu { precision: Precision::F32, elements: 10_000, any_storage: true, short_time: false };
    let shared = (0..).filter(|&seed| {
        let graph = Drawn::new(crate::seed::of_case(seed), menu).pipeline.graph().unwrap();
        !schedule(&subject, &graph).wavefronts.is_empty()
    });
    Vec::from_iter(shared.take(subject.sample(0..60).len())).into_par_iter().for_each(|seed| {
        check_random(subject.device(), subject.choices(), menu, seed..seed + 1);
    });
}

/// A run may be shorter than the ring, or come in pieces.
pub fn a_ring_serves_any_batch_and_any_cap_on_scratch(subject: &Subject) {
    let subject = subject.with_wavefronts(TILE_POINTS);
    let rows = |batch| Transform::fft([batch, 512]).axes([1]).in_place(true);
    let transform = rows(200).kernels(Kernels::Specialized);
    let plan = subject.plan(&transform);
    assert!(plan.scratch_bytes() < 200 * 512 * 8 / 3, "{plan}");
    for batch in [1, 2, 7, 199] {
        subject.check_shortened(&plan.with_batch(batch).unwrap(), &rows(batch));
    }
    subject.check_plan(&plan.with_scratch_limit(plan.scratch_bytes() - 1).unwrap());
    // With no room for counters, each pass gets a launch.
    let plain = subject.plan(&transform.in_place(false)).with_scratch_limit(0).unwrap();
    assert_eq!(plain.scratch_bytes(), 0);
    subject.check_plan(&plain);
}
