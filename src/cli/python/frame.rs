//! Borrows the columns of an Arrow batch, which `_frames.py` has brought to a few types without nulls.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_pyarrow::PyArrowType;
use arrow_schema::{DataType, TimeUnit};
use parquet::data_type::ByteArray;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::tape::{self, Cells, Meaning};

#[pyclass(frozen, from_py_object, module = "kestrelc._native")]
#[derive(Clone)]
pub struct Frame(pub Arc<tape::Frame>);

#[pymethods]
impl Frame {
    #[new]
    fn new(batch: PyArrowType<RecordBatch>) -> PyResult<Self> {
        let batch = batch.0;
        let column = |(field, values): (&Arc<arrow_schema::Field>, &ArrayRef)| {
            let unfit =
                || PyTypeError::new_err(format!("the column `{}` must hold numbers, times or text", field.name()));
            cells(values).map(|(meaning, cells)| (field.name().clone(), meaning, cells)).ok_or_else(unfit)
        };
        let columns = batch.schema_ref().fields().iter().zip(batch.columns()).map(column).collect::<PyResult<_>>()?;
        Ok(Self(Arc::new(tape::Frame { rows: batch.num_rows(), columns })))
    }
}

fn cells(values: &ArrayRef) -> Option<(Meaning, Cells)> {
    let cells = match values.data_type() {
        _ if values.null_count() > 0 => return None,
        DataType::Float64 => Cells::Doubles(Arc::new(values.as_primitive::<Float64Type>().values().clone())),
        DataType::Float32 => Cells::Floats(Arc::new(values.as_primitive::<Float32Type>().values().clone())),
        DataType::Int64 => Cells::Integers(Arc::new(values.as_primitive::<Int64Type>().values().clone())),
        DataType::Date32 => {
            let days = Vec::from_iter(values.as_primitive::<Date32Type>().values().iter().copied().map(i64::from));
            return Some((Meaning::Date, Cells::Integers(Arc::new(days))));
        }
        DataType::Timestamp(unit, zone) => {
            let unit = match unit {
                TimeUnit::Second => 1_000_000_000,
                TimeUnit::Millisecond => 1_000_000,
                TimeUnit::Microsecond => 1_000,
                TimeUnit::Nanosecond => 1,
            };
            let counts = values.to_data().into_builder().data_type(DataType::Int64).build().ok()?;
            let counts = arrow_array::Int64Array::from(counts).values().clone();
            return Some((Meaning::Instant { unit, is_utc: zone.is_some() }, Cells::Integers(Arc::new(counts))));
        }
        _ => {
            let coded = values.as_dictionary_opt::<Int32Type>()?;
            let texts = coded.values().as_string_opt::<i64>()?.iter();
            match &Vec::from_iter(texts.map(|text| ByteArray::from(text.unwrap_or_default())))[..] {
                [only] => Cells::Text(only.clone()),
                texts => {
                    let rows = coded.keys().values().iter().map(|key| texts.get(*key as usize).cloned());
                    Cells::Texts(Arc::new(rows.collect::<Option<Vec<_>>>()?))
                }
            }
        }
    };
    Some((Meaning::AsStored, cells))
}
