//! PNG files as linear light.

use std::io::{BufRead, Seek};

use anyhow::{Context, Result, ensure};
use png::{BitDepth, ColorType, Transformations};

/// Such a picture takes 1 GiB as it is, and several times that while it is worked on.
const LONGEST_SIDE: u32 = 8192;

pub struct Picture {
    /// The width and the height.
    pub size: [u32; 2],
    /// Red, green and blue in linear light, multiplied by the alpha that follows them.
    pub pixels: Vec<[f32; 4]>,
    has_alpha: bool,
    depth: BitDepth,
}

impl Picture {
    /// Takes the file for sRGB, unless it gives a gamma and nothing else.
    pub fn decode(file: impl BufRead + Seek) -> Result<Self> {
        let mut decoder = png::Decoder::new(file);
        decoder.set_transformations(Transformations::EXPAND);
        let mut reader = decoder.read_info()?;
        let info = reader.info();
        let (width, height) = info.size();
        ensure!(
            width.max(height) <= LONGEST_SIDE,
            "it is {width} by {height} pixels, and the limit is {LONGEST_SIDE} a side"
        );
        let gamma = info.gama_chunk.filter(|_| info.srgb.is_none() && info.icc_profile.is_none());
        // Many programs write 1/2.2 to mean sRGB.
        let gamma = gamma
            .map(|gamma| gamma.into_value())
            .filter(|&gamma| gamma > 0.0 && (gamma - 1.0 / 2.2).abs() > 0.01);
        let linear =
            |value: f32| gamma.map_or_else(|| from_srgb(value), |gamma| value.powf(gamma.recip()));

        let mut bytes = vec![0; reader.output_buffer_size().context("it is too large")?];
        let frame = reader.next_frame(&mut bytes)?;
        ensure!(
            [frame.width, frame.height] == [width, height],
            "its first frame is only a part of it"
        );
        let (samples, depth) = (frame.color_type.samples(), frame.bit_depth);
        let (has_alpha, sample_bytes) = (samples % 2 == 0, depth as usize / 8);
        let pixel = |bytes: &[u8]| {
            let sample = |number: usize| match bytes[number * sample_bytes..][..sample_bytes] {
                [high, low] => f32::from(u16::from_be_bytes([high, low])) / 65535.0,
                ref byte => f32::from(byte[0]) / 255.0,
            };
            let alpha = if has_alpha { sample(samples - 1) } else { 1.0 };
            let [r, g, b] = if samples < 3 { [0; 3] } else { [0, 1, 2] }
                .map(|number| linear(sample(number)) * alpha);
            [r, g, b, alpha]
        };
        let pixels = bytes.chunks(samples * sample_bytes).map(pixel).collect();
        Ok(Self { size: [width, height], pixels, has_alpha, depth })
    }

    /// An sRGB file, with alpha or 16 bits if the original had them.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let colour = if self.has_alpha { ColorType::Rgba } else { ColorType::Rgb };
        let mut bytes = Vec::new();
        for &[r, g, b, alpha] in &self.pixels {
            let [r, g, b] = [r, g, b].map(|light| to_srgb(light / alpha.max(f32::MIN_POSITIVE)));
            for value in &[r, g, b, alpha][..colour.samples()] {
                match self.depth {
                    BitDepth::Sixteen => {
                        bytes.extend(((value * 65535.0).round() as u16).to_be_bytes())
                    }
                    _ => bytes.push((value * 255.0).round() as u8),
                }
            }
        }
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.size[0], self.size[1]);
        encoder.set_color(colour);
        encoder.set_depth(self.depth);
        encoder.write_header()?.write_image_data(&bytes)?;
        Ok(file)
    }
}

fn from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn to_srgb(light: f32) -> f32 {
    if light <= 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

#[test]
fn every_type_of_file_gives_the_same_light() {
    use BitDepth::{Eight, Four, One, Sixteen};
    use ColorType::{Grayscale, GrayscaleAlpha, Indexed, Rgb, Rgba};
    use std::io::Cursor;

    // One pixel of the grey 0x88, which is 24.6% of white.
    let files: [(_, _, &[u8], f32); 7] = [
        (Grayscale, Four, &[0x80], 1.0),
        (Grayscale, Sixteen, &[0x88; 2], 1.0),
        (GrayscaleAlpha, Eight, &[0x88, 0x33], 0.2),
        (Indexed, One, &[0x80], 0.2),
        (Rgb, Eight, &[0x88; 3], 1.0),
        (Rgba, Eight, &[0x88, 0x88, 0x88, 0xff], 1.0),
        (Rgba, Sixteen, &[0x88, 0x88, 0x88, 0x88, 0x88, 0x88, 0x33, 0x33], 0.2),
    ];
    for (colour, depth, data, alpha) in files {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, 1, 1);
        encoder.set_color(colour);
        encoder.set_depth(depth);
        if colour == Indexed {
            encoder.set_palette(&[0, 0, 0, 0x88, 0x88, 0x88][..]);
            encoder.set_trns(&[0xff, 0x33][..]);
        }
        encoder.write_header().unwrap().write_image_data(data).unwrap();
        let picture = Picture::decode(Cursor::new(file)).unwrap();
        let expected = [0.2462, 0.2462, 0.2462, 1.0].map(|part| part * alpha);
        assert!(
            approx::abs_diff_eq!(picture.pixels[0][..], expected[..], epsilon = 1e-4),
            "{colour:?}"
        );
        let again = Picture::decode(Cursor::new(picture.encode().unwrap())).unwrap();
        assert_eq!(again.pixels, picture.pixels);
    }
}
