//! In an application on wgpu 30.

#[allow(clippy::duplicate_mod, reason = "one source tests each version of wgpu")]
#[path = "application.rs"]
mod application;

use prismfft::wgpu30 as api;
use wgpu30 as wgpu;
