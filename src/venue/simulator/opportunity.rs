//! What a tick offers to an order: a bar's open, the rest of that bar, a quote or a trade.

use crate::market::{Bar, Event, EventKind, Legs, Price, Quantity, Side, SymbolId, Timestamp, Volume};
use crate::series::Market;
use crate::venue::Costs;

/// Prices are what the order would pay, so those of a sale are negative.
#[derive(Clone, Copy, Debug)]
pub struct Opportunity {
    /// For a bar, its start.
    pub time: Timestamp,
    pub is_bar: bool,
    /// What a market order pays. The inside of a bar has no such price.
    pub price: Option<Price>,
    pub best: Price,
    pub worst: Price,
    /// The size displayed, or zero.
    pub shown: Quantity,
    pub source: Source,
}

/// What bounds its size.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    Bar(Volume),
    Quote(Quantity),
    /// With its index among its symbol's events in the tick.
    Trade(usize, Quantity),
    /// Each leg's standing quote.
    Book,
    LastPrice,
}

impl Opportunity {
    pub fn at(time: Timestamp, source: Source, price: Price) -> Self {
        let is_bar = matches!(source, Source::Bar(_));
        Self { time, is_bar, price: Some(price), best: price, worst: price, shown: Quantity::ZERO, source }
    }

    pub fn is_inside_bar(&self) -> bool {
        self.price.is_none()
    }

    /// For an order with option legs: the sum of their far sides, once one of them is quoted anew and all are live.
    pub fn of_options(legs: &Legs, is_exit: bool, costs: &Costs, market: &Market, now: Timestamp) -> Option<Self> {
        if !legs.iter().any(|leg| market[leg.symbol].quote_tick == market.tick) {
            return None;
        }
        let price = legs.net(|leg| {
            Some(costs.paid(leg, market.live_far_side(leg, is_exit && legs.single().is_none(), now)?, market, now))
        })?;
        let units = legs.units();
        let units_shown = legs.iter().filter_map(|leg| {
            let quote = market.live_quote(leg.symbol, now);
            let shown = if leg.is_long() { quote.ask_size } else { quote.bid_size };
            (shown > Quantity::ZERO).then(|| Quantity(shown.0 / (leg.qty.0 / units.0).abs()))
        });
        Some(Self { shown: units_shown.min().unwrap_or_default(), ..Self::at(now, Source::Book, price) })
    }
}

/// The events of one symbol in a tick, as one pass over it sees them.
#[derive(Clone, Copy)]
pub struct SymbolEvents<'a> {
    events: &'a [Event],
    /// The first pass takes the opens of bars, and the second all the rest.
    pub is_open_of_bar: bool,
}

impl<'a> SymbolEvents<'a> {
    /// A bar stands for all that its symbol did in the tick.
    pub fn new(events: &'a [Event], is_open_of_bar: bool) -> Self {
        let count = match events[0].kind {
            EventKind::Bar(_) => 1,
            _ if is_open_of_bar => 0,
            _ => events.len(),
        };
        Self { events: &events[..count], is_open_of_bar }
    }

    pub fn len(&self) -> usize {
        self.events.len()
    }

    /// The bar, in the pass that takes its inside.
    pub fn inside_of_bar(&self) -> Option<(SymbolId, &Bar)> {
        match self.events.first() {
            Some(Event { symbol, kind: EventKind::Bar(bar), .. }) if !self.is_open_of_bar => Some((*symbol, bar)),
            _ => None,
        }
    }

    /// What one of the events offers to an order on that side.
    #[inline(always)]
    pub fn opportunity(&self, index: usize, side: Side, market: &Market) -> Option<Opportunity> {
        let (event, pay) = (&self.events[index], |price| side.signed(price));
        let traded = match &event.kind {
            EventKind::Bar(bar) if self.is_open_of_bar => {
                return Some(Opportunity::at(bar.start, Source::Bar(bar.volume), pay(bar.open)));
            }
            EventKind::Bar(bar) => {
                let (best, worst) = (pay(bar.low).min(pay(bar.high)), pay(bar.low).max(pay(bar.high)));
                return Some(Opportunity {
                    price: None,
                    worst,
                    ..Opportunity::at(bar.start, Source::Bar(bar.volume), best)
                });
            }
            EventKind::Trade(trade) => Some(trade.price),
            EventKind::Quote(_) => None,
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => return None,
        };
        let quote = match self.events[0].kind {
            EventKind::Quote(quote) => quote,
            _ => market.live_quote(event.symbol, event.time),
        };
        let (far, shown) =
            if side == Side::Buy { (quote.ask(), quote.ask_size) } else { (quote.bid(), quote.bid_size) };
        let price = pay(far.or(traded)?);
        let best = traded.map_or(price, pay).min(price);
        let source = if let EventKind::Trade(trade) = event.kind {
            Source::Trade(index, trade.size)
        } else {
            Source::Quote(shown)
        };
        Some(Opportunity { best, shown, ..Opportunity::at(event.time, source, price) })
    }

    /// The best `spot` that one of the events makes for a position on that side, signed.
    pub fn peak(&self, index: usize, side: Side, market: &Market) -> Option<Price> {
        let event = &self.events[index];
        match &event.kind {
            EventKind::Bar(bar) => (!self.is_open_of_bar).then(|| side.signed(bar.high).max(side.signed(bar.low))),
            EventKind::Quote(_) if market[event.symbol].last.is_some() => None,
            _ => event.price().map(|price| side.signed(price)),
        }
    }
}
