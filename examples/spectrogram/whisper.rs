//! The features that OpenAI's Whisper takes.

use anyhow::Result;
use prismfft::signal::{Mel, Stft, limit_decibels, melspectrogram, resample};
use prismfft::{Device, Padding, Pipeline};

use crate::wav::Recording;

pub const SECONDS: usize = 30;
pub const FRAMES: usize = 3000;
const SAMPLE_RATE: usize = 16_000;

/// Whisper's front end, from some samples at any rate to `[frames, bands]`.
fn front_end(samples: usize, sample_rate: usize, bands: usize) -> Result<Pipeline> {
    let frames = Stft::new(400).hop(160).center(Padding::Reflect);
    let bank = Mel::new(SAMPLE_RATE as f64, bands).bank(400)?;
    Ok(Pipeline::of::<f32>([samples], |x| {
        let x = if sample_rate == SAMPLE_RATE {
            x
        } else {
            resample(x, (samples * SAMPLE_RATE).div_ceil(sample_rate))
        };
        let power = melspectrogram(x.fit(0, SECONDS * SAMPLE_RATE), &frames, &bank);
        limit_decibels(power.decibels(-100.0).slice(0, ..FRAMES), 80.0) / 40.0 + 1.0
    }))
}

/// The bands of each frame of a recording's first 30 seconds, with its channels mixed.
pub fn features(device: &Device, recording: &Recording, bands: usize) -> Result<Vec<f32>> {
    let Recording { sample_rate, channels } = recording;
    let mixed =
        |n: usize| channels.iter().map(|channel| channel[n]).sum::<f32>() / channels.len() as f32;
    let samples = Vec::from_iter((0..channels[0].len().min(SECONDS * sample_rate)).map(mixed));
    let mut features = vec![0.0; FRAMES * bands];
    device
        .plan_pipeline(&front_end(samples.len(), *sample_rate, bands)?)?
        .run(&samples, &mut features)?;
    Ok(features)
}

#[cfg(feature = "full-tests")]
#[test]
fn the_features_are_those_of_whispers_own_extractor() {
    use prismfft_tests::python::{Numbers, RECORDING, evaluate};

    let short =
        crate::wav::read(std::fs::File::open(RECORDING).unwrap()).unwrap().channels.remove(0);
    let cases = [(16_000, short.clone()), (16_000, short.repeat(11)), (8000, short)].map(
        |(sample_rate, samples)| {
            let values = Vec::from_iter(samples.iter().map(|&x| f64::from(x).into()));
            let python = if sample_rate == SAMPLE_RATE {
                "whisper(x).T"
            } else {
                "whisper(signal.resample(x, 2 * len(x))).T"
            };
            (
                python,
                Numbers { shape: vec![values.len()], complex: false, values },
                Recording { sample_rate, channels: vec![samples] },
            )
        },
    );
    let expected = evaluate(cases.iter().map(|(python, x, _)| (*python, x)));
    for device in ["cpu", "wgpu"].map(|name| Device::open(name).unwrap()) {
        for ((.., recording), expected) in cases.iter().zip(&expected) {
            assert_eq!(expected.shape, [FRAMES, 80]);
            let errors =
                features(&device, recording, 80).unwrap().into_iter().zip(&expected.values);
            let worst = errors
                .map(|(ours, theirs)| (f64::from(ours) - theirs.re).abs())
                .max_by(f64::total_cmp)
                .unwrap();
            assert!(worst < 1e-4, "{worst:e} on {device:?}");
        }
    }
}
