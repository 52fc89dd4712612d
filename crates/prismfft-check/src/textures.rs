//! Transforms with textures, for every compiler of WGSL to see.

use prismfft_plan::TexelFormat::{R32Float, Rg32Float, Rgba16Float, Rgba32Float};
use prismfft_plan::{Layout, Load, Precision, Store, Transform, TrigType};

/// Between them they load and store every format, with and without layers, as reals and as pairs.
pub fn textured() -> Vec<Transform> {
    let (flat, layered) = (Layout::texture, Layout::texture_array);
    let cases = [
        (Transform::rfft([12, 37]), flat(R32Float), flat(Rg32Float)),
        (Transform::irfft([2, 6, 10]).axes([1, 2]), layered(Rg32Float), layered(R32Float)),
        (Transform::fft([2, 9, 16, 2]).axes([1, 2]), layered(Rgba32Float), layered(Rgba16Float)),
        (
            Transform::dct(TrigType::II, [8, 15, 3]).axes([0, 1]),
            flat(Rgba16Float),
            flat(Rgba32Float),
        ),
        (
            Transform::rfft([3, 20, 4])
                .axes([1])
                .precision(Precision::F16)
                .load(Load::new().pad_from([17])),
            Layout::packed(),
            flat(Rgba32Float).planar(true),
        ),
        (
            Transform::fft([5, 7, 1]).axes([0, 1]).store(Store::new().fftshift().magnitude()),
            flat(Rgba16Float),
            Layout::packed(),
        ),
    ];
    cases.map(|(transform, from, to)| transform.input_layout(from).output_layout(to)).to_vec()
}
