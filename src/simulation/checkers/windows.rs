//! Nothing trades outside the calendar's hours, nothing opens outside a window or after its `ttl`, and a window that
//! flattens does so at its first chance.

use super::{Run, Verdict, ensure};
use crate::simulation::calendar::{Time, read_time, write_date, write_time};
use crate::simulation::ledger::{Deal, text};
use crate::simulation::market::Place;
use crate::simulation::orders::Terms;

pub fn check(run: &Run) -> Verdict {
    for (session, day) in run.scenario.tape.days.iter().enumerate() {
        let (head, hours) = (run.record(session, "session"), day.hours);
        let stated = (text(&head["date"]), read_time(&head["open"]), read_time(&head["close"]));
        ensure!(stated == (&write_date(hours.date), hours.open, hours.close), "d{session} has the wrong day or hours");
        let orders =
            run.records(session, "order").filter(|order| order["reason"] == "entry" || order["reason"] == "reload");
        for order in orders {
            let (plan, time) = (text(&order["plan"]).split('@').next().unwrap(), read_time(&order["time"]));
            ensure!(end_of_right(run, session, plan, time).is_some(), "{order} is sent when its plan may not open");
        }
    }
    for deal in &run.ledger.deals {
        let hours = run.market.sessions[deal.session].hours;
        ensure!((hours.open..=hours.close).contains(&deal.time), "{deal} is outside its Session");
        if deal.is_entry() {
            let end = end_of_right(run, deal.session, &deal.order.plan, deal.order.terms[0].0).unwrap_or(Time::MIN);
            let is_in_time = deal.time < end || (deal.time == end && is_inside_a_bar(run, deal));
            ensure!(is_in_time, "{deal} comes after its window or `ttl` has ended");
        }
    }
    for trip in &run.ledger.trips {
        let Some(&end) = run.flattenings.iter().find(|end| **end > trip.opened) else { continue };
        let late = run.offers_passed_over(trip).into_iter().find(|offer| offer.since >= end);
        ensure!(late.is_none(), "{} still holds after its window flattened at {}Z", trip.plan, write_time(end));
    }
    Ok(())
}

/// When the right to open that a plan has at `time` ends, if it has one.
fn end_of_right(run: &Run, session: usize, plan: &str, time: Time) -> Option<Time> {
    let (document, hours) = (&run.scenario.document, run.market.sessions[session].hours);
    let span = document.spans(hours).into_iter().find(|span| (span.start..span.end).contains(&time))?;
    Some(span.end.min(document.plan(plan).deadline(hours))).filter(|end| time < *end)
}

/// A limit that fills inside a window's last bar bears the time of that bar's end.
fn is_inside_a_bar(run: &Run, deal: &Deal) -> bool {
    let price = deal.net_price(&run.market);
    let offers = run.market.offers(deal.session, &deal.ratios(&run.market), false);
    deal.order.terms.iter().any(|(_, terms)| *terms == Terms::Limit(price))
        && offers.iter().any(|offer| offer.place == Place::InsideBar && offer.tick == deal.time && offer.best <= price)
}
