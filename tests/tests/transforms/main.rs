//! The suite in the interpreter and on Vulkan, and the tests that need no device.

#![cfg_attr(not(feature = "full-tests"), allow(unused, reason = "the other tests use it"))]

#[cfg(feature = "full-tests")]
mod every_length;
mod families;
mod functions;
mod plans;
mod refusals;
#[cfg(feature = "full-tests")]
mod shaders;
mod snapshots;
mod spirv;
mod wavefronts;

use prismfft::{Profile, internals};
use prismfft_tests::Subject;

fn interpreting(profile: Profile) -> Subject {
    Subject::thorough(internals::interpreter(profile.into()))
}

mod interpreter {
    use prismfft::internals::run_bytes;
    use prismfft::{Complex64, Device, Layout, Precision, Profile, Transform};
    use prismfft_check::{check_with, kinds};
    use prismfft_cpu::{error_bound, relative_error};
    use prismfft_plan::Problem;
    use prismfft_tests::Subject;

    /// The cases of each long list. Plain `cargo test` trades the rest for time.
    const SAMPLE_LEN: usize = if cfg!(feature = "full-tests") { usize::MAX } else { 16 };

    fn subject() -> Subject {
        Subject::sampled(prismfft::internals::interpreter(Profile::VulkanNvidia.into()), SAMPLE_LEN)
    }

    prismfft_tests::transform_tests!(crate::interpreter::subject);

    #[cfg(feature = "full-tests")]
    #[test]
    fn random_descriptions_on_every_target() {
        for (first_seed, profile) in (2000..).step_by(1000).zip(Profile::ALL) {
            let subject = crate::interpreting(profile);
            let draw = |seed| subject.random_transform(seed, 100_000);
            subject.check_all((first_seed..first_seed + 150).map(draw));
        }
    }

    /// Lengths for Rader's algorithm, alone and as a factor, and for Bluestein's.
    const LARGE_PRIMES: [usize; 7] = [3041, 3482, 4093, 8186, 33_257, 65_537, 194_508];

    /// The rounding errors of the twiddles add up in one bin of these, and do not cancel.
    #[test]
    fn constant_and_alternating_rows_against_the_exact_result() {
        let value = Complex64::new(0.7312, -1.2341);
        for device in [subject().device().clone(), Device::open("cpu").unwrap()] {
            for len in LARGE_PRIMES {
                let transform = Transform::fft([len]).precision(Precision::F64);
                let (plan, problem) = (device.plan(&transform).unwrap(), Problem::new(&transform));
                let (bin, sign) = if len % 2 == 0 { (len / 2, -1.0f64) } else { (0, 1.0) };
                let row: Vec<_> = (0..len as i32).map(|n| value * sign.powi(n)).collect();
                let [mut exact, mut spectrum] = [(); 2].map(|()| vec![Complex64::ZERO; len]);
                exact[bin] = value * len as f64;
                plan.run(&row, &mut spectrum).unwrap();
                let error = relative_error(&spectrum, &exact);
                assert!(error <= error_bound(&problem.unwrap()), "{len}, {device:?}: {error:e}");
            }
        }
    }

    /// The interpreter checks the f64 reference, and that checks the CPU's f32.
    #[test]
    fn constant_rows_of_every_kind() {
        let cpu = Device::open("cpu").unwrap();
        for kind in kinds() {
            for len in [4092, 4093, 4094, 8186] {
                let constant = Transform::new(kind, [len]).input_layout(Layout::strided([0]));
                subject().check(&constant.clone().precision(Precision::F64));
                let plan = cpu.plan(&constant).unwrap();
                let run =
                    |input: &[&[u8]], output: &mut [&mut [u8]]| run_bytes(&plan, input, output);
                check_with(&constant, 1, run).unwrap_or_else(|failure| panic!("{plan}: {failure}"));
            }
        }
    }
}

/// Lavapipe, on a machine with no GPU.
#[cfg(feature = "full-tests")]
mod vulkan {
    use prismfft::{Device, Precision, Transform};
    use prismfft_tests::Subject;

    /// Lavapipe takes up to two seconds to compile a kernel.
    const SAMPLE_LEN: usize = 4;

    /// A device for each test, since lavapipe compiles a device's kernels one at a time.
    fn subject() -> Subject {
        Subject::sampled(
            Device::open("wgpu").expect("these tests need a Vulkan driver"),
            SAMPLE_LEN,
        )
    }

    prismfft_tests::transform_tests!(crate::vulkan::subject);

    /// The interpreter would take half a minute over these.
    #[test]
    fn up_to_16_million_points_with_32_kib() {
        let subject = subject().limited(|limits| limits.workgroup_bytes = 32 << 10);
        for log in [23, 24] {
            subject.check(&Transform::fft([1 << log]));
        }
    }

    #[test]
    fn a_spectrum_of_129_mib_in_bindings_of_128() {
        let subject = subject().limited(|limits| limits.binding_bytes = 128 << 20);
        subject.check(&Transform::rfft([256, 256, 256]).precision(Precision::F64));
    }
}
