//! How long a plan takes to make: cold, cached, and without the driver's part.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use prismfft::{Device, Kind, Profile, Transform, internals};
use prismfft_kernel::ir::Space;
use prismfft_kernel::print::wgsl;
use prismfft_plan::{Choices, Problem, Target};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::suite::{self, Case};
use crate::wall_time::{Times, new_process, timed};

/// Our own share is timed for lengths up to this.
const LONGEST: usize = 65536;

/// The points in the batch of each length, so that it is planned as bulk work and not as one item.
const BATCH_POINTS: usize = 1 << 22;

/// Times planning: with empty caches, with full ones, and prismfft's own share of it
#[derive(clap::Args)]
pub struct Options {
    /// auto, wgpu, wgpu:N, hip, hip:N or interpreter
    #[arg(long, env = "PRISMFFT_DEVICE", default_value = "auto")]
    device: String,
    /// The cases to plan. By default, the built-in suite
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// Plans only these cases, as for the main benchmark
    #[arg(long, value_delimiter = ',')]
    filter: Vec<String>,
    /// How many random lengths our own share is timed on
    #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u16).range(1..))]
    lengths: u16,
    /// Times only our own share, for a built-in target. Needs no GPU
    #[arg(long, value_name = "TARGET")]
    only_own_share: Option<Profile>,
    /// Prints each case's two times, for the process that started this one.
    #[arg(long, hide = true)]
    child: bool,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(profile) = options.only_own_share {
        return own_share(&profile.into(), options.lengths);
    }
    let cases = suite::select(suite::read(options.suite.as_deref())?, &options.filter)?;
    let device = Device::open(&options.device)?;
    if options.child {
        return plan_each_twice(&device, &cases);
    }
    let target = internals::target(&device).context("the CPU compiles nothing")?;
    println!("device: {}", device.info());
    let caches = tempfile::tempdir()?;
    let [cold, in_memory] = in_new_process(&cases, caches.path())?;
    let [on_disk, _] = in_new_process(&cases, caches.path())?;
    println!("{} cases, one at a time\n{}", cases.len(), Times::HEADER);
    println!("{:<26}{cold}", "cold: empty disk caches");
    println!("{:<26}{on_disk}", "cached on disk");
    println!("{:<26}{in_memory}\n", "cached in memory");
    own_share(target, options.lengths)
}

fn in_new_process(cases: &[Case], caches: &Path) -> Result<[Times; 2]> {
    let output = new_process(caches)?.arg("--child").output()?;
    ensure!(output.status.success(), "planning failed");
    let mut times = [Times::default(), Times::default()];
    for (case, line) in cases.iter().zip(String::from_utf8(output.stdout)?.lines()) {
        for (times, milliseconds) in times.iter_mut().zip(line.split('\t')) {
            times.0.push((milliseconds.parse()?, case.to_string()));
        }
    }
    Ok(times)
}

fn plan_each_twice(device: &Device, cases: &[Case]) -> Result<()> {
    for case in cases {
        let plan = || timed(|| device.plan(&case.transform())).with_context(|| case.to_string());
        let ((_kept, first), (_, second)) = (plan()?, plan()?);
        println!("{first}\t{second}");
    }
    Ok(())
}

/// Everything before the driver's work, for lengths spread evenly over the octaves.
fn own_share(target: &Target, lengths: u16) -> Result<()> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut steps = ["scheduling", "lowering", "printing WGSL", "tables", "our own share"]
        .map(|name| (name, Times::default()));
    for kind in [Kind::Fft, Kind::Rfft].into_iter().cycle().take(lengths.into()) {
        let len = (LONGEST as f64).powf(random.random_range(0.1..=1.0)).round() as usize;
        let problem = Problem::new(&Transform::new(kind, [BATCH_POINTS / len, len]).axes([1]))?;
        let times = own_steps(&problem, target)?;
        for ((_, step), time) in steps.iter_mut().zip(times.into_iter().chain([times.iter().sum()]))
        {
            step.0.push((time, format!("{kind} {len}")));
        }
    }
    println!("{lengths} random lengths to {LONGEST}\n{}", Times::HEADER);
    steps.iter().for_each(|(name, times)| println!("{name:<26}{times}"));
    Ok(())
}

fn own_steps(problem: &Problem, target: &Target) -> Result<[f64; 4]> {
    let (schedule, scheduling) =
        timed(|| prismfft_plan::schedule(&problem.graph, target, &Choices::default()))?;
    let (program, lowering) = timed(|| prismfft_kernel::lower(&schedule, target))?;
    let kernels = || program.dispatches.iter().map(|dispatch| &dispatch.kernel);
    let (_, printing) = timed(|| {
        Ok(kernels().map(|kernel| wgsl::source(kernel, Default::default())).collect::<Vec<_>>())
    })?;
    let (_, tables) = timed(|| {
        let memories = kernels().flat_map(|kernel| &kernel.memories);
        let contents = memories.filter_map(|memory| match &memory.space {
            Space::Tables(tables) => Some(prismfft_kernel::table_bytes(tables, memory.scalar)),
            _ => None,
        });
        Ok(contents.collect::<Vec<_>>())
    })?;
    Ok([scheduling, lowering, printing, tables])
}
