//! One tick: orders are matched, series updated, deadlines passed and triggers acted on.

use super::SessionError;
use super::carry::OwedEvaluation;
use super::chance::Pass;
use super::core::{Mode, SessionCore};
use super::plan::Plan;
use crate::market::{Duration, Event, EventKind, Timestamp};

impl SessionCore {
    /// Takes all the events of one time, ordered by symbol and then as bars, a quote and trades.
    /// `count` includes the quotes that a later one of the tick replaced.
    #[inline(always)]
    pub fn tick(&mut self, time: Timestamp, events: &[Event], count: usize) -> Result<(), SessionError> {
        self.desk.now = time;
        self.desk.market.tick += 1;
        if !self.is_trading() {
            self.observe(events);
            return Ok(());
        }
        self.events += count as u64;
        if self.hashes_events {
            let digest = self.digest.get_or_insert_default();
            events.iter().for_each(|event| digest.add(event, &self.desk.market));
        }

        let mut is_lull = time < self.wakes.next_look && (self.lull.lets_pass(time, events) || self.pass_peaks(events));
        if !is_lull {
            self.meet(events)?;
        }
        self.update_series(events);
        if is_lull && self.lull.marks_itself {
            is_lull = self.lull.mark(events, &self.desk.market);
        } else if is_lull {
            self.equity.mark(&self.desk)?;
        }
        if !is_lull && !self.take_stock(events, count)? {
            return Ok(());
        }
        let is_due = self.cadence.is_due(time, events, &self.desk.market);
        let has_changed = is_due && self.machine.evaluate(&self.desk.reader());
        if is_lull && !has_changed {
            self.lull.evaluations += u64::from(is_due);
            return Ok(());
        }
        self.respond(is_due)
    }

    /// The same for a tick whose series have been read ahead, and which no lull has passed.
    pub(super) fn tick_of_stretch(&mut self, event: &Event) -> Result<(), SessionError> {
        let events = std::slice::from_ref(event);
        self.desk.now = event.time;
        self.desk.market.tick += 1;
        self.events += 1;
        self.meet(events)?;
        self.desk.market.apply(event);
        self.machine.show_bars(self.desk.market.tick);
        self.take_stock(events, 1)?;
        self.machine.show_evaluation();
        self.respond(true)
    }

    /// Matches the orders of shares and coins.
    #[inline(never)]
    fn meet(&mut self, events: &[Event]) -> Result<(), SessionError> {
        self.end_lull();
        self.advance_to(self.desk.now);
        if self.desk.now >= self.next_deadline {
            self.prepare_flatten()?;
        }
        for pass in [Pass::BarOpens, Pass::Rest] {
            if self.desk.plans.iter().any(Plan::has_orders) {
                self.match_orders(events, pass)?;
            }
        }
        Ok(())
    }

    /// All between the series and the triggers. Gives whether those are this Session's to evaluate.
    #[inline(never)]
    fn take_stock(&mut self, events: &[Event], count: usize) -> Result<bool, SessionError> {
        self.end_lull();
        if self.trades_options {
            self.match_orders(events, Pass::Options)?;
        }
        if !self.pending.is_empty() {
            self.apply_pending()?;
        }
        self.pass_deadlines()?;
        self.equity.note_gaps(events, &self.desk)?;
        self.equity.mark(&self.desk)?;
        let is_daily_bar = |event: &Event| matches!(event.kind, EventKind::Bar(bar) if bar.is_daily());
        // A coin's daily bar may end at any hour, and an order sent then would lapse before the next one.
        if self.desk.now < self.desk.market.hours.close && (events.is_empty() || !events.iter().all(is_daily_bar)) {
            self.enforce_limits()?;
            return Ok(true);
        }
        let is_daily = self.events == count as u64 && events.iter().any(is_daily_bar);
        let is_due = self.cadence.is_due(self.desk.now, events, &self.desk.market);
        self.owed_evaluation = OwedEvaluation::ClosingTick { is_due, is_daily };
        self.watch_option_stops()?;
        Ok(false)
    }

    #[inline(never)]
    pub(super) fn respond(&mut self, is_due: bool) -> Result<(), SessionError> {
        self.end_lull();
        self.act(is_due)?;
        self.begin_lull();
        Ok(())
    }

    #[inline(never)]
    fn observe(&mut self, events: &[Event]) {
        self.update_series(events);
        if self.mode == Mode::Observe {
            self.machine.evaluate(&self.desk.reader());
        }
    }

    /// A tape's bar belongs to the time before its tick, and a quote or trade to the time after.
    #[inline(always)]
    fn update_series(&mut self, events: &[Event]) {
        let now = self.desk.now;
        if let [event] = events
            && now < self.desk.market.hours.close
        {
            let is_bar = matches!(event.kind, EventKind::Bar(_));
            self.machine.complete_bars(now - Duration(is_bar.into()), &self.desk.reader());
            self.apply(event);
        } else {
            self.apply_all(events);
        }
        self.machine.complete_bars(now, &self.desk.reader());
        self.machine.sample(&self.desk.reader());
    }

    #[inline(never)]
    fn apply_all(&mut self, events: &[Event]) {
        let now = self.desk.now;
        let is_bar = |event: &&Event| matches!(event.kind, EventKind::Bar(_));
        self.machine.complete_bars(now - Duration::NANOSECOND, &self.desk.reader());
        events.iter().filter(is_bar).for_each(|event| self.apply(event));
        if now < self.desk.market.hours.close {
            self.machine.complete_bars(now, &self.desk.reader());
        }
        events.iter().filter(|event| !is_bar(event)).for_each(|event| self.apply(event));
    }

    #[inline(always)]
    fn apply(&mut self, event: &Event) {
        if let Some(print) = self.desk.market.apply(event) {
            self.machine.print(event.symbol, &print, &self.desk.reader());
            if let Some(history) = &mut self.history {
                history.add(event, &print, &self.desk.market);
            }
        } else if let EventKind::Regime(tag) = event.kind {
            self.tape_tags.retain(|(regime, _)| *regime != event.symbol);
            self.tape_tags.push((event.symbol, tag));
        }
    }
}
