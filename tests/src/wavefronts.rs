//! Wavefronts that the cost model might not choose.

use prismfft::{Plan, Transform, internals};
use prismfft_plan::{Problem, Schedule, Search};

use crate::Subject;

/// For each way to divide the data of neighbouring passes into blocks, a schedule with that wavefront.
pub fn each(subject: &Subject, transform: &Transform) -> Vec<Schedule> {
    let graph = Problem::new(transform).unwrap().graph;
    let search = Search::new(&graph, subject.target(), subject.choices()).unwrap();
    let mut schedules = Vec::new();
    for outline in search.outlines().unwrap() {
        let tiled = outline.passes.iter().map(|pass| Some(search.tilings(pass).first()?.0.clone()));
        let Some(passes) = tiled.collect::<Option<Vec<_>>>() else { continue };
        for cut in search.neighbours(&outline).flat_map(|run| search.partitions(&outline, run)) {
            schedules.extend(search.wavefronts(&outline, &cut).into_iter().next().map(|shared| {
                let mut schedule = Schedule { passes: passes.clone(), ..outline.clone() };
                shared.apply_to(&mut schedule);
                schedule
            }));
        }
    }
    schedules
}

/// The plan that follows a schedule.
pub fn plan(subject: &Subject, transform: &Transform, schedule: &Schedule) -> Plan {
    let program = prismfft_kernel::lower(schedule, subject.target()).unwrap();
    internals::plan_from(subject.device(), transform, program).unwrap()
}
