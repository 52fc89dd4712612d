template <typename Integer> struct alignas(2 * sizeof(Integer)) Samples {
    Integer x, y;
};

template <typename Pair, typename Integer> __device__ inline Pair from_samples(Samples<Integer> samples) {
    Pair pair;
    pair.x = samples.x;
    pair.y = samples.y;
    return pair;
}
