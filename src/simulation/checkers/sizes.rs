//! No event fills more than its share of what it showed, however many orders meet it.

use std::collections::BTreeMap;

use super::{Run, Verdict, ensure};
use crate::simulation::amount::{self, Amount};
use crate::simulation::booking::{Booking, Fill, Order, Terms};
use crate::simulation::calendar::{DAY, Time, write_time};
use crate::simulation::generate::Event;
use crate::simulation::orders;

pub fn check(run: &Run) -> Verdict {
    let (settings, bookings) = (&run.scenario.settings, orders::bookings(&run.buses, &run.market, |_, _, _| Ok(())));
    let Some(share) = settings.participation.filter(|_| !settings.fills_at_last_price) else { return Ok(()) };
    let mut taken = BTreeMap::<_, Amount>::new();
    for booking in bookings.iter().flatten() {
        let Booking::Fills { session, time, order, fills } = booking else { continue };
        for fill in fills.iter().filter(|_| !order.is_settlement() && !is_off_the_tape(run, *session, *time, order)) {
            let Some(pools) = pools(run, *session, *time, order, fill) else { continue };
            // The Bus does not say which event of its time a fill took, so the earliest that has room is charged.
            let (mut left, mut largest) = (fill.qty.abs(), 0);
            for (place, size) in pools {
                let (size, taken) =
                    (amount::times(size, share), taken.entry((session, &fill.symbol, place)).or_default());
                let part = left.min(size - *taken);
                (left, *taken, largest) = (left - part, *taken + part, largest.max(size));
            }
            let (plan, qty, symbol) = (&order.plan, amount::write(fill.qty), &fill.symbol);
            let is_within = left == 0 && fill.qty.abs() <= largest;
            ensure!(
                is_within,
                "{plan}'s {qty} {symbol} at {}Z is more than was left of what showed",
                write_time(*time)
            );
        }
    }
    Ok(())
}

/// No event shows the closing auction, which fills what is sent to it and what a window could not close before.
fn is_off_the_tape(run: &Run, session: usize, time: Time, order: &Order) -> bool {
    let day = &run.market.sessions[session];
    let mut events = order.legs.iter().filter_map(|(symbol, _)| day.events.get(&**symbol)).flatten();
    let is_last = !order.may_open() && order.is_at_the_market() && events.all(|(at, _)| *at <= time);
    let is_bounded = run.scenario.tape.bar == DAY && order.legs.iter().all(|leg| run.market.contract(&leg.0).is_none());
    !is_bounded && (order.last_terms() == Terms::OnClose || is_last)
}

/// The events that a leg may have taken, each as its place and side, with its size. Empty if one of them caps nothing.
fn pools(run: &Run, session: usize, time: Time, order: &Order, fill: &Fill) -> Option<Vec<((usize, usize), Amount)>> {
    let (market, symbol, side) = (&run.market, &*fill.symbol, usize::from(fill.qty < 0));
    let (events, sizes) = (market.sessions[session].events.get(symbol)?, &market.sessions[session].sizes[symbol]);
    let past = events.partition_point(|(at, _)| *at <= time);
    if order.legs.iter().any(|(symbol, _)| market.contract(symbol).is_some()) {
        let quote = events[..past].iter().rposition(|(_, event)| event.kind() == "quote")?;
        let is_live = time - events[quote].0 <= run.scenario.settings.stale_after;
        let has_side = market.quote(session, symbol, time, DAY)?[1 - side].is_some();
        return (is_live && has_side && sizes[quote][side] > 0).then(|| vec![((quote, side), sizes[quote][side])]);
    }
    let mut pools = Vec::new();
    for index in events.partition_point(|(at, _)| *at < time)..events.len() {
        let ((at, event), size) = (events[index], sizes[index][side]);
        match event {
            Event::Bar { start, .. } if at == time || start == time => {
                (size > 0 || has_shown_volume(run, symbol, at)).then(|| pools.push(((index, 0), size)))?
            }
            Event::Bar { .. } => break,
            _ if at > time + run.scenario.tape.bar => break,
            _ if at > time => {}
            _ if size == 0 => return None,
            Event::Quote { .. } => pools.push(((index, side), size)),
            Event::Trade { .. } => pools.push(((index, 0), size)),
        }
    }
    Some(pools)
}

fn has_shown_volume(run: &Run, symbol: &str, before: Time) -> bool {
    let days =
        run.market.sessions.iter().filter_map(|day| Some(day.events.get(symbol)?.iter().zip(&day.sizes[symbol])));
    days.flatten().any(|((at, event), sizes)| *at < before && event.kind() == "bar" && sizes[0] > 0)
}
