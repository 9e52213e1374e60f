//! Saved runs: verifying them, and resuming them after a kill or onto a longer tape.

mod checkpoints;
mod format_1;

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::process::{Command, Stdio};
use std::time::Duration;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::visit::Visit;

const PLAN: &str = "USING SPY PLAN a budget 1R repeat 99 WHEN spot crosses above ema(20, 1m) DO buy 10 STOP trail 0.2%";

/// A folder with `plan.kst` and a synthetic `tape.csv`: a header, and 390 lines for each Session.
pub fn trading(sessions: u32) -> Visit {
    let visit = Visit::new().file("plan.kst", PLAN);
    let tape = visit.run(&format!("tape synth --seed 3 --symbol SPY --sessions {sessions}")).exits(0).stdout;
    visit.file("tape.csv", tape.split_once('\n').unwrap().1)
}

/// All but the checkpoint, which is a cache.
fn files(visit: &Visit, folder: &str) -> BTreeMap<String, String> {
    let root = visit.path(folder);
    let paths = WalkDir::new(&root).into_iter().flatten().map(|entry| entry.into_path()).filter(|path| path.is_file());
    paths
        .filter(|path| !path.ends_with("checkpoint"))
        .map(|path| {
            (
                path.strip_prefix(&root).unwrap().display().to_string(),
                String::from_utf8_lossy(&fs::read(path).unwrap()).into(),
            )
        })
        .collect()
}

fn first_lines(text: &str, count: usize) -> String {
    text.split_inclusive('\n').take(count).collect()
}

/// The tape with ten times the volume on one line.
fn with_other_volume(tape: &str, line: usize) -> String {
    let head = first_lines(tape, line);
    format!("{}0\n{}", head.trim_end(), &tape[head.len()..])
}

/// The header, and the rows of those Sessions.
fn days(tape: &str, sessions: Range<usize>) -> String {
    let rows = tape.split_inclusive('\n').skip(1 + 390 * sessions.start).take(390 * sessions.len());
    first_lines(tape, 1) + &String::from_iter(rows)
}

fn edit(visit: &Visit, name: &str, from: &str, to: &str) {
    let text = visit.read(name);
    assert!(text.contains(from), "{name} lacks {from}");
    visit.write(name, text.replacen(from, to, 1));
}

#[track_caller]
fn differs(visit: &Visit, tapes: &str, words: &[&str]) {
    let printed = visit.run(&format!("verify saved {tapes}")).exits(1).stdout;
    assert!(words.iter().all(|words| printed.contains(words)), "{printed}");
}

#[test]
fn verify_needs_no_document_and_no_flags() {
    let visit = trading(4);
    edit(&visit, "tape.csv", "close", "last");
    let flags = "--columns close=last --bar-stamp close --bar 1m --tz Europe/London --date-order dmy --sort";
    let run = format!("run plan.kst tape.csv --out saved --json --from 2024-03-05 --to 2024-03-06 --cash 5000 {flags}");
    let id = visit.run(&run).exits(0).json()["instance_run_id"].as_str().unwrap().to_owned();
    fs::remove_file(visit.path("plan.kst")).unwrap();
    let printed = visit.run("verify saved tape.csv").exits(0).stdout;
    assert_eq!(printed, format!("saved: ok, 2 sessions replayed to the same bytes\nRun {id}\n"));

    differs(&visit, "tape.csv --bar-stamp open", &["d0.jsonl:"]);
    visit.write("plain.jsonl", visit.run(&format!("tape convert tape.csv --to jsonl {flags}")).exits(0).stdout);
    visit.run("verify saved plain.jsonl --no-saved-flags").exits(0);
}

#[test]
fn verify_names_the_first_difference() {
    let visit = trading(3);
    let tape = visit.read("tape.csv");
    visit.write("two-days.csv", first_lines(&tape, 781));
    visit.write("one-day.csv", first_lines(&tape, 391));
    visit.write("changed.csv", with_other_volume(&first_lines(&tape, 781), 500));
    let id = visit.run("run plan.kst two-days.csv --out saved --json").exits(0).json()["instance_run_id"].to_string();

    let settle = visit.read("saved/bus/d1.jsonl").lines().count() - 1;
    differs(&visit, "changed.csv", &[&format!("d1.jsonl:{settle}: only the digest of the market events differs")]);
    differs(&visit, "one-day.csv", &["d1.jsonl:1: the tape ends after 1 session, and the run has 2"]);
    differs(&visit, "tape.csv", &["d2.jsonl: not saved", "--to"]);
    visit.run("verify saved tape.csv --to 2024-03-05").exits(0);

    edit(&visit, "saved/result.json", &id, "\"0\"");
    differs(&visit, "two-days.csv", &["result.json:1: `instance_run_id` differs", &id]);
    let line = 1 + visit.read("saved/bus/d0.jsonl").lines().position(|line| line.contains("\"qty\":\"10\"")).unwrap();
    edit(&visit, "saved/bus/d0.jsonl", "\"qty\":\"10\"", "\"qty\":\"11\"");
    let account = format!("d0.jsonl:{line}: in this `fill` record, `qty` differs\n  saved: \"11\"\n  now:   \"10\"\n");
    differs(&visit, "two-days.csv", &[&account]);
}

#[test]
fn a_folder_that_is_missing_unfinished_or_damaged_is_refused() {
    let visit = trading(2);
    visit.run("verify saved tape.csv").exits(3).says("no such folder");
    visit.run("run plan.kst tape.csv --out saved").exits(0);
    for (name, from, to, words) in [
        ("run.json", "\"format\":", "\"format\":9", "run.json is in format 9"),
        ("result.json", "\"format\":", "\"format\":9", "result.json is in format 9"),
        ("bus/d1.jsonl", "\"format\":", "\"format\":9", "d1.jsonl is in format 9"),
        ("run.json", "USING", "USNG", "run.json is damaged"),
        ("run.json", "\"r_usd\":\"1000\"", "\"r_usd\":\"0\"", "`r_usd` is out of range"),
        ("run.json", "\"tape_flags\":[]", "\"tape_flags\":[\"--help\"]", "run.json is damaged"),
        ("bus/d1.jsonl", "\"format\":2", "\"format\":1", "it is in format 1, and run.json in 2"),
        ("bus/d0.jsonl", "\n{", "\n", "d0.jsonl:2 is damaged"),
        ("bus/d0.jsonl", "\"carry\"", "\"other\"", "does not end with its `carry` record"),
    ] {
        let (name, sound) = (format!("saved/{name}"), visit.read(&format!("saved/{name}")));
        edit(&visit, &name, from, to);
        visit.run("verify saved tape.csv").exits(3).says(words);
        if !from.contains("tape_flags") {
            visit.run("show saved").exits(3).says(words);
        }
        visit.write(&name, sound);
    }
    fs::remove_file(visit.path("saved/bus/d1.jsonl")).unwrap();
    visit.run("verify saved tape.csv").exits(3).says("d1.jsonl");
    fs::remove_file(visit.path("saved/result.json")).unwrap();
    visit.run("verify saved tape.csv").exits(3).says("unfinished");
    visit.run("show saved").exits(3).says("unfinished");
    visit.run("show elsewhere").exits(3).says("no such folder");
}

#[test]
fn show_prints_what_the_run_printed_without_its_tape() {
    let visit = trading(3);
    let summary = visit.run("run plan.kst tape.csv --out saved").exits(0).stdout;
    let json = visit.run("run plan.kst tape.csv --json").exits(0).stdout;
    assert!(summary.contains("Last trades"), "{summary}");
    ["plan.kst", "tape.csv"].iter().for_each(|name| fs::remove_file(visit.path(name)).unwrap());
    assert_eq!(visit.run("show saved").exits(0).stdout, summary.replacen("plan.kst", "saved", 1));
    assert_eq!(visit.run("show saved --json").exits(0).stdout, json);
}

#[test]
fn show_holds_the_result_to_its_buses() {
    let visit = trading(2);
    visit.run("run plan.kst tape.csv --out saved").exits(0);
    for (name, from, to, words) in [
        ("saved/bus/d1.jsonl", "\"fee\":\"0\"", "\"fee\":\"1\"", "d1.jsonl is damaged: its SHA-256"),
        ("saved/result.json", "\"fee\":\"0\"", "\"fee\":\"1\"", "its fills or P&L are not those of bus/d0.jsonl"),
        ("saved/result.json", "_run_id\":\"", "_run_id\":\"0", "its id or P&L is not that of its sessions"),
    ] {
        let sound = visit.read(name);
        edit(&visit, name, from, to);
        visit.run("show saved --json").exits(3).says(words);
        visit.write(name, sound);
    }
}

#[test]
fn a_run_resumed_as_its_tape_grows_saves_what_one_run_would() {
    let visit = trading(3);
    let tape = visit.read("tape.csv");
    visit.run("run plan.kst tape.csv --out whole").exits(0);
    for lines in [100, 101, 391, 391, 392, 900, 1171] {
        visit.write("part.csv", first_lines(&tape, lines));
        visit.run("run plan.kst part.csv --out saved --resume").exits(0);
        visit.run("verify saved part.csv").exits(0);
    }
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
}

#[test]
fn a_tape_cut_inside_a_tick_is_extended() {
    let rows = ["00Z,99,101", "01Z,99,100", "01Z,98,99", "01Z,97,98", "02Z,96,97"];
    let tape = rows.iter().fold("time,bid,ask\n".to_owned(), |tape, row| format!("{tape}2024-03-04T15:00:{row}\n"));
    let visit = Visit::new().file("plan.kst", "USING X PLAN a budget 1R DO buy 1").file("tape.csv", &tape);
    visit.run("run plan.kst tape.csv --out whole").exits(0);
    for lines in 2..=6 {
        visit.write("part.csv", first_lines(&tape, lines));
        visit.run("run plan.kst part.csv --out saved --resume").exits(0);
    }
    assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
}

#[test]
fn resuming_another_run_changes_nothing() {
    let visit = trading(3).file("other.kst", PLAN.replace("buy 10", "buy 11"));
    let tape = visit.read("tape.csv");
    visit.write("part.csv", first_lines(&tape, 600));
    visit.write("shorter.csv", first_lines(&tape, 599));
    for line in [100, 500, 600] {
        visit.write(&format!("changed-{line}.csv"), with_other_volume(&tape, line));
    }
    visit.run("run plan.kst part.csv --out saved").exits(0);
    let before = files(&visit, "saved");
    for (arguments, words) in [
        ("other.kst tape.csv --resume", "`document` differs"),
        ("plan.kst tape.csv --resume --cash 5000", "`settings.cash` differs"),
        ("plan.kst tape.csv --resume --from 2024-03-05", "`from` differs"),
        ("plan.kst tape.csv --resume --to 2024-03-04", "it has 2 sessions, and this run only 1"),
        ("plan.kst changed-100.csv --resume", "d0.jsonl:"),
        ("plan.kst changed-500.csv --resume", "d1.jsonl:"),
        ("plan.kst changed-600.csv --resume", "d1.jsonl:"),
        ("plan.kst shorter.csv --resume", "d1.jsonl:"),
        ("plan.kst tape.csv", "d1.jsonl:"),
    ] {
        visit.run(&format!("run {arguments} --out saved")).exits(3).says("another run").says(words);
        assert_eq!(files(&visit, "saved"), before, "{arguments}");
    }
    visit.run("run plan.kst tape.csv --resume").exits(2).says("--out");
}

#[test]
fn a_run_killed_at_random_moments_resumes_to_the_same_files() {
    const SESSIONS: u32 = 24;
    let visit = trading(SESSIONS);
    visit.run("run plan.kst tape.csv --out whole").exits(0);
    let whole = files(&visit, "whole");
    let (mut random, mut interrupted) = (TestRng::from_seed(RngAlgorithm::ChaCha, &[5; 32]), 0);
    for round in 0..6 {
        let folder = format!("saved-{round}");
        if round % 2 == 1 {
            visit.run(&format!("run plan.kst tape.csv --to 2024-03-05 --out {folder}")).exits(0);
        }
        let mut moments = [(); 3].map(|()| random.next_u32() % SESSIONS);
        moments.sort_unstable();
        for ordinal in moments {
            kill_after(&visit, &folder, ordinal, Duration::from_micros((random.next_u32() % 3000).into()));
            let left = files(&visit, &folder);
            assert_is_sound(&left, &whole);
            interrupted += u32::from(!left.contains_key("result.json"));
        }
        visit.write(&format!("{folder}/bus/.kestrelc-draft-stray"), "{\"ty");
        visit.run(&format!("run plan.kst tape.csv --out {folder} --resume")).exits(0);
        assert_eq!(files(&visit, &folder), whole);
    }
    assert!(interrupted > 0, "no kill came before the end");
}

/// Resumes a run, and kills it a little after it has saved that Session.
fn kill_after(visit: &Visit, folder: &str, ordinal: u32, delay: Duration) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
    command.current_dir(visit.path("")).args(["run", "plan.kst", "tape.csv", "--resume", "--out", folder]);
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !visit.path(&format!("{folder}/bus/d{ordinal}.jsonl")).exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_micros(200));
    }
    std::thread::sleep(delay);
    child.kill().unwrap();
    assert!(matches!(child.wait().unwrap().code(), None | Some(0)));
}

/// Every file is whole, and a result lists exactly the Buses beside it.
fn assert_is_sound(left: &BTreeMap<String, String>, whole: &BTreeMap<String, String>) {
    for (name, text) in left.iter().filter(|(name, _)| !name.contains(".kestrelc-draft-")) {
        match name.rsplit('.').next() {
            Some("json") => assert_eq!(serde_json::from_str::<Value>(text).unwrap()["format"], 2),
            Some("csv") => assert!(text.ends_with('\n') && whole[name].starts_with(text)),
            _ => assert_eq!(text, &whole[name]),
        }
    }
    let Some(result) = left.get("result.json") else { return };
    let result: Value = serde_json::from_str(result).unwrap();
    let sessions = result["sessions"].as_array().unwrap();
    assert_eq!(sessions.len(), left.keys().filter(|name| name.ends_with(".jsonl")).count());
    for session in sessions {
        let bus = &left[&format!("bus/d{}.jsonl", session["ordinal"])];
        assert_eq!(session["sim_run_id"], format!("{:x}", Sha256::digest(bus)));
    }
}

#[cfg(unix)]
mod with_an_agent {
    use super::*;
    use crate::visit::Outcome;

    /// Notes every wake, trades from the first `w`, flattens at those of d1, and kills the run in d2 if told to.
    const AGENT: &str = r#"while read -r line; do
        printf '%s\n' "$line" >> seen
        case $line in
            *'"type":"end"'*) exit;;
            *'"day":2'*'"w"'*) if [ -e fatal ]; then kill -9 $PPID; exit; fi; echo '{"journal": "late"}';;
            *'"day":1'*'"w"'*) echo '{"flatten": true, "journal": "sold"}';;
            *'"day":0'*'"w"'*) echo '{"journal": "bought", "document": "'"$(cat plan.kst)"' PLAN b budget 1R DO buy 1"}';;
            *) echo '{"journal": "woken"}';;
        esac
    done"#;

    fn visit() -> Visit {
        let visit = trading(3).file("agent.sh", AGENT);
        let visit = visit.file("plan.kst", "USING SPY VIEW v journal WAKE w every 2h DELIVER v");
        run(&visit, "tape.csv --out whole").exits(0);
        fs::rename(visit.path("seen"), visit.path("seen-whole")).unwrap();
        visit
    }

    fn run(visit: &Visit, flags: &str) -> Outcome {
        let words = ["run", "plan.kst", "--agent", "sh agent.sh"].into_iter().chain(flags.split(' '));
        visit.run_with(&words.collect::<Vec<_>>(), "")
    }

    /// Without the standing document, which each process is shown once.
    fn wakes(visit: &Visit, name: &str) -> Vec<String> {
        let bare = |line: &str| line.split(r#","document":"#).next().unwrap().trim_end_matches('}').to_owned();
        visit.read(name).lines().filter(|line| line.contains(r#""type":"wake""#)).map(bare).collect()
    }

    fn die_in_d1(visit: &Visit, flags: &str) {
        visit.write("agent.sh", AGENT.replace(r#"echo '{"flatten": true, "journal": "sold"}'"#, "exit 1"));
        run(visit, flags).exits(4);
        visit.write("agent.sh", AGENT);
        fs::remove_file(visit.path("seen")).unwrap();
    }

    #[test]
    fn resuming_goes_back_to_the_wake_at_which_the_agent_was_lost() {
        let visit = visit();
        die_in_d1(&visit, "tape.csv --out saved");
        let lost = files(&visit, "saved");
        visit.run("verify saved tape.csv").exits(0);
        visit.run("run plan.kst tape.csv --out saved --resume").exits(0);
        run(&visit, "tape.csv --out saved --resume --to 2024-03-04").exits(3).says("it has 3 sessions");
        assert_eq!(files(&visit, "saved"), lost);
        fs::remove_file(visit.path("seen")).unwrap();

        run(&visit, "tape.csv --out saved --resume").exits(0);
        assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
        let first: serde_json::Value = serde_json::from_str(visit.read("seen").lines().next().unwrap()).unwrap();
        assert!(first["day"] == 1 && first["document"].as_str().unwrap().contains("PLAN b"), "{first}");
    }

    #[test]
    fn on_only_the_new_days_the_agent_is_woken_in_a_run_that_stands_down() {
        let visit = visit();
        die_in_d1(&visit, "tape.csv --out saved --to 2024-03-05");
        visit.write("day.csv", days(&visit.read("tape.csv"), 2..3));
        let result = run(&visit, "day.csv --out saved --resume --json").exits(0).json();
        assert!(wakes(&visit, "seen")[0].contains("STOOD DOWN") && visit.read("seen").contains("PLAN b"));
        let receipts = result["receipts"].as_array().unwrap();
        assert_eq!(receipts.iter().filter(|receipt| receipt["kind"] == "stand_down").count(), 1);
    }

    #[test]
    fn a_resumed_agent_sees_each_wake_once_and_as_in_one_run() {
        let visit = visit();
        let tape = visit.read("tape.csv");
        for lines in [200, 391, 520, 1171] {
            visit.write("part.csv", first_lines(&tape, lines));
            run(&visit, "part.csv --out saved --resume").exits(0);
        }
        assert_eq!(wakes(&visit, "seen"), wakes(&visit, "seen-whole"));
        assert_eq!(files(&visit, "saved"), files(&visit, "whole"));

        assert!(visit.read("saved/bus/d0.jsonl").contains(r#""type":"fill""#));
        fs::remove_file(visit.path("agent.sh")).unwrap();
        visit.run("verify saved tape.csv").exits(0);
        visit.run("run plan.kst tape.csv --out saved --resume").exits(0);
        assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
    }

    #[test]
    fn an_agent_resumed_from_each_checkpoint_sees_what_it_would_in_one_run() {
        let visit = visit();
        for day in 0..3 {
            visit.write("day.csv", days(&visit.read("tape.csv"), day..day + 1));
            run(&visit, "day.csv --out saved --resume").exits(0);
        }
        assert_eq!(wakes(&visit, "seen"), wakes(&visit, "seen-whole"));
        assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
    }

    #[test]
    fn sessions_and_notes_survive_a_kill_while_the_agent_thinks() {
        let visit = visit().file("fatal", "");
        let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
        command.args(["run", "plan.kst", "tape.csv", "--agent", "sh agent.sh", "--out", "saved"]);
        assert_eq!(command.current_dir(visit.path("")).output().unwrap().status.code(), None);
        let left = files(&visit, "saved");
        assert_eq!(left.keys().collect::<Vec<_>>(), ["bus/d0.jsonl", "bus/d1.jsonl", "journal.json", "run.json"]);
        assert!(left["journal.json"].contains("sold"));

        // As if the kill had come between the journal and the Bus of d2.
        visit.write("saved/journal.json", visit.read("whole/journal.json"));
        fs::remove_file(visit.path("fatal")).unwrap();
        run(&visit, "tape.csv --out saved --resume").exits(0);
        assert_eq!(files(&visit, "saved"), files(&visit, "whole"));
    }

    #[test]
    fn a_refused_resumption_asks_the_agent_nothing() {
        let visit = visit();
        visit.write("part.csv", first_lines(&visit.read("tape.csv"), 520));
        run(&visit, "part.csv --out saved").exits(0);
        let asked = wakes(&visit, "seen");
        for (line, words) in [(100, "only the digest"), (500, "does not begin with the 129 events")] {
            visit.write("changed.csv", with_other_volume(&visit.read("tape.csv"), line));
            run(&visit, "changed.csv --out saved --resume").exits(3).says(words);
        }
        assert_eq!(wakes(&visit, "seen"), asked);
    }
}
