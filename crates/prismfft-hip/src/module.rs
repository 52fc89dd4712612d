//! Loading a kernel and launching it.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::hip::{self, CallbackData};
use prismfft_plan::Result;

use crate::compiler::c_string;
use crate::context::Owned;
use crate::driver::{EXTRA_ARGUMENTS, EXTRA_ARGUMENTS_SIZE};
use crate::memory::{self, Buffer};
use crate::table::{Handle, output};

/// A module holds a dummy allocation, since freeing that waits for all streams: see [`Owned`].
const BARRIER_BYTES: usize = 1;

/// A kernel that is loaded on a device.
pub struct Module {
    pub(crate) kernel: Kernel,
    code: Arc<Owned>,
    function: Handle,
    dynamic_workgroup_bytes: u32,
}

impl Module {
    /// Loads the code object of `kernel` for use on `stream`.
    pub(crate) fn load(stream: &Arc<Owned>, kernel: &Kernel, code: &[u8]) -> Result<Self> {
        let (context, name) = (&stream.context, c_string(&kernel.name)?);
        // SAFETY: the image is a whole code object from the compiler, and the handle a module.
        let code = unsafe {
            context.own(
                |driver, module| driver.load_module(module, code.as_ptr().cast()),
                |vendor, module| vendor.driver().unload_module(module),
            )
        }?;
        // Unloading a module does not always wait for its kernels, so the free before it does.
        let code = code.after_freeing(memory::allocate(stream, BARRIER_BYTES)?);
        // SAFETY: the module is live and of the current context, and the name is a C string.
        context.enter(|driver| unsafe {
            let function = output(|found| driver.find_function(found, code.handle, name.as_ptr()))?;
            let bytes = kernel.workgroup_bytes() as u32;
            let dynamic_workgroup_bytes = context.vendor.grant_workgroup_memory(function, bytes)?;
            let (kernel, code) = (kernel.clone(), Arc::new(code.used_by(stream)));
            Ok(Self { kernel, code, function, dynamic_workgroup_bytes })
        })
    }
}

/// A kernel with its arguments and grid.
pub struct Launch {
    pub(crate) module: Arc<Module>,
    pub(crate) arguments: Vec<u8>,
    pub(crate) grid: [u32; 2],
    /// The addresses among the arguments.
    pub(crate) addresses: Vec<u64>,
    /// Keeps alive what the arguments point to.
    pub(crate) _buffers: Vec<Buffer>,
}

impl Launch {
    /// Sets the pointers that the kernel's callbacks are given, if it has any.
    pub fn set_callback_data(&mut self, data: &CallbackData) {
        hip::set_callback_data(&self.module.kernel, &mut self.arguments, data);
        self.addresses.extend(data.iter().filter(|&&address| address != 0));
    }

    /// Its module, and those of our buffers that it points into.
    pub(crate) fn resources(&self) -> impl Iterator<Item = Arc<Owned>> {
        let buffers = self.addresses.iter().copied().filter_map(memory::owner_of);
        buffers.chain([self.module.code.clone()])
    }

    /// # Safety
    ///
    /// The module's context must be current, `stream` must be one of its streams, and the addresses
    /// among the arguments must stay valid until the kernel has run.
    pub(crate) unsafe fn enqueue(&self, stream: Handle) -> Result<()> {
        let Module { kernel, code, function, dynamic_workgroup_bytes: bytes } = &*self.module;
        let (vendor, [x, y]) = (&code.context.vendor, self.grid);
        let mut size = self.arguments.len();
        let mut extra: [*mut c_void; 5] = [
            ptr::without_provenance_mut(EXTRA_ARGUMENTS),
            self.arguments.as_ptr().cast_mut().cast(),
            ptr::without_provenance_mut(EXTRA_ARGUMENTS_SIZE),
            (&raw mut size).cast(),
            ptr::without_provenance_mut(vendor.end_of_extra()),
        ];
        let (threads, unpacked, extra) = (kernel.threads, ptr::null_mut(), extra.as_mut_ptr());
        // SAFETY: the caller's promise. The driver copies the arguments before it returns.
        unsafe {
            vendor
                .driver()
                .launch(*function, x, y, 1, threads, 1, 1, *bytes, stream, unpacked, extra)
        }
    }
}
