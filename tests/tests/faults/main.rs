//! What goes wrong: absurd input, scarce memory, failing devices and abandoned work.
//!
//! The failures of each HIP call are in `hip_runtime`.

mod agreement;
mod descriptions;
mod draw;
mod fields;
mod files;
mod host_memory;
mod leaks;
mod threads;
mod vulkan;

use std::io::{self, Write};
use std::{env, panic};

use prismfft::{Device, Plan, Transform, internals};
use prismfft_tests::hip::in_own_process;
use prismfft_tests::seed;

use crate::draw::Draw;

/// Sets how much more memory than it now has this process may ask for.
fn allow_more_memory(bytes: u64) {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let held = status.lines().find_map(|line| line.strip_prefix("VmData:")).unwrap();
    let held: u64 = held.trim_end_matches("kB").trim().parse().unwrap();
    let limit = libc::rlimit { rlim_cur: (held << 10) + bytes, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the call only reads `limit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_DATA, &limit) }, 0);
}

/// Runs a test in a process of its own, which an unchecked allocation beyond the cap would end.
fn with_memory_cap(bytes: u64, test: impl FnOnce()) {
    // Each thread's stack counts against the cap.
    in_own_process(&[("RAYON_NUM_THREADS", "2".as_ref())], || {
        allow_more_memory(bytes);
        test();
    });
}

/// Tries a property on `count` seeds, or on `PRISMFFT_TEST_SEEDS=FROM..TO`, within 1 GiB.
///
/// The property says whether it checked a result. Most seeds must have one, and some must not.
fn for_each_seed(count: u64, property: impl Fn(&mut Draw) -> bool + panic::RefUnwindSafe) {
    let seeds =
        env::var("PRISMFFT_TEST_SEEDS").map_or(seed::of_case(0)..seed::of_case(count), |range| {
            let (from, to) = range.split_once("..").expect("seeds are written FROM..TO");
            from.parse().unwrap()..to.parse().unwrap()
        });
    with_memory_cap(1 << 30, || {
        seed::show();
        let (mut checked, mut failed) = (0, Vec::new());
        for seed in seeds.clone() {
            // Past the capture of the harness, which an abort would lose.
            io::stderr().write_all(format!("seed {seed}\n").as_bytes()).unwrap();
            match panic::catch_unwind(|| property(&mut Draw::new(seed))) {
                Ok(is_checked) => checked += u64::from(is_checked),
                Err(_) => failed.push(seed),
            }
        }
        assert!(failed.is_empty(), "the seeds {failed:?} failed");
        let all = seeds.end - seeds.start;
        println!("{checked} of {all} seeds had a result to check");
        // A few seeds, as when one failure is tried again, say nothing of the shares.
        assert!(all < count / 2 || (all / 2 + 1..=all - all / 20).contains(&checked));
    });
}

fn open(name: &str) -> Device {
    Device::open(name).unwrap()
}

/// Holds a plan's results on slices against the reference.
#[track_caller]
fn check(plan: &Plan) {
    let run = |input: &[&[u8]], output: &mut [&mut [u8]]| internals::run_bytes(plan, input, output);
    prismfft_check::check_with(plan.transform(), 1, run).unwrap();
}

/// One kernel that compiles quickly and has a table.
fn small() -> Transform {
    Transform::fft([16, 64]).axes([1])
}
