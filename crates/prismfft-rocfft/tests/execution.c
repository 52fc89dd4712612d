// Work buffers, streams, devices, and the status for each mistake.

#include <unistd.h>

#include "long.h"

static const Case SHORT_CASE = {FORWARD, SINGLE, 0, 0, {8}, 2, {{1}, 8}, {{1}, 8}};

static void a_missing_work_buffer_is_allocated_and_freed(void) {
    rocfft_plan plan;
    OK(create_plan(&LONG_CASE, &plan));
    void *data = impulse();
    settle();
    const long before = standin_resources();
    OK(rocfft_execute(plan, &data, NULL, NULL));
    CHECK(standin_resources() == before && is_flat(data));
    OK(rocfft_plan_destroy(plan) || hipFree(data));
}

static void with_a_work_buffer_kernels_are_only_enqueued_on_the_stream(void) {
    rocfft_plan plan;
    rocfft_execution_info info;
    hipStream_t stream;
    size_t bytes;
    void *data = impulse(), *work;
    OK(create_plan(&LONG_CASE, &plan));
    OK(rocfft_plan_get_work_buffer_size(plan, &bytes));
    OK(hipMalloc(&work, bytes) || hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    OK(rocfft_execution_info_create(&info) || rocfft_execution_info_set_stream(info, stream));

    CHECK(rocfft_execution_info_set_work_buffer(info, 0, 1) == rocfft_status_invalid_work_buffer);
    OK(rocfft_execution_info_set_work_buffer(info, work, bytes - 1));
    CHECK(rocfft_execute(plan, &data, NULL, info) == rocfft_status_invalid_work_buffer);
    // No bytes remove it.
    void *other = impulse();
    OK(rocfft_execution_info_set_work_buffer(info, 0, 0) || rocfft_execute(plan, &other, 0, info));
    CHECK(is_flat(other) && hipFree(other) == 0);

    OK(rocfft_execution_info_set_work_buffer(info, work, bytes));
    standin_take_calls();
    OK(rocfft_execute(plan, &data, NULL, info));
    const char *calls = standin_take_calls();
    CHECK(!strstr(calls, "Malloc") && !strstr(calls, "Synchronize") && !is_flat(data));
    // A program may destroy both while their work is pending.
    OK(rocfft_execution_info_destroy(info) || rocfft_plan_destroy(plan));
    CHECK(is_flat(data));
    OK(hipStreamDestroy(stream) || hipFree(work) || hipFree(data));
}

// The stand-in ends the process if a kernel meets another device's memory.
static void a_plan_belongs_to_the_device_that_was_current(void) {
    OK(hipSetDevice(1));
    check_case(SHORT_CASE);
    OK(hipSetDevice(0));
    check_case(SHORT_CASE);
}

static void a_plan_outlives_cleanup_and_prints_itself(void) {
    rocfft_plan plan;
    OK(create_plan(&SHORT_CASE, &plan) || rocfft_cleanup());
    check_run(&SHORT_CASE, plan, NULL, 1);

    char text[200] = "";
    int ends[2], original = dup(STDOUT_FILENO);
    CHECK(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
    OK(rocfft_plan_get_print(plan));
    CHECK(dup2(original, STDOUT_FILENO) >= 0 && read(ends[0], text, sizeof text - 1) > 0);
    CHECK(strstr(text, "f32 fft of [2, 8]"));
    OK(rocfft_plan_destroy(plan) || rocfft_setup());
}

static void the_version_fits_the_30_characters_that_the_header_asks_for(void) {
    char version[30];
    int major, minor, patch;
    OK(rocfft_get_version_string(version, sizeof version));
    CHECK(sscanf(version, "%d.%d.%d.", &major, &minor, &patch) == 3 && strstr(version, "prismfft"));
    CHECK(rocfft_get_version_string(version, strlen(version)) == rocfft_status_invalid_arg_value);
    CHECK(rocfft_get_version_string(NULL, 30) == rocfft_status_failure);
}

#define REFUSED(status, ...)                                                                       \
    CHECK(create_plan(&(Case){__VA_ARGS__}, &plan) == rocfft_status_##status && plan == NULL)

static void bad_plans_get_their_status(void) {
    rocfft_plan plan;
    const Side plain = {{1}, 8}, planar = {{1}, 8, {0}, 1};
    REFUSED(invalid_arg_value, 4, SINGLE, 0, 0, {8}, 1);
    REFUSED(invalid_arg_value, FORWARD, 3, 0, 0, {8}, 1);
    REFUSED(invalid_dimensions, FORWARD, SINGLE, 0, 0, {0}, 1);
    REFUSED(failure, FORWARD, SINGLE, 0, 0, {-1, -1, -1}, -1);
    REFUSED(invalid_array_type, FORWARD, SINGLE, 1, TYPES, {8}, 1, plain, planar);
    REFUSED(invalid_array_type, REAL_FORWARD, SINGLE, 1, TYPES, {8}, 1, plain, planar);
    REFUSED(invalid_strides, FORWARD, SINGLE, 0, EVERYTHING, {8}, 2, plain, {{1}, 7});
    REFUSED(invalid_strides, FORWARD, SINGLE, 1, STRIDES, {8}, 1, plain, {{2}});
    REFUSED(invalid_offset, FORWARD, SINGLE, 1, TYPES, {8}, 1, plain, {{1}, 8, {1}});

    size_t lengths[] = {2, 2, 2, 2};
    rocfft_plan_description d;
    const rocfft_array_type real = rocfft_array_type_real, unset = rocfft_array_type_unset;
    CHECK(rocfft_plan_create(&plan, 0, 0, 0, 0, lengths, 1, 0) == rocfft_status_invalid_dimensions);
    CHECK(rocfft_plan_create(&plan, 0, 0, 0, 4, lengths, 1, 0) == rocfft_status_invalid_dimensions);
    OK(rocfft_plan_description_create(&d));
    OK(rocfft_plan_description_set_data_layout(d, real, unset, 0, 0, 0, 0, 0, 0, 0, 0));
    CHECK(rocfft_plan_create(&plan, 1, 0, 0, 1, lengths, 1, d) == rocfft_status_invalid_array_type);
    OK(rocfft_plan_description_set_data_layout(d, unset, unset, 0, 0, 1, lengths, 0, 0, 0, 0));
    CHECK(rocfft_plan_create(&plan, 1, 0, 0, 2, lengths, 1, d) == rocfft_status_invalid_strides);
    CHECK(rocfft_plan_description_set_scale_factor(d, NAN) == rocfft_status_invalid_arg_value);
    OK(rocfft_plan_description_destroy(d));
}

#define INVALID(call) CHECK((call) == rocfft_status_invalid_arg_value)

static void null_pointers_get_a_status(void) {
    rocfft_plan plan;
    size_t bytes, lengths[] = {8};
    void *data = impulse(), *none = NULL;
    INVALID(rocfft_plan_create(NULL, 0, 0, 0, 1, lengths, 1, NULL));
    INVALID(rocfft_plan_create(&plan, 0, 0, 0, 1, NULL, 1, NULL));
    OK(create_plan(&SHORT_CASE, &plan));
    INVALID(rocfft_execute(NULL, &data, &data, NULL));
    INVALID(rocfft_execute(plan, NULL, &data, NULL));
    INVALID(rocfft_execute(plan, &data, NULL, NULL));
    INVALID(rocfft_execute(plan, &data, &none, NULL));
    INVALID(rocfft_execute(plan, &data, &data, NULL));
    INVALID(rocfft_plan_get_work_buffer_size(NULL, &bytes));
    INVALID(rocfft_plan_get_work_buffer_size(plan, NULL));
    INVALID(rocfft_plan_get_print(NULL));
    INVALID(rocfft_plan_description_create(NULL));
    INVALID(rocfft_plan_description_set_scale_factor(NULL, 1));
    INVALID(rocfft_execution_info_create(NULL));
    INVALID(rocfft_execution_info_set_stream(NULL, NULL));
    OK(rocfft_plan_destroy(NULL) || rocfft_execution_info_destroy(NULL));
    OK(rocfft_plan_destroy(plan) || hipFree(data));
}

int main(void) {
    OK(rocfft_setup());
    RUN(a_missing_work_buffer_is_allocated_and_freed);
    RUN(with_a_work_buffer_kernels_are_only_enqueued_on_the_stream);
    RUN(a_plan_belongs_to_the_device_that_was_current);
    RUN(a_plan_outlives_cleanup_and_prints_itself);
    RUN(the_version_fits_the_30_characters_that_the_header_asks_for);
    RUN(bad_plans_get_their_status);
    RUN(null_pointers_get_a_status);
    OK(rocfft_cleanup());
    CHECK(standin_resources() == 0);
}
