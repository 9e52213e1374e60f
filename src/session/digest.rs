//! The SHA-256 of a Session's market events, in a form that no file format or order of files changes.
//!
//! An event is a byte for its kind, its symbol's number in order of first use (followed by the name
//! at that use), and its fields as little-endian integers.

use sha2::{Digest, Sha256};

use crate::market::{Event, EventKind, Quantity, SymbolId};
use crate::series::Market;

#[derive(Default)]
pub struct EventDigest {
    hash: Sha256,
    bytes: Vec<u8>,
    /// Each symbol's number in this Session, from 1.
    numbers: Vec<u32>,
    count: u32,
}

impl EventDigest {
    const CHUNK: usize = 8192;

    #[inline]
    pub fn add(&mut self, event: &Event, market: &Market) {
        self.bytes.push(match &event.kind {
            EventKind::Bar(bar) if bar.daily => b'D',
            EventKind::Bar(_) => b'B',
            EventKind::Quote(_) => b'Q',
            EventKind::Trade(_) => b'T',
            EventKind::Regime(_) => b'R',
            EventKind::Clock => b'C',
        });
        self.symbol(event.symbol, market);
        let time = event.time.0;
        match &event.kind {
            EventKind::Bar(bar) => {
                self.words([time, bar.start.0, bar.open.0, bar.high.0, bar.low.0, bar.close.0]);
                self.quantity(bar.volume);
            }
            EventKind::Quote(quote) => {
                self.words([time, quote.bid.0, quote.ask.0]);
                self.quantity(quote.bid_size);
                self.quantity(quote.ask_size);
            }
            EventKind::Trade(trade) => {
                self.words([time, trade.price.0]);
                self.quantity(trade.size);
            }
            EventKind::Regime(tag) => {
                self.words([time]);
                self.symbol(*tag, market);
            }
            EventKind::Clock => self.words([time]),
        }
        if self.bytes.len() >= Self::CHUNK {
            self.hash.update(&self.bytes);
            self.bytes.clear();
        }
    }

    pub fn finish(self) -> String {
        format!("{:x}", self.hash.chain_update(self.bytes).finalize())
    }

    #[inline]
    fn symbol(&mut self, symbol: SymbolId, market: &Market) {
        match self.numbers.get(symbol.index()) {
            Some(&number) if number > 0 => self.bytes.extend_from_slice(&number.to_le_bytes()),
            _ => self.introduce(symbol, market.name(symbol).as_str()),
        }
    }

    #[cold]
    fn introduce(&mut self, symbol: SymbolId, name: &str) {
        self.count += 1;
        self.numbers.resize(self.numbers.len().max(symbol.index() + 1), 0);
        self.numbers[symbol.index()] = self.count;
        self.bytes.extend_from_slice(&self.count.to_le_bytes());
        self.words([name.len() as i64]);
        self.bytes.extend_from_slice(name.as_bytes());
    }

    #[inline]
    fn words<const N: usize>(&mut self, words: [i64; N]) {
        self.bytes.extend_from_slice(words.map(i64::to_le_bytes).as_flattened());
    }

    /// One word; or, if it needs more, -1 and two words.
    #[inline]
    fn quantity(&mut self, Quantity(billionths): Quantity) {
        match i64::try_from(billionths) {
            Ok(narrow) if narrow >= 0 => self.words([narrow]),
            _ => self.words([-1, billionths as i64, (billionths >> 64) as i64]),
        }
    }
}
