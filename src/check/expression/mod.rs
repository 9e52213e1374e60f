//! Types an expression: literals, signs and logic here, and each other form by the rule for it.

mod across;
pub(super) mod algebra;
mod arithmetic;
mod calls;
mod comparison;
mod expect;
pub(super) mod time;
pub(super) mod value;

use crate::check::checker::Checker;
use algebra::Readings;

use crate::check::names::Word;
use crate::check::typed::{Arithmetic, Clock, ExprKind, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Calendar;
use crate::market::{Number, Symbol};
use crate::syntax::ast::{self, BinaryOp, Expr, Literal, Name, Spanned, UnaryOp, Unit};
use value::{Place, Sign, Value};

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
            Written::Of { value, symbol } => return self.of(value, symbol, span, at),
            Written::PlanState { plan, field } => return self.plan_state(plan, field, span),
            Written::Weekday(days) => ExprKind::Weekday(*days),
            Written::Phase(phase) => self.phase(*phase, span)?,
            Written::InMinutes(minutes) => ExprKind::SinceArming(self.minutes(minutes, at)?),
            Written::AtClock(zone, time) => self.at_clock(*zone, time, span, at)?,
            Written::Column(name) => return Some(self.node(ExprKind::Input(name.clone()), Readings::BARE, span, &[])),
            Written::TMinus(minutes) => self.before_the_end(minutes, span, at)?,
        };
        Some(self.condition_node(condition, span, &[]))
    }

    fn literal(&mut self, literal: &Literal, span: Span) -> Option<Value> {
        let (kind, readings) = match literal {
            Literal::Cycle(cycle) => return self.misplaced_word(Word::Cycle(*cycle), span),
            Literal::Bool(truth) => (ExprKind::Bool(*truth), Readings::only(Type::Bool)),
            Literal::Clock(time, zone) => {
                (ExprKind::Clock(Clock { time: *time, zone: zone.clone() }), Readings::only(Type::Clock))
            }
            Literal::Duration { length, .. } => {
                (ExprKind::Const(Number(length.0.into())), Readings::only(Type::Duration))
            }
            Literal::Amount(amount, Unit::R) => (ExprKind::Risk(*amount), Readings::only(Type::Money)),
            Literal::Amount(amount, Unit::Pips) => {
                self.only_in(
                    |calendar| calendar == Calendar::Forex,
                    span,
                    "a pip is a step of a currency pair",
                    "write `forex` after the symbols of USING, or a distance such as `20c`",
                )?;
                let count = self.node(ExprKind::Const(*amount), Readings::only(Type::Number), span, &[]).id;
                let pip = self.node(ExprKind::Pip, Readings::only(Type::Distance), span, &[]).id;
                (
                    ExprKind::Arithmetic(crate::check::typed::Arithmetic::Multiply, count, pip),
                    Readings::only(Type::Distance),
                )
            }
            Literal::Amount(amount, unit) => {
                let (readings, per_one) = match unit {
                    Unit::Bare | Unit::Pips => (Readings::BARE, 1),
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

    fn of(&mut self, written: &Expr, symbol: &Name, span: Span, at: Place) -> Option<Value> {
        let misread = match &written.kind {
            ast::ExprKind::Literal(Literal::Amount(_, Unit::Percent)) => Some((
                symbol,
                "a percent in a level is of the entry price already; elsewhere multiply, as in `2% * VWAP`",
            )),
            ast::ExprKind::Literal(_) => Some((symbol, "put it after the series, as in `spot of QQQ > 500`")),
            ast::ExprKind::Of { symbol: first, .. } => {
                Some((first, "a symbol runs to the next space, so put spaces round an operator after it"))
            }
            _ => None,
        };
        if let Some((symbol, help)) = misread {
            let error = Diagnostic::error("E0306", span, "`of` has a meaning only between a series and its one symbol");
            return self.refuse(error.label("not here").also(symbol.span, "read as a symbol").help(help));
        }
        let value = self.expr(written, at).and_then(|value| self.lasting(value, "`of`"))?;
        let mut result = self.node(ExprKind::Of(value.id, Symbol::new(&symbol.text)), value.readings, span, &[value]);
        result.traits.cross = value.traits.cross;
        Some(result)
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
}
