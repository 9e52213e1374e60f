//! The flags that say what a tape does not, shared by every command that reads one.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, FromArgMatches};

use crate::check::typed::Checked;
use crate::cli::failure::Failure;
use crate::market::{Calendar, Date, Duration, Interval, Needs, Zone};
use crate::tape::{BarStamp, Columns, DateOrder, Given, Surveys, TapeOptions, bar_length, stocks};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Reading tapes")]
pub struct TapeFlags {
    /// The zone of times that name none: UTC, ET or a name such as Europe/London [default: the calendar's]
    #[arg(long, value_name = "ZONE")]
    tz: Option<Zone>,
    /// The length of bars, such as 1m, 1d, 1w or 1mo [default: the usual step between them]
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
    /// Drop the rows that would be refused, and say how many
    #[arg(long)]
    skip_bad_rows: bool,
    /// The prices already allow for splits and dividends, so skip those
    #[arg(long)]
    prices_adjusted: bool,
    #[arg(skip)]
    pub given: Given,
}

/// For the commands that have no document to choose the calendar.
#[derive(clap::Args)]
#[group(id = "market", multiple = false)]
pub struct CalendarFlag {
    /// Use the calendar of whole UTC days, not the NYSE's
    #[arg(long)]
    crypto: bool,
    /// Use that of futures, from 18:00 to 17:00 ET
    #[arg(long)]
    futures: bool,
    /// Use that of currencies, whose days end at 17:00 ET
    #[arg(long)]
    forex: bool,
    /// Use that of another exchange, such as XLON
    #[arg(long, value_name = "EXCHANGE", ignore_case = true, hide_possible_values = true, value_parser = exchange())]
    on: Option<Calendar>,
}

impl CalendarFlag {
    pub fn get(&self) -> Calendar {
        let flags = [(self.crypto, Calendar::Crypto), (self.futures, Calendar::Futures), (self.forex, Calendar::Forex)];
        flags.into_iter().find_map(|(is_given, calendar)| is_given.then_some(calendar)).or(self.on).unwrap_or_default()
    }
}

fn exchange() -> impl TypedValueParser<Value = Calendar> {
    PossibleValuesParser::new(Calendar::exchanges().map(|calendar| calendar.row().code))
        .try_map(|code| Calendar::exchange(&code).ok_or("no such exchange"))
}

impl TapeFlags {
    pub fn options(&self, needs: Needs) -> TapeOptions {
        let Self { tz, bar, bar_stamp, columns, date_order, sort, skip_bad_rows, prices_adjusted, given } =
            self.clone();
        TapeOptions {
            tz,
            bar,
            bar_stamp,
            columns,
            date_order,
            sort,
            skip_bad_rows,
            prices_adjusted,
            needs,
            given,
            ..TapeOptions::default()
        }
    }

    /// For tapes that are only copied or described.
    pub fn options_as_they_are(&self, calendar: Calendar) -> TapeOptions {
        TapeOptions { ignores_hours: true, ..self.options(calendar.into()) }
    }

    /// For a document that is traded up to `last_day`.
    pub fn options_for(&self, document: &Checked, last_day: Option<Date>) -> TapeOptions {
        TapeOptions { last_day, ..self.options(document.needs()) }
    }

    /// Lists the symbols of a `USING *`, which must be the same in each sequence of tapes. The surveys are the last one's.
    pub fn list_symbols(
        &self,
        document: Checked,
        sequences: &[&[String]],
        last_day: Option<Date>,
    ) -> Result<(Checked, Surveys), Failure> {
        let (mut lists, mut surveys) = (Vec::new(), Surveys::default());
        if document.unlisted().is_none() {
            return Ok((document, surveys));
        }
        for tapes in sequences {
            let options = self.options_for(&document, last_day);
            lists.push(stocks(tapes, &options)?);
            surveys = options.surveys;
        }
        lists.dedup();
        if lists.len() > 1 {
            let mend = "grade them one at a time, or join them into one with commas";
            return Err(Failure::Refused(format!("`USING *` finds other stocks on each tape; {mend}")));
        }
        Ok((document.over(lists.concat()).map_err(Failure::Refused)?, surveys))
    }

    /// The flags that were given, as they are written on a command line.
    pub fn words(&self) -> Vec<String> {
        let Self { tz, bar, bar_stamp, columns, date_order, sort, skip_bad_rows, prices_adjusted, .. } = self;
        let words = [
            tz.as_ref().map(|zone| format!("--tz={zone}")),
            bar.map(|length| format!("--bar={}", Interval::name(length))),
            bar_stamp.map(|end| format!("--bar-stamp={}", if end == BarStamp::Open { "open" } else { "close" })),
            columns.as_ref().map(|columns| format!("--columns={columns}")),
            date_order
                .map(|order| format!("--date-order={}", if order == DateOrder::DayFirst { "dmy" } else { "mdy" })),
            sort.then(|| "--sort".into()),
            skip_bad_rows.then(|| "--skip-bad-rows".into()),
            prices_adjusted.then(|| "--prices-adjusted".into()),
        ];
        words.into_iter().flatten().collect()
    }

    /// These flags, and those of the `earlier` words that they do not replace.
    pub fn over(&self, earlier: &[String]) -> Result<Self, String> {
        let command = Self::augment_args(clap::Command::new("tape").no_binary_name(true).args_override_self(true));
        let matches = command.try_get_matches_from(earlier.iter().chain(&self.words()));
        let flags = matches.and_then(|matches| Self::from_arg_matches(&matches));
        flags.map_err(|_| format!("`{}` are not flags of a tape", earlier.join(" ")))
    }
}

fn either<T: Copy + Send + Sync + 'static>(
    first: (&'static str, T),
    second: (&'static str, T),
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new([first.0, second.0]).map(move |word| if word == first.0 { first.1 } else { second.1 })
}
