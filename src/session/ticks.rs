//! Takes a stretch of like ticks at once: its series are worked out together, and each lull passes in one step.

use super::SessionError;
use super::core::SessionCore;
use crate::market::EventKind;
use crate::series::TickBatch;

impl SessionCore {
    /// Whether `run_batch` may ever take a tick.
    pub fn takes_batches(&self) -> bool {
        let is_watched = self.why.is_some() || self.history.is_some();
        self.is_trading() && !is_watched && self.cadence.is_every_tick() && self.machine.can_read_ahead()
    }

    /// Runs as many of a stretch's first ticks as it can at once, and gives how many. If it fails, `now` is the
    /// tick at which it did.
    pub fn run_batch(&mut self, ticks: TickBatch) -> Result<usize, SessionError> {
        // At these times, what code reads changes without an event.
        let (desk, ranges) = (&self.desk, self.machine.next_end_of_range(self.desk.now));
        let ticks = ticks.before(desk.market.hours.close.min(desk.windows.next_end()).min(ranges));
        let Some(first) = ticks.events().first() else { return Ok(0) };
        let instrument = &desk.market[first.symbol];
        if instrument.today.is_none() || (instrument.last.is_some() && matches!(first.kind, EventKind::Quote(_))) {
            return Ok(0);
        }
        let mut rest = self.machine.read_ahead(ticks, &desk.reader());
        let count = rest.len();
        #[cfg(test)]
        crate::simulation::note_shortcut("tick in a stretch", count as u64);
        if self.hashes_events {
            self.digest.get_or_insert_default().add_batch(rest, &desk.market);
        }
        while let Some(event) = rest.events().first() {
            let passed = if self.lull.is_on() { self.pass_lull(rest)? } else { 0 };
            if passed == 0 {
                self.briefing_before(event.time);
                self.tick_of_stretch(event)?;
            }
            rest = rest.skip(passed.max(1));
        }
        Ok(count)
    }

    /// Passes ticks as far as the lull lasts, and with them one whose triggers end it. Gives how many.
    fn pass_lull(&mut self, rest: TickBatch) -> Result<usize, SessionError> {
        let unchanged = self.machine.unchanged_ticks();
        let passed = rest.take(self.lull.pass(rest.take(unchanged + 1).before(self.next_briefing())));
        let Some(&last) = passed.times().last() else { return Ok(0) };
        // With no author to read the market, a wake needs only its time.
        let mut quiet = passed.take(unchanged);
        self.lull.evaluations += quiet.len() as u64;
        while let place = quiet.before(self.wakes.next_look).len()
            && let Some(&time) = quiet.times().get(place)
        {
            (self.desk.now, quiet) = (time, quiet.skip(place + 1));
            self.look_at_wakes(true);
        }
        self.desk.now = last;
        self.events += passed.len() as u64;
        self.desk.market.apply_batch(passed, self.machine.reads_the_day());
        if self.machine.pass_ticks(passed.len(), self.desk.market.tick) {
            self.respond(true)?;
        }
        Ok(passed.len())
    }

    pub fn now(&self) -> crate::market::Timestamp {
        self.desk.now
    }
}
