//! Each Session starts from the equity that the last one left, and their P&Ls add up to the run's.

use serde_json::Value;

use super::{Run, Verdict, agree, ensure};
use crate::simulation::amount::{self, Amount};
use crate::simulation::booking::Fill;
use crate::simulation::calendar::read_time;
use crate::simulation::generate::Action;
use crate::simulation::ledger::{list, text};

pub fn check(run: &Run) -> Verdict {
    let (result, cash) = (&run.outcome.result, run.scenario.settings.cash);
    let blotters = list(&result["sessions"]);
    ensure!(blotters.len() == run.buses.len(), "the result has {} Sessions of {}", blotters.len(), run.buses.len());
    let (mut equity, mut carried) = (cash, &[][..]);
    for (session, blotter) in blotters.iter().enumerate() {
        let settle = run.record(session, "settle");
        let [low, close, high] = ["low", "close", "high"].map(|field| amount::read(&settle["equity"][field]));
        agree(format_args!("d{session}'s opening equity"), &settle["equity"]["open"], equity)?;
        ensure!(low <= equity.min(close) && equity.max(close) <= high, "d{session}'s equity leaves its own range");
        agree(format_args!("d{session}'s P&L"), &blotter["pnl"], close - equity)?;
        let gaps = after_actions(run, session, carried).into_iter().filter_map(|leg| gap(run, session, leg));
        agree(format_args!("d{session}'s gap P&L"), &blotter["gap_pnl"], gaps.sum())?;
        for (field, kind) in [("dividends", "dividend"), ("financing", "financing")] {
            let paid = run.records(session, kind).map(|record| amount::read(&record["cash"]));
            agree(format_args!("d{session}'s {field}"), &blotter[field], paid.sum())?;
        }
        (equity, carried) = (close, list(&blotter["positions"]));
    }
    for field in ["pnl", "dividends", "financing"] {
        let sum = blotters.iter().map(|blotter| amount::read(&blotter[field])).sum();
        agree(format_args!("the run's {field}"), &result[field], sum)?;
    }

    let all = |kind| (0..blotters.len()).flat_map(move |session| run.records(session, kind));
    agree("the run's fees", &result["fees"], all("fill").map(|fill| amount::read(&fill["fee"])).sum())?;
    agree("the realised P&L", &result["realized_pnl"], all("trade").map(|trade| amount::read(&trade["pnl"])).sum())?;
    ensure!(result["trades"] == all("trade").count(), "the run counts {} round trips", result["trades"]);
    Ok(())
}

/// A symbol, its quantity and its mark.
type Leg = (String, Amount, Amount);

/// The carried legs once the night's splits, dividends and assignments are booked. What is assigned is a leg of its own.
fn after_actions(run: &Run, session: usize, carried: &[Value]) -> Vec<Leg> {
    let (market, open) = (&run.market, run.market.sessions[session].hours.open);
    let read =
        |held: &Value| (text(&held["symbol"]).to_owned(), amount::read(&held["qty"]), amount::read(&held["mark"]));
    let mut legs = Vec::from_iter(carried.iter().map(read));
    let assigned =
        run.records(session, "fill").filter(|it| it["reason"] == "assigned" && read_time(&it["time"]) == open);
    for fill in assigned.map(Fill::read) {
        let mark = legs.iter().find(|leg| leg.0 == fill.symbol).map_or(0, |leg| leg.2);
        legs.push((fill.symbol, fill.qty, mark));
    }
    for &(shares, action) in &run.scenario.tape.days[session].actions {
        let restate = |(symbol, qty, mark): Leg| {
            if market.underlier(&symbol) != shares {
                return Some((symbol, qty, mark));
            }
            let (symbol, qty) = market.leg_after(action, &symbol, qty)?;
            // An option that was only ever quoted on one side keeps the price of its entry.
            let entered = if matches!(action, Action::Split { .. }) { action.price(mark) } else { mark };
            let mark = market.mark(session, &symbol, open - 1).unwrap_or(entered);
            Some((symbol, qty - qty % amount::ONE, mark))
        };
        legs = legs.into_iter().filter_map(restate).collect();
    }
    legs
}

/// What a carried leg gains from its mark to its first print, if it has one that day.
fn gap(run: &Run, session: usize, (symbol, qty, mark): Leg) -> Option<Amount> {
    let (market, symbol) = (&run.market, &*symbol);
    let first = market.first_print(session, symbol)?;
    let price = if market.contract(symbol).is_some() { market.mark(session, symbol, first.time)? } else { first.open };
    Some(market.worth(symbol, qty, price) - market.worth(symbol, qty, mark))
}
