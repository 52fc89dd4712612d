//! Any bytes as a kernel cache or a tuning file: they are used rightly, or refused.

use std::fs::{self, File};

use prismfft::tuning::Tuning;
use prismfft::{Error, KernelCache, Transform};
use serde_json::{Value, json};

use crate::draw::Draw;
use crate::{check, for_each_seed, open, with_memory_cap};

const TUNING: &str = include_str!("../../../crates/prismfft/tests/fixtures/tuning-v1.json");

/// Overwrites, removes or repeats a few runs of bytes.
fn damage(draw: &mut Draw, bytes: &mut Vec<u8>) {
    for _ in 0..=draw.up_to(2) {
        let start = draw.up_to(bytes.len());
        let run = start..bytes.len().min(start + draw.pick(&[1, 8, 40, 1000]));
        let replacement = match draw.up_to(2) {
            0 => vec![draw.pick(b"\0\xff[{\",9"); run.len()],
            1 => vec![],
            _ => bytes[run.clone()].repeat(2),
        };
        bytes.splice(run, replacement);
    }
}

/// The code that a cache has for a name, or else `compiled`, which it then keeps.
fn fetch(cache: &KernelCache, name: &str, compiled: &[u8]) -> Vec<u8> {
    cache.load(&[name], || Ok(compiled.to_vec()), |code| Ok(code.to_vec())).unwrap()
}

#[test]
fn cache_bytes() {
    for_each_seed(7500, |draw| {
        let (source, cache) = (KernelCache::new(), KernelCache::new());
        let kernels = ["a", "b", "c"].map(|name| (name, name.repeat(draw.up_to(50)).into_bytes()));
        kernels.iter().for_each(|(name, code)| drop(fetch(&source, name, code)));
        let whole = source.to_bytes().unwrap();
        let mut bytes = whole.clone();
        if draw.is_absurd {
            damage(draw, &mut bytes);
        }
        let outcome = cache.merge_bytes(&bytes);
        assert!(matches!(outcome, Ok(()) | Err(Error::InvalidCache { .. })), "{outcome:?}");
        for (name, code) in kernels {
            let found = fetch(&cache, name, b"new");
            let is_kept = found == code && outcome.is_ok();
            assert!(is_kept || (found == b"new" && bytes != whole), "{name}: {outcome:?}");
        }
        outcome.is_ok()
    });
}

/// Replaces some value that lies at least `depth` levels inside another, or a leaf.
fn spoil(draw: &mut Draw, value: &mut Value, depth: usize) {
    let mut inner: Vec<&mut Value> = match value {
        Value::Array(list) => list.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        _ => vec![],
    };
    if !inner.is_empty() && (depth > 0 || !draw.one_in(6)) {
        let chosen = draw.up_to(inner.len() - 1);
        return spoil(draw, inner[chosen], depth.saturating_sub(1));
    }
    let others = json!([null, true, -1, 1e308, u64::MAX, "", "4*16", [], [{}], {"lengths": "64"}]);
    *value = match draw.up_to(3) {
        0 => json!([value.clone(), value.clone()]),
        1 => draw.up_to(64).into(),
        _ => draw.pick(others.as_array().unwrap()),
    };
}

#[test]
fn tuning_files() {
    for_each_seed(450, |draw| {
        let mut file: Value = serde_json::from_str(TUNING).unwrap();
        // Below a device, a transform and a field of its result, a file may hold anything.
        let depth = if draw.is_absurd { 0 } else { 3 };
        (0..=draw.up_to(3)).for_each(|_| spoil(draw, &mut file["devices"], depth));
        let mut bytes = file.to_string().into_bytes();
        if draw.absurdly(4) {
            damage(draw, &mut bytes);
        }
        let tuning = match Tuning::from_bytes(&bytes) {
            Err(Error::InvalidTuning { .. }) => return false,
            outcome => outcome.unwrap(),
        };
        let again = Tuning::from_bytes(tuning.to_string().as_bytes()).unwrap();
        assert!(again.list().eq(tuning.list()));
        let device = open("interpreter");
        device.import_tuning(&tuning);
        check(&device.plan(&Transform::fft([32, draw.pick(&[37, 64])]).axes([1])).unwrap());
        true
    });
}

#[track_caller]
fn assert_past_limit<T>(outcome: Result<T, Error>, limit: &str) {
    let error = outcome.err();
    assert!(matches!(error, Some(Error::Limit { what, .. }) if what == limit), "{error:?}");
}

#[test]
fn a_tuning_file_past_its_limits_is_refused_unparsed() {
    with_memory_cap(64 << 20, || {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tuning.json");
        File::create(&path).unwrap().set_len(1 << 36).unwrap();
        assert_past_limit(Tuning::load(&path), "bytes in a tuning file");

        let list = |name, values| {
            format!(r#"{{"prismfft_tuning": 1, "{name}": [{}0]}}"#, "0,".repeat(values))
                .into_bytes()
        };
        assert_past_limit(Tuning::from_bytes(&list("a", 5_000_000)), "values in a tuning file");
    });
}

#[test]
fn a_merge_never_saves_what_could_not_be_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("tuning.json");
    let [first, second] = ["a", "b"].map(|name| {
        let text = json!({"prismfft_tuning": 1, name: vec![0; 300_000]}).to_string();
        Tuning::from_bytes(text.as_bytes()).unwrap()
    });
    first.save(&path).unwrap();
    assert_past_limit(second.save(&path), "values in a tuning file");
    assert!(Tuning::load(&path) == Ok(first));
}

#[test]
fn huge_files_in_a_cache_are_not_read() {
    with_memory_cap(32 << 20, || {
        let folder = tempfile::tempdir().unwrap();
        let cache = KernelCache::in_folder(&folder).unwrap();
        fetch(&cache, "a", b"old");
        let path = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
        File::create(&path).unwrap().set_len(1 << 36).unwrap();
        assert_eq!(cache.to_bytes(), KernelCache::new().to_bytes());
        assert_eq!(fetch(&cache, "a", b"new"), b"new");

        for number in 0..33 {
            let file = File::create(folder.path().join(format!("{number}.kernel"))).unwrap();
            file.set_len(64 << 20).unwrap();
        }
        assert_past_limit(cache.to_bytes(), "bytes in a serialised kernel cache");
    });
}

/// If each kernel cost a walk over the others, this would take minutes.
#[test]
fn a_cache_holds_any_number_of_small_kernels_and_forgets_the_oldest() {
    let (source, cache) = (KernelCache::new(), KernelCache::new());
    (0..100_000).for_each(|number| drop(fetch(&source, &number.to_string(), b"code")));
    cache.merge_bytes(&source.to_bytes().unwrap()).unwrap();
    assert_eq!(fetch(&cache, "99999", b"new"), b"code");
    cache.load(&["large"], || Ok(vec![0; 255 << 20]), |_| Ok(())).unwrap();
    assert_eq!(["99999", "0"].map(|name| fetch(&cache, name, b"lost")), [b"code", b"lost"]);
}
