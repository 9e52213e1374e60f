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
}

impl Zone {
    pub fn name(self) -> &'static str {
        ["UTC", "ET", "Europe/London"][self as usize]
    }

    /// The days on which its clocks go forward and back.
    pub fn changes(self) -> Option<[Date; 2]> {
        [None, Some([date(3, 10), date(11, 3)]), Some([date(3, 31), date(10, 27)])][self as usize]
    }

    /// How far it is ahead of UTC. Both zones change between 01:00 and 03:00, which nothing generated names.
    pub fn offset(self, date: Date, clock: Time) -> Time {
        let wall = date * DAY + clock - 2 * HOUR;
        let is_summer = self.changes().is_some_and(|[forward, back]| (forward * DAY..back * DAY).contains(&wall));
        (if self == Self::NewYork { -5 } else { 0 } + i64::from(is_summer)) * HOUR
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
}

/// The market days from `first` to the end of the year.
pub fn days_from(first: Date, is_crypto: bool) -> impl Iterator<Item = Hours> {
    let is_open = |day: &Date| day % 7 < 5 && HOLIDAYS.iter().all(|&(month, nth)| date(month, nth) != *day);
    (first..=date(12, 31)).filter(move |day| is_crypto || is_open(day)).map(move |date| {
        let close = if HALF_DAYS.contains(&date) { clock(13, 0) } else { clock(16, 0) };
        let [open, close] = match is_crypto {
            true => [date * DAY, (date + 1) * DAY],
            false => [clock(9, 30), close].map(|clock| Zone::NewYork.instant(date, clock)),
        };
        Hours { date, open, close }
    })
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
