//! The cases found by asking the scheduler are the ones that they claim to be.

use std::collections::BTreeSet;

use prismfft_check::{batched, boundaries, every_algorithm, random_transform};
use prismfft_plan::{Choices, Kind, Precision, Problem, Profile, Schedule, Target, Transform};

fn schedule(transform: &Transform, target: &Target, choices: &Choices) -> Schedule {
    prismfft_plan::schedule(&Problem::new(transform).unwrap().graph, target, choices).unwrap()
}

#[test]
fn boundaries_include_the_longest_single_pass() {
    for target in [Profile::WebGpu, Profile::HipNvidia].map(Target::from) {
        let passes =
            |len| schedule(&batched(Kind::Fft, len), &target, &Choices::default()).passes.len();
        let too_long = (1..).map(|power| 1 << power).find(|&len| passes(len) > 1).unwrap();
        let found = boundaries(Kind::Fft, Precision::F32, &target, 1 << 21);
        assert!(found.contains(&(too_long / 2)) && found.contains(&too_long), "{found:?}");
    }
}

#[test]
fn random_transforms_use_no_algorithm_that_the_short_list_lacks() {
    let missing = Profile::ALL.map(Target::from).map(|target| {
        let algorithms =
            |(transform, choices)| schedule(&transform, &target, &choices).algorithms();
        let listed: BTreeSet<_> =
            every_algorithm(&target).into_iter().flat_map(algorithms).collect();
        let random = |seed| (random_transform(seed, &target.limits, 1 << 16), Choices::default());
        let used: BTreeSet<_> = (0..100).map(random).flat_map(algorithms).collect();
        &used - &listed
    });
    assert!(missing.iter().all(BTreeSet::is_empty), "{missing:?} on {:?}", Profile::ALL);
}
