//! Shortcuts change no result. `--why` must see every evaluation, and so takes none.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;

use crate::naive::{expression, seeded};
use crate::visit::Visit;

/// How each tape is made, and what its documents use.
const TAPES: [(&str, &str); 9] = [
    ("--sessions 4", "SYNTH"),
    ("--sessions 1 --bar 10s", "SYNTH"),
    ("--sessions 1 --kind quotes", "SYNTH"),
    ("--sessions 1 --kind trades", "SYNTH"),
    ("--sessions 2 --crypto", "SYNTH crypto"),
    ("--sessions 2 --symbol A --symbol B", "A, B"),
    ("--sessions 1 --kind quotes --symbol A --symbol B", "A, B"),
    ("--sessions 1 --symbol A,B,C,D,E", "A, B, C, D, E"),
    ("--sessions 1 --kind trades --symbol A,B,C,D", "A, B, C, D"),
];

#[test]
fn a_run_is_the_same_without_its_shortcuts() {
    let (visit, reasons) = (Visit::new(), RefCell::new(BTreeSet::new()));
    for (seed, (flags, _)) in TAPES.iter().enumerate() {
        visit.run(&format!("tape synth --seed {seed} {flags} -o {seed}.csv")).exits(0);
    }
    let costs = select(vec!["", "--latency 90s", "--fill touch-v1 --fee-bps 1 --slippage-bps 1"]);
    let outcome = TestRunner::new(seeded(150)).run(&(0..TAPES.len(), document(), costs), |(tape, document, costs)| {
        visit.write("plan.kst", format!("USING {}\n{document}", TAPES[tape].1));
        let run = |flag| visit.run(&format!("run plan.kst {tape}.csv --json {costs} {flag}")).exits(0).json();
        let (quick, mut plain) = (run(""), run("--why"));
        plain.as_object_mut().unwrap().remove("why");
        prop_assert!(quick == plain, "on tape {tape} with `{costs}`:\n{document}");
        let fills = quick["sessions"].as_array().unwrap().iter().flat_map(|day| day["fills"].as_array().unwrap());
        reasons.borrow_mut().extend(fills.map(|fill| fill["reason"].as_str().unwrap().to_owned()));
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(Vec::from_iter(reasons.into_inner()), ["entry", "exit", "flatten", "halt", "reload", "stop", "tp"]);
}

/// Minute bars from 04:00 to 20:00, some missing, so that columns run in and out of Sessions.
#[test]
fn bars_in_columns_trade_as_events_do_and_nothing_after_the_last_day_is_counted() {
    let (visit, mut tape) = (Visit::new(), "time,open,high,low,close,volume\n".to_owned());
    for (day, minute) in (4..=8).flat_map(|day| (240..1200).map(move |minute| (day, minute))) {
        let (price, time) = (100 + (minute * day / 40) % 7, format!("{:02}:{:02}", minute / 60, minute % 60));
        if minute % 300 != 299 {
            tape += &format!("2024-03-0{day}T{time}:00-05:00,{price},{price}.5,99,{price}.25,900\n");
        }
    }
    visit.write("A.csv", tape);
    visit.run("tape convert A.csv -o A.parquet").exits(0);
    visit.write(
        "a.kst",
        "USING A PLAN a budget 1R repeat 99 WHEN spot crosses above sma(9, 1m) DO buy 5 STOP -3% TP +2%",
    );
    let run = |words: &str| {
        let mut result = visit.run(&format!("run a.kst {words} --json")).exits(0).json();
        result.as_object_mut().unwrap().remove("why");
        result
    };
    let plain = run("A.csv --why");
    assert!(plain["trades"].as_u64() > Some(30) && run("A.csv") == plain && run("A.parquet") == plain);
    // Each day has 568 bars outside its hours. Friday's evening is nearer to Wednesday's close than to Monday's open.
    let skipped = &run("A.csv --from 2024-03-06 --to 2024-03-06")["receipts"][0];
    assert_eq!((&skipped["kind"], &skipped["count"]), (&"outside_session".into(), &568.into()));
}

/// Some symbols start late, stop early or miss days, so that the files fall in and out of step.
#[test]
fn many_files_of_daily_bars_trade_as_one_file_without_shortcuts() {
    let (visit, symbols) = (Visit::new(), Vec::from_iter((0..40).map(|number| format!("S{number:02}"))).join(","));
    visit.run(&format!("tape synth --seed 3 --symbol {symbols} --bar 1d --sessions 400 -o all.csv")).exits(0);
    let all = visit.read("all.csv");
    let (header, rows) = (all.lines().nth(1).unwrap(), all.lines().skip(2).enumerate());
    let is_missing = |(day, symbol)| matches!((day, symbol), (..90, 3) | (300.., 7) | (150 | 151 | 220, 0 | 20 | 39));
    let rows = Vec::from_iter(rows.filter(|(row, _)| !is_missing((row / 40, row % 40))).map(|(_, row)| row));
    visit.write("all.csv", format!("{header}\n{}\n", rows.join("\n")));
    for symbol in symbols.split(',') {
        let own = Vec::from_iter(rows.iter().copied().filter(|row| row.contains(symbol)));
        visit.write(&format!("each/{symbol}.csv"), format!("{header}\n{}\n", own.join("\n")));
    }
    let plan = "PLAN a budget 0.1R WHEN sma(3, 1d) crosses above sma(9, 1d) DO buy 10 STOP -3% EXIT days_held > 4";
    visit.write("a.kst", format!("USING * {plan}"));
    let run = |tapes| visit.run(&format!("run a.kst {tapes} --r-usd 10000 --json")).exits(0).json();
    let (quick, plain) = (run("each"), run("all.csv --why"));
    assert!(quick["trades"].as_u64() > Some(500));
    assert_eq!((&quick["instance_run_id"], &quick["stats"]), (&plain["instance_run_id"], &plain["stats"]));
}

fn trigger() -> impl Strategy<Value = String> {
    let usual = select(vec![
        "sma(3, 1m) crosses above sma(8, 1m)",
        "ema(5, tick) crosses below ema(20, tick)",
        "spot > highest(3, 5m) AND time_left > 20m",
        "spread < 3c AND bid > VWAP",
        "weekday tue OR inMinutes 200",
        "clock > 17:00 UTC AND spot < LOD",
        "pnl > $1 OR time_held > 20m",
    ]);
    prop_oneof![usual.prop_map(String::from), expression::trigger()]
}

fn document() -> impl Strategy<Value = String> {
    let one_of = |choices: &[&'static str]| select(choices.to_vec());
    let ticket =
        || one_of(&["buy 2", "buy $250", "buy 2 @ spot - 10c", "buy 2 @ spot - 50c esc spot 2m", "buy 1 @ spot peg"]);
    let stop = one_of(&["", "STOP -0.3%", "STOP trail 25c", "STOP 2 * atr(3, 1m)", "STOP lowest(5, 1m) - 5c"]);
    let target = one_of(&["", "TP +0.2%", "TP 10c frac 0.5 TP +1%", "TP 10c @ spot"]);
    let more = (
        one_of(&[
            "RELOAD WHEN {} buy 1 max 3",
            "INVALIDATE {}",
            "CANCEL-IF {}",
            "STOP basis WHEN {}",
            "STOP trail 9c WHEN {}",
            "# {}",
        ]),
        trigger(),
    );
    let head = one_of(&["", "", "ttl +3h"]);
    let plan = (head, trigger(), ticket(), trigger(), more, stop, target).prop_map(
        |(head, when, entry, exit, (clause, trigger), stop, target)| {
            let more = clause.replace("{}", &trigger);
            format!("budget 0.4R repeat 50 {head} WHEN {when} DO {entry} EXIT {exit} {stop} {target} {more}")
        },
    );
    let limits = one_of(&[
        "",
        "",
        "RISK day-loss $1.50 -> halt",
        "barsInterval 5m",
        "activeWindow daily 10:00-12:00 ET onClose flatten activeWindow daily 13:00-15:00 ET onClose hold",
        "WAKE high WHEN spot > HOD WAKE timer every 20m",
    ]);
    (limits, vec(plan, 1..=2)).prop_map(|(limits, plans)| {
        let plans = plans.iter().enumerate().map(|(place, plan)| format!("PLAN plan-{place} {plan}\n"));
        format!("{limits}\n{}", plans.collect::<String>())
    })
}
