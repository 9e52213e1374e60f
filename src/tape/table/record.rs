//! A row as text, field by field, and what it means.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use super::{DecimalMark, Field, action_row, option_row};
use crate::market::{BILLION, Duration, Price, Quantity, Quote, SymbolId, Trade, Volume};
use crate::tape::builder::{Builder, Length};
use crate::tape::error::{Fault, quoted};
use crate::tape::stamp::{DAY, Stamp, StampReader};

/// How programs and spreadsheets write a value that they do not have.
const NO_VALUE: [&str; 9] = ["", "nan", "null", "none", "na", "n/a", "#n/a", "-", "--"];
/// From here on, rounding to nine places changes a price by less than 0.1%.
pub const LEAST_SAFE_PRICE: Price = Price(501);
/// September 2001, in nanoseconds.
const TEN_DIGIT_EPOCH: i64 = BILLION * BILLION;

#[derive(Clone)]
pub struct Record<'a> {
    cells: [Option<Cow<'a, str>>; Field::COUNT],
    mark: DecimalMark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bar,
    /// A bar of which only the close is given.
    Close,
    Quote,
    Trade,
    /// The book and a trade side by side, either of which may be empty.
    QuoteAndTrade,
    /// Splits or dividends, and no prices.
    Actions,
}

impl Kind {
    /// What rows with these fields hold, or a field that they lack.
    pub fn of(has: impl Fn(Field) -> bool) -> Result<Self, Field> {
        let with = |fields: &[Field], kind| fields.iter().find(|field| !has(**field)).map_or(Ok(kind), |f| Err(*f));
        if has(Field::Open) || has(Field::High) || has(Field::Low) {
            with(&Field::BAR_PRICES, Self::Bar)
        } else if has(Field::Bid) || has(Field::Ask) {
            with(&[Field::Bid, Field::Ask], if has(Field::Price) { Self::QuoteAndTrade } else { Self::Quote })
        } else if has(Field::Close) && !has(Field::Price) {
            Ok(Self::Close)
        } else if (has(Field::Split) || has(Field::Dividend)) && !has(Field::Price) && !has(Field::AdjustedClose) {
            Ok(Self::Actions)
        } else {
            with(&[Field::Price], Self::Trade)
        }
    }
}

impl<'a> Record<'a> {
    pub fn new(mark: DecimalMark) -> Self {
        Self { cells: [const { None }; Field::COUNT], mark }
    }

    pub fn set(&mut self, field: Field, text: Cow<'a, str>) {
        self.cells[field as usize] = Some(text);
    }

    pub fn has(&self, field: Field) -> bool {
        self.cells[field as usize].is_some()
    }

    pub fn has_value(&self, field: Field) -> bool {
        self.has(field) && !is_empty(self.text(field))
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
            (date, time)
                if time.len() <= 6
                    || time.starts_with("0.")
                    || time.starts_with("0,")
                    || time.find(':').is_some_and(|colon| colon <= 2) =>
            {
                format!("{date} {time}").into()
            }
            (_, whole) => whole.into(),
        }
    }

    pub fn stamp(&self, builder: &mut Builder) -> Result<Stamp, Fault> {
        let stamp = builder.stamps.read(&self.time(), builder.place.line)?;
        if stamp.wall < TEN_DIGIT_EPOCH { self.check_against_date(stamp) } else { Ok(stamp) }
    }

    /// A time of day may pass for a whole time long ago: `143000123` as seconds, or `1900-01-01 14:30`.
    fn check_against_date(&self, stamp: Stamp) -> Result<Stamp, Fault> {
        let (date, time) = (self.text(Field::Date), self.text(Field::Time));
        let day = (!date.is_empty() && !time.is_empty()).then(|| StampReader::new(None).read(date, 0));
        // Within a year, the order of day and month makes no difference.
        match day {
            Some(Ok(day)) if day.wall.abs_diff(stamp.wall) > 366 * DAY as u64 => {
                Err(format!("the time {} is not on the date {}; write it as 14:30:00.123", quoted(time), quoted(date))
                    .into())
            }
            _ => Ok(stamp),
        }
    }

    /// Hands the row's events to `builder`. Its actions are read apart.
    pub fn build(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), Fault> {
        let named = |name: &str| self.text(Field::Kind).eq_ignore_ascii_case(name);
        let kind = match () {
            () if named("") => Kind::of(|field| self.has(field)).map_err(lacks)?,
            () if named("bar") => Kind::Bar,
            () if named("quote") => Kind::Quote,
            () if named("trade") => Kind::Trade,
            () => return self.build_other(stamp, builder),
        };
        let has_value = |field| self.has_value(field);
        match kind {
            Kind::Bar => self.bar(Field::BAR_PRICES, stamp, builder),
            Kind::Close => self.bar([Field::Close; 4], stamp, builder),
            Kind::Quote => self.quote(stamp, builder),
            Kind::Trade => self.trade(stamp, builder),
            Kind::Actions => Ok(()),
            Kind::QuoteAndTrade if !has_value(Field::Price) => self.quote(stamp, builder),
            Kind::QuoteAndTrade if !has_value(Field::Bid) && !has_value(Field::Ask) => self.trade(stamp, builder),
            Kind::QuoteAndTrade => self.quote(stamp, builder).and_then(|()| self.trade(stamp, builder)),
        }
    }

    fn build_other(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), Fault> {
        let required = |field| Some(self.text(field)).filter(|text| !text.is_empty()).ok_or_else(|| lacks(field));
        match self.text(Field::Kind).to_ascii_lowercase().as_str() {
            "regime" => builder.regime(stamp, required(Field::Name)?, required(Field::Value)?),
            "clock" => builder.clock_event(stamp),
            action if action_row::KINDS.contains(&action) => Ok(()),
            other => {
                let kinds = "bar, quote, trade, split, dividend, symbol_change, regime and clock";
                Err(format!("{} is none of the kinds {kinds}", quoted(other)).into())
            }
        }
    }

    fn bar(&self, prices: [Field; 4], stamp: Stamp, builder: &mut Builder) -> Result<(), Fault> {
        let symbol = self.symbol(stamp, builder)?;
        let [open, high, low, close] = prices.map(|field| self.required_price(field));
        let mut length = Length::parse(self.text(Field::Interval))?;
        let (Some(open), Some(high), Some(low), Some(close)) = (open?, high?, low?, close?) else {
            builder.empty_bar(stamp, symbol, length.interval);
            return Ok(());
        };
        if prices[0] == Field::Close {
            length.lasted = Some(Duration::ZERO);
        }
        let volume = match self.amount::<Quantity>(Field::Volume)? {
            Some(volume) if volume != Quantity::whole(-1) => self.size(Field::Volume)?.into(),
            _ => Volume::UNKNOWN,
        };
        builder.bar(stamp, symbol, [open, high, low, close], volume, length)
    }

    fn quote(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), Fault> {
        if !self.has(Field::Bid) && !self.has(Field::Ask) {
            return Err(lacks(Field::Bid).into());
        }
        let symbol = self.symbol(stamp, builder)?;
        let (bid, ask) = (self.price(Field::Bid)?.unwrap_or_default(), self.price(Field::Ask)?.unwrap_or_default());
        let (bid_size, ask_size) =
            match self.text(Field::Size).split_once(" x ").map(|(bid, ask)| (bid.parse(), ask.parse())) {
                Some((Ok(bid), Ok(ask))) if Quantity::min(bid, ask) >= Quantity::ZERO => (bid, ask),
                _ => (self.size(Field::BidSize)?, self.size(Field::AskSize)?),
            };
        builder.quote(stamp, symbol, Quote { bid, ask, bid_size, ask_size })
    }

    fn trade(&self, stamp: Stamp, builder: &mut Builder) -> Result<(), Fault> {
        let symbol = self.symbol(stamp, builder)?;
        let Some(price) = self.required_price(Field::Price)? else {
            builder.empty_row();
            return Ok(());
        };
        let size = self.size(if self.has(Field::Size) { Field::Size } else { Field::Volume })?;
        builder.trade(stamp, symbol, Trade { price, size })
    }

    pub fn symbol(&self, stamp: Stamp, builder: &mut Builder) -> Result<SymbolId, Fault> {
        match option_row::contract_of(self, stamp, builder)? {
            Some(contract) => Ok(contract),
            None => builder.names.id(self.first_text(&[Field::Symbol, Field::Contract]).unwrap_or("").as_bytes()),
        }
    }

    pub fn first_text(&self, fields: &[Field]) -> Option<&str> {
        fields.iter().map(|field| self.text(*field)).find(|text| !text.is_empty())
    }

    fn required_price(&self, field: Field) -> Result<Option<Price>, Fault> {
        if self.has(field) { self.price(field) } else { Err(lacks(field).into()) }
    }

    fn price(&self, field: Field) -> Result<Option<Price>, Fault> {
        Ok(self
            .amount(field)?
            .map(|price| exact_price(price, || self.mark.plain(self.text(field)).unwrap_or_default()))
            .transpose()?)
    }

    fn size(&self, field: Field) -> Result<Quantity, Fault> {
        match self.amount(field)?.unwrap_or_default() {
            size if size == Quantity::whole(-1) => Ok(Quantity::ZERO),
            size if size < Quantity::ZERO => Err(format!("the {}, {size}, is negative", field.name()).into()),
            size => Ok(size),
        }
    }

    /// A cell of this row that is none of its fields.
    pub fn number(&self, name: &str, text: &str) -> Result<Option<crate::market::Number>, Fault> {
        if is_empty(text) {
            return Ok(None);
        }
        let number = self
            .mark
            .plain(text)
            .and_then(|plain| plain.parse().map_err(|error: crate::market::DecimalError| error.to_string()));
        Ok(Some(number.map_err(|cause| format!("the {name}, {}, is {cause}", quoted(text)))?))
    }

    pub fn amount<T: FromStr<Err: Display>>(&self, field: Field) -> Result<Option<T>, Fault> {
        let text = self.text(field);
        if is_empty(text) {
            return Ok(None);
        }
        let plain = match abbreviated(text).filter(|_| field == Field::Volume) {
            Some((digits, zeros)) => self.mark.plain(digits).map(|plain| scaled(&plain, zeros).into()),
            None => self.mark.plain(text),
        };
        let amount = plain.and_then(|plain| plain.parse().map_err(|error: T::Err| error.to_string()));
        let fault = if self.mark == DecimalMark::Unsure && text.contains(',') { Fault::OfFile } else { Fault::OfRow };
        amount.map(Some).map_err(|cause| fault(format!("the {}, {}, is {cause}", field.name(), quoted(text))))
    }
}

/// Refuses a price that lost more than 0.1% of what its `text` says when it was rounded to nine places.
pub fn exact_price<'a>(price: Price, text: impl FnOnce() -> Cow<'a, str>) -> Result<Price, String> {
    let Some(text) = (price.abs() < LEAST_SAFE_PRICE).then(text) else { return Ok(price) };
    match text.parse::<f64>() {
        Ok(written) if (price.to_f64() - written).abs() > written.abs() / 1000.0 => Err(format!(
            "the price {} has digits that matter past the ninth place, which is the limit; \
             write the prices of a million coins, and volumes in millions",
            quoted(&text)
        )),
        _ => Ok(price),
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
