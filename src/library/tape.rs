//! Market data in files.

use std::sync::Arc;

use super::{Error, Program};
use crate::instance::{Digests, Period};
use crate::market::{Batch, Calendar, Duration, Receipt, Symbol};
use crate::series::BatchIndex;
use crate::tape::{self, BarStamp, DateOrder, TapeOptions};

/// Files of market data, merged by time and read as a run goes.
pub struct Tape {
    pub(super) files: tape::Tape,
    pub(super) subject: Subject,
}

/// A tape that has been read into memory, at about 120 bytes an event, or 56 a plain bar.
pub struct LoadedTape {
    pub(super) batches: Vec<(Batch, BatchIndex)>,
    pub(super) receipts: Vec<Receipt>,
    pub(super) digests: Digests,
    pub(super) subject: Subject,
}

/// What of a program decides how files are read and checked.
pub(super) struct Subject {
    pub calendar: Calendar,
    symbols: Vec<Symbol>,
}

/// What a tape's files do not say themselves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TapeSettings {
    /// The zone of times that name none, such as `UTC`; otherwise the calendar's.
    pub zone: Option<String>,
    /// The length of bars; otherwise the usual step between them.
    pub bar: Option<Duration>,
    /// Whether a bar's time marks its end.
    pub bars_stamped_at_close: bool,
    /// Whether 03/04/2024 starts with the day.
    pub day_first: Option<bool>,
    /// Put rows in time order, however they stand.
    pub sort: bool,
    /// Drop the rows that would be refused.
    pub skip_bad_rows: bool,
    /// The prices already allow for splits and dividends.
    pub prices_adjusted: bool,
}

impl TapeSettings {
    fn options(&self, program: &Program) -> Result<TapeOptions, Error> {
        Ok(TapeOptions {
            tz: self.zone.as_deref().map(str::parse).transpose().map_err(Error)?,
            bar: self.bar.map(|length| tape::bar_length(&length.to_string())).transpose().map_err(Error)?,
            bar_stamp: self.bars_stamped_at_close.then_some(BarStamp::Close),
            date_order: self
                .day_first
                .map(|is_first| if is_first { DateOrder::DayFirst } else { DateOrder::MonthFirst }),
            sort: self.sort,
            prices_adjusted: self.prices_adjusted,
            skip_bad_rows: self.skip_bad_rows,
            needs: program.checked.needs(),
            ..TapeOptions::default()
        })
    }
}

impl Program {
    /// The same program with the stocks of these tapes for each `USING *`, which must be listed before a run.
    pub fn over(mut self, tapes: &[impl AsRef<str>], settings: &TapeSettings) -> Result<Self, Error> {
        if self.checked.unlisted().is_some() {
            let tapes: Vec<String> = tapes.iter().map(|tape| tape.as_ref().to_owned()).collect();
            let stocks = tape::stocks(&tapes, &settings.options(&self)?).map_err(Error::new)?;
            self.checked = Arc::new(Arc::unwrap_or_clone(self.checked).over(stocks).map_err(Error)?);
        }
        Ok(self)
    }

    pub(super) fn require_symbols(&self) -> Result<(), Error> {
        let error = || Error::new("`USING *` has no symbols yet; call `Program::over` with the tapes, or list them");
        self.checked.unlisted().map_or(Ok(()), |_| Err(error()))
    }
}

impl Tape {
    /// Opens what `kestrelc run` takes: files, folders or `SYMBOL=path`. They must hold the program's symbols.
    pub fn open(program: &Program, tapes: &[impl AsRef<str>], settings: &TapeSettings) -> Result<Self, Error> {
        program.require_symbols()?;
        let options = TapeOptions { takes_columns: true, ..settings.options(program)? };
        let tapes: Vec<String> = tapes.iter().map(|tape| tape.as_ref().to_owned()).collect();
        Ok(Self { files: tape::Tape::open(&tapes, &options).map_err(Error::new)?, subject: Subject::of(program) })
    }

    /// Reads it to its end and hashes its events, for runs of programs with the same calendar and symbols.
    pub fn load(mut self) -> Result<LoadedTape, Error> {
        let (mut batches, mut batch, digests) = (Vec::new(), Batch::default(), Digests::default());
        let mut hasher = digests.hasher(self.subject.calendar, Period::default());
        while self.files.next_batch(&mut batch).map_err(Error::new)? {
            let mut batch_index = BatchIndex::default();
            batch_index.build(&batch.events);
            hasher.push_indexed(&batch, &batch_index).map_err(Error::new)?;
            batches.push((batch.clone(), batch_index));
        }
        hasher.finish().map_err(Error::new)?;
        Ok(LoadedTape { batches, receipts: self.files.receipts(), digests, subject: self.subject })
    }
}

impl Subject {
    pub fn of(program: &Program) -> Self {
        Self { calendar: program.checked.calendar, symbols: program.checked.symbols() }
    }

    /// Whether a tape that was opened for this one has been checked for all that `wanted` needs.
    pub fn serves(&self, wanted: &Self) -> Result<(), Error> {
        let other = match wanted.symbols.iter().find(|symbol| !self.symbols.contains(symbol)) {
            _ if self.calendar != wanted.calendar => "has another calendar".into(),
            Some(symbol) => format!("does not use {symbol}"),
            None => return Ok(()),
        };
        Err(Error(format!("the tape was opened for a program that {other}; open it for the one that runs")))
    }
}
