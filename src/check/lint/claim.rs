//! What must hold at one instant for a trigger to be true, or to be false.
//!
//! A claim may ask for less than the trigger does, never for more. Unknown is neither true nor false,
//! so the two claims are made apart, and `NOT` swaps them.

use super::refute::{Cause, refute};
use super::schedule::{clock_range, length, seconds};
use super::terms::{Interval, Terms, point};
use crate::check::checker::Checker;
use crate::check::typed::{Comparison, ExprId, ExprKind, Phase, Type};
use crate::diagnostic::Span;
use crate::market::{Calendar, Number, Symbol, TimeOfDay};

pub enum Claim {
    All(Vec<Claim>),
    Any(Vec<Claim>),
    Lies(Subject, Interval, Cause),
    /// The day is one of these; bit 0 is Monday.
    Falls(u8, Span),
    Impossible(Vec<Cause>),
}

const ANYTHING: Claim = Claim::All(Vec::new());

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    /// Each has the symbol of the `of` around it. A condition is 1 or 0.
    Value(ExprId, Option<Symbol>),
    ValueInR(ExprId, Option<Symbol>),
    Difference(ExprId, ExprId, Option<Symbol>),
    Clock,
    TimeLeft,
    UntilClose,
    SinceArming,
}

impl Claim {
    fn and(self, other: Self) -> Self {
        let mut parts = if let Self::All(parts) = self { parts } else { vec![self] };
        parts.push(other);
        Self::All(parts)
    }

    fn or(self, other: Self) -> Self {
        let mut cases = if let Self::Any(cases) = self { cases } else { vec![self] };
        cases.push(other);
        Self::Any(cases)
    }

    pub fn size(&self) -> usize {
        match self {
            Self::All(parts) | Self::Any(parts) => 1 + parts.iter().map(Self::size).sum::<usize>(),
            _ => 1,
        }
    }

    pub fn reads_the_time(&self) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::reads_the_time),
            Self::Lies(Subject::Value(..) | Subject::ValueInR(..) | Subject::Difference(..), ..)
            | Self::Impossible(_) => false,
            Self::Lies(..) | Self::Falls(..) => true,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub checker: &'a Checker<'a>,
    pub terms: &'a Terms,
    /// The statement that holds the trigger. A constant from elsewhere is a switch, set on purpose.
    pub home: Span,
    pub symbol: Option<&'a Symbol>,
    /// Whether the trigger counts only while its plan holds nothing.
    pub is_flat: bool,
}

impl Reader<'_> {
    pub fn claim(self, id: ExprId, truth: bool) -> Claim {
        let (kind, span) = (&self.checker.exprs[id].kind, self.checker.exprs[id].span);
        if let Some(series) = self.terms.of(id).needs_trade.filter(|_| self.is_flat) {
            return Claim::Impossible(vec![Cause::Flat(self.checker.exprs[series].span)]);
        }
        let itself = || {
            let subject = Subject::Value(self.terms.of(id).same_as, self.symbol.cloned());
            Claim::Lies(subject, Interval::only(truth.into()), Cause::Part(span))
        };
        match (kind, truth) {
            (ExprKind::Bool(false), true) if self.home.encloses(span) => Claim::Impossible(vec![Cause::Part(span)]),
            (ExprKind::Bool(_), _) => ANYTHING,
            (ExprKind::Not(operand), _) => self.claim(*operand, !truth),
            (ExprKind::Of(operand, symbol), _) => Reader { symbol: Some(symbol), ..self }.claim(*operand, truth),
            (ExprKind::And(a, b), true) | (ExprKind::Or(a, b), false) => {
                self.claim(*a, truth).and(self.claim(*b, truth))
            }
            (ExprKind::And(a, b), false) | (ExprKind::Or(a, b), true) => {
                self.claim(*a, truth).or(self.claim(*b, truth))
            }
            (ExprKind::Compare(comparison, a, b), _) => {
                self.compare(if truth { *comparison } else { opposite(*comparison) }, *a, *b, span)
            }
            (ExprKind::CrossesAbove(a, b), true) => self.compare(Comparison::Greater, *a, *b, span).and(itself()),
            (ExprKind::CrossesBelow(a, b), true) => self.compare(Comparison::Less, *a, *b, span).and(itself()),
            (ExprKind::Held(operand, _), true) => self.claim(*operand, true).and(itself()),
            // It was true at some other instant, of which nothing else speaks.
            (ExprKind::Within(operand, _), true) => {
                refute(&Reader { is_flat: false, ..self }.claim(*operand, true), None)
                    .map_or_else(itself, Claim::Impossible)
            }
            (ExprKind::Weekday(days), _) => Claim::Falls(if truth { days.0 } else { !days.0 & 0x7f }, span),
            (ExprKind::Phase(phase), _) => in_phase(*phase, truth, span, self.checker.calendar.unwrap_or_default()),
            (ExprKind::SinceArming(wait), true) => {
                let open = self.checker.calendar.map_or(0, |calendar| seconds(calendar.regular_hours().0));
                let from = |subject, low| Claim::Lies(subject, Interval::from(low), Cause::Part(span));
                from(Subject::SinceArming, length(*wait)).and(from(Subject::Clock, open + length(*wait)))
            }
            (ExprKind::SinceArming(wait), false) => {
                Claim::Lies(Subject::SinceArming, Interval::up_to(length(*wait) - 1), Cause::Part(span))
            }
            _ => itself(),
        }
    }

    fn compare(self, comparison: Comparison, a: ExprId, b: ExprId, span: Span) -> Claim {
        let (left, right) = (&self.checker.exprs[a], &self.checker.exprs[b]);
        let is_fixed = |kind: &ExprKind| {
            matches!(kind, ExprKind::Const(_) | ExprKind::Risk(_) | ExprKind::Clock(_) | ExprKind::Bool(_))
        };
        match (is_fixed(&left.kind), is_fixed(&right.kind)) {
            (true, false) => return self.compare(mirrored(comparison), b, a, span),
            (true, true) if self.holds_a_name(span) => return ANYTHING,
            _ => {}
        }
        let lies = |subject, edge| lies(subject, comparison, edge, span);
        let (term, other, symbol) = (self.terms.of(a), self.terms.of(b).same_as, || self.symbol.cloned());
        let by_nature = |subject, range| Claim::Lies(subject, range, Cause::Nature(left.span, range));
        match (&left.kind, &right.kind) {
            (ExprKind::TimeOfDay, ExprKind::Clock(clock)) => match self.checker.calendar {
                Some(calendar) => lies(Subject::Clock, clock_range(clock, calendar)),
                None => ANYTHING,
            },
            (ExprKind::TimeLeft, ExprKind::Const(number)) => by_nature(Subject::TimeLeft, Interval::NOT_NEGATIVE)
                .and(lies(Subject::TimeLeft, Interval::only(point(*number)))),
            (_, ExprKind::Const(number)) => {
                let value = Subject::Value(term.same_as, symbol());
                let claim = by_nature(value.clone(), term.range).and(lies(value, Interval::only(point(*number))));
                let is_no_money = left.ty == Type::Money && *number == Number::ZERO;
                if is_no_money {
                    claim.and(lies(Subject::ValueInR(term.same_as, symbol()), Interval::only(0)))
                } else {
                    claim
                }
            }
            (_, ExprKind::Risk(number)) => {
                lies(Subject::ValueInR(term.same_as, symbol()), Interval::only(point(*number)))
            }
            _ if term.same_as.0 > other.0 && !is_fixed(&right.kind) => self.compare(mirrored(comparison), b, a, span),
            _ => {
                let difference = Subject::Difference(term.same_as, other, symbol());
                let claim = lies(difference.clone(), Interval::only(0));
                if term.same_as == other {
                    Claim::Lies(difference, Interval::only(0), Cause::Twin(right.span)).and(claim)
                } else {
                    claim
                }
            }
        }
    }

    /// Folding has forgotten which constants were `PARAM`s, but the text has not.
    fn holds_a_name(self, span: Span) -> bool {
        let mut words = self.checker.text(span).split(|c: char| !c.is_alphanumeric());
        words.any(|word| word.starts_with(char::is_alphabetic))
    }
}

/// A subject compared with a value that lies somewhere in `edge`.
fn lies(subject: Subject, comparison: Comparison, edge: Interval, span: Span) -> Claim {
    let range = match comparison {
        Comparison::Less => Interval::up_to(edge.high - 1),
        Comparison::LessOrEqual => Interval::up_to(edge.high),
        Comparison::Greater => Interval::from(edge.low + 1),
        Comparison::GreaterOrEqual => Interval::from(edge.low),
        Comparison::Equal => edge,
        Comparison::NotEqual => {
            return lies(subject.clone(), Comparison::Less, edge, span).or(lies(
                subject,
                Comparison::Greater,
                edge,
                span,
            ));
        }
    };
    Claim::Lies(subject, range, Cause::Part(span))
}

fn in_phase(phase: Phase, truth: bool, span: Span, calendar: Calendar) -> Claim {
    let half_hour = seconds(TimeOfDay::at(0, 30));
    let opening_ends = seconds(calendar.regular_hours().0) + half_hour;
    let is = |subject, comparison, edge, truth: bool| {
        lies(subject, if truth { comparison } else { opposite(comparison) }, Interval::only(edge), span)
    };
    let opening = |truth| is(Subject::Clock, Comparison::Less, opening_ends, truth);
    let closing = |truth| is(Subject::UntilClose, Comparison::LessOrEqual, half_hour, truth);
    match (phase, truth) {
        (Phase::Open, true) => opening(true).and(closing(false)),
        (Phase::Open, false) => opening(false),
        (Phase::Close, _) => closing(truth),
        (Phase::Mid, true) => opening(false).and(closing(false)),
        (Phase::Mid, false) => opening(true).or(closing(true)),
    }
}

fn opposite(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::GreaterOrEqual,
        Comparison::LessOrEqual => Comparison::Greater,
        Comparison::Greater => Comparison::LessOrEqual,
        Comparison::GreaterOrEqual => Comparison::Less,
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
    }
}

/// The same comparison with its sides swapped.
pub fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::LessOrEqual => Comparison::GreaterOrEqual,
        Comparison::Greater => Comparison::Less,
        Comparison::GreaterOrEqual => Comparison::LessOrEqual,
        Comparison::Equal | Comparison::NotEqual => comparison,
    }
}
