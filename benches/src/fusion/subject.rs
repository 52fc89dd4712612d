//! What we time: a plan, on an input that is on the device.

use std::fmt::{self, Display};
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use bytemuck::cast_slice;
use prismfft::internals::{Byte, download_bytes, time};
use prismfft::{Buffer, Device, DeviceCall, PipelinePlan, Plan};

use crate::measure::median_microseconds;

/// Fetches a range of the output's bytes.
pub type Download = Box<dyn Fn(Range<usize>) -> Result<Vec<u8>>>;

/// How runs are timed.
#[derive(Clone, Copy, clap::Args)]
pub struct Timing {
    /// The runs in each timing
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub repetitions: u32,
    /// Makes each run a call of its own, by the host's clock, and leaves out the peer
    #[arg(long)]
    pub calls: bool,
}

impl Timing {
    /// The microseconds of one run.
    ///
    /// `run` makes a call, and times it on the device if it is given the repetitions.
    fn of(
        self,
        device: &Device,
        mut run: impl FnMut(Option<u32>) -> Result<Duration>,
    ) -> Result<f64> {
        median_microseconds(|| {
            if !self.calls {
                return run(Some(self.repetitions));
            }
            let start = Instant::now();
            (0..self.repetitions).try_for_each(|_| run(None).map(drop))?;
            device.wait()?;
            Ok(start.elapsed() / self.repetitions)
        })
    }
}

fn finish<P>(call: DeviceCall<'_, P>, repetitions: Option<u32>) -> Result<Duration> {
    Ok(match repetitions {
        Some(repetitions) => time(call, repetitions)?,
        None => call.run().map(|()| Duration::ZERO)?,
    })
}

pub trait Subject: Display {
    /// The microseconds of one run, and its output.
    fn time(&self, input: &[u8], output_bytes: usize, timing: Timing) -> Result<(f64, Download)>;
}

impl Subject for Plan {
    fn time(&self, input: &[u8], output_bytes: usize, timing: Timing) -> Result<(f64, Download)> {
        let (input, mut output) = (
            self.device().upload::<Byte>(cast_slice(input))?,
            self.device().buffer::<Byte>(output_bytes)?,
        );
        let run =
            |repetitions| finish(self.device_call().input(&input).output(&mut output), repetitions);
        Ok((timing.of(self.device(), run)?, download(output)))
    }
}

/// A pipeline from `x` to `y`, with its other inputs.
pub struct Supplied(pub PipelinePlan, pub Vec<(&'static str, Vec<f32>)>);

impl Subject for Supplied {
    fn time(&self, input: &[u8], output_bytes: usize, timing: Timing) -> Result<(f64, Download)> {
        let Self(plan, others) = self;
        let all =
            others.iter().map(|(name, floats)| (*name, cast_slice(floats))).chain([("x", input)]);
        let inputs =
            all.map(|(name, bytes)| Ok((name, plan.device().upload::<Byte>(cast_slice(bytes))?)));
        let (inputs, mut output) =
            (inputs.collect::<Result<Vec<_>>>()?, plan.device().buffer::<Byte>(output_bytes)?);
        let microseconds = timing.of(plan.device(), |repetitions| {
            let call = inputs
                .iter()
                .fold(plan.device_call(), |call, (name, input)| call.input(name, input));
            finish(call.output("y", &mut output), repetitions)
        })?;
        Ok((microseconds, download(output)))
    }
}

impl Display for Supplied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn download(output: Buffer<Byte>) -> Download {
    Box::new(move |bytes| Ok(download_bytes(&output, bytes)?))
}
