//! Places the events that lie at an edge of a Session, or outside one.

use super::{Instance, Stage};
use crate::instance::{RunError, coarseness};
use crate::market::{Action, Bar, Date, Event, EventKind, Placing, SessionHours, SymbolId, Timestamp};

impl Instance {
    #[inline(never)]
    pub(super) fn sort_out_tick(&mut self) -> Result<(), RunError> {
        let mut events = std::mem::take(&mut self.tick);
        if events.is_empty() {
            return Ok(());
        }
        // Where days run on, the bars of a tick end one day, and its quotes and trades begin the next.
        if self.calendar.is_continuous() {
            events.sort_by_key(|event| !matches!(event.kind, EventKind::Bar(_) | EventKind::Input(_)));
        }
        let mut rolls = Vec::new();
        if events.iter().any(is_action) {
            for Event { time, symbol, kind } in events.extract_if(.., |event| is_action(event)) {
                match kind {
                    EventKind::Action(roll @ Action::Roll(_)) => rolls.push((time, symbol, roll)),
                    EventKind::Action(action) => self.take_action(time, symbol, action)?,
                    _ => {}
                }
            }
        }
        let mut kept = 0;
        for index in 0..events.len() {
            // Once its first has opened their Session, a day's other bars need no second look.
            if index == 1 && self.are_closing_bars(&events) && self.closing_tick[..] == events[..1] {
                std::mem::swap(&mut events, &mut self.closing_tick);
                break;
            }
            match self.admit(events[index])? {
                Some(event) if self.hours.is_some_and(|hours| event.time == hours.close) => {
                    self.closing_tick.push(event)
                }
                Some(event) => (events[kept], kept) = (event, kept + 1),
                None => {}
            }
        }
        events.truncate(kept);
        // A daily bar has only now opened the Session that its roll ends. One whose Session is not wanted does nothing.
        for (time, symbol, roll) in rolls {
            let is_due = self.hours.is_some_and(|hours| (hours.close..=hours.close + self.overhang).contains(&time));
            self.rolls.extend(is_due.then_some((symbol, roll)));
        }
        self.tick = events;
        self.run_tick()
    }

    fn are_closing_bars(&self, events: &[Event]) -> bool {
        let Some(hours) = self.hours else { return false };
        events.iter().all(|event| match &event.kind {
            EventKind::Bar(bar) if event.time == hours.close => {
                bar.start >= hours.open && self.tested.contains(event.symbol, bar.interval.length())
            }
            _ => false,
        })
    }

    /// One that comes after its Session has opened takes effect at once, unless its symbol has traded there.
    fn take_action(&mut self, time: Timestamp, symbol: SymbolId, action: Action) -> Result<(), RunError> {
        match &mut self.stage {
            Stage::Open(core) if self.hours.is_some_and(|hours| time < hours.close) => {
                if !core.takes_action_on(symbol) {
                    let (symbol, kind) = (core.market().name(symbol), action.name());
                    return Err(RunError(format!(
                        "at {time}: {symbol}'s {kind} comes after its first price of the day; send it before"
                    )));
                }
                if let Some(trace) = self.trace.as_mut().filter(|_| core.is_trading()) {
                    trace.note_action(core.market().name(symbol), action);
                }
                core.take_action(symbol, action).map_err(|error| RunError::at(time, error))
            }
            _ => {
                self.actions.push((time, symbol, action));
                Ok(())
            }
        }
    }

    /// Gives an event as its Session takes it, once that Session is open; or drops it.
    fn admit(&mut self, mut event: Event) -> Result<Option<Event>, RunError> {
        if event.is_input() {
            let is_open = matches!(self.stage, Stage::Open(_));
            let has_come = self.hours.is_some_and(|hours| event.time <= hours.close);
            // A resumed run may be given again what it has had.
            let waiting = self.inputs.iter().rev().skip_while(|other| other.time > event.time);
            if !has_come && !waiting.take_while(|other| other.time == event.time).any(|other| *other == event) {
                self.inputs.push(event);
            }
            return Ok((is_open && has_come).then_some(event));
        }
        let Some(hours) = self.session_of(&event) else { return Ok(None) };
        if matches!(event.kind, EventKind::Quote(quote) if quote.is_crossed()) {
            self.tally(hours.date, "crossed_quote", || {
                format!("quotes with the bid above the ask were dropped, the first at {}", event.time)
            });
            return Ok(None);
        }
        if self.hours != Some(hours) {
            if event.kind == EventKind::Clock {
                return Ok(None);
            }
            self.open_session(hours)?;
        }
        if self.lunch.is_some_and(|lunch| is_within(&event, lunch)) {
            self.skip(hours.date, &event);
            return Ok(None);
        }
        if let EventKind::Bar(bar) = &mut event.kind {
            let length = bar.interval.length();
            let has_bell = !self.calendar.is_continuous();
            if has_bell && !bar.is_daily() && !(hours.close - event.time).is_multiple_of(length) {
                self.overhang = self.overhang.max(length);
            }
            if self.tested.insert(event.symbol, length) && self.is_traded(hours.date) {
                self.check_coarseness(event.symbol, bar, event.time)?;
            }
            if has_bell && bar.start < hours.open {
                *bar = bar.only_close(event.time.min(hours.close));
                self.tally(hours.date, "straddles_open", || {
                    format!("of bars that start before the open, only the close was used, the first at {}", event.time)
                });
            }
            (bar.start, event.time) = (bar.start.max(hours.open), event.time.min(hours.close));
        }
        Ok(Some(event))
    }

    /// A tape that is too coarse for an author's document stands the run down, and does not end it.
    fn check_coarseness(&mut self, symbol: SymbolId, bar: &Bar, end: Timestamp) -> Result<(), RunError> {
        let Stage::Open(core) = &mut self.stage else { return Ok(()) };
        match coarseness::check(&core.program().clone(), core.market(), symbol, bar, end) {
            Err(_) if core.is_revised() && core.is_stood_down() => {}
            Err(why) if core.is_revised() => core.stand_down(why),
            checked => checked.map_err(RunError)?,
        }
        Ok(())
    }

    /// The session that holds an event, unless it is outside all that are wanted.
    fn session_of(&mut self, event: &Event) -> Option<SessionHours> {
        let holds = |hours: &SessionHours| self.calendar.placing(event, hours) != Placing::After;
        let hours =
            self.hours.filter(holds).or(self.next_hours.filter(holds)).or_else(|| self.calendar.session_from(event))?;
        if Some(hours) != self.hours {
            self.next_hours = Some(hours);
        }
        let has_closed = !matches!(self.stage, Stage::Open(_)) && self.hours == Some(hours);
        if has_closed || self.calendar.placing(event, &hours) == Placing::Before {
            let is_of_the_morning = !has_closed && self.morning.see(event, &hours, self.calendar);
            if !(is_of_the_morning && self.reads_pre_market) {
                let nearer = self.hours.filter(|open| event.time - open.close < hours.open - event.time);
                // An event from after `--to` does not count, even if the nearer Session is the last one traded.
                let is_wanted = |to| hours.date <= to || self.calendar.zone().date(event.time) <= to;
                if self.period.to.is_none_or(is_wanted) {
                    self.skip(nearer.unwrap_or(hours).date, event);
                }
            }
            return None;
        }
        Some(hours).filter(|hours| self.period.to.is_none_or(|to| hours.last_day(self.calendar) <= to))
    }

    fn skip(&mut self, day: Date, event: &Event) {
        if event.kind != EventKind::Clock {
            self.tally(day, "outside_session", || {
                format!("events outside market hours were skipped, the first at {}", event.time)
            });
        }
    }
}

/// Whether it has a price, and none from either end of a break.
fn is_within(event: &Event, (from, to): (Timestamp, Timestamp)) -> bool {
    match &event.kind {
        EventKind::Bar(bar) => from <= bar.start && from < event.time && event.time <= to,
        _ => event.has_prices() && from < event.time && event.time < to,
    }
}

fn is_action(event: &Event) -> bool {
    matches!(event.kind, EventKind::Action(_))
}
