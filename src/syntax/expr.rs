//! The expressions of the AST.

use super::ast::{Name, Spanned};
use crate::diagnostic::Span;
use crate::market::{Cycle, Duration, Number, TimeOfDay, Weekdays, Zone};

/// No expression nests deeper than 128, so it is safe to walk one by recursion.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
    /// The operators and brackets on the longest way down to a leaf.
    pub(super) depth: usize,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    /// A series, `LET`, `PARAM` or parameter; also `tick`, `p95`, `ATM`, `prev` and `mkt`.
    Name(Name),
    Call {
        name: Name,
        arguments: Vec<Expr>,
    },
    /// `fills.count`: any two words joined by a dot.
    Field {
        base: Name,
        field: Name,
    },
    /// `plan(x).filled`, with any word after the dot.
    PlanState {
        plan: Name,
        field: Name,
    },
    /// `(x)`.
    Group(Box<Expr>),
    Unary(Spanned<UnaryOp>, Box<Expr>),
    Binary(Spanned<BinaryOp>, Box<Expr>, Box<Expr>),
    /// `spot of VIX`.
    Of {
        value: Box<Expr>,
        symbol: Name,
    },
    /// `weekday mon-fri`.
    Weekday(Weekdays),
    /// `phase open`.
    Phase(Phase),
    /// `inMinutes n`.
    InMinutes(Box<Expr>),
    /// `atClockET t` or `atClockUTC t`.
    AtClock(ClockZone, Box<Expr>),
    /// `T-10`: what follows the hyphen, which is a literal or a name.
    TMinus(Box<Expr>),
    /// What `INPUT` gives its name, as a `LET` would: the tape's column of that name, in lower case.
    Column(String),
    Invalid,
}

/// Never negative: a sign is a `Unary`.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// The number as written: 1.5 for `1.5%`, 3 for `3c`.
    Amount(Number, Unit),
    /// `in_days` tells `1d`, which as a timeframe is a session, from `24h`.
    Duration {
        length: Duration,
        in_days: bool,
    },
    /// `1w` or `3mo`, which is a timeframe and no duration.
    Cycle(Cycle),
    /// From 00:00 to 24:00.
    Clock(TimeOfDay, Option<Zone>),
    Bool(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// `14`
    Bare,
    /// `$1.50`
    Dollars,
    /// `3c`
    Cents,
    /// `0.25R`
    R,
    /// `1.5%`
    Percent,
    /// `25bp`
    BasisPoints,
    /// `20pips`
    Pips,
    /// `2x`
    Multiple,
    /// `16delta`
    Delta,
    /// `45dte`
    Dte,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Minus,
    /// As in `TP +1%` and the strike `+2`.
    Plus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    /// The right operand is the duration, here and for `Within`.
    Held,
    Within,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    CrossesAbove,
    CrossesBelow,
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Open,
    Mid,
    Close,
}

/// The zone that `atClockET` or `atClockUTC` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockZone {
    Et,
    Utc,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        let depth = match &kind {
            ExprKind::Call { arguments, .. } => 1 + arguments.iter().map(|argument| argument.depth).max().unwrap_or(0),
            ExprKind::Binary(_, left, right) => 1 + left.depth.max(right.depth),
            ExprKind::Group(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Of { value: inner, .. }
            | ExprKind::InMinutes(inner)
            | ExprKind::AtClock(_, inner) => 1 + inner.depth,
            _ => 0,
        };
        Self { kind, span, depth }
    }

    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let (first, rest): (Option<&Expr>, &[Expr]) = match &self.kind {
            ExprKind::Call { arguments, .. } => (None, arguments),
            ExprKind::Binary(_, left, right) => (Some(left), std::slice::from_ref(right)),
            ExprKind::Group(inner)
            | ExprKind::Unary(_, inner)
            | ExprKind::Of { value: inner, .. }
            | ExprKind::InMinutes(inner)
            | ExprKind::AtClock(_, inner)
            | ExprKind::TMinus(inner) => (Some(inner), &[]),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest)
    }
}
