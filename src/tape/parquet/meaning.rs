//! What the values in a Parquet column stand for, and how they are written as text.

use std::fmt::Write;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::data_type::Int96;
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

    pub fn write_integer(self, value: i128, to: &mut String) {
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
}

#[inline]
pub fn in_range(nanos: i128) -> Option<Timestamp> {
    nanos.try_into().ok().map(Timestamp).filter(|time| time.is_in_range())
}

/// The library's own conversion wraps around, which could turn a far date into a near one.
pub fn nanos(time: &Int96) -> i128 {
    let [low, high, day] = [0, 1, 2].map(|word| i128::from(time.data()[word]));
    (day - JULIAN_DAY_OF_1970) * i128::from(DAY) + (high << 32) + low
}

/// The digits of a decimal, from big-endian two's complement. Nothing if it is too wide to hold.
#[inline(always)]
pub fn unscaled(bytes: &[u8]) -> Option<i128> {
    if let Ok(whole) = bytes.try_into() {
        return Some(i128::from_be_bytes(whole));
    }
    let sign = -i128::from(bytes.first().is_some_and(|first| *first >= 0x80));
    bytes.iter().try_fold(sign, |value, byte| value.checked_mul(256)?.checked_add((*byte).into()))
}
