//! From stamps as written to instants and market days, with one look-up of the zone for each day.

use std::ops::RangeInclusive;

use super::TapeOptions;
use super::stamp::{DAY, HOUR, Stamp, Written};
use crate::market::{Calendar, Duration, SessionHours, Timestamp, Zone};

/// Stocks trade within these hours in New York, extended hours included.
const STOCK_HOURS: RangeInclusive<i64> = 4 * HOUR..=20 * HOUR;

pub struct Clock {
    calendar: Calendar,
    zone: Zone,
    zone_given: bool,
    /// How many stamps were read in the calendar's zone for want of another.
    pub assumed: u64,
    /// The latest day, counted from 1970, and how far the zone is ahead of UTC if that holds all day.
    offset: Option<(i64, Option<i64>)>,
    hours: Option<(i64, SessionHours)>,
    previous: Timestamp,
}

impl Clock {
    pub fn new(options: &TapeOptions) -> Self {
        let (calendar, zone_given) = (options.calendar, options.tz.is_some());
        let zone = options.tz.clone().unwrap_or_else(|| calendar.zone());
        Self { calendar, zone, zone_given, assumed: 0, offset: None, hours: None, previous: Timestamp::EARLIEST }
    }

    /// Takes the zone that a format fixes, unless the user gave one. True if it was taken.
    pub fn fix_zone(&mut self, zone: Zone) -> bool {
        let is_free = !self.zone_given;
        if is_free {
            (self.zone, self.zone_given, self.offset) = (zone, true, None);
        }
        is_free
    }

    /// The instant of a stamp; a date alone is that day's close.
    #[inline(always)]
    pub fn moment(&mut self, stamp: Stamp) -> Result<Timestamp, String> {
        match stamp.written {
            Written::Offset(_) => Ok(stamp.as_if_utc()),
            Written::NoZone => self.local(stamp.wall),
            Written::DateAlone => Ok(self.hours(stamp.wall.div_euclid(DAY)).close),
        }
    }

    /// The session of a daily bar: that of the date written, unless the stamp is another zone's midnight.
    pub fn day_of_bar(&mut self, stamp: Stamp, stamped_at_close: bool) -> SessionHours {
        let instant = stamp.as_if_utc();
        let mut readings = [stamp.wall, instant.0, stamp.wall];
        if self.zone_given && matches!(stamp.written, Written::Offset(_)) {
            readings[2] = Zone::UTC.instant_of(self.zone.civil(instant)).0;
        }
        let midnight = readings.into_iter().find(|wall| wall % DAY == 0);
        let ends_the_day_before = stamped_at_close
            && midnight.is_some()
            && stamp.written != Written::DateAlone
            && self.calendar == Calendar::Crypto;
        self.hours(midnight.unwrap_or(stamp.wall).div_euclid(DAY) - i64::from(ends_the_day_before))
    }

    fn hours(&mut self, day: i64) -> SessionHours {
        match self.hours {
            Some((known, hours)) if known == day => hours,
            _ => self.hours.insert((day, self.calendar.hours(Zone::UTC.date(Timestamp(day * DAY))))).1,
        }
    }

    fn local(&mut self, wall: i64) -> Result<Timestamp, String> {
        let day = wall.div_euclid(DAY);
        if !self.zone_given {
            if self.calendar == Calendar::Nyse && !STOCK_HOURS.contains(&(wall - day * DAY)) {
                return Err(format!(
                    "{} names no zone, and in New York it would be outside the hours of stocks, 04:00 to 20:00; \
                     give the zone, as in --tz UTC",
                    Zone::UTC.civil(Timestamp(wall))
                ));
            }
            self.assumed += 1;
        }
        let offset = match self.offset {
            Some((known, offset)) if known == day => offset,
            _ => {
                let [first, last] = [day * DAY, (day + 1) * DAY - 1].map(|wall| wall - self.look_up(wall).0);
                self.offset.insert((day, (first == last).then_some(first))).1
            }
        };
        self.previous = offset.map_or_else(|| self.on_a_change_of_clocks(wall), |offset| Timestamp(wall - offset));
        Ok(self.previous)
    }

    /// When clocks go back an hour comes twice, and a stamp in it is the one nearer to the row before.
    fn on_a_change_of_clocks(&self, wall: i64) -> Timestamp {
        let first = self.look_up(wall);
        let second = first + Duration(HOUR);
        let distance = |time: Timestamp| time.0.abs_diff(self.previous.0);
        let comes_twice = self.zone.civil(first) == self.zone.civil(second);
        if comes_twice && distance(second) < distance(first) { second } else { first }
    }

    fn look_up(&self, wall: i64) -> Timestamp {
        self.zone.instant_of(Zone::UTC.civil(Timestamp(wall)))
    }
}
