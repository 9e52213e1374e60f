//! What the caller knows about a tape that the tape does not say.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::frame::Frame;
use super::{Columns, LastClose, Surveys, TapeError};
use crate::market::{Date, Duration, Interval, Needs, Symbol, Zone};

/// How to read tapes.
#[derive(Clone, Debug, Default)]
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
    /// The prices allow for splits and dividends, so those are skipped.
    pub prices_adjusted: bool,
    /// Drop the rows that would be refused.
    pub skip_bad_rows: bool,
    pub needs: Needs,
    /// The symbol of a file that names none, unless the file is named after one that is needed.
    pub unnamed: Option<Symbol>,
    /// The events are only copied or described, and go into no Session.
    pub ignores_hours: bool,
    /// Runs of plain bars may come as `Batch::bars`, which only an Instance reads.
    pub takes_columns: bool,
    /// Standard input is live: hand over each line as it comes.
    pub follow: bool,
    /// Hears of each line of it that is skipped.
    pub tell_skip: Option<fn(&TapeError)>,
    /// Earlier events come from elsewhere, so the tapes need hold none.
    pub goes_on: bool,
    /// The only symbols to hand over, each under its alias and with its prices rescaled; or none, for all as they are.
    pub blinded: indexmap::IndexSet<Symbol>,
    /// Reading may end once the events are past this day.
    pub last_day: Option<Date>,
    /// A move that looks like a split, and is not taken as one, earns a receipt and no refusal.
    pub only_reports_splits: bool,
    /// The closes that the tapes go on from, if they hold only later days. Of a symbol's, the last before them counts.
    pub earlier: Vec<LastClose>,
    pub given: Given,
    /// Those of the same tapes, with the same flags.
    pub surveys: Surveys,
}

/// What a program in the same process gives beside the names of files.
#[derive(Clone, Debug, Default)]
pub struct Given {
    /// Tapes that are in memory, each under a name that stands for its path.
    pub frames: Arc<indexmap::IndexMap<String, Arc<Frame>>>,
    /// Once it is set, reading fails.
    pub is_stopped: Arc<AtomicBool>,
}

impl Given {
    pub fn check(&self) -> Result<(), TapeError> {
        if self.is_stopped.load(Ordering::Relaxed) { Err(TapeError::new("it was interrupted")) } else { Ok(()) }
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

/// Reads the length of a bar: more than nothing and at most a day, or else a week or a month.
pub fn bar_length(text: &str) -> Result<Duration, String> {
    // Exchanges write `1M` for a month.
    if text.ends_with('M') {
        return Err(format!("`{text}` could be minutes or months; write minutes with a small m"));
    }
    match &*text.to_lowercase() {
        "1w" | "1wk" | "7d" => return Ok(Interval::Week.length()),
        "1mo" => return Ok(Interval::Month.length()),
        _ => {}
    }
    let is_weeks_or_months = ["w", "wk", "mo"].contains(&&*text.trim_start_matches(char::is_numeric).to_lowercase());
    match text.parse() {
        Ok(Duration::ZERO) => Err("a bar cannot last no time".into()),
        Ok(length) if length <= Duration::DAY => Ok(length),
        Err(cause) if !is_weeks_or_months => Err(cause),
        _ => Err(format!("bars of {text} are longer than a day, and neither 1w nor 1mo; use daily bars")),
    }
}
