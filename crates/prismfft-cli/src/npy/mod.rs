//! NumPy's `.npy` files.

mod dtype;
mod foreign;
mod header;
mod literal;
mod long_double;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::{Pod, cast_slice};
use npyz::{DType, Endianness, WriteOptions, WriterBuilder};
use prismfft::Precision;
use prismfft_exec::Output;

use self::header::Header;
use crate::tensor::{Float, Tensor, try_with_capacity};

/// A file's array, in the precision in which it is to be transformed.
pub enum Contents {
    Single(Tensor<f32>),
    Double(Tensor<f64>),
}

/// A file is read in pieces of this size, which holds a whole number of any kind of element.
const PIECE_BYTES: u64 = 64 << 10;

/// Reads any array of numbers: by default, in the precision in which SciPy would transform it.
pub fn load(path: &Path, precision: Option<Precision>) -> Result<Contents> {
    let read = || {
        let mut file = File::open(path)?;
        let header = Header::read(&mut file)?;
        anyhow::Ok(match precision.unwrap_or(header.dtype.precision()) {
            Precision::F64 => Contents::Double(read_data(file, header)?),
            _ => Contents::Single(read_data(file, header)?),
        })
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a row-major array of floats.
pub fn save<T: Pod>(output: &mut Output, tensor: &Tensor<T>) -> Result<()> {
    let (letter, parts) = if tensor.is_complex { ('c', 2) } else { ('f', 1) };
    let dtype = format!("{}{letter}{}", Endianness::of_machine().to_str(), parts * size_of::<T>());
    let shape: Vec<u64> = tensor.shape.iter().map(|&len| len as u64).collect();
    let options = WriteOptions::new_header_only().dtype(DType::Plain(dtype.parse()?));
    let mut header = Vec::new();
    options.shape(&shape).writer(&mut header).write_header_only()?;
    Ok(output.save(&[&header, cast_slice(&tensor.numbers)])?)
}

/// As in NumPy, whatever follows the array is ignored.
fn read_data<T: Float>(mut file: File, header: Header) -> Result<Tensor<T>> {
    let Header { dtype, shape, strides } = header;
    let count = shape.iter().product::<usize>() * (1 + usize::from(dtype.is_complex));
    let needed = count as u64 * dtype.number_bytes as u64;
    let truncated = |held: u64| {
        format!(
            "it is truncated: its shape {shape:?} needs {needed} bytes of data, but it has {held}"
        )
    };
    let metadata = file.metadata()?;
    // A pipe has no length, and simply ends too soon.
    if metadata.is_file() {
        let held = metadata.len().saturating_sub(file.stream_position()?);
        ensure!(needed <= held, truncated(held));
    }

    let (mut numbers, mut largest) = (try_with_capacity(count)?, 0.0);
    let (mut piece, mut values) = (Vec::new(), Vec::new());
    for start in (0..needed).step_by(PIECE_BYTES as usize) {
        let wanted = PIECE_BYTES.min(needed - start);
        piece.clear();
        let got = (&file).take(wanted).read_to_end(&mut piece)? as u64;
        ensure!(got == wanted, truncated(start + got));
        values.clear();
        dtype.decode(&mut piece, &mut values)?;
        largest = values.iter().map(|x| x.abs()).filter(|x| x.is_finite()).fold(largest, f64::max);
        numbers.extend(values.iter().map(|&x| T::nearest(x)));
    }
    // Rounding must not turn a value into infinity, or make the whole array subnormal or zero.
    let is_narrowed = dtype.number_bytes > size_of::<T>();
    if is_narrowed && largest != 0.0 && !T::nearest(largest).is_normal() {
        bail!("its largest value, {largest:e}, is out of the range of {}", T::PRECISION);
    }
    Ok(Tensor { shape, strides, is_complex: dtype.is_complex, numbers })
}
