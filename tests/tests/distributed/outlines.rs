//! What plans exchange, and how much memory they hold.

use prismfft::Transform;
use prismfft::distributed::{Decomposition, Field, Place};

use crate::open;
use crate::threads::on_ranks;

fn slabs(shape: &[usize], axis: usize, count: usize) -> Field {
    Field::slabs(shape, axis, &Place::ranks(count)).unwrap()
}

fn pencils(shape: &[usize], count: usize) -> Field {
    Field::pencils(shape, [0, 1], &Place::ranks(count)).unwrap()
}

fn exchanged(case: &Decomposition) -> Vec<u64> {
    case.outline().unwrap().exchanged_bytes()
}

fn round_trip(transform: &Transform, field: Field) -> Decomposition {
    Decomposition::new(transform, field.clone(), field)
}

/// In an all-to-all among `team` devices, each keeps one part in `team`.
fn all_to_all(bytes: u64, team: u64) -> u64 {
    bytes / team * (team - 1)
}

#[test]
fn slabs_exchange_twice_and_once_if_transposed() {
    let (shape, once) = ([64; 3], all_to_all(8 << 18, 4));
    let (transform, field) = (Transform::fft(shape), slabs(&shape, 0, 4));
    assert_eq!(exchanged(&round_trip(&transform, field.clone())), [once; 2]);
    let transposed = Decomposition::transposed(&transform, field).unwrap();
    assert_eq!(*transposed.output(), slabs(&shape, 1, 4));
    assert_eq!(exchanged(&transposed), [once]);
    assert_eq!(exchanged(&transposed.inverse()), [once]);
}

#[test]
fn real_transforms_exchange_half_a_spectrum() {
    let forward = Decomposition::transposed(&Transform::rfft([64; 3]), slabs(&[64; 3], 0, 4));
    let (forward, once) = (forward.unwrap(), all_to_all(8 * 64 * 64 * 33, 4));
    assert_eq!(exchanged(&forward), [once]);
    assert_eq!(exchanged(&forward.inverse()), [once]);
}

#[test]
fn pencils_exchange_within_rows_and_then_within_columns() {
    let (shape, bytes) = ([32; 3], 8 << 15);
    let transposed =
        Decomposition::transposed(&Transform::fft(shape), pencils(&shape, 128)).unwrap();
    let mut exchanges = exchanged(&transposed);
    exchanges.sort();
    assert_eq!(exchanges, [all_to_all(bytes, 8), all_to_all(bytes, 16)]);
    assert_eq!(exchanged(&transposed.inverse()).iter().sum::<u64>(), exchanges.iter().sum::<u64>());
}

#[test]
fn pencils_become_slabs_where_that_saves_an_exchange() {
    let transposed = Decomposition::transposed(&Transform::fft([32; 3]), pencils(&[32; 3], 16));
    assert_eq!(exchanged(&transposed.unwrap()), [all_to_all(8 << 15, 16)]);
}

#[test]
fn a_split_batch_exchanges_nothing() {
    let transform = Transform::fft([10, 64, 64]).axes([1, 2]);
    assert_eq!(exchanged(&round_trip(&transform, slabs(&[10, 64, 64], 0, 4))), [0u64; 0]);
}

#[test]
fn an_outline_prints_its_steps_and_bytes() {
    let case = round_trip(&Transform::ifft([128; 3]), slabs(&[128; 3], 0, 4));
    let expected = "\
f32 ifft of [128, 128, 128] over axes [0, 1, 2], times 4.76837158203125e-7
  step 1: ifft over axes [1, 2] of 16777216 bytes, in 4 by 16 pieces of up to [2, 128, 128]
  exchange: 12582912 bytes, up to 3145728 for one device
  step 2: ifft over axes [0] of 16777216 bytes, in 4 by 16 pieces of up to [128, 2, 128]
  exchange: 12582912 bytes, up to 3145728 for one device";
    assert_eq!(case.outline().unwrap().to_string(), expected);
}

/// The most that a rank holds, its bricks included, in units of the largest brick.
fn shares_held(case: &Decomposition) -> f64 {
    let bricks = || case.input().bricks().iter().chain(case.output().bricks());
    let share = 8 * bricks().map(|brick| brick.count()).max().unwrap();
    let held = on_ranks(case.input().bricks().len(), |rank| {
        let plan = case.plan_across(rank, &open::<1>("cpu")).unwrap();
        plan.scratch_bytes()[0] + plan.host_bytes()
    });
    let own = if case.transform().get_in_place() { 1.0 } else { 2.0 };
    own + held.into_iter().max().unwrap() as f64 / share as f64
}

#[test]
fn thin_slabs_still_go_in_small_pieces() {
    let case =
        round_trip(&Transform::fft([8, 1024, 1024]).in_place(true), slabs(&[8, 1024, 1024], 0, 4));
    let held = shares_held(&case);
    assert!(held <= 2.5, "{held} shares for {}", case.outline().unwrap());
}

#[test]
fn a_rank_holds_its_bricks_one_work_array_and_some_pieces() {
    let fields = [
        ([256, 256, 256], slabs(&[256, 256, 256], 0, 4)),
        ([250, 255, 261], slabs(&[250, 255, 261], 0, 3)),
        ([256, 256, 256], pencils(&[256, 256, 256], 4)),
        ([2050, 2047, 3], pencils(&[2050, 2047, 3], 9)),
    ];
    for (shape, field) in fields {
        let transform = Transform::fft(shape);
        let transposed = Decomposition::transposed(&transform, field.clone()).unwrap();
        let in_place = round_trip(&transform.clone().in_place(true), field.clone());
        for case in [in_place, transposed, round_trip(&transform, field)] {
            // With one exchange the output is all the room that is needed, and in place it is the input.
            let arrays = if case.transform().get_in_place() || exchanged(&case).len() == 1 {
                2.0
            } else {
                3.0
            };
            let held = shares_held(&case);
            assert!(held <= arrays + 0.5, "{held} shares for {}", case.outline().unwrap());
        }
    }
}
