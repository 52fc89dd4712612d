//! Transforms one of Bevy's `ShaderBuffer`s into another in each frame, and reads the spectrum back.

use std::f32::consts::TAU;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use bevy::render::gpu_readback::{Readback, ReadbackComplete};
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{
    RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue,
};
use bevy::render::storage::{GpuShaderBuffer, ShaderBuffer};
use bevy::render::{Render, RenderApp, RenderSystems};
use prismfft::Transform;
use prismfft::wgpu30::{BoundPlan, Context};

const SAMPLES: usize = 1024;
const BINS: usize = SAMPLES / 2 + 1;
const TONE: usize = 100;

#[derive(Resource)]
struct Buffers {
    samples: Handle<ShaderBuffer>,
    spectrum: Handle<ShaderBuffer>,
}

#[derive(Resource)]
struct Fft(BoundPlan);

fn main() -> AppExit {
    let mut app = App::new();
    // This build of Bevy has no window to drive its frames.
    app.add_plugins((DefaultPlugins, ScheduleRunnerPlugin::default()));

    let tone = (0..SAMPLES).map(|n| (TAU * (TONE * n % SAMPLES) as f32 / SAMPLES as f32).cos());
    let mut assets = app.world_mut().resource_mut::<Assets<ShaderBuffer>>();
    let samples = assets.add(ShaderBuffer::new(tone.collect(), default()));
    let spectrum = assets.add(ShaderBuffer::new(vec![[0.0f32; 2]; BINS], default()));
    app.world_mut().spawn(Readback::buffer(spectrum.clone())).observe(report);

    let unbound = not(resource_exists::<Fft>);
    app.sub_app_mut(RenderApp)
        .insert_resource(Buffers { samples, spectrum })
        .add_systems(Render, bind.run_if(unbound).in_set(RenderSystems::PrepareBindGroups))
        .add_systems(RenderGraph, transform.in_set(RenderGraphSystems::Render));
    app.run()
}

fn bind(
    mut commands: Commands,
    device: Res<RenderDevice>,
    queue: Res<RenderQueue>,
    buffers: Res<Buffers>,
    on_gpu: Res<RenderAssets<GpuShaderBuffer>>,
) -> Result {
    let (Some(samples), Some(spectrum)) =
        (on_gpu.get(&buffers.samples), on_gpu.get(&buffers.spectrum))
    else {
        return Ok(());
    };
    let plan = Context::new(device.wgpu_device(), &queue)?.plan(&Transform::rfft([SAMPLES]))?;
    // Bevy wraps wgpu's slices.
    let bound = plan.bind(*samples.buffer.slice(..), *spectrum.buffer.slice(..))?;
    commands.insert_resource(Fft(bound));
    Ok(())
}

fn transform(fft: If<Res<Fft>>, mut context: RenderContext) {
    fft.into_inner().0.encode(context.command_encoder());
}

fn report(readback: On<ReadbackComplete>, mut exit: MessageWriter<AppExit>) {
    let bins: Vec<Vec2> = readback.to_shader_type();
    let heights = bins.iter().map(|bin| bin.length()).enumerate();
    let (bin, height) = heights.max_by(|a, b| a.1.total_cmp(&b.1)).expect("a spectrum has bins");
    println!("the peak is {height:.1} in bin {bin}");
    exit.write(AppExit::Success);
}
