//! A run that was saved in format 1, with an agent, imports, costs, options and positions overnight.

use std::path::Path;

use super::*;
use crate::visit::Outcome;

const TAPE: &str = "synthetic-first-days.jsonl";

fn old_run() -> Visit {
    let (visit, root) = (Visit::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/saved/format-1"));
    for entry in WalkDir::new(&root).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        visit.write(entry.path().strip_prefix(&root).unwrap().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    visit
}

/// The answers are in the Buses, so the days that were saved need no agent.
fn resume(visit: &Visit, tape: &str) -> Outcome {
    let flags = "--fee-per-share 0.005 --fee-per-contract 0.65 --slippage-bps 1 --stale-after 4h";
    visit.run(&format!("run desk.kst {tape} {flags} --out run --resume"))
}

#[test]
fn it_is_shown_with_its_own_ids() {
    let visit = old_run();
    assert_eq!(visit.run("show run --json").exits(0).stdout, visit.read("run/result.json"));
    let summary = visit.run("show run").exits(0).stdout;
    for words in ["run: 3 sessions", "-$415.73", "-$385.27", "budget_breached", "Run aca51a4272b5a99a"] {
        assert!(summary.contains(words), "{summary}");
    }
}

#[test]
fn resuming_goes_on_in_format_2_and_keeps_the_old_files() {
    let visit = old_run();
    let old = files(&visit, "run");
    resume(&visit, TAPE).exits(0);
    assert_eq!(files(&visit, "run/format-1"), old);
    assert_eq!(visit.run("show run --json").exits(0).json()["format"], 2);
    assert!(visit.run(&format!("verify run {TAPE}")).exits(0).stdout.contains("the same bytes"));
    assert_eq!(visit.read("run/journal.json"), old["journal.json"].replace("\"format\":1", "\"format\":2"));

    visit.write("new.jsonl", visit.read("synthetic-week.jsonl").strip_prefix(&visit.read(TAPE)).unwrap());
    assert!(resume(&visit, "new.jsonl").exits(0).stdout.contains("5 sessions"));
    visit.run("verify run synthetic-week.jsonl").exits(0);
    assert_eq!(files(&visit, "run/format-1"), old);
    visit.run(&format!("verify run/format-1 {TAPE}")).exits(0);
}

#[test]
fn a_migration_that_was_killed_is_finished() {
    let (visit, whole) = (old_run(), old_run());
    resume(&whole, TAPE).exits(0);
    files(&visit, "run").iter().for_each(|(name, text)| visit.write(&format!("run/format-1/{name}"), text));
    fs::remove_file(visit.path("run/result.json")).unwrap();
    visit.write("run/bus/d0.jsonl", whole.read("run/bus/d0.jsonl"));
    assert_eq!(visit.run("show run --json").exits(0).json()["format"], 1);
    resume(&visit, TAPE).exits(0);
    assert_eq!(files(&visit, "run"), files(&whole, "run"));
}

#[test]
fn its_own_hashes_are_checked() {
    let visit = old_run();
    edit(&visit, "run/bus/d1.jsonl", "no interest", "No interest");
    let before = files(&visit, "run");
    for outcome in [visit.run("show run"), visit.run(&format!("verify run {TAPE}")), resume(&visit, TAPE)] {
        outcome.exits(3).says("d1.jsonl is damaged: its SHA-256");
    }
    assert_eq!(files(&visit, "run"), before);
}

/// An unfinished run has no result to hold its Buses to, so they can stand for those of an engine that traded otherwise.
#[test]
fn a_result_that_now_differs_is_named_and_nothing_is_touched() {
    for (name, from, to, words) in [
        ("d1", "\"price\":\"98.710128\"", "\"price\":\"98.7\"", "d1.jsonl:4: in this `fill` record, `price` differs"),
        ("d1", "\"pnl\":\"-385.27099\"", "\"pnl\":\"-385\"", "d1.jsonl:6: in this `trade` record, `pnl` differs"),
        ("d1", "\"type\":\"trade\"", "\"type\":\"other\"", "a further trade is made"),
        ("d2", "\"close\":\"99584.26775\"", "\"close\":\"99584\"", "the closing equity differs"),
    ] {
        let visit = old_run();
        fs::remove_file(visit.path("run/result.json")).unwrap();
        edit(&visit, &format!("run/bus/{name}.jsonl"), from, to);
        let before = files(&visit, "run");
        resume(&visit, TAPE).exits(3).says(words).says("CHANGELOG.md");
        assert_eq!(files(&visit, "run"), before);
    }
}

#[test]
fn verify_names_the_first_fill_that_differs() {
    let visit = old_run();
    edit(&visit, "run/run.json", "\"slippage_bps\":\"1\"", "\"slippage_bps\":\"2\"");
    let printed = visit.run(&format!("verify run {TAPE}")).exits(1).stdout;
    assert!(printed.contains("in this `fill` record, `price` differs\n  saved: \"0.890089\""), "{printed}");
    assert!(printed.contains("CHANGELOG.md"), "{printed}");
}

#[test]
fn only_its_whole_tape_migrates_it() {
    let visit = old_run();
    let before = files(&visit, "run");
    visit.write("new.jsonl", visit.read("synthetic-week.jsonl").strip_prefix(&visit.read(TAPE)).unwrap());
    resume(&visit, "new.jsonl").exits(3).says("needs the whole tape");
    visit.write("one-day.jsonl", first_lines(&visit.read(TAPE), 20));
    resume(&visit, "one-day.jsonl").exits(3).says("d0.jsonl");
    assert_eq!(files(&visit, "run"), before);
}
