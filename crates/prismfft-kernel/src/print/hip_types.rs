//! The C++ types of a kernel's numbers.

use prismfft_plan::{Number, Precision};

use crate::ir::{Memory, Scalar};

pub(super) fn element_type(memory: &Memory) -> String {
    match (memory.scalar, memory.pairs) {
        (Scalar::U32, _) => "u32".to_owned(),
        (Scalar::Number(number), false) => number_type(number).to_owned(),
        (Scalar::Number(Number::F16), true) => "f16_pair_bits".to_owned(),
        (Scalar::Number(number @ (Number::F32 | Number::F64)), true) => {
            format!("{}2", number_type(number))
        }
        (Scalar::Number(number), true) => format!("Pair<{}>", number_type(number)),
    }
}

pub(super) fn number_type(number: Number) -> &'static str {
    match number {
        Number::F16 => "f16_bits",
        Number::Bf16 => "bf16",
        Number::F32 => "float",
        Number::F64 => "double",
        Number::I8 => "signed char",
        Number::U8 => "unsigned char",
        Number::I16 => "short",
        Number::U16 => "unsigned short",
        Number::I32 => "int",
    }
}

/// The type of a value in a precision of arithmetic.
pub(super) fn float_type(precision: Precision, pair: bool) -> String {
    format!("{}{}", number_type(precision.into()), if pair { "2" } else { "" })
}
