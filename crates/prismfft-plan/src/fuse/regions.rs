//! The nodes that will make up each section.

use super::cost::Cost;

/// The nodes of one section.
#[derive(Default)]
pub struct Region {
    /// The combination before its transforms.
    pub detrend: Option<usize>,
    /// Its transforms.
    pub transforms: Vec<usize>,
    /// The combination after them.
    pub reduction: Option<usize>,
    /// The views after all that, each of the one before. All stores follow all of these.
    pub views: Vec<usize>,
    /// The outputs that it writes, and the nodes that it keeps in temporaries.
    pub stores: Vec<usize>,
    /// Its place in the order of sections.
    pub place: Option<usize>,
    /// Its nodes that later ones still need.
    pub live: Vec<usize>,
    /// The bindings that its tables take.
    pub tables: usize,
    /// What its formulas take so far.
    pub cost: Cost,
}

/// Every region, and where each node is.
pub struct Regions {
    pub regions: Vec<Region>,
    /// For each node, the region that keeps it in a temporary.
    pub kept_by: Vec<Option<usize>>,
    /// The regions, in the order of their places.
    pub order: Vec<usize>,
}

impl Regions {
    pub fn in_order(&self) -> impl Iterator<Item = usize> {
        self.order.iter().copied()
    }
}

impl Region {
    /// Whether it stores nothing, and nothing needs it but the node at hand.
    pub fn is_only_needed_here(&self) -> bool {
        self.live.is_empty() && self.stores.is_empty()
    }

    /// Whether a transform or a combination can take its points where they are.
    pub fn can_be_extended(&self) -> bool {
        self.is_only_needed_here() && self.views.is_empty() && self.reduction.is_none()
    }

    /// Its transforms and combinations, in order.
    pub fn stages(&self) -> impl Iterator<Item = usize> {
        self.detrend.iter().chain(&self.transforms).chain(&self.reduction).copied()
    }
}
