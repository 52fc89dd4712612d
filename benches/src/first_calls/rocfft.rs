//! The four plans that hipFFT makes of each size, against one.

use std::ffi::{c_uint, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::time::Instant;

use anyhow::{Result, ensure};
use libloading::Library;
use prismfft::{Complex32, Device};

type Handle = *mut c_void;
type Create = unsafe extern "C" fn(
    *mut Handle,
    c_uint,
    c_uint,
    c_uint,
    usize,
    *const usize,
    usize,
    *const c_void,
) -> c_uint;
type Execute = unsafe extern "C" fn(Handle, *mut Handle, *mut Handle, Handle) -> c_uint;
type Destroy = unsafe extern "C" fn(Handle) -> c_uint;

/// The placement and the direction: in place or not, forward or inverse.
const PLANS: [[c_uint; 2]; 4] = [[1, 0], [0, 0], [1, 1], [0, 1]];
const SINGLE_PRECISION: c_uint = 0;
const LENGTHS: [usize; 10] = [1200, 2560, 720, 3072, 30_000, 1536, 960, 50_000, 2000, 640];
const BATCH: usize = 16;

/// Prints the time from creating the plans to the end of the first execution of each.
pub fn compare(library: &Path, device: &Device, sizes: usize, shrink: usize) -> Result<()> {
    // SAFETY: the user named it as a librocfft, and these are the signatures of `rocfft.h`.
    let (library, create, execute, destroy, cleanup) = unsafe {
        let library = Library::new(library)?;
        let create = *library.get::<Create>("rocfft_plan_create")?;
        let execute = *library.get::<Execute>("rocfft_execute")?;
        let destroy = *library.get::<Destroy>("rocfft_plan_destroy")?;
        let cleanup = *library.get::<unsafe extern "C" fn() -> c_uint>("rocfft_cleanup")?;
        (library, create, execute, destroy, cleanup)
    };
    // Its threads last as long as the process.
    std::mem::forget(library);

    let time = |len: usize, plans: &[[c_uint; 2]]| -> Result<f64> {
        let [input, output] = [(); 2].map(|()| device.upload(&vec![Complex32::ZERO; BATCH * len]));
        let (input, output) = (input?, output?);
        let mut pointers: [Handle; 2] = [input.hip_pointer()?.cast(), output.hip_pointer()?.cast()];
        let (start, mut handles, mut status) = (Instant::now(), vec![null_mut(); plans.len()], 0);
        // SAFETY: the buffers hold the batch, and outlive the wait.
        unsafe {
            for (handle, &[placement, direction]) in handles.iter_mut().zip(plans) {
                status |=
                    create(handle, placement, direction, SINGLE_PRECISION, 1, &len, BATCH, null());
            }
            for &handle in &handles {
                status |= execute(handle, &raw mut pointers[0], &raw mut pointers[1], null_mut());
            }
            device.hip_synchronize()?;
            let milliseconds = start.elapsed().as_secs_f64() * 1e3;
            handles.iter().for_each(|&handle| status |= destroy(handle));
            // Forgets the kernels in memory.
            status |= cleanup();
            ensure!(status == 0, "librocfft failed at {len} points");
            Ok(milliseconds)
        }
    };
    // The first plans also load the compiler.
    time(8, &PLANS)?;
    let mut ratios = Vec::new();
    for len in LENGTHS.iter().take(sizes).map(|len| len.div_ceil(shrink)) {
        ratios.push(time(len, &PLANS)? / time(len, &PLANS[..1])?);
    }
    ratios.sort_by(f64::total_cmp);
    println!("{:<26}{:>8.2}  times one", "four rocFFT plans", ratios[ratios.len() / 2]);
    Ok(())
}
