//! Measures a complex transform of a cube on slabs: its time, the bytes that the ranks really send,
//! and their peak memory as Linux counts it.
//!
//! A GPU's memory is not in that count. On lavapipe or the `cpu` device, everything is.

use std::cell::Cell;
use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Parser;
use prismfft::distributed::{Decomposition, Field, Place};
use prismfft::{Complex32, Device, Transform};
use prismfft_mpi::mpi::collective::SystemOperation;
use prismfft_mpi::mpi::traits::{Communicator, CommunicatorCollectives};
use prismfft_mpi::{Mpi, mpi};
use prismfft_tests::fields::Counting;

/// Measures a distributed transform. PRISMFFT_DEVICE chooses each rank's device.
#[derive(Parser)]
struct Arguments {
    /// The points along each side of the cube.
    #[arg(default_value_t = 512)]
    points: usize,
    /// Write the result over the input.
    #[arg(long)]
    in_place: bool,
    /// Leave the result transposed.
    #[arg(long)]
    transposed: bool,
}

fn main() -> Result<()> {
    let Arguments { points, in_place, transposed } = Arguments::parse();
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).context("MPI did not start")?;
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let devices = [Device::auto()?];

    let transform = Transform::fft([points; 3]).in_place(in_place);
    let slabs = Field::slabs(&[points; 3], 0, &Place::ranks(ranks))?;
    let decomposition = match transposed {
        true => Decomposition::transposed(&transform, slabs)?,
        false => Decomposition::new(&transform, slabs.clone(), slabs),
    };
    let fields = [decomposition.input(), decomposition.output()];
    let len = fields[0].bricks()[rank].count().max(fields[1].bricks()[rank].count());

    let (idle, sent) = (resident_bytes("VmRSS:")?, Cell::new(0));
    // The host's copy of the data is gone before the second brick exists, so it is not the peak.
    let data = [devices[0].upload(&vec![Complex32::ZERO; len])?];
    let (input, mut output) = match in_place {
        true => (None, data),
        false => (Some(data), [devices[0].buffer(len)?]),
    };
    let mut plan = decomposition.plan_across(Counting(Mpi::new(&world)?, &sent), &devices)?;
    let mut run = || match &input {
        Some(input) => plan.run(input, &mut output),
        None => plan.run_in_place(&mut output),
    };
    run()?;
    sent.set(0);
    let start = Instant::now();
    run()?;
    let seconds = start.elapsed().as_secs_f64();

    let combine = |own: u64, operation: SystemOperation| {
        let mut all = 0u64;
        world.all_reduce_into(&own, &mut all, operation);
        all as f64
    };
    let peak = combine(resident_bytes("VmHWM:")? - idle, SystemOperation::max());
    let sent = combine(sent.get(), SystemOperation::sum());
    if rank == 0 {
        let share = (points.pow(3) * size_of::<Complex32>()) as f64 / ranks as f64;
        let least = share * (ranks - 1) as f64 * if transposed { 1.0 } else { 2.0 };
        println!("{plan}\non {}: {seconds:.3} s", devices[0].info());
        println!("sent: {sent} bytes, where even slabs need {least}");
        println!("peak memory: {:.2} times a rank's share of {share} bytes", peak / share);
    }
    Ok(())
}

fn resident_bytes(key: &str) -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let value = status.lines().find_map(|line| line.strip_prefix(key)?.strip_suffix("kB"));
    Ok(value.with_context(|| format!("Linux reports no {key}"))?.trim().parse::<u64>()? << 10)
}
