//! Finds the header of delimited text below any titles, and with it the delimiter.

use std::cell::RefCell;

use super::cells::Cells;
use super::lines::Lines;
use crate::tape::error::quoted;
use crate::tape::ledger::Ledger;
use crate::tape::stamp::StampReader;
use crate::tape::table::{Field, LAYOUTS, Layout, Table, pair_heading, same_name};
use crate::tape::{Columns, TapeError};

const DELIMITERS: [u8; 4] = *b",;\t|";
const MAX_TITLE_LINES: usize = 100;

/// The delimiter and the table. Leaves `lines` at the first row.
pub fn find(lines: &mut Lines, ledger: &Ledger) -> Result<(u8, Table), TapeError> {
    let columns = ledger.options.columns.as_ref();
    if let Some(places) = columns.and_then(Columns::by_place) {
        return by_place(lines, places);
    }
    // The line that came nearest to being a header: its known columns, its number and its fault.
    let (mut nearest, first_line) = ((0, lines.number + 1, None), lines.peek().to_vec());
    // The cells of the lines so far under each delimiter, or under any if a line holds none.
    let mut titles: Vec<(Option<u8>, Vec<String>)> = Vec::new();
    for _ in 0..=MAX_TITLE_LINES {
        if !lines.fill()? {
            break;
        }
        // Below a header that is at fault, rows are not taken for those of a layout that has none.
        if let Some(found) = of_row(lines).filter(|_| columns.is_none() && nearest.0 < 2) {
            return Ok(found);
        }
        let line = lines.take();
        let readings: Vec<_> = splits(line).collect();
        let whole = readings.is_empty().then(|| String::from_utf8_lossy(line).trim_matches('"').to_owned());
        let number = lines.number;
        for (delimiter, cells) in &readings {
            // Only a line that may be a header is worth the look ahead, which passes over blank lines.
            let next =
                if cells.iter().any(|cell| !cell.is_empty()) { next_cells(lines, *delimiter)? } else { Vec::new() };
            let paired = two_levels(cells, &next);
            // pandas writes no heading over an index that has no name. It holds times, or else row numbers.
            let has_index =
                paired.is_some() || (cells[0].is_empty() && !next.first().is_some_and(|cell| is_row_number(cell)));
            let mut table = Table::of(paired.clone().unwrap_or_else(|| cells.clone()), has_index.then_some(0), ledger);
            let above = titles
                .iter()
                .filter(|(other, _)| other.is_none_or(|other| other == *delimiter))
                .flat_map(|(_, cells)| cells.clone());
            table.read_titles(&above.collect::<Vec<_>>());
            let known = table.read_columns().count();
            match table.fault(columns) {
                None => {
                    _ = paired.map(|_| lines.take());
                    skip_name_of_index(lines, *delimiter)?;
                    return Ok((*delimiter, table));
                }
                Some(fault) if known > nearest.0 => nearest = (known, number, Some(fault)),
                Some(_) => {}
            }
        }
        titles.extend(readings.into_iter().map(|(delimiter, cells)| (Some(delimiter), cells)));
        titles.extend(whole.filter(|title| !title.is_empty()).map(|title| (None, vec![title])));
    }
    let mut fault = nearest.2.unwrap_or_else(|| no_header(&first_line));
    if nearest.0 < 2 && !lines.ready().is_empty() {
        fault += &format!("; at most {MAX_TITLE_LINES} lines may stand above a header");
    }
    Err(TapeError::at(&lines.file, nearest.1, fault))
}

fn is_row_number(cell: &str) -> bool {
    cell.len() < "45355".len() && cell.parse::<u32>().is_ok()
}

/// The cells of the next line that has any. A live tape is not waited for.
fn next_cells(lines: &mut Lines, delimiter: u8) -> Result<Vec<String>, TapeError> {
    while !lines.would_wait() && lines.fill()? {
        if lines.peek().iter().any(|byte| *byte != delimiter && !byte.is_ascii_whitespace()) {
            return Ok(splits(lines.peek()).find(|(other, _)| *other == delimiter).unwrap_or_default().1);
        }
        lines.take();
    }
    Ok(Vec::new())
}

/// The headings that two rows make, if one has fields and the other tickers, as yfinance writes them.
fn two_levels(upper: &[String], lower: &[String]) -> Option<Vec<String>> {
    let is_label =
        |cell: &str| ["", "price", "ticker", "attributes", "symbols"].iter().any(|label| same_name(label, cell));
    let has_close = |cells: &[String]| cells.iter().any(|cell| same_name(cell, "close"));
    let is_pair = is_label(upper.first()?) && is_label(lower.first()?) && has_close(upper) != has_close(lower);
    let is_name = |cell: &String| cell.is_empty() || cell.contains(char::is_alphabetic);
    let pairs = upper.iter().zip(lower).skip(1).map(|(upper, lower)| pair_heading(upper, lower));
    (is_pair && upper.iter().chain(lower).all(is_name)).then(|| [String::new()].into_iter().chain(pairs).collect())
}

/// Under such a header, pandas gives the name of the index a row of its own.
fn skip_name_of_index(lines: &mut Lines, delimiter: u8) -> Result<(), TapeError> {
    if let [name, rest @ ..] = &next_cells(lines, delimiter)?[..]
        && rest.first().is_some_and(String::is_empty)
        && matches!(Field::named(name, None), Some((Field::Time | Field::Date, _)))
    {
        lines.take();
    }
    Ok(())
}

/// The columns of a known layout without a header, if the next line is one of its rows.
fn of_row(lines: &Lines) -> Option<(u8, Table)> {
    splits(lines.peek()).find_map(|(delimiter, cells)| {
        let layout = Layout::of_row(&cells, delimiter, &lines.file)?;
        Some((delimiter, Table::by_place(layout, layout.places, cells.len())))
    })
}

fn by_place(lines: &mut Lines, fields: &[Option<Field>]) -> Result<(u8, Table), TapeError> {
    if let Some(field) = Table::as_listed(fields, 0).lacks() {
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
            return Ok((delimiter, Table::as_listed(fields, cells.len())));
        }
        if splits(lines.peek()).any(|(_, cells)| cells.iter().zip(fields).filter(|c| is_value(*c)).count() > 1) {
            break;
        }
        lines.take();
    }
    Err(TapeError::at(&lines.file, first, format!("the rows lack the {} columns of --columns", fields.len())))
}

/// Whether a line is a whole header, although it may look like a comment.
pub fn is_plausible(line: &[u8], ledger: &Ledger) -> bool {
    splits(line).any(|(_, cells)| Table::of(cells, None, ledger).lacks().is_none())
}

/// The line's cells under each delimiter that ends one. A quotation mark that stays open hides all that follow it.
fn splits(line: &[u8]) -> impl Iterator<Item = (u8, Vec<String>)> {
    thread_local! {
        /// Making one takes as long as reading hundreds of rows.
        static SPLITTERS: RefCell<[Cells; DELIMITERS.len()]> = RefCell::new(DELIMITERS.map(Cells::new));
    }
    let delimiters = DELIMITERS.into_iter().enumerate().filter(|(_, delimiter)| line.contains(delimiter));
    let readings = delimiters.map(|(index, delimiter)| {
        SPLITTERS.with_borrow_mut(|splitters| {
            splitters[index].split(line);
            (delimiter, splitters[index].iter().map(Into::into).collect::<Vec<_>>())
        })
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
