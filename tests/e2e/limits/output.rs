//! Every command that writes, against a full disk and a closed pipe.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use walkdir::WalkDir;

use super::{PLAN, capped, capped_into, visit};
use crate::visit::Visit;

const NO_SPACE: &str = "No space left on device";
/// Writes to files fail past 512 bytes, as on a disk that fills.
const SMALL_DISK: &str = "trap '' XFSZ; ulimit -f 1;";
const HELLO: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#;

/// Each command that prints, and its status when nobody reads.
const PRINTERS: [(&str, i32); 31] = [
    ("--help", 0),
    ("--version", 0),
    ("check plan.kst", 0),
    ("check plan.kst --json", 0),
    ("check wrong.kst --json", 1),
    ("check - --fix < plan.kst", 0),
    ("fmt - < plan.kst", 0),
    ("fmt untidy.kst --check", 1),
    ("fmt untidy.kst", 0),
    ("explain E0601", 0),
    ("new", 0),
    ("card", 0),
    ("completions bash", 0),
    ("disasm plan.kst", 0),
    ("eval spot tape.csv", 0),
    ("run plan.kst tape.csv", 0),
    ("run plan.kst tape.csv --json", 0),
    ("run plan.kst tape.csv --frames", 0),
    ("run plan.kst - --follow < tape.csv", 3),
    ("verify saved tape.csv", 0),
    ("verify saved other.csv", 1),
    ("grade plan.kst --tape tape.csv", 0),
    ("grade plan.kst --tape tape.csv --shard 1/2", 0),
    ("grade merge shard.json --json", 0),
    ("tape info tape.csv", 0),
    ("tape info tape.csv --json", 0),
    ("tape convert tape.csv", 0),
    ("tape convert tape.csv --to parquet", 0),
    ("tape synth --seed 1 --sessions 1", 0),
    ("lsp < editor.txt", 0),
    ("mcp --tapes saved < client.txt", 0),
];

fn furnished() -> Visit {
    let visit = visit()
        .file("wrong.kst", "PLAN")
        .file("untidy.kst", PLAN.to_lowercase())
        .file("other.csv", super::trades(&["7", "8"]))
        .file("editor.txt", format!("Content-Length: {}\r\n\r\n{HELLO}", HELLO.len()))
        .file("client.txt", format!("{HELLO}\n"));
    visit.run("run plan.kst tape.csv --out saved").exits(0);
    visit.write("shard.json", visit.run("grade plan.kst --tape tape.csv --shard 1/1").exits(0).stdout);
    visit
}

#[test]
fn a_full_standard_output_is_an_error() {
    let visit = furnished();
    for (line, _) in PRINTERS {
        let outcome = capped(&visit, &format!("kestrelc {line} > /dev/full"));
        outcome.exits(3).says(&format!("error: cannot write the output: {NO_SPACE}"));
    }
    assert!(visit.read("untidy.kst").starts_with("USING X"));
}

#[test]
fn a_closed_pipe_is_no_error_and_hides_none() {
    let visit = furnished();
    for (line, status) in PRINTERS {
        let (_, pipe) = io::pipe().unwrap();
        let outcome = capped_into(&visit, &format!("kestrelc {line}"), pipe.into()).exits(status);
        assert_eq!(outcome.stderr.contains("error"), status == 3, "{}", outcome.stderr);
    }
}

#[test]
fn a_full_standard_error_changes_no_result() {
    let visit = furnished().file("warned.kst", "USING X PLAN p budget 1R DO buy 1");
    for line in ["run warned.kst tape.csv --json", "check wrong.kst", "check missing.kst", "run --nonsense"] {
        let (usual, outcome) = (visit.run(line), capped(&visit, &format!("kestrelc {line} 2> /dev/full")));
        assert!(!usual.stderr.is_empty());
        assert_eq!(outcome.exits(usual.status).stdout, usual.stdout);
    }
}

#[test]
fn a_full_file_is_named_and_the_result_still_printed() {
    let visit = furnished();
    for (line, printed) in [
        ("run plan.kst tape.csv --html", "P&L"),
        ("grade plan.kst --tape tape.csv --html", "P&L"),
        ("grade merge shard.json --html", "P&L"),
        ("tape convert tape.csv -o", ""),
        ("tape convert tape.csv --to parquet -o", ""),
        ("tape synth --seed 1 --sessions 1 -o", ""),
    ] {
        let outcome = capped(&visit, &format!("kestrelc {line} /dev/full"));
        assert!(outcome.exits(3).says(&format!("cannot write /dev/full: {NO_SPACE}")).stdout.contains(printed));
    }
}

fn files(visit: &Visit) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = WalkDir::new(visit.path("")).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[test]
fn a_write_that_fails_halfway_leaves_every_file_as_it_was() {
    let comments = "# A comment, so that the document outgrows the disk.\n".repeat(20);
    let visit = visit()
        .file("untidy.kst", format!("{comments}{}", PLAN.to_lowercase()))
        .file("slip.kst", format!("{comments}{PLAN}EXIT spot > VWPA"));
    visit.run("tape synth --seed 1 --symbol X --sessions 1 -o day.csv").exits(0);
    visit.run("grade plan.kst --tape day.csv --out graded").exits(0);
    for name in ["old.html", "old.csv", "old.csv.gz", "old.jsonl.zst", "old.parquet"] {
        visit.write(name, "what was there before");
    }
    let before = files(&visit);
    for (line, file) in [
        ("fmt untidy.kst", "untidy.kst"),
        ("check slip.kst --fix", "slip.kst"),
        ("run plan.kst day.csv --html old.html", "old.html"),
        ("grade plan.kst --tape day.csv --html old.html", "old.html"),
        ("grade plan.kst --tape day.csv --out graded", "graded/grade.json"),
        ("tape synth --seed 2 -o old.csv", "old.csv"),
        ("tape synth --seed 2 -o new.csv", "new.csv"),
        ("tape convert day.csv -o day.csv", "day.csv"),
        ("tape convert day.csv -o old.csv.gz", "old.csv.gz"),
        ("tape convert day.csv -o old.jsonl.zst", "old.jsonl.zst"),
        ("tape convert day.csv -o old.parquet", "old.parquet"),
    ] {
        let outcome = capped(&visit, &format!("{SMALL_DISK} kestrelc {line}"));
        outcome.exits(3).says(&format!("cannot write {file}: File too large"));
        assert!(files(&visit) == before);
    }
}

#[test]
fn a_saved_run_that_meets_a_full_disk_keeps_its_sessions_and_can_be_resumed() {
    // Its Bus is larger than the cap, and the run's other files are smaller.
    let visit = visit().file("plan.kst", "USING X PLAN p budget 1R repeat 9 WHEN true DO buy 1 EXIT true");
    visit.run("tape synth --seed 1 --symbol X --sessions 2 --bar 30m -o days.csv").exits(0);
    visit.run("run plan.kst days.csv --to 2024-03-04 --out saved").exits(0);
    let (first_day, resume) = (visit.read("saved/bus/d0.jsonl"), "run plan.kst days.csv --out saved --resume --json");
    capped(&visit, &format!("trap '' XFSZ; ulimit -f 2; kestrelc {resume}"))
        .exits(3)
        .says("cannot write saved/bus/d1.jsonl");
    assert_eq!(visit.read("saved/bus/d0.jsonl"), first_day);
    visit.run("verify saved days.csv").exits(3).says("unfinished");
    assert_eq!(visit.run(resume).exits(0).json(), visit.run("run plan.kst days.csv --json").json());
}

#[test]
fn a_temporary_file_that_fails_is_not_blamed_on_the_tape() {
    let row = format!("2024-03-04T15:00:00Z,1,{}\n", "S".repeat(128));
    let visit = visit().file("long.csv", format!("time,price,symbol\n{}", row.repeat(120_000)));
    visit.write("backwards.csv", format!("time,price\n1709564401,1\n{}", "1709564400,1\n".repeat(110_000)));
    visit.run("tape convert tape.csv -o tape.parquet.gz").exits(0);
    for line in [
        "TMPDIR=missing kestrelc tape info - < tape.csv",
        "TMPDIR=missing kestrelc tape info tape.parquet.gz",
        "TMPDIR=missing kestrelc tape info backwards.csv",
        "TMPDIR=missing kestrelc tape convert long.csv",
        &format!("{SMALL_DISK} kestrelc tape info - < /dev/zero"),
    ] {
        let outcome = capped(&visit, line).exits(3).says("set TMPDIR to a folder with room");
        assert_eq!(outcome.stdout, "");
    }
}
