//! Expressions as text. The tree keeps its brackets, so none need adding.

use super::{label, list, symbol};
use crate::market::{Duration, Weekdays};
use crate::syntax::ast::{BinaryOp, ClockZone, Expr, ExprKind, Literal, Phase, UnaryOp, Unit};
use crate::syntax::literal::UNITS;

pub fn expression(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Literal(value) => literal(value),
        ExprKind::Name(name) => name.key(),
        ExprKind::Call { name, arguments } => format!("{}({})", name.key(), list(arguments, expression)),
        ExprKind::Field { base, field } => format!("{}.{}", base.key(), field.key()),
        ExprKind::PlanState { plan, field } => format!("plan({}).{}", label(plan), field.key()),
        ExprKind::Group(inner) => format!("({})", expression(inner)),
        ExprKind::Unary(op, operand) => format!("{}{}", op.value.spelling(), expression(operand)),
        ExprKind::Binary(op, left, right) => {
            format!("{} {} {}", expression(left), op.value.spelling(), expression(right))
        }
        ExprKind::Of { value, symbol: name } => format!("{} of {}", expression(value), symbol(name)),
        ExprKind::Weekday(set) => format!("weekday {}", days(*set)),
        ExprKind::Phase(Phase::Open) => "phase open".into(),
        ExprKind::Phase(Phase::Mid) => "phase mid".into(),
        ExprKind::Phase(Phase::Close) => "phase close".into(),
        ExprKind::InMinutes(minutes) => format!("inMinutes {}", expression(minutes)),
        ExprKind::AtClock(zone, time) => format!("{} {}", zone.spelling(), expression(time)),
        ExprKind::Column(name) => name.clone(),
        ExprKind::TMinus(minutes) => format!("T-{}", expression(minutes)),
        ExprKind::Invalid => "?".into(),
    }
}

fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Amount(number, Unit::Dollars) => format!("${number}"),
        Literal::Amount(number, unit) => {
            format!("{number}{}", UNITS.iter().find(|(known, _)| known == unit).map_or("", |(_, spelling)| spelling))
        }
        Literal::Duration { length, in_days } if length.is_multiple_of(Duration::DAY) && *length != Duration::ZERO => {
            let days = length.0 / Duration::DAY.0;
            if *in_days { format!("{days}d") } else { format!("{}h", days * 24) }
        }
        Literal::Duration { length, .. } => length.to_string(),
        Literal::Cycle(cycle) => cycle.to_string(),
        Literal::Clock(time, None) => time.to_string(),
        Literal::Clock(time, Some(zone)) => format!("{time} {zone}"),
        Literal::Bool(value) => value.to_string(),
    }
}

/// From Monday on, with each run of days as a range.
pub fn days(set: Weekdays) -> String {
    let days: Vec<usize> = (0..7).filter(|day| set.0 >> day & 1 == 1).collect();
    if days.len() == 7 {
        return "daily".into();
    }
    let runs = days.chunk_by(|day, next| day + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{}-{}", Weekdays::NAMES[*first], Weekdays::NAMES[*last]),
        _ => Weekdays::NAMES[run[0]].into(),
    });
    runs.collect::<Vec<_>>().join(",")
}

impl UnaryOp {
    fn spelling(self) -> &'static str {
        match self {
            Self::Not => "NOT ",
            Self::Minus => "-",
            Self::Plus => "+",
        }
    }
}

impl BinaryOp {
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Or => "OR",
            Self::And => "AND",
            Self::Held => "held",
            Self::Within => "within",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::CrossesAbove => "crosses above",
            Self::CrossesBelow => "crosses below",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
        }
    }
}

impl ClockZone {
    pub fn spelling(self) -> &'static str {
        match self {
            Self::Et => "atClockET",
            Self::Utc => "atClockUTC",
        }
    }
}
