//! The one kind of thing that a register holds.

use serde::{Deserialize, Serialize};

use crate::market::{BILLION, Duration, Money, Number, Price, Quantity, Volume};

const ONE: f64 = BILLION as f64;
/// A float holds every whole count up to this.
const EXACT: u64 = 1 << f64::MANTISSA_DIGITS;

/// A count of billionths, a truth, or unknown.
///
/// A float holds every whole count below 2^53, so decimals of nine places up to 9,007,199 add and
/// compare exactly, while indicators keep the digits beyond the ninth. Unknown is NaN.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Value(pub f64);

impl Value {
    pub const UNKNOWN: Self = Self(f64::NAN);
    pub const ZERO: Self = Self(0.0);
    pub const FALSE: Self = Self(0.0);
    pub const TRUE: Self = Self(1.0);

    pub fn from_billionths(billionths: i128) -> Self {
        // The conversion from 128 bits is a slow library call, which the compiler must not hoist.
        #[cold]
        #[inline(never)]
        fn wide(billionths: i128) -> f64 {
            billionths as f64
        }
        Self(i64::try_from(billionths).map_or_else(|_| wide(billionths), |narrow| narrow as f64))
    }

    pub fn from_f64(amount: f64) -> Self {
        Self(amount * ONE)
    }

    /// As `as f64` does, but by halves, since few processors convert a vector of 64-bit counts.
    #[inline(always)]
    pub fn from_count(billionths: i64) -> Self {
        Self(f64::from((billionths >> 32) as i32) * (1u64 << 32) as f64 + f64::from(billionths as u32))
    }

    /// Unknown if it is neither. It is spelt in bits so as to take no branch, which could go either way.
    #[inline(always)]
    pub fn truth(is_true: bool, is_false: bool) -> Self {
        let bits = |holds: bool, value: Self| u64::from(holds).wrapping_neg() & value.0.to_bits();
        Self(f64::from_bits(bits(is_true, Self::TRUE) | bits(!(is_true | is_false), Self::UNKNOWN)))
    }

    pub fn is_known(self) -> bool {
        !self.0.is_nan()
    }

    pub fn is_true(self) -> bool {
        self.0 == 1.0
    }

    fn is_false(self) -> bool {
        self.0 == 0.0
    }

    pub fn to_f64(self) -> Option<f64> {
        self.is_known().then_some(self.0 / ONE)
    }

    /// The nearest count of billionths; beyond the limit, the limit.
    fn billionths(self, limit: i128) -> Option<i128> {
        // Rounding, and the conversion to 128 bits, are slow library calls.
        let narrow = self.0 as i64;
        if narrow as f64 == self.0 && narrow.unsigned_abs() <= EXACT {
            return Some(i128::from(narrow).clamp(-limit, limit));
        }
        self.is_known().then(|| without_noise((self.0.round() as i128).clamp(-limit, limit)))
    }

    pub fn to_price(self) -> Option<Price> {
        self.billionths(Price::LIMIT).map(|billionths| Price(billionths as i64))
    }

    pub fn to_number(self) -> Option<Number> {
        self.billionths(Number::LIMIT).map(Number)
    }

    pub fn to_money(self) -> Option<Money> {
        self.billionths(Money::LIMIT).map(Money)
    }

    pub fn to_quantity(self) -> Option<Quantity> {
        self.billionths(Quantity::LIMIT).map(Quantity)
    }

    pub fn plus(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }

    pub fn minus(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }

    pub fn times(self, other: Self) -> Self {
        Self(self.0 * other.0 / ONE).snapped()
    }

    pub fn over(self, other: Self) -> Self {
        Self(self.0 * ONE / other.0).snapped()
    }

    pub fn sqrt(self) -> Self {
        Self((self.0 * ONE).sqrt()).snapped()
    }

    /// The natural logarithm.
    pub fn log(self) -> Self {
        Self::from_f64(libm::log(self.0 / ONE)).snapped()
    }

    /// Takes the rounding error out of a result that is a whole count of billionths.
    pub fn snapped(self) -> Self {
        let whole = (self.0 + 0.5f64.copysign(self.0)) as i64 as f64;
        match self.0 {
            value if value.is_infinite() => Self::UNKNOWN,
            value if (value - whole).abs() <= value.abs() * (2.0 * f64::EPSILON) => Self(whole),
            _ => self,
        }
    }

    pub fn min(self, other: Self) -> Self {
        if self.0 <= other.0 || !self.is_known() { self } else { other }
    }

    pub fn max(self, other: Self) -> Self {
        if self.0 >= other.0 || !self.is_known() { self } else { other }
    }

    pub fn less(self, other: Self) -> Self {
        self.compared(other, self.0 < other.0)
    }

    pub fn less_or_equal(self, other: Self) -> Self {
        self.compared(other, self.0 <= other.0)
    }

    pub fn equal(self, other: Self) -> Self {
        self.compared(other, self.0 == other.0)
    }

    fn compared(self, other: Self, holds: bool) -> Self {
        if self.is_known() && other.is_known() { holds.into() } else { Self::UNKNOWN }
    }

    pub fn not(self) -> Self {
        Self(1.0 - self.0)
    }

    pub fn and(self, other: Self) -> Self {
        if self.is_false() || other.is_false() { Self::FALSE } else { Self(self.0 * other.0) }
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_true() || other.is_true() { Self::TRUE } else { Self(self.0 + other.0) }
    }

    pub fn choose(self, if_true: Self, if_false: Self) -> Self {
        match self {
            _ if self.is_true() => if_true,
            _ if self.is_false() => if_false,
            _ => Self::UNKNOWN,
        }
    }
}

/// Bit for bit, so that equal constants share a register. The language compares with `equal`.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Value {}

impl std::hash::Hash for Value {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self(u8::from(truth).into())
    }
}

impl From<u32> for Value {
    fn from(count: u32) -> Self {
        Self(f64::from(count) * ONE)
    }
}

impl From<Price> for Value {
    fn from(price: Price) -> Self {
        Self(price.0 as f64)
    }
}

/// As seconds.
impl From<Duration> for Value {
    fn from(length: Duration) -> Self {
        Self(length.0 as f64)
    }
}

impl From<Money> for Value {
    fn from(amount: Money) -> Self {
        Self::from_billionths(amount.0)
    }
}

impl From<Quantity> for Value {
    fn from(amount: Quantity) -> Self {
        Self::from_billionths(amount.0)
    }
}

impl From<Volume> for Value {
    fn from(volume: Volume) -> Self {
        volume.known().into()
    }
}

impl From<Number> for Value {
    fn from(amount: Number) -> Self {
        Self::from_billionths(amount.0)
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(known: Option<T>) -> Self {
        known.map_or(Self::UNKNOWN, Into::into)
    }
}

/// Rounds a large count to the digits that a float is sure of, so that `buy 123456789013` buys just that many coins.
fn without_noise(billionths: i128) -> i128 {
    if billionths.unsigned_abs() <= EXACT.into() {
        return billionths;
    }
    let step = 10_i128.pow(billionths.abs().ilog10() + 1 - f64::DIGITS);
    (billionths + billionths.signum() * (step / 2)) / step * step
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(text: &str) -> Value {
        text.parse::<Number>().unwrap().into()
    }

    #[test]
    fn decimal_results_are_exact() {
        assert_eq!(Value(value("0.1").0 + value("0.2").0), value("0.3"));
        assert_eq!(value("167.56").times(value("0.995")), value("166.7222"));
        assert_eq!(value("67891.23").times(value("1.013")), value("68773.81599"));
        assert_eq!(value("110.11").over(value("1.1")), value("100.1"));
        assert!(!value("1").over(Value::ZERO).is_known());
        assert_eq!((value("1.21").sqrt(), value("1").log()), (value("1.1"), Value::ZERO));
        assert!(![value("-1").sqrt(), value("-1").log(), Value::ZERO.log()].into_iter().any(Value::is_known));
    }

    #[test]
    fn logic_has_three_values() {
        assert!(Value::UNKNOWN.or(Value::TRUE).is_true());
        assert!(Value::UNKNOWN.and(Value::FALSE).is_false());
        for unknown in [Value::UNKNOWN.not(), Value::UNKNOWN.and(Value::TRUE), Value::FALSE.or(Value::UNKNOWN)] {
            assert!(!unknown.is_known());
        }
    }
}
