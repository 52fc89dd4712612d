//! What the tests of distributed transforms share, with and without MPI.

mod checker;
mod counting;
mod random;

pub use checker::{check, check_against_one_device};
pub use counting::Counting;
use prismfft::distributed::{Decomposition, Field, Place};
use prismfft::{Precision, Transform};
pub use random::random_decomposition;

/// A few decompositions, for devices that compile slowly. No size divides evenly.
pub fn usual_cases(places: &[Place]) -> [Decomposition; 3] {
    let slabs = |shape: &[usize], axis, places| Field::slabs(shape, axis, places).unwrap();
    let pencils = Field::pencils(&[7, 10, 18], [0, 1], places).unwrap();
    let complex = Transform::fft([7, 10, 18]).in_place(true);
    let real = Transform::rfft([2, 25, 22]).axes([1, 2]).precision(Precision::F64);
    // The first place has no input and the last has no output, unless there is only one.
    let (first, last) = (&places[..places.len().max(2) - 1], &places[places.len().min(2) - 1..]);
    [
        Decomposition::new(&complex, pencils.clone(), pencils).piece_bytes(2048),
        Decomposition::transposed(&real, slabs(&[2, 25, 22], 1, places)).unwrap(),
        Decomposition::new(
            &Transform::irfft([35, 32]),
            slabs(&[35, 17], 0, last),
            slabs(&[35, 32], 0, first),
        ),
    ]
}
