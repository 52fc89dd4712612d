//! Compiles a plan on another thread after `rocfft_plan_create` has returned, so that plans made in a
//! row overlap. hipFFT makes four for each of its handles.

use std::process;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

/// Beyond this many plans that are being compiled, the next waits for the oldest. Each has a thread
/// and a compiler's memory, so this trades overlap against those.
const MOST_PENDING: usize = 16;

/// The latest plans' threads, from the oldest on.
static PENDING: Mutex<Vec<Arc<Worker>>> = Mutex::new(Vec::new());

struct Worker {
    /// A forked child has the handle, but not the thread.
    process: u32,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Worker {
    fn wait(&self) {
        if self.process == process::id() {
            let mut thread = lock(&self.thread);
            // After a panic, the plan's first execution compiles again and reports it.
            _ = thread.take().map(JoinHandle::join);
        }
    }
}

/// The compilation of one plan. Dropping it waits for that, so that nothing outlives the plan.
pub struct Compilation(Option<Arc<Worker>>);

impl Drop for Compilation {
    fn drop(&mut self) {
        self.0.iter().for_each(|worker| worker.wait());
    }
}

/// A thread's destructors run before the libraries' own when it calls `exit`, so no compiler is torn
/// down while it works.
struct FinishAtExit;

impl Drop for FinishAtExit {
    fn drop(&mut self) {
        finish();
    }
}

thread_local!(static AT_EXIT: FinishAtExit = const { FinishAtExit });

/// Starts to compile a plan. Its first execution waits for that, and reports any failure.
pub fn start(plan: &prismfft::Plan) -> prismfft::Result<Compilation> {
    let own = plan.clone();
    let spawn = |_: &FinishAtExit| {
        thread::Builder::new().name("prismfft plan".into()).spawn(move || _ = own.compile())
    };
    let Ok(Ok(thread)) = AT_EXIT.try_with(spawn) else {
        return plan.compile().map(|()| Compilation(None));
    };
    let worker = Arc::new(Worker { process: process::id(), thread: Mutex::new(Some(thread)) });
    lock(&PENDING).push(worker.clone());
    wait_until_at_most(MOST_PENDING);
    Ok(Compilation(Some(worker)))
}

/// Waits for every plan that is being compiled.
pub fn finish() {
    wait_until_at_most(0);
}

fn wait_until_at_most(count: usize) {
    let oldest = Vec::from_iter(lock(&PENDING).iter().rev().skip(count).cloned());
    oldest.iter().for_each(|worker| worker.wait());
    lock(&PENDING).retain(|worker| !oldest.iter().any(|done| Arc::ptr_eq(done, worker)));
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
