//! Every fill comes of an event that is later than its order.

use super::{Run, Verdict, ensure};
use crate::simulation::booking::Terms;
use crate::simulation::calendar::{DAY, MINUTE, Time};
use crate::simulation::ledger::Deal;
use crate::simulation::market::{Offer, Place, Purpose};

pub fn check(run: &Run) -> Verdict {
    for deal in run.ledger.deals.iter().filter(|deal| !deal.order.is_settlement()) {
        ensure!(deal.is_entry() || deal.time >= deal.before.opened, "{deal} precedes the entry");
        ensure!(!causes(run, deal).is_empty(), "{deal} has an order that could meet no event of that time");
    }
    Ok(())
}

/// An offer that bears a deal's time, and the terms on which its order met that.
pub struct Cause {
    pub offer: Offer,
    pub terms: Terms,
    /// Whether those had met no offer before.
    pub is_first: bool,
}

/// All that could have caused a deal, whatever its price.
pub fn causes(run: &Run, deal: &Deal) -> Vec<Cause> {
    let (legs, order) = (deal.ratios(&run.market), &deal.order);
    if order.last_terms() == Terms::OnClose && deal.time == run.market.sessions[deal.session].hours.close {
        return Vec::from_iter(closing_cause(run, deal));
    }
    let offers = run.market.offers(deal.session, &legs, deal.purpose());
    let stamped = offers.iter().enumerate().filter(|(_, offer)| offer.stamp() == deal.time);
    // The rest of a stop that was reached is a market order.
    let since_trigger = stamped.clone().filter(|(_, offer)| order.triggered.is_some_and(|time| time <= offer.tick));
    let mut causes =
        Vec::from_iter(since_trigger.map(|(_, &offer)| Cause { offer, terms: Terms::Market, is_first: false }));
    let stamped = stamped.filter(|(_, offer)| order.triggered.is_none_or(|time| time == offer.tick));
    let arrivals = arrivals(run, deal);
    for (index, &offer) in stamped {
        let step = arrivals.iter().rposition(|arrival| arrival.meets(&offer));
        // A pegged target's new price travels as any amendment does.
        if order.is_standing && (step.is_none_or(|step| step == 0) || matches!(order.last_terms(), Terms::Stop(_))) {
            causes.extend(standing_cause(run, deal, offer, index == 0));
            continue;
        }
        let Some(step) = step else { continue };
        // The Bus does not show if an order came sooner than its time says, so either first offer will do.
        let is_first_for = |arrival: Arrival| offers.iter().position(|offer| arrival.meets(offer)) == Some(index);
        let (sent, terms) = order.terms[step];
        let latest = Arrival(sent + run.scenario.settings.latency);
        let is_first = [arrivals[step], arrival(run, deal.session, sent), latest].into_iter().any(is_first_for);
        // An entry that waited for an exit may have arrived at any time in between.
        let may_be_first = order.released.is_some() && !offers[..index].iter().any(|offer| latest.meets(offer));
        causes.push(Cause { offer, terms, is_first: is_first || may_be_first });
    }
    // With no event left before the exchange shuts, a window flattens at the last price.
    let is_last = deal.time == run.market.sessions[deal.session].hours.close
        || offers.iter().all(|offer| offer.since < deal.time);
    if is_last
        && order.is_at_the_market()
        && !order.may_open()
        && !run.scenario.tape.is_crypto()
        && run.flattenings.contains(&deal.time)
    {
        let last = run.market.standing_offer(deal.session, &legs, Purpose::Close, deal.time);
        causes.extend(last.map(|offer| Cause { offer, terms: Terms::Market, is_first: true }));
    }
    causes
}

/// An order that was in time for the close takes the Session's last price.
fn closing_cause(run: &Run, deal: &Deal) -> Option<Cause> {
    let (fill, close) = (&deal.fills[0], deal.time);
    let last = run.market.last_print(deal.session, &fill.symbol, close).filter(|last| last.session == deal.session)?;
    let (price, place) = (last.close * fill.qty.signum(), Place::QuoteOrTrade);
    let offer = Offer {
        place,
        since: close,
        tick: close,
        price,
        slipped: run.market.slipped(price),
        best: price,
        worst: price,
    };
    (arrivals(run, deal)[0].0 + 10 * MINUTE <= close).then_some(Cause { offer, terms: Terms::Market, is_first: true })
}

/// Stops and targets are at the market already, and have no latency.
fn standing_cause(run: &Run, deal: &Deal, offer: Offer, opens_session: bool) -> Option<Cause> {
    let account = &deal.before;
    match deal.order.terms[0].1 {
        // A stop on options sends an order of its own.
        Terms::Stop(_) if deal.has_options(&run.market) => None,
        Terms::Stop(_) => {
            // A bar meets the stop that stood at its start, but in the bar of an entry that entry's stop is live.
            let time =
                if offer.place == Place::InsideBar { offer.since.max(account.last_entered) } else { offer.since };
            let stop = account.stops.iter().rfind(|stop| stop.since <= time)?;
            Some(Cause { offer, terms: Terms::Stop(stop.pays), is_first: false })
        }
        Terms::Market => None,
        terms => {
            // A target counts as new at each open.
            let is_new = opens_session && account.opened <= run.market.sessions[deal.session].hours.open;
            // So does one that the entry has passed already.
            let (qty, cost) = account.legs[&deal.fills[0].symbol];
            let is_passed = matches!(terms, Terms::Limit(pays) if account.legs.len() == 1
                && run.market.worth(&deal.fills[0].symbol, qty.abs(), pays) >= -cost);
            let is_first = is_new || is_passed;
            (offer.since >= account.last_entered).then_some(Cause { offer, terms, is_first })
        }
    }
}

/// An order meets a bar that starts at this time or later, and a quote or trade that is later.
#[derive(Clone, Copy)]
struct Arrival(Time);

impl Arrival {
    /// In time for a quote or trade at that very time.
    fn before(time: Time) -> Self {
        Self(time - 1)
    }

    fn meets(self, offer: &Offer) -> bool {
        if offer.place == Place::QuoteOrTrade { offer.since > self.0 } else { offer.since >= self.0 }
    }
}

/// When an order and each of its amendments reach the market.
fn arrivals(run: &Run, deal: &Deal) -> Vec<Arrival> {
    let (market, session, order) = (&run.market, &run.market.sessions[deal.session], &deal.order);
    let mut arrivals: Vec<_> = order.terms.iter().map(|(sent, _)| arrival(run, deal.session, *sent)).collect();
    let ((sent, terms), first) = (order.terms[0], &mut arrivals[0]);
    if order.is_owed {
        *first = Arrival::before(sent);
    }
    // An entry that waited for an exit is logged once that has filled, and meets the same event.
    if let Some(exit) = order.released.filter(|_| order.may_open()) {
        first.0 = first.0.min(Arrival::before(exit).0);
    }
    // A ticket that waited for the day's chain is logged once that comes. It was sent at some evaluation before.
    if order.may_open()
        && deal.has_options(market)
        && session.first_tick(|name| market.contract(name).is_some()) == Some(sent)
    {
        let earliest = if follows_closing_tick(run, deal.session) {
            Some(session.hours.open)
        } else {
            session.first_tick(|_| true)
        };
        *first = arrival(run, deal.session, earliest.unwrap());
    }
    // A window's end is known beforehand, so its order stands from then on, though it is logged at the next tick.
    let flattening = run.flattenings.iter().find(|end| **end >= deal.before.opened && !order.may_open());
    let flattening = flattening.map_or(Time::MAX, |end| Arrival::before(*end).0);
    if order.reason == "flatten" {
        first.0 = flattening;
    } else if terms == Terms::Market && order.reason != "tp" {
        first.0 = first.0.min(flattening);
    }
    arrivals
}

fn arrival(run: &Run, session: usize, sent: Time) -> Arrival {
    let (sessions, latency) = (&run.market.sessions, run.scenario.settings.latency);
    // A closing tick is evaluated at the next open, before the first event.
    match sent == sessions[session].hours.open && follows_closing_tick(run, session) {
        true if run.scenario.tape.bar == DAY => Arrival(sessions[session - 1].hours.close + latency),
        true if latency == 0 => Arrival::before(sent),
        _ => Arrival(sent + latency),
    }
}

fn follows_closing_tick(run: &Run, session: usize) -> bool {
    session > 0 && run.market.sessions[session - 1].has_closing_tick()
}
