//! Numbers as an author reads them: short, and never with the eight digits in a row that could be a date.

use crate::market::{BILLION, Duration, Money, Price};

const SCALES: [(f64, &str); 4] = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "K")];

/// Seven digits at most, as in `510.25`; and fewer at either extreme, as in `12.3B` and `1.2346e-5`.
pub fn compact(number: f64) -> String {
    match number.abs() {
        size if !size.is_finite() => "unknown".into(),
        0.0 => "0".into(),
        size if !(1e-3..1e15).contains(&size) => {
            let text = format!("{number:.4e}");
            text.split_once('e').map_or(text.clone(), |(digits, power)| format!("{}e{power}", trimmed(digits)))
        }
        9_999_999.5.. => rough(number),
        _ => significant(number, 7),
    }
}

/// Three digits, as in `12.3K`.
pub fn rough(number: f64) -> String {
    match scale_of(number) {
        _ if !(1e-3..1e15).contains(&number.abs()) => compact(number),
        (scale, suffix) => significant(number / scale, 3) + suffix,
    }
}

/// The largest of a thousand, a million and so on that a number reaches, and its letter.
pub fn scale_of(number: f64) -> (f64, &'static str) {
    SCALES.into_iter().find(|(scale, _)| number.abs() >= *scale).unwrap_or((1.0, ""))
}

fn significant(number: f64, digits: i32) -> String {
    let whole_digits = libm::floor(libm::log10(number.abs())) as i32 + 1;
    rounded(number, (digits - whole_digits).clamp(0, 7) as usize)
}

pub fn rounded(number: f64, places: usize) -> String {
    let mut text = String::new();
    push_rounded(&mut text, number, places);
    text
}

/// To at most nine places, without trailing zeros. A frame has thousands, for which `format!` is slow.
pub fn push_rounded(text: &mut String, number: f64, places: usize) {
    if number.abs() >= 9_999_999.5 || number.is_nan() {
        return text.push_str(&compact(number));
    }
    // It is a whole number over a power of two, and a tie goes to the even digit.
    let bits = number.abs().to_bits();
    let (mantissa, shift) = (bits & ((1 << 52) - 1) | 1 << 52, (1075 - (bits >> 52)).min(127));
    let scaled = u128::from(mantissa) * 10u128.pow(places as u32);
    let (mut count, mut places) = (((scaled + (1 << (shift - 1)) - 1 + (scaled >> shift & 1)) >> shift) as u64, places);
    while places > 0 && count.is_multiple_of(10) {
        (count, places) = (count / 10, places - 1);
    }
    if number < 0.0 && count > 0 {
        text.push('-');
    }
    let (mut digits, mut length) = ([0; 20], 0);
    while count > 0 || length <= places {
        (digits[length], count, length) = (b'0' + (count % 10) as u8, count / 10, length + 1);
    }
    for place in (0..length).rev() {
        text.push(digits[place].into());
        if place == places && place > 0 {
            text.push('.');
        }
    }
}

fn trimmed(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

pub fn price(price: impl Into<Option<Price>>) -> String {
    compact(price.into().map_or(f64::NAN, Price::to_f64))
}

/// A price that was worked out, whose last digits say nothing.
pub fn estimate(price: f64) -> String {
    if price.abs() >= 10.0 {
        rounded(price, 2)
    } else if price.abs() >= 1e-3 {
        significant(price, 5)
    } else {
        compact(price)
    }
}

/// To the cent below $1,000, and to the dollar from there.
pub fn dollars(money: Money) -> String {
    let (sign, size) = (if money < Money::ZERO { "-" } else { "" }, money.abs().to_f64());
    match size {
        1e3.. => format!("{sign}${}", rounded(size, 0)),
        _ if money.0 % i128::from(BILLION) == 0 => format!("{sign}${size:.0}"),
        _ => format!("{sign}${size:.2}"),
    }
}

/// Dollars with a sign.
pub fn gain(money: Money) -> String {
    format!("{}{}", if money > Money::ZERO { "+" } else { "" }, dollars(money))
}

/// As in `5h30m`. Seconds are shown only under ten minutes.
pub fn duration(length: Duration) -> String {
    let seconds = length.0.unsigned_abs() / BILLION.unsigned_abs();
    let parts = [(seconds / 3600, "h"), (seconds / 60 % 60, "m"), (if seconds < 600 { seconds % 60 } else { 0 }, "s")];
    let text: String = parts.iter().filter(|(count, _)| *count > 0).map(|(n, unit)| format!("{n}{unit}")).collect();
    let text = if text.is_empty() { format!("{}s", rounded(length.0.unsigned_abs() as f64 / 1e9, 3)) } else { text };
    format!("{}{text}", if length < Duration::ZERO { "-" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_is_that_of_format() {
        let mut state = 1u64;
        for _ in 0..20_000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let count = f64::from((state >> 32) as i32 >> (8 + (state >> 16) % 24));
            let number = count / [1.0, 2.0, 8.0, 1024.0, 10.0, 1e3, 1e9, 3.0, 1e300][(state >> 24) as usize % 9];
            for places in 0..=9 {
                let plain = format!("{number:.places$}");
                assert_eq!(rounded(number, places), Some(trimmed(&plain)).filter(|it| *it != "-0").unwrap_or("0"));
            }
        }
    }
}
