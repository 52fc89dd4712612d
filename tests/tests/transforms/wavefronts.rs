//! That wavefronts are right in any order, and where they are the default.

use prismfft::{Profile, Transform, internals};
use prismfft_kernel::Program;
use prismfft_kernel::ir::Op;
use prismfft_plan::{Choices, Family, Interface, Problem, Target, schedule};
use prismfft_tests::{Subject, wavefronts};
use rayon::prelude::*;

fn subject() -> Subject {
    crate::interpreting(Profile::VulkanNvidia).with_wavefronts(Some(64))
}

#[cfg(feature = "full-tests")]
#[test]
fn wavefronts_over_planes_of_random_descriptions_are_free_of_races() {
    let subject = subject();
    let checked = (0..150).into_par_iter().map(|seed| {
        let transform = subject.random_transform(seed, 8000);
        let mut schedules = wavefronts::each(&subject, &transform);
        schedules.retain(|schedule| schedule.wavefronts[0].dims[0] > 0);
        schedules.truncate(6);
        for schedule in &schedules {
            let plan = wavefronts::plan(&subject, &transform, schedule);
            assert_eq!(subject.check_plan(&plan), subject.check_plan(&plan), "{plan}");
        }
        schedules.len()
    });
    assert!(checked.sum::<usize>() > 100);
}

/// The failures of two runs, one in each of the interpreter's orders, after `spoil` changes the program.
fn complaints(transform: &Transform, spoil: impl Fn(&mut Program)) -> String {
    let subject = subject();
    let mut program = subject.program(transform);
    spoil(&mut program);
    let plan = internals::plan_from(subject.device(), transform, program).unwrap();
    let run =
        |input: &[&[u8]], output: &mut [&mut [u8]]| internals::run_bytes(&plan, input, output);
    let outcomes = (0..2).filter_map(|_| prismfft_check::check_with(transform, 1, run).err());
    outcomes.map(|failure| failure.to_string()).collect()
}

#[test]
fn the_interpreter_catches_a_missing_wait_signal_or_recovery() {
    let transform = Transform::fft([40, 1024]).axes([1]).in_place(true);
    let without = |dispatch: usize, is_dropped: fn(&Op) -> bool| {
        complaints(&transform, |program| {
            let ops = &mut program.dispatches[dispatch].kernel.ops;
            *ops.iter_mut().find(|op| is_dropped(op)).unwrap() = Op::Barrier;
        })
    };
    assert_eq!(complaints(&transform, |_| {}), "");
    let no_wait = without(1, |op| matches!(op, Op::Await(_)));
    assert!(
        no_wait.contains("race between workgroups") || no_wait.contains("unwritten"),
        "{no_wait}"
    );
    assert!(without(0, |op| matches!(op, Op::Store(..))).contains("unwritten"));
    assert_ne!(complaints(&transform, |program| drop(program.dispatches.pop())), "");
    // Then every wait runs out, and the recovery does those tiles.
    assert_eq!(without(1, |op| matches!(op, Op::Signal(..))), "");
}

#[test]
fn only_measured_families_have_them_by_default_and_only_beyond_the_cache() {
    let has_one = |batch: usize, target: &Target, wavefronts| {
        let graph = Problem::new(&Transform::fft([batch, 256, 256]).axes([1, 2])).unwrap().graph;
        let choices = Choices { wavefronts, ..Choices::default() };
        !schedule(&graph, target, &choices).unwrap().wavefronts.is_empty()
    };
    for family in Family::ALL {
        let target = Target { machine: family.machine(Interface::Hip), ..Profile::HipAmd.into() };
        assert_eq!(has_one(1024, &target, None), family == Family::NvidiaDataCentre, "{family:?}");
        assert!(!has_one(4, &target, None), "{family:?}");
    }
    for profile in [Profile::WebGpu, Profile::Metal] {
        assert!(!has_one(1024, &profile.into(), Some(true)), "{profile}");
    }
}
