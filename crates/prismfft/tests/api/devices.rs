//! Choosing a device.

use std::process::Command;

use prismfft::{Device, Error, Precision, Profile, Transform, internals};
use prismfft_plan::Target;

use crate::DEVICES;

#[cfg(feature = "full-tests")]
#[test]
fn every_listed_device_opens_by_its_name() {
    let listed = prismfft::devices();
    for name in ["wgpu:0", "cpu", "interpreter"] {
        assert!(listed.iter().any(|info| info.name() == name), "{name} is not in {listed:?}");
    }
    // Tuning files name a device by its description.
    assert!(listed.iter().any(|info| info.description().ends_with(", Vulkan")), "{listed:?}");
    for info in listed {
        assert_eq!(Device::open(info.name()).unwrap().info(), &info);
    }
}

#[test]
fn auto_takes_a_gpu_or_says_why_not() {
    let info = Device::open("auto").unwrap().info().clone();
    match prismfft::devices().into_iter().find(|info| info.is_gpu()) {
        Some(gpu) => assert_eq!(info, gpu),
        None => assert_eq!(info.to_string(), "cpu (rustfft, because no GPU was found)"),
    }
}

#[test]
fn a_named_device_never_falls_back() {
    assert!(matches!(Device::open("wgpu:99"), Err(Error::NoDevice { .. })));
    for name in ["", "gpu", "wgpu:", "wgpu:-1", "cpu:0", "wgpu:0:0"] {
        assert_eq!(Device::open(name).unwrap_err(), Error::UnknownDevice { name: name.into() });
    }
    for (name, ours) in [("cuda", "hip[:N]"), ("CUDA:1", "hip[:N]"), ("metal", "wgpu[:N]")] {
        let error = Device::open(name).unwrap_err();
        assert!(
            matches!(&error, Error::NoDevice { reason, .. } if reason.contains(ours)),
            "{error}"
        );
    }
    let narrow = DEVICES.last().unwrap().limited_to(Profile::WebGpu);
    assert!(!narrow.info().has_f64());
    let double = Transform::fft([8]).precision(Precision::F64);
    assert_eq!(narrow.plan(&double).unwrap_err(), Error::NoF64);
}

/// Runs itself again in a process of its own, since the environment is shared by all threads.
#[test]
fn the_environment_names_the_default_device() {
    if std::env::var("PRISMFFT_DEVICE").as_deref() == Ok("interpreter") {
        return assert_eq!(Device::auto().unwrap().info().name(), "interpreter");
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.arg("the_environment_names_the_default_device").env("PRISMFFT_DEVICE", "interpreter");
    let report = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[cfg(feature = "full-tests")]
#[test]
fn a_profile_lowers_a_gpu_but_replaces_the_interpreters_target() {
    let [cpu, interpreter, wgpu] =
        [0, 1, 2].map(|number| DEVICES[number].limited_to(Profile::HipNvidia));
    let profile = Target::from(Profile::HipNvidia);
    assert_eq!(internals::target(&cpu), None);
    assert_eq!(internals::target(&interpreter), Some(&profile));
    let own = internals::target(&DEVICES[2]).unwrap();
    assert_eq!(internals::target(&wgpu), Some(&own.lowered_to(&profile.limits)));
}
