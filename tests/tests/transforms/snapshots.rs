//! Keeps the kernels in `shaders/` current. `UPDATE_SHADERS=1 cargo test snapshots` rewrites them.

use std::path::Path;
use std::{env, fs};

use prismfft::{Precision, Profile, Transform, TrigType};
use prismfft_kernel::print::{hip, wgsl};

#[test]
fn the_shaders_folder_is_current() {
    let rows = |transform: Transform| transform.axes([1]);
    let examples = [
        ("fft_256.wgsl", rows(Transform::fft([4096, 256]))),
        ("fft_37.wgsl", rows(Transform::fft([4096, 37]))),
        ("rfft_128_f16.wgsl", rows(Transform::rfft([4096, 128])).precision(Precision::F16)),
        ("fft_256.hip", rows(Transform::fft([4096, 256]))),
        (
            "dct2_64_f64.hip",
            rows(Transform::dct(TrigType::II, [4096, 64])).precision(Precision::F64),
        ),
    ];
    for (name, transform) in examples {
        let source = if name.ends_with(".hip") {
            let program = crate::interpreting(Profile::HipAmd).program(&transform);
            hip::source(program.dispatches.iter().map(|pass| &pass.kernel))
        } else {
            let program = crate::interpreting(Profile::WebGpu).program(&transform);
            let [pass] = &program.dispatches[..] else { panic!("{name} is one module") };
            wgsl::source(&pass.kernel, wgsl::Options::default())
        };
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shaders").join(name);
        if env::var_os("UPDATE_SHADERS").is_some() {
            fs::write(&path, &source).unwrap();
        }
        let current = fs::read_to_string(&path).unwrap().lines().eq(source.lines());
        assert!(current, "shaders/{name} is stale: run `UPDATE_SHADERS=1 cargo test snapshots`");
    }
}
