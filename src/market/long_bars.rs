//! On a tape of weekly or monthly bars each bar is one Session, from its first day's open to its last day's close.

use jiff::ToSpan;

use super::{Calendar, CalendarWord, Date, Duration, Interval, SessionHours};

impl SessionHours {
    /// A day, a week or a month. A week with only one trading day counts as a day.
    #[inline]
    pub fn interval(&self) -> Interval {
        match self.close - self.open {
            length if length <= Duration::DAY => Interval::Day,
            length if length <= Interval::Week.length() => Interval::Week,
            _ => Interval::Month,
        }
    }

    /// The day of its close.
    pub fn last_day(&self, calendar: Calendar) -> Date {
        if self.interval().is_long() { calendar.zone().date(self.close - Duration::NANOSECOND) } else { self.date }
    }

    /// How many Sessions as long as this one it takes to fill so many trading days.
    #[inline]
    pub fn sessions_in(&self, days: u32) -> u32 {
        match self.interval() {
            Interval::Week => days.div_ceil(5),
            Interval::Month => days.div_ceil(21),
            _ => days,
        }
    }
}

impl Calendar {
    /// The Session of the week from Monday, or the month, that holds a day; for shorter bars, that of the day.
    pub(crate) fn session_around(self, day: Date, interval: Interval) -> SessionHours {
        let (first, count) = match interval {
            Interval::Week => (day.saturating_sub(day.weekday().to_monday_zero_offset().days()), 7),
            Interval::Month => (day.first_of_month(), day.days_in_month() as usize),
            _ => return self.hours(day),
        };
        let days = Vec::from_iter(first.series(1.day()).take(count).filter(|day| self.trades_on(*day)));
        let [first, last] = [days.first(), days.last()].map(|end| self.hours(*end.unwrap_or(&day)));
        SessionHours { close: last.close, ..first }
    }

    /// The next one that is as long.
    pub(crate) fn session_after(self, hours: &SessionHours) -> Option<SessionHours> {
        Some(self.session_around(self.days_after(hours.last_day(self)).next()?, hours.interval()))
    }

    /// The day on which that one closes.
    pub(crate) fn next_last_day(self, hours: &SessionHours) -> Option<Date> {
        match hours.interval().is_long() {
            true => Some(self.session_after(hours)?.last_day(self)),
            false => self.days_after(hours.date).next(),
        }
    }

    pub(crate) fn sessions_per_year(self, interval: Interval) -> u32 {
        match interval {
            Interval::Week => 52,
            Interval::Month => 12,
            _ => self.row().sessions_per_year,
        }
    }
}

impl CalendarWord {
    /// As `on`, for the Session of that length which holds the day. A week belongs to the month in which it closes.
    pub fn in_session(self, day: Date, interval: Interval, calendar: Calendar) -> u32 {
        if !interval.is_long() {
            return self.on(day, calendar);
        }
        let hours = calendar.session_around(day, interval);
        let last_day = hours.last_day(calendar);
        match self {
            Self::MonthStart => (hours.date.month() != last_day.month() || self.on(hours.date, calendar) == 1).into(),
            Self::MonthEnd => {
                calendar.next_last_day(&hours).is_some_and(|next| next.month() != last_day.month()).into()
            }
            Self::WeekStart => 1,
            _ => self.on(last_day, calendar),
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_session_runs_from_its_first_open_to_its_last_close() {
        let ends = |calendar: Calendar, day, interval| {
            let hours = calendar.session_around(day, interval);
            assert_eq!(hours.interval(), interval);
            format!("{} {}", hours.open, hours.close)
        };
        // Labor Day, and Good Friday.
        assert_eq!(ends(Calendar::Nyse, date(2024, 9, 2), Interval::Week), "2024-09-03T13:30:00Z 2024-09-06T20:00:00Z");
        assert_eq!(
            ends(Calendar::Nyse, date(2024, 3, 31), Interval::Month),
            "2024-03-01T14:30:00Z 2024-03-28T20:00:00Z"
        );
        assert_eq!(
            ends(Calendar::Crypto, date(2024, 9, 8), Interval::Week),
            "2024-09-02T00:00:00Z 2024-09-09T00:00:00Z"
        );
    }

    #[test]
    fn each_month_has_one_first_week_and_one_last() {
        for calendar in [Calendar::Nyse, Calendar::Crypto] {
            let mondays = || date(2018, 1, 1).series(7.days()).take_while(|day| day.year() < 2024);
            let count =
                |word: CalendarWord| mondays().map(|day| word.in_session(day, Interval::Week, calendar)).sum::<u32>();
            assert_eq!([CalendarWord::MonthStart, CalendarWord::MonthEnd].map(count), [72, 72]);
        }
    }
}
