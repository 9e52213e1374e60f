//! Exact decimals of nine places, one type for each thing that they measure.

use std::fmt;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};
use std::str::FromStr;

use super::{DecimalText, rarely, serde_as_text};

/// The billionths in one.
pub const BILLION: i64 = 1_000_000_000;

/// An amount too large to hold exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("an amount is too large to hold exactly")]
pub struct Overflow;

/// Text that is not a decimal within its type's limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DecimalError {
    /// It is not a number.
    #[error("not a number; write digits with an optional point, such as 1000 or 0.25")]
    Malformed,
    /// It is beyond this limit.
    #[error("too large; the limit is {0}")]
    TooLarge(i128),
}

macro_rules! decimal {
    ($(#[$doc:meta])* $name:ident($raw:ty), limit $limit:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) $raw);

        impl $name {
            /// Zero.
            pub const ZERO: Self = Self(0);
            /// The largest magnitude in billionths. It leaves room to add such amounts.
            pub(crate) const LIMIT: i128 = $limit * BILLION as i128;

            /// A whole amount.
            pub const fn whole(amount: i32) -> Self {
                Self(amount as $raw * BILLION as $raw)
            }

            /// The amount in billionths.
            pub const fn billionths(self) -> i128 {
                self.0 as i128
            }

            /// The nearest float.
            pub fn to_f64(self) -> f64 {
                // The conversion from 128 bits is a slow library call.
                let wide = |_| rarely(move || self.0 as f64);
                i64::try_from(self.billionths()).map_or_else(wide, |narrow| narrow as f64) / BILLION as f64
            }

            #[inline(always)]
            pub(crate) fn from_billionths(billionths: i128) -> Result<Self, Overflow> {
                let fits = match i64::try_from(billionths) {
                    Ok(narrow) => i128::from(narrow.unsigned_abs()) <= Self::LIMIT,
                    Err(_) => rarely(move || (-Self::LIMIT..=Self::LIMIT).contains(&billionths)),
                };
                fits.then_some(Self(billionths as $raw)).ok_or(Overflow)
            }

            /// The magnitude.
            pub fn abs(self) -> Self {
                Self(self.0.abs())
            }
        }

        impl FromStr for $name {
            type Err = DecimalError;
            fn from_str(text: &str) -> Result<Self, DecimalError> {
                Self::from_billionths(parse_billionths(text)?).map_err(|_| DecimalError::TooLarge($limit))
            }
        }
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(DecimalText::new(self.billionths()).as_str())
            }
        }
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
        serde_as_text!($name, |amount, to| to.serialize_str(DecimalText::new(amount.billionths()).as_str()));

        impl Add for $name {
            type Output = Self;
            fn add(self, other: Self) -> Self {
                Self(self.0 + other.0)
            }
        }
        impl Sub for $name {
            type Output = Self;
            fn sub(self, other: Self) -> Self {
                Self(self.0 - other.0)
            }
        }
        impl Neg for $name {
            type Output = Self;
            fn neg(self) -> Self {
                Self(-self.0)
            }
        }
        impl AddAssign for $name {
            fn add_assign(&mut self, other: Self) {
                self.0 += other.0;
            }
        }
        impl SubAssign for $name {
            fn sub_assign(&mut self, other: Self) {
                self.0 -= other.0;
            }
        }
        impl std::iter::Sum for $name {
            fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
                amounts.fold(Self::ZERO, Add::add)
            }
        }
    };
}

decimal!(
    /// Dollars for one share, coin or unit of a ticket; at most a billion.
    Price(i64), limit 1_000_000_000
);
decimal!(
    /// Shares, coins or contracts; at most 10^18.
    Quantity(i128), limit 1_000_000_000_000_000_000
);
decimal!(
    /// Dollars; at most 10^18.
    Money(i128), limit 1_000_000_000_000_000_000
);
decimal!(
    /// A plain number or ratio; at most 10^18.
    Number(i128), limit 1_000_000_000_000_000_000
);

impl Price {
    /// Halfway between two prices.
    pub(crate) fn middle(self, other: Self) -> Self {
        Self((self.0 + other.0 + 1) >> 1)
    }

    pub(crate) fn round_down(self, step: Self) -> Self {
        Self(self.0 - self.0.rem_euclid(step.0))
    }

    pub(crate) fn round_up(self, step: Self) -> Self {
        -(-self).round_down(step)
    }

    #[inline(always)]
    pub(crate) fn times(self, quantity: Quantity) -> Result<Money, Overflow> {
        match quantity.as_whole() {
            Some(whole) => Money::from_billionths(self.billionths() * i128::from(whole)),
            None => self.times_any(quantity),
        }
    }

    #[inline(never)]
    fn times_any(self, quantity: Quantity) -> Result<Money, Overflow> {
        // Equity is marked at every tick, and this way needs no division of 128 bits.
        if let Ok(quantity) = i64::try_from(quantity.0) {
            let (whole, fraction) = (quantity / BILLION, quantity % BILLION);
            let least = self.0 % BILLION * fraction;
            let rounded = (least + least.signum() * (BILLION / 2)) / BILLION;
            let product = self.billionths() * i128::from(whole) + i128::from(self.0 / BILLION * fraction + rounded);
            return Money::from_billionths(product);
        }
        Money::from_billionths(mul_div(self.billionths(), quantity.0, BILLION.into())?)
    }

    pub(crate) fn basis_points(self, points: Number) -> Result<Self, Overflow> {
        Self::from_billionths(Money(self.billionths()).basis_points(points)?.0)
    }

    /// With at least the two places of cents.
    pub(crate) fn padded(self) -> String {
        let text = self.to_string();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        format!("{whole}.{fraction:0<2}")
    }
}

impl Quantity {
    /// The number of shares or coins, if it is whole and at most nine billion.
    #[inline(always)]
    pub(crate) fn as_whole(self) -> Option<i64> {
        i64::try_from(self.0).ok().filter(|billionths| billionths % BILLION == 0).map(|billionths| billionths / BILLION)
    }

    pub(crate) fn round_down(self, lot: Self) -> Self {
        match (u64::try_from(self.0), u64::try_from(lot.0)) {
            (Ok(amount), Ok(lot)) => Self((amount - amount % lot).into()),
            _ => Self(self.0 - self.0.rem_euclid(lot.0)),
        }
    }

    pub(crate) fn scaled(self, ratio: Number) -> Result<Self, Overflow> {
        Self::from_billionths(mul_div(self.0, ratio.0, BILLION.into())?)
    }
}

impl Money {
    pub(crate) fn basis_points(self, points: Number) -> Result<Self, Overflow> {
        Self::from_billionths(mul_div(self.0, points.0, 10_000 * i128::from(BILLION))?)
    }

    /// To the cent, as `-$1,077.79`. An amount below half a cent keeps its digits.
    pub(crate) fn dollars(self) -> String {
        let (sign, cents) = (if self.0 < 0 { "-" } else { "" }, (self.0.unsigned_abs() + 5_000_000) / 10_000_000);
        match cents {
            0 if self.0 != 0 => format!("{sign}${}", self.abs()),
            _ => format!("{sign}${}.{:02}", grouped(cents / 100), cents % 100),
        }
    }

    #[inline(always)]
    pub(crate) fn times(self, factor: Number) -> Result<Self, Overflow> {
        self.share(Quantity(factor.0), Quantity::whole(1))
    }

    /// The share of this amount that `part` is of `whole`.
    #[inline(always)]
    pub(crate) fn share(self, part: Quantity, whole: Quantity) -> Result<Self, Overflow> {
        if part == whole {
            return Ok(self);
        }
        Self::from_billionths(mul_div(self.0, part.0, whole.0)?)
    }

    pub(crate) fn per(self, quantity: Quantity) -> Result<Price, Overflow> {
        // Most quantities are whole, and then 64 bits do.
        if let (Ok(amount @ 0..), Some(whole @ 1..)) = (i64::try_from(self.0), quantity.as_whole()) {
            return Price::from_billionths(((amount as u64 + whole as u64 / 2) / whole as u64).into());
        }
        Price::from_billionths(mul_div(self.0, BILLION.into(), quantity.0)?)
    }

    /// This amount in units of another.
    pub(crate) fn ratio(self, unit: Self) -> Result<Number, Overflow> {
        Number::from_billionths(mul_div(self.0, BILLION.into(), unit.0)?)
    }
}

impl Number {
    /// The number, if it has no fraction.
    pub(crate) fn as_whole(self) -> Option<i64> {
        let billion = i128::from(BILLION);
        (self.0 % billion == 0).then_some((self.0 / billion) as i64)
    }

    pub(crate) fn times(self, other: Self) -> Result<Self, Overflow> {
        Self::from_billionths(mul_div(self.0, other.0, BILLION.into())?)
    }

    /// The quotient; dividing by zero overflows.
    pub(crate) fn over(self, other: Self) -> Result<Self, Overflow> {
        Self::from_billionths(mul_div(self.0, BILLION.into(), other.0)?)
    }
}

/// With commas between thousands.
pub fn grouped(count: u128) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}

/// `a * b / divisor`, with halves rounded away from zero.
#[inline(never)]
fn mul_div(a: i128, b: i128, divisor: i128) -> Result<i128, Overflow> {
    if let (Ok(a), Ok(b), Ok(divisor @ 1..)) = (u64::try_from(a), i64::try_from(b), u64::try_from(divisor)) {
        let size = (u128::from(a) * u128::from(b.unsigned_abs()) + u128::from(divisor / 2)) / u128::from(divisor);
        return Ok(if b < 0 { -(size as i128) } else { size as i128 });
    }
    match a.checked_mul(b).and_then(|product| product.checked_add((divisor / 2).abs() * product.signum())) {
        Some(sum) => sum.checked_div(divisor).ok_or(Overflow),
        None => long_mul_div(a, b, divisor).ok_or(Overflow),
    }
}

/// The same by long division, for a product of more than 128 bits, such as a large cost times a count of cheap coins.
#[cold]
fn long_mul_div(a: i128, b: i128, divisor: i128) -> Option<i128> {
    let sign = a.signum() * b.signum() * divisor.signum();
    let divisor = divisor.unsigned_abs();
    let (low, high) = a.unsigned_abs().carrying_mul(b.unsigned_abs(), divisor / 2);
    let (mut quotient, mut remainder) = (0_u128, Some(high).filter(|high| *high < divisor)?);
    for bit in (0..u128::BITS).rev() {
        remainder = remainder << 1 | low >> bit & 1;
        if remainder >= divisor {
            (quotient, remainder) = (quotient | 1 << bit, remainder - divisor);
        }
    }
    Some(i128::try_from(quotient).ok()? * sign)
}

/// Reads `-12.5` or `1e-8`, rounding the digits past the ninth place.
fn parse_billionths(text: &str) -> Result<i128, DecimalError> {
    let (mantissa, exponent) = match text.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().map_err(|_| DecimalError::Malformed)?),
        None => (text, 0),
    };
    let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let mut digits = whole.bytes().chain(fraction.bytes());
    if whole.len() + fraction.len() == 0 || !digits.clone().all(|digit| digit.is_ascii_digit()) {
        return Err(DecimalError::Malformed);
    }
    let kept = whole.len() as i64 + i64::from(exponent) + 9;
    let mut billionths: i128 = 0;
    for _ in 0..kept {
        let digit = digits.next().map_or(0, |digit| digit - b'0');
        billionths = billionths.saturating_mul(10).saturating_add(digit.into());
    }
    if kept >= 0 && digits.next().is_some_and(|digit| digit >= b'5') {
        billionths = billionths.saturating_add(1);
    }
    Ok(if mantissa.starts_with('-') { -billionths } else { billionths })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips_in_its_shortest_form() {
        for (text, shortest) in [
            ("510.2500", "510.25"),
            ("-.5", "-0.5"),
            ("+7.", "7"),
            ("1e-8", "0.00000001"),
            ("1.5E3", "1500"),
            ("0.0000000015", "0.000000002"),
            ("1e-30", "0"),
            ("999999999999999999.999999999", "999999999999999999.999999999"),
        ] {
            assert_eq!(text.parse::<Quantity>().unwrap().to_string(), shortest);
        }
    }

    #[test]
    fn malformed_and_oversized_text_is_refused() {
        for text in ["", ".", "-", "1,5", "1.2.3", "e5", "NaN", "--1"] {
            assert_eq!(text.parse::<Price>(), Err(DecimalError::Malformed), "{text}");
        }
        assert_eq!("1e400".parse::<Price>(), Err(DecimalError::TooLarge(1_000_000_000)));
    }

    #[test]
    fn products_round_halves_away_from_zero_and_overflow_is_an_error() {
        let half: Quantity = "0.5".parse().unwrap();
        assert_eq!(Price(1).times(half), Ok(Money(1)));
        assert_eq!(Price(-1).times(half), Ok(Money(-1)));
        assert_eq!(Price::whole(1000).times("1e17".parse().unwrap()), Err(Overflow));
    }

    #[test]
    fn a_product_may_pass_128_bits_if_its_quotient_does_not() {
        let big = 10_i128.pow(27);
        for (a, b, divisor, quotient) in [
            (big, big, 3 * big, Ok(big / 3)),
            (-big, 2 * big, 3 * big, Ok(-(2 * big / 3 + 1))),
            (big + 1, big, -2 * big, Ok(-(big / 2 + 1))),
            (i128::MAX, i128::MAX, i128::MAX, Ok(i128::MAX)),
            (i128::MAX, 4, 2, Err(Overflow)),
            (5, -1, 2, Ok(-3)),
            (u64::MAX.into(), i64::MIN.into(), 1, Ok(i128::from(u64::MAX) * i128::from(i64::MIN))),
            (big, big, 1, Err(Overflow)),
            (big, big, 0, Err(Overflow)),
        ] {
            assert_eq!(mul_div(a, b, divisor), quotient, "{a} * {b} / {divisor}");
        }
    }
}
