//! Checks on a real GPU what the stand-in can only imitate. `docs/hip.md` has the commands.

use std::process::ExitCode;

use prismfft::distributed::{Decomposition, Field, OneProcess, Place};
use prismfft::internals::{plan_with, target};
use prismfft::{Device, Error, Plan, Precision, Transform};
use prismfft_tests::fields::{check_against_one_device, usual_cases};
use prismfft_tests::hip::lifetimes::{Orphan, drop_waits};
use prismfft_tests::hip::{scenarios, spread};
use prismfft_tests::pipelines::{Menu, check_functions, check_random};
use prismfft_tests::soak::soak;
use rayon::prelude::*;

const USAGE: &str =
    "usage: hip-hardware streams|graphs|lifetimes|callbacks|pipelines|soak|fields|huge|all [DEVICE]
  streams    every algorithm on our own stream and exactly sized memory: the sample for sanitizers
  graphs     the same captured in graphs and replayed on fresh data
  lifetimes  plans that are dropped under enqueued work, during a capture and before a replay
  callbacks  load and store callbacks that read our own memory
  pipelines  random pipelines and the elementary functions; this part takes any device
  soak       wavefronts, bit for bit, while another handle loads the device; any device too
  fields     distributed transforms over two handles of the device
  huge       scaled inverses of more than 2^32 elements: 33 GiB on the device, then on the host";

type Part = fn(&Device) -> Result<(), Error>;

const PARTS: [(&str, Part); 8] = [
    ("streams", |device| every_algorithm(device, "stream", scenarios::own_stream)),
    ("graphs", |device| every_algorithm(device, "graph", scenarios::graph_replay)),
    ("lifetimes", lifetimes),
    ("callbacks", callbacks),
    ("pipelines", pipelines),
    ("soak", soak),
    ("fields", fields),
    ("huge", huge),
];

fn main() -> Result<ExitCode, Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (wanted, device) = match &arguments[..] {
        [part] => (part.as_str(), "hip"),
        [part, device] => (part.as_str(), device.as_str()),
        _ => ("", ""),
    };
    let parts: Vec<_> = PARTS.iter().filter(|(name, _)| [name, "all"].contains(&wanted)).collect();
    if parts.is_empty() || !device.starts_with("hip") && !["pipelines", "soak"].contains(&wanted) {
        eprintln!("{USAGE}");
        return Ok(ExitCode::from(2));
    }
    let device = Device::open(device)?;
    println!("{}", device.info());
    parts.iter().try_for_each(|(_, part)| part(&device))?;
    println!("passed");
    Ok(ExitCode::SUCCESS)
}

fn every_algorithm(device: &Device, name: &str, scenario: fn(&Plan) -> f64) -> Result<(), Error> {
    let plan = |(transform, choices): &_| plan_with(device, transform, choices);
    let plans: Vec<_> = spread(target(device).unwrap()).par_iter().map(plan).collect();
    plans.into_iter().try_for_each(|plan| plan.map(|plan| report(name, &plan, scenario)))
}

/// ROCm before 6.4 fails the last step, since what its graphs have captured is kept for good.
fn lifetimes(device: &Device) -> Result<(), Error> {
    // 200 runs on 512 MiB keep any GPU busy for far longer than it takes to enqueue them.
    const ELEMENTS: usize = 1 << 26;
    const RUNS: usize = 200;
    let name = device.info().name();
    for len in [1024, 2] {
        drop_waits(name, &Transform::fft([ELEMENTS / len, len]).axes([1]).in_place(true), RUNS);
        println!("dropping a plan of length {len} waited for its work");
    }
    let transform = Transform::fft([3, 65537]).axes([1]).in_place(true);
    let planner = |device: &Device| device.plan(&transform).unwrap();
    let mut graph = Orphan::capture(name, &planner);
    println!("error {:.1e} after the plan was dropped", graph.replay());
    graph.update(name, &planner);
    println!("error {:.1e} after an update", graph.replay());
    graph.destroy();
    graph.await_release(device);
    println!("the graph's memory was freed");
    Ok(())
}

fn callbacks(device: &Device) -> Result<(), Error> {
    for len in [8, 1000, 1009, 16384, 65537, 1 << 20] {
        let plan = device.plan(&Transform::fft([5, len]).axes([1]))?;
        report("callback", &plan, scenarios::with_callbacks);
    }
    Ok(())
}

fn pipelines(device: &Device) -> Result<(), Error> {
    for precision in [Precision::F32, Precision::F64] {
        let draws = [
            (3000, false, 0..60),
            (300_000, false, 100..120),
            (3000, true, 200..230),
            (300_000, true, 300..315),
        ];
        for (elements, short_time, seeds) in draws {
            check_random(
                device,
                &Default::default(),
                Menu { precision, elements, any_storage: true, short_time },
                seeds,
            );
        }
        check_functions(device, precision, true);
        println!("pipelines in {precision} are right");
    }
    Ok(())
}

fn fields(device: &Device) -> Result<(), Error> {
    let (devices, places) =
        ([device.clone(), Device::open(device.info().name())?], Place::devices(2));
    let slabs = Field::slabs(&[250, 255, 261], 0, &places)?;
    let large = Decomposition::new(&Transform::fft([250, 255, 261]), slabs.clone(), slabs);
    for case in usual_cases(&places).into_iter().chain([large]) {
        check_against_one_device(&case, || OneProcess, &devices);
        println!("{}", case.plan(&devices)?);
    }
    Ok(())
}

fn huge(device: &Device) -> Result<(), Error> {
    let inverse = |transform: Transform| device.plan(&transform.scale(3.0).in_place(true));
    let rows = inverse(Transform::ifft([(1 << 24) + 3, 256]).axes([1]))?;
    // No run of columns fits 32-bit indices.
    let columns = inverse(Transform::ifft([64, (1 << 26) + (1 << 21)]).axes([0]))?;
    report("pointers", &rows, scenarios::huge_on_pointers);
    report("pointers", &columns, scenarios::huge_on_pointers);
    report("host", &rows, scenarios::huge_on_host);
    Ok(())
}

fn report(name: &str, plan: &Plan, scenario: fn(&Plan) -> f64) {
    let title = plan.to_string();
    println!("{name:8} error {:.1e}  {}", scenario(plan), title.lines().next().unwrap_or_default());
}
