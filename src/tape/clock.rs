//! From stamps as written to instants and market days, with one look-up of the zone for each day.

use std::rc::Rc;

use super::error::Fault;
use jiff::civil::Weekday;

use super::hours::KnownHours;
use super::ledger::Ledger;
use super::stamp::{DAY, HOUR, Stamp, Written};
use crate::market::{Calendar, Date, Duration, Interval, SessionHours, TimeOfDay, Timestamp, Zone};

pub struct Clock {
    pub calendar: Calendar,
    zone: Zone,
    pub zone_given: bool,
    /// How many stamps were read in the calendar's zone for want of another.
    pub assumed: u64,
    /// The latest day, counted from 1970, and how far the zone is ahead of UTC if that holds all day.
    offset: Option<(i64, Option<i64>)>,
    hours: Rc<KnownHours>,
    previous: Timestamp,
}

impl Clock {
    /// Stamps that name no zone are in `given`, or else in the calendar's.
    pub fn new(ledger: &Ledger, given: Option<Zone>) -> Self {
        let (calendar, zone_given, hours) = (ledger.options.needs.calendar, given.is_some(), ledger.hours.clone());
        let zone = given.unwrap_or_else(|| calendar.zone());
        Self { calendar, zone, zone_given, assumed: 0, offset: None, hours, previous: Timestamp::EARLIEST }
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
    pub fn moment(&mut self, stamp: Stamp) -> Result<Timestamp, Fault> {
        match stamp.written {
            Written::Offset(_) => Ok(stamp.as_if_utc()),
            Written::NoZone => self.local(stamp.wall),
            Written::DateAlone => Ok(self.close(stamp.wall.div_euclid(DAY))),
        }
    }

    /// The wall time up to which stamps written like this one keep its offset from UTC. `moment` must have read it.
    pub fn steady_until(&self, stamp: Stamp) -> i64 {
        let last = self.calendar.extended_hours().filter(|_| !self.zone_given).map(|(_, last)| last.elapsed().0 % DAY);
        match (stamp.written, self.offset) {
            (Written::Offset(_), _) => i64::MAX,
            (Written::NoZone, Some((day, Some(_)))) => {
                day * DAY + last.filter(|last| stamp.wall <= day * DAY + last).unwrap_or(DAY)
            }
            _ => stamp.wall,
        }
    }

    /// Counts stamps that were read without `moment`, for the receipt that tells how many named no zone.
    pub fn count_stamps(&mut self, written: Written, count: usize) {
        if written == Written::NoZone && !self.zone_given {
            self.assumed += count as u64;
        }
    }

    /// The instant of a stamp that has a time of day, whatever that time is.
    pub fn instant(&self, stamp: Stamp) -> Timestamp {
        if stamp.written == Written::NoZone { self.look_up(stamp.wall) } else { stamp.as_if_utc() }
    }

    /// The date, counted from 1970, of a stamp that is midnight as written, in UTC or in the zone given.
    pub fn date_of_midnight(&self, stamp: Stamp) -> Option<i64> {
        let instant = stamp.as_if_utc();
        let is_foreign = self.zone_given && matches!(stamp.written, Written::Offset(_));
        let local = is_foreign.then(|| Zone::UTC.instant_of(self.zone.civil(instant)).0);
        [stamp.wall, instant.0].into_iter().chain(local).find(|wall| wall % DAY == 0).map(|wall| wall / DAY)
    }

    /// The day that a stamp is on, where midnight stands for a date.
    pub fn date(&self, stamp: Stamp) -> Date {
        match self.date_of_midnight(stamp) {
            Some(day) => Zone::UTC.date(Timestamp(day * DAY)),
            None => self.calendar.zone().date(self.instant(stamp)),
        }
    }

    /// The start and end of a daily bar. In a file that is stamped `on_eves`, an afternoon stands for the next day.
    pub fn day_of_bar(&self, stamp: Stamp, is_stamped_at_end: bool, on_eves: bool) -> (Timestamp, Timestamp) {
        match stamp.written {
            Written::DateAlone => self.hours(stamp.wall.div_euclid(DAY)),
            _ if self.calendar.never_closes() => {
                let time = self.instant(stamp);
                // The last second of a day stands for its end.
                let end = Timestamp(time.0 + (-time.0).rem_euclid(DAY));
                let end = if end - time <= Duration::seconds(1) { end } else { time };
                if is_stamped_at_end { (end - Duration::DAY, end) } else { (time, time + Duration::DAY) }
            }
            _ if let Some(day) = self.date_of_midnight(stamp) => self.hours(day),
            _ => {
                let hours = self.calendar.hours(self.session_of_stamp(self.instant(stamp), is_stamped_at_end, on_eves));
                (hours.open, hours.close)
            }
        }
    }

    /// The week or month of a bar whose stamp is that of the day which starts at `start`. A Sunday may begin its week
    /// or end it, and to begin it makes no close known early.
    pub fn session_of_long_bar(&self, start: Timestamp, interval: Interval, is_stamped_at_end: bool) -> SessionHours {
        let day = self.calendar.date_at(start);
        let is_an_eve = interval == Interval::Week && day.weekday() == Weekday::Sunday && !is_stamped_at_end;
        self.calendar.session_around(if is_an_eve { day.tomorrow().unwrap_or(day) } else { day }, interval)
    }

    fn session_of_stamp(&self, time: Timestamp, is_stamped_at_end: bool, on_eves: bool) -> Date {
        let zone = self.calendar.zone();
        let (date, clock) = (zone.date(time), zone.time_of_day(time));
        let ((open, close), opens_on_the_eve) = (self.calendar.regular_hours(), self.calendar.opens_on_the_eve());
        let evening = if opens_on_the_eve { open } else { TimeOfDay { seconds: close.seconds + 3600 } };
        let next = match () {
            () if on_eves && (opens_on_the_eve || clock > open) => date.tomorrow().ok(),
            () if clock >= evening && !is_stamped_at_end => self.calendar.days_after(date).next(),
            () => None,
        };
        next.unwrap_or(date)
    }

    /// A snapshot from between the close and the end of extended hours shows the closing quotes.
    pub fn back_to_close(&self, stamp: Stamp) -> Stamp {
        let (time, zone) = (self.instant(stamp), self.calendar.zone());
        let (date, last) = (zone.date(time), self.calendar.extended_hours().map(|(_, last)| last));
        if stamp.written == Written::DateAlone
            || time < self.calendar.hours(date).close
            || Some(zone.time_of_day(time)) > last
        {
            return stamp;
        }
        Stamp { wall: Zone::UTC.instant(date, TimeOfDay::MIDNIGHT).0, written: Written::DateAlone }
    }

    /// The open and the close of a day counted from 1970.
    #[inline(always)]
    pub fn hours(&self, day: i64) -> (Timestamp, Timestamp) {
        self.hours.of(day, self.calendar)
    }

    #[inline(always)]
    pub fn close(&self, day: i64) -> Timestamp {
        self.hours(day).1
    }

    fn local(&mut self, wall: i64) -> Result<Timestamp, Fault> {
        let day = wall.div_euclid(DAY);
        if !self.zone_given {
            if let Some((first, last)) = self.calendar.extended_hours()
                && (wall - first.elapsed().0).rem_euclid(DAY) > (last.elapsed() - first.elapsed()).0
            {
                let what = if self.calendar.is_exchange() { "stocks" } else { self.calendar.row().name };
                return Err(Fault::OfFile(format!(
                    "{} names no zone, and in New York it would be outside the hours of {what}, {first} to {last}; \
                     give the zone that the times are in, as in --tz UTC",
                    Zone::UTC.civil(Timestamp(wall))
                )));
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
