//! Lean's rows: trade and quote, bar and tick.

use smallvec::SmallVec;

use super::path::{Class, Resolution, date};
use crate::market::{Duration, Price, Quantity, Quote, SymbolId, Trade};
use crate::tape::builder::{Builder, Length};
use crate::tape::clock::Clock;
use crate::tape::error::{Fault, quoted};
use crate::tape::stamp::{DAY, Stamp, Written, since_midnight};
use crate::tape::table::exact_price;

pub struct RowReader {
    pub class: Class,
    pub resolution: Resolution,
    pub day: Option<i64>,
    pub quotes: bool,
    pub symbol: String,
    pub clock: Clock,
    /// The latest of each side, since a tick may hold only one.
    pub book: Quote,
}

impl RowReader {
    pub fn read(&mut self, line: &str, builder: &mut Builder) -> Result<(), Fault> {
        let cells: SmallVec<[&str; 11]> = line.split(',').collect();
        let wall = wall_time(cells[0], self.day).ok_or_else(|| format!("{} is not a Lean time", quoted(cells[0])))?;
        let symbol = builder.names.id(self.symbol.as_bytes())?;
        match self.resolution {
            Resolution::Tick if self.is_suspicious(&cells) => Ok(()),
            Resolution::Tick if self.quotes => self.quote_tick(wall, symbol, &cells[1..], builder),
            Resolution::Tick => self.trade_tick(wall, symbol, &cells[1..], builder),
            Resolution::Bars(length) if self.quotes || cells.len() > 6 => {
                let quote = self.closing_quote(&cells[1..])?;
                builder.quote(self.end(wall, length)?, symbol, quote)
            }
            Resolution::Bars(length) => self.trade_bar(wall, length, symbol, &cells[1..], builder),
        }
    }

    /// The flag comes last, after the exchange and the condition where a class has them.
    fn is_suspicious(&self, cells: &[&str]) -> bool {
        let column = match (self.class, self.quotes) {
            (Class::Equity, true) => 7,
            (Class::Option, true) => 6,
            (Class::Equity | Class::Option, false) | (_, true) => 5,
            (_, false) => 3,
        };
        cells.get(column) == Some(&"1")
    }

    fn quote_tick(&mut self, wall: i64, symbol: SymbolId, cells: &[&str], builder: &mut Builder) -> Result<(), Fault> {
        let tick = match *cells {
            [bid, ask] => self.quote([bid, "", ask, ""])?,
            [bid, bid_size, ask, ask_size, ..] => self.quote([bid, bid_size, ask, ask_size])?,
            _ => return Err(misshapen("quote tick", cells).into()),
        };
        if tick.bid != Price::ZERO {
            (self.book.bid, self.book.bid_size) = (tick.bid, tick.bid_size);
        }
        if tick.ask != Price::ZERO {
            (self.book.ask, self.book.ask_size) = (tick.ask, tick.ask_size);
        }
        // A tick with neither side says that nothing is quoted.
        if tick.bid == Price::ZERO && tick.ask == Price::ZERO {
            self.book = Quote::default();
        }
        builder.quote(self.instant(wall)?, symbol, self.book)
    }

    fn trade_tick(&mut self, wall: i64, symbol: SymbolId, cells: &[&str], builder: &mut Builder) -> Result<(), Fault> {
        let (price, size) = match *cells {
            [price] if self.class == Class::Index => (price, ""),
            [price, size, ..] => (price, size),
            _ => return Err(misshapen("trade tick", cells).into()),
        };
        builder.trade(self.instant(wall)?, symbol, Trade { price: self.price(price)?, size: amount(size)? })
    }

    fn trade_bar(
        &mut self,
        wall: i64,
        length: Duration,
        symbol: SymbolId,
        cells: &[&str],
        builder: &mut Builder,
    ) -> Result<(), Fault> {
        let (prices, volume) = match *cells {
            [open, high, low, close] if self.class == Class::Index => ([open, high, low, close], ""),
            [open, high, low, close, volume] => ([open, high, low, close], volume),
            _ => return Err(misshapen("trade bar", cells).into()),
        };
        let start = if length == Duration::DAY { whole_day(wall) } else { self.instant(wall)? };
        if prices.contains(&"") {
            builder.empty_bar(start, symbol, Some(length));
            return Ok(());
        }
        let [open, high, low, close] = prices.map(|price| self.price(price));
        // An index is not traded, so the zero that stands for its volume says nothing.
        let volume = (!volume.is_empty() && (self.class != Class::Index || volume != "0"))
            .then(|| amount(volume))
            .transpose()?;
        builder.bar(start, symbol, [open?, high?, low?, close?], volume.into(), Length::of(length))
    }

    fn closing_quote(&self, cells: &[&str]) -> Result<Quote, String> {
        match *cells {
            [_, _, _, bid, bid_size, _, _, _, ask, ask_size] => self.quote([bid, bid_size, ask, ask_size]),
            _ => Err(misshapen("quote bar", cells)),
        }
    }

    /// A day ends with its session, or at midnight in a market that never closes.
    fn end(&mut self, wall: i64, length: Duration) -> Result<Stamp, Fault> {
        if length == Duration::DAY && !matches!(self.class, Class::Crypto | Class::Forex) {
            return Ok(whole_day(wall));
        }
        self.instant(wall).map(|start| Stamp { wall: start.wall + length.0, ..start })
    }

    fn instant(&mut self, wall: i64) -> Result<Stamp, Fault> {
        let time = self.clock.moment(Stamp { wall, written: Written::NoZone })?;
        Ok(Stamp { wall: time.0, written: Written::Offset(0) })
    }

    fn quote(&self, [bid, bid_size, ask, ask_size]: [&str; 4]) -> Result<Quote, String> {
        let (bid, ask) = (self.price(bid)?, self.price(ask)?);
        Ok(Quote { bid, ask, bid_size: amount(bid_size)?, ask_size: amount(ask_size)? })
    }

    fn price(&self, text: &str) -> Result<Price, String> {
        let price = Price::from_billionths(amount(text)?.0 / self.class.scale());
        let price = price.map_err(|_| format!("{} is too large for a price", quoted(text)))?;
        if self.class.scale() == 1 { exact_price(price, || text.into()) } else { Ok(price) }
    }
}

/// Milliseconds since the midnight of `day`, or without one, `YYYYMMDD HH:MM`.
pub fn wall_time(text: &str, day: Option<i64>) -> Option<i64> {
    if let Some(day) = day {
        let nanos = i64::try_from(text.parse::<Quantity>().ok()?.0 / 1000).ok()?;
        return (0..=DAY).contains(&nanos).then(|| day + nanos);
    }
    let (day, time) = text.split_once(' ')?;
    let (hour, minute) = time.split_once(':')?;
    Some(date(day)? + since_midnight(hour.parse::<u8>().ok()?.into(), minute.parse::<u8>().ok()?.into(), 0)?)
}

fn whole_day(wall: i64) -> Stamp {
    Stamp { wall: wall - wall.rem_euclid(DAY), written: Written::DateAlone }
}

fn amount(text: &str) -> Result<Quantity, String> {
    match text.parse::<Quantity>() {
        _ if text.is_empty() => Ok(Quantity::ZERO),
        Ok(amount) if amount < Quantity::ZERO => Err(format!("{} is negative", quoted(text))),
        parsed => parsed.map_err(|cause| format!("{} is {cause}", quoted(text))),
    }
}

fn misshapen(kind: &str, cells: &[&str]) -> String {
    format!(
        "a row of {} fields is not a Lean {kind}; for another layout, name the columns with --columns",
        cells.len() + 1
    )
}
