//! CSV and its relatives, as programs write them and as spreadsheets save them.

use super::cells::Cells;
use super::fast::FastPath;
use super::header;
use super::lines::{Lines, MAX_LINE_BYTES};
use crate::market::{Number, Symbol};
use crate::tape::builder::Builder;
use crate::tape::decoder::{Decoder, Shape};
use crate::tape::error::Fault;
use crate::tape::ledger::Ledger;
use crate::tape::table::{DecimalMark, Field, Kind, Record, TableReader};
use crate::tape::{DateOrder, TapeError};

/// How many rows are searched for a sign of the decimal mark.
const MARK_SAMPLE_ROWS: usize = 200;
const MAX_FOOTER_FAULTS: usize = 1000;
/// How a spreadsheet's last rows begin when they hold numbers.
const SUMMARIES: [&str; 8] = ["total", "grand total", "sum", "average", "mean", "count", "min", "max"];

pub struct Delimited {
    lines: Lines,
    delimiter: u8,
    reader: TableReader,
    /// How many cells a row needs.
    width: usize,
    cells: Cells,
    fast: Option<FastPath>,
    /// The lines that passed for a footer, and what is wrong with each, should a row follow them.
    footer: Vec<(u64, Fault)>,
}

impl Delimited {
    pub fn open(mut lines: Lines, ledger: &Ledger) -> Result<Self, TapeError> {
        let (delimiter, table) = header::find(&mut lines, ledger)?;
        let mut cells = Cells::new(delimiter);
        lines.fill()?;
        let columns: Vec<_> = table.read_columns().filter(|(_, field)| field.is_amount()).collect();
        let mut mark_in = |lines: &Lines| {
            let sample = lines.ready().split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
            let amounts = sample.take(MARK_SAMPLE_ROWS).flat_map(|line| {
                cells.split(line);
                Vec::from_iter(columns.iter().map(|(column, _)| cells.get(*column).into_owned()))
            });
            DecimalMark::among(amounts, delimiter)
        };
        let mut mark = mark_in(&lines);
        if mark.is_err() {
            lines.look_ahead(MARK_SAMPLE_ROWS)?;
            mark = mark_in(&lines);
        }
        let (Ok(mark) | Err(mark)) = mark;
        let (fast, width) =
            (FastPath::new(&table, delimiter, mark), table.read_columns().map(|(column, _)| column + 1).max());
        let is_listed = table.headings.is_empty();
        let format = if is_listed { "delimited text, read by --columns" } else { "delimited text, read by its header" };
        let reader = TableReader::new(table, format, mark);
        Ok(Self { lines, delimiter, reader, width: width.unwrap_or(0), cells, fast, footer: Vec::new() })
    }

    /// Reads the next row, whatever it is like.
    fn read_row(&mut self, builder: &mut Builder) -> Result<(), TapeError> {
        builder.place.line = self.lines.number + 1;
        let line = self.lines.take();
        let is_comment = line.starts_with(b"#") && (line.starts_with(b"# ") || !line.contains(&self.delimiter));
        if line.is_empty() || is_comment {
            return Ok(());
        }
        let mut whole = self.cells.split(line);
        while !whole {
            if self.lines.live.is_some() {
                return builder
                    .refuse(builder.place.line, Fault::OfRow("a quotation mark is not closed on this line".into()));
            } else if self.cells.bytes > MAX_LINE_BYTES || !self.lines.fill()? {
                let cause = "a quotation mark opens here and is not closed; close it, or take it out";
                return builder.refuse(builder.place.line, Fault::OfFile(cause.into()));
            }
            whole = self.cells.go_on(self.lines.take());
        }
        let (cells, line) = (&self.cells, builder.place.line);
        let cell = |column| cells.get(column);
        let mut record = self.reader.shared(&cell);
        let fault = match self.reader.stamp(&mut record, builder) {
            _ if cells.iter().all(|cell| cell.is_empty()) => return Ok(()),
            Ok(stamp) => {
                self.footer.drain(..).try_for_each(|(line, fault)| builder.refuse(line, fault))?;
                match self.check_width() {
                    Ok(()) => return self.reader.build(record, stamp, &cell, builder),
                    Err(cause) => cause.into(),
                }
            }
            Err(_) if self.repeats_header() => return Ok(()),
            Err(fault @ Fault::OfRow(_)) if self.lines.live.is_none() && self.may_be_footer(&record) => {
                self.footer.extend((self.footer.len() < MAX_FOOTER_FAULTS).then_some((line, fault)));
                return Ok(());
            }
            Err(fault) => fault,
        };
        self.footer.drain(..).chain([(line, fault)]).try_for_each(|(line, fault)| builder.refuse(line, fault))
    }

    fn check_width(&self) -> Result<(), String> {
        let (fields, count) = (&self.reader.table.fields, self.cells.iter().len());
        let mend = if count < self.width {
            "it may be cut short"
        } else if self.cells.iter().skip(fields.len()).any(|cell| !cell.is_empty()) {
            "a value that holds the delimiter needs quotation marks"
        } else {
            return Ok(());
        };
        Err(format!("this row has {count} cells, but there are {} columns; {mend}", fields.len()))
    }

    /// As where files were joined end to end.
    fn repeats_header(&self) -> bool {
        let cells = self.cells.iter().map(|cell| cell.trim_start_matches('\u{feff}').to_lowercase());
        cells.eq(self.reader.table.headings.iter().map(|heading| heading.to_lowercase()))
    }

    /// Words without prices, or a row of totals; not a row whose time is damaged.
    fn may_be_footer(&self, record: &Record) -> bool {
        let first = self.cells.iter().find(|cell| !cell.is_empty()).unwrap_or_default().to_lowercase();
        if SUMMARIES.contains(&first.trim_end_matches([':', 's'])) {
            return true;
        }
        let is_number =
            |column| self.reader.mark.plain(&self.cells.get(column)).is_ok_and(|plain| plain.parse::<Number>().is_ok());
        let figures: &[Field] = if self.reader.table.kind() == Some(Kind::Actions) {
            &[Field::Split, Field::Dividend]
        } else {
            &Field::PRICES
        };
        let priced = self
            .reader
            .table
            .read_columns()
            .filter(|(column, field)| figures.contains(field) && is_number(*column))
            .count();
        let time = record.time();
        let cut_short =
            time.starts_with(char::is_numeric) && time.bytes().all(|byte| b"0123456789-/.:+ TZ".contains(&byte));
        // One number may be a count of rows, unless it is all the price that a row has.
        !cut_short && priced <= usize::from(!time.is_empty() && self.reader.table.kind() == Some(Kind::Bar))
    }
}

impl Decoder for Delimited {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        while self.lines.fill()? {
            if let Some(fast) = self.fast.as_mut().filter(|_| self.footer.is_empty() && self.reader.is_plain()) {
                fast.read(&mut self.lines, self.reader.actions.as_ref(), builder);
            }
            if !builder.is_full() && !self.lines.ready().is_empty() {
                self.read_row(builder)?;
            }
            if builder.is_full() || self.lines.would_wait() {
                return Ok(true);
            }
        }
        match builder.stamps.order {
            Some(DateOrder::DayFirst) => builder.note("dates have the day before the month"),
            Some(DateOrder::MonthFirst) => builder.note("dates have the month before the day"),
            None => {}
        }
        Ok(false)
    }

    fn shape(&self) -> Shape {
        self.reader.table.shape()
    }

    fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError> {
        Ok(self.reader.table.has_plain_symbols() && self.lines.rest_names_only(symbol, self.delimiter)?)
    }
}
