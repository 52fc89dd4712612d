//! Jobs of `prismfft::signal`: speech in clips of 30 seconds, and the spectrum of a radio.

use anyhow::Result;
use bytemuck::cast_slice;
use prismfft::signal::{Mel, Stft, Welch, Window, istft_to, melspectrogram, stft, welch};
use prismfft::{Band, Complex, Complex32, Device, Expr, Kind, Padding, Pipeline, Precision};
use prismfft_plan::Number;

use super::pipelines::{evaluated, noises};
use super::subject::Supplied;
use super::{ERROR_BOUND, Job, Prepare, noise};
use crate::peer::unfused::Contents::{self, Floats, Uninitialised};
use crate::peer::unfused::Sequence;
use crate::peer::unfused::Stage::{self, Pointwise, Transform};

pub const ALL: [Prepare; 5] = [
    ("log-mel, 64x480000", log_mel),
    ("STFT, 64x480000", forward),
    ("inverse STFT, 64x480000", inverse),
    ("STFT, mask, inverse, 64x480000", masked),
    ("Welch of 2^26 i16 I/Q", radio),
];

// These must match the constants in the peer's kernels.
const FRAME: usize = 400;
const HOP: usize = 160;
const BINS: usize = FRAME / 2 + 1;
const BANDS: usize = 80;
const SEGMENT: usize = 4096;
const FLOOR_DECIBELS: f64 = -100.0;

/// The size of a job on clips.
#[derive(Clone, Copy)]
struct Clips {
    count: usize,
    samples: usize,
    frames: usize,
}

impl Clips {
    /// 64 clips of 3000 hops. Shrinking takes them down to two clips, and then shortens those.
    fn new(shrink: usize) -> Self {
        let hops = (3000 / shrink.div_ceil(32)).max(4);
        Self { count: (64 / shrink).max(2), samples: hops * HOP, frames: hops + 1 }
    }

    fn rows(self) -> usize {
        self.count * self.frames
    }

    /// `build` takes the number of clips, so that the first and the last can be checked by themselves.
    fn job(
        self,
        device: &Device,
        build: impl Fn(&Pipeline, usize) -> Expr<'_>,
        inputs: Vec<Vec<f32>>,
        (buffers, stages): (Vec<Contents>, Vec<Stage>),
    ) -> Result<Job> {
        let [whole, single] = [self.count, 1].map(|count| {
            let pipeline = Pipeline::new();
            pipeline.output("y", build(&pipeline, count));
            pipeline
        });
        let expected = [0, self.count - 1].map(|clip| {
            let parts = inputs
                .iter()
                .map(|all| all.chunks(all.len() / self.count).nth(clip).unwrap_or_default());
            let numbers = evaluated(&single, parts);
            (clip * numbers.len(), numbers)
        });
        let others = inputs[1..].iter().map(|mask| ("mask", mask.clone())).collect();
        Ok(Job {
            subject: Box::new(Supplied(device.plan_pipeline(&whole)?, others)),
            baseline: None,
            input: cast_slice(&inputs[0]).to_vec(),
            output: Number::F32,
            output_numbers: self.count * expected[0].1.len(),
            bound: ERROR_BOUND,
            expected: expected.into(),
            amplitude: |x| x,
            unfused: Box::new(|| vec![Sequence { label: FRAME.to_string(), buffers, stages }]),
        })
    }

    /// The peer's STFT, from buffer 0 to its bins. The window is buffer 1.
    fn analysis(self, frames: usize, bins: usize) -> Vec<Stage> {
        let numbers = vec![self.rows() * FRAME / 4, self.frames, self.samples];
        vec![
            Pointwise(c"centred_frames", numbers, vec![0, 1, frames]),
            Transform(Kind::Rfft, self.rows(), vec![FRAME], [frames, bins]),
        ]
    }

    /// The peer's inverse STFT, from its bins to the clips.
    fn synthesis(self, [bins, frames, clips]: [usize; 3]) -> Vec<Stage> {
        let numbers = vec![self.count * self.samples / 4, self.frames, self.samples];
        vec![
            Transform(Kind::Irfft, self.rows(), vec![FRAME], [bins, frames]),
            Pointwise(c"overlap_frames", numbers, vec![frames, 1, clips]),
        ]
    }
}

fn framing() -> Stft {
    Stft::new(FRAME).hop(HOP).center(Padding::Reflect)
}

fn hann(len: usize) -> Contents {
    Floats(Window::Hann.periodic(len).iter().map(|&weight| weight as f32).collect())
}

fn log_mel(device: &Device, shrink: usize) -> Result<Job> {
    let (clips, bank) = (Clips::new(shrink), Mel::new(16_000.0, BANDS).bank(FRAME)?);
    let buffers = vec![
        hann(FRAME),
        packed(&bank),
        Uninitialised(clips.rows() * FRAME),
        Uninitialised(clips.rows() * 2 * BINS),
        Uninitialised(clips.rows() * BANDS),
    ];
    let mut stages = clips.analysis(3, 4);
    // A workgroup of 256 threads takes 16 frames.
    stages.push(Pointwise(
        c"log_mel",
        vec![clips.rows().div_ceil(16) * 256, clips.rows()],
        vec![4, 2, 5],
    ));
    let job = clips.job(
        device,
        |job, count| {
            melspectrogram(job.input::<f32>("x", [count, clips.samples]), &framing(), &bank)
                .decibels(FLOOR_DECIBELS)
        },
        vec![noise(clips.count * clips.samples)],
        (buffers, stages),
    )?;
    let amplitude: fn(f64) -> f64 = |decibels| 10f64.powf(decibels / 20.0);
    let expected = job
        .expected
        .iter()
        .map(|(start, run)| (*start, run.iter().copied().map(amplitude).collect()));
    Ok(Job { expected: expected.collect(), amplitude, ..job })
}

/// A row with each band's first bin, one with its width, and then one for each of its terms.
fn packed(bank: &Band) -> Contents {
    let bands = Vec::from_iter(bank.stretches());
    let terms = 0..bands.iter().map(|band| band.len()).max().unwrap_or(0);
    let weights = terms.flat_map(|term| {
        bands.iter().enumerate().map(move |(row, band)| bank.entry(row, band.start + term))
    });
    let sizes = bands.iter().map(|band| band.start).chain(bands.iter().map(|band| band.len()));
    Floats(sizes.map(|size| size as f32).chain(weights.map(|weight| weight as f32)).collect())
}

fn forward(device: &Device, shrink: usize) -> Result<Job> {
    let clips = Clips::new(shrink);
    let buffers = vec![
        hann(FRAME),
        Uninitialised(clips.rows() * FRAME),
        Uninitialised(clips.rows() * 2 * BINS),
    ];
    clips.job(
        device,
        |job, count| stft(job.input::<f32>("x", [count, clips.samples]), &framing()),
        vec![noise(clips.count * clips.samples)],
        (buffers, clips.analysis(2, 3)),
    )
}

fn inverse(device: &Device, shrink: usize) -> Result<Job> {
    let clips = Clips::new(shrink);
    let mut bins = noise(clips.rows() * 2 * BINS);
    // The spectrum of a real frame is real at both ends, and cuFFT relies on that.
    bins.chunks_mut(2 * BINS).for_each(|row| (row[1], row[2 * BINS - 1]) = (0.0, 0.0));
    let buffers = vec![
        hann(FRAME),
        Uninitialised(clips.rows() * FRAME),
        Uninitialised(clips.count * clips.samples),
    ];
    clips.job(
        device,
        |job, count| {
            istft_to(
                job.input::<Complex32>("x", [count, clips.frames, BINS]),
                &framing(),
                clips.samples,
            )
        },
        vec![bins],
        (buffers, clips.synthesis([0, 2, 3])),
    )
}

fn masked(device: &Device, shrink: usize) -> Result<Job> {
    let clips = Clips::new(shrink);
    let (x, mask) = noises(clips.count * clips.samples, clips.rows() * BINS);
    let buffers = vec![
        hann(FRAME),
        Floats(mask.clone()),
        Uninitialised(clips.rows() * FRAME),
        Uninitialised(clips.rows() * 2 * BINS),
        Uninitialised(x.len()),
    ];
    let mut stages = clips.analysis(3, 4);
    stages.push(Pointwise(c"mask_bins", vec![mask.len() / 2], vec![4, 2]));
    stages.extend(clips.synthesis([4, 3, 5]));
    clips.job(
        device,
        |job, count| {
            let bins = stft(job.input::<f32>("x", [count, clips.samples]), &framing());
            istft_to(bins * job.input::<f32>("mask", bins.shape()), &framing(), clips.samples)
        },
        vec![x, mask],
        (buffers, stages),
    )
}

fn radio(device: &Device, shrink: usize) -> Result<Job> {
    /// The peer's threads first add up this many segments each.
    const TERMS: usize = 64;
    let samples = ((1 << 26) / shrink).max(4 * SEGMENT);
    // Noise that is well within the range of i16, with a mean for the detrending to remove.
    let x = Vec::from_iter(noise(2 * samples).iter().map(|x| (4000.0 * x + 300.0) as i16));
    let [ours, exact] = [Precision::F32, Precision::F64].map(|precision| {
        let job = Pipeline::with_precision(precision);
        job.output("y", welch(job.input::<Complex<i16>>("x", [samples]), &Welch::new(SEGMENT)));
        job
    });
    let mut expected = vec![0.0f64; SEGMENT];
    Device::open("cpu")?
        .plan_pipeline(&exact)?
        .run::<Complex<i16>, _>(cast_slice(&x), &mut expected)?;

    let segments = samples / (SEGMENT / 2) - 1;
    let partial = segments.div_ceil(TERMS);
    let unfused = Sequence {
        label: SEGMENT.to_string(),
        buffers: vec![
            hann(SEGMENT),
            Uninitialised(2 * segments * SEGMENT),
            Uninitialised(partial * SEGMENT),
            Uninitialised(SEGMENT),
        ],
        stages: vec![
            // A workgroup of 256 threads takes a segment.
            Pointwise(c"detrend_segments", vec![segments * 256], vec![0, 1, 2]),
            Transform(Kind::Fft, segments, vec![SEGMENT], [2, 2]),
            Pointwise(c"add_powers", vec![partial * SEGMENT / 2, segments], vec![2, 3]),
            // Eight threads share a bin.
            Pointwise(c"mean_density", vec![SEGMENT * 8, segments, partial], vec![3, 4]),
        ],
    };
    Ok(Job {
        subject: Box::new(Supplied(device.plan_pipeline(&ours)?, vec![])),
        baseline: None,
        input: cast_slice(&x).to_vec(),
        output: Number::F32,
        output_numbers: SEGMENT,
        bound: ERROR_BOUND,
        expected: vec![(0, expected)],
        amplitude: |x| x,
        unfused: Box::new(|| vec![unfused]),
    })
}
