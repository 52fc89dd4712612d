//! A portable GPU FFT engine, with the conventions of `scipy.fft`.
//!
//! Describe a [`Transform`], plan it on a [`Device`], and run the [`Plan`] as often as you like:
//!
//! ```
//! use prismfft::{Complex32, Device, Transform};
//!
//! let device = Device::auto()?; // the best GPU, else the CPU
//! let plan = device.plan(&Transform::fft([16, 1000]).axes([1]))?; // 16 rows of 1000 points
//!
//! let signal = vec![Complex32::ONE; plan.input_len()];
//! let mut spectrum = vec![Complex32::ZERO; plan.output_len()];
//! plan.run(&signal, &mut spectrum)?;
//! assert!((spectrum[0].re - 1000.0).abs() < 1e-3);
//! # Ok::<(), prismfft::Error>(())
//! ```
//!
//! | the data is | use |
//! |---|---|
//! | one slice, once | [`fft`], [`ifft`], [`rfft`], [`irfft`] |
//! | in slices | [`Plan::run`], [`Plan::run_async`] |
//! | on the device between steps | [`Buffer`], [`Plan::run_on`] |
//! | in an application's own wgpu buffers | the module `wgpu31` or `wgpu30`, behind the feature of its name |
//! | windowed, padded, shifted or measured on the way | [`Load`], [`Store`], [`Callbacks`] |
//! | in a whole job of transforms and arithmetic | [`Pipeline`], [`PipelinePlan`] |
//! | a signal, for an STFT, speech features, a spectral density or an audio effect | the module [`signal`] |
//! | to be convolved or correlated | [`Convolution`], [`ConvolutionPlan`] |
//! | in the registers of an application's own kernel | [`shader_function`] |
//! | in an `ndarray` | the module `ndarray`, behind the feature of its name |
//! | behind an application's own HIP or CUDA pointers | the module `hip`, behind the feature of its name |
//! | too large for one device | the module `distributed` |
//!
//! | feature | adds |
//! |---|---|
//! | `wgpu`, a default | the devices `wgpu[:N]`: Vulkan, Metal, DX12 and WebGPU |
//! | `hip`, a default | the devices `hip[:N]` on ROCm and CUDA, the module `hip` and `KernelCache` |
//! | `wgpu31`, `wgpu30` | the module of that name, for an application's own device of that wgpu |
//! | `ndarray` | the module of that name |
//! | `hip-sys` | that crate's streams in the module `hip`; it needs ROCm's headers to build |
//!
//! The feature `internals`, hidden items and the other `prismfft-` libraries but `prismfft-mpi` are
//! no part of the API.

// Without `hip` there are no pointers or streams for a caller to vouch for.
#![cfg_attr(not(feature = "hip"), forbid(unsafe_code))]

#[doc(hidden)]
pub mod bindings;
mod buffer;
mod call;
mod convolution;
mod device;
#[cfg(any(unix, windows))]
pub mod distributed;
mod engine;
#[cfg(all(feature = "hip", any(unix, windows)))]
pub mod hip;
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;
#[cfg(feature = "ndarray")]
pub mod ndarray;
mod one_call;
mod pipeline;
mod plan;
mod plan_cache;
pub mod signal;
pub mod tuning;
#[cfg(feature = "wgpu30")]
pub mod wgpu30;
#[cfg(feature = "wgpu31")]
pub mod wgpu31;

pub use buffer::Buffer;
pub use call::{DeviceCall, HostCall};
pub use convolution::ConvolutionPlan;
pub use device::{Device, DeviceInfo, devices};
#[doc(no_inline)]
pub use half::{bf16, f16};
#[doc(no_inline)]
pub use num_complex::{Complex, Complex32, Complex64};
pub use one_call::{fft, ifft, irfft, rfft};
pub use pipeline::PipelinePlan;
pub use plan::Plan;
pub use plan_cache::clear_cache;
#[cfg(all(feature = "hip", any(unix, windows)))]
pub use prismfft_hip::KernelCache;
pub use prismfft_kernel::shader_function;
pub use prismfft_plan::numbers::next_fast_len;
pub use prismfft_plan::pipeline::{Band, Expr, IntoExpr, Length, Padding};
pub use prismfft_plan::{
    Callbacks, Convolution, Element, Error, Factors, Kernels, Kind, Language, Layout, Load, Mode,
    Norm, Pipeline, Precision, Profile, Real, Result, Sample, ShaderFunction, Shape, Store,
    TexelFormat, Transform, TrigType,
};
