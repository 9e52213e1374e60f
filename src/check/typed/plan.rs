//! A typed plan: its tickets, prices and levels.

use super::{Ceiling, Clock, ExprId, RegimeTag, Side, Using};
use crate::diagnostic::Span;
use crate::market::{Duration, Number, Right};
use crate::syntax::ast::ClauseWord;

#[derive(Clone, Debug)]
pub struct Plan {
    pub name: String,
    pub span: Span,
    /// In R and at most 1R, or a share of equity.
    pub budget: Ceiling,
    pub ttl: Option<Ttl>,
    pub repeat: u32,
    /// Whether it is done for good after one position.
    pub once: bool,
    /// The Sessions in which it is armed, from the first in which it is evaluated.
    pub sessions: Option<u32>,
    pub priority: Priority<ExprId>,
    /// All must hold.
    pub regime: Vec<RegimeTag>,
    /// Its own, or else the document's.
    pub using: Using,
    pub when: Option<ExprId>,
    /// `DO hold`. Its one ticket is then one leg of shares or coins, at the market or the close, and never sized in R.
    pub holds: bool,
    /// The `DO`, then each `ALSO`.
    pub tickets: Vec<Ticket>,
    pub reloads: Vec<Reload>,
    /// One leg, which sells a count of calls.
    pub write: Option<Ticket>,
    pub rolls: Vec<Roll>,
    pub targets: Vec<Target>,
    pub stops: Vec<Stop>,
    pub exits: Vec<Exit>,
    pub invalidates: Vec<ExprId>,
    pub cancels: Vec<ExprId>,
    /// The plans that its entry arms, as places in `Document::plans`.
    pub arms: Vec<usize>,
    /// Where each clause's trigger is written. A trigger's own span may lie in a `LET`.
    pub trigger_spans: Vec<(ClauseWord, Span)>,
}

impl Plan {
    /// Which way it holds shares or coins. A plan that sells them is short, and holds nothing else.
    pub fn side(&self) -> Side {
        let mut legs = self.tickets.iter().flat_map(|ticket| &ticket.legs);
        legs.find(|leg| leg.option.is_none()).map_or(Side::Buy, |leg| leg.side)
    }

    /// Whether it holds a size, or buys a share of the equity.
    pub fn is_weighted(&self) -> bool {
        self.holds || self.tickets.first().is_some_and(|ticket| matches!(ticket.legs[0].size, Size::OfEquity(_)))
    }

    /// Each row of tickets that are sent in turn: the entry's, then each `RELOAD`'s alone.
    pub fn entries(&self) -> impl Iterator<Item = &[Ticket]> {
        [&self.tickets[..]].into_iter().chain(self.reloads.iter().map(|reload| std::slice::from_ref(&reload.ticket)))
    }
}

/// The higher goes first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Priority<Expr> {
    Fixed(i32),
    /// Worked out when plans compete. Unknown goes last.
    Computed(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ttl {
    At(Clock),
    After(Duration),
}

#[derive(Clone, Debug)]
pub struct Ticket {
    pub legs: Vec<Leg>,
    pub pricing: Pricing,
}

#[derive(Clone, Debug)]
pub struct Leg {
    pub span: Span,
    pub side: Side,
    /// Money (a notional or a risk) on the first leg only.
    pub size: Size,
    pub option: Option<OptionLeg>,
}

#[derive(Clone, Copy, Debug)]
pub enum Size {
    Quantity(ExprId),
    /// Money to spend.
    Notional(ExprId),
    /// Money to risk: an amount that is written in R.
    Risk(ExprId),
    /// A share of the equity to spend.
    OfEquity(ExprId),
}

impl Size {
    pub fn amount(self) -> ExprId {
        let (Self::Quantity(id) | Self::Notional(id) | Self::Risk(id) | Self::OfEquity(id)) = self;
        id
    }
}

#[derive(Clone, Copy, Debug)]
pub struct OptionLeg {
    pub strike: Strike,
    pub right: Right,
    /// From the leg, the leg before or `USING`.
    pub days_to_expiry: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Strike {
    /// Listed strikes above the money; `ATM` is 0.
    Offset(i32),
    /// The size of the delta wanted, between 0 and 1.
    Delta(Number),
    /// The listed strike nearest this Price, which may read `prev`.
    Near(ExprId),
}

/// What follows `@`. Without it, `limit` and all the rest are empty.
#[derive(Clone, Debug, Default)]
pub struct Pricing {
    pub kind: OrderKind,
    /// Empty for `mkt` and `moc`. For a stop entry, the price at which it is set off.
    pub limit: Option<ExprId>,
    /// Where the limit is written.
    pub span: Span,
    /// `peg` is true and `fix` false, if either is written.
    pub peg: Option<bool>,
    pub cap: Option<ExprId>,
    pub floor: Option<ExprId>,
    pub escalations: Vec<Escalation>,
}

/// Only a plain order has `peg`, bounds or escalations, or trades options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OrderKind {
    /// At the market or at a limit.
    #[default]
    Plain,
    /// `@ stop`, on an entry.
    Stop,
    /// `@ moc`, on an entry or an `EXIT`.
    OnClose,
}

impl Pricing {
    pub fn is_market(&self) -> bool {
        self.kind == OrderKind::Plain && self.limit.or(self.cap).or(self.floor).is_none() && self.escalations.is_empty()
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Escalation {
    /// Empty for `mkt`.
    pub limit: Option<ExprId>,
    /// Counted from when the order was sent.
    pub after: Duration,
}

#[derive(Clone, Debug)]
pub struct Reload {
    pub when: ExprId,
    pub ticket: Ticket,
    pub max: u32,
}

#[derive(Clone, Debug)]
pub struct Roll {
    pub when: ExprId,
    /// Options alone, at the market.
    pub ticket: Ticket,
    pub max: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub level: Level,
    pub frac: Option<Number>,
    /// Present if `@` is written, even as `@ mkt`.
    pub pricing: Option<Pricing>,
}

#[derive(Clone, Debug)]
pub struct Stop {
    /// After `trail`, a Percent or a Distance.
    pub level: Level,
    pub trails: bool,
    pub when: Option<ExprId>,
}

/// Only the size of a Percent or Distance counts: the clause gives its side.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub kind: LevelKind,
    pub amount: ExprId,
    /// Where the amount is written.
    pub span: Span,
    /// `peg` is true and `fix` false, if either is written.
    pub peg: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum LevelKind {
    Percent,
    Multiple,
    Distance,
    Price,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub when: ExprId,
    pub frac: Option<Number>,
    pub pricing: Pricing,
}
