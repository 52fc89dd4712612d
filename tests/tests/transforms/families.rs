//! Plans for each family of GPUs, held against the kernels that they become.
//!
//! `scripts/test-vendors` holds the same kernels against the vendors' own compilers.

use std::collections::HashSet;
use std::iter::zip;
use std::ops::RangeInclusive;

use prismfft::tuning::{Overrides, Tuning};
use prismfft::{Profile, Transform, internals};
use prismfft_bench::suite::Case;
use prismfft_kernel::Dispatch;
use prismfft_plan::schedule::{Pass, Tiling};
use prismfft_plan::{Choices, Family, Interface, Machine, Problem, Search, Target, Work};
use prismfft_tests::Subject;
use prismfft_tests::vendors::{cases, live, long_cases, plan, target};
use rayon::prelude::*;

/// The registers by which a kernel may exceed their prediction. The ceilings leave room for them.
const REGISTER_SLACK: usize = 12;
/// A kernel's length, as a share of its prediction. Rounds that share their indices make it short.
const LENGTH_SHARES: RangeInclusive<f64> = 0.25..=1.5;
/// Any kernel has about this many instructions that find its tile, and that are not predicted.
const PROLOGUE: f64 = 40.0;

/// Calls `check` with each pass of each default plan, its number of passes, and what was predicted.
fn each_pass(
    target: &Target,
    cases: &[Case],
    check: impl Fn(&str, &Dispatch, usize, &Work) + Sync,
) {
    let check_case = |case: &Case| {
        let problem = Problem::new(&case.transform()).unwrap();
        let search = Search::new(&problem.graph, target, &Choices::default()).unwrap();
        let (schedule, program) = plan(case, target);
        for (pass, lowered) in zip(&schedule.passes, &program.dispatches) {
            let (_, work) =
                search.tilings(pass).into_iter().find(|(each, _)| each == pass).unwrap();
            check(&format!("{case}: {}", lowered.passes[0]), lowered, schedule.passes.len(), &work);
        }
    };
    cases.par_iter().for_each(check_case);
}

fn predictions_hold(family: Family, interface: Interface, cases: &[Case]) {
    let target = target(family, interface);
    let machine = &target.machine;
    each_pass(&target, cases, |name, pass, passes, work| {
        let (registers, predicted) = (live::registers(&pass.kernel), work.live_registers);
        assert!(
            registers <= predicted + REGISTER_SLACK && predicted <= 3 * registers + REGISTER_SLACK,
            "{registers} registers, not {predicted}, in {name}"
        );
        let length = live::instructions(&pass.kernel) as f64;
        let predicted = work.thread_instructions(machine) + PROLOGUE;
        assert!(
            LENGTH_SHARES.contains(&(length / predicted)),
            "{length} instructions, not {predicted:.0}, in {name}"
        );
        let share = work.share_of_ceilings(passes, machine);
        assert!(share <= 1.0, "{share:.2} times a ceiling in {name}");
    });
}

#[test]
fn predictions_hold_for_the_h100() {
    predictions_hold(Family::NvidiaDataCentre, Interface::Shaders, &cases(1));
}

#[test]
fn predictions_and_ceilings_hold_through_hip() {
    predictions_hold(Family::Cdna, Interface::Hip, &cases(2));
}

#[cfg(feature = "full-tests")]
#[test]
fn predictions_and_ceilings_hold_under_fxc() {
    for family in Family::ALL {
        predictions_hold(family, Interface::Fxc, &long_cases());
    }
}

/// The rough estimate favours one pass for these so strongly that it would shortlist no other
/// factorisation.
#[test]
fn lengths_that_nearly_fill_a_tile_keep_to_the_ceilings() {
    let like = long_cases().swap_remove(0);
    let case = |len| Case { shape: vec![len], batch: 1500, ..like.clone() };
    let cases = Vec::from_iter((6000..16400).step_by(419).map(case));
    for family in [Family::Rdna, Family::Gcn, Family::Intel, Family::Apple] {
        predictions_hold(family, Interface::Shaders, &cases);
    }
}

/// The registers of a thread on an M1, by the threads of its workgroup, as Mesa has them.
fn on_an_m1(threads: u32) -> usize {
    let steps = [(384, 128), (448, 116), (512, 104), (576, 92), (640, 80), (704, 72), (768, 68)];
    let steps = steps.into_iter().chain([(832, 64), (896, 56), (1024, 52)]);
    steps.filter(|&(most, _)| threads <= most).map(|(_, registers)| registers).max().unwrap()
}

fn on_tiger_lake(threads: u32) -> usize {
    if threads <= 512 { 128 } else { 64 }
}

fn kernels_fit(family: Family, seed: u64, available: impl Fn(u32) -> usize + Sync) {
    let target = target(family, Interface::Shaders);
    cases(seed).par_iter().for_each(|case| {
        for Dispatch { kernel, passes, .. } in plan(case, &target).1.dispatches {
            let summary = passes.concat();
            let (needed, available) = (live::registers(&kernel), available(kernel.threads));
            assert!(needed <= available, "{needed} registers of {available} in {case}: {summary}");
        }
    });
}

#[test]
fn kernels_for_apple_fit_its_registers() {
    predictions_hold(Family::Apple, Interface::Shaders, &cases(4));
    kernels_fit(Family::Apple, 4, on_an_m1);
}

#[test]
fn kernels_for_intel_fit_its_registers() {
    kernels_fit(Family::Intel, 5, on_tiger_lake);
}

#[test]
fn kernels_for_an_unknown_gpu_fit_both() {
    kernels_fit(Family::Unknown, 6, |threads| on_an_m1(threads).min(on_tiger_lake(threads)));
}

#[test]
fn every_family_transforms_correctly() {
    // Primes that some take as butterflies and others by Rader's algorithm, and several passes.
    let shapes =
        [vec![31], vec![29 * 31], vec![10230], vec![4093], vec![23, 17, 62], vec![1 << 15]];
    for family in Family::ALL {
        let interface = if family == Family::Gcn { Interface::Fxc } else { Interface::Shaders };
        let subject = Subject::thorough(internals::interpreter(target(family, interface)));
        let kinds =
            |shape: &Vec<usize>| [Transform::fft(shape.clone()), Transform::irfft(shape.clone())];
        subject.check_all(shapes.iter().flat_map(kinds));
    }
}

/// Release 0.1.0's description of a family, in the numbers that decide which candidates there are.
fn as_released(family: Family, interface: Interface) -> Machine {
    use Family::{Cdna, Gcn, GeForce, LargeRdna, NvidiaDataCentre, Rdna};
    let h100 = NvidiaDataCentre.machine(interface);
    let amd = Machine { core_workgroup_bytes: 64 << 10, core_workgroups: 16, ..h100.clone() };
    match family {
        NvidiaDataCentre | GeForce => h100,
        Rdna | LargeRdna if interface == Interface::Hip => {
            Machine { core_workgroup_bytes: 128 << 10, ..amd }
        }
        Cdna | Gcn | Rdna | LargeRdna => Machine { subgroup_size: 64, ..amd },
        _ => Machine {
            core_registers: 48 << 10,
            tile_registers: 24 << 10,
            core_threads: 1024,
            ..amd
        },
    }
}

/// Each tiling of each pass of every factorisation, as the fields that a tuning file must match.
fn candidates(transform: &Transform, target: &Target, choices: &Choices) -> HashSet<String> {
    let search = Search::new(&Problem::new(transform).unwrap().graph, target, choices).unwrap();
    let mut all = HashSet::new();
    for outline in search.outlines().unwrap() {
        let lengths = |pass: &Pass| Vec::from_iter(pass.dims.iter().map(|dim| dim.load.len));
        let factorisation = Vec::from_iter(outline.passes.iter().map(lengths));
        for (number, pass) in outline.passes.iter().enumerate() {
            all.extend(search.tilings(pass).into_iter().map(|(pass, _)| {
                let Tiling { columns, exchange, .. } = &pass.tiling;
                format!(
                    "{factorisation:?}, pass {number}: {pass}, {columns:?}, {}",
                    exchange.by_parts
                )
            }));
        }
    }
    all
}

#[cfg(feature = "full-tests")]
#[test]
fn what_a_tuning_file_of_release_0_1_can_name_is_still_a_candidate() {
    let transforms = [4093, 10230, 1 << 20].map(|len| Transform::fft([64, len]).axes([1]));
    let stored = Choices { every_exchange: true, ..Choices::default() };
    let shaders = Family::ALL.map(|family| (family, Interface::Shaders));
    let hip = [Family::Cdna, Family::Gcn, Family::LargeRdna].map(|family| (family, Interface::Hip));
    let all = [&shaders[..], &hip, &[(Family::Intel, Interface::Fxc)]].concat();
    all.into_par_iter().for_each(|(family, interface)| {
        let now = target(family, interface);
        let then = Target { machine: as_released(family, interface), ..now.clone() };
        for transform in transforms.iter().chain([&Transform::rfft([1080, 1920])]) {
            let old = candidates(transform, &then, &Choices::default());
            let new = candidates(transform, &now, &stored);
            assert!(!old.is_empty());
            assert_eq!(old.difference(&new).next(), None, "{family:?} through {interface:?}");
        }
    });
}

fn summary(device: &prismfft::Device, transform: &Transform) -> String {
    internals::program(&device.plan(transform).unwrap()).unwrap().dispatches[0].passes[0].clone()
}

#[test]
fn a_stored_choice_and_an_override_outrank_the_ceilings() {
    let device = internals::interpreter(Profile::Metal.into());
    let transform = Transform::fft([4096, 4093]).axes([1]);
    assert!(!summary(&device, &transform).contains("31*12*11"));
    let crowded = device.with_overrides(Overrides::new().threads(1024)).unwrap();
    assert!(summary(&crowded, &transform).contains("on 1024 threads"));

    let file = tempfile::NamedTempFile::new().unwrap();
    let stored = serde_json::json!({"prismfft_tuning": 1, "devices": {
        "interpreter; workgroups of 32768 bytes and 1024 threads": {
            "f32 fft of 4096x4093 over axes 1": {"passes": [{
                "lengths": "4093", "dfts": "rader(31*12*11)", "columns": 1, "threads": 132,
                "staged_load": true, "staged_store": true,
                "exchange_by_parts": true, "exchange_bytes": 22040,
            }]}
        }
    }});
    std::fs::write(&file, stored.to_string()).unwrap();
    device.import_tuning(&Tuning::load(file.path()).unwrap());
    assert!(summary(&device, &transform).contains("(31*12*11), staged store; 1 at a time on 132"));
}
