//! A plan instance: one plan, armed for one Session.

use std::sync::Arc;

use smallvec::SmallVec;

use super::legs::Legs;
use super::order::{Arrival, Order};
use super::position::Position;
use crate::bytecode::{PlanCode, TicketCode};
use crate::market::{Money, Price, Timestamp};

#[derive(Clone, Debug)]
pub struct Plan {
    pub code: Arc<PlanCode>,
    /// Empty while it is dormant.
    pub armed: Option<Timestamp>,
    /// When its `ttl` ends.
    pub deadline: Timestamp,
    /// Whether its `ttl` has passed or an `INVALIDATE` has been true.
    pub is_barred: bool,
    pub entries_filled: u32,
    /// Whether `WHEN` has stayed true since the last attempt.
    pub awaits_reset: bool,
    pub has_fired: bool,
    pub has_filled: bool,
    pub reload_was_true: SmallVec<[bool; 2]>,
    /// The P&L that it has realised this Session, from entry prices and net of fees.
    pub realized: Money,
    pub entries: Vec<Entry>,
    pub position: Option<Position>,
    pub activity: Activity,
    /// If it is ready throughout the current lull, whether its `WHEN` is known.
    pub in_lull: Option<bool>,
}

/// How far a plan came towards trading, which tells why it did not.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    pub evaluations: u64,
    /// Of the evaluations, those at which it was armed, flat and free to enter.
    pub ready: u64,
    /// Of those, the ones at which `WHEN` was unknown.
    pub unknown: u64,
    pub triggered: u64,
    pub wrong_regime: u64,
    pub stop_unknown: u64,
    pub refused: u64,
    pub sent: u64,
    pub filled: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// The `DO`, or an `ALSO`.
    Ticket(usize),
    Reload(usize),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub origin: Origin,
    pub state: EntryState,
}

#[derive(Clone, Debug)]
pub enum EntryState {
    /// An option ticket that was sent before any of its chain was quoted.
    AwaitingChain(Arrival),
    Working(Box<WorkingEntry>),
}

#[derive(Clone, Debug)]
pub struct WorkingEntry {
    pub order: Order,
    pub legs: Legs,
    /// What it adds to the plan's risk.
    pub risk: Money,
    /// The stop as read when it was sent, which stands in if the level is unknown at the fill.
    pub stop: Option<Price>,
}

impl Plan {
    pub fn new(code: Arc<PlanCode>) -> Self {
        Self {
            armed: None,
            deadline: Timestamp::NEVER,
            is_barred: false,
            entries_filled: 0,
            awaits_reset: false,
            has_fired: false,
            has_filled: false,
            reload_was_true: SmallVec::from_elem(false, code.reloads.len()),
            realized: Money::ZERO,
            entries: Vec::new(),
            position: None,
            activity: Activity::default(),
            in_lull: None,
            code,
        }
    }

    pub fn is_flat(&self) -> bool {
        self.position.is_none() && self.entries.is_empty()
    }

    pub fn has_entries_left(&self) -> bool {
        !self.is_barred && self.entries_filled < self.code.repeat
    }

    pub fn is_free_to_enter(&self) -> bool {
        self.armed.is_some() && self.is_flat() && self.has_entries_left()
    }

    /// Flat, with no right to enter again this Session.
    pub fn is_done(&self) -> bool {
        self.is_flat() && !self.has_entries_left()
    }

    /// Whether matching has anything of it to look at. A stop that has yet to be set may trail from the peak.
    pub fn has_orders(&self) -> bool {
        let watches = |position: &Position| position.has_orders() || !self.code.stops.is_empty();
        !self.entries.is_empty() || self.position.as_ref().is_some_and(watches)
    }
}

impl Origin {
    pub fn ticket(self, code: &PlanCode) -> &TicketCode {
        match self {
            Self::Ticket(place) => &code.tickets[place],
            Self::Reload(place) => &code.reloads[place].ticket,
        }
    }
}

impl std::ops::AddAssign for Activity {
    fn add_assign(&mut self, other: Self) {
        self.evaluations += other.evaluations;
        self.ready += other.ready;
        self.unknown += other.unknown;
        self.triggered += other.triggered;
        self.wrong_regime += other.wrong_regime;
        self.stop_unknown += other.stop_unknown;
        self.refused += other.refused;
        self.sent += other.sent;
        self.filled += other.filled;
    }
}
