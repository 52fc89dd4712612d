//! Calls that fail, memory that runs out, and devices that are lost.

use prismfft::internals::{self, plan_from};
use prismfft::{Complex32, Error, Kind, Load, Transform};
use prismfft_check::batched;
use prismfft_kernel::Program;
use prismfft_kernel::ir::Space;
use prismfft_tests::Subject;
use prismfft_tests::hip::{Application, Failure, with_standin};

use crate::{PAIRS, open, use_device, use_everything, with_scratch};

#[test]
fn each_call_can_fail_with_a_typed_error_and_no_leak() {
    with_standin(6, |standin| {
        for (name, neighbour) in PAIRS {
            let application = Application::on(&open(neighbour));
            let resources = standin.resources();
            assert!(resources > 0, "the application's stream is counted");
            standin.take_calls();
            use_everything(name).unwrap();
            let (calls, mut reached) = (standin.take_calls().len(), 0);
            for successes in 0..calls {
                standin.fail_after(Some(successes));
                let outcome = use_everything(name);
                standin.fail_after(None);
                let Some(failed) = standin.take_calls().into_iter().nth(successes) else {
                    continue;
                };
                reached += 1;
                check_report(&failed, outcome);
                assert_eq!(standin.resources(), resources, "a leak when {failed} failed");
                application.check_last_error();
                // Nothing can put the device back if the call that does so fails.
                let switches = failed == "hipSetDevice" || failed == "cuCtxSetCurrent";
                assert!(application.is_current() || switches, "after {failed} failed");
                application.make_current();
                standin.take_calls();
            }
            // Only the first use makes the calls that load the libraries.
            assert!(4 * reached > 3 * calls, "only {reached} of {calls} calls were made to fail");
        }
    });
}

/// A failure must be reported by name, unless it came in a destructor, or while listing devices,
/// where it costs the list one vendor's.
fn check_report(failed: &str, outcome: Result<(), Error>) {
    let among = |words: &[&str]| words.iter().any(|word| failed.contains(word));
    let releasing = among(&[
        "Free",
        "Destroy",
        "Unload",
        "Release",
        "StreamSync",
        "etDevice",
        "etCurrent",
        "CaptureMode",
    ]);
    let listing = among(&["Init", "RuntimeGetVersion", "Count"]) || failed.ends_with("DeviceGet");
    match outcome {
        Ok(()) => assert!(releasing || listing, "the failure of {failed} went unreported"),
        Err(Error::NoDevice { .. }) if listing => {}
        Err(error @ (Error::Backend { .. } | Error::Compile { .. } | Error::NoDevice { .. })) => {
            assert!(error.to_string().contains(failed), "{failed} gave: {error}");
        }
        Err(error) => panic!("{failed} gave {error:?}"),
    }
}

#[test]
fn a_device_works_on_after_running_out_of_memory() {
    with_standin(6, |_| {
        for name in ["hip:1", "hip:3"] {
            let device = open(name);
            let mut application = Application::on(&device);
            application.allocate((1 << 30) - (8 << 20));
            assert!(matches!(device.buffer::<u8>(16 << 20), Err(Error::OutOfMemory { .. })));
            application.check_last_error();
            Subject::thorough(device).check(&batched(Kind::Fft, 64));
        }
    });
}

#[test]
fn the_same_device_works_on_after_any_call_has_failed() {
    with_standin(6, |standin| {
        for (name, _) in PAIRS {
            let device = open(name);
            use_device(&device).unwrap();
            standin.take_calls();
            use_device(&device).unwrap();
            let calls = standin.take_calls().len();
            for failure in [Failure::Unknown, Failure::OutOfMemory] {
                standin.fail_with(failure);
                for successes in 0..calls {
                    standin.fail_after(Some(successes));
                    let outcome = use_device(&device);
                    standin.fail_after(None);
                    match (failure, outcome) {
                        (Failure::OutOfMemory, Err(Error::OutOfMemory { .. })) => {}
                        (Failure::Unknown, Err(Error::Backend { .. })) => {}
                        (_, outcome) => outcome.unwrap(),
                    }
                    use_device(&device).unwrap();
                }
            }
        }
    });
}

#[test]
fn a_device_that_is_lost_at_any_call_says_so_and_leaks_nothing() {
    with_standin(6, |standin| {
        standin.fail_with(Failure::DeviceLost);
        for (name, _) in PAIRS {
            for successes in 0.. {
                let device = open(name);
                use_device(&device).unwrap();
                standin.fail_after(Some(successes));
                let (first, second) = (use_device(&device), device.wait());
                let is_past_the_end = first.is_ok() && second.is_ok();
                drop(device);
                standin.fail_after(None);
                assert_eq!(standin.resources(), 0, "a leak after {successes} calls");
                if is_past_the_end {
                    assert!(successes > 50);
                    break;
                }
                assert!(matches!(first, Ok(()) | Err(Error::DeviceLost { .. })), "{first:?}");
                assert!(matches!(second, Err(Error::DeviceLost { .. })), "{second:?}");
            }
        }
    });
}

/// Only a wait tells of a kernel's fault, so each wait must pass it on.
#[test]
fn no_wait_returns_ok_after_a_kernel_has_faulted() {
    const BAD_ADDRESS: i32 = 700;
    const MISALIGNED_ADDRESS: i32 = 716;
    with_standin(6, |standin| {
        for (name, status) in [("hip:0", BAD_ADDRESS), ("hip:2", MISALIGNED_ADDRESS)] {
            let device = open(name);
            let plan = with_scratch(&device).unwrap();
            let ones = vec![Complex32::ONE; plan.input_len()];
            let enqueued = || {
                let mut buffer = device.upload(&ones).unwrap();
                plan.run_in_place_on(&mut buffer).unwrap();
                buffer
            };
            let waits: [&dyn Fn() -> Result<(), Error>; _] = [
                &|| plan.run_in_place(&mut ones.clone()),
                &|| enqueued().download().map(drop),
                &|| pollster::block_on(enqueued().download_async()).map(drop),
                &|| internals::time(plan.device_call().output(&mut enqueued()), 2).map(drop),
                // Dropping the buffer is the first wait, and has nobody to tell.
                &|| {
                    drop(enqueued());
                    device.wait()
                },
                &|| {
                    drop(enqueued());
                    device.hip_synchronize()
                },
            ];
            for wait in waits {
                standin.fault_kernels(status);
                let outcome = wait();
                assert!(matches!(outcome, Err(Error::DeviceLost { .. })), "{outcome:?}");
            }
            standin.fault_kernels(0);
        }
    });
}

#[test]
fn idle_buffers_make_room_for_tables_and_factors() {
    with_standin(6, |_| {
        let windowed = Transform::fft([64]).load(Load::new().window(&[0.5; 64]));
        for transform in [Transform::fft([64]), windowed] {
            let device = open("hip:1");
            let mut application = Application::on(&device);
            let pairs = device.plan(&Transform::fft([1 << 16, 2]).axes([1]).in_place(true));
            pairs.unwrap().run_in_place(&mut vec![Complex32::ONE; 1 << 17]).unwrap();
            // All the rest, but for the byte that the kernel holds.
            application.allocate((1 << 30) - (1 << 20) - 1);
            device.plan(&transform).unwrap();
        }
    });
}

#[test]
fn what_the_compiler_or_the_device_refuses_is_an_error() {
    with_standin(6, |_| {
        let transform = batched(Kind::Fft, 1024);
        let run = |name, spoil: &dyn Fn(&mut Program)| {
            let device = open(name);
            let mut program = Subject::thorough(device.clone()).program(&transform);
            spoil(&mut program);
            let plan = plan_from(&device, &transform, program)?;
            let input = vec![Complex32::ONE; plan.input_len()];
            plan.run(&input, &mut input.clone())
        };
        let too_much_memory = |program: &mut Program| {
            for memory in &mut program.dispatches[0].kernel.memories {
                if let Space::Workgroup { len } = &mut memory.space {
                    *len = 1 << 16;
                }
            }
        };
        for (name, _) in PAIRS {
            let error = run(name, &|program| program.dispatches[0].kernel.name = "int".into());
            assert!(matches!(error, Err(Error::Compile { log, .. }) if log.contains("error: ")));
            let error = run(name, &|program| program.dispatches[0].kernel.threads = 1025);
            assert!(matches!(error, Err(Error::Backend { .. })));
            assert!(matches!(run(name, &too_much_memory), Err(Error::Backend { .. })));
        }
    });
}
