// One execution info for several devices. The stand-in ends the process if a kernel meets another
// device's memory, and refuses another device's stream.

#include "long.h"

enum { DEVICES = 2 };

static void each_device_keeps_its_own_work_buffer_and_stream(void) {
    rocfft_plan plans[DEVICES];
    hipStream_t streams[DEVICES];
    void *data[DEVICES], *work[DEVICES];
    rocfft_execution_info info;
    OK(rocfft_execution_info_create(&info));
    for (int i = 0; i < DEVICES; i++) {
        size_t bytes;
        OK(hipSetDevice(i) || create_plan(&LONG_CASE, &plans[i]));
        OK(rocfft_plan_get_work_buffer_size(plans[i], &bytes) || hipMalloc(&work[i], bytes));
        OK(rocfft_execution_info_set_work_buffer(info, work[i], bytes));
        OK(hipStreamCreateWithFlags(&streams[i], hipStreamNonBlocking));
        data[i] = impulse();
    }
    // A stream belongs to its own device, whichever is current.
    for (int i = 0; i < DEVICES; i++) OK(rocfft_execution_info_set_stream(info, streams[i]));

    settle();
    standin_take_calls();
    for (int i = 0; i < DEVICES; i++) OK(rocfft_execute(plans[i], &data[i], NULL, info));
    CHECK(!strstr(standin_take_calls(), "Malloc"));
    for (int i = 0; i < DEVICES; i++) {
        OK(hipSetDevice(i));
        CHECK(!is_flat(data[i]) && hipStreamSynchronize(streams[i]) == 0 && is_flat(data[i]));
        OK(rocfft_plan_destroy(plans[i]) || hipStreamDestroy(streams[i]));
        OK(hipFree(work[i]) || hipFree(data[i]));
    }
    OK(rocfft_execution_info_destroy(info));
}

static void a_plan_needs_and_uses_no_work_buffer_of_another_device(void) {
    rocfft_plan plan;
    rocfft_execution_info info;
    size_t bytes;
    void *elsewhere;
    OK(hipSetDevice(0) || create_plan(&LONG_CASE, &plan) || rocfft_execution_info_create(&info));
    void *data = impulse();
    OK(hipSetDevice(1) || rocfft_plan_get_work_buffer_size(plan, &bytes));
    CHECK(bytes == 0);
    OK(hipMalloc(&elsewhere, 16) || rocfft_execution_info_set_work_buffer(info, elsewhere, 16));
    OK(hipSetDevice(0) || rocfft_execute(plan, &data, NULL, info));
    CHECK(is_flat(data));
    OK(rocfft_plan_destroy(plan) || rocfft_execution_info_destroy(info));
    OK(hipFree(elsewhere) || hipFree(data));
}

int main(void) {
    OK(rocfft_setup());
    RUN(each_device_keeps_its_own_work_buffer_and_stream);
    RUN(a_plan_needs_and_uses_no_work_buffer_of_another_device);
    OK(rocfft_cleanup());
    CHECK(standin_resources() == 0);
}
