//! What plans exchange, and how much memory they hold.

use prismfft::distributed::{Brick, Decomposition, Field, Place};
use prismfft::{Kind, Transform};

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

/// The most that a rank holds, its bricks included, in units of the largest complex brick.
fn shares_held(case: &Decomposition, device: &str) -> f64 {
    let (transform, bricks) = (case.transform(), case.input().bricks().len());
    let spectrum = if transform.get_kind() == Kind::Irfft { case.input() } else { case.output() };
    let share = 8 * spectrum.bricks().iter().map(Brick::count).max().unwrap();
    let held = on_ranks(bricks, |rank| {
        let plan = case.plan_across(rank, &open::<1>(device)).unwrap();
        plan.scratch_bytes()[0] + plan.host_bytes()
    });
    let own = if transform.get_in_place() { 1.0 } else { 2.0 };
    own + held.into_iter().max().unwrap() as f64 / share as f64
}

/// Eight bricks, of which none holds a whole axis.
fn octants(shape: &[usize]) -> Field {
    let half = |len: usize, upper: bool| if upper { len / 2..len } else { 0..len / 2 };
    let ranges = |rank: usize| [0, 1, 2].map(|axis| half(shape[axis], rank >> axis & 1 == 1));
    Field::new((0..8).map(|rank| Brick::new(ranges(rank), Place::new(rank, 0))))
}

fn holds_under_three_shares(shape: &[usize], field: impl Fn(&[usize]) -> Field) {
    for (kind, in_place) in
        [Kind::Fft, Kind::Rfft].into_iter().flat_map(|k| [(k, false), (k, true)])
    {
        let transform = Transform::new(kind, shape.to_vec());
        let output = field(&transform.output_shape().unwrap());
        let transform = transform.in_place(in_place);
        let returning = Decomposition::new(&transform, field(shape), output);
        let transposed = Decomposition::transposed(&transform, field(shape)).unwrap();
        for case in [returning.inverse(), returning, transposed.inverse(), transposed] {
            let (held, most) = (shares_held(&case, "cpu"), if in_place { 2.4 } else { 3.0 });
            assert!(held <= most, "{held} shares for {}", case.outline().unwrap());
        }
    }
}

#[test]
fn slabs_hold_under_three_shares() {
    holds_under_three_shares(&[250, 255, 261], |shape| slabs(shape, 0, 3));
    holds_under_three_shares(&[256, 256, 256], |shape| slabs(shape, 1, 4));
    holds_under_three_shares(&[4095, 4096], |shape| slabs(shape, 0, 4));
}

#[test]
fn thin_slabs_hold_under_three_shares() {
    holds_under_three_shares(&[8, 2048, 1024], |shape| slabs(shape, 0, 4));
}

#[test]
fn other_bricks_hold_under_three_shares() {
    holds_under_three_shares(&[256, 256, 256], |shape| pencils(shape, 4));
    holds_under_three_shares(&[1025, 1023, 70], |shape| pencils(shape, 9));
    holds_under_three_shares(&[320, 320, 320], octants);
}

/// Unlike the CPU, kernels may need scratch of their own.
#[test]
fn kernels_hold_under_three_shares() {
    let (shape, bins) = ([4, 2048, 1024], [4, 2048, 513]);
    let batch = Transform::rfft(shape).axes([1, 2]);
    let real = Decomposition::new(&batch, slabs(&shape, 2, 4), slabs(&bins, 0, 4));
    let cube = round_trip(&Transform::fft([128; 3]), slabs(&[128; 3], 0, 4));
    for case in [real.inverse(), real, cube] {
        let held = shares_held(&case, "interpreter");
        assert!(held <= 3.0, "{held} shares for {}", case.outline().unwrap());
    }
}

#[test]
fn one_exchange_needs_only_the_output_and_some_pieces() {
    let fields = [
        ([256, 256, 256], slabs(&[256, 256, 256], 0, 4)),
        ([250, 255, 261], slabs(&[250, 255, 261], 0, 3)),
        ([256, 256, 256], pencils(&[256, 256, 256], 4)),
    ];
    for (shape, field) in fields {
        let case = Decomposition::transposed(&Transform::fft(shape), field).unwrap();
        let held = shares_held(&case, "cpu");
        assert!(held <= 2.5, "{held} shares for {}", case.outline().unwrap());
    }
}

/// Nine ranks cannot share three planes evenly, so the bricks in between are larger.
#[test]
fn a_short_axis_holds_under_three_shares() {
    let (transform, field) = (Transform::fft([2050, 2047, 3]), pencils(&[2050, 2047, 3], 9));
    let transposed = Decomposition::transposed(&transform, field.clone()).unwrap();
    let in_place = round_trip(&transform.clone().in_place(true), field.clone());
    for case in [in_place, transposed, round_trip(&transform, field)] {
        let has_room = case.transform().get_in_place() || exchanged(&case).len() == 1;
        let held = shares_held(&case, "cpu");
        assert!(
            held <= if has_room { 2.5 } else { 3.0 },
            "{held} shares for {}",
            case.outline().unwrap()
        );
    }
}
