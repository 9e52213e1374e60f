//! Asks a value for the type, or the constant, that its place needs.

use std::ops::RangeInclusive;

use super::algebra::Readings;
use super::value::{Place, Value};
use crate::check::checker::Checker;
use crate::check::names::params::literal_type;
use crate::check::names::word_of;
use crate::check::typed::{ExprKind, Type};
use crate::diagnostic::Diagnostic;
use crate::market::{Duration, Number, Overflow, Price};
use crate::syntax::ast::Expr;

impl Checker<'_> {
    /// Types `expr` as a `ty`. `what` names its place in a message.
    pub fn typed(&mut self, expr: &Expr, ty: Type, at: Place, what: &str) -> Option<Value> {
        let value = self.expr(expr, at)?;
        self.expect(value, ty, what)
    }

    pub fn expect(&mut self, value: Value, ty: Type, what: &str) -> Option<Value> {
        if value.readings.has(ty) {
            return self.fitted(value, ty);
        }
        self.refuse(self.mend(self.wrong_type(value, what, ty.described()), value, ty))
    }

    pub fn wrong_type(&self, value: Value, what: &str, wanted: &str) -> Diagnostic {
        value.error("E0303", format!("{what} must be {wanted}")).label(format!("this is {}", value.ty().described()))
    }

    /// The value as a `ty`, unless it is a constant that no `ty` can be.
    pub fn fitted(&mut self, value: Value, ty: Type) -> Option<Value> {
        match (ty, self.constant(value).map(Number::abs)) {
            (Type::Price | Type::Distance, Some(size)) if size.billionths() > Price::LIMIT => {
                self.exact(Err(Overflow), value.span)
            }
            (Type::Delta, Some(size)) if value.readings == Readings::BARE && size > Number::whole(1) => {
                let error =
                    value.error("E0309", "a delta without its unit lies between -1 and 1").label("out of range");
                self.refuse(self.mend(error, value, ty))
            }
            _ => Some(self.read_as(value, ty)),
        }
    }

    pub fn condition(&mut self, expr: &Expr, at: Place, what: &str) -> Option<Value> {
        let value = self.expr(expr, at)?;
        if value.ty() == Type::Bool {
            return Some(value);
        }
        let text = self.excerpt(value.place());
        let help = match value.ty() {
            Type::Clock if matches!(self.exprs[value.id].kind, ExprKind::Clock(_)) => {
                format!("write `clock >= {text}`")
            }
            Type::Duration if self.constant(value).is_some() => {
                format!("write `time_held >= {text}` to count from the entry, or `inMinutes {text}` from arming")
            }
            _ => format!("compare it with something, as in `{text} > …`"),
        };
        let error = value.error("E0305", format!("{what} must be true or false"));
        self.refuse(error.label(format!("this is {}", value.ty().described())).help(help))
    }

    /// Any value that has a size and a sign.
    pub fn amount(&mut self, value: Value, what: &str) -> Option<Value> {
        let help = match value.ty() {
            Type::Bool => "count a condition as `if(condition, 1, 0)`, or turn it round with NOT",
            Type::Clock => "take one time of day from another for a duration, as in `clock - 09:30`",
            _ => return Some(value),
        };
        self.refuse(self.wrong_type(value, what, "an amount").help(help))
    }

    /// A part of a whole: `0.5` or `50%`.
    pub fn ratio(&mut self, value: Value, what: &str) -> Option<Value> {
        if value.ty() == Type::Percent { Some(value) } else { self.expect(value, Type::Number, what) }
    }

    /// Refuses a value that exists only while an order is made, where `user` would need more of it.
    pub fn lasting(&mut self, value: Value, user: &str) -> Option<Value> {
        let Some(part) = value.traits.of_the_order else { return Some(value) };
        let span = self.exprs[part].span;
        let message = format!("{} belongs to this order, so {user} cannot read it", self.quote(span));
        let error = Diagnostic::error("E0307", span, message).label("known only as the order is made");
        self.refuse(error.help("use `spot` or a finished bar there, such as `close(1m)`"))
    }

    /// Warns of a price such as `0.02`, which is likelier a fraction. `meant` writes that, given it in hundredths too.
    pub fn doubt_fraction(&mut self, price: Value, meant: impl FnOnce(Number, Number) -> String) {
        let is_fraction =
            |number: &Number| price.readings == Readings::BARE && (Number::ZERO..Number::whole(1)).contains(number);
        let Some(number) = self.constant(price).filter(is_fraction) else { return };
        let meant = meant(number, Number(number.0 * 100));
        let warning =
            price.warning("W0303", format!("this is read as a price of ${number}")).label("a bare number is a price");
        self.report(warning.help(format!("write {meant} if it is a fraction, or `${number}` if it is the price")));
    }

    pub fn known_now(&mut self, value: Value, what: &str) -> Option<Number> {
        self.constant(value).or_else(|| self.not_constant(value, what))
    }

    pub fn not_constant<T>(&mut self, value: Value, what: &str) -> Option<T> {
        let error = value.error("E0308", format!("{what} must be a constant")).label("not known before the run");
        self.refuse(error.help("write a literal, or a PARAM that holds one"))
    }

    /// A constant whole number of at least `fewest`.
    pub fn count(&mut self, expr: &Expr, fewest: u32, at: Place, what: &str) -> Option<u32> {
        let value = self.expr(expr, at)?;
        self.whole_value(value, fewest.into()..=i32::MAX.into(), what).map(|count| count as u32)
    }

    pub fn priority(&mut self, expr: &Expr, at: Place) -> Option<i32> {
        let value = self.expr(expr, at)?;
        self.whole_value(value, i32::MIN.into()..=i32::MAX.into(), "a priority").map(|priority| priority as i32)
    }

    pub fn whole_value(&mut self, value: Value, range: RangeInclusive<i64>, what: &str) -> Option<i64> {
        let value = self.expect(value, Type::Number, what)?;
        self.whole_in(value, range, what)
    }

    pub fn whole_in(&mut self, value: Value, range: RangeInclusive<i64>, what: &str) -> Option<i64> {
        let number = self.known_now(value, what)?;
        let needed = match number.as_whole() {
            Some(whole) if range.contains(&whole) => return Some(whole),
            Some(whole) if whole < *range.start() => format!("at least {}", range.start()),
            Some(_) => format!("at most {}", range.end()),
            None => "a whole number".into(),
        };
        self.out_of_range(value, what, &needed)
    }

    pub fn out_of_range<T>(&mut self, value: Value, what: &str, needed: &str) -> Option<T> {
        let label = match self.constant(value).filter(|_| value.ty() == Type::Number) {
            Some(number) => format!("this is {number}"),
            None => "out of range".into(),
        };
        let error = value.error("E0309", format!("{what} must be {needed}")).label(label);
        self.refuse(error.help(format!("change {} to a value that is {needed}", self.quote(value.span))))
    }

    /// A constant Duration of zero or more, with its value for further rules to point at.
    pub fn duration(&mut self, expr: &Expr, at: Place, what: &str) -> Option<(Duration, Value)> {
        let value = self.typed(expr, Type::Duration, at, what)?;
        let seconds = self.known_now(value, what)?;
        Some((self.length(seconds, value, what)?, value))
    }

    pub fn length(&mut self, seconds: Number, value: Value, what: &str) -> Option<Duration> {
        if seconds < Number::ZERO {
            return self.out_of_range(value, what, "zero or more");
        }
        self.exact(i64::try_from(seconds.billionths()).map(Duration).map_err(|_| Overflow), value.span)
    }

    pub fn positive_duration(&mut self, expr: &Expr, at: Place, what: &str) -> Option<(Duration, Value)> {
        let (length, value) = self.duration(expr, at, what)?;
        if length == Duration::ZERO {
            self.out_of_range(value, what, "longer than zero")
        } else {
            Some((length, value))
        }
    }

    /// Refuses a bare number as a duration. Elsewhere it is mended to minutes, but here `unit` is as likely.
    pub fn needs_unit(&mut self, expr: &Expr, unit: char, at: Place, what: &str) -> Option<()> {
        if literal_type(expr) != Some(Type::Number) || word_of(expr).is_some() {
            return Some(());
        }
        let (value, count) = (self.expr(expr, at)?, self.text(expr.span));
        self.refuse(self.wrong_type(value, what, "a duration").help(format!("write `{count}{unit}` or `{count}m`")))
    }

    /// Adds the help for a value that should be a `wanted`, and a fix if only its unit is wrong.
    pub fn mend(&self, error: Diagnostic, value: Value, wanted: Type) -> Diagnostic {
        match with_unit(self.text(value.span), wanted) {
            Some(mended) => error.help(format!("write `{mended}`")).replace_with(mended),
            None => error.help(format!("{} is written like {}", wanted.described(), wanted.examples())),
        }
    }
}

/// The literal `text` with the unit of `wanted`, where there is little doubt of what it meant.
fn with_unit(text: &str, wanted: Type) -> Option<String> {
    let (sign, unsigned) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    let (digits, unit) =
        unsigned.split_at(unsigned.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(unsigned.len()));
    let number: Number = digits.parse().ok()?;
    Some(match (wanted, unit.to_ascii_lowercase().as_str()) {
        // `0.01` may mean 1% or 0.01%.
        (Type::Percent, "") if number.to_f64() >= 0.1 => format!("{text}%"),
        (Type::Duration, "") => format!("{text}m"),
        (Type::Money, "") if number <= Number::whole(1) => format!("{text}R"),
        (Type::Money, "") => format!("{sign}${digits}"),
        (Type::Delta, "" | "%") if number <= Number::whole(100) => format!("{sign}{digits}delta"),
        (Type::Expiry, "d") => format!("{digits}dte"),
        (Type::Number, "d" | "%" | "x") => format!("{sign}{digits}"),
        (Type::Clock, "") if sign.is_empty() => match number.as_whole()? {
            hour @ 9..=23 => format!("{hour:02}:00"),
            time @ 900..=2359 if time % 100 < 60 => format!("{:02}:{:02}", time / 100, time % 100),
            _ => return None,
        },
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    crate::check::testing::rules! {
        wrong_type "E0303" [
            "~ WHEN spot > 100 held 5 DO buy 1",
            "PARAM wait = 5\n~ WHEN spot > 100 held wait DO buy 1 EXIT spot < 99 held wait",
            "~ WHEN spot > sma(5m, 20) DO buy 1",
            "USING XYZ PLAN a budget 0.5 DO buy 1",
            "~ DO buy 10m",
            "~ DO hold 0.2R",
            "~ DO hold (1000 / spot)",
            "~ DO buy 1 +$5 C 7dte",
            "~ DO buy 1 STOP -0.5R",
            "~ DO buy 1 STOP -1% TP 2R",
    "USING XYZ RISK shorts 0.5R",
    "USING XYZ RISK shorts 50",
            "~ WHEN spot > sma(20d, 5m) DO buy 1",
            "~ WHEN spot > close(1) DO buy 1",
            "~ DO buy 1 ATM C 0dte STOP -0.5R",
            "~ DO buy 1 @ mid esc ask 30",
            "~ DO buy 1 STOP trail VWAP",
            "PARAM n = 1 ~ DO buy n GRADE all SWEEP n 1%, 2%",
        ]
        not_a_condition "E0305" ["~ WHEN spot DO buy 1", "~ DO buy 1 EXIT 15:30", "~ DO buy 1 EXIT 30m", "~ WHEN spot > 1 AND gap DO buy 1"]
        history_of_an_anchor "E0307" ["~ DO buy 1 @ sma(5, 1m, mid)", "~ DO buy 1 @ bid of SPY"]
        not_a_constant "E0308" ["~ DO buy 1 EXIT spot < sma(days_held, 1d)"]
        out_of_range "E0309" [
            "~ WHEN spot > sma(5 / 2, 1m) DO buy 1",
            "~ DO buy 0",
            "~ repeat 0 DO buy 1",
            "~ DO buy 1 ATM C 0dte EXIT delta > 70",
            "~ DO buy 1 150delta C 0dte",
            "~ DO buy 1 GRADE all OVER 2024-06..2024-01",
        ]
    }
}
