//! Finds the header of delimited text below any titles, and with it the delimiter and what each column holds.

use super::cells::Cells;
use super::layouts::{BY_PLACE, Habit, Layout};
use super::lines::Lines;
use crate::tape::columns::{Field, same_name};
use crate::tape::error::quoted;
use crate::tape::record::Kind;
use crate::tape::stamp::StampReader;
use crate::tape::{Columns, TapeError};

const DELIMITERS: [u8; 4] = *b",;\t|";
const MAX_TITLE_LINES: usize = 100;
const LAYOUTS: &str = "bars need time,open,high,low,close, quotes time,bid,ask and trades time,price";

pub struct Header {
    pub delimiter: u8,
    /// By column.
    pub fields: Vec<Option<Field>>,
    /// As written; empty if the columns were given by their places.
    pub headings: Vec<String>,
    pub layout: &'static Layout,
    /// The symbol that a further row of the header names.
    pub ticker: Option<String>,
}

impl Header {
    /// Leaves `lines` at the first row.
    pub fn find(lines: &mut Lines, columns: Option<&Columns>) -> Result<Self, TapeError> {
        if let Some(fields) = columns.and_then(Columns::by_place) {
            return Self::by_place(lines, fields);
        }
        // The line that came nearest to being a header: its known columns, its number and its fault.
        let mut nearest = (0, lines.number + 1, no_header(lines.peek()));
        for _ in 0..=MAX_TITLE_LINES {
            if !lines.fill()? {
                break;
            }
            // Below a header that is at fault, rows are not taken for those of a layout that has none.
            if let Some(header) = Self::of_row(lines).filter(|_| columns.is_none() && nearest.0 < 2) {
                return Ok(header);
            }
            for header in Self::readings(lines.take(), columns) {
                let header = header.with_unnamed_index(lines)?;
                let known = header.fields.iter().flatten().count();
                match header.fault(columns) {
                    None => return header.with_further_rows(lines),
                    Some(fault) if known > nearest.0 => nearest = (known, lines.number, fault),
                    Some(_) => {}
                }
            }
        }
        if nearest.0 < 2 && !lines.ready().is_empty() {
            nearest.2 += &format!("; at most {MAX_TITLE_LINES} lines may stand above a header");
        }
        Err(TapeError::at(&lines.file, nearest.1, nearest.2))
    }

    pub fn has(&self, field: Field) -> bool {
        self.fields.contains(&Some(field))
    }

    pub fn is_chain(&self) -> bool {
        Field::OF_CHAINS.iter().any(|field| self.has(*field))
    }

    pub fn column_headed(&self, name: &str) -> Option<usize> {
        self.headings.iter().position(|heading| same_name(heading, name))
    }

    /// What every row holds, unless each says so itself.
    pub fn kind(&self) -> Option<Kind> {
        Kind::of(|field| self.has(field)).ok().filter(|_| !self.has(Field::Kind))
    }

    /// The line as a header, under each delimiter that it holds.
    fn readings(line: &[u8], columns: Option<&Columns>) -> Vec<Self> {
        let header = |(delimiter, headings): (u8, Vec<String>)| {
            let layout = Layout::of_header(&headings);
            // The user's word comes first, then the layout's, then the usual meaning.
            let meaning = |heading: &String| {
                let own =
                    layout.headings.iter().find(|(_, name)| same_name(name, heading)).map(|(field, _)| (*field, 1));
                match Field::named(heading, columns) {
                    given @ Some((_, 0)) => given,
                    usual => own.or(usual.map(|(field, rank)| (field, rank + 1))),
                }
            };
            let named: Vec<_> = headings.iter().map(meaning).collect();
            let mut best = [usize::MAX; Field::COUNT];
            named.iter().flatten().for_each(|&(field, rank)| best[field as usize] = best[field as usize].min(rank));
            let winner = |named: Option<(Field, usize)>| Some(named.filter(|(f, rank)| best[*f as usize] == *rank)?.0);
            Self { delimiter, fields: named.into_iter().map(winner).collect(), headings, layout, ticker: None }
                .without_summaries()
        };
        splits(line).map(header).collect()
    }

    /// Leaves out prices that tell of earlier trades, or of none, and so are no events of their row's time.
    fn without_summaries(mut self) -> Self {
        let is_quoted_chain = self.has(Field::Bid) && self.is_chain();
        let lacks_action = self.layout.habit == Habit::Records
            && self.column_headed("rtype").is_some()
            && self.column_headed("action").is_none();
        for held in &mut self.fields {
            held.take_if(|field| {
                (is_quoted_chain && Field::SUMMARIES.contains(field)) || (lacks_action && *field == Field::Price)
            });
        }
        self
    }

    /// pandas writes no heading over an index that has no name. It holds times, or else row numbers.
    fn with_unnamed_index(mut self, rows: &mut Lines) -> Result<Self, TapeError> {
        let is_unnamed = self.headings.first().is_some_and(String::is_empty);
        if is_unnamed && self.lacks() == Some(Field::Time) && self.kind().is_some() && rows.fill()? {
            let is_row_number = |cell: &str| cell.len() < "20240304".len() && cell.parse::<u32>().is_ok();
            if !splits(rows.peek()).any(|(delimiter, cells)| delimiter == self.delimiter && is_row_number(&cells[0])) {
                self.fields[0] = Some(Field::Time);
            }
        }
        Ok(self)
    }

    /// The columns of a known layout without a header, if the next line is one of its rows.
    fn of_row(lines: &Lines) -> Option<Self> {
        splits(lines.peek()).find_map(|(delimiter, cells)| {
            let layout = Layout::of_row(&cells, delimiter, &lines.file)?;
            let mut fields = layout.places.to_vec();
            fields.resize(cells.len(), None);
            Some(Self { delimiter, fields, headings: Vec::new(), layout, ticker: None })
        })
    }

    fn with_further_rows(mut self, lines: &mut Lines) -> Result<Self, TapeError> {
        while self.layout.habit == Habit::TickerRow && lines.fill()? {
            let row = splits(lines.peek()).find(|(delimiter, _)| *delimiter == self.delimiter).unwrap_or_default().1;
            match row.first().and_then(|label| Field::named(label, None)) {
                Some((Field::Symbol, _)) => self.ticker = row.into_iter().nth(1).filter(|ticker| !ticker.is_empty()),
                Some((Field::Time | Field::Date, _)) => {}
                _ => break,
            }
            lines.take();
        }
        Ok(self)
    }

    fn by_place(lines: &mut Lines, fields: &[Option<Field>]) -> Result<Self, TapeError> {
        let mut header =
            Self { delimiter: b',', fields: fields.to_vec(), headings: Vec::new(), layout: &BY_PLACE, ticker: None };
        if let Some(field) = header.lacks() {
            return Err(TapeError::in_file(&lines.file, format!("--columns has no `{}`: {LAYOUTS}", field.name())));
        }
        let first = lines.number + 1;
        let is_value = |(cell, field): (&String, &Option<Field>)| match field {
            Some(Field::Time | Field::Date) => StampReader::new(None).read(cell, 0).is_ok(),
            _ => field.is_some_and(Field::is_amount) && cell.parse::<f64>().is_ok(),
        };
        while lines.number <= first + MAX_TITLE_LINES as u64 && lines.fill()? {
            let rows = splits(lines.peek()).filter(|(_, cells)| cells.iter().zip(fields).any(is_value));
            // A decimal comma makes more cells than there are, so the comma is the last resort.
            if let Some((delimiter, cells)) = rows.filter(|(_, cells)| cells.len() >= fields.len()).last() {
                header.delimiter = delimiter;
                header.fields.resize(cells.len(), None);
                return Ok(header);
            }
            if splits(lines.peek()).any(|(_, cells)| cells.iter().zip(fields).filter(|c| is_value(*c)).count() > 1) {
                break;
            }
            lines.take();
        }
        Err(TapeError::at(&lines.file, first, format!("the rows lack the {} columns of --columns", fields.len())))
    }

    fn lacks(&self) -> Option<Field> {
        match () {
            () if !self.has(Field::Time) && !self.has(Field::Date) => Some(Field::Time),
            () if self.has(Field::Kind) => None,
            () => Kind::of(|field| self.has(field)).err(),
        }
    }

    fn fault(&self, columns: Option<&Columns>) -> Option<String> {
        let headings = || quoted(&self.headings.join(","));
        if let Some(absent) = columns.and_then(|columns| columns.absent_from(&self.headings)) {
            return Some(format!("--columns names `{absent}`, but the header is {}", headings()));
        }
        if let Some(name) = self.lacks().map(Field::name) {
            let mend = match name == "open" && self.has(Field::Close) && !self.has(Field::High) {
                true => "to read closes alone as trades, pass --columns price=close".into(),
                false => format!("if another heading means it, pass --columns {name}=HEADING"),
            };
            return Some(format!("the header {} has no `{name}`: {LAYOUTS}; {mend}", headings()));
        }
        let mut seen = [false; Field::COUNT];
        let twice = self.fields.iter().flatten().find(|field| std::mem::replace(&mut seen[**field as usize], true))?;
        if self.layout.habit == Habit::TickerRow {
            return Some("this download holds several tickers side by side; save each in a file of its own".into());
        }
        Some(format!("two columns are headed `{}`; name them in order, as in --columns time,_,price", twice.name()))
    }
}

/// Whether a line is a whole header, although it may look like a comment.
pub fn is_plausible(line: &[u8]) -> bool {
    Header::readings(line, None).iter().any(|header| header.lacks().is_none())
}

/// The line's cells under each delimiter that ends one. A quotation mark that stays open hides all that follow it.
fn splits(line: &[u8]) -> impl Iterator<Item = (u8, Vec<String>)> {
    let readings = DELIMITERS.into_iter().filter(|delimiter| line.contains(delimiter)).map(|delimiter| {
        let mut cells = Cells::new(delimiter);
        cells.split(line);
        (delimiter, cells.iter().map(Into::into).collect::<Vec<_>>())
    });
    readings.filter(|(_, cells)| !cells.is_empty())
}

fn no_header(line: &[u8]) -> String {
    format!(
        "{} is not a header, and none follows it: {LAYOUTS}; \
         name the columns in order, as in --columns time,open,high,low,close,volume",
        quoted(&String::from_utf8_lossy(line))
    )
}
