//! Choosing a plan by measuring it, and keeping the choice.

mod candidates;
mod choice;
mod contest;
mod keys;
mod overrides;
mod results;
mod rig;
mod tuner;

use choice::{PassChoice, select_schedule};
pub use contest::tune;
pub use overrides::Overrides;
use prismfft_plan::{Choices, Schedule, Search};
pub use results::{Entry, Tuning};
use serde::Deserialize;
use serde_json::Value;
pub use tuner::{Effort, Report, Tuner};

use crate::{Backend, Executor, Job};

/// The schedule that a job's tuning result selects, unless the default won or no candidate agrees.
pub(crate) fn tuned_schedule<B: Backend>(
    executor: &Executor<B>,
    job: &Job,
    result: &Value,
) -> Option<Schedule> {
    let passes: Vec<PassChoice> = Deserialize::deserialize(result.get("passes")?)
        .inspect_err(|cause| log::warn!("the tuning result for {job} is unreadable: {cause}"))
        .ok()?;
    let (target, choices) = executor.planning(job);
    let choices = Choices { every_exchange: true, ..choices };
    let schedule = select_schedule(&Search::new(job.graph(), &target, &choices).ok()?, &passes);
    if schedule.is_none() {
        log::warn!("the tuning result for {job} is none of this release's candidates: tune again");
    }
    schedule
}
