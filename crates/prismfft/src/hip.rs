//! Transforms on an application's own device pointers and stream, with ROCm or CUDA.
//!
//! Plan on a `hip` [`Device`] as usual, then start a [`Call`] with
//! [`Plan::hip_call`]:
//!
//! ```no_run
//! # use std::ffi::c_void;
//! # fn device_malloc(bytes: usize) -> *mut c_void { std::ptr::null_mut() }
//! # let stream: *mut c_void = std::ptr::null_mut();
//! use prismfft::{Device, Transform};
//!
//! let plan = Device::open("hip:0")?.plan(&Transform::fft([512, 4096]).axes([1]))?;
//! let input = device_malloc(8 * plan.input_len());
//! let output = device_malloc(8 * plan.output_len());
//! let scratch = device_malloc(plan.scratch_bytes());
//!
//! let call = plan.hip_call().input(input).output(output).scratch(scratch, plan.scratch_bytes());
//! // SAFETY: the memory and the stream are device 0's, and outlive the work.
//! unsafe { call.stream(stream).run() }?;
//! # Ok::<(), prismfft::Error>(())
//! ```

use std::any::Any;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use prismfft_exec::{Executor, Region};
use prismfft_hip::{Buffer, HipBackend};
pub use prismfft_hip::{Runtime, current_device_name};
use prismfft_kernel::print::hip::CallbackData;
use prismfft_plan::{Error, Result, Role, Slot};

use crate::call::{Arguments, setters};
use crate::{ConvolutionPlan, Device, KernelCache, PipelinePlan, Plan};

/// A `hipStream_t` or `CUstream`. The default is the null stream.
///
/// It converts from a `*mut c_void` and, with the feature `hip-sys`, from that crate's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(*mut c_void);

impl Stream {
    /// The name of its device. For the null stream, that is [`current_device_name`].
    ///
    /// # Safety
    ///
    /// It must be null or a live stream: ROCm's if there is an AMD GPU, and otherwise CUDA's.
    pub unsafe fn device_name(self) -> Result<String> {
        // SAFETY: the caller's promise.
        unsafe { prismfft_hip::stream_device_name(self.0) }
    }
}

impl Default for Stream {
    fn default() -> Self {
        Self(ptr::null_mut())
    }
}

impl From<*mut c_void> for Stream {
    fn from(stream: *mut c_void) -> Self {
        Self(stream)
    }
}

#[cfg(feature = "hip-sys")]
impl From<hip_sys::hiprt::hipStream_t> for Stream {
    fn from(stream: hip_sys::hiprt::hipStream_t) -> Self {
        Self(stream.cast())
    }
}

/// One run on device pointers, started by [`Plan::hip_call`] or [`PipelinePlan::hip_call`]. In
/// place, it takes only an output.
///
/// A pointer may be of any type, `hipDeviceptr_t` included. It points to the start of its buffer,
/// before the layout's offset. A null pointer is a buffer of no bytes.
#[derive(Clone, Debug)]
#[must_use = "nothing happens until it is run"]
pub struct Call<'a, P = Plan> {
    plan: &'a Plan,
    arguments: Arguments<'a, AddressRange>,
    stream: Stream,
    callback_data: Vec<u64>,
    of: PhantomData<P>,
}

/// A range of device memory. Where the caller gives no size, it reaches to the last address.
#[derive(Clone, Copy, Debug)]
struct AddressRange {
    address: u64,
    bytes: u64,
}

impl AddressRange {
    fn at<T>(pointer: *const T) -> Self {
        let address = pointer.expose_provenance();
        Self {
            address: address as u64,
            bytes: if pointer.is_null() { 0 } else { (usize::MAX - address) as u64 },
        }
    }
}

impl Plan {
    /// Starts a run on an application's own device pointers and stream.
    pub fn hip_call(&self) -> Call<'_> {
        Call::new(self)
    }
}

impl PipelinePlan {
    /// Starts a run on an application's own device pointers and stream.
    pub fn hip_call(&self) -> Call<'_, Self> {
        Call::new(&self.0)
    }
}

impl ConvolutionPlan {
    /// Starts a run on an application's own device pointers and stream. That stream does not wait
    /// for [`with_filter_on`](Self::with_filter_on): call [`Device::wait`] in between.
    pub fn hip_call(&self) -> Call<'_> {
        self.signal.hip_call()
    }
}

impl Device {
    /// Waits for the work on every stream of a `hip` device, the application's included.
    pub fn hip_synchronize(&self) -> Result<()> {
        self.hip_backend().ok_or_else(|| not_hip(self))?.synchronize()
    }

    /// Keeps the kernels that are compiled from now on in this cache and not the default one.
    ///
    /// Only `hip` devices use it. Under wgpu the driver has a cache of its own.
    pub fn set_kernel_cache(&self, cache: &KernelCache) {
        if let Some(backend) = self.hip_backend() {
            backend.set_kernel_cache(cache);
        }
    }

    fn hip_backend(&self) -> Option<&HipBackend> {
        (&*self.engine as &dyn Any).downcast_ref().map(Executor::backend)
    }
}

impl<T> crate::Buffer<T> {
    /// The address of a buffer on a `hip` device. It is valid until the buffer is dropped.
    ///
    /// The buffer's own uploads, downloads and runs are not ordered with the application's streams.
    pub fn hip_pointer(&self) -> Result<*mut T> {
        let memory = self.memory.downcast_ref::<Buffer>().ok_or_else(|| not_hip(&self.device))?;
        Ok(memory.pointer().cast())
    }
}

fn not_hip(device: &Device) -> Error {
    Error::NotHip { device: device.info().name().to_owned() }
}

setters!(Call, [T], *const T, *mut T, AddressRange::at);

impl<'a, P> Call<'a, P> {
    fn new(plan: &'a Plan) -> Self {
        // The run refuses a device whose buffers have no address.
        let held = plan
            .held
            .filter_map(|_, buffer| buffer.hip_pointer().ok().map(|start| AddressRange::at(start)));
        let (arguments, stream) = (Arguments::new(plan.job(), held), Stream::default());
        Self { plan, arguments, stream, callback_data: Vec::new(), of: PhantomData }
    }

    pub(crate) fn at_address(mut self, slot: Slot, address: usize) -> Self {
        self.arguments.set(slot, AddressRange::at(ptr::with_exposed_provenance::<u8>(address)));
        self
    }

    /// Sets the scratch, which is required unless [`Plan::scratch_bytes`] is 0.
    ///
    /// Nothing is kept in it between runs, so one buffer serves all the plans on a stream.
    pub fn scratch<T>(mut self, scratch: *mut T, bytes: usize) -> Self {
        let range = AddressRange::at(scratch);
        self.arguments
            .set(Slot::SCRATCH, AddressRange { bytes: range.bytes.min(bytes as u64), ..range });
        self
    }

    /// Sets the stream, in place of the null stream.
    pub fn stream(self, stream: impl Into<Stream>) -> Self {
        Self { stream: stream.into(), ..self }
    }

    /// Sets the pointers that [callbacks](crate::Callbacks::hip) find in `data`: at most 8, and
    /// null beyond those given. They travel with the launch, so each run may have its own.
    pub fn callback_data(self, pointers: &[*mut c_void]) -> Self {
        let addresses = pointers.iter().map(|pointer| pointer.expose_provenance() as u64);
        Self { callback_data: addresses.collect(), ..self }
    }

    /// Checks the operands' presence, alignment and overlap, and enqueues the transform's kernels.
    ///
    /// It allocates no device memory and waits for nothing, so a graph can capture it. The thread's
    /// current device is left as it was. The plan, and any [`Buffer`](crate::Buffer) that the
    /// pointers lead into, may be dropped at once: freeing them waits for the whole device, and a
    /// graph that captures the run keeps them for as long as it can be replayed.
    ///
    /// # Safety
    ///
    /// - The memory and the stream must be those of the plan's device; with CUDA, of its primary
    ///   context, which is the one that the CUDA runtime uses.
    /// - Each input must hold [`Plan::input_len`] elements of the plan's type, each output
    ///   [`Plan::output_len`], and the scratch as many bytes as were stated.
    /// - The application's own memory must live until the kernels have run, or until the last replay
    ///   of a graph that captures them. Meanwhile nothing else may write the input, or use the
    ///   output or the scratch.
    pub unsafe fn run(self) -> Result<()> {
        let plan: &prismfft_exec::GpuPlan<HipBackend> = (&*self.plan.runner as &dyn Any)
            .downcast_ref()
            .ok_or_else(|| not_hip(self.plan.device()))?;
        let (job, operands) = self.arguments.finish()?;
        let changed = job.map(|job| plan.with_job(job)).transpose()?;
        let plan = changed.as_ref().unwrap_or(plan);
        // SAFETY: the caller promises that what the plan touches is allocated.
        let buffer = &unsafe { Buffer::address_space() };
        let regions = operands.map(|&AddressRange { address, bytes }| Region {
            buffer,
            offset: address,
            bytes,
        });
        let backend = plan.executor().backend();
        let mut launches = plan.launches(&regions)?;
        let (mut data, given) = (CallbackData::default(), self.callback_data.len());
        Error::check_limit("pointers for callbacks", given as u128, data.len() as u128)?;
        data[..given].copy_from_slice(&self.callback_data);
        launches.iter_mut().for_each(|launch| launch.set_callback_data(&data));
        // SAFETY: the caller's promises.
        unsafe { backend.enqueue(&launches, self.stream.0) }
    }
}

#[cfg(all(test, feature = "hip-sys"))]
mod tests {
    use hip_sys::hiprt::{hipDeviceptr_t, hipStream_t};

    use super::*;
    use crate::Transform;

    #[test]
    fn the_types_of_hip_sys_are_accepted() {
        let plan = Device::open("cpu").unwrap().plan(&Transform::fft([8])).unwrap();
        let pointer: hipDeviceptr_t = ptr::without_provenance_mut(256);
        let stream: hipStream_t = ptr::without_provenance_mut(512);
        let call = plan.hip_call().input(pointer).output(pointer).stream(stream);
        assert_eq!(call.stream.0.addr(), 512);
        assert_eq!(call.arguments.finish().unwrap().1[Slot::INPUT].unwrap().address, 256);
    }
}
