//! Real ranks under Open MPI's `mpirun`, all on this machine, with lavapipe as their GPU.

use std::cell::Cell;
use std::process::Command;
use std::{env, thread};

use prismfft::distributed::{Brick, Decomposition, Field, Place, Transport};
use prismfft::{Device, Error, Transform};
use prismfft_mpi::mpi::topology::{Color, SimpleCommunicator};
use prismfft_mpi::mpi::traits::Communicator;
use prismfft_mpi::{Mpi, mpi};
use prismfft_tests::fields::{
    Counting, check, check_against_one_device, random_decomposition, usual_cases,
};

/// Runs the calling test again under `mpirun`, and calls `body` on each rank there.
fn on_ranks(ranks: usize, body: impl FnOnce(&SimpleCommunicator)) {
    if env::var_os("OMPI_COMM_WORLD_SIZE").is_some() {
        // A failed rank must not wait for the others in MPI_Finalize.
        std::panic::set_hook(Box::new(|failure| {
            eprintln!("{failure}");
            std::process::exit(1);
        }));
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
        return body(&universe.world());
    }
    let test = thread::current().name().expect("a test's thread has its name").to_owned();
    let mut mpirun =
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/mpirun-here"));
    mpirun.args(["-n", &ranks.to_string()]).arg(env::current_exe().unwrap());
    let output = mpirun.args([&test, "--exact", "--no-capture"]).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.success() && text.matches(" 1 passed").count() == ranks, "{text}");
}

fn check_transforms(ranks: usize) {
    on_ranks(ranks, |world| {
        let (connect, places) = (|| Mpi::new(world).unwrap(), Place::ranks(ranks));
        let [gpu, cpu] = ["wgpu", "cpu"].map(|name| [Device::open(name).unwrap()]);
        for case in usual_cases(&places) {
            check_against_one_device(&case, connect, &gpu);
        }
        (0..20).for_each(|seed| check(&random_decomposition(seed, &places), connect, &cpu));
    });
}

#[test]
fn one_rank() {
    check_transforms(1);
}

#[test]
fn two_ranks() {
    check_transforms(2);
}

#[test]
fn three_ranks() {
    check_transforms(3);
}

#[test]
fn four_ranks() {
    check_transforms(4);
}

#[test]
fn halves_of_a_communicator_each_send_the_least_that_slabs_can() {
    on_ranks(4, |world| {
        let half = world.split_by_color(Color::with_value(world.rank() % 2)).unwrap();
        let slabs = Field::slabs(&[32, 64], 0, &Place::ranks(2)).unwrap();
        let case = Decomposition::transposed(&Transform::fft([32, 64]), slabs).unwrap();
        let (sent, devices) = (Cell::new(0), [Device::open("cpu").unwrap()]);
        check(&case.piece_bytes(1024), || Counting(Mpi::new(&half).unwrap(), &sent), &devices);
        assert_eq!(sent.get(), 32 * 64 * 8 / 4);
    });
}

#[test]
fn errors_reach_every_rank() {
    on_ranks(3, |world| {
        let (rank, devices) = (world.rank() as usize, [Device::open("cpu").unwrap()]);
        let plan = |transform: Transform, rows, devices| {
            let own = Field::new([Brick::new([rows, 0..4], Place::new(rank, 0))]);
            let case = Decomposition::new(&transform, own.clone(), own);
            case.plan_across(Mpi::new(world).unwrap(), devices).unwrap_err()
        };
        let (fft, own) = (Transform::fft([3, 4]), rank..rank + 1);
        let overlap = plan(fft.clone(), 0..rank + 1, &devices);
        assert_eq!(overlap.to_string(), "the input bricks [0..1, 0..4] and [0..2, 0..4] overlap");
        let gap = plan(Transform::fft([4, 4]), own.clone(), &devices);
        assert!(matches!(gap, Error::BricksLeaveGap { missing: 4, .. }));
        let disagreement = plan(fft.clone().scale(rank.max(1) as f64), own.clone(), &devices);
        assert!(matches!(disagreement, Error::RanksDisagree { rank: 2, .. }));
        let no_device = plan(fft, own, &devices[..usize::from(rank != 1)]);
        assert!(matches!(no_device, Error::RankFailed { rank: 1, .. }));
    });
}

#[test]
fn a_message_over_2_gib_arrives_whole() {
    const LEN: usize = (2 << 30) + 12345;
    on_ranks(2, |world| {
        let (mut transport, mut message) = (Mpi::new(world).unwrap(), vec![0u8; LEN]);
        let marks = (0..LEN).step_by(1 << 24).chain([LEN - 1]).zip(1..=u8::MAX);
        if transport.rank() == 0 {
            marks.for_each(|(at, mark)| message[at] = mark);
            transport.exchange(&[(1, &message), (1, b"next")], &mut []).unwrap();
        } else {
            let mut next = [0; 4];
            transport.exchange(&[], &mut [(0, &mut message), (0, &mut next)]).unwrap();
            marks.for_each(|(at, mark)| assert_eq!(message[at], mark));
            assert_eq!(&next, b"next");
        }
    });
}

#[test]
fn a_transport_needs_mpi_to_be_running() {
    assert!(matches!(Mpi::new(&SimpleCommunicator::world()), Err(Error::Transport { .. })));
}
