//! Properties of schedules that need no kernel to be run.

use prismfft_plan::numbers::smooth_numbers;
use prismfft_plan::{
    Choices, Convolution, ConvolutionGraphs, Error, Mode, Problem, Profile, Schedule, Slot, Target,
    Transform, TrigType, schedule,
};

fn plan(transform: &Transform, profile: Profile) -> Result<Schedule, Error> {
    schedule(&Problem::new(transform)?.graph, &Target::from(profile), &Choices::default())
}

/// About 512 MiB of transforms of one shape.
fn bulk(make: fn(Vec<usize>) -> Transform, shape: &[usize]) -> Transform {
    let batch = ((1 << 26) / shape.iter().product::<usize>()).max(1);
    make([&[batch], shape].concat()).axes(1..=shape.len() as isize)
}

/// The number of passes in the plan without wavefronts.
fn passes(transform: &Transform) -> usize {
    let (graph, target) = (Problem::new(transform).unwrap().graph, Profile::VulkanNvidia.into());
    let apart = Choices { wavefronts: Some(false), ..Choices::default() };
    schedule(&graph, &target, &apart).unwrap().passes.len()
}

#[test]
fn whatever_fits_on_chip_takes_one_pass() {
    for len in smooth_numbers(&[13, 11, 7, 5, 3, 2], 1, 16384) {
        assert_eq!(passes(&bulk(Transform::fft, &[len])), 1, "{len}");
    }
    for shape in [&[32, 32][..], &[64, 64], &[16, 16, 16], &[1009], &[4369]] {
        assert_eq!(passes(&bulk(Transform::fft, shape)), 1, "{shape:?}");
    }
}

#[test]
fn larger_transforms_take_two_passes() {
    for shape in [&[64, 64, 64][..], &[1080, 1920], &[44100], &[48000], &[1_000_000], &[1 << 23]] {
        assert_eq!(passes(&bulk(Transform::fft, shape)), 2, "{shape:?}");
    }
    assert_eq!(passes(&bulk(Transform::rfft, &[1 << 20])), 2);
}

#[test]
fn short_axes_of_a_dct_fill_one_tile_after_another() {
    assert_eq!(passes(&Transform::dct(TrigType::II, [2; 24])), 2);
    assert_eq!(passes(&Transform::dct(TrigType::II, [8; 8])), 2);
}

#[test]
fn real_columns_are_taken_at_least_a_sector_wide() {
    let columns = Transform::rfft([4096, 16384]).axes([0]);
    let first = plan(&columns, Profile::VulkanNvidia).unwrap().passes.remove(0);
    assert!(first.tiling.columns.iter().product::<usize>() >= 8, "{first}");
}

#[test]
fn interleaved_real_channels_cost_no_pass() {
    let blur = Convolution::real([1080, 1920, 3], [255, 255, 1]).mode(Mode::Same);
    let target = Target::from(Profile::VulkanNvidia);
    let graphs = ConvolutionGraphs::new(&blur, Some(&target), &Choices::default()).unwrap();
    assert_eq!(schedule(&graphs.signal, &target, &Choices::default()).unwrap().passes.len(), 3);
}

#[test]
fn the_longest_that_a_binding_holds_takes_three_and_no_scratch() {
    let schedule = plan(&Transform::fft([1 << 27]), Profile::VulkanNvidia).unwrap();
    assert_eq!(schedule.passes.len(), 3);
    assert!(schedule.footprints.iter().all(|(slot, _)| slot != Slot::SCRATCH));
}

#[test]
fn awkward_long_lengths_are_scheduled() {
    // A prime, a product of two large primes, a highly composite number and a power of 13.
    for len in [1_000_000_007, 32749 * 32719, 735_134_400, 13usize.pow(8)] {
        for transform in [Transform::fft([len]), Transform::irfft([len])] {
            let schedule = plan(&transform, Profile::HipNvidia).unwrap();
            assert!((3..=7).contains(&schedule.passes.len()), "{len}");
        }
    }
}

#[test]
fn what_no_buffer_holds_is_refused_with_both_numbers() {
    let refusal = plan(&Transform::fft([1 << 26]), Profile::WebGpu).unwrap_err();
    assert!(matches!(refusal, Error::Limit { needed: 0x2000_0000, available: 0x1000_0000, .. }));
}
