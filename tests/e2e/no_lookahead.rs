//! Changing the end of a tape changes nothing before it.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::naive::history::{self, History, Prices, Tick, stamp};
use crate::naive::seeded;
use crate::visit::Visit;

#[test]
fn the_end_of_a_tape_changes_nothing_before_it() {
    let reasons = RefCell::new(BTreeSet::new());
    let cases = (document(), history::any(10..40), any::<Index>(), select(vec![-8.0, 0.5, 8.0]));
    let outcome = TestRunner::new(seeded(60)).run(&cases, |(document, history, cut, shift)| {
        let (head, tail) = history.ticks.split_at(1 + cut.index(history.ticks.len() - 1));
        let past = |tail: &[Tick]| past(&document, &History { ticks: [head, tail].concat(), ..history }, head);
        let (fills, ids) = past(tail);
        reasons.borrow_mut().extend(fills.iter().map(|fill| fill["reason"].as_str().unwrap().to_owned()));
        for other in [Vec::new(), tail.iter().map(|tick| shifted(tick, shift)).collect()] {
            let (other_fills, other_ids) = past(&other);
            let whole_sessions = tail[0].session as usize;
            prop_assert_eq!(&fills, &other_fills);
            prop_assert_eq!(&ids[..whole_sessions], &other_ids[..whole_sessions]);
        }
        Ok(())
    });
    outcome.unwrap();
    assert_eq!(Vec::from_iter(reasons.into_inner()), ["entry", "exit", "reload", "stop", "tp"]);
}

/// The fills up to the last tick of `head`, and every Session's id.
fn past(document: &str, history: &History, head: &[Tick]) -> (Vec<Value>, Vec<Value>) {
    let visit = Visit::new().file("plan.kst", document).file("tape.csv", history.csv());
    let result = visit.run("run plan.kst tape.csv --json").exits(0).json();
    let (sessions, last) = (result["sessions"].as_array().unwrap(), head.last().unwrap());
    // A fill at the next bar's open bears the time at which the last one ended.
    let cut = stamp(last.session, last.time - u32::from(last.is_bar));
    let fills = sessions.iter().flat_map(|session| session["fills"].as_array().unwrap());
    let fills = fills.filter(|fill| fill["time"].as_str().unwrap() <= cut.as_str());
    (fills.cloned().collect(), sessions.iter().map(|session| session["sim_run_id"].clone()).collect())
}

fn shifted(tick: &Tick, by: f64) -> Tick {
    let Prices { open, high, low, close, volume } = tick.prices;
    Tick { prices: Prices { open: open + by, high: high + by, low: low + by, close: close + by, volume }, ..*tick }
}

fn document() -> impl Strategy<Value = String> {
    let trigger = || {
        select(vec![
            "spot > HOD",
            "spot < close(1m, 1)",
            "spot crosses above sma(3, 1m)",
            "spot > highest(2, 5m)",
            "rsi(2, tick) < 40",
            "spot > prior_close held 1m",
            "spot < or_high(3m)",
            "spot < close(1d)",
        ])
    };
    let ticket = || select(vec!["buy 2", "buy $250", "buy 2 @ spot - 25c", "buy 2 @ spot - 50c esc spot 2m"]);
    let stop = select(vec!["", "STOP -1%", "STOP trail 75c", "STOP 2 * atr(3, 1m)", "STOP LOD - 25c"]);
    let target = select(vec!["", "TP +0.5%", "TP 25c frac 0.5 TP +1%"]);
    let plan = (trigger(), ticket(), trigger(), ticket(), trigger(), stop, target).prop_map(
        |(when, entry, again, reload, exit, stop, target)| {
            format!(
                "budget 0.5R repeat 5 WHEN {when} DO {entry} RELOAD WHEN {again} {reload} EXIT {exit} {stop} {target}"
            )
        },
    );
    vec(plan, 1..=2).prop_map(|plans| {
        let plans = plans.iter().enumerate().map(|(place, plan)| format!("PLAN plan-{place} {plan}\n"));
        format!("USING SPY\n{}", plans.collect::<String>())
    })
}
