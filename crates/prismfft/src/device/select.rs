//! Listing devices, and opening one by name.

use std::pin::Pin;
use std::sync::Arc;

use prismfft_exec::{Adapter, Backend, Executor, Interpreter, block_on};
use prismfft_plan::{Error, Profile, Result, Target};

use super::{Device, DeviceInfo};
use crate::engine::{Cpu, Engine};

pub(super) const INTERPRETER: &str = "interpreter";

type Pending<T> = Pin<Box<dyn Future<Output = Result<T>> + Send>>;

/// A backend with numbered devices.
struct Provider {
    name: &'static str,
    list: fn() -> Pending<Vec<Adapter>>,
    open: fn(usize) -> Pending<Arc<dyn Engine>>,
}

/// In the order in which `auto` tries them.
const PROVIDERS: &[Provider] = &[
    #[cfg(not(feature = "wgpu"))]
    Provider { name: "wgpu", list: || not_built("wgpu"), open: |_| not_built("wgpu") },
    #[cfg(feature = "wgpu")]
    Provider {
        name: "wgpu",
        list: || Box::pin(async { Ok(prismfft_wgpu::devices().await) }),
        open: |index| {
            Box::pin(async move {
                let backend = prismfft_wgpu::open(index).await?;
                let target = backend.target();
                Ok(Arc::new(Executor::new(backend, target)) as _)
            })
        },
    },
    #[cfg(not(feature = "hip"))]
    Provider { name: "hip", list: || not_built("hip"), open: |_| not_built("hip") },
    #[cfg(all(feature = "hip", any(unix, windows)))]
    Provider {
        name: "hip",
        list: || Box::pin(async { prismfft_hip::devices() }),
        open: |index| {
            Box::pin(async move {
                let (backend, target) = prismfft_hip::open(index)?;
                Ok(Arc::new(Executor::new(backend, target)) as _)
            })
        },
    },
];

#[cfg(not(all(feature = "wgpu", feature = "hip")))]
fn not_built<T>(name: &'static str) -> Pending<T> {
    let reason = format!("prismfft was built without its feature {name}");
    Box::pin(async move { Err(Error::NoDevice { name: name.into(), reason }) })
}

impl Provider {
    async fn devices(&self) -> Result<Vec<DeviceInfo>> {
        let info =
            |(index, adapter)| DeviceInfo { name: format!("{}:{index}", self.name), adapter };
        Ok((self.list)().await?.into_iter().enumerate().map(info).collect())
    }
}

/// Every device of this machine. A browser's GPU is not listed, since that would have to wait.
pub fn devices() -> Vec<DeviceInfo> {
    let numbered =
        PROVIDERS.iter().flat_map(|provider| block_on(provider.devices()).unwrap_or_default());
    numbered.chain([cpu("").info(), open_interpreter().info()].map(Clone::clone)).collect()
}

pub(super) async fn open(name: &str) -> Result<Device> {
    match name {
        "auto" => Ok(best().await),
        "cpu" => Ok(cpu("")),
        INTERPRETER => Ok(open_interpreter()),
        _ => open_numbered(name).await,
    }
}

async fn open_numbered(name: &str) -> Result<Device> {
    let unknown = || Error::UnknownDevice { name: name.to_owned() };
    let (provider, index) = name.split_once(':').unwrap_or((name, "0"));
    if let Some(reason) = hint_for(&provider.to_ascii_lowercase()) {
        return Err(Error::NoDevice { name: name.to_owned(), reason: reason.to_owned() });
    }
    let provider = PROVIDERS.iter().find(|known| known.name == provider).ok_or_else(unknown)?;
    let index: usize = index.parse().map_err(|_| unknown())?;
    let devices = provider.devices().await?;
    let info = devices.get(index).cloned().ok_or_else(|| {
        let reason = match devices.len() {
            0 => format!("{} found no device here; is a driver installed?", provider.name),
            count => format!("the last one here is {}:{}", provider.name, count - 1),
        };
        Error::NoDevice { name: name.to_owned(), reason }
    })?;
    Ok(Device::new((provider.open)(index).await?, info))
}

/// What to tell a user who gives the name of a vendor or of an interface as a device's.
fn hint_for(name: &str) -> Option<&'static str> {
    Some(match name {
        "cuda" | "nvidia" => {
            "prismfft's names for NVIDIA's GPUs are hip[:N], on CUDA, and wgpu[:N]"
        }
        "rocm" | "amd" => "prismfft's names for AMD's GPUs are hip[:N], on ROCm, and wgpu[:N]",
        "metal" | "mps" | "apple" | "vulkan" | "dx12" | "d3d12" | "directx" | "webgpu" => {
            "prismfft's name for a GPU on Metal, Vulkan, DX12 or WebGPU is wgpu[:N]"
        }
        "opencl" | "sycl" | "xpu" | "intel" | "opengl" => {
            "prismfft reaches such GPUs through Vulkan, Metal or DX12, under the name wgpu[:N]"
        }
        _ => return None,
    })
}

/// The first GPU that opens, or else the CPU, which is far quicker than a software driver.
async fn best() -> Device {
    let mut reason = "no GPU was found".to_owned();
    for provider in PROVIDERS {
        let devices = provider.devices().await.unwrap_or_default().into_iter().enumerate();
        for (index, info) in devices.filter(|(_, info)| info.is_gpu()) {
            match (provider.open)(index).await {
                Ok(engine) => {
                    let fallback = cpu(&format!(", because {} has no f64", info.name));
                    return Device {
                        f64_fallback: Some(Arc::new(fallback)),
                        ..Device::new(engine, info)
                    };
                }
                Err(error) => reason = error.to_string(),
            }
        }
    }
    log::warn!("prismfft uses the CPU, because {reason}");
    cpu(&format!(", because {reason}"))
}

fn cpu(reason: &str) -> Device {
    let adapter = Adapter { description: format!("rustfft{reason}"), is_gpu: false, has_f64: true };
    Device::new(Arc::new(Cpu::default()), DeviceInfo { name: "cpu".into(), adapter })
}

fn open_interpreter() -> Device {
    interpreter(Profile::VulkanNvidia.into())
}

pub(crate) fn interpreter(target: Target) -> Device {
    let description = "runs the GPU kernels on the CPU, slowly, and checks every access".into();
    on_backend(INTERPRETER, description, Interpreter, target)
}

pub(crate) fn on_backend(
    name: &str,
    description: String,
    backend: impl Backend,
    target: Target,
) -> Device {
    let adapter = Adapter { description, is_gpu: false, has_f64: target.limits.f64 };
    Device::new(Arc::new(Executor::new(backend, target)), DeviceInfo { name: name.into(), adapter })
}
