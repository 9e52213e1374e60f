//! The SHA-256 of a Session's market events, in a form that no file format or order of files changes.
//!
//! Hashing is the largest cost of a tick, so an event is packed first: a byte for its kind, four for
//! the length of each field, then each field's change since the event before, without leading zeros.

use sha2::{Digest, Sha256};

use crate::market::{Event, EventKind, Quantity, SymbolId};
use crate::series::Market;

const FIELDS: usize = 8;
const CHUNK: usize = 4096;
/// The longest event, and the spare bytes that writing whole words needs.
const ROOM: usize = 5 + 8 * FIELDS + 8;

#[derive(Clone)]
pub struct EventDigest {
    hash: Sha256,
    bytes: Box<[u8; CHUNK + ROOM]>,
    length: usize,
    time: i64,
    previous: [i64; FIELDS],
    /// Each symbol's number in this Session, from 1 in order of first use.
    numbers: Vec<u32>,
    count: u32,
}

impl Default for EventDigest {
    fn default() -> Self {
        let bytes = Box::new([0; CHUNK + ROOM]);
        Self { hash: Sha256::new(), bytes, length: 0, time: 0, previous: [0; FIELDS], numbers: Vec::new(), count: 0 }
    }
}

impl EventDigest {
    #[inline]
    pub fn add(&mut self, event: &Event, market: &Market) {
        let symbol = self.number(event.symbol, market);
        let step = event.time.0.wrapping_sub(std::mem::replace(&mut self.time, event.time.0));
        match &event.kind {
            EventKind::Bar(bar) => {
                let (length, volume) = ((event.time - bar.start).0, self.low_word(bar.volume));
                let fields = [symbol, step, bar.open.0, bar.high.0, bar.low.0, bar.close.0, volume, length];
                self.pack(if bar.daily { b'D' } else { b'B' }, fields);
            }
            EventKind::Quote(quote) => {
                let (bid_size, ask_size) = (self.low_word(quote.bid_size), self.low_word(quote.ask_size));
                self.pack(b'Q', [symbol, step, quote.bid.0, quote.ask.0, bid_size, ask_size]);
            }
            EventKind::Trade(trade) => {
                let size = self.low_word(trade.size);
                self.pack(b'T', [symbol, step, trade.price.0, size]);
            }
            EventKind::Regime(tag) => {
                let tag = self.number(*tag, market);
                self.pack(b'R', [symbol, step, tag]);
            }
            EventKind::Clock => self.pack(b'C', [symbol, step]),
        }
    }

    pub fn finish(mut self) -> String {
        self.flush();
        format!("{:x}", self.hash.finalize())
    }

    #[inline(always)]
    fn pack<const N: usize>(&mut self, kind: u8, fields: [i64; N]) {
        if self.length >= CHUNK {
            self.flush();
        }
        let record = &mut self.bytes[self.length..][..ROOM];
        let (mut lengths, mut end) = (0u32, 5);
        for (field, previous) in fields.into_iter().zip(&mut self.previous) {
            let change = field.wrapping_sub(std::mem::replace(previous, field));
            let zigzag = (change << 1 ^ change >> 63) as u64;
            let length = (71 - zigzag.leading_zeros()) / 8;
            record[end..end + 8].copy_from_slice(&zigzag.to_le_bytes());
            (lengths, end) = (lengths << 4 | length, end + length as usize);
        }
        record[0] = kind;
        record[1..5].copy_from_slice(&lengths.to_le_bytes());
        self.length += end;
    }

    /// A symbol's name goes in ahead of its first event.
    #[inline]
    fn number(&mut self, symbol: SymbolId, market: &Market) -> i64 {
        if self.numbers.get(symbol.index()).is_none_or(|number| *number == 0) {
            self.count += 1;
            self.numbers.resize(self.numbers.len().max(symbol.index() + 1), 0);
            self.numbers[symbol.index()] = self.count;
            self.aside(b'S', market.name(symbol).as_str().as_bytes());
        }
        self.numbers[symbol.index()].into()
    }

    /// A quantity too wide for one field goes in whole ahead of its event, and leaves -1 there.
    #[inline]
    fn low_word(&mut self, Quantity(billionths): Quantity) -> i64 {
        i64::try_from(billionths).unwrap_or_else(|_| {
            self.aside(b'W', &billionths.to_le_bytes());
            -1
        })
    }

    #[cold]
    fn aside(&mut self, kind: u8, bytes: &[u8]) {
        self.flush();
        self.hash.update([kind]);
        self.hash.update((bytes.len() as u32).to_le_bytes());
        self.hash.update(bytes);
    }

    #[inline(never)]
    fn flush(&mut self) {
        self.hash.update(&self.bytes[..std::mem::take(&mut self.length)]);
    }
}
