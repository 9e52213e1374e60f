//! Which of a Parquet file's columns hold which fields.

use parquet::schema::types::ColumnDescPtr;

use super::column::{Column, Meaning};
use crate::tape::columns::Field;
use crate::tape::error::quoted;
use crate::tape::record::Kind;
use crate::tape::{Columns, TapeOptions};

/// What pandas calls an index that has no name.
const PANDAS_INDEX: &str = "__index_level_0__";

/// The columns to read. `note` hears of each thing assumed.
pub fn choose(all: &[ColumnDescPtr], options: &TapeOptions, note: impl Fn(String)) -> Result<Vec<Column>, String> {
    let names: Vec<String> = all.iter().map(|column| column.path().string()).collect();
    let mut fields = fields(&names, options.columns.as_ref())?;
    if !fields.contains(&Some(Field::Time)) && !fields.contains(&Some(Field::Date)) {
        let index = unnamed_time(all).ok_or_else(|| lacks(&names, Field::Time))?;
        note(format!("the column {} holds the time", quoted(&names[index])));
        fields[index] = Some(Field::Time);
    }
    if fields.contains(&Some(Field::Bid)) && Field::OF_CHAINS.iter().any(|field| fields.contains(&Some(*field))) {
        fields.iter_mut().for_each(|held| _ = held.take_if(|field| Field::SUMMARIES.contains(field)));
    }
    if !fields.contains(&Some(Field::Kind)) {
        Kind::of(|field| fields.contains(&Some(field))).map_err(|field| lacks(&names, field))?;
    }
    let column = |(index, field): (usize, Field)| {
        let meaning = match Meaning::of(&all[index]) {
            Some(Meaning::Int96 { .. }) if options.tz.is_some() => Meaning::Int96 { is_utc: false },
            Some(meaning @ Meaning::Int96 { .. }) => {
                note("INT96 times are in UTC; --tz sets another zone".into());
                meaning
            }
            Some(meaning) => meaning,
            None => {
                let name = quoted(&names[index]);
                return Err(format!("the column {name} must hold numbers, times or text, one to a row; see --columns"));
            }
        };
        Ok(Column::new(index, field, meaning, all[index].max_def_level()))
    };
    fields.into_iter().enumerate().filter_map(|(index, field)| Some((index, field?))).map(column).collect()
}

fn fields(names: &[String], columns: Option<&Columns>) -> Result<Vec<Option<Field>>, String> {
    if let Some(given) = columns.and_then(Columns::by_place) {
        if given.len() > names.len() {
            return Err(format!("--columns names {} columns, but the file has {}", given.len(), listed(names)));
        }
        return Ok((0..names.len()).map(|index| given.get(index).copied().flatten()).collect());
    }
    if let Some(absent) = columns.and_then(|columns| columns.absent_from(names)) {
        return Err(format!("--columns names `{absent}`, but the columns are {}", listed(names)));
    }
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    if columns.is_none() && has("rtype") && (has("bid_px_00") || has("order_id")) {
        return Err("in Databento's book data not every `price` is a trade; give the DBN file that this came from, \
                    or name the columns in order with --columns"
            .into());
    }
    let named: Vec<_> = names.iter().map(|name| Field::named(name, columns)).collect();
    let winner = |own: &Option<(Field, usize)>| {
        let Some((field, rank)) = *own else { return Ok(None) };
        match named.iter().flatten().filter(|(other, other_rank)| *other == field && *other_rank <= rank).count() {
            1 => Ok(Some(field)),
            _ if named.iter().flatten().any(|(other, other_rank)| *other == field && *other_rank < rank) => Ok(None),
            _ => Err(format!(
                "two columns are named `{}`; name them in order, as in --columns time,_,price",
                field.name()
            )),
        }
    };
    named.iter().map(winner).collect()
}

/// An index of pandas that holds no row numbers, or else the only column of times.
fn unnamed_time(all: &[ColumnDescPtr]) -> Option<usize> {
    let is_time = |index: &usize| {
        matches!(Meaning::of(&all[*index]), Some(Meaning::Instant { .. } | Meaning::Int96 { .. } | Meaning::Date))
    };
    let times: Vec<usize> = (0..all.len()).filter(is_time).collect();
    match (all.iter().position(|column| column.name() == PANDAS_INDEX), &times[..]) {
        (Some(index), _) if times.is_empty() || times.contains(&index) => Some(index),
        (_, [only]) => Some(*only),
        _ => None,
    }
}

fn lacks(names: &[String], field: Field) -> String {
    let name = field.name();
    format!("the columns {} have no `{name}`; if another name means it, pass --columns {name}=NAME", listed(names))
}

fn listed(names: &[String]) -> String {
    quoted(&names.join(","))
}
