//! Which days trade, and from when to when.

use jiff::ToSpan;

use serde::{Deserialize, Serialize};

use super::{Date, Duration, Event, EventKind, Terms, TimeOfDay, Timestamp, Zone, nyse};

/// The market days that a document trades on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Calendar {
    /// 09:30 to 16:00 in New York, with the exchange's holidays and early closes.
    #[default]
    Nyse,
    /// Every UTC day, whole.
    Crypto,
}

/// One market day or, on a tape of longer bars, the week or month that starts on `date`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionHours {
    #[serde(with = "super::as_text")]
    pub date: Date,
    pub open: Timestamp,
    pub close: Timestamp,
}

/// Where an event lies against a market day.
#[derive(Clone, Copy, PartialEq)]
pub enum Placing {
    Before,
    Inside,
    After,
}

/// All that sets one calendar apart from another.
pub(crate) struct CalendarRow {
    pub name: &'static str,
    zone: fn() -> Zone,
    /// Those of a full day.
    hours: (TimeOfDay, TimeOfDay),
    /// The first and last times of day at which anything trades, where that is known.
    extended_hours: Option<(TimeOfDay, TimeOfDay)>,
    trades_on: fn(Date) -> bool,
    early_close: fn(Date) -> Option<TimeOfDay>,
    /// The first year whose holidays are known.
    first_year: i16,
    pub sessions_per_year: u32,
    /// Those of a symbol that has none of its own.
    pub terms: Terms,
}

const NYSE: CalendarRow = CalendarRow {
    name: "NYSE",
    zone: Zone::new_york,
    hours: (TimeOfDay::at(9, 30), TimeOfDay::at(16, 0)),
    extended_hours: Some((TimeOfDay::at(4, 0), TimeOfDay::at(20, 0))),
    trades_on: nyse::trades_on,
    early_close: |date| nyse::closes_early(date).then_some(nyse::EARLY_CLOSE),
    first_year: nyse::FIRST_KNOWN_YEAR,
    sessions_per_year: 252,
    terms: Terms::US_SHARE,
};

const CRYPTO: CalendarRow = CalendarRow {
    name: "crypto",
    zone: || Zone::UTC,
    hours: (TimeOfDay::MIDNIGHT, TimeOfDay::at(24, 0)),
    extended_hours: None,
    trades_on: |_| true,
    early_close: |_| None,
    first_year: i16::MIN,
    sessions_per_year: 365,
    terms: Terms::COIN,
};

impl Calendar {
    #[inline(always)]
    pub(crate) fn row(self) -> &'static CalendarRow {
        [&NYSE, &CRYPTO][self as usize]
    }

    /// Whether each day opens as the one before closes.
    #[inline(always)]
    pub(crate) fn is_continuous(self) -> bool {
        self.session_length() == Duration::DAY
    }

    pub(crate) fn extended_hours(self) -> Option<(TimeOfDay, TimeOfDay)> {
        self.row().extended_hours
    }

    /// A bar belongs to the day that it overlaps or, where days run on, to the one in which it ends.
    #[inline]
    pub(crate) fn placing(self, event: &Event, hours: &SessionHours) -> Placing {
        let (is_before, is_after) = match (&event.kind, self.is_continuous()) {
            (EventKind::Bar(bar), false) => {
                (event.time <= hours.open, event.time > hours.close && bar.start >= hours.close)
            }
            (EventKind::Bar(_), true) => (event.time <= hours.open, event.time > hours.close),
            (_, false) => (event.time < hours.open, event.time > hours.close),
            (_, true) => (event.time < hours.open, event.time >= hours.close),
        };
        match (is_before, is_after) {
            (true, _) => Placing::Before,
            (_, true) => Placing::After,
            _ => Placing::Inside,
        }
    }

    /// The Session that an event is in, or else the next one.
    pub(crate) fn session_from(self, event: &Event) -> Option<SessionHours> {
        if let Some(interval) = event.long_interval() {
            return Some(self.session_around(self.zone().date(event.time - Duration::NANOSECOND), interval));
        }
        let day_before = self.zone().date(event.time - Duration::DAY).yesterday().ok()?;
        let mut sessions = self.days_after(day_before).map(|day| self.hours(day));
        sessions.find(|hours| self.placing(event, hours) != Placing::After)
    }

    pub(crate) fn zone(self) -> Zone {
        (self.row().zone)()
    }

    /// The open and close of a full day.
    pub(crate) fn regular_hours(self) -> (TimeOfDay, TimeOfDay) {
        self.row().hours
    }

    pub(crate) fn session_length(self) -> Duration {
        let (open, close) = self.regular_hours();
        Duration::seconds((close.seconds - open.seconds).into())
    }

    pub(crate) fn trades_on(self, date: Date) -> bool {
        (self.row().trades_on)(date)
    }

    /// Whether the holidays of that date's year are known.
    pub(crate) fn knows(self, date: Date) -> bool {
        date.year() >= self.row().first_year
    }

    /// The day's hours; a closed day has those of a full one.
    pub(crate) fn hours(self, date: Date) -> SessionHours {
        let ((open, close), zone) = (self.regular_hours(), self.zone());
        let close = (self.row().early_close)(date).unwrap_or(close);
        SessionHours { date, open: zone.instant(date, open), close: zone.instant(date, close) }
    }

    /// When a clock in `zone`, or else in the calendar's, reads `time` on a session's day.
    pub(crate) fn instant(self, hours: &SessionHours, time: TimeOfDay, zone: Option<&Zone>) -> Timestamp {
        let own = self.zone();
        let Some(zone) = zone.filter(|zone| **zone != own) else { return own.instant(hours.date, time) };
        let midnight = own.instant(hours.date, TimeOfDay::MIDNIGHT);
        let instants = zone.date(midnight).series(1.day()).map(|day| zone.instant(day, time));
        instants.take(2).find(|instant| *instant >= midnight).unwrap_or(Timestamp::NEVER)
    }

    /// The last session on or before an option's written expiry, which before 2015 was often a Saturday.
    pub(crate) fn expiry_session(self, written: Date) -> SessionHours {
        self.hours(written.series(-1.day()).find(|day| self.trades_on(*day)).unwrap_or(written))
    }

    /// The trading days after `date`, in order.
    pub(crate) fn days_after(self, date: Date) -> impl Iterator<Item = Date> {
        std::iter::successors(Some(date), |day| day.tomorrow().ok()).skip(1).filter(move |day| self.trades_on(*day))
    }
}
