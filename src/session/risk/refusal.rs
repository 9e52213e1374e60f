//! Why an entry is turned down, with its figures.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::market::{Money, Overflow, Price, Quantity, Right, Side, Symbol};

pub type Verdict<T> = Result<T, Box<Refusal>>;

/// An option is named as `520C 2dte`, which tells no date.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    OverBudget {
        risk: Money,
        used: Money,
        budget: Money,
        has_stop: bool,
    },
    /// The limit is a share of the equity, by `RISK allowance`.
    OverShareOfEquity {
        risk: Money,
        used: Money,
        allowance: Money,
    },
    OverAllowance {
        risk: Money,
        used: Money,
        allowance: Money,
    },
    ShortOfCash {
        needed: Money,
        free: Money,
    },
    /// It waited for what exits would free.
    ExitsUnfilled,
    OverShorts {
        value: Money,
        used: Money,
        limit: Money,
    },
    OverPerSymbol {
        value: Money,
        used: Money,
        limit: Money,
    },
    OverPositions {
        limit: u32,
    },
    ShortWithoutStop,
    Opposed {
        plan: Arc<str>,
    },
    ContractEnded,
    Uncovered,
    LegsCancelOut,
    StopNotBelow {
        stop: Price,
        price: Price,
    },
    WrongSign {
        side: Side,
        price: Price,
    },

    UnknownSize,
    UnderOneLot {
        size: Quantity,
        lot: Quantity,
    },
    BuysNothing {
        money: Money,
        each: Money,
        is_risk: bool,
    },
    UnknownLimit,
    NoPrice {
        symbol: String,
    },
    NoQuote {
        contract: String,
        side: Side,
    },

    BothSides {
        contract: String,
    },
    NoSpotForStrike {
        symbol: Symbol,
    },
    UnknownStrike,
    NoStrikeAtOffset {
        offset: i32,
        middle: String,
        lowest: Price,
        highest: Price,
    },
    NoDelta,
    /// With the nearest and the farthest expiry that are quoted, in days.
    NoExpiry {
        wanted: u32,
        quoted: Option<(u32, u32)>,
    },
    NoStrike {
        right: Right,
        days: u32,
    },

    /// It ends the run, and is never a receipt.
    Overflow,
}

impl From<Overflow> for Box<Refusal> {
    fn from(_: Overflow) -> Self {
        Self::new(Refusal::Overflow)
    }
}

impl Refusal {
    /// How many of the refused units would pass this limit, if what they take of it is in proportion.
    pub fn likely_to_fit(&self, units: Quantity) -> Option<Quantity> {
        let (asked, left) = match *self {
            Self::OverBudget { risk: asked, used, budget: limit, .. }
            | Self::OverShareOfEquity { risk: asked, used, allowance: limit }
            | Self::OverAllowance { risk: asked, used, allowance: limit }
            | Self::OverShorts { value: asked, used, limit }
            | Self::OverPerSymbol { value: asked, used, limit } => (asked, limit - used),
            Self::ShortOfCash { needed, free } => (needed, free),
            _ => return None,
        };
        Some(Quantity(Money(units.0).share(Quantity(left.0), Quantity(asked.0)).ok()?.0))
    }

    /// Whether another plan's exit could lift it.
    pub fn is_of_a_shared_limit(&self) -> bool {
        matches!(
            self,
            Self::OverAllowance { .. }
                | Self::OverShareOfEquity { .. }
                | Self::ShortOfCash { .. }
                | Self::OverShorts { .. }
                | Self::OverPerSymbol { .. }
                | Self::OverPositions { .. }
        )
    }
}
