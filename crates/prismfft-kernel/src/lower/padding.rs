//! Chooses gaps in workgroup memory that keep a subgroup's accesses in different banks.
//!
//! If each thread writes 16 neighbouring points, one instruction has addresses 16 apart, which fall
//! in 2 of 32 banks. A gap after every 32 spreads them over all. This module knows no such rules:
//! it tries gaps on the real indices of a few threads.

use std::iter::zip;

use num_integer::Integer;
use rustc_hash::FxHashSet;

use crate::build::{Condition, Index};

/// Each gap costs a little index arithmetic, and more than this many never helped.
const MOST_GAPS: usize = 2;
/// How many groups of neighbouring threads are tried.
const SAMPLED_GROUPS: usize = 6;

/// A gap may leave a point at no constant distance from the thread's others, so that it needs a
/// base index of its own. That is weighed as this many cycles of the banks.
const BASE_CYCLES: usize = 1;
/// Those groups are spread over this many of a thread's first accesses, which stand for all.
const SAMPLED_ACCESSES: usize = 3;

/// A point's position in the layout, for the threads that access it.
#[derive(Clone, Copy)]
pub struct Cell<'b> {
    pub row: Index<'b>,
    pub column: Index<'b>,
    pub guard: Condition<'b>,
}

/// Rows in workgroup memory, and the gaps within and after them.
#[derive(Clone)]
pub struct BankPadding {
    rows: usize,
    row_len: usize,
    /// Elements left after each row.
    after_row: usize,
    /// `(period, gap)`: elements left after every so many columns.
    gaps: Vec<(usize, usize)>,
}

/// The distinct `(row, column)` that neighbouring threads access in one instruction.
type Addresses = Vec<(usize, usize)>;

impl BankPadding {
    /// The best padding that a greedy search finds for the writes and the reads of an exchange,
    /// within `capacity` elements.
    pub fn choose(
        accesses: [&[Cell<'_>]; 2],
        (rows, row_len): (usize, usize),
        capacity: usize,
        banks: usize,
        threads: usize,
    ) -> Self {
        let samples = accesses.map(|cells| samples(cells, banks, threads)).concat();
        let periods = periods(accesses, banks, threads);
        let cells = accesses.concat();
        let extra: Vec<usize> = periods.iter().map(|&period| extra_bases(&cells, period)).collect();
        let score = |padding: &Self| {
            let used = |period: &usize| padding.gaps.iter().any(|(used, _)| used == period);
            let bases: usize = zip(&periods, &extra).filter(|(p, _)| used(p)).map(|(_, n)| n).sum();
            let cycles = padding.cycles(&samples, banks) * cells.len() / samples.len();
            (cycles + BASE_CYCLES * bases, padding.gaps.len(), padding.len())
        };
        let mut best = Self { rows, row_len, after_row: 0, gaps: vec![] };
        // Without conflicts, each sample takes one cycle.
        while best.cycles(&samples, banks) > samples.len() {
            let fitting = best.neighbours(&periods, banks).filter(|other| other.len() <= capacity);
            match fitting.min_by_key(score) {
                Some(better) if score(&better) < score(&best) => best = better,
                _ => break,
            }
        }
        best
    }

    /// The paddings that differ from this one in one respect.
    fn neighbours(&self, periods: &[usize], banks: usize) -> impl Iterator<Item = Self> {
        let rows = (0..banks).map(|after_row| Self { after_row, ..self.clone() });
        let usable =
            periods.iter().filter(|&&period| period < self.row_len && self.gaps.len() < MOST_GAPS);
        let gaps =
            usable.flat_map(move |&period| (1..banks.min(period)).map(move |gap| (period, gap)));
        rows.chain(gaps.map(|gap| Self { gaps: [&self.gaps[..], &[gap]].concat(), ..self.clone() }))
    }

    fn padded(&self, column: usize) -> usize {
        column + self.gaps.iter().map(|(period, gap)| column / period * gap).sum::<usize>()
    }

    fn row_stride(&self) -> usize {
        self.padded(self.row_len - 1) + 1 + self.after_row + self.gaps_at_row_end()
    }

    /// A row that is a whole number of periods ends with their gaps, so that the pattern goes on.
    fn gaps_at_row_end(&self) -> usize {
        let whole = self.gaps.iter().filter(|(period, _)| self.row_len.is_multiple_of(*period));
        whole.map(|(_, gap)| gap).sum()
    }

    /// The elements that the rows span.
    pub fn len(&self) -> usize {
        (self.rows - 1) * self.row_stride() + self.padded(self.row_len - 1) + 1
    }

    pub fn index<'b>(&self, row: Index<'b>, column: Index<'b>) -> Index<'b> {
        let start = row * self.row_stride() + column;
        self.gaps.iter().fold(start, |index, &(period, gap)| index + column.div_rem(period).0 * gap)
    }

    /// A sample takes as many cycles as the most addresses that it asks of one bank.
    fn cycles(&self, samples: &[Addresses], banks: usize) -> usize {
        let stride = self.row_stride();
        let mut load = vec![0; banks];
        let worst_bank = |sample: &Addresses| {
            load.fill(0);
            sample
                .iter()
                .for_each(|&(row, column)| load[(row * stride + self.padded(column)) % banks] += 1);
            load.iter().copied().max().unwrap_or(0)
        };
        samples.iter().map(worst_bank).sum()
    }
}

/// What some groups of threads ask for in one of a list of accesses.
fn samples(cells: &[Cell], banks: usize, threads: usize) -> Vec<Addresses> {
    let sample = |(number, first): (usize, usize)| {
        let cell = cells[number % cells.len().min(SAMPLED_ACCESSES)];
        let at = |thread| (cell.row.in_thread(thread), cell.column.in_thread(thread));
        let mut asked: Addresses = (first..threads.min(first + banks)).map(at).collect();
        // Threads that ask for the same address are served together.
        asked.sort_unstable();
        asked.dedup();
        asked
    };
    (0..threads).step_by(banks).take(SAMPLED_GROUPS).enumerate().map(sample).collect()
}

/// How many more base indices a thread needs for its points once there is a gap at this period.
fn extra_bases<'b>(cells: &[Cell<'b>], period: usize) -> usize {
    let padded = |cell: &Cell<'b>| (cell.column + cell.column.div_rem(period).0).split_offset().0;
    let before: FxHashSet<_> = cells.iter().map(|cell| cell.column.split_offset().0).collect();
    cells.iter().map(padded).collect::<FxHashSet<_>>().len().saturating_sub(before.len())
}

/// The strides with which threads step through the columns, and their multiples that wrap around
/// the banks. Gaps at other periods would split a thread's points over several base indices.
fn periods(accesses: [&[Cell]; 2], banks: usize, threads: usize) -> Vec<usize> {
    let mut periods = Vec::new();
    for cells in accesses {
        let column = |thread| {
            cells[0].column.in_thread(thread) as isize - cells[0].column.in_thread(0) as isize
        };
        // A thread's number is split into digits, each with a stride of its own. The next digit
        // starts at the first thread whose column breaks this one's progression.
        let mut unit = 1;
        while unit < threads.min(banks) {
            let stride = column(unit).unsigned_abs();
            periods.extend([stride, stride.lcm(&banks)].into_iter().filter(|_| stride > 1));
            let walks = |&steps: &usize| {
                steps * unit < banks && column(steps * unit) == steps as isize * column(unit)
            };
            unit *= 2 + (2..).take_while(walks).count();
        }
    }
    periods.sort_unstable();
    periods.dedup();
    periods
}
