//! Plain rows, read from their columns without a step through text. Any other row is left to the general path.

use std::ops::Range;

use super::column::{Column, Value};
use super::numbers;
use crate::market::{Duration, Price, Quantity, Quote, Trade};
use crate::series::with_vectors;
use crate::tape::TapeError;
use crate::tape::builder::{Builder, Length};
use crate::tape::stamp::Stamp;
use crate::tape::table::{ActionReader, Field, Figures, Kind, Table};
use crate::tape::text::scan::LastDate;

pub struct FastPath {
    /// The column of each field.
    places: [Option<usize>; Field::COUNT],
    /// Nothing if each row names its own.
    kind: Option<Kind>,
    date: LastDate,
    stamps: Vec<Option<Stamp>>,
    /// By field and row, in billionths. One that is missing, unusual or too large for this is negative.
    amounts: [Vec<i64>; Field::COUNT],
    length: LastLength,
}

/// The last interval, as written and as read.
#[derive(Default)]
struct LastLength(Vec<u8>, Length);

/// A batch of rows, by field.
struct Fields<'a> {
    columns: [Option<&'a Column>; Field::COUNT],
    amounts: &'a [Vec<i64>; Field::COUNT],
}

/// What a row holds beside its time and symbol.
enum Content {
    Bar([Price; 4], Option<Quantity>, Length),
    Quote(Quote),
    Trade(Trade),
}

impl FastPath {
    pub fn new(table: &Table) -> Option<Self> {
        let mut places = [None; Field::COUNT];
        table.read_columns().for_each(|(column, field)| places[field as usize] = Some(column));
        let suits = table.has(Field::Time) != table.has(Field::Date) && !table.is_chain();
        places[Field::Time as usize] = places[Field::Time as usize].or(places[Field::Date as usize]);
        let (date, stamps, length) = Default::default();
        suits.then(|| Self { places, kind: table.kind(), date, stamps, amounts: [const { Vec::new() }; _], length })
    }

    /// Converts a new batch of `count` rows, a column at a time.
    pub fn prepare(&mut self, columns: &[Option<Column>], count: usize) {
        let column = |field: Field| columns[self.places[field as usize]?].as_ref();
        self.stamps.clear();
        if let Some(column @ &Column { meaning, .. }) = column(Field::Time) {
            column.convert(
                count,
                &mut self.stamps,
                #[inline(always)]
                |value| numbers::stamp(value, meaning, &mut self.date),
            );
        }
        for field in Field::PRICES.into_iter().chain([Field::Volume, Field::Size, Field::BidSize, Field::AskSize]) {
            let amounts = &mut self.amounts[field as usize];
            amounts.clear();
            if let Some(doubles) = column(field).and_then(Column::doubles) {
                amounts.resize(count, 0);
                with_vectors(
                    #[inline(always)]
                    || amounts.iter_mut().zip(doubles).for_each(|(to, value)| *to = numbers::of_usual_double(*value)),
                );
            } else if let Some(column @ &Column { meaning, .. }) = column(field).filter(|column| !column.is_same()) {
                column.convert(
                    count,
                    amounts,
                    #[inline(always)]
                    |value| {
                        numbers::amount(value, meaning)
                            .flatten()
                            .and_then(|amount| amount.try_into().ok())
                            .unwrap_or(-1)
                    },
                );
            }
        }
    }

    /// Reads from the start of `rows` until one needs the general path, and leaves the rest.
    pub fn read(
        &mut self,
        columns: &[Option<Column>],
        rows: &mut Range<usize>,
        actions: Option<&ActionReader>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        let column = self.places[Field::Kind as usize].and_then(|place| columns[place].as_ref());
        let named = || kind_named(text(column.filter(|column| column.is_same()), rows.start)?);
        // Each arm is compiled apart, so the usual rows ask nothing about their kind.
        match (self.kind.or_else(named), actions) {
            (Some(Kind::Bar), None) => {
                self.read_bars(columns, rows, builder)?;
                self.read_as(Some(Kind::Bar), columns, rows, None, builder)
            }
            (Some(Kind::Quote), None) => self.read_as(Some(Kind::Quote), columns, rows, None, builder),
            (kind, _) => self.read_as(kind, columns, rows, actions, builder),
        }
    }

    /// Reads the first rows, as far as they are bars of one length with all their amounts at hand.
    fn read_bars(
        &mut self,
        columns: &[Option<Column>],
        rows: &mut Range<usize>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        let fields = Fields { columns: self.places.map(|place| columns[place?].as_ref()), amounts: &self.amounts };
        let Some(length) = self.length.of(&fields, rows.start).filter(|_| fields.is_same(Field::Interval)) else {
            return Ok(());
        };
        let at_hand = |field: Field| self.amounts[field as usize].get(..rows.end);
        let [Some(open), Some(high), Some(low), Some(close)] =
            [Field::Open, Field::High, Field::Low, Field::Close].map(at_hand)
        else {
            return Ok(());
        };
        let (stamps, volumes, has_one_symbol) =
            (&self.stamps[..rows.end], at_hand(Field::Volume), fields.is_same(Field::Symbol));
        if volumes.is_none() && fields.amount(Field::Volume, rows.start) != Some(None) {
            return Ok(());
        }
        let (spans, mut last) = (builder.spans(length), None);
        for row in rows.clone() {
            let prices = [Price(open[row]), Price(high[row]), Price(low[row]), Price(close[row])];
            let volume = volumes.map(|volumes| volumes[row]);
            let are_usual = prices.iter().all(|price| price.0.cast_unsigned() <= Price::LIMIT as u64);
            let Some(stamp) = stamps[row].filter(|_| are_usual && volume.is_none_or(|volume| volume >= 0)) else {
                break;
            };
            if !has_one_symbol || last.is_none() {
                last = fields.text(Field::Symbol, row).and_then(|symbol| builder.names.id(symbol).ok());
            }
            let Some(symbol) = last else { break };
            (rows.start, builder.place.line) = (row + 1, builder.place.line + 1);
            let volume = volume.map(|volume| Quantity(volume.into())).into();
            if let Err(fault) = builder.usual_bar(stamp, symbol, prices, volume, &spans) {
                builder.refuse(builder.place.line, fault)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read_as(
        &mut self,
        same_kind: Option<Kind>,
        columns: &[Option<Column>],
        rows: &mut Range<usize>,
        actions: Option<&ActionReader>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        let fields = Fields { columns: self.places.map(|place| columns[place?].as_ref()), amounts: &self.amounts };
        if Range::is_empty(rows) {
            return Ok(());
        }
        let same_symbol = fields.text(Field::Symbol, rows.start).filter(|_| fields.is_same(Field::Symbol));
        let same_length = self.length.of(&fields, rows.start).filter(|_| fields.is_same(Field::Interval));
        for row in rows.clone() {
            let Some(kind) = same_kind.or_else(|| kind_named(fields.text(Field::Kind, row)?)) else { break };
            let Some(length) = same_length.or_else(|| self.length.of(&fields, row)) else { break };
            let Some(content) = fields.content(row, kind, length) else { break };
            let (Some(stamp), Some(symbol)) =
                (self.stamps[row], same_symbol.or_else(|| fields.text(Field::Symbol, row)))
            else {
                break;
            };
            let figures = actions.map(|actions| fields.figures(row).filter(|figures| actions.is_quiet(figures)));
            if matches!(figures, Some(None)) {
                break;
            }
            let before = builder.rows.events.len();
            builder.place.line += 1;
            builder.row(
                #[inline(always)]
                |builder| {
                    let symbol = builder.names.id(symbol)?;
                    match content {
                        Content::Bar(prices, volume, length) => {
                            builder.bar(stamp, symbol, prices, volume.into(), length)
                        }
                        Content::Quote(quote) => builder.quote(stamp, symbol, quote),
                        Content::Trade(trade) => builder.trade(stamp, symbol, trade),
                    }
                },
            )?;
            if let (Some(actions), Some(Some(figures))) = (actions, figures)
                && builder.rows.events.len() > before
            {
                actions.follow(&figures, builder)?;
            }
            rows.start = row + 1;
        }
        Ok(())
    }
}

impl LastLength {
    fn of(&mut self, fields: &Fields, row: usize) -> Option<Length> {
        let text = fields.text(Field::Interval, row)?;
        if !text.iter().eq(&self.0) {
            *self = Self(text.into(), Length::parse(str::from_utf8(text).ok()?.trim()).ok()?);
        }
        Some(self.1)
    }
}

/// Each method gives nothing for a row that is not plain.
impl Fields<'_> {
    fn is_same(&self, field: Field) -> bool {
        self.columns[field as usize].is_none_or(Column::is_same)
    }

    fn has(&self, field: Field) -> bool {
        self.columns[field as usize].is_some()
    }

    #[inline(always)]
    fn content(&self, row: usize, kind: Kind, length: Length) -> Option<Content> {
        Some(match kind {
            Kind::Bar => {
                let (open, high) = (self.price(Field::Open, row)??, self.price(Field::High, row)??);
                let (low, close) = (self.price(Field::Low, row)??, self.price(Field::Close, row)??);
                Content::Bar([open, high, low, close], self.size(Field::Volume, row)?, length)
            }
            Kind::Close => {
                let length = Length { lasted: Some(Duration::ZERO), ..length };
                Content::Bar([self.price(Field::Close, row)??; 4], self.size(Field::Volume, row)?, length)
            }
            // A `size` beside a quote may hold both of its sizes.
            Kind::Quote if self.has(Field::Bid) && self.text(Field::Size, row)?.is_empty() => Content::Quote(Quote {
                bid: self.price(Field::Bid, row)?.unwrap_or_default(),
                ask: self.price(Field::Ask, row)?.unwrap_or_default(),
                bid_size: self.size(Field::BidSize, row)?.unwrap_or_default(),
                ask_size: self.size(Field::AskSize, row)?.unwrap_or_default(),
            }),
            Kind::Trade => {
                let size = self.size(if self.has(Field::Size) { Field::Size } else { Field::Volume }, row)?;
                Content::Trade(Trade { price: self.price(Field::Price, row)??, size: size.unwrap_or_default() })
            }
            Kind::Quote | Kind::QuoteAndTrade | Kind::Actions => return None,
        })
    }

    fn figures(&self, row: usize) -> Option<Figures> {
        let mut figures = Figures::default();
        for (figure, field) in figures.iter_mut().zip(Field::OF_ACTIONS) {
            *figure = self.price(field, row)?;
        }
        Some(figures)
    }

    #[inline(always)]
    fn text(&self, field: Field, row: usize) -> Option<&[u8]> {
        text(self.columns[field as usize], row)
    }

    #[inline(always)]
    fn price(&self, field: Field, row: usize) -> Option<Option<Price>> {
        self.amount(field, row)?.map(Price::from_billionths).transpose().ok()
    }

    #[inline(always)]
    fn size(&self, field: Field, row: usize) -> Option<Option<Quantity>> {
        self.amount(field, row)?.map(Quantity::from_billionths).transpose().ok()
    }

    #[inline(always)]
    fn amount(&self, field: Field, row: usize) -> Option<Option<i128>> {
        match self.amounts[field as usize].get(row) {
            Some(&amount @ 0..) => Some(Some(amount.into())),
            _ => self.columns[field as usize].map_or(Some(None), |column| other_amount(column, row)),
        }
    }
}

#[inline(always)]
fn text(column: Option<&Column>, row: usize) -> Option<&[u8]> {
    match column.map_or(Value::Null, |column| column.value(row)) {
        Value::Null => Some(&[]),
        Value::Text(text) => Some(text),
        _ => None,
    }
}

fn kind_named(name: &[u8]) -> Option<Kind> {
    match name {
        b"bar" => Some(Kind::Bar),
        b"quote" => Some(Kind::Quote),
        b"trade" => Some(Kind::Trade),
        _ => None,
    }
}

#[inline(never)]
fn other_amount(column: &Column, row: usize) -> Option<Option<i128>> {
    numbers::amount(column.value(row), column.meaning)
}
