//! How much of each event is left for orders to take.

use super::opportunity::{Opportunity, Source};
use crate::market::{Leg, Legs, Number, Quantity, Side, Timestamp};
use crate::series::Market;

pub struct Liquidity {
    /// The share of what is shown that may be taken. Without one, nothing is capped.
    participation: Option<Number>,
    /// By symbol.
    taken: Vec<Taken>,
}

/// Of a symbol's latest event that filled something.
#[derive(Clone, Copy, Default)]
struct Taken {
    event: (u64, usize),
    /// Of a quote's two sides. A bar or a trade uses the first alone.
    sides: [Quantity; 2],
}

/// What one leg draws on.
struct Pool {
    event: (u64, usize),
    side: usize,
    size: Quantity,
}

impl Liquidity {
    pub fn new(participation: Option<Number>) -> Self {
        Self { participation, taken: Vec::new() }
    }

    pub fn caps(&self) -> bool {
        self.participation.is_some()
    }

    /// The most of the legs' units that can fill, in whole sets.
    #[inline(always)]
    pub fn units_for(&self, legs: &Legs, offer: &Opportunity, market: &Market, now: Timestamp) -> Quantity {
        let (Some(participation), mut units) = (self.participation, legs.units()) else { return legs.units() };
        for leg in legs.iter() {
            let Some(pool) = pool(leg, offer, market, now) else { continue };
            let taken = self.taken.get(leg.symbol.index()).filter(|taken| taken.event == pool.event);
            let size = if participation == Number::whole(1) {
                pool.size
            } else {
                pool.size.scaled(participation).unwrap_or(pool.size)
            };
            let left = size - taken.map_or(Quantity::ZERO, |taken| taken.sides[pool.side]);
            if left < leg.qty.abs() {
                let each = leg.qty.abs().0 / legs.units().0;
                units = units.min(Quantity(left.0.max(0) / each).round_down(market.lot(legs)));
            }
        }
        units
    }

    #[inline(always)]
    pub fn take(&mut self, legs: &Legs, offer: &Opportunity, market: &Market, now: Timestamp) {
        for leg in legs.iter() {
            let Some(Pool { event, side, .. }) = pool(leg, offer, market, now) else { continue };
            self.taken.resize(self.taken.len().max(leg.symbol.index() + 1), Taken::default());
            let taken = &mut self.taken[leg.symbol.index()];
            if taken.event != event {
                *taken = Taken { event, ..Taken::default() };
            }
            taken.sides[side] += leg.qty.abs();
        }
    }
}

/// Empty if the tape gives no size.
#[inline(always)]
fn pool(leg: &Leg, offer: &Opportunity, market: &Market, now: Timestamp) -> Option<Pool> {
    let (instrument, side) = (&market[leg.symbol], usize::from(leg.side() == Side::Sell));
    let (event, side, size) = match offer.source {
        Source::Bar(volume) => {
            let size = volume.known().filter(|size| size.0 > 0 || instrument.has_volume)?;
            return Some(Pool { event: (market.tick, 0), side: 0, size });
        }
        Source::Trade(index, size) => ((market.tick, index), 0, size),
        Source::Quote(size) => ((market.tick, 0), side, size),
        Source::LastPrice => return None,
        Source::Book => {
            let quote = market.live_quote(leg.symbol, now);
            ((instrument.quote_tick, 0), side, if leg.is_long() { quote.ask_size } else { quote.bid_size })
        }
    };
    (size.0 > 0).then_some(Pool { event, side, size })
}
