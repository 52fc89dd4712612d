//! Solves ∇²u = f in a periodic cube, on slabs across the ranks, and checks the solution.
//!
//! ```sh
//! cargo build --release -p prismfft-mpi --example poisson_mpi
//! mpirun -n 4 target/release/examples/poisson_mpi 128
//! ```

use std::f64::consts::TAU;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use prismfft::distributed::{Brick, Decomposition, Field, Place};
use prismfft::{Complex32, Device, Transform};
use prismfft_mpi::mpi::collective::SystemOperation;
use prismfft_mpi::mpi::traits::{Communicator, CommunicatorCollectives};
use prismfft_mpi::{Mpi, mpi};

/// The relative error of a single-precision solution on a grid that is fine enough.
const TOLERANCE: f64 = 1e-5;

/// Solves a Poisson equation across MPI ranks. PRISMFFT_DEVICE chooses each rank's device.
#[derive(Parser)]
struct Arguments {
    /// The points along each side of the cube.
    #[arg(default_value_t = 64)]
    points: usize,
}

fn main() -> Result<()> {
    let Arguments { points } = Arguments::parse();
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).context("MPI did not start")?;
    let world = universe.world();
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let devices = [Device::auto()?];

    // The spectrum stays transposed, so each direction exchanges once.
    let slabs = Field::slabs(&[points; 3], 0, &Place::ranks(ranks))?;
    let decomposition = Decomposition::transposed(&Transform::rfft([points; 3]), slabs)?;
    let mut forward = decomposition.plan_across(Mpi::new(&world)?, &devices)?;
    let mut backward = decomposition.inverse().plan_across(Mpi::new(&world)?, &devices)?;
    let cells = &decomposition.input().bricks()[rank];
    let waves = &decomposition.output().bricks()[rank];

    let exact = |cell: [usize; 3]| solution(cell.map(|index| TAU * index as f64 / points as f64));
    let source: Vec<f32> = indices(cells).map(|cell| exact(cell).1 as f32).collect();
    let mut field = [devices[0].upload(&source)?];
    drop(source);
    let mut spectrum = [devices[0].buffer::<Complex32>(waves.count())?];
    forward.run(&field, &mut spectrum)?;

    // The Laplacian multiplies the wave k by -|k|². The solution's mean is taken to be 0.
    let mut amplitudes = spectrum[0].download()?;
    for (amplitude, wave) in amplitudes.iter_mut().zip(indices(waves)) {
        let squared: usize = wave.iter().map(|&k| k.min(points - k).pow(2)).sum();
        *amplitude *= if squared == 0 { 0.0 } else { -1.0 / squared as f32 };
    }
    spectrum[0].upload(&amplitudes)?;
    drop(amplitudes);
    backward.run(&spectrum, &mut field)?;

    let (mut own, mut sums) = ([0.0; 2], [0.0f64; 2]);
    for (found, (u, _)) in field[0].download()?.into_iter().zip(indices(cells).map(exact)) {
        own = [own[0] + (f64::from(found) - u).powi(2), own[1] + u * u];
    }
    world.all_reduce_into(&own[..], &mut sums[..], SystemOperation::sum());
    let error = (sums[0] / sums[1]).sqrt();
    if rank == 0 {
        println!("{forward}");
        println!("{points}^3 points, {ranks} ranks: the relative error is {error:.2e}");
    }
    ensure!(error <= TOLERANCE, "the error is above {TOLERANCE:e}");
    Ok(())
}

/// u = exp(sin x + cos z) sin 2y, and its Laplacian.
fn solution([x, y, z]: [f64; 3]) -> (f64, f64) {
    let u = (x.sin() + z.cos()).exp() * (2.0 * y).sin();
    (u, u * (x.cos().powi(2) - x.sin() - 4.0 + z.sin().powi(2) - z.cos()))
}

/// The global indices of a packed brick's elements, in the order of its buffer.
fn indices(brick: &Brick) -> impl Iterator<Item = [usize; 3]> {
    let range = |axis: usize| brick.ranges()[axis].clone();
    range(0).flat_map(move |x| range(1).flat_map(move |y| range(2).map(move |z| [x, y, z])))
}
