//! Plans and futures that come and go leave nothing behind.

use std::path::Path;
use std::pin::pin;
use std::task::{Context, Waker};

use prismfft::distributed::StreamedPlan;
use prismfft::{Complex32, Complex64, Device, Layout, Load, Transform};
use prismfft_plan::numbers::largest_prime_factor;
use prismfft_tests::hip::{StandIn, in_own_process, with_standin};

use crate::{check, open, small};

/// Runs a test in a process with few threads, whose freed memory does not count as live.
fn alone(variables: &[(&str, &Path)], test: impl FnOnce()) {
    let own = [("RAYON_NUM_THREADS", "2"), ("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")];
    in_own_process(&[&own.map(|(name, value)| (name, Path::new(value))), variables].concat(), test);
}

fn alone_with_standin(test: impl FnOnce(&StandIn)) {
    let standin = StandIn::build(6);
    let roots = ["ROCM_PATH", "CUDA_PATH"].map(|name| (name, standin.root()));
    alone(&roots, || with_standin(6, test));
}

/// The bytes that `malloc` has handed out and not got back: ours, wgpu's and the driver's.
fn live_bytes() -> usize {
    // SAFETY: the call takes no arguments.
    let heap = unsafe { libc::mallinfo2() };
    heap.uordblks + heap.hblkhd
}

/// Measures after each tenth of the rounds. Caches and pools grow now and then, but most tenths
/// must leave less than `allowance` bytes a round, and all together not 16 times as much.
fn assert_flat(device: &Device, rounds: usize, allowance: usize, mut round: impl FnMut(usize)) {
    let tenth = rounds / 10;
    let live: [usize; 10] = std::array::from_fn(|part| {
        (part * tenth..(part + 1) * tenth).for_each(&mut round);
        device.wait().unwrap();
        live_bytes()
    });
    let growing = live.windows(2).filter(|pair| pair[1] >= pair[0] + allowance * tenth).count();
    assert!(growing < 5 && live[9] < live[0] + 16 * allowance * rounds, "{live:?} on {device:?}");
}

/// Each has factors of its own on the device, and some are run.
fn ten_thousand_plans(device: &Device, layout: impl Fn(usize) -> Layout) {
    // The smallest allocation takes 32 bytes.
    assert_flat(device, 10_000, 16, |number| {
        let window = Load::new().window(&[number as f32; 2]);
        let transform = Transform::fft([2]).load(window).input_layout(layout(number));
        let plan = device.plan(&transform).unwrap();
        if number % 10 == 0 {
            let mut sums = [Complex32::ZERO; 2];
            plan.run(&vec![Complex32::ONE; plan.input_len()], &mut sums).unwrap();
            assert_eq!(sums[0].re, 2.0 * number as f32);
        }
    });
}

#[test]
fn ten_thousand_plans_on_the_cpu_and_with_kernels_of_their_own() {
    alone(&[], || {
        for name in ["cpu", "interpreter"] {
            ten_thousand_plans(&open(name), |number| Layout::strided([2 + number % 500]));
        }
    });
}

#[test]
fn ten_thousand_plans_on_vulkan() {
    alone(&[], || ten_thousand_plans(&open("wgpu"), |_| Layout::packed()));
}

#[test]
fn ten_thousand_plans_on_hip() {
    alone_with_standin(|standin| {
        let device = open("hip");
        ten_thousand_plans(&device, |_| {
            standin.take_calls();
            Layout::packed()
        });
        // A stream, a module, and idle pieces and staging.
        assert!(standin.resources() < 10, "{} objects are left", standin.resources());
    });
}

#[test]
fn streaming_again_and_again_on_vulkan() {
    alone(&[], || {
        let device = open("wgpu");
        let mut plan = StreamedPlan::new(&small(), std::slice::from_ref(&device), 4 << 10).unwrap();
        let (input, mut output) = (vec![Complex32::ONE; 1024], vec![Complex32::ZERO; 1024]);
        assert_flat(&device, 100, 1000, |_| plan.run(&input, &mut output).unwrap());
        assert_eq!(output[960].re, 64.0);
    });
}

#[test]
fn the_one_call_functions_keep_their_plans_within_a_bound_until_they_are_cleared() {
    alone(&[("PRISMFFT_DEVICE", "cpu".as_ref())], || {
        let transform = |len| drop(prismfft::fft(&vec![Complex64::ONE; len]).unwrap());
        // Primes have the largest tables: about 12 MiB for each of these.
        let is_prime = |&len: &usize| largest_prime_factor(len) == len;
        let primes: Vec<_> = (150_000..).filter(is_prime).take(32).collect();
        let before = live_bytes();
        primes.iter().copied().for_each(transform);
        let full = live_bytes();
        assert!((64 << 20..256 << 20).contains(&(full - before)), "{before} to {full}");
        // A recent plan is found again.
        primes[30..].iter().copied().for_each(transform);
        assert_eq!(live_bytes(), full);
        prismfft::clear_cache();
        assert!(live_bytes() < before + (1 << 20), "{before} to {}", live_bytes());
    });
}

#[test]
fn clearing_the_cache_frees_kernels_and_idle_memory_and_spares_living_plans() {
    alone_with_standin(|standin| {
        let device = open("hip");
        let living = device.plan(&small()).unwrap();
        let before = standin.resources();
        check(&device.plan(&Transform::fft([60])).unwrap());
        assert!(standin.resources() > before);
        prismfft::clear_cache();
        assert_eq!(standin.resources(), before);
        check(&living);
    });
}

/// Polls a future up to `polls` times, with the device catching up in between, and drops it.
fn abandon(device: &Device, polls: usize, future: impl Future) {
    let mut future = pin!(future);
    for poll in 0..polls {
        if poll > 0 {
            device.wait().unwrap();
            std::thread::yield_now();
        }
        if future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready() {
            return;
        }
    }
}

fn abandon_every_future(device: &Device, after_each: impl Fn()) {
    let plan = device.plan(&small()).unwrap();
    let (input, mut output) = (vec![Complex32::ONE; 1024], vec![Complex32::ZERO; 1024]);
    let mut buffer = device.upload(&input).unwrap();
    // wgpu would keep about 250 bytes for each new thread that waited.
    assert_flat(device, 400, 200, |round| {
        let polls = round % 4;
        abandon(device, polls, plan.run_async(&input, &mut output));
        abandon(device, polls, buffer.upload_async(&input));
        abandon(device, polls, buffer.download_into_async(&mut output));
        abandon(device, polls, device.wait_async());
        check(&plan);
        assert_eq!(buffer.download().unwrap(), input);
        after_each();
    });
    (0..4).for_each(|polls| abandon(device, polls, device.plan_async(&small())));
    check(&pollster::block_on(device.plan_async(&small())).unwrap());
}

#[test]
fn futures_dropped_at_any_point_on_vulkan() {
    alone(&[], || abandon_every_future(&open("wgpu"), || {}));
}

#[test]
fn futures_dropped_at_any_point_on_hip() {
    alone_with_standin(|standin| {
        abandon_every_future(&open("hip:2"), || drop(standin.take_calls()));
        // The threads of abandoned futures finish by themselves. `with_standin` then counts leaks.
        for _ in (0..1000).take_while(|_| standin.resources() > 0) {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    });
}
