//! Applies a layout to one file: what is to be assumed of it, and what its rows need before they read as plain ones.

use std::path::Path;

use super::layouts::Habit;
use super::{Field, Kind, Record, Table};
use crate::market::{BILLION, Duration, Number, Price};
use crate::tape::bar_length;
use crate::tape::builder::Builder;
use crate::tape::error::{Fault, quoted};
use crate::tape::stamp::{DAY, Stamp, StampReader, Written};

/// A tenth of a cent in billionths. Whole prices below this are dollars.
const LEAST_FIXED_POINT: u64 = 1_000_000;

pub struct Habits {
    habit: Habit,
    has_thousandths: bool,
    /// Whether prices are whole billionths, once a row has shown it.
    is_fixed_point: Option<bool>,
    /// The first of the numbers that tell instruments apart in a file without symbols.
    instrument: Option<String>,
    /// The latest bid and ask.
    sides: [String; 2],
}

impl Habits {
    /// Tells the builder what the file leaves unsaid, given its first row.
    pub fn new(table: &Table, first: &Record, stamp: Stamp, builder: &mut Builder) -> Result<Self, Fault> {
        let (layout, habit) = (table.layout, table.habit());
        if let Some(zone) = layout.zone {
            builder.assume_zone(zone.parse()?);
        }
        layout.bar_stamp.into_iter().for_each(|end| builder.vouch_for_stamps(end));
        if matches!(table.kind(), Some(Kind::Bar | Kind::Close)) {
            builder.note_stamps();
        }
        if let Some(ticker) = &table.ticker {
            builder.names.assume(ticker, "the header");
        }
        let columns = builder.ledger.options.columns.as_ref();
        let is_strike_named =
            table.headings.iter().any(|heading| Field::named(heading, columns) == Some((Field::Strike, 0)));
        let has_thousandths =
            matches!(habit, Habit::Thousandths | Habit::MillisOfDay) && table.has(Field::Strike) && !is_strike_named;
        builder.names.knows_splits |= table.has(Field::Split) || matches!(habit, Habit::SplitAdjusted | Habit::Yahoo);
        match habit {
            Habit::NamedFiles => Self::read_name(first, stamp, builder)?,
            Habit::Suffixes => builder.names.has_suffixes = true,
            Habit::SplitAdjusted => builder.note("prices allow for splits"),
            Habit::Yahoo if table.has(Field::AdjustedClose) => {
                builder.note("prices allow for splits, and dividends follow `Adj Close`")
            }
            Habit::Yahoo => builder.note("prices allow for splits and dividends"),
            Habit::OnlyChanges => builder.note("an empty bid or ask has not changed"),
            _ if has_thousandths => builder.note("strikes are in thousandths"),
            Habit::Records if first.has(Field::Action) => builder.note("only rows whose action is T are trades"),
            _ => {}
        }
        let underlier = table.has(Field::UnderlierPrice).then_some("the underlier's price is taken once for each time");
        layout.caveat.into_iter().chain(underlier).for_each(|note| builder.note(note));
        let instrument =
            (first.has(Field::Instrument) && !table.has(Field::Symbol)).then(|| first.text(Field::Instrument).into());
        Ok(Self { habit, has_thousandths, is_fixed_point: None, instrument, sides: Default::default() })
    }

    fn read_name(first: &Record, stamp: Stamp, builder: &mut Builder) -> Result<(), Fault> {
        let file = builder.file.clone();
        let (symbol, interval) = words_of_name(&file).unzip();
        symbol.into_iter().for_each(|symbol| builder.names.assume(symbol, "the file's name"));
        // A bar ends a unit of time after its last instant.
        let last = StampReader::new(None).read(first.text(Field::End), 0).ok();
        let lasts = last.map(|last| Duration(((last.wall - stamp.wall) / BILLION + 1) * BILLION));
        // A spreadsheet may have rounded the time, and maintenance may have cut the bar short.
        let lasts = lasts.filter(|length| length.0 > DAY).map(|length| length.to_string());
        if let Some(length) = interval.flatten().or(lasts.as_deref()).filter(|_| first.has(Field::Open)) {
            builder.state_length(bar_length(length).map_err(Fault::OfFile)?);
        }
        Ok(())
    }

    /// Whether rows can be read as they stand.
    pub fn leave_rows_alone(&self) -> bool {
        matches!(self.habit, Habit::None | Habit::NamedFiles | Habit::Suffixes | Habit::SplitAdjusted | Habit::Yahoo)
    }

    /// Writes a count of milliseconds as a time of day. A report of a whole day, with its second time, is of the close.
    pub fn mend_time(habit: Habit, record: &mut Record) -> Result<(), Fault> {
        if habit == Habit::MillisOfDay {
            let millis =
                record.amount::<Number>(Field::Time)?.and_then(Number::as_whole).filter(|_| !record.has(Field::End));
            let clock =
                |ms: i64| format!("{}:{:02}:{:02}.{:03}", ms / 3_600_000, ms / 60_000 % 60, ms / 1000 % 60, ms % 1000);
            record.set(Field::Time, millis.map(clock).unwrap_or_default().into());
        }
        Ok(())
    }

    /// Rewrites a row in the plain layout's terms. False if it holds no event.
    pub fn mend(&mut self, record: &mut Record, stamp: Stamp, builder: &mut Builder) -> Result<bool, Fault> {
        let has_time_of_day = stamp.written == Written::NoZone && stamp.wall % DAY != 0;
        match self.habit {
            Habit::BrokersZone | Habit::OnlyChanges if has_time_of_day && !builder.clock.zone_given => {
                let cause = "MetaTrader writes times in the zone of the broker's server, and does not name it; \
                             give that zone with --tz, such as Europe/Athens";
                return Err(Fault::OfFile(cause.into()));
            }
            Habit::OnlyChanges => {
                for (field, latest) in [Field::Bid, Field::Ask].into_iter().zip(&mut self.sides) {
                    match record.text(field) {
                        "" => record.set(field, latest.clone().into()),
                        changed => changed.clone_into(latest),
                    }
                }
            }
            Habit::Records => return self.mend_record(record, builder),
            Habit::MillisOfDay if record.amount(Field::Open)? == Some(Price::ZERO) => {
                record.set(Field::Open, "".into())
            }
            _ => {}
        }
        if self.has_thousandths {
            mend_strike(record)?;
        }
        Ok(true)
    }

    fn mend_record(&mut self, record: &mut Record, builder: &mut Builder) -> Result<bool, Fault> {
        if let Some(first) = self.instrument.as_ref().filter(|first| record.text(Field::Instrument) != *first) {
            let mend = "export it with map_symbols, so that each row names its symbol";
            return Err(Fault::OfFile(format!(
                "the file holds other instruments than {} but names none; {mend}",
                quoted(first)
            )));
        }
        if record.has(Field::Action) && record.text(Field::Action) != "T" {
            record.set(Field::Price, "".into());
            if !record.has(Field::Bid) {
                return Ok(false);
            }
        }
        let mut prices = Field::PRICES
            .into_iter()
            .filter(|field| record.has_value(*field))
            .map(|field| record.text(field))
            .peekable();
        if self.is_fixed_point.is_none() && prices.peek().is_some() {
            let is_fixed =
                |text: &str| text.parse::<i64>().is_ok_and(|n| n == 0 || n.unsigned_abs() >= LEAST_FIXED_POINT);
            if *self.is_fixed_point.insert(prices.all(is_fixed)) {
                builder.note("prices are whole billionths");
            }
        }
        for field in Field::PRICES.into_iter().filter(|_| self.is_fixed_point == Some(true)) {
            if record.has_value(field) {
                record.set(field, from_billionths(record.text(field))?.into());
            }
        }
        let (interval, is_of_a_venue) = match record.text(Field::RecordType) {
            "32" => ("1s", true),
            "33" => ("1m", true),
            "34" => ("1h", true),
            "35" | "36" => ("1d", true),
            // These hold the consolidated book, whoever published them.
            "177" | "192" | "193" | "194" => ("", false),
            _ => ("", true),
        };
        record.set(Field::Interval, interval.into());
        builder.venue = record.text(Field::Venue).parse().ok().filter(|_| is_of_a_venue);
        Ok(true)
    }
}

/// The symbol in a name such as `BTCUSDT-1m-2024-03.csv`, and the length of its bars.
fn words_of_name(file: &str) -> Option<(&str, Option<&str>)> {
    let (symbol, rest) = Path::new(file).file_name()?.to_str()?.split_once('-')?;
    let what = rest.split(['-', '.']).next()?;
    let unit = what.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_interval = unit != what && ["s", "m", "h", "d", "w", "mo"].contains(&unit);
    let is_symbol = !symbol.is_empty() && symbol.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    (is_symbol && (is_interval || matches!(what, "trades" | "aggTrades")))
        .then_some((symbol, is_interval.then_some(what)))
}

/// No strike is listed under a quarter or in finer steps than half a cent, so such a one has been divided already.
fn mend_strike(record: &mut Record) -> Result<(), Fault> {
    let Some(strike) = record.amount::<Number>(Field::Strike)? else { return Ok(()) };
    let Some(thousandths) = strike.as_whole().filter(|strike| *strike >= 250 && strike % 5 == 0) else {
        return Err(Fault::OfFile(format!(
            "this vendor writes strikes in thousandths, but {strike} seems to be in dollars; \
             to have them read as written, name their column, as in --columns strike=HEADING"
        )));
    };
    record.set(Field::Strike, Price(thousandths.saturating_mul(BILLION / 1000)).to_string().into());
    Ok(())
}

fn from_billionths(text: &str) -> Result<String, String> {
    match text.parse::<i64>() {
        Ok(i64::MAX) => Ok(String::new()),
        Ok(count) => Ok(Price(count).to_string()),
        Err(_) => Err(format!("{} is not in whole billionths, as the prices before it are", quoted(text))),
    }
}
