//! Calls of built-in functions. Their count of arguments is already checked.

use super::algebra::Readings;
use crate::check::checker::{Checker, every, optional};
use crate::check::names::builtins::{Builtin, Form};

use super::value::{Place, Value, blame};
use crate::check::names::params::literal_type;
use crate::check::names::word_of;
use crate::check::typed::{Arithmetic, BarField, ExprKind, IndicatorKind, Timeframe, Type};
use crate::diagnostic::{Diagnostic, Span};
use crate::market::Number;
use crate::syntax::ast::Expr;

const LONGEST_PERIOD: u32 = 10_000;

impl Checker<'_> {
    pub fn call(&mut self, builtin: &Builtin, arguments: &[Expr], span: Span, at: Place) -> Option<Value> {
        match (builtin.form, arguments) {
            (Form::Bar(field), [timeframe, ago @ ..]) => self.bar(field, timeframe, ago.first(), span, at),
            (Form::Indicator(IndicatorKind::BarsSince), [when, timeframe]) => {
                self.bars_since(when, timeframe, span, at)
            }
            (Form::Correlation, [period, timeframe, a, b]) => self.correlation(period, timeframe, [a, b], span, at),
            (Form::Rank, [value, among @ ..]) => self.rank(value, among.first(), span, at),
            (Form::Total, [value]) => self.total(value, span, at),
            (Form::Sqrt | Form::Log, [value]) => {
                let what = format!("the argument of `{}`", builtin.name());
                let value = self.expr(value, at).and_then(|value| self.amount(value, &what))?;
                let kind = if builtin.form == Form::Sqrt { ExprKind::Sqrt } else { ExprKind::Log };
                Some(self.node(kind(value.id), Readings::only(Type::Number).or(Type::Percent), span, &[value]))
            }
            (Form::Indicator(kind), _) => self.indicator(kind, arguments, span, at),
            (Form::OpeningHigh | Form::OpeningLow | Form::Velocity, [length]) => {
                let length = self.part_of_session(length, at, &format!("the length of `{}`", builtin.name()))?;
                let kind = match builtin.form {
                    Form::OpeningHigh => ExprKind::OpeningHigh(length),
                    Form::OpeningLow => ExprKind::OpeningLow(length),
                    _ => ExprKind::Velocity(length),
                };
                Some(self.market_node(kind, builtin.ty?, span))
            }
            (Form::Volatility, [expiry]) => {
                let days = self.expiry(expiry, at)?;
                Some(self.market_node(ExprKind::Volatility(days), Type::Percent, span))
            }
            (Form::Ago, [source, timeframe, bars]) => {
                let (timeframe, bars) = (self.timeframe(timeframe, at), self.bars(bars, 0, at, "a count of bars"));
                let source = self.source(source, timeframe, at)?;
                let kind = ExprKind::Ago { source: source.id, timeframe: timeframe?, bars: bars? };
                Some(self.node(kind, source.readings, span, &[source]))
            }
            (Form::LastWhen, [when, value]) => {
                let (when, value) =
                    (self.condition(when, at, "the first argument of `last_when`"), self.expr(value, at));
                let (when, value) = (self.lasting(when?, "`last_when`")?, self.lasting(value?, "`last_when`")?);
                Some(self.node(ExprKind::LastWhen(when.id, value.id), value.readings, span, &[when, value]))
            }
            (Form::Abs, [value]) => {
                let value = self.expr(value, at).and_then(|value| self.amount(value, "the argument of `abs`"))?;
                let kind = match self.exprs[value.id].kind {
                    ExprKind::Const(number) => ExprKind::Const(number.abs()),
                    ExprKind::Risk(number) => ExprKind::Risk(number.abs()),
                    _ => ExprKind::Abs(value.id),
                };
                Some(self.node(kind, value.readings, span, &[value]))
            }
            (Form::Min | Form::Max, _) => {
                let values = every(arguments.iter().map(|argument| self.expr(argument, at)))?;
                self.extreme(if builtin.form == Form::Min { Arithmetic::Min } else { Arithmetic::Max }, &values, span)
            }
            (Form::Lean, [from, to, part]) => self.lean(from, to, part, span, at),
            (Form::If, [when, then, otherwise]) => self.choice(when, then, otherwise, span, at),
            _ => None,
        }
    }

    fn bar(&mut self, field: BarField, timeframe: &Expr, ago: Option<&Expr>, span: Span, at: Place) -> Option<Value> {
        let timeframe = self.timeframe(timeframe, at);
        let ago = optional(ago, |ago| self.bars(ago, 0, at, "a count of bars"))?.unwrap_or(0);
        let ty = if field == BarField::Volume { Type::Quantity } else { Type::Price };
        Some(self.market_node(ExprKind::Bar { field, timeframe: timeframe?, ago }, ty, span))
    }

    fn indicator(&mut self, kind: IndicatorKind, arguments: &[Expr], span: Span, at: Place) -> Option<Value> {
        let [period, timeframe, source @ ..] = arguments else { return None };
        // A definition may have taken the name `tick`.
        let is_duration = literal_type(period) == Some(Type::Duration)
            && (word_of(period).is_none() || self.word(period, at).is_some());
        if is_duration && literal_type(timeframe) == Some(Type::Number) {
            let swapped = format!("{}, {}", self.text(timeframe.span), self.text(period.span));
            let message = "the period comes before the timeframe";
            let error = Diagnostic::error("E0303", period.span.to(timeframe.span), message);
            return self
                .refuse(error.label("the wrong way round").help(format!("write `{swapped}`")).replace_with(swapped));
        }
        // Only on daily bars is `20d` sure to mean 20.
        if is_duration && self.text(timeframe.span) != "1d" {
            let error = Diagnostic::error("E0303", period.span, "a period is a count of bars").label("a duration");
            return self.refuse(error.help("write how many bars, then how long each is, as in `sma(20, 1d)`"));
        }
        let (period, timeframe) = (self.bars(period, 1, at, "a period"), self.timeframe(timeframe, at));
        let source = optional(source.first(), |source| {
            let source = self.source(source, timeframe, at)?;
            let source = if kind == IndicatorKind::Sum { self.counted(source) } else { source };
            self.amount(source, "an indicator's source")
        })?;
        let of_source = source.map_or(Readings::only(Type::Price), |source| source.readings);
        let readings = match kind {
            IndicatorKind::Rsi => Readings::only(Type::Number),
            IndicatorKind::Atr | IndicatorKind::Stdev => of_source.change(),
            _ => of_source,
        };
        let kind = ExprKind::Indicator { kind, period: period?, timeframe: timeframe?, source: source.map(|s| s.id) };
        Some(match source {
            Some(source) => self.node(kind, readings, span, &[source]),
            None => self.market_node(kind, readings.likeliest, span),
        })
    }

    fn bars_since(&mut self, when: &Expr, timeframe: &Expr, span: Span, at: Place) -> Option<Value> {
        let timeframe = self.timeframe(timeframe, at);
        let at = Place { source: timeframe.or(Some(Timeframe::Tick)), ..at };
        let when = self.condition(when, at, "the first argument of `bars_since`")?;
        let (when, kind) = (self.lasting(when, "an indicator")?, IndicatorKind::BarsSince);
        let kind = ExprKind::Indicator { kind, period: 1, timeframe: timeframe?, source: Some(when.id) };
        Some(self.node(kind, Readings::only(Type::Number), span, &[when]))
    }

    fn correlation(
        &mut self,
        period: &Expr,
        timeframe: &Expr,
        sources: [&Expr; 2],
        span: Span,
        at: Place,
    ) -> Option<Value> {
        let (period, timeframe) = (self.bars(period, 2, at, "a period"), self.timeframe(timeframe, at));
        let [a, b] = sources.map(|source| {
            let source = self.source(source, timeframe, at)?;
            self.amount(source, "an indicator's source")
        });
        let (a, b) = (a?, b?);
        let kind = ExprKind::Correlation { period: period?, timeframe: timeframe?, sources: [a.id, b.id] };
        Some(self.node(kind, Readings::only(Type::Number), span, &[a, b]))
    }

    /// An expression that is read as each bar closes.
    fn source(&mut self, source: &Expr, timeframe: Option<Timeframe>, at: Place) -> Option<Value> {
        let source = self.expr(source, Place { source: timeframe.or(Some(Timeframe::Tick)), ..at })?;
        self.lasting(source, "an indicator")
    }

    fn bars(&mut self, count: &Expr, fewest: i64, at: Place, what: &str) -> Option<u32> {
        let value = self.expr(count, at)?;
        if self.constant(value) > Some(Number::whole(LONGEST_PERIOD as i32)) && value.ty() == Type::Number {
            let error = value.error("E0604", format!("{what} may be at most 10,000")).label("too many bars");
            return self.refuse(error.help("use fewer bars of a longer timeframe"));
        }
        self.whole_value(value, fewest..=LONGEST_PERIOD.into(), what).map(|count| count as u32)
    }

    /// Pairs the values off by halves, so that a long list makes no deep tree.
    fn extreme(&mut self, operator: Arithmetic, values: &[Value], span: Span) -> Option<Value> {
        if let [only] = values {
            return Some(*only);
        }
        let (left, right) = values.split_at(values.len() / 2);
        let (left, right) = (self.extreme(operator, left, span)?, self.extreme(operator, right, span)?);
        let (left, right) = self.widen_zero(left, right);
        let mut value = self.arithmetic(operator, left, right, span)?;
        value.traits.sign = left.traits.sign.filter(|sign| right.traits.sign == Some(*sign));
        Some(value)
    }

    fn lean(&mut self, from: &Expr, to: &Expr, part: &Expr, span: Span, at: Place) -> Option<Value> {
        let (from, to) = (self.expr(from, at), self.expr(to, at));
        let part = self.expr(part, at).and_then(|part| self.ratio(part, "the last argument of `lean`"));
        let (from, to) = (self.amount(from?, "each end of `lean`")?, to?);
        let (readings, part) = (self.alike(from, to, "the ends of `lean`")?, part?);
        Some(self.node(ExprKind::Lean(from.id, to.id, part.id), readings, span, &[from, to, part]))
    }

    fn choice(&mut self, when: &Expr, then: &Expr, otherwise: &Expr, span: Span, at: Place) -> Option<Value> {
        let when = self.condition(when, at, "the first argument of `if`");
        let (then, otherwise) = (self.expr(then, at), self.expr(otherwise, at));
        let (then, otherwise) = self.widen_zero(then?, otherwise?);
        let (readings, when) = (self.alike(then, otherwise, "the results of `if`")?, when?);
        if let ExprKind::Bool(truth) = self.exprs[when.id].kind {
            let chosen = self.read_as(if truth { then } else { otherwise }, readings.likeliest);
            return Some(Value { readings, span, via: None, ..chosen });
        }
        let mut value =
            self.node(ExprKind::If(when.id, then.id, otherwise.id), readings, span, &[when, then, otherwise]);
        value.traits.sign = then.traits.sign.filter(|sign| otherwise.traits.sign == Some(*sign));
        Some(value)
    }

    /// The readings that two values share.
    fn alike(&mut self, a: Value, b: Value, what: &str) -> Option<Readings> {
        if let Some(shared) = a.readings.shared(b.readings) {
            return Some(shared);
        }
        let (odd, other) = blame(a, b);
        let error = odd.error("E0302", format!("{what} must be of one type")).label(odd.ty().described());
        self.refuse(self.mend(error.also(other.place(), other.ty().described()), odd, other.ty()))
    }
}

#[cfg(test)]
mod tests {
    crate::check::testing::rules! {
        long_period "E0604" ["~ WHEN spto > 1 DO buy 1 EXIT spot > sma(10001, 1m)"]
    }
}
