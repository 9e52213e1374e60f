//! Takes a batch of like ticks at once. Its series are worked out together, and the ticks at which every room says that
//! it has nothing to do pass in one step.

use super::{Mode, SessionCore};
use crate::market::EventKind;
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
        let Some(first) = ticks.first() else { return Ok(0) };
        let instrument = &state.market[first.symbol];
        if instrument.today.is_none() || (instrument.last.is_some() && matches!(first.kind, EventKind::Quote(_))) {
            return Ok(0);
        }
        let (machine, reader) = self.plans.reader(&mut self.state);
        let mut fetched = ticks.prefetch_bars(0);
        let mut rest = machine.read_ahead(ticks, &reader);
        let count = rest.len();
        self.events += count as u64;
        self.shortcuts.batched_ticks += count as u64;
        if let Some(digest) = &mut self.digest {
            digest.add_batch(rest, &self.state.market);
        }
        while let Some(&time) = rest.times().first() {
            fetched = rest.prefetch_bars(fetched);
            let band = self.venue.band(rest.symbol);
            let passed = if band == PriceBand::CLOSED { 0 } else { self.pass_idle_ticks(rest, band)? };
            if passed == 0 {
                self.briefing_before(time);
                self.tick_of_batch(rest.take(1))?;
            }
            rest = rest.skip(passed.max(1));
        }
        Ok(count)
    }

    /// Takes the leading ticks at which no room has work before the triggers are read, as far as the first that changes
    /// one. Gives how many.
    #[inline(always)]
    fn pass_idle_ticks(&mut self, ticks: TickBatch, band: PriceBand) -> Result<usize, SessionError> {
        let Self { state, plans, wakes, .. } = self;
        let until = plans.idle_until(state).min(self.documents.next_due()).min(wakes.next_briefing());
        let unchanged = state.machine.unchanged_ticks();
        let mut ticks = ticks.take(unchanged + 1).before(until);
        if band != PriceBand::OPEN {
            ticks = ticks.take(band.count_held(ticks, &state.market));
        }
        if ticks.len() == 0 {
            return Ok(0);
        }
        let ticks = ticks.take(state.account.pass_prices(ticks.symbol, ticks, plans.equity_floor(state)));
        let (Some(&last), quiet) = (ticks.times().last(), ticks.take(unchanged)) else { return Ok(0) };
        wakes.pass_times(quiet.times(), state);
        state.advance_to(last);
        state.market.tick += ticks.len() as u64;
        state.market.apply_batch(ticks, state.machine.reads_the_day());
        state.account.mark_holders(ticks.symbol, &state.market)?;
        state.machine.pass_to(ticks.len() - 1, state.market.tick);
        plans.pass_evaluations(quiet.len());
        if quiet.len() < ticks.len() {
            self.act_on_row()?;
        } else {
            state.machine.pass_evaluation();
        }
        Ok(ticks.len())
    }

    /// `tick`, for an event whose series have been read ahead.
    #[inline(always)]
    fn tick_of_batch(&mut self, tick: TickBatch) -> Result<(), SessionError> {
        let Some(event) = tick.first() else { return Ok(()) };
        let events = std::slice::from_ref(&event);
        self.state.advance_to(event.time);
        self.state.market.tick += 1;
        let is_venue_busy = self.match_shares(events)?;
        self.state.market.apply_batch(tick, self.state.machine.reads_the_day());
        self.state.machine.show_bars(self.state.market.tick);
        self.after_series(events, is_venue_busy)?;
        self.plans.enforce_limits(&mut self.state, || self.wakes.note_halt())?;
        self.act_on_row()
    }

    #[inline(never)]
    fn act_on_row(&mut self) -> Result<(), SessionError> {
        self.state.machine.show_evaluation();
        self.act(true)
    }
}
