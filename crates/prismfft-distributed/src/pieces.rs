//! Cuts a step into pieces, so that its exchange overlaps with its transforms in little memory.

use std::collections::BTreeMap;
use std::ops::Range;

use prismfft_exec::check_host_memory;
use prismfft_plan::{Error, Kind, Result};

use crate::Place;
use crate::bounds::Bounds;
use crate::route::{Distribution, Stop, Traffic};
use crate::subarray::{Holding, Subarray};
use crate::task::Task;

/// A device has six pieces in flight: two on the device, and two inboxes and two outboxes on the
/// host. With this many in its share of the array, the six take well under half as much again.
const PIECES_PER_SHARE: usize = 16;

/// With fewer than this, the six would take over half of it.
const FEWEST_PIECES: usize = 12;

/// A smaller piece takes less time to move than to start moving.
const SMALLEST_PIECE_BYTES: usize = 256 << 10;

/// A larger piece moves no faster.
pub(crate) const LARGEST_PIECE_BYTES: usize = 64 << 20;

/// Every rank lists every piece, so their number needs a limit. This many of the largest make 256 TiB.
const MAX_PIECES: usize = 1 << 22;

/// An estimate of the holdings that planning keeps for each piece: it is listed twice on its way
/// into a round, and a round has spare capacity.
const HOLDINGS_PER_PIECE: usize = 6;

/// Each of those two listings has a range and a stride for each axis.
const BYTES_PER_AXIS: usize = 2 * (size_of::<Range<usize>>() + size_of::<usize>());

/// Fails unless a step can have this many pieces of this many axes.
pub(crate) fn check_count(pieces: usize, axes: usize) -> Result<()> {
    Error::check_limit("pieces in one step", pieces as u128, MAX_PIECES as u128)?;
    let bytes = HOLDINGS_PER_PIECE * size_of::<Holding>() + BYTES_PER_AXIS * axes;
    check_host_memory(pieces as u64 * bytes as u64)
}

/// The elements in a piece.
pub(crate) fn size(stop: &Stop, element_bytes: usize, chosen_bytes: Option<usize>) -> usize {
    let usual = largest_brick(stop) * element_bytes / PIECES_PER_SHARE;
    chosen_bytes.unwrap_or(usual.clamp(SMALLEST_PIECE_BYTES, LARGEST_PIECE_BYTES)) / element_bytes
}

fn largest_brick(stop: &Stop) -> usize {
    stop.distribution.iter().map(|(_, brick)| brick.count()).max().unwrap_or(0)
}

/// Splits each stop whose pieces would be too large.
///
/// A piece holds whole transforms, so a slab of two planes would make only two pieces. Such a stop
/// becomes two on the same distribution, and the one before the exchange transforms only lines.
pub(crate) fn make_divisible(
    task: &Task,
    stops: Vec<Stop>,
    output: &Distribution,
    chosen_bytes: Option<usize>,
) -> Vec<Stop> {
    let mut divisible = Vec::new();
    for (number, stop) in stops.iter().enumerate() {
        let next = stops.get(number + 1).map_or(output, |next| &next.distribution);
        let array = task.array(&stop.axes);
        let item: usize = stop.axes.iter().map(|&axis| array.shape[axis]).product();
        let room = size(stop, array.element_bytes(), chosen_bytes);
        let is_coarse = stop.axes.len() > 1 && item > room.max(largest_brick(stop) / FEWEST_PIECES);
        // Results that stay need no buffer, unless a real axis resizes them where they lie.
        let resizes = number > 0 && task.real_axis_in(&stop.axes).is_some();
        if !is_coarse || !resizes && Traffic::between(&stop.results(task), next, 1).total == 0 {
            divisible.push(stop.clone());
            continue;
        }
        // The real axis is listed last. It belongs to the second stop in an `irfft`, and otherwise to
        // the first.
        let mut axes = stop.axes.clone();
        let position = if task.kind(&axes) == Kind::Irfft { axes.len() - 1 } else { 0 };
        let last = axes.remove(position);
        let first = Stop { distribution: stop.distribution.clone(), axes };
        let second = Stop { distribution: first.results(task), axes: vec![last] };
        divisible.extend([first, second]);
    }
    divisible
}

/// The axes along which one step's bricks are cut.
pub(crate) struct PieceAxes {
    /// For each axis, whether the next field's bricks cut one of this step's along it.
    redistributed: Vec<bool>,
    /// The axes that are not transformed, in the order in which pieces cut them. Those that are not
    /// redistributed come first, since every piece then has something for every brick.
    pub free: Vec<usize>,
}

impl PieceAxes {
    pub fn new(axes: usize, transformed: &[usize], from: &Distribution, to: &Distribution) -> Self {
        let cuts = |axis: usize, a: &Bounds, b: &Bounds| {
            (b.0[axis].start > a.0[axis].start || b.0[axis].end < a.0[axis].end) && a.overlap(b) > 0
        };
        let is_cut = |axis| from.iter().any(|(_, a)| to.iter().any(|(_, b)| cuts(axis, a, b)));
        let redistributed: Vec<bool> = (0..axes).map(is_cut).collect();
        let mut free: Vec<_> = (0..axes).filter(|axis| !transformed.contains(axis)).collect();
        free.sort_by_key(|&axis| redistributed[axis]);
        Self { redistributed, free }
    }

    /// With the redistributed axes outermost, what goes to one brick is contiguous, and needs no packing.
    pub fn message_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.redistributed.len()).collect();
        order.sort_by_key(|&axis| !self.redistributed[axis]);
        order
    }

    /// Pieces of at most `most` elements, at most one for each device in each round.
    pub fn rounds(&self, sources: &[Holding], most: usize) -> Result<Vec<Vec<Holding>>> {
        let count = |source: &Holding| source.subarray.bounds.piece_count(&self.free, most);
        check_count(sources.iter().map(count).sum(), self.redistributed.len())?;
        let mut queues: BTreeMap<Place, Vec<Subarray>> = BTreeMap::new();
        let mut is_staggered = false;
        for Holding { place, subarray } in sources {
            for piece in subarray.bounds.pieces(&self.free, most) {
                let is_cut = |&axis: &usize| piece.len(axis) < subarray.bounds.len(axis);
                is_staggered |=
                    self.free.iter().any(|axis| self.redistributed[*axis] && is_cut(axis));
                queues.entry(*place).or_default().push(subarray.part(piece));
            }
        }
        let mut rounds = vec![Vec::new(); queues.values().map(Vec::len).max().unwrap_or(0)];
        for (number, (place, mut queue)) in queues.into_iter().enumerate() {
            // If a piece has results for only some bricks, each device starts with another piece, so
            // that they do not all send to the same device at once.
            let first = if is_staggered { number % queue.len() } else { 0 };
            queue.rotate_left(first);
            for (round, subarray) in rounds.iter_mut().zip(queue) {
                round.push(Holding { place, subarray });
            }
        }
        Ok(rounds)
    }
}
