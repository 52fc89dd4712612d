//! The waves that a steady wind raises, after Tessendorf's "Simulating Ocean Water".

use std::f32::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};
use prismfft::Complex32;

/// The sea is the sum of three repeating squares of these sides, in metres. Each has the waves that
/// are too short for the one before, so that no repetition shows.
pub const PATCHES: [f32; 3] = [419.0, 67.0, 10.7];
/// The seconds after which the motion repeats, so that time never grows beyond an f32's precision.
pub const PERIOD: f64 = 600.0;
/// Where the wind blows to, in radians from x towards z.
pub const WIND_ANGLE: f32 = -2.1;

const GRAVITY: f32 = 9.81;
/// In metres a second, and the metres of open water over which it has blown.
const WIND: f32 = 17.0;
const FETCH: f32 = 28_000.0;
/// A patch's longest waves fit into it this often.
const FEWEST_CRESTS: f32 = 6.0;

/// One bin of a half spectrum, as `spectrum.wgsl` reads it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Wave {
    /// The amplitudes of the waves that run against the wave vector, and along it.
    pub amplitudes: [Complex32; 2],
    /// The wave vector, in radians a metre.
    pub k: [f32; 2],
    /// Its oscillations in a [`PERIOD`].
    pub cycles: f32,
    patch: f32,
}

/// The bins of every patch, in the shape `[patch, side, side / 2 + 1]`.
pub fn waves(side: i32) -> Vec<Wave> {
    let mut waves = Vec::new();
    for (number, patch) in PATCHES.into_iter().enumerate() {
        let lowest = |number: usize| {
            PATCHES.get(number).map_or(f32::MAX, |patch| FEWEST_CRESTS * TAU / patch)
        };
        let band = if number == 0 { 1e-6 } else { lowest(number) }..lowest(number + 1);
        let step = TAU / patch;
        let amplitude = |x: i32, z: i32| {
            let [kx, kz] = [x, z].map(|index| index as f32 * step);
            if !band.contains(&kx.hypot(kz)) {
                return Complex32::ZERO;
            }
            // A bin must get the same number wherever it is asked for, or the sea would not be real.
            let mut random = fastrand::Rng::with_seed(
                ((number as i32) << 24 ^ (x & 0xfff) << 12 ^ z & 0xfff) as u64,
            );
            let gaussian =
                Complex32::from_polar((-(1.0 - random.f32()).ln()).sqrt(), TAU * random.f32());
            gaussian * (density(kx, kz) / 2.0).sqrt() * step
        };
        for z in (0..side / 2).chain(-side / 2..0) {
            waves.extend((0..=side / 2).map(|x| {
                let k = [x, z].map(|index| index as f32 * step);
                let cycles = ((GRAVITY * k[0].hypot(k[1])).sqrt() / TAU * PERIOD as f32).round();
                Wave { amplitudes: [amplitude(-x, -z).conj(), amplitude(x, z)], k, cycles, patch }
            }));
        }
    }
    waves
}

/// The variance of the height for each unit of area of wave vectors: the JONSWAP spectrum, spread
/// more widely around the wind the shorter the waves are.
fn density(kx: f32, kz: f32) -> f32 {
    let k = kx.hypot(kz);
    let (frequency, peak) =
        ((GRAVITY * k).sqrt(), 22.0 * (GRAVITY * GRAVITY / (WIND * FETCH)).cbrt());
    let alpha = 0.076 * (WIND * WIND / (FETCH * GRAVITY)).powf(0.22);
    let width = if frequency < peak { 0.07 } else { 0.09 };
    let enhancement = 3.3f32.powf((-((frequency / peak - 1.0) / width).powi(2) / 2.0).exp());
    let along_frequency = alpha * GRAVITY * GRAVITY / frequency.powi(5)
        * (-1.25 * (peak / frequency).powi(4)).exp()
        * enhancement;

    let narrowness = 0.7 + 1.6 * (peak / frequency).min(1.0).powf(1.3);
    let off_wind = (kz.atan2(kx) - WIND_ANGLE + PI).rem_euclid(TAU) - PI;
    let along_angle =
        narrowness / (2.0 * (narrowness * PI).tanh() * (narrowness * off_wind).cosh().powi(2));
    along_frequency * along_angle * GRAVITY / (2.0 * frequency * k)
}
