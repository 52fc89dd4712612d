//! Inputs that other FFT libraries have got wrong.

use std::thread;

use approx::assert_abs_diff_eq;
use prismfft::{Complex, Kind, Layout, Norm, Precision, Transform, TrigType, f16};
use prismfft_check::batched;

use super::{complex_noise, distance, error_bound, noise};
use crate::Subject;

fn with_kib(subject: &Subject, kib: usize) -> Subject {
    subject.limited(|limits| limits.workgroup_bytes = kib << 10)
}

/// A factor of 101 on both axes.
pub fn inverse_606_by_606(subject: &Subject) {
    subject.check(&Transform::ifft([606, 606]));
}

/// 11·11·13·2, whose butterflies need constants that are exact in f64.
pub fn f64_3146(subject: &Subject) {
    subject.check(&Transform::fft([3146]).precision(Precision::F64));
}

/// 17·257.
pub fn length_4369_with_256_threads(subject: &Subject) {
    let subject = subject.limited(|limits| limits.workgroup_threads = 256);
    let transform = Transform::fft([4369]);
    assert!(subject.program(&transform).dispatches.iter().all(|pass| pass.kernel.threads <= 256));
    subject.check(&transform);
}

/// Where two passes give way to three.
pub fn millions_of_points_with_32_kib(subject: &Subject) {
    for log in [21, 22] {
        with_kib(subject, 32).check(&Transform::fft([1 << log]));
    }
}

/// Its half-length transform fills 16 KiB exactly.
pub fn real_4096_with_16_and_32_kib(subject: &Subject) {
    for kib in [16, 32] {
        with_kib(subject, kib).check_all([batched(Kind::Rfft, 4096), batched(Kind::Irfft, 4096)]);
    }
}

/// A transformed axis of length 1 changes nothing.
pub fn batched_f64_1_by_11(subject: &Subject) {
    subject.check(&Transform::fft([100, 1, 11]).axes([1, 2]).precision(Precision::F64));
}

/// A stride of 0 along such an axis does not make the output overlap itself.
pub fn the_stride_of_an_axis_of_length_1_is_ignored(subject: &Subject) {
    let layout = Layout::strided([4, 0, 2, 1]);
    let transform = Transform::fft([3, 1, 2, 2]).axes([-2, -1]);
    subject.check(&transform.input_layout(layout.clone()).output_layout(layout));
}

/// With rows padded by 2, it equals the result out of place.
pub fn in_place_complex_to_real_512_by_510(subject: &Subject) {
    let transform = Transform::irfft([512, 510]);
    subject.check(&transform.clone().in_place(true));

    let plan = subject.plan(&transform);
    let mut spectrum = complex_noise(plan.input_len());
    let mut packed = vec![f32::NAN; plan.output_len()];
    plan.run(&spectrum, &mut packed).unwrap();
    subject.plan(&transform.in_place(true)).run_in_place(&mut spectrum).unwrap();
    let padded = bytemuck::cast_slice::<_, f32>(&spectrum).chunks(512);
    let unpadded: Vec<f32> = padded.flat_map(|row| &row[..510]).copied().collect();
    assert!(distance(&unpadded, &packed) <= error_bound(&plan));
}

/// Every check on device buffers compares the input afterwards.
pub fn complex_to_real_2_by_2_keeps_its_input(subject: &Subject) {
    subject.check(&Transform::irfft([2, 2]));
}

/// They must be ignored: huge ones would swamp the result if they only cancelled.
pub fn imaginary_parts_of_real_bins_have_no_effect(subject: &Subject) {
    for len in [8192, 45, 167] {
        let plan = subject.plan(&Transform::irfft([len]));
        let run = |imaginary| {
            let mut spectrum = complex_noise(plan.input_len());
            spectrum[0].im = imaginary;
            if len % 2 == 0 {
                spectrum[len / 2].im = imaginary;
            }
            let mut signal = vec![f32::NAN; len];
            plan.run(&spectrum, &mut signal).unwrap();
            signal
        };
        assert!(run(0.0) == run(1e30), "{plan}");
    }
}

/// 1024 columns in rows that are 1028 apart.
pub fn f64_4096_down_padded_columns(subject: &Subject) {
    let layout = Layout::strided([1028, 1]);
    let transform = Transform::fft([4096, 1024]).axes([0]).precision(Precision::F64);
    subject.check(&transform.input_layout(layout.clone()).output_layout(layout));
}

/// Its period is twice the prime 47.
pub fn inverse_dst_1_of_46(subject: &Subject) {
    subject.check(&batched(Kind::Idst(TrigType::I), 46));
}

/// Its period is 2·7·73.
pub fn dct_1_of_512_by_512_with_48_kib(subject: &Subject) {
    with_kib(subject, 48).check(&Transform::dct(TrigType::I, [512, 512]));
}

/// 488 rows.
pub fn real_16384_in_a_buffer_with_no_room_to_spare(subject: &Subject) {
    subject.check(&Transform::rfft([488, 16384]).axes([1]));
}

/// The sum of the input is far above the largest f16, but scaled it is 256.
pub fn f16_real_cube_stays_finite(subject: &Subject) {
    let cube = Transform::rfft([64, 64, 64]).norm(Norm::Ortho).precision(Precision::F16);
    let plan = subject.plan(&cube);
    let input: Vec<f16> = noise(plan.input_len()).into_iter().map(f16::from_f32).collect();
    let mut output = vec![Complex::new(f16::NAN, f16::NAN); plan.output_len()];
    plan.run(&input, &mut output).unwrap();
    assert!(output.iter().all(|bin| bin.re.is_finite() && bin.im.is_finite()));
    let sum: f64 = input.iter().map(|x| x.to_f64()).sum();
    assert_abs_diff_eq!(output[0].re.to_f64() * 512.0 / sum, 1.0, epsilon = error_bound(&plan));
}

/// They also run their plans at the same time.
pub fn five_threads_make_the_same_plan(subject: &Subject) {
    thread::scope(|scope| {
        for _ in 0..5 {
            scope.spawn(|| subject.check(&batched(Kind::Fft, 210)));
        }
    });
}

/// Nothing that is cached for one device may serve the other.
pub fn the_same_plan_on_a_second_device(subject: &Subject) {
    let second = prismfft::Device::open(subject.device().info().name()).unwrap();
    for subject in [subject, &Subject::thorough(second), subject] {
        subject.check(&batched(Kind::Fft, 210));
    }
}
