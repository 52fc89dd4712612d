//! The command, as a script would use it.

#![cfg_attr(not(feature = "full-tests"), allow(unused, reason = "the other tests use it"))]

mod reading;
mod report;
#[cfg(all(target_os = "linux", feature = "full-tests"))]
mod saving;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use npyz::NpyFile;
use prismfft::{Complex32, Complex64};
use tempfile::{TempDir, tempdir};

const DEVICES: &[&str] = &[
    "cpu",
    "interpreter",
    #[cfg(feature = "full-tests")]
    "wgpu",
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn prismfft(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prismfft"));
    command
        .args(words.split_whitespace())
        .env_remove("PRISMFFT_DEVICE")
        .env_remove("XDG_RUNTIME_DIR");
    command
}

fn run(words: &str, input: &Path, output: &Path) -> Command {
    let mut command = prismfft(&format!("run {words}"));
    command.arg(input).arg("-o").arg(output);
    command
}

/// Standard output and standard error of a command that succeeds.
fn succeed(mut command: Command) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(status.success(), "{command:?}\n{stdout}{stderr}");
    (stdout, stderr)
}

fn assert_fails(mut command: Command, cause: &str) {
    let Output { status, stderr, .. } = command.output().unwrap();
    let message = String::from_utf8(stderr).unwrap();
    assert!(matches!(status.code(), Some(1 | 2)), "{command:?}: {status}\n{message}");
    assert!(message.starts_with("error: ") && message.contains(cause), "{command:?}: {message}");
    assert!(status.code() == Some(2) || message.lines().count() == 1, "{message}");
}

fn scratch_output() -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let output = folder.path().join("out.npy");
    (folder, output)
}

/// A file's dtype, shape and values.
fn load(path: &Path) -> (String, Vec<u64>, Vec<Complex64>) {
    fn values<T: npyz::Deserialize>(
        file: NpyFile<&[u8]>,
        widen: fn(T) -> Complex64,
    ) -> Vec<Complex64> {
        file.into_vec().unwrap().into_iter().map(widen).collect()
    }
    let bytes = fs::read(path).unwrap();
    let file = NpyFile::new(&bytes[..]).unwrap();
    let (dtype, shape) = (file.dtype().descr(), file.shape().to_vec());
    let values = match dtype.as_str() {
        "'<f4'" => values(file, |x: f32| f64::from(x).into()),
        "'<f8'" => values(file, |x: f64| x.into()),
        "'<c8'" => values(file, |z: Complex32| Complex64::new(z.re.into(), z.im.into())),
        _ => values(file, |z| z),
    };
    (dtype, shape, values)
}

#[test]
fn results_are_scipys() {
    let (_folder, output) = scratch_output();
    for line in fs::read_to_string(fixture("cases.txt")).unwrap().lines() {
        let (name, words) = line.split_once(' ').unwrap();
        let (dtype, shape, expected) = load(&fixture(&format!("{name}.expected.npy")));
        let bound = if dtype == "'<f4'" || dtype == "'<c8'" { 5e-7 } else { 2e-15 };
        for device in DEVICES {
            let input = fixture(&format!("{name}.npy"));
            let (_, stderr) = succeed(run(&format!("{words} --device {device}"), &input, &output));
            assert!(stderr.contains(&format!("device: {device}")), "{stderr}");
            let actual = load(&output);
            assert_eq!((&actual.0, &actual.1), (&dtype, &shape), "{line}");
            let error = prismfft_cpu::relative_error(&actual.2, &expected);
            assert!(error < bound, "{line} on {device}: {error:e}");
        }
    }
}

#[test]
fn the_spectrum_of_real_data_is_exactly_hermitian() {
    let (folder, output) = scratch_output();
    let input = folder.path().join("in.npy");
    let cases: [(&[usize], &[usize]); 5] = [
        (&[1000], &[0]),
        (&[37], &[0]),
        (&[10, 12], &[0, 1]),
        (&[6, 3, 15], &[2, 0]),
        (&[14, 5, 10, 1], &[0, 1, 2, 3]),
    ];
    for (shape, axes) in cases {
        let samples = (0..shape.iter().product()).map(|n: usize| ((n * n) as f32).sin());
        let data: Vec<u8> = samples.flat_map(f32::to_le_bytes).collect();
        let list = |list: &[usize]| list.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
        let header = format!("{{'descr':'<f4','fortran_order':False,'shape':({},)}}", list(shape));
        fs::write(&input, reading::npy(1, &header, &data)).unwrap();
        let opposite = |mut rest: usize| {
            let (mut index, mut stride) = (0, 1);
            for (axis, &len) in shape.iter().enumerate().rev() {
                let k = rest % len;
                index += stride * if axes.contains(&axis) { (len - k) % len } else { k };
                (rest, stride) = (rest / len, stride * len);
            }
            index
        };
        for words in ["fft --device cpu", "ifft --device cpu", "fft --device interpreter"] {
            succeed(run(&format!("{words} --axes={}", list(axes)), &input, &output));
            let (_, _, bins) = load(&output);
            for (index, bin) in bins.iter().enumerate() {
                assert_eq!(*bin, bins[opposite(index)].conj(), "{words} of {shape:?} at {index}");
            }
        }
    }
}

fn convolve(words: &str, [a, b]: [&str; 2], output: &Path) -> Command {
    let mut command = prismfft(&format!("convolve {words}"));
    command
        .args([a, b].map(|name| fixture(&format!("convolutions/{name}.npy"))))
        .arg("-o")
        .arg(output);
    command
}

#[test]
fn convolutions_are_scipys() {
    let (_folder, output) = scratch_output();
    for line in fs::read_to_string(fixture("convolutions/cases.txt")).unwrap().lines() {
        let (name, words) = line.split_once(' ').unwrap_or((line, ""));
        let (dtype, shape, expected) = load(&fixture(&format!("convolutions/{name}.expected.npy")));
        let bound = if dtype == "'<c8'" { 5e-7 } else { 2e-15 };
        for device in ["cpu", "interpreter"] {
            let [a, b] = ["a", "b"].map(|part| format!("{name}.{part}"));
            succeed(convolve(&format!("{words} --device {device}"), [&a, &b], &output));
            let actual = load(&output);
            assert_eq!((&actual.0, &actual.1), (&dtype, &shape), "{line}");
            let error = prismfft_cpu::relative_error(&actual.2, &expected);
            assert!(error < bound, "{line} on {device}: {error:e}");
        }
    }
}

#[test]
fn integers_are_convolved_in_the_precision_asked_for() {
    let (_folder, output) = scratch_output();
    let words = "--mode same --axes=-1 --precision f32 --device interpreter --target webgpu";
    succeed(convolve(words, ["broadcast.a", "broadcast.b"], &output));
    let (actual, expected) = (load(&output), load(&fixture("convolutions/broadcast.expected.npy")));
    assert_eq!(actual.0, "'<f4'");
    assert!(prismfft_cpu::relative_error(&actual.2, &expected.2) < 5e-7);
}

#[test]
fn arrays_that_cannot_be_convolved_get_one_message() {
    let (_folder, output) = scratch_output();
    for (words, inputs, cause) in [
        ("", ["centred.a", "swapped.a"], "ranks differ"),
        ("--mode valid", ["centred.a", "centred.b"], "at least as long"),
        ("--axes=1", ["centred.a", "centred.b"], "cannot be broadcast"),
        ("", ["centred.a", "absent"], "absent.npy"),
        ("--axes=", ["centred.a", "centred.a"], "a number is missing"),
        ("--device interpreter --target webgpu", ["broadcast.a", "broadcast.b"], "--precision f32"),
    ] {
        assert_fails(convolve(words, inputs, &output), cause);
    }
    assert!(!output.exists());
}

#[test]
fn a_bad_file_gets_one_message_and_spares_the_output() {
    let header = |fields: &str| {
        let text = format!("{{'fortran_order': False, {fields}}}\n");
        [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes(), &[0; 32]]
            .concat()
    };
    let whole = fs::read(fixture("fortran.npy")).unwrap();
    let files = [
        (vec![], "not a valid .npy file"),
        (b"1,2,3\n4,5,6\n".to_vec(), "not a valid .npy file"),
        (whole[..40].to_vec(), "header is truncated"),
        (whole[..whole.len() - 1].to_vec(), "it is truncated"),
        (header("'descr': '<f4', 'shape': (1000000000000,)"), "needs 4000000000000 bytes"),
        (header("'descr': '<f4', 'shape': (4294967296, 4294967296)"), "shape"),
        (header("'descr': '<f4', 'shape': (2,"), "not a valid .npy file"),
        (header(&format!("'shape': {}", "{".repeat(40))), "not a valid .npy file"),
        (header(&format!("'shape': {}", "(".repeat(60_000))), "not a valid .npy file"),
        (header("'descr': '<i16', 'shape': (2,)"), "its dtype is <i16"),
        (header("'descr': '|O', 'shape': (2,)"), "its dtype is |O"),
        (header("'descr': [('i', '<i2'), ('q', '<i2')], 'shape': (2,)"), "records"),
    ];
    let (folder, output) = scratch_output();
    let input = folder.path().join("in.npy");
    fs::write(&output, "precious").unwrap();
    for (bytes, cause) in files {
        fs::write(&input, bytes).unwrap();
        assert_fails(run("fft", &input, &output), cause);
    }
    assert_eq!(fs::read_to_string(&output).unwrap(), "precious");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn bad_options_are_refused() {
    let (_folder, output) = scratch_output();
    for (words, cause) in [
        ("fft --axes=3", "axis 3 is out of range"),
        ("fft --axes=0,-3", "more than once"),
        ("fft --shape 0", "length 0"),
        ("fft --shape -2", "negative"),
        ("fft --shape 2,2,2,2", "rank 3"),
        ("fft --shape 2,2 --axes=0", "equally long"),
        ("fft --shape 9999999999,9999999999", "available"),
        ("fft --type 2", "--type is for dct"),
        ("rfft", "needs real data"),
        ("fft --axes=", "a number is missing"),
        ("dct --shape=", "a number is missing"),
        ("fft --axes=0,", "a number is missing"),
        ("fft --axes=0 --axes=1", "multiple times"),
        ("fft --shape 1,024", "not thousands"),
        ("fft --device cuda", "hip[:N], on CUDA, and wgpu[:N]"),
        ("fft --device metal", "is wgpu[:N]"),
        ("fft2", "use fft, with --axes=-2,-1"),
        ("irfftn", "use irfft, which transforms all axes"),
        ("dct2", "use dct, with --type 2"),
        ("hfft", "use irfft"),
        ("dct --type 1 --shape 1", "at least 2"),
        ("fft --device wgpu:99", "wgpu:99"),
        ("fft --device abacus", "abacus"),
        ("fft --device interpreter --target webgpu", "f64"),
        ("hartley", "possible values"),
    ] {
        assert_fails(run(words, &fixture("fortran.npy"), &output), cause);
    }
    assert!(!output.exists());
    assert_fails(
        run("fft --device cpu", &fixture("fortran.npy"), &output.join("in/vain")),
        "cannot write",
    );
}

#[test]
fn the_environment_sets_the_default_device() {
    let (_folder, output) = scratch_output();
    for (words, device) in [("fft", "interpreter"), ("fft --device cpu", "cpu")] {
        let mut command = run(words, &fixture("half.npy"), &output);
        command.env("PRISMFFT_DEVICE", "interpreter");
        assert!(succeed(command).1.starts_with(&format!("device: {device}")));
    }
}

#[cfg(unix)]
#[test]
fn links_and_pipes_are_written_through() {
    let (folder, output) = scratch_output();
    let (input, link) = (fixture("half.npy"), folder.path().join("link.npy"));
    fs::write(&output, "old").unwrap();
    std::os::unix::fs::symlink(&output, &link).unwrap();
    succeed(run("fft --device cpu", &input, &link));
    assert!(link.is_symlink());
    let piped = run("fft --device cpu", &input, Path::new("/dev/stdout")).output().unwrap();
    assert_eq!(piped.stdout, fs::read(output).unwrap());
}

#[test]
fn plans_count_their_passes() {
    for (words, passes) in
        [("fft 9x1024 --axes -1", 1), ("ifft 1048576", 2), ("rfft 0x8 --axes=1", 0)]
    {
        let (json, _) = succeed(prismfft(&format!("plan {words} --json")));
        let plan: serde_json::Value = serde_json::from_str(&json).unwrap();
        assert_eq!(plan["passes"].as_array().unwrap().len(), passes, "{words}");
        assert_eq!(plan["scratch_bytes"], 0, "{words}");
        assert_eq!(succeed(prismfft(&format!("plan {words}"))).0.lines().count(), passes + 2);
    }
}

#[test]
fn every_kernel_is_emitted() {
    for (language, entry) in [("wgsl", "@compute"), ("msl", "kernel void"), ("hip", "__global__")] {
        let (source, _) = succeed(prismfft(&format!("plan fft 65536 --emit {language}")));
        assert_eq!(source.matches(entry).count(), 2, "{language}");
    }
    assert_fails(prismfft("plan fft 8 --precision f64 --emit msl"), "f64");
    assert_fails(prismfft("plan fft 8 --precision f64 --emit msl --target hip-amd"), "f64");
}

#[cfg(feature = "full-tests")]
#[test]
fn every_listed_device_passes_the_check() {
    let (list, _) = succeed(prismfft("devices"));
    let names: Vec<&str> = list.lines().map_while(|line| line.split_whitespace().next()).collect();
    assert!(["cpu", "interpreter", "wgpu:0"].iter().all(|name| names.contains(name)), "{list}");
    for name in names {
        let (report, _) = succeed(prismfft(&format!("check --device {name}")));
        assert!(report.ends_with("all passed\n"), "{report}");
    }
}

#[test]
fn the_full_check_has_every_group() {
    let (report, _) = succeed(prismfft("check --full --seed 7 --device cpu"));
    for group in ["lengths: 768 of 768", "boundaries: ", "random: 300 of 300"] {
        assert!(report.contains(group), "{report}");
    }
}

#[test]
fn tunings_are_saved_merged_and_listed() {
    let folder = tempdir().unwrap();
    let in_folder = |words: &str| {
        let mut command = prismfft(words);
        command.current_dir(&folder).env_remove("PRISMFFT_TUNING");
        command
    };
    let tune = "tune fft --axes=1 --device interpreter --effort quick --budget 1000";
    let (report, _) = succeed(in_folder(&format!("{tune} 4x16 4x20 -o a.json")));
    assert_eq!(report.matches("candidates tried, 0 rejected").count(), 2, "{report}");
    let mut second = in_folder(&format!("{tune} 4x16 --banks 16"));
    second.env("PRISMFFT_TUNING", "b.json");
    succeed(second);
    succeed(in_folder("tuning merge b.json -o a.json"));
    let (list, _) = succeed(in_folder("tuning list a.json"));
    assert_eq!(list.matches("f32 fft of 4x").count(), 3, "{list}");
    assert!(list.contains("1024 threads; banks 16\n"), "{list}");

    fs::write(folder.path().join("notes.txt"), "not results").unwrap();
    assert_fails(in_folder(&format!("{tune} 4x16 -o notes.txt")), "notes.txt");
    assert_fails(in_folder("check --device cpu --tuning notes.txt"), "notes.txt");
    let mut check = in_folder("check --device cpu");
    check.env("PRISMFFT_TUNING", "notes.txt");
    assert_fails(check, "notes.txt");
    assert_eq!(fs::read(folder.path().join("notes.txt")).unwrap(), b"not results");
    assert_fails(in_folder(&format!("{tune} 4x16 -o missing/a.json")), "missing/a.json");
    assert_fails(in_folder("tune fft 16 --device cpu -o a.json"), "nothing to tune");
    assert_fails(in_folder("plan fft 16 --banks 3"), "a power of two");
    assert!(succeed(in_folder("plan fft 99x256 --axes=1 --threads 256")).0.contains("256 threads"));
}

#[cfg(all(target_os = "linux", feature = "full-tests"))]
#[test]
fn what_is_past_a_limit_or_the_memory_is_refused_within_1_gib() {
    let folder = tempdir().unwrap();
    let create = |name: &str, start: &[u8], len: u64| {
        fs::write(folder.path().join(name), start).unwrap();
        fs::File::options()
            .write(true)
            .open(folder.path().join(name))
            .unwrap()
            .set_len(len)
            .unwrap();
    };
    let npy = |name, shape: &str, len| {
        let text = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({shape})}}\n");
        let header =
            [b"\x93NUMPY\x01\x00", &(text.len() as u16).to_le_bytes()[..], text.as_bytes()];
        create(name, &header.concat(), len);
    };
    npy("small.npy", "4,", 1000);
    npy("large.npy", "4000000000,", 1 << 34);
    npy("many.npy", "4194304, 4194305", 1000);
    npy("deep.npy", &"1, ".repeat(65), 1000);
    create("header.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff", 1 << 33);
    create("large.json", b"{", 1 << 34);
    let deep = ["1"; 65].join("x");
    for (words, cause) in [
        ("run fft large.npy -o out.npy", "no memory for 16000000000 bytes"),
        ("run fft many.npy -o out.npy", "elements in an array"),
        ("run fft header.npy -o out.npy", "bytes in its header"),
        ("run fft small.npy -o out.npy --shape 17592186044417", "elements in an array"),
        ("run fft small.npy -o out.npy --shape 10000019", "the host refused"),
        ("run fft small.npy -o out.npy --shape 100000007 --device interpreter", "the host refused"),
        ("convolve small.npy deep.npy -o out.npy", "rank: 65 needed, 64 available"),
        ("plan fft 17592186044417", "elements in an array"),
        ("plan fft 17592186044399", "bytes in a buffer"),
        (&format!("plan fft {deep}"), "rank"),
        ("tune fft 4194304x4194305 -o out.json", "elements in an array"),
        ("tuning list large.json", "bytes in a tuning file"),
        ("tuning merge /dev/zero -o out.json", "bytes in a tuning file"),
        ("check --tuning large.json", "bytes in a tuning file"),
    ] {
        let mut command = Command::new("prlimit");
        command.args(["--as=1073741824", env!("CARGO_BIN_EXE_prismfft")]).args(words.split(' '));
        command.current_dir(&folder).env("PRISMFFT_DEVICE", "cpu");
        assert_fails(command, cause);
    }
}

#[test]
fn a_function_is_printed_in_either_language_or_refused_with_the_nearest() {
    let text = |words| succeed(prismfft(&format!("function {words}"))).0;
    let wgsl = text("fft 256 --threads 64 --name fft256 --language wgsl");
    assert!(
        wgsl.contains(
            "fn fft256(thread: u32, points: array<vec2<f32>, 4>) -> array<vec2<f32>, 4> {"
        )
    );
    assert!(
        text("ifft 60 --threads 12 --language hip --precision f64")
            .contains("void ifft60(unsigned int thread, double2 (&points)[5]) {")
    );
    assert_fails(prismfft("function fft 1000 --threads 64"), "1000 points on 50 or 100 threads");
    assert_fails(prismfft("function fft 8 --threads 2 --name a;b"), "the name \"a;b\"");
}
