//! What happens when a `ttl` or a window ends.

use super::core::SessionCore;
use super::order::Arrival;
use crate::market::{Overflow, TimeOfDay, Timestamp};

impl SessionCore {
    /// A window that flattens does so at the first event at or after its end, so the orders must be
    /// there before that event is matched.
    #[inline(never)]
    pub(super) fn prepare_flatten(&mut self) -> Result<(), Overflow> {
        let end = self.desk.windows.next_flatten();
        if end <= self.desk.now { self.flatten_from(Arrival::at(end)) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn pass_deadlines(&mut self) -> Result<(), Overflow> {
        if self.desk.now >= self.next_deadline { self.apply_deadlines() } else { Ok(()) }
    }

    #[inline(never)]
    fn apply_deadlines(&mut self) -> Result<(), Overflow> {
        let now = self.desk.now;
        while self.desk.windows.next_end() <= now {
            self.prepare_flatten()?;
            if self.desk.windows.pass(now).is_some_and(|span| self.is_before_today(span.start)) {
                self.leave_overnight_window();
            }
            (0..self.desk.plans.len()).for_each(|plan| self.cancel_entries(plan, "window"));
        }
        self.next_deadline = self.desk.windows.next_end();
        for plan in 0..self.desk.plans.len() {
            match self.desk.plans[plan].deadline {
                deadline if deadline > now => self.next_deadline = self.next_deadline.min(deadline),
                _ => self.bar_entries(plan, "ttl"),
            }
        }
        Ok(())
    }

    fn is_before_today(&self, time: Timestamp) -> bool {
        let market = &self.desk.market;
        time < market.calendar.zone().instant(market.hours.date, TimeOfDay::at(0, 0))
    }

    /// A window belongs to the day on which it starts, so today's windows owe nothing to last night's.
    fn leave_overnight_window(&mut self) {
        self.is_halted &= !std::mem::take(&mut self.is_halt_carried);
        for plan in &mut self.desk.plans {
            (plan.entries_filled, plan.awaits_reset) = (0, false);
        }
    }
}
