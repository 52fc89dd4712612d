//! A plan as plain data: steps over some axes, each in pieces, and what moves between them.

use std::collections::BTreeMap;
use std::fmt;

use super::Place;
use super::bounds::Bounds;
use super::homes::{self, Allocator, Home, spread_of};
use super::route::{self, Spread, Traffic};
use super::task::{Operation, Task};
use super::view::{Holding, Store, View};

/// A rank has six pieces in flight, so this keeps them well under half of its share.
const PIECES_PER_SHARE: usize = 16;

/// A smaller piece takes less time to move than to start moving.
const SMALLEST_PIECE_BYTES: usize = 256 << 10;

/// A larger piece moves no faster.
pub(super) const LARGEST_PIECE_BYTES: usize = 64 << 20;

/// The local transforms and exchanges of a plan. It prints them, and needs no device.
///
/// ```
/// use prismfft::Transform;
/// use prismfft::distributed::{Decomposition, Field, Place};
///
/// let slabs = Field::slabs(&[2048; 3], 0, &Place::ranks(8))?;
/// let outline = Decomposition::transposed(&Transform::fft([2048; 3]), slabs)?.outline()?;
/// assert_eq!(outline.exchanged_bytes(), [56 << 30]); // seven eighths of the array, once
/// println!("{outline}");
/// # Ok::<(), prismfft::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Outline {
    pub(super) task: Task,
    pub(super) steps: Vec<Step>,
}

/// Transforms some axes of one field, piece by piece, and delivers the results to the next field.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub operation: Operation,
    /// At most one piece for each device in each round.
    pub rounds: Vec<Vec<Holding>>,
    /// The axes of a piece's results, the outermost first.
    pub order: Vec<usize>,
    pub targets: Vec<Holding>,
    pub movement: Movement,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Movement {
    /// The fields are on the devices.
    Exchange(Traffic),
    /// They are on the host, so every piece goes to a device and back.
    Stream { uploaded: u64, downloaded: u64 },
}

impl Outline {
    pub(super) fn of_fields(
        task: Task,
        input: Vec<Holding>,
        output: Vec<Holding>,
        piece_bytes: Option<usize>,
    ) -> Self {
        let stops = route::find(&task, spread_of(&input), Some(&spread_of(&output)));
        let stops = homes::choose(&task, stops, &input, &output);

        // Each step delivers to the holdings that were just made for the one after it.
        let mut steps = Vec::new();
        let (mut targets, mut next) = (output.clone(), spread_of(&output));
        let mut pending = Vec::new();
        for (number, (stop, home)) in stops.iter().enumerate().rev() {
            let result_bytes = task.array(&pending).element_bytes();
            pending.extend(&stop.axes);
            let element_bytes = task.array(&pending).element_bytes();
            let results = stop.results(&task);
            let cut = cut_axes(&results, &next, task.problem.shape.len());

            // With the cut axes outermost, what goes to one brick is already a message.
            let mut order: Vec<usize> = (0..cut.len()).collect();
            order.sort_by_key(|&axis| !cut[axis]);
            // Pieces that are cut the other way give every brick something in every round.
            let mut piece_axes: Vec<_> =
                (0..cut.len()).filter(|a| !stop.axes.contains(a)).collect();
            piece_axes.sort_by_key(|&axis| cut[axis]);

            let sources = match home {
                Home::Input => input.clone(),
                Home::Output => output.clone(),
                Home::Borrowed | Home::Work => {
                    let lenders = if *home == Home::Borrowed { &output[..] } else { &[] };
                    let mut memory =
                        Allocator::new(lenders, Store::Work(number % 2), element_bytes);
                    let bricks = stop.spread.iter().filter(|(_, brick)| brick.count() > 0);
                    bricks
                        .flat_map(|(at, brick)| memory.allocate(*at, brick, &piece_axes))
                        .collect()
                }
            };
            let piece_bytes =
                piece_bytes.unwrap_or_else(|| usual_piece(&stop.spread, element_bytes));
            steps.push(Step {
                operation: task.operation(&stop.axes, steps.is_empty()),
                rounds: rounds(&sources, &piece_axes, piece_bytes / element_bytes),
                order,
                targets: std::mem::replace(&mut targets, sources),
                movement: Movement::Exchange(Traffic::between(&results, &next, result_bytes)),
            });
            next = stop.spread.clone();
        }
        steps.reverse();
        Self { task, steps }
    }

    /// The bytes that change device in each exchange, summed over all devices.
    ///
    /// When streaming, they are the bytes that each step uploads and downloads.
    pub fn exchanged_bytes(&self) -> Vec<u64> {
        self.steps.iter().map(|step| step.movement.bytes()).filter(|&bytes| bytes > 0).collect()
    }
}

impl Movement {
    pub fn bytes(self) -> u64 {
        match self {
            Self::Exchange(traffic) => traffic.total,
            Self::Stream { uploaded, downloaded } => uploaded + downloaded,
        }
    }
}

/// For each axis, whether the bricks of `to` cut a brick of `from` along it.
fn cut_axes(from: &Spread, to: &Spread, rank: usize) -> Vec<bool> {
    let cuts = |axis: usize, a: &Bounds, b: &Bounds| {
        (b.0[axis].start > a.0[axis].start || b.0[axis].end < a.0[axis].end) && a.overlap(b) > 0
    };
    let is_cut = |axis| from.iter().any(|(_, a)| to.iter().any(|(_, b)| cuts(axis, a, b)));
    (0..rank).map(is_cut).collect()
}

fn usual_piece(spread: &Spread, element_bytes: usize) -> usize {
    let share = spread.iter().map(|(_, brick)| brick.count() * element_bytes).max().unwrap_or(0);
    (share / PIECES_PER_SHARE).clamp(SMALLEST_PIECE_BYTES, LARGEST_PIECE_BYTES)
}

fn rounds(sources: &[Holding], piece_axes: &[usize], most: usize) -> Vec<Vec<Holding>> {
    let mut queues: BTreeMap<Place, Vec<View>> = BTreeMap::new();
    for Holding { place, view } in sources {
        let pieces = view.bounds.pieces(piece_axes, most).into_iter().map(|each| view.part(each));
        queues.entry(*place).or_default().extend(pieces);
    }
    let mut rounds = vec![Vec::new(); queues.values().map(Vec::len).max().unwrap_or(0)];
    for (place, queue) in queues {
        for (round, view) in rounds.iter_mut().zip(queue) {
            round.push(Holding { place, view });
        }
    }
    rounds
}

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.task)?;
        for (index, Step { operation, rounds, movement, .. }) in self.steps.iter().enumerate() {
            write!(f, "\n  step {}: ", index + 1)?;
            match &operation.axes[..] {
                [] => f.write_str("copy")?,
                axes => write!(f, "{} over axes {axes:?}", self.task.kind(axes))?,
            }
            let pieces = || rounds.iter().flatten().map(|piece| &piece.view);
            let largest = pieces().max_by_key(|piece| piece.bytes());
            write!(
                f,
                " of {} bytes, in {} by {} pieces of up to {:?}",
                pieces().map(View::bytes).sum::<usize>(),
                rounds.first().map_or(0, Vec::len),
                rounds.len(),
                largest.map_or(vec![], |piece| piece.bounds.shape()),
            )?;
            match movement {
                Movement::Exchange(Traffic { total: 0, .. }) => {}
                Movement::Exchange(Traffic { total, busiest }) => {
                    write!(f, "\n  exchange: {total} bytes, up to {busiest} for one device")?;
                }
                Movement::Stream { uploaded, downloaded } => {
                    write!(f, "\n  stream: {uploaded} bytes up and {downloaded} down")?;
                }
            }
        }
        Ok(())
    }
}
