//! The caller's WGSL and bind group.

use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::{wgsl, wgsl_mismatch};
use prismfft_plan::{Error, Language, Result};
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::naga::{self, Span};

use super::{Launch, Wgpu, record, wgpu};

/// The bind group that is left to callbacks.
pub const CALLBACK_GROUP: u32 = 1;

/// What naga calls the caller's text in its messages.
const FILE: &str = "callbacks";

impl Wgpu {
    /// The same device, for kernels whose callbacks have a bind group of this layout.
    #[must_use]
    pub fn with_callback_layout(&self, layout: &wgpu::BindGroupLayout) -> Self {
        Self { callback_layout: Some(layout.clone()), ..self.clone() }
    }

    /// Finds mistakes in the caller's text by itself, where its lines are the caller's own.
    pub(super) fn check_callbacks(&self, kernel: &Kernel, options: wgsl::Options) -> Result<()> {
        for callback in &kernel.callbacks {
            if callback.source.language != Language::Wgsl {
                return Err(callback.source.unsupported());
            }
            let [own, called] = wgsl::callback_modules(kernel, callback, options);
            self.check_bindings(&validated(&own)?, &own)?;
            validated(&called).map_err(|_| wgsl_mismatch(callback, kernel.precision))?;
        }
        Ok(())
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

    /// Fails unless `group` is what the callbacks of these launches were planned for.
    pub fn check_callback_group(
        &self,
        launches: &[Launch],
        group: Option<&wgpu::BindGroup>,
    ) -> Result<()> {
        let operand = "callbacks' bind group";
        let group = match (group, &self.callback_layout) {
            (Some(group), Some(_)) => group,
            (None, None) => return Ok(()),
            (None, Some(_)) => return Err(Error::MissingOperand { operand }),
            (Some(_), None) => {
                return Err(Error::UnexpectedOperand {
                    operand,
                    reason: "it was given no layout for one",
                });
            }
        };
        // Only recording shows whether its layout and buffers agree with ours. Nothing is submitted.
        let recorded = self.scoped(|| {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_bind_group(CALLBACK_GROUP, group, &[]);
            record(launches, &mut pass);
            drop(pass);
            drop(encoder.finish());
            Ok(())
        });
        recorded.map_err(|error| match error {
            Error::Backend { message } => Error::Callback { line: None, message },
            error => error,
        })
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
