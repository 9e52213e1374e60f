//! Decides when the author is woken. It runs with or without one, so attaching one changes no wake.

mod alarm;
mod documents;
mod limits;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use alarm::Alarm;
pub use documents::{Decision, Documents};
use limits::WakeLimits;

use super::log::{Log, Note, Record};
use super::settings::Settings;
use super::state::State;
use crate::bytecode::{Program, Register, WakeCode, WakeTrigger};
use crate::market::{Duration, Timestamp};
use crate::series::{Market, count_before};

/// Each with the time at which it fell due.
type Names<'a> = smallvec::SmallVec<[(&'a str, Timestamp); 4]>;

const BRIEFING_LEAD: Duration = Duration::minutes(5);

/// Wakes that are due together, and share a frame.
#[derive(Clone, Debug)]
pub struct Woken {
    pub time: Timestamp,
    pub names: Arc<[Arc<str>]>,
    /// The index among the standing document's views of the one that the highest priority delivers.
    pub view: Option<usize>,
    /// When each of the names fell due.
    pub since: Vec<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct Wakes {
    limits: WakeLimits,
    /// Those of the starting document.
    run_limits: WakeLimits,
    /// One for each wake of the standing document.
    alarms: Vec<Alarm>,
    /// Whether there has been a fill since the last look.
    has_fill: bool,
    /// Since when a fill waits for the spacing.
    waiting_fill: Option<Timestamp>,
    /// Whether a stop has begun to fill since the last look, and whether the Session has halted.
    has_stop: bool,
    has_halt: bool,
    /// The frames of authored wakes and fills so far.
    delivered: u32,
    dropped: u64,
    last_authored: Timestamp,
    last_woken: Timestamp,
    last_look: Timestamp,
    /// Before this time, only a fill or a trigger can make anything due.
    next_look: Timestamp,
    has_triggers: bool,
    /// The time at which trading opens that the next briefing is for.
    next_opening: Timestamp,
    /// The same of the last briefing.
    briefed: Timestamp,
    /// Kept only for an author.
    woken: Option<Woken>,
}

/// What of the wakes passes to the next Session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CarriedWakes {
    /// For each wake, when its `inMinutes` falls due. Empty before the first Session.
    due: Vec<Timestamp>,
    last_woken: Option<Timestamp>,
    /// Whether the closing tick had a fill.
    has_fill: bool,
}

impl Woken {
    /// Takes in the wakes of an earlier frame that was never shown.
    pub fn after(&self, earlier: Option<Self>) -> Self {
        let mut all = indexmap::IndexMap::<_, _, foldhash::fast::RandomState>::default();
        for woken in [self].into_iter().chain(&earlier) {
            all.extend(woken.names.iter().cloned().zip(woken.since.iter().copied()));
        }
        let view = self.view.or(earlier.and_then(|earlier| earlier.view));
        Self { time: self.time, names: all.keys().cloned().collect(), view, since: all.into_values().collect() }
    }
}

impl Wakes {
    pub fn new(
        carried: CarriedWakes,
        starting: &Program,
        program: &Program,
        market: &Market,
        settings: &Settings,
    ) -> Self {
        let open = market.hours.open;
        let alarms = program.wakes.iter().enumerate().map(|(index, code)| {
            let mut alarm = Alarm::new(code, open, market);
            if let (WakeTrigger::InMinutes(_), Some(&due)) = (&code.trigger, carried.due.get(index)) {
                alarm.due = due;
            }
            alarm
        });
        let run_limits = WakeLimits::new(starting.document.band.as_ref(), settings.band);
        let later_band = program.document.band.as_ref().filter(|_| !std::ptr::eq(starting, program));
        Self {
            limits: run_limits.under(later_band, settings),
            run_limits,
            alarms: alarms.collect(),
            has_fill: carried.has_fill,
            waiting_fill: None,
            has_stop: false,
            has_halt: false,
            delivered: 0,
            dropped: 0,
            last_authored: Timestamp::EARLIEST,
            last_woken: carried.last_woken.unwrap_or(open),
            last_look: open - Duration::NANOSECOND,
            next_look: Timestamp::EARLIEST,
            has_triggers: program.has_wake_triggers(),
            next_opening: Timestamp::NEVER,
            briefed: Timestamp::EARLIEST,
            woken: None,
        }
    }

    /// Takes up the program that now stands. A wake that is changed keeps what it has spent of its budget.
    pub fn succeed(&mut self, old: &Program, counterparts: &[Option<Register>], authored: Timestamp, state: &State) {
        let new = &state.machine.program;
        let alarms = new.wakes.iter().map(|code| {
            let mut fresh = Alarm::new(code, authored, &state.market);
            let Some(index) = old.wakes.iter().position(|old| old.name == code.name) else { return fresh };
            let is_unchanged = match (&old.wakes[index].trigger, &code.trigger) {
                (WakeTrigger::When(before), WakeTrigger::When(now)) => counterparts[now.index()] == Some(*before),
                (before, now) => before == now,
            };
            fresh.delivered = self.alarms[index].delivered;
            if is_unchanged { self.alarms[index] } else { fresh }
        });
        self.alarms = alarms.collect();
        self.limits = self.run_limits.under(new.document.band.as_ref(), &state.settings);
        (self.has_triggers, self.next_look) = (new.has_wake_triggers(), Timestamp::EARLIEST);
        self.plan_briefing_after(self.briefed.max(state.now), state);
    }

    /// A receipt, if the standing document's `BAND` asks for more than it gets.
    pub fn band_limit(&self, program: &Program) -> Option<Note> {
        let (own, WakeLimits { wakes, backstop, .. }) =
            (WakeLimits::new(Some(program.document.band.as_ref()?), None), self.limits);
        (own.wakes > wakes || own.backstop > backstop).then_some(Note::BandLimited { wakes, backstop })
    }

    pub fn note_fill(&mut self, is_stop: bool) {
        (self.has_fill, self.next_look) = (true, Timestamp::EARLIEST);
        self.has_stop |= is_stop;
    }

    pub fn note_halt(&mut self) {
        (self.has_halt, self.next_look) = (true, Timestamp::EARLIEST);
    }

    /// How many more frames authored wakes and fills may bring this Session.
    pub fn left(&self) -> u32 {
        self.limits.wakes.saturating_sub(self.delivered)
    }

    pub fn spacing(&self) -> Duration {
        self.limits.spacing
    }

    #[inline]
    pub fn take_woken(&mut self) -> Option<Woken> {
        self.woken.take()
    }

    /// Plans the Session's first.
    pub fn plan_briefing(&mut self, state: &State) {
        self.plan_briefing_after(Timestamp::EARLIEST, state);
    }

    fn plan_briefing_after(&mut self, after: Timestamp, state: &State) {
        self.next_opening = state.windows.next_opening(after, &state.market.hours).unwrap_or(Timestamp::NEVER);
    }

    #[inline]
    pub fn next_briefing(&self) -> Timestamp {
        Timestamp(self.next_opening.0 - BRIEFING_LEAD.0)
    }

    /// Delivers the briefings that are due before `time`, and stops at one that an author must answer.
    #[inline]
    pub fn briefing_before(&mut self, time: Timestamp, has_events: bool, state: &mut State) -> Option<Woken> {
        while self.next_briefing() < time && self.woken.is_none() {
            self.brief(has_events, state);
        }
        self.woken.take()
    }

    #[inline(never)]
    fn brief(&mut self, has_events: bool, state: &mut State) {
        let (open, opening) = (state.market.hours.open, self.next_opening);
        // Where days run on, before the open it is still the last Session, whose prices are not all known.
        let earliest = if state.market.calendar.is_continuous() { open } else { Timestamp::EARLIEST };
        let time = (opening - BRIEFING_LEAD).max(earliest).max(if has_events { state.now } else { earliest });
        self.briefed = opening;
        self.plan_briefing_after(opening, state);
        if time > open {
            state.advance_to(time);
        }
        self.wake(time, &[("open", time)], None, &mut state.log);
    }

    /// Authored wakes are looked at only if `is_due`.
    #[inline(always)]
    pub fn deliver(&mut self, is_due: bool, state: &mut State) {
        if state.now >= self.next_look || (is_due && self.has_triggers) {
            self.look(is_due, state);
        }
    }

    /// Passes evaluations that change no trigger. With no author to read the market, a wake needs only its time.
    #[inline(always)]
    pub fn pass_times(&mut self, mut times: &[Timestamp], state: &mut State) {
        while times.last().is_some_and(|last| *last >= self.next_look) {
            let index = count_before(times, self.next_look);
            (state.now, times) = (times[index], &times[index + 1..]);
            self.look(true, state);
        }
    }

    #[inline(never)]
    fn look(&mut self, is_due: bool, state: &mut State) {
        let (now, is_open, is_holding) = (state.now, state.windows.is_open(state.now), state.account.is_holding());
        let (mut names, mut view) = (Names::new(), None);
        let is_heeded = !state.settings.spaces_stops;
        let has_stop = std::mem::take(&mut self.has_stop) && is_heeded;
        let has_halt = std::mem::take(&mut self.has_halt) && is_heeded;
        let is_urgent = (is_due && !self.alarms.is_empty() && self.fire_alarms(is_open, state)) || has_stop || has_halt;
        if (is_due || is_urgent) && std::mem::take(&mut self.has_fill) && (is_open || has_stop) {
            match self.left() {
                0 => self.dropped += 1,
                _ => _ = self.waiting_fill.get_or_insert(now),
            }
        }
        if is_urgent || (is_due && is_open && now >= self.last_authored + self.limits.spacing) {
            if has_halt {
                names.push(("halt", now));
            }
            if has_halt || self.waiting_fill.is_some() || !self.alarms.is_empty() {
                view = self.take_waiting(if is_open { &state.machine.program.wakes } else { &[] }, now, &mut names);
            }
        }
        let end = state.windows.end_of_trading(state.market.hours.close);
        let mut ramp = self.limits.ramp.iter().map(|before| Timestamp(end.0 - before.0));
        let mark = ramp.find(|mark| *mark > self.last_look).unwrap_or(Timestamp::NEVER);
        if is_holding && is_open && mark <= now {
            names.push(("close", now));
        }
        if is_holding && names.is_empty() && now >= self.last_woken + self.limits.backstop {
            names.push(("backstop", now));
        }
        if !names.is_empty() {
            self.wake(now, &names, view, &mut state.log);
        }

        let mark = if mark > now { mark } else { ramp.find(|mark| *mark > now).unwrap_or(Timestamp::NEVER) };
        let mut next = mark.min(state.windows.next_end());
        let (spaced, backstop) = (self.last_authored + self.limits.spacing, self.last_woken + self.limits.backstop);
        for alarm in &self.alarms {
            next = next.min(if alarm.waiting.is_some() { spaced } else { alarm.due });
        }
        for (applies, time) in [(self.has_fill, now), (self.waiting_fill.is_some(), spaced), (is_holding, backstop)] {
            next = if applies { next.min(time) } else { next };
        }
        (self.last_look, self.next_look) = (now, next);
    }

    /// Gives whether an urgent one is now due.
    #[inline(never)]
    fn fire_alarms(&mut self, is_open: bool, state: &State) -> bool {
        let (has_room, mut is_urgent) = (self.left() > 0, false);
        for (alarm, code) in self.alarms.iter_mut().zip(&state.machine.program.wakes) {
            match alarm.fires(code, is_open, state.now, &state.machine, &state.market) {
                true if has_room && code.budget.is_none_or(|budget| alarm.delivered < budget) => {
                    alarm.waiting.get_or_insert(state.now);
                    is_urgent |= code.is_urgent;
                }
                true => (self.dropped, alarm.due) = (self.dropped + 1, code.due_after_firing(alarm.due)),
                false => {}
            }
        }
        is_urgent
    }

    /// Adds the names of the wakes that wait, highest priority first, and gives their view.
    fn take_waiting<'a>(&mut self, codes: &'a [WakeCode], now: Timestamp, names: &mut Names<'a>) -> Option<usize> {
        let mut waiting = Vec::new();
        for (alarm, code) in self.alarms.iter_mut().zip(codes) {
            if let Some(since) = alarm.waiting.take() {
                (alarm.delivered, alarm.due) = (alarm.delivered + 1, code.due_after_firing(alarm.due));
                waiting.push((code, since));
            }
        }
        waiting.sort_by_key(|(code, _)| std::cmp::Reverse(code.priority));
        waiting.iter().for_each(|(code, since)| names.push((&code.name, *since)));
        if let Some(since) = self.waiting_fill.take() {
            names.push(("fill", since));
        }
        // An author may have lowered the count since they fired.
        if self.left() == 0 {
            self.dropped += names.len() as u64;
            names.clear();
        } else if !names.is_empty() {
            (self.delivered, self.last_authored) = (self.delivered + 1, now);
        }
        waiting.iter().find_map(|(code, _)| code.view)
    }

    #[inline(never)]
    fn wake(&mut self, time: Timestamp, wakes: &[(&str, Timestamp)], view: Option<usize>, log: &mut Log) {
        let (names, since) = (wakes.iter().map(|(name, _)| *name), wakes.iter().map(|(_, since)| *since));
        if log.inbox().is_some() {
            let names = names.clone().map(Arc::from).collect();
            self.woken = Some(Woken { time, names, view, since: since.collect() });
        }
        let names = if let [(only, _)] = wakes { *only } else { &Vec::from_iter(names).join("\n") };
        log.write(Record::Wake { time, names });
        (self.last_woken, self.next_look) = (time, Timestamp::EARLIEST);
    }

    /// Counts the wakes that were dropped or are still waiting, and gives what is carried.
    pub fn close(&mut self, has_traded: bool, state: &mut State) -> CarriedWakes {
        if !has_traded {
            return CarriedWakes::default();
        }
        let (mut due, mut count) = (Vec::new(), self.dropped + u64::from(self.waiting_fill.is_some()));
        for (alarm, code) in self.alarms.iter().zip(&state.machine.program.wakes) {
            let is_carried = matches!(code.trigger, WakeTrigger::InMinutes(_));
            due.push(if is_carried { alarm.due } else { Timestamp::NEVER });
            count += u64::from(alarm.waiting.is_some() && !is_carried);
        }
        if count > 0 {
            let note = Note::WakeDropped { wakes: self.limits.wakes, spacing: self.limits.spacing };
            state.log.write(Record::Receipt { time: state.now, count, note });
        }
        CarriedWakes { due, last_woken: Some(self.last_woken), has_fill: self.has_fill }
    }
}

impl CarriedWakes {
    /// The wakes that fall due in a later Session, and when.
    pub fn due<'a>(&self, program: &'a Program) -> Vec<(&'a str, Timestamp)> {
        let wakes = program.wakes.iter().zip(&self.due).filter(|(_, due)| **due != Timestamp::NEVER);
        wakes.map(|(wake, due)| (&*wake.name, *due)).collect()
    }
}
