//! Which session an event belongs to, and the order of the events in a tick.

use crate::market::{Calendar, Date, Duration, Event, EventKind, SessionHours};
use crate::series::Market;

#[derive(Clone, Copy, PartialEq)]
pub enum Placing {
    Before,
    Inside,
    After,
}

/// A bar belongs to the NYSE session that it overlaps, and to the crypto day in which it ends.
pub fn placing(event: &Event, hours: &SessionHours, calendar: Calendar) -> Placing {
    let (is_before, is_after) = match (&event.kind, calendar) {
        (EventKind::Bar(bar), Calendar::Nyse) => (event.time <= hours.open, bar.start >= hours.close),
        (EventKind::Bar(_), Calendar::Crypto) => (event.time <= hours.open, event.time > hours.close),
        (_, Calendar::Nyse) => (event.time < hours.open, event.time > hours.close),
        (_, Calendar::Crypto) => (event.time < hours.open, event.time >= hours.close),
    };
    match (is_before, is_after) {
        (true, _) => Placing::Before,
        (_, true) => Placing::After,
        _ => Placing::Inside,
    }
}

/// The session that an event is in, or else the next one.
pub fn session_from(event: &Event, calendar: Calendar) -> Option<SessionHours> {
    let day_before = calendar.zone().date(event.time - Duration::DAY).yesterday().ok()?;
    let mut sessions = calendar.days_after(day_before).map(|day| calendar.hours(day));
    sessions.find(|hours| placing(event, hours, calendar) != Placing::After)
}

/// The trading days between two Sessions.
pub fn missing_days(last: Option<Date>, next: Date, calendar: Calendar) -> impl Iterator<Item = Date> {
    let days = last.into_iter().flat_map(move |day| calendar.days_after(day));
    days.take_while(move |day| *day < next).filter(move |day| calendar.knows(*day))
}

/// Orders a tick by symbol, then as bars, a quote and trades, so that the order of files changes
/// nothing. Of a symbol's quotes only the last stays.
pub fn normalise(tick: &mut Vec<Event>, market: &Market) {
    let rank = |event: &Event| match event.kind {
        EventKind::Bar(bar) => (0, event.time - bar.start),
        EventKind::Quote(_) => (1, Duration::ZERO),
        EventKind::Trade(_) => (2, Duration::ZERO),
        EventKind::Regime(_) | EventKind::Clock => (3, Duration::ZERO),
    };
    tick.sort_by(|a, b| market.order(a.symbol, b.symbol).then_with(|| rank(a).cmp(&rank(b))));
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
