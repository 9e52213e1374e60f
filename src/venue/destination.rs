//! The venue that a Session has.

use super::{Client, PriceBand, Simulator, Stage, Venue};
use crate::market::{Event, Overflow, SymbolId};
use crate::series::Market;

/// The simulator is no `dyn Venue`, so that its many calls to the Session at each fill can be inlined.
pub enum Destination {
    Simulator(Box<Simulator>),
    Other(Box<dyn Venue>),
}

impl Destination {
    #[inline(always)]
    pub fn take_commands(&mut self, client: &mut impl Client) -> Result<(), Overflow> {
        match self {
            Self::Simulator(simulator) => simulator.take_commands(client),
            Self::Other(venue) => venue.take_commands(client),
        }
    }

    #[inline(always)]
    pub fn work(&mut self, stage: Stage, tick: &[Event], client: &mut impl Client) -> Result<(), Overflow> {
        match self {
            Self::Simulator(simulator) => simulator.work(stage, tick, client),
            Self::Other(venue) => venue.work(stage, tick, client),
        }
    }

    pub fn open_session(&mut self) {
        match self {
            Self::Simulator(simulator) => simulator.open_session(),
            Self::Other(venue) => venue.open_session(),
        }
    }

    /// The prices of a symbol between which it has nothing to do.
    #[inline(always)]
    pub fn band(&self, symbol: SymbolId) -> PriceBand {
        if let Self::Simulator(simulator) = self { simulator.band(symbol) } else { PriceBand::CLOSED }
    }

    /// Whether it has nothing to do at any stage of this tick.
    #[inline(always)]
    pub fn is_idle(&self, tick: &[Event], market: &Market) -> bool {
        matches!(self, Self::Simulator(simulator) if simulator.is_idle(tick, market))
    }
}
