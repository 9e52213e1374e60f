//! Lean's `factor_files` and `map_files`. Both are named after a company's last ticker, and its prices after the ticker
//! of their day.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::path::date;
use crate::market::{BILLION, Date, Number, Price, Symbol, Timestamp, Zone};
use crate::tape::TapeError;
use crate::tape::actions::{Origin, SymbolChange};
use crate::tape::error::quoted;
use crate::tape::ledger::Ledger;
use crate::tape::source::unreadable;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A stock whose prices lie in Lean's folders.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shelved {
    /// Such as `equity/usa`.
    pub market: PathBuf,
    pub ticker: Symbol,
    /// From `SYMBOL=path`.
    pub given: Option<Symbol>,
}

/// A line of either file.
struct Row {
    date: Date,
    cells: Vec<String>,
    origin: Origin,
}

/// Enters the actions of every stock that the surveys found.
pub fn read_actions(ledger: &Ledger) -> Result<(), TapeError> {
    let stocks = std::mem::take(&mut ledger.book.borrow_mut().shelved);
    let priced: IndexSet<_> = stocks.iter().filter(|stock| stock.given.is_none()).map(|stock| &stock.ticker).collect();
    let wanted: IndexSet<_> = priced.iter().copied().chain(&ledger.options.needs.symbols).collect();
    let mut indexes = IndexMap::new();
    for Shelved { market, ticker, given } in &stocks {
        let (maps, mut file) = (market.join("map_files"), PathBuf::from(format!("{ticker}.csv").to_lowercase()));
        if maps.is_dir() && !maps.join(&file).is_file() {
            if !indexes.contains_key(market) {
                indexes.insert(market, index(&maps)?);
            }
            file = indexes[market].get(ticker).map_or(file, |(_, file)| file.clone());
        }
        let (map, own) = (rows(&maps.join(&file))?, given.as_ref().unwrap_or(ticker));
        if !ledger.options.prices_adjusted {
            enter_names(&map, ticker, own, |name| given.is_none() && wanted.contains(name), ledger)?;
        }
        // An action goes with the prices of its day, or if those were not given, waits for the next.
        let name_on = |date: Date| {
            let name = map.iter().find(|row| date <= row.date).map(Row::ticker);
            name.filter(|name| given.is_none() && priced.contains(name)).unwrap_or_else(|| own.clone())
        };
        let factors = rows(&market.join("factor_files").join(&file))?;
        ledger.book.borrow_mut().splits_known.extend(factors.first().map(|_| own.clone()));
        factors.array_windows().try_for_each(|[row, next]| enter_factors(row, next, name_on, ledger))?;
    }
    Ok(())
}

/// The first row of a map has the company's first day, and each later one its last day under a ticker.
fn enter_names(
    map: &[Row],
    ticker: &Symbol,
    own: &Symbol,
    is_wanted: impl Fn(&Symbol) -> bool,
    ledger: &Ledger,
) -> Result<(), TapeError> {
    let mut book = ledger.book.borrow_mut();
    let first_day = match map.iter().position(|row| row.ticker() == *ticker) {
        Some(0) => Some(map[0].date),
        Some(index) => Some(map[index - 1].next_day(ledger)),
        None => None,
    };
    book.first_days.extend(first_day.map(|day| (own.clone(), day)));
    if map.iter().map(Row::ticker).any(|name| name != *ticker && is_wanted(&name)) {
        for [row, next] in map.array_windows() {
            let change = SymbolChange { date: row.next_day(ledger), from: row.ticker(), to: next.ticker() };
            book.change(change, row.origin.clone())?;
        }
    }
    Ok(())
}

/// A row has the factors for dividends and for splits up to the eve of an ex-date, and that day's close.
fn enter_factors(row: &Row, next: &Row, name_on: impl Fn(Date) -> Symbol, ledger: &Ledger) -> Result<(), TapeError> {
    let (mut book, date) = (ledger.book.borrow_mut(), row.next_day(ledger));
    let (kept, ratio) = (row.figure(0)? / next.figure(0)?, next.figure(1)? / row.figure(1)?);
    if (ratio - 1.0).abs() > 1e-4 {
        book.split(date, name_on(date), Number(libm::round(ratio * BILLION as f64) as i128), row.origin.clone())?;
    }
    if kept != 1.0 && !ledger.options.prices_adjusted {
        // The close is that of an old share, and a dividend is paid on the new ones.
        let cents = libm::round(100.0 * row.figure(2)? * (1.0 - kept) / ratio).clamp(-1e11, 1e11);
        book.dividend(date, name_on(date), Price(cents as i64 * (BILLION / 100)), row.origin.clone())?;
    }
    Ok(())
}

/// For each ticker, the last day on which a company had it, and that company's file.
fn index(maps: &Path) -> Result<IndexMap<Symbol, (Date, PathBuf)>, TapeError> {
    let unreadable = |error| unreadable(&maps.display().to_string(), &error);
    let mut index: IndexMap<_, (Date, PathBuf)> = IndexMap::new();
    for entry in fs::read_dir(maps).map_err(unreadable)? {
        let file = PathBuf::from(entry.map_err(unreadable)?.file_name());
        if file.extension().is_some_and(|ending| ending == "csv") && !file.to_string_lossy().starts_with('.') {
            for row in rows(&maps.join(&file))? {
                let held = (row.date, file.clone());
                let latest = index.entry(row.ticker()).or_insert(held.clone());
                *latest = held.max(latest.clone());
            }
        }
    }
    Ok(index)
}

/// In the order of their dates. There are none if there is no such file.
fn rows(path: &Path) -> Result<Vec<Row>, TapeError> {
    let (name, mut rows): (Arc<str>, _) = (path.display().to_string().into(), Vec::new());
    if !path.is_file() {
        return Ok(rows);
    }
    let mut text = BufReader::new(File::open(path).map_err(|error| unreadable(&name, &error))?).take(MAX_FILE_BYTES);
    for (line, number) in (&mut text).split(b'\n').zip(1..) {
        let (line, origin) = (line.map_err(|error| unreadable(&name, &error))?, Origin(name.clone(), number));
        let line = String::from_utf8_lossy(&line);
        let mut cells = line.trim_start_matches('\u{feff}').split(',').map(|cell| cell.trim().to_owned());
        let (day, cells) = (cells.next().unwrap_or_default(), Vec::from_iter(cells));
        match date(&day).filter(|_| cells.first().is_some_and(|cell| !cell.is_empty())) {
            Some(midnight) => rows.push(Row { date: Zone::UTC.date(Timestamp(midnight)), cells, origin }),
            None if line.trim().is_empty() => {}
            None => {
                return Err(
                    origin.refusal(format!("{} is not a date such as 20240304 and its values", quoted(line.trim())))
                );
            }
        }
    }
    if text.limit() == 0 {
        return Err(TapeError::in_file(&name, "this file is longer than 16 MiB, which is the limit"));
    }
    rows.sort_by_key(|row| row.date);
    Ok(rows)
}

impl Row {
    fn ticker(&self) -> Symbol {
        Symbol::new(&self.cells[0])
    }

    fn next_day(&self, ledger: &Ledger) -> Date {
        ledger.options.needs.calendar.days_after(self.date).next().unwrap_or(self.date)
    }

    fn figure(&self, column: usize) -> Result<f64, TapeError> {
        let figure = self.cells.get(column).and_then(|cell| cell.parse::<f64>().ok());
        figure.filter(|figure| figure.is_normal() && *figure > 0.0).ok_or_else(|| {
            let name = ["factor for dividends", "factor for splits", "close"][column];
            self.origin.refusal(format!("this row needs a {name} above zero; mend it, or move the file away"))
        })
    }
}
