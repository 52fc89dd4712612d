// What cuFFT needs around it for the signal jobs. This follows pointwise.cu.

constexpr unsigned BINS = FRAME / 2 + 1, BANDS = 80;

__device__ inline float4 times(float4 a, float4 b) { return make_float4(a.x * b.x, a.y * b.y, a.z * b.z, a.w * b.w); }
__device__ inline float4 plus(float4 a, float4 b) { return make_float4(a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w); }

KERNEL centred_frames(unsigned count, unsigned frames, unsigned samples, const float* __restrict__ clips,
                      const float4* __restrict__ window, float4* __restrict__ output) {
    THREAD(n);
    const unsigned row = n / (FRAME / 4), i = n % (FRAME / 4);
    const float* clip = clips + row / frames * samples;
    const int first = int(row % frames * HOP + 4 * i) - int(FRAME / 2), last = samples - 1;
    const auto reflected = [&](int at) { return clip[last - abs(last - abs(at))]; };
    const float4 x = 0 <= first && first + 3 <= last
        ? *reinterpret_cast<const float4*>(clip + first)
        : make_float4(reflected(first), reflected(first + 1), reflected(first + 2), reflected(first + 3));
    output[n] = times(x, window[i]);
}

// A workgroup keeps the powers of 16 frames, and each thread takes one band of several.
KERNEL log_mel(unsigned, unsigned rows, const float2* __restrict__ bins, const float* __restrict__ bank,
               float* __restrict__ output) {
    __shared__ float power[16 * BINS];
    const unsigned first = blockIdx.x * 16, own = min(16u, rows - first);
#pragma unroll
    for (unsigned n = threadIdx.x; n < 16 * BINS; n += 256) {
        const float2 x = n < own * BINS ? bins[first * BINS + n] : make_float2(0.0f, 0.0f);
        power[n] = x.x * x.x + x.y * x.y;
    }
    __syncthreads();
    for (unsigned n = threadIdx.x; n < 4 * BANDS; n += 256) {
        const unsigned band = n % BANDS, row = n / BANDS * 4, start = bank[band], width = bank[BANDS + band];
        float sums[4] = {};
        for (unsigned term = 0; term < width; term++) {
            const float weight = bank[(2 + term) * BANDS + band];
#pragma unroll
            for (unsigned r = 0; r < 4; r++) sums[r] += weight * power[(row + r) * BINS + start + term];
        }
#pragma unroll
        for (unsigned r = 0; r < 4; r++) {
            if (row + r < own) output[(first + row + r) * BANDS + band] = fmaxf(3.01029996f * __log2f(sums[r]), -100.0f);
        }
    }
}

KERNEL mask_bins(unsigned count, float4* __restrict__ bins, const float2* __restrict__ mask) {
    THREAD(n);
    const float2 m = mask[n];
    bins[n] = times(bins[n], make_float4(m.x, m.x, m.y, m.y));
}

KERNEL overlap_frames(unsigned count, unsigned frames, unsigned samples, const float4* __restrict__ rows,
                      const float4* __restrict__ window, float4* __restrict__ clips) {
    THREAD(n);
    const unsigned clip = n / (samples / 4), at = n % (samples / 4) + FRAME / 8;
    float4 sum = {}, weight = {};
#pragma unroll
    for (unsigned age = 0; age * HOP < FRAME; age++) {
        const unsigned frame = at / (HOP / 4) - age, i = at % (HOP / 4) + age * (HOP / 4);
        if (frame < frames && i < FRAME / 4) {
            const float4 w = window[i];
            sum = plus(sum, times(rows[(clip * frames + frame) * (FRAME / 4) + i], w));
            weight = plus(weight, times(w, w));
        }
    }
    clips[n] = make_float4(__fdividef(sum.x, FRAME * weight.x), __fdividef(sum.y, FRAME * weight.y),
                           __fdividef(sum.z, FRAME * weight.z), __fdividef(sum.w, FRAME * weight.w));
}

// A workgroup takes one segment, and keeps it in registers while it finds the mean.
KERNEL detrend_segments(unsigned, const short4* __restrict__ samples, const float2* __restrict__ window,
                        float4* __restrict__ segments) {
    __shared__ int2 of_warps[8];
    short4 x[8];
    int2 sum = {};
#pragma unroll
    for (unsigned r = 0; r < 8; r++) {
        x[r] = samples[blockIdx.x * (ROW / 4) + r * 256 + threadIdx.x];
        sum = make_int2(sum.x + x[r].x + x[r].z, sum.y + x[r].y + x[r].w);
    }
    for (unsigned lane = 16; lane > 0; lane /= 2) {
        sum = make_int2(sum.x + __shfl_xor_sync(~0u, sum.x, lane), sum.y + __shfl_xor_sync(~0u, sum.y, lane));
    }
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = {};
    for (const int2 part : of_warps) sum = make_int2(sum.x + part.x, sum.y + part.y);
    const float re = float(sum.x) / ROW, im = float(sum.y) / ROW;
#pragma unroll
    for (unsigned r = 0; r < 8; r++) {
        const float2 w = window[r * 256 + threadIdx.x];
        segments[blockIdx.x * (ROW / 2) + r * 256 + threadIdx.x] =
            make_float4((x[r].x - re) * w.x, (x[r].y - im) * w.x, (x[r].z - re) * w.y, (x[r].w - im) * w.y);
    }
}

KERNEL add_powers(unsigned count, unsigned segments, const float4* __restrict__ bins, float2* __restrict__ partial) {
    THREAD(n);
    float2 sum = {};
#pragma unroll 8
    for (unsigned at = n; at < segments * (ROW / 2); at += count) {
        const float4 x = bins[at];
        sum = make_float2(sum.x + x.x * x.x + x.y * x.y, sum.y + x.z * x.z + x.w * x.w);
    }
    partial[n] = sum;
}

// A workgroup takes 32 bins. The squares of a periodic Hann window add up to 3/8 of its length.
KERNEL mean_density(unsigned, unsigned segments, unsigned rows, const float* __restrict__ partial,
                    float* __restrict__ density) {
    __shared__ float sums[256];
    const unsigned bin = blockIdx.x * 32 + threadIdx.x % 32;
    float sum = 0.0f;
#pragma unroll 8
    for (unsigned row = threadIdx.x / 32; row < rows; row += 8) sum += partial[row * ROW + bin];
    sums[threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.x >= 32) return;
    for (unsigned part = 1; part < 8; part++) sum += sums[part * 32 + threadIdx.x];
    density[bin] = sum / (0.375f * ROW * segments);
}
