//! The order in which workgroups that wait for each other run. It is never the one that they hope for.

use std::collections::BTreeMap;

/// A prime, so that its multiples visit each of fewer workgroups once.
const STRIDE: u64 = 2_654_435_761;

/// The workgroups of a dispatch that have not ended yet.
pub(super) struct Queue {
    /// The next is last.
    ready: Vec<u64>,
    /// By the counter and the count that they wait for.
    waiting: BTreeMap<[u64; 2], Vec<u64>>,
    /// Whether a workgroup waits rather than gives up.
    pub is_patient: bool,
}

impl Queue {
    /// Runs of a kernel take turns. In one the last workgroup comes first, and each waits as long as
    /// it must. In the next they are shuffled, and none waits at all.
    pub fn new(workgroups: u64, run: u64) -> Self {
        let is_patient = run.is_multiple_of(2);
        let shuffled = |number: u64| (number + run) % workgroups * STRIDE % workgroups;
        let ready =
            (0..workgroups).map(|number| if is_patient { number } else { shuffled(number) });
        Self { ready: ready.collect(), waiting: BTreeMap::new(), is_patient }
    }

    /// When only waiting ones are left, their waits run out.
    pub fn pop(&mut self) -> Option<u64> {
        if self.ready.is_empty() {
            self.ready = std::mem::take(&mut self.waiting).into_values().flatten().collect();
            self.is_patient = false;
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
