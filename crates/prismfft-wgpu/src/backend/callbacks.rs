//! The caller's WGSL and bind group.

use prismfft_kernel::ir::Kernel;
use prismfft_plan::{Error, Language, Result};

use super::{Launch, Wgpu, record, wgpu};

/// The bind group that is left to callbacks.
pub const CALLBACK_GROUP: u32 = 1;

impl Wgpu {
    /// The same device, for kernels whose callbacks have a bind group of this layout.
    #[must_use]
    pub fn with_callback_layout(&self, layout: &wgpu::BindGroupLayout) -> Self {
        Self { callback_layout: Some(layout.clone()), ..self.clone() }
    }

    pub(super) fn check_callbacks(&self, kernel: &Kernel) -> Result<()> {
        for callback in &kernel.callbacks {
            if callback.source.language != Language::Wgsl {
                return Err(callback.source.unsupported());
            }
            #[cfg(not(target_family = "wasm"))]
            self.diagnose(kernel, callback)?;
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
            let mut encoder = self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor {
                label: Some("prismfft probe"),
            });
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
