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

use crate::market::{self, Batch, Calendar, Event, EventKind, Symbol};
use crate::tape::table::Field::{self, *};
use crate::tape::write::WrittenBar;
use crate::tape::{Announced, SymbolChange};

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
    fields: Vec<Field>,
    calendar: Calendar,
    names: Vec<Symbol>,
    group: Vec<Event>,
}

impl<W: Write> ParquetWriter<W> {
    /// The label goes into the file's metadata.
    pub fn new(out: W, label: Option<&str>, calendar: Calendar, announced: &Announced) -> io::Result<Self> {
        let of_actions =
            [(Ratio, announced.has_splits), (Amount, announced.has_dividends), (To, !announced.changes.is_empty())];
        let fields: Vec<_> =
            FIELDS.into_iter().chain(of_actions.into_iter().filter_map(|(field, has)| has.then_some(field))).collect();
        let declare = |field: Field| match field {
            Time => "required int64 time (TIMESTAMP(NANOS,true));".into(),
            _ if Field::PRICES.contains(&field) => format!("optional int64 {} (DECIMAL(18,9));", field.name()),
            _ if field.is_amount() => format!("optional fixed_len_byte_array(16) {} (DECIMAL(38,9));", field.name()),
            _ => format!("optional binary {} (STRING);", field.name()),
        };
        let schema = parse_message_type(&format!(
            "message tape {{ {} }}",
            Vec::from_iter(fields.iter().copied().map(declare)).join(" ")
        ))?;
        let note = label.map(|text| vec![KeyValue::new("note".into(), text.to_owned())]);
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            // Times do not repeat, and packing them saves little. Every amount of a group fits a dictionary.
            .set_column_dictionary_enabled(Time.name().into(), false)
            .set_column_compression(Time.name().into(), Compression::UNCOMPRESSED)
            .set_dictionary_page_size_limit(2 * GROUP_ROWS * size_of::<i128>())
            .set_key_value_metadata(note)
            .build();
        let file = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties))?;
        let mut writer = Self { out, file, fields, calendar, names: Vec::new(), group: Vec::new() };
        if !announced.changes.is_empty() {
            let time = |change: &SymbolChange| calendar.hours(change.date).open.unix_nanos();
            write_group(&mut writer.file, &writer.fields, &announced.changes, time, |_, _| None, text_of_change)?;
        }
        Ok(writer)
    }

    pub fn write(&mut self, batch: &Batch) -> io::Result<()> {
        self.names.extend_from_slice(&batch.new_symbols);
        self.group.extend_from_slice(&batch.events);
        if self.group.len() >= GROUP_ROWS {
            self.write_events()?;
            self.out.write_all(&std::mem::take(self.file.inner_mut()))?;
        }
        Ok(())
    }

    /// Without this the file cannot be read.
    pub fn finish(mut self) -> io::Result<()> {
        if !self.group.is_empty() {
            self.write_events()?;
        }
        self.out.write_all(&self.file.into_inner()?)
    }

    fn write_events(&mut self) -> Result<()> {
        let Self { file, fields, calendar, names, group, .. } = self;
        let text = |event: &Event, field| text(event, field, names, *calendar);
        write_group(file, fields, group, |event| stamp(event, *calendar), amount, text)?;
        group.clear();
        Ok(())
    }
}

fn write_group<R>(
    file: &mut SerializedFileWriter<Vec<u8>>,
    fields: &[Field],
    rows: &[R],
    time: impl Fn(&R) -> i64,
    amount: impl Fn(&R, Field) -> Option<i128>,
    text: impl Fn(&R, Field) -> Option<ByteArray>,
) -> Result<()> {
    let (mut group, mut fields) = (file.next_row_group()?, fields.iter().copied());
    while let (Some(field), Some(column)) = (fields.next(), group.next_column()?) {
        let rows = rows.iter();
        if field == Time {
            write_column::<Int64Type>(column, rows.map(|row| Some(time(row))))?;
        } else if Field::PRICES.contains(&field) {
            write_column::<Int64Type>(column, rows.map(|row| amount(row, field).map(|price| price as i64)))?;
        } else if field.is_amount() {
            let stored = |billionths: i128| billionths.to_be_bytes().to_vec().into();
            write_column::<FixedLenByteArrayType>(column, rows.map(|row| amount(row, field).map(stored)))?;
        } else {
            write_column::<ByteArrayType>(column, rows.map(|row| text(row, field)))?;
        }
    }
    group.close().map(drop)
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
        (EventKind::Action(market::Action::Split(ratio)), Ratio) => ratio.to_number().billionths(),
        (EventKind::Action(market::Action::Dividend(amount)), Amount) => amount.billionths(),
        _ => return None,
    })
}

fn text(event: &Event, field: Field, names: &[Symbol], calendar: Calendar) -> Option<ByteArray> {
    let name = || names[event.symbol.index()].as_str();
    Some(match (event.kind, field) {
        (EventKind::Bar(_), Kind) => "bar".into(),
        (EventKind::Quote(_), Kind) => "quote".into(),
        (EventKind::Trade(_), Kind) => "trade".into(),
        (EventKind::Action(action), Kind) => action.name().into(),
        (EventKind::Regime(_), Kind) => "regime".into(),
        (EventKind::Clock, Kind) => "clock".into(),
        (EventKind::Bar(_) | EventKind::Quote(_) | EventKind::Trade(_) | EventKind::Action(_), Field::Symbol) => {
            name().into()
        }
        (EventKind::Bar(bar), Interval) => WrittenBar::new(event, &bar, calendar).interval().into_bytes().into(),
        (EventKind::Regime(_), Name) => name().to_lowercase().into_bytes().into(),
        (EventKind::Regime(tag), Value) => names[tag.index()].as_str().to_lowercase().into_bytes().into(),
        _ => return None,
    })
}

fn text_of_change(change: &SymbolChange, field: Field) -> Option<ByteArray> {
    Some(match field {
        Kind => "symbol_change".into(),
        Field::Symbol => change.from.as_str().into(),
        To => change.to.as_str().into(),
        _ => return None,
    })
}
