//! Transforms with steps, and convolutions. Their lengths are also in the peer's kernels, `peer/pointwise.cu`.

use std::f64::consts::TAU;
use std::iter::zip;

use anyhow::Result;
use bytemuck::cast_slice;
use prismfft::{
    Complex32, Complex64, Convolution, Device, Kind, Load, Mode, Norm, Plan, Sample, Store,
    Transform, internals,
};
use prismfft_plan::Number;
use rayon::prelude::*;

use super::{ERROR_BOUND, Job, Prepare, exact, narrowed, noise};
use crate::peer::unfused::Contents::{Floats, Uninitialised};
use crate::peer::unfused::{Sequence, Stage};

pub const ALL: [Prepare; 4] = [
    ("power spectrogram, 400 points, hop 160", spectrogram),
    ("i16 I/Q to shifted decibels, 4096 points", radio),
    ("circular complex convolution, 4096 points", rows),
    ("same convolution, 1080x1920 by 255x255", image),
];

const POINTS: usize = 1 << 26;
const ROW: usize = 4096;
/// How much of a row of a convolution is checked against the definition.
const CHECKED_POINTS: usize = 256;

fn spectrogram(device: &Device, shrink: usize) -> Result<Job> {
    const FRAME: usize = 400;
    const HOP: usize = 160;
    const BINS: usize = FRAME / 2 + 1;
    let (signal, window) = (noise(POINTS / shrink), hann(FRAME));
    let frames = (signal.len() - FRAME) / HOP + 1;
    let load = Load::new().frames(HOP).window(&window);
    let transform =
        Transform::rfft([frames, FRAME]).axes([1]).load(load).store(Store::new().power());

    let expected = checked(frames, |frame| {
        let windowed = zip(&signal[frame * HOP..], &window)
            .map(|(&x, &w)| (f64::from(x) * f64::from(w)).into());
        (
            frame * BINS,
            exact(Transform::rfft([FRAME]), windowed).iter().map(|bin| bin.norm()).collect(),
        )
    });
    let vectors = (frames * BINS).div_ceil(4);
    let unfused = Sequence {
        label: FRAME.to_string(),
        buffers: vec![
            Floats(window),
            Uninitialised(frames * FRAME),
            Uninitialised(8 * vectors),
            Uninitialised(4 * vectors),
        ],
        stages: vec![
            Stage::Pointwise(c"window_frames", vec![frames * FRAME / 4], vec![0, 1, 2]),
            Stage::Transform(Kind::Rfft, frames, vec![FRAME], [2, 3]),
            Stage::Pointwise(c"power", vec![vectors], vec![3, 4]),
        ],
    };
    Ok(Job {
        subject: Box::new(device.plan(&transform)?),
        baseline: None,
        input: cast_slice(&signal).to_vec(),
        output: Number::F32,
        bound: ERROR_BOUND,
        output_numbers: frames * BINS,
        expected,
        amplitude: f64::sqrt,
        unfused: Box::new(|| vec![unfused]),
    })
}

fn radio(device: &Device, shrink: usize) -> Result<Job> {
    const SCALE: f32 = 1.0 / 32768.0;
    let (rows, window) = (POINTS / ROW / shrink, hann(ROW));
    let samples: Vec<i16> = noise(2 * rows * ROW).par_iter().map(|x| (4096.0 * x) as i16).collect();
    let transform = (Transform::fft([rows, ROW]).axes([1]))
        .load(Load::new().samples(Sample::I16, SCALE.into()).window(&window))
        .store(Store::new().fftshift().decibels(-120.0));

    let scaled: Vec<f32> = window.iter().map(|w| w * SCALE).collect();
    let expected = checked(rows, |row| {
        let pairs =
            samples[2 * row * ROW..].chunks(2).map(|iq| Complex64::new(iq[0].into(), iq[1].into()));
        let mut bins =
            exact(Transform::fft([ROW]), zip(pairs, &scaled).map(|(x, &w)| x * f64::from(w)));
        bins.rotate_right(ROW / 2);
        (row * ROW, bins.iter().map(|bin| bin.norm()).collect())
    });
    let points = rows * ROW;
    let unfused = Sequence {
        label: ROW.to_string(),
        buffers: vec![Floats(scaled), Uninitialised(2 * points), Uninitialised(points)],
        stages: vec![
            Stage::Pointwise(c"window_samples", vec![points / 2], vec![0, 1, 2]),
            Stage::Transform(Kind::Fft, rows, vec![ROW], [2, 2]),
            Stage::Pointwise(c"shifted_decibels", vec![points / 4], vec![2, 3]),
        ],
    };
    Ok(Job {
        subject: Box::new(device.plan(&transform)?),
        baseline: None,
        input: cast_slice(&samples).to_vec(),
        output: Number::F32,
        bound: ERROR_BOUND,
        output_numbers: points,
        expected,
        amplitude: |decibels| 10f64.powf(decibels / 20.0),
        unfused: Box::new(|| vec![unfused]),
    })
}

fn rows(device: &Device, shrink: usize) -> Result<Job> {
    let rows = POINTS / ROW / shrink;
    let numbers = noise(2 * (rows + 1) * ROW);
    let (filter, signal) = cast_slice::<f32, Complex32>(&numbers).split_at(ROW);
    let convolution = Convolution::complex([rows, ROW], [1, ROW]).axes([1]).mode(Mode::Circular);

    let widen = |x: &Complex32| Complex64::new(x.re.into(), x.im.into());
    let expected = checked(rows, |row| {
        let tap = |n: usize, lag: usize| {
            widen(&filter[lag]) * widen(&signal[row * ROW + (n + ROW - lag) % ROW])
        };
        let first = row * (ROW - CHECKED_POINTS) / rows;
        let sum = |n: usize| (0..ROW).map(|lag| tap(n, lag)).sum();
        let sums: Vec<Complex64> = (first..first + CHECKED_POINTS).map(sum).collect();
        (2 * (row * ROW + first), cast_slice(&sums).to_vec())
    });
    let spectrum = exact(Transform::fft([ROW]).norm(Norm::Forward), filter.iter().map(widen));
    let unfused = Sequence {
        label: ROW.to_string(),
        buffers: vec![Floats(narrowed(&spectrum)), Uninitialised(2 * signal.len())],
        stages: vec![
            Stage::Transform(Kind::Fft, rows, vec![ROW], [0, 2]),
            Stage::Pointwise(c"filter_rows", vec![signal.len() / 2], vec![2, 1]),
            Stage::Transform(Kind::Ifft, rows, vec![ROW], [2, 2]),
        ],
    };
    Ok(Job {
        subject: Box::new(convolving(device, &convolution, filter)?),
        baseline: None,
        input: cast_slice(signal).to_vec(),
        output: Number::F32,
        bound: ERROR_BOUND,
        output_numbers: 2 * signal.len(),
        expected,
        amplitude: |x| x,
        unfused: Box::new(|| vec![unfused]),
    })
}

const HEIGHT: usize = 1080;
const WIDTH: usize = 1920;
const TAPS: usize = 255;
const CENTRE: usize = TAPS / 2;
/// `same` needs only the image and half of the filter.
const PADDED_WIDTH: usize = 2048;
/// Even, so that each channel's spectrum is a whole number of vectors.
const PADDED_HEIGHTS: [usize; 5] = [1250, 1280, 1296, 1344, 1536];

fn image(device: &Device, shrink: usize) -> Result<Job> {
    let channels = 4usize.div_ceil(shrink);
    let numbers = noise(TAPS * TAPS + channels * HEIGHT * WIDTH);
    let (filter, image) = numbers.split_at(TAPS * TAPS);
    let convolution =
        Convolution::real([channels, HEIGHT, WIDTH], [1, TAPS, TAPS]).axes([1, 2]).mode(Mode::Same);

    let expected = checked(channels * HEIGHT, |row| {
        let (plane, y) = (&image[row / HEIGHT * HEIGHT * WIDTH..], row % HEIGHT);
        let reach = |at: usize, len: usize| at.saturating_sub(CENTRE)..len.min(at + CENTRE + 1);
        let sum = |x: usize| {
            let places = reach(y, HEIGHT).flat_map(|v| reach(x, WIDTH).map(move |u| (v, u)));
            let weight = |v, u| f64::from(filter[(y + CENTRE - v) * TAPS + x + CENTRE - u]);
            places.map(|(v, u)| weight(v, u) * f64::from(plane[v * WIDTH + u])).sum()
        };
        let first = y * (WIDTH - CHECKED_POINTS) / (HEIGHT - 1);
        (row * WIDTH + first, (first..first + CHECKED_POINTS).map(sum).collect())
    });
    let taps = filter.to_vec();
    Ok(Job {
        subject: Box::new(convolving(device, &convolution, filter)?),
        baseline: None,
        input: cast_slice(image).to_vec(),
        output: Number::F32,
        bound: ERROR_BOUND,
        output_numbers: image.len(),
        expected,
        amplitude: |x| x,
        unfused: Box::new(move || {
            PADDED_HEIGHTS.par_iter().map(|&height| padded_image(channels, height, &taps)).collect()
        }),
    })
}

/// The filter's centre goes to the origin, so that the crop starts there too.
fn padded_image(channels: usize, height: usize, filter: &[f32]) -> Sequence {
    let shape = vec![height, PADDED_WIDTH];
    let rolled = (0..height * PADDED_WIDTH).map(|n| {
        let (y, x) = ((n / PADDED_WIDTH + CENTRE) % height, (n + CENTRE) % PADDED_WIDTH);
        if y < TAPS && x < TAPS { f64::from(filter[y * TAPS + x]).into() } else { Complex64::ZERO }
    });
    let spectrum = exact(Transform::rfft(shape.clone()).norm(Norm::Forward), rolled);
    let (pixels, padded) = (channels * HEIGHT * WIDTH, channels * height * PADDED_WIDTH);
    Sequence {
        label: format!("{height}x{PADDED_WIDTH}"),
        buffers: vec![
            Floats(vec![0.0; padded]),
            Uninitialised(2 * channels * spectrum.len()),
            Floats(narrowed(&spectrum)),
            Uninitialised(padded),
            Uninitialised(pixels),
        ],
        stages: vec![
            Stage::Pointwise(c"pad", vec![pixels / 4, height], vec![0, 1]),
            Stage::Transform(Kind::Rfft, channels, shape.clone(), [1, 2]),
            Stage::Pointwise(c"filter_channels", vec![spectrum.len() / 2, channels], vec![2, 3]),
            Stage::Transform(Kind::Irfft, channels, shape, [2, 4]),
            Stage::Pointwise(c"crop", vec![pixels / 4, height], vec![4, 5]),
        ],
    }
}

fn convolving<T: prismfft::Element>(
    device: &Device,
    convolution: &Convolution,
    filter: &[T],
) -> Result<Plan> {
    Ok(internals::signal_plan(&device.plan_convolution(convolution)?.with_filter(filter)?).clone())
}

fn hann(len: usize) -> Vec<f32> {
    (0..len).map(|n| (0.5 - 0.5 * (TAU * n as f64 / len as f64).cos()) as f32).collect()
}

/// What the first row, the last and two in between should be.
fn checked<T: Send>(rows: usize, expected: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    [0, rows / 3, rows * 5 / 7, rows - 1].into_par_iter().map(expected).collect()
}
