//! Types sums and products, and folds their constants exactly.

use super::algebra::{self, Readings};
use super::value::{Sign, Value, blame};
use crate::check::checker::Checker;
use crate::check::typed::{Arithmetic, ExprKind, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Number, Overflow};

impl Checker<'_> {
    pub fn arithmetic(&mut self, written: Arithmetic, left: Value, right: Value, span: Span) -> Option<Value> {
        let Some((operator, readings)) = algebra::arithmetic(written, left.readings, right.readings) else {
            return self.bad_arithmetic(written, left, right);
        };
        let prices = self.prices_in(operator, left, right);
        // `2 * pivot - high` takes one price from two, and leaves one.
        let is_price = readings.likeliest == Type::Distance && prices == Some(Number::whole(1));
        let readings = if is_price { Readings::only(Type::Price) } else { readings };
        let kind = match self.fold(operator, left, right) {
            Some(folded) => self.exact(folded, span)?,
            None => ExprKind::Arithmetic(operator, left.id, right.id),
        };
        let mut value = self.node(kind, readings, span, &[left, right]);
        value.traits.prices = prices.filter(|_| matches!(value.ty(), Type::Price | Type::Distance));
        value.traits.sign = match (operator, left.traits.sign, right.traits.sign, self.constant(value)) {
            (_, Some(_), _, Some(number)) => Some(if number < Number::ZERO { Sign::Minus } else { Sign::Plus }),
            (Arithmetic::Multiply | Arithmetic::Divide, Some(a), Some(b), _) => {
                Some(if a == b { Sign::Plus } else { Sign::Minus })
            }
            (Arithmetic::Multiply | Arithmetic::Divide, a, b, _) => a.or(b),
            _ => None,
        };
        Some(value)
    }

    fn prices_in(&self, operator: Arithmetic, left: Value, right: Value) -> Option<Number> {
        let prices = |value: Value| match value.ty() {
            _ if value.readings.is_literal() => None,
            Type::Price => value.traits.prices.or(Some(Number::whole(1))),
            Type::Distance => value.traits.prices.or(Some(Number::ZERO)),
            _ => None,
        };
        let factor =
            |value: Value| self.constant(value).filter(|_| matches!(value.ty(), Type::Number | Type::Multiple));
        match operator {
            Arithmetic::Add => Number::from_billionths((prices(left)? + prices(right)?).billionths()).ok(),
            Arithmetic::Subtract => Number::from_billionths((prices(left)? - prices(right)?).billionths()).ok(),
            Arithmetic::Multiply => prices(left).or(prices(right))?.times(factor(left).or(factor(right))?).ok(),
            Arithmetic::Divide => prices(left)?.over(factor(right)?).ok(),
            _ => None,
        }
    }

    fn fold(&self, operator: Arithmetic, left: Value, right: Value) -> Option<Result<ExprKind, Overflow>> {
        use Arithmetic::{Add, Divide, Max, Min, Multiply, ScaleDown, ScaleUp, Subtract};
        use ExprKind::{Const, Risk};
        let (a, b, in_r) = match (operator, &self.exprs[left.id].kind, &self.exprs[right.id].kind) {
            (_, &Const(a), &Const(b)) | (Divide, &Risk(a), &Risk(b)) => (a, b, false),
            (Add | Subtract | Min | Max, &Risk(a), &Risk(b)) | (Multiply, &Const(a), &Risk(b)) => (a, b, true),
            (Multiply | Divide, &Risk(a), &Const(b)) if !right.readings.has(Type::Money) => (a, b, true),
            _ => return None,
        };
        let one = Number::whole(1);
        let number = match operator {
            Add => Number::from_billionths((a + b).billionths()),
            Subtract => Number::from_billionths((a - b).billionths()),
            Multiply => a.times(b),
            // Unknown, as it is when a series divides by zero.
            Divide if b == Number::ZERO => return None,
            Divide => a.over(b),
            ScaleUp => a.times(one + b),
            ScaleDown => a.times(one - b),
            Min => Ok(a.min(b)),
            Max => Ok(a.max(b)),
        };
        Some(number.map(if in_r { Risk } else { Const }))
    }

    pub fn exact<T>(&mut self, result: Result<T, Overflow>, span: Span) -> Option<T> {
        result.ok().or_else(|| {
            let error = Diagnostic::error("E0310", span, format!("{} is too large to hold exactly", self.quote(span)));
            self.refuse(
                error
                    .label("too large")
                    .help("a price may reach a billion, a duration 292 years, and other amounts 10^18"),
            )
        })
    }

    fn bad_arithmetic<T>(&mut self, operator: Arithmetic, left: Value, right: Value) -> Option<T> {
        let (a, b) = (left.ty().described(), right.ty().described());
        let message = match operator {
            Arithmetic::Add => format!("cannot add {b} to {a}"),
            Arithmetic::Subtract => format!("cannot take {b} from {a}"),
            Arithmetic::Multiply => format!("cannot multiply {a} by {b}"),
            Arithmetic::Divide => format!("cannot divide {a} by {b}"),
            _ => format!("cannot choose between {a} and {b}"),
        };
        let (odd, other) = blame(left, right);
        let error = odd.error("E0302", message).label(odd.ty().described()).also(other.place(), other.ty().described());
        self.refuse(match operator {
            _ if left.ty() == Type::Bool || right.ty() == Type::Bool => {
                error.help("join conditions with AND or OR, or count one as `if(condition, 1, 0)`")
            }
            Arithmetic::Multiply | Arithmetic::Divide => {
                error.help("scale an amount by a plain number, as in `2 * atr(14, 5m)`")
            }
            _ if other.ty() == Type::Price => {
                error.help("a price moves by a distance or a percent: `spot - 25c`, `VWAP + 1%`")
            }
            Arithmetic::Add | Arithmetic::Subtract => self.mend(error, odd, other.readings.change().likeliest),
            _ => self.mend(error, odd, other.ty()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{rules, typed};

    rules! {
        arithmetic "E0302" [
            "~ WHEN spot + 5m > 1 DO buy 1",
            "~ WHEN spot * spot > 1 DO buy 1",
            "~ WHEN time_left - 5 > 1m DO buy 1",
            "~ WHEN if(true, spot, 1%) > 1 DO buy 1",
        ]
        too_large "E0310" ["~ WHEN spot > 2000000000 DO buy 1", "~ DO buy (9999999999 * 9999999999)"]
    }

    #[test]
    fn constants_fold_exactly_in_base_units() {
        for (text, value) in
            [("0.1 + 0.2", "0.3"), ("25bp", "0.0025"), ("2 * 90s", "180"), ("100 - 2%", "98"), ("max(1, -7, 3)", "3")]
        {
            assert_eq!(typed(text).1, ExprKind::Const(value.parse().unwrap()), "{text}");
        }
        assert_eq!(typed("-(1R - 0.5R) / 2").1, ExprKind::Risk("-0.25".parse().unwrap()));
        assert!(matches!(typed("1 / 0").1, ExprKind::Arithmetic(Arithmetic::Divide, ..)));
        assert!(matches!(typed("spot - 1%").1, ExprKind::Arithmetic(Arithmetic::ScaleDown, ..)));
    }
}
