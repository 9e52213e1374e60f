//! Writes events as Parquet: the fields of JSON Lines, with nulls where a kind lacks one, and exact decimals.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, FixedLenByteArrayType, Int64Type};
use parquet::errors::Result;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use crate::market::{Batch, Calendar, Event, EventKind, Symbol};
use crate::tape::table::Field::{self, *};
use crate::tape::write::WrittenBar;

const GROUP_ROWS: usize = 1 << 16;
const FIELDS: [Field; 17] = [
    Time,
    Kind,
    Field::Symbol,
    Open,
    High,
    Low,
    Close,
    Volume,
    Interval,
    Bid,
    Ask,
    BidSize,
    AskSize,
    Price,
    Size,
    Name,
    Value,
];

pub struct ParquetWriter<W> {
    out: W,
    /// Writes to memory, which is emptied into `out` after each row group.
    file: SerializedFileWriter<Vec<u8>>,
    calendar: Calendar,
    names: Vec<Symbol>,
    group: Vec<Event>,
}

impl<W: Write> ParquetWriter<W> {
    /// The label goes into the file's metadata.
    pub fn new(out: W, label: Option<&str>, calendar: Calendar) -> io::Result<Self> {
        let declare = |field: Field| match field {
            Time => "required int64 time (TIMESTAMP(NANOS,true));".into(),
            _ if field.is_amount() => format!("optional fixed_len_byte_array(16) {} (DECIMAL(38,9));", field.name()),
            _ => format!("optional binary {} (STRING);", field.name()),
        };
        let schema = parse_message_type(&format!("message tape {{ {} }}", FIELDS.map(declare).join(" ")))?;
        let note = label.map(|text| vec![KeyValue::new("note".into(), text.to_owned())]);
        let properties =
            WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(note).build();
        let file = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties))?;
        Ok(Self { out, file, calendar, names: Vec::new(), group: Vec::new() })
    }

    pub fn write(&mut self, batch: &Batch) -> io::Result<()> {
        self.names.extend_from_slice(&batch.new_symbols);
        self.group.extend_from_slice(&batch.events);
        if self.group.len() >= GROUP_ROWS {
            self.write_group()?;
            self.out.write_all(&std::mem::take(self.file.inner_mut()))?;
        }
        Ok(())
    }

    /// Without this the file cannot be read.
    pub fn finish(mut self) -> io::Result<()> {
        if !self.group.is_empty() {
            self.write_group()?;
        }
        self.out.write_all(&self.file.into_inner()?)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        let mut fields = FIELDS.into_iter();
        while let (Some(field), Some(column)) = (fields.next(), group.next_column()?) {
            let events = self.group.iter();
            if field == Time {
                write_column::<Int64Type>(column, events.map(|event| Some(stamp(event, self.calendar))))?;
            } else if field.is_amount() {
                let stored = |billionths: i128| billionths.to_be_bytes().to_vec().into();
                write_column::<FixedLenByteArrayType>(column, events.map(|event| amount(event, field).map(stored)))?;
            } else {
                write_column::<ByteArrayType>(
                    column,
                    events.map(|event| text(event, field, &self.names, self.calendar)),
                )?;
            }
        }
        self.group.clear();
        group.close().map(drop)
    }
}

fn write_column<T: DataType>(
    mut column: SerializedColumnWriter,
    cells: impl Iterator<Item = Option<T::T>>,
) -> Result<()> {
    let mut levels = Vec::new();
    let values: Vec<_> = cells.inspect(|cell| levels.push(i16::from(cell.is_some()))).flatten().collect();
    column.typed::<T>().write_batch(&values, Some(&levels), None)?;
    column.close()
}

fn stamp(event: &Event, calendar: Calendar) -> i64 {
    match event.kind {
        EventKind::Bar(bar) => WrittenBar::new(event, &bar, calendar).start.unix_nanos(),
        _ => event.time.unix_nanos(),
    }
}

/// In billionths.
fn amount(event: &Event, field: Field) -> Option<i128> {
    Some(match (event.kind, field) {
        (EventKind::Bar(bar), Open) => bar.open.billionths(),
        (EventKind::Bar(bar), High) => bar.high.billionths(),
        (EventKind::Bar(bar), Low) => bar.low.billionths(),
        (EventKind::Bar(bar), Close) => bar.close.billionths(),
        (EventKind::Bar(bar), Volume) => bar.volume.known()?.billionths(),
        (EventKind::Quote(quote), Bid) => quote.bid()?.billionths(),
        (EventKind::Quote(quote), Ask) => quote.ask()?.billionths(),
        (EventKind::Quote(quote), BidSize) => quote.bid_size.billionths(),
        (EventKind::Quote(quote), AskSize) => quote.ask_size.billionths(),
        (EventKind::Trade(trade), Price) => trade.price.billionths(),
        (EventKind::Trade(trade), Size) => trade.size.billionths(),
        _ => return None,
    })
}

fn text(event: &Event, field: Field, names: &[Symbol], calendar: Calendar) -> Option<ByteArray> {
    let name = || names[event.symbol.index()].as_str();
    Some(match (event.kind, field) {
        (EventKind::Bar(_), Kind) => "bar".into(),
        (EventKind::Quote(_), Kind) => "quote".into(),
        (EventKind::Trade(_), Kind) => "trade".into(),
        (EventKind::Regime(_), Kind) => "regime".into(),
        (EventKind::Clock, Kind) => "clock".into(),
        (EventKind::Bar(_) | EventKind::Quote(_) | EventKind::Trade(_), Field::Symbol) => name().into(),
        (EventKind::Bar(bar), Interval) => WrittenBar::new(event, &bar, calendar).interval().into_bytes().into(),
        (EventKind::Regime(_), Name) => name().to_lowercase().into_bytes().into(),
        (EventKind::Regime(tag), Value) => names[tag.index()].as_str().to_lowercase().into_bytes().into(),
        _ => return None,
    })
}
