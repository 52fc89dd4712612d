//! `prismfft plan`

use std::io::Write;

use anyhow::Result;
use prismfft::{Precision, Profile, Transform};
use prismfft_kernel::{Dispatch, Program, lower};
use prismfft_plan::{Choices, Problem, Slot, Target, schedule};
use serde_json::json;

use crate::arguments::{List, What, one_of, profile};
use crate::emit::Language;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    what: What,
    /// The shape, such as 64x1080x1920. For rfft and irfft, that of the real array
    shape: List<usize>,
    /// The precision of the input and output
    #[arg(long, default_value = "f32", value_parser = one_of([
        ("f16", Precision::F16),
        ("f32", Precision::F32),
        ("f64", Precision::F64),
    ]))]
    precision: Precision,
    /// Plans for a result that replaces the input
    #[arg(long)]
    in_place: bool,
    /// What to plan for. By default vulkan-nvidia, but metal for --emit msl and hip-amd for --emit hip
    #[arg(long, value_parser = profile())]
    target: Option<Profile>,
    /// Prints only the source of the kernels
    #[arg(long, value_name = "LANGUAGE")]
    emit: Option<Language>,
    /// Prints the plan as a JSON object
    #[arg(long, conflicts_with = "emit")]
    json: bool,
}

/// Plans a transform for a built-in target and prints the outcome.
pub fn show(options: &Options, out: &mut impl Write) -> Result<()> {
    let Options { what, shape: List(shape), precision, .. } = options;
    let mut transform = Transform::new(what.kind()?, shape.clone())
        .precision(*precision)
        .in_place(options.in_place);
    if let Some(List(axes)) = &what.axes {
        transform = transform.axes(axes.clone());
    }
    let profile = options.target.unwrap_or(options.emit.unwrap_or(Language::Wgsl).usual_target());
    let (problem, target) = (Problem::new(&transform)?, Target::from(profile));
    let schedule = schedule(&problem, &target, &Choices::default())?;
    let program = lower(&schedule, &target)?;

    if let Some(language) = options.emit {
        write!(out, "{}", language.source(&program)?)?;
    } else if options.json {
        let plan = json!({
            "kind": problem.kind.to_string(),
            "shape": problem.shape,
            "axes": problem.axes,
            "precision": precision.to_string(),
            "target": profile.name(),
            "algorithms": schedule.algorithms(),
            "passes": program.dispatches.iter().map(pass).collect::<Vec<_>>(),
            "scratch_bytes": scratch_bytes(&program),
        });
        writeln!(out, "{plan:#}")?;
    } else {
        writeln!(
            out,
            "{precision} {} of {shape:?} over axes {:?}, for {profile}",
            problem.kind, problem.axes
        )?;
        for (index, dispatch) in program.dispatches.iter().enumerate() {
            writeln!(out, "  pass {}: {}", index + 1, dispatch.summary)?;
        }
        writeln!(out, "  scratch: {} bytes", scratch_bytes(&program))?;
    }
    Ok(())
}

fn scratch_bytes(program: &Program) -> u64 {
    let items = program.items.min(program.max_items_per_run);
    program.footprint(Slot::Scratch).map_or(0, |scratch| scratch.span(items))
}

fn pass(dispatch: &Dispatch) -> serde_json::Value {
    json!({
        "kernel": dispatch.kernel.name,
        "summary": dispatch.summary,
        "threads": dispatch.kernel.threads,
        "workgroup_bytes": dispatch.kernel.workgroup_bytes(),
    })
}
