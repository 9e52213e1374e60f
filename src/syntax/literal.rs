//! The values of numbers, times, zones and dates.

use super::ast::{Literal, Unit};
use crate::market::{Cycle, Date, Number, TimeOfDay, Zone};

/// Each unit that follows its number, in its one spelling.
pub const UNITS: [(Unit, &str); 9] = [
    (Unit::Bare, ""),
    (Unit::Percent, "%"),
    (Unit::R, "R"),
    (Unit::Cents, "c"),
    (Unit::BasisPoints, "bp"),
    (Unit::Pips, "pips"),
    (Unit::Multiple, "x"),
    (Unit::Delta, "delta"),
    (Unit::Dte, "dte"),
];

const LONGEST_CYCLE: u16 = 120;

/// The digits and the unit of `1.5%`.
pub fn split_unit(text: &str) -> (&str, &str) {
    // Frames write a tiny price as `1.2346e-5`, and agents copy it.
    let exponent = text.find('-').map_or(0, |minus| minus + 1);
    let end = text[exponent..].find(|c: char| !matches!(c, '0'..='9' | '.' | '$' | ':'));
    text.split_at(end.map_or(text.len(), |end| exponent + end))
}

pub fn amount(text: &str) -> Option<Literal> {
    let (digits, unit) = split_unit(text);
    if let Some(dollars) = digits.strip_prefix('$') {
        return Some(Literal::Amount(number(dollars).filter(|_| unit.is_empty())?, Unit::Dollars));
    }
    let (number, unit) = (number(digits)?, if unit.eq_ignore_ascii_case("pip") { "pips" } else { unit });
    if let Some(&(unit, _)) = UNITS.iter().find(|(_, spelling)| spelling.eq_ignore_ascii_case(unit)) {
        return Some(Literal::Amount(number, unit));
    }
    let count = || digits.parse().ok().filter(|count| (1..=LONGEST_CYCLE).contains(count));
    match unit.to_ascii_lowercase().as_str() {
        "w" => return Some(Literal::Cycle(Cycle::Weeks(count()?))),
        "mo" => return Some(Literal::Cycle(Cycle::Months(count()?))),
        _ => {}
    }
    Some(Literal::Duration { length: text.parse().ok()?, in_days: unit.eq_ignore_ascii_case("d") })
}

/// Refuses a number so small that it would be read as zero.
fn number(digits: &str) -> Option<Number> {
    digits.parse().ok().filter(|&number| number != Number::ZERO || !digits.contains(|c| matches!(c, '1'..='9')))
}

pub fn time_of_day(text: &str) -> Option<TimeOfDay> {
    let (hour, rest) = text.split_once(':')?;
    let (minute, second) = rest.split_once(':').unwrap_or((rest, "00"));
    let sixtieths = |digits: &str| digits.parse::<u32>().ok().filter(|&count| count < 60 && digits.len() == 2);
    let seconds = u32::from(hour.parse::<u8>().ok()?) * 3600 + sixtieths(minute)? * 60 + sixtieths(second)?;
    (seconds <= 86_400).then_some(TimeOfDay { seconds })
}

/// The zone data has `EST` and `MST`, but without the summer time that people mean by them.
pub fn zone(name: &str) -> Option<Zone> {
    if ["EST", "MST"].iter().any(|fixed| fixed.eq_ignore_ascii_case(name)) { None } else { name.parse().ok() }
}

/// The first and last day of `2024`, `2024-06` or `2024-06-28`.
pub fn period(text: &str) -> Option<(Date, Date)> {
    let day = |text: &str| text.parse::<Date>().ok();
    match text.len() {
        4 => day(&format!("{text}-01-01")).map(|first| (first, first.last_of_year())),
        7 => day(&format!("{text}-01")).map(|first| (first, first.last_of_month())),
        10 => day(text).map(|day| (day, day)),
        _ => None,
    }
}
