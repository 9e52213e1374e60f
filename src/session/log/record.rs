//! The records of a Bus, each a line of JSON in one canonical form.

use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

use super::{Fill, Header, HeldPosition, Note};
use crate::market::{Action, Money, Number, Price, Quantity, Side, Symbol, SymbolId, Timestamp, WindowSpan};
use crate::session::PlanId;

/// The version of the Bus, and of the files of a saved run.
pub const FORMAT: u32 = 2;

/// Why an order was sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// A `DO` or an `ALSO`.
    Entry,
    /// A `RELOAD`.
    Reload,
    /// A `hold` that neither opens nor closes a position.
    Rebalance,
    /// A `TP`.
    Tp,
    /// A `STOP`.
    Stop,
    /// An `EXIT`.
    Exit,
    /// The end of a window, or an author's order.
    Flatten,
    /// `RISK day-loss`.
    Halt,
    /// An option settled, or a futures contract was closed before its end.
    Expiry,
    /// A short option was assigned, and shares moved at its strike.
    Assigned,
    /// A `WRITE`.
    Write,
    /// A `ROLL`, or a future that moved on to its next contract.
    Roll,
    /// A split that an option cannot follow.
    Split,
    /// The symbol's prices stopped.
    Delisted,
    /// The equity fell under half of what the positions need.
    MarginCall,
}

impl Reason {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Entry => "entry",
            Self::Reload => "reload",
            Self::Rebalance => "rebalance",
            Self::Tp => "tp",
            Self::Stop => "stop",
            Self::Exit => "exit",
            Self::Flatten => "flatten",
            Self::Halt => "halt",
            Self::Expiry => "expiry",
            Self::Assigned => "assigned",
            Self::Write => "write",
            Self::Roll => "roll",
            Self::Split => "split",
            Self::Delisted => "delisted",
            Self::MarginCall => "margin_call",
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record<'a> {
    Session {
        format: u32,
        ordinal: u32,
        date: &'a str,
        open: Timestamp,
        close: Timestamp,
        #[serde(flatten)]
        header: &'a Header,
    },
    /// Without a price, it is at the market.
    Order {
        time: Timestamp,
        id: u32,
        plan: PlanInstance<'a>,
        reason: Reason,
        side: Side,
        legs: &'a [(Name<'a>, Quantity)],
        #[serde(flatten)]
        price: Option<OrderPrice>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        standing: bool,
    },
    Amend {
        time: Timestamp,
        id: u32,
        #[serde(flatten)]
        price: OrderPrice,
    },
    #[serde(rename = "amend")]
    Resize {
        time: Timestamp,
        id: u32,
        legs: &'a [(Name<'a>, Quantity)],
    },
    Cancel {
        time: Timestamp,
        id: u32,
        why: &'static str,
    },
    Fill(FillRecord<'a>),
    /// What a symbol did before the open, if the document reads that.
    PreMarket {
        time: Timestamp,
        symbol: &'a Symbol,
        high: Price,
        low: Price,
        volume: Option<Quantity>,
    },
    /// A split, a dividend or a roll took effect.
    Action {
        time: Timestamp,
        symbol: &'a Symbol,
        #[serde(flatten)]
        action: Action,
    },
    /// A plan was paid a dividend, or paid one.
    Dividend {
        time: Timestamp,
        plan: &'a str,
        cash: Money,
    },
    /// The interest and borrow fees of the night before; negative if they were paid.
    Financing {
        time: Timestamp,
        cash: Money,
    },
    /// What a plan holds after a split, and what it was paid for part of a share.
    Split {
        time: Timestamp,
        plan: &'a str,
        legs: &'a [(Name<'a>, Quantity)],
        cash: Money,
    },
    /// A round trip ended. `best` and `worst` are the extremes of its P&L on the way.
    Trade {
        time: Timestamp,
        plan: Name<'a>,
        pnl: Money,
        best: Money,
        worst: Money,
    },
    Receipt {
        time: Timestamp,
        count: u64,
        #[serde(flatten)]
        note: Note,
    },
    Wake {
        time: Timestamp,
        /// One on each line.
        #[serde(serialize_with = "as_list")]
        names: &'a str,
    },
    /// An answer to the wake before it that changed something.
    Answer(AnswerRecord<'a>),
    Settle(&'a Settlement),
    Carry(&'a CarryRecord<'a>),
}

/// A `Fill` that borrows its names.
#[derive(Clone, Copy, Serialize)]
pub struct FillRecord<'a> {
    pub time: Timestamp,
    pub plan: Name<'a>,
    pub symbol: Name<'a>,
    pub side: Side,
    pub qty: Quantity,
    pub price: Price,
    pub fee: Money,
    pub reason: Reason,
    pub order: u32,
}

impl From<&FillRecord<'_>> for Fill {
    #[inline(always)]
    fn from(&FillRecord { time, plan, symbol, side, qty, price, fee, reason, order }: &FillRecord) -> Self {
        let (plan, symbol) = (plan.text.clone(), Symbol::from_shared(symbol.text.clone()));
        Self { time, plan, symbol, side, qty, price, fee, reason, order }
    }
}

fn as_list<S: Serializer>(lines: &str, to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(lines.lines())
}

/// As its author would write it, so that a credit is positive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OrderPrice {
    /// Empty for the market.
    Limit(Option<Price>),
    Stop(Price),
    Touch(Price),
    /// Always true.
    Moc(bool),
}

#[derive(Serialize)]
pub struct AnswerRecord<'a> {
    pub time: Timestamp,
    pub document: Option<&'a str>,
    pub imports: &'a [String],
    pub flatten: bool,
    pub stand_down: Option<&'a str>,
    /// Whether the market went on while the author thought. Its time is then that of the tick after which it came.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub late: bool,
}

/// The name of a plan or a symbol. Its number stands for that text until `Log::forget_names`.
#[derive(Clone, Copy, Serialize)]
#[serde(transparent)]
pub struct Name<'a> {
    #[serde(skip)]
    pub(super) number: u32,
    pub(super) text: &'a Arc<str>,
}

impl<'a> Name<'a> {
    pub fn of_plan(id: PlanId, text: &'a Arc<str>) -> Self {
        Self { number: 2 * id.0, text }
    }

    pub fn of_symbol(id: SymbolId, symbol: &'a Symbol) -> Self {
        Self { number: 2 * id.0 + 1, text: symbol.shared() }
    }
}

/// A plan's name with its Session, as `name@d3`.
pub struct PlanInstance<'a>(pub Name<'a>, pub u32);

impl Serialize for PlanInstance<'_> {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&format_args!("{}@d{}", self.0.text, self.1))
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Settlement {
    /// It follows from the document, the settings and the equity.
    #[serde(skip)]
    pub one_r: Money,
    pub events: u64,
    pub events_sha256: String,
    pub equity: EquityRange,
    pub gap_pnl: Money,
    /// Those of the plans of which an order was sent, changed or ended.
    pub positions: Vec<HeldPosition>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EquityRange {
    pub open: Money,
    pub high: Money,
    pub low: Money,
    pub close: Money,
    pub drawdown: Money,
}

/// What has changed of the carry, apart from the market history. What is empty is left out.
#[derive(Serialize)]
pub struct CarryRecord<'a> {
    pub cash: Money,
    pub realized: Money,
    /// Those of which an order was sent, changed or ended.
    pub plans: Vec<PlanRecord<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<WindowSpan>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_halted: bool,
    pub owed_evaluation: OwedEvaluation,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wakes_due: Vec<(&'a str, Timestamp)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pending: Vec<AnswerRecord<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_stood_down: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OwedEvaluation {
    None,
    /// A tick at the very close is evaluated at the next open.
    ClosingTick {
        is_due: bool,
        is_daily: bool,
    },
    /// The last bar of `barsInterval` ended at the close without a tick.
    FirstTick,
}

#[derive(Serialize)]
pub struct PlanRecord<'a> {
    pub plan: &'a str,
    pub entries_filled: u32,
    pub position: Option<PositionRecord<'a>>,
}

#[derive(Serialize)]
pub struct PositionRecord<'a> {
    /// Each leg's symbol, quantity and cost.
    pub legs: Vec<(&'a Symbol, Quantity, Money)>,
    pub entered: Quantity,
    pub opened: Timestamp,
    pub fills: u32,
    pub realized: Money,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<Price>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trails: Vec<Number>,
    pub peak: Price,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<TargetRecord>,
    /// Each `EXIT … frac` that has been true, and a `hold` that has sold, in the order in which they last changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<TargetRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owed_exit: Option<Reason>,
    /// The `RELOAD` of each fill that one has had.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reloads: Vec<usize>,
    /// The same for `ROLL`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rolls: Vec<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_ticket: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetRecord {
    At(Price),
    Unknown,
    Owed,
    Done,
}
