//! Instants, lengths of time and times of day.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

pub use jiff::civil::Date;
use jiff::civil::Weekday;

use serde::{Deserialize, Serialize};

use super::{BILLION, DecimalError, Number, rarely, serde_as_text};

/// An instant, in nanoseconds since 1970 began in UTC.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(pub(crate) i64);

impl Timestamp {
    /// Before every event.
    pub(crate) const EARLIEST: Self = Self(i64::MIN / 2);
    /// After every event: the deadline of what has none.
    pub(crate) const NEVER: Self = Self(i64::MAX);

    /// The instant so many nanoseconds after 1970 began in UTC.
    pub const fn from_unix_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// The nanoseconds since 1970 began in UTC.
    pub const fn unix_nanos(self) -> i64 {
        self.0
    }

    /// Whether a tape may hold this instant: from 1900 to 2099.
    pub(crate) fn is_in_range(self) -> bool {
        (-2_208_988_800 * BILLION..4_102_444_800 * BILLION).contains(&self.0)
    }

    pub(crate) fn from_jiff(instant: jiff::Timestamp) -> Self {
        Self(instant.as_nanosecond().clamp(Self::EARLIEST.0.into(), i64::MAX.into()) as i64)
    }

    pub(crate) fn to_jiff(self) -> jiff::Timestamp {
        jiff::Timestamp::UNIX_EPOCH + jiff::SignedDuration::from_nanos(self.0)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.to_jiff().fmt(f)
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Timestamp {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(Self::from_jiff).map_err(|_| format!("`{text}` is not a time such as 2024-03-04T14:30:00Z"))
    }
}
serde_as_text!(Timestamp);

// These saturate, but test for overflow first: that takes two instructions, where saturating takes several more.
impl Add<Duration> for Timestamp {
    type Output = Self;
    fn add(self, length: Duration) -> Self {
        Self(self.0.checked_add(length.0).unwrap_or_else(|| rarely(move || self.0.saturating_add(length.0))))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;
    fn sub(self, length: Duration) -> Self {
        Self(self.0.checked_sub(length.0).unwrap_or_else(|| rarely(move || self.0.saturating_sub(length.0))))
    }
}

impl Sub for Timestamp {
    type Output = Duration;
    fn sub(self, earlier: Self) -> Duration {
        Duration(self.0.checked_sub(earlier.0).unwrap_or_else(|| rarely(move || self.0.saturating_sub(earlier.0))))
    }
}

/// A length of time in nanoseconds, written as `500ms`, `30s`, `5m`, `2h` or `1d`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Duration(pub(crate) i64);

impl Duration {
    /// No time.
    pub const ZERO: Self = Self(0);
    pub(crate) const NANOSECOND: Self = Self(1);
    pub(crate) const DAY: Self = Self::minutes(24 * 60);
    const UNITS: [(&str, i64); 7] = [
        ("d", 86_400 * BILLION),
        ("h", 3_600 * BILLION),
        ("m", 60 * BILLION),
        ("s", BILLION),
        ("ms", 1_000_000),
        ("us", 1_000),
        ("ns", 1),
    ];

    /// The largest unit that it is a whole count of.
    pub(crate) fn in_largest_unit(self) -> (i64, &'static str) {
        let unit = Self::UNITS.into_iter().find(|(_, nanos)| self.0 != 0 && self.0 % nanos == 0);
        unit.map_or((0, "s"), |(unit, nanos)| (self.0 / nanos, unit))
    }

    /// So many seconds.
    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(BILLION))
    }

    /// So many minutes.
    pub const fn minutes(minutes: i64) -> Self {
        Self::seconds(minutes.saturating_mul(60))
    }

    pub(crate) fn is_multiple_of(self, step: Self) -> bool {
        self.0.checked_rem(step.0) == Some(0)
    }
}

impl Add for Duration {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Duration {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (count, unit) = self.in_largest_unit();
        write!(f, "{count}{unit}")
    }
}

impl fmt::Debug for Duration {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Duration {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let (count, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = Self::UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit));
        let nanos = match (count.trim().parse::<Number>(), unit) {
            (Ok(Number::ZERO), _) if count == text => Some(0),
            (Ok(count), Some(&(_, nanos))) if count >= Number::ZERO => {
                count.times(Number(nanos.into())).ok().and_then(|length| i64::try_from(length.0).ok())
            }
            (Err(DecimalError::TooLarge(_)), Some(_)) => None,
            _ => return Err(format!("`{text}` is not a duration such as 500ms, 30s, 5m, 2h or 1d")),
        };
        nanos.map(Self).ok_or_else(|| format!("`{text}` is too long; a duration may reach 292 years"))
    }
}
serde_as_text!(Duration);

/// A reading of a wall clock, in seconds after midnight; 24:00 is the day's end. A Session that crosses midnight counts on from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TimeOfDay {
    pub seconds: u32,
}

impl TimeOfDay {
    pub const MIDNIGHT: Self = Self::at(0, 0);
    pub const END: Self = Self::at(24, 0);

    /// The time since midnight.
    pub fn elapsed(self) -> Duration {
        Duration::seconds(self.seconds.into())
    }

    pub const fn at(hour: u32, minute: u32) -> Self {
        Self { seconds: hour * 3600 + minute * 60 }
    }
}

impl fmt::Display for TimeOfDay {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let hour = if *self == Self::END { 24 } else { self.seconds / 3600 % 24 };
        write!(f, "{hour:02}:{:02}", self.seconds / 60 % 60)?;
        match self.seconds % 60 {
            0 => Ok(()),
            second => write!(f, ":{second:02}"),
        }
    }
}

/// A set of days of the week; bit 0 is Monday.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Weekdays(pub u8);

impl Weekdays {
    pub const NAMES: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

    pub fn contains(self, day: Weekday) -> bool {
        self.0 >> day.to_monday_zero_offset() & 1 == 1
    }
}

/// The length of the bars that an indicator reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Timeframe {
    /// Each update of `spot` is a bar.
    Tick,
    /// Shorter than 24 hours.
    Intraday(Duration),
    Sessions(u32),
    Calendar(super::Cycle),
}

impl fmt::Display for Timeframe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Tick => f.write_str("tick"),
            Self::Intraday(length) => length.fmt(f),
            Self::Sessions(count) => write!(f, "{count}d"),
            Self::Calendar(cycle) => cycle.fmt(f),
        }
    }
}
