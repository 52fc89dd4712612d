//! The tuner's judgement, on a device whose times and faults are scripted.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use prismfft_exec::Executor;
use prismfft_exec::tuning::{Effort, Report, Tuner, Tuning, tune};
use prismfft_plan::Transform;

use crate::spy::{Behaviour, Spy};
use crate::{executor, job, plan, run_on_ramp};

fn transform() -> Transform {
    Transform::fft([64, 64]).axes([1])
}

fn workgroups(executor: &Executor<Spy>) -> u32 {
    let plan = plan(executor, &transform());
    plan.program().dispatches[0].grid(plan.program().items, &[], u32::MAX)[0]
}

/// A launch with the default's number of workgroups takes 1000 µs, and any other behaves as told.
fn with_rivals(rival: impl Fn() -> Behaviour + Send + Sync + 'static) -> Executor<Spy> {
    let default = workgroups(&executor(Spy::default()));
    let script = move |groups| if groups == default { sound(1000) } else { rival() };
    executor(Spy { script: Some(Box::new(script)), ..Spy::default() })
}

fn sound(microseconds: u64) -> Behaviour {
    Behaviour { time: Duration::from_micros(microseconds), factor: 1.0 }
}

fn tuned(executor: &Executor<Spy>, tuner: Tuner) -> Report {
    tune(executor, &job(&transform()), tuner).unwrap()
}

fn quick() -> Tuner<'static> {
    Tuner::new(Effort::Quick).budget(Duration::MAX)
}

#[test]
fn a_faster_candidate_wins_and_its_file_selects_it_on_another_device() {
    let first = with_rivals(|| sound(800));
    let (default, report) = (workgroups(&first), tuned(&first, quick()));
    assert_eq!((report.tried(), report.rejected(), report.gain()), (16, 0, 1.25));
    assert_ne!(workgroups(&first), default);

    let second = executor(Spy::default());
    second
        .import_tuning(&Tuning::from_bytes(first.export_tuning().to_string().as_bytes()).unwrap());
    let plans = [&first, &second].map(|executor| plan(executor, &transform()));
    assert!(plans[1].is_tuned() && !plan(&second, &transform().in_place(true)).is_tuned());
    assert_eq!(plans[0].program(), plans[1].program());
    assert_eq!(run_on_ramp(&plans[0]), run_on_ramp(&plans[1]));
}

#[test]
fn the_default_stays_unless_it_is_clearly_beaten() {
    for microseconds in [995, 1000, 1100] {
        let executor = with_rivals(move || sound(microseconds));
        assert_eq!(tuned(&executor, quick()).gain(), 1.0);
        assert!(!plan(&executor, &transform()).is_tuned());
    }
}

#[test]
fn a_wrong_candidate_is_rejected_however_fast_it_is() {
    for factor in [1.00001, f64::NAN] {
        let executor = with_rivals(move || Behaviour { factor, ..sound(10) });
        let report = tuned(&executor, quick());
        assert!(report.rejected() > 0 && report.gain() == 1.0, "{report}");
        assert!(!plan(&executor, &transform()).is_tuned());
    }
}

#[test]
fn a_candidate_that_is_fast_only_at_first_does_not_win_and_a_new_result_replaces_an_old_one() {
    let is_lucky = Arc::new(AtomicBool::new(true));
    let luck = is_lucky.clone();
    let executor =
        with_rivals(move || sound(if luck.load(Ordering::Relaxed) { 500 } else { 1030 }));
    assert_eq!(tuned(&executor, quick()).gain(), 2.0);
    let tuner = quick().progress(|report| {
        is_lucky.store(report.tried() < report.candidates(), Ordering::Relaxed);
        ControlFlow::Continue(())
    });
    assert_eq!(tuned(&executor, tuner).gain(), 1.0);
    assert!(!plan(&executor, &transform()).is_tuned());
}

#[test]
fn the_budget_or_the_observer_ends_the_search_and_no_earlier_result_is_lost() {
    let executor = with_rivals(|| sound(800));
    let mut seen = Vec::new();
    let tuner = quick().progress(|report| {
        seen.push(report.tried());
        if seen.len() == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    assert_eq!(tuned(&executor, tuner).tried(), 3);
    assert_eq!(seen, [1, 2, 3]);

    tuned(&executor, quick());
    assert_eq!(tuned(&executor, quick().budget(Duration::ZERO)).tried(), 0);
    assert!(plan(&executor, &transform()).is_tuned());
}
