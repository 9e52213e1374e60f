//! `rank` and `total`, which read an expression on every symbol of the watchlist.

use super::algebra::Readings;
use super::value::{Place, Value};
use crate::check::checker::{Checker, optional};
use crate::check::typed::{ExprKind, Type};
use crate::diagnostic::Span;
use crate::market::Number;
use crate::syntax::ast::Expr;

impl Checker<'_> {
    pub(super) fn rank(&mut self, value: &Expr, among: Option<&Expr>, span: Span, at: Place) -> Option<Value> {
        let value = self.expr(value, at).and_then(|value| self.amount(value, "the first argument of `rank`"));
        let among = optional(among, |among| {
            let among = self.condition(among, at, "the second argument of `rank`")?;
            self.lasting(among, "`rank`")
        });
        let (value, among) = (self.lasting(value?, "`rank`")?, among?);
        let operands: Vec<_> = [value].into_iter().chain(among).collect();
        let kind = ExprKind::Rank(value.id, among.map(|among| among.id));
        let mut rank = self.node(kind, Readings::only(Type::Number), span, &operands);
        rank.traits.of_a_percent = false;
        Some(rank)
    }

    pub(super) fn total(&mut self, value: &Expr, span: Span, at: Place) -> Option<Value> {
        let value = self.expr(value, at).and_then(|value| self.lasting(value, "`total`"))?;
        let value = self.counted(value);
        let value = self.amount(value, "the argument of `total`")?;
        let readings = if value.readings == Readings::BARE { Readings::only(Type::Number) } else { value.readings };
        Some(self.node(ExprKind::Total(value.id), readings, span, &[value]))
    }

    /// A condition as 1 or 0, and any other value as it is.
    pub(super) fn counted(&mut self, value: Value) -> Value {
        if value.ty() != Type::Bool {
            return value;
        }
        let (number, span) = (Readings::only(Type::Number), value.place());
        let [one, zero] = [1, 0].map(|count| self.node(ExprKind::Const(Number::whole(count)), number, span, &[]).id);
        self.node(ExprKind::If(value.id, one, zero), number, span, &[value])
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::typed;
    use crate::check::typed::Type::*;

    #[test]
    fn ranks_totals_and_sums_have_the_types_of_what_they_count() {
        for (text, ty) in [
            ("rank(spot, gap > 0)", Number),
            ("total(gap > 0)", Number),
            ("total(spot * volume)", Money),
            ("100% / total(1)", Percent),
            ("100% * (1 / volatility(20)) / total(1 / volatility(20))", Percent),
            ("sum(4, 1w, volume)", Quantity),
            ("sum(4, 1mo, close > open)", Number),
            ("adx(14, 1d)", Number),
        ] {
            assert_eq!(typed(text).0, ty, "{text}");
        }
    }
}
