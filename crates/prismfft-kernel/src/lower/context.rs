//! A kernel under construction, and its memories.

use std::cell::{Cell, RefCell, RefMut};

use prismfft_plan::schedule::{Pass, Wavefront};
use prismfft_plan::{Operands, Precision, Table};
use rustc_hash::FxHashMap;

use crate::build::{Builder, Complex, Elementary, Index, Pointer};
use crate::ir::{Memory, Op, Scalar, Space};
use crate::launches::MOST_IN_A_RUN;

/// What every part of the lowering of one pass shares.
pub struct Context {
    pub builder: Builder,
    pub precision: Precision,
    /// Four-byte banks of workgroup memory.
    pub banks: usize,
    /// Whether each slot is declared as an array of pairs.
    pub in_pairs: Operands<bool>,
    /// Whether the code can bind tables. Without, it computes roots and chirps.
    pub has_tables: bool,
    /// The wavefront that the pass is part of, and its position there.
    pub wavefront: Option<(Wavefront, usize)>,
    memories: RefCell<Vec<Memory>>,
    iterations: usize,
    /// How many have been emitted.
    exchanges: Cell<usize>,
    /// Each table that has been read, and how many exchanges came before that.
    first_reads: RefCell<FxHashMap<Table, usize>>,
}

impl Context {
    /// For one of the `passes` that make up a kernel.
    pub fn new(precision: Precision, banks: usize, passes: &[Pass]) -> Self {
        // A slot has one type in a kernel, so all of its accesses must agree.
        let mut in_pairs = Operands::default();
        for (formula, axis) in passes.iter().flat_map(Pass::formulas) {
            for element in formula.elements() {
                *in_pairs[element.slot].get_or_insert(true) &= element.moves_pairs(axis);
            }
        }
        let (builder, wavefront, memories, exchanges, first_reads) = Default::default();
        let iterations = passes.first().map_or(1, Pass::iterations);
        Self {
            builder,
            precision,
            banks,
            in_pairs,
            has_tables: true,
            wavefront,
            memories,
            iterations,
            exchanges,
            first_reads,
        }
    }

    /// Where an item lies in scratch: at its own number or, if the scratch is a wavefront's ring,
    /// in the ring's place for this workgroup's block.
    pub fn in_ring<'b>(&'b self, item: Index<'b>) -> Index<'b> {
        let Some((wavefront @ Wavefront { ring: Some(ring), .. }, pass)) = &self.wavefront else {
            return item;
        };
        let block = self.builder.workgroup().div_rem(wavefront.tiles[*pass]).0;
        item + (block.div_rem(*ring).1 - block) * wavefront.width
    }

    /// Starts an exchange: a barrier keeps its writes from overtaking the reads of the one before.
    pub fn begin_exchange(&self) {
        if self.exchanges.replace(self.exchanges.get() + 1) > 0 {
            self.builder.barrier();
        }
    }

    /// Ends code that may run again, with a barrier if it has used workgroup memory.
    pub fn release_workgroup_memory(&self) {
        if self.exchanges.get() > 0 {
            self.builder.barrier();
        }
    }

    /// The live operations, and the memories that they use.
    pub fn finish(self) -> (Vec<Op>, Vec<Memory>) {
        self.builder.finish(self.memories.into_inner())
    }

    /// The memory that `is_wanted` picks, declared as `space` if there is none yet.
    fn memory(
        &self,
        is_wanted: impl Fn(&Space) -> bool,
        (space, scalar, pairs): (Space, Scalar, bool),
    ) -> (u32, RefMut<'_, Memory>) {
        let mut memories = self.memories.borrow_mut();
        let number =
            memories.iter().position(|memory| is_wanted(&memory.space)).unwrap_or_else(|| {
                memories.push(Memory { space, scalar, pairs, writable: false, segments: None });
                memories.len() - 1
            });
        (number as u32, RefMut::map(memories, |memories| &mut memories[number]))
    }

    /// A slot's buffer or texture.
    pub fn bound(&self, wanted: Space, scalar: Scalar, pairs: bool, written: bool) -> u32 {
        let declared = (wanted.clone(), scalar, pairs);
        let (number, mut memory) = self.memory(|space| *space == wanted, declared);
        memory.writable |= written;
        number
    }

    /// Workgroup memory, grown to at least `len` elements.
    pub fn workgroup(&self, len: usize, pairs: bool) -> u32 {
        let declared = (Space::Workgroup { len: 0 }, Scalar::Number(self.precision.into()), pairs);
        let (number, mut memory) =
            self.memory(|space| matches!(space, Space::Workgroup { .. }), declared);
        memory.writable = true;
        if let Space::Workgroup { len: longest } = &mut memory.space {
            *longest = (len as u32).max(*longest);
        }
        number
    }

    /// An entry of a table of complex numbers: loaded or, without tables, computed.
    pub fn lookup<'b>(&'b self, table: &Table, entry: Index<'b>) -> Complex<'b> {
        if self.has_tables {
            return self.entry(table, entry, Scalar::Number(self.precision.into())).load_pair();
        }
        let n = entry.at_most(table.count() - 1);
        let (order, power) = match *table {
            Table::Roots { order, first, step, .. } => {
                (order as usize, n * step as usize + first as usize)
            }
            Table::Chirp { len } => (2 * len, n * n),
            _ => unreachable!("only recipes with roots and chirps go without tables"),
        };
        Elementary(self.precision).root(order, power.div_rem(order).1)
    }

    /// An entry of a table of integers.
    pub fn lookup_position<'b>(&'b self, table: &Table, entry: Index<'b>) -> Index<'b> {
        let bound = match table {
            Table::Integers(entries) => entries.iter().max().map_or(0, |&most| most as usize) + 1,
            permutation => permutation.count(),
        };
        self.entry(table, entry, Scalar::U32).load_index(bound)
    }

    fn entry<'b>(&'b self, table: &Table, entry: Index<'b>, scalar: Scalar) -> Pointer<'b> {
        // Tables of one kind share a memory. The large ones, which do not depend on how a pass is
        // tiled, are kept apart from the roots so that other plans find them unchanged.
        let kind = |table: &Table| match table {
            Table::Roots { .. } => 0,
            Table::GeneratorPowers { .. } | Table::Integers(_) => 1,
            _ => 2,
        };
        let is_wanted =
            |space: &Space| matches!(space, Space::Tables(all) if kind(&all[0]) == kind(table));
        let declared = (Space::Tables(vec![table.clone()]), scalar, scalar != Scalar::U32);
        let (number, mut memory) = self.memory(is_wanted, declared);
        let Space::Tables(tables) = &mut memory.space else { unreachable!("it was chosen as one") };
        if !tables.contains(table) {
            tables.push(table.clone());
        }
        let start: usize =
            tables.iter().take_while(|other| *other != table).map(Table::count).sum();
        // Threads past the edge of the array compute on, and must not read past the table.
        let index = entry.at_most(table.count() - 1) + start + self.opaque_zero(table);
        Pointer { memory: number, index, guard: self.builder.always() }
    }

    /// An offset that is always zero. If the table was read before an exchange or in an earlier
    /// iteration, it is written so that no compiler can prove that.
    ///
    /// A compiler that sees one entry read twice keeps it in registers in between, and those cost
    /// more in resident workgroups than the second read does.
    fn opaque_zero(&self, table: &Table) -> Index<'_> {
        let now = self.exchanges.get();
        let is_again = *self.first_reads.borrow_mut().entry(table.clone()).or_insert(now) != now;
        match self.builder.iteration(self.iterations) + usize::from(is_again) {
            reads if reads.constant() == Some(0) => reads,
            // No run has that many items, so the quotient is zero.
            reads => self.builder.items().div_rem(2 * MOST_IN_A_RUN as usize).0 * reads,
        }
    }
}
