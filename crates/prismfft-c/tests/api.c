// libprismfft, on the interpreter and on the stand-in for ROCm.

#include <prismfft.h>

#include "check.h"

#define REFUSED(status, cause, call)                                                               \
    CHECK((call) == (status) && strstr(prismfft_last_error(), cause))
#define INVALID(cause, call) REFUSED(PRISMFFT_INVALID_ARGUMENT, cause, call)

enum { ROWS = 3, LEN = 20, COUNT = ROWS * LEN };

static prismfft_transform *rows_of(prismfft_kind kind, size_t len) {
    prismfft_transform *transform;
    OK(prismfft_transform_create(kind, 2, (size_t[]){ROWS, len}, &transform));
    OK(prismfft_transform_set_axes(transform, 1, (ptrdiff_t[]){-1}));
    return transform;
}

// The plan outlives both its device's handle and its description.
static prismfft_plan *plan_on(const char *name, prismfft_transform *transform) {
    prismfft_device *device;
    prismfft_plan *plan;
    OK(prismfft_device_open(name, &device));
    OK(prismfft_plan_create(device, transform, &plan));
    OK(prismfft_device_destroy(device));
    OK(prismfft_transform_destroy(transform));
    return plan;
}

static void devices_are_listed_and_opened(void) {
    size_t count, gpus = 0;
    const prismfft_device_info *info;
    OK(prismfft_device_count(&count));
    for (size_t index = 0; index < count; index++) {
        OK(prismfft_device_info_at(index, &info));
        gpus += info->is_gpu && strstr(info->description, "Stand-in");
    }
    CHECK(gpus == 4);
    INVALID("no device", prismfft_device_info_at(count, &info));

    prismfft_device *device;
    setenv("PRISMFFT_DEVICE", "cpu", 1);
    OK(prismfft_device_open(NULL, &device));
    OK(prismfft_device_get_info(device, &info));
    CHECK(strcmp(info->name, "cpu") == 0 && !info->is_gpu && info->has_f64);
    OK(prismfft_device_destroy(device));
    REFUSED(PRISMFFT_NO_DEVICE, "hip:9", prismfft_device_open("hip:9", &device));
    CHECK(device == NULL);
    INVALID("unknown device", prismfft_device_open("\xff", &device));
    CHECK(strchr(prismfft_version(), '.'));
}

static void planar_strided_f64_is_scaled_and_normalised(void) {
    prismfft_transform *transform = rows_of(PRISMFFT_IFFT, LEN);
    OK(prismfft_transform_set_precision(transform, PRISMFFT_F64));
    OK(prismfft_transform_set_norm(transform, PRISMFFT_NORM_ORTHO));
    OK(prismfft_transform_set_scale(transform, 3));
    OK(prismfft_transform_set_input_layout(transform, NULL, 0, 1));
    OK(prismfft_transform_set_output_layout(transform, (size_t[]){1, ROWS}, 2, 0));
    prismfft_plan *plan = plan_on("interpreter", transform);
    size_t input_len, output_len;
    const char *text;
    OK(prismfft_plan_input_len(plan, &input_len));
    OK(prismfft_plan_output_len(plan, &output_len));
    OK(prismfft_plan_print(plan, &text));
    CHECK(input_len == COUNT && output_len == COUNT + 2 && strstr(text, "f64 ifft of [3, 20]"));

    double re[COUNT], im[COUNT];
    double complex expected[COUNT], output[COUNT + 2] = {7, 7};
    for (int i = 0; i < COUNT; i++) expected[i] = (re[i] = noise()) + I * (im[i] = noise());
    dft(expected, COUNT, LEN, 1, +1);
    OK(prismfft_plan_run_planar(plan, re, im, sizeof re, output, NULL, sizeof output));
    for (int i = 0; i < COUNT; i++) {
        CHECK(cabs(output[2 + i / LEN + i % LEN * ROWS] - expected[i] * 3 / sqrt(LEN)) < 1e-13);
    }
    CHECK(output[0] == 7 && output[1] == 7);
    OK(prismfft_plan_destroy(plan));
}

static void half_precision_runs_in_place(void) {
    prismfft_transform *transform = rows_of(PRISMFFT_RFFT, LEN);
    OK(prismfft_transform_set_precision(transform, PRISMFFT_F16));
    OK(prismfft_transform_set_in_place(transform, 1));
    prismfft_plan *plan = plan_on("interpreter", transform);
    for (int repeat_pointer = 0; repeat_pointer < 2; repeat_pointer++) {
        _Float16 data[ROWS][LEN + 2] = {[2] = {5}};
        OK(prismfft_plan_run(plan, repeat_pointer ? data : NULL, sizeof data, data, sizeof data));
        for (int i = 0; i < LEN + 2; i++) CHECK(data[0][i] == 0 && data[2][i] == (i % 2 ? 0 : 5));
    }
    OK(prismfft_plan_destroy(plan));
}

// The first column of each matrix is known in closed form.
static void dcts_and_dsts_have_their_types(void) {
    const struct {
        prismfft_kind kind;
        int type, orthogonalize;
        double first;
    } cases[] = {
        {PRISMFFT_DCT, 2, 0, 2},
        {PRISMFFT_DCT, 2, 1, sqrt(2)},
        {PRISMFFT_DCT, 1, 0, 1},
        {PRISMFFT_IDCT, 3, 0, 2.0 / (2 * LEN)},
        {PRISMFFT_DST, 1, 0, 2 * sin(acos(-1) / (LEN + 1))},
        {PRISMFFT_IDST, 4, 0, 2 * sin(acos(-1) / (4 * LEN)) / (2 * LEN)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        prismfft_transform *transform = rows_of(cases[i].kind, LEN);
        OK(prismfft_transform_set_trig_type(transform, cases[i].type));
        OK(prismfft_transform_set_orthogonalize(transform, cases[i].orthogonalize));
        prismfft_plan *plan = plan_on("cpu", transform);
        float impulse[COUNT] = {1}, output[COUNT];
        OK(prismfft_plan_run(plan, impulse, sizeof impulse, output, sizeof output));
        CHECK(fabs(output[0] / cases[i].first - 1) < 1e-5);
        OK(prismfft_plan_destroy(plan));
    }
}

static void device_pointers_run_on_a_stream_with_scratch(void) {
    enum { LONG = 1 << 16 };
    static float re[ROWS][LONG] = {[1] = {2}}, im[ROWS][LONG] = {[1] = {3}};
    prismfft_transform *transform = rows_of(PRISMFFT_FFT, LONG);
    OK(prismfft_transform_set_in_place(transform, 1));
    OK(prismfft_transform_set_input_layout(transform, NULL, 0, 1));
    OK(prismfft_transform_set_output_layout(transform, NULL, 0, 1));
    prismfft_plan *plan = plan_on("hip:0", transform);
    size_t bytes;
    hipStream_t stream;
    void *real = upload(re, sizeof re), *imaginary = upload(im, sizeof im), *scratch;
    OK(prismfft_plan_scratch_bytes(plan, &bytes));
    OK(hipMalloc(&scratch, bytes));
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));

    INVALID("scratch", prismfft_plan_run_hip_planar(plan, 0, 0, real, imaginary, 0, 0, stream));
    OK(prismfft_plan_run_hip_planar(plan, 0, 0, real, imaginary, scratch, bytes, stream));
    download(re, real, sizeof re);
    CHECK(re[1][1] == 0);
    OK(prismfft_plan_destroy(plan));
    download(re, real, sizeof re);
    download(im, imaginary, sizeof im);
    for (int i = 0; i < LONG; i++) CHECK(hypot(re[1][i] - 2, im[1][i] - 3) < 1e-5 && re[0][i] == 0);

    plan = plan_on("hip:0", rows_of(PRISMFFT_DCT, LEN));
    OK(prismfft_plan_run_hip(plan, (float *)real + LONG, imaginary, NULL, 0, NULL));
    download(im, imaginary, sizeof im);
    CHECK(fabs(im[0][0] - 2 * 2 * LEN) < 1e-3);
    OK(prismfft_plan_destroy(plan));
    OK(hipStreamDestroy(stream) || hipFree(real) || hipFree(imaginary) || hipFree(scratch));
    CHECK(standin_resources() == 0);
}

static void bad_descriptions_are_refused(void) {
    prismfft_transform *transform = rows_of(PRISMFFT_FFT, 0), *made;
    prismfft_device *device;
    prismfft_plan *plan;
    size_t shape[] = {4};
    OK(prismfft_device_open("cpu", &device));
    INVALID("8 is no", prismfft_transform_create(8, 1, shape, &made));
    INVALID("shape", prismfft_transform_create(PRISMFFT_FFT, 1, NULL, &made));
    REFUSED(PRISMFFT_LIMIT, "rank", prismfft_transform_create(PRISMFFT_FFT, -1, shape, &made));
    INVALID("-1 is no", prismfft_transform_set_precision(transform, -1));
    INVALID("4 is no", prismfft_transform_set_norm(transform, 4));
    INVALID("5 is no", prismfft_transform_set_trig_type(transform, 5));
    INVALID("only a DCT", prismfft_transform_set_trig_type(transform, 1));
    INVALID("axes", prismfft_transform_set_axes(transform, 1, NULL));
    INVALID("length 0", prismfft_plan_create(device, transform, &plan));
    INVALID("device", prismfft_plan_create(NULL, transform, &plan));
    INVALID("transform", prismfft_plan_create(device, NULL, &plan));
    INVALID("result", prismfft_plan_create(device, transform, NULL));
    OK(prismfft_transform_destroy(transform) || prismfft_device_destroy(device));
}

static void bad_buffers_and_null_handles_are_refused(void) {
    prismfft_plan *plan = plan_on("cpu", rows_of(PRISMFFT_FFT, LEN));
    float complex in[COUNT + 1] = {0}, out[COUNT];
    const size_t bytes = sizeof out;
    INVALID("input is too short", prismfft_plan_run(plan, in, bytes - 1, out, bytes));
    INVALID("input is too short", prismfft_plan_run(plan, NULL, bytes, out, bytes));
    INVALID("output is too short", prismfft_plan_run(plan, in, bytes, NULL, bytes));
    INVALID("share", prismfft_plan_run(plan, in, bytes, in + 1, bytes));
    INVALID("multiple", prismfft_plan_run(plan, (char *)in + 1, bytes, out, bytes));
    INVALID("", prismfft_plan_run(plan, in, -1, out, bytes));
    INVALID("not planar", prismfft_plan_run_planar(plan, in, in, bytes, out, NULL, bytes));
    REFUSED(PRISMFFT_UNSUPPORTED, "hip", prismfft_plan_run_hip(plan, in, out, NULL, 0, NULL));

    size_t len;
    const char *text;
    const prismfft_device_info *info;
    INVALID("result", prismfft_plan_input_len(plan, NULL));
    INVALID("result", prismfft_device_count(NULL));
    INVALID("plan", prismfft_plan_scratch_bytes(NULL, &len));
    INVALID("plan", prismfft_plan_print(NULL, &text));
    INVALID("plan", prismfft_plan_run(NULL, in, bytes, out, bytes));
    INVALID("plan", prismfft_plan_run_hip(NULL, in, out, NULL, 0, NULL));
    INVALID("device", prismfft_device_get_info(NULL, &info));
    INVALID("transform", prismfft_transform_set_scale(NULL, 1));
    OK(prismfft_plan_destroy(NULL) || prismfft_transform_destroy(NULL));
    OK(prismfft_device_destroy(NULL) || prismfft_plan_destroy(plan));
    for (int status = PRISMFFT_OK; status <= PRISMFFT_INTERNAL; status++) {
        CHECK(strcmp(prismfft_status_message(status), prismfft_status_message(-1)) != 0);
    }
}

int main(void) {
    RUN(devices_are_listed_and_opened);
    RUN(planar_strided_f64_is_scaled_and_normalised);
    RUN(half_precision_runs_in_place);
    RUN(dcts_and_dsts_have_their_types);
    RUN(device_pointers_run_on_a_stream_with_scratch);
    RUN(bad_descriptions_are_refused);
    RUN(bad_buffers_and_null_handles_are_refused);
}
