//! Takes a batch of like ticks at once. Its series are worked out together, and the ticks at which every room says that
//! it has nothing to do pass in one step.

use super::{Mode, SessionCore};
use crate::market::{Event, EventKind};
use crate::series::TickBatch;
use crate::session::SessionError;
use crate::venue::PriceBand;

/// How often each shortcut was taken, which no result shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct ShortcutCounts {
    /// Those that the venue did not have to look at.
    pub idle_ticks: u64,
    pub batched_ticks: u64,
}

impl SessionCore {
    /// Whether `run_batch` may ever take a tick.
    pub fn takes_batches(&self) -> bool {
        let is_plain = self.state.takes_shortcuts && self.history.is_none() && self.schedule.is_every_tick();
        self.mode == Mode::Hash || (self.is_trading() && is_plain && self.state.machine.can_read_ahead())
    }

    /// Runs as many of a batch's first ticks as it can at once, and gives how many. If it fails, `now` is the
    /// tick at which it did.
    pub fn run_batch(&mut self, ticks: TickBatch) -> Result<usize, SessionError> {
        if let (Mode::Hash, Some(digest)) = (self.mode, &mut self.digest) {
            let ticks = ticks.before(self.state.market.hours.close);
            digest.add_batch(ticks, &self.state.market);
            return Ok(ticks.len());
        }
        // At these times, what code reads changes without an event.
        let (state, ranges) = (&self.state, self.state.machine.next_end_of_range(self.state.now));
        let ticks = ticks.before(state.market.hours.close.min(state.windows.next_end()).min(ranges));
        let Some(first) = ticks.events().first() else { return Ok(0) };
        let instrument = &state.market[first.symbol];
        if instrument.today.is_none() || (instrument.last.is_some() && matches!(first.kind, EventKind::Quote(_))) {
            return Ok(0);
        }
        let (machine, reader) = self.plans.reader(&mut self.state);
        let mut rest = machine.read_ahead(ticks, &reader);
        let count = rest.len();
        self.events += count as u64;
        self.shortcuts.batched_ticks += count as u64;
        if let Some(digest) = &mut self.digest {
            digest.add_batch(rest, &self.state.market);
        }
        loop {
            rest = rest.skip(self.pass_idle_ticks(rest)?);
            let Some(event) = rest.events().first() else { return Ok(count) };
            self.briefing_before(event.time);
            self.tick_of_batch(event)?;
            rest = rest.skip(1);
        }
    }

    /// Skips the leading ticks at which no room has work, and gives how many.
    #[inline(always)]
    fn pass_idle_ticks(&mut self, ticks: TickBatch) -> Result<usize, SessionError> {
        let Self { state, plans, wakes, .. } = self;
        let until = plans.idle_until(state).min(self.documents.next_due()).min(wakes.next_briefing());
        let Some(first) = ticks.events().first().filter(|first| first.time < until) else { return Ok(0) };
        let (mut ticks, band) =
            (ticks.take(state.machine.unchanged_ticks()).before(until), self.venue.band(first.symbol));
        if band != PriceBand::OPEN {
            ticks = ticks.take(ticks.events().iter().take_while(|event| band.holds(event, &state.market)).count());
        }
        if ticks.len() == 0 {
            return Ok(0);
        }
        let ticks = ticks.take(state.account.pass_prices(first.symbol, ticks, plans.equity_floor(state)));
        let Some(&last) = ticks.times().last() else { return Ok(0) };
        wakes.pass_times(ticks.times(), state);
        state.advance_to(last);
        state.market.apply_batch(ticks, state.machine.reads_the_day());
        state.account.mark_holders(first.symbol, &state.market)?;
        state.machine.pass_ticks(ticks.len(), state.market.tick);
        plans.pass_evaluations(ticks.len());
        Ok(ticks.len())
    }

    /// `tick`, for an event whose series have been read ahead.
    #[inline(always)]
    fn tick_of_batch(&mut self, event: &Event) -> Result<(), SessionError> {
        let events = std::slice::from_ref(event);
        self.state.advance_to(event.time);
        self.state.market.tick += 1;
        let is_venue_busy = self.match_shares(events)?;
        self.state.market.apply(event);
        self.state.machine.show_bars(self.state.market.tick);
        self.after_series(events, is_venue_busy)?;
        self.plans.enforce_limits(&mut self.state, || self.wakes.note_halt())?;
        self.state.machine.show_evaluation();
        self.act(true)
    }
}
