// The load callback: the spectrum of the sea at this moment. SIDE and FULL_SIDE are put in front.

struct Wave {
    against: vec2<f32>,
    along: vec2<f32>,
    k: vec2<f32>,
    cycles: f32,
    patch_side: f32,
}

@group(1) @binding(0) var<storage> waves: array<Wave>;
// The share of the period that has passed.
@group(1) @binding(1) var<uniform> time: f32;
// 0 for the displacement, and 1 for the slopes that give the normal.
@group(1) @binding(2) var<uniform> field: u32;

fn times(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn turn(angle: f32) -> vec2<f32> {
    return vec2(cos(angle), sin(angle));
}

// `at` is the patch, the bins along z and x, and the channel.
fn animate(at: array<u32, 4>) -> vec2<f32> {
    // A smaller mip level is the transform of only the longer waves.
    let row = select(at[1], at[1] + FULL_SIDE - SIDE, at[1] > SIDE / 2);
    let wave = waves[(at[0] * FULL_SIDE + row) * (FULL_SIDE / 2 + 1) + at[2]];
    let fits = at[1] != SIDE / 2 && at[2] != SIDE / 2;

    let phase = radians(360.0) * fract(wave.cycles * time);
    let to_texel_centre = (wave.k.x + wave.k.y) * wave.patch_side / (2.0 * f32(SIDE));
    let height = times(wave.against, turn(to_texel_centre + phase)) + times(wave.along, turn(to_texel_centre - phase));

    // Water moves towards the crests. A derivative along x is a factor of i kx.
    let k = wave.k;
    let unit = k / max(length(k), 1e-6);
    let real = select(vec4(0.0, 1.0, 0.0, -k.y * unit.x), vec4(0.0, 0.0, -k * unit), field == 1);
    let imaginary = select(vec4(unit.x, 0.0, unit.y, 0.0), vec4(k, 0.0, 0.0), field == 1);
    return times(height, vec2(real[at[3]], imaginary[at[3]])) * f32(fits);
}
