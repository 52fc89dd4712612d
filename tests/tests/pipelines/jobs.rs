//! How whole jobs are divided into passes.

use prismfft::{Complex32, Expr, Layout, Padding, Pipeline, Profile, TexelFormat};
use prismfft_plan::{Choices, Target, schedule};
use prismfft_tests::pipelines::Data;

use crate::{interpreter, open};

/// Builds a job at its full size, or with each side divided by `shrink`.
type Job = fn(&Pipeline, usize);

fn blur<'p>(image: Expr<'p>, spectrum: Expr<'p>) -> Expr<'p> {
    (image.rfft([0, 1]) * spectrum).irfft([0, 1], image.shape()[1])
}

fn transfer_function(job: &Pipeline, shrink: usize) {
    let n = 2048 / shrink;
    let (u, h) = (job.input::<Complex32>("u", [8, n, n]), job.input::<Complex32>("h", [n, n]));
    job.output("v", (u.fft([1, 2]) * h).ifft([1, 2]));
}

fn richardson_lucy(job: &Pipeline, shrink: usize) {
    let n = 4096 / shrink;
    let [u, b] = ["u", "b"].map(|name| job.input::<f32>(name, [n, n]));
    let h = job.input::<Complex32>("h", [n, n / 2 + 1]);
    job.output("next", u * blur(b / (blur(u, h) + 20.0), h.conj()));
}

fn causal_convolution(job: &Pipeline, shrink: usize) {
    let (channels, n) = (768 / shrink, 8192 / shrink);
    let (x, h) =
        (job.input::<f32>("x", [8, channels, n]), job.input::<Complex32>("h", [channels, n + 1]));
    job.output("y", (x.pad(2, 0, n, Padding::Zero).rfft([2]) * h).irfft([2], 2 * n).slice(2, ..n));
}

fn diffusion(job: &Pipeline, shrink: usize) {
    let spectrum = job.input::<f32>("u", [2048 / shrink; 2]).rfft([0, 1]);
    let k2 = spectrum.frequency(0).square() + spectrum.frequency(1).square();
    job.output("next", (spectrum * (-k2 * job.parameter("dt")).exp()).irfft([0, 1], 2048 / shrink));
}

fn phase_correlation(job: &Pipeline, shrink: usize) {
    let n = 1024 / shrink;
    let cross = job.input::<f32>("u", [n, n]).rfft([0, 1])
        * job.input::<Complex32>("h", [n, n / 2 + 1]).conj();
    job.output("peaks", (cross / (cross.abs() + 1.0)).irfft([0, 1], n));
}

fn bloom(job: &Pipeline, _: usize) {
    let texture = Layout::texture(TexelFormat::Rgba16Float);
    let scene = job.input_with::<f32>("scene", [1080, 1920, 3], texture.clone());
    let bright = (scene - job.parameter("threshold")).max(0.0).pad(0, 0, 200, Padding::Zero).pad(
        1,
        0,
        128,
        Padding::Zero,
    );
    let glow = blur(bright, job.input::<Complex32>("kernel", [1280, 1025, 1]));
    job.output_with("image", scene + glow.slice(0, ..1080).slice(1, ..1920), texture);
}

const JOBS: [(Job, usize); 6] = [
    (transfer_function, 3),
    (richardson_lucy, 5),
    (causal_convolution, 1),
    (diffusion, 3),
    (phase_correlation, 3),
    (bloom, 3),
];

fn built(job: Job, shrink: usize) -> Pipeline {
    let pipeline = Pipeline::new();
    job(&pipeline, shrink);
    pipeline
}

#[test]
fn each_job_takes_the_fewest_passes() {
    for profile in [Profile::VulkanNvidia, Profile::HipNvidia] {
        let passes = JOBS.map(|(job, _)| {
            let graph = built(job, 1).graph().unwrap();
            schedule(&graph, &Target::from(profile), &Choices::default()).unwrap().passes.len()
        });
        assert_eq!(passes, JOBS.map(|(_, passes)| passes), "{profile}");
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn the_jobs_on_buffers_are_right() {
    for (job, _) in &JOBS[..5] {
        for device in [interpreter(), open("wgpu")] {
            let pipeline = built(*job, 16);
            let plan = device.plan_pipeline(&pipeline).unwrap();
            Data::random(&pipeline, 1)
                .check(&plan, true)
                .unwrap_or_else(|why| panic!("{why}\n{plan}"));
        }
    }
}

#[test]
fn a_plan_prints_what_is_fused_into_each_pass() {
    for device in [interpreter(), open("cpu")] {
        let text = device.plan_pipeline(&built(richardson_lucy, 16)).unwrap().to_string();
        assert!(text.starts_with(r#"f32 pipeline from ["u", "b", "h"] to ["next"]"#), "{text}");
        let mut rest = &text[..];
        for word in [
            "pass 1",
            r#"load "u""#,
            r#"load "h""#,
            r#"load "b""#,
            "divide",
            "conj",
            r#"store "next""#,
        ] {
            rest =
                rest.split_once(word).unwrap_or_else(|| panic!("{word} is missing from {text}")).1;
        }
    }
}
