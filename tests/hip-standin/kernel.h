// What a compiled kernel tells the stand-in about itself.
#pragma once

struct Index {
    unsigned x, y, z;
};

struct Kernel {
    // Runs the current thread.
    void (*run)(const char *arguments);
    // The size of the packed arguments, and how many addresses end them.
    unsigned long argument_bytes, addresses;
    // From `__launch_bounds__`.
    unsigned threads;
    char *workgroup_start, *workgroup_end;
};

extern "C" {
__attribute__((visibility("default"))) extern Index threadIdx, blockIdx;
__attribute__((visibility("default"))) void standin_barrier();
}
