//! One market day: plans, orders, fills, risk, windows and settling. Reads no clock, file or
//! environment, and hands on nothing but a `SessionCarry`.

mod blotter;
mod bus;
mod cadence;
mod carry;
mod chance;
mod close;
mod commitment;
mod core;
mod deadlines;
mod desk;
mod digest;
mod entry;
mod equity;
mod exit;
mod gain;
mod glance;
mod inbox;
mod ledger;
mod legs;
mod levels;
mod line;
mod lull;
mod matching;
mod order;
mod pace;
mod payoff;
mod phrases;
mod plan;
mod position;
mod pricing;
mod reader;
mod regime_note;
mod revision;
mod risk;
mod selection;
mod settings;
mod situation;
mod tick;
mod ticks;
mod triggers;
mod wakes;
mod warming;
mod why;
mod windows;

pub use self::core::{Mode, SessionCore};
pub use blotter::{Blotter, Fill, HeldPosition, RoundTrip, Wake};
pub use bus::{FORMAT, Reason, Settlement};
pub use carry::SessionCarry;
pub use close::SUSPECT_GAP;
pub use inbox::{InboxEvent, Item, is_told};
pub use order::Limit;
pub use plan::Activity;
pub use regime_note::RegimeNote;
pub use revision::Decision;
pub use settings::{FillModel, Settings};
pub use situation::{OrderFacts, PlanFacts, PositionFacts, Situation};
pub use wakes::Woken;
pub use why::{Evidence, Miss, NearFill, Refusals, Shortfall, Tally, Trigger, Why};

use crate::market::{Date, Overflow, Symbol};

/// Why a Session cannot go on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SessionError {
    #[error("an amount is too large to hold exactly; prices stay below 10^9, and sums of money below 10^18")]
    Overflow,
    #[error("{contract} is held, but the tape has no session on its expiry day, {expiry}; add that day to the tape")]
    MissingExpiry { contract: Symbol, expiry: Date },
}

impl From<Overflow> for SessionError {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}
