//! Finding and opening a device of our own.

use std::sync::{LazyLock, Mutex};

use prismfft_exec::{Adapter, clear_caches, lock};
use prismfft_plan::{Error, Family, Result};
use wgpu::{DeviceType, Features};

use crate::idle::{Idle, Opened};
use crate::v31::{Wgpu, backend};

/// One for the process: some Vulkan drivers crash when instances come and go on several threads.
///
/// wgpu's own default turns validation on in debug builds. Here only its environment variables do.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let descriptor = wgpu::InstanceDescriptor {
        backends: wgpu::Backends::PRIMARY,
        flags: wgpu::InstanceFlags::empty(),
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    };
    wgpu::Instance::new(descriptor.with_env())
});

static IDLE: Idle = Idle::new();

const USEFUL_FEATURES: Features = Features::SHADER_F64
    .union(Features::SHADER_F16)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::PIPELINE_CACHE);

/// Every adapter, the most promising first.
pub async fn devices() -> Vec<Adapter> {
    let describe = |adapter: &wgpu::Adapter| {
        let info = adapter.get_info();
        Adapter {
            description: backend::describe(&info),
            is_gpu: info.device_type != DeviceType::Cpu,
            has_f64: adapter.features().contains(Features::SHADER_F64),
        }
    };
    adapters().await.iter().map(describe).collect()
}

/// The chip, driver and family of the entry of [`devices`] at `index`, for a report.
pub async fn details(index: usize) -> Option<String> {
    let info = adapters().await.get(index)?.get_info();
    let wgpu::AdapterInfo { vendor, device, device_type, driver, driver_info, .. } = &info;
    let (narrowest, widest) = (info.subgroup_min_size, info.subgroup_max_size);
    let family = Family::of_adapter(*vendor, &info.name, narrowest);
    Some(format!(
        "adapter: {vendor:04x}:{device:04x}, {device_type:?}, subgroups of {narrowest} to {widest}\n\
         driver: {driver} {driver_info}\nfamily: {family:?}"
    ))
}

/// Opens the entry of [`devices`] at `index`, with all of its limits.
pub async fn open(index: usize) -> Result<Wgpu> {
    let unavailable = |reason| Error::NoDevice { name: format!("wgpu:{index}"), reason };
    let adapters = adapters().await;
    let adapter = adapters.get(index).ok_or_else(|| {
        unavailable(format!("Vulkan, Metal and DX12 offer {} adapters here", adapters.len()))
    })?;
    let identity = (index, adapter.get_info());
    if let Some(idle) = IDLE.take(&identity) {
        return Ok(IDLE.lend(idle));
    }
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("prismfft"),
        required_features: adapter.features() & USEFUL_FEATURES
            | backend::planning_features(adapter),
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let request = || async {
        let opened = in_turn(|| adapter.request_device(&descriptor)).await;
        opened.map_err(|error| match error.to_string() {
            // wgpu says so only in words.
            reason if reason.contains("Not enough memory") => {
                Error::OutOfMemory { message: format!("too little is left to open wgpu:{index}") }
            }
            reason => unavailable(reason),
        })
    };
    let (device, queue) = match request().await {
        Err(Error::OutOfMemory { .. }) => {
            clear_caches();
            request().await?
        }
        opened => opened?,
    };
    Ok(match cfg!(target_family = "wasm") {
        // A browser looks after its devices, and does not tell at once whether one is lost.
        true => Wgpu::new(&device, &queue),
        false => IDLE.lend(Opened { adapter: identity, device, queue }),
    })
}

pub(crate) async fn adapters() -> Vec<wgpu::Adapter> {
    let mut adapters = in_turn(|| INSTANCE.enumerate_adapters(wgpu::Backends::PRIMARY)).await;
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

/// Makes one request at a time: NVIDIA's Vulkan driver (580, on Linux) can crash when several threads
/// first ask for its adapters.
///
/// Outside browsers, wgpu does that work before it returns the future.
fn in_turn<F: Future>(request: impl FnOnce() -> F) -> F {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = lock(&TURN);
    request()
}
