//! Divides a section into blocks of lines, and a block into the patches that a formula takes at once.

use std::cmp::Reverse;
use std::iter::zip;
use std::ops::Range;

use prismfft_plan::fuse::Section;
use prismfft_plan::schedule::{Derived, Element, Formula, Guard, Position};

use crate::locate::{Cursor, Progression};

/// A formula keeps each of its terms for this many points, so that a few stay in the nearest cache.
pub(crate) const PATCH_POINTS: usize = 1 << 9;
/// The points in a block, unless that makes too few lines. In complex f32 they take 16 KiB, so that
/// a block and its transform fit the nearest cache.
const BLOCK_POINTS: usize = 1 << 11;
/// Where neighbours in memory belong to different lines, a block has this many. Fewer would waste
/// most of what the cache fetches.
const NEIGHBOURING_LINES: usize = 64;
/// Such a block still has to fit in a core's own cache.
const MAX_BLOCK_POINTS: usize = 1 << 15;
/// A row shorter than this costs more to locate than to move.
const MIN_ROW_POINTS: usize = 8;

/// How a section is divided. An axis that it lacks is numbered after its own, and has one point.
pub(crate) struct Blocks {
    /// The axis along the lines, and the one that counts the lines of a block.
    pub axes: [usize; 2],
    /// The most points of a block along each of the two.
    pub shape: [usize; 2],
}

/// Some points of some lines of a block. Its values come in rows, along the lines or across them.
pub(crate) struct Patch<'a> {
    /// The coordinates of the block's first point.
    pub at: &'a mut [usize],
    pub lengths: &'a [usize],
    pub axes: [usize; 2],
    /// The points along the lines, and the lines.
    pub ranges: [Range<usize>; 2],
    /// The points in each line of the block.
    pub line: usize,
    pub is_across: bool,
}

impl Blocks {
    pub fn new(section: &Section) -> Self {
        let (shape, rank) = (&section.shape, section.shape.len());
        let formulas = || section.links.iter().map(|link| &link.formula);
        // Long enough rows come first, then the least traffic, then the last axis.
        let best = |except: Option<usize>| {
            let rank_of = |&axis: &usize| {
                let cost: u64 = formulas().map(|formula| row_cost(formula, axis)).sum();
                (Reverse(shape[axis].min(MIN_ROW_POINTS)), cost, Reverse(axis))
            };
            (0..rank).filter(|&axis| Some(axis) != except).min_by_key(rank_of)
        };
        let along = section.axes.first().copied().or(best(None)).unwrap_or(rank);
        let axes = [along, best(Some(along)).unwrap_or(rank + 1)];
        let [len, lines] = axes.map(|axis| shape.get(axis).copied().unwrap_or(1));
        let len = if section.axes.is_empty() { len.min(BLOCK_POINTS) } else { len };
        let mut blocks =
            Self { axes, shape: [len, lines.min(NEIGHBOURING_LINES).min(MAX_BLOCK_POINTS / len)] };
        let least =
            if formulas().any(|formula| blocks.is_across(formula)) { blocks.shape[1] } else { 1 };
        blocks.shape[1] = (BLOCK_POINTS / len).clamp(least, lines);
        blocks
    }

    /// Whether a formula is better computed in rows across the lines.
    pub fn is_across(&self, formula: &Formula) -> bool {
        let [along, across] = self.axes.map(|axis| row_cost(formula, axis));
        self.shape[1] >= MIN_ROW_POINTS && (across < along || self.shape[0] < MIN_ROW_POINTS)
    }

    /// The extent of a block along any axis.
    pub fn extent(&self, axis: usize) -> usize {
        self.axes.iter().position(|&each| each == axis).map_or(1, |n| self.shape[n])
    }
}

/// About the bytes that are fetched for each point, if a formula's rows lie along an axis.
fn row_cost(formula: &Formula, axis: usize) -> u64 {
    const CACHE_LINE_BYTES: u64 = 64;
    /// A position that a table gives is located anew at each point, which counts as this much traffic.
    const LOOKUP_BYTES: u64 = 4 * CACHE_LINE_BYTES;
    let fetched = |element: &Element| {
        let stride = element.index().slope(axis).unsigned_abs();
        stride.saturating_mul(element.array.element_bytes() as u64).min(CACHE_LINE_BYTES)
    };
    let positions = formula.positions();
    let lookups = (positions.iter().flat_map(|position| position.derived()))
        .filter(|(derived, _)| matches!(derived, Derived::Entry(of, _) if of.uses(axis)));
    formula.elements().map(fetched).sum::<u64>() + LOOKUP_BYTES * lookups.count() as u64
}

/// The patches of a block that has this many points along its lines, and this many lines.
pub(crate) fn patches(
    [len, lines]: [usize; 2],
    is_across: bool,
) -> impl Iterator<Item = [Range<usize>; 2]> {
    let row = if is_across { lines } else { len }.min(PATCH_POINTS);
    let [points, count] =
        if is_across { [PATCH_POINTS / row, row] } else { [row, PATCH_POINTS / row] };
    let parts = |len: usize, most: usize| {
        (0..len).step_by(most).map(move |start| start..len.min(start + most))
    };
    parts(lines, count)
        .flat_map(move |lines| parts(len, points).map(move |points| [points, lines.clone()]))
}

impl Patch<'_> {
    pub fn count(&self) -> usize {
        self.ranges[0].len() * self.ranges[1].len()
    }

    pub fn row_len(&self) -> usize {
        self.ranges[usize::from(self.is_across)].len()
    }

    /// Calls `visit` with the start of each row, and with its part of `numbers`.
    pub fn each_row<T>(&mut self, numbers: &mut [T], mut visit: impl FnMut(Cursor, &mut [T])) {
        let [inner, outer] = [self.is_across, !self.is_across].map(usize::from);
        let (rows, origin) = (self.ranges[outer].clone(), self.axes.map(|axis| self.at[axis]));
        self.at[self.axes[inner]] += self.ranges[inner].start;
        let per_row = numbers.len() / rows.len();
        for (row, numbers) in zip(rows, numbers.chunks_exact_mut(per_row)) {
            self.at[self.axes[outer]] = origin[outer] + row;
            visit(
                Cursor { at: self.at, axis: self.axes[inner], passed: 0, lengths: self.lengths },
                numbers,
            );
        }
        zip(self.axes, origin).for_each(|(axis, start)| self.at[axis] = start);
    }

    /// Whether some guards are linear, and hold at all of its points.
    pub fn is_within(&self, guards: &[Guard]) -> bool {
        let origin = Cursor { at: self.at, axis: self.axes[0], passed: 0, lengths: self.lengths };
        guards.iter().all(|Guard { position, len }| {
            let [along, across] = [0, 1].map(|n| {
                [self.ranges[n].start, self.ranges[n].end - 1]
                    .map(|at| at as i64 * position.step(self.axes[n]))
            });
            let holds_from = |start: i64| {
                along
                    .iter()
                    .all(|a| across.iter().all(|b| (0..*len as i64).contains(&(start + a + b))))
            };
            position.derived().next().is_none() && holds_from(origin.locate(position).start)
        })
    }

    /// The elements of each row, given an index that is linear and what `locate` makes of it. Rows that
    /// continue each other count as one. Also returns their length.
    pub fn linear_rows(
        &self,
        index: &Position,
        locate: impl Fn(Cursor) -> Progression,
    ) -> (usize, impl Iterator<Item = Progression>) {
        let [inner, outer] = [self.is_across, !self.is_across].map(usize::from);
        let (axis, passed) = (self.axes[inner], self.ranges[inner].start);
        let origin = locate(Cursor { at: self.at, axis, passed, lengths: self.lengths });
        let (rows, step) = (self.ranges[outer].clone(), index.step(self.axes[outer]));
        let joined = if step == origin.step * self.row_len() as i64 { rows.len() } else { 1 };
        let len = joined * self.row_len();
        (
            len,
            rows.step_by(joined).map(move |row| Progression {
                start: origin.start + row as i64 * step,
                len,
                ..origin
            }),
        )
    }

    /// Copies its points from the block's lines to `values`, row by row.
    pub fn take<A: Copy, B>(&self, lines: &[A], values: &mut [B], convert: impl Fn(A) -> B) {
        let [points, numbers] = &self.ranges;
        for (n, line) in
            numbers.clone().map(|line| &lines[line * self.line..][points.clone()]).enumerate()
        {
            match self.is_across {
                true => zip(values.chunks_exact_mut(numbers.len()), line)
                    .for_each(|(row, &x)| row[n] = convert(x)),
                false => zip(&mut values[n * line.len()..], line)
                    .for_each(|(value, &x)| *value = convert(x)),
            }
        }
    }

    /// The reverse of [`take`](Self::take).
    pub fn put<A: Copy, B>(&self, values: &[A], lines: &mut [B], convert: impl Fn(A) -> B) {
        let [points, numbers] = &self.ranges;
        for (n, line) in numbers.clone().enumerate() {
            let line = &mut lines[line * self.line..][points.clone()];
            match self.is_across {
                true => zip(line, values.chunks_exact(numbers.len()))
                    .for_each(|(x, row)| *x = convert(row[n])),
                false => zip(line, &values[n * points.len()..])
                    .for_each(|(x, &value)| *x = convert(value)),
            }
        }
    }
}
