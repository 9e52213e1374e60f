//! The file of round trips.

use super::daily;
use crate::visit::Visit;

const HEADER: &str = "plan,symbol,side,qty,opened,entry_price,closed,exit_price,reason,fills,fees,pnl,best,worst\n";

/// The price before the entry, and the high of the bar that stops it out, are no part of the trade.
#[test]
fn a_row_has_the_best_and_the_worst_that_the_trade_lived_through() {
    let tape = "date,open,high,low,close
2024-03-04,80,80,80,80
2024-03-05,100,104,97,101
2024-03-06,101,112,99,108
2024-03-07,108,130,90,95
";
    let visit = Visit::new().file("A.csv", tape);
    visit.write("a.kst", "USING A PLAN a budget 1R DO buy 10 STOP -4%");
    visit.run("run a.kst A.csv --fee-per-share 0.1 --trades trips.csv --out saved").exits(0);
    let row = "a,A,buy,10,2024-03-05T14:30:00Z,100,2024-03-07T21:00:00Z,96,stop,2,2,-42,119,-42\n";
    assert_eq!(visit.read("trips.csv"), format!("{HEADER}{row}"));
    assert_eq!(visit.read("saved/trades.csv"), visit.read("trips.csv"));
}

#[test]
fn a_trade_that_a_split_ends_has_no_exit_price() {
    let rows = "03-04 10,; 03-05 10,; 03-06 8,; 03-07 80,0.1";
    let visit = daily("USING A PLAN a budget 1R DO buy 3", ",split", rows);
    visit.run("run a.kst A.csv --trades trips.csv").exits(0);
    assert!(visit.read("trips.csv").ends_with(",10,2024-03-07T14:30:00Z,,split,1,0,-6,0,-6\n"));
}

#[test]
fn the_file_never_replaces_a_tape() {
    let visit = daily("USING A PLAN a budget 1R DO buy 3", "", "03-04 10; 03-05 10");
    visit.run("run a.kst A.csv --trades A.csv").exits(2).says("--trades would replace A.csv");
}

#[test]
fn a_short_is_at_its_best_at_the_low_and_counts_as_invested() {
    let rows = "03-04 100; 03-05 100; 03-06 110; 03-07 90; 03-08 95";
    let visit = daily("USING A RISK shorts 50% PLAN a budget 1R DO short 1 STOP 120 EXIT spot < 95", "", rows);
    let result = visit.run("run a.kst A.csv --cash 1000 --borrow-rate 0% --trades trips.csv --json").exits(0).json();
    assert!(visit.read("trips.csv").ends_with(",95,exit,2,0,5,10,-10\n"), "{}", visit.read("trips.csv"));
    let invested = (100.0 / 1000.0 + 110.0 / 990.0 + 90.0 / 1010.0) / 5.0;
    assert!((super::figure(&result["stats"]["invested"]) - invested).abs() < 1e-8);
}

#[test]
fn an_assigned_options_row_has_its_own_prices() {
    let quotes = "time,symbol,bid,ask
2024-03-04T15:00:00Z,A,100,100
2024-03-04T15:00:00Z,A240304P00095000,1,1.1
2024-03-04T15:01:00Z,A240304P00095000,1,1.1
2024-03-04T20:59:00Z,A,90,90
2024-03-05T15:00:00Z,A,103,103
2024-03-05T15:01:00Z,A,103,103
";
    let visit = Visit::new().file("t.csv", quotes);
    visit.write("a.kst", "USING A PLAN a budget 1R once DO sell 1 95 P 0dte EXIT spot > 101");
    visit.run("run a.kst t.csv --r-usd 10000 --trades trips.csv").exits(0);
    let row = "a,A240304P00095000,sell,1,2024-03-04T15:01:00Z,1,2024-03-05T15:01:00Z,0,exit,4,0,900,";
    assert!(visit.read("trips.csv").contains(row), "{}", visit.read("trips.csv"));
}
