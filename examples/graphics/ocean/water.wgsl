// The mesh and the shading of the sea. scene.rs puts its constants and sky.wgsl in front.

@group(0) @binding(0) var<uniform> frame_size: vec2<f32>;
@group(0) @binding(1) var displacement: texture_2d_array<f32>;
@group(0) @binding(2) var normal: texture_2d_array<f32>;
@group(0) @binding(3) var repeating: sampler;

const EYE = vec3(0.0, 6.0, 0.0);
const PITCH = 0.11;
const FORWARD = vec3(0.0, -sin(PITCH), cos(PITCH));
const UP = vec3(0.0, cos(PITCH), sin(PITCH));
const NEAREST = 4.0;
const FARTHEST = 20000.0;
// How far the water moves towards the crests, where 1 is what theory gives.
const CHOPPINESS = 1.45;

struct Corner {
    @builtin(position) on_screen: vec4<f32>,
    // From the eye.
    @location(0) ray: vec3<f32>,
    // Where this water lies when it is at rest.
    @location(1) rest: vec2<f32>,
    @location(2) @interpolate(flat) is_sky: u32,
}

// The tangents of half the field of view.
fn field() -> vec2<f32> {
    return 0.4 * vec2(frame_size.x / frame_size.y, 1.0);
}

// The sum of all patches, without the waves that are too short for samples `spacing` metres apart.
fn sea(patches: texture_2d_array<f32>, at: vec2<f32>, spacing: f32) -> vec4<f32> {
    var sum = vec4(0.0);
    for (var layer = 0; layer < 3; layer++) {
        let level = log2(spacing * SIDE / PATCHES[layer]);
        sum += textureSampleLevel(patches, repeating, at / PATCHES[layer], layer, level);
    }
    return sum;
}

@vertex
fn place(@builtin(vertex_index) index: u32, @builtin(instance_index) strip: u32) -> Corner {
    if strip == ROWS {
        let corner = vec2(f32(index / 2), f32(index % 2)) * 2.0 - 1.0;
        let aside = corner * field();
        return Corner(vec4(corner, 0.0, 1.0), FORWARD + vec3(aside.x, 0.0, 0.0) + aside.y * UP, vec2(0.0), 1);
    }
    let share = f32(strip + index % 2) / f32(ROWS);
    let distance = NEAREST * pow(FARTHEST / NEAREST, 0.5 * (share + share * share * share));
    let across = f32(index / 2) / f32(COLUMNS) * 2.0 - 1.0;
    let rest = vec2(across * (field().x * distance + 5.0), distance);
    let moved = sea(displacement, rest, 0.015 * distance).xyz * vec3(CHOPPINESS, 1.0, CHOPPINESS);
    let ray = vec3(rest.x, 0.0, rest.y) + moved - EYE;
    return Corner(vec4(vec2(ray.x, dot(ray, UP)) / field(), 0.1, dot(ray, FORWARD)), ray, rest, 0);
}

// The area that a unit of water at rest now covers. It is small on a crest that is about to break.
fn area(moved: vec4<f32>, slopes: vec4<f32>) -> f32 {
    let stretch = 1.0 + CHOPPINESS * slopes.zw;
    return stretch.x * stretch.y - CHOPPINESS * CHOPPINESS * moved.w * moved.w;
}

fn foam(rest: vec2<f32>, spacing: f32) -> f32 {
    // Crests run with the wind, so those that lie downwind have passed here and left foam behind.
    var amount = 0.0;
    for (var age = 0.0; age < 4.0; age += 1.0) {
        let at = rest + 0.7 * age * vec2(cos(WIND_ANGLE), sin(WIND_ANGLE));
        let blur = max(spacing, 0.16 + 0.07 * age);
        let squeezed = area(sea(displacement, at, blur), sea(normal, at, blur));
        amount = max(amount, (1.0 - smoothstep(0.28, 0.82, squeezed)) * (1.0 - 0.17 * age));
    }
    let lace = mix(abs(billows(rest * 3.4, 5) - 0.5) * 6.0, 0.5, saturate(spacing * 4.0));
    return smoothstep(0.0, 1.2, amount * 1.45 - 0.05 - lace) * smoothstep(0.0, 0.25, amount);
}

fn fresnel(cosine: f32) -> f32 {
    return 0.02 + 0.98 * pow(1.0 - saturate(cosine), 5.0);
}

// The share of sunlight that facets with this variance of slope send to the eye, after Beckmann.
fn glitter(up: vec3<f32>, to_eye: vec3<f32>, variance: f32) -> f32 {
    let between = normalize(to_eye + SUN);
    let aligned = pow(max(dot(up, between), 0.01), 2.0);
    let facets = exp((aligned - 1.0) / (aligned * variance)) / (3.1416 * variance * aligned * aligned);
    let unshadowed = smoothstep(0.0, 0.12, dot(up, SUN));
    return facets * fresnel(dot(between, to_eye)) * unshadowed / (4.0 * max(dot(up, to_eye), 0.15));
}

fn water(corner: Corner, narrow: vec2<f32>, long: vec2<f32>) -> vec3<f32> {
    // A pixel covers a long, narrow strip of water, so it takes several samples along that.
    let spacing = max(length(narrow), length(long) / 6.0);
    var slopes = vec4(0.0);
    for (var step = -0.375; step < 0.5; step += 0.25) {
        slopes += sea(normal, corner.rest + step * long, spacing) / 4.0;
    }
    let slope = slopes.xy / max(1.0 + CHOPPINESS * slopes.zw, vec2(0.35));
    let distance = length(corner.ray);
    let to_eye = -corner.ray / distance;
    // Waves that are too small to see roughen the surface, and show mostly their near sides.
    let variance = 0.003 + 0.006 * log2(1.0 + spacing / 0.06);
    let up = normalize(vec3(-slope.x, 1.0, -slope.y) + to_eye * 0.8 * sqrt(variance) * (1.0 - to_eye.y));

    var mirrored = reflect(-to_eye, up);
    mirrored = normalize(vec3(mirrored.x, abs(mirrored.y) + 0.02, mirrored.z));
    // The low sun shines through the tops of the waves that face away from it.
    let crest = smoothstep(-0.5, 2.1, corner.ray.y + EYE.y);
    let through = crest * crest * saturate(0.25 - 2.2 * dot(up.xz, SUN.xz)) * pow(saturate(dot(-to_eye, SUN)), 2.0);
    let body = vec3(0.005, 0.034, 0.056) + vec3(0.016, 0.15, 0.115) * through + vec3(0.0, 0.016, 0.016) * crest;
    var light = mix(body, sky(mirrored, 2), fresnel(max(dot(up, to_eye), 0.1)));
    light += SUNLIGHT * vec3(0.42, 0.34, 0.26) * glitter(up, to_eye, variance);

    let froth = vec3(0.40, 0.45, 0.54) + SUNLIGHT * 0.13 * saturate(0.45 + dot(up, SUN));
    light = mix(light, froth, 0.92 * foam(corner.rest, spacing));
    let haze = air(normalize(vec3(corner.ray.x, 0.0, corner.ray.z)));
    return mix(haze, light, exp(-distance / 2400.0));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    let footprint = mat2x2(dpdx(corner.rest), dpdy(corner.rest));
    if corner.is_sky == 0 {
        return expose(water(corner, footprint[0], footprint[1]));
    }
    let direction = normalize(corner.ray);
    let disc = 1.0 - smoothstep(0.010, 0.013, distance(direction, SUN));
    // A little noise hides the steps between 8-bit colours.
    let grain = 1.0 + 0.012 * (hash(corner.on_screen.xy) - 0.5);
    return expose((sky(direction, 6) + SUNLIGHT * 8.0 * disc) * grain);
}
