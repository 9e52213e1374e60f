//! The typed AST: a document with every name resolved, every `LET` inlined and every rule met.

mod expr;
mod plan;

use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

pub use expr::*;
pub use plan::*;

use super::grade::sweep::Sweep;

use crate::diagnostic::{Sources, Span};
pub use crate::market::Timeframe;
use crate::market::{Calendar, Date, Duration, Money, Needs, Number, Overflow, Pair, Symbol, Window};
use crate::syntax::ast::Versus;
pub use crate::syntax::ast::{BandKind, Phase, Side};

/// What a run starts with, and its 1R, where nothing sets them.
pub const DEFAULT_CASH: Money = Money::whole(100_000);
pub const DEFAULT_R: Money = Money::whole(1_000);

/// A document without errors. Only the checker can make one, and only one can be lowered.
#[derive(Clone, Debug)]
pub struct Checked(pub(super) Document);

impl std::ops::Deref for Checked {
    type Target = Document;
    fn deref(&self) -> &Document {
        &self.0
    }
}

#[derive(Clone, Debug)]
pub struct Document {
    /// The text without comments or layout, with the values of its `PARAM`s as set. Ids hash this.
    pub canonical: String,
    /// The canonical text of each imported file, in the order first met. These texts and `canonical`
    /// name an import by its place here, and ids hash them too.
    pub imports: Vec<String>,
    /// The files as written, which spans point into. No id depends on them.
    pub sources: Arc<Sources>,
    pub calendar: Calendar,
    pub using: Using,
    pub exprs: Exprs,
    pub plans: Vec<Plan>,
    /// In the order written.
    pub regimes: Vec<RegimeLine>,
    pub windows: Vec<Window>,
    pub bars_interval: Option<Timeframe>,
    /// `RISK allowance`, which sets 1R. Never in R.
    pub allowance: Option<Ceiling>,
    /// `RISK day-loss`.
    pub day_loss: Option<Ceiling>,
    /// `RISK positions`: at least 1.
    pub positions: Option<u32>,
    /// `RISK per-symbol`. Never in R.
    pub per_symbol: Option<Ceiling>,
    /// `RISK symbols`: all that a later document may trade.
    pub tradable: Option<IndexSet<Symbol>>,
    /// `RISK shorts`. Every document with a short plan has it. Never in R.
    pub shorts: Option<Ceiling>,
    pub band: Option<Band>,
    pub views: Vec<View>,
    pub wakes: Vec<Wake>,
    pub grades: Vec<Grade>,
    /// The regimes whose tags are noted at each entry, for a grade to split by.
    pub watched_regimes: Vec<String>,
}

impl Document {
    /// Every symbol that it trades or reads, its own `USING`'s first.
    pub fn symbols(&self) -> Vec<Symbol> {
        let usings = self.plans.iter().map(|plan| &plan.using).chain(self.wakes.iter().map(|wake| &wake.using));
        let pairs = [&self.using].into_iter().chain(usings).flat_map(|using| &using.pairs);
        let read = self.exprs.0.iter().filter_map(|expr| match &expr.kind {
            ExprKind::Of(_, symbol) => Some(symbol),
            _ => None,
        });
        let symbols: IndexSet<_> = pairs.flat_map(|pair| [&pair.exec, &pair.signal]).chain(read).collect();
        symbols.into_iter().cloned().collect()
    }

    /// A `USING *` whose symbols have yet to be listed.
    pub fn unlisted(&self) -> Option<Span> {
        self.using.all.or_else(|| self.plans.iter().find_map(|plan| plan.using.all))
    }

    /// That of the account.
    pub fn currency(&self) -> &'static str {
        let first = self.using.pairs.first().filter(|_| self.calendar == Calendar::Forex);
        first.and_then(|first| Pair::of(&first.exec)).map_or(self.calendar.row().currency, Pair::account_currency)
    }

    pub fn needs(&self) -> Needs {
        let pairs =
            [&self.using].into_iter().chain(self.plans.iter().map(|plan| &plan.using)).flat_map(|using| &using.pairs);
        let traded: IndexSet<_> = pairs.map(|pair| pair.exec.clone()).collect();
        Needs {
            calendar: self.calendar,
            symbols: self.symbols(),
            traded: traded.into_iter().collect(),
            inputs: self.exprs.inputs().into_iter().cloned().collect(),
        }
    }
}

/// A limit on what may be held, risked or lost. It is above zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ceiling {
    InR(Number),
    /// A fraction of one, which may pass one.
    OfEquity(Number),
    Dollars(Money),
}

impl Ceiling {
    /// Never below zero, even where the equity is.
    pub fn in_dollars(self, r: Money, equity: Money) -> Result<Money, Overflow> {
        match self {
            Self::InR(count) => r.times(count),
            Self::OfEquity(share) => equity.max(Money::ZERO).times(share),
            Self::Dollars(amount) => Ok(amount),
        }
    }
}

impl fmt::Display for Ceiling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::InR(count) => write!(f, "{count}R"),
            Self::OfEquity(share) => write!(f, "{}% of equity", Number(share.0 * 100)),
            Self::Dollars(amount) => f.write_str(&amount.dollars()),
        }
    }
}

/// One pair of instruments, or one for each symbol of a watchlist.
#[derive(Clone, Debug, PartialEq)]
pub struct Using {
    /// The `*` that stands for the tapes' stocks, and is the one pair until `Checked::over` lists them.
    pub all: Option<Span>,
    pub pairs: Vec<Instruments>,
}

impl Using {
    pub fn of(pairs: Vec<Instruments>) -> Self {
        Self { all: None, pairs }
    }

    pub fn is_watchlist(&self) -> bool {
        self.all.is_some() || self.pairs.len() > 1
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Instruments {
    pub signal: Symbol,
    pub exec: Symbol,
}

impl Instruments {
    pub fn of(symbol: Symbol) -> Self {
        Self { signal: symbol.clone(), exec: symbol }
    }
}

#[derive(Clone, Debug)]
pub struct RegimeLine {
    pub tag: RegimeTag,
    pub when: ExprId,
}

/// Both words in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegimeTag {
    pub regime: String,
    pub tag: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Band {
    pub span: Span,
    pub kind: BandKind,
    pub spacing: Option<Duration>,
    pub backstop: Option<Duration>,
    pub wakes: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct View {
    pub name: String,
    pub span: Span,
    pub budget_tokens: Option<u32>,
    pub panes: Vec<Pane>,
}

#[derive(Clone, Debug)]
pub enum Pane {
    Tape { timeframe: Timeframe, rows: Option<u32> },
    Levels,
    Chain { strikes: Option<u32> },
    Plans,
    Fills,
    Journal,
    Show { label: String, value: ExprId },
}

#[derive(Clone, Debug)]
pub struct Wake {
    pub name: String,
    pub span: Span,
    pub using: Using,
    pub cause: WakeCause,
    /// A place in `Document::views`.
    pub view: Option<usize>,
    pub priority: i32,
    pub budget_per_session: Option<u32>,
    pub is_urgent: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WakeCause {
    When(ExprId),
    InMinutes(Duration),
    AtClock(Clock),
    Every(Duration),
}

/// The default is `GRADE all`. Names are in lower case, but for the plan's.
#[derive(Clone, Debug, Default)]
pub struct Grade {
    pub span: Span,
    pub plan: Option<String>,
    pub over: Option<(Date, Date)>,
    pub fill: Option<String>,
    pub versus: Vec<Versus>,
    pub by: Vec<String>,
    pub sweeps: Vec<Sweep>,
}
