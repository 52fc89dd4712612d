//! Checks the caller's WGSL apart from the kernel, so that errors give the caller's line numbers.
//!
//! A build for the browser has no naga, and leaves this to the browser.

use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::{wgsl, wgsl_mismatch};
use prismfft_plan::schedule::Callback;
use prismfft_plan::{Error, Result};
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::naga::{self, Span};

use super::{CALLBACK_GROUP, DIALECT, Wgpu, wgpu};

/// What naga calls the caller's text in its messages.
const FILE: &str = "callbacks";

impl Wgpu {
    pub(super) fn diagnose(&self, kernel: &Kernel, callback: &Callback) -> Result<()> {
        let [own, called] = wgsl::callback_modules(kernel, callback, DIALECT);
        self.check_bindings(&validated(&own)?, &own)?;
        validated(&called).map(drop).map_err(|_| wgsl_mismatch(callback, kernel.precision))
    }

    fn check_bindings(&self, module: &naga::Module, text: &str) -> Result<()> {
        for (handle, variable) in module.global_variables.iter() {
            let message = match (variable.binding, &self.callback_layout) {
                (Some(binding), _) if binding.group != CALLBACK_GROUP => {
                    "callbacks bind only in @group(1)"
                }
                (Some(_), None) => "this binding needs a plan that was given a bind group layout",
                _ => continue,
            };
            let line = line_of(module.global_variables.get_span(handle), text);
            return Err(Error::Callback { line, message: message.into() });
        }
        Ok(())
    }
}

fn validated(text: &str) -> Result<naga::Module> {
    let module = naga::front::wgsl::parse_str(text).map_err(|error| Error::Callback {
        line: error.location(text).map(|location| location.line_number),
        message: error.emit_to_string_with_path(text, FILE).trim().to_owned(),
    })?;
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(&module).map_err(|error| Error::Callback {
        // The spans narrow down from the function to the expression.
        line: error.spans().last().and_then(|&(span, _)| line_of(span, text)),
        message: error.emit_to_string_with_path(text, FILE).trim().to_owned(),
    })?;
    Ok(module)
}

fn line_of(span: Span, text: &str) -> Option<u32> {
    span.is_defined().then(|| span.location(text).line_number)
}
