//! The cells that a document reads with `INPUT`.

use std::borrow::Cow;

use indexmap::IndexMap;

use super::Record;
use crate::market::{Event, Number, SymbolId};
use crate::tape::builder::Builder;
use crate::tape::error::Fault;
use crate::tape::stamp::Stamp;

#[derive(Default)]
pub struct InputReader {
    /// By symbol and column, what its values go by.
    ids: IndexMap<(SymbolId, usize), SymbolId>,
}

impl InputReader {
    /// A value is known when its row's `own` event is, which for a bar is its end. Without one, a date alone is that
    /// day's close.
    pub fn read<'a>(
        &mut self,
        columns: &[(usize, String)],
        cell: &impl Fn(usize) -> Cow<'a, str>,
        record: &Record,
        (stamp, own): (Stamp, Option<Event>),
        builder: &mut Builder,
    ) -> Result<(), Fault> {
        for (column, name) in columns {
            let value: Option<Number> = match cell(*column).trim() {
                truth if truth.eq_ignore_ascii_case("true") => Some(Number::whole(1)),
                truth if truth.eq_ignore_ascii_case("false") => Some(Number::ZERO),
                text => record.number(name, text)?,
            };
            let (time, symbol) = match own {
                Some(own) => (own.time, own.symbol),
                None => (builder.time_of_input(stamp)?, record.symbol(stamp, builder)?),
            };
            // A survey learns the order of rows from their symbols, and needs one event of each row.
            if builder.is_surveying() {
                own.map_or_else(|| builder.input(time, symbol, value), |_| Ok(()))?;
                continue;
            }
            let known = self.ids.get(&(symbol, *column)).copied();
            let id = known.map_or_else(|| builder.ledger.intern(&builder.ledger.name(symbol).input(name)), Ok)?;
            if known.is_none() {
                self.ids.insert((symbol, *column), id);
            }
            if known.is_none() || value.is_some() {
                builder.input(time, id, value)?;
            }
        }
        Ok(())
    }
}
