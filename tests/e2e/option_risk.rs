//! Generated option structures on wild, synthetic price paths.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::naive::seeded;
use crate::visit::Visit;

const STRIKES: [i64; 5] = [90, 95, 100, 105, 110];

#[derive(Clone, Debug)]
struct Leg {
    /// Negative if sold.
    contracts: i64,
    strike: i64,
    is_call: bool,
    days: usize,
}

fn leg(last_day: usize) -> impl Strategy<Value = Leg> {
    let parts = (prop::sample::select(&[-2, -1, -1, 1, 1, 2][..]), 0..5usize, any::<bool>(), 0..=last_day);
    parts.prop_map(|(contracts, strike, is_call, days)| Leg { contracts, strike: STRIKES[strike], is_call, days })
}

/// The underlier's price at noon and at the close of three days.
fn path() -> impl Strategy<Value = Vec<i64>> {
    prop::collection::vec(prop_oneof![1..1000i64, 85..115i64], 6)
}

fn ticket(legs: &[Leg]) -> String {
    let legs = legs.iter().map(|Leg { contracts, strike, is_call, days }| {
        let (side, right) = (if *contracts > 0 { "buy" } else { "sell" }, if *is_call { 'C' } else { 'P' });
        format!("{side} {} {strike} {right} {days}dte", contracts.abs())
    });
    legs.collect::<Vec<_>>().join(", ")
}

fn intrinsic(is_call: bool, strike: i64, spot: i64) -> i64 {
    if is_call { spot - strike } else { strike - spot }.max(0)
}

/// Monday to Wednesday. Monday opens at 100, and an option costs its intrinsic value and a little more.
fn tape(path: &[i64]) -> String {
    let mut text = "time,symbol,bid,ask\n".to_owned();
    let opening = (0..4).map(|minute| (0, format!("10:0{minute}"), 100));
    let later = path.iter().enumerate().flat_map(|(step, spot)| {
        [0, 1].map(|minute| (step / 2, format!("{}:5{minute}", ["12", "15"][step % 2]), *spot))
    });
    for (today, clock, spot) in opening.chain(later) {
        let time = format!("2024-03-0{} {clock}", 4 + today);
        writeln!(text, "{time},XYZ,{spot},{spot}").unwrap();
        for (day, strike, is_call) in (today..3)
            .flat_map(|day| STRIKES.into_iter().flat_map(move |strike| [(day, strike, true), (day, strike, false)]))
        {
            let cents =
                100 * intrinsic(is_call, strike, spot) + 20 * day as i64 + 200 / (1 + (strike - spot).abs() / 5);
            let (right, bid) = (if is_call { 'C' } else { 'P' }, cents as f64 / 100.0);
            writeln!(text, "{time},XYZ24030{}{right}{:08},{bid},{:.2}", 4 + day, strike * 1000, bid + 0.05).unwrap();
        }
    }
    text
}

/// Nothing if the checker refuses the plan.
fn run(visit: &Visit, clauses: &str, r_usd: f64) -> Option<Value> {
    visit.write("plan.kst", format!("USING XYZ PLAN a budget 1R WHEN weekday mon {clauses}"));
    let outcome = visit.run(&format!("run plan.kst tape.csv --prices-adjusted --json --cash 10000000 --r-usd {r_usd}"));
    (outcome.status != 1).then(|| outcome.exits(0).json())
}

fn number(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

fn each<'a>(result: &'a Value, list: &'a str) -> impl Iterator<Item = &'a Value> {
    result["sessions"].as_array().unwrap().iter().flat_map(move |session| session[list].as_array().unwrap())
}

/// What the runtime charges for a ticket, as it says when it refuses it a budget of one cent.
fn charge(visit: &Visit, clauses: &str) -> Option<f64> {
    let result = run(visit, clauses, 0.01)?;
    let message =
        each(&result, "receipts").find_map(|receipt| receipt["message"].as_str()?.split_once("it risks $"))?;
    message.1.split(", ").next()?.replace(',', "").parse().ok()
}

#[test]
fn a_position_held_to_expiry_loses_at_most_its_charge_and_can_lose_all_of_it() {
    let (visit, traded) = (Visit::new(), std::cell::Cell::new(0));
    let cases = (prop::collection::vec(leg(0), 1..5), 0..3usize, path());
    let property = |(mut legs, days, path): (Vec<Leg>, usize, Vec<i64>)| {
        legs.iter_mut().for_each(|leg| leg.days = days);
        visit.write("tape.csv", tape(&path));
        let clauses = format!("DO {}", ticket(&legs));
        let Some(charged) = charge(&visit, &clauses) else { return Ok(()) };
        let result = run(&visit, &clauses, charged).unwrap();
        prop_assert!(result["trades"] == 1 || each(&result, "fills").any(|fill| fill["reason"] == "assigned"));
        prop_assert!(-number(&result["pnl"]) <= charged, "lost {} of {charged}", result["pnl"]);

        let entries = each(&result, "fills").filter(|fill| fill["reason"] == "entry");
        let paid: f64 =
            entries.zip(&legs).map(|(fill, leg)| 100.0 * leg.contracts as f64 * number(&fill["price"])).sum();
        let payoff =
            |spot| legs.iter().map(|leg| 100 * leg.contracts * intrinsic(leg.is_call, leg.strike, spot)).sum::<i64>();
        let worst = paid - (0..2000).map(payoff).min().unwrap() as f64;
        prop_assert!((worst - charged).abs() < 1e-6, "the worst loss is {worst}, and the charge {charged}");
        traded.set(traded.get() + 1);
        Ok(())
    };
    TestRunner::new(seeded(120)).run(&cases, property).unwrap();
    assert!(traded.get() > 40, "only {} traded", traded.get());
}

#[test]
fn spreads_of_different_expiries_may_each_meet_their_worst_price() {
    let visit = Visit::new().file("tape.csv", tape(&[100, 500, 100, 1, 100, 100]));
    let clauses = "DO sell 1 100 C 0dte, buy 1 105 C, sell 1 100 P 1dte, buy 1 95 P";
    let charged = charge(&visit, clauses).unwrap();
    assert_eq!((charged, number(&run(&visit, clauses, charged).unwrap()["pnl"])), (810.0, -810.0));
}

#[test]
fn no_order_of_fills_exits_and_expiries_uncovers_a_short_call() {
    let (visit, with_shorts) = (Visit::new(), std::cell::Cell::new(0));
    let legs = || prop::collection::vec(leg(2), 1..3);
    let first =
        prop_oneof![(1..4).prop_map(|lots| format!("buy {}", lots * 100)), legs().prop_map(|legs| ticket(&legs))];
    let exits = prop::sample::select(&["", "TP +5% frac 0.5", "STOP -30%", "TP +5% frac 0.3 TP +50% STOP -60%"][..]);
    let cases = (first, prop::collection::vec(legs(), 1..4), exits, path());
    let property = |(first, reloads, exits, path): (String, Vec<Vec<Leg>>, &str, Vec<i64>)| {
        visit.write("tape.csv", tape(&path));
        let reloads = reloads
            .iter()
            .zip(["10:01", "10:02", "12:50"])
            .map(|(legs, at)| format!("RELOAD WHEN atClockET {at} {} max 3 ", ticket(legs)));
        let Some(result) = run(&visit, &format!("DO {first} {}{exits}", reloads.collect::<String>()), 1e6) else {
            return Ok(());
        };
        // Calls by expiry, in shares; shares themselves outlast them all.
        let (mut calls, mut was_short) = (BTreeMap::<&str, f64>::new(), false);
        let fills: Vec<_> = each(&result, "fills").collect();
        for together in fills.chunk_by(|a, b| (&a["time"], &a["reason"]) == (&b["time"], &b["reason"])) {
            for fill in together {
                let (symbol, qty) = (
                    fill["symbol"].as_str().unwrap(),
                    number(&fill["qty"]) * if fill["side"] == "buy" { 1.0 } else { -1.0 },
                );
                match symbol.get(3..10) {
                    None => *calls.entry("never").or_default() += qty,
                    Some(call) if call.ends_with('C') => *calls.entry(call).or_default() += 100.0 * qty,
                    Some(_) => {}
                }
            }
            let mut later = 0.0;
            for shares in calls.values().rev() {
                (later, was_short) = (later + shares, was_short || *shares < 0.0);
                prop_assert!(later >= 0.0, "uncovered after {together:?}");
            }
        }
        with_shorts.set(with_shorts.get() + u32::from(was_short));
        Ok(())
    };
    TestRunner::new(seeded(150)).run(&cases, property).unwrap();
    assert!(with_shorts.get() > 20, "only {} held a short call", with_shorts.get());
}
