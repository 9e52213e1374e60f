//! Takes a Session's wakes to whoever answers them, and the answers back.

use crate::author::Counsel;
use crate::market::{Duration, Event, SessionHours, Timestamp};
use crate::session::{Mode, SessionCarry, SessionCore, SessionError, Why, Woken};

type Attendant = Option<Box<dyn Counsel>>;

/// The briefing comes before the bell, and so before any evaluation.
pub fn open(
    carry: SessionCarry,
    hours: SessionHours,
    mode: Mode,
    why: Option<Box<Why>>,
    counsel: &mut Attendant,
) -> Result<SessionCore, SessionError> {
    let mut core = SessionCore::open(carry, hours, mode)?;
    core.why = why;
    brief(&mut core, counsel, hours.open + Duration::NANOSECOND)?;
    core.start()?;
    core.take_wake().map_or(Ok(()), |woken| answer(&mut core, counsel, &woken))?;
    Ok(core)
}

#[inline(always)]
pub fn tick(
    core: &mut SessionCore,
    counsel: &mut Attendant,
    time: Timestamp,
    events: &[Event],
    count: usize,
) -> Result<(), SessionError> {
    brief(core, counsel, time)?;
    core.tick(time, events, count)?;
    core.take_wake().map_or(Ok(()), |woken| answer(core, counsel, &woken))
}

#[inline(always)]
fn brief(core: &mut SessionCore, counsel: &mut Attendant, before: Timestamp) -> Result<(), SessionError> {
    while let Some(woken) = core.briefing_before(before) {
        answer(core, counsel, &woken)?;
    }
    Ok(())
}

#[inline(never)]
fn answer(core: &mut SessionCore, counsel: &mut Attendant, woken: &Woken) -> Result<(), SessionError> {
    let Some(counsel) = counsel else { return Ok(()) };
    let decision = counsel.consult(core, woken);
    core.decide(woken.time, decision)
}
