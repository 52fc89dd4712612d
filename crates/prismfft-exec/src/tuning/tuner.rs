//! How hard to tune, and what came of it.

use std::fmt;
use std::ops::ControlFlow;
use std::time::Duration;

use super::Tuning;

/// How many of the cost model's best candidates are timed, and for how long at most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Effort {
    /// 16 candidates, within 5 seconds.
    Quick,
    /// 64 candidates, within 30 seconds.
    #[default]
    Normal,
    /// 512 candidates, within 5 minutes.
    Thorough,
}

type Observer<'a> = dyn FnMut(&Report) -> ControlFlow<()> + 'a;

/// The settings of one tuning.
#[must_use]
pub struct Tuner<'a> {
    pub(super) candidates: usize,
    pub(super) budget: Duration,
    pub(super) progress: Box<Observer<'a>>,
}

impl<'a> Tuner<'a> {
    /// Tunes with this effort, and within its budget.
    pub fn new(effort: Effort) -> Self {
        let (candidates, seconds) = match effort {
            Effort::Quick => (16, 5),
            Effort::Normal => (64, 30),
            Effort::Thorough => (512, 300),
        };
        let progress = Box::new(|_: &Report| ControlFlow::Continue(()));
        Self { candidates, budget: Duration::from_secs(seconds), progress }
    }

    /// Starts on no candidate after this long. Compiles that are under way and the final comparison
    /// with the default still finish.
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// Calls `observe` after each candidate. `Break` ends the search as the budget would.
    pub fn progress(self, observe: impl FnMut(&Report) -> ControlFlow<()> + 'a) -> Self {
        Self { progress: Box::new(observe), ..self }
    }
}

impl fmt::Debug for Tuner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Tuner");
        fields.field("candidates", &self.candidates).field("budget", &self.budget);
        fields.finish_non_exhaustive()
    }
}

/// What a tuning has found, so far or in the end. It prints as one line.
///
/// Where there is nothing to tune, as on the CPU, its counts and times are zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub(super) candidates: usize,
    pub(super) tried: usize,
    pub(super) rejected: usize,
    pub(super) default_time: Duration,
    pub(super) time: Duration,
    pub(super) tuning: Tuning,
}

impl Report {
    /// The candidates that would be tried with no limit on time.
    pub fn candidates(&self) -> usize {
        self.candidates
    }

    /// The candidates that were tried.
    pub fn tried(&self) -> usize {
        self.tried
    }

    /// The candidates that did not compile, did not run, or gave another result than the default.
    pub fn rejected(&self) -> usize {
        self.rejected
    }

    /// One run of the default plan.
    pub fn default_time(&self) -> Duration {
        self.default_time
    }

    /// One run of the best plan, which may be the default.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// This result alone, once the tuning has ended. It is empty if the search was cut short
    /// before it found anything, so that it replaces no earlier result.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// The default's time over the best plan's. It is exactly 1 if the default is kept.
    pub fn gain(&self) -> f64 {
        if self.time.is_zero() { 1.0 } else { self.default_time.div_duration_f64(self.time) }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { candidates, tried, rejected, default_time, time, .. } = self;
        match time < default_time {
            true => {
                write!(f, "{:.2} times as fast, {time:.1?} for {default_time:.1?}", self.gain())?
            }
            false => write!(f, "the default stays, at {default_time:.1?}")?,
        }
        write!(f, " ({tried} of {candidates} candidates tried, {rejected} rejected)")
    }
}
