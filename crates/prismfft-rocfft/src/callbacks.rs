//! Load and store callbacks, which rocFFT takes as device function pointers.
//!
//! The pointers travel with each launch, so one set of kernels serves all of a plan's callbacks.

use prismfft::hip::Call;
use prismfft::{Callbacks, Layout, Precision, Transform};

use crate::info::{Callback, Info};
use crate::plan::Plan;
use crate::status::{Result, Status};

const SOURCE: &str = include_str!("callbacks.hip");

impl Plan {
    /// The plan whose kernels call callbacks. They are compiled when it is first asked for.
    pub fn with_callbacks(&self) -> Result<&prismfft::Plan> {
        if self.description.input.planar || self.description.output.planar {
            return Err(Status::Failure.because("callbacks cannot be used with planar data"));
        }
        if let Some(plan) = self.callback_plan.get() {
            return Ok(plan);
        }
        let transform = self.plan.transform();
        // SAFETY: the text accesses the elements of the two layouts, and calls the caller's code.
        let callbacks = unsafe { Callbacks::hip(&(definitions(transform) + SOURCE)) };
        let callbacks = callbacks.instead_of_load("load").instead_of_store("store");
        // Such a plan keeps everything between its passes in scratch, so its input and output may be
        // one buffer.
        let transform = transform.clone().in_place(false).callbacks(callbacks.exactly_once(true));
        let plan = self.plan.device().plan(&transform)?;
        Ok(self.callback_plan.get_or_init(|| plan))
    }
}

/// Starts a run of a plan [with callbacks](Plan::with_callbacks).
pub fn call<'a>(
    plan: &'a prismfft::Plan,
    info: &Info,
    input: *mut u8,
    output: *mut u8,
) -> Call<'a> {
    let transform = plan.transform();
    let (kind, number_bytes) = (transform.get_kind(), transform.get_precision().bytes());
    // As in rocFFT, a callback's buffer starts at the first element.
    let side = |callback: Callback, buffer: *mut u8, layout: &Layout, complex: bool| {
        let skipped = layout.get_offset() * number_bytes * if complex { 2 } else { 1 };
        [callback.function, buffer.wrapping_add(skipped).cast(), callback.data]
    };
    let load = side(info.load, input, transform.get_input_layout(), kind.has_complex_input());
    let store = side(info.store, output, transform.get_output_layout(), kind.has_complex_output());
    plan.hip_call().callback_data([load, store].as_flattened())
}

/// What `callbacks.hip` needs to know about a transform.
fn definitions(transform: &Transform) -> String {
    let (stored, computed) = match transform.get_precision() {
        Precision::F16 => ("_Float16", "float"),
        Precision::F32 => ("float", "float"),
        _ => ("double", "double"),
    };
    let element = |complex| if complex { "StoredComplex" } else { "StoredReal" };
    let offset = |layout: &Layout| {
        let strides = layout.get_strides().unwrap_or_default().iter().enumerate();
        let terms = strides.map(|(axis, stride)| format!("at[{axis}] * {stride}ull"));
        terms.collect::<Vec<_>>().join(" + ")
    };
    let definitions = [
        ("STORED", stored),
        ("COMPUTED", computed),
        ("COMPUTED_PAIR", &format!("{computed}2")),
        ("INPUT", element(transform.get_kind().has_complex_input())),
        ("OUTPUT", element(transform.get_kind().has_complex_output())),
        ("INPUT_OFFSET", &offset(transform.get_input_layout())),
        ("OUTPUT_OFFSET", &offset(transform.get_output_layout())),
    ];
    definitions.map(|(name, value)| format!("#define {name} {value}\n")).concat()
}
