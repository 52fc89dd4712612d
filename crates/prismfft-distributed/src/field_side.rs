//! Checks the bricks of a field, and collects them from all ranks.

use std::collections::{HashMap, HashSet};
use std::iter::zip;

use prismfft_plan::{Array, Error, Problem, Result, Transform};

use crate::bounds::Bounds;
use crate::subarray::{BufferId, Holding, Subarray};
use crate::task::Task;
use crate::{Brick, Field, Place, Transport};

/// Every rank compares each brick with each other, so the time of planning grows with their square.
const MAX_BRICKS: usize = 1 << 16;

/// Between ranks a brick is its device and its first byte, and then each axis's start, end and stride.
const HEADER_WORDS: usize = 2;
const AXIS_WORDS: usize = 3;

/// One of the two fields.
#[derive(Clone, Copy, PartialEq)]
pub enum FieldSide {
    /// The field that a run reads.
    Input,
    /// The field that it writes.
    Output,
}

impl FieldSide {
    /// What errors call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Output => "output",
        }
    }

    pub(crate) fn array(self, task: &Task) -> &Array {
        match self {
            Self::Input => &task.problem.input,
            Self::Output => &task.problem.output,
        }
    }

    pub(crate) fn refuse(self, bounds: &Bounds, reason: String) -> Error {
        Error::InvalidBrick { field: self.name(), brick: format!("{bounds:?}"), reason }
    }

    /// Checks each brick by itself, and numbers each rank's buffers.
    pub(crate) fn resolve(self, task: &Task, field: &Field) -> Result<Vec<Holding>> {
        let mut counts: HashMap<usize, usize> = HashMap::new();
        let resolve = |brick: &Brick| {
            let array = self.layout(task, brick).map_err(|why| self.refuse(&brick.bounds, why))?;
            let count = counts.entry(brick.place.rank).or_default();
            let mut subarray =
                Subarray::of_array(brick.bounds.clone(), self.buffer(task, *count), &array);
            *count += 1;
            // The layout was resolved for complex numbers.
            subarray.element_bytes = self.array(task).element_bytes();
            subarray.start = array.offset * subarray.element_bytes;
            Ok(Holding { place: brick.place, subarray })
        };
        field.bricks().iter().map(resolve).collect()
    }

    fn buffer(self, task: &Task, number: usize) -> BufferId {
        match self {
            Self::Input if !task.problem.in_place => BufferId::Input(number),
            _ => BufferId::Output(number),
        }
    }

    fn layout(self, task: &Task, brick: &Brick) -> Result<Array, String> {
        let (shape, ranges) = (&self.array(task).shape, brick.ranges());
        let inside =
            zip(ranges, shape).all(|(range, &len)| (range.start..=len).contains(&range.end));
        if ranges.len() != shape.len() || !inside {
            return Err(format!("it is no box of the shape {shape:?}"));
        }
        if brick.layout.get_planar() {
            return Err("it is planar".into());
        }
        let (copy, layout) = (Transform::fft(brick.bounds.shape()).axes([]), brick.layout.clone());
        let copy = Problem::new(&match self {
            Self::Input => copy.input_layout(layout),
            Self::Output => copy.output_layout(layout),
        });
        match copy.map_err(|error| error.to_string())? {
            copy if copy.graph.has_texture() => Err("it is a texture".into()),
            copy => Ok(if self == Self::Input { copy.input } else { copy.output }),
        }
    }

    /// Requires every element of the array to lie in exactly one brick.
    pub(crate) fn check_partition(self, task: &Task, holdings: &[Holding]) -> Result<()> {
        Error::check_limit("bricks in a field", holdings.len() as u128, MAX_BRICKS as u128)?;
        let (field, array) = (self.name(), self.array(task));
        let bricks: Vec<&Bounds> =
            holdings.iter().map(|holding| &holding.subarray.bounds).collect();
        for (index, second) in bricks.iter().enumerate() {
            if let Some(first) = bricks[..index].iter().find(|first| first.overlap(second) > 0) {
                let (first, second) = (format!("{first:?}"), format!("{second:?}"));
                return Err(Error::BricksOverlap { field, first, second });
            }
        }
        match array.count() - bricks.iter().map(|brick| brick.count()).sum::<usize>() {
            0 => Ok(()),
            missing => Err(Error::BricksLeaveGap { field, missing, shape: array.shape.clone() }),
        }
    }

    /// The whole field, in the order of the ranks, from the bricks that each lists as its own.
    pub(crate) fn gather(
        self,
        task: &Task,
        listed: &[Holding],
        transport: &mut impl Transport,
    ) -> Result<Vec<Holding>> {
        let own = listed.iter().filter(|holding| holding.place.rank == transport.rank());
        let words: Vec<usize> = own.flat_map(encode).collect();
        let (axes, element_bytes) = (task.problem.shape.len(), self.array(task).element_bytes());
        let mut holdings = Vec::new();
        for (rank, bytes) in transport.all_gather(bytemuck::cast_slice(&words))?.iter().enumerate()
        {
            let words: Vec<usize> = bytemuck::pod_collect_to_vec(bytes);
            for (number, record) in words.chunks_exact(HEADER_WORDS + AXIS_WORDS * axes).enumerate()
            {
                let axes = || record[HEADER_WORDS..].chunks_exact(AXIS_WORDS);
                let subarray = Subarray {
                    bounds: Bounds(axes().map(|axis| axis[0]..axis[1]).collect()),
                    buffer: self.buffer(task, number),
                    start: record[1],
                    strides: axes().map(|axis| axis[2]).collect(),
                    element_bytes,
                };
                holdings.push(Holding { place: Place::new(rank, record[0]), subarray });
            }
        }
        Ok(holdings)
    }

    /// Requires that each brick that this rank lists for another is in that rank's own list.
    pub(crate) fn check_known(self, listed: &[Holding], all: &[Holding]) -> Result<()> {
        let known: HashSet<_> =
            all.iter().map(|each| (each.place, &each.subarray.bounds)).collect();
        match listed.iter().find(|each| !known.contains(&(each.place, &each.subarray.bounds))) {
            Some(Holding { place, subarray }) => {
                Err(self.refuse(&subarray.bounds, format!("rank {} does not list it", place.rank)))
            }
            None => Ok(()),
        }
    }
}

fn encode(Holding { place, subarray }: &Holding) -> impl Iterator<Item = usize> {
    let axes = zip(&subarray.bounds.0, &subarray.strides);
    let axes = axes.flat_map(|(range, &stride)| [range.start, range.end, stride]);
    [place.device, subarray.start].into_iter().chain(axes)
}
