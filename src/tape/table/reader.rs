//! Hands a table's rows to a builder.

use std::borrow::Cow;

use super::action_row::ActionReader;
use super::habits::Habits;
use super::inputs::InputReader;
use super::{DecimalMark, Field, Kind, Record, Table, same_name};
use crate::tape::TapeError;
use crate::tape::builder::Builder;
use crate::tape::error::{Fault, quoted};
use crate::tape::stamp::Stamp;

pub struct TableReader {
    pub table: Table,
    /// What the file is called in `tape info`, if its layout is no vendor's.
    format: &'static str,
    pub mark: DecimalMark,
    /// Known from the first row.
    habits: Option<Habits>,
    /// Only in the pass that reads actions.
    pub actions: Option<ActionReader>,
    inputs: InputReader,
}

impl TableReader {
    pub fn new(table: Table, format: &'static str, mark: DecimalMark) -> Self {
        Self { table, format, mark, habits: None, actions: None, inputs: InputReader::default() }
    }

    /// Whether the rows from here on can be read as they stand.
    pub fn is_plain(&self) -> bool {
        self.habits.as_ref().is_some_and(Habits::leave_rows_alone)
            && self.table.parts.is_empty()
            && self.table.titled.is_empty()
            && self.table.inputs.is_empty()
    }

    /// Reads a row, of which `cell` gives each column's text.
    pub fn read<'a>(&mut self, cell: impl Fn(usize) -> Cow<'a, str>, builder: &mut Builder) -> Result<(), TapeError> {
        let mut record = self.shared(&cell);
        match self.stamp(&mut record, builder) {
            Ok(stamp) => self.build(record, stamp, &cell, builder),
            Err(fault) => builder.refuse(builder.place.line, fault),
        }
    }

    /// The fields that all the row's parts share.
    pub fn shared<'a>(&self, cell: &impl Fn(usize) -> Cow<'a, str>) -> Record<'a> {
        let mut record = Record::new(self.mark);
        for (column, field) in self.table.fields.iter().enumerate() {
            field.iter().for_each(|field| record.set(*field, cell(column)));
        }
        self.table.titled.iter().for_each(|(field, text)| record.set(*field, text.clone().into()));
        record
    }

    pub fn stamp(&mut self, record: &mut Record, builder: &mut Builder) -> Result<Stamp, Fault> {
        builder.stamps.order = builder.stamps.order.or(self.table.layout.date_order);
        Habits::mend_time(self.table.habit(), record)?;
        let stamp = record.stamp(builder)?;
        if self.habits.is_none() {
            self.describe(builder);
            self.habits = Some(Habits::new(&self.table, record, stamp, builder)?);
            self.actions = ActionReader::new(&self.table, record).filter(|_| builder.takes_actions);
        }
        Ok(if self.table.titled.is_empty() { stamp } else { builder.clock.back_to_close(stamp) })
    }

    pub fn build<'a>(
        &mut self,
        mut record: Record<'a>,
        stamp: Stamp,
        cell: &impl Fn(usize) -> Cow<'a, str>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        let Some(habits) = &mut self.habits else { return Ok(()) };
        let mut build = |record: &mut Record| {
            let before = builder.rows.events.len();
            builder.row(|builder| {
                if !self.table.has_only_inputs() && habits.mend(record, stamp, builder)? {
                    record.build(stamp, builder)?;
                }
                let own = builder.rows.events[before..].last().copied();
                self.inputs.read(&self.table.inputs, cell, record, (stamp, own), builder)
            })?;
            let Some(actions) = &self.actions else { return Ok(()) };
            let own = builder.rows.events[before..].iter().rfind(|event| !event.is_input()).copied();
            actions.read(record, stamp, own, builder)
        };
        if self.table.parts.is_empty() {
            return build(&mut record);
        }
        for part in &self.table.parts {
            let mut record = record.clone();
            record.set(part.given.0, part.given.1.clone().into());
            part.columns.iter().for_each(|(column, field)| record.set(*field, cell(*column)));
            // A symbol that was listed later has empty cells until then.
            if Field::PRICES.iter().any(|field| record.has_value(*field)) {
                build(&mut record)?;
            }
        }
        Ok(())
    }

    /// Says for `tape info` how the columns were taken.
    fn describe(&self, builder: &mut Builder) {
        let table = &self.table;
        builder.note(match (table.layout.name, self.format) {
            ("", format) | ("plain" | "TradingView", format @ ("JSON" | "JSON Lines" | "Parquet")) => {
                format!("layout: {format}")
            }
            (vendor, format @ ("JSON" | "JSON Lines" | "Parquet")) => format!("layout: {vendor}, as {format}"),
            (vendor, _) => format!("layout: {vendor}"),
        });
        if table.headings.is_empty() {
            let name = |field: &Option<Field>| field.filter(|field| *field != Field::End).map_or("_", Field::name);
            return builder
                .note(format!("the columns are {}", table.fields.iter().map(name).collect::<Vec<_>>().join(",")));
        }
        let mut fields = vec![None; table.headings.len()];
        table.read_columns().for_each(|(column, field)| fields[column] = Some(field));
        let mut ignored = indexmap::IndexSet::new();
        for ((heading, shared), read) in table.headings.iter().zip(&table.fields).zip(fields) {
            match shared.filter(|field| (*field as usize) < Field::End as usize).map(Field::name) {
                Some(name) if heading.is_empty() => builder.note(format!("the column without a heading is the {name}")),
                Some(name) if !same_name(heading, name) => builder.note(format!("{} is the {name}", quoted(heading))),
                None if read.is_none() && !heading.is_empty() => _ = ignored.insert(quoted(heading)),
                _ => {}
            }
        }
        let notes = [
            (!ignored.is_empty()).then(|| format!("ignored: {}", Vec::from_iter(ignored).join(", "))),
            table.parts.first().map(|part| match part.given.0 {
                Field::Symbol => format!("{} symbols stand side by side", table.parts.len()),
                _ => "calls and puts stand side by side".into(),
            }),
            (table.kind() == Some(Kind::Close)).then(|| "only closes are known, each at its bar's end".into()),
            (!table.titled.is_empty()).then(|| "the time is taken from above the header".into()),
        ];
        notes.into_iter().flatten().for_each(|note| builder.note(note));
    }
}
