//! Gives the highlights of a PNG file a star-shaped glare: `bloom IN.png OUT.png`.
//!
//! Finding the highlights, convolving them with the star and adding the glare are one pipeline.

mod picture;

use std::f32::consts::{PI, TAU};
use std::io::BufReader;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use picture::Picture;
use prismfft::{Device, Expr, Padding, Pipeline, next_fast_len};
use prismfft_exec::Output;

/// A file clips a lamp to white, though it may have been this many times brighter.
const MOST_GAIN: f32 = 320.0;
/// The gain is lowered until the glare adds no more light than this, over the whole picture.
const MOST_MEAN_GLARE: f64 = 0.035;
/// Diffraction spreads red, green and blue in proportion to their wavelengths.
const WAVELENGTHS: [f32; 3] = [1.13, 1.0, 0.85];
const SPIKES: f32 = 6.0;

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [input, output] = &paths[..] else { bail!("usage: bloom IN.png OUT.png") };
    let mut output = Output::new(output, &[])?;
    let read = || Picture::decode(BufReader::new(fs::File::open(input)?));
    let mut picture =
        read().with_context(|| format!("cannot read {} as a PNG file", input.display()))?;

    let (device, [width, height]) = (Device::auto()?, picture.size.map(|side| side as usize));
    let radius = (width.max(height) / 5).clamp(8, 512);
    let plan = device.plan_pipeline(&bloom([height, width], radius))?;
    let (scene, star) = (picture.pixels.clone(), star(radius));
    let call = plan.host_call().input("scene", scene.as_flattened()).input("star", &star);
    call.output("image", picture.pixels.as_flattened_mut()).run()?;
    output.save(&[&picture.encode()?])?;
    println!("{width} by {height} pixels, on {}", device.info());
    Ok(())
}

fn bloom([height, width]: [usize; 2], radius: usize) -> Pipeline {
    let job = Pipeline::new();
    let scene = job.input::<f32>("scene", [height, width, 4]);
    let star = job.input::<f32>("star", [2 * radius + 1, 2 * radius + 1, 3]);
    // The highlights are the pixels that are nearly as bright as the brightest.
    let level = scene.slice(2, ..3).amax([2]).expand_dims(2);
    let weight = (level / level.amax([0, 1]).max(f32::MIN_POSITIVE)).pow(10);
    let gain = (MOST_MEAN_GLARE / (level * weight).mean([0, 1]).max(1e-9)).min(MOST_GAIN);
    let glare = convolve(scene.slice(2, ..3) * weight, star / star.sum([0, 1]), radius) * gain;
    // Light is added as film takes it, ever less as it nears white. It covers what was clear.
    let light = 1.0 - (-glare.max(0.0)).exp();
    let added = scene
        .coordinate(2)
        .less(3)
        .select(light.pad(2, 0, 1, Padding::Zero), light.amax([2]).expand_dims(2));
    job.output("image", scene + (1.0 - scene) * added);
    job
}

/// Convolves each colour with that of a square kernel, on enough zeros that nothing wraps around.
fn convolve<'p>(image: Expr<'p>, kernel: Expr<'p>, radius: usize) -> Expr<'p> {
    let sides = [0, 1].map(|axis| image.shape()[axis]);
    let [rows, columns] = sides
        .map(|side| next_fast_len((side + radius).max(2 * radius + 1)).expect("a side is short"));
    let [a, b] = [image, kernel].map(|x| {
        let x = x.pad(0, 0, rows - x.shape()[0], Padding::Zero);
        x.pad(1, 0, columns - x.shape()[1], Padding::Zero).rfft([0, 1])
    });
    (a * b)
        .irfft([0, 1], columns)
        .slice(0, radius..radius + sides[0])
        .slice(1, radius..radius + sides[1])
}

/// The glare of one point of light, in each colour: a halo, spikes and finer rays.
fn star(radius: usize) -> Vec<f32> {
    let (reach, radius) = (radius as i32, radius as f32);
    let light = |x: f32, y: f32, wavelength: f32| {
        let (distance, angle) = (x.hypot(y), y.atan2(x) + 0.26);
        let along = distance / (radius * wavelength);
        let rays = |count: f32, turn: f32| {
            let off_ray = ((angle + turn) * count / TAU).rem_euclid(1.0) - 0.5;
            (-(distance * (off_ray * TAU / count).sin() / (0.7 + radius / 600.0)).powi(2)).exp()
        };
        let fringes = 1.0 + 0.35 * (along * 9.0 * PI).cos();
        let spikes = rays(SPIKES, 0.0) * fringes / (1.0 + (along / 0.09).powf(1.6));
        let fine = 0.16 * rays(SPIKES, PI / SPIKES) / (1.0 + (along / 0.06).powi(2));
        let halo = 0.9 / (1.0 + (along / 0.025).powi(2)).powf(1.35);
        (spikes + fine + halo) * (1.0 - (distance / radius).powi(2)).max(0.0).powi(2)
    };
    let places = (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| (x as f32, y as f32)));
    places.flat_map(|(x, y)| WAVELENGTHS.map(|each| light(x, y, each))).collect()
}

#[cfg(feature = "full-tests")]
#[test]
fn a_point_of_light_becomes_the_star_and_does_not_wrap_around() {
    let (mut scene, mut image, star) = ([[0.0f32; 4]; 30 * 20], [[0.0f32; 4]; 30 * 20], star(8));
    scene[2 * 30 + 26] = [1.0, 0.5, 0.0, 1.0];
    let plan = Device::open("wgpu").unwrap().plan_pipeline(&bloom([20, 30], 8)).unwrap();
    let call = plan.host_call().input("scene", scene.as_flattened()).input("star", &star);
    call.output("image", image.as_flattened_mut()).run().unwrap();
    let share = |at: usize| {
        star[at] / star[at % 3..].iter().step_by(3).sum::<f32>() * MOST_MEAN_GLARE as f32 * 600.0
    };
    for (number, (pixel, old)) in image.iter().zip(scene).enumerate() {
        let (x, y) = ((number % 30 + 8).wrapping_sub(26), number / 30 + 8 - 2);
        let glare = if x < 17 && y < 17 {
            [share(3 * (y * 17 + x)), share(3 * (y * 17 + x) + 1) / 2.0]
        } else {
            [0.0; 2]
        };
        let [r, g] = glare.map(|light| 1.0 - (-light).exp());
        for ((found, old), added) in pixel.iter().zip(old).zip([r, g, 0.0, r.max(g)]) {
            let expected = old + (1.0 - old) * added;
            assert!(approx::abs_diff_eq!(*found, expected, epsilon = 1e-5), "pixel {number}");
        }
    }
}
