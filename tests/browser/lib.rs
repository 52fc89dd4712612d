//! The tests that run inside a browser. `test_browser.py` calls each and judges what it returns.

#![cfg(target_family = "wasm")]

use prismfft::internals::{self, Byte};
use prismfft::wgpu31::Context;
use prismfft::{
    Callbacks, Complex32, Convolution, Device, Error, Kind, Load, Plan, Profile, Sample, Store,
    Transform,
};
use prismfft_check::{batched, check_with, random_transform};
use prismfft_plan::{Choices, Target};
use wasm_bindgen::prelude::*;
use wgpu::BufferUsages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

const RANDOM_TRANSFORMS: u64 = 8;

async fn open() -> prismfft::Result<Device> {
    Ok(Device::open_async("wgpu").await?.limited_to(Profile::WebGpu))
}

/// Compiles and checks every algorithm and some random descriptions, and returns how many.
#[wasm_bindgen]
pub async fn every_algorithm() -> Result<usize, JsError> {
    let (device, target) = (open().await?, Target::from(Profile::WebGpu));
    let mut cases = prismfft_check::every_algorithm(&target);
    let random = (0..RANDOM_TRANSFORMS).map(|seed| random_transform(seed, &target.limits, 5000));
    let others = random.chain([batched(Kind::Fft, 1009)]);
    cases.extend(others.map(|transform| (transform, Choices::default())));
    for (transform, choices) in &cases {
        check(&internals::plan_with(&device, transform, choices)?).await?;
    }
    Ok(cases.len())
}

/// The checker cannot wait, so it starts again with one more result each time that it needs one.
async fn check(plan: &Plan) -> Result<(), JsError> {
    let mut results: Vec<Vec<Vec<u8>>> = Vec::new();
    loop {
        let (mut known, mut wanted) = (results.iter(), None);
        let outcome = check_with(plan.transform(), 1, |input, output| {
            let Some(result) = known.next() else {
                wanted = Some((copies(input), copies(output)));
                return Err(Error::WouldBlock);
            };
            output.iter_mut().zip(result).for_each(|(to, from)| to.copy_from_slice(from));
            Ok(())
        });
        let Some((input, mut output)) = wanted else {
            return outcome.map(drop).map_err(|why| JsError::new(&format!("{why}: {plan}")));
        };
        let call = match &input[..] {
            [whole] => plan.host_call().input(whole),
            [re, im] => plan.host_call().planar_input(re, im),
            _ => plan.host_call(),
        };
        let call = match &mut output[..] {
            [re, im] => call.planar_output(re, im),
            planes => call.output(&mut planes[0]),
        };
        call.run_async().await?;
        results.push(output.into_iter().map(bytemuck::cast_vec).collect());
    }
}

fn copies(planes: &[impl AsRef<[u8]>]) -> Vec<Vec<Byte>> {
    planes.iter().map(|plane| bytemuck::cast_slice(plane.as_ref()).to_vec()).collect()
}

/// The power spectrum of some bytes, and their convolution with three ones.
#[wasm_bindgen]
pub async fn fused(bytes: Vec<u8>) -> Result<Vec<f32>, JsError> {
    let device = open().await?;
    let load = Load::new().samples(Sample::U8, 1.0);
    let power = Transform::rfft([bytes.len()]).load(load).store(Store::new().power());
    let mut powers = vec![0.0f32; bytes.len() / 2 + 1];
    device.plan_async(&power).await?.run_async(&bytes, &mut powers).await?;

    let signal: Vec<f32> = bytes.into_iter().map(f32::from).collect();
    let plan = device.plan_convolution(&Convolution::real([signal.len()], [3]))?;
    let mut sums = device.buffer::<f32>(plan.output_len())?;
    plan.with_filter(&[1.0f32; 3])?.run_on(&device.upload(&signal)?, &mut sums)?;
    Ok([powers, sums.download_async().await?].concat())
}

/// The errors of three calls that would have to block, and then a result to show that all is well.
#[wasm_bindgen]
pub async fn blocking() -> Result<Vec<String>, JsError> {
    let device = open().await?;
    let (plan, mut data) = (device.plan(&Transform::fft([4]).in_place(true))?, [Complex32::ONE; 4]);
    let refused = [Device::open("wgpu").map(drop), plan.run_in_place(&mut data), device.wait()];
    plan.host_call().output(&mut data).run_async().await?;
    Ok(refused.iter().map(|outcome| format!("{outcome:?}")).chain([data[0].to_string()]).collect())
}

/// The spectrum of `[1, 2, 3, 4]` through a callback, on an application's device with default limits.
#[wasm_bindgen]
pub async fn in_an_application(wgsl: String) -> Result<Vec<f32>, JsError> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let transform = Transform::rfft([4]).callbacks(Callbacks::wgsl(&wgsl).after_load("load"));
    let plan = Context::new(&device, &queue)?.plan_async(&transform).await?;
    let buffer = |usage, numbers: &[f32]| {
        let contents = bytemuck::cast_slice(numbers);
        device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    };
    let input = buffer(BufferUsages::STORAGE, &[1.0, 2.0, 3.0, 4.0]);
    let output = buffer(BufferUsages::STORAGE | BufferUsages::COPY_SRC, &[0.0; 6]);
    let staging = buffer(BufferUsages::MAP_READ | BufferUsages::COPY_DST, &[0.0; 6]);

    let mut encoder = device.create_command_encoder(&Default::default());
    plan.bind(input.slice(..), output.slice(..))?.encode(&mut encoder);
    encoder.copy_buffer_to_buffer(&output, 0, &staging, 0, None);
    queue.submit([encoder.finish()]);
    let (sender, mapped) = futures_channel::oneshot::channel();
    staging.map_async(wgpu::MapMode::Read, .., |outcome| _ = sender.send(outcome));
    mapped.await??;
    Ok(bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..)?))
}

/// Has the browser compile kernels that load and store textures, and returns how many plans.
#[wasm_bindgen]
pub async fn texture_kernels() -> Result<usize, JsError> {
    let adapter = wgpu::Instance::default().request_adapter(&Default::default()).await?;
    let (device, queue) = adapter.request_device(&Default::default()).await?;
    let (context, transforms) = (Context::new(&device, &queue)?, prismfft_check::textured());
    for transform in &transforms {
        context.plan_async(transform).await?;
    }
    Ok(transforms.len())
}

/// Runs a kernel that the browser refuses only after the call has returned.
#[wasm_bindgen]
pub async fn refused_kernel() -> Result<(), JsError> {
    let (device, transform) = (open().await?, Transform::fft([8]).in_place(true));
    let plan = device.plan(&transform)?;
    let mut program = internals::program(&plan).expect("wgpu runs kernels").clone();
    program.dispatches[0].kernel.threads = 1 << 20;
    let plan = internals::plan_from(&device, &transform, program)?;
    Ok(plan.host_call().output(&mut [Complex32::ONE; 8]).run_async().await?)
}
