//! A host that is short of memory refuses, and does not end the process.

use prismfft::{Complex32, Error, Load, Precision, Store, Transform, TrigType};

use crate::agreement::results;
use crate::{check, open, small, with_memory_cap};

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
