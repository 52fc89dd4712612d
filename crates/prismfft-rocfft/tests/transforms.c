// Results: rocFFT's order of lengths, its defaults, and each kind of layout.

#include "cases.h"

static void complex_defaults_are_packed_fastest_first_and_unnormalised(void) {
    const Side cube = {{1, 6, 24}, 72};
    check_case((Case){FORWARD, SINGLE, 0, 0, {6, 4, 3}, 2, cube, cube});
    check_case((Case){INVERSE, DOUBLE, 1, 0, {37}, 3, {{1}, 37}, {{1}, 37}, .scale = 0.25});
}

static void real_defaults_halve_the_first_length(void) {
    const Side real = {{1, 10}, 30}, bins = {{1, 6}, 18};
    check_case((Case){REAL_FORWARD, SINGLE, 0, 0, {10, 3}, 2, real, bins});
    check_case((Case){REAL_INVERSE, DOUBLE, 0, TYPES, {10, 3}, 2, bins, real});
}

static void real_rows_are_padded_in_place(void) {
    check_case((Case){REAL_FORWARD, SINGLE, 1, 0, {9}, 3, {{1}, 10}, {{1}, 5}});
    const Side real = {{1, 10, 30}, 60, {4}}, bins = {{1, 5, 15}, 30, {2}};
    check_case((Case){REAL_INVERSE, SINGLE, 1, TYPES, {8, 3, 2}, 2, bins, real});
}

static void strides_distances_and_offsets_are_followed(void) {
    const Side spread = {{2, 17}, 100, {3}}, transposed = {{10, 2}, 1, {5}};
    check_case((Case){FORWARD, SINGLE, 0, EVERYTHING, {7, 5}, 2, spread, transposed});
    check_case((Case){REAL_FORWARD, SINGLE, 0, STRIDES, {12}, 3, {{3}, 36, {1}}, {{2}, 14}});
    check_case((Case){INVERSE, SINGLE, 0, DISTANCES, {5}, 3, {{1}, 9}, {{1}, 6}});
}

static void each_plane_has_its_own_offset(void) {
    const Side planar = {{1}, 15, {7, 2}, 1}, bins = {{1}, 8, {1, 4}, 1}, plain = {{1}, 15};
    check_case((Case){FORWARD, SINGLE, 1, TYPES, {15}, 2, planar, planar});
    check_case((Case){INVERSE, HALF, 0, TYPES, {15}, 2, planar, plain});
    check_case((Case){REAL_FORWARD, DOUBLE, 0, TYPES, {15}, 2, plain, bins});
}

static void half_precision_is_stored_as_such(void) {
    check_case((Case){REAL_FORWARD, HALF, 0, 0, {16}, 4, {{1}, 16}, {{1}, 9}});
}

int main(void) {
    OK(rocfft_setup());
    RUN(complex_defaults_are_packed_fastest_first_and_unnormalised);
    RUN(real_defaults_halve_the_first_length);
    RUN(real_rows_are_padded_in_place);
    RUN(strides_distances_and_offsets_are_followed);
    RUN(each_plane_has_its_own_offset);
    RUN(half_precision_is_stored_as_such);
    OK(rocfft_cleanup());
    CHECK(standin_resources() == 0);
}
