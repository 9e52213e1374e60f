//! How much of each event is left for orders to take.

use super::opportunity::{Opportunity, Source};
use crate::market::{Leg, Legs, List, Number, Quantity, Side, SymbolId, Timestamp, prefetch};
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
    /// By pool, each with the tick of its event. Only a tick with several trades needs the `later` ones.
    first: [(u64, Quantity); FIRST_PRINT + 1],
    later: Vec<(u64, Quantity)>,
}

/// What one leg draws on.
struct Pool {
    tick: u64,
    /// The two sides of a quote come first, and then the bar or the trades of a tick by their places in it.
    index: usize,
    size: Quantity,
}

/// The index of the pool of a tick's bar or first trade.
const FIRST_PRINT: usize = 2;

impl Taken {
    #[inline(always)]
    fn of(&mut self, pool: &Pool) -> &mut Quantity {
        let (tick, taken) = match pool.index.checked_sub(self.first.len()) {
            None => &mut self.first[pool.index],
            Some(index) => self.later.grown_to(index),
        };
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
                    std::hint::cold_path();
                    let each = leg.qty.abs().0 / legs.units().0;
                    units = units.min(Quantity(left.0.max(0) / each).round_down(market.lot(legs)));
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
    let (tick, index, size) = match offer.source {
        Source::Bar(volume) => {
            let size = volume.known().filter(|size| size.0 > 0 || instrument.has_volume)?;
            return Some(Pool { tick: market.tick, index: FIRST_PRINT, size });
        }
        Source::Trade(index, size) => (market.tick, FIRST_PRINT + index, size),
        Source::Quote(size) => (market.tick, side, size),
        Source::LastPrice => return None,
        Source::Book => {
            let quote = market.live_quote(leg.symbol, now);
            (instrument.quote_tick, side, if leg.is_long() { quote.ask_size } else { quote.bid_size })
        }
    };
    (size.0 > 0).then_some(Pool { tick, index, size })
}
