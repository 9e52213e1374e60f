//! QuantConnect Lean's data: rows without a header, whose meaning is in their path.

mod actions;
mod path;
mod rows;
mod zones;

pub use actions::{Shelved, read_actions};
pub use path::holds_no_prices;
pub use zones::is_known_index;

use super::builder::Builder;
use super::clock::Clock;
use super::decoder::{Decoder, Shape};
use super::ledger::Ledger;
use super::source::{Pass, Source};
use super::stamp::{DAY, HOUR};
use super::text::Lines;
use super::{BarStamp, TapeError, TapeOptions};
use crate::market::{Calendar, Quote, Symbol, Zone};
use path::{Class, LeanPath, Resolution};
use rows::{RowReader, wall_time};

/// The decoder of a file whose path and first row are both Lean's.
pub fn open(source: &Source, pass: Pass, ledger: &Ledger) -> Result<Option<Box<dyn Decoder>>, TapeError> {
    let options = &ledger.options;
    // Lean's rows have no header, which most files with such a name show at once.
    if source.path().is_none() || source.start()?.first().is_some_and(|it| it.is_ascii_alphabetic() || *it == b'#') {
        return Ok(None);
    }
    let path = source.path().and_then(|path| LeanPath::parse(path, source.is_entry()));
    let Some(path) = path.filter(|_| options.columns.is_none()) else { return Ok(None) };
    let mut lines = Lines::new(source, pass)?;
    lines.look_ahead(usize::MAX)?;
    let sample = String::from_utf8_lossy(lines.ready());
    let Some(resolution) = resolution(&path, &sample) else { return Ok(None) };
    let class = path.shelf.as_ref().map_or_else(|| class_by_prices(&path, &sample, options), |(class, _)| *class);
    let refusal = |cause: String| TapeError::in_file(&source.name, cause);
    let symbol = symbol(&path, class, source).map_err(refusal)?;
    let zone = zone(&path, class, resolution, options).map_err(refusal)?;
    let clock = Clock::new(ledger, Some(zone.clone()));
    let rows =
        RowReader { class, resolution, day: path.day, quotes: path.quotes, symbol, clock, book: Quote::default() };
    if let Some(market) = source.path().and_then(path::equity_market).filter(|_| class == Class::Equity) {
        let has_factors = market.join("factor_files").is_dir();
        ledger.note(
            &source.name,
            if has_factors {
                "splits and dividends are from `factor_files`"
            } else {
                "there is no folder `factor_files`"
            },
        );
        let stock = Shelved { market, ticker: Symbol::new(&path.ticker), given: source.symbol.clone() };
        ledger.book.borrow_mut().shelved.insert(stock);
    }
    notes(&path, &rows, &zone).for_each(|note| ledger.note(&source.name, note));
    Ok(Some(Box::new(Lean { lines: Some(lines), rows })))
}

/// Nothing if the rows are not stamped as Lean stamps them.
fn resolution(path: &LeanPath, sample: &str) -> Option<Resolution> {
    let mut times = sample.lines().map(|line| wall_time(line.split(',').next()?, path.day));
    match times.clone().next() {
        // A contract that did not trade may still have its file.
        None => path.contract.as_ref().map(|_| Resolution::DAILY),
        Some(None) => None,
        Some(_) if path.resolution.is_some() => path.resolution,
        Some(_) if times.clone().flatten().all(|time| time % DAY == 0) => Some(Resolution::DAILY),
        Some(_) => times.all(|time| time.is_none_or(|time| time % HOUR == 0)).then_some(Resolution::HOUR),
    }
}

/// For a file away from its folders. Scaled prices are whole numbers.
fn class_by_prices(path: &LeanPath, sample: &str, options: &TapeOptions) -> Class {
    let has_fractions = sample.lines().any(|line| line.split_once(',').is_some_and(|(_, rest)| rest.contains('.')));
    match () {
        () if path.contract.is_some() => Class::Option,
        () if path.month.is_some() => Class::Future,
        () if zones::is_known_index(&path.ticker) => Class::Index,
        () if !has_fractions && options.needs.calendar != Calendar::Crypto => Class::Equity,
        () if path.quotes && options.needs.calendar != Calendar::Crypto => Class::Forex,
        () => Class::Crypto,
    }
}

fn symbol(path: &LeanPath, class: Class, source: &Source) -> Result<String, String> {
    match (class, &path.contract, &source.symbol) {
        (Class::OptionOnFuture, ..) => Err("options on futures are not read; give the folder of the futures".into()),
        (Class::Future, ..) => match &path.month {
            Some(month) => Ok(format!("{}{month}", path.ticker)),
            None => Err("the name of this Lean futures file lacks its contract's month".into()),
        },
        (Class::Option, None, _) => Err("the name of this Lean option file lacks its right, strike or expiry".into()),
        (Class::Option, _, Some(given)) => Err(format!("the file names its own contract; give it without `{given}=`")),
        (_, contract, _) => Ok(format!("{}{}", path.ticker, contract.as_deref().unwrap_or_default())),
    }
}

fn zone(path: &LeanPath, class: Class, resolution: Resolution, options: &TapeOptions) -> Result<Zone, String> {
    if let Some(zone) = &options.tz {
        return Ok(zone.clone());
    }
    let name = zones::of(class, path.shelf.as_ref().map(|(_, market)| market.as_str()), &path.ticker);
    match name {
        Some(name) => name.parse(),
        None if resolution == Resolution::DAILY && class != Class::Forex => Ok(options.needs.calendar.zone()),
        None => Err("the path does not tell the zone of this Lean file; give it, as in --tz UTC".into()),
    }
}

fn notes(path: &LeanPath, rows: &RowReader, zone: &Zone) -> impl Iterator<Item = String> {
    let (class, is_tick) = (rows.class.name(), rows.resolution == Resolution::Tick);
    let quotes = path.quotes || rows.class == Class::Forex;
    let kind = if quotes { "quote" } else { "trade" };
    let layout = match rows.resolution {
        Resolution::Tick => format!("layout: Lean {class}, {kind} ticks"),
        Resolution::Bars(length) => format!("layout: Lean {class}, {kind} bars of {length}"),
    };
    let notes = [
        (true, layout),
        (path.shelf.is_none(), format!("outside Lean's folders, it is taken for {class} data by its name and prices")),
        (true, "the symbol is taken from the file's name".into()),
        (rows.resolution != Resolution::DAILY, format!("times are read as {zone}")),
        (rows.class.scale() > 1, "prices are divided by 10,000".into()),
        (rows.class == Class::Equity, "prices are as traded".into()),
        (is_tick, "ticks marked suspicious are dropped".into()),
        (is_tick && quotes, "a tick with one side keeps the other side of the tick before".into()),
        (!is_tick && quotes, "a quote bar is read as its closing quote, at its end".into()),
    ];
    notes.into_iter().filter_map(|(applies, note)| applies.then_some(note))
}

struct Lean {
    /// Dropped at the end, since a chain has thousands of short files under way at once.
    lines: Option<Lines>,
    rows: RowReader,
}

impl Decoder for Lean {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        builder.vouch_for_stamps(BarStamp::Open);
        while let Some(lines) = self.lines.as_mut().filter(|_| !builder.is_full()) {
            if !lines.fill()? {
                self.lines = None;
                break;
            }
            builder.place.line = lines.number + 1;
            let line = String::from_utf8_lossy(lines.take().trim_ascii());
            if !line.is_empty() {
                builder.row(|builder| self.rows.read(&line, builder))?;
            }
        }
        Ok(self.lines.is_some())
    }

    fn shape(&self) -> Shape {
        Shape { names_symbols: false, mixes_kinds: false, lists_actions: false }
    }

    fn rest_names_only(&mut self, _: &Symbol) -> Result<bool, TapeError> {
        Ok(true)
    }
}
