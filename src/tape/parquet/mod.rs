//! Parquet, a batch of rows at a time. Values mean just what their text would in a CSV file.

mod column;
mod dictionary;
mod fast;
mod heading;
mod meaning;
mod numbers;
mod plain;
mod runs;
#[cfg(test)]
mod tests;
mod write;

use std::hint::black_box;
use std::io::{BufReader, Read};
use std::iter::from_fn;
use std::ops::Range;
use std::sync::{Arc, Mutex, Once};

use bytes::Bytes;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};

pub use meaning::Meaning;
pub use write::ParquetWriter;

use super::TapeError;
use super::builder::Builder;
use super::contain::contained;
use super::decoder::{Decoder, Shape};
use super::error::quoted;
use super::frame::Frame;
use super::ledger::Ledger;
use super::source::{Pass, Source, unreadable};
use super::span::{Handle, Span};
use super::stream::BATCH_EVENTS;
use super::table::{DecimalMark, Field, Table, TableReader};
use super::threads::{CORES, side_by_side};
use crate::market::Symbol;
use column::{Column, Value};
use fast::FastPath;

pub const MAGIC: &[u8] = b"PAR1";
/// A row group of this many rows has its columns' first pages unpacked on several threads, or the run would wait.
const LARGE_GROUP: usize = 20_000;
const MOST_THREADS: usize = 3;

pub struct Parquet {
    name: String,
    /// Empty for a frame, which is one group.
    file: Option<SerializedFileReader<Chunks>>,
    reader: TableReader,
    /// Nothing for one that is not read.
    columns: Vec<Option<Column>>,
    fast: Option<FastPath>,
    shape: Shape,
    next_group: usize,
    left_in_group: usize,
    /// Of the rows that the columns hold.
    unread: Range<usize>,
    /// How many usual batches the next one holds.
    batch_factor: usize,
}

impl Parquet {
    pub fn open(source: &Source, pass: Pass, ledger: &Ledger) -> Result<Self, TapeError> {
        let name = source.name.clone();
        if source.is_live() {
            return Err(TapeError::in_file(&name, "Parquet is read from its end, so it cannot be followed live"));
        }
        keep_freed_pages();
        let handle = Arc::new(source.seekable(pass)?);
        let length = handle.with_file(|file| file.metadata()).map_err(|error| unreadable(&name, &error))?.len();
        let file = contained(|| SerializedFileReader::new(Chunks { handle, length }))
            .map_err(|cause| damaged(&name, &cause))?;
        let schema = file.metadata().file_metadata().schema_descr();
        let chosen = heading::choose(schema.columns(), ledger, |note| ledger.note(&name, note));
        let (table, columns) = chosen.map_err(|cause| TapeError::in_file(&name, cause))?;
        let (fast, mut shape) = (FastPath::new(&table), table.shape());
        shape.mixes_kinds &= !has_one_kind(&table, &columns, file.metadata().row_groups());
        let reader = TableReader::new(table, "Parquet", DecimalMark::Point);
        Ok(Self {
            name,
            file: Some(file),
            reader,
            columns,
            fast,
            shape,
            next_group: 0,
            left_in_group: 0,
            unread: 0..0,
            batch_factor: 1,
        })
    }

    pub fn of_frame(name: &str, frame: &Frame, ledger: &Ledger) -> Result<Self, TapeError> {
        let all = Vec::from_iter(frame.columns.iter().map(|(name, meaning, _)| (name.clone(), Some(*meaning))));
        let table = heading::table(&all, ledger).map_err(|cause| TapeError::in_file(name, cause))?;
        let mut columns = Vec::from_iter(all.iter().map(|_| None));
        for index in heading::needed(&table) {
            columns[index] = Some(Column::lent(frame.columns[index].1, frame.columns[index].2.clone()));
        }
        let (fast, shape) = (FastPath::new(&table), table.shape());
        let reader = TableReader::new(table, "a frame", DecimalMark::Point);
        Ok(Self {
            name: name.into(),
            file: None,
            reader,
            columns,
            fast,
            shape,
            next_group: 0,
            left_in_group: frame.rows,
            unread: 0..0,
            batch_factor: 1,
        })
    }

    /// Fills the columns with the next rows, and counts them.
    fn advance(&mut self, most: usize) -> Result<usize, TapeError> {
        contained(|| self.read_rows(most)).map_err(|cause| damaged(&self.name, &cause))
    }

    fn read_rows(&mut self, most: usize) -> Result<usize, ParquetError> {
        while self.left_in_group == 0 {
            let Some(file) = self.file.as_ref().filter(|file| self.next_group < file.num_row_groups()) else {
                return Ok(0);
            };
            let group = file.get_row_group(self.next_group)?;
            let rows: usize = group.metadata().num_rows().try_into()?;
            let (count, columns) = (rows.min(most), Mutex::new(self.columns.iter_mut().flatten()));
            let next = || columns.lock().ok()?.next();
            let start_all = || {
                contained(|| {
                    from_fn(next).try_for_each(|column| column.start(&*group).and_then(|()| column.read(count)))
                })
            };
            // One core is busy trading.
            let threads = if rows < LARGE_GROUP { 1 } else { MOST_THREADS.min(*CORES - 1) };
            side_by_side(threads, start_all).into_iter().collect::<Result<(), _>>().map_err(ParquetError::General)?;
            (self.next_group, self.left_in_group) = (self.next_group + 1, rows - count);
            if count > 0 {
                return Ok(count);
            }
        }
        let count = self.left_in_group.min(most);
        self.left_in_group -= count;
        self.columns.iter_mut().flatten().try_for_each(|column| column.read(count))?;
        Ok(count)
    }

    /// Reads the rows that the columns hold, unless the batch ends first.
    fn build_rows(&mut self, builder: &mut Builder) -> Result<(), TapeError> {
        while !self.unread.is_empty() {
            if let Some(fast) = self.fast.as_mut().filter(|_| self.reader.is_plain()) {
                fast.read(&self.columns, &mut self.unread, self.reader.actions.as_ref(), builder)?;
            }
            let Some(row) = builder.rows.bars().is_none().then(|| self.unread.next()).flatten() else { break };
            builder.place.line += 1;
            if self.columns.iter().flatten().any(|column| !matches!(column.value(row), Value::Null | Value::Text([]))) {
                let cell = |column: usize| self.columns[column].as_ref().map_or("".into(), |column| column.text(row));
                self.reader.read(cell, builder)?;
            }
        }
        Ok(())
    }
}

impl Decoder for Parquet {
    fn decode(&mut self, builder: &mut Builder) -> Result<bool, TapeError> {
        self.build_rows(builder)?;
        if builder.is_full() {
            return Ok(true);
        }
        let count = self.advance(builder.batch_events * self.batch_factor)?;
        if let Some(fast) = self.fast.as_mut().filter(|_| count > 0) {
            fast.prepare(&self.columns, count);
        }
        self.unread = 0..count;
        self.build_rows(builder)?;
        // Bars in columns are small, and the queue must hold enough of them to last while pages are unpacked.
        self.batch_factor = if builder.rows.bars().is_some() && self.file.is_some() { 3 } else { 1 };
        Ok(count > 0)
    }

    fn shape(&self) -> Shape {
        self.shape
    }

    fn rest_names_only(&mut self, symbol: &Symbol) -> Result<bool, TapeError> {
        if !self.reader.table.has_plain_symbols() {
            return Ok(false);
        }
        let mut fields = self.reader.table.fields.iter();
        self.columns.retain(|_| fields.next() == Some(&Some(Field::Symbol)));
        loop {
            let count = self.advance(BATCH_EVENTS)?;
            let names_it = |column: &Column| {
                (0..if column.is_same() { 1 } else { count }).all(|row| column.text(row) == symbol.as_str())
            };
            if count == 0 || !self.columns.iter().flatten().any(names_it) {
                return Ok(count == 0);
            }
        }
    }
}

/// The library allocates each page anew. glibc hands freed memory back to the system, only to fault it in again, unless
/// it has seen a larger block freed.
fn keep_freed_pages() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| drop(black_box(Vec::<u8>::with_capacity(8 << 20))));
}

/// Whether the statistics show that all rows are quotes, or trades, or bars of one length.
fn has_one_kind(table: &Table, columns: &[Option<Column>], groups: &[RowGroupMetaData]) -> bool {
    let column = |wanted| columns[table.read_columns().find(|(_, field)| *field == wanted)?.0].as_ref();
    let same = |column: &Column| {
        let first = column.same_in(groups.first()?)?;
        groups.iter().all(|group| column.same_in(group) == Some(first)).then_some(first)
    };
    let kind = column(Field::Kind).and_then(same).flatten().map(ByteArray::data);
    matches!(kind, Some(b"bar" | b"quote" | b"trade"))
        && column(Field::Interval).is_none_or(|column| same(column).is_some())
}

/// A file as the library reads it, which holds no more open than its handle does.
struct Chunks {
    handle: Arc<Handle>,
    length: u64,
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Chunks {
    type T = BufReader<Span>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(Span { handle: self.handle.clone(), unread: start..self.length.max(start) }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if start.saturating_add(length as u64) > self.length {
            return Err(ParquetError::EOF("a part of it lies past its end".into()));
        }
        let mut bytes = vec![0; length];
        Span { handle: self.handle.clone(), unread: start..self.length }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

fn damaged(name: &str, cause: &str) -> TapeError {
    let cause = quoted(cause.trim_start_matches("Parquet error: "));
    TapeError::in_file(name, format!("the Parquet file is cut short or damaged ({cause}); fetch or write it again"))
}
