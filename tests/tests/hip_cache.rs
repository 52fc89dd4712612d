//! The cache of code objects, watched through the stand-in library.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use prismfft::{Device, KernelCache, Kind};
use prismfft_check::batched;
use prismfft_tests::Subject;
use prismfft_tests::hip::{StandIn, in_own_process};

/// Opens a device anew, checks a transform on it, and says whether anything was compiled.
fn compiles(standin: &StandIn, name: &str, cache: Option<&KernelCache>, len: usize) -> bool {
    let device = Device::open(name).unwrap();
    cache.inspect(|cache| device.set_kernel_cache(cache));
    standin.take_calls();
    Subject::thorough(device).check(&batched(Kind::Fft, len));
    standin.take_calls().iter().any(|call| call.ends_with("CompileProgram"))
}

fn with_standin(cache: &Path, test: impl FnOnce(&StandIn)) {
    let standin = StandIn::build(6);
    let root = standin.root();
    let variables = [("ROCM_PATH", root), ("CUDA_PATH", root), ("PRISMFFT_KERNEL_CACHE", cache)];
    in_own_process(&variables, || test(&standin));
}

fn files(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn serialised_code_serves_only_its_own_source_and_architecture() {
    with_standin(Path::new("off"), |standin| {
        let (first, second) = (KernelCache::new(), KernelCache::new());
        for name in ["hip:0", "hip:1", "hip:2", "hip:3"] {
            assert!(compiles(standin, name, Some(&second), 8), "{name} took another's code");
            assert!(compiles(standin, name, Some(&first), 16));
            second.merge_bytes(&first.to_bytes().unwrap()).unwrap();
            assert!([8, 16].iter().all(|&len| !compiles(standin, name, Some(&second), len)));
        }
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_users_cache_folder_is_the_default_and_one_that_is_unusable_costs_only_the_compile() {
    let (standin, home) = (StandIn::build(6), tempfile::tempdir().unwrap());
    let variables = [
        ("ROCM_PATH", standin.root()),
        ("PRISMFFT_KERNEL_CACHE", Path::new("")),
        ("XDG_CACHE_HOME", home.path()),
    ];
    in_own_process(&variables, || {
        let twice = || [(); 2].map(|()| compiles(&standin, "hip", None, 8));
        let folder = PathBuf::from(env::var_os("XDG_CACHE_HOME").unwrap()).join("prismfft");
        drop(Device::open("hip").unwrap());
        assert!(!folder.exists());
        assert_eq!(twice(), [true, false]);
        assert_eq!(files(folder.join("kernels")).len(), 1);
        fs::remove_dir_all(&folder).and_then(|()| fs::write(&folder, "in the way")).unwrap();
        assert_eq!(twice(), [true, true]);
    });
}

#[test]
fn off_keeps_nothing() {
    with_standin(Path::new("off"), |standin| {
        assert_eq!([(); 2].map(|()| compiles(standin, "hip", None, 8)), [true, true]);
        assert!(!Path::new("off").exists());
    });
}

#[test]
fn a_damaged_file_costs_one_compile() {
    let folder = tempfile::tempdir().unwrap();
    with_standin(folder.path(), |standin| {
        let twice = || [(); 2].map(|()| compiles(standin, "hip:2", None, 8));
        assert_eq!(twice(), [true, false]);
        let [file] = &files(env::var_os("PRISMFFT_KERNEL_CACHE").unwrap())[..] else { panic!() };
        let whole = fs::read(file).unwrap();
        let mut changed = whole.clone();
        changed[whole.len() / 2] ^= 1;
        for damaged in [&changed[..], &whole[..whole.len() - 1], b"", b"\x7fELF"] {
            fs::write(file, damaged).unwrap();
            assert_eq!(twice(), [true, false]);
        }
    });
}

#[test]
fn many_processes_share_a_folder_and_each_release_of_rocm_keeps_its_own_code() {
    const WORKER: &str = "PRISMFFT_TEST_WORKER";
    let lengths = [8, 16, 32];
    if env::var_os(WORKER).is_some() {
        let subject = Subject::thorough(Device::open("hip").unwrap());
        return lengths.into_iter().for_each(|len| _ = subject.check(&batched(Kind::Fft, len)));
    }
    let folder = tempfile::tempdir().unwrap();
    let start = |standin: StandIn| {
        let mut worker = Command::new(env::current_exe().unwrap());
        worker.arg("many_processes").env(WORKER, "1").env("ROCM_PATH", standin.root());
        worker.env("PRISMFFT_KERNEL_CACHE", folder.path()).stdout(Stdio::piped()).spawn().unwrap()
    };
    for worker in [6, 6, 6, 7, 7, 7].map(StandIn::build).map(start) {
        let output = worker.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
    let stored = files(&folder);
    assert_eq!(stored.len(), 2 * lengths.len(), "{stored:?}");
    stored
        .iter()
        .for_each(|file| KernelCache::new().merge_bytes(&fs::read(file).unwrap()).unwrap());
}
