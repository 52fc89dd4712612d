//! Times many tilings of each pass of a suite, beside the work that the cost model counts for them.
//!
//! `scripts/fit-cost-model` fits the model's constants to the output.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use clap::Parser;
use prismfft::internals::{self, Byte};
use prismfft::{Device, Plan, Transform};
use prismfft_bench::{Clock, suite};
use prismfft_plan::{Choices, Problem, Schedule, Search, Target, Work};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rayon::prelude::*;

/// Room for the input, the output or the scratch of any case.
const BUFFER_BYTES: usize = 1300 << 20;
/// Tilings are drawn from those that the model puts within this factor of its best.
const PLAUSIBLE: f64 = 1.35;

#[derive(Parser)]
#[command(about = "Times many tilings of each pass, for fitting the cost model")]
struct Arguments {
    /// The cases, as for prismfft-bench.
    #[arg(long)]
    suite: Option<PathBuf>,
    /// Only these classes or cases.
    #[arg(long, value_delimiter = ',')]
    filter: Vec<String>,
    /// The device to time.
    #[arg(long, default_value = "wgpu")]
    device: String,
    /// Where to write one row for each tiling.
    #[arg(long)]
    out: PathBuf,
    /// Stops after this long. Every pass gets one tiling before any gets another.
    #[arg(long, default_value_t = 120)]
    seconds: u64,
    /// How many ways to cut each case into passes.
    #[arg(long, default_value_t = 3)]
    cuts: usize,
    /// A folder for each kernel's Vulkan pipeline cache, which holds its machine code.
    #[arg(long)]
    pipeline_caches: Option<PathBuf>,
}

/// One pass with one tiling, as a schedule of its own.
struct Trial {
    /// Its place in the order of timing.
    round: usize,
    label: String,
    transform: Transform,
    repetitions: u32,
    schedule: Schedule,
    work: Work,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let clock = Clock::hold(0);
    let device = Device::open(&arguments.device)?;
    let target = internals::target(&device).context("the CPU has no tilings")?;
    let cases = suite::select(suite::read(arguments.suite.as_deref())?, &arguments.filter)?;
    let per_case = cases.par_iter().map(|case| trials(case, target, arguments.cuts));
    let mut trials: Vec<Trial> =
        per_case.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    trials.sort_by_key(|trial| trial.round);

    let mut random = SmallRng::seed_from_u64(0);
    let numbers: Vec<f32> = (0..BUFFER_BYTES / 4).map(|_| random.random::<f32>() - 0.5).collect();
    let input = device.upload::<Byte>(bytemuck::cast_slice(&numbers))?;
    let (mut output, mut scratch) =
        (device.buffer(BUFFER_BYTES)?, device.buffer(2 * BUFFER_BYTES)?);
    output.copy_from(&input)?;

    let mut out = BufWriter::new(File::create(&arguments.out)?);
    writeln!(out, "trial\tcase\tcut\tpass\ttiling\tus\tcompile_ms\tmodel_cycles\twork")?;
    let deadline = Instant::now() + Duration::from_secs(arguments.seconds);
    let (sender, compiled) = sync_channel(64);
    std::thread::scope(|scope| {
        let in_time = trials.iter().enumerate().take_while(|_| Instant::now() < deadline);
        scope.spawn(|| {
            in_time.par_bridge().try_for_each_with(sender, |sender, (number, trial)| {
                let cache =
                    arguments.pipeline_caches.as_ref().map(|dir| dir.join(number.to_string()));
                sender.send((number, trial, compile(&device, target, trial, cache))).ok()
            })
        });
        for (number, trial, outcome) in compiled {
            let timed = outcome.and_then(|(plan, compile_time): (Plan, Duration)| {
                let mut time = |repetitions| {
                    let call =
                        plan.device_call().input(&input).output(&mut output).scratch(&mut scratch);
                    internals::time(call, repetitions)
                };
                time(1)?;
                Ok((time(trial.repetitions)?.min(time(trial.repetitions)?), compile_time))
            });
            let Trial { label, work, .. } = trial;
            match timed {
                Ok((time, compile_time)) => {
                    let (us, ms) = (time.as_secs_f64() * 1e6, compile_time.as_millis());
                    let cycles = work.cycles(&target.machine);
                    writeln!(out, "{number}\t{label}\t{us:.2}\t{ms}\t{cycles:.0}\t{work:?}")?;
                }
                Err(error) => eprintln!("{label}: {error}"),
            }
        }
        println!("{clock}");
        Ok(out.flush()?)
    })
}

fn compile(
    device: &Device,
    target: &Target,
    trial: &Trial,
    cache: Option<PathBuf>,
) -> Result<(Plan, Duration)> {
    let program = prismfft_kernel::lower(&trial.schedule, target)?;
    let start = Instant::now();
    let plan = internals::plan_from(device, &trial.transform, program)?;
    let elapsed = start.elapsed();
    if let Some(path) = cache {
        std::fs::write(path, internals::pipeline_cache(&plan)?)?;
    }
    Ok((plan, elapsed))
}

/// For each pass, the model's favourite and then plausible tilings in random order.
fn trials(case: &suite::Case, target: &Target, cuts: usize) -> Result<Vec<Trial>> {
    const MOST_TILINGS: usize = 64;
    let transform = case.transform();
    let search = Search::new(&Problem::new(&transform)?, target, &Choices::default())?;
    let mut random = SmallRng::seed_from_u64(0);
    let (mut trials, mut seen) = (Vec::new(), HashSet::new());
    for (cut, outline) in search.outlines()?.into_iter().take(cuts).enumerate() {
        for (number, pass) in outline.passes.iter().enumerate() {
            let mut tilings = search.tilings(pass);
            let cycles = |work: &Work| work.cycles(&target.machine);
            let Some(best) = tilings.first().map(|(_, work)| cycles(work)) else { continue };
            tilings.retain(|(_, work)| cycles(work) < PLAUSIBLE * best);
            // Weighting by rank spends most trials where the choice is really made.
            let ranks: Vec<usize> = (1..tilings.len()).collect();
            let drawn = ranks
                .sample_weighted(&mut random, MOST_TILINGS, |&rank| 1.0 / (rank as f64 + 4.0))?;
            let mut drawn: Vec<usize> = drawn.copied().collect();
            rand::seq::SliceRandom::shuffle(&mut drawn[..], &mut random);
            for (round, rank) in [0].into_iter().chain(drawn).enumerate() {
                let (pass, work) = tilings[rank].clone();
                if seen.insert(format!("{pass:?}")) {
                    trials.push(Trial {
                        // A case of one pass has no other trials to learn from.
                        round: round * outline.passes.len().min(2) * (cut + 2),
                        label: format!(
                            "{case}\t{cut}\t{number}/{}\t{pass}; {:?}",
                            outline.passes.len(),
                            pass.tiling.exchange
                        ),
                        transform: transform.clone(),
                        repetitions: case.repetitions().div_ceil(4),
                        schedule: Schedule { passes: vec![pass], ..outline.clone() },
                        work,
                    });
                }
            }
        }
    }
    Ok(trials)
}
