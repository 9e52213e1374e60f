//! CSV and its relatives, as programs write them and as spreadsheets save them.

use super::DecimalMark;
use super::cells::Cells;
use super::fast::FastPath;
use super::habits::Habits;
use super::header::Header;
use super::layouts::Habit;
use super::lines::{Lines, MAX_LINE_BYTES};
use crate::market::{Number, Symbol};
use crate::tape::builder::Builder;
use crate::tape::columns::Field;
use crate::tape::decoder::{Decoder, Shape};
use crate::tape::record::{Kind, Record};
use crate::tape::{DateOrder, TapeError, TapeOptions};

/// How many rows are searched for a sign of the decimal mark.
const MARK_SAMPLE_ROWS: usize = 200;
/// How a spreadsheet's last rows begin when they hold numbers.
const SUMMARIES: [&str; 8] = ["total", "grand total", "sum", "average", "mean", "count", "min", "max"];

pub struct Delimited {
    lines: Lines,
    header: Header,
    habits: Habits,
    /// The builder has been told what to assume.
    begun: bool,
    cells: Cells,
    mark: DecimalMark,
    fast: Option<FastPath>,
    /// What is wrong with a line that passed for a footer, should a row follow it.
    footer: Option<TapeError>,
}

impl Delimited {
    pub fn open(mut lines: Lines, options: &TapeOptions) -> Result<Self, TapeError> {
        let header = Header::find(&mut lines, options.columns.as_ref())?;
        let mut cells = Cells::new(header.delimiter);
        lines.fill()?;
        let (mut amounts, mut rows) = (Vec::new(), Vec::new());
        let sample = lines.ready().split(|byte| b"\r\n".contains(byte)).filter(|line| !line.is_empty());
        for line in sample.take(MARK_SAMPLE_ROWS) {
            cells.split(line);
            let row = cells.iter().zip(&header.fields).filter(|(_, field)| field.is_some_and(Field::is_amount));
            amounts.extend(row.map(|(cell, _)| cell.into_owned()));
            if header.layout.habit != Habit::None {
                rows.push(cells.iter().map(Into::into).collect());
            }
        }
        let mark = DecimalMark::among(&amounts, header.delimiter);
        let habits = Habits::new(&header, &lines.file, &rows);
        let fast = FastPath::new(&header, mark).filter(|_| habits.leave_rows_alone());
        Ok(Self { fast, lines, header, habits, begun: false, cells, mark, footer: None })
    }

    /// Reads the next row, whatever it is like.
    fn read_row(&mut self, builder: &mut Builder) -> Result<(), TapeError> {
        builder.place.line = self.lines.number + 1;
        let line = self.lines.take();
        let is_comment = line.starts_with(b"#") && (line.starts_with(b"# ") || !line.contains(&self.header.delimiter));
        if line.is_empty() || is_comment {
            return Ok(());
        }
        let mut whole = self.cells.split(line);
        while !whole {
            if self.cells.bytes > MAX_LINE_BYTES || !self.lines.fill()? {
                return Err(builder.refusal("a quotation mark opens here and is not closed".into()));
            }
            whole = self.cells.go_on(self.lines.take());
        }
        let mut record = Record::default();
        record.mark = self.mark;
        for (cell, field) in self.cells.iter().zip(&self.header.fields) {
            field.iter().for_each(|field| record.set(*field, cell.clone()));
        }
        match record.stamp(builder) {
            Ok(stamp) => {
                self.footer.take().map_or(Ok(()), Err)?;
                let cell = |column| self.cells.iter().nth(column).unwrap_or_default().into_owned();
                let mended = self.check_width().and_then(|()| self.habits.mend(&mut record, cell));
                let built = mended.and_then(|is_event| if is_event { record.build(stamp, builder) } else { Ok(()) });
                built.map_err(|cause| builder.refusal(cause))
            }
            Err(_) if self.cells.iter().all(|cell| cell.is_empty()) || self.repeats_header() => Ok(()),
            Err(cause) if self.may_be_footer(&record) => {
                self.footer.get_or_insert_with(|| builder.refusal(cause));
                Ok(())
            }
            Err(cause) => Err(self.footer.take().unwrap_or_else(|| builder.refusal(cause))),
        }
    }

    fn check_width(&self) -> Result<(), String> {
        let (fields, count) = (&self.header.fields, self.cells.iter().len());
        let mend = if fields.iter().skip(count).any(Option::is_some) {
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
        cells.eq(self.header.headings.iter().map(|heading| heading.to_lowercase()))
    }

    /// Words without prices, or a row of totals; not a row whose time is damaged.
    fn may_be_footer(&self, record: &Record) -> bool {
        let first = self.cells.iter().find(|cell| !cell.is_empty()).unwrap_or_default().to_lowercase();
        if SUMMARIES.contains(&first.trim_end_matches([':', 's'])) {
            return true;
        }
        let is_number = |field: &Field| matches!(record.amount::<Number>(*field), Ok(Some(_)));
        let priced = Field::PRICES.iter().filter(|field| is_number(field)).count();
        let time = record.time();
        let cut_short =
            time.starts_with(char::is_numeric) && time.bytes().all(|byte| b"0123456789-/.:+ TZ".contains(&byte));
        // One number may be a count of rows, unless it is all the price that a row has.
        !cut_short && priced <= usize::from(!time.is_empty() && self.header.kind() == Some(Kind::Bar))
    }
}

impl Decoder for Delimited {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        if !std::mem::replace(&mut self.begun, true) {
            self.habits.assume(&self.header, builder);
        }
        while self.lines.fill()? {
            if let Some(fast) = self.fast.as_mut().filter(|_| self.footer.is_none()) {
                fast.read(&mut self.lines, builder);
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
        Shape {
            names_symbols: self.header.has(Field::Symbol) || self.header.is_chain(),
            mixes_kinds: self.header.has(Field::Kind),
        }
    }

    fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError> {
        Ok(!self.header.is_chain() && self.lines.rest_names_only(symbol, self.header.delimiter)?)
    }
}
