//! The command line of `prismfft-bench`.

use crate::{
    benchmark, chart, first_calls, functions, fusion, host, planning, recording, stream, textures,
};

/// Times prismfft, a plain copy and cuFFT or hipFFT on the same data, and checks every result.
#[derive(clap::Parser)]
#[command(name = "prismfft-bench", version, args_conflicts_with_subcommands = true)]
pub struct Command {
    #[command(subcommand)]
    other: Option<Other>,
    #[command(flatten)]
    transforms: benchmark::Options,
}

#[derive(clap::Subcommand)]
enum Other {
    Fusion(fusion::Options),
    Host(host::Options),
    Stream(stream::Options),
    Planning(planning::Options),
    FirstCalls(first_calls::Options),
    Recording(recording::Options),
    Functions(functions::Options),
    Textures(textures::Options),
    Chart(chart::Options),
}

impl Command {
    /// Does what was asked.
    pub fn run(&self) -> anyhow::Result<()> {
        match &self.other {
            None => benchmark::run(&self.transforms),
            Some(Other::Fusion(options)) => fusion::run(options),
            Some(Other::Host(options)) => host::run(options),
            Some(Other::Stream(options)) => stream::run(options),
            Some(Other::Planning(options)) => planning::run(options),
            Some(Other::FirstCalls(options)) => first_calls::run(options),
            Some(Other::Recording(options)) => recording::run(options),
            Some(Other::Functions(options)) => functions::run(options),
            Some(Other::Textures(options)) => textures::run(options),
            Some(Other::Chart(options)) => chart::run(options),
        }
    }
}
