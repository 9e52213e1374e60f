//! The layouts of known vendors: how to tell each one, and what its files leave unsaid.

use super::columns::Field::{self, *};
use super::columns::same_name;
use crate::tape::{BarStamp, DateOrder};

pub struct Layout {
    pub name: &'static str,
    /// Whether a line with these cells is its header or, where it has `places`, one of its rows.
    sign: fn(&[String]) -> bool,
    /// The first columns of a layout without a header.
    pub places: &'static [Option<Field>],
    /// Headings that mean something else here than elsewhere.
    pub headings: &'static [(Field, &'static str)],
    /// The zone of times that name none, if the vendor has one.
    pub zone: Option<&'static str>,
    pub bar_stamp: Option<BarStamp>,
    pub date_order: Option<DateOrder>,
    pub habit: Habit,
    pub caveat: Option<&'static str>,
}

/// What a vendor does that no choice of columns describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Habit {
    None,
    /// The symbol and the length of bars are in a name such as `BTCUSDT-1m-2024-03.csv`.
    NamedFiles,
    /// Small letters in a symbol mark preferred shares, rights and the like.
    Suffixes,
    /// An empty side of a quote has not changed.
    OnlyChanges,
    /// Times are in a zone that each user's broker chooses.
    BrokersZone,
    /// Databento's records: prices may be billionths, and `action` tells trades from changes to the book.
    Records,
    /// Strikes are in thousandths.
    Thousandths,
    /// The same, and times count milliseconds from midnight. A bar of zeros had no trades.
    MillisOfDay,
    /// Prices allow for splits.
    SplitAdjusted,
    /// The same, and dividends show in `Adj Close`. Without that column, prices allow for them too.
    Yahoo,
}

pub const BY_HEADER: Layout = Layout {
    name: "",
    sign: |_| true,
    places: &[],
    headings: &[],
    zone: None,
    bar_stamp: None,
    date_order: None,
    habit: Habit::None,
    caveat: None,
};
const AT_START: Layout = Layout { bar_stamp: Some(BarStamp::Open), ..BY_HEADER };
const BINANCE: Layout = Layout { habit: Habit::NamedFiles, headings: &[(End, "close_time")], ..AT_START };
const NINJATRADER: Layout = Layout { zone: Some("UTC"), ..BY_HEADER };
const METATRADER: Layout = Layout { habit: Habit::BrokersZone, ..AT_START };
const POLYGON: Layout = Layout { habit: Habit::Suffixes, ..AT_START };
const YAHOO: Layout = Layout {
    habit: Habit::Yahoo,
    headings: &[(AdjustedClose, "adj close"), (CapitalGain, "capital gains")],
    ..BY_HEADER
};
const BARS: &[Option<Field>] = &[Some(Time), Some(Open), Some(High), Some(Low), Some(Close), Some(Volume)];

/// The first that fits is taken.
static WITH_HEADER: &[Layout] = &[
    Layout {
        name: "Yahoo Finance, with three header rows",
        sign: |cells| {
            let is_time = |cell: &String| matches!(Field::named(cell, None), Some((Time | Date, _)));
            same_name(&cells[0], "price") && has(cells, &["open", "close"]) && !cells.iter().any(is_time)
        },
        headings: &[(Time, "price"), (AdjustedClose, "adj close"), (CapitalGain, "capital gains")],
        bar_stamp: Some(BarStamp::Open),
        ..YAHOO
    },
    Layout { name: "Tiingo", sign: |cells| has(cells, &["divcash", "splitfactor"]), ..BY_HEADER },
    Layout { name: "Quandl", sign: |cells| has(cells, &["ex-dividend", "split_ratio"]), ..BY_HEADER },
    Layout {
        name: "Yahoo Finance",
        // Others write an adjusted close too, beside prices as traded and their splits.
        sign: |cells| {
            let is_split = |cell: &String| matches!(Field::named(cell, None), Some((Split, _)));
            has(cells, &["stock splits"]) || (has(cells, &["adj close"]) && !cells.iter().any(is_split))
        },
        ..YAHOO
    },
    Layout {
        name: "Nasdaq",
        sign: |cells| has(cells, &["close/last"]),
        date_order: Some(DateOrder::MonthFirst),
        habit: Habit::SplitAdjusted,
        ..BY_HEADER
    },
    Layout {
        name: "Investing.com",
        sign: |cells| has(cells, &["price", "open", "change %"]) && !has(cells, &["close"]),
        habit: Habit::SplitAdjusted,
        ..BY_HEADER
    },
    Layout { name: "Alpha Vantage", sign: |cells| has(cells, &["adjusted_close", "split_coefficient"]), ..BY_HEADER },
    Layout { name: "Alpaca", sign: |cells| has(cells, &["timestamp", "trade_count", "vwap"]), ..AT_START },
    Layout {
        name: "MetaTrader ticks",
        sign: |cells| cells[0].starts_with('<') && has(cells, &["bid", "ask", "flags"]),
        headings: &[(Price, "last")],
        habit: Habit::OnlyChanges,
        ..METATRADER
    },
    Layout { name: "MetaTrader bars", sign: |cells| has(cells, &["date", "tickvol"]), ..METATRADER },
    Layout { name: "Binance klines", sign: |cells| has(cells, &["open_time", "close_time", "ignore"]), ..BINANCE },
    Layout { name: "Binance aggTrades", sign: |cells| has(cells, &["agg_trade_id"]), ..BINANCE },
    Layout { name: "Binance trades", sign: |cells| has(cells, &["qty", "is_buyer_maker"]), ..BINANCE },
    Layout { name: "Polygon aggregates", sign: |cells| has(cells, &["window_start"]), ..POLYGON },
    Layout { name: "Polygon ticks", sign: |cells| has(cells, &["sip_timestamp"]), ..POLYGON },
    Layout {
        name: "Interactive Brokers bars",
        sign: |cells| has(cells, &["barcount"]),
        caveat: Some("times without a zone are in the one chosen at login: give it with --tz"),
        ..AT_START
    },
    Layout {
        name: "Databento",
        sign: |cells| has(cells, &["ts_event", "rtype"]) || has(cells, &["bid_px_00"]),
        headings: &[(Action, "action"), (RecordType, "rtype"), (Instrument, "instrument_id"), (Venue, "publisher_id")],
        zone: Some("UTC"),
        habit: Habit::Records,
        ..AT_START
    },
    Layout {
        name: "ThetaData",
        sign: |cells| has(cells, &["ms_of_day", "date"]),
        headings: &[(Time, "ms_of_day"), (End, "ms_of_day2"), (Symbol, "root")],
        zone: Some("ET"),
        habit: Habit::MillisOfDay,
        ..AT_START
    },
    Layout {
        name: "OptionMetrics",
        sign: |cells| has(cells, &["cp_flag", "strike_price", "exdate"]),
        headings: &[(Root, "symbol")],
        habit: Habit::Thousandths,
        ..BY_HEADER
    },
    Layout {
        name: "option chain",
        sign: |cells| {
            cells
                .iter()
                .any(|cell| matches!(Field::named(cell, None), Some((Field::Strike | Field::UnderlierPrice, _))))
        },
        ..BY_HEADER
    },
    Layout { name: "plain", sign: |cells| cells.iter().all(|cell| is_plain(cell)), ..BY_HEADER },
    Layout {
        name: "TradingView",
        sign: |cells| {
            let is_titled = |cell: &String| cell.starts_with(char::is_uppercase);
            cells.len() > 5 && cells[..5] == ["time", "open", "high", "low", "close"] && cells.iter().any(is_titled)
        },
        ..AT_START
    },
];

static WITHOUT_HEADER: &[Layout] = &[
    Layout {
        name: "Binance klines",
        sign: |cells| cells.len() == 12 && is_epoch(&cells[0]) && is_epoch(&cells[6]) && cells[0] < cells[6],
        places: &[Some(Time), Some(Open), Some(High), Some(Low), Some(Close), Some(Volume), Some(End)],
        ..BINANCE
    },
    Layout {
        name: "Binance trades",
        sign: |cells| matches!(cells, [_, _, _, _, time, maker, ..] if is_epoch(time) && is_truth(maker)),
        places: &[None, Some(Price), Some(Size), None, Some(Time)],
        ..BINANCE
    },
    Layout {
        name: "Binance aggTrades",
        sign: |cells| matches!(cells, [_, _, _, _, _, time, maker, ..] if is_epoch(time) && is_truth(maker)),
        places: &[None, Some(Price), Some(Size), None, None, Some(Time)],
        ..BINANCE
    },
    Layout {
        name: "MetaTrader bars",
        sign: |cells| cells.len() == 7 && is_like(&cells[0], "0000.00.00") && is_like(&cells[1], "00:00"),
        places: &[Some(Date), Some(Time), Some(Open), Some(High), Some(Low), Some(Close), Some(Volume)],
        ..METATRADER
    },
];

/// These have no header either, and it is their semicolons that set them apart from any other table of numbers.
static WITH_SEMICOLONS: &[Layout] = &[
    Layout {
        name: "NinjaTrader bars",
        sign: |cells| cells.len() == 6 && (is_like(&cells[0], "00000000 000000") || is_like(&cells[0], "00000000")),
        places: BARS,
        bar_stamp: Some(BarStamp::Close),
        ..NINJATRADER
    },
    Layout {
        name: "NinjaTrader trades",
        sign: |cells| cells.len() == 3 && is_tick_time(&cells[0]),
        places: &[Some(Time), Some(Price), Some(Size)],
        ..NINJATRADER
    },
    Layout {
        name: "NinjaTrader trades with quotes",
        sign: |cells| cells.len() == 5 && is_like(&cells[0], "00000000 000000 0000000"),
        places: &[Some(Time), Some(Price), Some(Bid), Some(Ask), Some(Size)],
        ..NINJATRADER
    },
];

/// In JSON, an array of a time and five amounts is the usual shape of a coin's bar.
static IN_ARRAYS: Layout =
    Layout { name: "CCXT bars", sign: |cells| cells.len() == 6 && is_epoch(&cells[0]), places: BARS, ..AT_START };

impl Layout {
    pub fn of_array(cells: &[String], file: &str) -> Option<&'static Self> {
        Self::of_row(cells, b',', file).or((IN_ARRAYS.sign)(cells).then_some(&IN_ARRAYS))
    }

    pub fn of_header(headings: &[String]) -> &'static Self {
        WITH_HEADER.iter().find(|layout| !headings.is_empty() && (layout.sign)(headings)).unwrap_or(&BY_HEADER)
    }

    pub fn of_row(cells: &[String], delimiter: u8, file: &str) -> Option<&'static Self> {
        // HistData's files look like NinjaTrader's, but have another zone and stamp the other end.
        let by_semicolons = delimiter == b';' && !file.contains("DAT_ASCII_") && !file.contains("DAT_NT_");
        let mut layouts = WITHOUT_HEADER.iter().chain(WITH_SEMICOLONS.iter().filter(|_| by_semicolons));
        layouts.find(|layout| (layout.sign)(cells))
    }
}

fn has(cells: &[String], headings: &[&str]) -> bool {
    headings.iter().all(|heading| cells.iter().any(|cell| same_name(cell, heading)))
}

fn is_plain(heading: &str) -> bool {
    Field::named(heading, None).is_some_and(|(field, _)| field.name() == heading)
}

/// In `pattern`, a zero is any digit.
fn is_like(cell: &str, pattern: &str) -> bool {
    cell.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte }).eq(pattern.bytes())
}

fn is_tick_time(cell: &str) -> bool {
    is_like(cell, "00000000 000000") || is_like(cell, "00000000 000000 0000000")
}

/// In milliseconds or microseconds.
fn is_epoch(cell: &str) -> bool {
    matches!(cell.len(), 13 | 16) && cell.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_truth(cell: &str) -> bool {
    cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false")
}
