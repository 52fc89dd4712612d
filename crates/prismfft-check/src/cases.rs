//! Plain transforms to check.

use prismfft_plan::{Kind, Transform, TrigType};

use crate::checker::POOLED_VALUES;

/// Every kind.
pub fn kinds() -> impl Iterator<Item = Kind> {
    let types = [TrigType::I, TrigType::II, TrigType::III, TrigType::IV];
    let trigonometric = types.into_iter().flat_map(|t| [Kind::Dct(t), Kind::Dst(t)]);
    [Kind::Fft, Kind::Rfft].into_iter().chain(trigonometric).flat_map(|kind| [kind, kind.inverse()])
}

/// Rows of `len` points, enough for one run to give a steady error. There are at least two, and
/// their number is odd, so that the last workgroup is seldom full.
pub fn batched(kind: Kind, len: usize) -> Transform {
    let outputs = if kind == Kind::Rfft { len / 2 + 1 } else { len.max(1) };
    let rows = POOLED_VALUES.div_ceil(outputs).max(2) | 1;
    Transform::new(kind, [rows, len]).axes([1])
}

/// The shortest length that a kind accepts.
pub(crate) fn shortest(kind: Kind) -> usize {
    1 + usize::from(matches!(kind, Kind::Dct(TrigType::I) | Kind::Idct(TrigType::I)))
}
