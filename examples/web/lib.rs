//! The transforms behind `index.html`. `scripts/web` builds and serves the page.

#![cfg(target_family = "wasm")]

use prismfft::{Complex32, Device, Element, Plan, Profile, Store, Transform};
use wasm_bindgen::prelude::*;

/// Red, green and blue, each a plane of its own.
const CHANNELS: usize = 3;

/// The browser's GPU, held to the limits that every browser has.
#[wasm_bindgen]
pub struct Gpu(Device);

/// An image's spectrum, and the way back from it.
#[wasm_bindgen]
pub struct Picture {
    shape: [usize; 2],
    spectrum: Vec<Complex32>,
    decibels: Vec<f32>,
    inverse: Plan,
}

#[wasm_bindgen]
impl Gpu {
    /// Fails if the browser has no WebGPU.
    pub async fn open() -> Result<Gpu, JsError> {
        Ok(Self(Device::open_async("wgpu").await?.limited_to(Profile::WebGpu)))
    }

    /// Transforms the RGBA pixels of a canvas, which may have any size.
    pub async fn analyse(
        &self,
        rgba: Vec<u8>,
        width: usize,
        height: usize,
    ) -> Result<Picture, JsError> {
        let plane = |channel| rgba.iter().skip(channel).step_by(4).map(|&byte| f32::from(byte));
        let planes: Vec<f32> = (0..CHANNELS).flat_map(plane).collect();
        let colours = Transform::rfft([CHANNELS, height, width]).axes([1, 2]);
        let spectrum = run(&self.0.plan_async(&colours).await?, &planes).await?;

        // The shift and the decibels happen inside the transform's last kernel.
        let grey =
            |pixel: &[u8]| pixel[..CHANNELS].iter().map(|&byte| f32::from(byte)).sum::<f32>();
        let greys: Vec<Complex32> = rgba.chunks_exact(4).map(|pixel| grey(pixel).into()).collect();
        let levels = Transform::fft([height, width]).store(Store::new().fftshift().decibels(0.0));
        let decibels = run(&self.0.plan_async(&levels).await?, &greys).await?;

        let inverse = self.0.plan_async(&colours.inverse()).await?;
        Ok(Picture { shape: [height, width], spectrum, decibels, inverse })
    }
}

#[wasm_bindgen]
impl Picture {
    /// The level of each frequency, with zero in the middle.
    pub fn decibels(&self) -> Vec<f32> {
        self.decibels.clone()
    }

    /// RGBA pixels with only the frequencies from `low` to `high` cycles a pixel, and the mean.
    pub async fn filtered(&self, low: f32, high: f32) -> Result<Vec<u8>, JsError> {
        let [height, width] = self.shape;
        let bins = width / 2 + 1;
        let keep = |(index, &bin): (usize, &Complex32)| {
            let (row, column) = (index / bins % height, index % bins);
            let vertical = row.min(height - row) as f32 / height as f32;
            let frequency = vertical.hypot(column as f32 / width as f32);
            let is_kept = frequency == 0.0 || (low..=high).contains(&frequency);
            if is_kept { bin } else { Complex32::ZERO }
        };
        let kept: Vec<Complex32> = self.spectrum.iter().enumerate().map(keep).collect();
        let planes: Vec<f32> = run(&self.inverse, &kept).await?;

        let pixels = height * width;
        let byte = |channel: usize, pixel: usize| planes[channel * pixels + pixel].round() as u8;
        Ok((0..pixels).flat_map(|at| [byte(0, at), byte(1, at), byte(2, at), u8::MAX]).collect())
    }
}

async fn run<O: Element + Default>(
    plan: &Plan,
    input: &[impl Element],
) -> prismfft::Result<Vec<O>> {
    let mut output = vec![O::default(); plan.output_len()];
    plan.run_async(input, &mut output).await?;
    Ok(output)
}
