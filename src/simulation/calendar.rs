//! The days, hours and clock changes of 2024, stated apart from the engine's calendar and zone data.

use serde_json::Value;

/// Days since Monday 1 January 2024.
pub type Date = i64;
/// Nanoseconds since that day began in UTC.
pub type Time = i64;

pub const SECOND: Time = 1_000_000_000;
pub const MINUTE: Time = 60 * SECOND;
pub const HOUR: Time = 60 * MINUTE;
pub const DAY: Time = 24 * HOUR;

const MONTH_STARTS: [Date; 12] = [0, 31, 60, 91, 121, 152, 182, 213, 244, 274, 305, 335];
const HOLIDAYS: [(usize, i64); 10] =
    [(1, 1), (1, 15), (2, 19), (3, 29), (5, 27), (6, 19), (7, 4), (9, 2), (11, 28), (12, 25)];
pub const HALF_DAYS: [Date; 3] = [date(7, 3), date(11, 29), date(12, 24)];

pub const fn date(month: usize, day: i64) -> Date {
    MONTH_STARTS[month - 1] + day - 1
}

pub const fn clock(hour: i64, minute: i64) -> Time {
    hour * HOUR + minute * MINUTE
}

#[derive(Clone, Copy, PartialEq)]
pub enum Zone {
    Utc,
    NewYork,
    London,
    HongKong,
}

impl Zone {
    pub fn name(self) -> &'static str {
        ["UTC", "ET", "Europe/London", "Asia/Hong_Kong"][self as usize]
    }

    /// The days on which its clocks go forward and back.
    pub fn changes(self) -> Option<[Date; 2]> {
        [None, Some([date(3, 10), date(11, 3)]), Some([date(3, 31), date(10, 27)]), None][self as usize]
    }

    /// How far it is ahead of UTC. Both zones change between 01:00 and 03:00, which nothing generated names.
    pub fn offset(self, date: Date, clock: Time) -> Time {
        let wall = date * DAY + clock - 2 * HOUR;
        let is_summer = self.changes().is_some_and(|[forward, back]| (forward * DAY..back * DAY).contains(&wall));
        ([0, -5, 0, 8][self as usize] + i64::from(is_summer)) * HOUR
    }

    pub fn instant(self, date: Date, clock: Time) -> Time {
        date * DAY + clock - self.offset(date, clock)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hours {
    pub date: Date,
    pub open: Time,
    pub close: Time,
    /// Its start and its end.
    pub lunch: Option<[Time; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Exchange {
    Nyse,
    Crypto,
    /// The days of these two are stated only from 28 October to 23 December.
    Futures,
    HongKong,
}

impl Exchange {
    /// That of a clock time without one.
    pub fn zone(self) -> Zone {
        [Zone::NewYork, Zone::Utc, Zone::NewYork, Zone::HongKong][self as usize]
    }

    fn hours(self, day: Date) -> Option<Hours> {
        let at = |hour, minute| self.zone().instant(day, clock(hour, minute));
        let is_holiday = HOLIDAYS.iter().any(|&(month, nth)| date(month, nth) == day);
        let is_half = HALF_DAYS.contains(&day);
        let (open, close) = match self {
            Self::Crypto => (at(0, 0), at(24, 0)),
            _ if day % 7 >= 5 => return None,
            Self::Nyse if is_holiday => return None,
            Self::Nyse => (at(9, 30), if is_half { at(13, 0) } else { at(16, 0) }),
            Self::HongKong => (at(9, 30), at(16, 0)),
            Self::Futures if is_holiday || is_half => (at(-6, 0), at(13, if is_half { 15 } else { 0 })),
            Self::Futures => (at(-6, 0), at(17, 0)),
        };
        Some(Hours { date: day, open, close, lunch: (self == Self::HongKong).then(|| [at(12, 0), at(13, 0)]) })
    }
}

/// The market days from `first` to the end of the year.
pub fn days_from(first: Date, exchange: Exchange) -> impl Iterator<Item = Hours> {
    (first..=date(12, 31)).filter_map(move |day| exchange.hours(day))
}

pub fn write_date(date: Date) -> String {
    let month = MONTH_STARTS.partition_point(|start| *start <= date);
    format!("2024-{month:02}-{:02}", date - MONTH_STARTS[month - 1] + 1)
}

pub fn write_clock(clock: Time) -> String {
    format!("{:02}:{:02}", clock / HOUR, clock % HOUR / MINUTE)
}

/// Without a zone.
pub fn write_time(time: Time) -> String {
    let fraction = if time % SECOND == 0 { String::new() } else { format!(".{:09}", time % SECOND) };
    format!("{}T{}:{:02}{fraction}", write_date(time / DAY), write_clock(time % DAY), time % MINUTE / SECOND)
}

pub fn read_time(json: &Value) -> Time {
    let text = json.as_str().and_then(|text| text.strip_prefix("2024-")?.strip_suffix('Z'));
    let text = text.unwrap_or_else(|| panic!("{json} is not a time of 2024 in UTC"));
    let [month, day, hour, minute, second] = [0, 3, 6, 9, 12].map(|at| text[at..at + 2].parse::<i64>().unwrap());
    let nanoseconds: Time = format!("{:0<9}", text.get(15..).unwrap_or("")).parse().unwrap();
    date(month as usize, day) * DAY + clock(hour, minute) + second * SECOND + nanoseconds
}
