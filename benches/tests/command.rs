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

/// Runs the command in a folder, and returns what it printed.
fn succeed(folder: &tempfile::TempDir, arguments: &[&str]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_prismfft-bench"));
    let output = command.args(arguments).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[cfg(unix)]
#[test]
fn no_input_is_saved_over_and_a_stream_gets_each_row_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let suite = "pow2\tfft\tf32\t8\t1\t100\t800\npow2\tfft\tf32\t4\t1\t100\t50\n";
    fs::write(path("s.tsv"), suite).unwrap();
    fs::hard_link(path("s.tsv"), path("hard")).unwrap();
    std::os::unix::fs::symlink("s.tsv", path("soft")).unwrap();
    let [bench, calibrate] =
        [env!("CARGO_BIN_EXE_prismfft-bench"), env!("CARGO_BIN_EXE_prismfft-calibrate")];
    for (program, words) in [
        (bench, "--device=cpu --suite=s.tsv --out=./s.tsv"),
        (bench, "--device=cpu --suite=soft --out=hard"),
        (bench, "chart a=s.tsv --svg=soft"),
        (calibrate, "time --suite=s.tsv --out=hard"),
    ] {
        let mut command = Command::new(program);
        let output = command.args(words.split(' ')).current_dir(&folder).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && stderr.contains("it is the input"),
            "{words}: {stderr}"
        );
    }
    assert_eq!(fs::read_to_string(path("s.tsv")).unwrap(), suite);
    let printed = succeed(&folder, &["--device=cpu", "--suite=s.tsv", "--out=/dev/stdout"]);
    assert_eq!(printed.lines().filter(|line| line.contains('\t')).count(), 3, "{printed}");
}

#[test]
fn transfers_planning_and_recording_are_timed() {
    let folder = tempfile::tempdir().unwrap();
    let report = succeed(&folder, &["host", "--device=wgpu", "--mib=1"]);
    assert_eq!(report.matches("GB/s").count(), 4, "{report}");
    let report = succeed(&folder, &["planning", "--device=wgpu", "--filter=60", "--lengths=3"]);
    assert_eq!(report.matches("at smooth fft f32 60 ").count(), 3, "{report}");
    assert!(report.contains("our own share"), "{report}");
    let report = succeed(&folder, &["recording", "--side=8"]);
    assert_eq!(report.matches(" µs").count(), 2, "{report}");
}

#[test]
fn a_streamed_transform_is_timed_and_checked() {
    let folder = tempfile::tempdir().unwrap();
    let report = succeed(&folder, &["stream", "--device=cpu", "--points=64", "--limit-mib=1"]);
    assert!(report.contains("step 2") && report.contains("relative error"), "{report}");
}

#[test]
fn the_chart_and_tables_show_wins_losses_and_missing_results() {
    let folder = tempfile::tempdir().unwrap();
    let header = "class\tkind\tprecision\tshape\tbatch\tus\tpeer_us\n";
    let files = [
        ("a", "pow2\tfft\tf32\t8\t1\t100\t800\npow2\tfft\tf32\t4\t1\t100\t50\n"),
        ("b", "pow2\tfft\tf32\t8\t1\t200\t802\ndct\tdct2\tf32\t8\t1\t7\t\n"),
    ];
    for (name, rows) in files {
        fs::write(folder.path().join(name), format!("{header}{rows}")).unwrap();
    }
    let tables = succeed(&folder, &["chart", "wgpu=a", "<H|P>=b", "--svg=chart.svg"]);
    for line in [
        r"| class | cases | wgpu speed | wgpu worst | \<H\|P> speed | \<H\|P> worst |",
        "| all bulk | 2 | 2.00 | 0.50 | 4.01 | 4.01 |",
        "| pow2 | fft f32 4 | 1 | 100.0 | 50.0 | 0.50 | no result | - | - |",
        "| dct | dct2 f32 8 | 1 | no result | - | - | 7.0 | - | - |",
    ] {
        assert!(tables.lines().any(|found| found == line), "{line} is not in\n{tables}");
    }
    let chart = fs::read_to_string(folder.path().join("chart.svg")).unwrap();
    assert!([">8.00<", ">0.50<", ">&lt;H|P&gt;<"].iter().all(|text| chart.contains(text)));
}

#[test]
fn the_chart_counts_a_case_as_often_as_it_was_timed() {
    let folder = tempfile::tempdir().unwrap();
    let header = "class\tkind\tprecision\tshape\tbatch\tus\tpeer_us\n";
    let rows = "pow2\tfft\tf32\t8\t1\t100\t100\npow2\tfft\tf32\t8\t1\t100\t400\n";
    fs::write(folder.path().join("twice"), format!("{header}{rows}")).unwrap();
    let tables = succeed(&folder, &["chart", "a=twice", "b=twice", "--svg=chart.svg"]);
    assert!(tables.contains("| all bulk | 2 | 2.00 | 1.00 | 2.00 | 1.00 |"), "{tables}");
    assert!(!tables.contains("no result"), "{tables}");
}

#[test]
fn the_fusion_jobs_are_timed_and_checked() {
    let output = Command::new(env!("CARGO_BIN_EXE_prismfft-bench"))
        .args(["fusion", "--device", "wgpu", "--shrink", "4096", "--repetitions", "1"])
        .output()
        .unwrap();
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{stdout}{stderr}");
    assert_eq!(stdout.lines().filter(|line| line.contains("µs, error")).count(), 15, "{stdout}");
}

#[test]
fn first_calls_are_timed_and_checked_in_two_processes() {
    let words = ["first-calls", "--device=interpreter", "--shapes=2", "--shrink=50"];
    let report = succeed(&tempfile::tempdir().unwrap(), &words);
    for line in
        ["a clip of a new length", "a new extent", "with the same kernels", "run before", "  all"]
    {
        assert!(report.contains(line), "{report}");
    }
}

#[test]
fn functions_and_textures_are_timed_and_checked() {
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(succeed(&folder, &["functions", "--mebibytes", "1"]).lines().count(), 8);
    assert_eq!(
        succeed(&folder, &["textures", "--width", "12", "--height", "6"]).lines().count(),
        5
    );
}
