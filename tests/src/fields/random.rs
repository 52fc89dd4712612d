//! Decompositions drawn at random from everything that prismfft accepts.

use std::ops::Range;

use prismfft::distributed::{Brick, Decomposition, Field, Place};
use prismfft::{Layout, Norm, Precision, Transform};
use prismfft_plan::Problem;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::{IndexedRandom, IteratorRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

type Ranges = Vec<Range<usize>>;

/// The decomposition of this seed: any kind, axes, fields, layouts and size of piece.
pub fn random_decomposition(seed: u64, places: &[Place]) -> Decomposition {
    let random = &mut Random::seed_from_u64(seed);
    let pool = if random.random_ratio(4, 5) { 4 } else { usize::MAX };
    let kind = prismfft_check::kinds().take(pool).choose(random).unwrap();
    let (rank, longest) =
        *[(1, 300), (2, 40), (2, 40), (3, 13), (3, 13), (4, 7)].choose(random).unwrap();
    let shortest = if pool == 4 { 1 } else { 2 };
    let shape: Vec<usize> = (0..rank).map(|_| random.random_range(shortest..=longest)).collect();
    let mut axes = shuffled(random, rank);
    axes.truncate(random.random_range(1..=rank + 2));
    let transform = Transform::new(kind, shape)
        .axes(axes.into_iter().map(|axis| axis as isize))
        .precision(*[Precision::F32, Precision::F64].choose(random).unwrap())
        .norm(*[Norm::Backward, Norm::Ortho, Norm::Forward].choose(random).unwrap())
        .scale(*[1.0, -0.3].choose(random).unwrap())
        .in_place(random.random_ratio(1, 3));
    let problem = Problem::new(&transform.clone().in_place(false)).unwrap();

    let owners = |random: &mut Random| match random.random_range(0..3) {
        0 => (0..random.random_range(1..=6)).map(|_| *places.choose(random).unwrap()).collect(),
        _ => places.to_vec(),
    };
    let first = owners(random);
    let second = if transform.get_in_place() { first.clone() } else { owners(random) };
    let input = field(random, &problem.input.shape, &first);
    let same_shape = problem.input.shape == problem.output.shape;
    let decomposition = match random.random_range(0..4) {
        0 => Decomposition::transposed(&transform, input).unwrap(),
        1 if same_shape => Decomposition::new(&transform, input.clone(), input),
        _ => Decomposition::new(&transform, input, field(random, &problem.output.shape, &second)),
    };
    decomposition.piece_bytes(*[300, 1000, 4000, 1 << 20].choose(random).unwrap())
}

fn shuffled(random: &mut Random, len: usize) -> Vec<usize> {
    let mut numbers: Vec<usize> = (0..len).collect();
    numbers.shuffle(random);
    numbers
}

fn field(random: &mut Random, shape: &[usize], owners: &[Place]) -> Field {
    let bricks = match (random.random_range(0..3), &shuffled(random, shape.len())[..]) {
        (0, &[axis, ..]) => Field::slabs(shape, axis, owners).unwrap(),
        (1, &[first, second, ..]) => Field::pencils(shape, [first, second], owners).unwrap(),
        _ => {
            let boxes = irregular(random, shape, owners.len()).into_iter();
            Field::new(boxes.zip(owners).map(|(ranges, &place)| Brick::new(ranges, place)))
        }
    };
    let laid_out = |brick: &Brick| brick.clone().with_layout(layout(random, brick.ranges()));
    Field::new(bricks.bricks().iter().map(laid_out))
}

/// Cuts some box in two, again and again.
fn irregular(random: &mut Random, shape: &[usize], count: usize) -> Vec<Ranges> {
    let mut boxes: Vec<Ranges> = vec![shape.iter().map(|&len| 0..len).collect()];
    while boxes.len() < count {
        let (chosen, axis) =
            (random.random_range(0..boxes.len()), random.random_range(0..shape.len()));
        let mut rest = boxes[chosen].clone();
        let cut = random.random_range(rest[axis].start..=rest[axis].end);
        (boxes[chosen][axis].end, rest[axis].start) = (cut, cut);
        boxes.push(rest);
    }
    boxes
}

fn layout(random: &mut Random, ranges: &[Range<usize>]) -> Layout {
    let offset = *[0, 0, 1, 3].choose(random).unwrap();
    if random.random_ratio(2, 3) {
        return Layout::packed().offset(offset);
    }
    let (mut strides, mut stride) = (vec![0; ranges.len()], 1);
    for axis in shuffled(random, ranges.len()) {
        strides[axis] = stride;
        stride *= ranges[axis].len() + usize::from(random.random_ratio(1, 3));
    }
    Layout::strided(strides).offset(offset)
}
