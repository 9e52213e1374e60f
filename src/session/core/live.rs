//! What a live run does to a Session between its ticks.

use super::SessionCore;
use crate::market::{Quantity, Symbol};
use crate::session::SessionError;
use crate::session::log::{Inbox, Note};
use crate::session::plans::Closeout;
use crate::venue::Stage;

impl SessionCore {
    /// Books what a broker has reported, and sends what follows.
    pub fn hear_venue(&mut self) -> Result<(), SessionError> {
        self.let_venue_work(Stage::BetweenTicks, &[])?;
        Ok(self.state.account.mark(&[], &self.state.market)?)
    }

    /// Holds entries back for that cause, or no longer.
    pub fn pause_entries(&mut self, cause: Option<&str>) -> Result<(), SessionError> {
        self.note_pause(cause);
        self.send_commands()
    }

    pub(super) fn note_pause(&mut self, cause: Option<&str>) {
        self.plans.pause(cause.is_some(), &mut self.state);
        cause.into_iter().for_each(|cause| self.state.note(Note::EntriesPaused { cause: cause.into() }));
    }

    /// Whether a window flattens no sooner than the close, when it is too late for an order.
    pub fn flattens_at_close(&self) -> bool {
        self.state.flattens_tonight() && self.state.windows.next_flatten() >= self.state.market.hours.close
    }

    pub fn has_to_close(&self, which: Closeout) -> bool {
        !self.plans.to_close(which, &self.state).is_empty()
    }

    pub fn close_out(&mut self, which: Closeout) -> Result<(), SessionError> {
        self.plans.close_out(which, &mut self.state)?;
        self.send_commands()
    }

    pub fn ordinal(&self) -> u32 {
        self.ordinal
    }

    /// Each leg of each plan's position.
    pub fn holdings(&self) -> Vec<(Symbol, Quantity)> {
        let legs = self.state.account.positions().flat_map(|(_, position)| position.legs().iter());
        legs.map(|leg| (self.state.market.name(leg.symbol).clone(), leg.qty)).collect()
    }

    /// Kept only for an author.
    pub fn inbox(&mut self) -> Option<&mut Inbox> {
        self.state.log.inbox_mut()
    }
}
