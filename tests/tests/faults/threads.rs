//! Many threads plan and run at once, and never see one another's data.

use std::thread;

use approx::abs_diff_eq;
use prismfft::{Complex32, Device, Transform, internals};
use prismfft_tests::hip::with_standin;
use prismfft_tests::spread::with_small_tiles;

use crate::{check, open, small};

const LEN: usize = 256;

/// Sixteen threads transform constants of their own, in each way that uses the device's pools.
fn crowd(device: &Device) {
    let transform = Transform::fft([4, LEN]).axes([1]).in_place(true);
    let plan = || internals::plan_with(device, &transform, &with_small_tiles()).unwrap();
    let shared = plan();
    assert!(shared.scratch_bytes() > 0 || internals::target(device).is_none());
    let work = |level: f32| {
        for round in 0..24 {
            let plan = if round % 4 == 0 { plan() } else { shared.clone() };
            let mut data = vec![Complex32::from(level); 4 * LEN];
            match round % 3 {
                0 => plan.run_in_place(&mut data).unwrap(),
                1 => pollster::block_on(plan.host_call().output(&mut data).run_async()).unwrap(),
                _ => {
                    let mut buffer = device.upload(&data).unwrap();
                    plan.run_in_place_on(&mut buffer).unwrap();
                    data = buffer.download().unwrap();
                }
            }
            for (bin, value) in data.iter().enumerate() {
                let expected = if bin % LEN == 0 { level * LEN as f32 } else { 0.0 };
                let is_right = abs_diff_eq!(*value, expected.into(), epsilon = 7e-3);
                assert!(is_right, "{value} in bin {bin} on {device:?}");
            }
        }
    };
    // More than there are threads to wait for the futures of a small machine.
    thread::scope(|scope| (1..=16u8).for_each(|level| _ = scope.spawn(move || work(level.into()))));
}

#[test]
fn on_the_cpu_the_interpreter_and_vulkan() {
    ["cpu", "interpreter", "wgpu"].map(open).iter().for_each(crowd);
}

#[test]
fn on_hip() {
    with_standin(6, |_| crowd(&open("hip")));
}

/// NVIDIA's Vulkan driver hangs here if the devices are destroyed, and now and then crashes if
/// the threads list adapters at the same time.
#[test]
fn threads_end_while_others_open_and_drop_vulkan_devices() {
    let visit = || check(&open("wgpu").plan(&small()).unwrap());
    let visitors = || (0..4).for_each(|_| thread::spawn(visit).join().unwrap());
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(visitors)));
}
