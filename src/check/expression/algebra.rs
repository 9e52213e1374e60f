//! Which types an operator takes and gives. A literal such as `2` or `$2` can be read as several.

use crate::check::typed::{Arithmetic, Type};

use Type::{Bool, Clock, Delta, Distance, Duration, Expiry, Money, Multiple, Number, Percent, Price, Quantity};

const TYPES: [Type; 12] =
    [Number, Price, Distance, Quantity, Money, Percent, Multiple, Delta, Expiry, Duration, Clock, Bool];

/// The types that a value can serve as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Readings {
    /// The one that it has when nothing asks for another.
    pub likeliest: Type,
    all: u16,
}

impl Readings {
    /// A number without a unit.
    pub const BARE: Self = Self::only(Number).or(Price).or(Distance).or(Quantity).or(Delta).or(Expiry);
    /// `$n`.
    pub const DOLLARS: Self = Self::only(Price).or(Distance).or(Money);

    pub const fn only(ty: Type) -> Self {
        Self { likeliest: ty, all: 1 << ty as u16 }
    }

    pub const fn or(self, ty: Type) -> Self {
        Self { all: self.all | 1 << ty as u16, ..self }
    }

    pub fn has(self, ty: Type) -> bool {
        self.all >> ty as u16 & 1 == 1
    }

    pub fn is_literal(self) -> bool {
        self == Self::BARE || self == Self::DOLLARS
    }

    /// The types that both can serve as, for a comparison or a choice between the two.
    pub fn shared(self, other: Self) -> Option<Self> {
        let all = self.all & other.all;
        let preferred = if self.is_literal() { [other, self] } else { [self, other] }.map(|side| side.likeliest);
        let likeliest = preferred.into_iter().chain(TYPES).find(|ty| self.has(*ty) && other.has(*ty))?;
        Some(Self { likeliest, all })
    }

    fn each(self) -> impl Iterator<Item = Type> {
        let others = TYPES.into_iter().filter(move |ty| *ty != self.likeliest && self.has(*ty));
        std::iter::once(self.likeliest).chain(others)
    }

    /// The readings of a move in this value: a Price moves by a Distance.
    pub fn change(self) -> Self {
        match self.likeliest {
            Price => Self::only(Distance),
            Clock => Self::only(Duration),
            _ => self,
        }
    }
}

/// The operation that `left operator right` stands for and the readings of its result, if it makes sense.
pub fn arithmetic(operator: Arithmetic, left: Readings, right: Readings) -> Option<(Arithmetic, Readings)> {
    match operator {
        Arithmetic::Add | Arithmetic::Subtract => sum(operator, left, right),
        Arithmetic::Multiply | Arithmetic::Divide => Some((operator, product(operator, left, right)?)),
        _ => Some((operator, left.shared(right).filter(|shared| shared.likeliest != Bool)?)),
    }
}

fn sum(operator: Arithmetic, left: Readings, right: Readings) -> Option<(Arithmetic, Readings)> {
    if left.is_literal() && right.is_literal() {
        return Some((operator, if left == right { left } else { Readings::DOLLARS }));
    }
    // `spot / open - 1` is still a ratio.
    let is_ratio = |side: Readings| side.likeliest == Number && side.has(Percent);
    if is_ratio(left) && right == Readings::BARE || left == Readings::BARE && is_ratio(right) {
        return Some((operator, Readings::only(Number).or(Percent)));
    }
    // A literal on the right is a step from the left side: `spot - 2` is a Price before it is a Distance.
    let right = if right.is_literal() { Readings { likeliest: Distance, ..right } } else { right };
    if let Some(readings) = combine(left, right, |a, b| sum_type(operator, a, b)) {
        return Some((operator, readings));
    }
    let scale = if operator == Arithmetic::Add { Arithmetic::ScaleUp } else { Arithmetic::ScaleDown };
    // `100 + 2%` is a Price, and the `1 + 2%` of `spot * (1 + 2%)` a Number.
    let scaled = if left == Readings::BARE { left } else { Readings::only(Price) };
    (left.has(Price) && right.has(Percent)).then_some((scale, scaled))
}

fn sum_type(operator: Arithmetic, left: Type, right: Type) -> Option<Type> {
    let adds = operator == Arithmetic::Add;
    match (left, right) {
        (Price, Price) if !adds => Some(Distance),
        (Clock, Clock) => (!adds).then_some(Duration),
        (Price, Distance) | (Clock, Duration) => Some(left),
        (Distance, Price) | (Duration, Clock) if adds => Some(right),
        _ => (left == right && left != Bool).then_some(left),
    }
}

fn product(operator: Arithmetic, left: Readings, right: Readings) -> Option<Readings> {
    let divides = operator == Arithmetic::Divide;
    let scales = |side: Readings| !side.has(Bool) && !side.has(Clock);
    if right == Readings::BARE {
        // `spot / 500` may be a ratio of two prices.
        let is_ratio = divides && left == Readings::only(Price);
        return scales(left).then_some(if is_ratio { left.or(Number) } else { left });
    }
    if left == Readings::BARE && !divides {
        return scales(right).then_some(right);
    }
    if !divides {
        return combine(left, right, |a, b| product_type(a, b).or_else(|| product_type(b, a)));
    }
    // `$5000 / spot` is a count of shares before it is a ratio.
    let left = if left == Readings::DOLLARS && right != left { Readings { likeliest: Money, ..left } } else { left };
    let quotient = combine(left, right, quotient_type)?;
    Some(match (quotient.likeliest, left.likeliest, right.likeliest) {
        (Number, Distance, Price) => quotient.or(Percent),
        (Number, ..) => quotient.or(Percent).or(Multiple),
        _ => quotient,
    })
}

fn product_type(left: Type, right: Type) -> Option<Type> {
    match (left, right) {
        (Bool | Clock, _) => None,
        (_, Number | Multiple) => Some(left),
        (Price, Percent) => Some(Distance),
        (Distance | Money | Quantity | Duration | Percent, Percent) | (Distance | Quantity, Delta) => Some(left),
        (Price | Distance, Quantity) => Some(Money),
        _ => None,
    }
}

fn quotient_type(left: Type, right: Type) -> Option<Type> {
    match (left, right) {
        (Bool | Clock, _) => None,
        (_, Number | Multiple) => Some(left),
        (Distance, Price) | (Price, Distance) | (Number, Percent) => Some(Number),
        (Money, Price | Distance) => Some(Quantity),
        (Money, Quantity) => Some(Price),
        (Money, Percent) => Some(Money),
        _ => (left == right).then_some(Number),
    }
}

/// Every type that `rule` gives for a reading of each side; the first is the likeliest.
fn combine(left: Readings, right: Readings, rule: impl Fn(Type, Type) -> Option<Type>) -> Option<Readings> {
    let mut types = left.each().flat_map(|a| right.each().map(move |b| (a, b))).filter_map(|(a, b)| rule(a, b));
    let likeliest = Readings::only(types.next()?);
    Some(types.fold(likeliest, Readings::or))
}

impl Type {
    /// The type as a sentence names it.
    pub fn described(self) -> &'static str {
        match self {
            Number => "a number",
            Price => "a price",
            Distance => "a distance between prices",
            Money => "an amount of money",
            Percent => "a percent",
            Duration => "a duration",
            Clock => "a time of day",
            Multiple => "a multiple",
            Delta => "a delta",
            Expiry => "a count of days to expiry",
            Quantity => "a quantity",
            Bool => "a condition",
        }
    }

    /// How a value of the type is written.
    pub fn examples(self) -> &'static str {
        match self {
            Number => "`14` or `0.5`",
            Price => "`510.25` or `VWAP + 1%`",
            Distance => "`25c` or `2 * atr(14, 5m)`",
            Money => "`$500` or `0.25R`",
            Percent => "`1.5%` or `25bp`",
            Duration => "`30s`, `5m` or `2h`",
            Clock => "`15:30`",
            Multiple => "`2x`",
            Delta => "`30delta`",
            Expiry => "`45dte`",
            Quantity => "`100`",
            Bool => "`spot > VWAP`",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::typed;

    #[test]
    fn expressions_have_the_types_that_a_trader_expects() {
        for (text, ty) in [
            ("spot - 2", Price),
            ("spot - $2", Price),
            ("spot - 3c", Price),
            ("VWAP + 0.8%", Price),
            ("spot * (1 - 2%)", Price),
            ("100 - 2 * atr(14, 5m)", Price),
            ("(high(5m) + low(5m)) / 2", Price),
            ("2x * spot", Price),
            ("sma(9, 5m, (high + low + close) / 3)", Price),
            ("2 * ((high(1d) + low(1d) + close(1d)) / 3) - high(1d)", Price),
            ("HOD + LOD - open", Price),
            ("(HOD + LOD) / 2 - open", Distance),
            ("2 * spot - 2 * open", Distance),
            ("spot - open", Distance),
            ("HOD - (spot - 1)", Distance),
            ("spot * 1%", Distance),
            ("atr(14, 5m) + 0.5", Distance),
            ("stdev(20, 5m)", Distance),
            ("ema(9, 5m, ema(12, 5m) - ema(26, 5m))", Distance),
            ("(spot - VWAP) / stdev(20, 5m)", Number),
            ("spot / open", Number),
            ("spot * volume", Money),
            ("$5000 / spot", Quantity),
            ("0.5R / atr(14, 5m)", Quantity),
            ("sma(20, 5m, volume)", Quantity),
            ("stdev(20, 5m, velocity(5m))", Percent),
            ("max(gap, 0)", Percent),
            ("clock - 09:30", Duration),
            ("(spot - open) / open > 1%", Bool),
            ("spot / open - 1 > 1%", Bool),
            ("spot - open > 0", Bool),
            ("abs(spot - 500) < atr(14, 5m)", Bool),
            ("volume(5m) / sma(20, 5m, volume) > 2x", Bool),
            ("volume(5m) > 2 * sma(20, 5m, volume)", Bool),
            ("velocity(5m) > 0", Bool),
            ("spot * volume > $1000000", Bool),
            ("spread < $0.05", Bool),
        ] {
            assert_eq!(typed(text).0, ty, "{text}");
        }
    }
}
