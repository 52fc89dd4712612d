// What the tests in C share. They run on the stand-in for ROCm, in tests/hip-standin.
#pragma once

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hip/hip_runtime_api.h>

// From the stand-in's control.cpp.
void standin_fail_after(long successes);
const char *standin_take_calls(void);
long standin_resources(void);

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), exit(1)))

// HIP, rocFFT and prismfft all give success the number 0.
#define OK(call) CHECK((call) == 0)

#define RUN(test) (test(), printf("test %s ... ok\n", #test))

static inline void *upload(const void *data, size_t bytes) {
    void *device;
    OK(hipMalloc(&device, bytes));
    OK(hipMemcpyHtoDAsync(device, (void *)data, bytes, NULL));
    OK(hipStreamSynchronize(NULL));
    return device;
}

// This does not wait for any stream but the default one.
static inline void download(void *data, void *device, size_t bytes) {
    OK(hipMemcpyDtoHAsync(data, device, bytes, NULL));
    OK(hipStreamSynchronize(NULL));
}

static inline double noise(void) { return 2.0 * rand() / RAND_MAX - 1; }

// Transforms by the definition, in place, the axis of `len` points that lie `stride` apart.
static inline void dft(double complex *data, size_t count, size_t len, size_t stride, int sign) {
    double complex *result = calloc(count, sizeof *result);
    for (size_t at = 0; at < count; at++) {
        const size_t bin = at / stride % len;
        for (size_t point = 0; point < len; point++) {
            const double angle = sign * 2 * acos(-1) * (bin * point % len) / len;
            result[at] += data[at - bin * stride + point * stride] * cexp(I * angle);
        }
    }
    memcpy(data, result, count * sizeof *data);
    free(result);
}
