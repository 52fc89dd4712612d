//! Transforms on an application's own wgpu 30 device, as Bevy 0.20 and egui 0.38 have.
//!
//! It is the module `wgpu31` with wgpu 30's types, and is compiled from the same source.
//!
//! ```
//! # use wgpu30 as wgpu;
//! use prismfft::wgpu30::{BoundPlan, Context};
//! use prismfft::{Result, Transform};
//!
//! fn once(device: &wgpu::Device, queue: &wgpu::Queue, data: &wgpu::Buffer) -> Result<BoundPlan> {
//!     let plan = Context::new(device, queue)?.plan(&Transform::fft([512, 512]).in_place(true))?;
//!     plan.bind_in_place(data.slice(..))
//! }
//! ```

#![allow(clippy::duplicate_mod, reason = "one source serves each version of wgpu")]

#[path = "wgpu31/bind.rs"]
mod bind;
#[path = "wgpu31/convolution.rs"]
mod convolution;
#[path = "wgpu31/device.rs"]
mod device;
#[path = "wgpu31/operand.rs"]
mod operand;
#[path = "wgpu31/pipeline.rs"]
mod pipeline;
#[path = "wgpu31/plan.rs"]
mod plan;
#[path = "wgpu31/requirements.rs"]
mod requirements;

pub use bind::{Binder, BoundPlan};
pub use convolution::ConvolutionPlan;
pub use operand::Operand;
pub use pipeline::PipelinePlan;
pub use plan::{Context, Plan};
use prismfft_wgpu::v30 as backend;
pub use requirements::Requirements;
