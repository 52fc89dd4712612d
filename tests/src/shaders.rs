//! Validates a kernel's WGSL in naga, and translates it to the language of every wgpu backend.

use std::error::Error;

use naga::back::{msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::wgsl;
use prismfft_plan::{Limits, Precision};

use crate::vendors::hlsl;

/// Allows a shader only the capabilities that its target has.
pub fn translate(kernel: &Kernel, limits: &Limits) -> Result<(), Box<dyn Error>> {
    let source = wgsl::source(kernel, wgsl::Options::default());
    let module = naga::front::wgsl::parse_str(&source).map_err(|e| e.emit_to_string(&source))?;
    let mut capabilities = Capabilities::empty();
    capabilities.set(Capabilities::FLOAT64, limits.f64);
    capabilities.set(Capabilities::SHADER_FLOAT16, limits.f16);
    capabilities.set(Capabilities::MEMORY_DECORATION_COHERENT, limits.coherent);
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    let info = validator.validate(&module).map_err(|e| e.emit_to_string(&source))?;

    spv::write_vec(&module, &info, &spv::Options::default(), None)?;
    // Only Vulkan has f64, and workgroups that wait for each other.
    if kernel.precision != Precision::F64 && !kernel.waits() {
        let options = msl::Options { lang_version: (2, 0), ..Default::default() };
        let (_, metal) = msl::write_string(&module, &info, &options, &Default::default())?;
        metal.entry_point_names[0].clone()?;
        hlsl::translate(&module, &info, hlsl::DXC)?;
        // Under FXC, wgpu offers no f16.
        if !limits.f16 {
            hlsl::translate(&module, &info, hlsl::FXC)?;
        }
    }
    Ok(())
}
