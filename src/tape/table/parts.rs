//! Rows that hold several symbols side by side: a column or a group of them for each ticker, or calls beside puts.

use indexmap::IndexMap;

use super::{Field, Table, same_name};
use crate::tape::ledger::Ledger;

const MAX_TICKER_BYTES: usize = 16;

/// The columns of one symbol.
#[derive(Clone)]
pub struct Part {
    /// What sets it apart: its symbol, or whether it is the call or the put.
    pub given: (Field, String),
    pub columns: Vec<(usize, Field)>,
}

impl Part {
    pub fn has(&self, field: Field) -> bool {
        self.given.0 == field || self.columns.iter().any(|(_, held)| *held == field)
    }
}

/// A heading of two levels, as pandas writes it in Parquet and JSON.
pub fn pair_heading(upper: &str, lower: &str) -> String {
    format!("('{upper}', '{lower}')")
}

/// Leaves each heading of two levels with the one that names its field, and gives the others, by column.
pub fn take_tickers(headings: &mut [String]) -> Vec<String> {
    let levels = |heading: &str| {
        let (upper, lower) = heading.strip_prefix("('")?.strip_suffix("')")?.split_once("', '")?;
        Some([upper.to_owned(), lower.to_owned()])
    };
    let pairs: Vec<_> = headings.iter().map(|heading| levels(heading)).collect();
    let Some(level) = (0..2).find(|level| pairs.iter().flatten().any(|pair| same_name(&pair[*level], "close"))) else {
        return Vec::new();
    };
    let split = |(heading, pair): (&mut String, Option<[String; 2]>)| {
        let Some(mut pair) = pair else { return String::new() };
        let level = if pair[1].is_empty() { 0 } else { level };
        pair.swap(0, level);
        let [field, ticker] = pair;
        *heading = field;
        ticker
    };
    headings.iter_mut().zip(pairs).map(split).collect()
}

impl Table {
    pub(super) fn find_parts(&mut self, tickers: Vec<String>, ledger: &Ledger) {
        self.parts = match () {
            () if !tickers.is_empty() => self.groups_of_tickers(tickers),
            () if ledger.options.columns.is_none()
                && let Some(parts) = self.columns_of_closes(ledger) =>
            {
                parts
            }
            () if self.has(Field::Strike) => self.calls_and_puts(),
            () => Vec::new(),
        };
        if let [Part { given: (Field::Symbol, ticker), columns }] = &self.parts[..] {
            columns.iter().for_each(|(column, field)| self.fields[*column] = Some(*field));
            self.ticker = Some(ticker.clone());
            self.parts.clear();
        }
        self.parts.iter().flat_map(|part| &part.columns).for_each(|(column, _)| self.fields[*column] = None);
    }

    fn groups_of_tickers(&self, tickers: Vec<String>) -> Vec<Part> {
        let mut groups: IndexMap<String, Vec<_>> = IndexMap::new();
        for (column, ticker) in tickers.into_iter().enumerate().filter(|(_, ticker)| !ticker.is_empty()) {
            groups.entry(ticker).or_default().extend(self.fields[column].map(|field| (column, field)));
        }
        groups.retain(|_, columns| !columns.is_empty());
        groups.into_iter().map(|(ticker, columns)| Part { given: (Field::Symbol, ticker), columns }).collect()
    }

    /// Some tickers are also the names of fields, such as `LOW` and `OPEN`, but no field's partners are tickers too.
    fn columns_of_closes(&self, ledger: &Ledger) -> Option<Vec<Part>> {
        let is_time = |column: &usize| matches!(self.fields[*column], Some(Field::Time | Field::Date));
        let time = (0..self.fields.len()).find(is_time)?;
        let columns = || self.headings.iter().enumerate().filter(|(column, name)| *column != time && !name.is_empty());
        let is_ticker = |name: &str| {
            name.len() <= MAX_TICKER_BYTES
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-^=/:".contains(&byte))
        };
        let is_needed = |name: &str| ledger.needed(name).is_some() && Field::named(name, None).is_none();
        let has_capitals = columns().any(|(_, name)| is_ticker(name) && !name.contains(char::is_lowercase));
        // Beside tickers in capitals, a word is a column of notes. Without any, only a short one passes for a ticker.
        let is_spelled_so = |name: &str| !name.contains(char::is_lowercase) || (!has_capitals && name.len() <= 5);
        let tickers = || columns().filter(|(_, name)| is_needed(name) || (is_ticker(name) && is_spelled_so(name)));
        let least = if has_capitals || columns().any(|(_, name)| is_needed(name)) { 1 } else { 2 };
        let are_tickers = tickers().count() >= least && 2 * tickers().count() >= columns().count();
        let has_fields = [
            Field::High,
            Field::Close,
            Field::Ask,
            Field::Price,
            Field::Symbol,
            Field::Strike,
            Field::Split,
            Field::Dividend,
        ]
        .iter()
        .any(|field| self.has(*field))
            || self.headings.iter().any(|heading| heading == "kind");
        let is_abbreviated =
            columns().count() <= 6 && ["o", "h", "l", "c"].iter().all(|name| self.column_headed(name).is_some());
        let part = |(column, name): (usize, &String)| {
            let symbol = ledger.needed(name).map_or(name.clone(), ToString::to_string);
            Part { given: (Field::Symbol, symbol), columns: vec![(column, Field::Close)] }
        };
        (are_tickers && !has_fields && !is_abbreviated).then(|| tickers().map(part).collect())
    }

    /// Either each heading names its side, as in `C_BID`, or the calls stand before the strike and the puts after it.
    fn calls_and_puts(&mut self) -> Vec<Part> {
        let strike = self.fields.iter().position(|field| *field == Some(Field::Strike));
        let mut parts = ["call", "put"].map(|right| Part { given: (Field::Right, right.into()), columns: Vec::new() });
        for (column, heading) in self.headings.iter().enumerate() {
            // pandas numbers a heading that comes again.
            let heading = heading.trim_matches(['[', ']']).trim_end_matches(".1").to_lowercase();
            let (side, name) = match heading.split_once(['_', ' ']).unwrap_or((&heading, "contract")) {
                ("c" | "call" | "calls", name) => (0, name),
                ("p" | "put" | "puts", name) => (1, name),
                _ => (usize::from(Some(column) > strike), &*heading),
            };
            let is_of_a_side =
                |field: &Field| field.is_amount() && !Field::SUMMARIES.contains(field) || *field == Field::Contract;
            let field = Field::named(name, None).map(|(field, _)| field).filter(is_of_a_side);
            parts[side].columns.extend(field.map(|field| (column, field)));
        }
        if parts.iter().all(|part| part.has(Field::Bid)) { parts.into() } else { Vec::new() }
    }
}
