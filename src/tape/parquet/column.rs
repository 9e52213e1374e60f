//! One column of a Parquet file, a batch of values at a time.

use std::borrow::Cow;

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{
    ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type, Int96Type,
};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::RowGroupReader;
use parquet::file::statistics::Statistics;

use super::dictionary::Dictionary;
use super::meaning::{Meaning, nanos, unscaled};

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
    Places(Typed<Int32Type>, Dictionary),
}

struct Typed<T: DataType> {
    reader: Box<ColumnReaderImpl<T>>,
    /// By row. That of a null means nothing.
    values: Vec<T::T>,
}

impl Column {
    pub fn new(index: usize, meaning: Meaning, present: i16) -> Self {
        Self { index, meaning, present, levels: Vec::new(), values: Values::Same(None) }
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
        if let Some((dictionary, places)) = Dictionary::of(group, self.index)? {
            self.values = Values::Places(Typed::new(places), dictionary);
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
            Values::Int32(typed) | Values::Places(typed, _) => typed.read(count, levels, *present),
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
            Values::Int32(typed) if is_unsigned() => Value::Integer(typed.values[row].cast_unsigned().into()),
            Values::Int64(typed) if is_unsigned() => Value::Integer(typed.values[row].cast_unsigned().into()),
            Values::Int32(typed) => Value::Integer(typed.values[row].into()),
            Values::Int64(typed) => Value::Integer(typed.values[row].into()),
            Values::Int96(typed) => Value::Integer(nanos(&typed.values[row])),
            Values::Float(typed) => Value::Float(typed.values[row]),
            Values::Double(typed) => Value::Double(typed.values[row]),
            Values::Bytes(typed) => self.of_bytes(typed.values[row].data()),
            Values::FixedBytes(typed) => self.of_bytes(typed.values[row].data()),
            Values::Places(typed, dictionary) => self.of_bytes(dictionary.get(typed.values[row])),
        }
    }

    /// The batch's values, if they are doubles and none is null.
    pub fn doubles(&self) -> Option<&[f64]> {
        if let (Values::Double(typed), []) = (&self.values, &self.levels[..]) { Some(&typed.values) } else { None }
    }

    /// Adds what `convert` makes of each of the batch's `count` values. The usual types have loops of their own.
    #[inline(always)]
    pub fn convert<T>(&self, count: usize, to: &mut Vec<T>, mut convert: impl FnMut(Value) -> T) {
        let is_plain = self.levels.is_empty() && self.meaning != Meaning::Unsigned;
        match &self.values {
            Values::Int64(typed) if is_plain => {
                to.extend(typed.values.iter().map(|value| convert(Value::Integer((*value).into()))))
            }
            Values::Places(typed, dictionary) if is_plain => {
                to.extend(typed.values.iter().map(|place| convert(self.of_bytes(dictionary.get(*place)))))
            }
            _ => to.extend((0..count).map(|row| convert(self.value(row)))),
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

impl<T: DataType> Typed<T> {
    fn new(reader: ColumnReaderImpl<T>) -> Self {
        Self { reader: Box::new(reader), values: Vec::new() }
    }

    fn read(&mut self, count: usize, levels: &mut Vec<i16>, present: i16) -> Result<()> {
        self.values.clear();
        let (rows, ..) = self.reader.read_records(count, Some(levels), None, &mut self.values)?;
        let mut unplaced = self.values.len();
        if unplaced == count {
            levels.clear();
        } else if rows != count || levels.iter().filter(|level| **level == present).count() != unplaced {
            return Err(ParquetError::General("a column has too few rows".into()));
        }
        self.values.resize_with(count, Default::default);
        for (row, _) in levels.iter().enumerate().rev().filter(|(_, level)| **level == present) {
            unplaced -= 1;
            self.values.swap(unplaced, row);
        }
        Ok(())
    }
}
