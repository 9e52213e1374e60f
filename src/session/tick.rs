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
    pub fn tick(&mut self, time: Timestamp, events: &[Event], count: usize) -> Result<(), SessionError> {
        self.advance_to(time);
        self.desk.market.tick += 1;
        if !self.is_trading() {
            self.observe(events);
            return Ok(());
        }
        self.events += count as u64;
        if self.known_digest.is_none() {
            events.iter().for_each(|event| self.digest.add(event, &self.desk.market));
        }

        if time >= self.next_deadline {
            self.prepare_flatten()?;
        }
        if self.desk.plans.iter().any(Plan::has_orders) {
            self.match_orders(events, Pass::BarOpens)?;
            self.match_orders(events, Pass::Rest)?;
        }
        self.update_series(events);
        if self.trades_options {
            self.match_orders(events, Pass::Options)?;
        }
        if !self.pending.is_empty() {
            self.apply_pending()?;
        }
        self.pass_deadlines()?;
        self.equity.note_gaps(events, &self.desk)?;
        self.equity.mark(&self.desk)?;

        let is_due = self.cadence.is_due(time, events, &self.desk.market);
        if time < self.desk.market.hours.close {
            return Ok(self.act(is_due)?);
        }
        let is_daily_bar = |event: &Event| matches!(event.kind, EventKind::Bar(bar) if bar.daily);
        let is_daily = self.events == count as u64 && events.iter().any(is_daily_bar);
        self.owed_evaluation = OwedEvaluation::ClosingTick { is_due, is_daily };
        Ok(self.watch_option_stops()?)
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
