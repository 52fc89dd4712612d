//! cuFFT and hipFFT, which share an interface.

use std::ffi::c_int;
use std::ptr::null_mut;

use anyhow::Result;
use prismfft::{Kind, Precision};
use prismfft_plan::{Array, Format, Number, Problem};

use super::foreign::{Handle, Vendor, functions};
use super::gpu::{Gpu, Memory};
use crate::data::buffer_bytes;
use crate::suite::Case;

/// hipFFT's plan is a pointer and cuFFT's an `int`. On the 64-bit little-endian machines that have
/// either library, an `int` is the low half of this, in memory and in a register.
type PlanId = usize;

functions!(Api {
    version = "cufftGetVersion" | "hipfftGetVersion" (version: &mut c_int);
    create = "cufftCreate" | "hipfftCreate" (plan: &mut PlanId);
    destroy = "cufftDestroy" | "hipfftDestroy" (plan: PlanId);
    set_stream = "cufftSetStream" | "hipfftSetStream" (plan: PlanId, stream: Handle);
    make_plan = "cufftXtMakePlanMany" | "hipfftXtMakePlanMany" (
        plan: PlanId, rank: c_int, shape: *mut i64,
        input_shape: *mut i64, input_stride: i64, input_distance: i64, input_type: c_int,
        output_shape: *mut i64, output_stride: i64, output_distance: i64, output_type: c_int,
        batch: i64, work_bytes: &mut usize, arithmetic_type: c_int
    );
    execute = "cufftXtExec" | "hipfftXtExec" (plan: PlanId, input: Handle, output: Handle, direction: c_int);
});

/// The most axes that either library transforms.
const MAX_RANK: usize = 3;

/// A vendor's FFT library.
pub struct Library {
    api: Api,
    vendor: Vendor,
}

/// One of its plans.
pub struct Plan<'a> {
    api: &'a Api,
    id: PlanId,
    problem: &'a Problem,
}

impl Library {
    pub fn open(vendor: Vendor) -> Result<Self> {
        let nvidia = ["libcufft.so.12", "libcufft.so.11"];
        Ok(Self { api: Api::load(vendor.pick(&nvidia, &["libhipfft.so.0"]), vendor)?, vendor })
    }

    /// Its name and version number.
    pub fn name(&self) -> Result<String> {
        let mut version = 0;
        // SAFETY: the call only writes the number.
        unsafe { self.api.version(&mut version) }?;
        Ok(format!("{} {version}", self.vendor.pick("cuFFT", "hipFFT")))
    }

    /// Whether it has this transform at all.
    pub fn offers(&self, case: &Case) -> bool {
        let any_length = case.precision != Precision::F16 || self.vendor == Vendor::Amd;
        matches!(case.kind, Kind::Fft | Kind::Ifft | Kind::Rfft | Kind::Irfft)
            && case.shape.len() <= MAX_RANK
            && (any_length || case.shape.iter().all(|len| len.is_power_of_two()))
    }

    /// Plans a case for the GPU's stream.
    pub fn plan<'a>(&'a self, gpu: &Gpu, case: &Case, problem: &'a Problem) -> Result<Plan<'a>> {
        let mut id = 0;
        // SAFETY: the call only writes the handle.
        unsafe { self.api.create(&mut id) }?;
        let plan = Plan { api: &self.api, id, problem };

        let item = |shape: &[usize]| problem.axes.iter().map(|&axis| shape[axis] as i64).collect();
        let [mut shape, mut input_shape, mut output_shape]: [Vec<i64>; 3] =
            [&problem.shape, &problem.input.shape, &problem.output.shape].map(|shape| item(shape));
        let batch = case.batch as i64;
        // Without the two shapes the layout is the packed one, and strides and distances are ignored.
        let (input_shape, output_shape, stride, distance) = match case.is_strided() {
            true => (input_shape.as_mut_ptr(), output_shape.as_mut_ptr(), batch, 1),
            false => (null_mut(), null_mut(), 1, shape.iter().product()),
        };
        let [input_type, output_type] = [&problem.input, &problem.output].map(data_type);
        // Arithmetic is complex, and every complex type's number is above every real one's.
        let arithmetic_type = input_type.max(output_type);
        // SAFETY: the plan is new, and each shape has `rank` entries and outlives the call.
        #[rustfmt::skip]
        unsafe {
            self.api.make_plan(
                id, shape.len() as c_int, shape.as_mut_ptr(),
                input_shape, stride, distance, input_type,
                output_shape, stride, distance, output_type,
                batch, &mut 0, arithmetic_type,
            )?;
            self.api.set_stream(id, gpu.stream())?;
        };
        Ok(plan)
    }
}

/// The array's `cudaDataType` or `hipDataType`: the values of `R_16F` and `C_16F`, and so on.
fn data_type(array: &Array) -> c_int {
    let [real, complex] = match array.number {
        Number::F16 => [2, 6],
        Number::F32 => [0, 4],
        _ => [1, 5],
    };
    if array.format == Format::Real { real } else { complex }
}

impl Plan<'_> {
    /// Enqueues one run.
    pub fn execute(&self, input: &Memory, output: &Memory) -> Result<()> {
        let sign = if matches!(self.problem.kind, Kind::Fft | Kind::Rfft) { -1 } else { 1 };
        let input = input.address(buffer_bytes(&self.problem.input));
        let output = output.address(buffer_bytes(&self.problem.output));
        // SAFETY: both allocations hold what the plan describes, and freeing either waits for the GPU.
        unsafe { self.api.execute(self.id, input, output, sign) }
    }
}

impl Drop for Plan<'_> {
    fn drop(&mut self) {
        // SAFETY: the plan is ours alone.
        let _ = unsafe { self.api.destroy(self.id) };
    }
}
