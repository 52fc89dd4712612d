//! The order in which the workgroups of a wavefront run. GPUs promise none, so it is a hostile one.

use std::collections::BTreeMap;

/// A prime above any number of workgroups, so that its multiples modulo that number are a
/// permutation.
const STRIDE: u64 = 2_654_435_761;

/// The workgroups of a dispatch that have not ended yet.
pub(super) struct Queue {
    /// The next is last.
    ready: Vec<u64>,
    /// By the counter and the count that they wait for.
    waiting: BTreeMap<[u64; 2], Vec<u64>>,
    /// Whether a workgroup waits rather than gives up.
    pub may_wait: bool,
}

impl Queue {
    /// Runs of a kernel alternate. In an even one the last workgroup comes first, and each waits as
    /// long as it must. In an odd one they are shuffled, and each gives up at once.
    pub fn new(workgroups: u64, run: u64) -> Self {
        let may_wait = run.is_multiple_of(2);
        let shuffled = |number: u64| (number + run) % workgroups * STRIDE % workgroups;
        let ready = (0..workgroups).map(|number| if may_wait { number } else { shuffled(number) });
        Self { ready: ready.collect(), waiting: BTreeMap::new(), may_wait }
    }

    /// When only waiting ones are left, their waits run out.
    pub fn pop(&mut self) -> Option<u64> {
        if self.ready.is_empty() {
            self.ready = std::mem::take(&mut self.waiting).into_values().flatten().collect();
            self.may_wait = false;
        }
        self.ready.pop()
    }

    pub fn block(&mut self, workgroup: u64, awaited: [u64; 2]) {
        self.waiting.entry(awaited).or_default().push(workgroup);
    }

    pub fn wake(&mut self, reached: [u64; 2]) {
        self.ready.extend(self.waiting.remove(&reached).into_iter().flatten());
    }
}
