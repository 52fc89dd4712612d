//! NumPy's `.npy` files.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bytemuck::{Pod, cast_slice};
use npyz::{
    DType, Deserialize, Endianness, NpyFile, NpyHeader, TypeChar, WriteOptions, WriterBuilder,
};
use prismfft::{Complex32, Complex64, Error, Transform, f16};
use prismfft_plan::Problem;

use crate::tensor::{Tensor, room_for};

/// A file's array, in the precision in which SciPy would transform it.
pub enum Contents {
    Single(Tensor<f32>),
    Double(Tensor<f64>),
}

/// NumPy writes 128 bytes for most arrays, and about 400 for the highest rank.
const MAX_HEADER_BYTES: u64 = 64 << 10;

const RECORDS: &str = "it holds records, not numbers";
const INVALID: &str = "it is not a valid .npy file";

type Source = NpyFile<BufReader<File>>;

/// Reads any array of numbers.
pub fn load(path: &Path) -> Result<Contents> {
    read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Writes a row-major array of floats. An existing file is replaced only by a complete one.
pub fn save<T: Pod>(path: &Path, tensor: &Tensor<T>) -> Result<()> {
    prismfft_exec::replace(path, |file| write(tensor, file))
        .with_context(|| format!("cannot write {}", path.display()))
}

fn read(path: &Path) -> Result<Contents> {
    use Contents::{Double, Single};
    let file = open(path)?;
    let DType::Plain(dtype) = file.dtype() else { bail!(RECORDS) };
    Ok(match (dtype.type_char(), dtype.size_field()) {
        (TypeChar::Float, 2) => Single(convert(file, |x: f16| [x.to_f32()])?),
        (TypeChar::Float, 4) => Single(convert(file, |x: f32| [x])?),
        (TypeChar::Float, 8) => Double(convert(file, |x: f64| [x])?),
        (TypeChar::Complex, 8) => Single(convert(file, |z: Complex32| [z.re, z.im])?),
        (TypeChar::Complex, 16) => Double(convert(file, |z: Complex64| [z.re, z.im])?),
        (TypeChar::Bool, 1) => Double(convert(file, |x: bool| [x.into()])?),
        (TypeChar::Int, 1) => Double(convert(file, |x: i8| [x.into()])?),
        (TypeChar::Int, 2) => Double(convert(file, |x: i16| [x.into()])?),
        (TypeChar::Int, 4) => Double(convert(file, |x: i32| [x.into()])?),
        (TypeChar::Int, 8) => Double(convert(file, |x: i64| [x as f64])?),
        (TypeChar::Uint, 1) => Double(convert(file, |x: u8| [x.into()])?),
        (TypeChar::Uint, 2) => Double(convert(file, |x: u16| [x.into()])?),
        (TypeChar::Uint, 4) => Double(convert(file, |x: u32| [x.into()])?),
        (TypeChar::Uint, 8) => Double(convert(file, |x: u64| [x as f64])?),
        _ => bail!(
            "its dtype is {dtype}, but only bool, integers, float16 to float64, complex64 and complex128 can be transformed"
        ),
    })
}

/// Reads the header, and makes sure that the file holds what it promises.
fn open(path: &Path) -> Result<Source> {
    let mut reader = BufReader::new(File::open(path)?);
    let header = parse_header(&header_bytes(&mut reader)?).context(INVALID)?;
    let shape = header.shape();
    let lengths = shape.iter().map(|&len| len.try_into().unwrap_or(usize::MAX));
    Problem::new(&Transform::fft(lengths).axes([])).context("its shape is too large")?;
    let element_bytes = header.dtype().num_bytes().filter(|_| !header.uses_pickled_array());
    let promised = (shape.iter())
        .fold(element_bytes.unwrap_or(0) as u128, |bytes, &len| bytes.saturating_mul(len.into()));
    let metadata = reader.get_ref().metadata()?;
    // A pipe has no length, and simply ends too soon.
    if metadata.is_file() {
        let held = metadata.len().saturating_sub(reader.stream_position()?);
        ensure!(
            promised <= held.into(),
            "it is truncated: its shape {shape:?} needs {promised} bytes of data, but it has {held}"
        );
    }
    Ok(NpyFile::with_header(header, reader))
}

/// The file up to its data. npyz would allocate any length that a header claims, and its parser
/// takes twice as long or more for each level of brackets.
fn header_bytes(reader: &mut impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(12).read_to_end(&mut bytes)?;
    let (start, len): (usize, u64) = match bytes.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, _, _]) => (10, u16::from_le_bytes([a, b]).into()),
        Some(&[2 | 3, _, a, b, c, d]) => (12, u32::from_le_bytes([a, b, c, d]).into()),
        _ => return Ok(bytes),
    };
    Error::check_limit("bytes in its header", len.into(), MAX_HEADER_BYTES.into())?;
    reader.take((start as u64 + len).saturating_sub(12)).read_to_end(&mut bytes)?;
    // An array of numbers has one dictionary and one tuple.
    let text = &bytes[start..];
    if text.iter().filter(|byte| b"{([".contains(byte)).count() > 2 {
        bail!(if text.windows(2).any(|pair| pair == b"[(") { RECORDS } else { INVALID });
    }
    Ok(bytes)
}

fn parse_header(bytes: &[u8]) -> Result<NpyHeader> {
    // npyz multiplies the lengths unchecked, which in a debug build can panic.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let header = panic::catch_unwind(AssertUnwindSafe(|| NpyHeader::from_reader(bytes)));
    panic::set_hook(hook);
    match header {
        Ok(Ok(header)) => Ok(header),
        Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
            bail!("its header is truncated")
        }
        // A syntax error goes on to quote the header over several lines.
        Ok(Err(error)) => {
            bail!("{}", error.to_string().split(": syntax").next().unwrap_or_default())
        }
        Err(_) => bail!("its shape is impossibly large"),
    }
}

fn convert<S: Deserialize, T, const PARTS: usize>(
    file: Source,
    parts: impl Fn(S) -> [T; PARTS],
) -> Result<Tensor<T>> {
    let sizes = |list: &[u64]| list.iter().map(|&size| size.try_into()).collect::<Result<_, _>>();
    let (shape, strides) = (sizes(file.shape())?, sizes(file.strides())?);
    let mut numbers = room_for(usize::try_from(file.len())? * PARTS)?;
    for element in file.data()? {
        numbers.extend(parts(element?));
    }
    Ok(Tensor { shape, strides, is_complex: PARTS == 2, numbers })
}

fn write<T: Pod>(tensor: &Tensor<T>, mut out: impl Write) -> Result<()> {
    let (letter, parts) = if tensor.is_complex { ('c', 2) } else { ('f', 1) };
    let dtype = format!("{}{letter}{}", Endianness::of_machine().to_str(), parts * size_of::<T>());
    let shape: Vec<u64> = tensor.shape.iter().map(|&len| len as u64).collect();
    let options = WriteOptions::new_header_only().dtype(DType::Plain(dtype.parse()?));
    options.shape(&shape).writer(&mut out).write_header_only()?;
    out.write_all(cast_slice(&tensor.numbers))?;
    Ok(out.flush()?)
}
