//! Benchmarks: `cargo bench` runs them all, and `cargo bench -- check` one. Each prints what it
//! compares, measured in turns in one run.

mod chain;
mod check;
mod lsp;
mod memory;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

const BENCHMARKS: &[(&str, fn())] =
    &[("check", check::run), ("chain", chain::run), ("lsp", lsp::run), ("memory", memory::run)];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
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

/// Runs the binary to its end.
fn trade(document: &Path, tape: &Path) {
    let output = Command::new(env!("CARGO_BIN_EXE_kestrelc")).arg("run").args([document, tape]).output();
    let output = output.expect("kestrelc starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
