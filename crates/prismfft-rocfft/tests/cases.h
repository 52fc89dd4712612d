// Runs a transform through rocFFT's interface, and checks it against the definition.
#pragma once

// The header of ROCm 6.1 declares the calls for its cache only with this.
#define ROCFFT_RUNTIME_COMPILE

#include <stddef.h> // In C, rocfft.h does not include this itself.

#include <rocfft/rocfft.h>

#include "check.h"

// Where a test puts its elements. The library is told only what `told` says.
typedef struct {
    size_t strides[3], distance, offsets[2];
    int planar;
} Side;

enum { TYPES = 1, STRIDES = 2, DISTANCES = 4, EVERYTHING = 7 };

typedef struct {
    rocfft_transform_type type;
    rocfft_precision precision;
    int in_place, told;
    size_t lengths[3], batch;
    Side input, output;
    double scale;
} Case;

#define FORWARD rocfft_transform_type_complex_forward
#define INVERSE rocfft_transform_type_complex_inverse
#define REAL_FORWARD rocfft_transform_type_real_forward
#define REAL_INVERSE rocfft_transform_type_real_inverse
#define SINGLE rocfft_precision_single
#define DOUBLE rocfft_precision_double
#define HALF rocfft_precision_half

// Each plane has this many bytes. All of them but the elements hold FILLER.
enum { PLANE_BYTES = 1 << 16, FILLER = 0x55 };
typedef unsigned char Planes[2][PLANE_BYTES];

static inline size_t dimensions_of(const Case *c) { return 1 + !!c->lengths[1] + !!c->lengths[2]; }

static inline size_t count_of(const Case *c) {
    size_t count = c->batch;
    for (size_t axis = 0; axis < dimensions_of(c); axis++) count *= c->lengths[axis];
    return count;
}

static inline int is_real(const Case *c, const Side *side) {
    return c->type == (side == &c->input ? REAL_FORWARD : REAL_INVERSE);
}

static inline rocfft_array_type array_type(const Case *c, const Side *side) {
    if (is_real(c, side)) return rocfft_array_type_real;
    if (c->type == FORWARD || c->type == INVERSE) {
        return side->planar ? rocfft_array_type_complex_planar
                            : rocfft_array_type_complex_interleaved;
    }
    return side->planar ? rocfft_array_type_hermitian_planar
                        : rocfft_array_type_hermitian_interleaved;
}

static inline rocfft_status create_plan(const Case *c, rocfft_plan *plan) {
    const Side *in = &c->input, *out = &c->output;
    const size_t dimensions = dimensions_of(c);
    const int strides = c->told & STRIDES, distances = c->told & DISTANCES;
    rocfft_plan_description description = NULL;
    if (c->told || c->scale) OK(rocfft_plan_description_create(&description));
    if (c->scale) OK(rocfft_plan_description_set_scale_factor(description, c->scale));
    if (c->told) {
        OK(rocfft_plan_description_set_data_layout(
            description, c->told & TYPES ? array_type(c, in) : rocfft_array_type_unset,
            c->told & TYPES ? array_type(c, out) : rocfft_array_type_unset, in->offsets,
            out->offsets, dimensions, strides ? in->strides : NULL, distances ? in->distance : 0,
            dimensions, strides ? out->strides : NULL, distances ? out->distance : 0));
    }
    const rocfft_status status = rocfft_plan_create(
        plan, c->in_place ? rocfft_placement_inplace : rocfft_placement_notinplace, c->type,
        c->precision, dimensions, c->lengths, c->batch, description);
    OK(rocfft_plan_description_destroy(description));
    return status;
}

// Where an element of the packed, whole array lies after the offset, or -1 for a redundant bin.
static inline long position(const Case *c, const Side *side, size_t index) {
    const int halved = (c->type == REAL_FORWARD || c->type == REAL_INVERSE) && !is_real(c, side);
    if (halved && index % c->lengths[0] > c->lengths[0] / 2) return -1;
    size_t at = 0;
    for (size_t axis = 0; axis < dimensions_of(c); index /= c->lengths[axis++]) {
        at += index % c->lengths[axis] * side->strides[axis];
    }
    return at + index * side->distance;
}

static inline size_t number_bytes(const Case *c) {
    return c->precision == DOUBLE ? 8 : c->precision == SINGLE ? 4 : 2;
}

static inline void *number(const Case *c, const Side *side, Planes planes, size_t at, int part) {
    if (side->planar) return planes[part] + (side->offsets[part] + at) * number_bytes(c);
    const size_t parts = is_real(c, side) ? 1 : 2;
    return planes[0] + ((side->offsets[0] + at) * parts + part) * number_bytes(c);
}

static inline void put(const Case *c, void *to, double value) {
    if (c->precision == DOUBLE) *(double *)to = value;
    if (c->precision == SINGLE) *(float *)to = value;
    if (c->precision == HALF) *(_Float16 *)to = value;
}

static inline double get(const Case *c, const void *from) {
    if (c->precision == HALF) return *(const _Float16 *)from;
    return c->precision == DOUBLE ? *(const double *)from : *(const float *)from;
}

static inline void transform(const Case *c, double complex *data, int sign) {
    for (size_t axis = 0, stride = 1; axis < dimensions_of(c); stride *= c->lengths[axis++]) {
        dft(data, count_of(c), c->lengths[axis], stride, sign);
    }
}

// Runs the plan with `info`, and expects `gain` times the transform.
static inline void check_run(const Case *c, rocfft_plan plan, rocfft_execution_info info,
                             double gain) {
    static _Alignas(16) Planes input, after, output;
    const size_t count = count_of(c);
    double complex *data = malloc(count * sizeof *data);
    const int complex_data = c->type == FORWARD || c->type == INVERSE;
    for (size_t i = 0; i < count; i++) data[i] = noise() + (complex_data ? I * noise() : 0);
    if (c->type == REAL_INVERSE) transform(c, data, -1);
    memset(input, FILLER, sizeof input);
    memset(output, FILLER, sizeof output);
    for (size_t i = 0; i < count; i++) {
        const long at = position(c, &c->input, i);
        for (int part = 0; at >= 0 && part < 2 - is_real(c, &c->input); part++) {
            put(c, number(c, &c->input, input, at, part), part ? cimag(data[i]) : creal(data[i]));
        }
    }
    transform(c, data, c->type == FORWARD || c->type == REAL_FORWARD ? -1 : +1);

    void *in[2], *out[2];
    for (int plane = 0; plane < 2; plane++) {
        in[plane] = upload(input[plane], PLANE_BYTES);
        out[plane] = upload(output[plane], PLANE_BYTES);
    }
    OK(rocfft_execute(plan, in, c->in_place ? NULL : out, info));
    for (int plane = 0; plane < 2; plane++) {
        download(after[plane], in[plane], PLANE_BYTES);
        download(output[plane], c->in_place ? in[plane] : out[plane], PLANE_BYTES);
        OK(hipFree(in[plane]) || hipFree(out[plane]));
    }

    double error = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        const long at = position(c, &c->output, i);
        const double complex expected = data[i] * gain * (c->scale ? c->scale : 1);
        for (int part = 0; at >= 0 && part < 2 - is_real(c, &c->output); part++) {
            void *found = number(c, &c->output, output, at, part);
            const double value = part ? cimag(expected) : creal(expected);
            error += pow(get(c, found) - value, 2), size += pow(value, 2);
            memset(found, FILLER, number_bytes(c));
        }
    }
    const double bound = c->precision == DOUBLE ? 4e-15 : c->precision == SINGLE ? 4e-7 : 1e-3;
    CHECK(sqrt(error / size) < bound);
    if (!c->in_place) {
        CHECK(memcmp(input, after, sizeof input) == 0);
        for (size_t i = 0; i < sizeof output; i++) CHECK(((unsigned char *)output)[i] == FILLER);
    }
    free(data);
}

static inline void check_case(Case c) {
    rocfft_plan plan;
    OK(create_plan(&c, &plan));
    check_run(&c, plan, NULL, 1);
    OK(rocfft_plan_destroy(plan));
}

// Waits until every plan is compiled and has its tables, as serialising the cache does.
static inline void settle(void) {
    void *cache;
    size_t len;
    OK(rocfft_cache_serialize(&cache, &len) || rocfft_cache_buffer_free(cache));
}
