//! Whatever an author does, no short call is ever uncovered, and no share is short without a stop that never loosens,
//! or beyond the starting document's `RISK shorts`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, Amount};
use crate::simulation::booking::{Fill, Order, Terms};
use crate::simulation::calendar::read_time;
use crate::simulation::ledger::{list, text};
use crate::simulation::orders::{self, Reader};

pub fn check(run: &Run) -> Verdict {
    // A record that fits no order is for `orders` to report.
    if run.orders.is_err() {
        return Ok(());
    }
    let watch = |reader: &Reader, session: usize, record: &Value| match text(&record["type"]) {
        "fill" => {
            calls_are_covered(run, reader, record)?;
            // The close cancels a stop that was reached, and its carry owes the exit.
            if read_time(&record["time"]) < run.market.sessions[session].hours.close {
                shorts_have_stops(run, reader, record)?;
            }
            short_is_allowed(run, reader, session, record)
        }
        "amend" => stop_only_tightens(run, reader, session, record),
        "carry" => calls_are_covered(run, reader, record).and_then(|()| carried_shorts_have_stops(run, reader, record)),
        _ => Ok(()),
    };
    orders::bookings(&run.buses, &run.market, watch).map(drop)
}

fn calls_are_covered(run: &Run, reader: &Reader, next: &Value) -> Verdict {
    let market = &run.market;
    let mut legs = BTreeMap::<_, Vec<_>>::new();
    for ((plan, symbol), qty) in
        reader.held.iter().filter(|((_, symbol), qty)| **qty > 0 || market.contract(symbol).is_some())
    {
        legs.entry(plan).or_default().push((&**symbol, market.shares(symbol, *qty)));
    }
    let naked = legs.iter().find(|(_, legs)| market.worst_payoff(legs).is_none());
    ensure!(naked.is_none(), "a short call is uncovered in {:?}, before {next}", naked.unwrap());
    Ok(())
}

/// Each as a plan, a symbol and a number above zero.
fn shorts<'a>(run: &'a Run, reader: &'a Reader) -> impl Iterator<Item = (&'a str, &'a str, Amount)> {
    let shorts = reader.held.iter().filter(|((_, symbol), qty)| **qty < 0 && run.market.contract(symbol).is_none());
    shorts.map(|((plan, symbol), qty)| (&**plan, &**symbol, -qty))
}

/// How many of a symbol's shares a plan's stops, or else its market orders, would buy back.
fn guarded(reader: &Reader, plan: &str, symbol: &str) -> Amount {
    let guards = |order: &&Order| {
        let is_sure = order.is_at_the_market() || matches!(order.last_terms(), Terms::Stop(_));
        order.plan == plan && order.legs[0].0 == symbol && !order.may_open() && order.reason != "tp" && is_sure
    };
    reader.working.values().filter(guards).map(|order| order.legs[0].1.max(0)).sum()
}

fn shorts_have_stops(run: &Run, reader: &Reader, next: &Value) -> Verdict {
    for (plan, symbol, qty) in shorts(run, reader) {
        ensure!(guarded(reader, plan, symbol) >= qty, "{plan} is short of {symbol} without a stop, before {next}");
    }
    Ok(())
}

fn carried_shorts_have_stops(run: &Run, reader: &Reader, carry: &Value) -> Verdict {
    let owing = list(&carry["plans"]).iter().filter(|plan| !plan["position"]["owed_exit"].is_null());
    let owing = BTreeSet::from_iter(owing.map(|plan| text(&plan["plan"])));
    for (plan, symbol, qty) in shorts(run, reader).filter(|(plan, ..)| !owing.contains(plan)) {
        ensure!(guarded(reader, plan, symbol) >= qty, "{plan} is short of {symbol} without a stop in {carry}");
    }
    Ok(())
}

fn stop_only_tightens(run: &Run, reader: &Reader, session: usize, amend: &Value) -> Verdict {
    let order = &reader.working[&amend["id"].as_u64().unwrap()];
    let (symbol, day) = (&order.legs[0].0, &run.scenario.tape.days[session]);
    let is_restated = read_time(&amend["time"]) == day.hours.open && day.actions.iter().any(|(of, _)| of == symbol);
    if let (Terms::Stop(old), Value::String(_)) = (order.last_terms(), &amend["stop"])
        && shorts(run, reader).any(|short| (short.0, short.1) == (&order.plan, symbol) && order.legs[0].1 > 0)
    {
        ensure!(is_restated || amount::read(&amend["stop"]) <= old, "{amend} loosens the stop of a short");
    }
    Ok(())
}

/// The Bus does not show the marks of the moment, so each is taken at the Session's best.
fn short_is_allowed(run: &Run, reader: &Reader, session: usize, record: &Value) -> Verdict {
    let (market, Fill { symbol, qty, price, .. }) = (&run.market, Fill::read(record));
    let is_opening = matches!(text(&record["reason"]), "entry" | "reload") && market.contract(&symbol).is_none();
    let opposes = |((_, held), other): (&(String, String), &Amount)| *held == symbol && other * qty < 0;
    ensure!(!is_opening || !reader.held.iter().any(opposes), "{record} opens against a position in its symbol");
    if !is_opening || qty > 0 {
        return Ok(());
    }
    let held = shorts(run, reader).map(|(_, symbol, qty)| amount::times(market.marks(session, symbol)[0], qty));
    let value = held.sum::<Amount>() - amount::times(price, qty);
    let (dollars, share) = run.scenario.document.shorts;
    // A fill marks its own position anew, so the equity can pass that of every tick by a little.
    let equity = amount::read(&run.record(session, "settle")["equity"]["high"]) + value / 20;
    let limit = dollars + amount::times(share, equity);
    ensure!(value <= limit, "{record} brings shorts to {}, of {} allowed", amount::write(value), amount::write(limit));
    Ok(())
}
