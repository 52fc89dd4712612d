//! Data that stays on a device.

use std::time::Duration;

use prismfft::{Complex, Complex32, Error, Layout, Precision, Transform, f16, internals};

use crate::{DEVICES, assert_close, expected, signal, small_devices};

#[test]
fn contents_survive_upload_copy_and_download() {
    for device in &*DEVICES {
        for len in [0, 1, 3, 51_000_001] {
            let data: Vec<u16> = (0..len).map(|n| (n % 65521) as u16).collect();
            let (mut first, mut second) =
                (device.buffer(len).unwrap(), device.buffer(len).unwrap());
            pollster::block_on(first.upload_async(&data)).unwrap();
            second.copy_from(&first).unwrap();
            drop(first);
            assert!(pollster::block_on(second.download_async()).unwrap() == data);
            let mut reused = vec![7; len + 1];
            assert!(matches!(second.download_into(&mut reused), Err(Error::BufferTooShort { .. })));
            second.download_into(&mut reused[1..]).unwrap();
            assert!(reused[0] == 7 && reused[1..] == data);
            let tail = internals::download_bytes(&second, len..2 * len).unwrap();
            assert!(tail == bytemuck::cast_slice::<_, u8>(&data)[len..]);
        }
    }
}

#[test]
fn transforms_follow_one_another_without_a_wait() {
    let (transform, input) = (Transform::fft([12, 20]), signal(240));
    for device in &*DEVICES {
        let forward = device.plan(&transform).unwrap();
        let back = device.plan(&transform.inverse().in_place(true)).unwrap();
        let mut data = device.buffer::<Complex32>(240).unwrap();
        forward.run_on(&device.upload(&input).unwrap(), &mut data).unwrap();
        back.run_in_place_on(&mut data).unwrap();
        pollster::block_on(device.wait_async()).unwrap();
        device.wait().unwrap();
        assert_close(&data.download().unwrap(), &input);
    }
}

#[test]
fn planar_buffers_work_on_both_sides() {
    let (packed, input) = (Transform::fft([64]), signal(64));
    let planar = || Layout::packed().planar(true);
    for device in &*DEVICES {
        let plan = device.plan(&packed.clone().input_layout(planar()).output_layout(planar()));
        let (re, im): (Vec<_>, Vec<_>) = input.iter().map(|z| (z.re, z.im)).unzip();
        let [re, im, mut to_re, mut to_im] =
            [&re, &im, &re, &re].map(|x| device.upload(x).unwrap());
        let plan = plan.unwrap();
        plan.device_call()
            .planar_input(&re, &im)
            .planar_output(&mut to_re, &mut to_im)
            .run()
            .unwrap();
        let parts = to_re.download().unwrap().into_iter().zip(to_im.download().unwrap());
        let output: Vec<_> = parts.map(|(re, im)| Complex32::new(re, im)).collect();
        assert_close(&output, &expected(&packed, &input));
    }
}

#[test]
fn batches_take_several_runs_and_one_transform_several_bindings() {
    let unaligned = Layout::strided([31, 1]).offset(3);
    let runs = Transform::fft([333, 30]).axes([1]).input_layout(unaligned);
    let segments =
        Transform::fft([2, 40, 64]).axes([1, 2]).input_layout(Layout::packed().offset(1));
    for device in small_devices(16384, 1 << 20) {
        for transform in [&runs, &segments] {
            let plan = device.plan(transform).unwrap();
            let program = internals::program(&plan).unwrap();
            assert!(program.max_items_per_run(&[]) < program.items);
            let input = signal(plan.input_len());
            let mut output = device.buffer::<Complex32>(plan.output_len()).unwrap();
            plan.run_on(&device.upload(&input).unwrap(), &mut output).unwrap();
            assert_close(&output.download().unwrap(), &expected(transform, &input));
        }
    }
}

#[test]
fn shared_or_limited_scratch_changes_no_bit() {
    let transform = Transform::fft([5, 16384]).axes([1]).precision(Precision::F16).scale(1e-3);
    let half = |z: &Complex32| Complex::new(f16::from_f32(z.re), f16::from_f32(z.im));
    let input: Vec<_> = signal(5 * 16384).iter().map(half).collect();
    for device in small_devices(1 << 24, 1 << 24) {
        let (plan, input) = (device.plan(&transform).unwrap(), device.upload(&input).unwrap());
        let limited = plan.with_scratch_limit(plan.scratch_bytes() / 2).unwrap();
        assert_eq!(5 * limited.scratch_bytes(), 2 * plan.scratch_bytes());
        let mut outputs = [(); 3].map(|()| device.buffer::<Complex<f16>>(input.len()).unwrap());
        let [own, shared, small] = &mut outputs;
        let mut scratch = device.buffer(plan.scratch_bytes()).unwrap();
        plan.run_on(&input, own).unwrap();
        plan.device_call().input(&input).output(shared).scratch(&mut scratch).run().unwrap();
        limited.device_call().input(&input).output(small).scratch(&mut scratch).run().unwrap();
        let [own, shared, small] = outputs.map(|output| output.download().unwrap());
        assert!(own == shared && own == small);
    }
}

#[test]
fn what_is_timed_really_runs() {
    let (transform, input) = (Transform::fft([50, 100]).axes([1]), signal(5000));
    for device in small_devices(16384, 1 << 20).chain([DEVICES[0].clone()]) {
        let (from, mut to) = (device.upload(&input).unwrap(), device.buffer(5000).unwrap());
        assert!(internals::time_copy(&from, &mut to, 40_000, 2).unwrap() > Duration::ZERO);
        assert_eq!(to.download().unwrap(), input);

        let plan = device.plan(&transform).unwrap();
        let call = plan.device_call().input(&from).output(&mut to);
        assert!(internals::time(call, 2).unwrap() > Duration::ZERO);
        assert_close(&to.download().unwrap(), &expected(&transform, &input));
    }
}
