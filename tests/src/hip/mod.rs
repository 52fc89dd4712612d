//! What the tests of the HIP backend share.

mod application;
pub mod lifetimes;
pub mod scenarios;
mod standin;

use std::path::Path;
use std::process::Command;
use std::{env, thread};

use prismfft::{Kind, Precision, Transform};
use prismfft_check::{batched, every_algorithm};
use prismfft_plan::{Choices, PrimeAlgorithm, Target};

pub use application::Application;
pub use standin::{Failure, StandIn};

use crate::spread::forcing;

/// Every algorithm and precision, and kernels that take many registers or much workgroup memory.
pub fn spread(target: &Target) -> Vec<(Transform, Choices)> {
    use Precision::{F16, F32, F64};
    use PrimeAlgorithm::{Bluestein, Rader};
    let free = Choices::default();
    let demanding = [
        (961, F32, free),
        (4096, F16, free),
        (16384, F32, free),
        (4096, F64, free),
        (1009, F32, forcing(Rader)),
        (257, F64, forcing(Rader)),
        (4093, F32, forcing(Bluestein)),
        (509, F64, forcing(Bluestein)),
    ];
    let case = |(len, precision, choices)| (batched(Kind::Fft, len).precision(precision), choices);
    every_algorithm(target).into_iter().chain(demanding.map(case)).collect()
}

/// Runs a test alone with the stand-in, and insists that it gives everything back.
pub fn with_standin(rocm_major: u32, test: impl FnOnce(&StandIn)) {
    let standin = StandIn::build(rocm_major);
    in_own_process(&[("ROCM_PATH", standin.root()), ("CUDA_PATH", standin.root())], || {
        test(&standin);
        assert_eq!(standin.resources(), 0, "something leaked");
    });
}

/// Runs the calling test again in a process of its own, with these environment variables, and calls
/// `body` there. A process keeps the libraries that it has once loaded.
pub fn in_own_process(variables: &[(&str, &Path)], body: impl FnOnce()) {
    const MARK: &str = "PRISMFFT_TEST_IN_OWN_PROCESS";
    if env::var_os(MARK).is_some() {
        return body();
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args([thread::current().name().expect("a test's thread has its name"), "--exact"]);
    command.env(MARK, "1").env("PRISMFFT_KERNEL_CACHE", "off");
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success() && out.contains(" 1 passed"), "{}{out}{errors}", output.status);
}
