//! Types comparisons, crosses and percentiles.

use super::algebra::Readings;
use super::value::{Place, Value, blame};
use crate::check::checker::Checker;
use crate::check::names::Word;
use crate::check::typed::{Comparison, ExprKind, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Number;
use crate::syntax::ast::{BinaryOp, Expr, Spanned};

impl Checker<'_> {
    pub fn comparison(
        &mut self,
        operator: Spanned<BinaryOp>,
        left: &Expr,
        right: &Expr,
        span: Span,
        at: Place,
    ) -> Option<Value> {
        let left = self.expr(left, at);
        let right = match self.word(right, at) {
            Some(Word::Percentile(rank)) => {
                let sampled = self.lasting(left?, "a percentile")?;
                Some(self.node(ExprKind::Percentile(sampled.id, rank), sampled.readings, right.span, &[sampled]))
            }
            _ => self.expr(right, at),
        };
        let (left, right) = self.widen_zero(left?, right?);
        let ty = self.comparable(left, right)?;
        if ty == Type::Bool && !matches!(operator.value, BinaryOp::Equal | BinaryOp::NotEqual) {
            let message = format!("{} compares amounts, not conditions", self.quote(operator.span));
            let error = Diagnostic::error("E0301", operator.span, message).label("needs an amount on each side");
            return self.refuse(error.also(left.place(), "a condition").help("join conditions with AND or OR"));
        }
        let (left, right) = (self.fitted(left, ty), self.fitted(right, ty));
        let (left, right) = (left?, right?);
        self.doubt_days_held(left, right);
        self.doubt_days_held(right, left);
        let comparison = match operator.value {
            BinaryOp::Less => Comparison::Less,
            BinaryOp::LessOrEqual => Comparison::LessOrEqual,
            BinaryOp::Greater => Comparison::Greater,
            BinaryOp::GreaterOrEqual => Comparison::GreaterOrEqual,
            BinaryOp::Equal => Comparison::Equal,
            BinaryOp::NotEqual => Comparison::NotEqual,
            cross => {
                let (left, right) = (self.lasting(left, "a cross")?, self.lasting(right, "a cross")?);
                let kind =
                    if cross == BinaryOp::CrossesAbove { ExprKind::CrossesAbove } else { ExprKind::CrossesBelow };
                let mut value = self.condition_node(kind(left.id, right.id), span, &[left, right]);
                value.traits.cross = Some(value.id);
                return Some(value);
            }
        };
        Some(self.condition_node(ExprKind::Compare(comparison, left.id, right.id), span, &[left, right]))
    }

    /// Zero is the same in every unit, so a bare one takes the other value's.
    pub fn widen_zero(&self, a: Value, b: Value) -> (Value, Value) {
        let widened = |value: Value, other: Value| {
            let is_zero = value.readings == Readings::BARE && self.constant(value) == Some(Number::ZERO);
            let needs_unit = matches!(other.ty(), Type::Percent | Type::Money | Type::Duration);
            Value { readings: if is_zero && needs_unit { other.readings } else { value.readings }, ..value }
        };
        (widened(a, b), widened(b, a))
    }

    /// The type in which two values are compared.
    fn comparable(&mut self, left: Value, right: Value) -> Option<Type> {
        if let Some(shared) = left.readings.shared(right.readings) {
            return Some(shared.likeliest);
        }
        let (odd, other) = blame(left, right);
        let message = format!("cannot compare {} with {}", left.ty().described(), right.ty().described());
        let error = odd.error("E0301", message).label(odd.ty().described()).also(other.place(), other.ty().described());
        self.refuse(match (other.ty(), odd.ty()) {
            (Type::Price, Type::Percent) => error.help("say what it is a percent of, as in `spot > open + 2%`"),
            (Type::Price, Type::Distance) => {
                error.help("say what it is a distance from, as in `spot > VWAP + atr(14, 5m)`")
            }
            (Type::Distance, Type::Percent) => {
                error.help("divide the distance by a price, as in `(spot - open) / open > 1%`")
            }
            (Type::Money, Type::Percent) => {
                error.help("write money like `$500` or `0.25R`; for a percent of the entry price, use TP or STOP")
            }
            (wanted, _) => self.mend(error, odd, wanted),
        })
    }
}

#[cfg(test)]
mod tests {
    crate::check::testing::rules! {
        comparison "E0301" [
            "~ WHEN spot > 2% DO buy 1",
            "~ DO buy 1 EXIT pnl < -100",
            "~ DO buy 1 EXIT pnl > 2%",
            "~ WHEN gap > 2 DO buy 1",
            "~ WHEN clock > 1030 DO buy 1",
            "~ DO buy 1 EXIT days_held >= 2d",
            "LET high_up = spot > rsi(14, 5m)\n~ WHEN high_up DO buy 1 EXIT NOT high_up",
            "~ WHEN (spot > 1) > true DO buy 1",
        ]
    }
}
