//! Tapes that are text.

mod array;
mod cells;
mod delimited;
mod fast;
mod four;
mod header;
mod json;
mod lines;
pub mod scan;

pub use lines::Lines;

use super::TapeError;
use super::decoder::Decoder;
use super::ledger::Ledger;
use super::source::{Pass, Source};

/// The decoder that suits the first line that says anything.
pub fn open(source: &Source, pass: Pass, ledger: &Ledger) -> Result<Box<dyn Decoder>, TapeError> {
    if !source.is_live() && array::is_one(source)? {
        return Ok(Box::new(array::JsonArray::open(source, pass)?));
    }
    let mut lines = Lines::new(source, pass)?;
    loop {
        if !lines.fill()? {
            return Err(TapeError::in_file(&source.name, "the file is empty"));
        }
        let line = lines.peek().trim_ascii();
        match line {
            [b'{', ..] => return Ok(Box::new(json::JsonLines::new(lines))),
            [] | [b'#', ..] | [b'/', b'/', ..] if !header::is_plausible(line, ledger) => _ = lines.take(),
            _ => return Ok(Box::new(delimited::Delimited::open(lines, ledger)?)),
        }
    }
}
