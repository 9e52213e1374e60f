//! One JSON array of rows, read a row at a time however its lines are broken.

use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::JsonRows;
use super::lines::{MAX_LINE_BYTES, text_of};
use crate::market::Symbol;
use crate::tape::TapeError;
use crate::tape::builder::Builder;
use crate::tape::decoder::{Decoder, Shape};
use crate::tape::source::{Pass, Source, unreadable};

pub struct JsonArray {
    text: BufReader<Box<dyn Read>>,
    line: u64,
    /// What must come before the next row.
    mark: u8,
    rows: JsonRows,
}

/// A heading may start with a bracket too, but no second one follows it.
pub fn is_one(source: &Source) -> Result<bool, TapeError> {
    let mut array = JsonArray::open(source, Pass::Survey)?;
    let mut starts = || Ok(array.take(b'[')? && matches!(array.peek()?, Some(b'{' | b'[' | b']')));
    starts().map_err(|error| unreadable(&source.name, &error))
}

impl JsonArray {
    pub fn open(source: &Source, pass: Pass) -> Result<Self, TapeError> {
        Ok(Self { text: BufReader::new(text_of(source, pass)?), line: 1, mark: b'[', rows: JsonRows::new("JSON") })
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.text.fill_buf()?.first().copied() {
                Some(space) if space.is_ascii_whitespace() => self.line += u64::from(space == b'\n'),
                other => return Ok(other),
            }
            self.text.consume(1);
        }
    }

    fn take(&mut self, mark: u8) -> io::Result<bool> {
        let is_next = self.peek()? == Some(mark);
        self.text.consume(is_next.into());
        Ok(is_next)
    }

    fn next_row(&mut self) -> Result<Option<Box<RawValue>>, serde_json::Error> {
        let mark = std::mem::replace(&mut self.mark, b',');
        let mut goes_on = || Ok((self.take(mark)?, self.take(b']')?, self.peek()?));
        match goes_on().map_err(serde_json::Error::io)? {
            (_, true, None) => Ok(None),
            (true, false, Some(b'{' | b'[')) => {
                let text = (&mut self.text).take(MAX_LINE_BYTES as u64);
                Box::deserialize(&mut serde_json::Deserializer::from_reader(text)).map(Some)
            }
            _ => Err(serde::de::Error::custom("it is cut short, or something else stands between its rows")),
        }
    }
}

impl Decoder for JsonArray {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        while !builder.is_full() {
            let row = self.next_row().map_err(|error| match error.io_error_kind() {
                Some(_) => unreadable(&builder.file, &error.into()),
                None => {
                    let cause = error.to_string();
                    let cause = cause.split(" at line ").next().unwrap_or_default();
                    TapeError::at(
                        &builder.file,
                        self.line,
                        format!("this is not one whole JSON array of rows, each within 1 MiB: {cause}"),
                    )
                }
            });
            let Some(row) = row? else { return Ok(false) };
            builder.place.line = self.line;
            self.line += row.get().matches('\n').count() as u64;
            self.rows.read(row.get(), builder)?;
        }
        Ok(true)
    }

    fn shape(&self) -> Shape {
        Shape { names_symbols: true, mixes_kinds: true }
    }

    fn rest_names_only(&mut self, _: &Symbol) -> Result<bool, TapeError> {
        Ok(false)
    }
}
