//! The names under which a tuning file keeps a result. They are part of the file's format, and must
//! never change.

use prismfft_plan::pipeline::Op;
use prismfft_plan::{Array, Format, Graph, Problem};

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

/// Names and constants do not affect speed, so only the operations, shapes and layouts are hashed.
fn graph_key(graph: &Graph) -> String {
    let nodes = graph.nodes.iter().map(|node| {
        let axes = match &node.op {
            Op::Transform { axes, .. } => joined(axes, ","),
            _ => String::new(),
        };
        let (args, shape) = (joined(&node.args, ","), joined(&node.shape, "x"));
        format!("{} {axes} of {args} to {shape};", node.op)
    });
    let operands = graph.operands().map(|(slot, operand)| {
        let (array, planes) = (&operand.array, joined(operand.array.planes(slot), ","));
        format!("{planes} of {} by {};", array.element_type().name(), joined(&array.strides, ","))
    });
    let hash = fnv_1a(&String::from_iter(nodes.chain(operands)));
    let shape = joined(&graph.outputs[0].array.shape, "x");
    format!("{} pipeline {hash:016x} to {shape}", graph.precision)
}

/// The 64-bit FNV-1a hash. Unlike the standard library's, it is the same in every version of Rust.
/// A collision cannot make a result wrong, since a file only selects among a job's own candidates.
fn fnv_1a(text: &str) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;
    text.bytes().fold(OFFSET_BASIS, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(PRIME))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_hash_gives_its_standard_values() {
        assert_eq!(["a", "foobar"].map(super::fnv_1a), [0xaf63dc4c8601ec8c, 0x85944171f73967e8]);
    }
}
