//! A receipt as a kind and its figures. `wording` makes the sentence, for whoever reads it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::market::{Duration, Money, Price, Quantity, Symbol};
use crate::session::risk::Refusal;

/// An option is named as `520C 2dte`, which tells no date.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Note {
    NoCosts,
    OptimisticFills,
    CalendarUnknown,
    NoSwap,
    EntryRefused {
        plan: Arc<str>,
        why: Box<Refusal>,
    },
    SizeCut {
        plan: Arc<str>,
        from: Quantity,
        to: Quantity,
        why: Box<Refusal>,
    },
    NoChain {
        plan: Arc<str>,
        symbol: Symbol,
        why: String,
    },
    ContractsSkipped {
        contracts: usize,
        root: Symbol,
        is_adjusted: bool,
    },
    NoPrice {
        symbol: Symbol,
    },
    BudgetBreached {
        plan: Arc<str>,
        loss: Money,
        budget: Money,
    },
    Halted {
        loss: Money,
        limit: Money,
    },
    AmbiguousBar {
        plan: Arc<str>,
        is_entry: bool,
    },
    FilledInParts {
        plan: Arc<str>,
        units: Quantity,
        wanted: Quantity,
    },
    SizeUnknown {
        plan: Arc<str>,
    },
    LateForClose {
        plan: Arc<str>,
    },
    NextClose {
        plan: Arc<str>,
    },
    MarginCall {
        equity: Money,
        needed: Money,
    },
    OverDisplayedSize {
        plan: Arc<str>,
        units: Quantity,
        shown: Quantity,
    },
    ExitUnpriced {
        plan: Arc<str>,
    },
    FlattenFailed {
        plan: Arc<str>,
    },
    /// Of an option's mark or, if it has `expired`, of its underlier's price.
    StaleMark {
        plan: Arc<str>,
        symbol: String,
        expired: bool,
    },
    Delisted {
        plan: Arc<str>,
        symbol: Symbol,
        sessions: u32,
    },
    AlsoResent {
        plan: Arc<str>,
    },
    SuspectedSplit {
        symbol: Symbol,
        percent: i64,
    },
    WakeDropped {
        wakes: u32,
        spacing: Duration,
    },
    /// What a later `BAND` is held to.
    BandLimited {
        wakes: u32,
        backstop: Duration,
    },
    StopNotLoosened {
        plan: Arc<str>,
        stop: Price,
    },
    /// The cause is the one that the answer gave.
    StandDown {
        cause: String,
    },
    EntriesPaused {
        cause: String,
    },
    BrokerRefused {
        plan: Arc<str>,
        cause: String,
    },
}

impl Note {
    pub fn is_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    /// Whether an author hears of it. The rest say nothing of its trading, and the last would tell the era.
    pub fn is_told(&self) -> bool {
        !matches!(self, Self::NoCosts | Self::NoSwap | Self::OptimisticFills | Self::CalendarUnknown)
    }

    /// The plan or the symbol that it is about.
    pub fn subject(&self) -> Option<&str> {
        match self {
            Self::EntryRefused { plan, .. }
            | Self::SizeCut { plan, .. }
            | Self::NoChain { plan, .. }
            | Self::BudgetBreached { plan, .. }
            | Self::AmbiguousBar { plan, .. }
            | Self::FilledInParts { plan, .. }
            | Self::SizeUnknown { plan }
            | Self::LateForClose { plan }
            | Self::NextClose { plan }
            | Self::OverDisplayedSize { plan, .. }
            | Self::ExitUnpriced { plan }
            | Self::FlattenFailed { plan }
            | Self::StaleMark { plan, .. }
            | Self::Delisted { plan, .. }
            | Self::BrokerRefused { plan, .. }
            | Self::StopNotLoosened { plan, .. }
            | Self::AlsoResent { plan } => Some(plan),
            Self::NoPrice { symbol } | Self::SuspectedSplit { symbol, .. } => Some(symbol.as_str()),
            _ => None,
        }
    }
}
