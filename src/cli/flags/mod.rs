//! Flags that several commands share.

mod author;
mod blind;
mod settings;
mod tape;

pub use author::{AuthorFlags, timeout};
pub use blind::BlindFlag;
pub use settings::{MoneyFlags, SettingsFlags, band, fill_model};
pub use tape::{CalendarFlag, TapeFlags};

use super::failure::Failure;
use crate::instance::Period;
use crate::market::Date;

pub fn date(text: &str) -> Result<Date, String> {
    text.parse().map_err(|_| "write a date as year-month-day, such as 2024-03-04".to_owned())
}

/// The days from `--from` to `--to`.
pub fn period(from: Option<Date>, to: Option<Date>) -> Result<Period, Failure> {
    match from.zip(to).filter(|(from, to)| from > to) {
        Some((from, to)) => Err(Failure::Usage(format!("--from {from} is after --to {to}; swap them"))),
        None => Ok(Period { from, to }),
    }
}

/// Reads the argument of `--set`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("write the PARAM's name and its new value, such as fast=12")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

/// Reads the words that follow a command's name.
pub fn parse<T: clap::Args + clap::FromArgMatches>(words: &[String]) -> Result<T, Failure> {
    let matches = T::augment_args(clap::Command::new("kestrelc").no_binary_name(true)).try_get_matches_from(words);
    matches.and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
        let text = error.to_string();
        let cause = text.trim_start_matches("error: ").split("\nUsage:").next().unwrap_or_default();
        Failure::Usage(cause.split("\nFor more information").next().unwrap_or_default().trim_end().into())
    })
}
