//! Finds the notes of a chord in one second of sound.

use std::f64::consts::TAU;

use prismfft::{Complex32, Device, Error, Norm, Transform};

const SAMPLE_RATE: usize = 44_100;

/// A major: hertz and amplitude.
const CHORD: [(usize, f64); 3] = [(440, 1.0), (554, 0.5), (659, 0.25)];

fn main() -> Result<(), Error> {
    let device = Device::auto()?;
    println!("device: {}", device.info());
    for (hertz, amplitude) in notes(&device, &chord())? {
        let bar = "#".repeat((40.0 * amplitude).round() as usize);
        println!("{hertz:>5} Hz  {amplitude:.4}  {bar}");
    }
    Ok(())
}

fn chord() -> Vec<f32> {
    let sample = |index: usize| {
        let angle = TAU * index as f64 / SAMPLE_RATE as f64;
        CHORD
            .iter()
            .map(|&(hertz, amplitude)| amplitude * (hertz as f64 * angle).sin())
            .sum::<f64>()
    };
    (0..SAMPLE_RATE).map(|index| sample(index) as f32).collect()
}

/// The audible bins and their amplitudes. In one second of sound, bin k is at k hertz.
fn notes(device: &Device, samples: &[f32]) -> Result<Vec<(usize, f32)>, Error> {
    // Half of a sine lies at the negative frequency, which a real transform leaves out.
    let plan = device.plan(&Transform::rfft([samples.len()]).norm(Norm::Forward).scale(2.0))?;
    let mut spectrum = vec![Complex32::ZERO; plan.output_len()];
    plan.run(samples, &mut spectrum)?;
    Ok(spectrum
        .iter()
        .map(|bin| bin.norm())
        .enumerate()
        .filter(|&(_, size)| size > 0.001)
        .collect())
}

#[test]
fn finds_the_chord() {
    let notes = notes(&Device::auto().unwrap(), &chord()).unwrap();
    let rounded = notes.iter().map(|&(hertz, size)| (hertz, (f64::from(size) * 1e5).round() / 1e5));
    assert!(rounded.eq(CHORD), "{notes:?}");
}
