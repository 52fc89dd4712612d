//! Moves numbers between memory and registers.
//!
//! In a register, an integer or truth value is a `u64`, and a float is the bits of an `f64`.

use half::f16;
use prismfft_plan::{Precision, Sample};

use crate::ir::Scalar;

/// One lane's part in a load or store.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub lane: usize,
    /// Where the element starts.
    pub byte: usize,
}

/// Loads part 0 or 1 of each accessed element.
pub(super) fn gather(
    scalar: Scalar,
    part: usize,
    bytes: &[u8],
    accesses: &[Access],
    register: &mut [u64],
) {
    fn each<const N: usize>(
        (part, bytes, accesses, register): (usize, &[u8], &[Access], &mut [u64]),
        decode: impl Fn([u8; N]) -> u64,
    ) {
        let numbers = bytes.as_chunks::<N>().0;
        for access in accesses {
            register[access.lane] = decode(numbers[access.byte / N + part]);
        }
    }
    let job = (part, bytes, accesses, register);
    match scalar {
        Scalar::U32 => each(job, |number| u32::from_le_bytes(number).into()),
        Scalar::Sample(Sample::I8) => each(job, |x| f64::from(i8::from_le_bytes(x)).to_bits()),
        Scalar::Sample(Sample::U8) => each(job, |x| f64::from(u8::from_le_bytes(x)).to_bits()),
        Scalar::Sample(_) => each(job, |x| f64::from(i16::from_le_bytes(x)).to_bits()),
        Scalar::Float(Precision::F16) => each(job, |x| f16::from_le_bytes(x).to_f64().to_bits()),
        Scalar::Float(Precision::F32) => each(job, |x| f64::from(f32::from_le_bytes(x)).to_bits()),
        Scalar::Float(_) => each(job, u64::from_le_bytes),
    }
}

/// Stores part 0 or 1 of each accessed element.
pub(super) fn scatter(
    scalar: Scalar,
    part: usize,
    bytes: &mut [u8],
    accesses: &[Access],
    register: &[u64],
) {
    fn each<const N: usize>(
        (part, bytes, accesses, register): (usize, &mut [u8], &[Access], &[u64]),
        encode: impl Fn(u64) -> [u8; N],
    ) {
        let numbers = bytes.as_chunks_mut::<N>().0;
        for access in accesses {
            numbers[access.byte / N + part] = encode(register[access.lane]);
        }
    }
    let (job, float) = ((part, bytes, accesses, register), f64::from_bits);
    match scalar {
        Scalar::U32 => each(job, |number| (number as u32).to_le_bytes()),
        Scalar::Sample(_) => unreachable!("samples are only loaded"),
        Scalar::Float(Precision::F16) => each(job, |x| f16::from_f64(float(x)).to_le_bytes()),
        Scalar::Float(Precision::F32) => each(job, |x| (float(x) as f32).to_le_bytes()),
        Scalar::Float(_) => each(job, u64::to_le_bytes),
    }
}
