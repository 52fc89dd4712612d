//! The source of a plan's kernels.

use anyhow::{Result, ensure};
use naga::back::msl;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use prismfft::{Precision, Profile};
use prismfft_kernel::Program;
use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::{hip, wgsl};

/// The oldest Metal Shading Language that has all that the kernels use.
const MSL_VERSION: (u8, u8) = (2, 0);

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Wgsl,
    Msl,
    Hip,
}

impl Language {
    /// The target to plan for when none is named.
    pub fn usual_target(self) -> Profile {
        match self {
            Self::Wgsl => Profile::VulkanNvidia,
            Self::Msl => Profile::Metal,
            Self::Hip => Profile::HipAmd,
        }
    }

    /// One file of HIP, or one module after another in the other languages.
    pub fn source(self, program: &Program) -> Result<String> {
        let kernels = program.dispatches.iter().map(|dispatch| &dispatch.kernel);
        let module = match self {
            Self::Hip => return Ok(hip::source(kernels)),
            Self::Wgsl => wgsl_module,
            Self::Msl => msl_module,
        };
        Ok(kernels.map(module).collect::<Result<Vec<_>>>()?.join("\n"))
    }
}

fn wgsl_module(kernel: &Kernel) -> Result<String> {
    ensure!(!kernel.wide_indices, "this plan needs 64-bit indices, which only --emit hip has");
    Ok(wgsl::source(kernel, wgsl::Options::default()))
}

fn msl_module(kernel: &Kernel) -> Result<String> {
    ensure!(kernel.precision != Precision::F64, "Metal has no f64");
    ensure!(!kernel.waits(), "Metal cannot order workgroups: plan for --target metal");
    let module = naga::front::wgsl::parse_str(&wgsl_module(kernel)?)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;

    // Each buffer keeps the number of its binding, and their sizes come after the last.
    let mut resources = msl::EntryPointResources::default();
    for (_, variable) in module.global_variables.iter() {
        let Some(binding) = variable.binding else { continue };
        let slot = binding.binding.try_into()?;
        let target = msl::BindTarget { buffer: Some(slot), mutable: true, ..Default::default() };
        resources.resources.insert(binding, target);
        resources.sizes_buffer = resources.sizes_buffer.max(Some(slot + 1));
    }
    let options = msl::Options {
        lang_version: MSL_VERSION,
        per_entry_point_map: [(kernel.name.clone(), resources)].into(),
        fake_missing_bindings: false,
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let (source, translation) = msl::write_string(&module, &info, &options, &Default::default())?;
    translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    Ok(source)
}
