// Fields on three MPI ranks, of which the last has no brick.

#include <mpi.h>

#include "bricks.h"

static int rank;

static rocfft_status plan_together(rocfft_plan *plan, const Brick *in, const Brick *out) {
    MPI_Comm communicator = MPI_COMM_WORLD;
    rocfft_plan_description description = describe(in, rank < 2, out, rank < 2);
    OK(rocfft_plan_description_set_comm(description, COMM_MPI, &communicator));
    return plan_forward(plan, description, 0, 0);
}

static void each_rank_gives_its_own_bricks(void) {
    const Brick in = rank ? rows(4, Y, 1) : rows(0, 4, 0);
    const Brick out = rank ? columns(0, 3, 1) : columns(3, X, 0);
    rocfft_plan plan;
    make_samples(0);
    OK(plan_together(&plan, &in, &out));
    if (rank == 2) {
        CHECK(rocfft_execute(plan, NULL, NULL, NULL) == rocfft_status_failure);
        OK(rocfft_execute(plan, NULL, NULL, NULL));
    } else {
        void *input = upload_brick(&in, 2), *output = upload_brick(&out, 0);
        CHECK(rocfft_execute(plan, &input, rank ? NULL : &output, NULL) != rocfft_status_success);
        OK(rocfft_execute(plan, &input, &output, NULL) || hipFree(input));
        check_and_free(&out, output);
    }
    OK(rocfft_plan_destroy(plan));
}

static void a_mistake_on_one_rank_fails_them_all(void) {
    const Brick overlapping = rank ? rows(3, Y, 0) : rows(0, 4, 0);
    const Brick on_no_device = rank ? rows(4, Y, 9) : rows(0, 4, 0);
    rocfft_plan plan;
    CHECK(plan_together(&plan, &overlapping, &overlapping) == rocfft_status_invalid_arg_value);
    CHECK(plan_together(&plan, &on_no_device, &on_no_device) == rocfft_status_failure);
}

int main(void) {
    int threading;
    OK(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank) || rocfft_setup());
    RUN(each_rank_gives_its_own_bricks);
    RUN(a_mistake_on_one_rank_fails_them_all);
    OK(rocfft_cleanup() || MPI_Finalize());
}
