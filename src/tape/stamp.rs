//! Times as people and programs write them.

use std::ops::Range;

use super::DateOrder;
use super::error::{Fault, quoted};
use crate::market::{BILLION, Date, Number, Timestamp, Zone};

pub const HOUR: i64 = 3600 * BILLION;
pub const DAY: i64 = 24 * HOUR;
/// Far enough inside the years of a tape that no zone or length takes a bar out of them.
pub const SAFE_WALLS: Range<i64> = -25_000 * DAY..47_000 * DAY;
const DAYS_FROM_MARCH_1896_TO_1970: i64 = 26_968;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// Names of zones that mean one offset, in hours.
const OFFSETS: [(&str, i32); 5] = [("z", 0), ("utc", 0), ("gmt", 0), ("est", -5), ("edt", -4)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// The reading of the writer's clock, in nanoseconds since it showed the start of 1970.
    pub wall: i64,
    pub written: Written,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    DateAlone,
    NoZone,
    /// Seconds ahead of UTC.
    Offset(i32),
}

impl Stamp {
    /// The instant, taking a stamp without a zone to be in UTC.
    #[inline]
    pub fn as_if_utc(self) -> Timestamp {
        match self.written {
            Written::Offset(seconds) => Timestamp(self.wall - i64::from(seconds) * BILLION),
            _ => Timestamp(self.wall),
        }
    }

    /// A count of seconds, milliseconds, microseconds or nanoseconds, whichever puts it between 1973 and 2099.
    fn from_epoch(billionths: i128) -> Option<Self> {
        let in_unit = |per_second: i128| Self::from_epoch_nanos((billionths / per_second).try_into().ok()?);
        [1, 1_000, 1_000_000, 1_000_000_000].into_iter().find_map(in_unit)
    }

    /// Smaller counts are more likely row numbers or a spreadsheet's days.
    #[inline]
    pub fn from_epoch_nanos(wall: i64) -> Option<Self> {
        (wall >= 100_000_000 * BILLION && Timestamp(wall).is_in_range())
            .then_some(Self { wall, written: Written::Offset(0) })
    }
}

/// The start of a date in nanoseconds since 1970, if a tape may hold it.
#[inline]
pub fn midnight(year: i64, month: i64, day: i64) -> Option<i64> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()?;
    // Years are counted from March 1896, so that a leap day comes last. 1900 had none.
    let (years, months) = if month < 3 { (year - 1897, month + 9) } else { (year - 1896, month - 3) };
    let days = 365 * years + years / 4 - i64::from(years >= 4) + (153 * months + 2) / 5 + day - 1;
    (1900..2100).contains(&year).then(|| (days - DAYS_FROM_MARCH_1896_TO_1970) * DAY)
}

/// Reads the stamps of one file, whose dates share an order.
pub struct StampReader {
    /// As given, or as shown by a date that can be read in only one way.
    pub order: Option<DateOrder>,
    /// The first line and date that had to be guessed.
    pub doubt: Option<(u64, String)>,
    /// A spreadsheet's count of days has had a fraction, so a whole one is midnight and not just a date.
    pub has_serial_times: bool,
    pub(super) last_date: Option<(String, i64)>,
}

impl StampReader {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self { order, doubt: None, has_serial_times: false, last_date: None }
    }

    pub fn read(&mut self, text: &str, line: u64) -> Result<Stamp, Fault> {
        self.stamp(text, line).ok_or_else(|| {
            let other_order = self.order.is_some() && Self::new(None).stamp(text, line).is_some();
            match text {
                "" => Fault::OfRow("this row has no time".into()),
                _ if other_order => Fault::OfFile(format!(
                    "{} has its day and month the other way round; write all dates alike, and see --date-order",
                    quoted(text)
                )),
                _ => Fault::OfRow(format!(
                    "{} is not a time from 1900 to 2099, such as 2024-03-04T14:30:00Z, 2024-03-04 or 1709562600",
                    quoted(text)
                )),
            }
        })
    }

    fn stamp(&mut self, text: &str, line: u64) -> Option<Stamp> {
        if let Some(stamp) = compact(text).or_else(|| self.serial(text)) {
            return Some(stamp);
        }
        if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') && text.matches('.').count() < 2 {
            // A count of nanoseconds is too large for a `Number`.
            let whole = text.parse::<u64>().map(|count| i128::from(count) * i128::from(BILLION));
            return Stamp::from_epoch(whole.or_else(|_| text.parse().map(Number::billionths)).ok()?);
        }
        let Some(colon) = text.find(':') else {
            return Some(Stamp { wall: self.date(text, line)?, written: Written::DateAlone });
        };
        let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let (time, zone) = time_of_day(&text[date.len()..])?;
        let wall = self.date(date.trim_end_matches(['T', 't', ' ', ',', '_']), line)? + time;
        Some(Stamp { wall, written: written_zone(zone, wall)? })
    }

    /// A spreadsheet's count of days, from 1927 on. Its time of day is a fraction, which may come in another cell.
    fn serial(&mut self, text: &str) -> Option<Stamp> {
        const DAYS_TO_1970: i64 = 25_569;
        let (days, rest) = text.split_at_checked(5)?;
        let midnight = (number(days).filter(|days| (10_000..73_051).contains(days))? - DAYS_TO_1970) * DAY;
        let time = match rest.strip_prefix(" 0").filter(|_| !rest.contains(':')).unwrap_or(rest) {
            "" if rest.is_empty() => 0,
            "" => return Some(Stamp { wall: midnight, written: Written::NoZone }),
            clock if clock.starts_with(' ') => {
                let (time, zone) = time_of_day(clock.trim_start())?;
                return Some(Stamp { wall: midnight + time, written: written_zone(zone, midnight + time)? });
            }
            fraction => time_of_fraction(fraction.strip_prefix(['.', ','])?)?,
        };
        self.has_serial_times |= time > 0;
        Some(Stamp {
            wall: midnight + time,
            written: if self.has_serial_times { Written::NoZone } else { Written::DateAlone },
        })
    }

    fn date(&mut self, text: &str, line: u64) -> Option<i64> {
        match &self.last_date {
            Some((last, start)) if last == text => Some(*start),
            _ => {
                let start = self.new_date(text, line)?;
                Some(self.last_date.insert((text.into(), start)).1)
            }
        }
    }

    fn new_date(&mut self, text: &str, line: u64) -> Option<i64> {
        let words: Vec<_> = text.split(['-', '/', '.', ',', ' ', '\u{a0}']).filter(|word| !word.is_empty()).collect();
        let (a, b, c) = match words[..] {
            [digits] if digits.len() == 8 => return compact(digits).map(|stamp| stamp.wall),
            [a, b, c] => (a, b, c),
            [weekday, a, b, c] if weekday.bytes().all(|byte| byte.is_ascii_alphabetic()) => (a, b, c),
            _ => return None,
        };
        match (month_named(a), month_named(b)) {
            (None, month) if a.len() == 4 => midnight(number(a)?, month.or(number(b))?, number(c)?),
            (Some(month), _) => midnight(year(c)?, month, number(b)?),
            (_, Some(month)) => midnight(year(c)?, month, number(a)?),
            _ => {
                let (year, a, b) = (year(c)?, number(a)?, number(b)?);
                let (day_first, month_first) = (midnight(year, b, a), midnight(year, a, b));
                match (self.order, day_first, month_first) {
                    (None, Some(_), None) => self.order = Some(DateOrder::DayFirst),
                    (None, None, Some(_)) => self.order = Some(DateOrder::MonthFirst),
                    (None, Some(_), Some(_)) if a != b => _ = self.doubt.get_or_insert_with(|| (line, text.into())),
                    _ => {}
                }
                if self.order == Some(DateOrder::DayFirst) { day_first } else { month_first }
            }
        }
    }
}

/// `20240304`, `202403040930`, `20240304 093000` and the like.
fn compact(text: &str) -> Option<Stamp> {
    let (date, rest) = text.split_at_checked(8)?;
    let date = number(date)?;
    let start = midnight(date / 10_000, date / 100 % 100, date % 100)?;
    if rest.is_empty() {
        return Some(Stamp { wall: start, written: Written::DateAlone });
    }
    let rest = rest.trim_start_matches([' ', 'T']);
    let (digits, written) = rest.strip_suffix('Z').map_or((rest, Written::NoZone), |time| (time, Written::Offset(0)));
    // NinjaTrader adds tenths of a microsecond after a space.
    let (digits, nanos) = match digits.split_once(' ') {
        Some((digits, fraction)) if fraction.len() == 7 => (digits, number(fraction)? * 100),
        _ => (digits, 0),
    };
    let time = match digits.len() {
        4 => number(digits)? * 100,
        6 => number(digits)?,
        _ => return None,
    };
    Some(Stamp { wall: start + since_midnight(time / 10_000, time / 100 % 100, time % 100)? + nanos, written })
}

/// The roundest time of day that these decimals of a day could have been rounded from.
fn time_of_fraction(decimals: &str) -> Option<i64> {
    let kept = decimals.get(..decimals.len().min(9)).filter(|_| decimals.bytes().all(|byte| byte.is_ascii_digit()))?;
    let last_place = DAY / 10i64.pow(kept.len() as u32);
    let time = number(kept)? * last_place;
    let rounded = [60 * BILLION, BILLION, BILLION / 1000].map(|unit| (time + unit / 2) / unit * unit);
    Some(rounded.into_iter().find(|rounded| (rounded - time).abs() <= last_place).unwrap_or(time))
}

/// The nanoseconds of `9:30`, `09:30:00.25` or `4:00 PM`, and the text after it.
fn time_of_day(text: &str) -> Option<(i64, &str)> {
    let (clock, rest) = text.split_at(text.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(text.len()));
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let mut parts = clock.splitn(3, ':').map(|part| number(part).filter(|_| part.len() <= 2));
    let (mut hour, minute, second) = (parts.next()??, parts.next()??, parts.next().unwrap_or(Some(0))?);
    let mut rest = rest.trim_start();
    if let Some((half, after)) = rest.split_at_checked(2)
        && let Some(half) = ["am", "pm"].iter().position(|name| name.eq_ignore_ascii_case(half))
        && !after.starts_with(char::is_alphabetic)
    {
        hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * half as i64)?;
        rest = after.trim_start();
    }
    let kept = fraction.len().min(9);
    let nanos = number(&fraction[..kept])? * 10i64.pow(9 - kept as u32);
    Some((since_midnight(hour, minute, second)? + nanos, rest))
}

#[inline]
pub fn since_midnight(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| (hour * 3600 + minute * 60 + second) * BILLION)
}

fn written_zone(text: &str, wall: i64) -> Option<Written> {
    if text.is_empty() {
        return Some(Written::NoZone);
    }
    if let Some((_, hours)) = OFFSETS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
        return Some(Written::Offset(hours * 3600));
    }
    let offset = text.trim_start_matches("UTC").trim_start_matches("GMT");
    let Some(digits) = offset.strip_prefix(['+', '-']) else {
        let instant = text.parse::<Zone>().ok()?.instant_of(Zone::UTC.civil(Timestamp(wall)));
        return Some(Written::Offset(((wall - instant.0) / BILLION) as i32));
    };
    // An offset may be followed by its zone's name, as in `-05:00[America/New_York]`.
    let digits = digits.split_once('[').map_or(digits, |(digits, _)| digits);
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let seconds = (since_midnight(number(hours)?, number(minutes)?, 0)? / BILLION) as i32;
    Some(Written::Offset(if offset.starts_with('-') { -seconds } else { seconds }))
}

fn number(digits: &str) -> Option<i64> {
    (digits.len() <= 9 && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| digits.parse().ok())?
}

fn year(digits: &str) -> Option<i64> {
    match (digits.len(), number(digits)?) {
        (2, year @ ..69) => Some(2000 + year),
        (2, year) => Some(1900 + year),
        (_, year) => Some(year),
    }
}

fn month_named(word: &str) -> Option<i64> {
    let names = |month: &&str| month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    MONTHS.iter().position(names).filter(|_| word.len() >= 3).map(|index| index as i64 + 1)
}
