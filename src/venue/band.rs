//! The prices of a symbol between which its orders have nothing to do.

use crate::market::{Event, EventKind, Price, Quote, Side};
use crate::series::{Market, Stored, TickBatch};

/// It holds the prices that lie strictly between these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PriceBand {
    low: Price,
    high: Price,
}

impl Default for PriceBand {
    fn default() -> Self {
        Self::OPEN
    }
}

impl PriceBand {
    pub const OPEN: Self = Self { low: Price(i64::MIN), high: Price(i64::MAX) };
    pub const CLOSED: Self = Self { low: Price(i64::MAX), high: Price(i64::MIN) };

    /// Where that side would pay more than a signed price.
    pub fn paying_more_than(side: Side, price: Price) -> Self {
        if side == Side::Buy { Self { low: price, ..Self::OPEN } } else { Self { high: -price, ..Self::OPEN } }
    }

    pub fn paying_less_than(side: Side, price: Price) -> Self {
        Self::paying_more_than(side.opposite(), -price)
    }

    pub fn within(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    #[inline(always)]
    pub fn holds(&self, event: &Event, market: &Market) -> bool {
        match &event.kind {
            EventKind::Bar(bar) => self.holds_range(bar.low.min(bar.open), bar.high.max(bar.open)),
            EventKind::Quote(quote) => self.holds_quote(quote),
            // A trade offers the standing quote too.
            EventKind::Trade(trade) => {
                let quote = &market[event.symbol].quote;
                self.holds_range(trade.price, trade.price)
                    && (quote.bid.max(quote.ask) == Price::ZERO || self.holds_quote(quote))
            }
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => true,
        }
    }

    /// How many of the first ticks it holds.
    #[inline(always)]
    pub fn count_held(&self, ticks: TickBatch, market: &Market) -> usize {
        if !ticks.is_of_bars
            && let Stored::Events(events) = ticks.stored()
        {
            return events.iter().take_while(|event| self.holds(event, market)).count();
        }
        let ranges = ticks.worst_prices(true).iter().zip(ticks.worst_prices(false));
        ranges.take_while(|(low, high)| self.holds_range(**low, **high)).count()
    }

    #[inline(always)]
    fn holds_range(&self, low: Price, high: Price) -> bool {
        self.low < low && high < self.high
    }

    #[inline(always)]
    fn holds_quote(&self, quote: &Quote) -> bool {
        self.holds_range(quote.bid.min(quote.ask), quote.bid.max(quote.ask))
    }
}
