//! What a plan does when one of its orders fills or ends.

use super::Plans;
use super::levels::rounded_stop;
use super::plan::{Exits, Target};
use crate::bytecode::ClauseId;
use crate::market::{List, Money, Overflow, Price, Timestamp};
use crate::session::PlanId;
use crate::session::account::{Booked, Excursions};
use crate::session::log::{Name, Note, Reason, Record};
use crate::session::orders::Progress;
use crate::session::risk::same_loss;
use crate::session::state::State;
use crate::venue::{Command, DisplayedSize, Filled, OrderId, Role, Trade};

impl Plans {
    /// Books a fill, whatever has become of its order or its plan.
    #[inline(never)]
    pub fn filled(&mut self, fill: &Filled, state: &mut State) -> Result<(), Overflow> {
        let (Filled { order, trade, time, .. }, id) = (fill, fill.order.owner);
        let progress = state.orders.filled(*order, trade.legs.units())?.unwrap_or(Progress::UNASKED);
        let is_entry = progress.role == Role::Entry;
        // A stop is read from the position as it was before the fill.
        let stop = if is_entry && !self[id].is_dropped { self.stop_after(*order, trade, state) } else { None };
        if fill.is_ambiguous {
            state.note(Note::AmbiguousBar { plan: self.name(id).clone(), is_entry });
        }
        let booked = state.book(fill, self.name(id), progress)?;
        if !progress.is_complete {
            self.filled_in_part(fill, progress, state);
        }
        if let DisplayedSize::Ignored(shown) = fill.shown
            && shown.0 > 0
            && trade.legs.units() > shown
        {
            let (plan, units) = (self.name(id).clone(), trade.legs.units());
            state.note(Note::OverDisplayedSize { plan, units, shown });
        }
        if progress.is_complete && !is_entry {
            self.forget(*order, Target::Done);
        }
        if progress.role == Role::Roll && booked.has_added && booked.round_trip.is_none() && !self[id].is_dropped {
            return self.rolled(fill, progress, booked, state);
        }
        // No plan wants this position: its plan has left the document, or an exit sold more than was held.
        if booked.round_trip.is_none() && (self[id].is_dropped || (booked.has_added && !is_entry)) {
            self.edit(id).today.realized += booked.realized;
            self.clear_exits(id, state)?;
            return self.send_exit(id, Reason::Flatten, None, state);
        }
        if is_entry && booked.round_trip.is_none() {
            return self.entered(fill, progress, booked, stop, state);
        }
        let is_own = |clause| progress.role == Role::Roll && matches!(clause, ClauseId::Roll(_));
        self.cancel_working_entries(
            id,
            "exit",
            |clause| !matches!(clause, ClauseId::Reload(_)) && !is_own(clause),
            state,
        );
        self.reduced(id, booked, *time, state)?;
        self.release_waiting(*time, state)?;
        if booked.round_trip.is_some() { self.send_next_entry(id, *time, state) } else { Ok(()) }
    }

    /// If its clause's order is sent again, it must be for the rest alone.
    #[inline(never)]
    fn filled_in_part(&mut self, fill: &Filled, progress: Progress, state: &mut State) {
        let (order, units) = (fill.order, fill.trade.legs.units());
        let plan = self.edit(order.owner);
        let also = plan
            .entry_of(order)
            .map(|index| plan.entries[index].clause)
            .filter(|clause| matches!(clause, ClauseId::Ticket(1..)));
        let tier = plan.exits.tiers().find(|(_, tier)| tier.order() == Some(order)).map(|(clause, _)| clause);
        also.or(tier).into_iter().for_each(|clause| plan.exits.add_done(clause, units));
        if let Some(rest) = state.orders.get(order).filter(|_| progress.is_first && fill.shown == DisplayedSize::Capped)
        {
            state.note(Note::FilledInParts {
                plan: plan.name.clone(),
                units,
                wanted: units + rest.terms().legs.units(),
            });
        }
    }

    /// The trade goes on, and its levels count from the new legs.
    #[inline(never)]
    fn rolled(&mut self, fill: &Filled, progress: Progress, booked: Booked, state: &mut State) -> Result<(), Overflow> {
        let (id, code) = (fill.order.owner, self.code(fill.order.owner, state).clone());
        let Some((basis, last_fill)) = state.account.position(id).map(|held| (held.basis(), held.last_fill())) else {
            return Ok(());
        };
        self.note_realized(id, booked.realized, state);
        self.end_levels(id, state);
        let plan = self.edit(id);
        plan.exits.uses.extend(plan.today.roll.map(ClauseId::Roll).filter(|_| progress.is_first));
        plan.exits.peak = basis;
        state.fit_orders(id)?;
        if let Some(stop) = self.read_stop(id, &code, basis, last_fill, state) {
            self.set_stop(id, stop, fill.time, state);
        }
        self.place_exits(id, &code, state)
    }

    #[inline(always)]
    fn stop_after(&self, order: OrderId, trade: &Trade, state: &mut State) -> Option<Price> {
        let (id, plan) = (order.owner, &self[order.owner]);
        plan.exits.stop.or(self.code(id, state).stops.first().map(|_| Price::ZERO))?;
        let fallback = plan.entry_of(order).and_then(|index| plan.entries[index].stop);
        self.project(id, trade, fallback, state).map_or(plan.exits.stop, |it| it.stop)
    }

    #[inline(always)]
    fn entered(
        &mut self,
        Filled { order, trade, time, .. }: &Filled,
        progress: Progress,
        booked: Booked,
        stop: Option<Price>,
        state: &mut State,
    ) -> Result<(), Overflow> {
        let (id, code) = (order.owner, self.code(order.owner, state));
        let plan = self.edit(id);
        let index = plan.entry_of(*order);
        // The fill of a cancelled order comes without its clause, and counts as the plan's entry if it opens.
        let clause = index.map(|index| plan.entries[index].clause);
        let is_opening =
            clause.filter(|_| !code.holds).map_or(booked.before.1.0 == 0, |clause| clause == ClauseId::Ticket(0));
        match (index, state.orders.get(*order)) {
            (Some(index), Some(rest)) => {
                let (risk, left) = (&mut plan.entries[index].risk, rest.terms().legs.units());
                *risk = risk.share(left, left + trade.legs.units())?;
            }
            (Some(index), None) => plan.entries.delete(index),
            _ => {}
        }
        plan.today.realized += booked.realized;
        plan.today.has_filled = true;
        plan.life.has_used_once |= code.once;
        if is_opening {
            plan.exits.first_stop = None;
        }
        plan.activity.filled += u64::from(progress.is_first);
        plan.today.entries_filled += u32::from(is_opening && progress.is_first && !code.holds);
        match clause {
            Some(ClauseId::Reload(index)) => {
                plan.exits.uses.extend(clause.filter(|_| progress.is_first));
                plan.today.true_reloads.retain(|known| *known != index || !code.reloads[index].reads_fills);
            }
            Some(ClauseId::Ticket(index)) if progress.is_complete => {
                plan.exits.next_ticket = Some((index + 1, false)).filter(|(next, _)| *next < code.tickets.len());
            }
            _ => {}
        }
        if let Some(position) = state.account.position(id).filter(|_| booked.changes_shape) {
            plan.exits.peak = position.basis();
        }
        // The plan may have entered again meanwhile.
        if clause.is_none() {
            self.cancel_working_entries(id, "replaced", |clause| clause == ClauseId::Ticket(0), state);
        }
        state.fit_orders(id)?;
        // A fill at a bar's open must not date back a stop that was tightened since.
        if let Some(stop) = stop.filter(|_| stop != self[id].exits.stop) {
            self.set_stop(id, stop, *time, state);
        }
        let code = self.code(id, state);
        // Nothing below applies to such an entry, which is spared the clone of a shared pointer.
        if clause.is_some() && code.arms.is_empty() && !self.has_levels(id, code) {
            return Ok(());
        }
        let code = code.clone();
        self.place_exits(id, &code, state)?;
        for &other in code.arms.iter().filter(|_| is_opening) {
            if !self[self.ids[other]].is_armed() {
                self.arm(self.ids[other], *time, state);
            }
        }
        // Only a fill that came after its order was cancelled can be left without its stop, or come in a halt.
        let lacks_stop =
            stop.is_none() && !self[id].exits.has_no_levels && code.stops.iter().any(|stop| stop.when.is_none());
        match clause.is_none() && (lacks_stop || self.is_halted) {
            true => self.send_exit(id, if self.is_halted { Reason::Halt } else { Reason::Flatten }, None, state),
            false => Ok(()),
        }
    }

    /// Follows a booking that closed all or part of a position.
    #[inline(always)]
    pub(super) fn reduced(
        &mut self,
        id: PlanId,
        booked: Booked,
        time: Timestamp,
        state: &mut State,
    ) -> Result<(), Overflow> {
        self.edit(id).exits.next_ticket = None;
        self.note_realized(id, booked.realized, state);
        let Some(position) = state.account.position(id) else {
            self.cancel_entries(id, "flat", state);
            self.clear_exits(id, state)?;
            let pnl = booked.round_trip.unwrap_or_default();
            let Excursions { best, worst } = booked.excursions.with(pnl);
            state.dealings.add_trade(time, pnl, state.account.is_holding());
            state.log.write(Record::Trade { time, plan: Name::of_plan(id, self.name(id)), pnl, best, worst });
            return Ok(());
        };
        let (basis, scale, symbol) = (position.basis(), position.legs().scale(), position.legs()[0].symbol);
        state.fit_orders(id)?;
        if booked.changes_shape && !self[id].is_dropped {
            self.edit(id).exits.peak = basis;
            if let Some(stop) = same_loss(self[id].exits.stop, booked.before, (basis, scale))? {
                self.set_stop(id, rounded_stop(symbol, stop, basis, &state.market), state.now, state);
            }
            self.watch_peak(id, state);
            self.place_targets(id, true, state)?;
        }
        Ok(())
    }

    fn clear_exits(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        let exits = &mut self.edit(id).exits;
        if exits.is_peak_watched {
            state.orders.ask(Command::WatchPeak(id, None));
        }
        *exits = Exits::default();
        let (orders, to) = state.orders_at(state.now);
        orders.fit_to(id, None, to)
    }

    #[inline(always)]
    fn note_realized(&mut self, id: PlanId, pnl: Money, state: &mut State) {
        let plan = self.edit(id);
        plan.today.realized += pnl;
        let loss = -plan.today.realized;
        if pnl < Money::ZERO && loss > Money::ZERO {
            let budget = if self[id].is_dropped { Money::ZERO } else { self.budget(id, state).unwrap_or_default() };
            if loss + pnl <= budget && loss > budget {
                state.note(Note::BudgetBreached { plan: self.name(id).clone(), loss, budget });
            }
        }
    }

    /// The level of a `TP … @ price` has been reached.
    pub fn target_reached(&mut self, order: OrderId) {
        self.forget(order, Target::Reached);
    }

    /// The venue has ended an order that its plan still wanted. A position never stays without the way out that it had:
    /// a target is placed again, and the loss of a stop or an exit closes it at the market.
    pub fn lost(&mut self, order: OrderId, role: Role, reason: Reason, state: &mut State) -> Result<(), Overflow> {
        self.forget(order, Target::Unknown);
        match role {
            Role::Stop | Role::Exit => self.send_exit(order.owner, reason, None, state),
            Role::Entry | Role::Roll => Ok(()),
            Role::Target => self.release_waiting(state.now, state),
        }
    }

    /// If the order was a target's, that becomes `target`.
    #[inline(always)]
    fn forget(&mut self, order: OrderId, target: Target) {
        let plan = self.edit(order.owner);
        if let Some(index) = plan.entry_of(order) {
            plan.entries.delete(index);
        }
        let Exits { exit, stop_order, targets, parts, .. } = &mut plan.exits;
        exit.take_if(|exit| exit.id == order);
        stop_order.take_if(|stop| *stop == order);
        // An `EXIT … frac` has no level to read again.
        let part = if matches!(target, Target::Unknown) { Target::Done } else { target };
        parts.iter_mut().filter(|(_, own)| own.order() == Some(order)).for_each(|(_, own)| *own = part);
        targets.iter_mut().filter(|own| own.order() == Some(order)).for_each(|own| *own = target);
    }
}
