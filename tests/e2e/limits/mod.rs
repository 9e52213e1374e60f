//! What docs/limits.md promises, tried under caps on memory, processor time and the size of files.

mod output;
mod overflow;
mod sizes;

use std::process::{Command, Stdio};

use crate::visit::{Outcome, Visit, chosen_binary};

/// 1 GiB of memory, two minutes and files of 256 MiB: far more than any case needs, and less than a runaway takes.
const CAPS: &str = "ulimit -d 1048576 && ulimit -t 120 && ulimit -f 524288 && ulimit -c 0";
const PLAN: &str = "USING X\nPLAN p budget 1R\n  DO buy 1\n  STOP -1%\n";

/// A folder with `plan.kst`, and three synthetic trades in `tape.csv`.
fn visit() -> Visit {
    Visit::new().file("plan.kst", PLAN).file("tape.csv", trades(&["100", "101", "102"]))
}

/// One a minute from 09:31 in New York.
fn trades(prices: &[&str]) -> String {
    let rows = prices.iter().zip(31..).map(|(price, minute)| format!("2024-03-04T14:{minute}:00Z,{price}\n"));
    format!("time,price\n{}", rows.collect::<String>())
}

/// Runs a line of the shell under the caps.
#[track_caller]
fn capped(visit: &Visit, line: &str) -> Outcome {
    capped_into(visit, line, Stdio::piped())
}

#[track_caller]
fn capped_into(visit: &Visit, line: &str, stdout: Stdio) -> Outcome {
    // Shown only if the test fails, where the last line tells which row of a table did.
    println!("$ {line}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{CAPS} || exit 99\nkestrelc() {{ \"$0\" \"$@\"; }}\n{line}")]);
    shell.arg(chosen_binary()).current_dir(visit.path("")).stdin(Stdio::null()).stdout(stdout);
    shell.output().unwrap().into()
}
