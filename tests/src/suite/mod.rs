//! The tests that every backend must pass. Each takes the [`Subject`](crate::Subject) to run on.

pub mod algorithms;
pub mod batches;
pub mod hard_cases;
pub mod layouts;
pub mod lengths;
pub mod sharing;
pub mod wavefronts;

use prismfft::{Complex32, Plan};
use prismfft_plan::Problem;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// Declares the whole suite as tests of one [`Subject`](crate::Subject).
///
/// The argument is the path of a function that makes it, starting from `crate`.
#[macro_export]
macro_rules! transform_tests {
    ($subject:path) => {
        $crate::transform_tests!($subject; lengths:
            short_lengths_of_every_kind
            smooth_lengths
            both_sides_of_every_boundary
            large_primes
            powers_of_two_have_accurate_twiddles
        );
        $crate::transform_tests!($subject; algorithms:
            every_algorithm_once
            rader
            bluestein
            bluestein_over_several_passes
            several_passes
            short_axes_of_cosines_and_sines
            rows_are_independent_and_repeatable
        );
        $crate::transform_tests!($subject; layouts:
            random_descriptions
            random_descriptions_on_a_small_device
            every_norm
            offsets_planes_transposes_and_frames
            f16_with_and_without_a_16_bit_type
        );
        $crate::transform_tests!($subject; batches:
            an_empty_batch_does_nothing
            more_than_65535_workgroups
            a_batch_larger_than_a_binding
            one_transform_larger_than_a_binding
            a_shortened_batch_leaves_the_rest_alone
            a_cap_on_scratch_splits_the_batch
            the_inverse_plan_undoes_the_plan
        );
        $crate::transform_tests!($subject; sharing:
            lengths_with_a_large_prime_factor_share_kernels_in_every_kind
            long_clips_share_kernels
            constant_rows_on_shared_kernels
            extents_that_are_not_transformed_share_kernels
            padding_and_cropping_share_kernels
            any_layout_shares_kernels_between_batches
            random_descriptions_on_shared_kernels
            a_shared_plan_takes_host_slices_a_shorter_batch_and_a_cap_on_scratch
            the_real_bins_of_a_shared_transform_are_exactly_real
        );
        $crate::transform_tests!($subject; wavefronts:
            batches_planes_and_rings
            random_descriptions_in_wavefronts
            pipelines_in_wavefronts
            a_ring_serves_any_batch_and_any_cap_on_scratch
        );
        $crate::transform_tests!($subject; hard_cases:
            inverse_606_by_606
            f64_3146
            length_4369_with_256_threads
            millions_of_points_with_32_kib
            real_4096_with_16_and_32_kib
            batched_f64_1_by_11
            the_stride_of_an_axis_of_length_1_is_ignored
            in_place_complex_to_real_512_by_510
            complex_to_real_2_by_2_keeps_its_input
            imaginary_parts_of_real_bins_have_no_effect
            f64_4096_down_padded_columns
            inverse_dst_1_of_46
            dct_1_of_512_by_512_with_48_kib
            real_16384_in_a_buffer_with_no_room_to_spare
            f16_real_cube_stays_finite
            five_threads_make_the_same_plan
            the_same_plan_on_a_second_device
        );
    };
    ($subject:path; $module:ident: $($test:ident)*) => {
        mod $module {
            $(
                #[test]
                fn $test() {
                    $crate::suite::$module::$test(&$subject());
                }
            )*
        }
    };
}

/// The same numbers in [0, 1) each time.
fn noise(len: usize) -> Vec<f32> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    (0..len).map(|_| random.random()).collect()
}

fn complex_noise(len: usize) -> Vec<Complex32> {
    bytemuck::pod_collect_to_vec(&noise(2 * len))
}

/// The relative L2 distance between two real arrays.
fn distance(actual: &[f32], expected: &[f32]) -> f64 {
    let widen = |numbers: &[f32]| numbers.iter().map(|&x| f64::from(x).into()).collect::<Vec<_>>();
    prismfft_cpu::relative_error(&widen(actual), &widen(expected))
}

/// The bound on the error of one run of a plan.
fn error_bound(plan: &Plan) -> f64 {
    prismfft_cpu::error_bound(&Problem::new(plan.transform()).expect("it was planned"))
}
