//! `prismfft run`

use std::iter::zip;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use prismfft::{Error, Kind, Norm, Precision, Transform, TrigType, internals};
use prismfft_plan::Problem;

use crate::arguments::{List, What, Where, one_of};
use crate::npy::{self, Contents};
use crate::tensor::Tensor;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    what: What,
    /// The array to transform
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    /// Where to save the result
    #[arg(short, long, value_name = "OUT.npy")]
    output: PathBuf,
    /// Crops or pads the transformed axes to these lengths, such as 512,512. -1 keeps a length
    #[arg(long, allow_hyphen_values = true)]
    shape: Option<List<isize>>,
    /// Which direction is divided by the number of points
    #[arg(long, default_value = "backward", value_parser = one_of([
        ("backward", Norm::Backward),
        ("ortho", Norm::Ortho),
        ("forward", Norm::Forward),
        ("none", Norm::None),
    ]))]
    norm: Norm,
    #[command(flatten)]
    device: Where,
}

/// Transforms one file into another.
pub fn run(options: &Options) -> Result<()> {
    match npy::load(&options.input)? {
        Contents::Single(input) => transform_and_save(options, input, Precision::F32),
        Contents::Double(input) => transform_and_save(options, input, Precision::F64),
    }
}

fn transform_and_save<T: Pod>(
    options: &Options,
    mut input: Tensor<T>,
    precision: Precision,
) -> Result<()> {
    let mut kind = options.what.kind()?;
    let (axes, mut shape) = axes_and_shape(options, kind, &input.shape)?;
    ensure!(
        !(kind == Kind::Rfft && input.is_complex),
        "rfft needs real data, but this is complex: use fft"
    );
    if axes.is_empty() && matches!(kind, Kind::Fft | Kind::Ifft) {
        // With no axes SciPy leaves even real data as it is, and so does any real-to-real kind.
        kind = Kind::Dct(TrigType::II);
    }
    // A DCT or DST treats real and imaginary parts separately.
    let by_parts = input.is_complex && !kind.has_complex_input();
    if by_parts {
        input.split_parts();
        shape.push(2);
    }
    let transform = Transform::new(kind, shape).axes(axes).precision(precision).norm(options.norm);
    let problem = Problem::new(&transform)?;
    let plan = options.device.open()?.plan(&transform)?;

    let (input, mut output) =
        (input.fitted_to(&problem.input)?, Tensor::<T>::zeros(&problem.output)?);
    internals::run_bytes(
        &plan,
        &[cast_slice(&input.numbers)],
        &mut [cast_slice_mut(&mut output.numbers)],
    )?;
    if by_parts {
        output.join_parts();
    }
    npy::save(&options.output, &output)?;
    eprintln!("device: {}", plan.device().info());
    Ok(())
}

/// SciPy's reading of `axes` and `s`. The axes count from the start, and the shape is the
/// transform's: for `irfft`, that of the result.
fn axes_and_shape(
    options: &Options,
    kind: Kind,
    held: &[usize],
) -> Result<(Vec<isize>, Vec<usize>)> {
    let rank = held.len();
    let lengths = options.shape.as_ref().map(|List(lengths)| lengths);
    let count = lengths.map_or(rank, Vec::len);
    let axes: Vec<usize> = match &options.what.axes {
        Some(List(axes)) => {
            axes.iter().map(|&axis| from_the_start(axis, rank)).collect::<Result<_, _>>()?
        }
        None => {
            ensure!(count <= rank, "--shape has {count} lengths, but the array has rank {rank}");
            (rank - count..rank).collect()
        }
    };
    let mut shape = held.to_vec();
    if let Some(lengths) = lengths {
        ensure!(
            count == axes.len(),
            "--shape and --axes must be equally long, not {count} and {}",
            axes.len()
        );
        for (&axis, &len) in zip(&axes, lengths).filter(|&(_, &len)| len != -1) {
            shape[axis] = len
                .try_into()
                .ok()
                .with_context(|| format!("--shape has the negative length {len}"))?;
        }
    } else if let (Kind::Irfft, Some(&axis)) = (kind, axes.last()) {
        // The length is taken to be even, except that a single bin gives a single point.
        shape[axis] = if held[axis] > 1 { (held[axis] - 1).saturating_mul(2) } else { held[axis] };
    }
    Ok((axes.into_iter().map(|axis| axis as isize).collect(), shape))
}

fn from_the_start(axis: isize, rank: usize) -> Result<usize, Error> {
    let index = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) };
    index.filter(|&index| index < rank).ok_or(Error::AxisOutOfRange { axis, rank })
}
