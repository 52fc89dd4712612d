//! The type of an array's elements, under any name that `numpy.dtype` takes.

use std::ffi::c_long;

use anyhow::{Result, bail};
use prismfft::{Precision, f16};

use super::literal::Literal;
use super::long_double;

/// A type's kind and bytes, as in `f4`, and its other names. Sizes that depend on the platform are
/// this one's, as they would be in NumPy.
const ALIASES: [(char, usize, &[&str]); 20] = [
    ('b', 1, &["?", "bool", "bool_"]),
    ('i', 1, &["b", "int8", "byte"]),
    ('u', 1, &["B", "uint8", "ubyte"]),
    ('i', 2, &["h", "int16", "short"]),
    ('u', 2, &["H", "uint16", "ushort"]),
    ('i', 4, &["i", "int32", "intc"]),
    ('u', 4, &["I", "uint32", "uintc"]),
    ('i', 8, &["q", "int64", "longlong"]),
    ('u', 8, &["Q", "uint64", "ulonglong"]),
    ('i', size_of::<c_long>(), &["l", "long"]),
    ('u', size_of::<c_long>(), &["L", "ulong"]),
    ('i', size_of::<isize>(), &["n", "p", "intp", "int", "int_"]),
    ('u', size_of::<usize>(), &["N", "P", "uintp", "uint"]),
    ('f', 2, &["e", "float16", "half"]),
    ('f', 4, &["f", "float32", "single"]),
    ('f', 8, &["d", "float64", "double", "float"]),
    ('f', long_double::BYTES, &["g", "float128", "longdouble"]),
    ('c', 8, &["F", "complex64", "csingle"]),
    ('c', 16, &["D", "complex128", "cdouble", "complex"]),
    ('c', 2 * long_double::BYTES, &["G", "complex256", "clongdouble"]),
];

const RECORDS: &str = "it holds records, not numbers: save one field, as in array[\"name\"]";

pub struct Dtype {
    /// `b`, `i`, `u`, or for both real and complex floats `f`.
    kind: char,
    /// Of a real element, or of one part of a complex one.
    pub number_bytes: usize,
    pub is_complex: bool,
    is_big_endian: bool,
}

impl Dtype {
    /// The type that a header's `descr` names.
    pub fn new(descr: &Literal) -> Result<Self> {
        match descr {
            Literal::Text(name) => Self::named(name),
            // An element that is an array of one number is that number.
            Literal::Tuple(parts) => match &parts[..] {
                [element, shape] if holds_one(shape) => Self::new(element),
                _ => bail!(RECORDS),
            },
            _ => bail!(RECORDS),
        }
    }

    fn named(name: &str) -> Result<Self> {
        // The byte order comes first, before or after a shape of one element such as `(1,)`.
        let code = name.trim_start_matches(['<', '>', '=', '|']);
        let code =
            ["()", "(1,)", "1"].iter().find_map(|one| code.strip_prefix(one)).unwrap_or(code);
        let code = code.trim_start_matches(['<', '>', '=', '|']);
        let is_big_endian =
            name.contains('>') || cfg!(target_endian = "big") && !name.contains('<');

        let alias = ALIASES.iter().find(|alias| alias.2.contains(&code));
        let mut letters = code.chars();
        let sized = letters.next().zip(letters.as_str().trim_start().parse().ok());
        let (kind, number_bytes, is_complex) = match alias.map(|alias| (alias.0, alias.1)).or(sized)
        {
            Some(('b', 1)) => ('b', 1, false),
            Some((kind @ ('i' | 'u'), bytes @ (1 | 2 | 4 | 8))) => (kind, bytes, false),
            Some(('f', bytes @ (2 | 4 | 8 | 16))) => ('f', bytes, false),
            Some(('c', bytes @ (8 | 16 | 32))) => ('f', bytes / 2, true),
            _ if code.contains(',') => bail!(RECORDS),
            _ => bail!("its dtype is {}, {}", name.escape_debug(), not_numbers(code)),
        };
        Ok(Self { kind, number_bytes, is_complex, is_big_endian })
    }

    /// The precision in which SciPy would transform it, or for `longdouble` the nearest.
    pub fn precision(&self) -> Precision {
        if self.kind == 'f' && self.number_bytes <= 4 { Precision::F32 } else { Precision::F64 }
    }

    /// Appends the numbers in `bytes` to `values`.
    pub fn decode(&self, bytes: &mut [u8], values: &mut Vec<f64>) -> Result<()> {
        fn each<const N: usize>(
            bytes: &[u8],
            values: &mut Vec<f64>,
            read: impl Fn([u8; N]) -> f64,
        ) {
            values.extend(bytes.as_chunks().0.iter().copied().map(read));
        }
        if self.is_big_endian {
            bytes.chunks_mut(self.number_bytes).for_each(<[u8]>::reverse);
        }
        match (self.kind, self.number_bytes) {
            // Any byte but 0 is true: Pillow stores 255.
            ('b', _) => each(bytes, values, |[x]| (x != 0).into()),
            ('i', 1) => each(bytes, values, |x| i8::from_le_bytes(x).into()),
            ('i', 2) => each(bytes, values, |x| i16::from_le_bytes(x).into()),
            ('i', 4) => each(bytes, values, |x| i32::from_le_bytes(x).into()),
            ('i', _) => each(bytes, values, |x| i64::from_le_bytes(x) as f64),
            ('u', 1) => each(bytes, values, |[x]| x.into()),
            ('u', 2) => each(bytes, values, |x| u16::from_le_bytes(x).into()),
            ('u', 4) => each(bytes, values, |x| u32::from_le_bytes(x).into()),
            ('u', _) => each(bytes, values, |x| u64::from_le_bytes(x) as f64),
            (_, 2) => each(bytes, values, |x| f16::from_le_bytes(x).into()),
            (_, 4) => each(bytes, values, |x| f32::from_le_bytes(x).into()),
            (_, 8) => each(bytes, values, f64::from_le_bytes),
            _ => {
                for &x in bytes.as_chunks().0 {
                    values.push(long_double::nearest(u128::from_le_bytes(x))?);
                }
            }
        }
        Ok(())
    }
}

/// Whether a shape has one element.
fn holds_one(shape: &Literal) -> bool {
    *shape == Literal::Whole(1)
        || shape.lengths().is_some_and(|all| all.iter().all(|&len| len == 1))
}

/// What a type holds instead of numbers, and how to get some.
fn not_numbers(code: &str) -> &'static str {
    let is_any = |starts: &[&str]| starts.iter().any(|start| code.starts_with(start));
    if is_any(&["M", "m", "datetime", "timedelta"]) {
        "which holds dates or times, not numbers: convert them with array.astype(\"int64\")"
    } else if is_any(&["S", "U", "a", "str", "bytes", "unicode"]) {
        "which holds strings, not numbers: convert them with array.astype(float)"
    } else if is_any(&["O", "object"]) {
        "which holds Python objects, not numbers: convert them with array.astype(float)"
    } else if is_any(&["V", "void"]) {
        "which holds raw bytes, as bfloat16 is saved: convert it with array.astype(\"float32\")"
    } else {
        "but only bool, integers, floats and complex numbers can be transformed"
    }
}
