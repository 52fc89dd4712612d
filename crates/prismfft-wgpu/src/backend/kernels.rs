//! Pipelines, bind groups and dispatches.

use std::iter::once;
use std::sync::Mutex;

use prismfft_exec::{Binding, GRANULE, lock};
use prismfft_kernel::ir::{Kernel, Parameters};
use prismfft_kernel::print::{self, wgsl};
use prismfft_plan::{Error, Operands, Result};
use wgpu::{BufferBindingType, BufferUsages};

use super::{BoundTexture, DIALECT, Wgpu, textures, wgpu};

/// A compiled kernel.
pub struct Module {
    /// The kernel without its operations: enough to name it and to lay out its uniform.
    interface: Kernel,
    /// The operations of one workgroup.
    operations: u64,
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::ComputePipeline,
    /// The latest uniform and its contents. A new one costs a run an upload, and most need none.
    uniform: Mutex<Option<(Vec<u8>, wgpu::Buffer)>>,
}

/// A dispatch and all that it needs.
#[derive(Clone, Debug)]
pub struct Launch {
    pub(super) pipeline: wgpu::ComputePipeline,
    pub(super) group: wgpu::BindGroup,
    pub(super) grid: [u32; 2],
    /// The operations of all its workgroups, by which the length of a submission is bounded.
    pub(super) operations: u64,
}

/// Records launches. This replaces the pass's pipeline and its bind group 0.
pub fn record(launches: &[Launch], pass: &mut wgpu::ComputePass<'_>) {
    for Launch { pipeline, group, grid: [x, y], .. } in launches {
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, group, &[]);
        pass.dispatch_workgroups(*x, *y, 1);
    }
}

impl Wgpu {
    pub(super) fn create_module(
        &self,
        kernel: &Kernel,
        cache: Option<&wgpu::PipelineCache>,
    ) -> Result<Module> {
        self.check_callbacks(kernel)?;
        let callback_layout =
            self.callback_layout.as_ref().filter(|_| !kernel.callbacks.is_empty());
        let name = format!("prismfft {}", kernel.name);
        let (device, label) = (&self.device, Some(&*name));
        let source = wgpu::ShaderSource::Wgsl(wgsl::source(kernel, DIALECT).into());
        let storage = print::bindings(kernel).into_iter().map(|binding| {
            BufferBindingType::Storage { read_only: !kernel.memories[binding.memory].writable }
        });
        let buffers = once(BufferBindingType::Uniform).chain(storage).map(buffer_type);
        let textures =
            print::textures(kernel).map(|(_, slot, each)| textures::binding_type(slot, each));
        let created = self.scoped(|| {
            let layout = create_layout(device, &name, buffers.chain(textures));
            let descriptor = wgpu::ShaderModuleDescriptor { label, source };
            // Clamping each index costs registers, and doubles the time of some kernels.
            let checks = match kernel.callbacks.is_empty() {
                true => wgpu::ShaderRuntimeChecks::unchecked(),
                false => wgpu::ShaderRuntimeChecks::checked(),
            };
            // SAFETY: the caller's text is checked. Ours loops a bounded number of times, never
            // divides by zero, and guards or clamps its indices, none of which depends on the data. The
            // executor has checked the sizes of the bindings.
            #[allow(unsafe_code, reason = "wgpu has no safe way to leave out the checks")]
            let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
            let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts:
                        &once(&layout).chain(callback_layout).map(Some).collect::<Vec<_>>(),
                    ..Default::default()
                })),
                module: &module,
                entry_point: Some(&kernel.name),
                compilation_options: wgpu::PipelineCompilationOptions {
                    // Kernels write workgroup memory before they read it.
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache,
            });
            let (interface, operations) = (kernel.interface(), kernel.operations(1));
            Ok(Module { interface, operations, layout, pipeline, uniform: Mutex::default() })
        });
        created.map_err(|error| match error {
            Error::Backend { message } if !kernel.callbacks.is_empty() => {
                Error::Callback { line: None, message: super::errors::cause(&message) }
            }
            Error::Backend { message } => {
                Error::Compile { kernel: kernel.name.clone(), log: message }
            }
            error => error,
        })
    }

    /// `Backend::prepare`, with [views](Self::texture_view) for the slots that are textures.
    pub fn create_launch(
        &self,
        module: &Module,
        bindings: &[Binding<'_, wgpu::Buffer>],
        views: &Operands<BoundTexture>,
        parameters: &Parameters,
        grid: [u32; 2],
    ) -> Result<Launch> {
        let label = format!("prismfft {}", module.interface.name);
        let (mut parameters, mut textures) = (parameters.clone(), Vec::new());
        for (memory, slot, _) in print::textures(&module.interface) {
            let given = views[slot].as_ref().ok_or(Error::MissingOperand { operand: "texture" })?;
            parameters.place_texture(memory, given.origin);
            textures.push(wgpu::BindingResource::TextureView(&given.view));
        }
        let contents = wgsl::uniform(&module.interface, &parameters);
        let uniform = match &mut *lock(&module.uniform) {
            Some((latest, buffer)) if *latest == contents => buffer.clone(),
            latest => {
                let buffer = self.create_filled(&label, &contents, BufferUsages::UNIFORM)?;
                latest.insert((contents, buffer)).1.clone()
            }
        };
        let mut ranges = vec![(uniform, 0, 0)];
        for segment in bindings.iter().flat_map(Binding::segments) {
            ranges.push(match segment.bytes {
                // A binding cannot be empty, nor overlap one that is written.
                0 => (self.create_buffer(&label, GRANULE, BufferUsages::STORAGE, false)?, 0, 0),
                bytes => (segment.buffer.clone(), segment.offset, bytes),
            });
        }
        // A size of 0 becomes `None`: the whole buffer.
        let mut entries = Vec::from_iter(ranges.iter().map(|&(ref buffer, offset, bytes)| {
            let size = wgpu::BufferSize::new(bytes);
            wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size })
        }));
        entries.extend(textures);
        let group =
            self.scoped(|| Ok(create_group(&self.device, &label, &module.layout, entries)))?;
        let operations = module.operations.saturating_mul(u64::from(grid[0]) * u64::from(grid[1]));
        Ok(Launch { pipeline: module.pipeline.clone(), group, grid, operations })
    }

    /// Fails unless the cache is this device's. wgpu tells that only when a pipeline is created through it.
    pub(super) fn check_pipeline_cache(&self, cache: &wgpu::PipelineCache) -> Result<()> {
        let probe = prismfft_exec::copy_program(1, &self.target());
        match self.create_module(&probe.dispatches[0].kernel, Some(cache)) {
            Err(error) if super::errors::is_foreign(&error) => {
                Err(Error::ForeignBuffer { operand: "pipeline cache" })
            }
            created => created.map(drop),
        }
    }
}

pub(super) fn buffer_type(ty: BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

/// A layout whose bindings are numbered from 0.
pub(super) fn create_layout(
    device: &wgpu::Device,
    label: &str,
    types: impl IntoIterator<Item = wgpu::BindingType>,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    };
    let entries = &(0..).zip(types).map(entry).collect::<Vec<_>>();
    device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries })
}

/// A group whose bindings are numbered from 0.
pub(super) fn create_group<'a>(
    device: &wgpu::Device,
    label: &str,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
    let entries = &(0..).zip(resources).map(entry).collect::<Vec<_>>();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some(label), layout, entries })
}
