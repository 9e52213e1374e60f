//! `SessionCore`: the order of a Session's phases. What each does is its room's affair.

mod chart;
mod client;
mod close;
mod idle;
mod live;
mod open;
mod revision;
mod situation;
mod warming;

use std::sync::Arc;

pub use close::SUSPECT_GAP;
pub use idle::ShortcutCounts;
pub use open::Opening;
pub use situation::Situation;

use super::SessionError;
use super::log::{EventDigest, Fill, OwedEvaluation};
use super::plans::{Plans, Subject};
use super::schedule::Schedule;
use super::state::State;
use super::wakes::{Documents, Wakes, Woken};
use crate::bytecode::{Program, Routine};
use crate::market::{Duration, EVENTS_AHEAD, Event, EventKind, Timestamp};
use crate::series::{History, Market, Value};
use crate::venue::{Destination, Stage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// `is_read` if someone takes the Bus's lines.
    Trade { is_read: bool },
    /// Only hashes the events that a Session that trades would take.
    Hash,
    /// Only updates the series.
    WarmUp,
    /// Evaluates each tick in its own Session, closing ticks too, and sends no orders.
    Observe,
}

pub struct SessionCore {
    mode: Mode,
    ordinal: u32,
    state: State,
    plans: Plans,
    venue: Destination,
    wakes: Wakes,
    documents: Documents,
    schedule: Schedule,
    /// The last Session's until `start`, and then this one's.
    owed_evaluation: OwedEvaluation,
    last_close: Timestamp,
    events: u64,
    /// Empty if another run of the tape hashes its events.
    digest: Option<Box<EventDigest>>,
    /// Kept only for an author.
    history: Option<History>,
    shortcuts: ShortcutCounts,
}

impl SessionCore {
    /// Takes all the events of one time, ordered by symbol and then as bars, a quote and trades.
    /// `count` includes the quotes that a later one of the tick replaced. The ticks of a batch go through
    /// `idle.rs` instead, which must keep this order of phases.
    #[inline(always)]
    pub fn tick(&mut self, time: Timestamp, events: &[Event], count: usize) -> Result<(), SessionError> {
        self.state.advance_to(time);
        self.state.market.tick += 1;
        self.events += count as u64;
        if let Some(digest) = &mut self.digest {
            digest.add_all(events, &self.state.market);
        }
        if !self.is_trading() {
            if self.mode != Mode::Hash {
                self.observe(events, count);
            }
            return Ok(());
        }
        let is_venue_busy = self.match_shares(events)?;
        self.update_series(events);
        self.after_series(events, is_venue_busy)?;
        // Triggers are worked out at every tick, unless there is a `barsInterval`.
        let is_due = self.schedule.is_due(time, events, &self.state.market);
        if self.ends_the_day(events) {
            self.owe_evaluation(events, count, is_due);
            // Daily bars have no other tick at which several symbols' loss could be seen.
            if are_daily_bars(events) {
                self.plans.enforce_day_loss(&mut self.state, || self.wakes.note_halt())?;
            }
            self.plans.watch_option_stops(&mut self.state)?;
            return self.send_commands();
        }
        self.plans.enforce_limits(&mut self.state, || self.wakes.note_halt())?;
        if is_due {
            self.evaluate();
        }
        self.act(is_due)
    }

    /// Gives whether the tick concerns the venue.
    #[inline(always)]
    fn match_shares(&mut self, events: &[Event]) -> Result<bool, SessionError> {
        self.plans.prepare_flatten(&mut self.state)?;
        if self.plans.limit_to_watch().is_some() && events.iter().any(|event| is_bar(&event)) {
            self.watch_bars(events)?;
        }
        if !self.state.orders.has_commands() && self.venue.is_idle(events, &self.state.market) {
            self.shortcuts.idle_ticks += 1;
            return Ok(false);
        }
        self.let_venue_work(Stage::BeforeSeries, events)?;
        Ok(true)
    }

    /// The day's loss may reach its limit at a bar's open, or after the fills there.
    #[inline(never)]
    fn watch_bars(&mut self, events: &[Event]) -> Result<(), SessionError> {
        self.plans.halt_within_bar(events, true, &mut self.state)?;
        if self.state.orders.has_commands() || !self.venue.is_idle(events, &self.state.market) {
            self.let_venue_work(Stage::BarOpens, events)?;
        }
        self.plans.halt_within_bar(events, false, &mut self.state)?;
        if self.plans.is_halted() {
            self.wakes.note_halt();
        }
        Ok(())
    }

    /// A tape's bar belongs to the time before its tick, and a quote or trade to the time after.
    #[inline(always)]
    fn update_series(&mut self, events: &[Event]) {
        let now = self.state.now;
        if let [event] = events
            && now < self.state.market.hours.close
        {
            self.complete_bars(now - Duration(is_bar(&event).into()));
            self.apply(event);
        } else {
            self.apply_all(events);
        }
        let (machine, reader) = self.plans.reader(&mut self.state);
        machine.complete_bars(now, &reader);
        machine.sample(&reader);
    }

    /// Matches options, takes up what has fallen due, and marks the account.
    #[inline(always)]
    fn after_series(&mut self, events: &[Event], is_venue_busy: bool) -> Result<(), SessionError> {
        if is_venue_busy && self.plans.trades_options() {
            self.let_venue_work(Stage::AfterSeries, events)?;
        }
        if self.documents.next_due() <= self.state.now {
            self.apply_answers()?;
        }
        self.plans.pass_deadlines(&mut self.state)?;
        Ok(self.state.account.mark(events, &self.state.market)?)
    }

    /// Such a tick is evaluated at the next open. A coin's daily bar may end at any hour, and an order sent then would
    /// lapse before the next one.
    #[inline(always)]
    fn ends_the_day(&self, events: &[Event]) -> bool {
        self.state.now >= self.state.market.hours.close || are_daily_bars(events)
    }

    #[inline(always)]
    fn evaluate(&mut self) {
        if !self.state.takes_shortcuts {
            self.state.machine.mark_dirty();
        }
        self.plans.evaluate(&mut self.state);
    }

    #[inline(always)]
    fn act(&mut self, is_due: bool) -> Result<(), SessionError> {
        self.plans.take_turns(is_due, &mut self.state)?;
        self.wakes.deliver(is_due, &mut self.state);
        self.send_commands()
    }

    fn owe_evaluation(&mut self, events: &[Event], count: usize, is_due: bool) {
        let is_daily = self.events == count as u64 && events.iter().any(is_daily_bar);
        self.owed_evaluation = OwedEvaluation::ClosingTick { is_due, is_daily };
    }

    /// Evaluates as a Session that trades does, so that the first one to trade loses no signal.
    #[inline(never)]
    fn observe(&mut self, events: &[Event], count: usize) {
        self.update_series(events);
        let market = &mut self.state.market;
        let is_due = self.mode == Mode::Observe || self.schedule.is_due(self.state.now, events, market);
        if self.mode == Mode::Observe && are_daily_bars(events) {
            market.order_date = market.calendar.session_after(&market.hours).unwrap_or(market.hours).date;
        }
        if self.mode == Mode::WarmUp && self.ends_the_day(events) {
            self.owe_evaluation(events, count, is_due);
        } else if is_due {
            self.evaluate();
        }
    }

    #[inline(always)]
    fn complete_bars(&mut self, time: Timestamp) {
        let (machine, reader) = self.plans.reader(&mut self.state);
        machine.complete_bars(time, &reader);
    }

    #[inline(never)]
    fn apply_all(&mut self, events: &[Event]) {
        let now = self.state.now;
        self.complete_bars(now - Duration::NANOSECOND);
        // A row's values are known with its bar.
        if self.state.machine.program.has_inputs {
            self.take_inputs(events);
        }
        let mut bars = 0;
        for (index, event) in events.iter().enumerate().filter(|(_, event)| is_bar(event)) {
            if let Some(later) = events.get(index + EVENTS_AHEAD) {
                self.state.market[later.symbol].prefetch();
                self.state.machine.prefetch_feeds(later.symbol);
            }
            self.apply(event);
            bars += 1;
        }
        if now < self.state.market.hours.close {
            self.complete_bars(now);
        }
        if bars < events.len() {
            events.iter().filter(|event| !is_bar(event)).for_each(|event| self.apply(event));
        }
    }

    #[inline(always)]
    fn apply(&mut self, event: &Event) {
        if let Some(print) = self.state.market.apply(event) {
            let (machine, reader) = self.plans.reader(&mut self.state);
            machine.print(event.symbol, &print, &reader);
            if let Some(history) = &mut self.history {
                history.add(event, print, &self.state.market);
            }
        } else if let EventKind::Regime(tag) = event.kind {
            self.plans.set_tape_tag(event.symbol, tag);
        } else if event.is_input() {
            self.take_inputs(std::slice::from_ref(event));
        } else {
            self.state.machine.mark_symbol(event.symbol);
        }
    }

    #[inline(never)]
    fn take_inputs(&mut self, events: &[Event]) {
        for event in events {
            if let EventKind::Input(Some(value)) = event.kind {
                self.state.market.inputs.insert(event.symbol, value);
                self.state.machine.mark_symbol(event.symbol);
            }
        }
    }

    /// Delivers the briefings that are due before `time`, and stops at one that an author must answer.
    #[inline]
    pub fn briefing_before(&mut self, time: Timestamp) -> Option<Woken> {
        self.wakes.briefing_before(time, self.events > 0, &mut self.state)
    }

    /// The wakes that the last evaluation delivered.
    #[inline]
    pub fn take_wake(&mut self) -> Option<Woken> {
        self.wakes.take_woken()
    }

    pub fn is_trading(&self) -> bool {
        matches!(self.mode, Mode::Trade { .. })
    }

    pub fn now(&self) -> Timestamp {
        self.state.now
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.state.machine.program
    }

    pub fn fills(&self) -> &[Fill] {
        self.state.log.fills()
    }

    pub fn market(&mut self) -> &mut Market {
        &mut self.state.market
    }

    pub fn event_count(&self) -> u64 {
        self.events
    }

    /// The digest that the Session would settle with if these events were its last.
    pub fn digest_with(&self, events: &[Event]) -> String {
        let mut digest = self.digest.clone().unwrap_or_default();
        digest.add_all(events, &self.state.market);
        digest.finish()
    }

    /// The Bus's lines since the last call.
    pub fn take_lines(&mut self) -> Vec<u8> {
        self.state.log.take_lines()
    }

    pub fn show(&mut self, routine: &Routine) -> Value {
        self.plans.read(routine, Subject::Nothing, &mut self.state)
    }
}

fn is_bar(event: &&Event) -> bool {
    matches!(event.kind, EventKind::Bar(_))
}

fn is_daily_bar(event: &Event) -> bool {
    matches!(event.kind, EventKind::Bar(bar) if bar.is_daily())
}

#[inline(always)]
fn are_daily_bars(events: &[Event]) -> bool {
    events.iter().all(|event| is_daily_bar(event) || event.is_input()) && events.iter().any(is_daily_bar)
}
