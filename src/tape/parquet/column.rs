//! One column of a Parquet file, a batch of values at a time, as text.

use std::fmt::Write;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, Int96};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::RowGroupReader;
use parquet::schema::types::ColumnDescriptor;

use crate::market::{BILLION, Timestamp, Zone};
use crate::tape::stamp::DAY;

const JULIAN_DAY_OF_1970: i128 = 2_440_588;

/// What a column's stored values stand for. A `unit` is in nanoseconds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    AsStored,
    Unsigned,
    Decimal { scale: i32 },
    Date,
    TimeOfDay { unit: i64 },
    Instant { unit: i64, is_utc: bool },
    Int96 { is_utc: bool },
}

impl Meaning {
    /// Nothing if no field can hold such values.
    pub fn of(column: &ColumnDescriptor) -> Option<Self> {
        use ConvertedType as Older;
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        Some(match (column.physical_type(), column.logical_type_ref(), column.converted_type()) {
            _ if column.max_rep_level() > 0 => return None,
            (Type::INT96, ..) => Self::Int96 { is_utc: true },
            (_, Some(LogicalType::Timestamp(time)), _) => {
                Self::Instant { unit: nanos(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (_, Some(LogicalType::Time(time)), _) => Self::TimeOfDay { unit: nanos(&time.unit) },
            (.., Older::TIMESTAMP_MILLIS) => Self::Instant { unit: 1_000_000, is_utc: true },
            (.., Older::TIMESTAMP_MICROS) => Self::Instant { unit: 1_000, is_utc: true },
            (.., Older::TIME_MILLIS) => Self::TimeOfDay { unit: 1_000_000 },
            (.., Older::TIME_MICROS) => Self::TimeOfDay { unit: 1_000 },
            (.., Older::DATE) => Self::Date,
            (.., Older::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (.., Older::UINT_32 | Older::UINT_64) => Self::Unsigned,
            (Type::BOOLEAN | Type::FIXED_LEN_BYTE_ARRAY, ..) => return None,
            _ => Self::AsStored,
        })
    }

    fn write_integer(self, value: i128, to: &mut String) {
        _ = match self {
            Self::AsStored | Self::Unsigned => write!(to, "{value}"),
            Self::Decimal { scale } => write!(to, "{value}e-{scale}"),
            Self::Date => match in_range(value * i128::from(DAY)) {
                Some(time) => write!(to, "{}", Zone::UTC.date(time)),
                None => write!(to, "day {value}"),
            },
            Self::TimeOfDay { unit } => {
                let (nanos, second) = (value * i128::from(unit), i128::from(BILLION));
                let (whole, part) = (nanos / second, nanos % second);
                write!(to, "{:02}:{:02}:{:02}.{part:09}", whole / 3600, whole / 60 % 60, whole % 60)
            }
            Self::Instant { unit, is_utc } => match in_range(value * i128::from(unit)) {
                Some(time) => write!(to, "{}{}", Zone::UTC.civil(time), if is_utc { "Z" } else { "" }),
                None => write!(to, "{} seconds from 1970", value * i128::from(unit) / i128::from(BILLION)),
            },
            Self::Int96 { is_utc } => return Self::Instant { unit: 1, is_utc }.write_integer(value, to),
        };
    }

    fn write_bytes(self, bytes: &[u8], to: &mut String) {
        if !matches!(self, Self::Decimal { .. }) {
            return to.push_str(&String::from_utf8_lossy(bytes));
        }
        // Big-endian two's complement. A value too wide to hold stays too large for any field.
        let sign = -i128::from(bytes.first().is_some_and(|first| *first >= 0x80));
        match bytes.iter().try_fold(sign, |value, byte| value.checked_mul(256)?.checked_add((*byte).into())) {
            Some(value) => self.write_integer(value, to),
            None => to.push_str("a decimal of more than 38 digits"),
        }
    }
}

pub struct Column {
    index: usize,
    meaning: Meaning,
    reader: Option<ColumnReader>,
    cells: Cells,
}

struct Cells {
    /// The definition level of a value that is not null.
    present: i16,
    text: String,
    /// Where each cell starts, and the last one ends.
    bounds: Vec<usize>,
}

impl Column {
    pub fn new(index: usize, meaning: Meaning, present: i16) -> Self {
        Self { index, meaning, reader: None, cells: Cells { present, text: String::new(), bounds: Vec::new() } }
    }

    pub fn start(&mut self, group: &dyn RowGroupReader) -> Result<()> {
        self.reader = Some(group.get_column_reader(self.index)?);
        Ok(())
    }

    /// Replaces the cells with the next `count`. A float is written as the shortest decimal that means it.
    pub fn read(&mut self, count: usize) -> Result<()> {
        use ColumnReader::*;
        let (meaning, cells) = (self.meaning, &mut self.cells);
        let unsigned = meaning == Meaning::Unsigned;
        match &mut self.reader {
            Some(Int32ColumnReader(from)) => cells.fill(from, count, |value, to| {
                meaning.write_integer(if unsigned { value.cast_unsigned().into() } else { (*value).into() }, to);
            }),
            Some(Int64ColumnReader(from)) => cells.fill(from, count, |value, to| {
                meaning.write_integer(if unsigned { value.cast_unsigned().into() } else { (*value).into() }, to);
            }),
            Some(Int96ColumnReader(from)) => {
                cells.fill(from, count, |value, to| meaning.write_integer(nanos(value), to))
            }
            Some(FloatColumnReader(from)) => cells.fill(from, count, |value, to| _ = write!(to, "{value}")),
            Some(DoubleColumnReader(from)) => cells.fill(from, count, |value, to| _ = write!(to, "{value}")),
            Some(ByteArrayColumnReader(from)) => {
                cells.fill(from, count, |value, to| meaning.write_bytes(value.data(), to))
            }
            Some(FixedLenByteArrayColumnReader(from)) => {
                cells.fill(from, count, |value, to| meaning.write_bytes(value.data(), to))
            }
            Some(BoolColumnReader(_)) | None => Err(ParquetError::General("a column is not of its stated type".into())),
        }
    }

    /// Empty for a null.
    pub fn cell(&self, row: usize) -> &str {
        &self.cells.text[self.cells.bounds[row]..self.cells.bounds[row + 1]]
    }
}

impl Cells {
    fn fill<T: DataType>(
        &mut self,
        from: &mut ColumnReaderImpl<T>,
        count: usize,
        write: impl Fn(&T::T, &mut String),
    ) -> Result<()> {
        let short = || ParquetError::General("a column has too few rows".into());
        let (mut levels, mut values) = (Vec::with_capacity(count), Vec::with_capacity(count));
        if from.read_records(count, Some(&mut levels), None, &mut values)?.0 != count {
            return Err(short());
        }
        self.text.clear();
        self.bounds.clear();
        self.bounds.push(0);
        let mut values = values.iter();
        for row in 0..count {
            if levels.get(row).is_none_or(|level| *level == self.present) {
                write(values.next().ok_or_else(short)?, &mut self.text);
            }
            self.bounds.push(self.text.len());
        }
        Ok(())
    }
}

fn in_range(nanos: i128) -> Option<Timestamp> {
    nanos.try_into().ok().map(Timestamp).filter(|time| time.is_in_range())
}

/// The library's own conversion wraps around, which could turn a far date into a near one.
fn nanos(time: &Int96) -> i128 {
    let [low, high, day] = [0, 1, 2].map(|word| i128::from(time.data()[word]));
    (day - JULIAN_DAY_OF_1970) * i128::from(DAY) + (high << 32) + low
}
