//! `prismfft plan`

use std::io::Write;

use anyhow::Result;
use prismfft::Profile;
use prismfft_kernel::{Dispatch, Program, lower};
use prismfft_plan::{Choices, Problem, Target, schedule};
use serde_json::json;

use crate::arguments::{ArrayOptions, OverrideOptions, TransformOptions};
use crate::emit::Language;
use crate::parsers::{List, profile};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    transform: TransformOptions,
    /// The shape, such as 64x1080x1920. For rfft and irfft, that of the real array
    shape: List<usize>,
    #[command(flatten)]
    arrays: ArrayOptions,
    /// What to plan for. By default vulkan-nvidia, but metal for --emit msl and hip-amd for --emit hip
    #[arg(long, value_parser = profile())]
    target: Option<Profile>,
    /// Prints only the source of the kernels
    #[arg(long, value_name = "LANGUAGE")]
    emit: Option<Language>,
    /// Prints the plan as a JSON object
    #[arg(long, conflicts_with = "emit")]
    json: bool,
    #[command(flatten)]
    overrides: OverrideOptions,
}

/// Plans a transform for a built-in target and prints the outcome.
pub fn show(options: &Options, out: &mut impl Write) -> Result<()> {
    let List(shape) = &options.shape;
    let transform = options.arrays.transform(&options.transform, shape)?;
    let precision = transform.get_precision();
    let profile = options.target.unwrap_or(options.emit.unwrap_or(Language::Wgsl).usual_target());
    let (problem, target) = (Problem::new(&transform)?, Target::from(profile));
    let overrides = options.overrides.overrides();
    overrides.check(&target)?;
    let (target, choices) = overrides.apply(&target, &Choices::default());
    let schedule = schedule(&problem.graph, &target, &choices)?;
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
            "passes": program.dispatches.iter().flat_map(passes).collect::<Vec<_>>(),
            "scratch_bytes": scratch_bytes(&program),
        });
        writeln!(out, "{plan:#}")?;
    } else {
        writeln!(
            out,
            "{precision} {} of {shape:?} over axes {:?}, for {profile}",
            problem.kind, problem.axes
        )?;
        for (number, pass) in (1..).zip(program.passes()) {
            writeln!(out, "  pass {number}: {pass}")?;
        }
        writeln!(out, "  scratch: {} bytes", scratch_bytes(&program))?;
    }
    Ok(())
}

fn scratch_bytes(program: &Program) -> u64 {
    program.scratch_bytes(program.items, u64::MAX, &[])
}

fn passes(dispatch: &Dispatch) -> impl Iterator<Item = serde_json::Value> {
    dispatch.passes.iter().map(|summary| {
        json!({
            "kernel": dispatch.kernel.name,
            "summary": summary,
            "threads": dispatch.kernel.threads,
            "workgroup_bytes": dispatch.kernel.workgroup_bytes(),
        })
    })
}
