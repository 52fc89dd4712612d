//! The search: heats among the candidates, and a final against the default.
//!
//! A GPU's clock drifts, so every time is taken right beside the default's and kept as a share of it.

use std::time::Instant;

use prismfft_plan::{Choices, Error, Result, Schedule, Search, Target};
use rayon::prelude::*;

use super::candidates::{self, Candidate};
use super::choice::{describe_all, follow};
use super::rig::{Rig, representative};
use super::{Report, Tuner, Tuning};
use crate::{Backend, Executor, Job, Plan, in_parallel};

/// Pairs of timings: of every candidate, of the best few, and of the winner.
const HEAT_ROUNDS: usize = 3;
const SEMIFINAL_ROUNDS: usize = 7;
const FINAL_ROUNDS: usize = 15;

const SEMIFINALISTS: usize = 4;

/// The winner must take no more than this share of the default's time in three rounds out of four.
/// Chance does not do that for a plan that is really slower.
const CLEAR_WIN: f64 = 0.99;

/// Times candidates for a job, and records the outcome in the executor's tuning results.
pub fn tune<B: Backend>(executor: &Executor<B>, job: &Job, mut tuner: Tuner) -> Result<Report> {
    if cfg!(target_family = "wasm") {
        return Err(Error::WouldBlock);
    }
    let start = Instant::now();
    if job.graph().callbacks().next().is_some() {
        let reason = "they cannot be tuned, since the tuner has none of their data".into();
        return Err(Error::InvalidStep { step: "callbacks", reason });
    }
    if job.graph().has_texture() {
        let reason = "the tuner works on buffers".into();
        return Err(Error::InvalidTexture { operand: "operand of a tuned transform", reason });
    }
    let (target, choices) = executor.planning(job);
    let (timed_job, work_factor) = representative(executor, job)?;
    let builder = Builder { executor, job: timed_job, target, choices };
    let schedule = prismfft_plan::schedule(job.graph(), &builder.target, &builder.choices)?;
    if schedule.passes.is_empty() {
        return Ok(Report::default());
    }
    let default = describe_all(&schedule);
    let rig = Rig::new(builder.compile(&schedule)?)?;
    let all = candidates::list(&builder.search()?, &builder.target.machine, tuner.candidates)?;
    let time = rig.default_time()?.mul_f64(work_factor);
    let report = Report { candidates: all.len(), default_time: time, time, ..Report::default() };
    let mut contest = Contest { builder, rig, report };

    let timed = contest.heats(&all, &mut tuner, start)?;
    let winner = contest.finals(timed, &default)?;
    let mut report = contest.report;
    report.default_time = contest.rig.default_time()?.mul_f64(work_factor);
    report.time = report.default_time.mul_f64(winner.as_ref().map_or(1.0, |(share, _)| *share));
    if winner.is_some() || report.tried == report.candidates {
        let passes = winner.map(|(_, passes)| passes);
        report.tuning = Tuning::of(executor, job, passes, &report);
        executor.import_tuning(&report.tuning);
    }
    Ok(report)
}

/// Makes plans from choices, in the way that later plannings will.
struct Builder<'a, B: Backend> {
    executor: &'a Executor<B>,
    job: Job,
    target: Target,
    choices: Choices,
}

impl<B: Backend> Builder<'_, B> {
    fn search(&self) -> Result<Search<'_>> {
        Search::new(self.job.graph(), &self.target, &self.choices)
    }

    fn compile(&self, schedule: &Schedule) -> Result<Plan<B>> {
        let program = prismfft_kernel::lower(schedule, &self.target)?;
        Plan::from_program(self.executor, self.job.clone(), program)
    }

    /// Compiles side by side, and is done before anything is timed.
    fn plans(&self, candidates: &[Candidate]) -> Result<Vec<Result<Plan<B>>>> {
        let plan = |candidate: &Candidate| {
            let unknown = || Error::InvalidTuning { reason: "a choice selects nothing".into() };
            self.compile(&follow(&self.search()?, candidate).ok_or_else(unknown)?)
        };
        in_parallel(|| candidates.par_iter().with_max_len(1).map(plan).collect())
    }
}

struct Contest<'a, B: Backend> {
    builder: Builder<'a, B>,
    rig: Rig<B>,
    report: Report,
}

/// Candidates with their shares of the default's time.
type Timed = Vec<(f64, Candidate)>;

impl<B: Backend> Contest<'_, B> {
    fn heats(&mut self, all: &[Candidate], tuner: &mut Tuner, start: Instant) -> Result<Timed> {
        let mut timed = Vec::new();
        let groups = all.chunks(in_parallel(rayon::current_num_threads)?);
        for group in groups.take_while(|_| start.elapsed() < tuner.budget) {
            for (candidate, plan) in group.iter().zip(self.builder.plans(group)?) {
                self.report.tried += 1;
                match self.try_out(plan, HEAT_ROUNDS)? {
                    Some((share, _)) => {
                        let report = &mut self.report;
                        report.time = report.time.min(report.default_time.mul_f64(share));
                        timed.push((share, candidate.clone()));
                    }
                    None => self.report.rejected += 1,
                }
                if (tuner.progress)(&self.report).is_break() || start.elapsed() >= tuner.budget {
                    return Ok(timed);
                }
            }
        }
        Ok(timed)
    }

    /// The best candidate and its share, if it clearly beats the default.
    fn finals(
        &mut self,
        mut timed: Timed,
        default: &Candidate,
    ) -> Result<Option<(f64, Candidate)>> {
        timed.extend(candidates::combined(&timed));
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut few: Vec<Candidate> = Vec::new();
        for (share, candidate) in timed {
            let is_new = candidate != *default && !few.contains(&candidate);
            few.extend((is_new && share < 1.0 && few.len() < SEMIFINALISTS).then_some(candidate));
        }
        let mut results = Vec::new();
        for (plan, candidate) in self.builder.plans(&few)?.into_iter().zip(few) {
            results.extend(self.try_out(plan, SEMIFINAL_ROUNDS)?.map(|won| (won, candidate)));
        }
        let best = results.into_iter().min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0));
        let Some(((_, plan), candidate)) = best else { return Ok(None) };
        // The best of many timings is partly luck, so only fresh ones decide.
        let shares = self.rig.shares(&plan, FINAL_ROUNDS)?;
        let is_clear = shares[FINAL_ROUNDS * 3 / 4] <= CLEAR_WIN;
        Ok(is_clear.then_some((shares[FINAL_ROUNDS / 2], candidate)))
    }

    /// Checks a plan and gives its median share, or `None` if it is no good.
    fn try_out(&mut self, plan: Result<Plan<B>>, rounds: usize) -> Result<Option<(f64, Plan<B>)>> {
        let outcome = plan.and_then(|plan| {
            self.rig.check(&plan)?;
            Ok((self.rig.shares(&plan, rounds)?[rounds / 2], plan))
        });
        match outcome {
            Err(lost @ Error::DeviceLost { .. }) => Err(lost),
            outcome => Ok(outcome.inspect_err(|why| log::warn!("a candidate failed: {why}")).ok()),
        }
    }
}
