//! One run of the benchmark, from its options to its summary.

use std::iter::zip;
use std::num::NonZero;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use prismfft::{Device, Plan, Profile, internals};
use prismfft_plan::{Error, Problem};
use rayon::prelude::*;

use crate::Clock;
use crate::data::{Data, larger_buffer_bytes};
use crate::measure::{Job, Measurement};
use crate::neighbours::neighbours;
use crate::ours::Ours;
use crate::peer::{Peer, Vendor};
use crate::report::{Row, Summary, Table};
use crate::samples::Samples;
use crate::suite::{self, Case};

/// The input is held on the host too, so a mistyped batch must not exhaust the host's memory.
const MAX_BUFFER_BYTES: u128 = 4 << 30;

/// A peer promises less accuracy than we do. This far beyond our bound, its result is wrong.
pub const PEER_LENIENCY: f64 = 30.0;

#[derive(clap::Args)]
pub struct Options {
    /// Tab-separated cases: class, kind, precision, shape, batch. By default, the built-in suite
    #[arg(long, value_name = "FILE")]
    suite: Option<PathBuf>,
    /// auto, cpu, wgpu, wgpu:N, hip, hip:N or interpreter
    #[arg(long, env = "PRISMFFT_DEVICE", default_value = "auto")]
    device: String,
    /// Plans within the limits of webgpu, vulkan-nvidia, metal, hip-amd or hip-nvidia
    #[arg(long)]
    target: Option<Profile>,
    /// Writes a row of tab-separated values as each case finishes
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Runs only cases with this class, kind, precision or shape. Spaces mean "and" and commas
    /// "or": "prime,nd rfft". "bulk" names the classes of the overall mean
    #[arg(long, value_delimiter = ',')]
    filter: Vec<String>,
    /// Replaces every length by a random one of its kind, at about the same total size
    #[arg(long, value_name = "SEED")]
    neighbours: Option<u64>,
    /// Leaves out cuFFT and hipFFT
    #[arg(long)]
    no_peer: bool,
    /// The GPU, as CUDA or HIP numbers them, on which the peer runs and the clock is held
    #[arg(long, value_name = "N", default_value_t = 0)]
    peer_gpu: u16,
}

/// Runs the benchmark. A case that fails is reported and the rest go on; the run then fails too.
pub fn run(options: &Options) -> Result<()> {
    let mut cases = suite::select(suite::read(options.suite.as_deref())?, &options.filter)?;
    if let Some(seed) = options.neighbours {
        cases = neighbours(&cases, seed);
    }
    let table = options.out.as_deref().map(|path| Table::create(path, options.suite.as_deref()));
    let mut table = table.transpose()?;
    let clock = Clock::hold(options.peer_gpu);
    let device = Device::open(&options.device)?;
    println!("device: {}\nclock: {clock}", device.info());

    // Whatever keeps the host busy comes first, so that it disturbs no timing.
    let planner = options.target.map_or(device.clone(), |target| device.limited_to(target));
    let mut failures = Vec::new();
    let mut planned = Vec::new();
    for (case, outcome) in zip(&cases, plan_all(&planner, &cases)) {
        match outcome {
            Ok(outcome) => planned.push(outcome),
            Err(error) => failures.push(report_failure(case, &error)),
        }
    }
    let data = Data::new(planned.iter().map(|planned| &planned.problem));
    let jobs = prepare_all(&planned, &data);
    let mut ours = Ours::new(&device, data.longest())?;
    let mut peer = open_peer(options, &device, data.longest())?;

    let mut rows = Vec::new();
    let progress = progress("timing", jobs.len());
    for (job, planned) in zip(&jobs, &planned) {
        let mut fail = |error| failures.push(progress.suspend(|| report_failure(job.case, &error)));
        match measure(job, planned.planning, &mut ours, &clock) {
            Ok(mut row) => {
                let outcome = peer.as_mut().map_or(Ok(None), |peer| measure_peer(job, peer));
                row.peer = outcome.map_err(&mut fail).unwrap_or(None);
                progress.suspend(|| println!("{row}"));
                table.iter_mut().try_for_each(|table| table.append(&row))?;
                rows.push(row);
            }
            Err(error) => fail(error),
        }
        progress.inc(1);
    }
    drop(progress);
    print!("\n{}", Summary(&rows));
    ensure!(
        failures.is_empty(),
        "{} of {} cases failed:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
    Ok(())
}

fn report_failure(case: &Case, error: &anyhow::Error) -> String {
    let message = format!("{case}: {error:#}");
    println!("FAILED {message}");
    message
}

fn progress(what: &'static str, cases: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {elapsed}");
    ProgressBar::new(cases as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(what)
        .with_finish(ProgressFinish::AndClear)
}

struct Planned<'a> {
    case: &'a Case,
    problem: Problem,
    plan: Plan,
    planning: Duration,
}

/// Plans on half the cores, so that each plan's time is about what it would be alone. These are
/// plain threads: one of a pool's would start on another case while it waited for its own kernels.
fn plan_all<'a>(device: &Device, cases: &'a [Case]) -> Vec<Result<Planned<'a>>> {
    let threads = thread::available_parallelism().map_or(1, NonZero::get).div_ceil(2);
    let progress = progress("planning", cases.len());
    let plan_each = |share: &'a [Case]| {
        share.iter().map(|case| plan(device, case)).inspect(|_| progress.inc(1)).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        let shares = cases.chunks(cases.len().div_ceil(threads));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || plan_each(share))).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().expect("planning never panics"))
            .collect()
    })
}

fn plan<'a>(device: &Device, case: &'a Case) -> Result<Planned<'a>> {
    let problem = Problem::new(&case.transform())?;
    let bytes = larger_buffer_bytes(&problem) as u128;
    Error::check_limit("bytes in a benchmark's buffer", bytes, MAX_BUFFER_BYTES)?;
    let start = Instant::now();
    let plan = device.plan(&case.transform())?;
    Ok(Planned { case, problem, plan, planning: start.elapsed() })
}

fn prepare_all<'a>(planned: &'a [Planned], data: &'a Data) -> Vec<Job<'a>> {
    let progress = progress("computing references", planned.len());
    let prepare = |Planned { case, problem, plan, .. }: &'a Planned| {
        let input = data.input(problem);
        let samples = Samples::new(case, problem, input.bytes());
        progress.inc(1);
        Job { case, problem, input, samples, plan }
    };
    planned.par_iter().map(prepare).collect()
}

/// hipFFT for the HIP backend if it is there, else cuFFT, else none.
fn open_peer(options: &Options, device: &Device, bytes: usize) -> Result<Option<Peer>> {
    if options.no_peer {
        return Ok(None);
    }
    let amd = device.info().name().starts_with("hip").then_some(Vendor::Amd);
    let mut reasons = Vec::new();
    for vendor in amd.into_iter().chain([Vendor::Nvidia]) {
        match Peer::open(vendor, options.peer_gpu, bytes) {
            Ok(peer) => {
                println!("peer: {}", peer.describe()?);
                return Ok(Some(peer));
            }
            Err(error) => reasons.push(error.to_string()),
        }
    }
    println!("peer: none ({})", reasons.join("; "));
    Ok(None)
}

fn measure(job: &Job, planning: Duration, ours: &mut Ours, clock: &Clock) -> Result<Row> {
    let (measurement, copy_microseconds) = ours.measure(job)?;
    Ok(Row {
        case: job.case.clone(),
        megahertz: clock.megahertz(),
        ours: accept(measurement, prismfft_cpu::error_bound(job.problem))?,
        peer: None,
        copy_microseconds,
        planning,
        scratch_bytes: job.plan.scratch_bytes(),
        passes: internals::program(job.plan).map(|program| program.passes().count()),
    })
}

fn measure_peer(job: &Job, peer: &mut Peer) -> Result<Option<Measurement>> {
    let bound = PEER_LENIENCY * prismfft_cpu::error_bound(job.problem);
    let accepted =
        peer.measure(job).and_then(|found| found.map(|found| accept(found, bound)).transpose());
    accepted.context("the peer")
}

/// The time of a wrong result counts for nothing.
pub fn accept(measurement: Measurement, bound: f64) -> Result<Measurement> {
    let Measurement { microseconds, error } = measurement;
    ensure!(
        error <= bound,
        "the error is {error:.2e}, above {bound:.2e} (in {microseconds:.1} µs)"
    );
    Ok(measurement)
}
