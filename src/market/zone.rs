//! Turns instants into readings of a zone's clocks, and back.

use std::cell::RefCell;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::{LazyLock, Mutex, PoisonError};

use jiff::tz::{Offset, TimeZone};

use super::{Date, TimeOfDay, Timestamp};

/// A time zone from the bundled zone data, so every machine agrees on it.
#[derive(Clone, Debug, Eq)]
pub struct Zone(&'static TimeZone);

static UTC: TimeZone = TimeZone::UTC;

/// Each zone is kept once, since comparing their rules or their names is slow.
impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

/// The time between two changes of a zone's clocks.
struct Season {
    zone: Zone,
    times: Range<jiff::Timestamp>,
    offset: Offset,
}

thread_local! {
    /// The last that was asked about. Working out a zone's rules would be a tenth of what a day of daily bars costs.
    static SEASON: RefCell<Option<Season>> = const { RefCell::new(None) };
}

impl Season {
    fn around(time: jiff::Timestamp, zone: &'static TimeZone) -> Self {
        // `preceding` leaves out a change at the very time that it is given.
        let just_after = time.checked_add(jiff::SignedDuration::from_nanos(1)).unwrap_or(time);
        let start = zone.preceding(just_after).next().map_or(jiff::Timestamp::MIN, |change| change.timestamp());
        let end = zone.following(time).next().map_or(jiff::Timestamp::MAX, |change| change.timestamp());
        Self { zone: Zone(zone), times: start..end, offset: zone.to_offset(time) }
    }

    /// Whether the time is so far inside that its reading of the clock comes only once.
    fn holds(&self, time: jiff::Timestamp) -> bool {
        const DAY: i64 = 86_400;
        self.times.start.as_second() < time.as_second() - DAY && time.as_second() + DAY < self.times.end.as_second()
    }
}

impl Zone {
    pub const UTC: Self = Self(&UTC);

    pub fn new_york() -> Self {
        static ZONE: LazyLock<Zone> =
            LazyLock::new(|| Zone::kept(TimeZone::get("America/New_York").expect("the zone data is bundled")));
        ZONE.clone()
    }

    fn kept(zone: TimeZone) -> Self {
        static KEPT: Mutex<Vec<&TimeZone>> = Mutex::new(Vec::new());
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().copied().chain([&UTC]).find(|known| **known == zone);
        Self(known.unwrap_or_else(|| kept.push_mut(Box::leak(Box::new(zone)))))
    }

    /// The instant at which this zone's clocks read `time` on `date`.
    pub fn instant(&self, date: Date, time: TimeOfDay) -> Timestamp {
        self.instant_of(date.at(0, 0, 0, 0).saturating_add(jiff::SignedDuration::from_secs(time.seconds.into())))
    }

    pub fn instant_of(&self, civil: jiff::civil::DateTime) -> Timestamp {
        let remembered = SEASON.with_borrow(|season| {
            let season = season.as_ref().filter(|season| season.zone == *self)?;
            season.offset.to_timestamp(civil).ok().filter(|time| season.holds(*time))
        });
        let time = remembered.or_else(|| self.0.to_timestamp(civil).ok().inspect(|time| _ = self.offset_at(*time)));
        time.map_or(Timestamp::NEVER, Timestamp::from_jiff)
    }

    pub fn civil(&self, time: Timestamp) -> jiff::civil::DateTime {
        let time = time.to_jiff();
        self.offset_at(time).to_datetime(time)
    }

    fn offset_at(&self, time: jiff::Timestamp) -> Offset {
        SEASON.with_borrow_mut(|season| match season {
            Some(season) if season.zone == *self && season.times.contains(&time) => season.offset,
            _ => season.insert(Season::around(time, self.0)).offset,
        })
    }

    pub fn date(&self, time: Timestamp) -> Date {
        self.civil(time).date()
    }

    pub fn time_of_day(&self, time: Timestamp) -> TimeOfDay {
        let since_midnight = self.civil(time).time().duration_since(jiff::civil::Time::midnight());
        TimeOfDay { seconds: since_midnight.as_secs() as u32 }
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self.0.iana_name() {
            Some("America/New_York") => "ET",
            name => name.unwrap_or("UTC"),
        })
    }
}

impl FromStr for Zone {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        if name.eq_ignore_ascii_case("ET") {
            return Ok(Self::new_york());
        }
        let unknown = || format!("`{name}` is not a time zone; write UTC, ET or a name such as Europe/London");
        TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).map(Self::kept).ok_or_else(unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::market::Duration;

    #[test]
    fn what_is_remembered_of_a_zone_changes_no_reading() {
        let zones = ["America/New_York", "Europe/London", "Australia/Lord_Howe", "Pacific/Apia", "UTC"];
        for (name, start) in
            zones.iter().flat_map(|name| [(name, -20_000_000), (name, 1_300_000_000), (name, 2_200_000_000)])
        {
            let (zone, start) = (name.parse::<Zone>().unwrap(), Duration::seconds(start - start % 1800));
            let times = (0..15_000).map(|step| Timestamp(0) + start + Duration::minutes(30 * step));
            for time in times.clone().chain(times.rev()) {
                let (civil, as_utc) = (zone.0.to_datetime(time.to_jiff()), Offset::UTC.to_datetime(time.to_jiff()));
                assert_eq!(zone.civil(time), civil, "{name}");
                assert_eq!(zone.instant_of(as_utc).to_jiff(), zone.0.to_timestamp(as_utc).unwrap(), "{name}");
            }
        }
    }
}
