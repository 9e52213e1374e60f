//! Warms a new document's series by playing the market history to it.

use super::{Mode, Opening, SessionCore};
use crate::bytecode::Machine;
use crate::market::{Bar, Duration, Event, EventKind, Interval, SymbolId, Timestamp};
use crate::series::Print;
use crate::session::{SessionCarry, SessionError};

impl SessionCore {
    /// Series finer than a minute start cold, since the history cannot tell them.
    pub(super) fn warmed(&self, mut machine: Machine) -> Result<Machine, SessionError> {
        let Some(history) = self.history.as_ref().filter(|history| !history.sessions.is_empty()) else {
            return Ok(machine);
        };
        machine.takes_minutes_only = true;
        let market = self.state.market.blank(history.sessions[0].number);
        let mut carry = Box::new(SessionCarry::with(self.state.settings.clone(), market, machine));
        for session in &history.sessions {
            let hours = session.hours;
            let mut core = SessionCore::open(carry, Opening::new(hours, Mode::Observe))?;
            core.start(&[])?;
            let now = self.state.now.min(hours.close);
            if session.minutes.is_empty() && !session.days.is_empty() {
                let days = session.days.iter().map(|(symbol, day)| {
                    event(*symbol, &Print { length: Duration::DAY, ..*day }, hours.open, hours.close)
                });
                core.tick(hours.close, &days.collect::<Vec<_>>(), 0)?;
            }
            for minute in session.minutes.chunk_by(|a, b| a.end == b.end) {
                // The minute that is still forming must not complete.
                let start = minute[0].end - Duration::minutes(1);
                let time = minute[0].end.min(now.max(start + Duration::NANOSECOND));
                core.tick(
                    time,
                    &minute.iter().map(|bar| event(bar.symbol, &bar.bar, start, time)).collect::<Vec<_>>(),
                    0,
                )?;
            }
            if hours == self.state.market.hours {
                if now > core.state.now {
                    core.tick(now, &[], 0)?;
                }
                carry = Box::new(SessionCarry::with(core.state.settings, core.state.market, core.state.machine));
                break;
            }
            carry = core.close(None, &[])?.carry;
        }
        carry.machine.takes_minutes_only = false;
        Ok(carry.machine)
    }
}

fn event(symbol: SymbolId, print: &Print, start: Timestamp, time: Timestamp) -> Event {
    let Print { open, high, low, close, volume, length } = *print;
    let interval = Interval::of(length.max(Duration::minutes(1)));
    Event { time, symbol, kind: EventKind::Bar(Bar { start, open, high, low, close, volume, interval }) }
}
