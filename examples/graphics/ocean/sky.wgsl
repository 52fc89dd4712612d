// An evening sky, in linear light. y is up, and the camera looks along z.

const SUN = normalize(vec3(0.26, 0.115, 0.96));
const SUNLIGHT = vec3(1.0, 0.55, 0.23) * 5.0;

fn hash(cell: vec2<f32>) -> f32 {
    let bits = bitcast<vec2<u32>>(vec2<i32>(cell)) * vec2(1597334673u, 3812015801u);
    let mixed = (bits.x ^ bits.y) * 2654435761u;
    return f32(((mixed ^ (mixed >> 15)) * 2246822519u) >> 8) / 16777216.0;
}

fn noise(at: vec2<f32>) -> f32 {
    let cell = floor(at);
    let share = smoothstep(vec2(0.0), vec2(1.0), at - cell);
    let near = mix(hash(cell), hash(cell + vec2(1.0, 0.0)), share.x);
    let far = mix(hash(cell + vec2(0.0, 1.0)), hash(cell + 1.0), share.x);
    return mix(near, far, share.y);
}

// Noise of several scales, with a mean of one half.
fn billows(start: vec2<f32>, octaves: i32) -> f32 {
    var at = start;
    var sum = 0.5;
    var weight = 0.5;
    for (var octave = 0; octave < octaves; octave++) {
        sum += weight * (noise(at) - 0.5);
        at = mat2x2(1.7, 1.2, -1.2, 1.7) * at + 7.3;
        weight *= 0.55;
    }
    return sum;
}

// The sky without its clouds and the sun's disc.
fn air(direction: vec3<f32>) -> vec3<f32> {
    let up = max(direction.y, 0.0);
    let off_sun = 1.0 - dot(direction, SUN);
    let horizon = mix(vec3(0.44, 0.40, 0.44), vec3(1.25, 0.47, 0.17), exp(-4.5 * off_sun));
    let middle = mix(vec3(0.11, 0.27, 0.50), vec3(0.22, 0.34, 0.46), exp(-5.0 * off_sun));
    let high = mix(vec3(0.035, 0.10, 0.28), middle, exp(-3.2 * up) * 1.25);
    let glow = 0.07 * exp(-28.0 * off_sun) + 0.16 * exp(-250.0 * off_sun);
    return mix(high, horizon, exp(-11.0 * up)) + SUNLIGHT * glow;
}

fn sky(direction: vec3<f32>, octaves: i32) -> vec3<f32> {
    let up = max(direction.y, 0.0);
    let at = direction.xz / (up + 0.09) * vec2(1.15, 1.2) + vec2(3.0, 11.0);
    let density = billows(at, octaves);
    let cover = smoothstep(0.44, 0.64, density) * smoothstep(0.015, 0.14, up);
    // A cloud is bright where there is less of it towards the sun.
    let thinning = density - billows(at + 0.16 * SUN.xz, octaves);
    let lit = smoothstep(-0.35, 1.2, 0.42 + 5.0 * thinning - 2.2 * (density - 0.5));
    let towards_sun = exp(-7.0 * (1.0 - dot(direction, SUN)));
    let cloud = vec3(0.12, 0.135, 0.20) + SUNLIGHT * (0.05 + lit) * (0.13 + 0.26 * towards_sun);
    let glare = 1.6 * exp(-55.0 * distance(direction, SUN));
    return mix(air(direction), cloud, 0.9 * cover) + SUNLIGHT * glare;
}

// From light to what a screen can show: Narkowicz's fit of the ACES curve.
fn expose(light: vec3<f32>) -> vec4<f32> {
    let x = 0.72 * light;
    return vec4(saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14)), 1.0);
}
