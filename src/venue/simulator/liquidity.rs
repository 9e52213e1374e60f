//! How much of each event is left for orders to take.

use smallvec::SmallVec;

use super::opportunity::{Opportunity, Source};
use crate::market::{Leg, Legs, List, Number, Quantity, Side, SymbolId, Timestamp, prefetch, rarely};
use crate::series::Market;

pub struct Liquidity {
    /// The share of what is shown that may be taken. Without one, nothing is capped.
    participation: Option<Number>,
    /// By symbol.
    taken: Vec<Taken>,
}

/// What has been taken of one symbol's events. Each owner meets all those of a tick in turn, and a quote outlasts its tick.
#[derive(Clone, Default)]
struct Taken {
    /// Of the two sides of its latest quote that filled something, with that quote's tick.
    quote: [(u64, Quantity); 2],
    /// The same for the bar or the trades of one tick, by their places in it.
    prints: SmallVec<[(u64, Quantity); 1]>,
}

/// What one leg draws on.
struct Pool {
    tick: u64,
    is_quote: bool,
    /// A quote's side, or a trade's place.
    index: usize,
    size: Quantity,
}

impl Taken {
    #[inline(always)]
    fn of(&mut self, pool: &Pool) -> &mut Quantity {
        if !pool.is_quote && self.prints.len() <= pool.index {
            rarely(|| self.prints.resize(pool.index + 1, Default::default()));
        }
        let (tick, taken) = if pool.is_quote { &mut self.quote[pool.index] } else { &mut self.prints[pool.index] };
        if std::mem::replace(tick, pool.tick) != pool.tick {
            *taken = Quantity::ZERO;
        }
        taken
    }
}

impl Liquidity {
    pub fn new(participation: Option<Number>) -> Self {
        Self { participation, taken: Vec::new() }
    }

    pub fn caps(&self) -> bool {
        self.participation.is_some()
    }

    #[inline(always)]
    pub fn prefetch(&self, symbol: SymbolId) {
        self.taken.get(symbol.index()).into_iter().for_each(prefetch);
    }

    /// The most of the legs' units that can fill, in whole sets.
    #[inline(always)]
    pub fn units_for(&mut self, legs: &Legs, offer: &Opportunity, market: &Market, now: Timestamp) -> Quantity {
        let (Some(participation), mut units) = (self.participation, legs.units()) else { return legs.units() };
        legs.each(
            #[inline(always)]
            |leg| {
                let Some(pool) = pool(leg, offer, market, now) else { return };
                let size = if participation == Number::whole(1) {
                    pool.size
                } else {
                    pool.size.scaled(participation).unwrap_or(pool.size)
                };
                let left = size - *self.taken(leg, &pool);
                if left < leg.qty.abs() {
                    units = rarely(move || {
                        let each = leg.qty.abs().0 / legs.units().0;
                        units.min(Quantity(left.0.max(0) / each).round_down(market.lot(legs)))
                    });
                }
            },
        );
        units
    }

    #[inline(always)]
    pub fn take(&mut self, legs: &Legs, offer: &Opportunity, market: &Market, now: Timestamp) {
        legs.each(
            #[inline(always)]
            |leg| {
                if let Some(pool) = pool(leg, offer, market, now) {
                    *self.taken(leg, &pool) += leg.qty.abs();
                }
            },
        );
    }

    #[inline(always)]
    fn taken(&mut self, leg: &Leg, pool: &Pool) -> &mut Quantity {
        self.taken.grown_to(leg.symbol.index()).of(pool)
    }
}

/// Empty if the tape gives no size.
#[inline(always)]
fn pool(leg: &Leg, offer: &Opportunity, market: &Market, now: Timestamp) -> Option<Pool> {
    let (instrument, side) = (&market[leg.symbol], usize::from(leg.side() == Side::Sell));
    let (tick, is_quote, index, size) = match offer.source {
        Source::Bar(volume) => {
            let size = volume.known().filter(|size| size.0 > 0 || instrument.has_volume)?;
            return Some(Pool { tick: market.tick, is_quote: false, index: 0, size });
        }
        Source::Trade(index, size) => (market.tick, false, index, size),
        Source::Quote(size) => (market.tick, true, side, size),
        Source::LastPrice => return None,
        Source::Book => {
            let quote = market.live_quote(leg.symbol, now);
            (instrument.quote_tick, true, side, if leg.is_long() { quote.ask_size } else { quote.bid_size })
        }
    };
    (size.0 > 0).then_some(Pool { tick, is_quote, index, size })
}
