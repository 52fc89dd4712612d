//! Times a sample of trials, while other threads compile the next ones.

use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use prismfft::internals::{self, Byte};
use prismfft::{Device, Plan};
use prismfft_bench::Clock;
use prismfft_bench::suite::{self, Case};
use prismfft_exec::Output;
use prismfft_plan::Machine;
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use rayon::prelude::*;

use crate::trials::{Trial, shared_trials, trials};

/// Room for the input or the output of any case.
const BUFFER_BYTES: usize = 1300 << 20;
/// Tilings are drawn from those that the model puts within this factor of its best.
const PLAUSIBLE: f64 = 1.25;
/// For each pass. More would leave less of the time for other passes.
const MOST_TILINGS: usize = 48;
/// The compiled plans that may wait to be timed. This bounds their memory.
const QUEUED_PLANS: usize = 64;
/// An interruption loses no more than this of the table: a few hundred rows.
const SAVE_EVERY_BYTES: usize = 32 << 10;

#[derive(clap::Args)]
pub struct Arguments {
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
    seconds: u16,
    /// How many factorisations into passes to try for each case.
    #[arg(long, default_value_t = 5)]
    cuts: usize,
    /// Times passes that share a launch, and not single ones.
    #[arg(long)]
    wavefronts: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut output_file = Output::new(&arguments.out, arguments.suite.as_deref().as_slice())?;
    let clock = Clock::hold(0);
    let device = Device::open(&arguments.device)?;
    let target = internals::target(&device).context("the CPU has no tilings")?;
    let cases = suite::select(suite::read(arguments.suite.as_deref())?, &arguments.filter)?;
    let mut random = SmallRng::seed_from_u64(0);
    let mut queue = Vec::new();
    let list = if arguments.wavefronts { shared_trials } else { trials };
    let listed: Vec<_> = cases.par_iter().map(|case| list(case, target, arguments.cuts)).collect();
    for (case, ranked) in cases.iter().zip(listed) {
        for ranked in ranked? {
            let drawn = draw(ranked, &target.machine, &mut random).into_iter().enumerate();
            // The tilings of a less promising factorisation come up less often.
            let pace =
                |trial: &Trial| if arguments.wavefronts { 1 } else { trial.factorisation + 1 };
            queue.extend(drawn.map(|(turn, trial)| (turn * pace(&trial), case, trial)));
        }
    }
    queue.sort_by_key(|&(turn, ..)| turn);

    let numbers: Vec<f32> = (0..BUFFER_BYTES / 4).map(|_| random.random::<f32>() - 0.5).collect();
    let input = device.upload::<Byte>(bytemuck::cast_slice(&numbers))?;
    let mut output = device.buffer(BUFFER_BYTES)?;
    let mut scratch = device.buffer(2 * BUFFER_BYTES)?;
    output.copy_from(&input)?;
    let mut microseconds = |case: &Case, plan: Plan| -> Result<f64> {
        let mut time = |repetitions| {
            let call = plan.device_call().output(&mut output).scratch(&mut scratch);
            let call = if plan.transform().get_in_place() { call } else { call.input(&input) };
            internals::time(call, repetitions)
        };
        let repetitions = case.repetitions().div_ceil(4);
        time(1)?;
        Ok(time(repetitions)?.min(time(repetitions)?).as_secs_f64() * 1e6)
    };
    let compile = |case: &Case, trial: &Trial| {
        let program = prismfft_kernel::lower(&trial.schedule, target)?;
        internals::plan_from(&device, &case.transform(), program)
    };

    let (mut out, mut saved_bytes) = (Vec::new(), 0);
    writeln!(out, "{}\tcut\tpass\ttiling\tus", suite::COLUMNS.join("\t"))?;
    let deadline = Instant::now() + Duration::from_secs(arguments.seconds.into());
    let (sender, compiled) = sync_channel(QUEUED_PLANS);
    std::thread::scope(|scope| {
        let in_time = queue.iter().take_while(|_| Instant::now() < deadline);
        scope.spawn(|| {
            in_time.par_bridge().try_for_each_with(sender, |sender, (_, case, trial)| {
                sender.send((*case, &trial.label, compile(case, trial))).ok()
            })
        });
        for (case, label, plan) in compiled {
            match plan.map_err(Into::into).and_then(|plan| microseconds(case, plan)) {
                Ok(us) => writeln!(out, "{}\t{label}\t{us:.2}", case.cells().join("\t"))?,
                Err(error) => eprintln!("{case} {label}: {error}"),
            }
            if out.len() >= saved_bytes + SAVE_EVERY_BYTES {
                output_file.save_more(&out, saved_bytes)?;
                saved_bytes = out.len();
            }
        }
        println!("{clock}");
        Ok(output_file.save_more(&out, saved_bytes)?)
    })
}

/// The model's best tiling and then other plausible tilings, mostly those that it ranks high: that is
/// where the choice is really made.
fn draw(mut ranked: Vec<Trial>, machine: &Machine, random: &mut SmallRng) -> Vec<Trial> {
    let best = ranked.first().map_or(0.0, |trial| trial.work.cycles(machine));
    ranked.retain(|trial| trial.work.cycles(machine) < PLAUSIBLE * best);
    let mut drawn = Vec::new();
    let mut reach = 0.0;
    while !ranked.is_empty() && drawn.len() < MOST_TILINGS {
        drawn.push(ranked.remove((reach * ranked.len() as f64) as usize));
        // The cube of a uniform number is mostly near 0, the top of the ranking.
        reach = random.random::<f64>().powi(3);
    }
    drawn
}
