//! The cash, each plan's position, and what they are worth. Knows nothing of triggers or orders.

mod financing;
mod marks;
mod position;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub use position::{Booked, Excursions, Portion, Position};

use super::PlanId;
use super::log::EquityRange;
use crate::market::{Leg, Legs, List, Money, Overflow, Price, SymbolId, Timestamp, prefetch, prefetch_start, rarely};
use crate::series::Market;
use crate::venue::Trade;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Account {
    cash: Money,
    /// The P&L of all closed round trips.
    realized: Money,
    /// By plan, as far as the last that has traded.
    positions: Vec<Option<Position>>,
    /// What they are all worth at their marks, and how many there are.
    worth: Money,
    count: usize,
    /// What it would cost to buy back all the shares that are short.
    short_value: Money,
    /// By symbol, the plans whose worth its events change.
    holders: Vec<SmallVec<[PlanId; 2]>>,
    with_options: Vec<PlanId>,
    /// Whether positions count from their marks at the open.
    counts_from_marks: bool,
    range: EquityRange,
    gap_pnl: Money,
    /// By symbol, the carried legs that have not printed yet, with their worth at the carry-marks. A position of shares
    /// is listed only once it changes, and until then adds its own gap.
    #[serde(skip)]
    awaiting_print: Vec<Vec<(Leg, Money)>>,
}

/// Something that happens to a position.
#[derive(Clone, Copy)]
pub enum Booking<'a> {
    /// `is_new_order` is false for the later parts of one order. A position that it opens counts as held `since` a time and a session.
    Trade { trade: &'a Trade, time: Timestamp, is_entry: bool, is_new_order: bool, since: (Timestamp, u32) },
    /// Options expire or are assigned. What they gained or lost goes into the basis of the legs that stay.
    Settlement(&'a Trade),
    /// It counts in the trade's P&L.
    Dividend(Money),
    /// The legs that it has become, at the same cost.
    Split(&'a Legs),
    /// A future is closed and opened again in a contract that is dearer by `step`. The trade goes on.
    Roll { trades: &'a [Trade; 2], step: Price },
}

impl Account {
    pub fn new(cash: Money) -> Self {
        Self { cash, ..Self::default() }
    }

    #[inline(always)]
    pub fn apply(&mut self, plan: PlanId, booking: Booking, market: &Market) -> Result<Booked, Overflow> {
        self.positions.grown_to(plan.index());
        self.list(plan, false, market);
        let slot = &mut self.positions[plan.index()];
        let position = match slot {
            Some(position) => {
                position.count_reached();
                if position.gap_session != market.session {
                    position.await_prints(&mut self.awaiting_print, market);
                }
                position
            }
            None => {
                let (time, session) = if let Booking::Trade { since, .. } = booking {
                    since
                } else {
                    (market.hours.open, market.session)
                };
                slot.insert(Position::opened_at(time, session, market.session))
            }
        };
        let (cash, booked) = match booking {
            Booking::Trade { trade, time, is_entry, is_new_order, .. } if trade.legs[0].is_inverse() => rarely(|| {
                let paid = |position: &Position| position.legs().outlay() - position.realized();
                let before = paid(position);
                position.book_any(trade, time, is_entry, is_new_order).map(|booked| (before - paid(position), booked))
            })?,
            Booking::Trade { trade, time, is_entry, is_new_order, .. } => {
                (-trade.legs.cost() - trade.fees, position.book(trade, time, is_entry, is_new_order)?)
            }
            Booking::Settlement(trade) => (-trade.legs.cost(), position.settle(trade)?),
            Booking::Dividend(cash) => (cash, position.earn(cash)),
            Booking::Split(legs) => (Money::ZERO, position.split(legs)?),
            Booking::Roll { trades, step } => {
                let cash = -trades.iter().map(|trade| trade.legs.cost() + trade.fees).sum::<Money>();
                (cash, position.roll(step, cash)?)
            }
        };
        self.cash += cash;
        if let Some(pnl) = booked.round_trip {
            self.realized += pnl;
            *slot = None;
        } else {
            position.mark(market)?;
            self.list(plan, true, market);
        }
        Ok(booked)
    }

    /// Counts a plan's position in the totals and under its symbols, or takes it out of them.
    #[inline(always)]
    fn list(&mut self, plan: PlanId, is_in: bool, market: &Market) {
        let Some(position) = &self.positions[plan.index()] else { return };
        match position.legs().shares() {
            Some(leg) => set_listed(self.holders.grown_to(leg.symbol.index()), plan, is_in),
            None => {
                let (holders, with_options) = (&mut self.holders, &mut self.with_options);
                rarely(move || {
                    let underlier = |leg: &Leg| Some(market[leg.symbol].option.as_ref()?.underlier);
                    for symbol in position.legs().iter().flat_map(|leg| [Some(leg.symbol), underlier(leg)]).flatten() {
                        set_listed(holders.grown_to(symbol.index()), plan, is_in);
                    }
                    with_options.retain(|holder| *holder != plan);
                    with_options.extend((is_in && position.legs().has_options()).then_some(plan));
                })
            }
        }
        if position.is_short() {
            self.short_value += if is_in { -position.worth() } else { position.worth() };
        }
        match is_in {
            true => (self.worth, self.count) = (self.worth + position.worth(), self.count + 1),
            false => (self.worth, self.count) = (self.worth - position.worth(), self.count - 1),
        }
    }

    #[inline(always)]
    pub fn position(&self, plan: PlanId) -> Option<&Position> {
        self.positions.get(plan.index())?.as_ref()
    }

    #[inline(always)]
    pub fn prefetch(&self, plan: PlanId) {
        self.positions.get(plan.index()).into_iter().for_each(prefetch);
    }

    /// The same for only what a mark touches.
    #[inline(always)]
    fn prefetch_marks(&self, plan: PlanId) {
        if let Some(position) = self.positions.get(plan.index()) {
            prefetch_start(position, Position::MARKED_BYTES);
        }
    }

    pub fn positions(&self) -> impl Iterator<Item = (PlanId, &Position)> {
        (0..).zip(&self.positions).filter_map(|(plan, position)| Some((PlanId(plan), position.as_ref()?)))
    }

    #[inline(always)]
    pub fn holders(&self, symbol: SymbolId) -> &[PlanId] {
        self.holders.get(symbol.index()).map_or(&[], |holders| holders)
    }

    /// Those whose events change what some position is worth.
    pub fn held_symbols(&self) -> impl Iterator<Item = SymbolId> {
        (0..).zip(&self.holders).filter(|(_, holders)| !holders.is_empty()).map(|(symbol, _)| SymbolId(symbol))
    }

    pub fn option_holders(&self) -> &[PlanId] {
        &self.with_options
    }

    pub fn is_holding(&self) -> bool {
        self.count > 0
    }

    /// What the positions are worth, with shorts as positive.
    pub fn invested(&self) -> Money {
        let options = self.with_options.iter().filter_map(|plan| self.position(*plan));
        let owed = self.short_value - options.map(|position| position.worth().min(Money::ZERO)).sum();
        self.worth + owed + owed
    }

    pub fn cash(&self) -> Money {
        self.cash
    }

    pub fn realized(&self) -> Money {
        self.realized
    }

    #[inline(always)]
    pub fn equity(&self) -> Money {
        self.cash + self.worth
    }
}

#[inline(always)]
fn set_listed(holders: &mut SmallVec<[PlanId; 2]>, plan: PlanId, is_in: bool) {
    match is_in {
        _ if holders.last() == Some(&plan) => holders.truncate(holders.len() - usize::from(!is_in)),
        true => holders.push(plan),
        false => rarely(move || holders.retain(|holder| *holder != plan)),
    }
}
