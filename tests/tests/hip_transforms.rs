//! The transform tests, through the real HIP backend on the stand-in library.

use prismfft::Device;
use prismfft_tests::Subject;
use prismfft_tests::hip::StandIn;

fn subject() -> Subject {
    StandIn::build(6).load_as_rocm();
    let device = Device::open("hip").unwrap();
    assert_eq!(device.info().description(), "Stand-in CDNA, ROCm");
    Subject::sampled(device, 4)
}

prismfft_tests::transform_tests!(crate::subject);
