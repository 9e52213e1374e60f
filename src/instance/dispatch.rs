//! Takes a Session's wakes to whoever answers them, and the answers back.

use std::sync::Arc;

use crate::author::WakeHandler;
use crate::check::typed::Checked;
use crate::market::{Duration, Event, SymbolId, Timestamp};
use crate::series::Print;
use crate::session::{Decision, Opening, SessionCarry, SessionCore, SessionError, Woken};

type Handler = Option<Box<dyn WakeHandler>>;

/// The briefing comes before the bell, and so before any evaluation.
pub fn open(
    carry: Box<SessionCarry>,
    opening: Opening,
    revision: Option<Arc<Checked>>,
    pre_market: &[(SymbolId, Print)],
    handler: &mut Handler,
) -> Result<Box<SessionCore>, SessionError> {
    let (hours, mut core) = (opening.hours, SessionCore::open(carry, opening)?);
    if revision.is_some() {
        core.decide(hours.open, Decision { document: revision, flatten: false, stand_down: None })?;
    }
    brief(&mut core, handler, hours.open + Duration::NANOSECOND)?;
    core.start(pre_market)?;
    core.take_wake().map_or(Ok(()), |woken| answer(&mut core, handler, &woken))?;
    Ok(core)
}

#[inline(always)]
pub fn tick(
    core: &mut SessionCore,
    handler: &mut Handler,
    time: Timestamp,
    events: &[Event],
    count: usize,
) -> Result<(), SessionError> {
    brief(core, handler, time)?;
    core.tick(time, events, count)?;
    if let Some(decision) = handler.as_mut().filter(|_| core.is_trading()).and_then(|it| it.late_answer(core)) {
        core.decide_late(decision)?;
    }
    core.take_wake().map_or(Ok(()), |woken| answer(core, handler, &woken))
}

#[inline(always)]
fn brief(core: &mut SessionCore, handler: &mut Handler, before: Timestamp) -> Result<(), SessionError> {
    while let Some(woken) = core.briefing_before(before) {
        answer(core, handler, &woken)?;
    }
    Ok(())
}

#[inline(never)]
fn answer(core: &mut SessionCore, handler: &mut Handler, woken: &Woken) -> Result<(), SessionError> {
    let Some(handler) = handler else { return Ok(()) };
    let decision = handler.handle(core, woken);
    core.decide(woken.time, decision)
}
