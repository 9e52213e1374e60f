//! Market events that a caller or a broker builds, with their symbols by name.

use super::{
    Action, Bar, Calendar, Contract, Duration, EventKind, Interval, Number, Price, Quantity, Quote, Ratio, Symbol,
    Timestamp, Trade,
};

/// Something that the market showed. Its time is that of the tick in which it is given.
#[derive(Clone, Debug)]
pub struct NamedEvent {
    pub(crate) symbol: Symbol,
    kind: Kind,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Bar { length: Duration, prices: [Price; 4], volume: Quantity },
    Split(Number),
    Instant(EventKind),
}

impl NamedEvent {
    /// A bar that ends at its tick, with its open, high, low and close. One of a whole day is a daily
    /// bar, whose tick is at the close.
    pub fn bar(symbol: &str, length: Duration, prices: [Price; 4], volume: Quantity) -> Self {
        Self { symbol: Symbol::new(symbol), kind: Kind::Bar { length, prices, volume } }
    }

    /// The top of the book. A side that is missing is zero. An option has its OCC symbol.
    pub fn quote(symbol: &str, bid: Price, ask: Price) -> Self {
        Self {
            symbol: Symbol::new(symbol),
            kind: Kind::Instant(EventKind::Quote(Quote { bid, ask, ..Quote::default() })),
        }
    }

    /// A trade.
    pub fn trade(symbol: &str, price: Price, size: Quantity) -> Self {
        Self { symbol: Symbol::new(symbol), kind: Kind::Instant(EventKind::Trade(Trade { price, size })) }
    }

    /// A split into `ratio` new shares for each old. Give it on its ex-date, no later than the symbol's first price; at
    /// the open, it has the ids that it has on a tape.
    pub fn split(symbol: &str, ratio: Number) -> Self {
        Self { symbol: Symbol::new(symbol), kind: Kind::Split(ratio) }
    }

    /// A dividend of so much a share, counted after a split of the same day. It is given as a split is.
    pub fn dividend(symbol: &str, amount: Price) -> Self {
        Self { symbol: Symbol::new(symbol), kind: Kind::Instant(EventKind::Action(Action::Dividend(amount))) }
    }

    /// Holds it to the rules that a tape's rows keep.
    pub(crate) fn at(&self, time: Timestamp, calendar: Calendar) -> Result<EventKind, String> {
        let refuse = |cause: &str| Err(self.refusal(time, cause));
        let kind = match self.kind {
            Kind::Bar { length, .. } if length <= Duration::ZERO || length > Duration::DAY => {
                return refuse("a bar lasts more than no time, and at most a day");
            }
            Kind::Bar { prices: [_, high, low, _], .. } if high < low => {
                return refuse("the bar's high is below its low");
            }
            Kind::Bar { length, prices: [open, high, low, close], volume } => {
                let daily = length == Duration::DAY;
                let mut start = time - length;
                if daily {
                    let hours = calendar.hours(calendar.zone().date(time - Duration::NANOSECOND));
                    if time != hours.close {
                        return refuse(&format!("a daily bar's tick is at the close, {}", hours.close));
                    }
                    start = hours.open;
                }
                if volume < Quantity::ZERO {
                    return refuse("a volume cannot be negative");
                }
                let mut bar =
                    Bar { start, open, high, low, close, volume: volume.into(), interval: Interval::of(length) };
                if bar.widen().is_none() {
                    return refuse("the bar's open or close is more than 1% outside its range");
                }
                EventKind::Bar(bar)
            }
            Kind::Split(ratio) => match Ratio::of(ratio) {
                Some(ratio) => EventKind::Action(Action::Split(ratio)),
                None => return refuse("a split's ratio is the new shares for each old, from 0.0001 to 10000"),
            },
            Kind::Instant(EventKind::Action(Action::Dividend(amount))) if amount <= Price::ZERO => {
                return refuse("a dividend is the cash paid for each share, and must be above zero");
            }
            Kind::Instant(kind) => kind,
        };
        let is_sound = match kind {
            EventKind::Bar(bar) => bar.open.min(bar.low).min(bar.close) > Price::ZERO,
            EventKind::Trade(trade) => trade.price > Price::ZERO && trade.size >= Quantity::ZERO,
            EventKind::Quote(quote) => quote.bid.min(quote.ask) >= Price::ZERO,
            EventKind::Action(_) | EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => true,
        };
        if is_sound { Ok(kind) } else { refuse("prices must be above zero, and sizes cannot be negative") }
    }

    /// Its symbol as a tape would spell it.
    pub(crate) fn normal_symbol(&self, time: Timestamp) -> Result<Symbol, String> {
        Contract::normalize(self.symbol.clone()).map_err(|cause| {
            self.refusal(time, &format!("this is not an option's symbol: {cause}; write it like SPY240304C00510000"))
        })
    }

    fn refusal(&self, time: Timestamp, cause: &str) -> String {
        format!("{} at {time}: {cause}", self.symbol)
    }
}
