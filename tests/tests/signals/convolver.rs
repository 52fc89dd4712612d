//! The streaming convolver, held against the definition.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::iter::zip;
use std::num::NonZero;

use approx::assert_abs_diff_eq;
use prismfft::signal::Convolver;
use prismfft::{Complex32, Complex64, Error, Transform, f16};
use prismfft_cpu::relative_error;

use crate::case::noise;
use crate::open;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: see above.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: see above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn samples(len: usize) -> Vec<f32> {
    noise(&[len], false).values.iter().map(|x| x.re as f32).collect()
}

/// Streams enough blocks to reach the end of the responses, and checks the first and the last few.
fn check(device: &str, taps: &[usize], channels: usize, block: usize) {
    let (device, responses) =
        (open(device), Vec::from_iter(taps.iter().map(|&taps| samples(taps))));
    let mut convolver = Convolver::new(&device, &responses, channels, block).unwrap();
    let (blocks, mut y) = (taps.iter().max().unwrap() / block + 4, vec![0.0; channels * block]);
    convolver.process(&vec![f32::NAN; y.len()], &mut y).unwrap();
    convolver.reset().unwrap();

    let stream = samples(blocks * channels * block);
    let sample = |channel: usize, n: usize| {
        f64::from(stream[(n / block * channels + channel) * block + n % block])
    };
    for (number, x) in stream.chunks(y.len()).enumerate() {
        if number % 3 == 2 {
            let mut output = device.buffer(y.len()).unwrap();
            convolver.process_on(&device.upload(x).unwrap(), &mut output).unwrap();
            y = output.download().unwrap();
        } else {
            convolver.process(x, &mut y).unwrap();
        }
        if (2..blocks - 3).contains(&number) {
            continue;
        }
        let places = (0..y.len()).step_by(y.len() / 100 + 1);
        let exact = |at: usize| {
            let (channel, n) = (at / block, number * block + at % block);
            let terms = zip(&responses[channel % taps.len()], (0..=n).rev());
            Complex64::from(terms.map(|(&h, n)| f64::from(h) * sample(channel, n)).sum::<f64>())
        };
        let (actual, expected): (Vec<Complex64>, Vec<_>) =
            places.map(|at| (Complex64::from(f64::from(y[at])), exact(at))).unzip();
        let error = relative_error(&actual, &expected);
        assert!(
            error < 2e-6,
            "block {number} of {block} with {taps:?} taps is off by {error:e} on {device:?}"
        );
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn blocks_add_up_to_the_whole_convolution() {
    for device in ["cpu", "interpreter", "wgpu"] {
        check(device, &[1], 1, 64);
        check(device, &[64, 65, 1000], 3, 64);
        check(device, &[3001], 5, 441);
        check(device, &[20_000, 9], 2, 4096);
    }
    check("cpu", &[144_000], 2, 64);
    check("cpu", &[96_000; 32], 32, 1024);
}

#[test]
fn a_block_on_the_cpu_allocates_nothing() {
    for block in [64, 441, 1009, 4096] {
        let mut convolver =
            Convolver::new(&open("cpu"), &[vec![0.5f64; 48_000]], 8, block).unwrap();
        let (x, mut y) = (vec![1.0; 8 * block], vec![0.0; 8 * block]);
        let before = ALLOCATIONS.get();
        (0..3).try_for_each(|_| convolver.process(&x, &mut y)).unwrap();
        assert_abs_diff_eq!(y[0], block as f64 + 0.5, epsilon = 1e-9);
        convolver.reset().unwrap();
        assert_eq!(ALLOCATIONS.get(), before);
    }
}

#[test]
fn nor_does_a_warm_plan_on_one_thread() {
    let cpu = open("cpu").with_threads(NonZero::<usize>::MIN);
    for transform in
        [Transform::rfft([512]), Transform::rfft([300, 400]), Transform::rfft([7, 1009]).axes([1])]
    {
        let plan = cpu.plan(&transform).unwrap();
        let (x, mut y) = (vec![1.0f32; plan.input_len()], vec![Complex32::ZERO; plan.output_len()]);
        let (input, mut output) = (cpu.upload(&x).unwrap(), cpu.upload(&y).unwrap());
        let mut run = || plan.run(&x, &mut y).and(plan.run_on(&input, &mut output)).unwrap();
        run();
        let before = ALLOCATIONS.get();
        run();
        assert_eq!(ALLOCATIONS.get(), before, "{plan}");
    }
}

#[test]
fn a_refused_block_leaves_the_stream_as_it_was() {
    let (cpu, mut y) = (open("cpu"), [0.0f32; 2]);
    let mut convolver = Convolver::new(&cpu, &[[0.0, 0.0, 1.0]], 1, 2).unwrap();
    convolver.process(&[3.0, 4.0], &mut y).unwrap();
    assert!(matches!(convolver.process(&[1.0], &mut y), Err(Error::BufferTooShort { .. })));
    assert!(matches!(convolver.process(&[1.0; 3], &mut y), Err(Error::Limit { .. })));
    convolver.process(&[0.0; 2], &mut y).unwrap();
    assert_eq!(y.map(f32::round), [3.0, 4.0]);

    let sizes = [
        (1, 0, 1, 64),
        (0, 1, 1, 64),
        (2, 1, 3, 64),
        (1, 1, 0, 64),
        (1, 1, 1, 0),
        (1, 1, 1, usize::MAX),
        (1, 1, usize::MAX, 64),
    ];
    for (responses, taps, channels, block) in sizes {
        assert!(
            Convolver::new(&cpu, &vec![vec![1.0f32; taps]; responses], channels, block).is_err()
        );
    }
    assert!(
        Convolver::new(&cpu, &[[f16::ONE]], 1, 64).unwrap_err().to_string().contains("f32 or f64")
    );
}
