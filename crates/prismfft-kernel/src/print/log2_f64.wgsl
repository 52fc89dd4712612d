// Vulkan has no logarithm in f64. With z = (m - 1)/(m + 1), ln m = 2 (z + z^3/3 + z^5/5 + ...).
fn log2_f64(x: f64) -> f64 {
    // First into the range of f32, by powers of 2^100, and then next to 1.
    var m = x;
    var exponent = 0;
    for (var turn = 0; turn < 10; turn++) {
        if (m > 1.2676506002282294e30lf) { m *= 7.888609052210118e-31lf; exponent += 100; }
        if (m < 7.888609052210118e-31lf) { m *= 1.2676506002282294e30lf; exponent -= 100; }
    }
    let nearest = i32(round(log2(f32(m))));
    m *= f64(bitcast<f32>((127 - nearest) << 23u));
    let z = (m - 1.0lf) / (m + 1.0lf);
    var sum = 0.0lf;
    for (var k = 21; k > 0; k -= 2) {
        sum = fma(sum, z * z, 1.0lf / f64(k));
    }
    let logarithm = fma(z * sum, 2.8853900817779268lf, f64(exponent + nearest));
    return select(x, logarithm, x <= 1.7976931348623157e308lf);
}
