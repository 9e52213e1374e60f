//! What a Session does once a tick's series are up to date: risk, exits and then entries.

use super::bus::Reason;
use super::core::SessionCore;
use super::plan::Origin;
use super::reader::Subject;
use crate::bytecode::RegimeGate;
use crate::market::{Money, Overflow};

impl SessionCore {
    /// What comes before the triggers, at every tick.
    pub(super) fn enforce_limits(&mut self) -> Result<(), Overflow> {
        if let Some(limit) = self.day_loss {
            self.enforce_day_loss(limit)?;
        }
        if self.trades_options { self.watch_option_stops() } else { Ok(()) }
    }

    /// Triggers count only if `is_due`, and have then just been evaluated.
    #[inline(never)]
    pub(super) fn act(&mut self, is_due: bool) -> Result<(), Overflow> {
        let is_open = self.desk.windows.is_open(self.desk.now);
        for plan in 0..self.desk.plans.len() {
            if is_due && is_open && self.has_true_exit_trigger(plan) {
                self.act_on_exit_triggers(plan)?;
            }
            if self.desk.plans[plan].has_orders() {
                self.tend_orders(plan)?;
            }
        }
        let may_open = is_open && !self.is_halted && !self.is_stood_down;
        self.round_of_entries(|core, plan| {
            if let Some(ticket) =
                core.desk.plans[plan].position.as_mut().and_then(|position| position.next_ticket.take())
                && may_open
            {
                core.send_entry(plan, Origin::Ticket(ticket))?;
            }
            if is_due {
                core.act_on_when(plan, may_open)?;
                if may_open && !core.desk.plans[plan].code.reloads.is_empty() {
                    core.act_on_reloads(plan)?;
                }
            }
            Ok(())
        })?;
        self.deliver_wakes(is_due);
        Ok(())
    }

    #[inline(never)]
    fn enforce_day_loss(&mut self, limit: Money) -> Result<(), Overflow> {
        if self.is_halted {
            return Ok(());
        }
        let pnl = self.desk.fair_pnl()?;
        if pnl <= -limit {
            self.is_halted = true;
            let (loss, limit) = ((-pnl).dollars(), limit.dollars());
            self.receipt(
                "halted",
                format!(
                    "the session lost {loss}, and RISK day-loss allows {limit}: all is closed, and nothing more opens"
                ),
            );
            self.flatten(Reason::Halt)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn has_true_exit_trigger(&self, plan: usize) -> bool {
        self.desk.plans[plan].code.exit_triggers.iter().any(|trigger| self.machine.is_true(*trigger))
    }

    #[inline(never)]
    fn act_on_exit_triggers(&mut self, plan: usize) -> Result<(), Overflow> {
        let (state, machine) = (&self.desk.plans[plan], &self.machine);
        let (invalidates, cancels) = (machine.is_true(state.code.invalidate), machine.is_true(state.code.cancel));
        if !state.is_flat() {
            // Of the exits that are true together, one at the market is the surest.
            let exits = state.code.exits.iter().filter(|exit| machine.is_true(exit.when));
            let exit = exits.min_by_key(|exit| !exit.pricing.is_market()).map(|exit| exit.pricing.clone());
            if state.position.is_some()
                && state.code.stops.iter().any(|stop| stop.when.is_some_and(|when| machine.is_true(when)))
            {
                self.move_stops(plan);
            }
            if let Some(pricing) = exit {
                self.cancel_entries(plan, "EXIT");
                self.send_exit(plan, Reason::Exit, Some(pricing), self.arrival)?;
            }
            if cancels {
                self.cancel_entries(plan, "CANCEL-IF");
            }
        }
        if invalidates && self.desk.plans[plan].armed.is_some() {
            self.bar_entries(plan, "INVALIDATE");
        }
        Ok(())
    }

    #[inline(always)]
    fn act_on_when(&mut self, plan: usize, may_open: bool) -> Result<(), Overflow> {
        let when = match &self.desk.plans[plan].code.when_afresh {
            Some(routine) => self.machine.read(routine, &self.desk.reader()),
            None => self.machine.value(self.desk.plans[plan].code.when),
        };
        if self.why.is_some() {
            self.watch_conditions(plan, may_open);
        }
        let state = &mut self.desk.plans[plan];
        state.awaits_reset &= when.is_true();
        state.activity.evaluations += 1;
        if !(may_open && state.is_free_to_enter()) {
            return Ok(());
        }
        state.activity.ready += 1;
        state.activity.unknown += u64::from(!when.is_known());
        if when.is_true() && !state.awaits_reset { self.attempt_entry(plan) } else { Ok(()) }
    }

    #[inline(never)]
    fn attempt_entry(&mut self, plan: usize) -> Result<(), Overflow> {
        let code = self.desk.plans[plan].code.clone();
        let regime_matches = code.regime.iter().all(|gate| self.passes(gate));
        let spot = self.desk.market[code.exec].spot.unwrap_or_default();
        let mut stops = code.stops.iter().filter(|stop| stop.when.is_none());
        let is_stop_known = stops
            .all(|stop| self.read(&stop.level.amount, Subject::Levels { basis: spot, last_fill: spot }).is_known());
        let state = &mut self.desk.plans[plan];
        state.activity.triggered += 1;
        if !regime_matches {
            state.activity.wrong_regime += 1;
        } else if !is_stop_known {
            state.activity.stop_unknown += 1;
        } else {
            state.awaits_reset = true;
            self.note_regimes(&code);
            self.send_entry(plan, Origin::Ticket(0))?;
        }
        Ok(())
    }

    pub(super) fn passes(&self, gate: &RegimeGate) -> bool {
        let line = gate.lines.iter().find(|(when, _)| self.machine.is_true(*when));
        line.map_or_else(|| self.tape_tags.contains(&(gate.regime, gate.tag)), |(_, names_the_tag)| *names_the_tag)
    }

    #[inline(never)]
    fn act_on_reloads(&mut self, plan: usize) -> Result<(), Overflow> {
        for place in 0..self.desk.plans[plan].reload_was_true.len() {
            let state = &mut self.desk.plans[plan];
            let (reload, origin) = (&state.code.reloads[place], Origin::Reload(place));
            let is_true = self.machine.is_true(reload.when);
            let turns_true = !std::mem::replace(&mut state.reload_was_true[place], is_true) && is_true;
            let has_room = (state.position.as_ref())
                .is_some_and(|position| position.exit.is_none() && position.reloads[place] < reload.max);
            if turns_true && has_room && !state.is_barred && state.entries.iter().all(|entry| entry.origin != origin) {
                self.send_entry(plan, origin)?;
            }
        }
        Ok(())
    }
}
