//! The real hiprtc and NVRTC on a spread of kernels. `scripts/install-hip` installs them.

use std::env;
use std::path::{Path, PathBuf};

use prismfft::{
    Callbacks, Error, Kind, Language, Precision, ShaderFunction, Transform, shader_function,
};
use prismfft_check::batched;
use prismfft_hip::{Compiler, amd_compiler, amd_target, nvidia_compiler};
use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::{hip, hip_mistake};
use prismfft_plan::schedule::Wavefront;
use prismfft_plan::{Choices, Problem, Profile, Target};
use prismfft_tests::hip::{in_own_process, spread};
use prismfft_tests::pipelines::{Drawn, Menu};
use prismfft_tests::spread::fused;
use prismfft_tests::vendors::metadata::metadata;

const NVRTC: &str = "nvrtc-13.0/nvidia/cu13";

/// What a workgroup may have on all of these architectures.
const LDS_BYTES: u64 = 64 << 10;

/// Spilled vector and scalar registers, and a thread's bytes of stack.
const SPILL_KEYS: [&str; 3] =
    [".vgpr_spill_count", ".sgpr_spill_count", ".private_segment_fixed_size"];

fn installed(folder: &str) -> PathBuf {
    let home_cache = || env::home_dir().expect("there is a home folder").join(".cache");
    let cache = env::var_os("XDG_CACHE_HOME").map_or_else(home_cache, PathBuf::from);
    let root = cache.join("prismfft").join(folder);
    assert!(root.exists(), "{} is missing: run scripts/install-hip", root.display());
    root
}

/// The kernels of some transforms, under names that differ, each with the transform that it is for.
fn kernels(cases: Vec<(Transform, Choices)>, target: &Target) -> Vec<(Kernel, String)> {
    let mut kernels = Vec::new();
    for (transform, choices) in cases {
        let problem = Problem::new(&transform).unwrap();
        for pass in prismfft_kernel::program(&problem.graph, target, &choices).unwrap().dispatches {
            let name = format!("k{}_{}", kernels.len(), pass.kernel.name);
            let (kind, precision, shape) = (problem.kind, problem.precision, &problem.shape);
            let origin = format!("{precision} {kind} of {shape:?}, {choices:?}: {:?}", pass.passes);
            kernels.push((Kernel { name, ..pass.kernel }, origin));
        }
    }
    kernels
}

/// The kernels of `spread`, and of a transform that needs 64-bit indices.
fn all_kernels(target: &Target) -> Vec<(Kernel, String)> {
    let mut cases = spread(target);
    cases.push((Transform::fft([64, (1 << 26) + (1 << 21)]).axes([0]), Choices::default()));
    let kernels = kernels(cases, target);
    assert!(kernels.iter().any(|(kernel, _)| kernel.wide_indices));
    kernels
}

fn source(kernels: &[(Kernel, String)]) -> String {
    hip::source(kernels.iter().map(|(kernel, _)| kernel))
}

/// hiprtc compiles one thing at a time, so each architecture has a process.
fn fits_without_spills(architecture: &str) {
    in_own_process(&[("ROCM_PATH", &installed("rocm-6.3.3"))], || {
        let target = amd_target(architecture);
        let kernels = all_kernels(&target);
        let code =
            amd_compiler(architecture).unwrap().compile("spread", &source(&kernels)).unwrap();
        let waves = vec![target.machine.subgroup_size as u64; kernels.len()];
        assert_eq!(metadata(&code, ".wavefront_size"), waves);
        let lds = metadata(&code, ".group_segment_fixed_size");
        let spills = SPILL_KEYS.map(|key| metadata(&code, key));
        let mut spilling = String::new();
        for (index, (kernel, origin)) in kernels.iter().enumerate() {
            let wait = if kernel.waits() { Wavefront::WORKGROUP_BYTES as u64 } else { 0 };
            assert!(lds[index] <= (kernel.workgroup_bytes() + wait).min(LDS_BYTES), "{origin}");
            for (key, counts) in SPILL_KEYS.iter().zip(&spills) {
                if counts[index] > 0 {
                    spilling += &format!("\n{key} is {} in {origin}", counts[index]);
                }
            }
        }
        assert!(lds.iter().any(|&bytes| bytes > 0));
        assert!(spilling.is_empty(), "kernels spill on {architecture}:{spilling}");
    });
}

#[test]
fn gfx90a() {
    fits_without_spills("gfx90a");
}

#[test]
fn gfx942() {
    fits_without_spills("gfx942");
}

#[test]
fn gfx1030() {
    fits_without_spills("gfx1030");
}

#[test]
fn gfx1100() {
    fits_without_spills("gfx1100");
}

#[test]
fn gfx1201() {
    fits_without_spills("gfx1201");
}

#[test]
fn sm_90() {
    in_own_process(&[("CUDA_PATH", &installed(NVRTC))], || {
        let source = source(&all_kernels(&Profile::HipNvidia.into()));
        let code = nvidia_compiler(90, 13).unwrap().compile("spread", &source).unwrap();
        assert!(code.starts_with(b"\x7fELF"));
        // CUDA 13 has dropped Pascal.
        assert!(matches!(nvidia_compiler(61, 13), Err(Error::NoDevice { .. })));
    });
}

/// Steps and callbacks compile, and this compiler's message about a mistake gives its line.
fn takes_steps_and_callbacks(compiler: &Compiler, target: &Target) {
    let compile = |transforms: Vec<Transform>| {
        let cases = transforms.into_iter().map(|transform| (transform, Choices::default()));
        compiler.compile("fused", &source(&kernels(cases.collect(), target)))
    };
    compile([Precision::F32, Precision::F64].into_iter().flat_map(fused).collect()).unwrap();

    let calling = |body: &str| {
        let text = format!(
            "typedef float (*Load)(unsigned);
            __device__ float get(const unsigned* at, void* const* data) {{ return ((Load)data[0])(at[1]); }}
            __device__ float2 put(const unsigned* at, float2 value, void* const*) {{
                {body}
            }}"
        );
        // SAFETY: the kernels are never run.
        let callbacks = unsafe { Callbacks::hip(&text) }.instead_of_load("get").before_store("put");
        compile(vec![batched(Kind::Rfft, 20).callbacks(callbacks)])
    };
    calling("return make_float2(cosf(value.x), at[0]);").unwrap();
    let Err(Error::Compile { log, .. }) = calling("return nothing;") else { panic!("it compiled") };
    assert!(matches!(hip_mistake(&log), Error::Callback { line: Some(4), .. }), "{log}");
}

#[test]
fn fusion_in_hiprtc() {
    in_own_process(&[("ROCM_PATH", &installed("rocm-6.3.3"))], || {
        takes_steps_and_callbacks(&amd_compiler("gfx90a").unwrap(), &amd_target("gfx90a"));
    });
}

#[test]
fn fusion_in_nvrtc() {
    in_own_process(&[("CUDA_PATH", &installed(NVRTC))], || {
        takes_steps_and_callbacks(&nvidia_compiler(90, 13).unwrap(), &Profile::HipNvidia.into());
    });
}

/// Each kernel is compiled by itself, as on a device, since it gets only the prelude that it needs.
fn takes_pipelines(compiler: &Compiler, target: &Target, seeds: std::ops::Range<u64>) {
    for seed in seeds {
        let precision = if seed % 4 == 3 { Precision::F64 } else { Precision::F32 };
        let graph = Drawn::new(
            seed,
            Menu { precision, elements: 3000, any_storage: true, short_time: seed % 3 == 2 },
        )
        .pipeline
        .graph()
        .unwrap();
        for pass in
            prismfft_kernel::program(&graph, target, &Choices::default()).unwrap().dispatches
        {
            compiler
                .compile("pipeline", &hip::source([&pass.kernel]))
                .unwrap_or_else(|why| panic!("seed {seed}: {why}"));
        }
    }
}

#[test]
fn pipelines_in_hiprtc() {
    in_own_process(&[("ROCM_PATH", &installed("rocm-6.3.3"))], || {
        takes_pipelines(&amd_compiler("gfx90a").unwrap(), &amd_target("gfx90a"), 0..8);
    });
}

#[test]
fn pipelines_in_nvrtc() {
    in_own_process(&[("CUDA_PATH", &installed(NVRTC))], || {
        takes_pipelines(&nvidia_compiler(90, 13).unwrap(), &Profile::HipNvidia.into(), 0..24);
    });
}

/// Any of these would crash hiprtc.
#[test]
fn unknown_architectures_are_refused() {
    in_own_process(&[("ROCM_PATH", &installed("rocm-6.3.3"))], || {
        for architecture in ["gfx9999", "gfx1100:xnack-", "gfx", ""] {
            let error = amd_compiler(architecture).err().unwrap().to_string();
            assert!(error.contains("ROCm 6.3 cannot compile for"), "{error}");
        }
    });
}

/// Debian's ROCm is found on the loader's own path.
#[test]
fn the_rocm_of_the_system_compiles_too() {
    in_own_process(&[("ROCM_PATH", Path::new("")), ("HIP_PATH", Path::new(""))], || {
        use prismfft::Precision::{F16, F32, F64};
        let case = |precision| (batched(Kind::Rfft, 360).precision(precision), Choices::default());
        let kernels = kernels([F16, F32, F64].map(case).into(), &amd_target("gfx90a"));
        let code = amd_compiler("gfx90a").unwrap().compile("spread", &source(&kernels)).unwrap();
        assert_eq!(metadata(&code, ".wavefront_size"), vec![64; kernels.len()]);
    });
}

#[test]
fn functions_for_a_callers_kernel_compile_beside_each_other() {
    in_own_process(
        &[("ROCM_PATH", &installed("rocm-6.3.3")), ("CUDA_PATH", &installed(NVRTC))],
        || {
            let text = |kind, len, name| {
                let function =
                    ShaderFunction::new(kind, len, 37).name(name).language(Language::Hip);
                shader_function(&function).unwrap()
            };
            let source = text(Kind::Fft, 74, "there")
                + &text(Kind::Ifft, 74, "back")
                + "extern \"C\" __global__ void own(float2* data) {
                float2 x[] = {data[threadIdx.x], data[threadIdx.x + 37]};
                there(threadIdx.x, x);
                back(threadIdx.x, x);
                data[threadIdx.x] = x[0];
            }";
            for compiler in [amd_compiler("gfx942"), nvidia_compiler(90, 13)] {
                assert!(!compiler.unwrap().compile("own", &source).unwrap().is_empty());
            }
        },
    );
}
