//! Returns, years and holdings, worked out by hand.

use serde_json::{Value, json};

use super::{daily, figure};
use crate::html::report;
use crate::visit::Visit;

const FLAGS: &str = "--cash 1000 --bar 1d";

/// Five shares from 100. The equity is 1000, 1000, 1100, 950 and 1250.
fn two_years() -> Visit {
    let rows = "2022-12-28 100; 2022-12-29 100; 2022-12-30 120; 2023-06-01 90; 2024-12-27 150";
    daily("USING A PLAN a budget 1R DO buy 5", "", rows)
}

#[track_caller]
fn near(value: &Value, expected: f64) {
    assert!((figure(value) - expected).abs() < 1e-8, "{value} is not {expected}");
}

#[test]
fn a_run_and_buying_and_holding_are_given_in_fractions() {
    let result = two_years().run(&format!("run a.kst A.csv {FLAGS} --json")).exits(0).json();
    let (ours, held, years) = (&result["stats"], &result["baseline"], (730.0 + 6.5 / 24.0) / 365.25);
    assert_eq!([&ours["total_return"], &held["total_return"]], ["0.25", "0.5"]);
    near(&ours["cagr"], libm::pow(1.25, 1.0 / years) - 1.0);
    near(&held["cagr"], libm::pow(1.5, 1.0 / years) - 1.0);
    near(&ours["max_drawdown_pct"], 150.0 / 1100.0);
    near(&held["max_drawdown_pct"], 0.25);
    near(&ours["invested"], (0.5 + 600.0 / 1100.0 + 450.0 / 950.0 + 0.6) / 5.0);
    assert_eq!(ours["break_even_bps"], "5000");
    let year = |year, pnl, ours, held| json!({"year": year, "pnl": pnl, "total_return": ours, "baseline_return": held});
    assert_eq!(
        result["years"],
        json!([
            year(2022, "100", "0.1", "0.2"),
            year(2023, "-150", "-0.136363636", "-0.25"),
            year(2024, "300", "0.315789474", "0.666666667")
        ])
    );
}

#[test]
fn the_summary_shows_years_for_a_long_run_and_days_for_a_short_one() {
    let visit = two_years();
    insta::assert_snapshot!(
        visit.run(&format!("run a.kst A.csv {FLAGS}")).exits(0).stdout.split("Receipts").next().unwrap()
    );
    let short = visit.run(&format!("run a.kst A.csv {FLAGS} --to 2023-06-01")).exits(0).stdout;
    assert!(short.contains("\nSessions\n") && !short.contains("A year") && !short.contains("Break-even"), "{short}");
}

#[test]
fn the_break_even_cost_takes_all_the_profit() {
    let visit =
        daily("USING A PLAN a budget 1R DO buy 5 EXIT spot > 110", "", "03-04 100; 03-05 100; 03-06 150; 03-07 150");
    let run = |flags| visit.run(&format!("run a.kst A.csv --json {flags}")).exits(0).json();
    assert_eq!(run("")["stats"]["break_even_bps"], "2000");
    assert_eq!(run("--fee-bps 500")["stats"]["break_even_bps"], "1500");
    let spent = run("--fee-bps 2000");
    assert_eq!((&spent["pnl"], &spent["stats"]["break_even_bps"]), (&json!("0"), &Value::Null));
}

#[test]
fn the_page_has_the_months_and_what_was_held() {
    let visit = two_years();
    visit.run(&format!("run a.kst A.csv {FLAGS} --html a.html")).exits(0);
    let report = report(&visit);
    assert_eq!(report["months"][0], json!([2022, 12, "0.1", "0.2"]));
    let shares = json!([0.0, 0.5, 0.5455, 0.4737, 0.6]);
    assert_eq!(report["holdings"]["strips"], json!([{"name": "A", "mean": 0.4238, "cells": shares}]));
    assert_eq!(report["chart"]["invested"], shares);
}

#[test]
fn the_symbols_held_least_share_a_strip() {
    let names = Vec::from_iter((1..=33).map(|index| format!("S{index}")));
    let rows = ["04", "05"].map(|day| {
        String::from_iter((1..).zip(&names).map(|(p, name)| format!("2024-03-{day},{name},{p},{p},{p},{p}\n")))
    });
    let visit = Visit::new().file("t.csv", format!("date,symbol,open,high,low,close\n{}", rows.concat()));
    visit.write("a.kst", format!("USING {} PLAN a budget 1R DO buy 1", names.join(", ")));
    visit.run("run a.kst t.csv --cash 1000 --html a.html").exits(0);
    let strips = report(&visit)["holdings"]["strips"].take();
    assert_eq!(strips[0]["name"], "S33");
    assert_eq!(strips[29], json!({"name": "4 others", "mean": 0.005, "cells": [0.0, 0.01]}));
}
