//! Transforms a tensor of burn's wgpu backend into another, where CubeCL's allocator put them.

use std::error::Error;
use std::f32::consts::TAU;

use burn::backend::wgpu::{AutoCompiler, Wgpu, WgpuResource, WgpuSetup, wgpu};
use burn::cubecl::wgpu::WgpuServer;
use burn::tensor::{Device, Tensor};
use prismfft::wgpu30::Context;
use prismfft::{Layout, Store, Transform};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SAMPLES: usize = 1024;

fn range(resource: &WgpuResource) -> wgpu::BufferSlice<'_> {
    resource.buffer.slice(resource.offset..resource.offset + resource.size)
}

/// The magnitudes of the spectrum of each row.
fn spectra(context: &Context, gpu: &WgpuSetup, rows: Tensor<2>) -> Result<Tensor<2>> {
    let [batch, len] = rows.dims();
    let spectra = Tensor::<2>::empty([batch, len / 2 + 1], &rows.device());
    let on_gpu =
        |tensor: Tensor<2>| tensor.try_into_primitive::<Wgpu>().or(Err("not a wgpu tensor"));
    let (rows, spectra) = (on_gpu(rows)?, on_gpu(spectra)?);

    // A tensor may be a view, and the allocator may pad its rows.
    let transform = Transform::rfft([batch, len])
        .axes([1])
        .store(Store::new().magnitude())
        .input_layout(Layout::strided(rows.meta.strides().to_vec()))
        .output_layout(Layout::strided(spectra.meta.strides().to_vec()));
    let client = &rows.client;
    let input = client.get_resource::<WgpuServer<AutoCompiler>>(rows.handle.clone())?;
    let output = client.get_resource::<WgpuServer<AutoCompiler>>(spectra.handle.clone())?;
    // These are often ranges of one buffer. A program that calls this often would keep the plan.
    let bound =
        context.plan(&transform)?.bind(range(input.resource()), range(output.resource()))?;

    // burn holds work back, and what fills the rows must reach the queue first.
    client.flush()?;
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    bound.encode(&mut encoder);
    gpu.queue.submit([encoder.finish()]);
    Ok(Tensor::from_primitive::<Wgpu>(spectra))
}

fn main() -> Result<()> {
    let (device, gpu) = Device::wgpu_options().init_with_setup()?;
    let context = Context::new(&gpu.device, &gpu.queue)?;

    let time = Tensor::arange(0..SAMPLES as i64, &device).float().reshape([1, SAMPLES]);
    let tones = Tensor::<2>::from_floats([[100.0], [200.0], [300.0]], &device);
    let rows = ((tones * time).remainder_scalar(SAMPLES as f32) * (TAU / SAMPLES as f32)).cos();

    let (heights, bins) = spectra(&context, &gpu, rows)?.max_dim_with_indices(1);
    for (height, bin) in heights.into_data().iter::<f32>().zip(bins.into_data().iter::<i64>()) {
        println!("the peak is {height:.1} in bin {bin}");
    }
    Ok(())
}
