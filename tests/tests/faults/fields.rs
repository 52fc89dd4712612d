//! Any distributed or streamed transform gives the right answer or a typed error.

use prismfft::distributed::{Brick, Decomposition, Field, OneProcess, Place, StreamedPlan};
use prismfft::internals::Byte;
use prismfft::{Error, Precision, Transform};
use prismfft_check::check_with;
use prismfft_plan::Problem;

use crate::draw::Draw;
use crate::{for_each_seed, open, with_memory_cap};

/// Fewer elements take too many runs to pool their error, and more too long for one.
const CHECKED: std::ops::RangeInclusive<usize> = 32..=5000;

fn transform(draw: &mut Draw) -> Transform {
    let can_be_checked = |transform: &Transform| {
        Problem::new(transform).is_ok_and(|problem| {
            let is_divisible = problem.shape.len() > 1 && problem.precision != Precision::F16;
            is_divisible && CHECKED.contains(&problem.output.count())
        })
    };
    draw.sensible(Draw::plain_transform, can_be_checked)
}

fn field(draw: &mut Draw, shape: &[usize], places: &[Place]) -> Field {
    let axes = [(); 2].map(|()| draw.up_to(shape.len().max(1) - 1)).map(|axis| draw.size(axis));
    let even =
        Field::pencils(shape, axes, places).or_else(|_| Field::slabs(shape, axes[0], places));
    let whole = || Field::new([Brick::new(shape.iter().map(|&len| 0..len), Place::default())]);
    let even = even.unwrap_or_else(|_| whole());
    let spoil = |brick: &Brick| match draw.up_to(15) {
        _ if !draw.is_absurd => brick.clone(),
        0 => {
            let ranges = brick.ranges().iter().map(|at| draw.size(at.start)..draw.size(at.end));
            Brick::new(ranges.collect::<Vec<_>>(), brick.place())
        }
        1 => Brick::new(brick.ranges().to_vec(), Place::new(draw.size(0), draw.size(1))),
        2 => {
            let shape: Vec<usize> = brick.ranges().iter().map(|range| range.len()).collect();
            brick.clone().with_layout(draw.layout(&shape))
        }
        _ => brick.clone(),
    };
    Field::new(even.bricks().iter().map(spoil))
}

/// Gaps and overlaps in a layout are beyond the checker.
fn is_packed(field: &Field) -> bool {
    field.bricks().iter().all(|brick| brick.layout().get_strides().is_none())
        && field.bricks().iter().all(|brick| brick.layout().get_offset() < 1000)
}

#[test]
fn decompositions() {
    for_each_seed(600, |draw| {
        let (transform, places) = (transform(draw), Place::devices(1 + draw.up_to(2)));
        let problem = Problem::new(&transform.clone().in_place(false)).ok();
        let [input, output] = match &problem {
            Some(problem) => [&problem.input.shape[..], &problem.output.shape],
            None => [transform.get_shape(); 2],
        };
        let input = field(draw, input, &places);
        let case = match draw.one_in(3) {
            true => Decomposition::transposed(&transform, input),
            false => Ok(Decomposition::new(&transform, input, field(draw, output, &places))),
        };
        let Ok(case) = case else { return false };
        let count = problem.map_or(0, |problem| problem.output.count());
        // Millions of pieces are within the limit, and only slow.
        let bytes = if count <= 5000 { draw.size(2000) } else { draw.pick(&[0, usize::MAX]) };
        let case = case.piece_bytes(bytes);
        println!("{case:?}");
        let (outline, devices) = (case.outline(), [(); 3].map(|()| open("cpu")));
        let Ok(plan) = case.plan(&devices) else { return false };
        assert_eq!(plan.outline().to_string(), outline.unwrap().to_string());
        let is_checked =
            CHECKED.contains(&count) && [case.input(), case.output()].map(is_packed) == [true; 2];
        if is_checked {
            prismfft_tests::fields::check(&case, || OneProcess, &devices);
        }
        is_checked
    });
}

#[test]
fn streaming() {
    for_each_seed(450, |draw| {
        let transform = transform(draw);
        let limits =
            if draw.absurdly(3) { &[0, 400][..] } else { &[8000, 8000, 50_000, usize::MAX] };
        let count = if draw.absurdly(9) { 0 } else { draw.pick(&[1, 1, 1, 1, 1, 2, 2, 3]) };
        let (limit, devices) = (draw.pick(limits), Vec::from_iter((0..count).map(|_| open("cpu"))));
        println!("{transform:?} within {limit} on {} devices", devices.len());
        let Ok(mut plan) = StreamedPlan::new(&transform, &devices, limit) else { return false };
        let is_checked = CHECKED.contains(&Problem::new(&transform).unwrap().output.count());
        let run = |input: &[&[u8]], output: &mut [&mut [u8]]| {
            let output: &mut [Byte] = bytemuck::cast_slice_mut(output[0]);
            match input {
                [] => plan.run_in_place(output),
                _ => plan.run::<Byte, _>(bytemuck::cast_slice(input[0]), output),
            }
        };
        is_checked && check_with(&transform, 1, run).map(|_| true).unwrap()
    });
}

#[test]
fn too_many_bricks_or_pieces_are_refused_within_1_gib() {
    with_memory_cap(1 << 30, || {
        let rows = Transform::fft([1 << 40, 2]).axes([1]);
        let on = |places| {
            let slabs = Field::slabs(rows.get_shape(), 0, &Place::ranks(places)).unwrap();
            Decomposition::new(&rows, slabs.clone(), slabs)
        };
        let refusals = [
            (on(65_537).outline().err(), "bricks in a field"),
            (on(2).piece_bytes(16).outline().err(), "pieces in one step"),
            (StreamedPlan::new(&rows, &[open("cpu")], 64).err(), "pieces in one step"),
        ];
        for (error, limit) in refusals {
            assert!(matches!(error, Some(Error::Limit { what, .. }) if what == limit), "{error:?}");
        }
    });
}
