//! The splits, dividends and changes of symbol in a table's rows.

use super::layouts::Habit;
use super::{Field, Kind, Record, Table};
use crate::market::{Contract, Date, Duration, Event, EventKind, Number, Price, Symbol};
use crate::tape::TapeError;
use crate::tape::actions::{AdjustedRow, Origin, SymbolChange};
use crate::tape::builder::Builder;
use crate::tape::error::Fault;
use crate::tape::stamp::Stamp;

/// The kinds of row that hold an action alone.
pub const KINDS: [&str; 3] = ["split", "dividend", "symbol_change"];

/// How one table lists its actions.
pub struct ActionReader {
    is_yahoo: bool,
    has_dividends: bool,
    /// Days without a split have a 0 or a 1, where other files leave the cell empty.
    is_filled: bool,
}

/// The values of a row's `Field::OF_ACTIONS`.
pub type Figures = [Option<Price>; Field::OF_ACTIONS.len()];

/// A row whose prices have been read.
struct Row<'a, 'b> {
    record: &'a Record<'b>,
    stamp: Stamp,
    /// Its last event.
    event: Option<Event>,
    origin: Origin,
}

impl ActionReader {
    /// Nothing for a table that can hold none.
    pub fn new(table: &Table, first: &Record) -> Option<Self> {
        let is_filled = first.has_value(Field::Split) && table.kind() != Some(Kind::Actions);
        (table.has_action_columns() || table.has(Field::Kind)).then_some(Self {
            is_yahoo: table.habit() == Habit::Yahoo,
            has_dividends: table.has(Field::Dividend),
            is_filled,
        })
    }

    /// Whether a row of prices lists no action.
    #[inline]
    pub fn is_quiet(&self, [split, dividend, gain, _]: &Figures) -> bool {
        let is_filler = |split| self.is_filled && (split == Price::ZERO || split == Price::whole(1));
        split.is_none_or(is_filler) && dividend.unwrap_or_default() + gain.unwrap_or_default() == Price::ZERO
    }

    /// Takes the quiet row that was built last, whose adjusted close may still show an action.
    #[inline]
    pub fn follow(&self, [.., adjusted]: &Figures, builder: &mut Builder) -> Result<(), TapeError> {
        let (event, paid) = (builder.rows.events.last().copied(), self.has_dividends.then_some(Price::ZERO));
        adjusted_row(event, *adjusted, paid, builder).map_or(Ok(()), |row| builder.steps.see(row, &builder.ledger))
    }

    /// Enters a row's actions in the book. One that is at fault is never skipped, since the result would be wrong without it.
    pub fn read(
        &self,
        record: &Record,
        stamp: Stamp,
        event: Option<Event>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        let kind = KINDS.into_iter().find(|kind| record.text(Field::Kind).eq_ignore_ascii_case(kind));
        if kind.is_none()
            && ![Field::Split, Field::Dividend, Field::AdjustedClose].iter().any(|field| record.has_value(*field))
        {
            return Ok(());
        }
        let row = Row { record, stamp, event, origin: builder.origin() };
        let is_skipped = builder.ledger.options.prices_adjusted;
        let entered = match kind {
            _ if self.is_yahoo => row.adjusted_close(builder),
            Some("split") => {
                row.required(&[Field::Ratio, Field::Split]).and_then(|field| row.split(field, false, builder))
            }
            Some("dividend") if !is_skipped => {
                // A row's only `amount` is taken for a size.
                row.required(&[Field::Amount, Field::Dividend, Field::Size])
                    .and_then(|field| row.dividend(field, builder))
            }
            Some(_) if !is_skipped => row.change(builder),
            Some(_) => Ok(()),
            None if is_skipped => row.split(Field::Split, self.is_filled, builder),
            None => {
                row.split(Field::Split, self.is_filled, builder).and_then(|()| row.dividend(Field::Dividend, builder))
            }
        };
        // Skipped splits are read only to see whether the prices show them.
        entered.or_else(|refusal| if is_skipped { Ok(()) } else { Err(refusal) })
    }
}

impl Row<'_, '_> {
    fn split(&self, field: Field, is_filled: bool, builder: &mut Builder) -> Result<(), TapeError> {
        let is_filler = |ratio: &Number| is_filled && [Number::ZERO, Number::whole(1)].contains(ratio);
        let Some(ratio) = self.placed(self.record.amount(field))?.filter(|ratio| !is_filler(ratio)) else {
            return Ok(());
        };
        let (date, symbol) = self.subject(builder)?;
        builder.ledger.book.borrow_mut().split(date, symbol, ratio, self.origin.clone())
    }

    fn dividend(&self, field: Field, builder: &mut Builder) -> Result<(), TapeError> {
        let Some(amount) = self.price(field)?.filter(|amount| *amount != Price::ZERO) else { return Ok(()) };
        let (date, symbol) = self.subject(builder)?;
        builder.ledger.book.borrow_mut().dividend(date, symbol, amount, self.origin.clone())
    }

    fn change(&self, builder: &mut Builder) -> Result<(), TapeError> {
        let to = self.placed(builder.names.spelled(self.record.text(self.required(&[Field::To])?)))?;
        let (date, from) = self.subject(builder)?;
        builder.ledger.book.borrow_mut().change(SymbolChange { date, from, to }, self.origin.clone())
    }

    fn adjusted_close(&self, builder: &mut Builder) -> Result<(), TapeError> {
        let paid =
            self.price(Field::Dividend)?.unwrap_or_default() + self.price(Field::CapitalGain)?.unwrap_or_default();
        let adjusted = self.price(Field::AdjustedClose)?;
        match adjusted_row(self.event, adjusted, self.record.has(Field::Dividend).then_some(paid), builder) {
            Some(row) => builder.steps.see(row, &builder.ledger),
            // The dividend of a day without prices shows in the next step.
            None if self.event.is_none() || paid == Price::ZERO || builder.ledger.options.prices_adjusted => Ok(()),
            None => {
                let (date, symbol) = self.subject(builder)?;
                builder.ledger.book.borrow_mut().dividend(date, symbol, paid, self.origin.clone())
            }
        }
    }

    /// The ex-date and the symbol.
    fn subject(&self, builder: &mut Builder) -> Result<(Date, Symbol), TapeError> {
        let id = self
            .event
            .map_or_else(|| self.placed(self.record.symbol(self.stamp, builder)), |event| Ok(event.symbol))?;
        let (symbol, calendar) = (builder.ledger.name(id), builder.clock.calendar);
        if Contract::parse(&symbol).is_some() {
            return Err(self.origin.refusal(format!("{symbol} is an option; list the action under its underlier")));
        }
        let date = match self.event {
            Some(Event { time, kind: EventKind::Bar(_), .. }) if calendar.is_continuous() => {
                calendar.zone().date(time - Duration::NANOSECOND)
            }
            Some(event) => calendar.date_at(event.start()),
            None => builder.clock.date(self.stamp),
        };
        if !(1900..2100).contains(&date.year()) {
            return Err(self.origin.refusal("this time is outside the years 1900 to 2099"));
        }
        Ok((date, symbol))
    }

    fn required(&self, fields: &[Field]) -> Result<Field, TapeError> {
        let found = fields.iter().copied().find(|field| self.record.has_value(*field));
        found.ok_or_else(|| self.origin.refusal(format!("this row has no `{}`", fields[0].name())))
    }

    fn price(&self, field: Field) -> Result<Option<Price>, TapeError> {
        self.placed(self.record.amount(field))
    }

    fn placed<T>(&self, read: Result<T, Fault>) -> Result<T, TapeError> {
        read.map_err(|(Fault::OfRow(cause) | Fault::OfFile(cause))| self.origin.refusal(cause))
    }
}

/// Yahoo adjusts only daily bars.
fn adjusted_row(
    event: Option<Event>,
    adjusted: Option<Price>,
    paid: Option<Price>,
    builder: &Builder,
) -> Option<AdjustedRow> {
    let (Event { time: end, symbol, kind: EventKind::Bar(bar) }, adjusted) = (event?, adjusted?) else { return None };
    (bar.is_daily() && adjusted > Price::ZERO).then(|| AdjustedRow {
        symbol,
        end,
        close: bar.close,
        adjusted,
        paid,
        origin: builder.origin(),
    })
}
