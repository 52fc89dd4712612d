//! Tuning, its files, overrides, and planning in the background.

use std::time::Duration;
use std::{fs, thread};

use prismfft::tuning::{Effort, Overrides, Tuner, Tuning};
use prismfft::{
    Callbacks, Device, Error, Layout, Load, Plan, Precision, Profile, Sample, Store, Transform,
    TrigType, internals,
};
use prismfft_plan::{Limits, Target};
use serde_json::{Value, json};

use crate::{DEVICES, check};

/// As the first release wrote it, with additions. It must never change.
const VERSION_1: &str = include_str!("../fixtures/tuning-v1.json");

fn interpreter() -> Device {
    Device::open("interpreter").unwrap()
}

fn rows(len: usize) -> Transform {
    Transform::fft([32, len]).axes([1])
}

fn parse(text: &str) -> Tuning {
    Tuning::from_bytes(text.as_bytes()).unwrap()
}

fn checked_plan(device: &Device, transform: &Transform) -> Plan {
    let plan = device.plan(transform).unwrap();
    check(&plan, transform);
    plan
}

#[test]
fn every_candidate_of_every_kind_passes_its_check_and_the_winner_is_right() {
    let planar = Layout::strided([90, 2]).offset(3).planar(true);
    let transforms = [
        rows(37).input_layout(planar.clone()).output_layout(planar).scale(0.0),
        Transform::irfft([6, 202]).axes([1]).in_place(true),
        Transform::irfft([3, 10, 45]).axes([1, 2]).in_place(true).precision(Precision::F64),
        Transform::ifft([3000]).precision(Precision::F16),
        Transform::dct(TrigType::IV, [24, 50]),
    ];
    for transform in transforms {
        // A small chip, so that short lengths take several passes.
        let limits = Limits { workgroup_threads: 32, ..Target::from(Profile::VulkanNvidia).limits };
        let device = internals::limited_to(&interpreter(), &limits);
        let tuner = Tuner::new(Effort::Quick).budget(Duration::MAX);
        let report = device.tune(&transform, tuner).unwrap();
        assert_eq!((report.tried(), report.rejected()), (16, 0), "{transform:?}");
        assert_eq!(&device.export_tuning(), report.tuning());
        assert_eq!(checked_plan(&device, &transform).is_tuned(), report.gain() > 1.0);
    }
}

#[test]
fn built_in_steps_have_results_of_their_own_and_callbacks_are_refused() {
    let (device, plain) = (interpreter(), Transform::rfft([20, 400]).axes([1]));
    let load = Load::new().frames(160).samples(Sample::I16, 1.0).window(&[0.5f32; 400]);
    for transform in [plain.clone().load(load).store(Store::new().decibels(-80.0)), plain.clone()] {
        let report = device.tune(&transform, Tuner::new(Effort::Quick).budget(Duration::MAX));
        assert_eq!(report.map(|report| (report.tried(), report.rejected())), Ok((16, 0)));
    }
    let tuning = device.export_tuning();
    assert_eq!(
        tuning.list().map(|entry| entry.transform()).collect::<Vec<_>>(),
        [
            "f32 rfft of 20x400 over axes 1",
            "f32 rfft of 20x400 over axes 1; input strides 160,1; \
             fused from 20x400 (convert 2 bytes, multiply) to 20x201 (measure)"
        ]
    );
    let called = plain.callbacks(Callbacks::wgsl("").after_load("load"));
    let error = device.tune(&called, Tuner::new(Effort::Quick)).unwrap_err();
    assert!(error.to_string().contains("cannot be tuned"), "{error}");
}

#[test]
fn the_cpu_and_an_empty_batch_have_nothing_to_tune() {
    for (device, batch) in [(&DEVICES[0], 5), (&DEVICES[1], 0)] {
        let report = device.tune(&Transform::fft([batch, 8]).axes([1]), Tuner::new(Effort::Quick));
        assert_eq!(report.map(|report| (report.tried(), report.gain())), Ok((0, 1.0)));
    }
}

#[test]
fn a_batch_too_large_for_the_device_is_tuned_by_its_first_items() {
    let limits = Target::from(Profile::WebGpu).limits;
    let limits = Limits { buffer_bytes: 1 << 14, binding_bytes: 1 << 14, ..limits };
    let (device, transform) = (internals::limited_to(&interpreter(), &limits), rows(256));
    let report = device.tune(&transform, Tuner::new(Effort::Quick).budget(Duration::MAX)).unwrap();
    assert_eq!((report.tried(), report.rejected()), (16, 0));
    checked_plan(&device, &transform);
}

#[test]
fn version_1_opens_whole_and_is_followed_where_it_can_be() {
    for device in [Device::open("cpu").unwrap(), interpreter()] {
        device.import_tuning(&parse(VERSION_1));
        assert_eq!(format!("{}\n", device.export_tuning()), VERSION_1);
    }
    let device = interpreter();
    device.import_tuning(&parse(VERSION_1));
    let real = Transform::rfft([32, 128]).axes([1]).in_place(true).precision(Precision::F64);
    for (transform, words) in
        [(rows(37), "Rader 37 (6*6)"), (rows(64), "on 64 threads"), (real, "8*8")]
    {
        let plan = checked_plan(&device, &transform);
        assert!(plan.is_tuned() && plan.to_string().contains(words), "{plan}");
    }
    assert!([60, 81].iter().all(|&len| !checked_plan(&device, &rows(len)).is_tuned()));
    assert!(!checked_plan(&device.limited_to(Profile::WebGpu), &rows(64)).is_tuned());
    let overridden = device.with_overrides(Overrides::new().threads(32)).unwrap();
    assert!(!checked_plan(&overridden, &rows(64)).is_tuned());
}

#[test]
fn a_result_is_for_one_transform_only() {
    let device = interpreter();
    device.import_tuning(&parse(VERSION_1));
    let tuned = rows(64);
    assert!(device.plan(&tuned).unwrap().is_tuned());
    let others = [
        tuned.inverse(),
        tuned.clone().shape([33, 64]),
        tuned.clone().in_place(true),
        tuned.clone().precision(Precision::F16),
        tuned.clone().input_layout(Layout::strided([65, 1])),
        tuned.output_layout(Layout::packed().planar(true)),
    ];
    for other in others {
        assert!(!device.plan(&other).unwrap().is_tuned(), "{other:?}");
    }
}

#[test]
fn a_tuned_shape_takes_its_own_kernels_whichever_plan_won() {
    let (device, transform) = (interpreter(), rows(8).kernels(prismfft::Kernels::Auto));
    assert!(device.plan(&transform).unwrap().is_shared());
    device.tune(&transform, Tuner::new(Effort::Quick)).unwrap();
    assert!(!checked_plan(&device, &transform).is_shared());
}

#[test]
fn no_value_in_a_file_makes_a_wrong_plan() {
    let device = interpreter();
    let values =
        json!([null, true, -1, 0, 3, 0.5, u64::MAX, "", "4*4", "64*1", "128", [], [[]], {}]);
    let entry = "/devices/interpreter; workgroups of 49152 bytes and 1024 threads/f32 fft of 32x64 over axes 1";
    let fields = "lengths dfts columns threads staged_load exchange_by_parts exchange_bytes";
    let places = fields.split(' ').map(|field| ("/passes/0", field)).chain([("", "passes")]);
    for (place, field) in places {
        for value in values.as_array().unwrap() {
            let mut file: Value = serde_json::from_str(VERSION_1).unwrap();
            file.pointer_mut(&format!("{entry}{place}")).unwrap()[field] = value.clone();
            device.import_tuning(&parse(&file.to_string()));
            checked_plan(&device, &rows(64));
        }
    }
}

#[test]
fn files_are_read_as_editors_save_them_or_refused_with_the_cause() {
    let windows = format!("\u{feff}{}\r\n", VERSION_1.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.as_bytes(), &utf16] {
        assert_eq!(Tuning::from_bytes(bytes), Ok(parse(VERSION_1)));
    }
    assert_eq!(parse("\r\n"), Tuning::new());
    let refused: [(&[u8], _); 6] = [
        (&VERSION_1.as_bytes()[..300], "at line"),
        (br#"{"prismfft_tuning": 2}"#, "the version is 2"),
        (br#"{"name": "another program's"}"#, "\"prismfft_tuning\" is missing"),
        (br#"{"prismfft_tuning": 1, "devices": {"a": []}}"#, "an object for each device"),
        (b"{\"prismfft_tuning\": 1, \"note\": \"Gr\xf6\xdfe\"}", "not UTF-8"),
        (b"[]", "expected a map"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.json");
    for (bytes, cause) in refused {
        fs::write(&path, bytes).unwrap();
        let error = parse(VERSION_1).save(&path).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("tuning.json"), "{error}");
        assert_eq!(fs::read(&path).unwrap(), bytes);
    }
    let missing = Tuning::load(folder.path().join("missing"));
    assert!(matches!(missing, Err(Error::File { kind: std::io::ErrorKind::NotFound, .. })));
}

#[test]
fn saving_merges_and_simultaneous_savers_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("tuning.json");
    let one = |transform: &str, gain: u32| {
        let devices = json!({"device": {transform: {"gain": gain}}});
        parse(&json!({"prismfft_tuning": 1, "devices": devices}).to_string())
    };
    fs::write(path, VERSION_1).unwrap();
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d", "e", "f", "g", "h"] {
            scope.spawn(move || (1..=3).for_each(|gain| one(name, gain).save(path).unwrap()));
        }
    });
    let mut expected = parse(VERSION_1);
    "abcdefgh".chars().for_each(|name| expected.merge(&one(&name.to_string(), 3)));
    assert_eq!(expected.list().count(), 6 + 8);
    assert_eq!(Tuning::load(path), Ok(expected));
}

#[test]
fn overrides_change_the_kernels_but_not_the_result() {
    let (device, none) = (interpreter(), Overrides::new());
    let program = |overrides, transform: &Transform| {
        let plan = checked_plan(&device.with_overrides(overrides).unwrap(), transform);
        internals::program(&plan).unwrap().clone()
    };
    for threads in [32, 128, 256] {
        assert_eq!(
            program(none.threads(threads), &rows(256)).dispatches[0].kernel.threads,
            threads as u32
        );
    }
    let long = Transform::fft([5000, 3]).axes([0]);
    for transform in [rows(1000), rows(97), long] {
        program(none.threads(1).coalescing_bytes(8).banks(1), &transform);
        program(none.threads(1024).coalescing_bytes(1024).banks(128), &transform);
    }
    assert_ne!(program(none.banks(1), &rows(1024)), program(none, &rows(1024)));
    let columns = Transform::fft([64, 1024]).axes([0]);
    let tiles =
        |bytes| program(none.coalescing_bytes(bytes), &columns).dispatches[0].tiles_per_item;
    assert!(tiles(1024) <= 8 && tiles(8) > 8);
    for wrong in [none.threads(0), none.threads(1025), none.coalescing_bytes(48), none.banks(0)] {
        assert!(matches!(device.with_overrides(wrong), Err(Error::InvalidOverride { .. })));
    }
}

#[test]
fn five_threads_create_the_same_plan_and_one_may_give_up() {
    for device in &*DEVICES {
        let transform = rows(77);
        drop(device.plan_async(&transform));
        for pending in [(); 5].map(|()| device.plan_async(&transform)) {
            let plan = thread::spawn(|| pollster::block_on(pending)).join().unwrap();
            check(&plan.unwrap(), &transform);
        }
        assert!(matches!(
            pollster::block_on(device.plan_async(&rows(0))),
            Err(Error::AxisTooShort { .. })
        ));
    }
}
