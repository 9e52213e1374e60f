//! Decides when the author is woken. It runs with or without one, so attaching one changes no wake.

use std::sync::Arc;

use super::blotter::Wake;
use super::bus::Record;
use super::core::SessionCore;
use super::pace::Pace;
use crate::bytecode::{Program, WakeCode, WakeTrigger};
use crate::market::{Calendar, Duration, Timestamp};
use crate::series::Market;

type Names<'a> = smallvec::SmallVec<[&'a str; 4]>;

const BRIEFING_LEAD: Duration = Duration::minutes(5);

/// Wakes that are due together, and share a frame.
#[derive(Clone, Debug)]
pub struct Woken {
    pub time: Timestamp,
    pub names: Arc<[Arc<str>]>,
    /// The place among the standing document's views of the one that the highest priority delivers.
    pub view: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Wakes {
    pub pace: Pace,
    /// One for each wake of the standing document.
    pub alarms: Vec<Alarm>,
    /// Whether there has been a fill since the last look.
    pub has_fill: bool,
    fill_is_waiting: bool,
    /// The frames of authored wakes and fills so far.
    delivered: u32,
    dropped: u64,
    last_authored: Timestamp,
    pub last_woken: Timestamp,
    last_look: Timestamp,
    /// Before this time, only a fill or a trigger can make anything due.
    pub next_look: Timestamp,
    pub has_triggers: bool,
    /// The time at which trading opens that the next briefing is for.
    pub next_opening: Timestamp,
    /// The same of the last briefing.
    pub briefed: Timestamp,
    /// Kept only for an author.
    pub woken: Option<Woken>,
}

#[derive(Clone, Copy, Debug)]
pub struct Alarm {
    pub due: Timestamp,
    pub was_true: bool,
    /// Whether it has fired, and waits for the spacing.
    is_waiting: bool,
    delivered: u32,
}

/// What of the wakes passes to the next Session.
#[derive(Clone, Debug, Default)]
pub struct CarriedWakes {
    /// For each wake, when its `inMinutes` falls due. Empty before the first Session.
    pub due: Vec<Timestamp>,
    pub last_woken: Option<Timestamp>,
    /// Whether the closing tick had a fill.
    pub has_fill: bool,
}

impl Alarm {
    /// A wake that is authored, or armed for a new Session, at `now`.
    pub fn new(code: &WakeCode, now: Timestamp, market: &Market) -> Self {
        let due = match &code.trigger {
            WakeTrigger::When(_) => Timestamp::NEVER,
            WakeTrigger::InMinutes(length) => now + *length,
            WakeTrigger::Every(period) => next_multiple(market.hours.open, *period, now),
            WakeTrigger::AtClock(clock) => {
                let time = market.calendar.instant(&market.hours, clock.time, clock.zone.as_ref());
                if time >= now || now <= market.hours.open { time } else { Timestamp::NEVER }
            }
        };
        Self { due, was_true: false, is_waiting: false, delivered: 0 }
    }

    /// A wake that is changed keeps what it has spent of its budget.
    pub fn after(self, changed: &Self) -> Self {
        Self { delivered: changed.delivered, ..self }
    }
}

fn next_multiple(open: Timestamp, period: Duration, now: Timestamp) -> Timestamp {
    open + Duration(((now.max(open) - open).0 / period.0 + 1).saturating_mul(period.0))
}

impl Wakes {
    pub fn new(program: &Program, pace: Pace, carried: &CarriedWakes, market: &Market) -> Self {
        let open = market.hours.open;
        let alarms =
            program.wakes.iter().enumerate().map(|(place, code)| match (&code.trigger, carried.due.get(place)) {
                (WakeTrigger::InMinutes(_), Some(&due)) => Alarm { due, ..Alarm::new(code, open, market) },
                _ => Alarm::new(code, open, market),
            });
        Self {
            pace,
            alarms: alarms.collect(),
            has_fill: carried.has_fill,
            fill_is_waiting: false,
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

    pub fn note_fill(&mut self) {
        (self.has_fill, self.next_look) = (true, Timestamp::EARLIEST);
    }

    /// Adds the names of the wakes that wait, highest priority first, and gives their view.
    fn take_waiting<'a>(&mut self, codes: &'a [WakeCode], now: Timestamp, names: &mut Names<'a>) -> Option<usize> {
        let mut view = None;
        if self.alarms.iter().any(|alarm| alarm.is_waiting) {
            let mut waiting = Vec::new();
            for (alarm, code) in self.alarms.iter_mut().zip(codes).filter(|(alarm, _)| alarm.is_waiting) {
                (alarm.is_waiting, alarm.delivered, alarm.due) =
                    (false, alarm.delivered + 1, code.due_after_firing(alarm.due));
                waiting.push(code);
            }
            waiting.sort_by_key(|code| std::cmp::Reverse(code.priority));
            names.extend(waiting.iter().map(|code| &*code.name));
            view = waiting.iter().find_map(|code| code.view);
        }
        if std::mem::take(&mut self.fill_is_waiting) {
            names.push("fill");
        }
        // An author may have lowered the count since they fired.
        if self.left() == 0 {
            self.dropped += std::mem::take(names).len() as u64;
        } else if !names.is_empty() {
            (self.delivered, self.last_authored) = (self.delivered + 1, now);
        }
        view
    }

    /// How many more frames authored wakes and fills may bring this Session.
    pub fn left(&self) -> u32 {
        self.pace.wakes.saturating_sub(self.delivered)
    }
}

impl SessionCore {
    /// Delivers the briefings that are due before `time`, and stops at one that an author must answer.
    #[inline]
    pub fn briefing_before(&mut self, time: Timestamp) -> Option<Woken> {
        while self.next_briefing() < time {
            if let woken @ Some(_) = self.brief() {
                return woken;
            }
        }
        None
    }

    #[inline]
    pub(super) fn next_briefing(&self) -> Timestamp {
        Timestamp(self.wakes.next_opening.0 - BRIEFING_LEAD.0)
    }

    #[inline(never)]
    fn brief(&mut self) -> Option<Woken> {
        self.end_lull();
        let (hours, opening) = (self.desk.market.hours, self.wakes.next_opening);
        // Before midnight it is still the last crypto Session, whose prices are not all known.
        let earliest = if self.desk.market.calendar == Calendar::Crypto { hours.open } else { Timestamp::EARLIEST };
        let time = (opening - BRIEFING_LEAD).max(earliest).max(if self.events > 0 { self.desk.now } else { earliest });
        self.wakes.briefed = opening;
        self.plan_briefing(opening);
        if time > hours.open {
            self.advance_to(time);
        }
        let names = self.phrases.wake_names(&["open"]);
        self.wake(time, names, None);
        self.take_wake()
    }

    pub(super) fn plan_briefing(&mut self, after: Timestamp) {
        self.wakes.next_opening =
            self.desk.windows.next_opening(after, &self.desk.market.hours).unwrap_or(Timestamp::NEVER);
    }

    /// The wakes that the last evaluation delivered.
    #[inline]
    pub fn take_wake(&mut self) -> Option<Woken> {
        self.wakes.woken.take()
    }

    /// Authored wakes are looked at only if `is_due`.
    #[inline]
    pub(super) fn deliver_wakes(&mut self, is_due: bool) {
        if self.desk.now >= self.wakes.next_look || (is_due && self.wakes.has_triggers) {
            self.look_at_wakes(is_due);
        }
    }

    #[inline(never)]
    pub(super) fn look_at_wakes(&mut self, is_due: bool) {
        let (now, is_open) = (self.desk.now, self.desk.windows.is_open(self.desk.now));
        let (mut names, mut view) = (Names::new(), None);
        if is_due {
            self.fire_alarms(is_open);
            if is_open && now >= self.wakes.last_authored + self.wakes.pace.spacing {
                view = self.wakes.take_waiting(&self.machine.program.wakes, now, &mut names);
            }
        }
        let (wakes, is_holding) = (&self.wakes, self.desk.plans.iter().any(|plan| plan.position.is_some()));
        let end = self.desk.windows.end_of_trading(self.desk.market.hours.close);
        let mut ramp = wakes.pace.ramp.iter().map(|minutes| Timestamp(end.0 - Duration::minutes(*minutes).0));
        if is_holding && is_open && ramp.clone().find(|mark| *mark > wakes.last_look).is_some_and(|mark| mark <= now) {
            names.push("close");
        }
        if is_holding && names.is_empty() && now >= wakes.last_woken + wakes.pace.backstop {
            names.push("backstop");
        }
        let names = Some(names).filter(|names| !names.is_empty()).map(|names| self.phrases.wake_names(&names));
        if let Some(names) = names {
            self.wake(now, names, view);
        }

        let wakes = &mut self.wakes;
        let mut next = ramp.find(|mark| *mark > now).unwrap_or(Timestamp::NEVER).min(self.desk.windows.next_end());
        let spaced = wakes.last_authored + wakes.pace.spacing;
        for alarm in &wakes.alarms {
            next = next.min(if alarm.is_waiting { spaced } else { alarm.due });
        }
        let backstop = wakes.last_woken + wakes.pace.backstop;
        for (applies, time) in [(wakes.has_fill, now), (wakes.fill_is_waiting, spaced), (is_holding, backstop)] {
            next = if applies { next.min(time) } else { next };
        }
        (wakes.last_look, wakes.next_look) = (now, next);
    }

    /// Outside a window nothing fires, and only `inMinutes` stays due.
    fn fire_alarms(&mut self, is_open: bool) {
        let (now, wakes) = (self.desk.now, &mut self.wakes);
        let has_room = wakes.left() > 0;
        for (alarm, code) in wakes.alarms.iter_mut().zip(&self.machine.program.wakes) {
            let fires = match code.trigger {
                WakeTrigger::When(when) => {
                    let is_true = is_open && self.machine.evaluated(when).is_true();
                    !std::mem::replace(&mut alarm.was_true, is_true) && is_true
                }
                _ if alarm.due > now => false,
                WakeTrigger::InMinutes(_) => !alarm.is_waiting,
                WakeTrigger::AtClock(_) | WakeTrigger::Every(_) => {
                    alarm.due = Alarm::new(code, now + Duration::NANOSECOND, &self.desk.market).due;
                    true
                }
            };
            match fires && is_open {
                true if has_room && code.budget.is_none_or(|budget| alarm.delivered < budget) => {
                    alarm.is_waiting = true
                }
                true => (wakes.dropped, alarm.due) = (wakes.dropped + 1, code.due_after_firing(alarm.due)),
                false => {}
            }
        }
        if std::mem::take(&mut wakes.has_fill) && is_open {
            wakes.fill_is_waiting |= has_room;
            wakes.dropped += u64::from(!has_room);
        }
    }

    fn wake(&mut self, time: Timestamp, names: Arc<[Arc<str>]>, view: Option<usize>) {
        self.wakes.woken = self.history.is_some().then(|| Woken { time, names: names.clone(), view });
        self.bus.write(Record::Wake(Wake { time, names }));
        (self.wakes.last_woken, self.wakes.next_look) = (time, Timestamp::EARLIEST);
    }

    /// Counts the wakes that were dropped or are still waiting, and gives what is carried.
    pub(super) fn close_wakes(&mut self) -> CarriedWakes {
        let (wakes, codes) = (&self.wakes, &self.machine.program.wakes);
        let alarms = || {
            wakes
                .alarms
                .iter()
                .zip(codes)
                .map(|(alarm, code)| (alarm, matches!(code.trigger, WakeTrigger::InMinutes(_))))
        };
        let stranded = alarms().filter(|(alarm, is_carried)| alarm.is_waiting && !is_carried).count() as u64;
        let carried = CarriedWakes {
            due: alarms().map(|(alarm, is_carried)| if is_carried { alarm.due } else { Timestamp::NEVER }).collect(),
            last_woken: Some(wakes.last_woken),
            has_fill: wakes.has_fill,
        };
        if let count @ 1.. = wakes.dropped + stranded + u64::from(wakes.fill_is_waiting) {
            let Pace { wakes, spacing, .. } = wakes.pace;
            let message = format!(
                "wakes were dropped: the band allows {wakes} a session, {spacing} apart, and a wake's BUDGET may allow fewer; see BAND"
            );
            self.bus.write(Record::Receipt { time: self.desk.now, kind: "wake_dropped", count, message: &message });
        }
        carried
    }
}
