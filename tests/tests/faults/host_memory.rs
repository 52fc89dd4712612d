//! A host that is short of memory refuses, and does not end the process.

use approx::assert_abs_diff_eq;
use prismfft::distributed::StreamedPlan;
use prismfft::tuning::{Effort, Tuner};
use prismfft::{
    Complex32, Complex64, Error, KernelCache, Load, Precision, Store, Transform, TrigType,
};
use prismfft_tests::hip::in_own_process;

use crate::agreement::results;
use crate::{allow_more_memory, check, open, small, with_memory_cap};

/// A prime, whose tables are several times the size of its data.
const PRIME: usize = 100_000_007;

#[test]
fn tables_and_buffers_that_the_host_cannot_hold() {
    with_memory_cap(1 << 30, || {
        let device = open("interpreter");
        let refusals = [
            device.plan(&Transform::fft([PRIME])).err(),
            device.buffer::<u8>(600 << 20).err(),
            open("cpu").buffer::<Complex32>(1 << 28).err(),
        ];
        for error in refusals {
            assert!(matches!(error, Some(Error::OutOfMemory { .. })), "{error:?}");
        }
        check(&device.plan(&small()).unwrap());
    });
}

/// The CPU's estimate of its memory must cover what rustfft and rustdct really take.
#[test]
fn the_cpu_runs_or_refuses_at_every_size_around_the_cap() {
    with_memory_cap(8 << 20, || {
        let kinds = [Transform::fft([1]), Transform::irfft([1]), Transform::dct(TrigType::I, [1])];
        let kinds = kinds.into_iter().chain([Transform::dst(TrigType::II, [1])]);
        for kind in kinds {
            let (mut ran, mut refused) = (0, 0);
            for len in
                [5003, 11_003, 16_411, 24_593, 32_771, 65_543, 65_536, 131_072, 1 << 18, PRIME]
            {
                let transform = (kind.clone().shape([len]).precision(Precision::F64))
                    .load(Load::new().pad_from([4]))
                    .store(Store::new().crop([0..4; 1]));
                match results(&open("cpu").plan(&transform).unwrap()) {
                    Err(Error::OutOfMemory { .. }) => refused += 1,
                    outcome => ran += outcome.map(|_| 1).unwrap(),
                }
            }
            assert!(ran > 0 && refused > 1, "{ran} ran and {refused} were refused: {kind:?}");
        }
    });
}

#[test]
fn the_plans_of_the_one_call_functions_are_freed_when_memory_is_short() {
    // Otherwise glibc keeps the address space of freed tables for later blocks of their size.
    let variables = [("PRISMFFT_DEVICE", "cpu"), ("MALLOC_MMAP_THRESHOLD_", "65536")];
    in_own_process(&variables.map(|(name, value)| (name, value.as_ref())), || {
        allow_more_memory(48 << 20);
        for len in 100_000..100_070 {
            let spectrum = prismfft::fft(&vec![Complex64::ONE; len]).unwrap();
            assert_abs_diff_eq!(spectrum[0].re, len as f64, epsilon = 1e-6);
        }
    });
}

#[test]
fn one_devices_idle_memory_is_freed_for_another() {
    with_memory_cap(1 << 40, || {
        let transform = Transform::fft([1 << 14, 64]).axes([1]).in_place(true);
        let plan = open("interpreter").plan(&transform).unwrap();
        plan.run_in_place(&mut vec![Complex32::ONE; plan.output_len()]).unwrap();
        allow_more_memory(1 << 20);
        open("cpu").buffer::<u8>(16 << 20).unwrap();
    });
}

#[test]
fn a_kernel_cache_in_memory_is_emptied_only_if_that_makes_enough_room() {
    with_memory_cap(1 << 40, || {
        let (cache, cpu) = (KernelCache::new(), open("cpu"));
        let fetch = |len| cache.load(&["kernel"], || Ok(vec![0; len]), |code| Ok(code.len()));
        assert_eq!(fetch(80 << 20), Ok(80 << 20));
        allow_more_memory(100 << 20);
        assert!(matches!(cpu.buffer::<u8>(200 << 20), Err(Error::OutOfMemory { .. })));
        assert_eq!(fetch(1), Ok(80 << 20));
        cpu.buffer::<u8>(150 << 20).unwrap();
        assert_eq!(fetch(1), Ok(1));
    });
}

#[test]
fn threads_that_cannot_start_are_an_error_until_there_is_room() {
    in_own_process(&[("RAYON_NUM_THREADS", "64".as_ref())], || {
        for device in ["wgpu", "interpreter"].map(open) {
            allow_more_memory(32 << 20);
            let errors = [device.plan(&small()), pollster::block_on(device.plan_async(&small()))];
            for error in errors.map(Result::err) {
                assert!(matches!(error, Some(Error::OutOfMemory { .. })), "{error:?}");
            }
        }
        allow_more_memory(1 << 40);
        check(&open("wgpu").plan(&small()).unwrap());
    });
}

/// That pool has no way to fail but a panic.
#[test]
fn nothing_starts_rayons_global_pool() {
    with_memory_cap(1 << 40, || {
        let (device, columns) = (open("wgpu"), Transform::fft([64, 1 << 14]).axes([0]));
        let (input, mut output) = (vec![Complex32::ONE; 1 << 20], vec![Complex32::ZERO; 1 << 20]);
        let plan = pollster::block_on(device.plan_async(&columns)).unwrap();
        pollster::block_on(plan.run_async(&input, &mut output)).unwrap();
        let mut streamed = StreamedPlan::new(&columns, &[device], 16 << 20).unwrap();
        streamed.run(&input, &mut output).unwrap();
        open("interpreter").tune(&small(), Tuner::new(Effort::Quick)).unwrap();
        rayon::ThreadPoolBuilder::new().build_global().unwrap();
    });
}
