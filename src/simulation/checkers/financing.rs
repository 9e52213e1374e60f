//! Each night costs or earns what the rates say, and an account with under half of its margin is called.

use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, Amount, ONE};
use crate::simulation::ledger::{list, text};

pub fn check(run: &Run) -> Verdict {
    let (market, settings) = (&run.market, &run.scenario.settings);
    let is_called = |session| run.records(session, "receipt").any(|receipt| receipt["kind"] == "margin_call");
    ensure!(run.records(0, "financing").next().is_none(), "the first Session pays for a night before it");
    for (eve, session) in (1..run.buses.len()).enumerate() {
        let cash = amount::read(&run.record(eve, "carry")["cash"]);
        let (mut worth, mut short_value) = (0, 0);
        for held in list(&run.outcome.result["sessions"][eve]["positions"]) {
            let symbol = text(&held["symbol"]);
            let value = market.worth(symbol, amount::read(&held["qty"]), amount::read(&held["mark"]));
            worth += value;
            short_value -= if market.contract(symbol).is_none() { value.min(0) } else { 0 };
        }
        let sold = Vec::from_iter(run.carried(eve).into_iter().flat_map(|(_, legs)| legs).filter(|leg| leg.1 < 0));
        let proceeds: Amount = sold.iter().filter(|leg| market.contract(leg.0).is_none()).map(|leg| -leg.2).sum();
        // A sold option sets aside no more than its strike.
        let for_options: Amount =
            sold.iter().filter_map(|leg| Some(market.worth(leg.0, -leg.1, market.contract(leg.0)?.strike))).sum();

        let days = Amount::from(market.sessions[session].hours.date - market.sessions[eve].hours.date);
        let nightly = |amount: Amount, rate: Amount| amount::divide(amount.max(0) * rate * days, 360 * ONE);
        let paid = nightly(short_value, settings.borrow_rate) + nightly(proceeds - cash, settings.margin_rate);
        let [least, most] =
            [for_options, 0].map(|aside| nightly(cash - 2 * proceeds - aside, settings.cash_rate) - paid);
        let booked: Amount = run.records(session, "financing").map(|record| amount::read(&record["cash"])).sum();
        let [shown, due] = [booked, most].map(amount::write);
        ensure!((least..=most).contains(&booked), "d{session}'s financing is {shown}, and should be {due}");

        let needed = amount::divide((worth + 2 * short_value) * ONE, settings.leverage);
        let is_under = (cash < 0 || short_value > 0) && needed > 0 && 2 * (cash + worth) < needed;
        // What fills at the close is judged at the next Session's first tick, when prices have moved.
        let close = &run.record(eve, "session")["close"];
        let is_settled = run.records(eve, "fill").all(|fill| fill["time"] != *close);
        // At the last price, an exit that was owed fills before anything is judged.
        let open = &run.record(session, "session")["open"];
        let has_left = run.records(session, "receipt").any(|receipt| receipt["kind"] == "optimistic_fills")
            && run.records(session, "fill").any(|fill| fill["time"] == *open);
        ensure!(
            !is_under || !is_settled || has_left || is_called(eve) || is_called(session),
            "d{eve} ends under its margin, with no call"
        );
    }
    for session in 0..run.buses.len() {
        for receipt in run.records(session, "receipt").filter(|receipt| receipt["kind"] == "margin_call") {
            ensure!(2 * amount::read(&receipt["equity"]) < amount::read(&receipt["needed"]), "{receipt} is not due");
        }
        let is_sold = run.records(session, "order").any(|order| order["reason"] == "margin_call");
        ensure!(!is_sold || (0..=session).any(is_called), "d{session} has a margin call's order without its receipt");
    }
    Ok(())
}
