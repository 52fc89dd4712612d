//! Passes points between threads through workgroup memory.
//!
//! The memory is laid out for its readers: a row holds one input of every butterfly, in the order
//! of their threads. If the rows do not all fit, they go through in slices of a few rows. The row
//! of each input is a constant, so a reader needs no test to find its slice.

use num_integer::Integer;
use prismfft_plan::schedule::Exchange;
use rustc_hash::FxHashMap;

use super::context::Context;
use super::coords::{Point, Request, TileCoords};
use super::padding::{BankPadding, Cell};
use crate::build::{Complex, Condition, Pointer, Real};

/// The width of a bank of workgroup memory.
const BANK_BYTES: usize = 4;
/// One element in so many is kept free: a gap after every 32 is the least that spreads a stride
/// over 32 banks.
const LEAST_PADDING_PERIOD: usize = 33;

/// The exchanges of a tile of one shape.
pub struct Exchanger<'b> {
    pub context: &'b Context,
    /// The length of the tile along each dimension.
    pub lens: Vec<usize>,
    pub threads: usize,
    pub exchange: Exchange,
}

/// How the tile is cut into rows.
#[derive(Clone, Copy)]
struct Rows {
    /// If set, each row is this many positions along this dimension. Otherwise the whole tile is
    /// numbered straight through and cut into equal rows.
    spacing: Option<(usize, usize)>,
    count: usize,
    len: usize,
    per_slice: usize,
}

impl<'b> Exchanger<'b> {
    /// The values at the requested places, given the points that each thread holds. If every thread
    /// has its own already, no code is emitted.
    pub fn redistribute(&self, held: &[Point<'b>], request: &Request<'b>) -> Vec<Complex<'b>> {
        let zero = Complex::zero(&self.context.builder);
        let own: FxHashMap<_, _> =
            held.iter().map(|(p, value)| (&p.at, (p.exists, *value))).collect();
        let in_registers = |place: &TileCoords<'b>| match own.get(&place.at) {
            _ if place.exists.is_never() => Some(zero),
            Some(&(exists, value)) if exists == place.exists => Some(value),
            _ => None,
        };
        let found: Option<Vec<_>> = request.places.iter().map(in_registers).collect();
        found.unwrap_or_else(|| self.through_memory(held, request))
    }

    fn through_memory(&self, held: &[Point<'b>], request: &Request<'b>) -> Vec<Complex<'b>> {
        let mut values = vec![Complex::zero(&self.context.builder); request.places.len()];
        self.deliver(held, request, |place, part, new, arrives| {
            let old = values[place].part_mut(part);
            *old = if old.is_zero() { new } else { new.when(arrives, *old) };
        });
        values
    }

    /// Emits an exchange. For each slice, requested place and part (0 for real, 1 for imaginary),
    /// it calls `receive(place, part, value, is_in_this_slice)`. The value is zero in all slices
    /// but one.
    pub fn deliver(
        &self,
        held: &[Point<'b>],
        request: &Request<'b>,
        mut receive: impl FnMut(usize, usize, Real<'b>, Condition<'b>),
    ) {
        let Exchange { by_parts, bytes } = self.exchange;
        let element_bytes = self.context.precision.bytes() * if by_parts { 1 } else { 2 };
        let capacity = bytes / element_bytes;
        let rows = self.rows(request, capacity);
        let cell = |place: &TileCoords<'b>, guard| self.cell(rows, &request.order, place, guard);
        let writes: Vec<Cell> = held.iter().map(|(p, _)| cell(p, p.exists & p.is_active)).collect();
        let reads: Vec<Cell> = request.places.iter().map(|p| cell(p, p.exists)).collect();

        let banks = (self.context.banks * BANK_BYTES / element_bytes).max(1);
        let padding = BankPadding::choose(
            [&writes, &reads],
            (rows.per_slice, rows.len),
            capacity,
            banks,
            self.threads,
        );
        let memory = self.context.workgroup(padding.len(), !by_parts);
        // Real data has no second part to send.
        let parts = if held.iter().all(|(_, value)| value.im.is_zero()) { 1 } else { 2 };
        for part in 0..if by_parts { parts } else { 1 } {
            for first_row in (0..rows.count).step_by(rows.per_slice) {
                let end = first_row + rows.per_slice;
                let in_slice = |cell: &Cell<'b>| match end < rows.count {
                    true => !cell.row.is_below(first_row) & cell.row.is_below(end),
                    false => !cell.row.is_below(first_row),
                };
                let element = |cell: &Cell<'b>| Pointer {
                    memory,
                    index: padding.index(cell.row.div_rem(rows.per_slice).1, cell.column),
                    guard: cell.guard & in_slice(cell),
                };
                self.context.begin_exchange();
                for (cell, &(_, value)) in writes.iter().zip(held) {
                    match by_parts {
                        true => element(cell).store([value.re, value.im][part]),
                        false => element(cell).store_pair(value),
                    }
                }
                self.context.builder.barrier();
                for (place, cell) in reads.iter().enumerate() {
                    let (element, arrives) = (element(cell), in_slice(cell));
                    if by_parts {
                        receive(place, part, element.load(), arrives);
                    } else {
                        let mut pair = element.load_pair();
                        (0..parts)
                            .for_each(|part| receive(place, part, *pair.part_mut(part), arrives));
                    }
                }
            }
        }
    }

    /// Chooses the rows, for a memory of `capacity` elements.
    fn rows(&self, request: &Request, capacity: usize) -> Rows {
        let points: usize = self.lens.iter().product();

        let room = capacity - capacity / LEAST_PADDING_PERIOD;
        if let Some((dim, spacing)) = request.spacing {
            let (count, len) =
                (self.lens[dim].div_ceil(spacing), points / self.lens[dim] * spacing);
            if len <= room {
                let per_slice = count.div_ceil(count.div_ceil(room / len));
                return Rows { spacing: request.spacing, count, len, per_slice };
            }
        }
        // Otherwise a slice is one row. It is rounded up to whole lines, which keeps a thread's
        // points in one slice, and to whole rounds of the threads, which spares their reads a
        // guard.
        let even = points.div_ceil(points.div_ceil(room));
        let outermost = request.order.iter().map(|&dim| self.lens[dim]).rfind(|&len| len > 1);
        let line = points / outermost.unwrap_or(1);
        let rounded =
            [line.lcm(&self.threads), line, self.threads].map(|n| even.next_multiple_of(n));
        let len = rounded.into_iter().find(|&len| len <= room).unwrap_or(even).min(points);
        Rows { spacing: None, count: points.div_ceil(len), len, per_slice: 1 }
    }

    /// Where a point lies in those rows.
    fn cell(
        &self,
        rows: Rows,
        order: &[usize],
        place: &TileCoords<'b>,
        guard: Condition<'b>,
    ) -> Cell<'b> {
        let zero = self.context.builder.index(0);
        let (mut at, mut lens) = (place.at.clone(), self.lens.clone());
        let mut row = zero;
        if let Some((dim, spacing)) = rows.spacing {
            (row, at[dim]) = at[dim].div_rem(spacing);
            lens[dim] = spacing;
        }
        let mut column = order.iter().rev().fold(zero, |number, &dim| number * lens[dim] + at[dim]);
        if rows.spacing.is_none() && rows.count > 1 {
            (row, column) = column.div_rem(rows.len);
        }
        Cell { row, column, guard }
    }
}
