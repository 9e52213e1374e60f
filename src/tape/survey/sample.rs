//! The stamps of a file's first rows, and what they show of how to read it.

use jiff::civil::Weekday;

use super::Reading;
use super::days::Days;
use super::steps::Steps;
use crate::market::{Duration, SymbolId, TimeOfDay, Timestamp, Zone};
use crate::tape::clock::Clock;
use crate::tape::stamp::{Stamp, Written};
use crate::tape::{BarStamp, TapeOptions};

/// How many stamps of bars are kept to tell the day of a daily one.
const MAX_STAMPS: usize = 1000;

pub struct Sample {
    /// From `--bar`.
    given: Option<Duration>,
    is_live: bool,
    /// Of the bars that state no length.
    steps: Steps,
    /// Of the bars that have a time of day, whether they state a length or not.
    timed: Vec<Stamp>,
    /// The first length that such a bar stated.
    stated: Option<Duration>,
    days: Days,
}

impl Sample {
    pub fn new(options: &TapeOptions, is_live: bool) -> Self {
        let calendar = options.needs.calendar;
        let (steps, days) = (Steps::new(calendar), Days::new(calendar));
        Self { given: options.bar, is_live, steps, timed: Vec::new(), stated: None, days }
    }

    #[inline(never)]
    pub fn see_bar(&mut self, symbol: SymbolId, stamp: Stamp, stated: Option<Duration>, clock: &Clock) {
        let is_timed = stamp.written != Written::DateAlone;
        if stated.is_none() && !self.steps.is_complete() {
            self.steps.see(symbol, clock.instant(stamp), is_timed);
        }
        if is_timed {
            self.stated = self.stated.or(stated);
            self.timed.extend((self.timed.len() < MAX_STAMPS).then_some(stamp));
            self.days.see(stamp, clock);
        }
    }

    #[inline(never)]
    pub fn see_tick(&mut self, stamp: Stamp, clock: &Clock) {
        if stamp.written == Written::NoZone && !clock.zone_given {
            self.days.see(stamp, clock);
        }
    }

    /// Whether more rows would tell no more. A live tape is not kept waiting for what only they could tell.
    pub fn is_enough(&self, mixes_kinds: bool) -> bool {
        if self.is_live {
            return self.given.is_some() || self.steps.has_first_sign();
        }
        let is_plain = !mixes_kinds && (self.steps.is_empty() || self.steps.are_plainly_days());
        (self.steps.is_complete() || is_plain) && self.days.is_enough()
    }

    pub fn reading(
        &mut self,
        so_far: Reading,
        stamped: Option<BarStamp>,
        clock: &Clock,
        ended: bool,
    ) -> Result<Reading, String> {
        let is_stamped_at_end = stamped == Some(BarStamp::Close);
        let are_midnights = || self.timed.iter().all(|stamp| is_midnight(*stamp, clock));
        let bar = match self.steps.length(self.given, is_stamped_at_end)? {
            None if self.steps.has_times() && !self.is_live && are_midnights() => Some(Duration::DAY),
            length => length,
        };
        let mut is_stamped_on_eves = false;
        match self.stated.or(bar) {
            Some(Duration::DAY) if clock.calendar.never_closes() || is_stamped_at_end => {}
            Some(Duration::DAY) => is_stamped_on_eves = self.is_stamped_on_eves(clock)?,
            Some(length) if length > Duration::DAY => {}
            _ if self.is_live => {}
            length => self.days.check(length.filter(|_| !self.timed.is_empty()), stamped.is_none(), ended)?,
        }
        Ok(Reading { bar, is_stamped_on_eves, ..so_far })
    }

    /// Midnight in the east is still the day before here, which shows in stamps on Sundays and none on Fridays.
    fn is_stamped_on_eves(&self, clock: &Clock) -> Result<bool, String> {
        let (zone, (open, close)) = (clock.calendar.zone(), clock.calendar.regular_hours());
        let unclear = self.timed.iter().filter(|stamp| clock.date_of_midnight(**stamp).is_none());
        let times: Vec<Timestamp> = unclear.map(|stamp| clock.instant(*stamp)).collect();
        let count = |day| times.iter().filter(|time| zone.date(**time).weekday() == day).count();
        let (sundays, fridays) = (count(Weekday::Sunday), count(Weekday::Friday));
        // Only a stamp in UTC hides its writer's zone, and 14:30 is how some vendors write the open all year.
        let is_midday = |time: &Timestamp| {
            open < zone.time_of_day(*time)
                && zone.time_of_day(*time) < close
                && Zone::UTC.time_of_day(*time) != TimeOfDay::at(14, 30)
        };
        let is_in_utc = self.timed.iter().all(|stamp| stamp.written == Written::Offset(0));
        match times.first() {
            Some(first) if sundays + fridays == 0 && is_in_utc && !self.is_live && times.iter().all(is_midday) => {
                Err(format!(
                    "the daily bar stamped {first} could be that day's, or the next day's at midnight further east; \
                 give the zone of that midnight, as in --tz Asia/Tokyo, or else pass --bar-stamp close"
                ))
            }
            _ => Ok(2 * sundays > fridays),
        }
    }
}

fn is_midnight(stamp: Stamp, clock: &Clock) -> bool {
    let zones = [clock.calendar.zone(), Zone::new_york()];
    clock.date_of_midnight(stamp).is_some()
        || zones.iter().any(|zone| zone.time_of_day(clock.instant(stamp)).seconds == 0)
}
