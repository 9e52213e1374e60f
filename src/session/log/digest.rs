//! The SHA-256 of a Session's market events, in a form that no file format or order of files changes.
//!
//! Hashing would be the largest cost of a tick, so events are packed first, a block of rows at a time. Each field of a
//! block is written as its least value, and then each row's distance from that, without the zeros that they all end in
//! and in as few bytes as they all fit.

use sha2::{Digest, Sha256};

use crate::market::{Event, EventKind, Price, Quantity, Quote, SymbolId, rarely};
use crate::series::{Market, Stored, TickBatch, with_vectors};

const ROWS: usize = 256;
/// The symbol with the kind, the step in time, a bar's length, four prices and two sizes.
const FIELDS: usize = 9;
/// Stands for a size that is too large for a field, and is among the block's other bytes.
const WIDE: i64 = i64::MIN;

#[derive(Clone, Copy)]
enum Kind {
    Bar,
    DailyBar,
    Quote,
    Trade,
    Regime,
    Clock,
    Input,
}

#[derive(Clone)]
pub struct EventDigest {
    hash: Sha256,
    /// The block so far, by field and row.
    columns: Box<[[i64; ROWS]; FIELDS]>,
    rows: usize,
    /// What fits no field: the Session's first time, each new symbol's name with a zero after it, and wide sizes.
    bytes: Vec<u8>,
    time: i64,
    /// Each symbol's number in this Session, from 1 in order of first use.
    numbers: Vec<u32>,
    count: u32,
}

impl Default for EventDigest {
    fn default() -> Self {
        let (hash, columns, bytes) = (Sha256::new(), Box::new([[0; ROWS]; FIELDS]), Vec::with_capacity(16 * ROWS));
        Self { hash, columns, rows: 0, bytes, time: 0, numbers: Vec::new(), count: 0 }
    }
}

impl EventDigest {
    pub fn add_all(&mut self, events: &[Event], market: &Market) {
        events.iter().for_each(|event| self.add(event, market));
    }

    #[inline(always)]
    fn add(&mut self, event: &Event, market: &Market) {
        if matches!(event.kind, EventKind::Action(_) | EventKind::Input(None)) {
            return;
        }
        let number = self.number(event.symbol, event.time.0, market);
        let (kind, fields) = match event.kind {
            // Its prices lie near its low, however far that is from another symbol's.
            EventKind::Bar(bar) => {
                let (length, volume) = ((event.time - bar.start).0, self.narrowed(Quantity(bar.volume.0)));
                let [open, high, close] = [bar.open, bar.high, bar.close].map(|price| (price - bar.low).0);
                let kind = if bar.is_daily() { Kind::DailyBar } else { Kind::Bar };
                (kind, [length, bar.low.0, open, high, close, volume, 0])
            }
            EventKind::Quote(Quote { bid, ask, bid_size, ask_size }) => {
                (Kind::Quote, [0, bid.0, (ask - bid).0, 0, 0, self.narrowed(bid_size), self.narrowed(ask_size)])
            }
            EventKind::Trade(trade) => (Kind::Trade, [0, trade.price.0, 0, 0, 0, self.narrowed(trade.size), 0]),
            EventKind::Regime(tag) => (Kind::Regime, [0, 0, 0, 0, 0, 0, self.number(tag, event.time.0, market)]),
            EventKind::Input(Some(value)) => (Kind::Input, [0, 0, 0, 0, 0, (value.0 >> 64) as i64, value.0 as i64]),
            _ => (Kind::Clock, [0; _]),
        };
        let (row, step) =
            (self.rows % ROWS, event.time.0.wrapping_sub(std::mem::replace(&mut self.time, event.time.0)));
        let [tags, steps, others @ ..] = &mut *self.columns;
        (tags[row], steps[row]) = (number << 3 | kind as i64, step);
        others.iter_mut().zip(fields).for_each(|(column, field)| column[row] = field);
        self.count_rows(1);
    }

    /// The same as adding each event.
    pub fn add_batch(&mut self, mut ticks: TickBatch, market: &Market) {
        while let Some(&first) = ticks.times().first() {
            let part = ticks.take(ROWS - self.rows);
            match part.stored() {
                Stored::Events(events) => self.add_all(events, market),
                Stored::Bars { length, opens, volumes } => {
                    let tag = self.number(part.symbol, first.0, market) << 3 | Kind::Bar as i64;
                    with_vectors(
                        #[inline(always)]
                        || self.set_bars(part, (tag, length.0), opens, volumes),
                    );
                    self.count_rows(part.len());
                }
            }
            ticks = ticks.skip(part.len());
        }
    }

    #[inline(always)]
    fn set_bars(&mut self, ticks: TickBatch, (tag, length): (i64, i64), opens: &[Price], volumes: &[i64]) {
        let columns = self.columns.each_mut().map(|column| &mut column[self.rows..][..ticks.len()]);
        let [tags, steps, lengths, to_lows, to_opens, to_highs, to_closes, sizes, other_sizes] = columns;
        let (times, lows) = (ticks.times(), ticks.worst_prices(true));
        tags.fill(tag);
        lengths.fill(length);
        steps[0] = times[0].0 - std::mem::replace(&mut self.time, times[times.len() - 1].0);
        for ((step, time), before) in steps[1..].iter_mut().zip(&times[1..]).zip(times) {
            *step = time.0 - before.0;
        }
        to_lows.iter_mut().zip(lows).for_each(|(to, low)| *to = low.0);
        for (to, prices) in [(to_opens, opens), (to_highs, ticks.worst_prices(false)), (to_closes, ticks.spots())] {
            to.iter_mut().zip(prices).zip(lows).for_each(|((to, price), low)| *to = price.0 - low.0);
        }
        sizes.copy_from_slice(volumes);
        other_sizes.fill(0);
    }

    pub fn finish(mut self) -> String {
        if self.rows > 0 {
            self.hash_block();
        }
        super::hex(self.hash)
    }

    #[inline(always)]
    fn number(&mut self, symbol: SymbolId, time: i64, market: &Market) -> i64 {
        if let Some(&known @ 1..) = self.numbers.get(symbol.index()) {
            return known.into();
        }
        if self.count == 0 {
            self.time = time;
            self.bytes.extend(time.to_le_bytes());
        }
        if self.numbers.len() <= symbol.index() {
            rarely(|| self.numbers.resize(market.symbols().len(), 0));
        }
        match market.symbols().short_name(symbol) {
            Some((padded, length)) => {
                self.bytes.extend_from_slice(&padded);
                self.bytes.truncate(self.bytes.len() - padded.len() + length + 1);
            }
            None => rarely(|| self.bytes.extend(market.name(symbol).as_str().bytes().chain([0]))),
        }
        self.count += 1;
        self.numbers[symbol.index()] = self.count;
        self.count.into()
    }

    #[inline(always)]
    fn narrowed(&mut self, Quantity(billionths): Quantity) -> i64 {
        i64::try_from(billionths).unwrap_or_else(|_| {
            rarely(|| self.bytes.extend(billionths.to_le_bytes()));
            WIDE
        })
    }

    #[inline(always)]
    fn count_rows(&mut self, more: usize) {
        self.rows += more;
        if self.rows == ROWS {
            self.hash_block();
        }
    }

    #[inline(never)]
    fn hash_block(&mut self) {
        let (rows, bytes) = (std::mem::take(&mut self.rows), &mut self.bytes);
        self.hash.update([rows as u32, bytes.len() as u32].map(u32::to_le_bytes).as_flattened());
        with_vectors(
            #[inline(always)]
            || {
                for column in &*self.columns {
                    pack(&column[..rows], bytes);
                }
            },
        );
        self.hash.update(bytes.drain(..));
    }
}

/// Writes the least value, a byte for the zeros and the width, and the distances.
#[inline(always)]
fn pack(values: &[i64], bytes: &mut Vec<u8>) {
    // Many fields never change, which is quicker to see than the least and the most.
    let first = values[0];
    let is_same = values.last() == Some(&first) && values.iter().fold(0, |bits, value| bits | (value ^ first)) == 0;
    let others = if is_same { &[] } else { values };
    let (least, most) = others.iter().fold((first, first), |(least, most), it| (least.min(*it), most.max(*it)));
    bytes.extend(least.to_le_bytes());
    let (start, range) = (bytes.len(), most.abs_diff(least));
    if range == 0 {
        return bytes.push(0);
    }
    for zeros in (0..10).rev() {
        let shortened = without_zeros(range, zeros);
        if shortened > range {
            continue;
        }
        let width = (shortened.ilog2() as usize / 8 + 1).next_power_of_two();
        bytes.resize(start + 1 + width * values.len(), 0);
        bytes[start] = (zeros << 4) as u8 | width as u8;
        let to = &mut bytes[start + 1..];
        let fits = match width {
            1 => narrow::<1>(values, least, zeros, to),
            2 => narrow::<2>(values, least, zeros, to),
            4 => narrow::<4>(values, least, zeros, to),
            _ => narrow::<8>(values, least, zeros, to),
        };
        if fits {
            return;
        }
    }
}

/// Gives whether nothing was lost.
#[inline(always)]
fn narrow<const WIDTH: usize>(values: &[i64], least: i64, zeros: u32, to: &mut [u8]) -> bool {
    let mut bits = 0;
    for (to, value) in to.as_chunks_mut::<WIDTH>().0.iter_mut().zip(values) {
        let distance = without_zeros(value.wrapping_sub(least).cast_unsigned(), zeros);
        to.copy_from_slice(&distance.to_le_bytes()[..WIDTH]);
        bits |= distance;
    }
    bits.unbounded_shr(8 * WIDTH as u32) == 0
}

/// Divides a multiple of 10^zeros by that, and loses nothing of any other number, since multiplying by an odd
/// number and rotating can both be undone.
#[inline(always)]
fn without_zeros(number: u64, zeros: u32) -> u64 {
    const INVERSES_OF_FIVES: [u64; 10] = {
        let (mut powers, mut index) = ([1u64; 10], 1);
        while index < powers.len() {
            (powers[index], index) = (powers[index - 1].wrapping_mul(0xcccc_cccc_cccc_cccd), index + 1);
        }
        powers
    };
    number.wrapping_mul(INVERSES_OF_FIVES[zeros as usize]).rotate_right(zeros)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn unpack(bytes: &[u8], count: usize) -> Vec<i64> {
        let (least, zeros, width) = (i64::from_le_bytes(*bytes.first_chunk().unwrap()), bytes[8] >> 4, bytes[8] & 15);
        assert_eq!(bytes.len(), 9 + count * usize::from(width));
        let value = |row: usize| {
            let bytes = &bytes[9 + row * usize::from(width)..][..width.into()];
            let distance = bytes.iter().rfold(0u64, |later, byte| later << 8 | u64::from(*byte));
            least.wrapping_add_unsigned(distance.rotate_left(zeros.into()).wrapping_mul(5u64.pow(zeros.into())))
        };
        (0..count).map(value).collect()
    }

    #[test]
    fn cents_take_a_byte_each() {
        let mut bytes = Vec::new();
        pack(&["99.5", "101.99", "100.01"].map(|text| text.parse::<Price>().unwrap().0), &mut bytes);
        assert_eq!(bytes[8..], [0x71, 0, 249, 51]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn packing_loses_nothing(
            digits in prop::collection::vec((any::<i64>(), 0..10u32), 1..6),
            (shift, zeros) in (0..64u32, 0..10u32),
        ) {
            let value = |&(digits, own): &(i64, u32)| digits.unbounded_shr(shift).wrapping_mul(10i64.pow(own.max(zeros)));
            let (values, mut bytes) = (digits.iter().map(value).collect::<Vec<i64>>(), Vec::new());
            pack(&values, &mut bytes);
            prop_assert_eq!(unpack(&bytes, values.len()), values);
        }
    }
}
