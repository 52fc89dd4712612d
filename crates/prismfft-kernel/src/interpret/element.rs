//! Moves numbers between memory and registers.
//!
//! In a register, an integer or truth value is a `u64`, and a float is the bits of an `f64`.

use half::{bf16, f16};
use prismfft_plan::Number;

use crate::ir::Scalar;

/// One lane's part in a load or store.
#[derive(Clone, Copy)]
pub(super) struct LaneAccess {
    pub lane: usize,
    /// Where the element starts.
    pub byte: usize,
}

/// Loads part 0 or 1 of each accessed element.
pub(super) fn gather(
    scalar: Scalar,
    part: usize,
    bytes: &[u8],
    accesses: &[LaneAccess],
    register: &mut [u64],
) {
    fn each<const N: usize>(
        (part, bytes, accesses, register): (usize, &[u8], &[LaneAccess], &mut [u64]),
        decode: impl Fn([u8; N]) -> u64,
    ) {
        let numbers = bytes.as_chunks::<N>().0;
        for access in accesses {
            register[access.lane] = decode(numbers[access.byte / N + part]);
        }
    }
    let job = (part, bytes, accesses, register);
    let Scalar::Number(number) = scalar else { return each(job, |x| u32::from_le_bytes(x).into()) };
    match number {
        Number::F16 => each(job, |x| f64::from(f16::from_le_bytes(x)).to_bits()),
        Number::Bf16 => each(job, |x| f64::from(bf16::from_le_bytes(x)).to_bits()),
        Number::F32 => each(job, |x| f64::from(f32::from_le_bytes(x)).to_bits()),
        Number::F64 => each(job, u64::from_le_bytes),
        Number::I8 => each(job, |x| f64::from(i8::from_le_bytes(x)).to_bits()),
        Number::U8 => each(job, |x| f64::from(u8::from_le_bytes(x)).to_bits()),
        Number::I16 => each(job, |x| f64::from(i16::from_le_bytes(x)).to_bits()),
        Number::U16 => each(job, |x| f64::from(u16::from_le_bytes(x)).to_bits()),
        Number::I32 => each(job, |x| f64::from(i32::from_le_bytes(x)).to_bits()),
    }
}

/// Stores part 0 or 1 of each accessed element.
pub(super) fn scatter(
    scalar: Scalar,
    part: usize,
    bytes: &mut [u8],
    accesses: &[LaneAccess],
    register: &[u64],
) {
    fn each<const N: usize>(
        (part, bytes, accesses, register): (usize, &mut [u8], &[LaneAccess], &[u64]),
        encode: impl Fn(u64) -> [u8; N],
    ) {
        let numbers = bytes.as_chunks_mut::<N>().0;
        for access in accesses {
            numbers[access.byte / N + part] = encode(register[access.lane]);
        }
    }
    let (job, float) = ((part, bytes, accesses, register), f64::from_bits);
    let Scalar::Number(number) = scalar else { return each(job, |x| (x as u32).to_le_bytes()) };
    match number {
        Number::F16 => each(job, |x| f16::from_f32(float(x) as f32).to_le_bytes()),
        Number::Bf16 => each(job, |x| bf16::from_f32(float(x) as f32).to_le_bytes()),
        Number::F32 => each(job, |x| (float(x) as f32).to_le_bytes()),
        Number::F64 => each(job, u64::to_le_bytes),
        Number::I8 | Number::U8 => each(job, |x| (float(x) as i32 as u8).to_le_bytes()),
        Number::I16 | Number::U16 => each(job, |x| (float(x) as i32 as u16).to_le_bytes()),
        Number::I32 => each(job, |x| (float(x) as i32).to_le_bytes()),
    }
}
