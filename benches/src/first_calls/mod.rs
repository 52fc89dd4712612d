//! How long a shape that is new takes: planned and run once, from host slices, with empty caches.

mod rocfft;
mod shapes;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use prismfft::internals::{self, Byte};
use prismfft::{Convolution, Device, Kernels, Mode, Transform};
use prismfft_check::check_with;

use crate::Clock;
use crate::measure::median_microseconds;
use crate::wall_time::{Times, new_process, timed};

/// The clips that come first and are not counted, since they compile the kernels that clips share.
const EARLIER_CLIPS: usize = 20;
/// The runs in one timing of a warm plan.
const REPETITIONS: u32 = 20;
/// The clips and the extents that are also timed warm. Each needs kernels of its own to compare with.
const WARM_SHAPES: usize = 12;
/// The rocFFT comparison times one plan after four of the same size, and must not find their code.
const NO_CACHES: [(&str, &str); 3] =
    [("PRISMFFT_KERNEL_CACHE", "off"), ("CUDA_CACHE_DISABLE", "1"), ("AMD_COMGR_CACHE", "0")];

/// Times the first call on new shapes, and what shared kernels cost once they are warm
#[derive(clap::Args)]
pub struct Options {
    /// auto, wgpu, wgpu:N, hip, hip:N or interpreter
    #[arg(long, env = "PRISMFFT_DEVICE", default_value = "auto")]
    device: String,
    /// How many shapes of each kind are timed
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..))]
    shapes: u16,
    /// Divides every size by this, for a slow device
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=100))]
    shrink: u16,
    /// Also times four plans in a row of this librocfft, on a hip device
    #[arg(long, value_name = "LIBRARY")]
    rocfft: Option<PathBuf>,
    /// Lists the warm times of every shape
    #[arg(long)]
    verbose: bool,
    #[arg(long, hide = true)]
    process: Option<Process>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Process {
    First,
    Later,
    Rocfft,
}

pub fn run(options: &Options) -> Result<()> {
    let Some(process) = options.process else {
        let caches = tempfile::tempdir()?;
        let processes =
            ["first", "later"].into_iter().chain(options.rocfft.iter().map(|_| "rocfft"));
        return processes.into_iter().try_for_each(|process| {
            let mut child = new_process(caches.path())?;
            child.envs(NO_CACHES.into_iter().filter(|_| process == "rocfft"));
            ensure!(
                child.args(["--process", process]).status()?.success(),
                "the {process} process failed"
            );
            Ok(())
        });
    };
    let (clock, device) = (Clock::hold(0), Device::open(&options.device)?);
    internals::target(&device).context("the CPU compiles nothing")?;
    let (count, shrink) = (options.shapes.into(), options.shrink.into());
    let report = |name: &str, transforms: &[Transform], uncounted: usize| -> Result<()> {
        let times = transforms.iter().map(|each| Ok((first_call(&device, each)?, name_of(each))));
        println!("{name:<26}{}", Times(times.collect::<Result<Vec<_>>>()?.split_off(uncounted)));
        Ok(())
    };
    let common = shapes::common(count, shrink);
    match (process, &options.rocfft) {
        (Process::Later, _) => return report("a common shape, run before", &common, 0),
        (Process::Rocfft, Some(library)) => {
            return rocfft::compare(library, &device, count, shrink);
        }
        _ => {}
    }

    println!("device: {}\nclock: {clock}\n{}", device.info(), Times::HEADER);
    let clips = shapes::clips(EARLIER_CLIPS + count, shrink);
    report("a clip of a new length", &clips, EARLIER_CLIPS)?;
    let (seen, extents) = shapes::extents(count, shrink);
    report("a new extent", &[&seen[..], &extents].concat(), seen.len())?;
    resize(&device)?;
    let few = count.min(WARM_SHAPES);
    let groups =
        [("clips", &clips[..few]), ("extents", &extents[..few]), ("common shapes", &common)];
    report("a common shape, cold", &common, 0)?;
    compare_warm(&device, &groups, options.verbose)
}

fn name_of(transform: &Transform) -> String {
    let axes = transform.get_axes().unwrap_or_default();
    format!("{} of {:?} over {axes:?}", transform.get_kind(), transform.get_shape())
}

/// The milliseconds to plan a transform as the one-call functions do, and to run it. Checks the result.
fn first_call(device: &Device, transform: &Transform) -> Result<f64> {
    let (transform, mut first) = (transform.clone().kernels(Kernels::Auto), None);
    let description = prismfft::bindings::Description::Transform(transform.clone().into());
    check_with(&transform, 0, |input, output| {
        let call = || internals::run_bytes(&*device.plan_and_cache(&description)?, input, output);
        timed(call).map(|((), milliseconds)| _ = first.get_or_insert(milliseconds))
    })
    .with_context(|| name_of(&transform))?;
    first.context("nothing ran")
}

/// Plans a bloom of 720p, and then one that is a pixel wider and a pixel lower.
fn resize(device: &Device) -> Result<()> {
    let plan = |height: usize, width: usize| {
        let bloom = Convolution::real([height, width, 3], [257, 257, 1]);
        timed(|| device.plan_convolution(&bloom.axes([0, 1]).mode(Mode::Same)))
    };
    let ((before, first), (after, second)) = (plan(720, 1280)?, plan(719, 1281)?);
    let [before, after] =
        [&before, &after].map(|plan| internals::program(internals::signal_plan(plan)));
    let outcome = if before == after { "the same kernels" } else { "OTHER KERNELS" };
    println!(
        "{:<26}{second:>8.2}  with {outcome}, after {first:.0} at first",
        "a resized convolution"
    );
    Ok(())
}

/// The time on the device of the kernels that the one-call functions take, over the specialised ones'.
fn compare_warm(device: &Device, groups: &[(&str, &[Transform])], verbose: bool) -> Result<()> {
    let time = |transform: &Transform, kernels| {
        let plan = device.plan(&transform.clone().kernels(kernels))?;
        // No element is larger than a complex f64.
        let zeros = |len: usize| device.upload::<Byte>(bytemuck::cast_slice(&vec![0u128; len]));
        let (input, mut output) = (zeros(plan.input_len())?, zeros(plan.output_len())?);
        median_microseconds(|| {
            Ok(internals::time(plan.device_call().input(&input).output(&mut output), REPETITIONS)?)
        })
    };
    let mean =
        |logarithms: &[f64]| (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
    let mut all = Vec::new();
    println!("warm, shared over specialised, geometric mean");
    for &(name, transforms) in groups {
        for transform in transforms {
            let (shared, own) =
                (time(transform, Kernels::Shared)?, time(transform, Kernels::Specialized)?);
            all.push((shared / own).ln());
            if verbose {
                println!("    {shared:>8.1} µs over {own:>8.1}  {}", name_of(transform));
            }
        }
        println!("  {name:<24}{:>8.2}", mean(&all[all.len() - transforms.len()..]));
    }
    println!("  {:<24}{:>8.2}", "all", mean(&all));
    Ok(())
}
