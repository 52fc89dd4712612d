//! `prismfft tune` and `prismfft tuning`

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use prismfft::tuning::{Effort, Report, Tuner, Tuning};
use prismfft::{Device, Transform, internals};
use prismfft_exec::Output;
use prismfft_plan::Problem;

use crate::arguments::{ArrayOptions, DeviceOptions, TransformOptions};
use crate::parsers::{List, one_of};

#[derive(clap::Args)]
#[command(mut_arg("tuning", |unused| unused.hide(true).conflicts_with("output")))]
pub struct Options {
    #[command(flatten)]
    transform: TransformOptions,
    /// The shapes, batch included, such as 64x1080x1920. For rfft and irfft, those of the real array
    #[arg(required = true)]
    shapes: Vec<List<usize>>,
    /// The tuning file that gets the results. What it has for other transforms stays
    #[arg(short, long, value_name = "FILE", env = "PRISMFFT_TUNING")]
    output: PathBuf,
    #[command(flatten)]
    arrays: ArrayOptions,
    /// For each shape: 16 candidates in 5 s, 64 in 30 s, or 512 in 5 minutes
    #[arg(long, default_value = "normal", value_parser = one_of([
        ("quick", Effort::Quick),
        ("normal", Effort::Normal),
        ("thorough", Effort::Thorough),
    ]))]
    effort: Effort,
    /// The time for each shape, in place of the effort's
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    budget: Option<Duration>,
    #[command(flatten)]
    device: DeviceOptions,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

/// Tunes each shape, and saves its result before it starts on the next.
pub fn tune(options: &Options, out: &mut impl Write) -> Result<()> {
    let describe = |List(shape): &List<usize>| {
        let transform = options.arrays.transform(&options.transform, shape)?;
        Problem::new(&transform)?;
        Ok(transform)
    };
    let transforms: Vec<Transform> = options.shapes.iter().map(describe).collect::<Result<_>>()?;
    let path = &options.output;
    ensure!(!Output::is_stream(path), "{} is not a regular file", path.display());
    let device = options.device.open()?;
    ensure!(internals::target(&device).is_some(), "{} has nothing to tune", device.info());
    // Saving nothing finds a file that cannot take the results before any time is spent on them.
    Tuning::new().save(path)?;
    eprintln!("device: {}", device.info());
    for transform in &transforms {
        let shape =
            transform.get_shape().iter().map(usize::to_string).collect::<Vec<_>>().join("x");
        let name = format!("{} {shape}", transform.get_kind());
        let report = tune_one(options, &device, transform).with_context(|| name.clone())?;
        report.tuning().save(path)?;
        writeln!(out, "{name}: {report}")?;
    }
    Ok(())
}

fn tune_one(options: &Options, device: &Device, transform: &Transform) -> Result<Report> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {elapsed} {msg}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let tuner = Tuner::new(options.effort).progress(|report| {
        bar.set_length(report.candidates() as u64);
        bar.set_position(report.tried() as u64);
        bar.set_message(format!("gain so far {:.2}", report.gain()));
        ControlFlow::Continue(())
    });
    let tuner = match options.budget {
        Some(budget) => tuner.budget(budget),
        None => tuner,
    };
    Ok(device.tune(transform, tuner)?)
}

#[derive(clap::Subcommand)]
pub enum Files {
    /// Lists the results in a tuning file
    List { file: PathBuf },
    /// Merges tuning files into one. For the same device and transform, the last file's result wins
    Merge {
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// The file that gets the results, besides those that it has
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
}

pub fn manage(command: &Files, out: &mut impl Write) -> Result<()> {
    match command {
        Files::List { file } => {
            let mut heading = None;
            for entry in Tuning::load(file)?.list() {
                let device = entry.device();
                if heading.replace(device) != Some(device) {
                    writeln!(out, "{}", printable(device))?;
                }
                let gain = entry.gain().map_or("-".to_owned(), |gain| format!("{gain:.2}"));
                writeln!(out, "{gain:>6}  {}", printable(entry.transform()))?;
            }
        }
        Files::Merge { files, output } => {
            let mut all = Tuning::new();
            for file in files {
                all.merge(&Tuning::load(file)?);
            }
            all.save(output)?;
        }
    }
    Ok(())
}

/// Replaces control characters, so that a file cannot send escape sequences to the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
