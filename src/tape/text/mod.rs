//! Tapes that are text, a row to a line.

mod cells;
mod delimited;
mod fast;
mod habits;
mod header;
mod json;
mod layouts;
mod lines;
mod mark;
mod scan;

pub use lines::Lines;
pub use mark::DecimalMark;

use super::decoder::Decoder;
use super::source::{Pass, Source};
use super::{TapeError, TapeOptions};

/// The decoder that suits the first line that says anything.
pub fn open(source: &Source, pass: Pass, options: &TapeOptions) -> Result<Box<dyn Decoder>, TapeError> {
    let mut lines = Lines::new(source, pass)?;
    let refusal = |cause| Err(TapeError::in_file(&source.name, cause));
    loop {
        if !lines.fill()? {
            return refusal("the file is empty");
        }
        let line = lines.peek().trim_ascii();
        match line {
            [b'{', ..] => return Ok(Box::new(json::JsonLines::new(lines, options))),
            [b'['] | [b'[', b'{' | b'[', ..] => {
                return refusal("this is one JSON array, but JSON Lines has an object on each line; try `jq -c '.[]'`");
            }
            [] | [b'#', ..] | [b'/', b'/', ..] if !header::is_plausible(line) => _ = lines.take(),
            _ => return Ok(Box::new(delimited::Delimited::open(lines, options)?)),
        }
    }
}
