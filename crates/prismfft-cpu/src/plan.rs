//! Runs a graph on the host.

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytemuck::{cast_slice, cast_slice_mut};
use prismfft_plan::fuse::{Budget, Fused, fuse};
use prismfft_plan::{Graph, Operands, Precision, Result};
use rayon::prelude::*;

use crate::memory::Buffers;
use crate::rows::Arithmetic;
use crate::section::{SectionRunner, Selection};
use crate::temporaries::{self, ALIGNMENT_BYTES};

/// A batch is taken in pieces whose temporaries have this size for each thread, and so stay in its
/// cache.
const PIECE_BYTES: usize = 1 << 20;
/// Waking another thread takes about as long as transforming this many points.
const MIN_POINTS_PER_THREAD: usize = 1 << 15;
/// Threads take runs of neighbouring blocks, about this many runs each. More would balance their
/// loads better, but they would wait more often for each other's stripes of memory.
const RUNS_PER_THREAD: usize = 4;

/// A graph on the host. Its tables are made when they are first needed, so that planning costs
/// nothing even for a length that no memory could hold.
pub struct CpuPlan {
    sections: Sections,
    passes: Vec<String>,
}

enum Sections {
    Single(Typed<f32>),
    Double(Typed<f64>),
}

/// Evaluates an expression on the sections of a plan, whichever their precision.
macro_rules! typed {
    ($plan:expr, $typed:ident => $work:expr) => {
        match &$plan.sections {
            Sections::Single($typed) => $work,
            Sections::Double($typed) => $work,
        }
    };
}

struct Typed<T> {
    runners: Vec<SectionRunner<T>>,
    constants: Vec<Vec<u8>>,
    /// The items of the batch, and how many the temporaries hold.
    items: usize,
    items_per_piece: usize,
    scratch_bytes: usize,
    threads: usize,
}

/// What one run is given. The caller has checked it, as it does for every backend.
pub struct Run<'a, 'i, 'o> {
    /// In place, the output serves as the input.
    pub inputs: &'a Operands<&'i [u8]>,
    /// The outputs.
    pub outputs: &'a mut Operands<&'o mut [u8]>,
    /// The value of each parameter.
    pub parameters: &'a [f64],
    /// The value of each variable length.
    pub lengths: &'a [usize],
    /// With this, only so many items of the graph's [batch](prismfft_plan::fuse::Batch) are computed.
    pub batch: Option<usize>,
    /// The most threads to use. With more than one, the run calls rayon.
    pub threads: usize,
}

impl CpuPlan {
    /// Plans a graph, which must have no callbacks, for at most this many threads.
    pub fn new(graph: &Graph, threads: usize) -> Result<Self> {
        Self::within(graph, &Budget::HOST, threads)
    }

    pub(crate) fn within(graph: &Graph, budget: &Budget, threads: usize) -> Result<Self> {
        let fused = fuse(graph, budget)?;
        let passes = fused.sections.iter().map(ToString::to_string).collect();
        let sections = match graph.precision {
            Precision::F64 => Sections::Double(Typed::new(fused, threads)),
            _ => Sections::Single(Typed::new(fused, threads)),
        };
        Ok(Self { sections, passes })
    }

    /// A line for each trip through memory.
    pub fn passes(&self) -> &[String] {
        &self.passes
    }

    /// The threads that it has work for.
    pub fn threads(&self) -> usize {
        typed!(self, sections => sections.threads)
    }

    /// About the most memory that it holds, once it has its tables.
    pub fn held_bytes(&self) -> u64 {
        typed!(self, sections => {
            let constants: usize = sections.constants.iter().map(Vec::len).sum();
            sections.runners.iter().map(SectionRunner::table_bytes).sum::<u64>() + constants as u64
        })
    }

    /// About the most memory that making its tables still takes. If that fails, the process ends.
    pub fn missing_table_bytes(&self) -> u64 {
        // Planners hold as much again while they work.
        typed!(self, sections => {
            let missing = sections.runners.iter().filter(|runner| !runner.has_tables());
            missing.map(|runner| 2 * runner.table_bytes()).sum()
        })
    }

    /// Makes its tables, and returns the length of the working memory that a run needs.
    pub fn working_len(&self) -> usize {
        let bytes = typed!(self, sections => sections.scratch_bytes + sections.threads * sections.thread_bytes());
        (bytes + ALIGNMENT_BYTES) / size_of::<f64>()
    }

    /// Computes the outputs. On one thread it neither allocates nor locks, once it has its tables.
    ///
    /// # Panics
    /// If an operand is missing or too short, or `workspace` is shorter than [`working_len`](Self::working_len).
    pub fn run(&self, run: Run, workspace: &mut [f64]) {
        let start = workspace.as_ptr().align_offset(ALIGNMENT_BYTES);
        typed!(self, sections => sections.run(run, cast_slice_mut(&mut workspace[start..])));
    }
}

impl<T: Arithmetic> Typed<T> {
    fn new(Fused { mut sections, constants }: Fused, threads: usize) -> Self {
        let points = sections.iter().map(|section| section.shape.iter().product::<usize>());
        let threads = (points.max().unwrap_or(0) / MIN_POINTS_PER_THREAD).clamp(1, threads);
        let items =
            sections.iter().find_map(|section| Some(section.shape[section.batch?])).unwrap_or(1);
        let (items_per_piece, scratch_bytes) =
            temporaries::lay_out(&mut sections, items, threads * PIECE_BYTES);
        let bytes = |factors: &prismfft_plan::Factors| {
            cast_slice(&Vec::from_iter(factors.numbers().map(T::narrow))).to_vec()
        };
        let runners = Vec::from_iter(sections.into_iter().map(SectionRunner::new));
        let threads =
            threads.min(runners.iter().map(SectionRunner::most_blocks).max().unwrap_or(1));
        Self {
            runners,
            constants: constants.iter().map(bytes).collect(),
            items,
            items_per_piece,
            scratch_bytes,
            threads,
        }
    }

    fn thread_bytes(&self) -> usize {
        self.runners.iter().map(SectionRunner::working_numbers).max().unwrap_or(0) * size_of::<T>()
    }

    fn run(
        &self,
        Run { inputs, outputs, parameters, lengths, batch, threads }: Run,
        workspace: &mut [u8],
    ) {
        let (scratch, workspace) = workspace.split_at_mut(self.scratch_bytes);
        let mut buffers = Buffers { inputs, outputs, constants: &self.constants, scratch };
        let (items, bytes) = (batch.unwrap_or(usize::MAX).min(self.items), self.thread_bytes());
        for first in (0..items).step_by(self.items_per_piece) {
            let selection = Selection {
                parameters,
                lengths,
                items: first..items.min(first + self.items_per_piece),
            };
            for runner in self.runners.iter().filter(|runner| first == 0 || runner.is_batched()) {
                let blocks = runner.blocks(&selection);
                let threads = self
                    .threads
                    .min(threads)
                    .min(blocks)
                    .min(blocks * runner.block_points() / MIN_POINTS_PER_THREAD);
                if threads < 2 {
                    runner.run(
                        &mut buffers,
                        &selection,
                        0..blocks,
                        cast_slice_mut(&mut workspace[..bytes]),
                    );
                    continue;
                }
                let (shared, next) = (buffers.shared(), AtomicUsize::new(0));
                let at_once = blocks.div_ceil(RUNS_PER_THREAD * threads);
                workspace[..threads * bytes].par_chunks_exact_mut(bytes).for_each(|workspace| {
                    let firsts =
                        std::iter::repeat_with(|| next.fetch_add(at_once, Ordering::Relaxed));
                    let taken = firsts
                        .take_while(|&first| first < blocks)
                        .flat_map(|first| first..blocks.min(first + at_once));
                    runner.run(&mut &shared, &selection, taken, cast_slice_mut(workspace));
                });
            }
        }
    }
}

impl fmt::Debug for CpuPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CpuPlan").field("passes", &self.passes).finish_non_exhaustive()
    }
}
