//! An application's own wgpu device and kernels, timed by the host's clock.

use std::time::Instant;

use anyhow::Result;
use prismfft::wgpu31::Requirements;

use crate::measure::median_microseconds;

/// A device such as an application would open.
pub async fn open(wishes: &Requirements) -> Result<(wgpu::Device, wgpu::Queue)> {
    // An application's release build runs without the driver's validation, and so does this.
    let descriptor = wgpu::InstanceDescriptor {
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    let adapter =
        wgpu::Instance::new(descriptor.with_env()).request_adapter(&Default::default()).await?;
    let descriptor = wgpu::DeviceDescriptor {
        required_features: wishes.preferred_features(&adapter),
        required_limits: wishes.preferred_limits(&adapter),
        ..Default::default()
    };
    Ok(adapter.request_device(&descriptor).await?)
}

/// The microseconds of one of `repetitions` in a pass, from its submission to the end of the wait.
pub fn microseconds(
    (device, queue): (&wgpu::Device, &wgpu::Queue),
    repetitions: u32,
    record: impl Fn(&mut wgpu::ComputePass),
) -> Result<f64> {
    median_microseconds(|| {
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        (0..repetitions).for_each(|_| record(&mut pass));
        drop(pass);
        let (commands, start) = (encoder.finish(), Instant::now());
        queue.submit([commands]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(start.elapsed() / repetitions)
    })
}

/// A kernel with its buffers, made with wgpu's defaults as an application would.
pub struct OwnKernel {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
}

impl OwnKernel {
    /// The one entry point of `source`. Its bindings count from 0 in group 0.
    pub fn new(device: &wgpu::Device, source: &str, buffers: &[wgpu::BufferSlice]) -> Self {
        let (label, source) = (None, wgpu::ShaderSource::Wgsl(source.into()));
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        });
        let entries = &Vec::from_iter((0..).zip(buffers).map(|(binding, slice)| {
            let (buffer, offset) = (slice.buffer(), slice.offset());
            let range =
                wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(slice.size()) };
            wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(range) }
        }));
        let layout = &pipeline.get_bind_group_layout(0);
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout, entries });
        Self { pipeline, group }
    }

    /// Records a grid of workgroups.
    pub fn record(&self, pass: &mut wgpu::ComputePass, [x, y]: [u32; 2]) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.dispatch_workgroups(x, y, 1);
    }

    /// Submits a row of them.
    pub fn submit(&self, device: &wgpu::Device, queue: &wgpu::Queue, workgroups: u32) {
        let mut encoder = device.create_command_encoder(&Default::default());
        self.record(&mut encoder.begin_compute_pass(&Default::default()), [workgroups, 1]);
        queue.submit([encoder.finish()]);
    }
}
