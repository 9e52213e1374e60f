//! Rows as programs write them, read in one pass over their bytes.
//!
//! This path refuses nothing. It stops before any row that it is not sure of, and the general path reads that one.

use super::four::Four;
use super::lines::Lines;
use super::scan::{self, LastDate, PriceShape};
use crate::market::{Price, Quantity, Quote, SymbolId, Trade, Volume, prefetch};
use crate::series::with_vectors;
use crate::tape::builder::{Builder, Length, Spans};
use crate::tape::grid::Grid;
use crate::tape::stamp::{Stamp, Written};
use crate::tape::table::{ActionReader, DecimalMark, Field, Figures, Kind, Table};

pub struct FastPath {
    kind: Kind,
    columns: Vec<Column>,
    /// The columns are a time, perhaps a symbol, and all the prices and sizes in their usual order.
    usual: bool,
    names_symbols: bool,
    delimiter: u8,
    point: u8,
    date: LastDate,
    four: Option<Four>,
    shapes: [PriceShape; 4],
    figure_shapes: [PriceShape; Field::OF_ACTIONS.len()],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Time,
    Symbol,
    /// With its place among the row's prices or sizes.
    Price(usize),
    Size(usize),
    /// Stands for the four columns of a bar's prices, in their usual order.
    FourPrices,
    /// With its place among the fields of actions.
    Figure(usize),
    Ignored,
}

/// How many prices and sizes a row has.
const fn amounts(kind: Kind) -> (usize, usize) {
    match kind {
        Kind::Bar | Kind::Close => (4, 1),
        Kind::Trade => (1, 1),
        Kind::Quote | Kind::QuoteAndTrade => (2, 2),
        Kind::Actions => (0, 0),
    }
}

impl FastPath {
    pub fn new(table: &Table, delimiter: u8, mark: DecimalMark) -> Option<Self> {
        let kind = table.kind().filter(|kind| !matches!(kind, Kind::QuoteAndTrade | Kind::Close | Kind::Actions))?;
        let column = |field: &Option<Field>| match (kind, *field) {
            (_, Some(Field::Time | Field::Date)) => Some(Column::Time),
            (_, Some(Field::Symbol)) => Some(Column::Symbol),
            (Kind::Bar, Some(Field::Open)) | (Kind::Quote, Some(Field::Bid)) => Some(Column::Price(0)),
            (Kind::Bar, Some(Field::High)) | (Kind::Quote, Some(Field::Ask)) => Some(Column::Price(1)),
            (Kind::Bar, Some(Field::Low)) => Some(Column::Price(2)),
            (Kind::Bar, Some(Field::Close)) => Some(Column::Price(3)),
            (Kind::Bar, Some(Field::Volume)) | (Kind::Quote, Some(Field::BidSize)) => Some(Column::Size(0)),
            (Kind::Quote, Some(Field::AskSize)) => Some(Column::Size(1)),
            (Kind::Trade, Some(Field::Price)) => Some(Column::Price(0)),
            (Kind::Trade, Some(Field::Size)) => Some(Column::Size(0)),
            (Kind::Trade, Some(Field::Volume)) if !table.has(Field::Size) => Some(Column::Size(0)),
            (_, Some(Field::Interval)) => None,
            (_, Some(field)) if Field::OF_CHAINS.contains(&field) => None,
            (_, Some(field)) if let Some(place) = Field::OF_ACTIONS.iter().position(|known| *known == field) => {
                Some(Column::Figure(place))
            }
            _ => Some(Column::Ignored),
        };
        let mut columns: Vec<_> = table.fields.iter().map(column).collect::<Option<_>>()?;
        let (prices, sizes) = amounts(kind);
        let lead = [Column::Time].into_iter().chain(table.has(Field::Symbol).then_some(Column::Symbol));
        let usual = lead.chain((0..prices).map(Column::Price)).chain((0..sizes).map(Column::Size)).eq(columns.clone());
        if let Some(first) = columns.array_windows().position(|four| *four == [0, 1, 2, 3].map(Column::Price)) {
            columns.splice(first..first + 4, [Column::FourPrices]);
        }
        let point = mark.byte();
        let suits = delimiter != point && columns.iter().filter(|column| **column == Column::Time).count() == 1;
        suits.then(|| Self {
            kind,
            columns,
            usual,
            names_symbols: table.has(Field::Symbol),
            delimiter,
            point,
            date: LastDate::default(),
            four: Four::new(delimiter, point),
            shapes: Default::default(),
            figure_shapes: Default::default(),
        })
    }

    /// Reads ready lines until the builder is full or one needs the general path.
    pub fn read(&mut self, lines: &mut Lines, actions: Option<&ActionReader>, builder: &mut Builder) {
        // Each arm is compiled apart, so the usual orders ask nothing about their columns.
        with_vectors(
            #[inline(always)]
            || match (self.usual, self.kind) {
                (true, Kind::Bar) => self.read_as(true, Kind::Bar, lines, None, builder),
                (true, Kind::Quote) => self.read_as(true, Kind::Quote, lines, None, builder),
                (true, Kind::Trade) => self.read_as(true, Kind::Trade, lines, None, builder),
                (_, kind) => self.read_as(false, kind, lines, actions, builder),
            },
        )
    }

    #[inline(always)]
    fn read_as(
        &mut self,
        usual: bool,
        kind: Kind,
        lines: &mut Lines,
        actions: Option<&ActionReader>,
        builder: &mut Builder,
    ) {
        let mut rest = lines.ready();
        // Among many files, this one's text has left the cache since it was read.
        prefetch(&rest[..rest.len().min(2048)]);
        let (mut line, spans, mut last) = (lines.number, builder.spans(Length::default()), None);
        let (mut last_name, mut last_cell) = (&[][..], Cell::NONE);
        // No usual row starts as a comment does.
        while !builder.is_full() && (usual || !rest.starts_with(b"#")) {
            builder.place.line = line + 1;
            let mut row = Row::new(rest, kind, self);
            let mut figures = Figures::default();
            let scanned = if usual {
                self.scan_usual(&mut row, last_cell)
            } else {
                self.scan_any(&mut row, actions.map(|_| &mut figures))
            };
            let is_plain =
                scanned.is_some() && row.end().is_some() && actions.is_none_or(|actions| actions.is_quiet(&figures));
            if is_plain && (last.is_none() || (self.names_symbols && !row.repeats_symbol)) {
                last = builder.names.id(row.symbol).ok();
                (last_name, last_cell) = (row.symbol, Cell::of(row.symbol, self.delimiter));
            }
            let (true, Some(symbol)) = (is_plain, last) else { break };
            if row.build(symbol, &spans, builder).is_none() {
                break;
            }
            if actions.is_some_and(|actions| actions.follow(&figures, builder).is_err()) {
                builder.rows.truncate(builder.rows.events.len() - 1);
                break;
            }
            (rest, line) = (row.rest, line + 1);
            // The first row may be the last of a run.
            if kind == Kind::Bar
                && (line - lines.number) % 64 == 2
                && actions.is_none()
                && let Some(grid) = builder.start_columns(row.stamp, &spans)
            {
                rest = self.read_columns(usual, rest, (last_name, last_cell), grid, builder);
                line = builder.place.line;
            }
        }
        lines.skip(line - lines.number, lines.ready().len() - rest.len());
    }

    /// Reads the plain bars of `symbol` that come next, if there are many. Gives the text that is left.
    #[inline(always)]
    fn read_columns<'a>(
        &mut self,
        usual: bool,
        text: &'a [u8],
        (symbol, cell): (&[u8], Cell),
        mut grid: Grid,
        builder: &mut Builder,
    ) -> &'a [u8] {
        let (mut from_last, mut rest, Some(bars)) = (text, text, &mut builder.rows.columns) else { return text };
        while bars.len() < builder.batch_events && (usual || !rest.starts_with(b"#")) {
            let mut row = Row::new(rest, Kind::Bar, self);
            let scanned = if usual { self.scan_usual(&mut row, cell) } else { self.scan_any(&mut row, None) };
            let is_alike =
                scanned.is_some() && row.end().is_some() && (row.repeats_symbol || row.symbol.iter().eq(symbol));
            let Ok(volume) = i64::try_from(Volume::from(row.has_size.then_some(row.sizes[0])).0) else { break };
            if !(is_alike && grid.push(row.stamp, row.prices, volume, bars)) {
                break;
            }
            (from_last, rest) = (rest, row.rest);
        }
        if builder.end_columns(grid) > 0 { from_last } else { text }
    }

    #[inline(always)]
    fn scan_usual(&mut self, row: &mut Row, last_symbol: Cell) -> Option<()> {
        let (prices, sizes) = amounts(row.kind);
        row.time(&mut self.date)?;
        if self.names_symbols {
            row.next_cell()?;
            match last_symbol.strip(row.rest) {
                Some(rest) => (row.rest, row.repeats_symbol) = (rest, true),
                None => row.symbol = row.word()?,
            }
        }
        row.next_cell()?;
        if prices == 2
            && let Some([bid, ask, bid_size, ask_size]) = row.four(self.four.as_ref())
        {
            (row.prices[0], row.prices[1]) = (Price(bid), Price(ask));
            row.sizes = [Quantity(bid_size.into()), Quantity(ask_size.into())];
            return Some(());
        }
        if prices == 4 {
            row.four_prices(self.four.as_ref(), &mut self.shapes)?;
        } else {
            row.prices[0] = row.price(&mut self.shapes[0])?;
            if prices > 1 {
                row.prices[1] = row.next_cell()?.price(&mut self.shapes[1])?;
            }
        }
        row.sizes[0] = row.next_cell()?.size()?;
        if sizes > 1 {
            row.sizes[1] = row.next_cell()?.size()?;
        }
        Some(())
    }

    #[inline(always)]
    fn scan_any(&mut self, row: &mut Row, mut figures: Option<&mut Figures>) -> Option<()> {
        for (index, column) in self.columns.iter().enumerate() {
            if index > 0 {
                row.next_cell()?;
            }
            match *column {
                Column::Time => row.time(&mut self.date)?,
                Column::Symbol => row.symbol = row.word()?,
                Column::Price(place) => row.prices[place] = row.price(&mut self.shapes[place])?,
                Column::FourPrices => row.four_prices(self.four.as_ref(), &mut self.shapes)?,
                Column::Size(place) => row.sizes[place] = row.size()?,
                Column::Figure(place) if let Some(figures) = &mut figures => {
                    let before = row.rest.len();
                    figures[place] =
                        Some(row.price(&mut self.figure_shapes[place])?).filter(|_| row.rest.len() < before);
                }
                Column::Figure(_) | Column::Ignored => _ = row.word()?,
            }
        }
        Some(())
    }
}

/// A short cell with the delimiter after it, which one comparison knows again.
#[derive(Clone, Copy)]
struct Cell {
    bytes: u64,
    mask: u64,
    length: usize,
}

impl Cell {
    const NONE: Self = Self { bytes: 1, mask: 0, length: 0 };

    #[inline(always)]
    fn of(text: &[u8], delimiter: u8) -> Self {
        let length @ ..8 = text.len() else { return Self::NONE };
        let bytes = text.iter().rfold(delimiter.into(), |later: u64, byte| later << 8 | u64::from(*byte));
        Self { bytes, mask: u64::MAX >> (56 - 8 * length), length }
    }

    /// The text from the delimiter on, if it starts with this cell.
    #[inline(always)]
    fn strip(self, text: &[u8]) -> Option<&[u8]> {
        (u64::from_le_bytes(*text.first_chunk()?) & self.mask == self.bytes).then(|| &text[self.length % 8..])
    }
}

/// The values of a row so far, and the text after them.
struct Row<'a> {
    rest: &'a [u8],
    kind: Kind,
    delimiter: u8,
    point: u8,
    stamp: Stamp,
    symbol: &'a [u8],
    /// Then `symbol` is empty, and that of the row before stands.
    repeats_symbol: bool,
    prices: [Price; 4],
    sizes: [Quantity; 2],
    has_size: bool,
}

impl<'a> Row<'a> {
    #[inline(always)]
    fn new(rest: &'a [u8], kind: Kind, &FastPath { delimiter, point, .. }: &FastPath) -> Self {
        let (stamp, prices, sizes) =
            (Stamp { wall: 0, written: Written::DateAlone }, [Price::ZERO; 4], [Quantity::ZERO; 2]);
        Self { rest, kind, delimiter, point, stamp, symbol: &[], repeats_symbol: false, prices, sizes, has_size: false }
    }

    #[inline(always)]
    fn next_cell(&mut self) -> Option<&mut Self> {
        self.rest = self.rest.strip_prefix(&[self.delimiter])?;
        Some(self)
    }

    #[inline(always)]
    fn end(&mut self) -> Option<()> {
        let ([b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] | [b'\r', rest @ ..]) = self.rest else { return None };
        self.rest = rest;
        Some(())
    }

    #[inline(always)]
    fn time(&mut self, date: &mut LastDate) -> Option<()> {
        let (stamp, length) = scan::time(self.rest, date)?;
        (self.stamp, self.rest) = (stamp, self.rest.get(length..)?);
        Some(())
    }

    /// An empty price is zero, which is a quote's missing side and which no bar or trade is built with.
    #[inline(always)]
    fn price(&mut self, shape: &mut PriceShape) -> Option<Price> {
        let (price, length) = shape.read(self.rest, self.point)?;
        self.rest = self.rest.get(length..)?;
        Some(price)
    }

    #[inline(always)]
    fn four_prices(&mut self, four: Option<&Four>, shapes: &mut [PriceShape; 4]) -> Option<()> {
        self.prices = match self.four(four) {
            Some([open, high, low, close]) => [Price(open), Price(high), Price(low), Price(close)],
            None => [
                self.price(&mut shapes[0])?,
                self.next_cell()?.price(&mut shapes[1])?,
                self.next_cell()?.price(&mut shapes[2])?,
                self.next_cell()?.price(&mut shapes[3])?,
            ],
        };
        Some(())
    }

    /// Takes nothing unless all four cells are short amounts.
    #[inline(always)]
    fn four(&mut self, four: Option<&Four>) -> Option<[i64; 4]> {
        let (amounts, length) = four?.read(self.rest)?;
        self.rest = self.rest.get(length..)?;
        Some(amounts)
    }

    #[inline(always)]
    fn size(&mut self) -> Option<Quantity> {
        let (size, length) = scan::size(self.rest, self.point)?;
        (self.rest, self.has_size) = (self.rest.get(length..)?, length > 0);
        Some(size)
    }

    /// A cell without quotation marks or control characters.
    #[inline(always)]
    fn word(&mut self) -> Option<&'a [u8]> {
        let length = self.rest.iter().position(|&byte| byte == self.delimiter || byte < b' ' || byte == b'"')?;
        self.rest.split_off(..length)
    }

    #[inline(always)]
    fn build(&self, symbol: SymbolId, spans: &Spans, builder: &mut Builder) -> Option<()> {
        let Self { stamp, prices, sizes, .. } = *self;
        let built = match self.kind {
            Kind::Bar | Kind::Close => {
                builder.usual_bar(stamp, symbol, prices, self.has_size.then_some(sizes[0]).into(), spans)
            }
            Kind::Actions => return None,
            Kind::Trade => builder.trade(stamp, symbol, Trade { price: prices[0], size: sizes[0] }),
            Kind::Quote | Kind::QuoteAndTrade => {
                let quote = Quote { bid: prices[0], ask: prices[1], bid_size: sizes[0], ask_size: sizes[1] };
                builder.quote(stamp, symbol, quote)
            }
        };
        built.ok()
    }
}
