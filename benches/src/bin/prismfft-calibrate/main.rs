//! Times many tilings of each pass of a suite, and fits the cost model's weights to the timings.

mod fit;
mod scores;
mod timing;
mod trials;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(about = "Fits the cost model to a device")]
enum Command {
    /// Times many tilings of each pass.
    Time(timing::Arguments),
    /// Prints the weights that best predict such timings.
    Fit(fit::Arguments),
}

fn main() -> Result<()> {
    // Left to start by itself, the pool would panic if the host refuses a thread.
    rayon::ThreadPoolBuilder::new().build_global()?;
    match Command::parse() {
        Command::Time(arguments) => timing::run(&arguments),
        Command::Fit(arguments) => fit::run(&arguments),
    }
}
