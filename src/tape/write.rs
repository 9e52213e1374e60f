//! Writes events in the plain layout, so that reading them back gives the same events.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, Write};

use super::survey::Steps;
use super::table::Field;
use super::{Announced, SymbolChange, TapeError};
use crate::diagnostic::spreadsheet_safe;
use crate::market::{
    Action, Bar, Batch, Calendar, Date, Duration, Event, EventKind, Interval, Number, Symbol, SymbolId, Timestamp,
};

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
    calendar: Calendar,
    /// By id, each as the format quotes it.
    names: Vec<String>,
    /// A CSV file's, once its header is written.
    table: Option<Table>,
    /// A label that waits for the first object.
    note: Option<serde_json::Value>,
    /// A CSV file's columns for actions, and the figures that wait for their symbol's next row.
    action_columns: Vec<Field>,
    figures: BTreeMap<(SymbolId, &'static str), Number>,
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
    pub fn new(out: W, format: Format, calendar: Calendar) -> Self {
        Self {
            out,
            format,
            calendar,
            names: Vec::new(),
            table: None,
            note: None,
            action_columns: Vec::new(),
            figures: BTreeMap::new(),
            line: String::new(),
        }
    }

    /// Starts the file with a line of text that readers skip. JSON has no comments, so there it is a field.
    pub fn label(&mut self, text: &str) -> io::Result<()> {
        match self.format {
            Format::Csv => writeln!(self.out, "# {text}")?,
            Format::JsonLines => self.note = Some(text.into()),
        }
        Ok(())
    }

    /// Makes room for the actions to come, and writes the changes of symbol. It must come before the first batch.
    pub fn announce(&mut self, announced: &Announced) -> Result<(), WriteError> {
        if self.format == Format::Csv {
            let columns =
                [announced.has_splits.then_some(Field::Split), announced.has_dividends.then_some(Field::Dividend)];
            self.action_columns = columns.into_iter().flatten().collect();
            return if announced.changes.is_empty() { Ok(()) } else { Err(unfit("changes of symbol")) };
        }
        for SymbolChange { date, from, to } in &announced.changes {
            let [from, to] = [from, to].map(|symbol| self.format.quote(symbol));
            writeln!(self.out, r#"{{"time":"{date}","kind":"symbol_change","symbol":{from},"to":{to}}}"#)?;
        }
        Ok(())
    }

    pub fn write(&mut self, batch: &Batch) -> Result<(), WriteError> {
        let format = self.format;
        self.names.extend(batch.new_symbols.iter().map(|symbol| format.quote(symbol)));
        for event in &batch.events {
            if format == Format::Csv {
                if let EventKind::Action(action) = event.kind {
                    self.figures.insert((event.symbol, action.name()), action.figure());
                    continue;
                }
                self.check_table(event, &batch.events)?;
            }
            self.line.clear();
            self.compose(event);
            self.out.write_all(self.line.as_bytes())?;
        }
        Ok(())
    }

    fn check_table(&mut self, event: &Event, batch: &[Event]) -> Result<(), WriteError> {
        let needed = match event.kind {
            EventKind::Bar(bar) => Table::Bars((bar.start < event.time).then_some(bar.interval.length())),
            EventKind::Quote(_) => Table::Quotes,
            EventKind::Trade(_) => Table::Trades,
            EventKind::Action(_) => return Ok(()),
            EventKind::Regime(_) | EventKind::Input(_) | EventKind::Clock => {
                return Err(unfit("regime and clock events"));
            }
        };
        match (self.table, needed) {
            (None, Table::Bars(Some(length))) if !stamps_show(length, batch, self.calendar) => {
                self.start(Table::Bars(None))
            }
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
        let actions = String::from_iter(self.action_columns.iter().flat_map(|field| [",", field.name()]));
        Ok(writeln!(self.out, "time,symbol,{columns}{actions}")?)
    }

    fn compose(&mut self, event: &Event) {
        let mut row = Row { line: &mut self.line, format: self.format };
        let name = &self.names[event.symbol.index()];
        match event.kind {
            EventKind::Bar(bar) => {
                let written = WrittenBar::new(event, &bar, self.calendar);
                match written.date {
                    Some(date) => row.open(date, "bar"),
                    None => row.open(written.start, "bar"),
                }
                row.raw(Field::Symbol, name);
                for (field, price) in Field::BAR_PRICES.into_iter().zip([bar.open, bar.high, bar.low, bar.close]) {
                    row.text(field, price);
                }
                row.optional(Field::Volume, bar.volume.known());
                if self.table.is_none_or(|table| table == Table::Bars(None)) {
                    row.text(Field::Interval, written.interval());
                }
            }
            EventKind::Quote(quote) => {
                row.open(event.time, "quote");
                row.raw(Field::Symbol, name);
                row.optional(Field::Bid, quote.bid());
                row.optional(Field::Ask, quote.ask());
                row.text(Field::BidSize, quote.bid_size);
                row.text(Field::AskSize, quote.ask_size);
            }
            EventKind::Trade(trade) => {
                row.open(event.time, "trade");
                row.raw(Field::Symbol, name);
                row.text(Field::Price, trade.price);
                row.text(Field::Size, trade.size);
            }
            EventKind::Action(action) => {
                row.open(self.calendar.zone().date(event.time), action.name());
                row.raw(Field::Symbol, name);
                row.text(
                    if matches!(action, Action::Split(_)) { Field::Ratio } else { Field::Amount },
                    action.figure(),
                );
            }
            EventKind::Regime(tag) => {
                row.open(event.time, "regime");
                row.raw(Field::Name, name.to_lowercase());
                row.raw(Field::Value, self.names[tag.index()].to_lowercase());
            }
            EventKind::Input(_) => unreachable!("only a document reads further columns"),
            EventKind::Clock => row.open(event.time, "clock"),
        }
        for field in &self.action_columns {
            row.optional(*field, self.figures.remove(&(event.symbol, field.name())));
        }
        if let Some(note) = self.note.take() {
            _ = write!(self.line, r#","note":{note}"#);
        }
        self.line.push_str(if self.format == Format::Csv { "\n" } else { "}\n" });
    }
}

fn unfit(what: &str) -> WriteError {
    TapeError::new(format!("one CSV file cannot hold {what}; pass --to jsonl")).into()
}

impl Format {
    fn quote(self, symbol: &Symbol) -> String {
        match (self, symbol.as_str()) {
            (Self::JsonLines, name) => serde_json::Value::from(name).to_string(),
            (Self::Csv, name) if name.contains([',', '"', ';', '|']) => {
                format!("\"{}\"", spreadsheet_safe(name).replace('"', "\"\""))
            }
            (Self::Csv, name) => spreadsheet_safe(name),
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

    fn optional(&mut self, field: Field, amount: Option<impl std::fmt::Display>) {
        match amount {
            Some(amount) => self.text(field, amount),
            None => self.raw(field, if self.format == Format::Csv { "" } else { "null" }),
        }
    }
}

/// How a bar's times are written.
pub(super) struct WrittenBar {
    /// If it is that whole day's.
    pub date: Option<Date>,
    pub start: Timestamp,
    length: Duration,
    /// How long it lasted, if less than its length.
    lasted: Option<Duration>,
}

impl WrittenBar {
    pub fn new(event: &Event, bar: &Bar, calendar: Calendar) -> Self {
        let (length, lasted) = (bar.interval.length(), event.time - bar.start);
        let day = bar.is_daily().then(|| calendar.session_from(event)).flatten().filter(|day| day.close == event.time);
        // A closed day has no Session of its own.
        let day = day.or_else(|| bar.is_daily().then(|| calendar.hours(calendar.date_at(bar.start))));
        let day = day.filter(|day| day.close == event.time && (day.open == bar.start || lasted == Duration::ZERO));
        let (start, whole) = match day {
            Some(day) => (day.open, day.close - day.open),
            None => (if lasted == Duration::ZERO { event.time - length } else { bar.start }, length),
        };
        Self { date: day.map(|day| day.date), start, length, lasted: (lasted < whole).then_some(lasted) }
    }

    pub fn interval(&self) -> String {
        let length = Interval::name(self.length);
        self.lasted.map_or(length.clone(), |lasted| format!("{lasted} of {length}"))
    }
}

/// Whether a reader would take these first events to be whole bars of that length, and be right.
fn stamps_show(expected: Duration, events: &[Event], calendar: Calendar) -> bool {
    let mut steps = Steps::new(calendar);
    for event in events.iter().filter(|event| !matches!(event.kind, EventKind::Action(_))) {
        let EventKind::Bar(bar) = &event.kind else { return false };
        let written = WrittenBar::new(event, bar, calendar);
        if written.length != expected || written.lasted.is_some() {
            return false;
        }
        steps.see(event.symbol, bar.start, written.date.is_none());
    }
    steps.length(None, false) == Ok(Some(expected).filter(|_| steps.has_times()))
}
