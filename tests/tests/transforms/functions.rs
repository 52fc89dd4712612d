//! Functions for a caller's own kernel.

use std::fs;
use std::process::Command;

use prismfft::wgpu31::Context;
use prismfft::{
    Complex32, Complex64, Error, Kind, Language, Norm, Precision, ShaderFunction, Transform,
    internals, shader_function,
};
use prismfft_cpu::{error_bound, reference, relative_error};
use prismfft_kernel::{Dispatch, lower_function, program};
use prismfft_plan::{Choices, Problem, numbers::divisors};
use prismfft_tests::application::Application;
use rayon::prelude::*;

fn unnormalised(kind: Kind, len: usize) -> Transform {
    Transform::new(kind, [len]).norm(if kind == Kind::Fft { Norm::Backward } else { Norm::Forward })
}

/// Its kernel takes the place of a plan's, in the interpreter.
fn check(kind: Kind, len: usize, threads: usize, precision: Precision, bytes: usize) {
    let function =
        ShaderFunction::new(kind, len, threads).precision(precision).workgroup_bytes(bytes);
    let plan = function.plan().unwrap();
    let kernel = lower_function(&plan).unwrap();
    assert!(kernel.workgroup_bytes() <= bytes as u64, "{function:?}");

    let transform = unnormalised(kind, len).precision(precision);
    let graph = Problem::new(&transform).unwrap().graph;
    let mut program = program(&graph, &plan.target, &Choices::default()).unwrap();
    program.dispatches = vec![Dispatch::new(kernel, 1, 1)];
    let plan =
        internals::plan_from(&internals::interpreter(plan.target), &transform, program).unwrap();
    let run =
        |input: &[&[u8]], output: &mut [&mut [u8]]| internals::run_bytes(&plan, input, output);
    prismfft_check::check_with(&transform, 1, run)
        .unwrap_or_else(|failure| panic!("{function:?}: {failure}"));
}

#[test]
fn every_short_length_on_every_number_of_threads() {
    (1..=128).into_par_iter().for_each(|len| {
        for (number, threads) in divisors(len, len).into_iter().enumerate() {
            check(
                [Kind::Fft, Kind::Ifft][(len + number) % 2],
                len,
                threads,
                Precision::F32,
                16 << 10,
            );
        }
    });
}

#[test]
fn long_lengths_primes_f64_and_little_memory() {
    use Precision::{F32, F64};
    let cases = [
        (256, 64, F32, 256),
        (1000, 100, F32, 16 << 10),
        (1000, 125, F64, 1000),
        (1009, 1009, F32, 16 << 10),
        (2 * 509, 509, F64, 16 << 10),
        (37 * 41, 41, F32, 4096),
        (4096, 256, F32, 16 << 10),
        (4096, 32, F32, 16 << 10),
        (6561, 243, F32, 16 << 10),
        (16384, 1024, F32, 16 << 10),
    ];
    cases.into_par_iter().for_each(|(len, threads, precision, bytes)| {
        [Kind::Fft, Kind::Ifft]
            .into_iter()
            .for_each(|kind| check(kind, len, threads, precision, bytes));
    });
}

#[cfg(feature = "full-tests")]
#[test]
fn a_kernel_on_vulkan_calls_two_functions_again_and_again() {
    const LINES: usize = 3;
    let app = Application::open();
    let context = Context::new(&app.device, &app.queue).unwrap();
    for (len, threads) in [(256, 64), (1000, 125), (74, 37), (8, 1)] {
        let text = |kind, name| {
            shader_function(
                &ShaderFunction::new(kind, len, threads).name(name).workgroup_bytes(8 << 10),
            )
            .unwrap()
        };
        let held = len / threads;
        let source = format!(
            "{}{}
            @group(0) @binding(0) var<storage, read_write> data: array<vec2f>;
            @compute @workgroup_size({threads})
            fn main(@builtin(local_invocation_index) t: u32, @builtin(workgroup_id) line: vec3u) {{
                var x: array<vec2f, {held}>;
                for (var j = 0u; j < {held}; j++) {{ x[j] = data[line.x * {len} + t + {threads} * j]; }}
                for (var turn = 0; turn < 3; turn++) {{ x = there(t, x); }}
                x = back(t, back(t, x));
                for (var j = 0u; j < {held}; j++) {{ data[line.x * {len} + t + {threads} * j] = x[j] / {len}.0 / {len}.0; }}
            }}",
            text(Kind::Fft, "there"),
            text(Kind::Ifft, "back"),
        );
        let signal =
            Vec::from_iter((0..LINES * len).map(|n| Complex32::cis((n * n % 1013) as f32)));
        let data = context.device().upload(&signal).unwrap();
        prismfft_bench::OwnKernel::new(&app.device, &source, &[context.slice(&data).unwrap()])
            .submit(&app.device, &app.queue, LINES as u32);

        let problem = Problem::new(&Transform::fft([LINES, len]).axes([1])).unwrap();
        let expected: Vec<Complex64> = reference(&problem, &widened(&signal));
        let error = relative_error(&widened(&data.download().unwrap()), &expected);
        assert!(
            error < 5.0 * error_bound(&problem),
            "{len} points on {threads} threads: {error:e}"
        );
    }
}

#[test]
fn the_text_binds_nothing_and_all_its_names_start_with_the_given_one() {
    let text = shader_function(&ShaderFunction::new(Kind::Ifft, 2 * 101, 101).name("own")).unwrap();
    let module = naga::front::wgsl::parse_str(&text).unwrap();
    let variables =
        module.global_variables.iter().map(|(_, each)| (&each.name, each.binding.is_some()));
    let names = variables.chain(module.functions.iter().map(|(_, each)| (&each.name, false)));
    let names = Vec::from_iter(names.map(|(name, is_bound)| (name.as_deref().unwrap(), is_bound)));
    assert_eq!(names, [("own_tile", false), ("own", false)]);
    assert!(module.entry_points.is_empty() && module.constants.is_empty());
}

#[test]
fn a_refusal_names_the_nearest_that_work() {
    let reason = |function: ShaderFunction| match shader_function(&function) {
        Err(Error::InvalidFunction { reason }) => reason,
        other => panic!("{function:?}: {other:?}"),
    };
    let of = |len, threads| ShaderFunction::new(Kind::Fft, len, threads);
    for (len, threads, nearest) in [
        (1000, 64, "1000 points on 50 or 100 threads, and 960 or 1024 points on 64 threads"),
        (4096, 16, "4096 points on 32 threads, and 2048 points on 16 threads"),
        (usize::MAX, 256, "are 16384 points on 256 threads"),
        (0, 0, "are 1 point on 1 thread"),
        (4096, 2048, "4096 points on 1024 threads, and 3072 or 5120 points on 1024 threads"),
    ] {
        assert!(reason(of(len, threads)).ends_with(nearest), "{}", reason(of(len, threads)));
    }
    for name in ["", "2x", "_x", "a b", "f(){}", "é", "loop", "fma", &"n".repeat(65)] {
        assert!(reason(of(8, 2).name(name)).contains("the name"), "{name}");
    }
    assert!(reason(ShaderFunction::new(Kind::Rfft, 8, 2)).contains("no rfft"));
    assert!(reason(of(8, 2).precision(Precision::F16)).contains("f32 or f64"));
    assert!(matches!(
        shader_function(&of(4096, 256).workgroup_bytes(100)),
        Err(Error::Limit { .. })
    ));
}

/// Each thread is one of the host's. It prints the transform of `signal`.
const HOST: &str = r#"
#include <algorithm>
#include <barrier>
#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>
struct float2 { float x, y; };
float2 make_float2(float x, float y) { return {x, y}; }
using std::min;
std::barrier all(THREADS);
#define __device__
#define __shared__ static
#define __syncthreads all.arrive_and_wait
#include "function.hip"
float2 points[THREADS][LEN / THREADS];
int main() {
    for (int n = 0; n < LEN; n++) points[n % THREADS][n / THREADS] = {float(n % 7), float(n % 5)};
    {
        std::vector<std::jthread> threads;
        for (int t = 0; t < THREADS; t++) threads.emplace_back([t] { own(t, points[t]); });
    }
    for (int k = 0; k < LEN; k++) fwrite(&points[k % THREADS][k / THREADS], 8, 1, stdout);
}
"#;

#[cfg(feature = "full-tests")]
#[test]
fn the_text_in_hip_runs_as_plain_cpp() {
    for (kind, len, threads) in [(Kind::Fft, 256, 16), (Kind::Ifft, 74, 37)] {
        let (folder, function) =
            (tempfile::tempdir().unwrap(), ShaderFunction::new(kind, len, threads));
        let text = shader_function(&function.name("own").language(Language::Hip)).unwrap();
        fs::write(folder.path().join("function.hip"), text).unwrap();
        fs::write(folder.path().join("main.cpp"), HOST).unwrap();
        let sizes = [format!("-DLEN={len}"), format!("-DTHREADS={threads}")];
        let mut compiler = Command::new("g++");
        compiler.args(["-std=c++20", "-pthread", "main.cpp"]).args(sizes).current_dir(&folder);
        assert!(compiler.status().unwrap().success());
        let printed = Command::new(folder.path().join("a.out")).output().unwrap().stdout;

        let signal =
            Vec::from_iter((0..len).map(|n| Complex64::new((n % 7) as f64, (n % 5) as f64)));
        let problem = Problem::new(&unnormalised(kind, len)).unwrap();
        let error = relative_error(
            &widened(&bytemuck::pod_collect_to_vec(&printed)),
            &reference(&problem, &signal),
        );
        assert!(error < error_bound(&problem), "{len}: {error:e}");
    }
}

fn widened(values: &[Complex32]) -> Vec<Complex64> {
    values.iter().map(|z| Complex64::new(z.re.into(), z.im.into())).collect()
}
