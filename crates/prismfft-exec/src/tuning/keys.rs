//! The names under which a tuning file keeps a result. Files hold these words for good.

use prismfft_plan::schedule::{Map, Pointwise};
use prismfft_plan::{Array, Format, Fused, Problem};

use super::choice::joined;
use crate::{Backend, Executor};

/// Other limits or overrides give other candidates and another default, and so count as another
/// device.
pub fn device_key<B: Backend>(executor: &Executor<B>) -> String {
    let (name, limits) = (executor.backend().description(), &executor.target().limits);
    let (bytes, threads) = (limits.workgroup_bytes, limits.workgroup_threads);
    format!(
        "{name}; workgroups of {bytes} bytes and {threads} threads{}",
        executor.overrides.suffix()
    )
}

pub fn transform_key(problem: &Problem) -> String {
    let Problem { kind, shape, axes, input, output, .. } = problem;
    let (shape, axes) = (joined(shape, "x"), joined(axes, ","));
    let mut parts = vec![format!("{} {kind} of {shape} over axes {axes}", problem.precision())];
    parts.extend(problem.in_place.then(|| "in place".to_owned()));
    for (side, array) in [("input", input), ("output", output)] {
        parts.extend((array.format == Format::Planar).then(|| format!("planar {side}")));
        let strides = || format!("{side} strides {}", joined(&array.strides, ","));
        parts.extend((!is_packed(array)).then(strides));
    }
    if problem.is_fused() {
        let (load, store) = (steps(&problem.load, input), steps(&problem.store, output));
        parts.push(format!("fused from {load} to {store}"));
    }
    parts.extend(problem.filter.is_some().then(|| "convolution".to_owned()));
    parts.join("; ")
}

/// An array's shape in memory and the kinds of its steps, whose numbers do not bear on speed.
fn steps(fused: &Fused, array: &Array) -> String {
    let pointwise = fused.steps.iter().map(|step| match step {
        Pointwise::Convert { .. } => format!("convert {} bytes", array.element_bytes()),
        Pointwise::Multiply { .. } => "multiply".into(),
        Pointwise::Measure { .. } => "measure".into(),
        _ => "callback".into(),
    });
    let maps = fused.maps.iter().map(|map| match map {
        Map::Crop { .. } => "crop".into(),
        Map::Roll { .. } => "shift".into(),
        _ => "other".into(),
    });
    let texture = fused.texels.iter().map(|texels| texels.texture.format.to_string());
    format!(
        "{} ({})",
        joined(&array.shape, "x"),
        joined(texture.chain(pointwise).chain(maps), ", ")
    )
}

fn is_packed(array: &Array) -> bool {
    let inner = |axis: usize| array.shape[axis + 1..].iter().product::<usize>();
    (0..array.shape.len()).all(|axis| array.shape[axis] <= 1 || array.strides[axis] == inner(axis))
}
