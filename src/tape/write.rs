//! Writes events in the plain layout, so that reading them back gives the same events.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::TapeError;
use super::columns::Field;
use super::steps::BarSteps;
use crate::market::{Bar, Batch, Duration, Event, EventKind, Price, Symbol, Zone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    JsonLines,
}

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Tape(#[from] TapeError),
}

pub struct Writer<W> {
    out: W,
    format: Format,
    /// By id, each as the format quotes it.
    names: Vec<String>,
    /// A CSV file's, once its header is written.
    table: Option<Table>,
    /// A label that waits for the first object.
    note: Option<serde_json::Value>,
    line: String,
}

/// What all the rows of a CSV file hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Table {
    /// Of one length that their stamps show, or each with its own.
    Bars(Option<Duration>),
    Quotes,
    Trades,
}

impl<W: Write> Writer<W> {
    pub fn new(out: W, format: Format) -> Self {
        Self { out, format, names: Vec::new(), table: None, note: None, line: String::new() }
    }

    /// Starts the file with a line of text that readers skip. JSON has no comments, so there it is a field.
    pub fn label(&mut self, text: &str) -> io::Result<()> {
        match self.format {
            Format::Csv => writeln!(self.out, "# {text}")?,
            Format::JsonLines => self.note = Some(text.into()),
        }
        Ok(())
    }

    pub fn write(&mut self, batch: &Batch) -> Result<(), WriteError> {
        let format = self.format;
        self.names.extend(batch.new_symbols.iter().map(|symbol| format.quote(symbol)));
        for event in &batch.events {
            if format == Format::Csv {
                self.check_table(event, &batch.events)?;
            }
            self.line.clear();
            self.compose(event);
            self.out.write_all(self.line.as_bytes())?;
        }
        Ok(())
    }

    fn check_table(&mut self, event: &Event, batch: &[Event]) -> Result<(), WriteError> {
        let unfit = |what| TapeError::new(format!("one CSV file cannot hold {what}; pass --to jsonl")).into();
        let needed = match event.kind {
            EventKind::Bar(bar) => Table::Bars(Some(length(event, &bar))),
            EventKind::Quote(_) => Table::Quotes,
            EventKind::Trade(_) => Table::Trades,
            EventKind::Regime(_) | EventKind::Clock => return Err(unfit("regime and clock events")),
        };
        match (self.table, needed) {
            (None, Table::Bars(Some(length))) if !stamps_show(length, batch) => self.start(Table::Bars(None)),
            (None, _) => self.start(needed),
            (Some(table), _) if table == needed => Ok(()),
            (Some(Table::Bars(None)), Table::Bars(_)) => Ok(()),
            (Some(Table::Bars(_)), Table::Bars(_)) => Err(unfit("bars of several lengths")),
            (Some(_), _) => Err(unfit("a mix of bars, quotes and trades")),
        }
    }

    fn start(&mut self, table: Table) -> Result<(), WriteError> {
        let columns = match self.table.insert(table) {
            Table::Bars(Some(_)) => "open,high,low,close,volume",
            Table::Bars(None) => "open,high,low,close,volume,interval",
            Table::Quotes => "bid,ask,bid_size,ask_size",
            Table::Trades => "price,size",
        };
        Ok(writeln!(self.out, "time,symbol,{columns}")?)
    }

    fn compose(&mut self, event: &Event) {
        let mut row = Row { line: &mut self.line, format: self.format };
        let name = &self.names[event.symbol.index()];
        match event.kind {
            EventKind::Bar(bar) => {
                // On both calendars a session opens on its own date in UTC.
                if bar.daily {
                    row.open(Zone::UTC.date(bar.start), "bar")
                } else {
                    row.open(bar.start, "bar")
                }
                row.raw(Field::Symbol, name);
                for (field, price) in Field::BAR_PRICES.into_iter().zip([bar.open, bar.high, bar.low, bar.close]) {
                    row.text(field, price);
                }
                row.text(Field::Volume, bar.volume);
                if self.table.is_none_or(|table| table == Table::Bars(None)) {
                    row.text(Field::Interval, length(event, &bar));
                }
            }
            EventKind::Quote(quote) => {
                row.open(event.time, "quote");
                row.raw(Field::Symbol, name);
                row.side(Field::Bid, quote.bid());
                row.side(Field::Ask, quote.ask());
                row.text(Field::BidSize, quote.bid_size);
                row.text(Field::AskSize, quote.ask_size);
            }
            EventKind::Trade(trade) => {
                row.open(event.time, "trade");
                row.raw(Field::Symbol, name);
                row.text(Field::Price, trade.price);
                row.text(Field::Size, trade.size);
            }
            EventKind::Regime(tag) => {
                row.open(event.time, "regime");
                row.raw(Field::Name, name.to_lowercase());
                row.raw(Field::Value, self.names[tag.index()].to_lowercase());
            }
            EventKind::Clock => row.open(event.time, "clock"),
        }
        if let Some(note) = self.note.take() {
            _ = write!(self.line, r#","note":{note}"#);
        }
        self.line.push_str(if self.format == Format::Csv { "\n" } else { "}\n" });
    }
}

impl Format {
    fn quote(self, symbol: &Symbol) -> String {
        match (self, symbol.as_str()) {
            (Self::JsonLines, name) => serde_json::Value::from(name).to_string(),
            (Self::Csv, name) if name.contains([',', '"']) => format!("\"{}\"", name.replace('"', "\"\"")),
            (Self::Csv, name) => name.into(),
        }
    }
}

/// A line being written. Writing to a string cannot fail.
struct Row<'a> {
    line: &'a mut String,
    format: Format,
}

impl Row<'_> {
    fn open(&mut self, time: impl std::fmt::Display, kind: &str) {
        _ = match self.format {
            Format::Csv => write!(self.line, "{time}"),
            Format::JsonLines => write!(self.line, r#"{{"time":"{time}","kind":"{kind}""#),
        };
    }

    fn raw(&mut self, field: Field, value: impl std::fmt::Display) {
        _ = match self.format {
            Format::Csv => write!(self.line, ",{value}"),
            Format::JsonLines => write!(self.line, r#","{}":{value}"#, field.name()),
        };
    }

    /// For a value that holds nothing to escape.
    fn text(&mut self, field: Field, value: impl std::fmt::Display) {
        match self.format {
            Format::Csv => self.raw(field, value),
            Format::JsonLines => self.raw(field, format_args!("\"{value}\"")),
        }
    }

    fn side(&mut self, field: Field, price: Option<Price>) {
        match price {
            Some(price) => self.text(field, price),
            None => self.raw(field, if self.format == Format::Csv { "" } else { "null" }),
        }
    }
}

pub(super) fn length(event: &Event, bar: &Bar) -> Duration {
    if bar.daily { Duration::DAY } else { event.time - bar.start }
}

/// Whether a reader would take these first events to be bars of that length, and be right.
fn stamps_show(expected: Duration, events: &[Event]) -> bool {
    let mut steps = BarSteps::default();
    for event in events {
        match event.kind {
            EventKind::Bar(bar) if length(event, &bar) == expected => steps.see(event.symbol, bar.start, !bar.daily),
            _ => return false,
        }
    }
    steps.length() == Ok(Some(expected).filter(|_| expected < Duration::DAY))
}
