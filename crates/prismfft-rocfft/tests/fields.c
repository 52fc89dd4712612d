// Fields on two devices of one process.

#include "bricks.h"

static void rows_become_columns_on_the_other_device(void) {
    const Brick in[] = {rows(0, 4, 0), rows(4, Y, 1)}, out[] = {columns(0, 3, 1), columns(3, X, 0)};
    rocfft_plan plan;
    size_t work_bytes = 1;
    make_samples(0);
    OK(plan_forward(&plan, describe(in, 2, out, 2), 0, 0));
    OK(rocfft_plan_get_work_buffer_size(plan, &work_bytes) || work_bytes);
    void *inputs[] = {upload_brick(in, 2), upload_brick(in + 1, 0)};
    void *outputs[] = {upload_brick(out, 0), upload_brick(out + 1, 0)};
    CHECK(rocfft_execute(plan, inputs, NULL, NULL) == rocfft_status_invalid_arg_value);

    // The second brick's samples are still on their way when the execution starts.
    void *late = upload_brick(in + 1, 2);
    OK(hipMemcpyDtoDAsync(inputs[1], late, COUNT * sizeof(float complex), NULL));
    OK(rocfft_execute(plan, inputs, outputs, NULL));
    for (int i = 0; i < 2; i++) check_and_free(out + i, outputs[i]);
    OK(hipFree(inputs[0]) || hipFree(inputs[1]) || hipFree(late) || rocfft_plan_destroy(plan));
}

static void in_place_one_field_serves_both_sides(void) {
    const Brick bricks[] = {rows(0, 4, 0), rows(4, Y, 1)};
    rocfft_plan plan;
    make_samples(0);
    OK(plan_forward(&plan, describe(bricks, 2, NULL, 0), 1, 0));
    void *data[] = {upload_brick(bricks, 2), upload_brick(bricks + 1, 2)};
    OK(rocfft_execute(plan, data, NULL, NULL));
    for (int i = 0; i < 2; i++) check_and_free(bricks + i, data[i]);
    OK(rocfft_plan_destroy(plan));
}

static void a_side_with_no_field_is_one_array_on_the_current_device(void) {
    const Brick in[] = {rows(0, 4, 0), rows(4, Y, 1)};
    const Brick half = {{0, 0, 0}, {BINS, Y, BATCH}, {1, BINS, BINS * Y}, 1};
    rocfft_plan plan;
    make_samples(1);
    OK(hipSetDevice(1) || plan_forward(&plan, describe(in, 2, NULL, 0), 0, 1));
    void *inputs[] = {upload_brick(in, 1), upload_brick(in + 1, 1)};
    void *output = upload_brick(&half, 0);
    OK(rocfft_execute(plan, inputs, &output, NULL));
    check_and_free(&half, output);
    OK(hipFree(inputs[0]) || hipFree(inputs[1]) || rocfft_plan_destroy(plan));
}

static rocfft_status status_with(Brick second) {
    const Brick bricks[] = {rows(0, 4, 0), second};
    rocfft_plan plan;
    return plan_forward(&plan, describe(bricks, 2, bricks, 2), 0, 0);
}

static void mistakes_have_their_status(void) {
    const rocfft_status invalid = rocfft_status_invalid_arg_value;
    CHECK(status_with(rows(3, Y, 1)) == invalid && status_with(rows(5, Y, 1)) == invalid);
    CHECK(status_with(rows(4, Y + 1, 1)) == invalid);
    CHECK(status_with(rows(4, Y, 2)) == rocfft_status_failure);

    const Brick all = rows(0, Y, 0);
    rocfft_brick brick;
    CHECK(rocfft_brick_create(&brick, all.lower, NULL, all.strides, 3, 0) == invalid);
    CHECK(rocfft_brick_create(&brick, all.lower, all.upper, all.strides, 3, -1) == invalid);
    CHECK(rocfft_brick_create(&brick, all.lower, all.upper, all.strides, 1, 0) ==
          rocfft_status_invalid_dimensions);

    rocfft_plan plan;
    rocfft_plan_description description = describe(&all, 1, &all, 1);
    CHECK(rocfft_plan_description_add_infield(description, NULL) == invalid);
    CHECK(rocfft_plan_description_set_comm(description, COMM_MPI, NULL) == invalid);
    CHECK(rocfft_plan_description_set_comm(description, 2, &plan) == invalid);
    OK(rocfft_plan_description_set_comm(description, COMM_NONE, NULL));
    OK(rocfft_plan_description_set_data_layout(description, rocfft_array_type_complex_planar,
                                               rocfft_array_type_complex_planar, NULL, NULL, 0,
                                               NULL, 0, 0, NULL, 0));
    CHECK(plan_forward(&plan, description, 0, 0) == rocfft_status_invalid_array_type);
}

int main(void) {
    OK(rocfft_setup());
    RUN(rows_become_columns_on_the_other_device);
    RUN(in_place_one_field_serves_both_sides);
    RUN(a_side_with_no_field_is_one_array_on_the_current_device);
    RUN(mistakes_have_their_status);
    OK(rocfft_cleanup());
    CHECK(standin_resources() == 0);
}
