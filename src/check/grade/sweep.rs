//! The values that a `SWEEP` tries, as `--set` would be given them.

use crate::diagnostic::{Diagnostic, Span};
use crate::market::{BILLION, Duration, Number, TimeOfDay};
use crate::syntax::ast::{Expr, ExprKind, Literal, SweepValues, UnaryOp, Unit};
use crate::syntax::canonical_expression;

#[derive(Clone, Debug)]
pub struct Sweep {
    pub param: String,
    values: Values,
}

#[derive(Clone, Debug)]
enum Values {
    List(Vec<String>),
    /// Counted in the smallest part of `like`, the literal that it starts from, so every step is exact.
    Range {
        like: Literal,
        has_plus: bool,
        first: i128,
        step: i128,
        count: u128,
    },
}

impl Sweep {
    pub(in crate::check) fn new(param: &str, written: &SweepValues) -> Result<Self, Box<Diagnostic>> {
        let values = match written {
            SweepValues::Range { from, to, step } => range(from, to, step.as_ref())?,
            SweepValues::List(values) => {
                let distinct: indexmap::IndexSet<_> = values.iter().map(canonical_expression).collect();
                Values::List(distinct.into_iter().collect())
            }
        };
        Ok(Self { param: param.into(), values })
    }

    pub fn count(&self) -> u128 {
        match &self.values {
            Values::List(values) => values.len() as u128,
            Values::Range { count, .. } => *count,
        }
    }

    pub fn value(&self, place: usize) -> String {
        let (like, has_plus, amount) = match &self.values {
            Values::List(values) => return values[place].clone(),
            Values::Range { like, has_plus, first, step, .. } => (like, *has_plus, first + step * place as i128),
        };
        let size = amount.abs();
        let literal = match like.clone() {
            Literal::Amount(_, unit) => Literal::Amount(Number(size), unit),
            Literal::Duration { in_days, .. } => {
                let length = Duration(size as i64);
                Literal::Duration { length, in_days: in_days && length.is_multiple_of(Duration::DAY) }
            }
            Literal::Clock(_, zone) => Literal::Clock(TimeOfDay { seconds: (size / SECOND) as u32 }, zone),
            literal @ (Literal::Bool(_) | Literal::Cycle(_)) => literal,
        };
        let sign = match amount {
            ..0 => "-",
            _ if has_plus => "+",
            _ => "",
        };
        format!("{sign}{}", canonical_expression(&Expr::new(ExprKind::Literal(literal), Span::default())))
    }
}

const SECOND: i128 = BILLION as i128;

/// A range runs from its first end towards its second, up or down.
fn range(from: &Expr, to: &Expr, step: Option<&Expr>) -> Result<Values, Box<Diagnostic>> {
    let uncountable = |value: &Expr| {
        let error =
            Diagnostic::error("E0303", value.span, "a range counts in one unit").label("cannot be counted in it");
        Box::new(error.help("write both ends and the step in the same unit, or list the values with commas"))
    };
    let (sign, like) = signed(from).ok_or_else(|| uncountable(from))?;
    let measured = |value| measure(value, like).ok_or_else(|| uncountable(value));
    let (first, last) = (measured(from)?, measured(to)?);
    let stride = step.map_or(Ok(usual_step(like, first, last)), measured)?.abs();
    if stride == 0 || step.is_none() && (last - first) % stride != 0 {
        let error = Diagnostic::error("E0309", step.unwrap_or(to).span, "the steps of this range never reach its end");
        return Err(Box::new(error.help("give it a step above zero, as in `1..2 step 0.25`")));
    }
    let (step, count) = (if last < first { -stride } else { stride }, ((last - first).abs() / stride) as u128 + 1);
    Ok(Values::Range { like: like.clone(), has_plus: sign == Some(UnaryOp::Plus), first, step, count })
}

fn usual_step(like: &Literal, first: i128, last: i128) -> i128 {
    let divides = |unit: &i128| first % unit == 0 && last % unit == 0;
    match like {
        Literal::Duration { in_days: true, .. } => 86_400 * SECOND,
        Literal::Duration { .. } => [3600 * SECOND, 60 * SECOND, SECOND].into_iter().find(divides).unwrap_or(1_000_000),
        Literal::Clock(..) => 60 * SECOND,
        _ => BILLION.into(),
    }
}

fn signed(value: &Expr) -> Option<(Option<UnaryOp>, &Literal)> {
    match &value.kind {
        ExprKind::Literal(literal) => Some((None, literal)),
        ExprKind::Unary(sign, inner) => Some((Some(sign.value), signed(inner)?.1)),
        _ => None,
    }
}

/// In billionths of the unit of `like`; for times, of a second.
fn measure(value: &Expr, like: &Literal) -> Option<i128> {
    let (sign, literal) = signed(value)?;
    let size = match (literal, like) {
        (Literal::Amount(amount, unit), Literal::Amount(_, wanted)) if unit == wanted => amount.0,
        (Literal::Amount(amount, Unit::Percent), Literal::Amount(_, Unit::BasisPoints)) => amount.0 * 100,
        (Literal::Amount(amount, Unit::BasisPoints), Literal::Amount(_, Unit::Percent)) => amount.0 / 100,
        (Literal::Duration { length, .. }, Literal::Duration { .. } | Literal::Clock(..)) => length.0.into(),
        (Literal::Clock(time, zone), Literal::Clock(_, wanted)) if zone == wanted => i128::from(time.seconds) * SECOND,
        _ => return None,
    };
    Some(if sign == Some(UnaryOp::Minus) { -size } else { size })
}

#[cfg(test)]
mod tests {
    use crate::check::testing::accepted;

    fn values(param: &str, sweep: &str) -> String {
        let document =
            accepted(&format!("USING XYZ PARAM p = {param} PLAN a budget 1R DO buy 1 GRADE all SWEEP p {sweep}"));
        let sweep = &document.grades[0].sweeps[0];
        (0..sweep.count() as usize).map(|place| sweep.value(place)).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn steps_are_exact_and_keep_their_unit() {
        assert_eq!(values("1", "0.1..0.4 step 0.1"), "0.1 0.2 0.3 0.4");
        assert_eq!(values("1", "5..12 step 5"), "5 10");
        assert_eq!(values("-1%", "-1%..-2% step 50bp"), "-1% -1.5% -2%");
        assert_eq!(values("5m", "1m..3m"), "1m 2m 3m");
        assert_eq!(values("10:00", "10:00..11:00 step 30m"), "10:00 10:30 11:00");
        assert_eq!(values("1%", "2%, 1%, 2%"), "2% 1%");
    }
}
