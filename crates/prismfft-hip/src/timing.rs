//! Events: waiting for a stream, and timing it.

use std::sync::Arc;
use std::time::Duration;

use prismfft_plan::Result;

use crate::context::{Context, Owned};
use crate::driver::{CAPTURE_THREAD_LOCAL, EVENT_BLOCKING, Graphs};
use crate::table::{Handle, output};
use crate::vendor::Vendor;

/// A point in a stream.
pub struct Event(Owned);

impl Event {
    fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the first call writes an event, which the second destroys.
        let event = unsafe {
            context.own(
                |driver, event| driver.create_event(event, EVENT_BLOCKING),
                |vendor, event| vendor.driver().destroy_event(event),
            )
        };
        event.map(Self)
    }

    /// The point after all that has been enqueued on `stream`.
    pub fn at_end_of(stream: &Owned) -> Result<Self> {
        let event = Self::new(&stream.context)?;
        event.record(stream).map(|()| event)
    }

    fn record(&self, stream: &Owned) -> Result<()> {
        // SAFETY: both handles are live and of this context.
        self.0.context.enter(|driver| unsafe { driver.record_event(self.0.handle, stream.handle) })
    }

    /// Sleeps until the device gets here.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the event is live.
        self.0.context.enter(|driver| unsafe { driver.wait_for_event(self.0.handle) })
    }
}

/// The time that the device takes for what `enqueue` puts on the stream that it is given.
///
/// The work is replayed from a graph where the runtime has them, so that short kernels are not
/// held back by the host's speed at launching them.
pub fn time(stream: &Arc<Owned>, enqueue: impl Fn(Handle) -> Result<()>) -> Result<Duration> {
    let context = &stream.context;
    let Some(graphs) = context.vendor.graphs() else {
        return between_events(stream, || enqueue(stream.handle));
    };
    let executable = capture(context, graphs, enqueue)?.used_by(stream);
    // SAFETY: both handles are live and of this context, and the graph outlives its run.
    context.enter(|_| unsafe {
        graphs.upload(executable.handle, stream.handle)?;
        between_events(stream, || graphs.launch(executable.handle, stream.handle))
    })
}

fn between_events(stream: &Owned, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let (start, end) = (Event::new(&stream.context)?, Event::new(&stream.context)?);
    start.record(stream)?;
    enqueue()?;
    end.record(stream)?;
    end.wait()?;
    // SAFETY: the device has reached both events, and the call writes one `float`.
    let milliseconds = stream.context.enter(|driver| unsafe {
        output(|time| driver.elapsed_time(time, start.0.handle, end.0.handle))
    })?;
    Ok(Duration::from_secs_f64(f64::from(milliseconds.max(0.0)) / 1e3))
}

/// Makes an executable graph, on a stream of its own so that no other thread's work gets into it.
fn capture(
    context: &Arc<Context>,
    graphs: &Graphs,
    enqueue: impl Fn(Handle) -> Result<()>,
) -> Result<Owned> {
    fn graphs_of(vendor: &dyn Vendor) -> &Graphs {
        vendor.graphs().expect("a runtime that has made a graph has the functions for graphs")
    }
    let stream = context.create_stream()?;
    let mut enqueued = Ok(());
    // SAFETY: the stream is live, and each handle is paired with the call that destroys it.
    unsafe {
        let graph = context.own(
            |_, graph| {
                graphs.begin_capture(stream.handle, CAPTURE_THREAD_LOCAL)?;
                enqueued = enqueue(stream.handle);
                graphs.end_capture(stream.handle, graph)
            },
            |vendor, graph| graphs_of(vendor).destroy(graph),
        );
        let graph = enqueued.and(graph)?;
        context.own(
            |_, executable| graphs.instantiate(executable, graph.handle, 0),
            |vendor, executable| graphs_of(vendor).destroy_executable(executable),
        )
    }
}
