//! Windows, spectral densities, zoom and resampling.

use std::iter::zip;

use approx::abs_diff_eq;
use prismfft::Complex64;
use prismfft::signal::{
    Detrend, Scaling, Welch, Window, csd, czt, hilbert, resample, resample_with, welch, zoom_fft,
};
use prismfft_tests::python::{Numbers, evaluate};

use crate::case::{Case, case, check, noise, speech};

#[test]
fn windows() {
    use Window::*;
    let plain =
        [Boxcar, Hann, Hamming, Blackman, BlackmanHarris, Nuttall, FlatTop, Bartlett, Cosine];
    let shaped = [0.0, 0.3, 1.0, 1.5].map(Tukey).into_iter().chain([
        Kaiser(0.0),
        Kaiser(8.6),
        Kaiser(200.0),
        Gaussian(3.5),
    ]);
    let mut cases = Vec::new();
    for window in plain.into_iter().chain(shaped) {
        let name = format!("{window:?}").to_lowercase();
        let named = name
            .split_once('(')
            .map_or(format!("'{name}'"), |(name, rest)| format!("('{name}', {rest}"));
        for len in [1, 2, 3, 16, 101] {
            cases.push((format!("signal.get_window({named}, {len})"), window.periodic(len)));
            cases
                .push((format!("signal.get_window({named}, {len}, False)"), window.symmetric(len)));
        }
    }
    let nothing = noise(&[], false);
    for ((python, ours), theirs) in
        zip(&cases, evaluate(cases.iter().map(|(python, _)| (&python[..], &nothing))))
    {
        assert_eq!(ours.len(), theirs.values.len(), "{python}");
        assert!(
            zip(ours, theirs.values).all(|(a, b)| abs_diff_eq!(*a, b.re, epsilon = 1e-13)),
            "{python}: {ours:?}"
        );
    }
}

fn changed(mut x: Numbers, change: impl Fn(usize, f64) -> f64) -> Numbers {
    for (n, z) in x.values.iter_mut().enumerate() {
        *z = Complex64::new(change(n, z.re), if x.complex { change(n, z.im) } else { 0.0 });
    }
    x
}

#[test]
fn spectral_densities() {
    let segmentings = [
        (Welch::new(256), ""),
        (Welch::new(4096).sample_rate(2.4e6), "2.4e6, nperseg=4096"),
        (
            Welch::new(255).overlap(100).scaling(Scaling::Spectrum),
            "nperseg=255, noverlap=100, scaling='spectrum'",
        ),
        (
            Welch::new(100).pad_to(257).window(Window::Kaiser(7.0).periodic(100)),
            "window=('kaiser', 7), nperseg=100, nfft=257",
        ),
        (
            Welch::new(134).detrend(Detrend::Linear).overlap(0),
            "nperseg=134, noverlap=0, detrend='linear'",
        ),
        (
            Welch::new(37).detrend(Detrend::None).two_sided(true),
            "nperseg=37, detrend=False, return_onesided=False",
        ),
        (Welch::new(9001), "nperseg=9001"),
    ];
    let mut cases = Vec::new();
    for (segments, arguments) in segmentings {
        let (python, own) = (format!("signal.welch(x, {arguments})[1]"), segments.clone());
        cases.push(case(speech(&[2, 9001]), &python, move |x| welch(x, &own)));
        for complex in [false, true] {
            let (x, own) = (
                changed(noise(&[20_000], complex), |n, x| {
                    (5000.0 * x).round() + (3000 + n / 50) as f64
                }),
                segments.clone(),
            );
            cases.push(Case { is_i16: true, ..case(x, &python, move |x| welch(x, &own)) });
        }
        let python = format!("signal.csd(x[0, 5:], x[0] + x[1], {arguments})[1][None]");
        cases.push(case(speech(&[2, 12_000]), python, move |x| {
            csd(x.slice(0, ..1).slice(1, 5..), x.sum([0]), &segments)
        }));
    }
    // The mean is subtracted before the transform, whose rounding it would otherwise swamp.
    let offset = changed(noise(&[5000], false), |_, x| (64.0 * x).round() + 30_000.0);
    cases.push(case(offset, "signal.welch(x)[1]", |x| welch(x, &Welch::new(256))));
    cases.push(case(noise(&[2, 3000], true), "signal.csd(x[:1], x[1:])[1]", |x| {
        csd(x.slice(0, ..1), x.slice(0, 1..), &Welch::new(256))
    }));
    check(&cases);
}

#[test]
fn chirps_envelopes_and_resampling() {
    let (w, a) = (Complex64::from_polar(0.9999, -0.01), Complex64::from_polar(1.001, 0.3));
    let spiral = format!(
        "signal.czt(x, 77, complex({:?}, {:?}), complex({:?}, {:?}))",
        w.re, w.im, a.re, a.im
    );
    // SciPy rounds the phases of its chirps, which reach a thousand radians.
    let zoomed = |case| Case { bounds: [1e-6, 2e-12], ..case };
    let mut cases = vec![
        case(noise(&[2, 101], true), "signal.czt(x)", |x| czt(x, 101, None, Complex64::ONE)),
        case(noise(&[1], true), "signal.czt(x, 3)", |x| czt(x, 3, None, Complex64::ONE)),
        case(speech(&[30_001]), "signal.czt(x, 1000)", |x| czt(x, 1000, None, Complex64::ONE)),
        zoomed(case(noise(&[3, 150], false), spiral, move |x| czt(x, 77, Some(w), a))),
        zoomed(case(speech(&[4001]), "signal.zoom_fft(x, [100, 500], 999, fs=16000)", |x| {
            zoom_fft(x, [100.0 / 16e3, 500.0 / 16e3], 999, false)
        })),
        zoomed(case(
            noise(&[2, 64], true),
            "signal.zoom_fft(x, [-0.2, 0.1], 300, fs=1, endpoint=True)",
            |x| zoom_fft(x, [-0.2, 0.1], 300, true),
        )),
    ];
    for len in [1, 2, 3, 1000, 4001] {
        cases.push(case(speech(&[2, len]), "signal.hilbert(x)", hilbert));
    }
    for (from, to) in [
        (1, 4),
        (2, 1),
        (2, 5),
        (5, 2),
        (10, 10),
        (11, 11),
        (10, 16),
        (10, 15),
        (11, 16),
        (16, 10),
        (15, 10),
        (16, 11),
        (4410, 1600),
    ] {
        for complex in [false, true] {
            cases.push(case(
                noise(&[2, from], complex),
                format!("signal.resample(x, {to}, axis=-1)"),
                move |x| resample(x, to),
            ));
        }
    }
    for (from, complex) in [(30, false), (31, false), (30, true)] {
        let (python, weights) = (
            format!("signal.resample(x, 44, window=np.arange({from}.0))"),
            Vec::from_iter((0..from as u32).map(f64::from)),
        );
        cases.push(case(noise(&[from], complex), python, move |x| resample_with(x, 44, &weights)));
    }
    check(&cases);
}
