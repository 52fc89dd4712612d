//! Results on several devices and ranks.

use std::cell::Cell;

use prismfft::distributed::{Brick, Decomposition, Field, OneProcess, Place, Transport};
use prismfft::{Complex32, Device, Transform, internals};
use prismfft_plan::{Limits, Profile, Target};
use prismfft_tests::fields::{
    Counting, check, check_against_one_device, random_decomposition, usual_cases,
};
use prismfft_tests::hip::StandIn;

use crate::open;
use crate::threads::on_ranks;

/// Rank 0 has two devices, rank 1 none, and the other two one each.
fn check_random(device: &str, seeds: std::ops::Range<u64>) {
    let places = [(0, 0), (2, 0), (0, 1), (3, 0)].map(|(rank, device)| Place::new(rank, device));
    on_ranks(4, |rank| {
        let devices = &open::<2>(device)[..[2, 0, 1, 1][rank.rank()]];
        seeds
            .clone()
            .for_each(|seed| check(&random_decomposition(seed, &places), || rank, devices));
    });
}

#[test]
fn random_decompositions_on_the_cpu() {
    check_random("cpu", 0..400);
}

#[test]
fn random_decompositions_in_the_interpreter() {
    check_random("interpreter", 1000..1040);
}

fn check_two(devices: &[Device; 2]) {
    for case in usual_cases(&Place::devices(2)) {
        check_against_one_device(&case, || OneProcess, devices);
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn two_wgpu_devices() {
    check_two(&open("wgpu"));
}

#[cfg(feature = "full-tests")]
#[test]
fn two_hip_devices() {
    StandIn::build(6).load_as_rocm();
    check_two(&["hip:0", "hip:1"].map(|name| Device::open(name).unwrap()));
}

#[test]
fn grids_of_many_ranks_send_what_the_outline_says() {
    // Too short for slabs, so these go through pencils and borrow the output's memory.
    for (count, shape) in [(6, [5, 4, 5]), (9, [7, 8, 7]), (12, [4, 5, 6])] {
        let pencils = Field::pencils(&shape, [0, 1], &Place::ranks(count)).unwrap();
        for in_place in [false, true] {
            let transform = Transform::fft(shape).in_place(in_place);
            let case = Decomposition::new(&transform, pencils.clone(), pencils.clone());
            let sent = on_ranks(count, |rank| {
                let sent = Cell::new(0);
                check(&case, || Counting(rank, &sent), &open::<1>("cpu"));
                sent.get()
            });
            let runs = 1024_u64.div_ceil(shape.iter().product::<usize>() as u64);
            let planned: u64 = case.outline().unwrap().exchanged_bytes().iter().sum();
            assert_eq!(sent.iter().sum::<u64>(), runs * planned);
        }
    }
}

#[test]
fn bricks_larger_than_a_binding() {
    let limits = Limits { binding_bytes: 16 << 10, ..Target::from(Profile::WebGpu).limits };
    let devices = open::<2>("interpreter").map(|device| internals::limited_to(&device, &limits));
    let slabs = Field::slabs(&[32, 32, 12], 0, &Place::devices(2)).unwrap();
    let case = Decomposition::new(&Transform::fft([32, 32, 12]), slabs.clone(), slabs);
    check(&case.piece_bytes(12 << 10), || OneProcess, &devices);
}

#[test]
fn a_rank_may_list_only_its_own_bricks() {
    let firsts = on_ranks(3, |rank| {
        let (devices, own) = (open::<1>("cpu"), rank.rank());
        let rows = Field::new([Brick::new([2 * own..2 * own + 2, 0..4], Place::new(own, 0))]);
        let case = Decomposition::new(&Transform::fft([6, 4]).in_place(true), rows.clone(), rows);
        let mut data = [devices[0].upload(&[Complex32::ONE; 8]).unwrap()];
        case.plan_across(rank, &devices).unwrap().run_in_place(&mut data).unwrap();
        data[0].download().unwrap()[0].re
    });
    assert_eq!(firsts, [24.0, 0.0, 0.0]);
}

#[test]
fn an_empty_batch_does_nothing() {
    let devices = open::<2>("interpreter");
    let slabs = Field::slabs(&[0, 8, 8], 1, &Place::devices(2)).unwrap();
    let case = Decomposition::new(&Transform::fft([0, 8, 8]).axes([1, 2]), slabs.clone(), slabs);
    let empty = || devices.each_ref().map(|device| device.buffer::<Complex32>(0).unwrap());
    let mut plan = case.plan(&devices).unwrap();
    assert_eq!(plan.run(&empty(), &mut empty()), Ok(()));
    assert_eq!(plan.scratch_bytes(), [0, 0]);
}

#[test]
fn an_array_of_the_highest_rank() {
    let shape: Vec<usize> = [1; 62].into_iter().chain([32, 32]).collect();
    let slabs = Field::slabs(&shape, 62, &Place::devices(2)).unwrap();
    let case = Decomposition::new(&Transform::fft(shape), slabs.clone(), slabs);
    check(&case.piece_bytes(512), || OneProcess, &open::<2>("cpu"));
}

#[test]
fn hundreds_of_bricks_on_one_device() {
    let [rows, columns] =
        [0, 1].map(|axis| Field::slabs(&[256, 256], axis, &[Place::default(); 256]).unwrap());
    let case = Decomposition::new(&Transform::fft([256, 256]), rows, columns);
    check(&case, || OneProcess, &open::<1>("cpu"));
}
