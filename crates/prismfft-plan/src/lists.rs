//! Small operations on lists of candidates.

/// The first of each set of equal items, in their order.
pub fn distinct<T: PartialEq>(all: Vec<T>) -> Vec<T> {
    let mut kept = Vec::with_capacity(all.len());
    for each in all {
        if !kept.contains(&each) {
            kept.push(each);
        }
    }
    kept
}

/// Sorts from the least cost up, and keeps the order of equals. No cost is negative.
pub fn sort_by_cost<T>(items: &mut [T], cost: impl Fn(&T) -> f64) {
    items.sort_by_cached_key(|item| cost(item).to_bits());
}
