//! Transforms on an application's own wgpu 31 device, recorded into its own passes.
//!
#![cfg_attr(feature = "full-tests", doc = "```")]
#![cfg_attr(not(feature = "full-tests"), doc = "```no_run")]
//! use prismfft::Transform;
//! use prismfft::wgpu31::{Context, Requirements};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> { pollster::block_on(async {
//! # let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
//! let transform = Transform::ifft([4, 128, 128]).axes([1, 2]);
//! let wishes = Requirements::new(&transform)?;
//! let descriptor = wgpu::DeviceDescriptor {
//!     required_features: wishes.preferred_features(&adapter),
//!     required_limits: wishes.preferred_limits(&adapter),
//!     ..Default::default()
//! };
//! let (device, queue) = adapter.request_device(&descriptor).await?;
//!
//! let plan = Context::new(&device, &queue)?.plan(&transform)?;
//! let [input, output] = [plan.input_bytes(), plan.output_bytes()].map(|size| {
//!     let usage = wgpu::BufferUsages::STORAGE;
//!     let label = None;
//!     device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
//! });
//! let bound = plan.bind(input.slice(..), output.slice(..))?;
//!
//! // Each frame:
//! let mut encoder = device.create_command_encoder(&Default::default());
//! bound.record(&mut encoder.begin_compute_pass(&Default::default()));
//! queue.submit([encoder.finish()]);
//! # Ok(()) }) }
//! ```

mod bind;
mod convolution;
mod device;
mod operand;
mod pipeline;
mod plan;
mod requirements;

pub use bind::{Binder, BoundPlan};
pub use convolution::ConvolutionPlan;
pub use operand::Operand;
pub use pipeline::PipelinePlan;
pub use plan::{Context, Plan};
use prismfft_wgpu::v31 as backend;
pub use requirements::Requirements;
