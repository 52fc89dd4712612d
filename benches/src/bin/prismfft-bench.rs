//! The benchmark command.

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    match prismfft_bench::run(&prismfft_bench::Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
