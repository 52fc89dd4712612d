//! How signal jobs are divided into passes, and what is refused.

use approx::assert_abs_diff_eq;
use prismfft::signal::{
    Mel, Stft, Welch, Window, czt, hilbert, istft, istft_to, melspectrogram, mfcc, resample, stft,
    welch, zoom_fft,
};
use prismfft::{Complex, Complex32, Complex64, Expr, Padding, Pipeline, Profile};
use prismfft_plan::{Choices, Target, schedule};

use crate::open;

#[test]
fn each_job_takes_one_pass_over_its_data() {
    let (frames, bank) =
        (Stft::new(400).hop(160).center(Padding::Reflect), Mel::new(16e3, 80).bank(400).unwrap());
    let clips = [64, 480_000];
    let jobs = [
        Pipeline::of::<f32>(clips, |x| melspectrogram(x, &frames, &bank).decibels(-100.0)),
        Pipeline::of::<f32>(clips, |x| {
            melspectrogram(x, &Stft::new(2048), &Mel::new(22_050.0, 128).bank(2048).unwrap())
        }),
        Pipeline::of::<f32>(clips, |x| stft(x, &frames)),
        Pipeline::of::<Complex32>([64, 3001, 201], |x| istft(x, &frames)),
        Pipeline::of::<Complex32>([64, 938, 1025], |x| istft(x, &Stft::new(2048))),
        Pipeline::of::<f32>(clips, |x| {
            istft_to(
                stft(x, &frames) * x.pipeline().input::<f32>("mask", [64, 3001, 201]),
                &frames,
                480_000,
            )
        }),
        Pipeline::of::<f32>([64, 4000], hilbert),
        Pipeline::of::<f32>([64, 4000], |x| zoom_fft(x, [0.1, 0.2], 97, false)),
    ];
    let radio = Pipeline::of::<Complex<i16>>([1 << 26], |x| welch(x, &Welch::new(4096)));
    for profile in [Profile::VulkanNvidia, Profile::HipNvidia] {
        let plan = |job: &Pipeline| {
            schedule(&job.graph().unwrap(), &Target::from(profile), &Choices::default()).unwrap()
        };
        assert_eq!(jobs.each_ref().map(|job| plan(job).passes.len()), [1; 8], "{profile}");
        // The later passes add up a sixteenth of the spectra.
        let (radio, spectra) = (plan(&radio), 32_767 * 4096);
        assert!(
            radio.passes[1..]
                .iter()
                .all(|pass| pass.body.is_empty() && pass.store.main_array.count() <= spectra / 200),
            "{profile}"
        );
    }
}

#[test]
fn mistakes_are_named() {
    type Function = for<'p> fn(Expr<'p>) -> Expr<'p>;
    let mistakes: [(&str, Function); 19] = [
        ("cannot be inverted at a hop of 64", |x| {
            istft(stft(x, &Stft::new(64).hop(64)), &Stft::new(64).hop(64))
        }),
        ("cannot be inverted at a hop of 40", |x| {
            istft(stft(x, &Stft::new(64)), &Stft::new(64).hop(40).window([1.0; 32]))
        }),
        ("cannot be inverted at a hop of 65", |x| {
            istft(stft(x, &Stft::new(64)), &Stft::new(64).hop(65).window([1.0; 64]))
        }),
        ("or 51 if they are one-sided, not 33", |x| {
            istft(stft(x, &Stft::new(64)), &Stft::new(100))
        }),
        ("axis -2 is out of range", |x| istft(x, &Stft::new(1998))),
        ("1000 samples do not fill a frame of 1001", |x| stft(x, &Stft::new(1001).center(None))),
        ("a window of 65 points does not fit", |x| {
            stft(x, &Stft::new(64).window(Window::Hann.periodic(65)))
        }),
        ("infinite or NaN", |x| stft(x, &Stft::new(64).window([f64::NAN]))),
        ("a hop needs", |x| stft(x, &Stft::new(64).hop(0))),
        ("a frame needs 1 to 67108864 points, not 0", |x| stft(x, &Stft::new(0))),
        ("a frame needs 1 to 67108864 points", |x| stft(x, &Stft::new(usize::MAX))),
        ("row 0 of the matrix has 201", |x| {
            melspectrogram(x, &Stft::new(512), &Mel::new(16e3, 80).bank(400).unwrap())
        }),
        ("8 bands do not have 9", |x| {
            mfcc(x, &Stft::new(64), &Mel::new(16e3, 8).bank(64).unwrap(), 9)
        }),
        ("1000 samples do not fill a segment", |x| welch(x, &Welch::new(1024))),
        ("cannot overlap by 64", |x| welch(x, &Welch::new(64).overlap(64))),
        ("too far from the unit circle for f32", |x| {
            czt(x, 1000, Some(0.999.into()), Complex64::ONE)
        }),
        ("its chirp needs", |x| zoom_fft(x, [0.0, 0.1], usize::MAX, true)),
        ("only real numbers", |x| hilbert(x.fft([0]))),
        ("at least one point", |x| resample(x, 0)),
    ];
    for (words, function) in mistakes {
        let message = open("cpu")
            .plan_pipeline(&Pipeline::of::<f32>([1000], function))
            .unwrap_err()
            .to_string();
        assert!(message.contains(words), "{message}");
    }
    for mel in [
        Mel::new(0.0, 8),
        Mel::new(16e3, 0),
        Mel::new(16e3, usize::MAX),
        Mel::new(16e3, 8).range(300.0, 300.0),
    ] {
        assert!(mel.bank(400).unwrap_err().to_string().starts_with("a mel bank: "));
    }
}

#[test]
fn a_sample_that_no_window_weights_is_zero() {
    for window in [Window::Hann, Window::Blackman] {
        let frames = Stft::new(16).window(window.periodic(16)).center(None);
        let job = Pipeline::of::<f32>([33], |x| istft_to(stft(x, &frames), &frames, 33));
        let mut y = [f32::NAN; 33];
        open("interpreter").plan_pipeline(&job).unwrap().run(&[1.0f32; 33], &mut y).unwrap();
        assert_abs_diff_eq!(y[0], 0.0, epsilon = 1e-6);
        assert_abs_diff_eq!(y[1..32], [1.0; 31][..], epsilon = 1e-4);
        assert_eq!(y[32], 0.0);
    }
}

#[test]
fn a_window_of_any_size_is_inverted() {
    for weight in [1e-8, 3.0, 1e12] {
        let frames = Stft::new(8).window([weight; 8]);
        let job = Pipeline::of::<f32>([32], |x| istft(stft(x, &frames), &frames));
        let mut y = [0.0f32; 32];
        open("interpreter").plan_pipeline(&job).unwrap().run(&[2.0f32; 32], &mut y).unwrap();
        assert_abs_diff_eq!(y[..], [2.0; 32][..], epsilon = 1e-5);
    }
}

#[test]
fn a_sum_that_needs_one_axis_too_many_is_refused() {
    let shape = (0..63)
        .map(|axis| [(3, 2), (62, 8)].iter().find(|own| own.0 == axis).map_or(1, |own| own.1));
    let bank = Mel::new(16e3, 2).bank(8).unwrap();
    let job =
        Pipeline::of::<f32>(Vec::from_iter(shape), |x| melspectrogram(x, &Stft::new(8), &bank));
    let message = open("cpu").plan_pipeline(&job).unwrap_err().to_string();
    assert!(message.contains("rank"), "{message}");
}
