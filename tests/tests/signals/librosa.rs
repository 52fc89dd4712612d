//! The short-time Fourier transform, its inverse and speech features.

use prismfft::signal::{
    Mel, MelScale, Stft, Window, istft, istft_to, limit_decibels, melspectrogram, mfcc, stft,
};
use prismfft::{Band, Padding};

use crate::case::{Case, case, check, noise, speech};

/// A frame, a hop, the window's length and the padding.
type Framing = (usize, usize, usize, Option<Padding>);

const FRAMINGS: [Framing; 9] = [
    (400, 160, 400, Some(Padding::Reflect)),
    (512, 160, 400, Some(Padding::Zero)),
    (2048, 512, 2048, Some(Padding::Zero)),
    (255, 77, 200, Some(Padding::Reflect)),
    (254, 61, 151, Some(Padding::Edge)),
    (97, 13, 97, None),
    (400, 300, 400, None),
    (64, 1, 64, Some(Padding::Reflect)),
    (6, 2, 5, Some(Padding::Zero)),
];

/// Our description, librosa's arguments for `stft` and `istft`, and the one for `stft` alone.
fn described((len, hop, window, center): Framing) -> (Stft, String, &'static str) {
    // An uncentred window that ends on zero would divide rounding errors by next to nothing.
    let (shape, name) =
        if center.is_some() { (Window::Hann, "hann") } else { (Window::Hamming, "hamming") };
    let centred = if center.is_some() { "True" } else { "False" };
    let mode = match center {
        Some(Padding::Reflect) => "pad_mode='reflect'",
        Some(Padding::Edge) => "pad_mode='edge'",
        _ => "pad_mode='constant'",
    };
    let arguments = format!(
        "n_fft={len}, hop_length={hop}, win_length={window}, window='{name}', center={centred}"
    );
    (Stft::new(len).hop(hop).window(shape.periodic(window)).center(center), arguments, mode)
}

#[test]
fn the_stft_and_its_inverse() {
    let mut cases =
        vec![case(speech(&[9000]), "turned(librosa.stft(x))", |x| stft(x, &Stft::new(2048)))];
    for framing @ (len, hop, _, center) in FRAMINGS {
        let (frames, arguments, mode) = described(framing);
        let mut signals = vec![speech(&[2, 25 * hop + len + 1]), noise(&[len], false)];
        signals.extend(
            [1, 2, len / 3]
                .into_iter()
                .filter(|_| center.is_some())
                .map(|short| noise(&[2, short], false)),
        );
        for x in signals {
            let frames = frames.clone();
            cases.push(case(
                x,
                format!("turned(librosa.stft(x, {arguments}, {mode}))"),
                move |x| stft(x, &frames),
            ));
        }

        let (bins, own) = (noise(&[2, 37, len / 2 + 1], true), frames.clone());
        cases.push(case(
            bins.clone(),
            format!("librosa.istft(turned(x), {arguments})"),
            move |x| istft(x, &own),
        ));
        for length in [20 * hop + 1, 36 * hop + len / 4] {
            let own = frames.clone();
            cases.push(case(
                bins.clone(),
                format!("librosa.istft(turned(x), {arguments}, length={length})"),
                move |x| istft_to(x, &own, length),
            ));
        }
        let length = 19 * hop + len + 3;
        let python = format!(
            "librosa.istft((s := librosa.stft(x, {arguments}, {mode})) / (1 + abs(s) ** 2), {arguments}, length={length})"
        );
        let masked = case(speech(&[length]), python, move |x| {
            let bins = stft(x, &frames);
            istft_to(bins / (1.0 + bins.squared_abs()), &frames, length)
        });
        // The mask leaves mostly the faint bins, which carry the rounding errors of the loud ones.
        cases.push(Case { bounds: [3e-6, 1e-13], ..masked });
    }
    check(&cases);
}

#[test]
fn complex_signals() {
    let frames = || Stft::new(101).hop(30).center(Padding::Reflect);
    let spectra = "np.fft.fft(turned(librosa.util.frame(np.pad(x, 50, 'reflect'), frame_length=101, hop_length=30)) * signal.get_window('hann', 101))";
    check(&[
        case(noise(&[1000], true), spectra, move |x| stft(x, &frames())),
        case(speech(&[1000]), spectra, move |x| stft(x, &frames().two_sided(true))),
        case(noise(&[3, 1000], true), "x", move |x| istft_to(stft(x, &frames()), &frames(), 1000)),
        case(noise(&[7], false), "x", move |x| {
            istft_to(stft(x, &Stft::new(400)), &Stft::new(400), 7)
        }),
    ]);
}

#[test]
fn mel_spectrograms_and_mfcc() {
    let speaking = "y=x, sr=16000, n_fft=400, hop_length=160, dtype=float";
    let mel = |python: String, frames: Stft, bank: Band| {
        case(speech(&[2, 8001]), python, move |x| melspectrogram(x, &frames, &bank))
    };
    let (frames, bank) =
        (|| Stft::new(400).hop(160), |bands| Mel::new(16_000.0, bands).bank(400).unwrap());
    let htk = Mel::new(22_050.0, 41).range(60.0, 7600.0).scale(MelScale::Htk).equal_areas(false);
    let dense = Band::new((0..3).map(|row| (0..201).map(move |bin| f64::from((row + bin) % 5))));
    // Faint bands carry the rounding errors of a frame's loud ones, and decibels show that.
    let in_decibels = |case| Case { bounds: [1e-5, 1e-13], ..case };
    check(&[
        mel(format!("turned(librosa.feature.melspectrogram({speaking}, n_mels=80))"), frames(), bank(80)),
        mel(format!("turned(librosa.feature.melspectrogram({speaking}, n_mels=250))"), frames(), bank(250)),
        mel("turned(librosa.feature.melspectrogram(y=x, dtype=float))".into(), Stft::new(2048), Mel::new(22_050.0, 128).bank(2048).unwrap()),
        mel(
            "turned(librosa.feature.melspectrogram(y=x, n_fft=551, hop_length=137, n_mels=41, fmin=60, fmax=7600, htk=True, norm=None, dtype=float))".into(),
            Stft::new(551),
            htk.bank(551).unwrap(),
        ),
        mel("turned(np.add.outer(range(3), range(201)) % 5 @ abs(librosa.stft(x, n_fft=400, hop_length=160)) ** 2)".into(), frames(), dense),
        in_decibels(case(
            speech(&[3, 8000]),
            format!("[librosa.power_to_db(s, top_db=50).T for s in librosa.feature.melspectrogram({speaking}, n_mels=80)]"),
            move |x| limit_decibels(melspectrogram(x, &frames(), &bank(80)).decibels(-100.0), 50.0),
        )),
        in_decibels(case(speech(&[30_000]), format!("librosa.feature.mfcc({speaking}, n_mels=40, n_mfcc=13).T"), move |x| mfcc(x, &frames(), &bank(40), 13))),
    ]);
}
