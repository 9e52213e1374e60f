//! Types an expression: its literals and operators, with constants folded exactly.

use super::algebra::{self, Readings};
use super::checker::Checker;
use super::names::Word;
use super::typed::{Arithmetic, Clock, Comparison, ExprKind, Type};
use super::value::{Place, Sign, Value};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::{Number, Overflow, Symbol};
use crate::syntax::ast::{self, BinaryOp, Expr, Literal, Spanned, UnaryOp, Unit};

/// Later passes recurse over an expression, so its depth with `LET`s inlined has a bound.
pub const DEEPEST: usize = 512;

impl Checker<'_> {
    pub fn expr(&mut self, expr: &Expr, at: Place) -> Option<Value> {
        const STACK_NEEDED: usize = 128 * 1024;
        if self.is_past_a_limit() {
            return None;
        }
        if self.depth == DEEPEST {
            let message = "with its LETs written out, this expression nests more than 512 deep";
            let error = Diagnostic::error("E0606", self.inlining.unwrap_or(expr.span), message);
            return self.refuse(error.label("too deep").help("use fewer layers of LETs"));
        }
        self.depth += 1;
        let value = stacker::maybe_grow(STACK_NEEDED, 8 * STACK_NEEDED, || self.by_kind(expr, at));
        self.depth -= 1;
        value
    }

    fn by_kind(&mut self, expr: &Expr, at: Place) -> Option<Value> {
        use ast::ExprKind as Written;
        let span = expr.span;
        let condition = match &expr.kind {
            Written::Invalid => return None,
            Written::Literal(literal) => return self.literal(literal, span),
            Written::Name(_) | Written::Call { .. } | Written::Field { .. } => return self.name(expr, at),
            Written::Group(inner) => return self.expr(inner, at),
            Written::Unary(operator, operand) => return self.unary(operator.value, operand, span, at),
            Written::Binary(operator, left, right) => return self.binary(*operator, left, right, span, at),
            Written::Of { value, symbol } => {
                let value = self.expr(value, at).and_then(|value| self.lasting(value, "`of`"))?;
                let kind = ExprKind::Of(value.id, Symbol::new(&symbol.text));
                let mut result = self.node(kind, value.readings, span, &[value]);
                result.traits.cross = value.traits.cross;
                return Some(result);
            }
            Written::PlanState { plan, field } => self.plan_state(plan, field)?,
            Written::Weekday(days) => ExprKind::Weekday(*days),
            Written::Phase(phase) => self.phase(*phase, span)?,
            Written::InMinutes(minutes) => ExprKind::SinceArming(self.minutes(minutes, at)?),
            Written::AtClock(zone, time) => self.at_clock(*zone, time, span, at)?,
            Written::TMinus(minutes) => self.before_the_end(minutes, span, at)?,
        };
        Some(self.condition_node(condition, span, &[]))
    }

    fn literal(&mut self, literal: &Literal, span: Span) -> Option<Value> {
        let (kind, readings) = match literal {
            Literal::Bool(truth) => (ExprKind::Bool(*truth), Readings::only(Type::Bool)),
            Literal::Clock(time, zone) => {
                (ExprKind::Clock(Clock { time: *time, zone: zone.clone() }), Readings::only(Type::Clock))
            }
            Literal::Duration { length, .. } => {
                (ExprKind::Const(Number(length.0.into())), Readings::only(Type::Duration))
            }
            Literal::Amount(amount, Unit::R) => (ExprKind::Risk(*amount), Readings::only(Type::Money)),
            Literal::Amount(amount, unit) => {
                let (readings, per_one) = match unit {
                    Unit::Bare => (Readings::BARE, 1),
                    Unit::Dollars | Unit::R => (Readings::DOLLARS, 1),
                    Unit::Cents => (Readings::only(Type::Distance).or(Type::Price), 100),
                    Unit::Percent => (Readings::only(Type::Percent), 100),
                    Unit::BasisPoints => (Readings::only(Type::Percent), 10_000),
                    Unit::Multiple => (Readings::only(Type::Multiple), 1),
                    Unit::Delta => (Readings::only(Type::Delta), 100),
                    Unit::Dte => (Readings::only(Type::Expiry), 1),
                };
                (ExprKind::Const(self.exact(amount.over(Number::whole(per_one)), span)?), readings)
            }
        };
        let mut value = self.node(kind, readings, span, &[]);
        value.traits.in_r = matches!(literal, Literal::Amount(_, Unit::R));
        value.traits.in_days = matches!(literal, Literal::Duration { in_days: true, .. });
        Some(value)
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr, span: Span, at: Place) -> Option<Value> {
        if operator == UnaryOp::Not {
            let operand = self.condition(operand, at, "what follows NOT")?;
            return Some(self.condition_node(ExprKind::Not(operand.id), span, &[operand]));
        }
        let operand = self.expr(operand, at).and_then(|operand| self.amount(operand, "what follows a sign"))?;
        let (mut value, sign) = if operator == UnaryOp::Plus {
            (Value { span, via: None, ..operand }, operand.traits.sign.unwrap_or(Sign::Plus))
        } else {
            let kind = match self.exprs[operand.id].kind {
                ExprKind::Const(number) => ExprKind::Const(-number),
                ExprKind::Risk(number) => ExprKind::Risk(-number),
                _ => ExprKind::Negate(operand.id),
            };
            let sign = if operand.traits.sign == Some(Sign::Minus) { Sign::Plus } else { Sign::Minus };
            (self.node(kind, operand.readings, span, &[operand]), sign)
        };
        value.traits.sign = Some(sign);
        Some(value)
    }

    fn binary(
        &mut self,
        operator: Spanned<BinaryOp>,
        left: &Expr,
        right: &Expr,
        span: Span,
        at: Place,
    ) -> Option<Value> {
        let arithmetic = match operator.value {
            BinaryOp::And | BinaryOp::Or => return self.logic(operator.value, left, right, span, at),
            BinaryOp::Held | BinaryOp::Within => return self.over_time(operator, left, right, span, at),
            BinaryOp::Add => Arithmetic::Add,
            BinaryOp::Subtract => Arithmetic::Subtract,
            BinaryOp::Multiply => Arithmetic::Multiply,
            BinaryOp::Divide => Arithmetic::Divide,
            _ => return self.comparison(operator, left, right, span, at),
        };
        let (left, right) = (self.expr(left, at), self.expr(right, at));
        self.arithmetic(arithmetic, left?, right?, span)
    }

    fn logic(&mut self, operator: BinaryOp, left: &Expr, right: &Expr, span: Span, at: Place) -> Option<Value> {
        let what = if operator == BinaryOp::And { "each side of AND" } else { "each side of OR" };
        let (left, right) = (self.condition(left, at, what), self.condition(right, at, what));
        let (left, right) = (left?, right?);
        let (kind, cross) = match operator {
            BinaryOp::And => (ExprKind::And(left.id, right.id), left.traits.cross.or(right.traits.cross)),
            _ => (ExprKind::Or(left.id, right.id), right.traits.cross.and(left.traits.cross)),
        };
        let mut value = self.condition_node(kind, span, &[left, right]);
        value.traits.cross = cross;
        Some(value)
    }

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
            self.refuse(error.label("too large").help("a price may reach a billion, and other amounts 10^18"))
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

    fn comparison(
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
            (wanted, _) => self.mend(error, odd, wanted),
        })
    }

    /// Refuses a value that exists only while an order is made, where `user` would need more of it.
    pub fn lasting(&mut self, value: Value, user: &str) -> Option<Value> {
        let Some(part) = value.traits.of_the_order else { return Some(value) };
        let span = self.exprs[part].span;
        let message = format!("{} belongs to this order, so {user} cannot read it", self.quote(span));
        let error = Diagnostic::error("E0307", span, message).label("known only as the order is made");
        self.refuse(error.help("use `spot` or a finished bar there, such as `close(1m)`"))
    }
}

/// Of two values that do not go together, the likelier fault and then the other.
pub fn blame(left: Value, right: Value) -> (Value, Value) {
    if left.readings == Readings::BARE && right.readings != Readings::BARE { (left, right) } else { (right, left) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::{rules, typed};

    rules! {
        comparison "E0301" [
            "~ WHEN spot > 2% DO buy 1",
            "~ DO buy 1 EXIT pnl < -100",
            "~ WHEN gap > 2 DO buy 1",
            "~ WHEN clock > 1030 DO buy 1",
            "~ DO buy 1 EXIT days_held >= 2d",
            "LET high_up = spot > rsi(14, 5m)\n~ WHEN high_up DO buy 1 EXIT NOT high_up",
            "~ WHEN (spot > 1) > true DO buy 1",
        ]
        arithmetic "E0302" [
            "~ WHEN spot + 5m > 1 DO buy 1",
            "~ WHEN spot * spot > 1 DO buy 1",
            "~ WHEN time_left - 5 > 1m DO buy 1",
            "~ WHEN if(true, spot, 1%) > 1 DO buy 1",
        ]
        history_of_an_anchor "E0307" ["~ DO buy 1 @ sma(5, 1m, mid)", "~ DO buy 1 @ bid of SPY"]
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
