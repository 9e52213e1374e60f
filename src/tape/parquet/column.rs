//! One column of a Parquet file, a batch of values at a time.

use std::borrow::Cow;
use std::ops::Range;

use parquet::basic::Type;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type, Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::RowGroupReader;
use parquet::file::statistics::Statistics;

use super::dictionary::{Dictionary, Places};
use super::meaning::{Meaning, nanos, unscaled};
use super::numbers;
use super::plain::Plain;
use crate::series::with_vectors;
use crate::tape::frame::{Cells, Lent};
use crate::tape::stamp::{SAFE_WALLS, Written};
use crate::tape::text::scan::LastDate;

/// Stands for a stamp that the general path must read.
pub const NO_WALL: i64 = i64::MIN;

pub struct Column {
    index: usize,
    pub meaning: Meaning,
    /// The definition level of a value that is not null.
    present: i16,
    /// That of each row, if the batch has a null.
    levels: Vec<i16>,
    values: Values,
}

/// A cell as it is stored.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    Null,
    Integer(i128),
    Float(f32),
    Double(f64),
    Text(&'a [u8]),
}

enum Values {
    /// The same in the whole row group, and so never unpacked.
    Same(Option<ByteArray>),
    Int32(Typed<Int32Type>),
    Int64(Typed<Int64Type>),
    Int96(Typed<Int96Type>),
    Float(Typed<FloatType>),
    Double(Typed<DoubleType>),
    Bytes(Typed<ByteArrayType>),
    FixedBytes(Typed<FixedLenByteArrayType>),
    Places(Box<Places>, Dictionary),
    PlainIntegers(Plain),
    PlainDoubles(Plain),
}

struct Typed<T: DataType> {
    supply: Supply<T>,
    unpacked: Vec<T::T>,
}

enum Supply<T: DataType> {
    Pages(Box<ColumnReaderImpl<T>>),
    /// With the rows of the batch.
    Lent(Lent<T::T>, Range<usize>),
}

impl Column {
    pub fn new(index: usize, meaning: Meaning, present: i16) -> Self {
        Self { index, meaning, present, levels: Vec::new(), values: Values::Same(None) }
    }

    pub fn lent(meaning: Meaning, cells: Cells) -> Self {
        let values = match cells {
            Cells::Integers(values) => Values::Int64(Typed::lent(values)),
            Cells::Floats(values) => Values::Float(Typed::lent(values)),
            Cells::Doubles(values) => Values::Double(Typed::lent(values)),
            Cells::Texts(values) => Values::Bytes(Typed::lent(values)),
            Cells::Text(text) => Values::Same(Some(text)),
        };
        Self { values, ..Self::new(0, meaning, 0) }
    }

    /// What every row of a group holds, if its statistics show that to be one text, or null.
    pub fn same_in<'a>(&self, group: &'a RowGroupMetaData) -> Option<Option<&'a ByteArray>> {
        let statistics = group.columns().get(self.index)?.statistics()?;
        match (statistics, statistics.null_count_opt()?) {
            (_, nulls) if nulls.try_into() == Ok(group.num_rows()) => Some(None),
            (Statistics::ByteArray(texts), 0) if texts.min_is_exact() && texts.max_is_exact() => {
                texts.min_opt().filter(|least| Some(*least) == texts.max_opt()).map(Some)
            }
            _ => None,
        }
    }

    pub fn start(&mut self, group: &dyn RowGroupReader) -> Result<()> {
        use ColumnReader::*;
        if let Some(same) = self.same_in(group.metadata()) {
            self.values = Values::Same(same.cloned());
            return Ok(());
        }
        if let Some((dictionary, places)) = Dictionary::of(group, self.index, self.meaning)? {
            self.values = Values::Places(Box::new(places), dictionary);
            return Ok(());
        }
        if let Some(plain) = Plain::of(group, self.index)? {
            let is_of_doubles = group.metadata().column(self.index).column_type() == Type::DOUBLE;
            self.values = if is_of_doubles { Values::PlainDoubles(plain) } else { Values::PlainIntegers(plain) };
            return Ok(());
        }
        self.values = match group.get_column_reader(self.index)? {
            Int32ColumnReader(reader) => Values::Int32(Typed::new(reader)),
            Int64ColumnReader(reader) => Values::Int64(Typed::new(reader)),
            Int96ColumnReader(reader) => Values::Int96(Typed::new(reader)),
            FloatColumnReader(reader) => Values::Float(Typed::new(reader)),
            DoubleColumnReader(reader) => Values::Double(Typed::new(reader)),
            ByteArrayColumnReader(reader) => Values::Bytes(Typed::new(reader)),
            FixedLenByteArrayColumnReader(reader) => Values::FixedBytes(Typed::new(reader)),
            BoolColumnReader(_) => return Err(ParquetError::General("a column is not of its stated type".into())),
        };
        Ok(())
    }

    /// Replaces the values with the next `count`.
    pub fn read(&mut self, count: usize) -> Result<()> {
        let Self { levels, present, values, .. } = self;
        levels.clear();
        match values {
            Values::Same(_) => Ok(()),
            Values::Places(places, _) => places.read(count, levels, *present),
            Values::PlainIntegers(plain) | Values::PlainDoubles(plain) => plain.read(count, *present),
            Values::Int32(typed) => typed.read(count, levels, *present),
            Values::Int64(typed) => typed.read(count, levels, *present),
            Values::Int96(typed) => typed.read(count, levels, *present),
            Values::Float(typed) => typed.read(count, levels, *present),
            Values::Double(typed) => typed.read(count, levels, *present),
            Values::Bytes(typed) => typed.read(count, levels, *present),
            Values::FixedBytes(typed) => typed.read(count, levels, *present),
        }
    }

    /// Whether all the rows of this group are known to hold the same.
    pub fn is_same(&self) -> bool {
        matches!(self.values, Values::Same(_))
    }

    #[inline(always)]
    pub fn value(&self, row: usize) -> Value<'_> {
        let is_unsigned = || self.meaning == Meaning::Unsigned;
        match &self.values {
            _ if self.levels.get(row).is_some_and(|level| *level != self.present) => Value::Null,
            Values::Same(same) => same.as_ref().map_or(Value::Null, |same| self.of_bytes(same.data())),
            Values::Int32(typed) if is_unsigned() => Value::Integer(typed.values()[row].cast_unsigned().into()),
            Values::Int32(typed) => Value::Integer(typed.values()[row].into()),
            Values::Int64(typed) => self.of_integer(typed.values()[row]),
            Values::PlainIntegers(plain) => self.of_integer(i64::from_le_bytes(plain.values()[row])),
            Values::PlainDoubles(plain) => Value::Double(f64::from_le_bytes(plain.values()[row])),
            Values::Int96(typed) => Value::Integer(nanos(&typed.values()[row])),
            Values::Float(typed) => Value::Float(typed.values()[row]),
            Values::Double(typed) => Value::Double(typed.values()[row]),
            Values::Bytes(typed) => self.of_bytes(typed.values()[row].data()),
            Values::FixedBytes(typed) => self.of_bytes(typed.values()[row].data()),
            Values::Places(places, dictionary) => self.entry(dictionary, places.values[row]),
        }
    }

    /// Replaces `to` with the billionths of the batch's `count` values. One that is missing, unusual or too large for
    /// this is negative. The usual types have loops of their own.
    pub fn amounts(&self, count: usize, to: &mut Vec<i64>) {
        let amount = |value: Value| {
            numbers::amount(value, self.meaning).flatten().and_then(|amount| amount.try_into().ok()).unwrap_or(-1)
        };
        to.resize(count, 0);
        match &self.values {
            Values::Same(_) => to.clear(),
            Values::Double(typed) if self.levels.is_empty() => convert(typed.values(), to, numbers::of_usual_double),
            Values::PlainDoubles(plain) => {
                convert(plain.values(), to, |bytes| numbers::of_usual_double(f64::from_le_bytes(bytes)));
            }
            _ if let Some(unit) = numbers::unit(self.meaning)
                && self.scale_integers(to, unit, 0..i64::MAX / unit, -1) => {}
            Values::Places(places, dictionary) if self.levels.is_empty() => {
                let amounts = dictionary.amounts(|place| amount(self.entry(dictionary, place)));
                to.iter_mut().zip(&places.values).for_each(|(to, place)| *to = amounts[*place as usize]);
            }
            _ => to.iter_mut().enumerate().for_each(|(row, to)| *to = amount(self.value(row))),
        }
    }

    /// The same for stamps, which are all written as the first is. One that is not, or is in doubt, is `NO_WALL`.
    pub fn walls(&self, count: usize, to: &mut Vec<i64>, date: &mut LastDate) -> Written {
        to.resize(count, 0);
        if let Meaning::Instant { unit, is_utc } = self.meaning
            && self.scale_integers(to, unit, SAFE_WALLS.start / unit..SAFE_WALLS.end / unit, NO_WALL)
        {
            return if is_utc { Written::Offset(0) } else { Written::NoZone };
        }
        let written = numbers::stamp(self.value(0), self.meaning, date).map_or(Written::NoZone, |first| first.written);
        to.iter_mut().enumerate().for_each(|(row, to)| {
            let stamp = numbers::stamp(self.value(row), self.meaning, date);
            *to = stamp.filter(|stamp| stamp.written == written).map_or(NO_WALL, |stamp| stamp.wall);
        });
        written
    }

    /// Multiplies those that are `safe` by `unit`, and marks the `others`. Gives false unless all are 64-bit integers.
    fn scale_integers(&self, to: &mut [i64], unit: i64, safe: Range<i64>, others: i64) -> bool {
        let scaled = move |value: i64| if safe.contains(&value) { value.wrapping_mul(unit) } else { others };
        match &self.values {
            Values::Int64(typed) if self.levels.is_empty() => convert(typed.values(), to, scaled),
            Values::PlainIntegers(plain) => convert(plain.values(), to, move |bytes| scaled(i64::from_le_bytes(bytes))),
            _ => return false,
        }
        true
    }

    #[inline(always)]
    fn entry<'a>(&self, dictionary: &'a Dictionary, place: u32) -> Value<'a> {
        let bytes = dictionary.get(place);
        match (dictionary.stored_as, bytes.try_into()) {
            (Type::INT64, Ok(word)) => Value::Integer(i64::from_le_bytes(word).into()),
            (Type::DOUBLE, Ok(word)) => Value::Double(f64::from_le_bytes(word)),
            _ => self.of_bytes(bytes),
        }
    }

    #[inline(always)]
    fn of_integer(&self, value: i64) -> Value<'_> {
        match self.meaning {
            Meaning::Unsigned => Value::Integer(value.cast_unsigned().into()),
            // NumPy's NaT.
            Meaning::Instant { .. } if value == i64::MIN => Value::Null,
            _ => Value::Integer(value.into()),
        }
    }

    #[inline(always)]
    fn of_bytes<'a>(&self, bytes: &'a [u8]) -> Value<'a> {
        match self.meaning {
            Meaning::Decimal { .. } => {
                unscaled(bytes).map_or(Value::Text(b"a decimal of more than 38 digits"), Value::Integer)
            }
            _ => Value::Text(bytes),
        }
    }

    /// Empty for a null. A float is written as the shortest decimal that means it.
    pub fn text(&self, row: usize) -> Cow<'_, str> {
        match self.value(row) {
            Value::Null => "".into(),
            Value::Integer(value) => {
                let mut text = String::with_capacity(32);
                self.meaning.write_integer(value, &mut text);
                text.into()
            }
            Value::Float(value) => value.to_string().into(),
            Value::Double(value) => value.to_string().into(),
            Value::Text(bytes) => String::from_utf8_lossy(bytes),
        }
    }
}

#[inline(always)]
fn convert<T: Copy>(values: &[T], to: &mut [i64], convert: impl Fn(T) -> i64) {
    with_vectors(
        #[inline(always)]
        || to.iter_mut().zip(values).for_each(|(to, value)| *to = convert(*value)),
    );
}

impl<T: DataType> Typed<T> {
    fn new(reader: ColumnReaderImpl<T>) -> Self {
        Self { supply: Supply::Pages(Box::new(reader)), unpacked: Vec::new() }
    }

    fn lent(values: Lent<T::T>) -> Self {
        Self { supply: Supply::Lent(values, 0..0), unpacked: Vec::new() }
    }

    /// By row. That of a null means nothing.
    #[inline(always)]
    fn values(&self) -> &[T::T] {
        match &self.supply {
            Supply::Pages(_) => &self.unpacked,
            Supply::Lent(all, rows) => &(**all).as_ref()[rows.clone()],
        }
    }

    fn read(&mut self, count: usize, levels: &mut Vec<i16>, present: i16) -> Result<()> {
        self.unpacked.clear();
        let (rows, ..) = match &mut self.supply {
            Supply::Pages(reader) => reader.read_records(count, Some(levels), None, &mut self.unpacked)?,
            Supply::Lent(all, rows) => {
                *rows = rows.end..rows.end + count;
                return (**all).as_ref().get(rows.clone()).map(drop).ok_or_else(too_few_rows);
            }
        };
        let unplaced = self.unpacked.len();
        if unplaced == count {
            levels.clear();
        } else if rows != count || levels.iter().filter(|level| **level == present).count() != unplaced {
            return Err(too_few_rows());
        }
        self.unpacked.resize_with(count, Default::default);
        spread(&mut self.unpacked, levels, present, unplaced);
        Ok(())
    }
}

/// Moves the first `count` values to the rows that are not null.
pub fn spread<T>(values: &mut [T], levels: &[i16], present: i16, mut count: usize) {
    for (row, _) in levels.iter().enumerate().rev().filter(|(_, level)| **level == present) {
        count -= 1;
        values.swap(count, row);
    }
}

pub fn too_few_rows() -> ParquetError {
    ParquetError::General("a column has too few rows".into())
}
