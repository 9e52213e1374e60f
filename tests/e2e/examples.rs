//! Tries each example with the commands in its comment, and holds its fills to what its name says.

use std::fs;

use jiff::civil::{Date, Weekday};

use crate::visit::Visit;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

struct Fill {
    date: Date,
    symbol: String,
    side: String,
    reason: String,
    qty: f64,
    price: f64,
}

fn fills(name: &str) -> Vec<Fill> {
    let (path, text) = (format!("examples/{name}.kst"), fs::read_to_string(format!("{FOLDER}/{name}.kst")).unwrap());
    let visit = Visit::new().file(&path, &text);
    visit.run(&format!("check {path} --deny-warnings")).exits(0);
    visit.run(&format!("fmt {path} --check")).exits(0);
    let commands: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("#   kestrelc ")).collect();
    let [synth, run] = commands[..] else { panic!("{path} does not say how to try it") };
    visit.run(synth).exits(0);
    let result = visit.run(&format!("{run} --json")).exits(0).json();
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let fills = result["sessions"].as_array().unwrap().iter().flat_map(|session| {
        session["fills"].as_array().unwrap().iter().map(|fill| Fill {
            date: text(&session["date"]).parse().unwrap(),
            symbol: text(&fill["symbol"]),
            side: text(&fill["side"]),
            reason: text(&fill["reason"]),
            qty: text(&fill["qty"]).parse().unwrap(),
            price: text(&fill["price"]).parse().unwrap(),
        })
    });
    fills.collect()
}

/// Each entry with the fills that follow it.
fn trades(fills: &[Fill]) -> impl Iterator<Item = &[Fill]> {
    fills.chunk_by(|_, next| next.reason != "entry")
}

#[test]
fn every_example_is_clean_formatted_and_trades() {
    for entry in fs::read_dir(FOLDER).unwrap() {
        // The README shows and runs `opening-range`.
        let file = entry.unwrap().file_name().into_string().unwrap();
        if let Some(name) = file.strip_suffix(".kst").filter(|name| *name != "opening-range") {
            assert!(fills(name).len() >= 4, "{name} hardly trades");
        }
    }
}

#[test]
fn the_standard_library_is_formatted() {
    Visit::new().run_with(&["fmt", "--check", concat!(env!("CARGO_MANIFEST_DIR"), "/stdlib")], "").exits(0);
}

#[test]
fn after_its_target_the_break_is_stopped_at_its_entry_price() {
    let fills = fills("break-even");
    let stopped: Vec<_> = trades(&fills).filter(|trade| trade.len() == 3 && trade[2].reason == "stop").collect();
    assert!(!stopped.is_empty());
    for trade in stopped {
        assert_eq!((trade[1].qty, trade[2].price), ((trade[0].qty / 2.0).floor(), trade[0].price));
    }
}

#[test]
fn the_turtle_pyramids_to_four_units() {
    let fills = fills("turtle");
    assert_eq!(trades(&fills).map(|trade| trade.iter().filter(|fill| fill.reason == "reload").count()).max(), Some(3));
}

#[test]
fn the_chandelier_rises_above_the_entry() {
    let fills = fills("chandelier");
    assert!(trades(&fills).any(|trade| matches!(trade, [entry, stop] if stop.price > entry.price)));
}

#[test]
fn the_saver_buys_once_on_every_monday() {
    let fills = fills("weekly-dca");
    assert!(fills.len() >= 45 && fills.is_sorted_by(|a, b| a.date < b.date), "{}", fills.len());
    for Fill { date, qty, price, .. } in fills {
        assert!(date.weekday() == Weekday::Monday && (350.0..=520.0).contains(&(qty * price)), "{date}");
    }
}

#[test]
fn the_watchlist_trades_each_symbol() {
    let fills = fills("watchlist");
    assert!(["AAPL", "MSFT", "NVDA"].iter().all(|symbol| fills.iter().any(|fill| fill.symbol == *symbol)));
}

#[test]
fn the_condor_is_sold_for_a_credit_and_closed_whole_before_expiry() {
    let fills = fills("iron-condor");
    let tickets: Vec<_> = fills.chunks(4).collect();
    assert!(["tp", "exit"].iter().all(|reason| tickets.iter().any(|legs| legs[0].reason == *reason)));
    let net = |legs: &[Fill]| legs[0].price - legs[1].price + legs[2].price - legs[3].price;
    for trade in tickets.chunks_exact(2) {
        let (credit, cost, reason) = (net(trade[0]), net(trade[1]), &trade[1][0].reason);
        assert!(credit > 0.0 && (reason == "exit" || (reason == "tp" && cost <= credit / 2.0 + 1e-9)));
    }
}

#[test]
fn the_covered_call_and_the_wheel_never_owe_more_calls_than_their_shares_cover() {
    for name in ["covered-call", "wheel"] {
        let (fills, mut shares, mut calls) = (fills(name), 0.0, 0.0);
        assert!(fills.iter().any(|fill| fill.symbol == "SPY" && fill.reason == "assigned"), "{name}");
        for day in fills.chunk_by(|a, b| a.date == b.date) {
            for fill in day {
                let qty = if fill.side == "buy" { fill.qty } else { -fill.qty };
                shares += if fill.symbol == "SPY" { qty } else { 0.0 };
                calls += if fill.symbol.contains('C') { qty } else { 0.0 };
            }
            assert!([(0.0, 0.0), (100.0, 0.0), (100.0, -1.0)].contains(&(shares, calls)), "{name} on {}", day[0].date);
        }
    }
}

#[test]
fn the_rolled_condor_swaps_four_legs_for_four() {
    let fills = fills("rolled-condor");
    assert!(fills.chunk_by(|a, b| a.date == b.date && a.reason == b.reason).any(|order| order.len() == 8));
}

#[test]
fn the_range_breaks_both_ways_but_once_a_day() {
    let fills = fills("two-way-range");
    let entries: Vec<_> = fills.iter().filter(|fill| fill.reason == "entry").collect();
    assert!(["buy", "sell"].iter().all(|side| entries.iter().any(|fill| fill.side == *side)));
    assert!(entries.is_sorted_by(|a, b| a.date < b.date));
}

#[test]
fn the_pair_enters_both_legs_together() {
    let fills = fills("pair");
    let entries: Vec<_> = fills.iter().filter(|fill| fill.reason == "entry").collect();
    assert!(entries.len() >= 4);
    for legs in entries.chunk_by(|a, b| a.date == b.date) {
        let mut legs: Vec<_> = legs.iter().map(|fill| (fill.symbol.as_str(), fill.side.as_str())).collect();
        legs.sort_unstable();
        assert_eq!(legs, [("KO", "buy"), ("PEP", "sell")]);
    }
}

#[test]
fn the_overnight_hold_sells_each_morning_and_buys_again_that_evening() {
    let fills = fills("overnight");
    assert!(fills.len() > 100);
    for day in fills[1..].chunk_by(|a, b| a.date == b.date) {
        assert_eq!(day.iter().map(|fill| fill.side.as_str()).collect::<Vec<_>>(), ["sell", "buy"], "{}", day[0].date);
    }
}

#[test]
fn the_portfolios_take_seven_lines_or_fewer_and_no_flags() {
    for name in ["golden-cross", "ten-month", "dual-momentum", "top-three", "sixty-forty", "volatility-target"] {
        let text = fs::read_to_string(format!("{FOLDER}/{name}.kst")).unwrap();
        assert!(text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).count() <= 7, "{name}");
        assert!(text.contains(&format!("kestrelc run examples/{name}.kst {name}.csv\n")), "{name}");
    }
}

#[test]
fn the_rotations_trade_once_a_month_and_hold_only_the_best() {
    for (name, places) in [("dual-momentum", 1), ("top-three", 3)] {
        let (fills, mut held) = (fills(name), std::collections::BTreeMap::new());
        for day in fills.chunk_by(|a, b| a.date == b.date) {
            for fill in day {
                *held.entry(&fill.symbol).or_insert(0.0) += if fill.side == "buy" { fill.qty } else { -fill.qty };
            }
            assert!(day[0].date.day() <= 4, "{name} trades on {}", day[0].date);
            assert_eq!(held.values().filter(|qty| **qty > 0.0).count(), places, "{name} on {}", day[0].date);
        }
        assert!(held.len() > places, "{name} never rotates");
    }
}
