//! What is booked without a market comes when it is due and at its price: expiry, assignment, the options that a split
//! closes, and a symbol whose prices have stopped.

use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, Amount, CENT};
use crate::simulation::booking::Fill;
use crate::simulation::calendar::{HOUR, Time};
use crate::simulation::generate::{Action, Contract};
use crate::simulation::ledger::{Deal, list};

const SESSIONS_UNTIL_DELISTED: usize = 20;

pub fn check(run: &Run) -> Verdict {
    let market = &run.market;
    for deal in run.ledger.deals.iter().filter(|deal| deal.order.is_settlement()) {
        let (day, session) = (&run.scenario.tape.days[deal.session], deal.session);
        let is_at_mark = |session, time| {
            deal.fills.iter().all(|fill| market.mark(session, &fill.symbol, time).is_none_or(|mark| mark == fill.price))
        };
        let is_right = match &*deal.order.reason {
            "expiry" => deal.time == day.hours.close && deal.fills.iter().all(|fill| has_expired(run, deal, fill)),
            "assigned" => deal.fills.chunks(2).all(|pair| is_assigned(run, deal, pair)),
            "split" => {
                let is_due = day.actions.iter().any(|(_, action)| action.closes_options());
                is_due && deal.time == day.hours.open && is_at_mark(session - 1, Time::MAX)
            }
            _ => {
                let is_due = sessions_missed(run, session, &deal.fills[0].symbol) >= SESSIONS_UNTIL_DELISTED;
                is_due && deal.time == day.hours.close && is_at_mark(session, deal.time)
            }
        };
        ensure!(is_right, "{deal} is not due, or has the wrong price");
    }
    for session in 0..run.buses.len() {
        for (plan, legs) in run.carried(session) {
            let has_stopped = |symbol| sessions_missed(run, session, symbol) >= SESSIONS_UNTIL_DELISTED;
            let is_listed = legs.iter().all(|leg| market.contract(leg.0).is_some() || !has_stopped(leg.0));
            ensure!(is_listed, "{plan} still holds what has been delisted in d{session}");
            // With a long option, the call may have other cover.
            let is_plain =
                session + 1 < run.buses.len() && legs.iter().all(|leg| leg.1 < 0 || market.contract(leg.0).is_none());
            for (symbol, ..) in legs.iter().filter(|leg| is_plain && is_worth_exercising(run, session + 1, plan, leg.0))
            {
                let mut assigned =
                    run.ledger.deals.iter().filter(|it| it.session == session + 1 && it.order.reason == "assigned");
                let is_done =
                    assigned.any(|deal| deal.order.plan == plan && deal.fills.iter().any(|it| it.symbol == *symbol));
                ensure!(is_done, "{plan}'s {symbol} is not assigned before the dividend of d{}", session + 1);
            }
        }
    }
    Ok(())
}

fn sessions_missed(run: &Run, session: usize, symbol: &str) -> usize {
    run.market.sessions[..=session].iter().rev().take_while(|day| !day.events.contains_key(symbol)).count()
}

/// Its intrinsic value, if its underlier has a price from the last hour.
fn final_value(run: &Run, deal: &Deal, contract: &Contract) -> Option<Amount> {
    let spot = run.market.last_print(deal.session, Contract::UNDERLIER, deal.time)?;
    (deal.time - spot.time <= HOUR).then(|| contract.intrinsic(spot.close))
}

fn has_expired(run: &Run, deal: &Deal, fill: &Fill) -> bool {
    let (market, is_short) = (&run.market, fill.qty > 0);
    let date = market.sessions[deal.session].hours.date;
    let Some(contract) = market.contract(&fill.symbol).filter(|contract| contract.expiry == date) else { return false };
    let Some(value) = final_value(run, deal, contract) else {
        let quote = market.quote(deal.session, &fill.symbol, deal.time, HOUR);
        return quote.is_some_and(|quote| quote[usize::from(is_short)].unwrap_or_default() == fill.price);
    };
    let covers = |(symbol, (qty, _)): (&String, &(Amount, Amount))| {
        *qty > 0 && market.contract(symbol).is_some_and(|other| other.is_call == contract.is_call)
    };
    fill.price == value && (!is_short || value < CENT || deal.before.legs.iter().any(covers))
}

/// A short option closes at nothing, and its shares move at the strike.
fn is_assigned(run: &Run, deal: &Deal, pair: &[Fill]) -> bool {
    let ([option, shares], hours) = (pair, run.market.sessions[deal.session].hours) else { return false };
    let Some(contract) = run.market.contract(&option.symbol) else { return false };
    let is_due = match deal.time == hours.open {
        true => is_worth_exercising(run, deal.session, &deal.order.plan, &option.symbol),
        false => {
            (deal.time, contract.expiry) == (hours.close, hours.date) && final_value(run, deal, contract) >= Some(CENT)
        }
    };
    let moved = if contract.is_call { -100 * option.qty } else { 100 * option.qty };
    is_due && option.qty > 0 && (option.price, shares.qty, shares.price) == (0, moved, contract.strike)
}

/// Whether a call ended the eve of an ex-date in the money, with less time value than the dividend.
fn is_worth_exercising(run: &Run, session: usize, plan: &str, symbol: &str) -> bool {
    let (market, actions) = (&run.market, &run.scenario.tape.days[session].actions[..]);
    let (Some(call), [(_, Action::Dividend(cash))]) = (market.contract(symbol).filter(|it| it.is_call), actions) else {
        return false;
    };
    let intrinsic = market.intrinsic(session - 1, call, Time::MAX);
    // `books` checks this mark.
    let mut carried = list(&run.outcome.result["sessions"][session - 1]["positions"]).iter();
    let held = carried.find(|held| held["plan"] == plan && held["symbol"] == symbol);
    intrinsic >= CENT && held.is_some_and(|held| amount::read(&held["mark"]) - intrinsic < *cash)
}
