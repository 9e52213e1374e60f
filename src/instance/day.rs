//! The days between Sessions, and the order of the events in a tick.

use crate::market::{Calendar, Date, Duration, Event, EventKind, SessionHours};
use crate::series::Market;

/// The first days of the Sessions that the calendar has between two.
pub fn missing_days(last: Option<SessionHours>, next: SessionHours, calendar: Calendar) -> impl Iterator<Item = Date> {
    let days = last.into_iter().flat_map(move |last| calendar.days_after(last.last_day(calendar)));
    let is_a_first =
        move |day: &Date| !next.interval().is_long() || calendar.session_around(*day, next.interval()).date == *day;
    days.take_while(move |day| *day < next.date)
        .filter(move |day| calendar.knows(*day) && calendar.is_business_day(*day))
        .filter(is_a_first)
}

/// Orders a tick by symbol, then as bars, a quote and trades, so that the order of files changes
/// nothing. Of a symbol's quotes only the last stays.
pub fn normalise(tick: &mut Vec<Event>, market: &Market) {
    let rank = |event: &Event| match event.kind {
        EventKind::Bar(bar) => (0, event.time - bar.start),
        EventKind::Quote(_) => (1, Duration::ZERO),
        EventKind::Trade(_) => (2, Duration::ZERO),
        EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => (3, Duration::ZERO),
    };
    let order = |a: &Event, b: &Event| market.order(a.symbol, b.symbol).then_with(|| rank(a).cmp(&rank(b)));
    // A stable sort takes half as much memory again, even with nothing to move.
    if !tick.is_sorted_by(|a, b| order(a, b).is_le()) {
        tick.sort_by(order);
    }
    tick.dedup_by(|later, kept| {
        let replaces = later.symbol == kept.symbol
            && matches!(
                (later.kind, kept.kind),
                (EventKind::Quote(_), EventKind::Quote(_)) | (EventKind::Clock, EventKind::Clock)
            );
        if replaces {
            *kept = *later;
        }
        replaces
    });
}
