//! The state of one `WAKE`.

use crate::bytecode::{Machine, WakeCode, WakeTrigger};
use crate::market::{Duration, Timestamp};
use crate::series::Market;

#[derive(Clone, Copy, Debug)]
pub struct Alarm {
    pub due: Timestamp,
    was_true: bool,
    /// When it fired, if it waits for the spacing.
    pub waiting: Option<Timestamp>,
    pub delivered: u32,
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
        Self { due, was_true: false, waiting: None, delivered: 0 }
    }

    /// Outside a window nothing fires, and only `inMinutes` stays due.
    pub fn fires(
        &mut self,
        code: &WakeCode,
        is_open: bool,
        now: Timestamp,
        machine: &Machine,
        market: &Market,
    ) -> bool {
        let fires = match code.trigger {
            WakeTrigger::When(when) => {
                let is_true = is_open && machine.is_true(when);
                !std::mem::replace(&mut self.was_true, is_true) && is_true
            }
            _ if self.due > now => false,
            WakeTrigger::InMinutes(_) => self.waiting.is_none(),
            WakeTrigger::AtClock(_) | WakeTrigger::Every(_) => {
                self.due = Self::new(code, now + Duration::NANOSECOND, market).due;
                true
            }
        };
        fires && is_open
    }
}

fn next_multiple(open: Timestamp, period: Duration, now: Timestamp) -> Timestamp {
    open + Duration(((now.max(open) - open).0 / period.0 + 1).saturating_mul(period.0))
}
