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
        Self::with(visit, &[])
    }

    fn with(visit: &Visit, flags: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
        command.current_dir(visit.path("")).args(["run", "plan.kst", "-", "--follow", "--out", "saved"]).args(flags);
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
            "open": price, "high": price, "low": price, "close": price, "volume": 1000}));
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
    live.bar("2024-03-06T14:31:00Z", "1m", 104);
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

const STOPPED: &str = "USING X PLAN a budget 1R WHEN spot == 100 DO buy 10 STOP 95";
const PRICES: [u32; 8] = [100, 100, 101, 102, 103, 94, 93, 93];

fn rows() -> Vec<String> {
    let row = |(minute, price)| format!("2024-03-04 09:{},{price},{price},{price},{price}\n", 30 + minute);
    PRICES.iter().enumerate().map(row).collect()
}

fn follow(visit: &Visit, rows: &str, flags: &[&str]) -> crate::visit::Outcome {
    let command = [&["run", "plan.kst", "-", "--follow", "--bar", "1m", "--json"], flags].concat();
    visit.run_with(&command, format!("time,open,high,low,close\n{rows}")).exits(0)
}

fn result(printed: &str) -> Value {
    records(printed).pop().unwrap()
}

fn feed(live: &mut Live, minutes: std::ops::Range<usize>) {
    minutes.for_each(|minute| live.bar(&format!("2024-03-04T14:{}:00Z", 30 + minute), "1m", PRICES[minute]));
}

#[test]
fn a_bad_late_repeated_or_leaping_line_spoils_only_itself() {
    let (visit, rows) = (Visit::new().file("plan.kst", STOPPED), rows());
    let clean = result(&follow(&visit, &rows.concat(), &[]).stdout);
    let (corrected, quoted) = (rows[3].replace("102", "90"), format!("\"{}", rows[4]));
    let [tomorrow, next_week] = ["03-05", "03-11"].map(|day| rows[5].replace("03-04", day));
    for bad in ["what?\n", "2024-03-04 09:34,1,2\n", &rows[0], &rows[3], &corrected, &quoted, &tomorrow, &next_week] {
        let outcome = follow(&visit, &[&rows[..4].concat(), bad, &rows[4..].concat()].concat(), &[]);
        let got = result(&outcome.says("warning: skipped standard input, line 6").stdout);
        assert_eq!(got["instance_run_id"], clean["instance_run_id"], "{bad}");
        assert_eq!(
            (&got["receipts"][0]["kind"], &got["receipts"][0]["count"]),
            (&json!("bad_rows_skipped"), &json!(1))
        );
    }
    let cut = follow(&visit, &format!("{}2024-03-04 09:35,9,9,9,9", rows[..5].concat()), &[]);
    assert_eq!(result(&cut.says("the input ends before this line does").stdout)["trades"], 0);
    let later = rows[5..].concat().replace("03-04", "03-11");
    assert_eq!(result(&follow(&visit, &(rows[..5].concat() + &later), &[]).stdout)["events"], 8);
    let misread = format!("time,open,high,low,close\n{}", "a,b,c,d,e\n".repeat(20));
    visit.run_with(&["run", "plan.kst", "-", "--follow"], misread).exits(3);
}

#[test]
fn a_killed_run_goes_on_from_its_journal_with_any_part_of_the_feed() {
    for from in [0, 3, 4, 8] {
        let visit = Visit::new().file("plan.kst", STOPPED);
        let mut live = Live::start(&visit);
        feed(&mut live, 0..3);
        live.next("fill");
        feed(&mut live, 3..4);
        while visit.read("saved/live.jsonl").matches(r#"{"bar":"#).count() < 4 {
            thread::yield_now();
        }
        live.child.kill().and_then(|()| live.child.wait()).unwrap();
        visit.run("run plan.kst - --follow --out saved").exits(3).says("--resume would go on");
        let printed = follow(&visit, &rows()[from..].concat(), &["--out", "saved", "--resume"]).stdout;
        let fills = records(&printed).into_iter().filter(|record| record["type"] == "fill");
        assert_eq!(Vec::from_iter(fills.map(|fill| fill["price"].clone())), ["94"][..usize::from(from < 8)]);
        assert_eq!(result(&printed)["pnl"], if from < 8 { "-60" } else { "20" });
        visit.run("verify saved").exits(0);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_saves_the_run_and_fails() {
    let visit = Visit::new().file("plan.kst", STOPPED);
    let mut live = Live::start(&visit);
    feed(&mut live, 0..3);
    live.next("fill");
    let _open = live.child.stdin.take();
    Command::new("sh").args(["-c", &format!("kill -TERM {}", live.child.id())]).status().unwrap();
    assert_eq!(live.child.wait().unwrap().code(), Some(3));
    assert!(visit.run("show saved").exits(0).stdout.contains("Still held"));
    assert_eq!(result(&follow(&visit, &rows()[3..].concat(), &["--out", "saved", "--resume"]).stdout)["pnl"], "-60");
}

#[cfg(unix)]
#[test]
fn the_market_goes_on_while_an_agent_thinks_and_its_answer_is_replayed_where_it_came() {
    let agent =
        r#"read -r _; until [ -e go ]; do sleep 0.02; done; echo '{"flatten": true, "journal": "out"}'; cat > seen"#;
    let visit = Visit::new().file("plan.kst", "USING X PLAN a budget 1R DO buy 10 STOP 50").file("agent.sh", agent);
    let mut live = Live::with(&visit, &["--agent", "sh agent.sh"]);
    feed(&mut live, 0..3);
    assert_eq!(live.next("fill")["reason"], "entry");
    visit.write("go", "");
    let mut clock = (0..).map(|step| format!("2024-03-04T14:34:00.{step:06}Z"));
    let answer = std::iter::repeat_with(|| {
        live.clock(&clock.next().unwrap());
        live.records.recv_timeout(Duration::from_millis(10)).ok()
    });
    assert_eq!(answer.flatten().find(|record| record["type"] == "answer").unwrap()["late"], true);
    live.child.kill().and_then(|()| live.child.wait()).unwrap();
    let rest = rows()[5..].concat();
    let resumed = result(&follow(&visit, &rest, &["--out", "saved", "--resume", "--frames"]).stdout);
    assert_eq!(resumed["sessions"][0]["fills"][1]["reason"], "flatten");
    assert!(visit.read("saved/journal.json").contains(r#""text":"out""#));
    visit.run("verify saved").exits(0);
}
