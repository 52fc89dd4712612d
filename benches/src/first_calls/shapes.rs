//! The shapes whose first calls are timed. They are the same in every run.

use prismfft::{Kind, Transform, TrigType};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Recordings of 1 to 30 seconds at 16 kHz.
pub fn clips(count: usize, shrink: usize) -> Vec<Transform> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut clip = || Transform::rfft([random.random_range(16_000..=480_000) / shrink]).axes([0]);
    (0..count).map(|_| clip()).collect()
}

/// A shape for each place that an untransformed extent can have, and then others that differ there.
pub fn extents(count: usize, shrink: usize) -> (Vec<Transform>, Vec<Transform>) {
    let places: [fn(usize) -> Transform; 4] = [
        |n| Transform::fft([256, n]).axes([0]),
        |n| Transform::fft([n, 256]).axes([1]),
        |n| Transform::rfft([n % 7 + 1, 400, n / 4 + 2]).axes([1]),
        |n| Transform::fft([32, n / 4 + 2, 32]).axes([0, 2]),
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let others =
        places.iter().cycle().map(|shape| shape(random.random_range(16..2000) / shrink + 2));
    (places.map(|shape| shape(2000 / shrink + 2)).into(), others.take(count).collect())
}

/// Shapes of speech, images and volumes, each of which needs kernels of its own.
pub fn common(count: usize, shrink: usize) -> Vec<Transform> {
    // Each is a kind, a shape with its batch first, and the number of transformed axes.
    let all: [(Kind, &[usize], usize); 11] = [
        (Kind::Rfft, &[3000, 400], 1),
        (Kind::Fft, &[500, 1024], 1),
        (Kind::Fft, &[100, 1000], 1),
        (Kind::Irfft, &[200, 2048], 1),
        (Kind::Fft, &[8, 65536], 1),
        (Kind::Fft, &[50, 4093], 1),
        (Kind::Rfft, &[2, 44100], 1),
        (Kind::Fft, &[1, 512, 512], 2),
        (Kind::Rfft, &[1, 720, 1280], 2),
        (Kind::Dct(TrigType::II), &[1, 512, 512], 2),
        (Kind::Fft, &[1, 64, 64, 64], 3),
    ];
    let transform = |(kind, shape, axes): (Kind, &[usize], usize)| {
        Transform::new(kind, shape.iter().map(|len| len.div_ceil(shrink))).axes(1..=axes as isize)
    };
    all.into_iter().take(count).map(transform).collect()
}
