//! What SciPy, librosa and Whisper's own extractor make of a signal.

use std::process::Command;

use prismfft::Complex64;
use serde_json::{Value, json};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A LibriVox reading at 16 kHz, from Debian's `pocketsphinx-testdata`.
pub const RECORDING: &str =
    "/usr/share/pocketsphinx/test/data/librivox/sense_and_sensibility_01_austen_64kb-0880.wav";

/// A row-major array.
#[derive(Clone, Debug)]
pub struct Numbers {
    /// Its shape.
    pub shape: Vec<usize>,
    /// Whether it is complex.
    pub complex: bool,
    /// Its elements.
    pub values: Vec<Complex64>,
}

/// The Python of the tests, with a script of the repository to run.
pub fn script(path: &str) -> Command {
    let installed = Command::new(format!("{ROOT}/scripts/install-python")).output().unwrap();
    let mut command =
        Command::new(format!("{}/python", String::from_utf8_lossy(&installed.stdout).trim_end()));
    command.arg(format!("{ROOT}/{path}"));
    command
}

/// The value of each expression for its `x`. `python.py` says what else it can name.
pub fn evaluate<'a>(cases: impl IntoIterator<Item = (&'a str, &'a Numbers)>) -> Vec<Numbers> {
    let describe = |(expression, x): (&str, &Numbers)| {
        let numbers = bytemuck::cast_slice::<_, f64>(&x.values);
        json!({"expression": expression, "shape": x.shape, "complex": x.complex, "numbers": numbers})
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Value::from_iter(cases.into_iter().map(describe)).to_string()).unwrap();
    let outcome = script("tests/src/python.py").arg(file.path()).output().unwrap();
    assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
    let results: Vec<(Vec<usize>, bool, Vec<f64>)> =
        serde_json::from_slice(&outcome.stdout).unwrap();
    let array = |(shape, complex, numbers): (_, _, Vec<f64>)| Numbers {
        shape,
        complex,
        values: bytemuck::pod_collect_to_vec(&numbers),
    };
    results.into_iter().map(array).collect()
}
