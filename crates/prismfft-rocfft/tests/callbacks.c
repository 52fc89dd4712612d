// Callbacks. The stand-in's kernels run on the CPU, so a device function is an ordinary one.

#include "cases.h"

enum { LONG = 1 << 17 };

// How often each offset was loaded and stored.
static int loads[LONG + 2], stores[LONG + 2];

// Loads double their element, and stores triple it.
#define CALLBACKS(name, T, scaled)                                                                 \
    static T load_##name(T *data, size_t offset, void *counts, void *shared) {                     \
        const T x = data[offset];                                                                  \
        const int gain = 2;                                                                        \
        return ((int *)counts)[offset]++, scaled;                                                  \
    }                                                                                              \
    static void store_##name(T *data, size_t offset, T x, void *counts, void *shared) {            \
        const int gain = 3;                                                                        \
        ((int *)counts)[offset]++, data[offset] = scaled;                                          \
    }
#define BOTH_CALLBACKS(name, T)                                                                    \
    typedef struct {                                                                               \
        T x, y;                                                                                    \
    } name##_pair;                                                                                 \
    CALLBACKS(real_##name, T, gain * x)                                                            \
    CALLBACKS(complex_##name, name##_pair, ((name##_pair){gain * x.x, gain * x.y}))
BOTH_CALLBACKS(f32, float)
BOTH_CALLBACKS(f64, double)
BOTH_CALLBACKS(f16, _Float16)

// By precision, and then complex or real.
static void *LOADS[3][2] = {{load_complex_f32, load_real_f32},
                            {load_complex_f64, load_real_f64},
                            {load_complex_f16, load_real_f16}};
static void *STORES[3][2] = {{store_complex_f32, store_real_f32},
                             {store_complex_f64, store_real_f64},
                             {store_complex_f16, store_real_f16}};

static rocfft_execution_info with_callbacks(const Case *c) {
    rocfft_execution_info info;
    void **load = &LOADS[c->precision][is_real(c, &c->input)];
    void **store = &STORES[c->precision][is_real(c, &c->output)];
    OK(rocfft_execution_info_create(&info));
    OK(rocfft_execution_info_set_load_callback(info, load, (void *[]){loads}, 0));
    OK(rocfft_execution_info_set_store_callback(info, store, (void *[]){stores}, 0));
    return info;
}

// Checks that each element was counted `times` and nothing else was, and clears the counts.
static void check_counts(const Case *c, const Side *side, int *counts, int times) {
    for (size_t i = 0; i < count_of(c); i++) {
        if (position(c, side, i) >= 0) counts[position(c, side, i)] -= times;
    }
    for (size_t i = 0; i < LONG + 2; i++) CHECK(counts[i] == 0);
}

static void check_callbacks(Case c) {
    rocfft_plan plan;
    rocfft_execution_info info = with_callbacks(&c);
    OK(create_plan(&c, &plan));
    check_run(&c, plan, info, 2 * 3);
    check_counts(&c, &c.input, loads, 1);
    check_counts(&c, &c.output, stores, 1);
    OK(rocfft_plan_destroy(plan) || rocfft_execution_info_destroy(info));
}

static void each_element_is_loaded_and_stored_once_at_its_offset(void) {
    const Side spread = {{2, 17}, 100, {3}}, transposed = {{10, 2}, 1, {5}};
    check_callbacks((Case){FORWARD, SINGLE, 0, EVERYTHING, {7, 5}, 2, spread, transposed, 0.5});
    check_callbacks((Case){INVERSE, DOUBLE, 1, 0, {37}, 3, {{1}, 37}, {{1}, 37}});
    check_callbacks((Case){REAL_FORWARD, SINGLE, 1, 0, {9}, 3, {{1}, 10}, {{1}, 5}});
    check_callbacks((Case){REAL_FORWARD, HALF, 0, 0, {16}, 4, {{1}, 16}, {{1}, 9}});
    const Side real = {{1, 10, 30}, 60, {4}}, bins = {{1, 5, 15}, 30, {2}};
    check_callbacks((Case){REAL_INVERSE, SINGLE, 1, TYPES, {8, 3, 2}, 2, bins, real});
}

// The work buffer is as large as the plan said before it knew of callbacks.
static void that_also_holds_over_several_passes(void) {
    static float data[LONG + 2] = {1};
    const Case c = {REAL_INVERSE, SINGLE, 1, 0, {LONG}, 1, {{1}}, {{1}}};
    rocfft_plan plan;
    rocfft_execution_info info = with_callbacks(&c);
    size_t bytes;
    void *device = upload(data, sizeof data), *work;
    OK(create_plan(&c, &plan) || rocfft_plan_get_work_buffer_size(plan, &bytes));
    OK(hipMalloc(&work, bytes) || rocfft_execution_info_set_work_buffer(info, work, bytes));
    OK(rocfft_execute(plan, &device, NULL, info));
    download(data, device, sizeof data);
    for (size_t i = 0; i < LONG; i++) CHECK(fabs(data[i] - 2 * 3) < 1e-5);
    check_counts(&c, &c.input, loads, 1);
    check_counts(&c, &c.output, stores, 1);
    OK(rocfft_plan_destroy(plan) || rocfft_execution_info_destroy(info));
    OK(hipFree(device) || hipFree(work));
}

static void kernels_compile_at_first_use_and_callbacks_can_be_cleared(void) {
    const Case c = {FORWARD, SINGLE, 0, 0, {8}, 2, {{1}, 8}, {{1}, 8}};
    rocfft_plan plan;
    rocfft_execution_info info = with_callbacks(&c);
    OK(create_plan(&c, &plan));
    OK(rocfft_execution_info_set_load_callback(info, NULL, NULL, 0));
    settle();
    standin_take_calls();
    check_run(&c, plan, info, 3);
    CHECK(strstr(standin_take_calls(), "hiprtcCompileProgram"));

    OK(rocfft_execution_info_set_load_callback(info, LOADS[SINGLE], (void *[]){loads}, 0));
    OK(rocfft_execution_info_set_store_callback(info, (void *[]){NULL}, NULL, 0));
    check_run(&c, plan, info, 2);
    OK(rocfft_execution_info_set_load_callback(info, NULL, NULL, 0));
    check_run(&c, plan, info, 1);
    CHECK(!strstr(standin_take_calls(), "hiprtcCompileProgram"));
    check_counts(&c, &c.input, loads, 1);
    check_counts(&c, &c.output, stores, 1);
    OK(rocfft_plan_destroy(plan) || rocfft_execution_info_destroy(info));
}

static void planar_data_and_shared_memory_are_refused(void) {
    const Case c = {FORWARD, SINGLE, 0, TYPES, {8}, 2, {{1}, 8}, {{1}, 8, {0}, 1}};
    rocfft_plan plan;
    rocfft_execution_info info = with_callbacks(&c);
    void *buffers[3];
    for (int i = 0; i < 3; i++) OK(hipMalloc(&buffers[i], 128));
    OK(create_plan(&c, &plan));
    CHECK(rocfft_execute(plan, buffers, buffers + 1, info) == rocfft_status_failure);
    CHECK(rocfft_execution_info_set_load_callback(info, LOADS[SINGLE], NULL, 16) ==
          rocfft_status_invalid_arg_value);
    for (int i = 0; i < 3; i++) OK(hipFree(buffers[i]));
    OK(rocfft_plan_destroy(plan) || rocfft_execution_info_destroy(info));
}

// ROCm 10.1 added these, so the header that the tests use lacks them.
typedef rocfft_status SetSpirv(rocfft_plan_description, const char *, const void *, size_t, size_t);
typedef rocfft_status SetData(rocfft_execution_info, void **, size_t);
SetSpirv rocfft_plan_description_set_load_callback, rocfft_plan_description_set_store_callback;
SetData rocfft_execution_info_set_load_callback_data, rocfft_execution_info_set_store_callback_data;

static void check_spirv(SetSpirv *set, SetData *set_data) {
    const Case c = {FORWARD, SINGLE, 0, 0, {8}, 2, {{1}, 8}, {{1}, 8}};
    const unsigned code[] = {0x07230203};
    rocfft_plan plan;
    rocfft_plan_description d;
    rocfft_execution_info info;
    OK(rocfft_plan_description_create(&d) || rocfft_execution_info_create(&info));
    CHECK(set(NULL, "f", code, sizeof code, 0) == rocfft_status_invalid_arg_value);
    CHECK(set(d, "f", code, sizeof code, 0) == rocfft_status_failure);
    CHECK(rocfft_plan_create(&plan, 1, 0, 0, 1, c.lengths, 2, d) == rocfft_status_failure);
    OK(set(d, NULL, NULL, 0, 0) || rocfft_plan_create(&plan, 1, 0, 0, 1, c.lengths, 2, d));

    CHECK(set_data(NULL, NULL, 0) == rocfft_status_invalid_arg_value);
    CHECK(set_data(info, NULL, 1) == rocfft_status_invalid_arg_value);
    OK(set_data(info, NULL, 0) || set_data(info, (void *[]){loads}, 1));
    check_run(&c, plan, info, 1);
    OK(rocfft_plan_destroy(plan) || rocfft_plan_description_destroy(d));
    OK(rocfft_execution_info_destroy(info));
}

static void a_callback_in_spirv_is_refused_and_makes_no_plan_until_it_is_removed(void) {
    check_spirv(rocfft_plan_description_set_load_callback,
                rocfft_execution_info_set_load_callback_data);
    check_spirv(rocfft_plan_description_set_store_callback,
                rocfft_execution_info_set_store_callback_data);
}

int main(void) {
    OK(rocfft_setup());
    RUN(each_element_is_loaded_and_stored_once_at_its_offset);
    RUN(that_also_holds_over_several_passes);
    RUN(kernels_compile_at_first_use_and_callbacks_can_be_cleared);
    RUN(planar_data_and_shared_memory_are_refused);
    RUN(a_callback_in_spirv_is_refused_and_makes_no_plan_until_it_is_removed);
    OK(rocfft_cleanup());
    CHECK(standin_resources() == 0);
}
