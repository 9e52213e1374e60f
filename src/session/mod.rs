//! One market day. Reads no clock, file or environment, and hands on nothing but a `SessionCarry`.
//!
//! ```text
//! tick ─▶ venue ─reports─▶ orders ─▶ account ─▶ plans ─▶ risk ─▶ orders ─commands─▶ venue
//!                             └──────────┴─────────┴──────▶ log ─▶ wakes
//! ```

mod account;
mod carry;
mod core;
mod dealings;
mod log;
mod orders;
mod plans;
mod risk;
mod schedule;
mod settings;
mod state;
#[cfg(test)]
mod tests;
mod wakes;
mod windows;

pub use self::core::{Mode, Opening, SUSPECT_GAP, SessionCore, ShortcutCounts, Situation};
pub use carry::{SavedCarry, SessionCarry};
pub use dealings::{Dealings, Trades};
pub use log::{
    Backlog, Blotter, EquityRange, FORMAT, Fill, HeldPosition, InboxEvent, Item, LAST_FILLS, Log, Note, Reason,
    RoundTrip, Settlement, Wake,
};
pub use plans::{
    Activity, Closeout, Evidence, Miss, NearFill, OrderFacts, PlanFacts, PositionFacts, Refusals, RegimeNote,
    Shortfall, Tally, Trigger, Why,
};
pub use risk::Refusal;
pub use settings::Settings;
pub use wakes::{Decision, Woken};

use crate::market::{Action, Date, Overflow, Price, Symbol};

// A plan owns its orders, and keeps its id through every revision of the document.
use crate::venue::Owner as PlanId;

/// Why a Session cannot go on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum SessionError {
    #[error("an amount is too large to hold exactly; prices stay below 10^9, and sums of money below 10^18")]
    Overflow,
    #[error(
        "{contract} is held, but the tape has neither its quote nor its underlier's price in the last hour of its expiry day, {expiry}; add one to the tape"
    )]
    MissingExpiry { contract: Symbol, expiry: Date },
    #[error("{symbol} last traded at {close}, which its {} of {} would leave no price; correct that row", action.name(), action.figure())]
    ImpossibleAction { symbol: Symbol, action: Action, close: Price },
}

impl From<Overflow> for SessionError {
    fn from(_: Overflow) -> Self {
        Self::Overflow
    }
}
