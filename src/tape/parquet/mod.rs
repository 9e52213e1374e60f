//! Parquet, a batch of rows at a time. Values become text, and so mean just what they would in a CSV file.

mod column;
mod heading;
mod write;

use std::fs::File;
use std::io::Read;

use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

pub use write::ParquetWriter;

use super::TapeError;
use super::builder::Builder;
use super::columns::Field;
use super::contain::contained;
use super::decoder::{Decoder, Shape};
use super::error::quoted;
use super::ledger::Ledger;
use super::record::Record;
use super::scratch::set_aside;
use super::source::{Pass, Source, unreadable};
use super::stream::BATCH_EVENTS;
use crate::market::Symbol;
use column::Column;

pub const MAGIC: &[u8] = b"PAR1";

pub struct Parquet {
    name: String,
    file: SerializedFileReader<File>,
    columns: Vec<Column>,
    next_group: usize,
    left_in_group: usize,
}

impl Parquet {
    pub fn open(source: &Source, pass: Pass, ledger: &Ledger) -> Result<Self, TapeError> {
        let (name, file) = (source.name.clone(), seekable(source, pass)?);
        let file = contained(|| SerializedFileReader::new(file)).map_err(|cause| damaged(&name, &cause))?;
        ledger.note(&name, "layout: Parquet");
        let schema = file.metadata().file_metadata().schema_descr();
        let columns = heading::choose(schema.columns(), &ledger.options, |note| ledger.note(&name, note));
        let columns = columns.map_err(|cause| TapeError::in_file(&name, cause))?;
        Ok(Self { name, file, columns, next_group: 0, left_in_group: 0 })
    }

    fn has(&self, field: Field) -> bool {
        self.columns.iter().any(|column| column.field == field)
    }

    fn is_chain(&self) -> bool {
        Field::OF_CHAINS.into_iter().any(|field| self.has(field))
    }

    /// Fills the columns with the next rows, and counts them.
    fn advance(&mut self) -> Result<usize, TapeError> {
        let read = || {
            while self.left_in_group == 0 {
                if self.next_group == self.file.num_row_groups() {
                    return Ok(0);
                }
                let group = self.file.get_row_group(self.next_group)?;
                self.columns.iter_mut().try_for_each(|column| column.start(&*group))?;
                self.left_in_group = group.metadata().num_rows().try_into()?;
                self.next_group += 1;
            }
            let count = self.left_in_group.min(BATCH_EVENTS);
            self.left_in_group -= count;
            self.columns.iter_mut().try_for_each(|column| column.read(count))?;
            Ok::<_, ParquetError>(count)
        };
        contained(read).map_err(|cause| damaged(&self.name, &cause))
    }
}

impl Decoder for Parquet {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        let count = self.advance()?;
        for row in 0..count {
            builder.place.line += 1;
            if self.columns.iter().all(|column| column.cell(row).is_empty()) {
                continue;
            }
            let mut record = Record::default();
            self.columns.iter().for_each(|column| record.set(column.field, column.cell(row).into()));
            let built = record.stamp(builder).and_then(|stamp| record.build(stamp, builder));
            built.map_err(|cause| builder.refusal(cause))?;
        }
        Ok(count > 0)
    }

    fn shape(&self) -> Shape {
        Shape { names_symbols: self.has(Field::Symbol) || self.is_chain(), mixes_kinds: self.has(Field::Kind) }
    }

    fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError> {
        if self.is_chain() {
            return Ok(false);
        }
        self.columns.retain(|column| column.field == Field::Symbol);
        loop {
            let count = self.advance()?;
            let names_it = |column: &Column| (0..count).all(|row| column.cell(row) == symbol.as_str());
            if count == 0 || !self.columns.first().is_some_and(names_it) {
                return Ok(count == 0);
            }
        }
    }
}

/// Parquet is read from its end, so what comes from a pipe or an archive is set aside first.
fn seekable(source: &Source, pass: Pass) -> Result<File, TapeError> {
    if source.is_live() {
        return Err(TapeError::in_file(&source.name, "Parquet is read from its end, so it cannot be followed live"));
    }
    let mut start = [0; MAGIC.len()];
    if let Some(mut file) = source.file()
        && file.read_exact(&mut start).is_ok()
        && start == MAGIC
    {
        return Ok(file);
    }
    let (copy, _) = set_aside(source.open(pass)?).map_err(|error| unreadable(&source.name, &error))?;
    Ok(copy)
}

fn damaged(name: &str, cause: &str) -> TapeError {
    let cause = quoted(cause.trim_start_matches("Parquet error: "));
    TapeError::in_file(name, format!("the Parquet file is cut short or damaged ({cause}); fetch or write it again"))
}
