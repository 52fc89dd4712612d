//! Draws the spectrogram of a WAV file. Time runs to the right, and frequency upwards.

mod picture;
mod wav;
mod whisper;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use npyz::{WriteOptions, WriterBuilder};
use prismfft::signal::{Mel, Stft, stft};
use prismfft::{Device, Pipeline};
use prismfft_exec::Output;
use wav::Recording;

const FRAME: usize = 1024;
const HOP: usize = FRAME / 4;
const BINS: usize = FRAME / 2 + 1;
/// Frames in one run, which bounds the memory that a long recording takes.
const PIECE: usize = 8192;
/// Beyond this, a column shows the loudest of several frames.
const MOST_COLUMNS: usize = 4096;
/// The floor in decibels below a full-scale sine, and the decibels that the colours span.
const DECIBELS: [f32; 2] = [-160.0, 90.0];
/// The same for Whisper's features.
const FEATURES: [f32; 2] = [-1.5, 2.0];

/// Draws the spectrogram of a WAV file
#[derive(Parser)]
struct Options {
    /// A PCM or float WAV file
    input: PathBuf,
    /// A PNG file or, if its name ends in .npy, the numbers as [rows, columns]
    output: PathBuf,
    /// Has this many mel bands as rows, in place of 513 bins
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=BINS as i64))]
    mel: Option<u16>,
    /// Gives Whisper's features of the first 30 seconds: 80 bands, unless --mel says otherwise
    #[arg(long)]
    whisper: bool,
}

fn main() -> Result<()> {
    draw(&Options::parse())
}

fn draw(options: &Options) -> Result<()> {
    let (input, bands) = (&options.input, options.mel.map(usize::from));
    let mut output = Output::new(&options.output, &[input])?;
    let read = || wav::read(fs::File::open(input)?);
    let recording =
        read().with_context(|| format!("cannot read {} as a WAV file", input.display()))?;
    if options.whisper && recording.channels[0].len() > whisper::SECONDS * recording.sample_rate {
        eprintln!("warning: Whisper takes only the first {} seconds", whisper::SECONDS);
    }
    let (device, height) =
        (Device::auto()?, bands.unwrap_or(if options.whisper { 80 } else { BINS }));
    let (levels, scale) = match options.whisper {
        true => (whisper::features(&device, &recording, height)?, FEATURES),
        false => (columns(&device, recording, bands)?, DECIBELS),
    };
    let is_npy =
        options.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
    output.save(&[&if is_npy {
        npy(&levels, height)?
    } else {
        picture::png(&levels, height, scale)?
    }])?;
    println!("{} by {height} pixels, on {}", levels.len() / height, device.info());
    Ok(())
}

/// The decibels of each column's bins or bands: the loudest of its frames and of all channels.
fn columns(device: &Device, recording: Recording, bands: Option<usize>) -> Result<Vec<f32>> {
    let (job, span) = (Pipeline::new(), |frames: usize| (frames - 1) * HOP + FRAME);
    let x = job.variable_input::<f32>("x", [job.length("samples", span(PIECE))]);
    // The last frame is filled up with zeros.
    let filled = x.fit(0, (x.length(0) + (HOP - 1)) / HOP * HOP + (FRAME - HOP));
    let mut power =
        (stft(filled, &Stft::new(FRAME).center(None)) * (4.0 / FRAME as f64)).squared_abs();
    if let Some(bands) = bands {
        power = power.banded(
            1,
            &Mel::new(recording.sample_rate as f64, bands).equal_areas(false).bank(FRAME)?,
        );
    }
    job.output("y", power.decibels(DECIBELS[0].into()));
    let (plan, height) = (device.plan_pipeline(&job)?, bands.unwrap_or(BINS));

    let frames = recording.channels[0].len().saturating_sub(FRAME).div_ceil(HOP) + 1;
    let per_column = frames.div_ceil(MOST_COLUMNS);
    let mut columns = vec![DECIBELS[0]; frames.div_ceil(per_column) * height];
    let mut decibels = vec![0.0f32; plan.output_len("y")?];
    for samples in &recording.channels {
        for first in (0..frames).step_by(PIECE) {
            let piece = &samples[first * HOP..samples.len().min(first * HOP + span(PIECE))];
            plan.with_length("samples", piece.len())?.run(piece, &mut decibels)?;
            for (frame, levels) in (first..frames).zip(decibels.chunks(height).take(PIECE)) {
                let column = columns[frame / per_column * height..].iter_mut();
                column.zip(levels).for_each(|(loudest, level)| *loudest = loudest.max(*level));
            }
        }
    }
    Ok(columns)
}

/// The bytes of an array whose columns these are.
fn npy(levels: &[f32], height: usize) -> Result<Vec<u8>> {
    let (mut file, shape) = (Vec::new(), [height, levels.len() / height].map(|len| len as u64));
    let options = WriteOptions::new().default_dtype().order(npyz::Order::Fortran).shape(&shape);
    let mut writer = options.writer(&mut file).begin_nd()?;
    writer.extend(levels.iter().copied())?;
    writer.finish()?;
    Ok(file)
}

#[test]
fn each_channels_tone_shows_at_its_level_in_every_format() {
    use std::f32::consts::PI;
    use std::io::Cursor;

    use approx::assert_abs_diff_eq;

    let chunk = |name: &[u8], body: &[u8]| {
        [name, &(body.len() as u32).to_le_bytes(), body, &[0][..body.len() % 2]].concat()
    };
    let device = Device::open("interpreter").unwrap();
    for (tag, bytes) in [(1u16, 2u16), (1, 3), (1, 4), (3, 4), (3, 8)] {
        let sample = |n: usize| {
            let (bin, height) = [(64, 0.1), (200, 0.01)][n % 2];
            let x = height * (2.0 * PI * (n / 2 * bin % FRAME) as f32 / FRAME as f32).sin();
            match (tag, bytes) {
                (1, _) => {
                    ((x * 2f32.powi(31)) as i32).to_le_bytes()[4 - usize::from(bytes)..].to_vec()
                }
                (_, 4) => x.to_le_bytes().to_vec(),
                _ => f64::from(x).to_le_bytes().to_vec(),
            }
        };
        let format = [tag, 2, 4000, 0, 8000 * bytes, 0, 2 * bytes, 8 * bytes].map(u16::to_le_bytes);
        let data: Vec<u8> = (0..6000).flat_map(sample).collect();
        let chunks =
            [chunk(b"fmt ", format.as_flattened()), chunk(b"iXML", b"odd"), chunk(b"data", &data)];
        let file = chunk(b"RIFF", &[b"WAVE", &chunks.concat()[..]].concat());

        let drawn =
            |bands| columns(&device, wav::read(Cursor::new(file.clone())).unwrap(), bands).unwrap();
        let [left, between, right] = [64, 130, 200].map(|bin| drawn(None)[3 * BINS + bin]);
        assert_abs_diff_eq!(left, -20.0, epsilon = 0.01);
        assert_abs_diff_eq!(right, -40.0, epsilon = 0.01);
        assert!(between < -90.0, "{between}");
        // At 4000 samples a second the left tone has 250 Hz, the peak of band 5 of 39.
        let bands = drawn(Some(39));
        assert!(bands[..39].iter().all(|&level| level <= bands[5]), "{bands:?}");
        assert_abs_diff_eq!(bands[5], -19.5, epsilon = 1.5);
        let png = picture::png(&bands, 39, DECIBELS).unwrap();
        assert_eq!(png::Decoder::new(Cursor::new(png)).read_info().unwrap().info().size(), (9, 39));
    }
}

#[test]
fn the_recording_is_not_drawn_over() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let options = Options {
        input: file.path().into(),
        output: file.path().into(),
        mel: None,
        whisper: false,
    };
    assert!(draw(&options).unwrap_err().to_string().contains("it is the input"));
}

#[cfg(feature = "full-tests")]
#[test]
fn whispers_features_are_saved_in_its_own_shape() {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) =
        (prismfft_tests::python::RECORDING.into(), folder.path().join("features.npy"));
    draw(&Options { input, output: output.clone(), mel: Some(128), whisper: true }).unwrap();
    assert_eq!(npyz::NpyFile::new(fs::File::open(output).unwrap()).unwrap().shape(), [128, 3000]);
}
