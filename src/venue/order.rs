//! The terms of an order.

use serde::{Deserialize, Serialize};

use crate::market::{Duration, Legs, Price, Timestamp};

/// Whose order it is. The orders of one owner open and close one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Owner(pub u32);

impl Owner {
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrderId {
    pub owner: Owner,
    /// No other order of the run has it.
    pub number: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub id: OrderId,
    pub role: Role,
    /// What has yet to fill. A leg that it sells has a negative quantity.
    pub legs: Legs,
    pub kind: Kind,
    pub arrival: Arrival,
    /// It fills only before this time.
    pub until: Timestamp,
    /// Whether it may take a better price than its limit, which it can only at the first event that it meets.
    pub is_fresh: bool,
    /// Whether it stays overnight.
    pub is_standing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    Entry,
    /// It closes some legs and opens others, and is matched as an entry.
    Roll,
    Exit,
    Stop,
    Target,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Market,
    /// It pays no more than this.
    Limit(Price),
    /// It goes to the market once it would pay this much.
    Stop(Price),
    /// It fills nothing, and is reported once it could pay this little.
    Touch(Price),
    /// It waits for a limit that cannot be worked out yet.
    Unpriced,
    /// It takes the closing price.
    OnClose,
    /// At the close it takes the last price, if that was fresh at this time.
    LastPrice(Timestamp),
}

#[derive(Clone, Debug)]
pub enum Change {
    /// The old price stands until the new one arrives.
    Price(Kind, Arrival),
    Size(Legs),
    Arrival(Arrival),
    Until(Timestamp),
}

/// The earliest events that an order meets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    bars_from: Timestamp,
    prints_from: Timestamp,
}

impl Order {
    /// Makes a market order of a stop that has been reached.
    pub fn trigger(&mut self) {
        (self.kind, self.is_standing) = (Kind::Market, false);
        if self.role == Role::Stop {
            self.role = Role::Exit;
        }
    }
}

impl Role {
    pub fn may_open(self) -> bool {
        matches!(self, Self::Entry | Self::Roll)
    }
}

impl Arrival {
    /// Meets an event at that very time.
    pub fn at(time: Timestamp) -> Self {
        Self { bars_from: time, prints_from: time }
    }

    /// Meets a bar that starts at that time, but only a later quote or trade.
    #[inline(always)]
    pub fn after(time: Timestamp) -> Self {
        Self { bars_from: time, prints_from: time + Duration::NANOSECOND }
    }

    pub fn earlier(self, other: Self) -> Self {
        Self { bars_from: self.bars_from.min(other.bars_from), prints_from: self.prints_from.min(other.prints_from) }
    }

    pub fn later(self, other: Self) -> Self {
        Self { bars_from: self.bars_from.max(other.bars_from), prints_from: self.prints_from.max(other.prints_from) }
    }

    pub fn time(self) -> Timestamp {
        self.bars_from
    }

    /// `time` is a bar's start.
    pub fn meets(self, time: Timestamp, is_bar: bool) -> bool {
        time >= if is_bar { self.bars_from } else { self.prints_from }
    }
}
