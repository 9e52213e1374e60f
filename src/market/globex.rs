//! The days and hours of the CME's index futures, which follow from the NYSE's. All futures trade on them.

use jiff::civil::{Date, Weekday, date};

use super::calendar::{Day, is_weekday};
use super::{TimeOfDay, nyse};

/// Hours count on from the midnight before the open.
pub const FULL_DAY: Day = Day::new((18, 0), (24 + 17, 0));
pub const HOLIDAY_CLOSE: TimeOfDay = TimeOfDay::at(24 + 13, 0);

/// The Good Fridays on which the jobs report came out, and Hurricane Sandy.
const UNTIL_0915: [Date; 9] = [
    date(2007, 4, 6),
    date(2010, 4, 2),
    date(2012, 4, 6),
    date(2012, 10, 29),
    date(2012, 10, 30),
    date(2015, 4, 3),
    date(2021, 4, 2),
    date(2023, 4, 7),
    date(2026, 4, 3),
];
/// Days of mourning for presidents.
const UNTIL_0930: [Date; 2] = [date(2018, 12, 5), date(2025, 1, 9)];

pub fn day(day: Date) -> Option<Day> {
    let until = |hour: u32, minute| Some(Day { close: TimeOfDay::at(24 + hour, minute), ..FULL_DAY });
    match (day.month(), day.day()) {
        _ if !is_weekday(day) => None,
        _ if nyse::closes_early(day) => until(13, 15),
        _ if nyse::trades_on(day) => Some(FULL_DAY),
        _ if UNTIL_0915.contains(&day) => until(9, 15),
        _ if UNTIL_0930.contains(&day) => until(9, 30),
        (1, ..=2) | (12, _) | (9, 11..) => None,
        (3 | 4, _) if day.weekday() == Weekday::Friday => None,
        _ if day < date(2014, 5, 1) => until(11, 30),
        _ => until(13, 0),
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    fn odd_days(year: i16) -> String {
        let days = date(year, 1, 1).series(1.day()).take_while(|day| day.year() == year);
        let odd = days.filter(|date| is_weekday(*date) && day(*date) != Some(FULL_DAY));
        let close = |date| day(date).map(|day| format!("={}", day.close)).unwrap_or_default();
        Vec::from_iter(odd.map(|date| format!("{}{}", date.strftime("%m-%d"), close(date)))).join(" ")
    }

    /// The figures are those of ES in Lean's market-hours database.
    #[test]
    fn most_holidays_are_early_closes() {
        assert_eq!(
            odd_days(2013),
            "01-01 01-21=11:30 02-18=11:30 03-29 05-27=11:30 07-03=13:15 07-04=11:30 09-02=11:30 11-28=11:30 \
             11-29=13:15 12-24=13:15 12-25"
        );
        assert_eq!(
            odd_days(2022),
            "01-17=13:00 02-21=13:00 04-15 05-30=13:00 06-20=13:00 07-04=13:00 09-05=13:00 11-24=13:00 11-25=13:15 12-26"
        );
        assert!(odd_days(2023).contains("04-07=09:15"));
    }
}
