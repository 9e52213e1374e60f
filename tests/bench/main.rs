//! Benchmarks: `cargo bench` runs them all, and `cargo bench -- check` one. Each prints what it
//! compares, measured in turns in one run.

mod chain;
mod check;
mod engine;
mod lsp;
mod scale;
mod tick;
mod wake;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const BENCHMARKS: &[(&str, fn())] = &[
    ("check", check::run),
    ("chain", chain::run),
    ("lsp", lsp::run),
    ("scale", scale::run),
    ("tick", tick::run),
    ("universe", scale::universe),
    ("wake", wake::run),
];
const CROSS: &str = "PLAN cross budget 1R repeat 1000 WHEN sma(10, 1m) crosses above sma(30, 1m)
    DO buy 100 EXIT sma(10, 1m) crosses below sma(30, 1m)";
/// So that no entry is refused.
const RICH: [&str; 4] = ["--cash", "10000000000", "--r-usd", "10000000000"];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if let [name, document, tape, cash] = &wanted[..]
        && name == "engine"
    {
        return engine::run(document, tape, cash);
    }
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            println!("{name}");
            run();
        }
    }
}

/// The best time of each piece of work, over rounds in which they take turns.
#[expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]
fn best_times<const N: usize>(rounds: u32, mut works: [&mut dyn FnMut(); N]) -> [Duration; N] {
    let mut best = [Duration::MAX; N];
    for _ in 0..rounds {
        for (work, best) in works.iter_mut().zip(&mut best) {
            let start = Instant::now();
            work();
            *best = start.elapsed().min(*best);
        }
    }
    best
}

#[expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]
fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn kestrelc() -> Command {
    Command::new(env!("CARGO_BIN_EXE_kestrelc"))
}

fn trade(document: &Path, tape: &Path) {
    run_to_end(kestrelc().arg("run").args([document, tape]).args(RICH));
}

fn synth(tape: &Path, flags: &str) {
    run_to_end(kestrelc().args(["tape", "synth", "--seed", "1", "-o"]).arg(tape).args(flags.split(' ')));
}

fn run_to_end(command: &mut Command) {
    let output = command.output().expect("kestrelc starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

fn watchlist(count: usize) -> Vec<String> {
    (0..count).map(|place| format!("SYN{place}")).collect()
}
