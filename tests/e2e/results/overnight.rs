//! Splits, dividends and assignments in the results.

use serde_json::json;

use super::{daily, figure};
use crate::html::report;

const ACTIONS: &str = ",split,dividend";

#[test]
fn the_chart_runs_smoothly_through_a_split_and_marks_it() {
    let rows = "03-04 140,,; 03-05 140,,; 03-06 133,,7; 03-07 19.1,7,; 03-08 19.3,,";
    let visit = daily("USING A PLAN a budget 1R DO buy 1 STOP -50%", ACTIONS, rows);
    let summary = visit.run("run a.kst A.csv --html a.html").exits(0).stdout;
    assert!(summary.lines().any(|line| line.contains("Dividends") && line.contains("+$7.00")), "{summary}");
    let report = report(&visit);
    let chart = &report["chart"]["symbols"][0];
    assert_eq!(report["dividends"], "7");
    assert_eq!(chart["candles"][3], json!([20.0, 20.0, 19.0, 19.1, 19.3]));
    assert_eq!(chart["buy"], json!([null, 20.0, null, null, null]));
    assert_eq!(chart["dividend"], json!([null, null, 1.0, null, null]));
    assert_eq!(chart["split"], json!([null, null, null, 7.0, null]));
}

#[test]
fn a_trade_that_a_split_ends_has_no_last_fill_and_still_counts() {
    let rows = "03-04 10,,; 03-05 10,,; 03-06 12,,; 03-07 120,0.1,; 03-08 120,,";
    let visit = daily("USING A PLAN a budget 1R WHEN spot < 11 DO buy 3 GRADE all BY plan", ACTIONS, rows);
    let result = visit.run("run a.kst A.csv --json").exits(0).json();
    assert_eq!((&result["trades"], &result["stats"]["wins"]), (&json!(1), &json!(1)));
    assert_eq!([&result["realized_pnl"], &result["stats"]["exposure"]], ["6", "0.4"]);
    let grid = visit.run("grade a.kst --tape A.csv --json").exits(0).json();
    assert_eq!(grid["cells"][0]["runs"][0]["by"]["plan"]["a"], "6");
}

#[test]
fn a_trade_goes_on_through_an_assignment() {
    let quotes = "time,symbol,bid,ask
2024-03-04T14:30:00Z,A,99.99,100.01
2024-03-04T14:30:00Z,A240304P00100000,2,2.1
2024-03-04T14:31:00Z,A240304P00100000,2,2.1
2024-03-04T20:59:00Z,A,96.99,97.01
2024-03-05T14:30:00Z,A,99,99.02
2024-03-05T17:44:00Z,A,104,104.02
2024-03-05T17:45:00Z,A,104,104.02
";
    let visit = crate::visit::Visit::new().file("q.csv", quotes);
    visit.write("a.kst", "USING A 0dte PLAN a budget 1R WHEN spot < 101 DO sell 1 ATM P EXIT spot > 103");
    let result = visit.run("run a.kst q.csv --r-usd 20000 --json --html a.html").exits(0).json();
    assert_eq!((&result["trades"], &result["stats"]["average_trade"]), (&json!(1), &json!("600")));
    assert!((figure(&result["stats"]["exposure"]) - (389.0 + 195.0) / 780.0).abs() < 1e-9, "{}", result["stats"]);
    let report = report(&visit);
    let marks = |name: &str| {
        Vec::from_iter(report["chart"]["symbols"][0][name].as_array().unwrap().iter().filter_map(|it| it.as_f64()))
    };
    assert_eq!([marks("assigned"), marks("buy"), marks("option_buy")], [vec![100.0], vec![], vec![]]);
}
