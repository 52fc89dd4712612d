//! Reads a WAV file.

use std::io::ErrorKind;

use anyhow::{Context, Result, ensure};
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream};
use symphonia::default::formats::WavReader;

/// A WAV file counts its bytes in 32 bits: over six hours of CD sound.
const MAX_FILE_BYTES: u64 = (1 << 32) + 8;

pub struct Recording {
    pub sample_rate: usize,
    /// Each channel's samples, with full scale at 1.
    pub channels: Vec<Vec<f32>>,
}

pub fn read(file: impl MediaSource + 'static) -> Result<Recording> {
    let bytes = file.byte_len().unwrap_or(0);
    ensure!(bytes <= MAX_FILE_BYTES, "it has {bytes} bytes, and the limit is {MAX_FILE_BYTES}");
    let stream = MediaSourceStream::new(Box::new(file), Default::default());
    let mut wav = WavReader::try_new(stream, Default::default())?;
    let track = wav.default_track(TrackType::Audio);
    let format =
        track.and_then(|track| track.codec_params.as_ref()?.audio()).context("it has no sound")?;
    let sample_rate =
        format.sample_rate.filter(|&rate| rate > 0).context("it has no sample rate")? as usize;
    let mut decoder =
        symphonia::default::get_codecs().make_audio_decoder(format, &Default::default())?;

    let (mut channels, mut decoded) = (Vec::<Vec<f32>>::new(), Vec::<Vec<f32>>::new());
    loop {
        match wav.next_packet() {
            Ok(Some(packet)) => decoder.decode(&packet)?.copy_to_vecs_planar(&mut decoded),
            Ok(None) => break,
            // A recorder that wrote to a pipe, or was stopped, could not put the length in the header.
            Err(Error::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                eprintln!("warning: the file ends sooner than its header says");
                break;
            }
            Err(error) => return Err(error.into()),
        }
        channels.resize(decoded.len(), Vec::new());
        for (channel, more) in channels.iter_mut().zip(&decoded) {
            channel.try_reserve(more.len()).context("there is no memory for its samples")?;
            channel.extend(more);
        }
    }
    ensure!(channels.iter().any(|channel| !channel.is_empty()), "it has no samples");
    ensure!(
        channels.iter().flatten().all(|x| x.is_finite()),
        "it has a sample that is infinite or NaN"
    );
    Ok(Recording { sample_rate, channels })
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let file = tempfile::tempfile().unwrap();
    file.set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(read(file).err().unwrap().to_string().contains("the limit is 4294967304"));
}
