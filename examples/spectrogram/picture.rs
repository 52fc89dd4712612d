//! Colours a spectrogram.

use anyhow::Result;

const COLOURS: [[f32; 3]; 5] =
    [[0., 0., 8.], [70., 15., 110.], [190., 55., 95.], [250., 145., 30.], [255., 255., 200.]];

/// The bytes of a PNG file with a column for each `height` levels, from the bottom up. The colours
/// span `range` below the highest level, but nothing below `floor`.
pub fn png(levels: &[f32], height: usize, [floor, range]: [f32; 2]) -> Result<Vec<u8>> {
    let highest = levels.iter().copied().fold(floor + range, f32::max);
    let colour = |level: f32| {
        let place = (1.0 + (level - highest) / range).max(0.0) * (COLOURS.len() - 1) as f32;
        let below = (place as usize).min(COLOURS.len() - 2);
        let (from, to, share) = (COLOURS[below], COLOURS[below + 1], place - below as f32);
        [0, 1, 2].map(|part| (from[part] + share * (to[part] - from[part])) as u8)
    };
    let rows =
        (0..height).rev().flat_map(|row| levels.chunks(height).map(move |column| column[row]));
    let pixels: Vec<u8> = rows.flat_map(colour).collect();

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, (levels.len() / height) as u32, height as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}
