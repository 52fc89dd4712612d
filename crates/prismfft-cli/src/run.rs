//! `prismfft run`

use std::iter::zip;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use prismfft::{Error, Kind, Norm, Plan, Transform, TrigType, internals};
use prismfft_exec::Output;
use prismfft_plan::{Conversions, Problem};

use crate::arguments::{DeviceOptions, OutputOptions, TransformOptions};
use crate::npy::{self, Contents};
use crate::parsers::{List, one_of};
use crate::tensor::{Float, Tensor};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    transform: TransformOptions,
    /// The array to transform
    #[arg(value_name = "IN.npy")]
    input: PathBuf,
    #[command(flatten)]
    result: OutputOptions,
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
    device: DeviceOptions,
}

/// Transforms one file into another.
pub fn run(options: &Options) -> Result<()> {
    let output = options.result.output(&options.device)?;
    match npy::load(&options.input, options.result.precision)? {
        Contents::Single(input) => transform_and_save(options, input, output),
        Contents::Double(input) => transform_and_save(options, input, output),
    }
}

fn transform_and_save<T: Float>(
    options: &Options,
    mut input: Tensor<T>,
    mut output: Output,
) -> Result<()> {
    let mut kind = options.transform.kind()?;
    let (mut axes, mut shape) = axes_and_shape(options, kind, &input.shape)?;
    ensure!(
        !(kind == Kind::Rfft && input.is_complex),
        "rfft needs real data, but this is complex: use fft"
    );
    if axes.is_empty() && matches!(kind, Kind::Fft | Kind::Ifft) {
        // With no axes SciPy's fftn returns real data as real. A DCT over no axes is such a copy.
        kind = Kind::Dct(TrigType::II);
    }
    // A DCT or DST treats real and imaginary parts separately.
    let by_parts = input.is_complex && !kind.has_complex_input();
    if by_parts {
        input.split_parts();
        shape.push(2);
    }
    let describe = |kind, axes: &[usize], norm| {
        let axes = axes.iter().map(|&axis| axis as isize);
        Transform::new(kind, shape.clone()).axes(axes).precision(T::PRECISION).norm(norm)
    };
    let mut transform = describe(kind, &axes, options.norm);
    if matches!(kind, Kind::Fft | Kind::Ifft) && !input.is_complex {
        // A complex transform would round X[k] and X[-k] differently. So half is computed, along the
        // innermost axis, and mirrored. The inverse is the conjugate, with the opposite scaling.
        axes.sort_unstable();
        let norm = match (kind, options.norm) {
            (Kind::Ifft, Norm::Backward) => Norm::Forward,
            (Kind::Ifft, Norm::Forward) => Norm::Backward,
            (_, norm) => norm,
        };
        let conjugates_output = kind == Kind::Ifft;
        let conversions = Conversions { mirrors: true, conjugates_output, ..Default::default() };
        transform = describe(Kind::Rfft, &axes, norm).conversions(conversions);
    }
    let (mut result, plan) = compute(options, &transform, input)?;
    if by_parts {
        result.join_parts();
    }
    npy::save(&mut output, &result)?;
    eprintln!("device: {}", plan.device().info());
    Ok(())
}

fn compute<T: Float>(
    options: &Options,
    transform: &Transform,
    input: Tensor<T>,
) -> Result<(Tensor<T>, Plan)> {
    let problem = Problem::new(transform)?;
    let plan = options.device.open()?.plan(transform).map_err(OutputOptions::explain)?;
    let (input, mut result) =
        (input.fitted_to(&problem.input)?, Tensor::<T>::zeros(&problem.output)?);
    internals::run_bytes(
        &plan,
        &[cast_slice(&input.numbers)],
        &mut [cast_slice_mut(&mut result.numbers)],
    )?;
    Ok((result, plan))
}

/// SciPy's reading of `axes` and `s`. The axes count from the start, and the shape is the
/// transform's: for `irfft`, that of the result.
fn axes_and_shape(
    options: &Options,
    kind: Kind,
    input_shape: &[usize],
) -> Result<(Vec<usize>, Vec<usize>)> {
    let rank = input_shape.len();
    let lengths = options.shape.as_ref().map(|List(lengths)| lengths);
    let count = lengths.map_or(rank, Vec::len);
    let axes: Vec<usize> = match &options.transform.axes {
        Some(List(axes)) => {
            axes.iter().map(|&axis| absolute_axis(axis, rank)).collect::<Result<_, _>>()?
        }
        None => {
            ensure!(count <= rank, "--shape has {count} lengths, but the array has rank {rank}");
            (rank - count..rank).collect()
        }
    };
    let mut shape = input_shape.to_vec();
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
        shape[axis] = if input_shape[axis] > 1 {
            (input_shape[axis] - 1).saturating_mul(2)
        } else {
            input_shape[axis]
        };
    }
    Ok((axes, shape))
}

fn absolute_axis(axis: isize, rank: usize) -> Result<usize, Error> {
    let index = if axis < 0 { rank.checked_add_signed(axis) } else { Some(axis as usize) };
    index.filter(|&index| index < rank).ok_or(Error::AxisOutOfRange { axis, rank })
}
