//! A document as it was written, with a span on all that a message or an editor may point at.
//!
//! Every `Invalid` node and every `broken` flag stands for a fault that the parser has reported, so
//! the checker says nothing more about it. Wherever a `PARAM` could stand for a literal the tree
//! holds an `Expr`, and the checker asks for a constant of the right type.

pub use super::expr::*;
use crate::diagnostic::Span;
use crate::market::{Date, OnClose, Right, TimeOfDay, Weekdays, Zone};

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub statements: Vec<Statement>,
    /// Each from its `#` to the end of its line, in order.
    pub comments: Vec<Comment>,
    /// The words in text that did not parse. Whatever they name may be in use.
    pub unparsed_words: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub text: String,
    pub span: Span,
}

/// A name, symbol or path in the letter case written, without any quotes.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    /// Empty where the name itself was missing; such a name defines nothing.
    pub text: String,
    pub span: Span,
}

impl Name {
    /// The form in which names are compared.
    pub fn key(&self) -> String {
        self.text.to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// The word that opens it.
    pub keyword: Span,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Import(Import),
    /// A `USING` that stands in no plan.
    Using(Using),
    /// The value is any expression here; the checker asks for a literal.
    Param(Definition),
    Let(Definition),
    Regime(Regime),
    Band(Band),
    BarsInterval(Expr),
    ActiveWindow(ActiveWindow),
    Risk(RiskKind, Expr),
    /// `RISK symbols`.
    Symbols(Vec<Name>),
    View(View),
    Wake(Wake),
    Plan(Plan),
    Grade(Grade),
    /// A broken `BAND`, `barsInterval`, `activeWindow`, `RISK` or `GRADE`, or text in no statement.
    Invalid,
}

/// What a `RISK` statement limits. A document has at most one of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RiskKind {
    /// `day-loss <amount> -> halt`.
    DayLoss,
    Shorts,
    Allowance,
    Positions,
    PerSymbol,
}

#[derive(Clone, Debug)]
pub struct Import {
    pub names: Vec<Name>,
    /// Empty if the statement is broken: its names are then defined, but could be anything.
    pub path: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Using {
    pub instruments: Instruments,
    /// `0dte`, or a name that holds an Expiry.
    pub expiry: Option<Expr>,
    /// Without one, the NYSE.
    pub market: Option<Spanned<Market>>,
}

#[derive(Clone, Debug)]
pub enum Market {
    /// `crypto`, `futures` or `forex`.
    Of(crate::market::Calendar),
    On(Name),
}

#[derive(Clone, Debug)]
pub enum Instruments {
    /// One symbol, or a watchlist.
    Symbols(Vec<Name>),
    /// `*`.
    All(Span),
    Pair {
        signal: Name,
        exec: Name,
    },
    /// Broken: neither the symbols, the expiry nor the calendar is known.
    Invalid,
}

/// A `PARAM` or a `LET`.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Name,
    /// Empty without brackets, and for a `PARAM`.
    pub parameters: Vec<Name>,
    /// `Invalid` if the statement is broken. The parameters are then unknown, so any use is right.
    pub value: Expr,
}

impl Definition {
    /// The name, with the parameters of a function: `macd(tf)`.
    pub fn signature(&self) -> String {
        let parameters: Vec<_> = self.parameters.iter().map(|name| name.text.as_str()).collect();
        if parameters.is_empty() {
            self.name.text.clone()
        } else {
            format!("{}({})", self.name.text, parameters.join(", "))
        }
    }
}

#[derive(Clone, Debug)]
pub struct Regime {
    pub tag: RegimeTag,
    /// `Invalid` if the statement is broken.
    pub when: Expr,
}

/// `intraday trend` after `REGIME`; `intraday: trend` in a plan's gate.
#[derive(Clone, Debug)]
pub struct RegimeTag {
    pub regime: Name,
    pub tag: Name,
}

#[derive(Clone, Debug)]
pub struct Band {
    pub kind: Spanned<BandKind>,
    pub spacing: Option<Expr>,
    pub backstop: Option<Expr>,
    pub wakes: Option<Expr>,
}

/// How often an author expects to be woken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BandKind {
    /// Seconds apart.
    Scalp,
    /// Half an hour apart.
    Day,
    /// Two hours apart.
    Swing,
    /// Six hours apart.
    Position,
}

impl BandKind {
    pub(crate) const ALL: [Self; 4] = [Self::Scalp, Self::Day, Self::Swing, Self::Position];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Scalp => "scalp",
            Self::Day => "day",
            Self::Swing => "swing",
            Self::Position => "position",
        }
    }
}

#[derive(Clone, Debug)]
pub struct ActiveWindow {
    pub days: Spanned<Weekdays>,
    pub start: Spanned<TimeOfDay>,
    pub end: Spanned<TimeOfDay>,
    pub zone: Spanned<Zone>,
    pub on_close: Spanned<OnClose>,
}

#[derive(Clone, Debug)]
pub struct View {
    pub name: Name,
    /// In tokens.
    pub budget: Option<Expr>,
    /// Empty only if the statement is broken.
    pub panes: Vec<Spanned<Pane>>,
}

#[derive(Clone, Debug)]
pub enum Pane {
    Tape { timeframe: Expr, rows: Option<Expr> },
    Levels,
    Chain { strikes: Option<Expr> },
    Plans,
    Fills,
    Journal,
    Show(Expr),
}

#[derive(Clone, Debug)]
pub struct Wake {
    pub name: Name,
    pub cause: Spanned<WakeCause>,
    pub deliver: Option<Name>,
    pub priority: Option<Expr>,
    /// The `n` of `BUDGET n wakes/day`.
    pub budget: Option<Expr>,
    pub is_urgent: bool,
}

#[derive(Clone, Debug)]
pub enum WakeCause {
    When(Expr),
    /// A Number of minutes.
    InMinutes(Expr),
    AtClock(ClockZone, Expr),
    Every(Expr),
    Invalid,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub name: Name,
    /// Header items and clauses in the order written. The parser reports a second one of a kind that
    /// may not repeat, and keeps both; the checker reports a missing `budget` or `DO`.
    pub clauses: Vec<Clause>,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub kind: ClauseKind,
    /// The word that opens it.
    pub keyword: Span,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ClauseKind {
    Budget(Expr),
    /// `ttl +45m` has a `plus`, which is no part of the value; `ttl 15:30` and `ttl name` have none.
    Ttl {
        plus: Option<Span>,
        value: Expr,
    },
    Repeat(Expr),
    Once,
    For(Expr),
    Priority(Expr),
    Regime(Vec<RegimeTag>),
    Using(Using),
    When(Expr),
    Do(Ticket),
    Also(Ticket),
    Reload {
        when: Expr,
        ticket: Ticket,
        max: Option<Expr>,
    },
    /// One option leg, whose `sell` is the clause's keyword.
    Write(Ticket),
    Roll {
        when: Expr,
        ticket: Ticket,
        max: Option<Expr>,
    },
    Tp {
        level: Level,
        frac: Option<Expr>,
        pricing: Option<Pricing>,
    },
    /// `when` is a `WHEN` right after the level, also after a trailing one; its span has the keyword.
    Stop {
        trail: Option<Span>,
        level: Level,
        when: Option<Spanned<Expr>>,
    },
    Exit {
        when: Expr,
        frac: Option<Expr>,
        pricing: Option<Pricing>,
    },
    Invalidate(Expr),
    CancelIf(Expr),
    Arm(Name),
    /// A broken item of this kind. Without a kind it is text that could have been meant as any item,
    /// so nothing should be called missing from the plan.
    Invalid(Option<ClauseWord>),
}

/// The kinds of header item and clause, in the order of the canonical form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClauseWord {
    Budget,
    Ttl,
    Repeat,
    Once,
    For,
    Priority,
    Regime,
    Using,
    When,
    Do,
    Also,
    Reload,
    Write,
    Roll,
    Tp,
    Stop,
    Exit,
    Invalidate,
    CancelIf,
    Arm,
}

impl ClauseWord {
    /// Whether it sends an order that opens legs.
    pub fn has_ticket(self) -> bool {
        (Self::Do..=Self::Roll).contains(&self)
    }
}

impl ClauseKind {
    /// Its kind, whether it is whole or broken.
    pub fn word(&self) -> Option<ClauseWord> {
        Some(match self {
            Self::Budget(_) => ClauseWord::Budget,
            Self::Ttl { .. } => ClauseWord::Ttl,
            Self::Repeat(_) => ClauseWord::Repeat,
            Self::Once => ClauseWord::Once,
            Self::For(_) => ClauseWord::For,
            Self::Priority(_) => ClauseWord::Priority,
            Self::Regime(_) => ClauseWord::Regime,
            Self::Using(_) => ClauseWord::Using,
            Self::When(_) => ClauseWord::When,
            Self::Do(_) => ClauseWord::Do,
            Self::Also(_) => ClauseWord::Also,
            Self::Reload { .. } => ClauseWord::Reload,
            Self::Write(_) => ClauseWord::Write,
            Self::Roll { .. } => ClauseWord::Roll,
            Self::Tp { .. } => ClauseWord::Tp,
            Self::Stop { .. } => ClauseWord::Stop,
            Self::Exit { .. } => ClauseWord::Exit,
            Self::Invalidate(_) => ClauseWord::Invalidate,
            Self::CancelIf(_) => ClauseWord::CancelIf,
            Self::Arm(_) => ClauseWord::Arm,
            Self::Invalid(word) => return *word,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Level {
    pub value: Expr,
    /// `peg` is true and `fix` false.
    pub peg: Option<Spanned<bool>>,
}

#[derive(Clone, Debug)]
pub struct Ticket {
    /// The word `hold`. Its ticket has one leg, whose size may be any sum.
    pub hold: Option<Span>,
    /// At least one.
    pub legs: Vec<Leg>,
    pub pricing: Option<Pricing>,
}

#[derive(Clone, Debug)]
pub struct Leg {
    pub side: Spanned<Side>,
    /// Whether its sale is written `short`.
    pub is_short: bool,
    /// A literal (perhaps with a sign), a name or a `Group`.
    pub size: Expr,
    pub option: Option<OptionLeg>,
    pub span: Span,
}

pub use crate::market::Side;

#[derive(Clone, Debug)]
pub struct OptionLeg {
    /// A literal, a name (`ATM` and `prev` are names), a `Group`, or for `+1` and `-2` a `Unary`.
    pub strike: Expr,
    pub right: Spanned<Right>,
    pub expiry: Option<Expr>,
}

/// From `@` on. The parser refuses a second `peg`, `fix`, `cap` or `floor`.
#[derive(Clone, Debug)]
pub struct Pricing {
    /// The word of `@ stop price`.
    pub stop: Option<Span>,
    /// `mkt` and `moc` are names.
    pub limit: Expr,
    /// `peg` is true and `fix` false.
    pub peg: Option<Spanned<bool>>,
    pub cap: Option<Expr>,
    pub floor: Option<Expr>,
    pub escalations: Vec<Escalation>,
}

/// `esc <limit> <after>`.
#[derive(Clone, Debug)]
pub struct Escalation {
    pub limit: Expr,
    pub after: Expr,
}

#[derive(Clone, Debug, Default)]
pub struct Grade {
    /// Empty for `all`.
    pub plan: Option<Name>,
    /// The first day and the last; a month or a year stands for all of its days.
    pub over: Option<Spanned<(Date, Date)>>,
    /// The checker knows the models.
    pub fill: Option<Name>,
    pub versus: Vec<Spanned<Versus>>,
    /// `regime.intraday`, `weekday` and so on, each as one name; the checker knows which exist.
    pub by: Vec<Name>,
    pub sweeps: Vec<Sweep>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Versus {
    Ungated,
    Null,
    Hold,
}

#[derive(Clone, Debug)]
pub struct Sweep {
    pub param: Name,
    pub values: SweepValues,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a document has only a few sweeps")]
pub enum SweepValues {
    Range { from: Expr, to: Expr, step: Option<Expr> },
    List(Vec<Expr>),
}
