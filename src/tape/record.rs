//! A row as text, field by field, and what it means.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use super::bar_length;
use super::builder::Builder;
use super::columns::Field;
use super::error::quoted;
use super::option_row;
use super::stamp::{DAY, Stamp, StampReader};
use super::text::DecimalMark;
use crate::market::{BILLION, Number, Price, Quantity, Quote, SymbolId, Trade};

/// How programs and spreadsheets write a value that they do not have.
const NO_VALUE: [&str; 8] = ["", "nan", "null", "none", "na", "n/a", "#n/a", "-"];
/// September 2001, in nanoseconds.
const TEN_DIGIT_EPOCH: i64 = BILLION * BILLION;

#[derive(Default)]
pub struct Record<'a> {
    cells: [Option<Cow<'a, str>>; Field::COUNT],
    pub mark: DecimalMark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bar,
    Quote,
    Trade,
    /// The book and a trade side by side, either of which may be empty.
    QuoteAndTrade,
}

impl Kind {
    /// What rows with these fields hold, or a field that they lack.
    pub fn of(has: impl Fn(Field) -> bool) -> Result<Self, Field> {
        let with = |fields: &[Field], kind| fields.iter().find(|field| !has(**field)).map_or(Ok(kind), |f| Err(*f));
        if has(Field::Open) || has(Field::High) || has(Field::Low) {
            with(&Field::BAR_PRICES, Self::Bar)
        } else if has(Field::Bid) || has(Field::Ask) {
            with(&[Field::Bid, Field::Ask], if has(Field::Price) { Self::QuoteAndTrade } else { Self::Quote })
        } else {
            with(&[if has(Field::Close) && !has(Field::Price) { Field::Open } else { Field::Price }], Self::Trade)
        }
    }
}

impl<'a> Record<'a> {
    pub fn set(&mut self, field: Field, text: Cow<'a, str>) {
        self.cells[field as usize] = Some(text);
    }

    pub fn has(&self, field: Field) -> bool {
        self.cells[field as usize].is_some()
    }

    pub fn text(&self, field: Field) -> &str {
        self.cells[field as usize].as_deref().map_or("", str::trim)
    }

    pub fn time(&self) -> Cow<'_, str> {
        match (self.text(Field::Date), self.text(Field::Time)) {
            (only, "") | ("", only) => only.into(),
            (date, time) if (3..=6).contains(&time.len()) && time.bytes().all(|byte| byte.is_ascii_digit()) => {
                let (hour, rest) = time.split_at(2 - time.len() % 2);
                format!("{date} {hour}:{}:{:0>2}", &rest[..2], &rest[2..]).into()
            }
            (date, time) if time.len() <= 6 || time.find(':').is_some_and(|colon| colon <= 2) => {
                format!("{date} {time}").into()
            }
            (_, whole) => whole.into(),
        }
    }

    pub fn stamp(&self, builder: &mut Builder) -> Result<Stamp, String> {
        let stamp = builder.stamps.read(&self.time(), builder.place.line)?;
        if stamp.wall < TEN_DIGIT_EPOCH { self.check_against_date(stamp) } else { Ok(stamp) }
    }

    /// A time of day may pass for a whole time long ago: `143000123` as seconds, or `1900-01-01 14:30`.
    fn check_against_date(&self, stamp: Stamp) -> Result<Stamp, String> {
        let (date, time) = (self.text(Field::Date), self.text(Field::Time));
        let day = (!date.is_empty() && !time.is_empty()).then(|| StampReader::new(None).read(date, 0));
        // Within a year, the order of day and month makes no difference.
        match day {
            Some(Ok(day)) if day.wall.abs_diff(stamp.wall) > 366 * DAY as u64 => {
                Err(format!("the time {} is not on the date {}; write it as 14:30:00.123", quoted(time), quoted(date)))
            }
            _ => Ok(stamp),
        }
    }

    /// Hands the row's events to `builder`.
    pub fn build(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), String> {
        for (field, none) in [(Field::Dividend, Number::ZERO), (Field::Split, Number::whole(1))] {
            if !matches!(self.amount(field), Ok(None | Some(Number::ZERO))) && self.amount(field) != Ok(Some(none)) {
                builder.corporate_action(field.name())?;
            }
        }
        let named = |name: &str| self.text(Field::Kind).eq_ignore_ascii_case(name);
        let kind = match () {
            () if named("") => Kind::of(|field| self.has(field)).map_err(lacks)?,
            () if named("bar") => Kind::Bar,
            () if named("quote") => Kind::Quote,
            () if named("trade") => Kind::Trade,
            () => return self.build_other(stamp, builder),
        };
        let has_value = |field| !is_empty(self.text(field));
        match kind {
            Kind::Bar => self.bar(stamp, builder),
            Kind::Quote => self.quote(stamp, builder),
            Kind::Trade => self.trade(stamp, builder),
            Kind::QuoteAndTrade if !has_value(Field::Price) => self.quote(stamp, builder),
            Kind::QuoteAndTrade if !has_value(Field::Bid) && !has_value(Field::Ask) => self.trade(stamp, builder),
            Kind::QuoteAndTrade => self.quote(stamp, builder).and_then(|()| self.trade(stamp, builder)),
        }
    }

    fn build_other(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), String> {
        let required = |field| Some(self.text(field)).filter(|text| !text.is_empty()).ok_or_else(|| lacks(field));
        match self.text(Field::Kind).to_ascii_lowercase().as_str() {
            "regime" => builder.regime(stamp, required(Field::Name)?, required(Field::Value)?),
            "clock" => builder.clock(stamp),
            action @ ("split" | "dividend" | "symbol_change") => builder.corporate_action(&action.replace('_', " ")),
            other => Err(format!("{} is none of the kinds bar, quote, trade, regime and clock", quoted(other))),
        }
    }

    fn bar(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), String> {
        let symbol = self.symbol(stamp, builder)?;
        let [open, high, low, close] = Field::BAR_PRICES.map(|field| self.required_price(field));
        let (Some(open), Some(high), Some(low), Some(close)) = (open?, high?, low?, close?) else {
            builder.empty_bar(stamp, symbol);
            return Ok(());
        };
        let length = Some(self.text(Field::Interval)).filter(|text| !text.is_empty()).map(bar_length).transpose()?;
        builder.bar(stamp, symbol, [open, high, low, close], self.size(Field::Volume)?, length)
    }

    fn quote(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), String> {
        if !self.has(Field::Bid) && !self.has(Field::Ask) {
            return Err(lacks(Field::Bid));
        }
        let symbol = self.symbol(stamp, builder)?;
        let (bid, ask) = (self.amount(Field::Bid)?.unwrap_or_default(), self.amount(Field::Ask)?.unwrap_or_default());
        let (bid_size, ask_size) = (self.size(Field::BidSize)?, self.size(Field::AskSize)?);
        builder.quote(stamp, symbol, Quote { bid, ask, bid_size, ask_size })
    }

    fn trade(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), String> {
        let symbol = self.symbol(stamp, builder)?;
        let Some(price) = self.required_price(Field::Price)? else {
            builder.empty_row();
            return Ok(());
        };
        let size = self.size(if self.has(Field::Size) { Field::Size } else { Field::Volume })?;
        builder.trade(stamp, symbol, Trade { price, size })
    }

    fn symbol(&self, stamp: Stamp, builder: &mut Builder) -> Result<SymbolId, String> {
        let spelling = option_row::symbol_of(self, stamp, builder)?;
        builder.symbol(spelling.as_bytes())
    }

    fn required_price(&self, field: Field) -> Result<Option<Price>, String> {
        if self.has(field) { self.amount(field) } else { Err(lacks(field)) }
    }

    fn size(&self, field: Field) -> Result<Quantity, String> {
        match self.amount(field)?.unwrap_or_default() {
            size if size < Quantity::ZERO => Err(format!("the {}, {size}, is negative", field.name())),
            size => Ok(size),
        }
    }

    pub fn amount<T: FromStr<Err: Display>>(&self, field: Field) -> Result<Option<T>, String> {
        let text = self.text(field);
        if is_empty(text) {
            return Ok(None);
        }
        let plain = match abbreviated(text).filter(|_| field == Field::Volume) {
            Some((digits, zeros)) => self.mark.plain(digits).map(|plain| scaled(&plain, zeros).into()),
            None => self.mark.plain(text),
        };
        let amount = plain.and_then(|plain| plain.parse().map_err(|error: T::Err| error.to_string()));
        amount.map(Some).map_err(|cause| format!("the {}, {}, is {cause}", field.name(), quoted(text)))
    }
}

/// The digits of `62.43M`, and the zeros that its letter stands for.
fn abbreviated(text: &str) -> Option<(&str, usize)> {
    let mut suffixed = [('K', 3), ('M', 6), ('B', 9)].into_iter();
    let found =
        suffixed.find_map(|(letter, zeros)| Some((text.strip_suffix([letter, letter.to_ascii_lowercase()])?, zeros)));
    found.filter(|(digits, _)| digits.ends_with(|c: char| c.is_ascii_digit()) && digits.is_ascii())
}

/// Moves the decimal point to the right.
fn scaled(plain: &str, places: usize) -> String {
    let (whole, fraction) = plain.split_once('.').unwrap_or((plain, ""));
    let padded = format!("{fraction:0<width$}", width = places + 1);
    format!("{whole}{}.{}", &padded[..places], &padded[places..])
}

fn is_empty(text: &str) -> bool {
    NO_VALUE.iter().any(|word| word.eq_ignore_ascii_case(text))
}

fn lacks(field: Field) -> String {
    format!("this row has no `{}`", field.name())
}
