//! Transforms of slices.

use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;

use approx::assert_abs_diff_eq;
use prismfft::{Complex32, Complex64, Error, Layout, Precision, Profile, Transform, TrigType};
use prismfft_check::random_transform;
use prismfft_plan::Target;

use crate::{DEVICES, assert_close, check, expected, signal, small_devices};

#[test]
fn batches_larger_than_any_buffer_go_in_pieces() {
    let rows = || Transform::fft([333, 30]).axes([1]);
    let transforms = [
        rows(),
        rows().output_layout(Layout::strided([67, 2]).offset(3).planar(true)),
        rows().input_layout(Layout::strided([7, 1]).offset(1)),
        rows().input_layout(Layout::strided([0, 1])),
        Transform::irfft([333, 30]).axes([1]).in_place(true),
        Transform::dct(TrigType::II, [2001, 7]).axes([1]).precision(Precision::F16),
    ];
    for device in small_devices(4096, 10_000) {
        transforms.iter().for_each(|transform| check(&device.plan(transform).unwrap(), transform));
    }
}

#[test]
fn batches_along_later_axes_may_also_be_larger_than_any_buffer() {
    let spread = Layout::strided([1, 400]).offset(5).planar(true);
    let transforms = [
        Transform::fft([30, 333]).axes([0]).scale(0.5),
        Transform::rfft([2, 6, 333, 10]).axes([1, 3]).in_place(true),
        Transform::irfft([2, 6, 333, 10]).axes([3, 1]),
        Transform::ifft([333, 30]).axes([1]).output_layout(Layout::transposed()),
        Transform::irfft([333, 30]).axes([1]).input_layout(spread),
        Transform::fft([3000, 2]).axes([1]).output_layout(Layout::strided([2, 3])),
    ];
    for device in small_devices(4096, 10_000) {
        transforms.iter().for_each(|transform| check(&device.plan(transform).unwrap(), transform));
    }
}

#[test]
fn a_plan_for_slices_only_refuses_buffers_with_the_limit_that_it_met() {
    for device in small_devices(4096, 10_000) {
        let transform = Transform::fft([30, 333]).axes([0]).in_place(true);
        let plan = device.plan(&transform).unwrap().with_scale(2.0).unwrap();
        check(&plan, &transform.scale(2.0));
        assert!(plan.to_string().contains("for host arrays only"), "{plan}");
        let owner = DEVICES.iter().find(|owner| owner.info().name() == device.info().name());
        let mut data = owner.unwrap().buffer::<Complex32>(plan.output_len()).unwrap();
        assert!(matches!(plan.run_in_place_on(&mut data), Err(Error::Limit { .. })));
    }
}

#[test]
fn random_descriptions_on_tiny_devices_are_right_or_refused_for_their_size() {
    let (mut direct, mut repacked) = (0, 0);
    for seed in 0..500 {
        let binding_bytes = 1024 << (seed % 4);
        let device =
            small_devices(binding_bytes, binding_bytes * (1 + seed / 4 % 4)).next().unwrap();
        let transform = random_transform(seed, &Target::from(Profile::WebGpu).limits, 6000);
        match device.plan(&transform) {
            Ok(plan) => {
                check(&plan, &transform);
                let host_only = plan.to_string().contains("for host arrays only");
                *(if host_only { &mut repacked } else { &mut direct }) += 1;
            }
            Err(error) => assert!(matches!(error, Error::Limit { .. }), "{error}"),
        }
    }
    assert!(direct > 150 && repacked > 40, "{direct} direct and {repacked} repacked");
}

#[cfg(feature = "full-tests")]
#[test]
fn many_chunks_of_staging_arrive_in_order() {
    let transform = Transform::fft([3_000_001, 2]).axes([1]);
    let input: Vec<_> = (0..6_000_002).map(|n| Complex32::new(n as f32, 1.0)).collect();
    let mut output = vec![Complex32::ZERO; input.len()];
    let plan = DEVICES[2].plan(&transform).unwrap();
    pollster::block_on(plan.run_async(&input, &mut output)).unwrap();
    for (from, to) in input.chunks(2).zip(output.chunks(2)) {
        assert_eq!(to, [from[0] + from[1], from[0] - from[1]]);
    }
}

#[test]
fn a_future_can_move_between_threads_or_be_dropped_half_way() {
    let transform = Transform::fft([64, 64]).axes([1]);
    let input = signal(64 * 64);
    for device in &*DEVICES {
        let plan = device.plan(&transform).unwrap();
        let mut output = vec![Complex32::ZERO; input.len()];
        let idle = &mut Context::from_waker(Waker::noop());
        drop(pin!(plan.run_async(&input, &mut output)).poll(idle));

        output.fill(Complex32::ZERO);
        let future = plan.run_async(&input, &mut output);
        thread::scope(|scope| scope.spawn(|| pollster::block_on(future)).join()).unwrap().unwrap();
        assert_close(&output, &expected(&transform, &input));
    }
}

#[test]
fn threads_plan_and_run_at_once_and_share_a_plan_with_scratch() {
    let transform = Transform::fft([2, 16384]).axes([1]).precision(Precision::F16);
    for device in small_devices(1 << 20, 1 << 20) {
        let shared = device.plan(&transform).unwrap();
        assert!(shared.scratch_bytes() > 0);
        thread::scope(|scope| {
            for thread in 1..=5 {
                let (device, shared, transform) = (&device, &shared, &transform);
                scope.spawn(move || {
                    let own = Transform::fft([16, 72]).axes([1]);
                    check(&device.plan(&own).unwrap(), &own);
                    let scale = f64::from(thread) / 8.0;
                    check(&shared.with_scale(scale).unwrap(), &transform.clone().scale(scale));
                });
            }
        });
    }
}

#[test]
fn a_shorter_batch_keeps_the_strides_and_leaves_the_rest_alone() {
    let transform = Transform::fft([5, 8]).axes([1]).output_layout(Layout::transposed());
    let (input, guard) = (signal(40), Complex32::new(7.0, 7.0));
    let mut wanted = expected(&transform, &input);
    (0..40).filter(|at| at % 5 >= 2).for_each(|at| wanted[at] = guard);
    for device in &*DEVICES {
        let plan = device.plan(&transform).unwrap().with_batch(2).unwrap();
        assert_eq!((plan.input_len(), plan.output_len()), (16, 37));
        let mut output = vec![guard; 40];
        plan.run(&input[..16], &mut output).unwrap();
        assert_close(&output, &wanted);
        plan.with_batch(0).unwrap().run::<Complex32, Complex32>(&[], &mut []).unwrap();
        assert_eq!(plan.with_batch(5).unwrap().input_len(), 40);
    }
}

#[test]
fn an_inverse_undoes_its_plan_with_a_scale_of_its_own() {
    let input = signal(3 * 20);
    for device in &*DEVICES {
        let transform = Transform::fft([4, 20]).axes([1]).in_place(true).scale(4.0);
        let forward = device.plan(&transform).unwrap().with_batch(3).unwrap();
        let mut data = input.clone();
        forward.run_in_place(&mut data).unwrap();
        forward.inverse().unwrap().with_scale(0.25).unwrap().run_in_place(&mut data).unwrap();
        assert_close(&data, &input);
    }
}

#[test]
fn one_call_transforms_take_their_precision_from_the_slice() {
    let spectrum = [(10.0, 0.0), (-2.0, 2.0), (-2.0, 0.0), (-2.0, -2.0)];
    let spectrum = spectrum.map(|(re, im)| Complex64::new(re, im));
    let signal = [1.0, 2.0, 3.0, 4.0];
    assert_eq!(prismfft::fft(&signal.map(Complex64::from)).unwrap(), spectrum);
    assert_eq!(prismfft::ifft(&spectrum).unwrap(), signal.map(Complex64::from));
    assert_abs_diff_eq!(prismfft::rfft(&signal).unwrap()[1], spectrum[1], epsilon = 7e-15);
    assert_abs_diff_eq!(prismfft::irfft(&spectrum[..3], 4).unwrap()[3], 4.0, epsilon = 1e-14);
    assert!(matches!(prismfft::fft::<f32>(&[]), Err(Error::AxisTooShort { .. })));
    assert!(matches!(prismfft::irfft(&spectrum, 100), Err(Error::BufferTooShort { .. })));
    assert!(matches!(prismfft::irfft(&spectrum, 1 << 40), Err(Error::BufferTooShort { .. })));
}
