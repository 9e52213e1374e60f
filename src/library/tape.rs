//! Market data in files.

use super::{Error, Program};
use crate::market::Duration;
use crate::tape::{self, BarStamp, DateOrder, TapeOptions};

/// Files of market data, merged by time and read as a run goes.
pub struct Tape(pub(super) tape::Tape);

/// What a tape's files do not say themselves.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TapeSettings {
    /// The zone of times that name none, such as `UTC`; otherwise the calendar's.
    pub zone: Option<String>,
    /// The length of bars; otherwise the smallest step between them.
    pub bar: Option<Duration>,
    /// Whether a bar's time marks its end.
    pub bars_stamped_at_close: bool,
    /// Whether 03/04/2024 starts with the day.
    pub day_first: Option<bool>,
    /// Put rows in time order, however they stand.
    pub sort: bool,
    /// The prices already allow for splits and dividends.
    pub prices_adjusted: bool,
}

impl Tape {
    /// Opens what `kestrelc run` takes: files, folders or `SYMBOL=path`. They must hold the program's symbols.
    pub fn open(program: &Program, tapes: &[impl AsRef<str>], settings: &TapeSettings) -> Result<Self, Error> {
        let options = TapeOptions {
            tz: settings.zone.as_deref().map(str::parse).transpose().map_err(Error)?,
            bar: settings.bar.map(|length| tape::bar_length(&length.to_string())).transpose().map_err(Error)?,
            bar_stamp: settings.bars_stamped_at_close.then_some(BarStamp::Close),
            date_order: settings
                .day_first
                .map(|is_first| if is_first { DateOrder::DayFirst } else { DateOrder::MonthFirst }),
            sort: settings.sort,
            prices_adjusted: settings.prices_adjusted,
            calendar: program.checked.calendar,
            symbols: program.checked.symbols(),
            ..TapeOptions::default()
        };
        let tapes: Vec<String> = tapes.iter().map(|tape| tape.as_ref().to_owned()).collect();
        tape::Tape::open(&tapes, &options).map(Self).map_err(Error::new)
    }
}
