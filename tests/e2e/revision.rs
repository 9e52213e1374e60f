//! Authors who replace the standing document, through the library.

use std::collections::VecDeque;

use kestrelc::{
    Answer, Author, Duration, Event, Frame, Instance, InstanceBlotter, NoAnswer, Price, Quantity, Settings, Timestamp,
};

use crate::visit::Visit;

/// Sends these documents at its wakes in turn; an empty one changes nothing.
struct Script(VecDeque<String>);

impl Author for Script {
    fn wake(&mut self, _: &Frame) -> Result<Answer, NoAnswer> {
        let mut answer = Answer::default();
        answer.document = self.0.pop_front().filter(|text| !text.is_empty()).map(|text| format!("USING XYZ {text}"));
        Ok(answer)
    }
}

fn open(day: usize) -> Timestamp {
    "2024-03-04T14:30:00Z".parse::<Timestamp>().unwrap() + Duration::minutes(1440 * day as i64)
}

/// Each day is a run of flat minute bars from the open, priced in cents.
fn run(start: &str, script: &[impl AsRef<str>], days: &[Vec<i32>], settings: Settings) -> InstanceBlotter {
    let program = kestrelc::compile(&format!("USING XYZ {start}")).unwrap();
    let script = Script(script.iter().map(|text| text.as_ref().to_owned()).collect());
    let mut instance = Instance::with_author(&program, settings, script).unwrap();
    for (day, prices) in days.iter().enumerate() {
        for (minute, cents) in (1..).zip(prices) {
            let price: Price = format!("{cents}e-2").parse().unwrap();
            let bar = Event::bar("XYZ", Duration::minutes(1), [price; 4], Quantity::whole(100));
            instance.tick(open(day) + Duration::minutes(minute), &[bar]).unwrap();
        }
    }
    instance.finish().unwrap()
}

fn fills(start: &str, script: &[&str], days: &[&[i32]]) -> String {
    let days: Vec<_> = days.iter().map(|day| day.iter().map(|dollars| dollars * 100).collect()).collect();
    described(&run(start, script, &days, Settings::default()))
}

fn described(result: &InstanceBlotter) -> String {
    let fills = result.sessions.iter().flat_map(|session| &session.fills);
    fills
        .map(|fill| format!("{} {} {} {:?}", fill.plan, fill.qty, fill.price, fill.reason))
        .collect::<Vec<_>>()
        .join(", ")
}

const LOOK: &str = "BAND scalp WAKE w inMinutes 3";

#[test]
fn a_new_documents_series_are_warm() {
    let plan = "PLAN a budget 1R WHEN sma(6, 1m) == 12.5 AND close(1d) == 12 AND or_high(2m) == 14 DO buy 1";
    let script = ["", "", plan];
    assert_eq!(fills("WAKE w inMinutes 1442", &script, &[&[10, 11, 12], &[13, 14, 15, 16]]), "a 1 16 Entry");
}

#[test]
fn an_unchanged_plan_keeps_its_order_and_a_changed_one_loses_it() {
    let plan = "PLAN a budget 1R WHEN spot == 50 DO buy 1 @ spot - 1 esc spot 4m";
    let (start, prices) = (format!("{LOOK} {plan}"), [50, 51, 52, 53, 54, 54]);
    let kept = format!("PLAN other budget 0.1R WHEN rsi(3, 1m) < 0.5 DO buy 2 {plan}");
    assert_eq!(fills(&start, &["", &kept], &[&prices]), "a 1 54 Entry");
    assert_eq!(fills(&start, &["", &plan.replace("buy 1", "buy 2")], &[&prices]), "");
}

#[test]
fn a_changed_plan_keeps_its_count_and_can_only_tighten_its_stop() {
    let start = format!("{LOOK} PLAN a budget 1R DO buy 1 STOP 45");
    let with_stop = |stop| {
        fills(&start, &["", "", &format!("PLAN a budget 1R DO buy 1 STOP {stop}")], &[&[50, 50, 50, 47, 44, 44, 44]])
    };
    assert_eq!(with_stop(48), "a 1 50 Entry, a 1 47 Stop");
    assert_eq!(with_stop(40), "a 1 50 Entry, a 1 44 Stop");
}

#[test]
fn a_position_whose_plan_is_gone_keeps_its_exits_into_the_next_session() {
    let start = format!("{LOOK} LET up = spot > 55 PLAN a budget 1R DO buy 1 EXIT up");
    assert_eq!(
        fills(&start, &["", "", "BAND day"], &[&[50, 50, 50, 50], &[56, 57, 50, 50]]),
        "a 1 50 Entry, a 1 57 Exit"
    );
}

#[test]
fn renaming_a_plan_forgives_no_loss() {
    let start = format!("{LOOK} PLAN a budget 1R DO buy 100 STOP 42");
    let script = ["", "", "PLAN b budget 1R DO buy 100 STOP -10%"];
    assert_eq!(fills(&start, &script, &[&[50, 50, 42, 42, 42]]), "a 100 50 Entry, a 100 42 Stop");
}

#[test]
fn the_starting_limits_outlast_any_document() {
    let start = "activeWindow daily 09:30-09:36 ET onClose flatten";
    let narrower = "activeWindow daily 09:32-09:34 ET onClose hold PLAN a budget 1R DO buy 1";
    assert_eq!(fills(start, &[narrower], &[&[50, 51, 52, 53, 54, 55, 56, 57]]), "a 1 52 Entry, a 1 56 Flatten");
    let looser = "RISK day-loss 1R -> halt PLAN a budget 1R DO buy 10";
    assert_eq!(fills("RISK day-loss 0.02R -> halt", &[looser], &[&[50, 50, 48, 47]]), "a 10 50 Entry, a 10 48 Halt");
}

#[test]
fn an_answer_waits_for_the_agents_latency_and_a_repeat_changes_no_id() {
    let (plan, day) = ("PLAN a budget 1R DO buy 1", [(5000..5900).step_by(100).collect()]);
    let mut slow = Settings::default();
    slow.agent_latency = Duration::minutes(2);
    assert_eq!(described(&run(LOOK, &["", plan], &day, slow)), "a 1 55 Entry");
    let id = |script: &[&str]| run(LOOK, script, &day, Settings::default()).instance_run_id;
    assert_eq!(id(&[plan]), id(&[plan, &format!("# again\n{plan}")]));
}

#[test]
fn a_carry_that_names_a_plan_tells_of_its_retired_namesake_too() {
    let visit = Visit::new()
        .file("plan.kst", "USING A BAND scalp WAKE w every 60m PLAN a budget 0.5R DO buy 1")
        .file(
            "answers",
            r#"{}
{"document": "USING signal A exec B BAND scalp PLAN a budget 0.5R DO buy 1 EXIT time_held > 5m"}
"#,
        )
        .file("agent.sh", r#"while read -r _; do read -r answer <&3 || answer='{}'; echo "$answer"; done 3< answers"#);
    visit.run("tape synth --seed 1 --symbol A --symbol B --sessions 2 -o tape.csv").exits(0);
    visit.run_with(&["run", "plan.kst", "tape.csv", "--out", "out", "--agent", "sh agent.sh"], "").exits(0);
    let bus = visit.read("out/bus/d1.jsonl");
    assert!(bus.contains(r#""symbol":"B","side":"sell""#) && !bus.contains(r#""symbol":"A","side""#), "{bus}");
    assert!(bus.lines().last().unwrap().contains(r#""legs":[["A","1","#), "{bus}");
}

#[cfg(unix)]
#[test]
fn a_new_document_cannot_read_a_symbol_whose_prices_have_stopped() {
    let document = "USING signal B exec A PLAN p budget 1R once WHEN close(1d) > 0 DO buy 1 STOP -9%";
    let agent = format!(
        r#"while read -r line; do case $line in *'"day":10,'*) echo '{{"document": "{document}"}}';; *) echo {{}};; esac; done"#
    );
    let days = [4, 5, 6, 7, 8, 11, 12, 13, 14, 15, 18, 19, 20];
    for (count, fills) in [(days.len(), 1), (3, 0)] {
        let rows = |symbol, count| days.iter().take(count).map(move |day| format!("2024-03-{day:02},{symbol},10\n"));
        let tape = format!("date,symbol,close\n{}", String::from_iter(rows("A", days.len()).chain(rows("B", count))));
        let visit = Visit::new().file("p.kst", "USING A").file("t.csv", tape).file("agent.sh", &agent);
        let result = visit.run_with(&["run", "p.kst", "t.csv", "--json", "--agent", "sh agent.sh"], "").exits(0).json();
        let sessions = result["sessions"].as_array().unwrap().iter();
        assert_eq!(sessions.map(|day| day["fills"].as_array().unwrap().len()).sum::<usize>(), fills, "{count} days");
    }
}

#[test]
fn the_bus_spells_a_plan_as_its_latest_document_does() {
    let agent = r#"while read -r wake; do case $wake in
        *'"fill"'*) echo '{"document":"USING XYZ PLAN Dip budget 1R DO buy 1 EXIT spot > 52"}';;
        *) echo '{}';;
    esac; done"#;
    let rows = (0..6).map(|minute| format!("2024-03-04T14:3{minute}:00Z,{}\n", 50 + minute));
    let visit = Visit::new()
        .file("plan.kst", "USING XYZ PLAN dip budget 1R DO buy 1")
        .file("tape.csv", format!("time,price\n{}", String::from_iter(rows)))
        .file("agent.sh", agent);
    let command = ["run", "plan.kst", "tape.csv", "--agent", "sh agent.sh", "--out", "out"];
    visit.run_with(&command, "").exits(0);
    let shown = visit.run("show out --json").exits(0).json();
    let fills = shown["sessions"][0]["fills"].as_array().unwrap();
    assert_eq!(Vec::from_iter(fills.iter().map(|fill| &fill["plan"])), ["dip", "Dip"]);
    let bus = visit.read("out/bus/d0.jsonl");
    assert!(bus.contains(r#""plan":"Dip","symbol":"XYZ","side":"sell""#), "{bus}");
}
