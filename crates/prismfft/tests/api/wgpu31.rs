//! In an application on wgpu 31.

#[path = "application.rs"]
mod application;

use ::wgpu;
use prismfft::wgpu31 as api;
