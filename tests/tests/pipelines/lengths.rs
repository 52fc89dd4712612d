//! A plan with variable lengths gives what a plan for each fixed length does.

use prismfft::signal::{
    Mel, Stft, Welch, Window, csd, istft, istft_to, melspectrogram, mfcc, stft, welch,
};
use prismfft::{Complex32, Device, Expr, Layout, Length, Padding, Pipeline, Profile, internals};
use prismfft_tests::pipelines::Data;
use rayon::prelude::*;

use crate::{hip, interpreter, open};

/// Builds a job for one length.
type Job = for<'p> fn(&'p Pipeline, Length<'p>) -> Expr<'p>;

fn clips<'p>(job: &'p Pipeline, len: Length<'p>) -> Expr<'p> {
    job.variable_input::<f32>("x", [3.into(), len])
}

fn frames() -> Stft {
    Stft::new(40).hop(16).center(Padding::Reflect)
}

/// Each with the least length that it takes.
const JOBS: [(usize, Job); 26] = [
    (1, |job, len| stft(clips(job, len), &frames())),
    (1, |job, len| {
        stft(job.variable_input::<Complex32>("x", [len]), &Stft::new(37).hop(5)).permute([1, 0])
    }),
    (1, |job, len| {
        melspectrogram(clips(job, len), &frames(), &Mel::new(16e3, 7).bank(40).unwrap()).sqrt()
    }),
    (1, |job, len| {
        mfcc(clips(job, len) + 3.0, &frames(), &Mel::new(16e3, 4).bank(40).unwrap(), 3) * 0.01
    }),
    (1, |job, len| istft_to(stft(clips(job, len), &frames()) + 1.0, &frames(), len)),
    (2, |job, len| {
        istft(job.variable_input::<Complex32>("x", [2.into(), len, 21.into()]), &frames())
    }),
    (9, |job, len| {
        let frames = Stft::new(9).hop(7).window(Window::Boxcar.periodic(9)).center(None);
        istft_to(stft(clips(job, len), &frames), &frames, len + 3)
    }),
    (32, |job, len| welch(clips(job, len), &Welch::new(32))),
    (16, |job, len| csd(clips(job, len), job.variable_input::<f32>("z", [len]), &Welch::new(16))),
    (1, |job, len| {
        clips(job, len).pad(1, 7, 12, Padding::Wrap).pad(1, 3, 2, Padding::Edge).pad(
            1,
            1,
            4,
            Padding::Zero,
        )
    }),
    (1, |job, len| {
        clips(job, len).amax([1]) + clips_again(job, len).amin([0, 1]) + job.scalar(len) * 0.001
    }),
    (1, |job, len| (clips(job, len) + 1.0).pow(0).mean([1])),
    (4, |job, len| {
        clips(job, len)
            .slice(1, 3..)
            .expand_dims(2)
            .broadcast([3, len.most() - 3, 4])
            .overlap_add(1, 4)
    }),
    (1, |job, len| clips(job, len).fit(1, 512).rfft([1]).irfft([1], 512).fit(1, len / 2 + 1)),
    (1, |job, len| job.variable_input::<Complex32>("x", [64.into(), len]).fft([0]) * 0.125),
    (1, |job, len| {
        job.variable_input::<f32>("x", [len, 6.into(), len / 99 + 1, 10.into()]).rfft([1, 3])
            * 0.125
    }),
    (1, |job, len| {
        job.variable_input::<f32>("x", [2.into(), 40_000.into(), len / 250 + 1]).fft([1]) * 0.005
    }),
    (1, |job, len| clips(job, len).fft([0]).sum([1]) * 0.1),
    (1, |job, len| clips(job, len) * (job.arange(1000) * 0.001).fit(0, len)),
    (1, |job, len| {
        let place = clips(job, len).coordinate(1);
        (place - place.mean([0])) * 0.01 + job.input::<f32>("z", [1])
    }),
    (1, |job, len| job.input::<f32>("z", [0]).fit(0, len) + job.input::<f32>("x", [1])),
    (1, |job, len| {
        job.variable_input::<f32>("z", [len, 0.into()]).sum([1]) + job.input::<f32>("x", [1])
    }),
    // Rows of an odd length do not start with a pair.
    (1, |job, len| {
        job.variable_input::<f32>("x", [3.into(), len]).fit(1, 1024).slice(1, ..8).rfft([1])
    }),
    (1, |job, len| job.variable_input::<f32>("x", [len, 8.into()]).rfft([1]).abs().amax([0])),
    (2, |job, len| welch(job.variable_input::<f32>("x", [len * 20]), &Welch::new(32).overlap(29))),
    // Two sections with temporaries and scratch of different lengths.
    (1, |job, len| {
        let x = job.variable_input::<f32>("x", [2.into(), 20_000.into(), len / 250 + 1]);
        (x.rfft([1]).abs().fit(1, 18_000).fit(2, len / 300 + 2).fft([1]) * 1e-5).flip(1)
    }),
];

fn clips_again<'p>(job: &'p Pipeline, len: Length<'p>) -> Expr<'p> {
    job.variable_input::<i16>("z", [len, 2.into()])
}

const MOST: usize = 700;

fn check(device: &Device, jobs: &[(usize, Job)], lengths: &[usize]) {
    jobs.par_iter().enumerate().for_each(|(number, &(least, job))| {
        let variable = Pipeline::new();
        variable.output("y", job(&variable, variable.length("len", MOST)));
        let plan =
            device.plan_pipeline(&variable).unwrap_or_else(|error| panic!("job {number}: {error}"));
        for &len in lengths.iter().filter(|&&len| len > least).chain([&least]) {
            let fixed = Pipeline::new();
            fixed.output("y", job(&fixed, len.into()));
            let (data, plan) =
                (Data::random(&fixed, len as u64), plan.with_length("len", len).unwrap());
            assert_eq!(plan.output_shape("y").unwrap(), data.graph.outputs[0].array.shape);
            let least =
                plan.with_scratch_limit(plan.scratch_bytes() / 2).unwrap_or_else(|_| plan.clone());
            for (plan, on_buffers) in [(&plan, false), (&least, true)] {
                data.check(plan, on_buffers).unwrap_or_else(|why| {
                    panic!("job {number} at {len} on {device:?}: {why}\n{plan}")
                });
            }
        }
        assert!(plan.with_length("len", least - 1).is_err(), "job {number}");
    });
}

#[cfg(feature = "full-tests")]
#[test]
fn on_the_cpu_and_in_the_interpreter() {
    let lengths = [2, 3, 15, 16, 17, 20, 21, 39, 40, 41, 64, 255, 256, 333, 699, MOST];
    for device in [open("cpu"), interpreter(), interpreter().limited_to(Profile::WebGpu)] {
        check(&device, &JOBS, &lengths);
    }
}

#[cfg(feature = "full-tests")]
#[test]
fn on_vulkan_and_hip() {
    check(&open("wgpu"), &JOBS, &[7, 333, MOST]);
    check(&hip(), &JOBS[3..8], &[333]);
}

#[test]
fn a_variable_length_costs_no_pass() {
    for (_, job) in [0, 2, 4, 5].map(|number| JOBS[number]) {
        let pipeline = Pipeline::new();
        pipeline.output("y", job(&pipeline, pipeline.length("len", MOST)));
        let plan = interpreter().plan_pipeline(&pipeline).unwrap().to_string();
        assert!(!plan.contains("pass 2"), "{plan}");
    }
}

#[test]
fn a_short_run_takes_as_few_workgroups_and_as_little_scratch_as_its_length_needs() {
    let job = Pipeline::new();
    let x = job.variable_input::<f32>("x", [job.length("len", 1 << 22)]);
    job.output("y", welch(x, &Welch::new(256)));
    let plan = interpreter().plan_pipeline(&job).unwrap();
    let program = internals::program(internals::inner_plan(&plan)).unwrap();
    let workgroups = |len| program.dispatches.iter().map(|each| each.tiles(&[len])).sum::<u64>();
    assert!(workgroups(1024) * 20 < workgroups(1 << 22), "{plan}");
    assert!(plan.with_length("len", 1024).unwrap().scratch_bytes() * 20 < plan.scratch_bytes());
}

#[test]
fn fewer_and_shorter_clips() {
    let job = Pipeline::new();
    job.output("y", clips(&job, job.length("len", 100)).pad(1, 1, 0, Padding::Reflect));
    for device in [open("cpu"), interpreter()] {
        let plan = device
            .plan_pipeline(&job)
            .unwrap()
            .with_batch(2)
            .unwrap()
            .with_length("len", 2)
            .unwrap();
        let mut y = [0.0f32; 6];
        plan.run(&[1.0f32, 2.0, 3.0, 4.0], &mut y).unwrap();
        assert_eq!(y, [2.0, 1.0, 2.0, 4.0, 3.0, 4.0]);
    }
}

#[test]
fn what_needs_a_fixed_length_says_so() {
    let mistakes: [(&str, Job); 10] = [
        ("fit it to a fixed one", |job, len| clips(job, len).rfft([1])),
        ("fit it to a fixed one", |job, len| clips(job, len).flip(1)),
        ("fit it to a fixed one", |job, len| clips(job, len).roll(1, 1)),
        ("fit it to a fixed one", |job, len| clips(job, len).slice(1, ..5)),
        ("fit it to a fixed one", |job, len| clips(job, len).detrend(1)),
        ("different variable lengths", |job, len| {
            clips(job, len) + job.variable_input::<f32>("z", [job.length("other", MOST)])
        }),
        ("do not share their variable length", |job, len| {
            let other = job.variable_input::<f32>("z", [job.length("other", 9)]);
            csd(clips(job, len), other, &Welch::new(8))
        }),
        ("negative in every run", |job, len| clips(job, len).fit(1, len - 2 * MOST + 3 * MOST)),
        ("another length has that name", |job, _| clips(job, job.length("len", 5))),
        ("must be packed", |job, len| {
            job.output_with(
                "z",
                job.variable_input::<f32>("x", [len, 2.into()]),
                Layout::transposed(),
            );
            job.scalar(0.0)
        }),
    ];
    for (words, mistake) in mistakes {
        let job = Pipeline::new();
        job.output("y", mistake(&job, job.length("len", MOST)));
        let message = open("cpu").plan_pipeline(&job).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let job = Pipeline::new();
    job.output("y", clips(&job, job.length("len", MOST)).frames(1, 10, 5));
    let refusal = |name, len| {
        open("cpu").plan_pipeline(&job).unwrap().with_length(name, len).unwrap_err().to_string()
    };
    assert_eq!(refusal("len", 701), r#"the parameter "len" is 701, but was planned for 1 to 700"#);
    assert!(refusal("len", 9).contains("too short for the node frames"));
    assert!(refusal("size", 9).contains(r#"no length named "size""#));
    assert!(job.gradient(["x"]).unwrap_err().to_string().contains("has no gradient"));
}
