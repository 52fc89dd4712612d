//! The HIP backend's use of its runtime, watched through the stand-in library.
//!
//! `hip:0` and `hip:1` imitate AMD devices, and `hip:2` and `hip:3` NVIDIA's.

mod failures;
mod lifetimes;

use std::path::Path;
use std::{ptr, thread};

use approx::assert_abs_diff_eq;
use prismfft::hip::{Runtime, Stream, current_device_name};
use prismfft::internals::{self, plan_with};
use prismfft::{Complex32, Device, Error, Plan, Transform};
use prismfft_check::batched;
use prismfft_plan::{Kind, Layout, Profile, Target};
use prismfft_tests::Subject;
use prismfft_tests::hip::{Application, in_own_process, scenarios, spread, with_standin};
use prismfft_tests::spread::with_small_tiles;

/// One device of each vendor, and its neighbour.
const PAIRS: [(&str, &str); 2] = [("hip:0", "hip:1"), ("hip:2", "hip:3")];

fn open(name: &str) -> Device {
    Device::open(name).unwrap()
}

/// A small plan with several passes, tables and scratch.
fn with_scratch(device: &Device) -> Result<Plan, Error> {
    let transform = Transform::fft([5, 256]).axes([1]).in_place(true);
    let plan = plan_with(device, &transform, &with_small_tiles())?;
    assert!(plan.scratch_bytes() > 0);
    Ok(plan)
}

/// Uses every function of the backend, and checks each result.
fn use_everything(name: &str) -> Result<(), Error> {
    use_device(&Device::open(name)?)
}

fn use_device(device: &Device) -> Result<(), Error> {
    let plan = with_scratch(device)?;
    let check = |spectrum: &[Complex32]| {
        let expected = |bin: usize| if bin.is_multiple_of(256) { 256.0 } else { 0.0 };
        for (bin, &value) in spectrum.iter().enumerate() {
            assert_abs_diff_eq!(value, Complex32::from(expected(bin)), epsilon = 7e-4);
        }
    };
    let ones = vec![Complex32::ONE; plan.input_len()];
    let mut data = ones.clone();
    plan.run_in_place(&mut data)?;
    check(&data);

    let mut buffer = device.buffer(ones.len())?;
    buffer.copy_from(&device.upload(&ones)?)?;
    plan.run_in_place_on(&mut buffer)?;
    pollster::block_on(device.wait_async())?;
    check(&pollster::block_on(buffer.download_async())?);
    internals::time(plan.device_call().output(&mut buffer), 2).map(drop)
}

#[test]
fn without_a_device_the_error_says_what_was_looked_for() {
    let nowhere = Path::new("/nonexistent");
    let hidden =
        ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"].map(|name| (name, Path::new("-1")));
    in_own_process(&[hidden[0], hidden[1], ("ROCM_PATH", nowhere), ("CUDA_PATH", nowhere)], || {
        let Err(Error::NoDevice { reason, .. }) = Device::open("hip") else { panic!() };
        for (vendor, library) in [("ROCm", "libamdhip64.so.7"), ("CUDA", "libcuda.so.1")] {
            let says = |what: &str| reason.contains(&format!("{vendor}: {what}"));
            assert!(says(&format!("looked for {library}")) || says("installed, but"), "{reason}");
        }
        assert!(!prismfft::devices().iter().any(|info| info.name().starts_with("hip")));
    });
}

#[test]
fn devices_are_listed_and_described_by_their_own_numbers() {
    with_standin(6, |_| {
        let listed = prismfft::devices().into_iter().filter(|info| info.name().starts_with("hip"));
        assert_eq!(
            listed.map(|info| info.to_string()).collect::<Vec<_>>(),
            [
                "hip:0 (Stand-in CDNA, ROCm)",
                "hip:1 (Stand-in RDNA, ROCm)",
                "hip:2 (Stand-in Hopper, CUDA)",
                "hip:3 (Stand-in Turing, CUDA)",
            ]
        );
        let numbers = |name| {
            let Target { limits, machine } = internals::target(&open(name)).unwrap().clone();
            let (kib, gib) = (limits.workgroup_bytes >> 10, limits.buffer_bytes >> 30);
            (machine.subgroup_size, machine.cores, kib, gib, machine.f64_slowdown)
        };
        assert_eq!(numbers("hip"), (64, 104, 64, 64, 1.0));
        assert_eq!(numbers("hip:1"), (32, 48, 64, 1, 16.0));
        assert_eq!(numbers("hip:2"), (32, 132, 227, 80, 2.0));
        assert_eq!(numbers("hip:3"), (32, 40, 64, 1, 32.0));
        let bandwidth = internals::target(&open("hip:2")).unwrap().machine.core_bandwidth;
        let of_an_h100 = Target::from(Profile::HipNvidia).machine.core_bandwidth;
        assert_abs_diff_eq!(bandwidth / of_an_h100, 1.0, epsilon = 0.1);
        assert!(matches!(Device::open("hip:4"), Err(Error::NoDevice { .. })));
        assert!(Device::open("auto").unwrap().info().is_gpu());
    });
}

#[test]
fn rocm_5_works_without_graphs() {
    with_standin(5, |standin| {
        use_everything("hip").unwrap();
        assert!(!standin.take_calls().iter().any(|call| call.contains("Graph")));
    });
}

#[test]
fn rocm_7_is_found_by_its_own_names() {
    with_standin(7, |_| use_everything("hip").unwrap());
}

#[test]
fn a_later_major_version_of_rocm_is_found() {
    with_standin(10, |_| {
        assert!(open("hip:0").info().to_string().contains("Stand-in CDNA"));
        use_everything("hip:0").unwrap();
    });
}

#[test]
fn every_algorithm_runs_on_a_stream_and_in_a_graph_of_the_cuda_driver() {
    with_standin(6, |_| {
        let device = open("hip:2");
        for (transform, choices) in spread(internals::target(&device).unwrap()) {
            let plan = plan_with(&device, &transform, &choices).unwrap();
            scenarios::own_stream(&plan);
            scenarios::graph_replay(&plan);
        }
    });
}

#[test]
fn planar_arrays_and_scratch_run_on_a_stream_and_in_a_graph_of_rocm() {
    with_standin(7, |_| {
        let planar = Layout::packed().offset(3).planar(true);
        let planar = batched(Kind::Fft, 60).input_layout(planar.clone()).output_layout(planar);
        let device = open("hip:1");
        for plan in [device.plan(&planar).unwrap(), with_scratch(&device).unwrap()] {
            scenarios::own_stream(&plan);
            scenarios::graph_replay(&plan);
        }
    });
}

/// The arrays are mostly gaps, which take no memory.
#[test]
fn pointers_reach_past_2_to_the_32_elements() {
    with_standin(6, |_| {
        let device = open("hip");
        let plan = |shape: [usize; 2], strides: [usize; 2]| {
            let layout = Layout::strided(strides);
            let inverse = Transform::ifft(shape).axes([1]).scale(3.0).in_place(true);
            device.plan(&inverse.input_layout(layout.clone()).output_layout(layout)).unwrap()
        };
        let far_rows = plan([33, 64], [(1 << 27) + 5, 1]);
        let long_columns = plan([33, 64], [1, (1 << 26) + (1 << 21)]);
        assert!(internals::program(&long_columns).unwrap().dispatches[0].kernel.wide_indices);
        for plan in [far_rows, long_columns] {
            assert!(plan.output_len() > 1 << 32);
            scenarios::huge_on_pointers(&plan);
        }
        scenarios::huge_on_host(&plan([100, 64], [64, 1]));
    });
}

#[test]
fn a_runtimes_own_numbers_lead_to_our_names() {
    with_standin(6, |_| {
        assert_eq!(Runtime::Rocm.device_name(1).unwrap(), "hip:1");
        assert_eq!(Runtime::Cuda.device_name(1).unwrap(), "hip:3");
        assert!(matches!(Runtime::Rocm.device_name(2), Err(Error::NoDevice { .. })));
        assert_eq!(current_device_name().unwrap(), "hip:0");
        let first = Application::on(&open("hip:0"));
        let _second = Application::on(&open("hip:1"));
        assert_eq!(current_device_name().unwrap(), "hip:1");
        // SAFETY: the streams are live or null.
        let device_of = |stream| unsafe { Stream::from(stream).device_name() }.unwrap();
        assert_eq!([first.stream(), ptr::null_mut()].map(device_of), ["hip:0", "hip:1"]);
    });
}

#[test]
fn a_wait_or_a_drop_covers_work_on_the_applications_stream() {
    with_standin(6, |_| {
        for (name, drop_first) in [("hip:0", false), ("hip:0", true), ("hip:2", true)] {
            let device = open(name);
            let plan = with_scratch(&device).unwrap();
            let data = device.upload(&vec![Complex32::ONE; plan.input_len()]).unwrap();
            let scratch = device.buffer::<u8>(plan.scratch_bytes()).unwrap();
            device.wait().unwrap();
            let call = plan.hip_call().output(data.hip_pointer().unwrap());
            // SAFETY: the buffers are the plan's size, and nothing else uses them.
            unsafe { call.scratch(scratch.hip_pointer().unwrap(), scratch.len()).run() }.unwrap();
            if drop_first {
                drop((plan, scratch))
            } else {
                device.hip_synchronize().unwrap()
            }
            assert_eq!(data.download().unwrap()[0].re, 256.0);
        }
        assert!(matches!(open("cpu").hip_synchronize(), Err(Error::NotHip { .. })));
    });
}

#[test]
fn executing_only_launches_kernels_and_leaves_the_current_device() {
    with_standin(6, |standin| {
        for (name, neighbour) in PAIRS {
            let plan = with_scratch(&open(name)).unwrap();
            let mut owner = Application::on(plan.device());
            let plane = &mut vec![0; plan.output_len() * size_of::<Complex32>()][..];
            let arrays = scenarios::Arrays::like(&mut owner, &plan, &[], &[plane]);
            let other = Application::on(&open(neighbour));
            standin.take_calls();
            // SAFETY: the arrays and the stream are the owner's, and it waits for them.
            unsafe { arrays.enqueue(&plan, owner.stream()) }.unwrap();
            let mut calls = standin.take_calls();
            calls.retain(|call| !call.ends_with("etDevice") && !call.ends_with("etCurrent"));
            assert!(calls.remove(0).contains("StreamGetCaptureInfo"));
            assert_eq!(calls.len(), internals::program(&plan).unwrap().dispatches.len());
            assert!(calls.iter().all(|call| call.ends_with("LaunchKernel")), "{calls:?}");
            assert!(other.is_current());
        }
    });
}

#[test]
fn threads_that_have_no_context_share_a_plan() {
    with_standin(6, |_| {
        let subject = Subject::thorough(open("hip:2"));
        let (application, plan) =
            (Application::on(subject.device()), with_scratch(subject.device()).unwrap());
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..10).for_each(|_| _ = subject.check_on_host(&plan)));
            }
        });
        assert!(application.is_current());
    });
}

#[test]
fn bad_pointers_are_refused_before_anything_is_enqueued() {
    with_standin(6, |standin| {
        let plan = with_scratch(&open("hip")).unwrap();
        let mut application = Application::on(plan.device());
        let bytes = plan.scratch_bytes();
        let data = application.allocate(plan.output_len() * size_of::<Complex32>());
        let scratch = application.allocate(bytes);
        let call = |data, scratch, bytes| plan.hip_call().output(data).scratch(scratch, bytes);
        standin.take_calls();
        // SAFETY: none of these gets as far as the device.
        unsafe {
            let error = plan.hip_call().output(data).run();
            assert_eq!(error, Err(Error::MissingOperand { operand: "scratch" }));
            let error = call(ptr::null_mut(), scratch, bytes).run();
            assert!(matches!(error, Err(Error::BufferTooShort { operand: "output", .. })));
            let error = call(data, scratch, bytes - 1).run();
            assert!(matches!(error, Err(Error::BufferTooShort { operand: "scratch", .. })));
            let error = call(data.wrapping_add(2), scratch, bytes).run();
            assert!(matches!(error, Err(Error::Misaligned { .. })));
            let error = call(data, data.wrapping_add(16), usize::MAX).run();
            assert!(matches!(error, Err(Error::Aliased { .. })));
            let error = call(data, scratch, bytes).input(data).run();
            assert!(matches!(error, Err(Error::UnexpectedOperand { .. })));

            let elsewhere = open("cpu").plan(plan.transform()).unwrap();
            assert!(matches!(elsewhere.hip_call().output(data).run(), Err(Error::NotHip { .. })));
        }
        assert_eq!(standin.take_calls(), [""; 0]);
    });
}

#[test]
fn callbacks_read_the_applications_memory_through_the_cuda_driver() {
    with_standin(6, |_| {
        scenarios::with_callbacks(&open("hip:2").plan(&Transform::fft([16, 64])).unwrap());
    });
}
