//! The benchmark, on cases small enough for a software driver.

use std::fs;
use std::process::Command;

const SUITE: &str = "\
class	kind	precision	shape	batch	note
pow2	fft	f32	64	1000	ignored
impossible	dct1	f32	1	10
real	irfft	f32	30	77
nd	rfft	f64	6x10	3
in-place	rfft	f32	16	100
strided	ifft	f32	12	2000
f16	fft	f16	20	101
dct	dct2	f32	15	9
";

#[test]
fn a_failed_case_is_reported_and_the_others_are_timed_and_checked() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("suite.tsv"), SUITE).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_prismfft-bench"))
        .args(["--suite", "suite.tsv", "--device", "wgpu", "--out", "out.tsv"])
        .current_dir(&folder)
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    assert!(stderr.contains("1 of 8 cases failed:\nimpossible dct1"), "{stderr}");

    let table = fs::read_to_string(folder.path().join("out.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().map(|line| line.split('\t').collect()).collect();
    let promised = "class kind precision shape batch us peer_us copy_us error peer_error plan_ms scratch_bytes";
    assert!(rows[0].join(" ").starts_with(promised));
    assert_eq!(rows.len(), 8);
    for row in &rows[1..] {
        let error: f64 = row[8].parse().unwrap();
        assert!(0.0 < error && error < 1e-3, "{row:?}");
    }
}
