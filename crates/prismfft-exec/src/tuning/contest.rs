//! The search, in three stages: every candidate is timed briefly (the heats), the best few for
//! longer (the semifinal), and the best of those against the default (the final).
//!
//! A GPU's clock drifts, so every time is taken right beside the default's and kept as a ratio to it.

use std::time::Instant;

use prismfft_plan::{Choices, Error, Result, Schedule, Search, Target};
use rayon::prelude::*;

use super::candidates::{self, Candidate};
use super::choice::{self, select_schedule};
use super::rig::{Rig, representative};
use super::{Report, Tuner, Tuning};
use crate::{Backend, Executor, GpuPlan, Job, in_parallel};

/// A round times a plan and the default once each. More rounds lessen noise and take longer, so their
/// number grows as the candidates get fewer. Each is odd, so that one round is the median.
const HEAT_ROUNDS: usize = 3;
const SEMIFINAL_ROUNDS: usize = 7;
const FINAL_ROUNDS: usize = 15;

/// A judgement: more would rescue a candidate that was unlucky in the heats, for a compile each.
const SEMIFINALISTS: usize = 4;

/// The winner must take no more than this fraction of the default's time in three rounds out of four.
/// Noise alone hardly ever does that for a plan that is really slower.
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
    let default = choice::of_schedule(&schedule);
    let rig = Rig::new(builder.compile(&schedule)?)?;
    let all = candidates::list(&builder.search()?, &builder.target.machine, tuner.candidates)?;
    let time = rig.default_time()?.mul_f64(work_factor);
    let report = Report { candidates: all.len(), default_time: time, time, ..Report::default() };
    let mut contest = Contest { builder, rig, report };

    let timed = contest.heats(&all, &mut tuner, start)?;
    let winner = contest.finals(timed, &default)?;
    let mut report = contest.report;
    report.default_time = contest.rig.default_time()?.mul_f64(work_factor);
    report.time = report.default_time.mul_f64(winner.as_ref().map_or(1.0, |(ratio, _)| *ratio));
    if winner.is_some() || report.tried == report.candidates {
        let passes = winner.map(|(_, passes)| passes);
        report.tuning = Tuning::of(executor, job, passes, &report);
        executor.import_tuning(&report.tuning);
    }
    Ok(report)
}

/// Makes plans from choices, as planning from a tuning file will.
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

    fn compile(&self, schedule: &Schedule) -> Result<GpuPlan<B>> {
        let program = prismfft_kernel::lower(schedule, &self.target)?;
        GpuPlan::from_program(self.executor, self.job.clone(), program)
    }

    /// Compiles side by side, and is done before anything is timed.
    fn plans(&self, candidates: &[Candidate]) -> Result<Vec<Result<GpuPlan<B>>>> {
        let plan = |candidate: &Candidate| {
            let unknown = || Error::InvalidTuning { reason: "a choice selects nothing".into() };
            self.compile(&select_schedule(&self.search()?, candidate).ok_or_else(unknown)?)
        };
        in_parallel(|| candidates.par_iter().with_max_len(1).map(plan).collect())
    }
}

struct Contest<'a, B: Backend> {
    builder: Builder<'a, B>,
    rig: Rig<B>,
    report: Report,
}

/// Candidates with the ratios of their times to the default's.
type Timed = Vec<(f64, Candidate)>;

impl<B: Backend> Contest<'_, B> {
    fn heats(&mut self, all: &[Candidate], tuner: &mut Tuner, start: Instant) -> Result<Timed> {
        let mut timed = Vec::new();
        let groups = all.chunks(in_parallel(rayon::current_num_threads)?);
        for group in groups.take_while(|_| start.elapsed() < tuner.budget) {
            for (candidate, plan) in group.iter().zip(self.builder.plans(group)?) {
                self.report.tried += 1;
                match self.try_out(plan, HEAT_ROUNDS)? {
                    Some((ratio, _)) => {
                        let report = &mut self.report;
                        report.time = report.time.min(report.default_time.mul_f64(ratio));
                        timed.push((ratio, candidate.clone()));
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

    /// The best candidate and its ratio, if it clearly beats the default.
    fn finals(
        &mut self,
        mut timed: Timed,
        default: &Candidate,
    ) -> Result<Option<(f64, Candidate)>> {
        timed.extend(candidates::combined(&timed));
        timed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut few: Vec<Candidate> = Vec::new();
        for (ratio, candidate) in timed {
            let is_new = candidate != *default && !few.contains(&candidate);
            few.extend((is_new && ratio < 1.0 && few.len() < SEMIFINALISTS).then_some(candidate));
        }
        let mut results = Vec::new();
        for (plan, candidate) in self.builder.plans(&few)?.into_iter().zip(few) {
            results.extend(self.try_out(plan, SEMIFINAL_ROUNDS)?.map(|won| (won, candidate)));
        }
        let best = results.into_iter().min_by(|(a, _), (b, _)| a.0.total_cmp(&b.0));
        let Some(((_, plan), candidate)) = best else { return Ok(None) };
        // The best of many timings is partly luck, so only fresh ones decide.
        let ratios = self.rig.ratios(&plan, FINAL_ROUNDS)?;
        let is_clear = ratios[FINAL_ROUNDS * 3 / 4] <= CLEAR_WIN;
        Ok(is_clear.then_some((ratios[FINAL_ROUNDS / 2], candidate)))
    }

    /// Checks a plan and gives its median ratio, or `None` if it is no good.
    fn try_out(
        &mut self,
        plan: Result<GpuPlan<B>>,
        rounds: usize,
    ) -> Result<Option<(f64, GpuPlan<B>)>> {
        let outcome = plan.and_then(|plan| {
            self.rig.check(&plan)?;
            Ok((self.rig.ratios(&plan, rounds)?[rounds / 2], plan))
        });
        match outcome {
            Err(lost @ Error::DeviceLost { .. }) => Err(lost),
            outcome => Ok(outcome.inspect_err(|why| log::warn!("a candidate failed: {why}")).ok()),
        }
    }
}
