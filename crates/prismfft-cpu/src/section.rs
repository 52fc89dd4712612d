//! Runs one section: its formulas and transforms take turns on each block of lines.

use std::convert::identity;
use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use prismfft_plan::fuse::Section;
use prismfft_plan::{Kind, MAX_RANK};

use crate::blocks::{Blocks, Patch, patches};
use crate::formula::{Evaluator, Scalars, width};
use crate::memory::Memory;
use crate::rows::{self, Arithmetic, RowTransform};

/// Parts of the working memory start a multiple of this many numbers apart: a cache line or two.
const ALIGNMENT_NUMBERS: usize = 16;

/// A section and its transforms, whose tables are made when they are first needed.
pub(crate) struct SectionRunner<T> {
    section: Section,
    blocks: Blocks,
    /// For each link its formula, and whether that goes across the lines.
    formulas: Vec<(Evaluator, bool)>,
    transforms: OnceLock<Vec<RowTransform<T>>>,
}

/// The part of a section that is to be computed.
pub(crate) struct Selection<'a> {
    pub parameters: &'a [f64],
    pub lengths: &'a [usize],
    /// The items of the batch, if the section has one.
    pub items: Range<usize>,
}

impl<T: Arithmetic> SectionRunner<T> {
    pub fn new(section: Section) -> Self {
        let blocks = Blocks::new(&section);
        let formulas = section
            .links
            .iter()
            .map(|link| (Evaluator::new(link.formula.clone()), blocks.is_across(&link.formula)));
        Self { formulas: formulas.collect(), section, blocks, transforms: OnceLock::new() }
    }

    pub fn is_batched(&self) -> bool {
        self.section.batch.is_some()
    }

    /// About the most that its tables keep: half of the peak while they are made.
    pub fn table_bytes(&self) -> u64 {
        let points =
            self.section.kinds.iter().map(|&kind| rows::working_points(kind, self.blocks.shape[0]));
        points.sum::<u64>() * size_of::<T>() as u64
    }

    pub fn has_tables(&self) -> bool {
        self.transforms.get().is_some()
    }

    fn transforms(&self) -> &[RowTransform<T>] {
        let plan = |&kind| rows::plan(kind, self.blocks.shape[0], self.section.orthogonalize);
        self.transforms.get_or_init(|| self.section.kinds.iter().map(plan).collect())
    }

    /// The numbers in each of a thread's two blocks, in its transforms' scratch and in its registers.
    fn workspace_parts(&self) -> [usize; 3] {
        let ([len, lines], is_complex) =
            (self.blocks.shape, |kind: &Kind| matches!(kind, Kind::Fft | Kind::Ifft));
        // Half a spectrum takes two numbers more than its reals.
        let line = if self.section.kinds.iter().all(is_complex) { 2 * len } else { len + 2 };
        let scratch = self.transforms().iter().map(|rows| rows.scratch).max().unwrap_or(0);
        let registers =
            self.formulas.iter().map(|(formula, _)| formula.registers()).max().unwrap_or(0);
        [line * lines, scratch, registers]
            .map(|numbers| numbers.next_multiple_of(ALIGNMENT_NUMBERS))
    }

    /// The numbers that one thread works in.
    pub fn working_numbers(&self) -> usize {
        let [block, scratch, registers] = self.workspace_parts();
        2 * block + scratch + registers
    }

    /// The points in a block.
    pub fn block_points(&self) -> usize {
        self.blocks.shape.iter().product()
    }

    /// The coordinates along an axis that a selection has.
    fn range(&self, selection: &Selection, axis: usize) -> Range<usize> {
        let Section { shape, lengths, batch, .. } = &self.section;
        match lengths.get(&axis) {
            Some(length) => 0..length.length_for(selection.lengths) as usize,
            None if Some(axis) == *batch => {
                selection.items.start..selection.items.end.min(shape[axis])
            }
            None => 0..shape.get(axis).copied().unwrap_or(1),
        }
    }

    /// The number of blocks in all.
    pub fn most_blocks(&self) -> usize {
        self.section
            .shape
            .iter()
            .enumerate()
            .map(|(axis, len)| len.div_ceil(self.blocks.extent(axis)))
            .product()
    }

    /// The number of blocks in a selection.
    pub fn blocks(&self, selection: &Selection) -> usize {
        (0..self.section.shape.len())
            .map(|axis| self.range(selection, axis).len().div_ceil(self.blocks.extent(axis)))
            .product()
    }

    /// Computes some blocks, which are numbered in row-major order.
    pub fn run(
        &self,
        memory: &mut impl Memory,
        selection: &Selection,
        blocks: impl Iterator<Item = usize>,
        workspace: &mut [T],
    ) {
        let (Section { shape, links, kinds, .. }, axes) = (&self.section, self.blocks.axes);
        let [block, scratch, _] = self.workspace_parts();
        let (from, rest) = workspace.split_at_mut(block);
        let (to, rest) = rest.split_at_mut(block);
        let (scratch, registers) = rest.split_at_mut(scratch);
        let scalars =
            Scalars { parameters: selection.parameters, first_item: selection.items.start };
        // `Blocks` may add two axes of one point.
        let mut at = [0; MAX_RANK + 2];
        for mut number in blocks {
            for axis in (0..shape.len()).rev() {
                let (range, extent) = (self.range(selection, axis), self.blocks.extent(axis));
                let count = range.len().div_ceil(extent);
                (at[axis], number) = (range.start + number % count * extent, number / count);
            }
            let [points, lines] = axes.map(|axis| {
                self.blocks.extent(axis).min(self.range(selection, axis).end - at[axis])
            });
            // A formula reads the last transform's result in `from`, and leaves the next one's input in `to`.
            for (link, (formula, is_across)) in self.formulas.iter().enumerate() {
                let line = if kinds.is_empty() { points } else { links[link].shape[axes[0]] };
                let is_complex = kinds
                    .get(link)
                    .map_or(formula.is_complex(), |&kind| kind != Kind::Rfft && !kind.is_trig());
                let (ranges, lengths, is_across) =
                    ([0..line, 0..lines], selection.lengths, *is_across);
                let mut patch = Patch { at: &mut at, lengths, axes, ranges, line, is_across };
                let is_direct =
                    !is_across && formula.only_moves() && formula.is_complex() == is_complex;
                if is_direct {
                    formula.move_lines(
                        memory,
                        scalars,
                        &patch,
                        if link < kinds.len() { to } else { from },
                    );
                }
                for ranges in patches([line, lines], is_across).take_while(|_| !is_direct) {
                    patch.ranges = ranges;
                    let values = formula.compute(memory, scalars, &mut patch, from, registers);
                    let target = if kinds.is_empty() { &mut *from } else { &mut *to };
                    match (formula.is_complex(), is_complex) {
                        _ if link + 1 == links.len() => {}
                        (true, _) => patch.put::<Complex<T>, _>(
                            cast_slice(values),
                            cast_slice_mut(target),
                            identity,
                        ),
                        (false, true) => patch.put(values, cast_slice_mut(target), Complex::from),
                        (false, false) => patch.put(values, target, identity),
                    }
                }
                if let Some(rows) = self.transforms().get(link) {
                    rows.transform(&mut to[..lines * line * width(is_complex)], from, scratch);
                }
            }
        }
    }
}
