//! The benchmark command.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match prismfft_bench::Command::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
