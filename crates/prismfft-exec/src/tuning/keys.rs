//! The names under which a tuning file keeps a result. Files hold these words for good.

use prismfft_plan::pipeline::Op;
use prismfft_plan::{Array, Format, Graph, Problem};
use sha2::{Digest, Sha256};

use super::choice::joined;
use crate::{Backend, Executor, Job};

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

pub fn job_key(job: &Job) -> String {
    job.problem().map_or_else(|| graph_key(job.graph()), transform_key)
}

fn transform_key(problem: &Problem) -> String {
    let Problem { kind, shape, axes, input, output, .. } = problem;
    let (shape, axes) = (joined(shape, "x"), joined(axes, ","));
    let mut parts = vec![format!("{} {kind} of {shape} over axes {axes}", problem.precision)];
    parts.extend(problem.in_place.then(|| "in place".to_owned()));
    for (side, array) in [("input", input), ("output", output)] {
        parts.extend((array.format == Format::Planar).then(|| format!("planar {side}")));
        let strides = || format!("{side} strides {}", joined(&array.strides, ","));
        parts.extend((!array.is_packed()).then(strides));
    }
    if problem.steps.iter().any(|steps| !steps.is_empty()) {
        let end = |array: &Array, steps| {
            format!("{} ({})", joined(&array.shape, "x"), joined(steps, ", "))
        };
        parts.push(format!(
            "fused from {} to {}",
            end(input, &problem.steps[0]),
            end(output, &problem.steps[1])
        ));
    }
    parts.join("; ")
}

/// Names and numbers do not bear on speed, so only the operations, shapes and layouts count.
fn graph_key(graph: &Graph) -> String {
    let mut digest = Sha256::new();
    for node in &graph.nodes {
        let axes = if let Op::Transform { axes, .. } = &node.op {
            joined(axes, ",")
        } else {
            String::new()
        };
        digest.update(format!(
            "{} {axes} of {} to {};",
            node.op,
            joined(&node.args, ","),
            joined(&node.shape, "x")
        ));
    }
    for (slot, operand) in graph.operands() {
        let (array, planes) = (&operand.array, joined(operand.array.planes(slot), ","));
        digest.update(format!(
            "{planes} of {} by {};",
            array.element_type().name(),
            joined(&array.strides, ",")
        ));
    }
    let digest = joined(digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")), "");
    format!(
        "{} pipeline {digest} to {}",
        graph.precision,
        joined(&graph.outputs[0].array.shape, "x")
    )
}
