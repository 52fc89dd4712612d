//! Convolving an endless signal, block by block.

use prismfft::signal::Convolver;

use crate::device::prismfft_device;
use crate::pointers::{array, array_mut, borrow, borrow_mut, create, destroy};
use crate::run::check_apart;
use crate::status::{guard, invalid, prismfft_status};

/// Convolves blocks of sound with long responses, with no further delay. It serves one thread at a
/// time. On the "cpu" device a block allocates nothing and takes no lock.
pub struct prismfft_convolver(Convolver<f32>);

/// Takes `count` responses of `taps` numbers each, one after another: one for all channels, or one
/// for each. A block is `block` samples of each channel, one channel after another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolver_create(
    device: *const prismfft_device,
    responses: *const f32,
    count: usize,
    taps: usize,
    channels: usize,
    block: usize,
    convolver: *mut *mut prismfft_convolver,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        create(convolver, || {
            if taps == 0 {
                return Err(invalid("a response needs at least one tap".into()));
            }
            let responses = array(responses, count.saturating_mul(taps), "list of responses")?;
            let (device, responses) =
                (borrow(device, "device")?, Vec::from_iter(responses.chunks(taps)));
            Ok(prismfft_convolver(Convolver::new(&device.device, &responses, channels, block)?))
        })
    }
}

/// Convolves the next block. Both arrays hold `samples` numbers, which is `channels * block`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolver_process(
    convolver: *mut prismfft_convolver,
    input: *const f32,
    output: *mut f32,
    samples: usize,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe {
        guard(|| {
            check_apart(input.cast(), output.cast(), samples.saturating_mul(size_of::<f32>()))?;
            let (input, output) =
                (array(input, samples, "input")?, array_mut(output, samples, "output")?);
            Ok(borrow_mut(convolver, "convolver")?.0.process(input, output)?)
        })
    }
}

/// Forgets all blocks so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolver_reset(
    convolver: *mut prismfft_convolver,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { guard(|| Ok(borrow_mut(convolver, "convolver")?.0.reset()?)) }
}

/// Frees a convolver, or does nothing with null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn prismfft_convolver_destroy(
    convolver: *mut prismfft_convolver,
) -> prismfft_status {
    // SAFETY: the caller's promise.
    unsafe { destroy(convolver) }
}
