//! The suite in the interpreter and on Vulkan, and the tests that need no device.

mod every_length;
mod plans;
mod refusals;
mod shaders;
mod snapshots;

use prismfft::{Profile, internals};
use prismfft_tests::Subject;

fn interpreting(profile: Profile) -> Subject {
    Subject::thorough(internals::interpreter(profile.into()))
}

mod interpreter {
    use prismfft::{Complex64, Precision, Profile, Transform};
    use prismfft_check::random_transform;
    use prismfft_cpu::{error_bound, relative_error};
    use prismfft_plan::Problem;
    use prismfft_tests::Subject;

    fn subject() -> Subject {
        crate::interpreting(Profile::VulkanNvidia)
    }

    prismfft_tests::transform_tests!(crate::interpreter::subject);

    #[test]
    fn random_descriptions_on_every_target() {
        for (first_seed, profile) in (2000..).step_by(1000).zip(Profile::ALL) {
            let subject = crate::interpreting(profile);
            let draw = |seed| random_transform(seed, &subject.target().limits, 100_000);
            subject.check_all((first_seed..first_seed + 150).map(draw));
        }
    }

    /// The reference misses the bound on these, so they are held against the exact result.
    #[test]
    fn constant_rows_in_f64() {
        let value = Complex64::new(0.7312, -1.2341);
        for len in [3041, 3482, 33_257, 65_537, 194_508] {
            let transform = Transform::fft([len]).precision(Precision::F64);
            let mut exact = vec![Complex64::ZERO; len];
            let mut spectrum = exact.clone();
            exact[0] = value * len as f64;
            subject().plan(&transform).run(&vec![value; len], &mut spectrum).unwrap();
            let bound = error_bound(&Problem::new(&transform).unwrap());
            assert!(relative_error(&spectrum, &exact) <= bound, "{len}");
        }
    }
}

/// Lavapipe, on a machine with no GPU.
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
