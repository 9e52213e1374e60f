//! The Session's orders, and the tickets that stand for them at the broker. It changes only by the journal's entries.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::{IndexMap, IndexSet};

use super::Shadow;
use super::broker::{Holding, OrderState, Status, Total};
use super::entry::Sending;
use super::wants::Group;
use crate::market::{Legs, Money, Overflow, Price, Quantity, Timestamp};
use crate::venue::{Kind, Order, OrderId, Trade};

#[derive(Default)]
pub struct Book {
    /// By number, in the order in which they were made.
    pub working: IndexMap<u32, Working>,
    /// By id. Those that are over stay, since a report of one may yet come.
    pub tickets: IndexMap<String, Ticket>,
    pub open: IndexSet<String>,
    /// The fills that the Session has yet to book.
    pub fills: VecDeque<(OrderId, Trade, Option<Timestamp>)>,
    pub shadow: Option<Shadow>,
}

#[derive(Clone, Default)]
pub struct SharedBook(Arc<Mutex<Book>>);

/// An order of the Session's.
pub struct Working {
    pub order: Order,
    /// Its legs by name.
    pub legs: Vec<Holding>,
    /// The tick at which the market was last seen at its limit.
    pub reached: Option<Timestamp>,
    /// Whether it may be at the broker. An entry may only while it fits the limits beside those that are.
    pub is_admitted: bool,
    /// Why each of its tickets that the broker ended was ended.
    pub refusals: Vec<String>,
    /// It is over once no ticket of it is open: the Session has cancelled it, or the broker calls it filled.
    pub is_ending: bool,
}

/// An order at the broker.
pub struct Ticket {
    pub sent: Sending,
    pub group: Group,
    /// The order that it fills, and for a pair the one that its stop does.
    parts: [Option<OrderId>; 2],
    legs: Legs,
    totals: [Total; 2],
    /// Whether the broker has said that it has it.
    pub is_taken: bool,
    pub is_cancelling: bool,
}

impl SharedBook {
    pub fn lock(&self) -> MutexGuard<'_, Book> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Working {
    /// Whether it would fill at once, or at the close, and not wait for a price.
    pub fn is_urgent(&self) -> bool {
        matches!(self.order.kind, Kind::Market | Kind::OnClose)
    }
}

impl Ticket {
    pub fn units_left(&self) -> Quantity {
        self.sent.units - self.totals[0].qty - self.totals[1].qty
    }

    pub fn is_of(&self, number: u32) -> bool {
        self.sent.number == number || self.sent.stop_number == Some(number)
    }
}

impl Book {
    pub fn open_tickets(&self) -> impl Iterator<Item = &Ticket> + Clone {
        self.open.iter().map(|id| &self.tickets[id])
    }

    pub fn has_ticket(&self, number: u32) -> bool {
        self.open_tickets().any(|ticket| ticket.is_of(number))
    }

    /// Gives nothing if the Session has no such order.
    pub fn send(&mut self, sent: &Sending) -> Option<()> {
        let main = &self.working.get(&sent.number)?.order;
        let stop = sent
            .stop_number
            .map(|number| self.working.get(&number).map(|it| it.order.id).ok_or(()))
            .transpose()
            .ok()?;
        let (parts, legs) = ([Some(main.id), stop], main.legs.with_units(sent.units).ok()?);
        legs.iter().map(|leg| leg.qty).eq(sent.order.legs.iter().map(|leg| leg.qty)).then_some(())?;
        let ticket = Ticket {
            sent: sent.clone(),
            group: Group::of(&self.working[&sent.number]),
            parts,
            legs,
            totals: Default::default(),
            is_taken: false,
            is_cancelling: false,
        };
        self.tickets.insert(sent.order.id.clone(), ticket);
        self.open.insert(sent.order.id.clone());
        Some(())
    }

    /// Whether a state tells anything new of one of its tickets. An error says why it cannot be believed.
    pub fn is_news(&self, state: &OrderState) -> Result<bool, String> {
        let Some(ticket) = self.tickets.get(&state.id) else { return Ok(false) };
        let (new, old) = ([&state.filled, &state.stopped], ticket.totals.each_ref());
        // An older state that says the order is over would hide the fills since.
        if (0..2).any(|part| new[part].qty < old[part].qty) {
            return Ok(false);
        }
        let mut grown = (0..2).filter(|part| new[*part].qty > old[*part].qty).peekable();
        let has_grown = grown.peek().is_some();
        let is_sound = |part: usize| {
            let prices = &new[part].prices;
            ticket.parts[part].is_some()
                && prices.len() == ticket.legs.len()
                && prices.iter().all(|price| *price >= Price::ZERO)
        };
        if !grown.all(is_sound) {
            return Err(format!("order {} has filled, but its state lacks a price for each leg", state.id));
        } else if state.status == Status::Filled && new.iter().all(|total| total.qty == Quantity::ZERO) {
            return Err(format!("order {} is called filled, but its state has no quantity", state.id));
        }
        let is_over = state.status != Status::Open;
        Ok(has_grown || if is_over { self.open.contains(&state.id) } else { !ticket.is_taken })
    }

    /// Takes in a state that is news. Fills are what its totals have grown by.
    pub fn hear(&mut self, state: &OrderState) -> Result<(), Overflow> {
        let Some(ticket) = self.tickets.get_mut(&state.id) else { return Ok(()) };
        for ((new, old), part) in [&state.filled, &state.stopped].into_iter().zip(&mut ticket.totals).zip(ticket.parts)
        {
            if let Some(id) = part.filter(|_| new.qty > old.qty) {
                self.fills.push_back((id, growth(&ticket.legs, old, new)?, state.time));
                *old = new.clone();
            }
        }
        let was_taken = std::mem::replace(&mut ticket.is_taken, true);
        if state.status == Status::Open {
            // One that was given up as lost has arrived after all.
            self.open.extend((!was_taken).then(|| state.id.clone()));
        } else if self.open.shift_remove(&state.id)
            && let Some(working) = self.working.get_mut(&ticket.sent.number)
        {
            if state.status == Status::Filled {
                working.is_ending |= working.order.role.may_open();
            } else if !ticket.is_cancelling && ticket.units_left() > Quantity::ZERO {
                working.refusals.push(state.reason.clone().unwrap_or("it ended the order, and gave no reason".into()));
            }
        }
        Ok(())
    }
}

/// The trade that takes one total to the next.
fn growth(legs: &Legs, old: &Total, new: &Total) -> Result<Trade, Overflow> {
    let (units, mut place) = (new.qty - old.qty, 0..);
    Trade::new(legs.with_units(units)?, |_| {
        let place = place.next().unwrap_or_default();
        let fee = if place == 0 { new.fee - old.fee } else { Money::ZERO };
        match old.prices.get(place).filter(|before| **before != new.prices[place]) {
            Some(before) => Ok(((new.prices[place].times(new.qty)? - before.times(old.qty)?).per(units)?, fee)),
            None => Ok((new.prices[place], fee)),
        }
    })
}
