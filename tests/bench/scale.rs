//! How the binary's time and peak memory grow with a tape's length and a document's plans. It reads Linux's /proc.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::{CROSS, RICH, best_times, kestrelc, run_to_end, synth, trade, watchlist};

/// Its indicators run at every tick, and it never trades: a run keeps its fills.
const IDLE: &str = "USING SYNTH crypto PLAN a budget 1R WHEN sma(10, 1m) > 9 * sma(30, 1m) DO buy 1 STOP -1%";

pub fn run() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let paths = ["small.kst", "large.kst", "small.csv", "large.csv"].map(|name| folder.path().join(name));
    let [plan, large_plan, tape, large_tape] = paths.each_ref().map(|path| path.as_path());
    let write = |path, text: &str| fs::write(path, text).expect("room for the plan");

    for (bar, days) in [("1s", 12), ("1m", 695)] {
        synth(tape, &format!("--crypto --bar {bar} --sessions {days}"));
        synth(large_tape, &format!("--crypto --bar {bar} --sessions {}", 10 * days));
        for (name, text) in [("no trades", IDLE), ("trading", &format!("USING SYNTH crypto {CROSS}"))] {
            write(plan, text);
            compare(&format!("1M and 10M {bar} bars, {name}"), [(plan, tape), (plan, large_tape)]);
        }
    }

    synth(tape, "--crypto --sessions 70");
    let plans = |count: u32| {
        let plan =
            |n| CROSS.replace("cross budget", &format!("p{n} budget")).replace("30,", &format!("{},", 30 + n % 10));
        format!("USING SYNTH crypto\n{}", (0..count).map(plan).collect::<Vec<_>>().join("\n"))
    };
    write(plan, &plans(100));
    write(large_plan, &plans(1000));
    compare("100 and 1,000 plans on 100,000 bars of one symbol", [(plan, tape), (large_plan, tape)]);

    for (count, plan, tape) in [(100, plan, tape), (1000, large_plan, large_tape)] {
        let symbols = watchlist(count).join(",");
        synth(tape, &format!("--sessions 10 --symbol {symbols}"));
        write(plan, &format!("USING {symbols} {CROSS}"));
    }
    compare("watchlists of 100 and 1,000, 3,900 bars each", [(plan, tape), (large_plan, large_tape)]);
}

/// A file of daily bars for each symbol, in one account.
pub fn universe() {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let [plan, few, many] = ["plan.kst", "few", "many"].map(|name| folder.path().join(name));
    fs::create_dir(&few).expect("room for the tapes");
    for (seed, symbol) in watchlist(3000).iter().enumerate() {
        let name = format!("{symbol}.csv");
        let flags = format!("tape synth --seed {seed} --symbol {symbol} --bar 1d --from 2005-01-03 --sessions 5040 -o");
        run_to_end(kestrelc().args(flags.split(' ')).arg(many.join(&name)));
        if seed < 500 {
            fs::hard_link(many.join(&name), few.join(&name)).expect("room for the tapes");
        }
    }
    let cross = CROSS.replace("1m", "1d").replace("1R repeat 1000", "0.0001R");
    fs::write(&plan, format!("USING * {cross}")).expect("room for the plan");
    compare("500 and 3,000 files of 5,040 daily bars", [(&plan, &few), (&plan, &many)]);
}

fn compare(name: &str, runs: [(&Path, &Path); 2]) {
    let [small, large] = best_times(3, [&mut || trade(runs[0].0, runs[0].1), &mut || trade(runs[1].0, runs[1].1)]);
    let [few, many] = runs.map(|(plan, tape)| peak_mib(plan, tape));
    println!(
        "  {name}: {small:.2?} and {large:.2?}, {:.1}x; {few:.1} and {many:.1} MiB",
        large.div_duration_f64(small)
    );
}

fn peak_mib(plan: &Path, tape: &Path) -> f64 {
    let child = kestrelc().arg("run").args([plan, tape]).args(RICH).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let (mut child, mut peak) = (child.expect("kestrelc starts"), f64::NAN);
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
