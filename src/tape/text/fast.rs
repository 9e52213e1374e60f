//! Rows as programs write them, read in one pass over their bytes.
//!
//! This path refuses nothing. It stops before any row that it is not sure of, and the general path reads that one.

use super::DecimalMark;
use super::header::Header;
use super::lines::Lines;
use crate::market::{BILLION, Price, Quantity, Quote, Trade};
use crate::tape::builder::Builder;
use crate::tape::columns::Field;
use crate::tape::record::Kind;
use crate::tape::stamp::{Stamp, Written, midnight, since_midnight};

/// The billionths in a unit of the last place of so many decimals.
const PLACE_VALUES: [u64; 10] = [1_000_000_000, 100_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];

pub struct FastPath {
    kind: Kind,
    columns: Vec<Column>,
    delimiter: u8,
    point: u8,
    /// The last date's text and its midnight.
    date: ([u8; 10], i64),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Column {
    Time,
    Symbol,
    /// With its place among the row's prices or sizes.
    Price(u8),
    Size(u8),
    Ignored,
}

impl FastPath {
    pub fn new(header: &Header, mark: DecimalMark) -> Option<Self> {
        let kind = header.kind().filter(|kind| *kind != Kind::QuoteAndTrade)?;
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
            (Kind::Trade, Some(Field::Volume)) if !header.has(Field::Size) => Some(Column::Size(0)),
            (_, Some(Field::Interval | Field::Dividend | Field::Split)) => None,
            _ => Some(Column::Ignored),
        };
        let columns: Vec<_> = header.fields.iter().map(column).collect::<Option<_>>()?;
        let (delimiter, point) = (header.delimiter, mark.byte());
        let suits = delimiter != point && columns.iter().filter(|column| **column == Column::Time).count() == 1;
        suits.then_some(Self { kind, columns, delimiter, point, date: (*b"1970-01-01", 0) })
    }

    /// Reads ready lines until the builder is full or one needs the general path.
    pub fn read(&mut self, lines: &mut Lines, builder: &mut Builder) {
        let text = lines.ready();
        let (mut at, mut count) = (0, 0);
        while !builder.is_full() && text.get(at).is_some_and(|first| *first != b'#') {
            builder.place.line = lines.number + count + 1;
            let Some(next) = self.row(text, at, builder) else { break };
            (at, count) = (next, count + 1);
        }
        lines.skip(count, at);
    }

    /// Builds the row that starts at `at`, and returns where the next one does.
    #[inline(always)]
    fn row(&mut self, text: &[u8], mut at: usize, builder: &mut Builder) -> Option<usize> {
        let mut stamp = Stamp { wall: 0, written: Written::DateAlone };
        let mut symbol: &[u8] = &[];
        let (mut prices, mut sizes) = ([Price::ZERO; 4], [Quantity::ZERO; 2]);
        let mut ending = self.delimiter;
        for column in &self.columns {
            if ending != self.delimiter {
                return None;
            }
            match *column {
                Column::Price(place) => {
                    let (whole, billionths) = amount(text, &mut at, self.point, self.kind == Kind::Quote)?;
                    let price = (whole < BILLION as u64).then(|| whole * BILLION as u64 + billionths)?;
                    prices[usize::from(place & 3)] = Price(price as i64);
                }
                Column::Size(place) => {
                    let (whole, billionths) = amount(text, &mut at, self.point, true)?;
                    let size = u128::from(whole) * BILLION as u128 + u128::from(billionths);
                    sizes[usize::from(place & 1)] = Quantity(size as i128);
                }
                Column::Time => stamp = time(text, &mut at, &mut self.date)?,
                Column::Symbol => symbol = word(text, &mut at, self.delimiter)?,
                Column::Ignored => _ = word(text, &mut at, self.delimiter)?,
            }
            ending = *text.get(at)?;
            at += 1;
        }
        match ending {
            b'\n' => {}
            b'\r' => at += usize::from(text.get(at) == Some(&b'\n')),
            _ => return None,
        }
        let symbol = builder.symbol(symbol).ok()?;
        let built = match self.kind {
            Kind::Bar => builder.bar(stamp, symbol, prices, sizes[0], None),
            Kind::Trade => builder.trade(stamp, symbol, Trade { price: prices[0], size: sizes[0] }),
            Kind::Quote | Kind::QuoteAndTrade => {
                let quote = Quote { bid: prices[0], ask: prices[1], bid_size: sizes[0], ask_size: sizes[1] };
                builder.quote(stamp, symbol, quote)
            }
        };
        built.ok().map(|()| at)
    }
}

/// A run of digits: its value, which wraps past 19 of them, and their count.
#[inline(always)]
fn digits(text: &[u8], at: &mut usize) -> (u64, usize) {
    let (start, mut value) = (*at, 0u64);
    while let Some(digit) = text.get(*at).map(|byte| byte.wrapping_sub(b'0')).filter(|digit| *digit < 10) {
        value = value.wrapping_mul(10).wrapping_add(digit.into());
        *at += 1;
    }
    (value, *at - start)
}

/// The whole part and the billionths of an unsigned decimal.
#[inline(always)]
fn amount(text: &[u8], at: &mut usize, point: u8, may_be_empty: bool) -> Option<(u64, u64)> {
    let (whole, count) = digits(text, at);
    if !(1..=17).contains(&count) {
        return (count == 0 && may_be_empty).then_some((0, 0));
    }
    if text.get(*at) != Some(&point) {
        return Some((whole, 0));
    }
    *at += 1;
    match digits(text, at) {
        (fraction, places @ ..=9) => Some((whole, fraction * PLACE_VALUES[places])),
        (fraction, places @ ..=19) => Some((whole, (fraction / 10u64.pow(places as u32 - 10) + 5) / 10)),
        _ => None,
    }
}

/// A cell without quotes or control characters.
#[inline(always)]
fn word<'a>(text: &'a [u8], at: &mut usize, delimiter: u8) -> Option<&'a [u8]> {
    let rest = text.get(*at..)?;
    let length = rest.iter().position(|&byte| byte == delimiter || byte < b' ' || byte == b'"')?;
    *at += length;
    Some(&rest[..length])
}

/// RFC 3339 with or without its zone and its time, or a whole count since 1970.
#[inline(always)]
fn time(text: &[u8], at: &mut usize, last_date: &mut ([u8; 10], i64)) -> Option<Stamp> {
    let (date, rest) = text.get(*at..)?.split_first_chunk::<10>()?;
    if *date != last_date.0 {
        if date[4] != b'-' {
            return epoch(text, at);
        }
        *last_date = (*date, new_date(date)?);
    }
    let Some(&[b'T' | b' ', h0, h1, b':', m0, m1, b':', s0, s1]) = rest.first_chunk() else {
        *at += 10;
        return Some(Stamp { wall: last_date.1, written: Written::DateAlone });
    };
    let mut wall = last_date.1 + since_midnight(pair(h0, h1)?, pair(m0, m1)?, pair(s0, s1)?)?;
    *at += 19;
    if text.get(*at) == Some(&b'.') {
        *at += 1;
        let (fraction, places @ 1..=9) = digits(text, at) else { return None };
        wall += (fraction * PLACE_VALUES[places]) as i64;
    }
    let (written, length) = match *text.get(*at..)? {
        [b'Z', ..] => (Written::Offset(0), 1),
        [sign @ (b'+' | b'-'), h0, h1, b':', m0, m1, ..] => {
            let seconds = (since_midnight(pair(h0, h1)?, pair(m0, m1)?, 0)? / BILLION) as i32;
            (Written::Offset(if sign == b'-' { -seconds } else { seconds }), 6)
        }
        _ => (Written::NoZone, 0),
    };
    *at += length;
    Some(Stamp { wall, written })
}

fn new_date(date: &[u8; 10]) -> Option<i64> {
    let &[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1] = date else { return None };
    midnight(pair(y0, y1)? * 100 + pair(y2, y3)?, pair(m0, m1)?, pair(d0, d1)?)
}

/// Counts of these lengths are never dates written without hyphens.
fn epoch(text: &[u8], at: &mut usize) -> Option<Stamp> {
    let (count, 10 | 13 | 16 | 19) = digits(text, at) else { return None };
    Stamp::from_epoch(i128::from(count) * i128::from(BILLION))
}

#[inline(always)]
fn pair(tens: u8, ones: u8) -> Option<i64> {
    let (tens, ones) = (tens.wrapping_sub(b'0'), ones.wrapping_sub(b'0'));
    (tens < 10 && ones < 10).then(|| i64::from(tens) * 10 + i64::from(ones))
}
