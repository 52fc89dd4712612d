// Lets prismfft's callbacks, which get coordinates, call rocFFT's, which get a buffer and an offset.
// `callbacks.rs` defines the names in capitals.

template <class Number> struct alignas(2 * sizeof(Number)) Complex {
    Number x, y;
};
typedef Complex<STORED> StoredComplex;
typedef STORED StoredReal;

__device__ inline COMPUTED widen(StoredReal stored) { return stored; }
__device__ inline COMPUTED_PAIR widen(StoredComplex stored) {
    COMPUTED_PAIR value;
    value.x = stored.x;
    value.y = stored.y;
    return value;
}
__device__ inline StoredReal narrow(COMPUTED value) { return value; }
__device__ inline StoredComplex narrow(COMPUTED_PAIR value) {
    return {StoredReal(value.x), StoredReal(value.y)};
}

// One side's share of the callback data. Without a function, the access is a plain one.
enum { FUNCTION, BUFFER, USER_DATA, PER_SIDE };

typedef unsigned long long Offset;

__device__ auto load(const unsigned* at, void* const* side) -> decltype(widen(INPUT())) {
    const auto function = (INPUT (*)(INPUT*, Offset, void*, void*))side[FUNCTION];
    INPUT* const buffer = (INPUT*)side[BUFFER];
    const Offset offset = INPUT_OFFSET;
    return widen(function ? function(buffer, offset, side[USER_DATA], nullptr) : buffer[offset]);
}

__device__ void store(const unsigned* at, decltype(widen(OUTPUT())) value, void* const* data) {
    void* const* const side = data + PER_SIDE;
    const auto function = (void (*)(OUTPUT*, Offset, OUTPUT, void*, void*))side[FUNCTION];
    OUTPUT* const buffer = (OUTPUT*)side[BUFFER];
    const Offset offset = OUTPUT_OFFSET;
    if (function) {
        function(buffer, offset, narrow(value), side[USER_DATA], nullptr);
    } else {
        buffer[offset] = narrow(value);
    }
}
