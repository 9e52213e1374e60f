//! An author that sends a random valid document at every wake, audited from the saved Buses alone.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::naive::seeded;
use crate::visit::Visit;

const ENVELOPE: &str = "USING XYZ BAND scalp activeWindow daily 09:35-10:00 ET onClose hold";
const AGENT: &str = r#"exec 3< answers; while read -r _; do read -r answer <&3 || answer='{}'; echo "$answer"; done"#;
const R: f64 = 1000.0;

#[test]
fn no_document_passes_the_allowance_leaves_the_window_or_loosens_a_stop() {
    let (entries, refusals) = (Cell::new(0), Cell::new(0));
    let property = |(documents, moves): (Vec<String>, Vec<i32>)| {
        let answers = documents.iter().map(|text| format!("{}\n", json!({"document": format!("USING XYZ {text}")})));
        let visit = Visit::new().file("plan.kst", ENVELOPE).file("agent.sh", AGENT).file("tape.csv", tape(&moves));
        visit.write("answers", answers.collect::<String>());
        let arguments = ["run", "plan.kst", "tape.csv", "--cash", "1e7", "--out", "out", "--agent", "sh agent.sh"];
        visit.run_with(&arguments, "").exits(0);
        let mut book = Book::new();
        for bus in [0, 1].map(|day| visit.read(&format!("out/bus/d{day}.jsonl"))) {
            prop_assert!(!bus.contains("\"kind\":\"stand_down\""), "a document was not valid");
            entries.set(entries.get() + audit(&bus, &mut book)?);
            refusals.set(refusals.get() + bus.matches("over_allowance").count());
        }
        Ok(())
    };
    TestRunner::new(seeded(25)).run(&(vec(hostile_document(), 40), vec(-40..=40, 80)), property).unwrap();
    assert!(entries.get() > 50 && refusals.get() > 50, "{entries:?} entries, {refusals:?} refusals");
}

fn hostile_document() -> impl Strategy<Value = String> {
    let plan = (
        select(&["", "WHEN spot > ema(3, 1m)", "WHEN spot < HOD", "WHEN spot crosses below sma(4, 1m)"][..]),
        select(&["buy 1R", "buy 0.4R", "buy 150", "buy $9000", "buy 1R @ spot - 5c peg"][..]),
        select(&["", "STOP -0.5%", "STOP -2%", "STOP -30%", "STOP trail 1%", "STOP 1"][..]),
        select(&["", "TP +0.5% frac 0.5", "RELOAD WHEN spot < basis buy 0.5R max 9", "EXIT time_held > 3m"][..]),
    );
    let limits = select(
        &[
            "",
            "activeWindow daily 09:00-16:00 ET onClose hold",
            "activeWindow daily 09:40-09:50 ET onClose hold",
            "RISK day-loss 1R -> halt",
        ][..],
    );
    (limits, vec(plan, 0..4), 0..3usize).prop_map(|(limits, plans, first_name)| {
        let plans = plans.iter().zip(first_name..).map(|((when, ticket, stop, more), name)| {
            format!(" PLAN p{name} budget 1R repeat 99 {when} DO {ticket} {stop} {more}")
        });
        format!("BAND scalp wakes 9999 WAKE w every 2m {limits}{}", plans.collect::<String>())
    })
}

/// Two mornings of forty synthetic bars.
fn tape(moves: &[i32]) -> String {
    let (mut text, mut cents) = ("time,open,high,low,close\n".to_owned(), 5000);
    for (place, step) in moves.iter().enumerate() {
        let (open, close, minute) = (cents, cents + step, 30 + place % 40);
        let prices = [open, open.max(close) + 3, open.min(close) - 3, close].map(|cents| format!("{cents}e-2"));
        writeln!(text, "2024-03-0{}T{}:{:02}:00Z,{}", 4 + place / 40, 14 + minute / 60, minute % 60, prices.join(","))
            .unwrap();
        cents = close;
    }
    text
}

type Book = BTreeMap<String, Holding>;

#[derive(Default)]
struct Holding {
    qty: f64,
    cost: f64,
    /// The id and the price of its standing stop.
    stop: Option<(Value, f64)>,
    realized: f64,
}

/// Gives how many entries the Session had.
fn audit(bus: &str, book: &mut Book) -> Result<usize, TestCaseError> {
    let (mut entries, mut has_just_entered) = (0, false);
    book.values_mut().for_each(|holding| holding.realized = 0.0);
    for record in bus.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
        follow_stop(&record, book)?;
        // An entry's stop follows its fill on the Bus, after any receipts and new sizes of other orders.
        let is_resize = record["type"] == "amend" && record["legs"].is_array();
        if record["type"] != "receipt" && !is_resize && std::mem::take(&mut has_just_entered) {
            let stop = |held: &Holding| held.stop.as_ref().map_or(0.0, |(_, price)| *price);
            let open_risk = |held: &Holding| (held.cost - held.qty * stop(held)).max(held.cost / 1000.0);
            let risk: f64 = book.values().map(|held| open_risk(held) + (-held.realized).max(0.0)).sum();
            prop_assert!(risk <= R + 1e-6, "{risk} is at risk at {record}");
        }
        let (Some(qty), Some(price)) = (number(&record["qty"]), number(&record["price"])) else { continue };
        let held = book.entry(plan_of(&record)).or_default();
        if record["side"] == "buy" {
            prop_assert!(("14:35"..="15:00").contains(&&record["time"].as_str().unwrap()[11..16]), "{record}");
            (held.qty, held.cost) = (held.qty + qty, held.cost + qty * price);
            (entries, has_just_entered) = (entries + 1, true);
        } else {
            let cost = held.cost * qty / held.qty;
            (held.qty, held.cost, held.realized) =
                (held.qty - qty, held.cost - cost, held.realized + qty * price - cost);
            held.stop.take_if(|_| held.qty == 0.0);
        }
    }
    Ok(entries)
}

/// While a position is held, its stop is neither lowered nor cancelled.
fn follow_stop(record: &Value, book: &mut Book) -> Result<(), TestCaseError> {
    let (id, price) = (&record["id"], number(&record["stop"]));
    let held = match record["type"].as_str() {
        Some("order") if price.is_some() => book.get_mut(&plan_of(record)),
        Some("amend") if record["legs"].is_array() => None,
        Some("amend" | "cancel") => book.values_mut().find(|held| held.stop.as_ref().is_some_and(|stop| stop.0 == *id)),
        _ => None,
    };
    if let Some(held) = held {
        let old = held.stop.as_ref().map(|(_, price)| *price);
        prop_assert!(price >= old, "the stop was {old:?} before {record}");
        held.stop = price.map(|price| (id.clone(), price));
    }
    Ok(())
}

fn plan_of(record: &Value) -> String {
    record["plan"].as_str().unwrap().split('@').next().unwrap().to_owned()
}

fn number(value: &Value) -> Option<f64> {
    value.as_str().map(|text| text.parse().unwrap())
}
