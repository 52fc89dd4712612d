// Runs the threads of a workgroup as fibers that take turns between barriers.
//
// `swapcontext` makes a system call, so a context only starts each fiber, and `_longjmp` switches.

#include <csetjmp>
#include <cstring>
#include <sys/mman.h>
#include <ucontext.h>

#include "standin.h"

Index threadIdx, blockIdx;

namespace {

constexpr unsigned MAX_THREADS = 1024;
// Unoptimised code keeps every value of a kernel on the stack. Untouched pages cost nothing.
constexpr size_t STACK_BYTES = 4 << 20;

struct Fiber {
    jmp_buf resume;
    bool started, finished;
} fibers[MAX_THREADS];

jmp_buf scheduler;
const Kernel *running;
const char *running_arguments;

void fiber_main() {
    for (;;) {
        running->run(running_arguments);
        fibers[threadIdx.x].finished = true;
        standin_barrier();
    }
}

// Runs the current thread up to its next barrier or its end.
void take_turn(Fiber &fiber) {
    if (_setjmp(scheduler)) return;
    if (fiber.started) _longjmp(fiber.resume, 1);
    fiber.started = true;
    ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_size = STACK_BYTES;
    context.uc_stack.ss_sp = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    makecontext(&context, fiber_main, 0);
    setcontext(&context);
}

} // namespace

void standin_barrier() {
    if (!_setjmp(fibers[threadIdx.x].resume)) _longjmp(scheduler, 1);
}

void run_workgroup(const Kernel &kernel, const char *arguments, unsigned x, unsigned y) {
    running = &kernel;
    running_arguments = arguments;
    blockIdx = {x, y, 0};
    if (kernel.workgroup_start) {
        memset(kernel.workgroup_start, 0xff, kernel.workgroup_end - kernel.workgroup_start);
    }
    // Odd workgroups take their threads backwards, so that no order hides a missing barrier.
    const bool backwards = x % 2;
    unsigned finished = 0;
    while (finished == 0) {
        for (unsigned turn = 0; turn < kernel.threads; turn++) {
            threadIdx = {backwards ? kernel.threads - 1 - turn : turn, 0, 0};
            Fiber &fiber = fibers[threadIdx.x];
            fiber.finished = false;
            take_turn(fiber);
            finished += fiber.finished;
        }
    }
    if (finished != kernel.threads) violation("some threads ended while others were at a barrier");
}
