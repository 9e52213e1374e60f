//! JSON Lines. Numbers are read from their text, so none passes through a float.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::lines::Lines;
use crate::market::Symbol;
use crate::tape::builder::Builder;
use crate::tape::columns::Field;
use crate::tape::decoder::{Decoder, Shape};
use crate::tape::record::Record;
use crate::tape::{Columns, TapeError, TapeOptions};

pub struct JsonLines {
    lines: Lines,
    columns: Option<Columns>,
}

impl JsonLines {
    pub fn new(lines: Lines, options: &TapeOptions) -> Self {
        Self { lines, columns: options.columns.clone() }
    }
}

impl Decoder for JsonLines {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        builder.note("layout: JSON Lines");
        while self.lines.fill()? {
            builder.place.line = self.lines.number + 1;
            let line = String::from_utf8_lossy(self.lines.take());
            read_line(&line, self.columns.as_ref(), builder).map_err(|cause| builder.refusal(cause))?;
            if builder.is_full() || self.lines.would_wait() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn shape(&self) -> Shape {
        Shape { names_symbols: true, mixes_kinds: true }
    }

    fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError> {
        self.lines.rest_names_only(symbol, b'"')
    }
}

fn read_line(line: &str, columns: Option<&Columns>, builder: &mut Builder) -> Result<(), String> {
    if line.trim_start().is_empty() || line.starts_with('#') || line.starts_with("//") {
        return Ok(());
    }
    let mut json = serde_json::Deserializer::from_str(line);
    match json.deserialize_map(Fields(columns)).and_then(|record| json.end().map(|()| record)) {
        Ok(record) => record.build(record.stamp(builder)?, builder),
        // Python writes a missing float as NaN, which JSON does not have.
        Err(_) if line.contains("NaN") => read_line(&line.replace("NaN", "null"), columns, builder),
        Err(error) => {
            let cause = error.to_string().replace("at line 1 column", "at column");
            Err(format!("each line must be one whole JSON object: {cause}"))
        }
    }
}

struct Fields<'a>(Option<&'a Columns>);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = Record<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Record<'de>, A::Error> {
        let (mut record, mut ranks) = (Record::default(), [usize::MAX; Field::COUNT]);
        while let Some((key, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let Some((field, rank)) = Field::named(&text(key).map_err(A::Error::custom)?, self.0) else { continue };
            if rank == ranks[field as usize] {
                return Err(A::Error::duplicate_field(field.name()));
            }
            if rank < ranks[field as usize] {
                ranks[field as usize] = rank;
                record.set(field, text(value).map_err(A::Error::custom)?);
            }
        }
        Ok(record)
    }
}

fn text(value: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    match value.get() {
        "null" => Ok("".into()),
        escaped if escaped.starts_with('"') && escaped.contains('\\') => serde_json::from_str(escaped).map(Cow::Owned),
        plain => Ok(plain.trim_matches('"').into()),
    }
}
