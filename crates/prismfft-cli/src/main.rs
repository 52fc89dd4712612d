//! The `prismfft` command.

// Not `forbid`: `main` sets one environment variable.
#![deny(unsafe_code)]

mod arguments;
mod check;
mod convolve;
mod devices;
mod emit;
mod function;
mod kinds;
mod npy;
mod parsers;
mod plan;
mod report;
mod run;
mod tensor;
mod tune;

use std::process::ExitCode;
use std::{env, io};

use clap::Parser;

/// Fourier, cosine and sine transforms on any GPU, with SciPy's conventions.
#[derive(Parser)]
#[command(name = "prismfft", version)]
enum Command {
    /// Lists the devices that can be used
    Devices,
    /// Transforms a .npy file as SciPy's fftn, rfftn, dctn... would
    Run(run::Options),
    /// Convolves two .npy files as SciPy's fftconvolve would
    Convolve(convolve::Options),
    /// Shows how a transform would be computed, or its kernels. Needs no GPU
    Plan(plan::Options),
    /// Prints an FFT that a kernel of your own can call. Needs no GPU
    Function(function::Options),
    /// Tests every algorithm on a device
    Check(check::Options),
    /// Checks and times each GPU, and writes one file that you can send to prismfft's authors
    Report(report::Options),
    /// Times candidate plans on a device, and saves the best in a tuning file
    Tune(tune::Options),
    /// Lists or merges tuning files
    #[command(subcommand)]
    Tuning(tune::Files),
}

fn main() -> ExitCode {
    if env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Mesa's Vulkan layer would look there for a display, and print an error of its own.
        // SAFETY: there is no other thread yet.
        #[expect(unsafe_code, reason = "the layer takes its settings only from the environment")]
        unsafe {
            env::set_var("NODEVICE_SELECT", "1")
        };
    }
    let stdout = &mut io::stdout();
    let outcome = match Command::parse() {
        Command::Devices => devices::list(stdout),
        Command::Run(options) => run::run(&options),
        Command::Convolve(options) => convolve::run(&options),
        Command::Plan(options) => plan::show(&options, stdout),
        Command::Function(options) => function::print(&options, stdout),
        Command::Check(options) => check::check(&options, stdout),
        Command::Report(options) => report::write(&options),
        Command::Tune(options) => tune::tune(&options, stdout),
        Command::Tuning(command) => tune::manage(&command, stdout),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            // A reader such as `head` has seen enough, and wants no message.
            let cause = error.downcast_ref::<io::Error>().map(io::Error::kind);
            if cause != Some(io::ErrorKind::BrokenPipe) {
                eprintln!("error: {error:#}");
            }
            ExitCode::FAILURE
        }
    }
}
