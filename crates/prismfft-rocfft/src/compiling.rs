//! Compiles behind `rocfft_plan_create`, so that plans made in a row overlap. hipFFT makes four for
//! each of its handles.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::{mem, process};

/// Beyond this many plans that are being compiled, the next waits for the oldest.
const MOST_PENDING: usize = 16;

/// Each thread with its process, since a forked child has only the handle.
static PENDING: Mutex<VecDeque<(u32, JoinHandle<()>)>> = Mutex::new(VecDeque::new());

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
pub fn start(plan: &prismfft::Plan) -> prismfft::Result<()> {
    wait_until_at_most(MOST_PENDING - 1);
    let own = plan.clone();
    let spawn = |_: &FinishAtExit| {
        thread::Builder::new().name("prismfft plan".into()).spawn(move || _ = own.compile())
    };
    match AT_EXIT.try_with(spawn) {
        Ok(Ok(thread)) => {
            PENDING
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push_back((process::id(), thread));
            Ok(())
        }
        _ => plan.compile(),
    }
}

/// Waits for every plan that is being compiled.
pub fn finish() {
    wait_until_at_most(0);
}

fn wait_until_at_most(count: usize) {
    let mut pending = PENDING.lock().unwrap_or_else(PoisonError::into_inner);
    let excess = pending.len().saturating_sub(count);
    for (process, thread) in pending.drain(..excess) {
        // A panic is met again by the plan's first execution.
        if process == process::id() { drop(thread.join()) } else { mem::forget(thread) }
    }
}
