//! The data in `run --html`'s page. tests/report opens the page in a browser.

use serde_json::{Value, json};

use crate::visit::Visit;

const DOCUMENT: &str = "# </script><b>bold</b>\nUSING SPY\nPLAN once budget 1R\n  DO buy 10\n  STOP -2%\n";
const TAPE: &str = "time,symbol,open,high,low,close,volume
2024-03-04T14:30:00Z,SPY,100,100,100,100,1000
2024-03-04T14:31:00Z,SPY,100,103,100,102,1000
2024-03-04T14:32:00Z,SPY,102,102,99,99,1000
2024-03-04T14:33:00Z,SPY,99,99,97,97,1000
";

fn visit() -> Visit {
    Visit::new().file("a.kst", DOCUMENT).file("t.csv", TAPE)
}

pub fn report(visit: &Visit) -> Value {
    let page = visit.read("a.html");
    let data = page.split_once("id=\"data\">").unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str::<Value>(data).unwrap()["report"].take()
}

fn numbers(column: &Value) -> impl Iterator<Item = f64> {
    column.as_array().unwrap().iter().filter_map(Value::as_f64)
}

fn dollars(amount: &Value) -> f64 {
    amount.as_str().unwrap().parse().unwrap()
}

#[test]
fn the_charts_follow_a_trade_worked_by_hand() {
    let visit = visit();
    visit.run("run a.kst t.csv --html a.html").exits(0);
    let chart = &report(&visit)["chart"];
    assert_eq!(chart["pnl"], json!([0.0, 20.0, -10.0, -20.0]));
    assert_eq!(chart["drawdown"], json!([0.0, 0.0, -30.0, -40.0]));
    assert_eq!(chart["baseline"], json!([0.0, 2000.0, -1000.0, -3000.0]));
    assert_eq!(chart["symbols"][0]["buy"], json!([null, 100.0, null, null]));
    assert_eq!(chart["symbols"][0]["stop"], json!([null, 98.0, 98.0, null]));
    assert_eq!(chart["symbols"][0]["sell"], json!([null, null, null, 98.0]));
}

#[test]
fn an_average_that_the_document_reads_is_drawn() {
    let visit = visit().file("a.kst", "USING SPY PLAN a budget 1R WHEN spot > sma(2, 1m) AND rsi(2, 1m) > 0 DO buy 1");
    visit.run("run a.kst t.csv --html a.html").exits(0);
    let lines = &report(&visit)["chart"]["symbols"][0]["lines"];
    assert_eq!(lines, &json!([["sma(2, 1m)", [null, 101.0, 100.5, 98.0]]]));
}

#[test]
fn an_option_fill_is_drawn_at_the_price_of_its_underlier() {
    let quotes = "time,symbol,bid,ask
2024-03-04T14:31:00Z,SPY240304C00100000,1,1.1
2024-03-04T14:32:30Z,SPY240304C00100000,2,2.1
2024-03-04T20:30:00Z,SPY240304C00100000,0.5,0.6
";
    let visit = visit().file("a.kst", "USING SPY 0dte PLAN call budget 1R DO buy 1 ATM C").file("q.csv", quotes);
    let fills = visit.run("run a.kst t.csv q.csv --json --html a.html").exits(0).json()["sessions"][0]["fills"].take();
    assert_eq!([&fills[0]["price"], &fills[1]["reason"]], ["2.1", "expiry"]);
    let chart = &report(&visit)["chart"]["symbols"][0];
    assert_eq!(chart["option_buy"], json!([null, null, 102.0, null, null, null]));
    assert_eq!(chart["option_sell"], json!([null, null, null, null, null, 97.0]));
    assert_eq!(numbers(&chart["buy"]).count(), 0);
}

#[test]
fn the_page_says_why_a_plan_did_not_trade_and_names_no_folder() {
    let visit = visit().file("private/b.kst", DOCUMENT.replace("DO", "WHEN spot > 200 DO")).file("private/t.csv", TAPE);
    visit.run("run private/b.kst private/t.csv --html a.html").exits(0);
    assert!(report(&visit)["idle"][0][1].as_str().unwrap().starts_with("WHEN was never true in 4 evaluations"));
    assert_eq!(report(&visit)["name"], "b.kst");
    assert!(!visit.read("a.html").contains("private/"));
}

#[test]
fn the_page_changes_no_result_and_holds_the_document_as_text() {
    let visit = visit();
    let result = visit.run("run a.kst t.csv --json").exits(0).json();
    assert_eq!(visit.run_with(&["run", "-", "t.csv", "--json", "--html", "a.html"], DOCUMENT).exits(0).json(), result);
    assert_eq!(report(&visit)["id"], result["instance_run_id"]);
    assert_eq!(report(&visit)["text"], DOCUMENT);
    assert!(!visit.read("a.html").contains("<b>bold"));
}

#[test]
fn a_long_run_is_thinned_and_keeps_its_extremes() {
    let visit = Visit::new()
        .file("a.kst", "USING SPY\nPLAN often budget 1R repeat 100\n  WHEN spot crosses above sma(3, 1m)\n  DO buy 10\n  STOP -0.03%\n  TP +0.03%\n");
    visit.run("tape synth --seed 1 --symbol SPY --sessions 60 -o t.csv").exits(0);
    let result = visit.run("run a.kst t.csv --json --html a.html").exits(0).json();
    let (report, tape) = (report(&visit), visit.read("t.csv"));
    let chart = &report["chart"];
    assert_eq!((&chart["stride"], numbers(&chart["time"]).count()), (&json!(4), 60 * 390 / 4));

    let column = tape.lines().nth(1).unwrap().split(',').position(|name| name == "high").unwrap();
    let highs = tape.lines().skip(2).map(|line| line.split(',').nth(column).unwrap().parse().unwrap());
    assert_eq!(numbers(&chart["symbols"][0]["candles"][1]).reduce(f64::max), highs.reduce(f64::max));
    assert_eq!(numbers(&chart["drawdown"]).reduce(f64::min), Some(-dollars(&result["max_drawdown"])));
    assert_eq!(numbers(&chart["pnl"]).last(), Some(dollars(&result["pnl"])));
    assert!((numbers(&chart["baseline"]).last().unwrap() - dollars(&result["baseline_pnl"])).abs() < 0.01);
    assert_eq!(report["fills"].as_array().unwrap().len(), 2_000);
    assert!(report["fill_count"].as_u64().unwrap() > 2_000);
}

#[test]
fn the_page_never_replaces_an_input() {
    let visit = visit();
    assert!(visit.run("run a.kst SPY=t.csv --html ./t.csv").exits(2).stderr.contains("--html would replace t.csv"));
    assert_eq!(visit.read("t.csv"), TAPE);
}

#[test]
fn a_page_replaces_only_a_page_in_a_folder_of_tapes() {
    let visit = visit().file("days/t.csv", TAPE);
    visit.run("run a.kst days --html days/t.csv").exits(2).says("would replace days/t.csv");
    visit.run("grade . --tape t.csv --html a.kst").exits(2).says("would replace a.kst");
    visit.run("run a.kst days --html -").exits(2).says("takes a file");
    assert_eq!([visit.read("days/t.csv"), visit.read("a.kst")], [TAPE, DOCUMENT]);
    (0..2).for_each(|_| drop(visit.run("run a.kst days --html days/a.html").exits(0)));
}

#[test]
fn a_receipt_on_the_page_names_no_folder() {
    let visit = visit().file("private/t.csv", TAPE.replace('Z', ""));
    visit.run("run a.kst SPY=private/t.csv --html a.html").exits(0);
    let page = visit.read("a.html");
    assert!(page.contains("times in t.csv name no zone") && !page.contains("private/"));
}

#[cfg(unix)]
#[test]
fn a_page_goes_into_a_pipe_and_does_not_replace_it() {
    let visit = visit();
    let pipe = visit.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(|| std::fs::read_to_string(pipe).unwrap());
    visit.run("run a.kst t.csv --html pipe").exits(0);
    assert!(!visit.path("pipe").is_file());
    assert!(reader.join().unwrap().starts_with("<!doctype html>"));
    visit.run("grade a.kst --tape pipe").exits(2).says("save pipe to a file");
}

#[test]
fn a_document_among_the_tapes_is_wrong_usage() {
    visit().run("run t.csv a.kst").exits(2).says("a.kst is a document, where a tape belongs");
}
