//! The flags that say what a tape does not, shared by every command that reads one.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::failure::Failure;
use crate::market::{Calendar, Duration, Symbol, Zone};
use crate::tape::{BarStamp, Columns, DateOrder, TapeError, TapeOptions, bar_length};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading tapes")]
pub struct TapeFlags {
    /// The zone of times that name none: UTC, ET or a name such as Europe/London [default: the calendar's]
    #[arg(long, value_name = "ZONE")]
    tz: Option<Zone>,
    /// The length of bars, such as 1m or 1d [default: the smallest step between them]
    #[arg(long, value_name = "LENGTH", value_parser = bar_length)]
    bar: Option<Duration>,
    /// The end of a bar that its time marks [default: open]
    #[arg(long, value_name = "END", value_parser = either(("open", BarStamp::Open), ("close", BarStamp::Close)))]
    bar_stamp: Option<BarStamp>,
    /// What the columns hold: by heading (time=Day,close=Last) or in order (time,_,price,size)
    #[arg(long, value_name = "LIST")]
    columns: Option<Columns>,
    /// Whether 03/04/2024 starts with the day or the month
    #[arg(long, value_name = "ORDER")]
    #[arg(value_parser = either(("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)))]
    date_order: Option<DateOrder>,
    /// Put rows in time order, however they stand
    #[arg(long)]
    sort: bool,
    /// The prices already allow for splits and dividends, so skip those
    #[arg(long)]
    prices_adjusted: bool,
}

impl TapeFlags {
    pub fn options(&self, calendar: Calendar, symbols: Vec<Symbol>) -> TapeOptions {
        let Self { tz, bar, bar_stamp, columns, date_order, sort, prices_adjusted } = self.clone();
        TapeOptions {
            tz,
            bar,
            bar_stamp,
            columns,
            date_order,
            sort,
            prices_adjusted,
            calendar,
            symbols,
            ..TapeOptions::default()
        }
    }
}

fn either<T: Copy + Send + Sync + 'static>(
    first: (&'static str, T),
    second: (&'static str, T),
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new([first.0, second.0]).map(move |word| if word == first.0 { first.1 } else { second.1 })
}

impl From<TapeError> for Failure {
    fn from(error: TapeError) -> Self {
        Self::Refused(error.to_string())
    }
}
