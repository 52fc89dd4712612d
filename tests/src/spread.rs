//! Cases that between them reach every algorithm.

use prismfft::{Kind, Load, Precision, Sample, Store, Transform};
use prismfft_check::batched;
use prismfft_plan::{Choices, PrimeAlgorithm};

/// Uses this algorithm for every large prime that it can take.
pub fn forcing(algorithm: PrimeAlgorithm) -> Choices {
    // A padded length that fits in a tile would take one pass after all.
    let spread = algorithm == PrimeAlgorithm::MultiPassBluestein;
    let tiles = if spread { with_small_tiles() } else { Choices::default() };
    Choices { primes: Some(algorithm), ..tiles }
}

/// Makes hundreds of points take two passes and thousands take three.
pub fn with_small_tiles() -> Choices {
    Choices { max_tile_points: Some(64), ..Choices::default() }
}

/// The cost model's own choice, and then each algorithm forced.
pub fn all_choices() -> [Choices; 5] {
    use PrimeAlgorithm::{Bluestein, MultiPassBluestein, Rader};
    let [a, b, c] = [Rader, Bluestein, MultiPassBluestein].map(forcing);
    [Choices::default(), a, b, c, with_small_tiles()]
}

/// A length along rows, in place along rows, and down columns.
pub fn placements(kind: Kind, len: usize) -> [Transform; 3] {
    let rows = batched(kind, len);
    let columns = Transform::new(kind, [len, rows.get_shape()[0]]).axes([0]);
    [rows.clone(), rows.in_place(true), columns]
}

/// Every type of sample, real and complex, ending in a magnitude, a power or decibels.
pub fn fused(precision: Precision) -> Vec<Transform> {
    let ends = [
        (Sample::I8, Store::new().magnitude()),
        (Sample::U8, Store::new().fftshift().power()),
        (Sample::I16, Store::new().crop([2..9; 1]).decibels(-90.0)),
    ];
    let case = |kind, (sample, store): &(Sample, Store)| {
        let load = Load::new().biased_samples(*sample, 0.5, 2.0).window(&[0.5; 15]).pad_from([15]);
        batched(kind, 20).precision(precision).load(load).store(store.clone())
    };
    ends.iter().flat_map(|end| [case(Kind::Fft, end), case(Kind::Rfft, end)]).collect()
}
