//! The SHA-256 of a Session's market events, in a form that no file format or order of files changes.
//!
//! Hashing would be the largest cost of a tick, so an event is packed first: three bytes for its kind and the
//! lengths of its fields, then the bits in which each field differs from the event before, without leading zeros.
//! A symbol or a length of bars goes in only where it changes.

use sha2::{Digest, Sha256};

use crate::market::{Bar, Event, EventKind, Price, Quantity, Quote, SymbolId, Trade, rarely};
use crate::series::{Market, TickBatch, with_vectors};

const FIELDS: usize = 6;
/// The longest record, with the spare bytes that writing whole words needs.
const ROOM: usize = 64;
const CHUNK: usize = 4096;

#[derive(Clone, Copy)]
enum Kind {
    Bar,
    DailyBar,
    Quote,
    Trade,
    Regime,
    Clock,
    Symbol,
    BarLength,
    /// The name of the next symbol to be numbered, whose events follow. It ends with a zero.
    Name,
    /// A quantity too wide for a field, which then holds -1.
    Wide,
    Input,
}

#[derive(Clone)]
pub struct EventDigest {
    hash: Sha256,
    bytes: Box<[u8; CHUNK + ROOM]>,
    place: Place,
    symbol: Option<SymbolId>,
    bar_length: i64,
    /// Each symbol's number in this Session, from 1 in order of first use.
    numbers: Vec<u32>,
    count: u32,
}

/// What each event changes.
#[derive(Clone, Copy, Default)]
struct Place {
    length: usize,
    time: i64,
    previous: [u64; FIELDS],
}

impl Default for EventDigest {
    fn default() -> Self {
        let (hash, bytes, place) = (Sha256::new(), Box::new([0; CHUNK + ROOM]), Place::default());
        Self { hash, bytes, place, symbol: None, bar_length: 0, numbers: Vec::new(), count: 0 }
    }
}

impl EventDigest {
    pub fn add_all(&mut self, events: &[Event], market: &Market) {
        with_vectors(
            #[inline(always)]
            || {
                for event in events {
                    self.add(event, market);
                }
            },
        );
    }

    #[inline(always)]
    fn add(&mut self, event: &Event, market: &Market) {
        self.turn_to(event.symbol, market);
        match &event.kind {
            EventKind::Bar(bar) => {
                let length = (event.time - bar.start).0;
                if std::mem::replace(&mut self.bar_length, length) != length {
                    self.aside(Kind::BarLength, &length.to_le_bytes());
                }
                let volume = self.narrowed(Quantity(bar.volume.0));
                self.pack(if bar.is_daily() { Kind::DailyBar } else { Kind::Bar }, event, of_bar(bar, volume));
            }
            EventKind::Quote(quote) => {
                let sizes = [quote.bid_size, quote.ask_size].map(|size| self.narrowed(size));
                self.pack(Kind::Quote, event, of_quote(quote, sizes));
            }
            EventKind::Trade(trade) => {
                let size = self.narrowed(trade.size);
                self.pack(Kind::Trade, event, of_trade(trade, size));
            }
            EventKind::Regime(tag) => {
                self.turn_to(*tag, market);
                self.pack(Kind::Regime, event, [self.numbers[event.symbol.index()].into()]);
            }
            EventKind::Input(Some(value)) => self.pack(Kind::Input, event, [value.0 as u64, (value.0 >> 64) as u64]),
            EventKind::Action(_) | EventKind::Input(None) => {}
            EventKind::Clock => self.pack(Kind::Clock, event, []),
        }
    }

    /// The same as adding each event.
    pub fn add_batch(&mut self, ticks: TickBatch, market: &Market) {
        let (mut events, narrow) = (ticks.events(), |size: Quantity| i64::try_from(size.0).ok());
        while let Some(first) = events.split_off_first() {
            self.add_all(std::slice::from_ref(first), market);
            let count = match first.kind {
                EventKind::Bar(_) => self.pack_while(Kind::Bar, events, |kind| {
                    let EventKind::Bar(bar) = kind else { return None };
                    Some(of_bar(bar, narrow(Quantity(bar.volume.0))?))
                }),
                EventKind::Quote(_) => self.pack_while(Kind::Quote, events, |kind| {
                    let EventKind::Quote(quote) = kind else { return None };
                    Some(of_quote(quote, [narrow(quote.bid_size)?, narrow(quote.ask_size)?]))
                }),
                _ => self.pack_while(Kind::Trade, events, |kind| {
                    let EventKind::Trade(trade) = kind else { return None };
                    Some(of_trade(trade, narrow(trade.size)?))
                }),
            };
            events = &events[count..];
        }
    }

    pub fn finish(mut self) -> String {
        self.flush();
        super::hex(self.hash)
    }

    #[inline(always)]
    fn pack<const N: usize>(&mut self, kind: Kind, event: &Event, fields: [u64; N]) {
        if self.place.length >= CHUNK {
            self.flush();
        }
        self.place.pack(&mut self.bytes, kind, event.time.0, fields);
    }

    /// Packs events while there is room and they have fields. Gives how many.
    #[inline(always)]
    fn pack_while<const N: usize>(
        &mut self,
        kind: Kind,
        events: &[Event],
        fields_of: impl Fn(&EventKind) -> Option<[u64; N]>,
    ) -> usize {
        with_vectors(
            #[inline(always)]
            || {
                let (mut place, mut count) = (self.place, 0);
                while let Some(event) = events.get(count).filter(|_| place.length < CHUNK)
                    && let Some(fields) = fields_of(&event.kind)
                {
                    place.pack(&mut self.bytes, kind, event.time.0, fields);
                    count += 1;
                }
                self.place = place;
                count
            },
        )
    }

    #[inline(always)]
    fn turn_to(&mut self, symbol: SymbolId, market: &Market) {
        if self.symbol.replace(symbol) == Some(symbol) {
            return;
        }
        if self.numbers.len() <= symbol.index() {
            rarely(|| self.numbers.resize(market.symbols().len(), 0));
        }
        match &mut self.numbers[symbol.index()] {
            &mut number if number > 0 => self.aside(Kind::Symbol, &number.to_le_bytes()),
            number => {
                self.count += 1;
                *number = self.count;
                match market.symbols().short_name(symbol) {
                    Some((padded, length)) => {
                        self.aside(Kind::Name, &padded);
                        self.place.length -= padded.len() - length - 1;
                    }
                    None => rarely(|| {
                        self.aside(Kind::Name, &[]);
                        self.flush();
                        self.hash.update([market.name(symbol).as_str().as_bytes(), &[0]].concat());
                    }),
                }
            }
        }
    }

    #[inline]
    fn narrowed(&mut self, Quantity(billionths): Quantity) -> i64 {
        i64::try_from(billionths).unwrap_or_else(|_| {
            self.aside(Kind::Wide, &billionths.to_le_bytes());
            -1
        })
    }

    #[inline]
    fn aside<const N: usize>(&mut self, kind: Kind, bytes: &[u8; N]) {
        if self.place.length >= CHUNK {
            self.flush();
        }
        self.bytes[self.place.length] = kind as u8;
        self.bytes[self.place.length + 1..][..N].copy_from_slice(bytes);
        self.place.length += 1 + N;
    }

    #[inline(never)]
    fn flush(&mut self) {
        self.hash.update(&self.bytes[..std::mem::take(&mut self.place.length)]);
    }
}

impl Place {
    /// The time's step is the first field.
    #[inline(always)]
    fn pack<const N: usize>(&mut self, bytes: &mut [u8; CHUNK + ROOM], kind: Kind, time: i64, fields: [u64; N]) {
        let step = time.wrapping_sub(std::mem::replace(&mut self.time, time)) as u64;
        let (record, mut head, mut end) = (&mut bytes[self.length..][..ROOM], kind as u32, 3);
        for (place, previous) in self.previous[..=N].iter_mut().enumerate() {
            let field = if place == 0 { step } else { fields[place - 1] };
            let change = field ^ std::mem::replace(previous, field);
            let last_byte = (change | 1).ilog2() / 8;
            record[end..end + 8].copy_from_slice(&change.to_le_bytes());
            (head, end) = (head | last_byte << (4 + 3 * place), end + 1 + last_byte as usize);
        }
        record[..3].copy_from_slice(&head.to_le_bytes()[..3]);
        self.length += end;
    }
}

/// Its prices lie near its low, however far that is from another symbol's.
#[inline(always)]
fn of_bar(bar: &Bar, volume: i64) -> [u64; 5] {
    let above_low = |price: Price| of_price(price - bar.low);
    [of_price(bar.low), above_low(bar.open), above_low(bar.high), above_low(bar.close), of_size(volume)]
}

#[inline(always)]
fn of_quote(quote: &Quote, [bid_size, ask_size]: [i64; 2]) -> [u64; 4] {
    [of_price(quote.bid), of_price(quote.ask), of_size(bid_size), of_size(ask_size)]
}

#[inline(always)]
fn of_trade(trade: &Trade, size: i64) -> [u64; 2] {
    [of_price(trade.price), of_size(size)]
}

/// Most prices have at most four places.
#[inline(always)]
fn of_price(price: Price) -> u64 {
    without_zeros::<5>(price.0)
}

/// Most sizes are whole.
#[inline(always)]
fn of_size(billionths: i64) -> u64 {
    without_zeros::<9>(billionths)
}

/// Divides a multiple of 10^ZEROS by that, and loses nothing of any other number, since multiplying by an odd
/// number and rotating can both be undone.
#[inline(always)]
fn without_zeros<const ZEROS: u32>(number: i64) -> u64 {
    const INVERSE_OF_FIVE: u64 = 0xcccc_cccc_cccc_cccd;
    (number as u64).wrapping_mul(const { INVERSE_OF_FIVE.wrapping_pow(ZEROS) }).rotate_right(ZEROS)
}
