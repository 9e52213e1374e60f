//! Sends and fills the orders that close a position.

use std::sync::Arc;

use super::bus::{Reason, Record};
use super::chance::Chance;
use super::core::SessionCore;
use super::ledger::Trade;
use super::legs::Legs;
use super::order::{Arrival, Execution, Limit, Order};
use super::plan::Origin;
use super::position::Target;
use crate::bytecode::PricingCode;
use crate::market::{Money, Overflow, Quantity, Timestamp};

impl SessionCore {
    /// Cancels every entry, and sends every position to the market.
    pub(super) fn flatten(&mut self, reason: Reason) -> Result<(), Overflow> {
        for plan in 0..self.desk.plans.len() {
            self.cancel_entries(plan, "flatten");
            self.send_exit(plan, reason, None, self.arrival)?;
        }
        Ok(())
    }

    /// Has every position closed at the market from `arrival` on. Its other orders work until then.
    pub(super) fn flatten_from(&mut self, arrival: Arrival) -> Result<(), Overflow> {
        for plan in 0..self.desk.plans.len() {
            let Some(position) = &mut self.desk.plans[plan].position else { continue };
            position.must_flatten = true;
            match position.exit.as_mut().filter(|exit| exit.terms.limit == Limit::Market) {
                Some(exit) => exit.terms.arrival = exit.terms.arrival.earlier(arrival),
                None => self.replace_exit(plan, Reason::Flatten, None, arrival)?,
            }
        }
        Ok(())
    }

    /// Cancels a position's targets and closes all of it, unless an exit as sure is working already.
    pub(super) fn send_exit(
        &mut self,
        plan: usize,
        reason: Reason,
        pricing: Option<Arc<PricingCode>>,
        arrival: Arrival,
    ) -> Result<(), Overflow> {
        let Some(position) = &mut self.desk.plans[plan].position else { return Ok(()) };
        let is_market = pricing.as_ref().is_none_or(|pricing| pricing.is_market());
        if position.exit.as_ref().is_some_and(|working| working.is_market() || !is_market) {
            return Ok(());
        }
        for target in std::mem::take(&mut position.targets) {
            if let Target::Sent(order) = target {
                self.cancel(&order, "exit");
            }
        }
        self.replace_exit(plan, reason, pricing, arrival)
    }

    fn replace_exit(
        &mut self,
        plan: usize,
        reason: Reason,
        pricing: Option<Arc<PricingCode>>,
        arrival: Arrival,
    ) -> Result<(), Overflow> {
        let order = self.closing_order(plan, None, reason, pricing, arrival)?;
        let position = self.desk.plans[plan].position.as_mut();
        if let Some(replaced) = position.and_then(|position| std::mem::replace(&mut position.exit, order)) {
            self.cancel(&replaced, "replaced");
        }
        Ok(())
    }

    /// Sends the order of a `TP … @ price` whose level has been reached.
    pub(super) fn send_target(
        &mut self,
        plan: usize,
        place: usize,
        pricing: Option<Arc<PricingCode>>,
    ) -> Result<(), Overflow> {
        let order = self.closing_order(plan, Some(place), Reason::Tp, pricing, self.arrival)?;
        if let (Some(order), Some(position)) = (order, &mut self.desk.plans[plan].position) {
            position.targets[place] = Target::Sent(order);
        }
        Ok(())
    }

    fn closing_order(
        &mut self,
        plan: usize,
        target: Option<usize>,
        reason: Reason,
        pricing: Option<Arc<PricingCode>>,
        arrival: Arrival,
    ) -> Result<Option<Order>, Overflow> {
        let Some(position) = &self.desk.plans[plan].position else { return Ok(None) };
        let (side, legs) =
            (position.closing_side(), position.legs.with_units(self.units_for(plan, target)?)?.reversed());
        let mut order = self.draft_order(&legs, side, reason, pricing, arrival);
        self.announce(plan, &mut order, &legs);
        if order.terms.limit == Limit::Unknown {
            let name = &self.desk.plans[plan].code.name;
            self.receipt("exit_unpriced", format!("{name}: an exit waits because its price is unknown, and goes to the market at the next open; `bid`, `ask` and `mid` need a live quote"));
        }
        Ok(Some(order))
    }

    /// The units that a target closes; without one, all.
    pub(super) fn units_for(&self, plan: usize, target: Option<usize>) -> Result<Quantity, Overflow> {
        let state = &self.desk.plans[plan];
        let frac = target.and_then(|place| state.code.targets[place].frac);
        state
            .position
            .as_ref()
            .map_or(Ok(Quantity::ZERO), |position| position.units_for(frac, self.desk.market.calendar.lot()))
    }

    /// At the open, owed exits go to the market and targets are sent afresh.
    pub(super) fn resend_exits(&mut self, plan: usize) -> Result<(), Overflow> {
        let Some(position) = &mut self.desk.plans[plan].position else { return Ok(()) };
        position.earlier_stops.clear();
        let mut owed_targets = Vec::new();
        for (place, target) in position.targets.iter_mut().enumerate() {
            match target {
                Target::Resting(terms) => terms.is_fresh = true,
                Target::Reached | Target::Sent(_) => owed_targets.push(place),
                _ => {}
            }
        }
        match position.exit.take() {
            Some(owed) => self.replace_exit(plan, owed.reason, None, self.arrival),
            None => owed_targets.into_iter().try_for_each(|place| self.send_target(plan, place, None)),
        }
    }

    /// A stop on options watches their `fair`, so that one bad quote cannot set it off.
    #[inline(never)]
    pub(super) fn watch_option_stops(&mut self) -> Result<(), Overflow> {
        for plan in 0..self.desk.plans.len() {
            let state = &self.desk.plans[plan];
            let watched =
                state.position.as_ref().filter(|position| !state.code.stops.is_empty() && position.legs.has_options());
            let Some(position) = watched else { continue };
            let Some(fair) = position.legs.net(|leg| Some(self.desk.fair_or_mark(leg))) else { continue };
            if position.stop.is_some_and(|stop| fair <= stop) {
                self.cancel_entries(plan, "STOP");
                self.send_exit(plan, Reason::Stop, None, self.arrival)?;
            }
            self.trail(plan, fair);
        }
        Ok(())
    }

    /// Closes so many units of a position.
    pub(super) fn fill_exit(
        &mut self,
        plan: usize,
        units: Quantity,
        reason: Reason,
        execution: Execution,
        chance: &Chance,
    ) -> Result<(), Overflow> {
        let Some(position) = &self.desk.plans[plan].position else { return Ok(()) };
        let (closed, fees) =
            (position.legs.with_units(units)?, position.open_fees.share(units, position.legs.units())?);
        let mut trade = Trade::default();
        self.price(&mut trade, &closed.reversed(), execution, true)?;
        let time = self.book(plan, &trade, reason, chance);
        self.cancel_working_entries(plan, "exit", |origin| matches!(origin, Origin::Ticket(_)));
        self.realize(plan, &closed, &trade, fees, time)
    }

    /// Takes legs that `trade` has closed out of a position, with the entry fees that were theirs.
    pub(super) fn realize(
        &mut self,
        plan: usize,
        closed: &Legs,
        trade: &Trade,
        fees: Money,
        time: Timestamp,
    ) -> Result<(), Overflow> {
        let Some(mut position) = self.desk.plans[plan].position.take() else { return Ok(()) };
        let pnl = -trade.legs.cost() - closed.cost() - trade.fees - fees;
        let mut legs = position.legs.clone();
        legs.add(&closed.reversed());
        position.realized += pnl;
        position.open_fees -= fees;
        position.fill_count += 1;
        position.last_fill = trade.net_price()?.abs();
        position.next_ticket = None;
        self.note_realized(plan, pnl);
        if legs.0.is_empty() {
            self.realized += position.realized;
            self.cancel_entries(plan, "flat");
            position.sent_orders().for_each(|order| self.cancel(order, "flat"));
            self.bus.write(Record::Trade { time, plan: &self.desk.plans[plan].code.name, pnl: position.realized });
            return Ok(());
        }
        // What is left after an exit or an expiry is always covered.
        (position.worst_loss, position.collateral) = self.desk.worst_case(&legs)?.ok_or(Overflow)?;
        let changes_shape = !position.legs.has_shape_of(&legs);
        if changes_shape {
            let basis = legs.cost().per(legs.scale())?;
            position.stop = position.stop_for(&legs, basis)?.map(|stop| self.desk.round_stop(stop, basis));
            (position.basis, position.peak, position.entered) = (basis, basis, legs.units());
        }
        position.legs = legs;
        self.desk.plans[plan].position = Some(position);
        if changes_shape {
            self.place_targets(plan, true);
        }
        Ok(())
    }

    fn note_realized(&mut self, plan: usize, pnl: Money) {
        let state = &mut self.desk.plans[plan];
        let (was_within, budget) = (-state.realized <= state.code.budget, state.code.budget);
        state.realized += pnl;
        if was_within && -state.realized > budget {
            let (name, loss, budget) = (&state.code.name, (-state.realized).dollars(), budget.dollars());
            let message =
                format!("{name}: lost {loss} on a budget of {budget}, through a gap past its stop or through costs");
            self.receipt("budget_breached", message);
        }
    }
}
