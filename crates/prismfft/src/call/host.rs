//! A run on slices.

use std::fmt;
use std::marker::PhantomData;

use prismfft_exec::{Capacity, HostArrays};
use prismfft_plan::{Operands, Result, Role, Slot};

use super::device::OnDevice;
use super::{Arguments, setters};
use crate::engine::Buffers;
use crate::{Buffer, Element, PipelinePlan, Plan};

/// One run on slices, started by [`Plan::host_call`] or [`PipelinePlan::host_call`]. An in-place
/// plan takes only an output.
///
/// ```
/// use prismfft::{Complex32, Device, Layout, Transform};
///
/// let transform = Transform::fft([4]).input_layout(Layout::packed().planar(true));
/// let plan = Device::auto()?.plan(&transform)?;
/// let (re, im) = ([1.0f32; 4], [2.0f32; 4]);
/// let mut spectrum = [Complex32::ZERO; 4];
/// plan.host_call().planar_input(&re, &im).output(&mut spectrum).run()?;
/// assert_eq!(spectrum[0], Complex32::new(4.0, 8.0));
/// # Ok::<(), prismfft::Error>(())
/// ```
#[must_use = "nothing happens until it is run"]
pub struct HostCall<'a, P = Plan> {
    plan: &'a Plan,
    pub(crate) arguments: Arguments<'a, Given<'a>>,
    of: PhantomData<P>,
}

pub(crate) enum Given<'a> {
    Read(&'a [u8], Capacity),
    Written(&'a mut [u8], Capacity),
    Resident(OnDevice<'a>),
}

impl<'a, T: Element> From<&'a [T]> for Given<'a> {
    fn from(data: &'a [T]) -> Self {
        Self::Read(bytemuck::cast_slice(data), Capacity::of::<T>(data.len()))
    }
}

impl<'a, T: Element> From<&'a mut [T]> for Given<'a> {
    fn from(data: &'a mut [T]) -> Self {
        let capacity = Capacity::of::<T>(data.len());
        Self::Written(bytemuck::cast_slice_mut(data), capacity)
    }
}

setters!(HostCall, [T: Element], &'a [T], &'a mut [T], Given::from);

impl<'a> HostCall<'a, PipelinePlan> {
    /// Sets an input that is on the device already, such as a filter that many runs share.
    pub fn input_on<T: Element>(mut self, name: &str, input: &'a Buffer<T>) -> Self {
        self.arguments.set_named(Role::Input, name, [Given::Resident(OnDevice::typed(input))]);
        self
    }
}

impl<'a, P> HostCall<'a, P> {
    pub(crate) fn new(plan: &'a Plan) -> Self {
        let held = plan.held.map(|buffer| Given::Resident(OnDevice::untyped(buffer)));
        Self { plan, arguments: Arguments::new(plan.job(), held), of: PhantomData }
    }

    /// Checks the slices, runs the plan, and returns when the output is complete.
    pub fn run(self) -> Result<()> {
        let (job, mut operands) = self.arguments.finish()?;
        let (arrays, resident) = checked_operands(self.plan, &mut operands)?;
        self.plan.runner_for(job)?.run_host_now(arrays, &resident)
    }

    /// [`run`](Self::run), without blocking while the GPU works. It needs no particular runtime.
    ///
    /// Dropping the future abandons the run and leaves the output partly written. The CPU device
    /// and the interpreter compute while they are polled.
    pub async fn run_async(self) -> Result<()> {
        let (job, mut operands) = self.arguments.finish()?;
        let (arrays, resident) = checked_operands(self.plan, &mut operands)?;
        self.plan.runner_for(job)?.run_host(arrays, &resident).await
    }
}

/// Checks the operands, and sorts them into those on the host and those on the device.
fn checked_operands<'a>(
    plan: &Plan,
    operands: &'a mut Operands<Given<'_>>,
) -> Result<(HostArrays<'a>, Buffers<'a>)> {
    let (mut arrays, mut resident, mut capacities) =
        (HostArrays::default(), Operands::default(), Operands::default());
    for (slot, given) in operands.iter_mut() {
        capacities[slot] = Some(match given {
            Given::Read(bytes, capacity) => {
                arrays.inputs[slot] = Some(*bytes);
                *capacity
            }
            Given::Written(bytes, capacity) => {
                arrays.outputs[slot] = Some(&mut **bytes);
                *capacity
            }
            Given::Resident(buffer) => {
                resident[slot] = Some(buffer.span_for(plan, slot)?);
                buffer.capacity
            }
        });
    }
    plan.job().check(&capacities).map(|()| (arrays, resident))
}

impl<P> fmt::Debug for HostCall<'_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostCall").field("plan", self.plan).finish_non_exhaustive()
    }
}
