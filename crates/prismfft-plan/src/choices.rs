//! Decisions that a caller may take out of the cost model's hands.

/// Constraints on the scheduler. The default leaves everything to the cost model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Choices {
    /// How to transform primes too large for a butterfly, wherever that way is possible.
    pub primes: Option<PrimeAlgorithm>,
    /// Holds tiles below what the chip allows, so that short transforms take several passes.
    pub max_tile_points: Option<usize>,
    /// Threads in a workgroup. Each pass takes the nearest number that its tilings offer.
    pub threads: Option<usize>,
    /// The contiguous bytes that a tile should have at both ends, as far as any tiling does.
    pub run_bytes: Option<usize>,
    /// Lists also the exchanges that gain nothing by the machine's numbers. A stored choice was
    /// timed, perhaps under other numbers, and may name one.
    pub every_exchange: bool,
    /// Has a complex transform share its kernels with its inverse, for a caller who plans both.
    pub either_direction: bool,
    /// Whether neighbouring passes share a launch, wherever they can or nowhere.
    pub wavefronts: Option<bool>,
}

/// A way to transform a length with a large prime factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PrimeAlgorithm {
    /// Rader's, inside one kernel.
    Rader,
    /// Bluestein's, inside one kernel.
    Bluestein,
    /// Bluestein's, over three or more passes.
    MultiPassBluestein,
}
