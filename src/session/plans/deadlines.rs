//! Arms plans, and acts when a `ttl` or a window ends.

use super::Plans;
use crate::check::typed::Ttl;
use crate::market::{OnClose, Overflow, TimeOfDay, Timestamp};
use crate::session::PlanId;
use crate::session::state::State;
use crate::venue::Arrival;

impl Plans {
    pub(super) fn arm(&mut self, id: PlanId, time: Timestamp, state: &mut State) {
        let market = &state.market;
        let deadline = self.code(id, state).ttl.as_ref().map(|ttl| match ttl {
            Ttl::At(clock) => market.calendar.instant(&market.hours, clock.time, clock.zone.as_ref()),
            Ttl::After(length) => time + *length,
        });
        let today = &mut self.edit(id).today;
        (today.armed, today.deadline) = (Some(time), deadline);
        self.next_deadline = self.next_deadline.min(deadline.unwrap_or(Timestamp::NEVER));
        self.update_deadlines(id, state);
    }

    /// A window that flattens does so at the first event at or after its end, so the orders must be there before that
    /// event is matched.
    #[inline(always)]
    pub fn prepare_flatten(&mut self, state: &mut State) -> Result<(), Overflow> {
        if state.now < self.next_deadline {
            return Ok(());
        }
        let end = state.windows.next_flatten();
        if end <= state.now { self.flatten_from(Arrival::at(end), state) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn pass_deadlines(&mut self, state: &mut State) -> Result<(), Overflow> {
        if state.now >= self.next_deadline { self.apply_deadlines(state) } else { Ok(()) }
    }

    #[inline(never)]
    fn apply_deadlines(&mut self, state: &mut State) -> Result<(), Overflow> {
        let (now, market, close) = (state.now, &state.market, state.market.hours.close);
        let midnight = market.calendar.zone().instant(market.hours.date, TimeOfDay::MIDNIGHT);
        while state.windows.next_end() <= now {
            self.prepare_flatten(state)?;
            // A window belongs to the day on which it starts, so today's windows owe nothing to last night's.
            let Some(span) = state.windows.pass(now) else { break };
            // One that holds until the close leaves its entries to the closing auction.
            let (was_overnight, ends_entries) =
                (span.start < midnight, span.end < close || span.on_close == OnClose::Flatten);
            if was_overnight {
                self.is_halted &= !std::mem::take(&mut self.is_halt_carried);
            }
            for id in self.touched_and([]) {
                if was_overnight {
                    let today = &mut self.edit(id).today;
                    (today.entries_filled, today.awaits_reset) = (0, false);
                }
                if ends_entries {
                    self.end_entries(id, "window", state);
                }
            }
        }
        self.next_deadline = state.windows.next_end();
        for index in 0..self.timed.len() {
            match self[self.timed[index]].today.deadline {
                Some(deadline) if deadline <= now => self.bar_entries(self.timed[index], "ttl", state),
                deadline => self.next_deadline = self.next_deadline.min(deadline.unwrap_or(Timestamp::NEVER)),
            }
        }
        Ok(())
    }
}
