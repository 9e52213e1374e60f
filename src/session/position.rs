//! A plan's open trade, and the state of its exits.

use smallvec::SmallVec;

use super::chance::Chance;
use super::legs::Legs;
use super::order::{Order, Terms};
use crate::bytecode::LevelCode;
use crate::check::typed::{LevelKind, Side};
use crate::market::{Money, Number, Overflow, Price, Quantity, Timestamp};
use crate::series::Value;

/// Its prices are signed net prices of its legs, so a higher one is always better for it.
#[derive(Clone, Debug, Default)]
pub struct Position {
    pub legs: Legs,
    pub basis: Price,
    /// The units entered in all, of which a target's `frac` is a share.
    pub entered: Quantity,
    pub opened: Timestamp,
    pub opened_session: u32,
    /// When an entry last filled.
    pub last_entered: Timestamp,
    pub fill_count: u32,
    /// In the author's terms.
    pub last_fill: Price,
    /// The P&L of what has been closed, net of all fees so far.
    pub realized: Money,
    /// The entry fees of what is still open.
    pub open_fees: Money,
    /// What it loses in the worst case, stops aside: for shares, their cost.
    pub worst_loss: Money,
    /// The cash that its short legs may call for.
    pub collateral: Money,
    /// The tightest so far.
    pub stop: Option<Price>,
    /// This Session's earlier stops, each with the time at which it was replaced.
    pub earlier_stops: Vec<(Timestamp, Option<Price>)>,
    pub trails: Vec<Trail>,
    /// The highest price since the entry, which trailing stops follow.
    pub peak: Price,
    pub targets: Vec<Target>,
    /// An order that closes all of it.
    pub exit: Option<Order>,
    /// Whether a window has ended that flattens it.
    pub must_flatten: bool,
    /// How often each `RELOAD` has filled.
    pub reloads: SmallVec<[u32; 2]>,
    /// The `ALSO` that is due to be sent.
    pub next_ticket: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Trail {
    pub kind: LevelKind,
    pub amount: Value,
}

#[derive(Clone, Debug)]
pub enum Target {
    /// Its level could not be read yet.
    Unknown,
    Resting(Terms),
    /// A `TP … @ price` whose level has not been reached.
    Watching(Price),
    /// Its order is sent once the tick's series are up to date.
    Reached,
    Sent(Order),
    Done,
}

impl Position {
    /// The side on which it was entered: a credit was sold.
    pub fn side(&self) -> Side {
        side_at(self.basis)
    }

    pub fn risk(&self) -> Result<Money, Overflow> {
        risk_of(&self.legs, self.worst_loss, self.stop)
    }

    /// A bar may have begun before the stop was set, and meets the one that stood at its start. Only an entry's stop
    /// is live at once, inside the bar of that entry.
    pub fn stop_against(&self, chance: &Chance) -> Option<Price> {
        let time = if chance.is_inside_bar() { chance.time.max(self.last_entered) } else { chance.time };
        let earlier = self.earlier_stops.iter().rev().take_while(|(replaced, _)| *replaced > time).last();
        earlier.map_or(self.stop, |(_, stop)| *stop).filter(|_| time >= self.opened)
    }

    /// The side of the order that closes it.
    pub fn closing_side(&self) -> Side {
        if self.side() == Side::Buy { Side::Sell } else { Side::Buy }
    }

    /// Whether it has a stop, a target or an exit.
    pub fn has_orders(&self) -> bool {
        self.exit.is_some() || self.stop.is_some() || !self.targets.is_empty()
    }

    /// Its exit and its targets, as far as they are on the Bus.
    pub fn sent_orders(&self) -> impl Iterator<Item = &Order> {
        self.exit.iter().chain(self.targets.iter().filter_map(Target::order))
    }

    /// The units that a target closes.
    pub fn units_for(&self, frac: Option<Number>, share_lot: Quantity) -> Result<Quantity, Overflow> {
        let (held, lot) = (self.legs.units(), self.legs.lot(share_lot));
        frac.map_or(Ok(held), |frac| Ok(self.entered.scaled(frac)?.round_down(lot).max(lot).min(held)))
    }
}

pub fn side_at(net: Price) -> Side {
    if net < Price::ZERO { Side::Sell } else { Side::Buy }
}

/// A stop lowers the risk of shares and coins only, and never below a thousandth of their cost.
pub fn risk_of(legs: &Legs, worst_loss: Money, stop: Option<Price>) -> Result<Money, Overflow> {
    match (legs.single(), stop) {
        (Some(leg), Some(stop)) if !leg.is_option => {
            Ok((leg.cost - leg.value_at(stop.max(Price::ZERO))?).max(Money(leg.cost.0 / 1000)))
        }
        _ => Ok(worst_loss),
    }
}

/// The signed price that a level names, given the signed price from which it counts.
pub fn level_price(level: &LevelCode, amount: Value, from: Price) -> Option<Price> {
    offset_price(level.kind, level.is_gain, amount, from)
}

pub fn offset_price(kind: LevelKind, is_gain: bool, amount: Value, from: Price) -> Option<Price> {
    let distance = match kind {
        LevelKind::Percent => amount.times(from.into()).to_price()?.abs(),
        LevelKind::Distance => amount.to_price()?.abs(),
        LevelKind::Multiple => return amount.times(from.into()).to_price(),
        LevelKind::Price => return Some(super::order::signed(side_at(from), amount.to_price()?)),
    };
    Some(if is_gain { from + distance } else { from - distance })
}

impl Target {
    pub fn order(&self) -> Option<&Order> {
        if let Self::Sent(order) = self { Some(order) } else { None }
    }

    /// The price of the position at which it is reached, while it waits for that.
    pub fn level(&self) -> Option<Price> {
        match self {
            Self::Resting(Terms { limit: super::order::Limit::At(limit), .. }) => Some(-*limit),
            Self::Watching(level) => Some(*level),
            _ => None,
        }
    }
}
