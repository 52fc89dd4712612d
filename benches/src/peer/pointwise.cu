// What cuFFT needs around it for the fusion jobs. Each thread moves aligned vectors of 16 bytes,
// beside its neighbour's, and every division is by a constant.

#define KERNEL extern "C" __global__ void __launch_bounds__(256)
#define THREAD(n) const unsigned n = blockIdx.x * 256 + threadIdx.x; if (n >= count) return

constexpr unsigned FRAME = 400, HOP = 160, ROW = 4096;
constexpr unsigned HEIGHT = 1080, WIDTH = 1920, PADDED_WIDTH = 2048;

__device__ inline float4 powers(float4 a, float4 b) {
    return make_float4(a.x * a.x + a.y * a.y, a.z * a.z + a.w * a.w,
                       b.x * b.x + b.y * b.y, b.z * b.z + b.w * b.w);
}

KERNEL window_frames(unsigned count, const float4* __restrict__ signal,
                     const float4* __restrict__ window, float4* __restrict__ frames) {
    THREAD(n);
    const unsigned frame = n / (FRAME / 4), i = n % (FRAME / 4);
    const float4 x = signal[frame * (HOP / 4) + i], w = window[i];
    frames[n] = make_float4(x.x * w.x, x.y * w.y, x.z * w.z, x.w * w.w);
}

KERNEL power(unsigned count, const float4* __restrict__ bins, float4* __restrict__ output) {
    THREAD(n);
    output[n] = powers(bins[2 * n], bins[2 * n + 1]);
}

// The window holds the samples' scale too.
KERNEL window_samples(unsigned count, const short4* __restrict__ samples,
                      const float2* __restrict__ window, float4* __restrict__ rows) {
    THREAD(n);
    const short4 x = samples[n];
    const float2 w = window[n % (ROW / 2)];
    rows[n] = make_float4(x.x * w.x, x.y * w.x, x.z * w.y, x.w * w.y);
}

__device__ inline float decibels(float power) { return fmaxf(3.01029996f * __log2f(power), -120.0f); }

KERNEL shifted_decibels(unsigned count, const float4* __restrict__ bins, float4* __restrict__ output) {
    THREAD(n);
    const float4 p = powers(bins[2 * n], bins[2 * n + 1]);
    output[n ^ (ROW / 8)] = make_float4(decibels(p.x), decibels(p.y), decibels(p.z), decibels(p.w));
}

// The filter holds the scale of the inverse too.
__device__ inline float4 products(float4 a, float4 b) {
    return make_float4(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x,
                       a.z * b.z - a.w * b.w, a.z * b.w + a.w * b.z);
}

KERNEL filter_rows(unsigned count, float4* __restrict__ bins, const float4* __restrict__ filter) {
    THREAD(n);
    bins[n] = products(bins[n], filter[n % (ROW / 2)]);
}

// Each thread takes the same two bins of every channel, so the filter is read once.
KERNEL filter_channels(unsigned count, unsigned channels, float4* __restrict__ bins,
                       const float4* __restrict__ filter) {
    THREAD(n);
    const float4 factors = filter[n];
#pragma unroll 4
    for (unsigned channel = 0; channel < channels; channel++) {
        bins[channel * count + n] = products(bins[channel * count + n], factors);
    }
}

__device__ inline unsigned in_padded(unsigned n, unsigned padded_height) {
    const unsigned row = n / (WIDTH / 4);
    return (row / HEIGHT * padded_height + row % HEIGHT) * (PADDED_WIDTH / 4) + n % (WIDTH / 4);
}

// The zeros around the image stay from run to run.
KERNEL pad(unsigned count, unsigned padded_height, const float4* __restrict__ image,
           float4* __restrict__ padded) {
    THREAD(n);
    padded[in_padded(n, padded_height)] = image[n];
}

KERNEL crop(unsigned count, unsigned padded_height, const float4* __restrict__ padded,
            float4* __restrict__ image) {
    THREAD(n);
    image[n] = padded[in_padded(n, padded_height)];
}
