//! Which days trade, and from when to when.

use jiff::ToSpan;
use jiff::civil::Weekday;
use serde::{Deserialize, Serialize};

use super::exchanges::Table;
use super::rows::{CalendarRow, ROWS};
use super::{Date, Duration, Event, EventKind, TimeOfDay, Timestamp, Zone};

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
    /// From 18:00 to 17:00 in New York, dated by the close.
    Futures,
    /// From 17:00 to 17:00 in New York, from Sunday to Friday.
    Forex,
    /// London.
    Xlon,
    /// Xetra.
    Xetr,
    /// Paris.
    Xpar,
    /// Amsterdam.
    Xams,
    /// Madrid.
    Xmad,
    /// Zurich.
    Xswx,
    /// Toronto.
    Xtse,
    /// Tokyo.
    Xtks,
    /// Hong Kong.
    Xhkg,
    /// Sydney.
    Xasx,
    /// Bombay.
    Xbom,
    /// São Paulo.
    Bvmf,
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

/// A day's hours on its calendar's clock. Past midnight they count on from 24:00.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Day {
    pub open: TimeOfDay,
    pub close: TimeOfDay,
    pub lunch: Option<(TimeOfDay, TimeOfDay)>,
}

impl Day {
    pub const fn new(open: (u32, u32), close: (u32, u32)) -> Self {
        Self { open: TimeOfDay::at(open.0, open.1), close: TimeOfDay::at(close.0, close.1), lunch: None }
    }
}

pub(super) fn is_weekday(date: Date) -> bool {
    !matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday)
}

impl Calendar {
    pub(crate) const ALL: [Self; 16] = {
        use Calendar::*;
        [Nyse, Crypto, Futures, Forex, Xlon, Xetr, Xpar, Xams, Xmad, Xswx, Xtse, Xtks, Xhkg, Xasx, Xbom, Bvmf]
    };

    #[inline(always)]
    pub(crate) fn row(self) -> &'static CalendarRow {
        &ROWS[self as usize]
    }

    /// Those that `on` can name.
    pub(crate) fn exchanges() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|calendar| calendar.is_exchange())
    }

    /// By its code, in any letter case.
    pub(crate) fn exchange(code: &str) -> Option<Self> {
        Self::exchanges().find(|calendar| calendar.row().code.eq_ignore_ascii_case(code))
    }

    /// The exchange that Yahoo's ending names, as `.L` does.
    pub(crate) fn by_ending(symbol: &super::Symbol) -> Option<Self> {
        let (_, ending) = symbol.as_str().rsplit_once('.')?;
        Self::exchanges().find(|calendar| calendar.row().endings.contains(&ending))
    }

    /// Whether it trades shares.
    pub(crate) fn is_exchange(self) -> bool {
        !matches!(self, Self::Crypto | Self::Futures | Self::Forex)
    }

    /// What follows the symbols of a `USING`, with its space.
    pub(crate) fn as_written(self) -> String {
        match self {
            Self::Nyse => String::new(),
            _ if self.is_exchange() => format!(" on {}", self.row().code),
            _ => format!(" {}", self.row().code),
        }
    }

    /// Whether a day opens as the one before closes, at least within a week.
    #[inline(always)]
    pub(crate) fn is_continuous(self) -> bool {
        self.session_length() == Duration::DAY
    }

    pub(crate) fn never_closes(self) -> bool {
        self.row().weekdays.0 == 0x7f
    }

    /// Whether the next Session opens as this one closes.
    #[inline]
    pub(crate) fn runs_on(self, hours: &SessionHours) -> bool {
        self.is_continuous()
            && (self.never_closes() || (!hours.interval().is_long() && hours.date.weekday() != Weekday::Friday))
    }

    pub(crate) fn opens_on_the_eve(self) -> bool {
        self.row().hours.close > TimeOfDay::END
    }

    pub(crate) fn extended_hours(self) -> Option<(TimeOfDay, TimeOfDay)> {
        self.row().extended_hours
    }

    /// A time of day as it is ordered from the open.
    pub(crate) fn on_clock(self, time: TimeOfDay) -> TimeOfDay {
        let is_past_midnight = self.opens_on_the_eve() && time < self.row().hours.open;
        TimeOfDay { seconds: time.seconds + if is_past_midnight { TimeOfDay::END.seconds } else { 0 } }
    }

    /// The date of the Session that a time at or after its open is in.
    pub(crate) fn date_at(self, time: Timestamp) -> Date {
        let (date, clock) = (self.zone().date(time), self.zone().time_of_day(time));
        if self.opens_on_the_eve() && clock >= self.row().hours.open { date.tomorrow().unwrap_or(date) } else { date }
    }

    /// A bar belongs to the day that it overlaps or, where days run on, to the one in which it ends.
    #[inline]
    pub(crate) fn placing(self, event: &Event, hours: &SessionHours) -> Placing {
        let (is_before, is_after) = match (&event.kind, self.is_continuous()) {
            (EventKind::Bar(bar), false) => {
                (event.time <= hours.open, event.time > hours.close && bar.start >= hours.close)
            }
            (EventKind::Bar(bar), true) => (
                event.time <= hours.open,
                event.time > hours.close && (bar.start >= hours.close || self.runs_on(hours)),
            ),
            (EventKind::Input(_), _) => (event.time <= hours.open, event.time > hours.close),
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
        static ZONES: [std::sync::OnceLock<Zone>; Calendar::ALL.len()] = [const { std::sync::OnceLock::new() }; _];
        ZONES[self as usize].get_or_init(|| self.row().zone.parse().expect("the zone data is bundled")).clone()
    }

    /// The open and close of a full day.
    pub(crate) fn regular_hours(self) -> (TimeOfDay, TimeOfDay) {
        (self.row().hours.open, self.row().hours.close)
    }

    /// As a window would be written.
    pub(crate) fn describe_hours(self) -> String {
        let (days, (open, close)) = (if self.never_closes() { "daily" } else { "mon-fri" }, self.regular_hours());
        let eve = if self.opens_on_the_eve() { ", from the evening before" } else { "" };
        format!("{days} {open}-{close} {}{eve}", self.zone())
    }

    #[inline(always)]
    pub(crate) fn session_length(self) -> Duration {
        let (open, close) = self.regular_hours();
        Duration::seconds((close.seconds - open.seconds).into())
    }

    /// Nothing if its year is not known; and within that, nothing if it is closed.
    fn known_day(self, date: Date) -> Option<Option<Day>> {
        match self.row().rules {
            Some((first_year, rules)) if date.year() >= first_year => Some(rules(date)),
            _ => Table::of(self).day(date),
        }
    }

    /// In a year that is not known, each weekday is a full day.
    fn day(self, date: Date) -> Option<Day> {
        self.known_day(date).unwrap_or_else(|| is_weekday(date).then_some(self.row().hours))
    }

    pub(crate) fn trades_on(self, date: Date) -> bool {
        self.day(date).is_some()
    }

    /// A holiday on which futures or currencies trade has no daily bar of its own, and counts in no week or month.
    pub(crate) fn is_business_day(self, date: Date) -> bool {
        self.trades_on(date) && !(self.row().is_thin)(date)
    }

    /// Whether the holidays of that date's year are known.
    pub(crate) fn knows(self, date: Date) -> bool {
        self.known_day(date).is_some()
    }

    /// The last year of a calendar that is a table.
    pub(crate) fn last_year(self) -> Option<i16> {
        self.row().rules.map_or_else(|| Table::of(self).last_year(), |_| None)
    }

    /// The day's hours; a closed day has those of a full one.
    pub(crate) fn hours(self, date: Date) -> SessionHours {
        let day = self.day(date).unwrap_or(self.row().hours);
        SessionHours { date, open: self.at(date, day.open), close: self.at(date, day.close) }
    }

    /// The break in which nothing trades.
    pub(crate) fn lunch(self, hours: &SessionHours) -> Option<(Timestamp, Timestamp)> {
        self.row().hours.lunch.filter(|_| !hours.interval().is_long())?;
        self.day(hours.date)?.lunch.map(|(from, to)| (self.at(hours.date, from), self.at(hours.date, to)))
    }

    fn at(self, date: Date, on_clock: TimeOfDay) -> Timestamp {
        self.zone().instant(if self.opens_on_the_eve() { date.yesterday().unwrap_or(date) } else { date }, on_clock)
    }

    /// When a clock in `zone`, or else in the calendar's, reads `time` on a session's day.
    pub(crate) fn instant(self, hours: &SessionHours, time: TimeOfDay, zone: Option<&Zone>) -> Timestamp {
        let Some(zone) = zone.filter(|zone| **zone != self.zone()) else {
            return self.at(hours.date, self.on_clock(time));
        };
        let start = if self.opens_on_the_eve() { hours.open } else { self.at(hours.date, TimeOfDay::MIDNIGHT) };
        let instants = zone.date(start).series(1.day()).map(|day| zone.instant(day, time));
        instants.take(2).find(|instant| *instant >= start).unwrap_or(Timestamp::NEVER)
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

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    fn hours(calendar: Calendar, day: Date) -> String {
        let hours = calendar.hours(day);
        let lunch = calendar.lunch(&hours).map(|(from, to)| format!(" {from} {to}")).unwrap_or_default();
        format!("{}{lunch} {}", hours.open, hours.close)
    }

    #[test]
    fn each_row_stands_at_its_calendars_place_and_has_its_years() {
        for calendar in Calendar::ALL {
            assert_eq!(Calendar::ALL[calendar as usize], calendar);
            let code = format!("{calendar:?}").replace("Nyse", "XNYS");
            assert!(calendar.row().code.eq_ignore_ascii_case(&code), "{code}");
            assert!(calendar.knows(date(2026, 6, 1)) && calendar.zone() == calendar.row().zone.parse().unwrap());
            assert_eq!(
                calendar.day(date(2025, 6, 3)).filter(|_| calendar.is_exchange()).unwrap_or(calendar.row().hours),
                calendar.row().hours,
                "{code}"
            );
        }
    }

    #[test]
    fn a_day_has_the_hours_of_its_year() {
        assert_eq!(hours(Calendar::Xlon, date(2024, 12, 24)), "2024-12-24T08:00:00Z 2024-12-24T12:30:00Z");
        assert_eq!(
            hours(Calendar::Xtks, date(2024, 11, 1)),
            "2024-11-01T00:00:00Z 2024-11-01T02:30:00Z 2024-11-01T03:30:00Z 2024-11-01T06:00:00Z"
        );
        assert!(hours(Calendar::Xtks, date(2024, 11, 5)).ends_with("06:30:00Z"));
        assert!(Calendar::Xlon.trades_on(date(2024, 7, 4)) && !Calendar::Nyse.trades_on(date(1999, 7, 5)));
        assert!(!Calendar::Nyse.knows(date(1952, 7, 4)) && Calendar::Nyse.trades_on(date(1952, 7, 4)));
    }

    #[test]
    fn a_session_that_crosses_midnight_is_dated_by_its_close_and_ordered_from_its_open() {
        // The clocks changed on that Sunday morning.
        let (futures, monday) = (Calendar::Futures, date(2024, 3, 11));
        assert_eq!(hours(futures, monday), "2024-03-10T22:00:00Z 2024-03-11T21:00:00Z");
        assert_eq!(hours(Calendar::Forex, monday), "2024-03-10T21:00:00Z 2024-03-11T21:00:00Z");
        let at =
            |hour, zone: Option<Zone>| futures.instant(&futures.hours(monday), TimeOfDay::at(hour, 0), zone.as_ref());
        let times = [at(19, None), at(9, None), at(23, Some(Zone::UTC)), at(8, Some(Zone::UTC))];
        assert_eq!(times.map(|time| time.to_string()[8..13].to_owned()), ["10T23", "11T13", "10T23", "11T08"]);
        assert_eq!(times.map(|time| futures.date_at(time)), [monday; 4]);
    }
}
