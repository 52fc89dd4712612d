// A batch of 2-D arrays in bricks, and what their transform must be.
#pragma once

#include <stddef.h>

#include <rocfft/rocfft.h>

#include "check.h"

// The header of rocFFT 1.0.27 is older than this call.
enum { COMM_NONE, COMM_MPI };
rocfft_status rocfft_plan_description_set_comm(rocfft_plan_description, int type, void *handle);

enum { X = 10, Y = 7, BATCH = 2, COUNT = X * Y * BATCH, BINS = X / 2 + 1 };
static const size_t LENGTHS[] = {X, Y};

// Fastest first. No brick spans more than `COUNT` elements.
typedef struct {
    size_t lower[3], upper[3], strides[3];
    int device;
} Brick;

static double complex samples[COUNT], spectrum[COUNT];

static inline Brick rows(size_t first, size_t end, int device) {
    return (Brick){{0, first, 0}, {X, end, BATCH}, {1, X, X * (end - first)}, device};
}

// Each column is contiguous.
static inline Brick columns(size_t first, size_t end, int device) {
    return (Brick){{first, 0, 0}, {end, Y, BATCH}, {Y, 1, Y * (end - first)}, device};
}

// The same numbers on every rank.
static inline void make_samples(int is_real) {
    srand(1);
    for (int i = 0; i < COUNT; i++) samples[i] = noise(), samples[i] += is_real ? 0 : I * noise();
    memcpy(spectrum, samples, sizeof samples);
    dft(spectrum, COUNT, X, 1, -1);
    dft(spectrum, COUNT, Y, X, -1);
}

// The position in its brick of an element of the whole array, or -1.
static inline long position(const Brick *brick, size_t at) {
    const size_t index[] = {at % X, at / X % Y, at / (X * Y)};
    long position = 0;
    for (int axis = 0; axis < 3; axis++) {
        if (index[axis] < brick->lower[axis] || index[axis] >= brick->upper[axis]) return -1;
        position += (index[axis] - brick->lower[axis]) * brick->strides[axis];
    }
    return position;
}

// A buffer on the brick's device with its samples: `parts` floats for each, or none with 0.
static inline void *upload_brick(const Brick *brick, int parts) {
    float host[2 * COUNT] = {0};
    for (size_t at = 0; at < COUNT; at++) {
        const long to = position(brick, at);
        if (to >= 0 && parts > 0) host[parts * to] = creal(samples[at]);
        if (to >= 0 && parts > 1) host[parts * to + 1] = cimag(samples[at]);
    }
    OK(hipSetDevice(brick->device));
    return upload(host, sizeof host);
}

static inline void check_and_free(const Brick *brick, void *buffer) {
    float complex host[COUNT];
    OK(hipSetDevice(brick->device));
    download(host, buffer, sizeof host);
    for (size_t at = 0; at < COUNT; at++) {
        const long from = position(brick, at);
        CHECK(from < 0 || cabs(host[from] - spectrum[at]) < 1e-5);
    }
    OK(hipFree(buffer));
}

static inline void add_field(rocfft_plan_description description, int is_output,
                             const Brick *bricks, int count) {
    rocfft_field field;
    OK(rocfft_field_create(&field));
    for (const Brick *b = bricks; b < bricks + count; b++) {
        rocfft_brick brick;
        OK(rocfft_brick_create(&brick, b->lower, b->upper, b->strides, 3, b->device));
        OK(rocfft_field_add_brick(field, brick) || rocfft_brick_destroy(brick));
    }
    OK(is_output ? rocfft_plan_description_add_outfield(description, field)
                 : rocfft_plan_description_add_infield(description, field));
    OK(rocfft_field_destroy(field));
}

// A description with these fields. A count of 0 leaves a field out.
static inline rocfft_plan_description describe(const Brick *inputs, int input_count,
                                               const Brick *outputs, int output_count) {
    rocfft_plan_description description;
    OK(rocfft_plan_description_create(&description));
    if (input_count) add_field(description, 0, inputs, input_count);
    if (output_count) add_field(description, 1, outputs, output_count);
    return description;
}

// Plans a forward transform, and destroys the description.
static inline rocfft_status plan_forward(rocfft_plan *plan, rocfft_plan_description description,
                                         int in_place, int is_real) {
    const rocfft_status status = rocfft_plan_create(
        plan, in_place ? rocfft_placement_inplace : rocfft_placement_notinplace,
        is_real ? rocfft_transform_type_real_forward : rocfft_transform_type_complex_forward,
        rocfft_precision_single, 2, LENGTHS, BATCH, description);
    OK(rocfft_plan_description_destroy(description));
    return status;
}
