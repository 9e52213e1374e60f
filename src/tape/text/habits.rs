//! Applies a layout to one file: what is to be assumed of it, and what its rows need before they read as plain ones.

use std::path::Path;

use super::header::Header;
use super::layouts::Habit;
use crate::market::{BILLION, Calendar, Duration, Zone};
use crate::tape::builder::Builder;
use crate::tape::columns::{Field, same_name};
use crate::tape::error::quoted;
use crate::tape::record::{Kind, Record};
use crate::tape::stamp::{DAY, StampReader};

/// A tenth of a cent in billionths. Whole prices below this are dollars.
const LEAST_FIXED_POINT: u64 = 1_000_000;

pub struct Habits {
    habit: Habit,
    symbol: Option<String>,
    bar: Option<Duration>,
    fixed_point: bool,
    /// The column that is `T` in a trade.
    action: Option<usize>,
    /// The column that tells instruments apart in a file without symbols, and its first value.
    instrument: Option<(usize, String)>,
    /// The latest bid and ask.
    sides: [String; 2],
}

impl Habits {
    /// `sample` holds the cells of the first rows.
    pub fn new(header: &Header, file: &str, sample: &[Vec<String>]) -> Self {
        let habit = header.layout.habit;
        let column = |field| header.fields.iter().position(|held| *held == Some(field));
        let cells = |at: Option<usize>| sample.iter().filter_map(move |row| row.get(at?)).filter(|c| !c.is_empty());
        let of_records = |heading| header.column_headed(heading).filter(|_| habit == Habit::Records);
        let mut prices = Field::PRICES.into_iter().flat_map(|field| cells(column(field))).peekable();
        let is_fixed =
            |cell: &String| cell.parse::<i64>().is_ok_and(|n| n == 0 || n.unsigned_abs() >= LEAST_FIXED_POINT);
        let instrument = of_records("instrument_id").filter(|_| !header.has(Field::Symbol));
        Self {
            habit,
            symbol: if habit == Habit::SymbolInFileName { symbol_in_name(file) } else { header.ticker.clone() },
            bar: match habit {
                Habit::Records => cells(of_records("rtype")).next().and_then(|rtype| length_of_record(rtype)),
                Habit::DailyAtMidnight => {
                    cells(column(Field::Time)).all(|cell| is_midnight(cell)).then_some(Duration::DAY)
                }
                _ => None,
            },
            fixed_point: habit == Habit::Records && prices.peek().is_some() && prices.all(is_fixed),
            action: of_records("action"),
            instrument: instrument.zip(cells(instrument).next().cloned()),
            sides: Default::default(),
        }
    }

    /// Whether rows can be read as they stand.
    pub fn leave_rows_alone(&self) -> bool {
        !self.fixed_point && self.action.is_none() && self.instrument.is_none() && self.habit != Habit::OnlyChanges
    }

    /// Tells the builder what the file leaves unsaid, and notes it for the user.
    pub fn assume(&self, header: &Header, builder: &mut Builder) {
        let layout = header.layout;
        builder.note(format!("layout: {}", layout.name));
        note_columns(header, builder);
        if layout.in_utc {
            builder.assume_zone(Zone::UTC);
        }
        if header.kind() == Some(Kind::Bar) {
            builder.assume_bars(layout.stamped_at_close, self.bar);
        }
        builder.stamps.order = builder.stamps.order.or(layout.date_order);
        if let Some(symbol) = &self.symbol {
            builder
                .assume_symbol(symbol, if header.ticker.is_some() { "the row of tickers" } else { "the file's name" });
        }
        let notes = [
            layout.caveat,
            self.fixed_point.then_some("prices are whole billionths"),
            self.action.map(|_| "only rows whose action is T are trades"),
            (self.habit == Habit::OnlyChanges).then_some("an empty bid or ask has not changed"),
            header.has(Field::UnderlierPrice).then_some("the underlier's price is taken once for each time"),
        ];
        notes.into_iter().flatten().for_each(|note| builder.note(note));
    }

    /// Rewrites a row in the plain layout's terms. False if it holds no event.
    pub fn mend(&mut self, record: &mut Record, cell: impl Fn(usize) -> String) -> Result<bool, String> {
        if let Some((_, first)) = self.instrument.as_ref().filter(|(column, first)| cell(*column) != *first) {
            let mend = "export it with map_symbols, so that each row names its symbol";
            return Err(format!("the file holds other instruments than {} but names none; {mend}", quoted(first)));
        }
        if self.action.is_some_and(|column| cell(column) != "T") {
            record.set(Field::Price, "".into());
            if !record.has(Field::Bid) {
                return Ok(false);
            }
        }
        if self.fixed_point {
            for field in Field::PRICES {
                if !record.text(field).is_empty() {
                    record.set(field, from_billionths(record.text(field))?.into());
                }
            }
        }
        if self.habit == Habit::MinusOneVolume && record.text(Field::Volume).parse() == Ok(-1.0) {
            record.set(Field::Volume, "".into());
        }
        if self.habit == Habit::OnlyChanges {
            for (field, latest) in [Field::Bid, Field::Ask].into_iter().zip(&mut self.sides) {
                match record.text(field) {
                    "" => record.set(field, latest.clone().into()),
                    changed => changed.clone_into(latest),
                }
            }
        }
        Ok(true)
    }
}

fn note_columns(header: &Header, builder: &Builder) {
    if header.headings.is_empty() {
        let names: Vec<_> = header.fields.iter().map(|field| field.map_or("_", Field::name)).collect();
        return builder.note(format!("the columns are {}", names.join(",")));
    }
    let mut ignored = Vec::new();
    for (heading, field) in header.headings.iter().zip(&header.fields) {
        match field.map(Field::name) {
            Some(name) if heading.is_empty() => builder.note(format!("the column without a heading is the {name}")),
            Some(name) if !same_name(heading, name) => builder.note(format!("{} is the {name}", quoted(heading))),
            None if !heading.is_empty() => ignored.push(quoted(heading)),
            _ => {}
        }
    }
    if !ignored.is_empty() {
        builder.note(format!("ignored: {}", ignored.join(", ")));
    }
}

fn symbol_in_name(file: &str) -> Option<String> {
    let (symbol, rest) = Path::new(file).file_name()?.to_str()?.split_once('-')?;
    let what = rest.split(['-', '.']).next()?;
    let is_interval = what.starts_with(|c: char| c.is_ascii_digit()) && what.ends_with(['s', 'm', 'h', 'd']);
    let is_symbol = !symbol.is_empty() && symbol.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
    (is_symbol && (is_interval || matches!(what, "trades" | "aggTrades"))).then(|| symbol.into())
}

fn length_of_record(rtype: &str) -> Option<Duration> {
    match rtype {
        "32" => Some(Duration(BILLION)),
        "33" => Some(Duration::minutes(1)),
        "34" => Some(Duration::minutes(60)),
        "35" | "36" => Some(Duration::DAY),
        _ => None,
    }
}

/// In UTC or in New York.
fn is_midnight(time: &str) -> bool {
    StampReader::new(None).read(time, 0).is_ok_and(|stamp| {
        let instant = stamp.as_if_utc();
        instant.0 % DAY == 0 || Zone::UTC.instant_of(Calendar::Nyse.zone().civil(instant)).0 % DAY == 0
    })
}

fn from_billionths(text: &str) -> Result<String, String> {
    match text.parse::<i64>() {
        Ok(i64::MAX) => Ok(String::new()),
        Ok(count) => {
            let sign = if count < 0 { "-" } else { "" };
            Ok(format!("{sign}{}.{:09}", (count / BILLION).abs(), (count % BILLION).abs()))
        }
        Err(_) => Err(format!("{} is not in whole billionths, as the prices before it are", quoted(text))),
    }
}
