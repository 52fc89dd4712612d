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
    use prismfft::Profile;
    use prismfft_check::random_transform;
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
}

/// Lavapipe, on a machine with no GPU.
mod vulkan {
    use std::sync::LazyLock;

    use prismfft::{Device, Precision, Transform};
    use prismfft_tests::Subject;

    /// Lavapipe takes up to two seconds to compile a kernel.
    const SAMPLE_LEN: usize = 4;

    fn subject() -> Subject {
        static DEVICE: LazyLock<Device> =
            LazyLock::new(|| Device::open("wgpu").expect("these tests need a Vulkan driver"));
        Subject::sampled(DEVICE.clone(), SAMPLE_LEN)
    }

    prismfft_tests::transform_tests!(crate::vulkan::subject);

    #[test]
    fn a_spectrum_of_129_mib_in_bindings_of_128() {
        let subject = subject().limited(|limits| limits.binding_bytes = 128 << 20);
        subject.check(&Transform::rfft([256, 256, 256]).precision(Precision::F64));
    }
}
