//! Nothing trades outside the calendar's hours, nothing opens outside a window or after its `ttl`, `once` or `for`,
//! and a window that flattens does so at its first chance.

use serde_json::Value;

use super::{Run, Verdict, ensure};
use crate::simulation::booking::{Order, Terms};
use crate::simulation::calendar::{DAY, Time, read_time, write_date, write_time};
use crate::simulation::ledger::{Deal, text};
use crate::simulation::market::Place;
use crate::simulation::orders::{self, Reader};

pub fn check(run: &Run) -> Verdict {
    for (session, day) in run.scenario.tape.days.iter().enumerate() {
        let (head, hours) = (run.record(session, "session"), day.hours);
        let stated = (text(&head["date"]), read_time(&head["open"]), read_time(&head["close"]));
        ensure!(stated == (&write_date(hours.date), hours.open, hours.close), "d{session} has the wrong day or hours");
    }
    let watch = |reader: &Reader, session: usize, record: &Value| {
        // The order of the record before.
        let sent = reader.working.last_key_value().map(|(_, order)| order).filter(|order| order.may_open());
        let Some(order) = sent.filter(|order| order.terms.len() == 1) else { return Ok(()) };
        ensure!(
            end_of_right(run, session, order).is_some(),
            "an order before {record} is sent when its plan may not open"
        );
        Ok(())
    };
    if run.orders.is_ok() {
        orders::bookings(&run.buses, &run.market, watch)?;
    }
    for deal in &run.ledger.deals {
        let hours = run.market.sessions[deal.session].hours;
        ensure!((hours.open..=hours.close).contains(&deal.time), "{deal} is outside its Session");
        if deal.order.may_open() {
            let end = end_of_right(run, deal.session, &deal.order).unwrap_or(Time::MIN);
            let is_on_close = deal.order.last_terms() == Terms::OnClose;
            let is_in_time = deal.time < end || (deal.time == end && (is_on_close || is_inside_a_bar(run, deal)));
            ensure!(is_in_time, "{deal} comes after its window or `ttl` has ended");
        }
    }
    for (index, trip) in run.ledger.trips.iter().enumerate() {
        let is_first = run.ledger.trips[..index].iter().all(|earlier| earlier.plan != trip.plan);
        ensure!(is_first || !run.scenario.document.plan(&trip.plan).is_once, "{} opens more than once", trip.plan);
        let Some(&end) = run.flattenings.iter().find(|end| **end > trip.opened) else { continue };
        let late = run.offers_passed_over(trip).into_iter().find(|offer| offer.since >= end);
        ensure!(late.is_none(), "{} still holds after its window flattened at {}Z", trip.plan, write_time(end));
    }
    Ok(())
}

/// When the right ends by which an order was sent, if it had one. An entry that waited for an exit was decided on before.
fn end_of_right(run: &Run, session: usize, order: &Order) -> Option<Time> {
    let (document, hours) = (&run.scenario.document, run.market.sessions[session].hours);
    let (plan, sent) = (document.plan(&order.plan), order.terms[0].0);
    // `ttl` and `for` leave alone what only tends a position. Daily bars are first evaluated in the second Session.
    let is_new = matches!(&*order.reason, "entry" | "reload");
    // An `ALSO` whose entry filled as the last Session ended still has its one try.
    let more = usize::from(run.scenario.tape.bar == DAY) + usize::from(order.reason == "entry" && order.is_holding);
    let is_over = plan.sessions.is_some_and(|count| session >= count + more);
    let deadline = if is_new { if is_over { Time::MIN } else { plan.deadline(hours) } } else { Time::MAX };
    let times = [sent].into_iter().chain(order.released.map(|exit| exit.min(sent - 1)));
    times
        .filter_map(|time| {
            let span = document.spans(hours).into_iter().find(|span| (span.start..span.end).contains(&time))?;
            Some(span.end.min(deadline)).filter(|end| time < *end)
        })
        .max()
}

/// A limit or a stop that fills inside a window's last bar bears the time of that bar's end.
fn is_inside_a_bar(run: &Run, deal: &Deal) -> bool {
    let price = deal.net_price(&run.market);
    let offers = run.market.offers(deal.session, &deal.ratios(&run.market), deal.purpose());
    deal.order.terms.iter().any(|(_, terms)| *terms == Terms::Limit(price) || matches!(terms, Terms::Stop(_)))
        && offers.iter().any(|offer| offer.place == Place::InsideBar && offer.tick == deal.time)
}
