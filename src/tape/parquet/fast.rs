//! Plain rows, read from their columns without a step through text. Any other row is left to the general path.

use std::ops::Range;

use super::column::{Column, NO_WALL, Value};
use super::numbers;
use crate::market::{Duration, Price, Quantity, Quote, SymbolId, Trade, rarely};
use crate::tape::TapeError;
use crate::tape::builder::{Builder, Length, Spans};
use crate::tape::error::Fault;
use crate::tape::grid::SHORTEST_RUN;
use crate::tape::stamp::{Stamp, Written};
use crate::tape::table::{ActionReader, Field, Figures, Kind, Table};
use crate::tape::text::scan::LastDate;

pub struct FastPath {
    /// The column of each field.
    places: [Option<usize>; Field::COUNT],
    /// Nothing if each row names its own.
    kind: Option<Kind>,
    date: LastDate,
    /// By row, the stamps that are written so.
    walls: Vec<i64>,
    written: Written,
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
    walls: &'a [i64],
    written: Written,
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
        let ((date, walls, length), amounts) = (Default::default(), [const { Vec::new() }; _]);
        suits.then(|| Self { places, kind: table.kind(), date, walls, written: Written::NoZone, amounts, length })
    }

    /// Converts a new batch of `count` rows, a column at a time.
    pub fn prepare(&mut self, columns: &[Option<Column>], count: usize) {
        let column = |field: Field| columns[self.places[field as usize]?].as_ref();
        if let Some(column) = column(Field::Time) {
            self.written = column.walls(count, &mut self.walls, &mut self.date);
        }
        for field in Field::PRICES.into_iter().chain([Field::Volume, Field::Size, Field::BidSize, Field::AskSize]) {
            if let Some(column) = column(field) {
                column.amounts(count, &mut self.amounts[field as usize]);
            }
        }
    }

    /// Reads from the start of `rows` until one needs the general path or columns end the batch, and leaves the rest.
    pub fn read(
        &mut self,
        columns: &[Option<Column>],
        rows: &mut Range<usize>,
        actions: Option<&ActionReader>,
        builder: &mut Builder,
    ) -> Result<(), TapeError> {
        let columns = self.places.map(|place| columns[place?].as_ref());
        let fields = Fields { columns, amounts: &self.amounts, walls: &self.walls, written: self.written };
        let same_kind = self.kind.or_else(|| fields.kind(rows.start).filter(|_| fields.is_same(Field::Kind)));
        let same_length = self.length.of(&fields, rows.start).filter(|_| fields.is_same(Field::Interval));
        match (same_kind, same_length.filter(|_| actions.is_none())) {
            (Some(Kind::Bar), Some(length)) => fields.read_bars(length, rows, builder)?,
            (Some(Kind::Quote), Some(_)) => fields.read_quotes(rows, builder)?,
            _ => {}
        }
        if builder.rows.bars().is_some() {
            return Ok(());
        }
        for row in rows.clone() {
            let Some(kind) = same_kind.or_else(|| fields.kind(row)) else { break };
            let Some(length) = same_length.or_else(|| self.length.of(&fields, row)) else { break };
            let Some(content) = fields.content(row, kind, length) else { break };
            let (Some(stamp), Some(symbol)) = (fields.stamp(row), fields.text(Field::Symbol, row)) else {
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
    fn read_bars(&self, length: Length, rows: &mut Range<usize>, builder: &mut Builder) -> Result<(), TapeError> {
        use Field::{Close, High, Low, Open, Volume};
        let spans = builder.spans(length);
        let has_volumes = !self.is_same(Volume) || self.amount(Volume, rows.start) != Some(None);
        let may_be_columns = builder.rows.columns.is_some() && self.is_same(Field::Symbol);
        while rows.start < rows.end && builder.rows.bars().is_none() {
            // Columns begin after an event. Where they do not, they are tried again some rows on.
            let count = if builder.rows.events.len() < 2 { 1 } else { SHORTEST_RUN };
            let mut events = rows.start..if may_be_columns { rows.end.min(rows.start + count) } else { rows.end };
            if has_volumes {
                self.read_each(
                    [Open, High, Low, Close, Volume],
                    &mut events,
                    builder,
                    #[inline(always)]
                    |builder, stamp, symbol, [open, high, low, close, volume]| {
                        let prices = [Price(open), Price(high), Price(low), Price(close)];
                        builder.usual_bar(stamp, symbol, prices, Quantity(volume.into()).into(), &spans)
                    },
                )?;
            } else {
                self.read_each(
                    [Open, High, Low, Close],
                    &mut events,
                    builder,
                    #[inline(always)]
                    |builder, stamp, symbol, prices| {
                        builder.usual_bar(stamp, symbol, prices.map(Price), None.into(), &spans)
                    },
                )?;
            }
            rows.start = events.start;
            if !events.is_empty() {
                break;
            }
            rows.start += self.read_columns(rows.clone(), has_volumes, &spans, builder).unwrap_or(0);
        }
        Ok(())
    }

    /// Gives how many of the rows it has read. The one before them has just become an event.
    fn read_columns(
        &self,
        rows: Range<usize>,
        has_volumes: bool,
        spans: &Spans,
        builder: &mut Builder,
    ) -> Option<usize> {
        let amounts = |field: Field| self.amounts[field as usize].get(rows.clone());
        let prices = [amounts(Field::Open)?, amounts(Field::High)?, amounts(Field::Low)?, amounts(Field::Close)?];
        let volumes = if has_volumes { Some(amounts(Field::Volume)?) } else { None };
        let grid = builder.start_columns(Stamp { wall: self.walls[rows.start - 1], written: self.written }, spans)?;
        grid.extend(&self.walls[rows], prices, volumes, builder.rows.columns.as_mut()?);
        Some(builder.end_columns(grid))
    }

    #[inline(never)]
    fn read_quotes(&self, rows: &mut Range<usize>, builder: &mut Builder) -> Result<(), TapeError> {
        use Field::{Ask, AskSize, Bid, BidSize, Size};
        if !self.is_same(Size) || self.text(Size, rows.start) != Some(&[]) {
            return Ok(());
        }
        self.read_each(
            [Bid, Ask, BidSize, AskSize],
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
        rows: &mut Range<usize>,
        builder: &mut Builder,
        build: impl Fn(&mut Builder, Stamp, SymbolId, [i64; N]) -> Result<(), Fault>,
    ) -> Result<(), TapeError> {
        let columns = fields.map(|field| self.amounts[field as usize].get(rows.clone()).unwrap_or_default());
        let count = columns.iter().map(|column| column.len()).min().unwrap_or(0);
        let (has_one_symbol, mut last) = (self.is_same(Field::Symbol), None);
        for (index, &wall) in self.walls[rows.clone()][..count].iter().enumerate() {
            let mut amounts = [0; N];
            amounts.iter_mut().zip(&columns).for_each(|(amount, column)| *amount = column[index]);
            // None is negative, or near the limit of a price.
            let are_usual = amounts.iter().fold(0, |bits, amount| bits | amount) >> Price::LIMIT.ilog2() == 0;
            if !are_usual || wall == NO_WALL {
                break;
            }
            if !has_one_symbol || last.is_none() {
                last = self.text(Field::Symbol, rows.start).and_then(|symbol| builder.names.id(symbol).ok());
            }
            let Some(symbol) = last else { break };
            (rows.start, builder.place.line) = (rows.start + 1, builder.place.line + 1);
            if let Err(fault) = build(builder, Stamp { wall, written: self.written }, symbol, amounts) {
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

    #[inline(always)]
    fn stamp(&self, row: usize) -> Option<Stamp> {
        match (self.walls[row], self.columns[Field::Time as usize]?) {
            (NO_WALL, column) => rarely(|| numbers::stamp(column.value(row), column.meaning, &mut LastDate::default())),
            (wall, _) => Some(Stamp { wall, written: self.written }),
        }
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
