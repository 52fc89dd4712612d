//! Counts the registers that a compiler spills in each kernel.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::iter::zip;
use std::path::{Path, PathBuf};

use prismfft_exec::Backend;
use prismfft_hip::{amd_compiler, amd_target};
use prismfft_kernel::ir::Kernel;
use prismfft_kernel::print::{hip, wgsl};
use prismfft_plan::{Family, Interface, Target};
use prismfft_tests::vendors::metadata::metadata;
use prismfft_tests::vendors::{cases, plan, without_ceilings};

/// So few fit in the nearest cache, and cost less than the smaller radices that would avoid them.
const MOST_SPILLS: u64 = 16;
/// hiprtc takes half a second to start on a source, so it gets several kernels in each.
const KERNELS_AT_ONCE: usize = 24;

/// Judges the first wgpu adapter, whose driver reports on each kernel to the end of `log`.
pub fn mesa(family: &str, log: &Path, cache: &Path, seed: u64) -> bool {
    let backend = pollster::block_on(prismfft_wgpu::open(0)).unwrap();
    let (name, target) = (backend.description(), backend.target());
    let is_found = |each: &Family| each.machine(Interface::Shaders) == target.machine;
    let found = Family::ALL.into_iter().find(is_found).map(|each| format!("{each:?}"));
    assert_eq!(found.as_deref(), Some(family), "the family of {name}");

    let mut log = File::open(log).unwrap();
    let mut unread = || {
        let mut bytes = Vec::new();
        log.read_to_end(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let mut compile = |kernel: &Kernel| {
        unread();
        backend.compile(kernel).unwrap();
        // Intel's compiler may try several widths.
        unread().lines().filter_map(reported_spills).max().expect("the driver reports its spills")
    };
    let source = |kernel: &Kernel| wgsl::source(kernel, wgsl::Options::default());
    judge(&name, &target, cache, seed, source, |kernels| kernels.iter().map(&mut compile).collect())
}

/// From AMD's `Spilled VGPRs: 12`, or Apple's and Intel's `..., 12:30 spills:fills, ...`.
fn reported_spills(line: &str) -> Option<u64> {
    let before_colon = || line.split_once(" spills:fills")?.0.rsplit(' ').next()?.split(':').next();
    line.strip_prefix("Spilled VGPRs: ").or_else(before_colon)?.parse().ok()
}

/// Judges the hiprtc under `ROCM_PATH`.
pub fn hiprtc(architecture: &str, cache: &Path, seed: u64) -> bool {
    let compiler = amd_compiler(architecture).unwrap();
    let compile = |kernels: &[Kernel]| {
        let numbered =
            |(n, kernel): (_, &Kernel)| Kernel { name: format!("k{n}"), ..kernel.clone() };
        let kernels: Vec<Kernel> = kernels.iter().enumerate().map(numbered).collect();
        metadata(&compiler.compile("suite", &hip::source(&kernels)).unwrap(), ".vgpr_spill_count")
    };
    let source = |kernel: &Kernel| hip::source([kernel]);
    judge(architecture, &amd_target(architecture), cache, seed, source, compile)
}

/// Compiles the kernels that `cache` does not know by their source, and reports on every case.
fn judge(
    name: &str,
    target: &Target,
    cache: &Path,
    seed: u64,
    source: impl Fn(&Kernel) -> String,
    mut compile: impl FnMut(&[Kernel]) -> Vec<u64>,
) -> bool {
    let file = |kernel: &Kernel| {
        let mut hasher = DefaultHasher::new();
        source(kernel).hash(&mut hasher);
        cache.join(format!("{:016x}", hasher.finish()))
    };
    let known = |file: &Path| fs::read_to_string(file).ok()?.parse::<u64>().ok();
    let cases = cases(seed);
    let programs: Vec<_> = cases.iter().map(|case| plan(case, target).1).collect();
    let kernels = programs.iter().flat_map(|program| &program.dispatches).map(|pass| &pass.kernel);
    let distinct: BTreeMap<PathBuf, &Kernel> = kernels.map(|each| (file(each), each)).collect();

    fs::create_dir_all(cache).unwrap();
    let unknown = distinct.iter().filter(|(file, _)| known(file).is_none());
    for some in Vec::from_iter(unknown).chunks(KERNELS_AT_ONCE) {
        let counts = compile(&Vec::from_iter(some.iter().map(|&(_, &kernel)| kernel.clone())));
        assert_eq!(counts.len(), some.len());
        zip(some, counts)
            .for_each(|((file, _), count)| fs::write(file, count.to_string()).unwrap());
    }

    let (mut most, mut costly) = (0, 0);
    for (case, program) in zip(&cases, &programs) {
        for pass in &program.dispatches {
            let spills = known(&file(&pass.kernel)).expect("it has been compiled");
            most = most.max(spills);
            if spills > MOST_SPILLS {
                println!("  FAILED {case}: {spills} spills in {}", pass.kernel.name);
            }
        }
        let passes = program.passes().count();
        let otherwise = plan(case, &without_ceilings(target)).0.passes.len();
        if passes > otherwise {
            costly += 1;
            println!("  {case}: {passes} passes, and {otherwise} without the ceiling");
        }
    }
    let (kernels, cases) = (distinct.len(), cases.len());
    println!(
        "{name}: at most {most} spills in {kernels} kernels; the ceiling costs a pass in {costly} of {cases} cases"
    );
    most <= MOST_SPILLS
}
