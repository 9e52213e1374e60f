//! What every format of file provides, and the choice among them.

use std::mem;
use std::rc::Rc;

use super::builder::Builder;
use super::dbn::{self, Dbn};
use super::ledger::Ledger;
use super::parquet::{self, Parquet};
use super::source::{Pass, Source};
use super::stream::{Rows, Stream};
use super::survey::Reading;
use super::{TapeError, lean, paths, text};
use crate::market::Symbol;

/// Turns one format's bytes into calls of a `Builder`.
pub trait Decoder {
    /// Reads rows until the builder is full or a live source has no more for now. False once the file has ended.
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError>;

    fn shape(&self) -> Shape;

    /// Whether a quick look shows that every row left is of `symbol`. Nothing can be decoded afterwards.
    fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError>;
}

/// What a file's later rows may hold that its first do not.
#[derive(Clone, Copy)]
pub struct Shape {
    pub names_symbols: bool,
    pub mixes_kinds: bool,
    pub lists_actions: bool,
}

/// One pass over a file, in the order in which it is written.
pub struct Reader {
    decoder: Box<dyn Decoder>,
    pub builder: Builder,
    ended: bool,
}

impl Reader {
    pub fn open(source: &Source, pass: Pass, reading: Reading, ledger: Rc<Ledger>) -> Result<Self, TapeError> {
        let decoder = lean::open(source, pass, &ledger)?.map_or_else(|| by_content(source, pass, &ledger), Ok)?;
        let mut builder = Builder::new(source, pass, reading, ledger);
        if let Some(symbol) = source.path().and_then(paths::partition_symbol) {
            builder.names.assume(&symbol, "the folder's name");
        }
        Ok(Self { decoder, builder, ended: false })
    }

    pub fn shape(&self) -> Shape {
        self.decoder.shape()
    }

    pub fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError> {
        self.decoder.rest_names_only(symbol)
    }
}

impl Stream for Reader {
    fn append(&mut self, rows: &mut Rows) -> Result<bool, TapeError> {
        // The builder only borrows the buffer, so that a file has just one.
        let first = rows.events.len();
        self.builder.start_batch(mem::take(rows));
        while self.builder.rows.events.len() == first && !self.ended {
            self.ended = !self.decoder.decode(&mut self.builder)?;
        }
        *rows = self.builder.end_batch(self.ended)?;
        Ok(rows.events.len() > first)
    }
}

/// The decoder that the first bytes call for, whatever the file's name.
fn by_content(source: &Source, pass: Pass, ledger: &Ledger) -> Result<Box<dyn Decoder>, TapeError> {
    if let Some(frame) = source.frame() {
        return Ok(Box::new(Parquet::of_frame(&source.name, frame, ledger)?));
    }
    Ok(match source.start()? {
        parquet::MAGIC => Box::new(Parquet::open(source, pass, ledger)?),
        start if dbn::is_magic(start) => Box::new(Dbn::open(source, pass, ledger)?),
        _ => text::open(source, pass, ledger)?,
    })
}
