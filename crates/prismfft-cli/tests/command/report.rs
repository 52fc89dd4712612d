//! `prismfft report`

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use tempfile::tempdir;

use crate::{assert_fails, prismfft, succeed};

#[cfg(feature = "full-tests")]
#[test]
fn a_report_has_the_device_the_check_and_verified_times() {
    let folder = tempdir().unwrap();
    let mut command = prismfft("report --device wgpu --mib 1 --seed 5");
    command.current_dir(&folder);
    succeed(command);
    let report = fs::read_to_string(folder.path().join("prismfft-report.txt")).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    let version = concat!("prismfft ", env!("CARGO_PKG_VERSION"), " on ");
    let check = "\n$ prismfft check --device wgpu:0 --seed 5\nalgorithms: ";
    for part in [version, "\nadapter: ", "\ndriver: ", "\nfamily: ", "workgroup_bytes: ", check] {
        assert!(report.contains(part), "{part:?} in\n{report}");
    }
    assert!(report.ends_with("end of the report; failures: 0\n"), "{report}");

    assert_eq!(report.matches("one item is larger than --mib").count(), 3, "{report}");
    let rows = report.lines().filter(|line| line.starts_with("f32 ") && !line.contains("left out"));
    assert_eq!(rows.clone().count(), 11, "{report}");
    for row in rows {
        let cells = Vec::from_iter(row.split_whitespace().skip(4).map(|x| x.parse().unwrap()));
        let [run, copy, copies, passes, _, error, bound]: [f64; 7] = cells.try_into().unwrap();
        // Each time is rounded to a tenth of a microsecond, and the ratio to a hundredth.
        let ratios = (run - 0.05) / (copy + 0.05) - 0.005..=(run + 0.05) / (copy - 0.05) + 0.005;
        assert!(ratios.contains(&copies) && passes >= 1.0, "{row}");
        assert!(0.0 < error && error <= bound, "{row}");
    }
}

#[test]
fn a_failure_is_recorded_without_its_path() {
    let folder = tempdir().unwrap();
    let tuning = folder.path().join("private-name.json");
    fs::write(&tuning, "not results").unwrap();
    let mut command = prismfft("report --device cpu -o out.txt");
    let output = command.current_dir(&folder).env("PRISMFFT_TUNING", &tuning).output().unwrap();
    let report = fs::read_to_string(folder.path().join("out.txt")).unwrap();
    assert_eq!(output.status.code(), Some(1), "{report}");
    assert!(report.contains("FAILED to open: ") && report.contains("<path>"), "{report}");
    assert!(!report.contains("private-name") && report.ends_with("failures: 1\n"), "{report}");
}

#[test]
fn a_killed_report_keeps_what_it_had() {
    let folder = tempdir().unwrap();
    let mut command = prismfft("report --device interpreter -o out.txt");
    let mut child = command.current_dir(&folder).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let check = lines.find(|line| line.starts_with("$ prismfft check"));
    child.kill().unwrap();
    child.wait().unwrap();
    let report = fs::read_to_string(folder.path().join("out.txt")).unwrap();
    assert!(report.contains(&check.unwrap()) && !report.contains("end of the report"), "{report}");
}

#[test]
fn bad_arguments_fail_before_any_work_and_leave_an_old_report() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("old.txt"), "old").unwrap();
    for (words, cause) in [
        ("-o missing/out.txt", "cannot write"),
        ("-o .", "cannot write"),
        ("-o old.txt --device wgpv", "wgpv"),
        ("-o old.txt --mib 0", "--mib"),
    ] {
        let mut command = prismfft(&format!("report {words}"));
        command.current_dir(&folder);
        assert_fails(command, cause);
    }
    assert_eq!(fs::read_to_string(folder.path().join("old.txt")).unwrap(), "old");
}
