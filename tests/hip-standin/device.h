// The part of HIP C++ that kernels use, for a host compiler. It includes no system header, which
// keeps a compilation short.
#pragma once

#include "kernel.h"

#define __global__
#define __device__
#define __launch_bounds__(threads)
#define __syncthreads standin_barrier
// A section of its own lets the stand-in measure workgroup memory and poison it.
#define __shared__ static __attribute__((section("workgroup")))
extern char __start_workgroup[] __attribute__((weak, visibility("hidden")));
extern char __stop_workgroup[] __attribute__((weak, visibility("hidden")));

struct alignas(8) float2 {
    float x, y;
};
struct alignas(16) double2 {
    double x, y;
};
#define make_float2(x, y) (float2{x, y})
#define make_double2(x, y) (double2{x, y})
#define fmaf __builtin_fmaf
#define fma __builtin_fma
#define sqrtf __builtin_sqrtf
#define sqrt __builtin_sqrt
#define log2f __builtin_log2f
#define fabsf __builtin_fabsf
#define fabs __builtin_fabs
#define rintf __builtin_rintf
#define rint __builtin_rint

// Packed arguments lie as the members of a struct would.
template <class... Types> struct Arguments;

template <class First> struct Arguments<First> {
    First first;
    template <class Function, class... Taken> void apply(Function function, Taken... taken) const {
        function(taken..., first);
    }
};

template <class First, class... Rest> struct Arguments<First, Rest...> {
    First first;
    Arguments<Rest...> rest;
    template <class Function, class... Taken> void apply(Function function, Taken... taken) const {
        rest.apply(function, taken..., first);
    }
};

template <auto function> struct Entry;

template <class Type> constexpr unsigned long pointers_in = 0;
template <class Type> constexpr unsigned long pointers_in<Type *> = 1;

template <class... Types, void (*function)(Types...)> struct Entry<function> {
    using Packed = Arguments<Types...>;

    static void run(const char *arguments) {
        Packed packed;
        __builtin_memcpy(&packed, arguments, sizeof packed);
        packed.apply(function);
    }

    static Kernel describe(unsigned threads) {
        return {run, sizeof(Packed), (pointers_in<Types> + ...), threads, __start_workgroup,
                __stop_workgroup};
    }
};
