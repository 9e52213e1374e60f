//! Stored values as the amounts and stamps that their text would give. Each function gives nothing when in doubt.

use super::column::Value;
use super::meaning::{Meaning, in_range};
use crate::market::{BILLION, Number};
use crate::tape::stamp::{DAY, Stamp, Written};
use crate::tape::table::LEAST_SAFE_PRICE;
use crate::tape::text::scan::{self, LastDate};

const POWERS_OF_TEN: [i64; 10] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, BILLION];

/// The billionths of an amount that is not negative, or inside, nothing for a missing one.
#[inline(always)]
pub fn amount(value: Value, meaning: Meaning) -> Option<Option<i128>> {
    Some(Some(match (value, meaning) {
        (Value::Null, _) => return Some(None),
        (Value::Double(value), _) if value.is_nan() => return Some(None),
        (Value::Float(value), _) if value.is_nan() => return Some(None),
        (Value::Double(value), _) => of_double(value).or_else(|| of_text(value))?,
        (Value::Float(value), _) => of_float(value).or_else(|| of_text(value))?,
        (Value::Integer(count), Meaning::AsStored | Meaning::Unsigned) => of_decimal(count, 0)?,
        (Value::Integer(digits), Meaning::Decimal { scale }) => of_decimal(digits, scale)?,
        (Value::Integer(_), _) => return None,
        (Value::Text(text), _) => scan::size(text, b'.').filter(|(_, length)| *length == text.len().max(1))?.0.0,
    }))
}

/// The billionths in one of a column's integers, if they are a whole number.
pub fn unit(meaning: Meaning) -> Option<i64> {
    match meaning {
        Meaning::AsStored => Some(BILLION),
        Meaning::Decimal { scale: scale @ 0..=9 } => Some(POWERS_OF_TEN[9 - scale as usize]),
        _ => None,
    }
}

/// Whether an amount was too small to be rounded without a look at what it lost.
#[inline(always)]
fn unless_tiny(billionths: i128) -> Option<i128> {
    (billionths >= LEAST_SAFE_PRICE.billionths()).then_some(billionths)
}

#[inline(always)]
fn of_decimal(digits: i128, scale: i32) -> Option<i128> {
    match scale {
        0..=9 => Some(i128::from(u64::try_from(digits).ok()?) * i128::from(POWERS_OF_TEN[9 - scale as usize])),
        _ if digits == 0 => Some(0),
        10..=18 => {
            let billionth = i128::from(POWERS_OF_TEN[scale as usize - 9]);
            unless_tiny(digits.checked_add(billionth / 2)? / billionth)
        }
        _ => None,
    }
}

#[inline(always)]
fn of_double(value: f64) -> Option<i128> {
    match of_usual_double(value) {
        ..0 => of_few_digits(value, 1 << 50, |digits, power| digits as f64 / power as f64 == value),
        billionths => Some(billionths.into()),
    }
}

/// Negative when in doubt. It has no branch, so a loop over it takes several values at once.
#[inline(always)]
pub fn of_usual_double(value: f64) -> i64 {
    /// Adding this rounds to a whole number, and leaves that in the low bits.
    const ROUNDER: f64 = (1u64 << 52) as f64;
    let scaled = value * 1e9;
    let rounded = scaled + ROUNDER;
    // The product, and the shortest decimal, are each within half a last place of the exact value.
    let is_sure = (scaled - (rounded - ROUNDER)).abs() + scaled * (2.0 * f64::EPSILON) < 0.5;
    let billionths = rounded.to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed();
    if is_sure & (scaled >= LEAST_SAFE_PRICE.0 as f64) { billionths } else { -1 }
}

#[inline]
fn of_float(value: f32) -> Option<i128> {
    of_few_digits(value.into(), 1 << 22, |digits, power| digits as f32 / power as f32 == value)
}

/// Finds digits and a power of ten that `mean` a float. Below `limit`, no other decimal of as few places does.
#[inline]
fn of_few_digits(value: f64, limit: i64, mean: impl Fn(i64, i64) -> bool) -> Option<i128> {
    POWERS_OF_TEN.into_iter().find_map(|power| {
        let digits = (value * power as f64 + 0.5) as i64;
        ((0..limit).contains(&digits) && mean(digits, power)).then(|| i128::from(digits) * i128::from(BILLION / power))
    })
}

#[cold]
fn of_text(value: impl ToString) -> Option<i128> {
    unless_tiny(value.to_string().parse::<Number>().ok()?.billionths())
}

#[inline(always)]
fn instant(count: i64, unit: i64, is_utc: bool) -> Option<Stamp> {
    let written = if is_utc { Written::Offset(0) } else { Written::NoZone };
    Some(Stamp { wall: in_range(count.checked_mul(unit)?.into())?.0, written })
}

#[inline(always)]
pub fn stamp(value: Value, meaning: Meaning, last_date: &mut LastDate) -> Option<Stamp> {
    match (value, meaning) {
        (Value::Integer(count), Meaning::Instant { unit, is_utc }) => instant(count.try_into().ok()?, unit, is_utc),
        (Value::Integer(nanos), Meaning::Int96 { is_utc }) => instant(nanos.try_into().ok()?, 1, is_utc),
        (Value::Integer(days), Meaning::Date) => {
            Some(Stamp { written: Written::DateAlone, ..instant(days.try_into().ok()?, DAY, true)? })
        }
        (Value::Integer(count), Meaning::AsStored | Meaning::Unsigned) => {
            let count = u64::try_from(count).ok()?;
            scan::epoch_of(count, count.checked_ilog10()? as usize + 1)
        }
        (Value::Text(text), _) => {
            scan::time(text, last_date).filter(|(_, length)| *length == text.len()).map(|(stamp, _)| stamp)
        }
        _ => None,
    }
}
