//! A wgpu device that runs out of memory, refuses a kernel or is lost.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::Waker;

use prismfft::tuning::{Effort, Tuner};
use prismfft::wgpu31::Context;
use prismfft::{Complex32, Convolution, Device, Error, Transform, internals};
use prismfft_kernel::ir::Kernel;
use prismfft_wgpu::v31::Wgpu;

use crate::{allow_more_memory, check, small, with_memory_cap};

/// An application's device with handlers of its own, and prismfft on it.
struct Application {
    gpu: wgpu::Device,
    queue: wgpu::Queue,
    device: Device,
    /// The calls of the handlers for errors and for a loss.
    calls: [Arc<AtomicUsize>; 2],
}

impl Application {
    fn new(required_limits: wgpu::Limits) -> Self {
        static ADAPTER: std::sync::LazyLock<wgpu::Adapter> = std::sync::LazyLock::new(|| {
            let instance = wgpu::Instance::default();
            pollster::block_on(instance.request_adapter(&Default::default())).unwrap()
        });
        // Otherwise the first buffer reserves hundreds of MiB for those after it.
        let memory_hints = wgpu::MemoryHints::MemoryUsage;
        let wishes = wgpu::DeviceDescriptor { required_limits, memory_hints, ..Default::default() };
        let (gpu, queue) = pollster::block_on(ADAPTER.request_device(&wishes)).unwrap();
        let calls = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
        let [errors, losses] = calls.clone();
        gpu.on_uncaptured_error(Arc::new(move |_| _ = errors.fetch_add(1, Ordering::SeqCst)));
        gpu.set_device_lost_callback(move |_, _| _ = losses.fetch_add(1, Ordering::SeqCst));
        let backend = Wgpu::new(&gpu, &queue);
        let device = internals::on_backend(backend.target(), backend);
        Self { gpu, queue, device, calls }
    }

    fn errors_and_losses(&self) -> [usize; 2] {
        self.calls.each_ref().map(|count| count.load(Ordering::SeqCst))
    }
}

/// Lavapipe's memory is the host's, so the cap is on the device too.
#[test]
fn a_device_works_on_after_running_out_of_memory() {
    with_memory_cap(1 << 40, || {
        let application = Application::new(Default::default());
        let device = &application.device;
        let long = device.plan(&Transform::fft([1 << 24]).in_place(true)).unwrap();
        let mut data = vec![Complex32::ZERO; long.output_len()];
        check(&device.plan(&small()).unwrap());

        allow_more_memory(100 << 20);
        for _ in 0..3 {
            let outcome = device.buffer::<u8>(200 << 20);
            assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");
            let outcome = long.run_in_place(&mut data);
            assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");
        }
        // Each of these fits only once the one before it is gone.
        for _ in 0..3 {
            let mut buffer = device.buffer::<Complex32>(8 << 20).unwrap();
            device.plan(&small().in_place(true)).unwrap().run_in_place_on(&mut buffer).unwrap();
        }
        check(&device.plan(&small()).unwrap());
        assert_eq!(application.errors_and_losses(), [0, 0]);
    });
}

#[test]
fn a_kernel_that_does_not_compile_is_an_error_and_the_next_one_works() {
    let application = Application::new(Default::default());
    let good = application.device.plan(&small()).unwrap();
    let spoilers: [fn(&mut Kernel); 2] = [|it| it.name = "fn".into(), |it| it.threads = 1025];
    for spoil in spoilers {
        let mut program = internals::program(&good).unwrap().clone();
        spoil(&mut program.dispatches[0].kernel);
        let outcome = internals::plan_from(&application.device, &small(), program);
        assert!(matches!(outcome, Err(Error::Compile { .. })), "{outcome:?}");
    }
    check(&good.inverse().unwrap());
    assert_eq!(application.errors_and_losses(), [0, 0]);
}

#[test]
fn every_call_on_a_lost_device_says_so() {
    // wgpu announces the loss only at a poll, and calls made before and after take other paths.
    for is_announced in [false, true] {
        let application = Application::new(Default::default());
        let device = &application.device;
        let plan = device.plan(&small()).unwrap();
        let convolution = device.plan_convolution(&Convolution::real([8], [3])).unwrap();
        let (input, mut output) = (vec![Complex32::ONE; 1024], vec![Complex32::ZERO; 1024]);
        let (from, mut to) = (device.upload(&input).unwrap(), device.upload(&input).unwrap());
        let mut in_flight = pin!(from.download_async());
        let started = in_flight.as_mut().poll(&mut std::task::Context::from_waker(Waker::noop()));

        application.gpu.destroy();
        if is_announced {
            application.gpu.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        }
        let outcomes = [
            ("run", plan.run(&input, &mut output)),
            ("run_async", pollster::block_on(plan.run_async(&input, &mut output))),
            ("run_on", plan.run_on(&from, &mut to)),
            ("buffer", device.buffer::<u8>(16).and_then(|_| device.wait())),
            ("upload", to.upload(&input)),
            ("download", to.download().map(drop)),
            ("copy_from", to.copy_from(&from)),
            ("wait", device.wait()),
            ("plan", device.plan(&Transform::fft([100])).map(drop)),
            ("plan for the host", device.plan(&Transform::fft([100, 1 << 20]).axes([0])).map(drop)),
            ("with_filter", convolution.with_filter(&[1f32; 3]).map(drop)),
            ("tune", device.tune(&small(), Tuner::new(Effort::Quick)).map(drop)),
        ];
        for (call, outcome) in outcomes {
            assert!(matches!(outcome, Err(Error::DeviceLost { .. })), "{call}: {outcome:?}");
        }
        if started.is_pending() {
            match pollster::block_on(in_flight) {
                Err(Error::DeviceLost { .. }) => {}
                outcome => assert_eq!(outcome.unwrap(), input),
            }
        }
        assert_eq!(application.errors_and_losses()[0], 0);
        assert!(!is_announced || application.errors_and_losses()[1] == 1);
    }
}

#[test]
fn a_device_with_webgls_limits_cannot_compute() {
    let application = Application::new(wgpu::Limits::downlevel_webgl2_defaults());
    let context = Context::new(&application.gpu, &application.queue).unwrap();
    assert!(matches!(context.plan(&small()), Err(Error::Limit { available: 0, .. })));
    assert_eq!(application.errors_and_losses(), [0, 0]);
}
