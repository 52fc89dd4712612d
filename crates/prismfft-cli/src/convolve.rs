//! `prismfft convolve`

use std::path::PathBuf;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use prismfft::internals::Byte;
use prismfft::{Convolution, Kind, Mode, Precision, Transform, TrigType};
use prismfft_exec::Output;
use prismfft_plan::{Array, Problem};

use crate::arguments::{DeviceOptions, OutputOptions};
use crate::npy::{self, Contents};
use crate::parsers::{List, one_of};
use crate::tensor::{Float, Tensor, try_with_capacity};

#[derive(clap::Args)]
pub struct Options {
    /// The signal
    #[arg(value_name = "A.npy")]
    signal: PathBuf,
    /// The filter, of the same rank
    #[arg(value_name = "B.npy")]
    filter: PathBuf,
    #[command(flatten)]
    result: OutputOptions,
    /// Which part of the result
    #[arg(long, default_value = "full", value_parser = one_of([
        ("full", Mode::Full),
        ("same", Mode::Same),
        ("valid", Mode::Valid),
        ("circular", Mode::Circular),
    ]))]
    mode: Mode,
    /// The axes to convolve, such as 0,-1. The others are broadcast. By default, all
    #[arg(long, allow_hyphen_values = true)]
    axes: Option<List<isize>>,
    /// Correlates: reverses and conjugates the filter
    #[arg(long)]
    correlate: bool,
    #[command(flatten)]
    device: DeviceOptions,
}

/// Convolves two files into a third.
pub fn run(options: &Options) -> Result<()> {
    let output = options.result.output(&options.device)?;
    let load = |path| npy::load(path, options.result.precision);
    match (load(&options.signal)?, load(&options.filter)?) {
        (Contents::Single(a), Contents::Single(b)) => convolve_and_save(options, a, b, output),
        (a, b) => convolve_and_save(options, in_double(a)?, in_double(b)?, output),
    }
}

fn in_double(contents: Contents) -> Result<Tensor<f64>> {
    match contents {
        Contents::Double(tensor) => Ok(tensor),
        Contents::Single(Tensor { shape, strides, is_complex, numbers: single }) => {
            let mut numbers = try_with_capacity(single.len())?;
            numbers.extend(single.into_iter().map(f64::from));
            Ok(Tensor { shape, strides, is_complex, numbers })
        }
    }
}

fn convolve_and_save<T: Float>(
    options: &Options,
    mut signal: Tensor<T>,
    mut filter: Tensor<T>,
    mut output: Output,
) -> Result<()> {
    let (device, precision) = (options.device.open()?, T::PRECISION);
    let same_rank = signal.shape.len() == filter.shape.len();
    if same_rank && (signal.numbers.is_empty() || filter.numbers.is_empty()) {
        // This is SciPy's answer, whatever the shapes and types.
        return match options.result.precision {
            Some(Precision::F32) => npy::save(&mut output, &empty_array::<f32>()?),
            _ => npy::save(&mut output, &empty_array::<f64>()?),
        };
    }
    let are_scalars = same_rank && signal.shape.is_empty();
    for tensor in [&mut signal, &mut filter].into_iter().filter(|_| are_scalars) {
        (tensor.shape, tensor.strides) = (vec![1], vec![1]);
    }
    let complex = signal.is_complex || filter.is_complex;
    let describe = |signal: &Tensor<T>, filter: &Tensor<T>| {
        let new = if complex { Convolution::complex } else { Convolution::real };
        let plain = new(signal.shape.clone(), filter.shape.clone());
        let whole = plain.mode(options.mode).correlate(options.correlate).precision(precision);
        options.axes.iter().fold(whole, |whole, List(axes)| whole.axes(axes.clone()))
    };
    let shape = describe(&signal, &filter).output_shape()?;
    // Overlap-save cuts only the signal into blocks, so the longer array should be the signal.
    let commutes = matches!(options.mode, Mode::Full | Mode::Valid) && !options.correlate;
    if commutes && signal.numbers.len() < filter.numbers.len() {
        std::mem::swap(&mut signal, &mut filter);
    }
    let plan =
        device.plan_convolution(&describe(&signal, &filter)).map_err(OutputOptions::explain)?;

    let pack = |tensor: Tensor<T>| {
        let array = packed(&tensor.shape, complex, precision)?;
        tensor.fitted_to(&array)
    };
    let plan = plan.with_filter::<Byte>(cast_slice(&pack(filter)?.numbers))?;
    let mut result = Tensor::<T>::zeros(&packed(&shape, complex, precision)?)?;
    plan.run::<Byte>(cast_slice(&pack(signal)?.numbers), cast_slice_mut(&mut result.numbers))?;
    if are_scalars {
        result.shape.clear();
    }
    npy::save(&mut output, &result)?;
    eprintln!("device: {}", plan.device().info());
    Ok(())
}

fn empty_array<T: Float>() -> Result<Tensor<T>> {
    Tensor::zeros(&packed(&[0], false, T::PRECISION)?)
}

/// A row-major array with no gaps.
fn packed(shape: &[usize], complex: bool, precision: Precision) -> Result<Array> {
    // Over no axes, a DCT describes any real array.
    let kind = if complex { Kind::Fft } else { Kind::Dct(TrigType::II) };
    Ok(Problem::new(&Transform::new(kind, shape.to_vec()).axes([]).precision(precision))?.input)
}
