//! Every order that is not yet over, stops and targets too. It turns what plans ask into records and commands, and
//! does not know where those are sent.

#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::PlanId;
use super::account::{Portion, Position};
use super::log::{Log, Name, OrderPrice, PlanInstance, Reason, Record};
use crate::market::{Leg, Legs, List, Overflow, Quantity, Side, Timestamp, prefetch_room, rarely};
use crate::series::Market;
use crate::venue::{self, Arrival, Change, Command, Kind, OrderId, Role};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Orders {
    /// By plan, as far as the last that has sent one.
    lists: Vec<Vec<Order>>,
    sent: u32,
    /// The plans of which an order has been sent, changed or ended this Session. One may come again.
    changed: Vec<PlanId>,
    #[serde(skip)]
    outbox: VecDeque<Command>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    terms: venue::Order,
    reason: Reason,
    /// The side as its author sees it, in whose terms prices are written.
    side: Side,
    portion: Portion,
    done: Quantity,
    /// In units.
    filled: Quantity,
    status: Status,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Status {
    Working,
    /// It may yet fill, until the venue says that it is cancelled.
    Cancelling,
}

/// An order that is yet to be sent.
pub struct Draft {
    pub plan: PlanId,
    pub role: Role,
    pub reason: Reason,
    pub side: Side,
    pub legs: Legs,
    pub kind: Kind,
    pub arrival: Arrival,
    pub until: Timestamp,
    pub portion: Portion,
    /// The units of that share which earlier orders have closed.
    pub done: Quantity,
    pub is_fresh: bool,
    pub is_standing: bool,
}

/// What a fill was of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Progress {
    pub role: Role,
    pub reason: Reason,
    pub is_first: bool,
    pub is_complete: bool,
}

/// Where and when a change is written.
pub struct Recorder<'a> {
    pub log: &'a mut Log,
    pub market: &'a Market,
    pub time: Timestamp,
}

impl Draft {
    /// At the market, for the day.
    #[inline(always)]
    pub fn new(plan: PlanId, role: Role, reason: Reason, side: Side, legs: Legs, arrival: Arrival) -> Self {
        let (kind, until) = (Kind::Market, Timestamp::NEVER);
        Self {
            plan,
            role,
            reason,
            side,
            legs,
            kind,
            arrival,
            until,
            portion: Portion::All,
            done: Quantity::ZERO,
            is_fresh: true,
            is_standing: false,
        }
    }

    /// The same, for all of a position or a share of the size entered.
    #[inline(always)]
    pub fn closing(
        plan: PlanId,
        role: Role,
        reason: Reason,
        position: &Position,
        (portion, done): (Portion, Quantity),
        arrival: Arrival,
        market: &Market,
    ) -> Result<Self, Overflow> {
        let legs = position.legs().with_units(position.units_left(portion, done, market)?)?.reversed();
        Ok(Self { portion, done, ..Self::new(plan, role, reason, position.side().opposite(), legs, arrival) })
    }
}

impl Progress {
    /// That of a fill whose order was over.
    pub const UNASKED: Self = Self { role: Role::Exit, reason: Reason::Flatten, is_first: true, is_complete: true };
}

impl Order {
    pub fn terms(&self) -> &venue::Order {
        &self.terms
    }

    pub fn reason(&self) -> Reason {
        self.reason
    }

    pub fn is_unfilled_stop(&self) -> bool {
        self.reason == Reason::Stop && self.filled == Quantity::ZERO
    }

    pub fn side(&self) -> Side {
        self.side
    }
}

impl Orders {
    #[inline(always)]
    pub fn send(&mut self, draft: Draft, plan_name: &Arc<str>, to: Recorder) -> OrderId {
        let id = self.record(&draft, plan_name, to);
        let Draft { role, reason, side, legs, kind, arrival, until, portion, done, is_fresh, is_standing, .. } = draft;
        let terms = |legs| venue::Order { id, role, legs, kind, arrival, until, is_fresh, is_standing };
        self.outbox.push_back(Command::Submit(terms(legs.clone())));
        self.lists.grown_to(id.owner.index()).push_new(
            #[inline(always)]
            || Order {
                terms: terms(legs),
                reason,
                side,
                portion,
                done,
                filled: Quantity::ZERO,
                status: Status::Working,
            },
        );
        id
    }

    /// Numbers an order and puts it on the Bus. That is all there is to a settlement, which no venue fills.
    #[inline(always)]
    pub fn record(&mut self, draft: &Draft, plan_name: &Arc<str>, to: Recorder) -> OrderId {
        self.sent += 1;
        self.note_change(draft.plan);
        to.log.write(Record::Order {
            time: to.time,
            id: self.sent,
            plan: PlanInstance(Name::of_plan(draft.plan, plan_name), to.log.ordinal()),
            reason: draft.reason,
            side: draft.side,
            legs: &named(&draft.legs, to.market),
            price: Some(written(draft.kind, draft.side)).filter(|price| *price != OrderPrice::Limit(None)),
            standing: draft.is_standing,
        });
        OrderId { owner: draft.plan, number: self.sent }
    }

    pub fn amend(&mut self, id: OrderId, change: Change, to: Recorder) {
        let Some(order) = self.find(id).filter(|order| order.status != Status::Cancelling) else { return };
        match &change {
            Change::Price(Kind::LastPrice(_), _) => {}
            &Change::Price(kind, arrival) => {
                (order.terms.kind, order.terms.arrival) = (kind, arrival);
                to.log.write(Record::Amend { time: to.time, id: id.number, price: written(kind, order.side) });
            }
            Change::Size(legs) => {
                order.terms.legs = legs.clone();
                to.log.write(Record::Resize { time: to.time, id: id.number, legs: &named(legs, to.market) });
            }
            Change::Arrival(arrival) => order.terms.arrival = *arrival,
            Change::Until(until) => order.terms.until = *until,
        }
        self.note_change(id.owner);
        self.outbox.push_back(Command::Amend(id, change));
    }

    pub fn cancel(&mut self, id: OrderId, why: &'static str, to: Recorder) {
        let Some(order) = self.find(id).filter(|order| order.status != Status::Cancelling) else { return };
        order.status = Status::Cancelling;
        to.log.write(Record::Cancel { time: to.time, id: id.number, why });
        self.note_change(id.owner);
        self.outbox.push_back(Command::Cancel(id));
    }

    /// The orders that close one position cancel one another: each is cut to what is left, and all end with it.
    #[inline(always)]
    pub fn fit_to(&mut self, plan: PlanId, position: Option<&Position>, to: Recorder) -> Result<(), Overflow> {
        for index in 0..self.lists.get(plan.index()).map_or(0, Vec::len) {
            let (order, to) = (&self.lists[plan.index()][index], Recorder { log: to.log, ..to });
            match position {
                _ if order.terms.role.may_open() => {}
                None => self.cancel(order.terms.id, "flat", to),
                Some(position) => {
                    let units = position.units_left(order.portion, order.done + order.filled, to.market)?;
                    let legs = position.legs().with_units(units)?.reversed();
                    if !legs.has_shape_of(&order.terms.legs) || units != order.terms.legs.units() {
                        self.amend(order.terms.id, Change::Size(legs), to);
                    }
                }
            }
        }
        Ok(())
    }

    /// Counts in new shares what a plan's orders have done and are to do. `fit_to` must follow.
    pub fn split(&mut self, plan: PlanId, scaled: impl Fn(Quantity) -> Quantity) {
        for order in self.lists.get_mut(plan.index()).into_iter().flatten() {
            (order.done, order.filled) = (scaled(order.done), scaled(order.filled));
            if let Portion::Units(units) = &mut order.portion {
                *units = scaled(*units);
            }
        }
    }

    /// Gives what the order was, if its plan still wants it.
    pub fn triggered(&mut self, id: OrderId, to: Recorder) -> Option<Role> {
        let order = self.find(id).filter(|order| order.status != Status::Cancelling)?;
        let role = order.terms.role;
        order.terms.trigger();
        to.log.write(Record::Amend { time: to.time, id: id.number, price: OrderPrice::Limit(None) });
        self.note_change(id.owner);
        Some(role)
    }

    /// Forgets an order that the venue is done with. Gives what it was, if its plan still wanted it.
    pub fn ended(&mut self, id: OrderId) -> Option<(Role, Reason)> {
        let (list, index) = self.place_of(id)?;
        let wanted = (list[index].status != Status::Cancelling).then_some((list[index].terms.role, list[index].reason));
        list.delete(index);
        self.note_change(id.owner);
        wanted
    }

    /// Cuts an order to so many units without a word, since the venue has asked how many it may fill.
    pub fn cut(&mut self, id: OrderId, units: Quantity) -> Result<(), Overflow> {
        if let Some(order) = self.find(id) {
            order.terms.legs.set_units(units)?;
        }
        Ok(())
    }

    /// Empty if the order was over already.
    #[inline(always)]
    pub fn filled(&mut self, id: OrderId, units: Quantity) -> Result<Option<Progress>, Overflow> {
        self.note_change(id.owner);
        let Some((list, index)) = self.place_of(id) else { return Ok(None) };
        let order = &mut list[index];
        let (left, is_first) = (order.terms.legs.units() - units, order.filled == Quantity::ZERO);
        let progress =
            Progress { role: order.terms.role, reason: order.reason, is_first, is_complete: left <= Quantity::ZERO };
        if progress.is_complete {
            list.delete(index);
        } else {
            order.terms.legs.set_units(left)?;
            order.filled += units;
        }
        Ok(Some(progress))
    }

    #[inline(always)]
    pub fn get(&self, id: OrderId) -> Option<&Order> {
        self.lists.get(id.owner.index())?.iter().find(|order| order.terms.id == id)
    }

    #[inline(always)]
    pub fn has_any_of(&self, plan: PlanId) -> bool {
        self.lists.get(plan.index()).is_some_and(|list| !list.is_empty())
    }

    #[inline(always)]
    pub fn prefetch(&self, plan: PlanId) {
        self.lists.get(plan.index()).into_iter().for_each(prefetch_room);
    }

    pub fn kind(&self, id: OrderId) -> Option<Kind> {
        self.get(id).map(|order| order.terms.kind)
    }

    fn find(&mut self, id: OrderId) -> Option<&mut Order> {
        self.place_of(id).map(|(list, index)| &mut list[index])
    }

    #[inline(always)]
    fn place_of(&mut self, id: OrderId) -> Option<(&mut Vec<Order>, usize)> {
        let list = self.lists.get_mut(id.owner.index())?;
        list.iter().position(|order| order.terms.id == id).map(|index| (list, index))
    }

    /// For the commands that concern no order.
    pub fn ask(&mut self, command: Command) {
        self.outbox.push_back(command);
    }

    #[inline(always)]
    pub fn has_commands(&self) -> bool {
        !self.outbox.is_empty()
    }

    #[inline(always)]
    pub fn next_command(&mut self) -> Option<Command> {
        self.outbox.pop_front()
    }

    /// Tells a new venue of the orders that stand.
    pub fn send_again(&mut self) {
        self.lists.iter_mut().for_each(|list| list.retain(|order| order.status != Status::Cancelling));
        self.outbox = self.lists.iter().flatten().map(|order| Command::Submit(order.terms.clone())).collect();
    }

    pub fn note_change(&mut self, plan: PlanId) {
        if self.changed.last() != Some(&plan) {
            self.changed.push(plan);
        }
    }

    /// The plans whose orders have changed since the last call.
    pub fn take_changed(&mut self) -> Vec<PlanId> {
        std::mem::take(&mut self.changed)
    }
}

#[inline(always)]
pub fn named<'a>(legs: &Legs, market: &'a Market) -> SmallVec<[(Name<'a>, Quantity); 1]> {
    let named = |leg: &Leg| (Name::of_symbol(leg.symbol, market.name(leg.symbol)), leg.qty);
    legs.single().map_or_else(|| rarely(|| legs.iter().map(named).collect()), |leg| SmallVec::from_buf([named(leg)]))
}

fn written(kind: Kind, side: Side) -> OrderPrice {
    match kind {
        Kind::Limit(limit) => OrderPrice::Limit(Some(side.signed(limit))),
        Kind::Stop(stop) => OrderPrice::Stop(side.signed(stop)),
        Kind::Touch(level) => OrderPrice::Touch(side.signed(level)),
        Kind::OnClose => OrderPrice::Moc(true),
        Kind::Market | Kind::Unpriced | Kind::LastPrice(_) => OrderPrice::Limit(None),
    }
}
