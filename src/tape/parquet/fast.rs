//! Plain rows, read from their columns without a step through text. Any other row is left to the general path.

use std::ops::Range;

use super::column::{Column, Value};
use super::numbers;
use crate::market::{Duration, Price, Quantity, Quote, SymbolId, Trade};
use crate::tape::TapeError;
use crate::tape::builder::{Builder, Length};
use crate::tape::error::Fault;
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
        if let Some(column) = column(Field::Time) {
            column.stamps(count, &mut self.stamps, &mut self.date);
        }
        for field in Field::PRICES.into_iter().chain([Field::Volume, Field::Size, Field::BidSize, Field::AskSize]) {
            if let Some(column) = column(field) {
                column.amounts(count, &mut self.amounts[field as usize]);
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
        let fields = Fields { columns: self.places.map(|place| columns[place?].as_ref()), amounts: &self.amounts };
        let same_kind = self.kind.or_else(|| fields.kind(rows.start).filter(|_| fields.is_same(Field::Kind)));
        let same_length = self.length.of(&fields, rows.start).filter(|_| fields.is_same(Field::Interval));
        match (same_kind, same_length.filter(|_| actions.is_none())) {
            (Some(Kind::Bar), Some(length)) => fields.read_bars(&self.stamps, length, rows, builder)?,
            (Some(Kind::Quote), Some(_)) => fields.read_quotes(&self.stamps, rows, builder)?,
            _ => {}
        }
        for row in rows.clone() {
            let Some(kind) = same_kind.or_else(|| fields.kind(row)) else { break };
            let Some(length) = same_length.or_else(|| self.length.of(&fields, row)) else { break };
            let Some(content) = fields.content(row, kind, length) else { break };
            let (Some(stamp), Some(symbol)) = (self.stamps[row], fields.text(Field::Symbol, row)) else {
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

/// Short loops for the first rows, as far as they have all their amounts at hand.
impl Fields<'_> {
    #[inline(never)]
    fn read_bars(
        &self,
        stamps: &[Option<Stamp>],
        length: Length,
        rows: &mut Range<usize>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        use Field::{Close, High, Low, Open, Volume};
        let spans = builder.spans(length);
        if self.is_same(Volume) && self.amount(Volume, rows.start) == Some(None) {
            return self.read_each(
                [Open, High, Low, Close],
                stamps,
                rows,
                builder,
                #[inline(always)]
                |builder, stamp, symbol, [open, high, low, close]| {
                    builder.usual_bar(
                        stamp,
                        symbol,
                        [Price(open), Price(high), Price(low), Price(close)],
                        None.into(),
                        &spans,
                    )
                },
            );
        }
        self.read_each(
            [Open, High, Low, Close, Volume],
            stamps,
            rows,
            builder,
            #[inline(always)]
            |builder, stamp, symbol, [open, high, low, close, volume]| {
                let prices = [Price(open), Price(high), Price(low), Price(close)];
                builder.usual_bar(stamp, symbol, prices, Quantity(volume.into()).into(), &spans)
            },
        )
    }

    #[inline(never)]
    fn read_quotes(
        &self,
        stamps: &[Option<Stamp>],
        rows: &mut Range<usize>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        use Field::{Ask, AskSize, Bid, BidSize, Size};
        if !self.is_same(Size) || self.text(Size, rows.start) != Some(&[]) {
            return Ok(());
        }
        self.read_each(
            [Bid, Ask, BidSize, AskSize],
            stamps,
            rows,
            builder,
            #[inline(always)]
            |builder, stamp, symbol, [bid, ask, bid_size, ask_size]| {
                let (bid_size, ask_size) = (Quantity(bid_size.into()), Quantity(ask_size.into()));
                builder.quote(stamp, symbol, Quote { bid: Price(bid), ask: Price(ask), bid_size, ask_size })
            },
        )
    }

    #[inline(always)]
    fn read_each<const N: usize>(
        &self,
        fields: [Field; N],
        stamps: &[Option<Stamp>],
        rows: &mut Range<usize>,
        builder: &mut Builder,
        build: impl Fn(&mut Builder, Stamp, SymbolId, [i64; N]) -> Result<(), Fault>,
    ) -> Result<(), TapeError> {
        let columns = fields.map(|field| self.amounts[field as usize].get(rows.clone()).unwrap_or_default());
        let count = columns.iter().map(|column| column.len()).min().unwrap_or(0);
        let (has_one_symbol, mut last) = (self.is_same(Field::Symbol), None);
        for (index, stamp) in stamps[rows.clone()][..count].iter().enumerate() {
            let mut amounts = [0; N];
            amounts.iter_mut().zip(&columns).for_each(|(amount, column)| *amount = column[index]);
            // None is negative, or near the limit of a price.
            let are_usual = amounts.iter().fold(0, |bits, amount| bits | amount) >> Price::LIMIT.ilog2() == 0;
            let Some(stamp) = stamp.filter(|_| are_usual) else { break };
            if !has_one_symbol || last.is_none() {
                last = self.text(Field::Symbol, rows.start).and_then(|symbol| builder.names.id(symbol).ok());
            }
            let Some(symbol) = last else { break };
            (rows.start, builder.place.line) = (rows.start + 1, builder.place.line + 1);
            if let Err(fault) = build(builder, stamp, symbol, amounts) {
                builder.refuse(builder.place.line, fault)?;
            }
        }
        Ok(())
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

    fn kind(&self, row: usize) -> Option<Kind> {
        match self.text(Field::Kind, row)? {
            b"bar" => Some(Kind::Bar),
            b"quote" => Some(Kind::Quote),
            b"trade" => Some(Kind::Trade),
            _ => None,
        }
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
        let Some(column) = self.columns[field as usize] else { return Some(&[]) };
        match column.value(row) {
            Value::Null => Some(&[]),
            Value::Text(text) => Some(text),
            _ => None,
        }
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

#[inline(never)]
fn other_amount(column: &Column, row: usize) -> Option<Option<i128>> {
    numbers::amount(column.value(row), column.meaning)
}
