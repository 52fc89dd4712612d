//! Finds memory for the array at each stop: the output's buffers wherever possible.

use std::collections::HashMap;
use std::ops::Range;

use super::bounds::Bounds;
use super::route::{Spread, Stop};
use super::task::Task;
use super::view::{Holding, Store, View};
use super::{GRANULE, Place};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Home {
    Input,
    /// The output's bricks as they are, to be transformed in place.
    Output,
    /// The output's memory while it is not yet needed, and a work buffer for what does not fit.
    Borrowed,
    Work,
}

pub(super) fn spread_of(holdings: &[Holding]) -> Spread {
    holdings.iter().map(|holding| (holding.place, holding.view.bounds.clone())).collect()
}

/// Gives each stop a home that differs from the next one's, so that a rank needs one work buffer.
///
/// In place, this may add a stop, since the input must be read before its memory is reused.
pub(super) fn choose(
    task: &Task,
    mut stops: Vec<Stop>,
    input: &[Holding],
    output: &[Holding],
) -> Vec<(Stop, Home)> {
    let in_place = task.problem.in_place;
    let mut homes = vec![Home::Input; stops.len()];
    for (number, stop) in stops.iter().enumerate().skip(1).rev() {
        let fits_output =
            task.real_axis_in(&stop.axes).is_none() && stop.spread == spread_of(output);
        homes[number] = match homes.get(number + 1) {
            None if fits_output && !(in_place && number == 1) => Home::Output,
            Some(Home::Work) => Home::Borrowed,
            _ => Home::Work,
        };
    }
    if in_place && homes.get(1).map_or(input != output, |&second| second != Home::Work) {
        stops.insert(1, Stop { spread: stops[0].results(task), axes: vec![] });
        homes.insert(1, Home::Work);
    }
    stops.into_iter().zip(homes).collect()
}

/// Lays out the bricks of one stop.
pub(super) struct Allocator {
    /// What is left of the output's buffers.
    spare: HashMap<Place, Vec<(Store, Range<usize>)>>,
    work: Store,
    work_used: HashMap<Place, usize>,
    element_bytes: usize,
}

impl Allocator {
    pub fn new(lenders: &[Holding], work: Store, element_bytes: usize) -> Self {
        let mut spare: HashMap<_, Vec<_>> = HashMap::new();
        // The gaps between a brick's elements are not ours to write.
        for Holding { place, view } in lenders.iter().filter(|lender| !lender.view.has_gaps()) {
            spare.entry(*place).or_default().push((view.store, view.start..view.end()));
        }
        Self { spare, work, work_used: HashMap::new(), element_bytes }
    }

    /// Packs a brick with the first long one of `piece_axes` outermost, which keeps each piece
    /// together. Along that axis it may be split between several buffers.
    pub fn allocate(&mut self, place: Place, brick: &Bounds, piece_axes: &[usize]) -> Vec<Holding> {
        let outermost = piece_axes.iter().copied().find(|&axis| brick.len(axis) > 1);
        let mut order: Vec<usize> = (0..brick.0.len()).collect();
        order.sort_by_key(|&axis| Some(axis) != outermost);

        let (mut holdings, mut rest) = (Vec::new(), brick.clone());
        let mut hold = |bounds, store, used: &mut usize| {
            let start = used.next_multiple_of(GRANULE);
            let view = View::packed(bounds, &order, (store, start), self.element_bytes);
            *used = start + view.bytes();
            holdings.push(Holding { place, view });
        };
        for (store, room) in self.spare.entry(place).or_default() {
            let elements =
                (room.start.next_multiple_of(GRANULE)..room.end).len() / self.element_bytes;
            if elements >= rest.count() {
                hold(rest, *store, &mut room.start);
                return holdings;
            }
            let Some(axis) = outermost else { continue };
            let Range { start, end } = rest.0[axis];
            let cut = start + elements / (rest.count() / rest.len(axis));
            if cut > start {
                hold(rest.with(axis, start..cut), *store, &mut room.start);
                rest = rest.with(axis, cut..end);
            }
        }
        hold(rest, self.work, self.work_used.entry(place).or_default());
        holdings
    }
}
