//! Recording on an application's own wgpu device, which has WebGPU's default limits.
//!
//! wgpu panics on an error that nobody captures, so any that prismfft let escape would fail a test.

#[allow(clippy::duplicate_mod, reason = "one source tests each version of wgpu")]
#[path = "device.rs"]
mod device;
#[allow(clippy::duplicate_mod, reason = "one source tests each version of wgpu")]
#[path = "textures.rs"]
mod textures;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use prismfft::tuning::{Effort, Tuner};
use prismfft::{
    Callbacks, Complex32, Complex64, Convolution, Error, Layout, Precision, Transform, TrigType,
    f16,
};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, Features};

use super::api::{BoundPlan, Context, Plan, Requirements};
use super::wgpu;
use crate::{assert_close, expected, signal};

static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
    pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap()
});

struct Application {
    device: wgpu::Device,
    queue: wgpu::Queue,
    fft: Context,
}

impl Application {
    fn new() -> Self {
        Self::with(Features::empty(), wgpu::Limits::default())
    }

    fn with(required_features: Features, required_limits: wgpu::Limits) -> Self {
        let wishes =
            wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(ADAPTER.request_device(&wishes)).unwrap();
        Self { fft: Context::new(&device, &queue).unwrap(), device, queue }
    }

    fn buffer_for<T: bytemuck::Pod>(&self, usage: BufferUsages, data: &[T]) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(data);
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    fn buffer<T: bytemuck::Pod>(&self, data: &[T]) -> wgpu::Buffer {
        self.buffer_for(BufferUsages::STORAGE | BufferUsages::COPY_SRC, data)
    }

    /// Records everything into one pass.
    fn frame(&self, transforms: &[&BoundPlan]) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        transforms.iter().for_each(|bound| bound.record(&mut pass));
        drop(pass);
        self.queue.submit([encoder.finish()]);
    }

    fn read<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer) -> Vec<T> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let staging = self.buffer_for(usage, &vec![0u8; buffer.size() as usize]);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(buffer, 0, &staging, 0, None);
        self.queue.submit([encoder.finish()]);
        staging.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..).unwrap())
    }
}

#[test]
fn several_plans_and_bindings_share_one_pass() {
    let (app, input) = (Application::new(), signal(4 * 24 * 32));
    let transform = Transform::fft([4, 24, 32]).axes([1, 2]);
    let plan = app.fft.plan(&transform).unwrap();
    let [from, spectrum, half, back] = [(); 4].map(|()| app.buffer(&input));
    let shorter = plan.with_batch(2).unwrap().with_scale(2.0).unwrap();
    app.frame(&[
        &plan.bind(from.slice(..), spectrum.slice(..)).unwrap(),
        &shorter.bind(from.slice(..), half.slice(..)).unwrap(),
        &plan.inverse().unwrap().bind(spectrum.slice(..), back.slice(..)).unwrap(),
    ]);
    assert_close(&app.read(&spectrum), &expected(&transform, &input));
    assert_close(&app.read(&back), &input);
    let (half, middle) = (app.read(&half), input.len() / 2);
    assert_close(&half[..middle], &expected(&transform.scale(2.0), &input)[..middle]);
    assert_eq!(half[middle..], input[middle..]);
}

#[test]
fn a_range_may_start_at_any_element_and_nothing_outside_it_changes() {
    let (app, input) = (Application::new(), signal(200));
    let transform = Transform::fft([100]).in_place(true);
    let (plan, data) = (app.fft.plan(&transform).unwrap(), app.buffer(&input));
    let bound = plan.bind_in_place(data.slice(8 * 37..8 * 137)).unwrap();
    let mut encoder = app.device.create_command_encoder(&Default::default());
    bound.encode(&mut encoder);
    app.queue.submit([encoder.finish()]);
    let output = app.read::<Complex32>(&data);
    assert_close(&output[37..137], &expected(&transform, &input[37..137]));
    assert_eq!([&output[..37], &output[137..]], [&input[..37], &input[137..]]);
}

#[test]
fn single_halves_need_neither_a_feature_nor_whole_words() {
    let app = Application::new();
    let plan = app.fft.plan(&Transform::dct(TrigType::II, [3]).precision(Precision::F16)).unwrap();
    assert_eq!((plan.input_bytes(), plan.output_bytes()), (8, 8));
    let [input, output] = [1.0, 9.0].map(|value| app.buffer(&[f16::from_f32(value); 6]));
    app.frame(&[&plan.bind(input.slice(6..), output.slice(2..8)).unwrap()]);
    let output = app.read::<f16>(&output).into_iter().map(|x| x.to_f32().round());
    assert_eq!(output.collect::<Vec<_>>(), [9.0, 6.0, 0.0, 0.0, 9.0, 9.0]);
}

#[test]
fn bindings_allocate_scratch_or_share_the_applications() {
    let (app, input) = (Application::new(), signal(3 << 15));
    let transform = Transform::fft([3, 1 << 15]).axes([1]).in_place(true);
    let plan = app.fft.plan(&transform).unwrap();
    let plan = plan.with_scratch_limit(plan.scratch_bytes() - 1).unwrap();
    let scratch = app.buffer(&vec![0xFFu8; 8 + plan.scratch_bytes() as usize]);
    let data = [(); 3].map(|()| app.buffer(&input));
    let bind = |data: &wgpu::Buffer, start| {
        plan.binder().output(data.slice(..)).scratch(scratch.slice(start..)).bind()
    };
    let own = plan.bind_in_place(data[0].slice(..)).unwrap();
    app.frame(&[&own, &bind(&data[1], 0).unwrap(), &bind(&data[2], 8).unwrap()]);
    data.iter().for_each(|data| assert_close(&app.read(data), &expected(&transform, &input)));
    assert!(matches!(bind(&data[0], 16), Err(Error::BufferTooShort { operand: "scratch", .. })));
}

#[test]
fn planar_inputs_may_share_a_buffer() {
    let (app, input) = (Application::new(), signal(30));
    let planar = Transform::fft([30]).input_layout(Layout::packed().planar(true));
    let planes: Vec<_> = input.iter().map(|z| z.re).chain(input.iter().map(|z| z.im)).collect();
    let (plan, planes, output) =
        (app.fft.plan(&planar).unwrap(), app.buffer(&planes), app.buffer(&input));
    let binder = plan.binder().planar_input(planes.slice(..120), planes.slice(120..));
    app.frame(&[&binder.output(output.slice(..)).bind().unwrap()]);
    assert_close(&app.read(&output), &expected(&Transform::fft([30]), &input));
}

#[test]
fn each_bad_buffer_has_its_own_error() {
    let (app, other) = (Application::new(), Application::new());
    let plan = app.fft.plan(&Transform::fft([16])).unwrap();
    let [input, output, destroyed] = [(); 3].map(|()| app.buffer(&signal(64)));
    let refusal = |output| plan.bind(input.slice(..128), output).unwrap_err();
    let operand = "output";

    let short = Error::BufferTooShort { operand, needed: 128, available: 120, unit: "bytes" };
    assert_eq!(refusal(output.slice(..120)), short);
    assert_eq!(refusal(output.slice(4..)), Error::Misaligned { operand, start: 4, alignment: 8 });
    assert_eq!(refusal(input.slice(120..)), Error::Aliased { first: "input", second: operand });
    let uniform = app.buffer_for(BufferUsages::UNIFORM, &signal(16));
    assert_eq!(refusal(uniform.slice(..)), Error::MissingUsage { operand, usage: "STORAGE" });
    let foreign = other.buffer(&signal(16));
    assert_eq!(refusal(foreign.slice(..)), Error::ForeignBuffer { operand });
    destroyed.destroy();
    assert!(refusal(destroyed.slice(..)).to_string().contains("destroyed"));
    let mismatched = Context::new(&app.device, &other.queue).unwrap_err();
    assert_eq!(mismatched, Error::ForeignBuffer { operand: "queue" });
}

#[test]
fn a_lost_device_is_an_error_and_the_applications_handlers_stay() {
    let app = Application::new();
    let [errors, losses] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let (on_error, on_loss) = (errors.clone(), losses.clone());
    app.device.on_uncaptured_error(Arc::new(move |_| _ = on_error.fetch_add(1, Ordering::SeqCst)));
    app.device.set_device_lost_callback(move |_, _| _ = on_loss.fetch_add(1, Ordering::SeqCst));
    let fft = Context::new(&app.device, &app.queue).unwrap();
    let (plan, data) =
        (fft.plan(&Transform::fft([16]).in_place(true)).unwrap(), app.buffer(&signal(16)));
    let (size, usage) = (4, BufferUsages::empty());
    let invalid = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    drop(app.device.create_buffer(&invalid));

    app.device.destroy();
    app.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    assert!(matches!(plan.bind_in_place(data.slice(..)), Err(Error::DeviceLost { .. })));
    assert!(matches!(fft.plan(&Transform::fft([1000])), Err(Error::DeviceLost { .. })));
    assert!(matches!(Context::new(&app.device, &app.queue), Err(Error::DeviceLost { .. })));
    assert_eq!([errors, losses].map(|count| count.load(Ordering::SeqCst)), [1, 1]);
}

#[test]
fn requirements_are_known_before_a_device_exists() {
    let of = |transform| Requirements::new(&transform).unwrap();
    let small = of(Transform::fft([512, 512]));
    assert_eq!((small.required_features(), small.required_limits()), Default::default());
    let threads = |limits: wgpu::Limits| limits.max_compute_invocations_per_workgroup;
    assert_eq!(threads(small.preferred_limits(&ADAPTER)), threads(ADAPTER.limits()));

    let half = of(Transform::fft([512]).precision(Precision::F16));
    assert_eq!(half.required_features(), Features::empty());
    let useful = Features::SHADER_F16 | Features::MEMORY_DECORATION_COHERENT;
    assert_eq!(half.preferred_features(&ADAPTER), ADAPTER.features() & useful);

    let huge = of(Transform::fft([1 << 28])).required_limits();
    assert_eq!(huge.max_buffer_size, 1 << 31);
    assert!(huge.max_storage_buffer_binding_size > 128 << 20);
    assert!(matches!(Requirements::new(&Transform::fft([1 << 40])), Err(Error::Limit { .. })));
}

#[test]
fn a_device_made_to_the_requirements_plans_what_a_default_one_refuses() {
    let transform = Transform::rfft([512, 256, 256]).precision(Precision::F64);
    assert_eq!(Application::new().fft.plan(&transform).unwrap_err(), Error::NoF64);
    let needs = Requirements::new(&transform).unwrap();
    let app = Application::with(needs.required_features(), needs.required_limits());
    assert_eq!(
        app.fft.plan(&transform).unwrap().output_bytes(),
        app.device.limits().max_buffer_size
    );
}

/// Runs a plan of 64 points, and checks its result.
fn check_short_plan(application: &Application, plan: &Plan) {
    let data = signal(plan.input_bytes() as usize / size_of::<Complex32>());
    let (input, output) = (application.buffer(&data), application.buffer(&data));
    application.frame(&[&plan.bind(input.slice(..), output.slice(..)).unwrap()]);
    assert_close(&application.read(&output), &expected(plan.transform(), &data));
}

#[test]
fn a_pipeline_cache_must_be_the_devices_own() {
    let [own, other] =
        [(); 2].map(|()| Application::with(Features::PIPELINE_CACHE, Default::default()));
    let descriptor = wgpu::PipelineCacheDescriptor { label: None, data: None, fallback: true };
    // SAFETY: the only condition is on `data`, and there is none.
    let cache = unsafe { own.device.create_pipeline_cache(&descriptor) };
    let context = Context::with_pipeline_cache(&own.device, &own.queue, &cache).unwrap();
    check_short_plan(&own, &pollster::block_on(context.plan_async(&Transform::fft([64]))).unwrap());
    let error = Context::with_pipeline_cache(&other.device, &other.queue, &cache).unwrap_err();
    assert_eq!(error, Error::ForeignBuffer { operand: "pipeline cache" });
}

#[test]
fn a_device_without_timestamps_can_be_tuned() {
    let (application, transform) = (Application::new(), Transform::fft([8, 64]).axes([1]));
    let tuner = Tuner::new(Effort::Quick).budget(std::time::Duration::MAX);
    let report = application.fft.tune(&transform, tuner).unwrap();
    assert!(report.tried() > 4 && report.rejected() == 0 && !report.time().is_zero(), "{report}");
    let plan = application.fft.plan(&transform).unwrap();
    assert_eq!(plan.is_tuned(), report.gain() > 1.0);
    check_short_plan(&application, &plan);
}

#[test]
fn double_precision_works_with_a_callback() {
    let application = Application::with(Features::SHADER_F64, Default::default());
    let wgsl = "fn load(at: array<u32, 1>, value: f64) -> f64 { return value + f64(at[0]); }";
    let transform = Transform::rfft([2]).precision(Precision::F64);
    let plan = application.fft.plan(&transform.callbacks(Callbacks::wgsl(wgsl).after_load("load")));
    let (input, output) = (application.buffer(&[0.1, 0.2]), application.buffer(&[0.0; 4]));
    application.frame(&[&plan.unwrap().bind(input.slice(..), output.slice(..)).unwrap()]);
    assert_eq!(application.read::<Complex64>(&output), [0.1 + 1.2, 0.1 - 1.2].map(Complex64::from));
}

#[test]
fn a_filter_and_its_convolution_go_into_one_frame() {
    let application = Application::new();
    let plan = application.fft.plan_convolution(&Convolution::real([3], [2])).unwrap();
    let [signal, filter, output] =
        [&[1.0f32, 2.0, 3.0][..], &[1.0, 10.0], &[0.0; 4]].map(|data| application.buffer(data));
    let filter = plan.bind_filter(filter.slice(..)).unwrap();
    application.frame(&[&filter, &plan.bind(signal.slice(..), output.slice(..)).unwrap()]);
    let sums = application.read::<f32>(&output).into_iter().map(f32::round);
    assert_eq!(sums.collect::<Vec<_>>(), [1.0, 12.0, 23.0, 30.0]);
}
