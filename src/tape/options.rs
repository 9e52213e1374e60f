//! What the caller knows about a tape that the tape does not say.

use super::Columns;
use crate::market::{Calendar, Date, Duration, Symbol, Zone};

/// How to read tapes.
#[derive(Clone, Debug)]
pub struct TapeOptions {
    /// The zone of stamps that name none; otherwise the calendar's.
    pub tz: Option<Zone>,
    /// The length of bars that state none; otherwise it is worked out from their stamps.
    pub bar: Option<Duration>,
    /// Which end of a bar its stamp marks.
    pub bar_stamp: Option<BarStamp>,
    /// What the columns hold, where a header does not say.
    pub columns: Option<Columns>,
    /// How to read a date such as 03/04/2024.
    pub date_order: Option<DateOrder>,
    /// Put rows in order, however they stand.
    pub sort: bool,
    /// The prices allow for splits and dividends, so those are skipped rather than refused.
    pub prices_adjusted: bool,
    /// Gives daily bars their hours.
    pub calendar: Calendar,
    /// The symbols that the tapes must hold. If there is one, it is that of any file that names none.
    pub symbols: Vec<Symbol>,
    /// Without `symbols`, the symbol of a file that names none; otherwise it is the file's name.
    pub unnamed: Option<Symbol>,
    /// Standard input is live: hand over each line as it comes.
    pub follow: bool,
    /// Reading may end once the events are past this day.
    pub last_day: Option<Date>,
}

impl Default for TapeOptions {
    fn default() -> Self {
        Self {
            tz: None,
            bar: None,
            bar_stamp: None,
            columns: None,
            date_order: None,
            sort: false,
            prices_adjusted: false,
            calendar: Calendar::Nyse,
            symbols: Vec::new(),
            unnamed: None,
            follow: false,
            last_day: None,
        }
    }
}

/// The end of a bar that its stamp marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarStamp {
    /// Its start.
    Open,
    /// Its end.
    Close,
}

/// Which comes first in a date that ends with its year.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// The day.
    DayFirst,
    /// The month.
    MonthFirst,
}

/// Reads the length of a bar: more than nothing, and at most a day.
pub fn bar_length(text: &str) -> Result<Duration, String> {
    // Exchanges write `1M` for a month.
    if text.ends_with('M') {
        return Err(format!("`{text}` could be minutes or months; write minutes with a small m"));
    }
    match text.parse()? {
        Duration::ZERO => Err("a bar cannot last no time".into()),
        length if length > Duration::DAY => Err(format!("bars of {length} are longer than a day, which is the limit")),
        length => Ok(length),
    }
}
