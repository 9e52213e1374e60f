//! The New York Stock Exchange's holidays and early closes, from 2000 on, as rules and their exceptions.

use jiff::civil::Weekday::{Friday, Monday, Saturday, Sunday, Thursday, Wednesday};
use jiff::civil::{Date, date};

use super::TimeOfDay;
use super::calendar::Day;

pub const FIRST_YEAR: i16 = 2000;
pub const FULL_DAY: Day = Day::new((9, 30), (16, 0));
pub const EARLY_CLOSE: TimeOfDay = TimeOfDay::at(13, 0);

/// September 11, Hurricane Sandy and days of mourning for presidents.
const SPECIAL_CLOSURES: [Date; 10] = [
    date(2001, 9, 11),
    date(2001, 9, 12),
    date(2001, 9, 13),
    date(2001, 9, 14),
    date(2004, 6, 11),
    date(2007, 1, 2),
    date(2012, 10, 29),
    date(2012, 10, 30),
    date(2018, 12, 5),
    date(2025, 1, 9),
];
const SPECIAL_EARLY_CLOSES: [Date; 2] = [date(2002, 7, 5), date(2003, 12, 26)];

pub fn day(date: Date) -> Option<Day> {
    trades_on(date).then(|| if closes_early(date) { Day { close: EARLY_CLOSE, ..FULL_DAY } } else { FULL_DAY })
}

pub fn trades_on(day: Date) -> bool {
    let weekend = matches!(day.weekday(), Saturday | Sunday);
    !weekend && !is_holiday(day) && !SPECIAL_CLOSURES.contains(&day)
}

pub fn closes_early(day: Date) -> bool {
    let by_rule = match (day.month(), day.day(), day.weekday()) {
        (7, 3, Wednesday) => day.year() >= 2013,
        (7, 3, _) | (11, 23..=29, Friday) | (12, 24, _) => true,
        _ => SPECIAL_EARLY_CLOSES.contains(&day),
    };
    by_rule && trades_on(day)
}

fn is_holiday(day: Date) -> bool {
    match (day.month(), day.day(), day.weekday()) {
        // A New Year's Day on a Saturday is not made up.
        (1, 1, _) | (1, 2, Monday) => true,
        (1 | 2, 15..=21, Monday) | (5, 25..=31, Monday) | (9, 1..=7, Monday) | (11, 22..=28, Thursday) => true,
        (6, 19, _) | (6, 18, Friday) | (6, 20, Monday) => day.year() >= 2022,
        (7, 4, _) | (7, 3, Friday) | (7, 5, Monday) => true,
        (12, 25, _) | (12, 24, Friday) | (12, 26, Monday) => true,
        (month @ (3 | 4), of_month, Friday) => {
            i32::from(month - 3) * 31 + i32::from(of_month) + 2 == easter_in_march(day.year().into())
        }
        _ => false,
    }
}

/// Easter Sunday as a day of March (32 is April 1), by the Gregorian computus.
fn easter_in_march(year: i32) -> i32 {
    let (golden, century, in_century) = (year % 19, year / 100, year % 100);
    let lunar_correction = (century - (century + 8) / 25 + 1) / 3;
    let full_moon = (19 * golden + century - century / 4 - lunar_correction + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (in_century / 4) - full_moon - in_century % 4) % 7;
    full_moon + to_sunday - 7 * ((golden + 11 * full_moon + 22 * to_sunday) / 451) + 22
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    fn days_of(year: i16, such_that: fn(Date) -> bool) -> String {
        let days = date(year, 1, 1).series(1.day()).take_while(|day| day.year() == year);
        let chosen = days.filter(|day| !matches!(day.weekday(), Saturday | Sunday) && such_that(*day));
        chosen.map(|day| day.strftime("%m-%d").to_string()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn holidays_move_off_weekends() {
        assert_eq!(days_of(2022, |day| !trades_on(day)), "01-17 02-21 04-15 05-30 06-20 07-04 09-05 11-24 12-26");
    }

    #[test]
    fn early_closes_follow_the_rules_of_their_year() {
        assert_eq!(days_of(2024, closes_early), "07-03 11-29 12-24");
        assert_eq!(days_of(2002, closes_early), "07-05 11-29 12-24");
    }
}
