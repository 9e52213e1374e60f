//! One JSON array of rows, read a row at a time however its lines are broken.

use std::io::{self, BufRead, BufReader, Read};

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
    if source.start()?.first().is_some_and(|first| first.is_ascii_graphic() && *first != b'[') {
        return Ok(false);
    }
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

    /// The text of the next row, or nothing at the end of the array. Python writes `NaN`, which no parser of JSON takes,
    /// so the row is found by its brackets.
    fn next_row(&mut self) -> io::Result<Result<Option<Vec<u8>>, &'static str>> {
        let mark = std::mem::replace(&mut self.mark, b',');
        match (self.take(mark)?, self.take(b']')?, self.peek()?) {
            (_, true, None) => return Ok(Ok(None)),
            (true, false, Some(b'{' | b'[')) => {}
            _ => return Ok(Err("the JSON array is cut short, or holds something other than rows")),
        }
        let (mut row, mut depth, mut is_in_string, mut is_escaped) = (Vec::new(), 0, false, false);
        for byte in (&mut self.text).take(MAX_LINE_BYTES as u64).bytes() {
            match *row.push_mut(byte?) {
                _ if std::mem::take(&mut is_escaped) => {}
                b'\\' => is_escaped = true,
                b'"' => is_in_string = !is_in_string,
                b'{' | b'[' if !is_in_string => depth += 1,
                b'}' | b']' if !is_in_string && depth == 1 => return Ok(Ok(Some(row))),
                b'}' | b']' if !is_in_string => depth -= 1,
                _ => {}
            }
        }
        Ok(Err("this row of the JSON array is cut short, or longer than the limit of 1 MiB"))
    }
}

impl Decoder for JsonArray {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        while !builder.is_full() {
            let row = self.next_row().map_err(|error| unreadable(&builder.file, &error))?;
            let Some(row) = row.map_err(|cause| TapeError::at(&builder.file, self.line, cause))? else {
                return Ok(false);
            };
            builder.place.line = self.line;
            self.line += memchr::memchr_iter(b'\n', &row).count() as u64;
            self.rows.read(&String::from_utf8_lossy(&row), builder)?;
        }
        Ok(true)
    }

    fn shape(&self) -> Shape {
        Shape { names_symbols: true, mixes_kinds: true, lists_actions: true }
    }

    fn rest_names_only(&mut self, _: &Symbol) -> Result<bool, TapeError> {
        Ok(false)
    }
}
