//! The little of the CUDA driver or the HIP runtime that timing a peer needs.

use std::ffi::{CStr, CString, c_char, c_int, c_uint};
use std::ops::Range;
use std::ptr::null_mut;
use std::time::Duration;

use anyhow::Result;

use super::foreign::{Handle, Vendor, functions};

functions!(Api {
    init = "cuInit" | "hipInit" (flags: c_uint);
    device = "cuDeviceGet" | "hipDeviceGet" (device: &mut c_int, ordinal: c_int);
    name = "cuDeviceGetName" | "hipDeviceGetName" (text: *mut c_char, len: c_int, device: c_int);
    bus_id = "cuDeviceGetPCIBusId" | "hipDeviceGetPCIBusId" (text: *mut c_char, len: c_int, device: c_int);
    retain_context = "cuDevicePrimaryCtxRetain" | "hipDevicePrimaryCtxRetain" (context: &mut Handle, device: c_int);
    set_context = "cuCtxSetCurrent" | "hipCtxSetCurrent" (context: Handle);
    allocate = "cuMemAlloc_v2" | "hipMalloc" (address: &mut Handle, bytes: usize);
    free = "cuMemFree_v2" | "hipFree" (address: Handle);
    upload = "cuMemcpyHtoD_v2" | "hipMemcpyHtoD" (to: Handle, from: *const u8, bytes: usize);
    download = "cuMemcpyDtoH_v2" | "hipMemcpyDtoH" (to: *mut u8, from: Handle, bytes: usize);
    copy = "cuMemcpyDtoDAsync_v2" | "hipMemcpyDtoDAsync" (to: Handle, from: Handle, bytes: usize, stream: Handle);
    create_stream = "cuStreamCreate" | "hipStreamCreateWithFlags" (stream: &mut Handle, flags: c_uint);
    wait = "cuStreamSynchronize" | "hipStreamSynchronize" (stream: Handle);
    begin_capture = "cuStreamBeginCapture_v2" | "hipStreamBeginCapture" (stream: Handle, mode: c_int);
    end_capture = "cuStreamEndCapture" | "hipStreamEndCapture" (stream: Handle, graph: &mut Handle);
    instantiate = "cuGraphInstantiateWithFlags" | "hipGraphInstantiateWithFlags" (executable: &mut Handle, graph: Handle, flags: u64);
    launch = "cuGraphLaunch" | "hipGraphLaunch" (executable: Handle, stream: Handle);
    destroy_graph = "cuGraphDestroy" | "hipGraphDestroy" (graph: Handle);
    destroy_executable = "cuGraphExecDestroy" | "hipGraphExecDestroy" (executable: Handle);
    create_event = "cuEventCreate" | "hipEventCreateWithFlags" (event: &mut Handle, flags: c_uint);
    record = "cuEventRecord" | "hipEventRecord" (event: Handle, stream: Handle);
    elapsed = "cuEventElapsedTime" | "hipEventElapsedTime" (milliseconds: &mut f32, start: Handle, end: Handle);
});

/// Only the capturing thread is barred from calls that would disturb a capture.
const CAPTURE_THREAD_LOCAL: c_int = 1;

/// A GPU whose context is current on this thread, with one stream. Both last as long as the process.
pub struct Gpu {
    api: Api,
    pub(super) device: c_int,
    stream: Handle,
    events: [Handle; 2],
}

/// An allocation on a [`Gpu`].
pub struct Memory {
    gpu: &'static Gpu,
    address: Handle,
    bytes: usize,
}

/// Captured work that can be launched again.
pub struct Graph {
    gpu: &'static Gpu,
    executable: Handle,
}

impl Gpu {
    pub fn open(vendor: Vendor, ordinal: u16) -> Result<&'static Self> {
        let amd = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];
        let api = Api::load(vendor.pick(&["libcuda.so.1"], &amd), vendor)?;
        let (mut device, mut context, mut stream) = (0, null_mut(), null_mut());
        let mut events = [null_mut(); 2];
        // SAFETY: each call gets only what the ones before it returned.
        unsafe {
            api.init(0)?;
            api.device(&mut device, ordinal.into())?;
            api.retain_context(&mut context, device)?;
            api.set_context(context)?;
            api.create_stream(&mut stream, 0)?;
            events.iter_mut().try_for_each(|event| api.create_event(event, 0))?;
        }
        Ok(Box::leak(Box::new(Self { api, device, stream, events })))
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.text(Api::name)?.to_string_lossy().into_owned())
    }

    pub fn bus_id(&self) -> Result<CString> {
        self.text(Api::bus_id)
    }

    fn text(
        &self,
        query: unsafe fn(&Api, *mut c_char, c_int, c_int) -> Result<()>,
    ) -> Result<CString> {
        let mut text = [0u8; 256];
        // SAFETY: the query writes no more than the length that it is given.
        unsafe { query(&self.api, text.as_mut_ptr().cast(), text.len() as c_int, self.device) }?;
        Ok(CStr::from_bytes_until_nul(&text)?.to_owned())
    }

    pub fn stream(&self) -> Handle {
        self.stream
    }

    pub fn allocate(&'static self, bytes: usize) -> Result<Memory> {
        let mut address = null_mut();
        // SAFETY: any size may be asked for.
        unsafe { self.api.allocate(&mut address, bytes) }?;
        Ok(Memory { gpu: self, address, bytes })
    }

    pub fn upload(&'static self, bytes: &[u8]) -> Result<Memory> {
        let memory = self.allocate(bytes.len())?;
        // SAFETY: both sides have this length, and the host's is read before the call returns.
        unsafe { self.api.upload(memory.address, bytes.as_ptr(), bytes.len()) }?;
        Ok(memory)
    }

    /// Records what `enqueue` puts on the stream, without running it.
    pub fn capture(&'static self, enqueue: impl FnOnce() -> Result<()>) -> Result<Graph> {
        let (mut graph, mut executable) = (null_mut(), null_mut());
        // SAFETY: the stream is ours, the capture ends whatever `enqueue` returns, and an executable
        // graph does not need the graph that it came from.
        unsafe {
            self.api.begin_capture(self.stream, CAPTURE_THREAD_LOCAL)?;
            let enqueued = enqueue();
            enqueued.and(self.api.end_capture(self.stream, &mut graph))?;
            self.api.instantiate(&mut executable, graph, 0)?;
            self.api.destroy_graph(graph)?;
        }
        Ok(Graph { gpu: self, executable })
    }

    /// How long the GPU takes over what `enqueue` puts on the stream.
    pub fn time(&self, enqueue: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let ([start, end], mut milliseconds) = (self.events, 0.0);
        // SAFETY: the stream and the events are ours, and both events are complete when read.
        unsafe {
            self.api.record(start, self.stream)?;
            enqueue()?;
            self.api.record(end, self.stream)?;
            self.api.wait(self.stream)?;
            self.api.elapsed(&mut milliseconds, start, end)?;
        }
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3)?)
    }
}

impl Memory {
    /// The address, for an access to the first `bytes`.
    pub fn address(&self, bytes: usize) -> Handle {
        assert!(bytes <= self.bytes, "buffers are made for the largest case");
        self.address
    }

    /// Enqueues a copy of the first `bytes` of another allocation.
    pub fn copy_from(&self, from: &Self, bytes: usize) -> Result<()> {
        let Gpu { api, stream, .. } = self.gpu;
        // SAFETY: both hold that much, and freeing either waits for the GPU.
        unsafe { api.copy(self.address(bytes), from.address(bytes), bytes, *stream) }
    }

    /// Waits for the stream and fetches a part.
    pub fn download(&self, range: Range<usize>) -> Result<Vec<u8>> {
        let Gpu { api, stream, .. } = self.gpu;
        let from = self.address(range.end).wrapping_byte_add(range.start);
        let mut bytes = vec![0; range.len()];
        // SAFETY: both sides have this length, and the copy is complete when the call returns.
        unsafe {
            api.wait(*stream)?;
            api.download(bytes.as_mut_ptr(), from, bytes.len())?;
        }
        Ok(bytes)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the allocation is ours alone.
        let _ = unsafe { self.gpu.api.free(self.address) };
    }
}

impl Graph {
    /// Enqueues the work.
    ///
    /// # Safety
    /// All that the captured work uses must still exist.
    pub unsafe fn launch(&self) -> Result<()> {
        // SAFETY: the graph and the stream are ours, and the caller vouches for the rest.
        unsafe { self.gpu.api.launch(self.executable, self.gpu.stream) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // SAFETY: the graph is ours alone, and launches that are under way still finish.
        let _ = unsafe { self.gpu.api.destroy_executable(self.executable) };
    }
}
