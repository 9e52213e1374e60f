//! When a file's first days begin and end, which gives away a wrong zone, or bars that are stamped at their end.

use indexmap::IndexMap;

use crate::market::{Calendar, Date, Duration, TimeOfDay};
use crate::tape::clock::Clock;
use crate::tape::stamp::{Stamp, Written};

const MAX_DAYS: usize = 20;
const HALF_HOUR: Duration = Duration::minutes(30);

pub struct Days {
    calendar: Calendar,
    /// The first and last stamp of each, on the calendar's clock.
    spans: IndexMap<Date, (TimeOfDay, TimeOfDay)>,
    is_zone_assumed: bool,
    /// Nothing is left to find out.
    is_settled: bool,
}

impl Days {
    pub fn new(calendar: Calendar) -> Self {
        Self { calendar, spans: IndexMap::new(), is_zone_assumed: false, is_settled: !calendar.is_exchange() }
    }

    pub fn see(&mut self, stamp: Stamp, clock: &Clock) {
        if self.is_settled || self.spans.len() > MAX_DAYS {
            return;
        }
        let (zone, time) = (self.calendar.zone(), clock.instant(stamp));
        let (date, time) = (zone.date(time), zone.time_of_day(time));
        self.is_settled = self.spans.is_empty() && self.is_an_open(time);
        self.is_zone_assumed |= stamp.written == Written::NoZone && !clock.zone_given;
        let (first, last) = self.spans.entry(date).or_insert((time, time));
        (*first, *last) = (time.min(*first), time.max(*last));
    }

    fn is_an_open(&self, time: TimeOfDay) -> bool {
        time == self.calendar.regular_hours().0
            || self.calendar.extended_hours().is_some_and(|(first, _)| first == time)
    }

    /// The first day may be a part of one, so the second must be whole.
    pub fn is_enough(&self) -> bool {
        self.is_settled || self.spans.is_empty() || self.spans.len() > 2
    }

    /// `length` is that of the bars, if the rows are bars.
    pub fn check(&self, length: Option<Duration>, may_be_stamped_at_end: bool, ended: bool) -> Result<(), String> {
        let whole = &self.spans.as_slice()[..self.spans.len().saturating_sub(usize::from(!ended))];
        let most = |such_that: &dyn Fn(Date, TimeOfDay, TimeOfDay) -> bool| {
            let found: Vec<_> = whole.iter().filter(|(date, (first, last))| such_that(**date, *first, *last)).collect();
            found.first().filter(|_| !self.is_settled && 2 * found.len() >= whole.len()).map(|(_, span)| **span)
        };
        let (zone, (open, close)) = (self.calendar.zone(), self.calendar.regular_hours());
        let (step, session) = (length.unwrap_or_default(), self.calendar.session_length());
        let is_shifted = |_, first: TimeOfDay, last: TimeOfDay| {
            let span = last.elapsed() - first.elapsed();
            let ends_early = last.elapsed() + step + HALF_HOUR <= close.elapsed();
            let is_early = last < close
                && (first.elapsed() + HALF_HOUR < open.elapsed()
                    || (first.elapsed() + HALF_HOUR <= open.elapsed() && ends_early));
            let is_late = last > close && first.elapsed() > open.elapsed() + HALF_HOUR;
            let is_a_day = span + step + HALF_HOUR >= session || step >= Duration::minutes(120);
            (is_early || is_late) && is_a_day && span < session + HALF_HOUR
        };
        // With bars missing, it may take all the days together to show the hours.
        let all = self.spans.values().copied().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let shifted =
            most(&is_shifted).or(all.filter(|(first, last)| !self.is_settled && is_shifted(Date::MIN, *first, *last)));
        if let Some((first, last)) = shifted.filter(|_| self.is_zone_assumed) {
            return Err(format!(
                "its times name no zone and run from {first} to {last}, but the market's hours are {open} to {close} {zone}; \
                 give the zone that they are in with --tz, such as UTC, America/Chicago or {zone}"
            ));
        }
        let ends_on_the_bell = |date, first: TimeOfDay, last| {
            let close = zone.time_of_day(self.calendar.hours(date).close);
            let is_after_open = open < first && first.elapsed() <= open.elapsed() + step.max(Duration::minutes(5));
            (is_after_open && last == close)
                || (first < close && self.calendar.extended_hours().is_some_and(|(_, end)| end == last))
        };
        let has_an_open = self.spans.values().any(|(first, _)| self.is_an_open(*first));
        match most(&ends_on_the_bell).filter(|_| length.is_some() && may_be_stamped_at_end && !has_an_open) {
            Some((first, last)) => Err(format!(
                "its bars run from {first} to {last} {zone}, so they seem to be stamped at their end; \
                 pass --bar-stamp close if they are, and otherwise --bar-stamp open"
            )),
            None => Ok(()),
        }
    }
}
