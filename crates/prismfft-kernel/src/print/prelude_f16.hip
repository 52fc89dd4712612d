typedef unsigned short f16_bits;
typedef u32 f16_pair_bits;

#ifdef __CUDACC_RTC__
__device__ inline float from_f16(f16_bits bits) {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits));
    return x;
}
__device__ inline f16_bits to_f16(float x) {
    f16_bits bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    return bits;
}
#else
__device__ inline float from_f16(f16_bits bits) { return __builtin_bit_cast(_Float16, bits); }
__device__ inline f16_bits to_f16(float x) { return __builtin_bit_cast(f16_bits, (_Float16)x); }
#endif
__device__ inline float2 from_f16(f16_pair_bits bits) {
    return make_float2(from_f16(f16_bits(bits)), from_f16(f16_bits(bits >> 16)));
}
__device__ inline f16_pair_bits to_f16(float x, float y) { return to_f16(x) | u32(to_f16(y)) << 16; }
