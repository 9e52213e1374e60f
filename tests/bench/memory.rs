//! How the binary's peak memory grows with a tape's length. It reads Linux's /proc.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// Its indicators run at every tick, and it never trades: a run keeps its fills.
const PLAN: &str = "USING X crypto PLAN a budget 1R WHEN sma(10, 1m) > 9 * sma(30, 1m) DO buy 1 STOP -1%";

pub fn run() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let (plan, tape) = (folder.path().join("plan.kst"), folder.path().join("tape.csv"));
    fs::write(&plan, PLAN).expect("room for the plan");
    for (bar, rows_a_day) in [("1s", 86_400), ("1m", 1_440)] {
        let [short, long] = [1_000_000u32, 10_000_000].map(|rows| {
            let sessions = rows.div_ceil(rows_a_day).to_string();
            let synth = [
                "tape",
                "synth",
                "--seed",
                "1",
                "--crypto",
                "--symbol",
                "X",
                "--bar",
                bar,
                "--sessions",
                &sessions,
                "-o",
            ];
            assert!(kestrelc().args(synth).arg(&tape).status().expect("kestrelc starts").success());
            peak_mib(&plan, &tape)
        });
        println!("  {bar} bars: {short:.1} MiB for 1M rows, {long:.1} MiB for 10M, {:.2}x", long / short);
    }
}

fn kestrelc() -> Command {
    Command::new(env!("CARGO_BIN_EXE_kestrelc"))
}

fn peak_mib(plan: &Path, tape: &Path) -> f64 {
    let mut child = kestrelc().arg("run").args([plan, tape]).stdout(Stdio::null()).spawn().expect("kestrelc starts");
    let mut peak = f64::NAN;
    while child.try_wait().expect("a status").is_none() {
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse::<f64>().ok());
        peak = kib.map_or(peak, |kib| kib / 1024.0);
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(child.wait().expect("a status").success());
    peak
}
