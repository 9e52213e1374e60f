//! Runs with `--agent` and `--frames`. The agents are shell scripts, most of them faulty.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::visit::{Outcome, Visit};

/// Buys at the first bar. Its target fills, and `late` enters, only after the wake `w`.
const DOCUMENT: &str = "USING XYZ WAKE w atClockET 09:35 BAND day spacing 1m
    PLAN early budget 0.5R DO buy 1 TP 120
    PLAN late budget 0.5R WHEN atClockET 10:00 DO buy 1";
const NONSENSE: &str = "the agent wrote something that is not an answer";
/// Answers `{}` until the wake `w` has come.
const UNTIL_W: &str = r#"while read -r line; do case $line in *'"w"'*) break;; esac; echo '{}'; done"#;

/// Prices rise by a dollar a minute from 100.
fn visit(agent: &str) -> Visit {
    let bar =
        |n: u32| format!("2024-03-08 {:02}:{:02},{2},{2},{2},{2},1000\n", 9 + (30 + n) / 60, (30 + n) % 60, 100 + n);
    let tape = format!("time,open,high,low,close,volume\n{}", (0..60).map(bar).collect::<String>());
    Visit::new().file("plan.kst", DOCUMENT).file("tape.csv", tape).file("my agent.sh", agent)
}

fn run(visit: &Visit, flags: &str) -> Outcome {
    let command = ["run", "plan.kst", "tape.csv", "--agent", "sh 'my agent.sh'"];
    visit.run_with(&command.into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>(), "")
}

fn fills(result: &Value) -> Vec<String> {
    let fills = result["sessions"][0]["fills"].as_array().unwrap().iter();
    fills.map(|fill| format!("{} {}", fill["plan"].as_str().unwrap(), fill["reason"].as_str().unwrap())).collect()
}

fn stand_down(result: &Value) -> Option<&str> {
    let mut receipts = result["sessions"][0]["receipts"].as_array().unwrap().iter();
    receipts.find(|receipt| receipt["kind"] == "stand_down")?["message"].as_str()?.split(';').next()
}

#[test]
fn an_agent_hears_every_wake_and_then_the_end() {
    let visit = visit(
        r#"echo thinking >&2
        while read -r line; do
            printf '%s\n' "$line" >> seen
            printf '\n{"document": null, "journal": null, "flatten": null}\r\n'
        done
        sleep 0.1; echo done > farewell"#,
    );
    let result = run(&visit, "--json").exits(0).says("thinking").json();
    assert_eq!((fills(&result).join(", ").as_str(), stand_down(&result)), ("early entry, early tp, late entry", None));
    let seen: Vec<Value> = visit.read("seen").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let (end, wakes) = seen.split_last().unwrap();
    assert_eq!(wakes.len(), result["sessions"][0]["wakes"].as_array().unwrap().len());
    assert!(
        visit.read("seen").starts_with(r#"{"type":"wake","day":0,"since_open_ms":-300000,"names":["open"],"frame":""#)
    );
    assert!(wakes[0]["document"].as_str().unwrap().contains("TP 120") && wakes[1].get("document").is_none());
    assert!(end["type"] == "end" && end["summary"].is_string(), "{end}");
    assert_eq!(visit.read("farewell"), "done\n");
}

#[test]
fn a_rejected_document_can_be_mended() {
    let visit = visit(
        r#"read -r line; echo '{"document": "USING XYZ PLAN mine budget 1R DO sell 1"}'
        read -r line; printf '%s' "$line" > seen; echo '{"document": "USING XYZ PLAN mine budget 1R DO buy 1"}'
        while read -r line; do echo '{}'; done"#,
    );
    assert_eq!(fills(&run(&visit, "--json").exits(0).json()), ["mine entry"]);
    let seen: Value = serde_json::from_str(&visit.read("seen")).unwrap();
    assert!(seen["type"] == "rejected" && seen["diagnostics"][0]["code"].is_string(), "{seen}");
}

#[test]
fn a_faulty_agent_stands_the_run_down_while_exits_work() {
    for (fault, reason, detail) in [
        ("exit 7", "the agent stopped", "exit status: 7"),
        ("sleep 600 & exit 7", "the agent stopped", "exit status: 7"),
        ("exec >&-; sleep 600", "the agent stopped", "closed its standard output"),
        ("cat /dev/zero", "the agent's answer is too long", "4 MiB"),
        ("yes ''", "the agent's answer is too long", "4 MiB"),
        ("yes '{}'", NONSENSE, "more than one line"),
        (r"printf '\033[2Jhello \377\n'; sleep 600", NONSENSE, "`\u{fffd}[2Jhello \u{fffd}`"),
        ("echo '[]'; sleep 600", NONSENSE, "`[]`"),
        (r#"echo '{"flaten": true}'; sleep 600"#, NONSENSE, "unknown field `flaten`"),
        (r#"echo '{"flatten": "yes"}'; sleep 600"#, NONSENSE, "expected a boolean"),
    ] {
        let visit = visit(&format!("{UNTIL_W}\n{fault}"));
        let result = run(&visit, "--json --out saved").exits(4).says(detail).json();
        assert_eq!(result["receipts"][0]["kind"], "stand_down", "{fault}");
        assert_eq!(stand_down(&result), Some(reason), "{fault}");
        assert_eq!(fills(&result), ["early entry", "early tp"], "{fault}");
        assert!(visit.read("saved/result.json").contains(result["instance_run_id"].as_str().unwrap()));
    }
}

#[test]
fn a_late_answer_is_never_taken() {
    let late =
        r#"sleep 0.3; while :; do echo '{"document": "USING XYZ PLAN a budget 1R DO buy 1"}'; read -r line; done"#;
    let ids = [(late, "50ms"), ("sleep 600", "80ms")].map(|(agent, timeout)| {
        let result = run(&visit(agent), &format!("--json --agent-timeout {timeout}")).exits(4).says(timeout).json();
        assert_eq!((stand_down(&result), fills(&result).len()), (Some("the agent did not answer in time"), 0));
        result["instance_run_id"].clone()
    });
    assert_eq!(ids[0], ids[1]);
}

/// A child that lived on would hold standard error open until it wrote.
#[test]
fn the_agents_children_end_with_the_run() {
    const CHILD: &str = "(sleep 20; echo survived >&2) &";
    let visit = visit(&format!("{CHILD} while read -r line; do echo '{{}}'; done; wait"));
    assert!(!run(&visit, "").exits(0).stderr.contains("survived"));
    let days = (11..16)
        .flat_map(|day| (0..360).map(move |n| format!("2024-03-{day} {}:{:02},9,9,9,9,1\n", 10 + n / 60, n % 60)));
    visit.write("tape.csv", visit.read("tape.csv") + &days.collect::<String>() + "2024-03-18 10:00,9,1,9,9,1\n");
    assert!(!run(&visit, "").exits(3).stderr.contains("survived"));
}

#[test]
fn the_agent_ends_when_the_run_is_killed() {
    let visit = visit("echo started >&2; sleep 20; echo survived >&2");
    let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
    command.args(["run", "plan.kst", "tape.csv", "--agent", "sh 'my agent.sh'"]).current_dir(visit.path(""));
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut said) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    while !said.ends_with("started\n") {
        assert_ne!(stderr.read_line(&mut said).unwrap(), 0, "{said}");
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    stderr.read_to_string(&mut said).unwrap();
    assert!(said.ends_with("started\n"), "{said}");
}

#[test]
fn a_command_that_cannot_start_stands_the_run_down() {
    let command = ["run", "plan.kst", "tape.csv", "--json", "--agent", r"C:\absent\agent.exe"];
    let result = visit("").run_with(&command, "").exits(4).says(r"the agent `C:\absent\agent.exe`").json();
    assert_eq!((stand_down(&result), fills(&result).len()), (Some("the agent did not start"), 0));
    assert_eq!(result["receipts"][0]["kind"], "stand_down");
}

#[test]
fn a_command_that_cannot_be_read_is_wrong_usage() {
    let visit = visit("");
    for (command, why) in [(" ", "name a program"), ("sh 'a", "quote")] {
        visit.run_with(&["run", "plan.kst", "tape.csv", "--out", "saved", "--agent", command], "").exits(2).says(why);
        assert!(!visit.path("saved").exists());
    }
    run(&visit, "--agent-timeout 0").exits(2).says("above zero");
}

#[test]
fn frames_are_what_an_agent_sees_and_change_no_id() {
    let visit = visit(r#"while read -r line; do printf '%s\n' "$line" >> seen; echo '{}'; done"#);
    let (plain, watched) =
        (visit.run("run plan.kst tape.csv --json").exits(0), run(&visit, "--json --frames").exits(0));
    let alone = visit.run("run plan.kst tape.csv --json --frames").exits(0);
    assert_eq!((watched.json(), alone.json()), (plain.json(), plain.json()));

    let seen: Vec<Value> = visit.read("seen").lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let frames = seen.iter().filter_map(|message| message["frame"].as_str());
    let frames: String = frames.map(|frame| frame.trim_end().to_owned() + "\n\n").collect();
    assert!(frames.contains("early"), "{frames}");
    assert_eq!((watched.stderr, alone.stderr), (plain.stderr.clone() + &frames, plain.stderr + &frames));
    let summary = visit.run("run plan.kst tape.csv").stdout;
    assert_eq!(visit.run("run plan.kst tape.csv --frames").stdout, frames + &summary);
}

#[test]
fn a_plan_that_an_agent_drops_still_says_why_it_did_not_trade() {
    let agent = format!(r#"{UNTIL_W}; echo '{{"document": "USING XYZ"}}'; while read -r line; do echo '{{}}'; done"#);
    let visit =
        visit(&agent).file("plan.kst", "USING XYZ WAKE w atClockET 09:35 PLAN shy budget 1R WHEN spot > 900 DO buy 1");
    let printed = run(&visit, "").stdout;
    assert!(printed.contains("shy  WHEN was never true in 5 evaluations"), "{printed}");
}
