//! Steps that make no sense.

use prismfft::{Callbacks, Complex32, Error, Factors, Layout, Load, Sample, Store, Transform};

use crate::grid::refusal;
use crate::{cpu, hip, interpreter, vulkan};

#[test]
fn a_step_that_does_not_suit_is_named() {
    let rows = Transform::rfft([3, 8]).axes([1]);
    let loading = |load: Load| rows.clone().load(load);
    let storing = |store: Store| rows.clone().store(store);
    let text = Callbacks::wgsl("");
    let twice = || Factors::real([1], [2.0]);
    let cases = [
        ("pad_from", loading(Load::new().pad_from([9]))),
        ("pad_from", loading(Load::new().pad_from([0]))),
        ("pad_from", loading(Load::new().pad_from([3, 8]))),
        ("multiply", loading(Load::new().window(&[1.0; 7]))),
        ("multiply", loading(Load::new().pad_from([4]).window(&[1.0; 8]))),
        ("multiply", loading(Load::new().multiply(Factors::real([8], [1.0; 7])))),
        ("multiply", loading(Load::new().multiply(Factors::real([1, 1, 8], [1.0; 8])))),
        ("multiply", loading(Load::new().multiply(Factors::complex([8], [Complex32::ONE; 8])))),
        ("multiply", loading(Load::new().window(&[0.5; 8]).multiply(twice()))),
        ("multiply", storing(Store::new().multiply(twice()).multiply(twice()))),
        ("multiply", storing(Store::new().multiply(Factors::real([1], [1e-46])))),
        ("multiply", loading(Load::new().multiply(Factors::real([1], [1e40])))),
        ("samples", loading(Load::new().samples(Sample::I8, 5e-39))),
        ("samples", loading(Load::new().samples(Sample::I8, f64::NAN))),
        ("samples", loading(Load::new().samples(Sample::I8, 1e300))),
        (
            "samples",
            loading(Load::new().samples(Sample::I8, 1.0))
                .callbacks(text.clone().instead_of_load("f")),
        ),
        ("frames", loading(Load::new().frames(2)).input_layout(Layout::transposed())),
        ("frames", Transform::fft([8]).load(Load::new().frames(2))),
        ("crop", storing(Store::new().crop([2..6; 1]))),
        ("crop", storing(Store::new().crop([2..2; 1]))),
        ("decibels", storing(Store::new().decibels(f64::NEG_INFINITY))),
        ("callbacks", rows.clone().callbacks(text.clone())),
        ("callbacks", rows.clone().callbacks(text.after_load("f(); g"))),
    ];
    for (name, transform) in cases {
        let error = refusal(cpu().plan(&transform));
        assert!(
            matches!(error, Error::InvalidStep { step, .. } if step == name),
            "{name}: {error}"
        );
    }
    let error = refusal(cpu().plan(&loading(Load::new().frames(usize::MAX))));
    assert!(matches!(error, Error::Limit { .. }), "{error}");
}

#[test]
fn steps_that_read_as_another_result_are_refused() {
    let loading = |load: Load| Transform::fft([8]).load(load);
    let storing = |store: Store| Transform::fft([8]).store(store);
    let ramp = || Factors::real([8], 0..8);
    for (name, earlier, transform) in [
        ("multiply", "power", storing(Store::new().power().multiply(Factors::real([1], [2])))),
        (
            "multiply",
            "decibels",
            storing(Store::new().decibels(-9.0).crop([0..8; 1]).multiply(ramp())),
        ),
        ("fftshift", "multiply", storing(Store::new().multiply(ramp()).fftshift())),
        ("fftshift", "crop", storing(Store::new().crop([0..4; 1]).fftshift())),
        ("magnitude", "power", storing(Store::new().power().magnitude())),
        ("crop", "twice", storing(Store::new().crop([2..8; 1]).crop([0..4; 1]))),
        ("fftshift", "twice", storing(Store::new().fftshift().fftshift())),
        ("multiply", "ifftshift", loading(Load::new().ifftshift().multiply(ramp()))),
        ("pad_from", "ifftshift", loading(Load::new().ifftshift().pad_from([4]))),
        (
            "samples",
            "pad_from",
            loading(Load::new().pad_from([4]).biased_samples(Sample::U8, 9.0, 1.0)),
        ),
    ] {
        let error = refusal(cpu().plan(&transform));
        let Error::InvalidStep { step, reason } = &error else { panic!("{error}") };
        assert!(*step == name && reason.contains(earlier), "{error}");
    }
}

#[test]
fn in_place_the_elements_stay_as_they_are() {
    let plain = Transform::fft([8]).in_place(true);
    for transform in [
        plain.clone().load(Load::new().pad_from([4])),
        plain.clone().load(Load::new().samples(Sample::I16, 1.0)),
        plain.clone().store(Store::new().power()),
        plain.callbacks(Callbacks::wgsl("").instead_of_store("f")),
    ] {
        assert!(matches!(refusal(cpu().plan(&transform)), Error::InPlaceLayout { .. }));
    }
}

#[test]
fn slices_have_the_types_that_the_steps_give() {
    let transform =
        Transform::fft([2]).load(Load::new().samples(Sample::U8, 1.0)).store(Store::new().power());
    let plan = cpu().plan(&transform).unwrap();
    assert_eq!(
        plan.run(&[Complex32::ONE; 2], &mut [0.0f32; 2]),
        Err(Error::ElementType {
            operand: "input",
            expected: "Complex<u8>",
            found: "Complex<f32>"
        })
    );
}

#[cfg(feature = "full-tests")]
#[test]
fn source_text_needs_a_device_that_compiles_it() {
    // SAFETY: this text is never compiled.
    let (wgsl, cpp) = (Callbacks::wgsl(""), unsafe { Callbacks::hip("") });
    for (callbacks, other) in [(wgsl, hip()), (cpp, vulkan())] {
        let transform = Transform::fft([8]).callbacks(callbacks.before_store("f"));
        for device in [cpu(), interpreter(), other] {
            assert!(matches!(refusal(device.plan(&transform)), Error::CallbackLanguage { .. }));
        }
    }
}
