//! Which days trade, and from when to when.

use jiff::ToSpan;
use serde::{Deserialize, Serialize};

use super::{Date, Duration, Event, EventKind, Quantity, TimeOfDay, Timestamp, Zone, nyse};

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

/// One market day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SessionHours {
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

impl Calendar {
    /// Whether each day opens as the one before closes.
    pub(crate) fn is_continuous(self) -> bool {
        self == Self::Crypto
    }

    /// The first and last times of day at which anything trades, where that is known.
    pub(crate) fn extended_hours(self) -> Option<(TimeOfDay, TimeOfDay)> {
        (self == Self::Nyse).then_some((TimeOfDay::at(4, 0), TimeOfDay::at(20, 0)))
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

    /// The day that an event is in, or else the next one.
    pub(crate) fn session_from(self, event: &Event) -> Option<SessionHours> {
        let day_before = self.zone().date(event.time - Duration::DAY).yesterday().ok()?;
        let mut sessions = self.days_after(day_before).map(|day| self.hours(day));
        sessions.find(|hours| self.placing(event, hours) != Placing::After)
    }

    pub(crate) fn zone(self) -> Zone {
        match self {
            Self::Nyse => Zone::new_york(),
            Self::Crypto => Zone::UTC,
        }
    }

    /// The open and close of a full day.
    pub(crate) fn regular_hours(self) -> (TimeOfDay, TimeOfDay) {
        match self {
            Self::Nyse => (TimeOfDay::at(9, 30), TimeOfDay::at(16, 0)),
            Self::Crypto => (TimeOfDay::MIDNIGHT, TimeOfDay::at(24, 0)),
        }
    }

    pub(crate) fn session_length(self) -> Duration {
        let (open, close) = self.regular_hours();
        Duration::seconds((close.seconds - open.seconds).into())
    }

    /// The smallest quantity of a share or coin.
    pub(crate) fn lot(self) -> Quantity {
        match self {
            Self::Nyse => Quantity::whole(1),
            Self::Crypto => Quantity(10),
        }
    }

    pub(crate) fn trades_on(self, date: Date) -> bool {
        self == Self::Crypto || nyse::trades_on(date)
    }

    /// Whether the holidays of that date's year are known.
    pub(crate) fn knows(self, date: Date) -> bool {
        self == Self::Crypto || date.year() >= nyse::FIRST_KNOWN_YEAR
    }

    /// The day's hours; a closed day has those of a full one.
    pub(crate) fn hours(self, date: Date) -> SessionHours {
        let (open, mut close) = self.regular_hours();
        if self == Self::Nyse && nyse::closes_early(date) {
            close = nyse::EARLY_CLOSE;
        }
        let zone = self.zone();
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
