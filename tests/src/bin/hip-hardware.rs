//! Checks on a real GPU what the stand-in can only imitate. `docs/hip.md` has the commands.

use std::process::ExitCode;

use prismfft::internals::{plan_with, target};
use prismfft::{Device, Error, Plan, Transform};
use prismfft_tests::hip::{scenarios, spread};
use rayon::prelude::*;

const USAGE: &str = "usage: hip-hardware streams|graphs|huge|all [DEVICE]
  streams  every algorithm on our own stream and exactly sized memory: the sample for sanitizers
  graphs   the same captured in graphs and replayed on fresh data
  huge     scaled inverses of more than 2^32 elements: 33 GiB on the device, then on the host";

fn main() -> Result<ExitCode, Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (part, device) = match &arguments[..] {
        [part] => (part.as_str(), "hip"),
        [part, device] => (part.as_str(), device.as_str()),
        _ => ("", ""),
    };
    if !["streams", "graphs", "huge", "all"].contains(&part) || !device.starts_with("hip") {
        eprintln!("{USAGE}");
        return Ok(ExitCode::from(2));
    }
    let device = Device::open(device)?;
    println!("{}", device.info());
    if part != "huge" {
        let plan = |(transform, choices): &_| plan_with(&device, transform, choices);
        for plan in
            spread(target(&device).unwrap()).par_iter().map(plan).collect::<Result<Vec<_>, _>>()?
        {
            if part != "graphs" {
                report("stream", &plan, scenarios::own_stream);
            }
            if part != "streams" {
                report("graph", &plan, scenarios::graph_replay);
            }
        }
    }
    if part == "huge" || part == "all" {
        let inverse = |transform: Transform| device.plan(&transform.scale(3.0).in_place(true));
        let rows = inverse(Transform::ifft([(1 << 24) + 3, 256]).axes([1]))?;
        // No run of columns fits 32-bit indices.
        let columns = inverse(Transform::ifft([64, (1 << 26) + (1 << 21)]).axes([0]))?;
        report("pointers", &rows, scenarios::huge_on_pointers);
        report("pointers", &columns, scenarios::huge_on_pointers);
        report("host", &rows, scenarios::huge_on_host);
    }
    println!("passed");
    Ok(ExitCode::SUCCESS)
}

fn report(name: &str, plan: &Plan, scenario: fn(&Plan) -> f64) {
    let title = plan.to_string();
    println!("{name:8} error {:.1e}  {}", scenario(plan), title.lines().next().unwrap_or_default());
}
