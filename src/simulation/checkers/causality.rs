//! Every fill has an order or a level behind it, and comes of an event that is later than that.

use super::{Run, Verdict, ensure};
use crate::simulation::amount::Amount;
use crate::simulation::calendar::{DAY, Time};
use crate::simulation::ledger::{Deal, Limit, Order};
use crate::simulation::market::{Offer, Place};

pub fn check(run: &Run) -> Verdict {
    for deal in &run.ledger.deals {
        if deal.reason == "expiry" {
            let hours = run.market.sessions[deal.session].hours;
            let expires = |symbol| run.market.contract(symbol).is_some_and(|contract| contract.expiry == hours.date);
            ensure!(
                deal.time == hours.close && deal.fills.iter().all(|fill| expires(&fill.symbol)),
                "{deal} is not due"
            );
            continue;
        }
        if let Some(order) = deal.order.as_ref().filter(|_| deal.is_entry()) {
            let mut legs = order.legs.iter().zip(&deal.fills);
            let is_ordered = legs.all(|((symbol, qty), fill)| *symbol == fill.symbol && qty / fill.qty >= 1);
            ensure!(is_ordered && order.legs.len() == deal.fills.len(), "{deal} is not what was ordered");
        }
        ensure!(deal.is_entry() || deal.time >= deal.before.opened, "{deal} precedes the entry");
        ensure!(!causes(run, deal).is_empty(), "{deal} has no order or level that could meet an event of that time");
    }
    Ok(())
}

/// An offer that bears a deal's time, and what stood to meet it.
pub struct Cause {
    pub offer: Offer,
    pub instruction: Instruction,
    /// Whether that had met no offer before.
    pub is_first: bool,
}

pub enum Instruction {
    Order(Limit),
    Stop(Amount),
}

/// All that could have caused a deal, whatever its price.
pub fn causes(run: &Run, deal: &Deal) -> Vec<Cause> {
    let (legs, account) = (deal.ratios(&run.market), &deal.before);
    let offers = run.market.offers(deal.session, &legs, !deal.is_entry());
    let arrivals = deal.order.as_ref().map_or(Vec::new(), |order| arrivals(run, deal, order));
    let mut causes = Vec::new();
    for (place, &offer) in offers.iter().enumerate().filter(|(_, offer)| offer.stamp() == deal.time) {
        let mut add = |instruction, is_first| causes.push(Cause { offer, instruction, is_first });
        if let Some(place_in_terms) = arrivals.iter().rposition(|(arrival, _)| arrival.meets(&offer)) {
            // The Bus does not show if an order came sooner than its time says, so either first offer will do.
            let ((soonest, limit), sent) =
                (arrivals[place_in_terms], deal.order.as_ref().unwrap().terms[place_in_terms].0);
            let is_first_for = |arrival: Arrival| offers.iter().position(|offer| arrival.meets(offer)) == Some(place);
            add(
                Instruction::Order(limit),
                is_first_for(soonest) || is_first_for(Arrival(sent + run.scenario.settings.latency)),
            );
        } else if deal.order.is_none() && deal.reason == "tp" && offer.since >= account.last_entered {
            // A target is sent afresh at each open.
            let is_first = place == 0 && account.opened <= run.market.sessions[deal.session].hours.open;
            let limits = account.targets.iter().map(|target| Limit::At(-target * account.cost().signum()));
            limits.for_each(|limit| add(Instruction::Order(limit), is_first));
        } else if deal.reason == "stop" && !deal.has_options(&run.market) {
            // A bar meets the stop that stood at its start, but in the bar of an entry that entry's stop is live.
            let time =
                if offer.place == Place::InsideBar { offer.since.max(account.last_entered) } else { offer.since };
            let stop = account.stops.iter().rfind(|stop| stop.since <= time);
            stop.into_iter().for_each(|stop| add(Instruction::Stop(stop.price), false));
        }
    }
    // With no event left before the exchange shuts, a window flattens at the last price.
    let is_last = deal.time == run.market.sessions[deal.session].hours.close
        || offers.iter().all(|offer| offer.since < deal.time);
    if is_last
        && deal.order.is_some()
        && !deal.is_entry()
        && !run.scenario.tape.is_crypto
        && run.flattenings.contains(&deal.time)
    {
        let last = run.market.standing_offer(deal.session, &legs, true, deal.time);
        causes.extend(last.map(|offer| Cause {
            offer,
            instruction: Instruction::Order(Limit::Market),
            is_first: true,
        }));
    }
    causes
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
fn arrivals(run: &Run, deal: &Deal, order: &Order) -> Vec<(Arrival, Limit)> {
    let (market, session) = (&run.market, &run.market.sessions[deal.session]);
    let mut arrivals: Vec<_> =
        order.terms.iter().map(|&(sent, limit)| (arrival(run, deal.session, sent), limit)).collect();
    let (sent, limit) = order.terms[0];
    let first = &mut arrivals[0].0;
    if order.is_owed {
        *first = Arrival::before(sent);
    }
    // A ticket that waited for the day's chain is logged once that comes. It was sent at some evaluation before.
    if deal.is_entry()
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
    let flattening = run.flattenings.iter().find(|end| **end >= deal.before.opened && !deal.is_entry());
    let flattening = flattening.map_or(Time::MAX, |end| Arrival::before(*end).0);
    if deal.reason == "flatten" {
        first.0 = flattening;
    } else if limit == Limit::Market && deal.reason != "tp" {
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
