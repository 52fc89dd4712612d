//! What to ask of an adapter, worked out before a device exists.

use backend::target;
use backend::wgpu::{self, Features};
use prismfft_exec::{GRANULE, Job};
use prismfft_kernel::Program;
use prismfft_kernel::ir::Memory;
use prismfft_plan::{
    Choices, Convolution, Error, Limits, Number, Pipeline, Precision, Profile, Result, Role,
    Target, Transform,
};

use super::backend;

/// The features and limits that a transform needs, and those that it would profit from.
#[derive(Clone, Debug)]
pub struct Requirements {
    features: Features,
    useful_features: Features,
    limits: wgpu::Limits,
}

impl Requirements {
    /// Plans the transform for WebGPU's defaults, and raises them until it fits.
    pub fn new(transform: &Transform) -> Result<Self> {
        let job = Job::new(transform, &Choices::default())?;
        Self::search(transform.get_precision(), |_| Ok(vec![job.clone()]))
    }

    /// The same for a convolution, its filter included.
    pub fn for_convolution(convolution: &Convolution) -> Result<Self> {
        let jobs = |target: &Target| {
            Ok(Job::convolution(convolution, Some(target), &Choices::default())?.into())
        };
        Self::search(convolution.get_precision(), jobs)
    }

    /// The same for a pipeline.
    pub fn for_pipeline(pipeline: &Pipeline) -> Result<Self> {
        let job = Job::pipeline(pipeline, &Choices::default())?;
        let stores_f16 =
            job.graph().operands().any(|(_, operand)| operand.array.number == Number::F16);
        let precision = match job.graph().precision {
            Precision::F32 if stores_f16 => Precision::F16,
            arithmetic => arithmetic,
        };
        Self::search(precision, |_| Ok(vec![job.clone()]))
    }

    fn search(precision: Precision, jobs: impl Fn(&Target) -> Result<Vec<Job>>) -> Result<Self> {
        let (features, useful_features) = match precision {
            Precision::F64 => (Features::SHADER_F64, Features::empty()),
            Precision::F16 => (Features::empty(), Features::SHADER_F16),
            _ => (Features::empty(), Features::empty()),
        };
        let mut binding_bytes = wgpu::Limits::default().max_storage_buffer_binding_size;
        loop {
            match limits_with_bindings(&jobs, features, binding_bytes) {
                Err(Error::Limit { .. }) if binding_bytes < Limits::MAX_WGSL_BINDING_BYTES => {
                    // Drivers tend to stop one word short of a power of two.
                    binding_bytes =
                        2 * binding_bytes.next_power_of_two() - wgpu::COPY_BUFFER_ALIGNMENT;
                }
                limits => return Ok(Self { features, useful_features, limits: limits? }),
            }
        }
    }

    /// The features without which the transform cannot be planned.
    pub fn required_features(&self) -> Features {
        self.features
    }

    /// WebGPU's default limits, raised as far as the transform and its buffers and textures need.
    pub fn required_limits(&self) -> wgpu::Limits {
        self.limits.clone()
    }

    /// The required features, and those of the adapter that the transform would use. On DX12 they
    /// include those that show that the compiler is DXC, which allows longer kernels, and on
    /// Vulkan the one that lets passes share a launch.
    pub fn preferred_features(&self, adapter: &wgpu::Adapter) -> Features {
        self.features
            | (self.useful_features & adapter.features())
            | target::planning_features(adapter)
    }

    /// The required limits, raised to the adapter's wherever that can save a pass or a dispatch.
    pub fn preferred_limits(&self, adapter: &wgpu::Adapter) -> wgpu::Limits {
        let offered = adapter.limits();
        let useful = wgpu::Limits {
            max_compute_workgroup_storage_size: offered.max_compute_workgroup_storage_size,
            max_compute_invocations_per_workgroup: offered.max_compute_invocations_per_workgroup,
            max_compute_workgroup_size_x: offered.max_compute_workgroup_size_x,
            max_storage_buffer_binding_size: offered.max_storage_buffer_binding_size,
            max_buffer_size: offered.max_buffer_size,
            max_storage_buffers_per_shader_stage: offered.max_storage_buffers_per_shader_stage,
            ..wgpu::Limits::default()
        };
        useful.or_better_values_from(&self.limits)
    }
}

/// The default limits with bindings of this size, and buffers and textures as large as the
/// jobs then need.
fn limits_with_bindings(
    jobs: impl Fn(&Target) -> Result<Vec<Job>>,
    features: Features,
    bytes: u64,
) -> Result<wgpu::Limits> {
    let defaults = wgpu::Limits::default();
    let mut limits = wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        max_buffer_size: u64::MAX,
        ..defaults
    };
    let target = Target { limits: target::limits(&limits, features), ..Profile::WebGpu.into() };
    limits.max_buffer_size = bytes.max(defaults.max_buffer_size);
    for job in jobs(&target)? {
        let program = prismfft_kernel::program(job.graph(), &target, &Choices::default())?;
        let needed = largest_buffer(&program).next_multiple_of(GRANULE);
        limits.max_buffer_size = limits.max_buffer_size.max(needed);
        for (texture, layers) in job.slots().filter_map(|slot| job.texture(slot)) {
            let [width, height] = texture.size;
            limits.max_texture_dimension_2d =
                limits.max_texture_dimension_2d.max(width).max(height);
            limits.max_texture_array_layers = limits.max_texture_array_layers.max(layers);
        }
    }
    Ok(limits)
}

/// The largest of the whole arrays, the tables, and the scratch of one item.
fn largest_buffer(program: &Program) -> u64 {
    let arrays = program.footprints.iter().filter(|(slot, _)| slot.role != Role::Scratch);
    let arrays = arrays.map(|(_, footprint)| footprint.offset + footprint.span(program.items));
    let memories = program.dispatches.iter().flat_map(|dispatch| &dispatch.kernel.memories);
    arrays
        .chain(memories.filter_map(Memory::table_bytes))
        .fold(program.scratch_bytes(1, u64::MAX, &[]), u64::max)
}
