//! What a run at a broker needs besides ticks, since its Sessions open and close by the clock.

use super::{Instance, Stage};
use crate::instance::RunError;
use crate::market::SessionHours;
use crate::session::{SessionCore, SessionError};
use crate::venue::{Destination, Venue};

impl Instance {
    /// Trades there, and not at the simulator. It must come before the first event.
    pub fn trade_at(&mut self, venue: Box<dyn Venue>) {
        self.venue = Some(Destination::Other(venue));
    }

    /// Opens a Session ahead of its first event.
    pub fn open_day(&mut self, hours: SessionHours) -> Result<(), RunError> {
        self.end_tick()?;
        self.open_session(hours)
    }

    pub fn close_day(&mut self) -> Result<(), RunError> {
        self.end_tick()?;
        self.close_session()
    }

    /// The Session that is open, if it trades.
    pub fn session(&mut self) -> Option<&mut SessionCore> {
        if let Stage::Open(core) = &mut self.stage { Some(&mut **core).filter(|core| core.is_trading()) } else { None }
    }

    /// Does something to that Session, if there is one.
    pub fn in_session(
        &mut self,
        act: impl FnOnce(&mut SessionCore) -> Result<(), SessionError>,
    ) -> Result<(), RunError> {
        let Some(core) = self.session() else { return Ok(()) };
        act(core).map_err(|error| RunError::at(core.now(), error))?;
        let program = core.program().clone();
        self.tested.follow(&program);
        Ok(())
    }

    /// Holds entries back for that cause, in later Sessions too, or no longer.
    pub fn pause_entries(&mut self, cause: Option<&str>) -> Result<(), RunError> {
        self.paused = cause.map(String::from);
        self.in_session(|core| core.pause_entries(cause))
    }
}
