//! Operands and settings that a plan refuses.

use prismfft::{Complex32, Complex64, Device, Error, Layout, Precision, Transform};

use crate::{DEVICES, NAMES, signal, small_devices};

#[test]
fn slices_must_be_long_enough_and_of_the_right_type() {
    for device in &*DEVICES {
        let plan = device.plan(&Transform::rfft([8])).unwrap();
        let mut output = [Complex32::I; 5];
        let short = |operand, needed, available| {
            Err(Error::BufferTooShort { operand, needed, available, unit: "elements" })
        };
        assert_eq!(plan.run(&[0f32; 7], &mut output), short("input", 8, 7));
        assert_eq!(plan.run(&[0f32; 8], &mut output[..4]), short("output", 5, 4));
        let mistyped =
            |operand, expected, found| Err(Error::ElementType { operand, expected, found });
        assert_eq!(plan.run(&signal(8), &mut output), mistyped("input", "f32", "Complex<f32>"));
        let double = plan.run(&[0f32; 8], &mut [Complex64::I; 5]);
        assert_eq!(double, mistyped("output", "Complex<f32>", "Complex<f64>"));
        assert_eq!(output, [Complex32::I; 5]);
    }
}

#[test]
fn in_place_real_data_has_either_type_and_includes_its_padding() {
    let plan = DEVICES[1].plan(&Transform::rfft([8]).in_place(true)).unwrap();
    assert_eq!((plan.input_len(), plan.output_len()), (10, 5));
    plan.run_in_place(&mut [0f32; 10]).unwrap();
    plan.run_in_place(&mut signal(5)).unwrap();
    let unpadded = plan.run_in_place(&mut [0f32; 8]);
    assert!(matches!(unpadded, Err(Error::BufferTooShort { needed: 10, .. })));
}

#[test]
fn exactly_the_plans_operands_must_be_given() {
    let plan = |transform| DEVICES[1].plan(&transform).unwrap();
    let (input, mut output, plane) = (signal(4), signal(4), [0f32; 4]);
    let surplus = plan(Transform::fft([4]).in_place(true)).run(&input, &mut output);
    assert!(matches!(surplus, Err(Error::UnexpectedOperand { operand: "input", .. })));
    let missing = plan(Transform::fft([4])).run_in_place(&mut output);
    assert_eq!(missing, Err(Error::MissingOperand { operand: "input" }));
    let planar = plan(Transform::fft([4]).input_layout(Layout::packed().planar(true)));
    let operand = "input's imaginary plane";
    assert_eq!(planar.run(&plane, &mut output), Err(Error::MissingOperand { operand }));
    let real = plan(Transform::rfft([4]));
    let surplus = real.host_call().planar_input(&plane, &plane).output(&mut output).run();
    assert!(matches!(surplus, Err(Error::UnexpectedOperand { .. })));
}

#[test]
fn buffers_must_be_the_devices_own() {
    for (device, name) in DEVICES.iter().zip(NAMES) {
        let foreign = Device::open(name).unwrap().upload(&signal(4)).unwrap();
        let mut own = device.buffer::<Complex32>(4).unwrap();
        let plan = device.plan(&Transform::fft([4])).unwrap();
        assert_eq!(plan.run_on(&foreign, &mut own), Err(Error::ForeignBuffer { operand: "input" }));
        assert_eq!(own.copy_from(&foreign), Err(Error::ForeignBuffer { operand: "source" }));
        for len in [3, 5] {
            assert!(matches!(own.upload(&signal(len)), Err(Error::BufferTooShort { .. })));
        }
    }
}

#[test]
fn a_callers_scratch_must_be_long_enough() {
    let transform = Transform::fft([16384]).precision(Precision::F16).in_place(true);
    for device in small_devices(1 << 20, 1 << 20) {
        let plan = device.plan(&transform).unwrap();
        let mut data = device.buffer::<prismfft::Complex<prismfft::f16>>(16384).unwrap();
        let mut scratch = device.buffer(plan.scratch_bytes() - 1).unwrap();
        let outcome = plan.device_call().output(&mut data).scratch(&mut scratch).run();
        assert!(matches!(outcome, Err(Error::BufferTooShort { operand: "scratch", .. })));
    }
}

#[test]
fn settings_must_be_possible() {
    for device in &*DEVICES {
        let plan = device.plan(&Transform::fft([3, 4]).axes([1])).unwrap();
        assert!(matches!(plan.with_batch(4), Err(Error::Limit { needed: 4, available: 3, .. })));
        assert!(matches!(plan.with_scale(f64::NAN), Err(Error::NonFiniteScale { .. })));
        let whole = device.plan(&Transform::fft([3, 4])).unwrap();
        assert_eq!(whole.with_batch(1).unwrap_err(), Error::NoBatchAxis);
    }
}

#[test]
fn absurd_buffers_are_errors() {
    for device in &*DEVICES {
        for len in [1 << 50, usize::MAX / 8, usize::MAX] {
            let outcome = device.buffer::<Complex32>(len);
            assert!(matches!(outcome, Err(Error::Limit { .. } | Error::OutOfMemory { .. })));
        }
    }
}
