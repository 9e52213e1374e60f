//! The stretches of the week in which a trigger can act, on the calendar's clock.

use indexmap::IndexMap;
use jiff::ToSpan;

use super::refute::Cause;
use super::terms::Interval;
use crate::check::expression::time::SAMPLE_WEEKS;
use crate::check::typed::Clock;
use crate::market::{BILLION, Calendar, Duration, SessionHours, TimeOfDay, Timestamp, Window};

/// More different stretches than this are not told apart.
const MAX_STRETCHES: usize = 32;

#[derive(Clone, Copy)]
pub struct Stretch {
    /// Bit 0 is Monday.
    pub days: (u8, Cause),
    pub first: (i128, Cause),
    pub last: (i128, Cause),
    /// What `time_left` counts down to, if that is known.
    pub end: Option<i128>,
    pub close: i128,
    pub longest_armed: i128,
}

impl Stretch {
    pub fn session(calendar: Calendar, has_windows: bool) -> Self {
        let (open, close) = calendar.regular_hours();
        let close = seconds(close);
        Self {
            days: (calendar.row().weekdays.0, Cause::Hours),
            first: (seconds(open), Cause::Hours),
            last: (close, Cause::Hours),
            end: (!has_windows).then_some(close),
            close,
            longest_armed: Interval::ALL.high,
        }
    }

    /// Each part of a full session that a window covers in some season.
    pub fn of_windows(calendar: Calendar, windows: &[Window]) -> Option<Vec<Self>> {
        let session = Self::session(calendar, true);
        let seasons = if windows.first()?.zone == calendar.zone() { &SAMPLE_WEEKS[..1] } else { &SAMPLE_WEEKS };
        let mut days_of = IndexMap::<_, u8>::new();
        for day in seasons
            .iter()
            .flat_map(|sunday| sunday.series(1.day()).take(7))
            .filter(|day| calendar.row().weekdays.contains(day.weekday()))
        {
            let hours = calendar.hours(day);
            for span in windows.iter().flat_map(|window| window.spans(hours.open, hours.close)) {
                let edges = [span.start, span.end].map(|edge| on_the_clock(edge, &hours, calendar));
                *days_of.entry(edges).or_default() |= 1 << day.weekday().to_monday_zero_offset();
            }
        }
        let stretch = |([start, end], days): ([i128; 2], u8)| Self {
            days: if days == session.days.0 { session.days } else { (days, Cause::Window) },
            first: if start > session.first.0 { (start, Cause::Window) } else { session.first },
            end: Some(end.min(session.close)),
            ..session.until(end - 1, Cause::Window)
        };
        (1..=MAX_STRETCHES).contains(&days_of.len()).then(|| days_of.into_iter().map(stretch).collect())
    }

    pub fn until(self, last: i128, cause: Cause) -> Self {
        if last < self.last.0 { Self { last: (last, cause), ..self } } else { self }
    }

    pub fn closing_at(self, close: i128) -> Self {
        Self { close, end: self.end.map(|end| end.min(close)), ..self.until(close, Cause::Hours) }
    }
}

/// The earliest and the latest that a time can be, as summer time moves its zone against the calendar's.
pub fn clock_range(clock: &Clock, calendar: Calendar) -> Interval {
    let Some(zone) = clock.zone.as_ref().filter(|zone| **zone != calendar.zone()) else {
        return Interval::only(seconds(calendar.on_clock(clock.time)));
    };
    let mut times = SAMPLE_WEEKS.map(|sunday| {
        let hours = calendar.hours(sunday + 3.days());
        on_the_clock(calendar.instant(&hours, clock.time, Some(zone)), &hours, calendar)
    });
    times.sort_unstable();
    Interval { low: times[0], high: times[times.len() - 1] }
}

fn on_the_clock(instant: Timestamp, hours: &SessionHours, calendar: Calendar) -> i128 {
    seconds(calendar.regular_hours().0) + length(instant - hours.open)
}

pub fn seconds(time: TimeOfDay) -> i128 {
    2 * i128::from(time.seconds) * i128::from(BILLION)
}

pub fn length(duration: Duration) -> i128 {
    2 * i128::from(duration.0)
}
