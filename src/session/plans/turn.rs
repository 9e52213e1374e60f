//! What plans do once a tick's series are up to date: exits in the document's order, then entries by priority.

use smallvec::SmallVec;

use super::plan::Target;
use super::{Plans, Subject};
use crate::bytecode::{ClauseId, PlanCode};
use crate::check::typed::{OrderKind, Priority};
use crate::market::{Overflow, Timestamp, prefetch, prefetch_room};
use crate::series::Value;
use crate::session::PlanId;
use crate::session::log::{Note, Reason};
use crate::session::state::State;
use crate::venue::{Arrival, Kind};

/// More plans than this would push each other out of the cache.
const MAX_PREFETCHED: usize = 384;

impl Plans {
    /// Works out the triggers, among them those that read a plan which has changed.
    #[inline(always)]
    pub fn evaluate(&self, state: &mut State) {
        for id in self.dirty.iter().filter(|id| !self[**id].is_dropped) {
            let exec = self.code(*id, state).exec;
            state.machine.mark_symbol(exec);
        }
        let (machine, reader) = self.reader(state);
        machine.evaluate(&reader);
    }

    /// Triggers count only if `is_due`, and have then just been evaluated.
    #[inline(always)]
    pub fn take_turns(&mut self, is_due: bool, state: &mut State) -> Result<(), Overflow> {
        let gates = self.gates_at(state);
        if self.gates.replace(gates) != Some(gates) || self.read_each_other || !state.takes_shortcuts {
            (0..self.ids.len()).for_each(|index| self.mark_dirty(self.ids[index]));
        } else if is_due {
            for trigger in state.machine.changed_triggers() {
                let readers = &state.machine.program.readers[trigger.index()];
                readers.iter().for_each(|index| self.mark_dirty(self.ids[*index as usize]));
            }
        }
        match self.dirty[..] {
            [] => {}
            // Compiled for one plan, a turn has no loops left.
            [id] if !self[id].is_dropped => {
                self.dirty.clear();
                self.all[id.index()].is_dirty = false;
                self.run_turns(&mut [id], is_due, gates, state)?;
            }
            _ => self.run_dirty(is_due, gates, state)?,
        }
        self.evaluations += u64::from(is_due);
        Ok(())
    }

    /// Whether exits may act, and whether entries may.
    #[inline(always)]
    fn gates_at(&self, state: &State) -> (bool, bool) {
        let is_open = state.windows.is_open(state.now);
        (is_open, is_open && !self.holds_entries_back())
    }

    #[inline(always)]
    pub(super) fn holds_entries_back(&self) -> bool {
        self.is_halted || self.is_stood_down || self.is_paused
    }

    /// Before this time they have nothing to do, unless a trigger changes or the venue reports.
    #[inline(always)]
    pub fn idle_until(&self, state: &State) -> Timestamp {
        // What options are worth moves with time alone.
        let is_busy = !self.dirty.is_empty() || self.read_each_other || !state.account.option_holders().is_empty();
        if is_busy || self.gates != Some(self.gates_at(state)) {
            return Timestamp::EARLIEST;
        }
        self.next_deadline.min(state.windows.next_start(state.now))
    }

    /// Counts evaluations that passed while they were idle.
    pub fn pass_evaluations(&mut self, count: usize) {
        self.evaluations += count as u64;
    }

    #[inline(never)]
    fn run_dirty(&mut self, is_due: bool, gates: (bool, bool), state: &mut State) -> Result<(), Overflow> {
        let mut turns = std::mem::replace(&mut self.dirty, std::mem::take(&mut self.taking_turns));
        turns.iter().for_each(|id| self.all[id.index()].is_dirty = false);
        if !self.are_in_order {
            turns.retain(|id| !self[*id].is_dropped);
        }
        self.sort(&mut turns);
        self.prefetch(&turns[..turns.len().min(MAX_PREFETCHED)], state);
        self.run_turns(&mut turns, is_due, gates, state)?;
        turns.clear();
        self.taking_turns = turns;
        Ok(())
    }

    #[inline(always)]
    fn run_turns(
        &mut self,
        turns: &mut [PlanId],
        is_due: bool,
        (is_open, may_open): (bool, bool),
        state: &mut State,
    ) -> Result<(), Overflow> {
        for &id in &*turns {
            let triggers = &self.code(id, state).exit_triggers;
            if is_due && is_open && triggers.iter().any(|trigger| state.machine.is_true(*trigger)) {
                self.act_on_exit_triggers(id, state)?;
            }
            if self.may_have_orders_to_tend(id) {
                self.tend_orders(id, is_due, state)?;
            }
            if is_due && self[id].holds {
                self.act_on_when(id, may_open, state)?;
            }
        }
        for &id in turns.iter().filter(|_| is_due && may_open) {
            self.work_out_priority(id, state);
        }
        turns.sort_unstable_by_key(|id| self.place_in_line(*id, true));
        for &id in &*turns {
            if self[id].exits.next_ticket.is_some() {
                self.send_next_ticket(id, may_open, state)?;
            }
            if is_due {
                if !self[id].holds {
                    self.act_on_when(id, may_open, state)?;
                } else if std::mem::take(&mut self.all[id.index()].today.is_buying) {
                    self.send_entry(id, ClauseId::Ticket(0), state)?;
                }
                if may_open && !self.code(id, state).reloads.is_empty() {
                    self.act_on_reloads(id, state)?;
                }
                if may_open && self.trades_options {
                    self.write_or_roll(id, state)?;
                }
            }
            if !is_due || (self.may_have_orders_to_tend(id) && self.has_orders_to_tend(id, state)) {
                self.mark_dirty(id);
            }
        }
        Ok(())
    }

    /// One of many plans acts too seldom to stay in the cache. Asked for together, they wait for the memory once.
    #[inline(never)]
    fn prefetch(&self, turns: &[PlanId], state: &State) {
        for &id in turns {
            prefetch(&self[id]);
            prefetch(&**self.code(id, state));
        }
        for (&id, code) in turns.iter().map(|id| (id, self.code(*id, state))) {
            prefetch(&*code.name);
            prefetch(&code.tickets[..]);
            prefetch(&code.exit_triggers[..]);
            prefetch(&code.exits[..]);
            prefetch(state.market.name(code.exec).as_str());
            prefetch_room(&self[id].entries);
            state.orders.prefetch(id);
            state.account.prefetch(id);
        }
        let tickets = turns.iter().filter_map(|id| self.code(*id, state).tickets.first());
        for ticket in tickets {
            prefetch(&ticket.legs[..]);
            prefetch(&ticket.pricing.steps[..]);
        }
        let exits = turns.iter().filter_map(|id| self.code(*id, state).exits.first());
        exits.for_each(|exit| prefetch(&exit.pricing.steps[..]));
    }

    /// Only for a plan that is about to enter, so that it does not matter how often plans take their turns.
    #[inline(always)]
    fn work_out_priority(&mut self, id: PlanId, state: &mut State) {
        let (plan, code) = (&self[id], self.code(id, state));
        let Priority::Computed(routine) = &code.priority else { return };
        let is_triggered =
            state.machine.is_true(code.when) && !plan.today.awaits_reset && self.is_free_to_enter(id, &state.account);
        if plan.today.is_buying || (is_triggered && !code.holds) {
            self.all[id.index()].rank = rank_of(self.read(&routine.clone(), Subject::Nothing, state));
        }
    }

    /// One that is left from an earlier Session waits until entries may be sent, and ends with its plan's `for`.
    #[inline(never)]
    fn send_next_ticket(&mut self, id: PlanId, may_open: bool, state: &mut State) -> Result<(), Overflow> {
        let due = self.touch(id).exits.next_ticket.take_if(|(_, is_left)| may_open || !*is_left);
        let Some((ticket, is_left)) = due.filter(|_| may_open) else { return Ok(()) };
        if is_left && self[id].life.is_over {
            return Ok(());
        }
        if is_left {
            state.note(Note::AlsoResent { plan: self.name(id).clone() });
        }
        self.send_entry(id, ClauseId::Ticket(ticket), state)
    }

    #[inline(always)]
    pub(super) fn follows_levels(&self, id: PlanId, state: &State) -> bool {
        state.account.position(id).is_some() && self.code(id, state).has_pegged_levels()
    }

    #[inline(always)]
    fn may_have_orders_to_tend(&self, id: PlanId) -> bool {
        self[id].may_move || !self[id].exits.targets.is_empty()
    }

    #[inline(never)]
    fn has_orders_to_tend(&self, id: PlanId, state: &State) -> bool {
        let is_unread = self[id].exits.targets.iter().any(|target| matches!(target, Target::Unknown));
        is_unread || self.follows_levels(id, state) || self.moving_orders(id, state).next().is_some()
    }

    #[inline(never)]
    fn act_on_exit_triggers(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        let (code, machine) = (self.code(id, state), &state.machine);
        let (invalidates, cancels) = (machine.is_true(code.invalidate), machine.is_true(code.cancel));
        if !self.is_flat(id, &state.account) {
            // Of the exits that are true together, one at the market is the surest.
            let (mut whole, mut parts) = (None::<(usize, bool)>, SmallVec::<[usize; 2]>::new());
            for (index, exit) in code.exits.iter().enumerate().filter(|(_, exit)| machine.is_true(exit.when)) {
                if exit.frac.is_none() {
                    let is_market = exit.pricing.is_market();
                    whole = whole.filter(|(_, is_sure)| *is_sure || !is_market).or(Some((index, is_market)));
                } else if self[id].exits.parts.iter().all(|(own, _)| *own != ClauseId::Exit(index)) {
                    parts.push(index);
                }
            }
            let exit = whole.map(|(index, _)| ClauseId::Exit(index));
            if code.stops.iter().any(|stop| stop.when.is_some_and(|when| machine.is_true(when))) {
                self.move_stops(id, false, state);
            }
            if exit.is_some() {
                self.cancel_entries(id, "EXIT", state);
                self.send_exit(id, Reason::Exit, exit, state)?;
            }
            for index in parts {
                if self[id].exits.exit.is_none() {
                    self.send_tier(id, ClauseId::Exit(index), true, state)?;
                }
            }
            if cancels {
                self.cancel_entries(id, "CANCEL-IF", state);
            }
        }
        if invalidates && self[id].is_armed() {
            self.bar_entries(id, "INVALIDATE", state);
        }
        Ok(())
    }

    #[inline(always)]
    fn act_on_when(&mut self, id: PlanId, may_open: bool, state: &mut State) -> Result<(), Overflow> {
        let when = match &**self.code(id, state) {
            PlanCode { when_afresh: None, when, .. } => state.machine.evaluated(*when),
            PlanCode { when_afresh: Some(routine), .. } => self.read(&routine.clone(), Subject::Nothing, state),
        };
        let is_ready = may_open
            && match self[id].holds {
                true => self.is_free_to_hold(id),
                false => self.is_free_to_enter(id, &state.account) || self.may_enter_after_exit(id, state),
            };
        if self.why.is_some() {
            self.watch_conditions(id, is_ready, state);
        }
        let plan = &mut self.all[id.index()];
        plan.today.awaits_reset &= when.is_true();
        plan.life.first_session.get_or_insert(state.market.session);
        plan.count_up_to(self.evaluations);
        plan.ready_and_known = is_ready.then_some(when.is_known());
        if is_ready && when.is_true() && !plan.today.awaits_reset { self.attempt_entry(id, state) } else { Ok(()) }
    }

    /// It is tried again at each evaluation, until its regime and its stop allow it.
    #[inline(never)]
    fn attempt_entry(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        let code = self.code(id, state).clone();
        let regime_matches = code.regime.iter().all(|gate| self.passes(gate, &state.machine));
        let spot = state.market[code.exec].spot.unwrap_or_default();
        let subject = Subject::Levels { basis: spot, last_fill: spot };
        let mut stops = code.stops.iter().filter(|stop| stop.when.is_none());
        let is_stop_known = stops.all(|stop| self.read(&stop.level.amount, subject, state).is_known());
        let plan = self.edit(id);
        plan.activity.triggered += 1;
        if !regime_matches {
            plan.activity.wrong_regime += 1;
        } else if !is_stop_known {
            plan.activity.stop_unknown += 1;
        } else if code.holds {
            self.hold(id, &code, state)?;
        } else {
            plan.today.awaits_reset = true;
            self.note_regimes(&code, state);
            match state.account.position(id) {
                Some(_) => self.edit(id).today.next_entry = Some(state.arrival),
                None => self.send_entry_from(id, &code, ClauseId::Ticket(0), state.arrival, state)?,
            }
        }
        Ok(())
    }

    /// A plan whose market exit has been sent may already enter at the close.
    #[inline(always)]
    fn may_enter_after_exit(&self, id: PlanId, state: &State) -> bool {
        let plan = &self[id];
        let Some(exit) = &plan.exits.exit else { return false };
        self.code(id, state).tickets.first().is_some_and(|ticket| ticket.pricing.kind == OrderKind::OnClose)
            && state.orders.kind(exit.id) == Some(Kind::Market)
            && plan.is_armed()
            && plan.entries_left() > 0
    }

    /// Sends that entry, now that the plan has been flat since `time`.
    #[inline(always)]
    pub(super) fn send_next_entry(&mut self, id: PlanId, time: Timestamp, state: &mut State) -> Result<(), Overflow> {
        let Some(arrival) = self.all[id.index()].today.next_entry.take() else { return Ok(()) };
        let arrival = arrival.later(Arrival::at(time));
        let is_barred = self.holds_entries_back() || self.has_margin_call;
        let is_allowed = !is_barred && self[id].entries_left() > 0;
        let code = self.code(id, state).clone();
        if is_allowed { self.send_entry_from(id, &code, ClauseId::Ticket(0), arrival, state) } else { Ok(()) }
    }

    #[inline(never)]
    fn act_on_reloads(&mut self, id: PlanId, state: &mut State) -> Result<(), Overflow> {
        let code = self.code(id, state).clone();
        for (index, reload) in code.reloads.iter().enumerate() {
            let is_true = state.machine.is_true(reload.when);
            if is_true == self[id].today.true_reloads.contains(&index) {
                continue;
            }
            let (plan, clause) = (self.touch(id), ClauseId::Reload(index));
            plan.today.true_reloads.retain(|known| *known != index);
            plan.today.true_reloads.extend(is_true.then_some(index));
            let is_held = state.account.position(id).is_some() && plan.exits.exit.is_none();
            let has_room = is_held && plan.exits.uses_of(clause) < reload.max && !plan.is_barred();
            if is_true && has_room && plan.entries.iter().all(|entry| entry.clause != clause) {
                self.send_entry(id, clause, state)?;
            }
        }
        Ok(())
    }
}

/// The higher a priority, the lower its rank. An unknown one goes last.
pub(super) fn rank_of(Value(priority): Value) -> i64 {
    // The bits of a float that is not negative are in its order.
    let size = priority.abs().to_bits() as i64;
    if priority.is_nan() {
        i64::MAX
    } else if priority > 0.0 {
        -size
    } else {
        size
    }
}
