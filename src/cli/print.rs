//! Writes to standard output and standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use serde::Serialize;

use super::failure::Failure;
use crate::diagnostic::printable;
use crate::market::Receipt;

/// A result, as one line.
pub fn json(value: &impl Serialize) -> Result<(), Failure> {
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// A line on standard error. If that is closed, there is nowhere left to say it.
pub fn aside(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", printable(&message.to_string()));
}

/// What was assumed or dropped in reading a tape, for a command whose result has no place for it.
pub fn receipts(receipts: &[Receipt]) {
    for Receipt { kind, count, message, .. } in receipts {
        aside(format_args!("note: {kind} ({count}): {message}"));
    }
}
