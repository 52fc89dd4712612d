//! What comes before the data.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use prismfft::{Error, Transform};
use prismfft_plan::Problem;

use super::dtype::Dtype;
use super::foreign;
use super::literal::Literal;

const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy writes 128 bytes for most arrays, and about 400 for the highest rank.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// Enough of another kind of file to tell which.
const SIGNATURE_BYTES: u64 = 64;

const INVALID: &str = "it is not a valid .npy file";

pub struct Header {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    /// In elements.
    pub strides: Vec<usize>,
}

impl Header {
    /// Reads a file up to its data.
    pub fn read(file: &mut impl Read) -> Result<Self> {
        let fields = Literal::parse(&text(file)?);
        let fields = fields.with_context(|| format!("{INVALID}: its header cannot be parsed"))?;
        let invalid = |name| format!("{INVALID}: its header has no valid {name:?}");

        let dtype = Dtype::new(fields.get("descr").with_context(|| invalid("descr"))?)?;
        let shape = fields.get("shape").and_then(Literal::lengths);
        let shape = shape.with_context(|| invalid("shape"))?;
        let Some(&Literal::Bool(is_fortran)) = fields.get("fortran_order") else {
            bail!(invalid("fortran_order"));
        };
        // Fortran's order is C's with the axes reversed.
        let reversed = |mut list: Vec<usize>| {
            if is_fortran {
                list.reverse();
            }
            list
        };
        let packed = Problem::new(&Transform::fft(reversed(shape.clone())).axes([]));
        let strides = reversed(packed.context("its shape is too large")?.input.strides);
        Ok(Self { dtype, shape, strides })
    }
}

/// The dictionary, as Python source.
fn text(file: &mut impl Read) -> Result<Vec<u8>> {
    let mut start = at_most(file, MAGIC.len() as u64)?;
    if start.is_empty() || !MAGIC.starts_with(&start) {
        start.extend(at_most(file, SIGNATURE_BYTES)?);
        bail!("{INVALID}: {}", foreign::describe(&start));
    }
    let mut exactly = |len: u64| {
        let bytes = at_most(file, len)?;
        ensure!(bytes.len() as u64 == len, "its header is truncated");
        Ok(bytes)
    };
    // The major and minor version, and then the length of the dictionary in little-endian.
    let version = exactly(2)?;
    let len = match version[0] {
        1 => exactly(2)?,
        2 | 3 => exactly(4)?,
        major => bail!("its format is version {major}.{}, and only 1 to 3 are known", version[1]),
    };
    let len = len.iter().rev().fold(0, |len, &byte| len << 8 | u64::from(byte));
    Error::check_limit("bytes in its header", len.into(), MAX_HEADER_BYTES.into())?;
    exactly(len)
}

fn at_most(file: &mut impl Read, len: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}
