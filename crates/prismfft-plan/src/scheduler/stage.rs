//! What the threads of a workgroup do between two exchanges, as the cost model sees it.

/// A stage of butterflies, or any other work on groups of points, for a tile of one column.
#[derive(Clone, Debug, Default)]
pub struct Stage {
    /// Independent groups of points: butterflies, or pairs of bins.
    pub groups: usize,
    /// Points in each group: for a butterfly, its radix.
    pub width: usize,
    /// Arithmetic instructions for each group.
    pub arithmetic: f64,
    /// Loads from tables for each group.
    pub lookups: f64,
    /// The dimension along which a group's points lie.
    pub dim: usize,
    /// How many successive groups start at neighbouring points along it. That decides how well the
    /// stage coalesces if it loads or stores. It is 1 under Rader's permutation.
    pub adjacent_groups: usize,
    /// Whether it reads its points through Rader's permutation.
    pub permutes_reads: bool,
    /// Whether it writes them through that.
    pub permutes_writes: bool,
    /// Whether it is a real split or merge, whose groups are the bins k and M - k.
    pub pairs_bins: bool,
    /// Set if each of its points is a sum of points of the stage before.
    pub sums: Option<Summation>,
    pub extras: Extras,
}

/// The sums that a stage makes as it reads an exchange.
#[derive(Clone, Copy, Debug)]
pub struct Summation {
    /// The terms of each sum.
    pub terms: usize,
    /// The points that they are taken from.
    pub source_points: usize,
}

/// What a stage keeps in registers for each point, beside the point itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extras {
    /// A twiddle of its own. A thread works out all of these before it uses one.
    pub twiddle: bool,
    /// A position that is no constant distance from the others'.
    pub position: bool,
    /// A factor from a table, or a running sum.
    pub factor: bool,
}

impl Stage {
    /// The points in all of its groups.
    pub fn points(&self) -> usize {
        self.groups * self.width
    }
}

/// The most points that any of these stages has.
pub fn most_points(stages: &[Stage]) -> usize {
    stages.iter().map(Stage::points).max().unwrap_or(1)
}
