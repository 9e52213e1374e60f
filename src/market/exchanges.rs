//! Exchanges' trading days and hours, from the table in `exchanges.txt`.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::calendar::{Day, is_weekday};
use super::{Calendar, Date, TimeOfDay};

#[derive(Default)]
pub struct Table {
    /// The hours of each year's weekdays.
    years: BTreeMap<i16, Day>,
    /// The days that are closed, or have other hours.
    odd_days: BTreeMap<Date, Option<Day>>,
}

impl Table {
    /// It is empty for a calendar that is all rules.
    pub fn of(calendar: Calendar) -> &'static Self {
        static TABLES: [OnceLock<Table>; Calendar::ALL.len()] = [const { OnceLock::new() }; _];
        TABLES[calendar as usize].get_or_init(|| Self::read(calendar.row().code).expect("the table is tested"))
    }

    fn read(code: &str) -> Option<Self> {
        let mut table = Self::default();
        for line in include_str!("exchanges.txt").lines().filter_map(|line| line.strip_prefix(code)) {
            let mut words = line.split_whitespace();
            let year = words.next()?.parse().ok()?;
            table.years.insert(year, day(words.next()?)?);
            for word in words {
                let date = Date::new(year, word[..2].parse().ok()?, word[2..4].parse().ok()?).ok()?;
                table.odd_days.insert(date, word.get(5..).and_then(day));
            }
        }
        Some(table)
    }

    /// Nothing if the table lacks the year; and within that, nothing for a closed day.
    pub fn day(&self, date: Date) -> Option<Option<Day>> {
        let usual = self.years.get(&date.year())?;
        Some(self.odd_days.get(&date).copied().unwrap_or(is_weekday(date).then_some(*usual)))
    }

    pub fn last_year(&self) -> Option<i16> {
        self.years.keys().next_back().copied()
    }
}

fn day(text: &str) -> Option<Day> {
    let time = |digits: &str| digits.parse::<u32>().ok().map(|number| TimeOfDay::at(number / 100, number % 100));
    match text.split('-').map(time).collect::<Option<Vec<_>>>()?[..] {
        [open, close] => Some(Day { open, close, lunch: None }),
        [open, from, to, close] => Some(Day { open, close, lunch: Some((from, to)) }),
        _ => None,
    }
}
