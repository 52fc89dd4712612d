//! Compiles CUDA C++ with NVRTC, and launches its kernels.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{from_ref, null_mut};

use anyhow::Result;

use super::foreign::{Handle, Vendor, functions};
use super::gpu::Gpu;

functions!(Api {
    version = "cuDriverGetVersion" (version: &mut c_int);
    attribute = "cuDeviceGetAttribute" (value: &mut c_int, attribute: c_int, device: c_int);
    load_module = "cuModuleLoadData" (module: &mut Handle, image: *const u8);
    function = "cuModuleGetFunction" (function: &mut Handle, module: Handle, name: *const c_char);
    launch = "cuLaunchKernel" (
        function: Handle, grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, stream: Handle, arguments: *mut *mut c_void, extra: *mut *mut c_void
    );
});

/// `CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR` and `_MINOR`.
const CAPABILITY: [c_int; 2] = [75, 76];
/// The peer's kernels are written for blocks of this size.
const BLOCK_THREADS: u32 = 256;

/// A module, which stays loaded for the rest of the process.
pub struct Kernels {
    api: Api,
    gpu: &'static Gpu,
    module: Handle,
}

impl Kernels {
    pub fn compile(gpu: &'static Gpu, source: &str) -> Result<Self> {
        let api = Api::load(&["libcuda.so.1"], Vendor::Nvidia)?;
        let (mut driver, mut major, mut minor, mut module) = (0, 0, 0, null_mut());
        // SAFETY: each call writes one number.
        unsafe {
            api.version(&mut driver)?;
            api.attribute(&mut major, CAPABILITY[0], gpu.device)?;
            api.attribute(&mut minor, CAPABILITY[1], gpu.device)?;
        }
        // NVRTC calls capability 9.0 "90", and the driver calls CUDA 13.0 "13000".
        let code = prismfft_hip::nvidia_compiler(10 * major + minor, driver / 1000)?
            .compile("peer", source)?;
        // SAFETY: the image is the compiler's own, and the GPU's context is current.
        unsafe { api.load_module(&mut module, code.as_ptr()) }?;
        Ok(Self { api, gpu, module })
    }

    /// Enqueues at least `numbers[0]` threads of a kernel that takes numbers and then addresses.
    ///
    /// # Safety
    /// The arguments must be the kernel's, and all that it accesses must be allocated.
    pub unsafe fn launch(&self, name: &CStr, numbers: &[u32], addresses: &[Handle]) -> Result<()> {
        let grid = [numbers[0].div_ceil(BLOCK_THREADS), BLOCK_THREADS];
        // SAFETY: the caller's promise.
        unsafe { self.launch_grid(name, grid, numbers, addresses) }
    }

    /// The same with so many blocks of so many threads.
    ///
    /// # Safety
    /// As above.
    pub unsafe fn launch_grid(
        &self,
        name: &CStr,
        [blocks, threads]: [u32; 2],
        numbers: &[u32],
        addresses: &[Handle],
    ) -> Result<()> {
        let places = numbers.iter().map(|number| from_ref(number).cast::<c_void>());
        let places = places.chain(addresses.iter().map(|address| from_ref(address).cast()));
        let mut arguments: Vec<_> = places.map(<*const c_void>::cast_mut).collect();
        let mut function = null_mut();
        // SAFETY: the module is live, the driver copies the arguments, and the caller vouches for them.
        #[rustfmt::skip]
        unsafe {
            self.api.function(&mut function, self.module, name.as_ptr())?;
            self.api.launch(
                function, blocks, 1, 1, threads, 1, 1,
                0, self.gpu.stream(), arguments.as_mut_ptr(), null_mut(),
            )?;
        };
        Ok(())
    }
}
