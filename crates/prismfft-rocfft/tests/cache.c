// Compiled kernels survive in a serialised cache.

#include <unistd.h>

#include "cases.h"

static const Case FIRST = {FORWARD, SINGLE, 0, 0, {8}, 2, {{1}, 8}, {{1}, 8}};
static const Case SECOND = {FORWARD, SINGLE, 0, 0, {5}, 2, {{1}, 5}, {{1}, 5}};

static void *saved;
static size_t saved_len;

static int compiles(Case c) {
    standin_take_calls();
    check_case(c);
    return strstr(standin_take_calls(), "hiprtcCompileProgram") != NULL;
}

static void restart(void) { OK(rocfft_cleanup() || rocfft_setup()); }

static void a_restored_cache_saves_the_compilation_and_keeps_other_kernels(void) {
    CHECK(compiles(FIRST) && !compiles(FIRST));
    OK(rocfft_cache_serialize(&saved, &saved_len));
    restart();
    CHECK(compiles(SECOND));
    OK(rocfft_cache_deserialize(saved, saved_len));

    void *both;
    size_t both_len;
    OK(rocfft_cache_serialize(&both, &both_len));
    restart();
    OK(rocfft_cache_deserialize(both, both_len) || rocfft_cache_buffer_free(both));
    CHECK(!compiles(FIRST) && !compiles(SECOND));
}

static void only_the_last_cleanup_forgets_kernels(void) {
    OK(rocfft_setup() || rocfft_cleanup());
    CHECK(!compiles(FIRST));
}

static void damaged_bytes_and_null_pointers_change_nothing(void) {
    restart();
    CHECK(rocfft_cache_deserialize(saved, saved_len - 1) == rocfft_status_failure);
    CHECK(rocfft_cache_deserialize("SQLite format 3", 16) == rocfft_status_failure);
    CHECK(rocfft_cache_deserialize(saved, 0) == rocfft_status_invalid_arg_value);
    CHECK(rocfft_cache_deserialize(NULL, saved_len) == rocfft_status_invalid_arg_value);
    CHECK(rocfft_cache_serialize(NULL, &saved_len) == rocfft_status_invalid_arg_value);
    CHECK(rocfft_cache_serialize(&saved, NULL) == rocfft_status_invalid_arg_value);
    CHECK(compiles(FIRST));
    OK(rocfft_cache_buffer_free(saved) || rocfft_cache_buffer_free(NULL));
}

static void a_folder_keeps_kernels_across_cleanups(void) {
    setenv("PRISMFFT_KERNEL_CACHE", "kernels", 1);
    restart();
    CHECK(compiles(FIRST));
    restart();
    CHECK(!compiles(FIRST));
}

static void the_default_folder_keeps_them_too_and_only_those_in_use_are_serialised(void) {
    char folder[4096];
    CHECK(getcwd(folder, sizeof folder) != NULL);
    setenv("XDG_CACHE_HOME", folder, 1);
    unsetenv("PRISMFFT_KERNEL_CACHE");
    restart();
    CHECK(compiles(FIRST) && compiles(SECOND));
    restart();
    CHECK(!compiles(FIRST));
    OK(rocfft_cache_serialize(&saved, &saved_len));

    setenv("PRISMFFT_KERNEL_CACHE", "off", 1);
    restart();
    OK(rocfft_cache_deserialize(saved, saved_len) || rocfft_cache_buffer_free(saved));
    CHECK(!compiles(FIRST) && compiles(SECOND));
}

static rocfft_plan plan_of(size_t len) {
    rocfft_plan plan;
    OK(rocfft_plan_create(&plan, rocfft_placement_inplace, FORWARD, SINGLE, 1, &len, 1, NULL));
    return plan;
}

static void a_plan_that_never_ran_is_compiled_by_the_time_that_it_is_serialised(void) {
    size_t before;
    OK(rocfft_cache_serialize(&saved, &before) || rocfft_cache_buffer_free(saved));
    rocfft_plan plan = plan_of(12);
    OK(rocfft_cache_serialize(&saved, &saved_len) || rocfft_cache_buffer_free(saved));
    CHECK(saved_len > before);
    OK(rocfft_plan_destroy(plan) || rocfft_plan_destroy(plan_of(14)));
}

int main(void) {
    setenv("PRISMFFT_KERNEL_CACHE", "off", 1);
    OK(rocfft_setup());
    RUN(a_restored_cache_saves_the_compilation_and_keeps_other_kernels);
    RUN(only_the_last_cleanup_forgets_kernels);
    RUN(damaged_bytes_and_null_pointers_change_nothing);
    RUN(a_folder_keeps_kernels_across_cleanups);
    RUN(the_default_folder_keeps_them_too_and_only_those_in_use_are_serialised);
    RUN(a_plan_that_never_ran_is_compiled_by_the_time_that_it_is_serialised);
    OK(rocfft_cleanup());
    CHECK(standin_resources() == 0);
    // The program may end while this is being compiled.
    plan_of(18);
}
