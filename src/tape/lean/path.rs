//! What the path of a Lean file says: `equity/usa/minute/spy/20131004_trade.zip/20131004_spy_minute_trade.csv`.

use std::path::{self, Path, PathBuf};

use crate::market::{Date, Duration, Future, Symbol};
use crate::tape::stamp::midnight;

/// Folders of Lean's data that hold no prices.
const OTHER_FOLDERS: [&str; 8] = [
    "map_files",
    "factor_files",
    "fundamental",
    "shortable",
    "universes",
    "margin_interest",
    "market-hours",
    "symbol-properties",
];

pub struct LeanPath {
    /// The class of security and the market, if the file lies in Lean's folders.
    pub shelf: Option<(Class, String)>,
    pub resolution: Option<Resolution>,
    /// The midnight from which rows count milliseconds. Hourly and daily files have a date in each row instead.
    pub day: Option<i64>,
    pub ticker: String,
    /// What follows the ticker in an option's symbol.
    pub contract: Option<String>,
    /// The same for a future.
    pub month: Option<String>,
    pub quotes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Equity,
    Option,
    Index,
    Crypto,
    Forex,
    Future,
    OptionOnFuture,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resolution {
    Tick,
    Bars(Duration),
}

impl LeanPath {
    /// `path` goes on through a zip to its entry. Other writers' paths can look alike, so the rows have the last word.
    pub fn parse(path: &Path, zipped: bool) -> Option<Self> {
        let parts = parts(path);
        let (file, folders) = parts.split_last()?;
        let mut words: Vec<_> = file.strip_suffix(".csv")?.split('_').collect();
        let zip = folders.last().and_then(|zip| zip.strip_suffix(".zip")).unwrap_or_default();
        let day = date(words[0]).filter(|_| words.len() > 1);
        words.drain(..usize::from(day.is_some()));
        let shelved = folders.array_windows().rev().find_map(|[class, market, resolution]| {
            Some(((Class::named(class)?, market.clone()), Resolution::named(resolution)?))
        });
        let (shelf, resolution) = shelved.unzip();
        let resolution = words[1..].iter().find_map(|word| Resolution::named(word)).or(resolution);
        let has = |word| words[1..].contains(&word) || zip.split('_').skip(1).any(|other| other == word);
        let is_lean = match day {
            Some(_) => resolution.is_some() && (has("trade") || has("quote")),
            None => shelf.is_some() || (zipped && zip.split('_').next() == Some(words[0])),
        };
        let ticker = words[0].to_uppercase();
        is_lean.then(|| Self {
            shelf,
            resolution,
            day,
            ticker,
            contract: contract(&words),
            month: month(&words),
            quotes: has("quote"),
        })
    }
}

/// Whether a file or folder, named in lower case, is one of Lean's that hold no prices.
pub fn holds_no_prices(name: &str) -> bool {
    OTHER_FOLDERS.contains(&name) || name.contains("_openinterest")
}

/// The folder of a stock's market, such as `equity/usa`, as briefly as `path` allows.
pub fn equity_market(path: &Path) -> Option<PathBuf> {
    let name = |folder: &Path| Some(folder.file_name()?.to_str()?.to_lowercase());
    let within = |path: &Path| {
        let mut resolutions =
            path.ancestors().filter(|folder| name(folder).and_then(|name| Resolution::named(&name)).is_some());
        resolutions
            .find_map(|folder| {
                folder.parent().filter(|market| market.parent().and_then(name).is_some_and(|class| class == "equity"))
            })
            .map(PathBuf::from)
    };
    within(path).or_else(|| within(&path::absolute(path).ok()?.ancestors().find_map(|part| part.canonicalize().ok())?))
}

/// From the root, so that it makes no difference where the user stands.
fn parts(path: &Path) -> Vec<String> {
    let mut parts = Vec::new();
    for part in &path::absolute(path).unwrap_or_else(|_| path.into()) {
        match part.to_string_lossy().to_lowercase() {
            up if up == ".." => _ = parts.pop(),
            part => parts.push(part),
        }
    }
    parts
}

/// Names end as in `call_6000000_20151224`, with the strike in ten-thousandths.
fn contract(words: &[&str]) -> Option<String> {
    let [.., right @ ("call" | "put"), strike, expiry] = words else { return None };
    let (letter, strike) = (if *right == "call" { 'C' } else { 'P' }, strike.parse::<u64>().ok()?);
    date(expiry).map(|_| format!("{}{letter}{:08}", &expiry[2..], strike / 10))
}

/// Names end as in `trade_201312` or `trade_201312_20131220`.
fn month(words: &[&str]) -> Option<String> {
    let word = words[1..].iter().find(|word| word.len() == 6 && date(&format!("{word}01")).is_some())?;
    let month = Date::new(word[..4].parse().ok()?, word[4..].parse().ok()?, 1).ok()?;
    Some(Future { root: Symbol::new(""), month }.symbol().to_string())
}

/// The midnight of `YYYYMMDD`.
pub fn date(text: &str) -> Option<i64> {
    let number = i64::from(text.parse::<u32>().ok().filter(|_| text.len() == 8)?);
    midnight(number / 10_000, number / 100 % 100, number % 100)
}

impl Class {
    fn named(folder: &str) -> Option<Self> {
        Some(match folder {
            "equity" => Self::Equity,
            "option" | "indexoption" => Self::Option,
            "index" => Self::Index,
            "crypto" | "cryptofuture" => Self::Crypto,
            "forex" | "cfd" => Self::Forex,
            "future" => Self::Future,
            "futureoption" => Self::OptionOnFuture,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Equity => "equity",
            Self::Option => "option",
            Self::Index => "index",
            Self::Crypto => "crypto",
            Self::Forex => "forex",
            Self::Future => "future",
            Self::OptionOnFuture => "option on a future",
        }
    }

    /// What prices were multiplied by.
    pub fn scale(self) -> i128 {
        if matches!(self, Self::Equity | Self::Option) { 10_000 } else { 1 }
    }
}

impl Resolution {
    pub const HOUR: Self = Self::Bars(Duration::minutes(60));
    pub const DAILY: Self = Self::Bars(Duration::DAY);

    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "tick" => Self::Tick,
            "second" => Self::Bars(Duration::seconds(1)),
            "minute" => Self::Bars(Duration::minutes(1)),
            "hour" => Self::HOUR,
            "daily" => Self::DAILY,
            _ => return None,
        })
    }
}
