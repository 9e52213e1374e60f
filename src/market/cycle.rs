//! Calendar weeks and months, and where a trading day stands in them.

use std::fmt;

use jiff::civil::date;
use serde::{Deserialize, Serialize};

use super::{Calendar, Date};

/// So many weeks, each from a Monday, or so many months. `3mo` are quarters and `12mo` years.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cycle {
    Weeks(u16),
    Months(u16),
}

/// A day's week and month, each counted from a fixed one.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct WeekAndMonth(i32, i32);

/// What the calendar tells of a trading day.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CalendarWord {
    MonthStart,
    MonthEnd,
    WeekStart,
    WeekEnd,
    TradingDay,
    DaysToMonthEnd,
    Month,
}

impl WeekAndMonth {
    pub fn of(day: Date) -> Self {
        const MONDAY: Date = date(1970, 1, 5);
        let week = day.duration_since(MONDAY).as_hours().div_euclid(7 * 24);
        Self(week as i32, i32::from(day.year()) * 12 + i32::from(day.month()) - 1)
    }
}

impl Cycle {
    /// A number that the days of one bar share.
    pub fn number(self, WeekAndMonth(week, month): WeekAndMonth) -> i32 {
        match self {
            Self::Weeks(count) => week.div_euclid(count.into()),
            Self::Months(count) => month.div_euclid(count.into()),
        }
    }
}

impl fmt::Display for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Weeks(count) => write!(f, "{count}w"),
            Self::Months(count) => write!(f, "{count}mo"),
        }
    }
}

impl CalendarWord {
    pub fn is_condition(self) -> bool {
        matches!(self, Self::MonthStart | Self::MonthEnd | Self::WeekStart | Self::WeekEnd)
    }

    /// A count, or 1 for true.
    pub fn on(self, day: Date, calendar: Calendar) -> u32 {
        let others = |cycle: Cycle, step: fn(Date) -> Result<Date, jiff::Error>| {
            let number = |day| cycle.number(WeekAndMonth::of(day));
            let days = std::iter::successors(step(day).ok(), |day| step(*day).ok());
            days.take_while(|other| number(*other) == number(day)).filter(|day| calendar.is_business_day(*day)).count()
                as u32
        };
        let (week, month) = (Cycle::Weeks(1), Cycle::Months(1));
        match self {
            Self::MonthStart => (others(month, Date::yesterday) == 0).into(),
            Self::MonthEnd => (others(month, Date::tomorrow) == 0).into(),
            Self::WeekStart => (others(week, Date::yesterday) == 0).into(),
            Self::WeekEnd => (others(week, Date::tomorrow) == 0).into(),
            Self::TradingDay => others(month, Date::yesterday) + 1,
            Self::DaysToMonthEnd => others(month, Date::tomorrow),
            Self::Month => day.month() as u32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::CalendarWord::*;
    use super::*;

    #[test]
    fn the_words_count_trading_days() {
        let words = [MonthStart, MonthEnd, WeekStart, WeekEnd, TradingDay, DaysToMonthEnd, Month];
        let told = |day, calendar| words.map(|word| word.on(day, calendar));
        // Before Good Friday, and after Labor Day.
        assert_eq!(told(date(2024, 3, 28), Calendar::Nyse), [0, 1, 0, 1, 20, 0, 3]);
        assert_eq!(told(date(2024, 9, 3), Calendar::Nyse), [1, 0, 1, 0, 1, 19, 9]);
        assert_eq!(told(date(2024, 9, 1), Calendar::Crypto), [1, 0, 0, 1, 1, 29, 9]);
    }

    #[test]
    fn three_months_are_a_quarter_and_a_week_spans_the_new_year() {
        let share_a_bar = |cycle: Cycle, a, b| cycle.number(WeekAndMonth::of(a)) == cycle.number(WeekAndMonth::of(b));
        assert!(share_a_bar(Cycle::Months(3), date(2024, 1, 1), date(2024, 3, 31)));
        assert!(!share_a_bar(Cycle::Months(3), date(2024, 3, 31), date(2024, 4, 1)));
        assert!(share_a_bar(Cycle::Weeks(1), date(1969, 12, 29), date(1970, 1, 4)));
        assert!(!share_a_bar(Cycle::Weeks(1), date(1969, 12, 28), date(1969, 12, 29)));
    }
}
