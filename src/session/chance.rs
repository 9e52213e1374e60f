//! What a tick offers to an order: a bar's open, the rest of that bar, a quote or a trade.

use super::desk::Desk;
use super::legs::{Leg, Legs};
use crate::check::typed::Side;
use crate::market::{Event, EventKind, Price, Quantity, SymbolId, Timestamp};

/// Prices are what the order would pay, so those of a sale are negative.
#[derive(Clone, Copy, Debug)]
pub struct Chance {
    /// For a bar, its start.
    pub time: Timestamp,
    pub is_bar: bool,
    /// What a market order pays. The inside of a bar has no such price.
    pub price: Option<Price>,
    pub best: Price,
    pub worst: Price,
    /// The size displayed, or zero.
    pub shown: Quantity,
}

impl Chance {
    pub fn at(time: Timestamp, is_bar: bool, price: Price) -> Self {
        Self { time, is_bar, price: Some(price), best: price, worst: price, shown: Quantity::ZERO }
    }

    pub fn is_inside_bar(&self) -> bool {
        self.price.is_none()
    }
}

/// Matching goes through a tick in this order.
#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    BarOpens,
    /// Quotes, trades and the insides of bars.
    Rest,
    /// Orders with option legs, which need the tick's whole chain and the underlier's price.
    Options,
}

/// The events of one symbol that its orders meet in a tick.
#[derive(Clone, Copy)]
pub struct Meeting<'a> {
    pub symbol: SymbolId,
    pub events: &'a [Event],
    pub pass: Pass,
}

impl<'a> Meeting<'a> {
    pub fn new(desk: &Desk, tick: &'a [Event], symbol: SymbolId, pass: Pass) -> Self {
        let mut events = match tick {
            [only] => &tick[..usize::from(only.symbol == symbol)],
            _ => {
                let rest = &tick[tick.partition_point(|event| desk.market.order(event.symbol, symbol).is_lt())..];
                &rest[..rest.iter().take_while(|event| event.symbol == symbol).count()]
            }
        };
        match events.first().map(|event| &event.kind) {
            Some(EventKind::Bar(_)) => events = &events[..1],
            _ if pass == Pass::BarOpens => events = &[],
            _ => {}
        }
        Self { symbol, events, pass }
    }

    /// What the event at `place` offers to an order on that side.
    pub fn chance(&self, place: usize, side: Side, desk: &Desk) -> Option<Chance> {
        let (event, pay) = (&self.events[place], |price| super::order::signed(side, price));
        let traded = match &event.kind {
            EventKind::Bar(bar) if self.pass == Pass::BarOpens => {
                return Some(Chance::at(bar.start, true, pay(bar.open)));
            }
            EventKind::Bar(bar) => {
                let (best, worst) = (pay(bar.low).min(pay(bar.high)), pay(bar.low).max(pay(bar.high)));
                return Some(Chance { price: None, worst, ..Chance::at(bar.start, true, best) });
            }
            EventKind::Trade(trade) => Some(trade.price),
            EventKind::Quote(_) => None,
            EventKind::Regime(_) | EventKind::Clock => return None,
        };
        let quote = match self.events[0].kind {
            EventKind::Quote(quote) => quote,
            _ => desk.market.live_quote(self.symbol, event.time),
        };
        let (far, shown) =
            if side == Side::Buy { (quote.ask(), quote.ask_size) } else { (quote.bid(), quote.bid_size) };
        let price = pay(far.or(traded)?);
        Some(Chance { best: traded.map_or(price, pay).min(price), shown, ..Chance::at(event.time, false, price) })
    }

    /// The highest `spot` that the event at `place` makes.
    pub fn high(&self, place: usize, desk: &Desk) -> Option<Price> {
        match &self.events[place].kind {
            EventKind::Bar(bar) => (self.pass == Pass::Rest).then_some(bar.high),
            EventKind::Trade(trade) => Some(trade.price),
            EventKind::Quote(quote) if desk.market[self.symbol].last.is_none() => quote.middle(),
            _ => None,
        }
    }
}

impl Desk {
    /// What this tick offers to an order with option legs: the sum of their far sides, once one of
    /// them is quoted anew and all are live.
    pub fn option_chance(&self, legs: &Legs, is_exit: bool) -> Option<Chance> {
        if !legs.iter().any(|leg| self.market[leg.symbol].quote_tick == self.market.tick) {
            return None;
        }
        let price = legs.net(|leg| self.live_far_side(leg, is_exit && legs.single().is_none(), self.now))?;
        let units = legs.units();
        let units_shown = legs.iter().filter_map(|leg| {
            let quote = self.market.live_quote(leg.symbol, self.now);
            let shown = if leg.is_long() { quote.ask_size } else { quote.bid_size };
            (shown > Quantity::ZERO).then(|| Quantity(shown.0 / (leg.qty.0 / units.0).abs()))
        });
        Some(Chance { shown: units_shown.min().unwrap_or_default(), ..Chance::at(self.now, false, price) })
    }

    /// The price at which a leg would trade now, or for shares without one their `spot`, however old.
    pub fn far_side(&self, leg: &Leg, may_go_for_nothing: bool) -> Option<Price> {
        self.book_side(leg, leg.is_long(), self.now, may_go_for_nothing).or(self.market[leg.symbol].spot)
    }

    /// The price at which a leg can fill at `time`. Shares without a live quote need a `spot` that is as fresh.
    pub fn live_far_side(&self, leg: &Leg, may_go_for_nothing: bool, time: Timestamp) -> Option<Price> {
        self.book_side(leg, leg.is_long(), time, may_go_for_nothing).or_else(|| {
            let instrument = &self.market[leg.symbol];
            instrument
                .spot
                .filter(|_| instrument.today.is_some() && time - instrument.spot_time <= self.settings.stale_after)
        })
    }

    /// A leg's ask or bid, if its quote was live at `time`. In a spread's exit, one with no bid goes for nothing.
    pub fn book_side(&self, leg: &Leg, wants_ask: bool, time: Timestamp, may_go_for_nothing: bool) -> Option<Price> {
        let quote = self.market.live_quote(leg.symbol, time);
        match if wants_ask { quote.ask() } else { quote.bid() } {
            None if leg.is_option && !wants_ask && may_go_for_nothing => {
                self.market.is_quoted(leg.symbol, time).then_some(Price::ZERO)
            }
            side => side,
        }
    }
}
