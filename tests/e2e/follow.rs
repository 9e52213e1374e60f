//! `run --follow`: a live tape on a pipe that stays open.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::saved::trading;
use crate::visit::Visit;

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

struct Live {
    child: Child,
    records: Receiver<Value>,
}

impl Live {
    fn start(visit: &Visit) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
        command.current_dir(visit.path("")).args(["run", "plan.kst", "-", "--follow", "--out", "saved"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (stdout, (sender, records)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            stdout.lines().try_for_each(|line| sender.send(serde_json::from_str(&line.unwrap()).unwrap()))
        });
        Self { child, records }
    }

    fn send(&mut self, event: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{event}").unwrap();
    }

    fn bar(&mut self, time: &str, interval: &str, price: u32) {
        self.send(json!({"time": time, "kind": "bar", "interval": interval,
            "open": price, "high": price, "low": price, "close": price, "volume": 1}));
    }

    fn clock(&mut self, time: &str) {
        self.send(json!({"time": time, "kind": "clock"}));
    }

    #[track_caller]
    fn next(&self, kind: &str) -> Value {
        let mut records = std::iter::from_fn(|| self.records.recv_timeout(PATIENCE).ok());
        records.find(|record| record["type"] == kind).expect("the record did not come")
    }

    fn end(mut self) {
        assert!(self.child.wait().unwrap().success());
    }
}

fn buying() -> Visit {
    Visit::new().file("plan.kst", "USING X PLAN a budget 1R DO buy 1")
}

#[test]
fn a_fill_and_the_close_arrive_before_the_input_ends() {
    let visit = buying();
    let mut live = Live::start(&visit);
    live.bar("2024-03-04T14:30:00Z", "1m", 100);
    live.bar("2024-03-04T14:31:00Z", "1m", 101);
    live.clock("2024-03-04T14:32:01Z");
    assert_eq!(live.next("fill")["price"], "101");

    live.bar("2024-03-04T20:59:00Z", "1m", 102);
    live.clock("2024-03-04T21:00:01Z");
    assert_eq!(live.next("settle")["events"], 3);
    assert!(visit.path("saved/bus/d0.jsonl").exists() && !visit.path("saved/result.json").exists());

    live.bar("2024-03-05T14:30:00Z", "1m", 103);
    live.bar("2024-03-06T14:30:00Z", "1m", 104);
    assert_eq!(live.next("settle")["gap_pnl"], "1");
    visit.run("run plan.kst - --out saved --resume").exits(3).says("another run is saving");
    live.end();
    assert!(visit.path("saved/result.json").exists());
}

#[test]
fn a_session_waits_for_a_bar_that_straddles_its_close() {
    let visit = buying();
    let mut live = Live::start(&visit);
    live.bar("2024-03-04T19:30:00Z", "1h", 100);
    live.clock("2024-03-04T21:00:01Z");
    live.bar("2024-03-04T20:30:00Z", "1h", 101);
    live.clock("2024-03-04T22:00:01Z");
    assert_eq!(live.next("settle")["events"], 2);
    live.end();
}

fn records(lines: &str) -> Vec<Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The records without their sentences, of which each receipt must have one.
fn facts(lines: &str) -> Vec<Value> {
    let mut records = records(lines);
    for record in &mut records {
        assert_eq!(
            record.as_object_mut().unwrap().remove("message").is_some(),
            record["type"] == "receipt",
            "{record}"
        );
    }
    records
}

#[test]
fn standard_output_is_the_buses_of_the_batch_run_with_their_receipts_worded() {
    let visit = trading(3);
    let result = visit.run("run plan.kst tape.csv --json --out batch").exits(0).stdout;
    let buses = [0, 1, 2].map(|day| visit.read(&format!("batch/bus/d{day}.jsonl")));
    let follow = |flags: &[&str]| {
        visit.run_with(&[&["run", "plan.kst", "-", "--follow"], flags].concat(), visit.read("tape.csv")).exits(0)
    };
    let printed = follow(&[]).says("3 sessions").stdout;
    assert_eq!(facts(&printed), records(&buses.concat()));
    assert_eq!(follow(&["--json"]).stdout, printed.clone() + &result);

    let sessions = &serde_json::from_str::<Value>(&result).unwrap()["sessions"];
    let receipt = records(&printed).into_iter().find(|record| record["type"] == "receipt").unwrap();
    assert_eq!(receipt["message"].as_str().unwrap(), sessions[0]["receipts"][0]["message"]);

    visit.run("run plan.kst tape.csv --to 2024-03-05 --out saved").exits(0);
    assert_eq!(facts(&follow(&["--out", "saved", "--resume"]).stdout), records(&buses[2]));
    assert_eq!(visit.read("saved/result.json"), result);
}

#[test]
fn following_needs_standard_input_in_order() {
    buying().run("run plan.kst tape.csv --follow").exits(2).says("give - as a tape");
    buying().run("run plan.kst - --follow --sort").exits(2).says("--sort");
}
