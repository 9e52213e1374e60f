//! A table that is already in memory, as columns. It is read as the same table in a Parquet file would be.

use std::fmt;
use std::sync::Arc;

use parquet::data_type::ByteArray;

use super::parquet::Meaning;

/// Values that somebody else owns, and that nobody copies whole.
pub type Lent<T> = Arc<dyn AsRef<[T]> + Send + Sync>;

pub struct Frame {
    pub rows: usize,
    /// Each has that many values.
    pub columns: Vec<(String, Meaning, Cells)>,
}

/// A missing value is NaN, or an empty text.
#[derive(Clone)]
#[cfg_attr(not(feature = "python"), expect(dead_code, reason = "only Python has frames"))]
pub enum Cells {
    Integers(Lent<i64>),
    Floats(Lent<f32>),
    Doubles(Lent<f64>),
    Texts(Lent<ByteArray>),
    /// The same text in every row.
    Text(ByteArray),
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a frame of {} rows", self.rows)
    }
}
