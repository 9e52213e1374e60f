//! Which of a Parquet file's columns hold which fields.

use parquet::schema::types::ColumnDescPtr;

use super::column::Column;
use super::meaning::Meaning;
use crate::tape::Columns;
use crate::tape::error::quoted;
use crate::tape::ledger::Ledger;
use crate::tape::table::{LAYOUTS, Table};

/// What pandas calls an index that has no name.
const PANDAS_INDEX: &str = "__index_level_0__";

/// A column's name, and what its values stand for if a field can hold them.
type Heading = (String, Option<Meaning>);

/// The table, and a reader for each column that it needs. `note` hears of each thing assumed.
pub fn choose(
    all: &[ColumnDescPtr],
    ledger: &Ledger,
    note: impl Fn(&str),
) -> Result<(Table, Vec<Option<Column>>), String> {
    let headings = Vec::from_iter(all.iter().map(|column| (column.path().string(), Meaning::of(column))));
    let table = table(&headings, ledger)?;
    let mut columns: Vec<_> = all.iter().map(|_| None).collect();
    for index in needed(&table) {
        let meaning = match headings[index].1 {
            Some(Meaning::Int96 { .. }) if ledger.options.tz.is_some() => Meaning::Int96 { is_utc: false },
            Some(meaning @ Meaning::Int96 { .. }) => {
                note("INT96 times are in UTC; --tz sets another zone");
                meaning
            }
            Some(meaning) => meaning,
            None => {
                let name = quoted(&headings[index].0);
                return Err(format!("the column {name} must hold numbers, times or text, one to a row; see --columns"));
            }
        };
        columns[index] = Some(Column::new(index, meaning, all[index].max_def_level()));
    }
    Ok((table, columns))
}

pub fn needed(table: &Table) -> impl Iterator<Item = usize> {
    table.read_columns().map(|(index, _)| index).chain(table.inputs.iter().map(|(index, _)| *index))
}

pub fn table(all: &[Heading], ledger: &Ledger) -> Result<Table, String> {
    let (names, given) = (Vec::from_iter(all.iter().map(|(name, _)| name.clone())), ledger.options.columns.as_ref());
    let table = match given.and_then(Columns::by_place) {
        Some(places) if places.len() > names.len() => {
            return Err(format!(
                "--columns names {} columns, but the file has {}",
                places.len(),
                quoted(&names.join(","))
            ));
        }
        Some(places) => Table::as_listed(places, names.len()),
        None => Table::of(names.clone(), unnamed_time(all), ledger),
    };
    match (table.lacks(), table.fault(given)) {
        (Some(field), _) if table.headings.is_empty() => Err(format!("--columns has no `{}`: {LAYOUTS}", field.name())),
        (_, Some(fault)) => Err(fault),
        _ => Ok(table),
    }
}

/// An index of pandas that holds no row numbers, or else the only column of times.
fn unnamed_time(all: &[Heading]) -> Option<usize> {
    let is_time =
        |index: &usize| matches!(all[*index].1, Some(Meaning::Instant { .. } | Meaning::Int96 { .. } | Meaning::Date));
    let times: Vec<usize> = (0..all.len()).filter(is_time).collect();
    match (all.iter().position(|(name, _)| name == PANDAS_INDEX), &times[..]) {
        (Some(index), _) if times.is_empty() || times.contains(&index) => Some(index),
        (_, [only]) => Some(*only),
        _ => None,
    }
}
