//! A plan as plain data: steps over some axes, each in pieces, and what moves between them.

use std::fmt;

use prismfft_plan::Result;

use crate::pieces::{self, PieceAxes};
use crate::placement;
use crate::route::{self, Traffic, distribution_of};
use crate::subarray::{Holding, Subarray};
use crate::task::{Operation, Task};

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
    pub(crate) task: Task,
    pub(crate) steps: Vec<OutlineStep>,
}

/// Transforms some axes of one field, piece by piece, and delivers the results to the next field.
#[derive(Clone, Debug)]
pub(crate) struct OutlineStep {
    pub operation: Operation,
    /// At most one piece for each device in each round.
    pub rounds: Vec<Vec<Holding>>,
    /// The axes of a piece's results, the outermost first.
    pub order: Vec<usize>,
    pub targets: Vec<Holding>,
    pub movement: Movement,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Movement {
    /// The fields are on the devices.
    Exchange(Traffic),
    /// They are on the host, so every piece goes to a device and back.
    Stream { uploaded: u64, downloaded: u64 },
}

impl Outline {
    pub(crate) fn of_fields(
        task: Task,
        input: Vec<Holding>,
        output: Vec<Holding>,
        piece_bytes: Option<usize>,
    ) -> Result<Self> {
        let mut next = distribution_of(&output);
        let stops = route::find(&task, distribution_of(&input), Some(&next));
        let stops = pieces::make_divisible(&task, stops, &next, piece_bytes);

        // The steps are made from the last to the first, since a step's targets are the next one's
        // sources.
        let (mut steps, mut targets, mut pending) = (Vec::new(), output.clone(), Vec::new());
        for (number, stop) in stops.iter().enumerate().rev() {
            let results = stop.results(&task);
            let traffic = Traffic::between(&results, &next, task.array(&pending).element_bytes());
            pending.extend(&stop.axes);
            let array = task.array(&pending);
            let element_bytes = array.element_bytes();
            let piece_axes = PieceAxes::new(task.problem.shape.len(), &stop.axes, &results, &next);

            let most = pieces::size(stop, element_bytes, piece_bytes);
            let keeps_its_field =
                task.real_axis_in(&stop.axes).is_none() && stop.distribution == next;
            let whole = route::whole_axes(&distribution_of(&targets), &stop.axes, &array.shape);
            let sources = if number == 0 {
                input.clone()
            } else if keeps_its_field && whole == stop.axes {
                // The step runs in place, in its targets.
                targets.clone()
            } else {
                placement::lay_out(
                    &output,
                    &stop.distribution,
                    (&piece_axes.free, most),
                    element_bytes,
                )
            };
            steps.push(OutlineStep {
                operation: task.operation(&stop.axes, steps.is_empty()),
                rounds: piece_axes.rounds(&sources, most)?,
                order: piece_axes.message_order(),
                targets: std::mem::replace(&mut targets, sources),
                movement: Movement::Exchange(traffic),
            });
            next = stop.distribution.clone();
        }
        steps.reverse();
        Ok(Self { task, steps })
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

impl fmt::Display for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.task)?;
        for (index, OutlineStep { operation, rounds, movement, .. }) in
            self.steps.iter().enumerate()
        {
            write!(f, "\n  step {}: ", index + 1)?;
            match &operation.axes[..] {
                [] => f.write_str("copy")?,
                axes => write!(f, "{} over axes {axes:?}", self.task.kind(axes))?,
            }
            let pieces = || rounds.iter().flatten().map(|piece| &piece.subarray);
            let largest = pieces().max_by_key(|piece| piece.bytes());
            write!(
                f,
                " of {} bytes, in {} by {} pieces of up to {:?}",
                pieces().map(Subarray::bytes).sum::<usize>(),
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
