//! Random pipelines, held against the CPU's unfused evaluation in f64.

use prismfft::{Profile, internals};
use prismfft_plan::{Choices, Family, Interface, Target};
use prismfft_tests::pipelines::{Drawn, Menu, check_random};
use prismfft_tests::shaders::translate;
use prismfft_tests::spread::{all_choices, with_small_tiles};
use rayon::prelude::*;

use crate::{DOUBLE, SHORT_TIME, SINGLE, hip, interpreter, open};

#[test]
fn on_the_cpu() {
    check_random(&open("cpu"), &Choices::default(), SINGLE, 0..1000);
    check_random(&open("cpu"), &Choices::default(), DOUBLE, 1000..1500);
}

#[cfg(feature = "full-tests")]
#[test]
fn in_the_interpreter_on_every_profile() {
    for (first, profile) in (0..).step_by(1000).zip(Profile::ALL) {
        let target = Target::from(profile);
        let (has_f64, device) = (target.limits.f64, internals::interpreter(target));
        check_random(&device, &Choices::default(), SINGLE, first..first + 200);
        check_random(
            &device,
            &Choices::default(),
            if has_f64 { DOUBLE } else { SINGLE },
            first + 200..first + 260,
        );
    }
}

#[test]
fn in_the_interpreter_on_every_family() {
    for (first, family) in (10_000..).step_by(100).zip(Family::ALL) {
        let target =
            Target { machine: family.machine(Interface::Shaders), ..Profile::Metal.into() };
        check_random(
            &internals::interpreter(target),
            &Choices::default(),
            SINGLE,
            first..first + 30,
        );
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn with_every_algorithm() {
    for (first, choices) in (20_000..).step_by(100).zip(all_choices()) {
        check_random(&interpreter(), &choices, SINGLE, first..first + 50);
    }
    check_random(
        &interpreter(),
        &with_small_tiles(),
        Menu { elements: 20_000, ..SINGLE },
        30_000..30_100,
    );
}

#[cfg(feature = "full-tests")]
#[test]
fn with_sums_on_chip() {
    let mut cramped = Target::from(Profile::WebGpu);
    (cramped.limits.bindings, cramped.limits.workgroup_bytes, cramped.machine.cores) =
        (6, 8 << 10, 1);
    let families = Family::ALL.map(|family| Target {
        machine: family.machine(Interface::Shaders),
        ..Profile::Metal.into()
    });
    let targets = Profile::ALL.map(Target::from).into_iter().chain(families);
    for (first, target) in (70_000..).step_by(100).zip(targets) {
        check_random(
            &internals::interpreter(target),
            &Choices::default(),
            SHORT_TIME,
            first..first + 40,
        );
    }
    let large = Menu { elements: 40_000, ..SHORT_TIME };
    check_random(&internals::interpreter(cramped), &Choices::default(), large, 80_000..80_100);
    for (first, choices) in (81_000..).step_by(100).zip(all_choices()) {
        check_random(
            &interpreter(),
            &choices,
            Menu { short_time: true, ..DOUBLE },
            first..first + 40,
        );
    }
    check_random(&open("wgpu"), &Choices::default(), SHORT_TIME, 90_000..90_040);
    check_random(&hip(), &Choices::default(), SHORT_TIME, 91_000..91_010);
}

#[test]
fn with_few_and_small_bindings() {
    let mut target = Target::from(Profile::WebGpu);
    (target.limits.bindings, target.limits.binding_bytes) = (6, 1 << 18);
    check_random(&internals::interpreter(target), &Choices::default(), SINGLE, 40_000..40_200);
}

#[test]
fn their_shaders_translate_for_every_backend_of_wgpu() {
    let profiles =
        [(Profile::WebGpu, SINGLE), (Profile::Metal, SINGLE), (Profile::VulkanNvidia, DOUBLE)];
    (0..90).into_par_iter().for_each(|seed| {
        let (profile, menu) = profiles[seed as usize % profiles.len()];
        let (graph, target) =
            (Drawn::new(seed, menu).pipeline.graph().unwrap(), Target::from(profile));
        for pass in
            prismfft_kernel::program(&graph, &target, &Choices::default()).unwrap().dispatches
        {
            translate(&pass.kernel, &target.limits)
                .unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        }
    });
}

#[cfg(feature = "full-tests")]
#[test]
fn on_vulkan() {
    check_random(&open("wgpu"), &Choices::default(), SINGLE, 50_000..50_060);
    check_random(&open("wgpu"), &Choices::default(), DOUBLE, 50_100..50_120);
    check_random(
        &open("wgpu").limited_to(Profile::WebGpu),
        &Choices::default(),
        SINGLE,
        50_200..50_220,
    );
}

#[cfg(feature = "full-tests")]
#[test]
fn on_hip() {
    check_random(&hip(), &Choices::default(), SINGLE, 60_000..60_012);
    check_random(&hip(), &Choices::default(), DOUBLE, 60_100..60_104);
}
