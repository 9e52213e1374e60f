//! Rows of JSON, whose keys are their headings. Numbers are read from their text, so none passes through a float.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::Lines;
use crate::market::Symbol;
use crate::tape::builder::Builder;
use crate::tape::decoder::{Decoder, Shape};
use crate::tape::error::Fault;
use crate::tape::table::{DecimalMark, Layout, Table, TableReader};
use crate::tape::{Columns, TapeError};

/// How many sets of keys are remembered.
const MAX_TABLES: usize = 64;

pub struct JsonLines {
    lines: Lines,
    rows: JsonRows,
}

impl JsonLines {
    pub fn new(lines: Lines) -> Self {
        Self { lines, rows: JsonRows::new("JSON Lines") }
    }
}

impl Decoder for JsonLines {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        while self.lines.fill()? {
            builder.place.line = self.lines.number + 1;
            let line = String::from_utf8_lossy(self.lines.take());
            if !(line.trim_start().is_empty() || line.starts_with('#') || line.starts_with("//")) {
                self.rows.read(&line, builder)?;
            }
            if builder.is_full() || self.lines.would_wait() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn shape(&self) -> Shape {
        Shape { names_symbols: true, mixes_kinds: true, lists_actions: true }
    }

    fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError> {
        self.lines.rest_names_only(symbol, b'"')
    }
}

pub struct JsonRows {
    format: &'static str,
    /// A reader for each set of keys.
    tables: Vec<(Vec<String>, TableReader)>,
}

impl JsonRows {
    pub fn new(format: &'static str) -> Self {
        Self { format, tables: Vec::new() }
    }

    pub fn read(&mut self, text: &str, builder: &mut Builder) -> Result<(), TapeError> {
        let (mut row, mut json) = (Row::default(), serde_json::Deserializer::from_str(text));
        let reader = match json.deserialize_any(&mut row).and_then(|()| json.end()) {
            Ok(()) => self.reader(&row, builder),
            // Python writes a missing float as NaN, which JSON does not have.
            Err(_) if text.contains("NaN") => return self.read(&text.replace("NaN", "null"), builder),
            Err(error) => {
                let cause = error.to_string().replace("at line 1 column", "at column");
                Err(format!("each line must be one whole JSON object: {cause}").into())
            }
        };
        match reader {
            Ok(reader) => reader.read(|column| row.cells.get(column).map_or("", |cell| cell).into(), builder),
            Err(fault) => builder.refuse(builder.place.line, fault),
        }
    }

    fn reader(&mut self, row: &Row, builder: &Builder) -> Result<&mut TableReader, Fault> {
        if let Some(known) = self.tables.iter().position(|(keys, _)| *keys == row.keys) {
            return Ok(&mut self.tables[known].1);
        }
        let keys: Vec<String> = row.keys.iter().map(ToString::to_string).collect();
        let cells: Vec<String> = row.cells.iter().map(ToString::to_string).collect();
        let table = match builder.ledger.options.columns.as_ref().and_then(Columns::by_place) {
            _ if !keys.is_empty() || cells.is_empty() => Table::of(keys.clone(), None, &builder.ledger),
            Some(places) => Table::as_listed(places, cells.len()),
            None => {
                let cause =
                    "these rows name no fields; list them in order, as in --columns time,open,high,low,close,volume";
                let layout = Layout::of_array(&cells, &builder.file).ok_or_else(|| Fault::OfFile(cause.into()))?;
                Table::by_place(layout, layout.places, cells.len())
            }
        };
        if let Some(field) = table.repeated() {
            return Err(format!("this row has `{}` twice", field.name()).into());
        }
        self.tables.truncate(MAX_TABLES - 1);
        Ok(&mut self.tables.push_mut((keys, TableReader::new(table, self.format, DecimalMark::Point))).1)
    }
}

/// An object's keys and values, or an array's values.
#[derive(Default)]
struct Row<'a> {
    keys: Vec<Cow<'a, str>>,
    cells: Vec<Cow<'a, str>>,
    /// What follows the keys of the object being read, if that lies inside another.
    ending: Option<&'static str>,
}

impl<'a> Visitor<'a> for &mut Row<'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    /// Databento nests a record's head and the levels of its book. They get the headings that its CSV has.
    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let key = text(key).map_err(A::Error::custom)?;
            let nested = match (&*key, self.ending) {
                ("hd", None) => Some((value, "")),
                ("levels", None) => serde_json::from_str::<Vec<&RawValue>>(value.get())
                    .ok()
                    .and_then(|levels| Some((*levels.first()?, "_00"))),
                _ => None,
            };
            if let Some((object, ending)) = nested.filter(|(object, _)| object.get().starts_with('{')) {
                self.ending = Some(ending);
                serde_json::Deserializer::from_str(object.get())
                    .deserialize_map(&mut *self)
                    .map_err(A::Error::custom)?;
                self.ending = None;
                continue;
            }
            self.keys.push(key + self.ending.unwrap_or_default());
            self.cells.push(text(value).map_err(A::Error::custom)?);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut values: A) -> Result<(), A::Error> {
        while let Some(value) = values.next_element()? {
            self.cells.push(text(value).map_err(A::Error::custom)?);
        }
        Ok(())
    }
}

fn text(value: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    match value.get() {
        "null" => Ok("".into()),
        escaped if escaped.starts_with('"') && escaped.contains('\\') => serde_json::from_str(escaped).map(Cow::Owned),
        plain => Ok(plain.trim_matches('"').into()),
    }
}
