#ifdef __CUDACC_RTC__
// A core then holds 512 threads of 128 registers.
#define WAVEFRONT_BOUNDS(threads) __launch_bounds__(threads, 512 / threads)
__device__ inline u32 acquire(u32* counter) {
    u32 count;
    asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
    return count;
}
__device__ inline void release(u32* counter) {
    asm volatile("red.release.gpu.add.u32 [%0], 1;" : : "l"(counter) : "memory");
}
template <typename T> __device__ inline T load_streamed(const T& from) { return __ldcs(&from); }
template <typename T> __device__ inline void store_streamed(T& to, T value) { __stcs(&to, value); }
#else
#define WAVEFRONT_BOUNDS(threads) __launch_bounds__(threads)
__device__ inline u32 acquire(u32* counter) { return __atomic_load_n(counter, __ATOMIC_ACQUIRE); }
__device__ inline void release(u32* counter) { __atomic_fetch_add(counter, 1, __ATOMIC_RELEASE); }
template <typename T> __device__ inline T load_streamed(const T& from) { return from; }
template <typename T> __device__ inline void store_streamed(T& to, T value) { to = value; }
#endif

static __device__ bool wait_for(u32* counters, u32 counter, u32 count, u32 mark, u32 alarm) {
    if (count == 0) { return true; }
    __shared__ bool is_ready;
    if (threadIdx.x == 0) {
        u32 done = acquire(counters + counter);
        for (u32 polls = 4096; done < count && polls > 0; polls--) {
            if (acquire(counters + alarm) != 0) { break; }
            done = acquire(counters + counter);
        }
        is_ready = done >= count;
        if (!is_ready) {
            counters[mark] = 1;
            release(counters + alarm);
        }
    }
    __syncthreads();
    return is_ready;
}

__device__ inline void signal(u32* counters, u32 counter) {
    __syncthreads();
    if (threadIdx.x == 0) { release(counters + counter); }
}
