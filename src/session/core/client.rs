//! Carries commands from the orders to the venue, and its reports to the orders and the plans.

use super::SessionCore;
use crate::market::{Event, Overflow, Price, Quantity, Timestamp};
use crate::series::Market;
use crate::session::SessionError;
use crate::session::log::{Note, Record};
use crate::session::plans::Plans;
use crate::session::state::State;
use crate::session::wakes::Wakes;
use crate::venue::{Client, Command, Execution, OrderId, Owner, Report, Reserved, Role, Stage};

struct Rooms<'a> {
    plans: &'a mut Plans,
    state: &'a mut State,
    wakes: &'a mut Wakes,
}

impl SessionCore {
    #[inline(always)]
    pub(super) fn let_venue_work(&mut self, stage: Stage, tick: &[Event]) -> Result<(), Overflow> {
        let Self { plans, state, wakes, venue, .. } = self;
        venue.work(stage, tick, &mut Rooms { plans, state, wakes })
    }

    #[inline(always)]
    pub(super) fn send_commands(&mut self) -> Result<(), SessionError> {
        let Self { plans, state, wakes, venue, .. } = self;
        if state.orders.has_commands() {
            venue.take_commands(&mut Rooms { plans, state, wakes })?;
        }
        Ok(())
    }
}

impl Rooms<'_> {
    fn end(&mut self, order: OrderId) -> Result<(), Overflow> {
        let Self { plans, state, .. } = self;
        state.orders.ended(order).map_or(Ok(()), |(role, reason)| plans.lost(order, role, reason, state))
    }
}

impl Client for Rooms<'_> {
    #[inline(always)]
    fn market(&self) -> &Market {
        &self.state.market
    }

    #[inline(always)]
    fn now(&self) -> Timestamp {
        self.state.now
    }

    #[inline(always)]
    fn next_command(&mut self) -> Option<Command> {
        self.state.orders.next_command()
    }

    #[inline(always)]
    fn report(&mut self, report: Report) -> Result<(), Overflow> {
        let Self { plans, state, wakes } = self;
        match report {
            Report::Rejected(order) | Report::Cancelled(order) => self.end(order)?,
            Report::BrokerRefused(order, cause) => {
                state.log.write(Record::Cancel { time: state.now, id: order.number, why: "rejected" });
                state.note(Note::BrokerRefused { plan: plans.name(order.owner).clone(), cause: cause.into() });
                self.end(order)?;
            }
            Report::Filled(ref fill) => {
                wakes.note_fill(state.orders.get(fill.order).is_some_and(|order| order.is_unfilled_stop()));
                plans.filled(fill, state)?;
            }
            Report::Triggered(order) => {
                let (orders, to) = state.orders_at(state.now);
                if orders.triggered(order, to) == Some(Role::Stop) {
                    plans.stop_triggered(order, state);
                }
            }
            Report::Touched(order) => {
                if state.orders.ended(order).is_some() {
                    state.log.write(Record::Cancel { time: state.now, id: order.number, why: "touched" });
                }
                plans.target_reached(order);
            }
            Report::Peak(plan, price) => plans.trail(plan, price, state),
            Report::ChainQuoted(plan) => plans.chain_quoted(plan, state)?,
        }
        Ok(())
    }

    fn place_in_line(&self, owner: Owner, is_entry: bool) -> (i64, u32) {
        self.plans.place_in_line(owner, is_entry)
    }

    #[inline(always)]
    fn most_units(&mut self, order: OrderId, execution: Execution) -> Result<Quantity, Overflow> {
        self.plans.most_units(order, execution, self.state)
    }

    fn would_admit(&mut self, order: OrderId, price: Price, beside: Reserved) -> bool {
        self.plans.would_admit(order, price, beside, self.state)
    }

    fn missed(&mut self, order: OrderId, limit: Price, offered: Price, time: Timestamp) {
        self.plans.watch_unfilled(order, limit, offered, time, self.state);
    }
}
