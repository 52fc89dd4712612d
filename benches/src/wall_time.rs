//! Times on the host's clock, of steps that happen once.

use std::hint::black_box;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fmt};

use anyhow::Result;

/// The settings that move a cache of compiled kernels: NVIDIA's, Mesa's, ROCm's, and ours by default.
const CACHE_FOLDERS: [&str; 5] = [
    "__GL_SHADER_DISK_CACHE_PATH",
    "CUDA_CACHE_PATH",
    "MESA_SHADER_CACHE_DIR",
    "AMD_COMGR_CACHE_DIR",
    "XDG_CACHE_HOME",
];

/// This command again, with its disk caches in a folder. A driver reads its settings once, and keeps
/// what it has compiled, so each state of the caches needs a process.
pub fn new_process(caches: &Path) -> Result<Command> {
    let mut child = Command::new(env::current_exe()?);
    child.args(env::args_os().skip(1)).stderr(Stdio::inherit());
    child.envs(CACHE_FOLDERS.map(|setting| (setting, caches)));
    // On Linux our default folder follows `XDG_CACHE_HOME`. Elsewhere it must be named.
    child.env(
        "PRISMFFT_KERNEL_CACHE",
        if cfg!(target_os = "linux") { Path::new("") } else { caches },
    );
    Ok(child)
}

/// A step's result and its milliseconds.
pub fn timed<T>(step: impl FnOnce() -> prismfft::Result<T>) -> prismfft::Result<(T, f64)> {
    let start = Instant::now();
    let result = black_box(step()?);
    Ok((result, start.elapsed().as_secs_f64() * 1e3))
}

/// Milliseconds, each with the name of its case.
#[derive(Default)]
pub struct Times(pub Vec<(f64, String)>);

impl Times {
    pub const HEADER: &str = "milliseconds                median      90%    worst";
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sorted: Vec<_> = self.0.iter().collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let Some((worst, case)) = sorted.last() else { return Ok(()) };
        let [median, high] = [5, 9].map(|tenths| sorted[sorted.len() * tenths / 10].0);
        write!(f, "{median:>8.2} {high:>8.2} {worst:>8.2}  at {case}")
    }
}
