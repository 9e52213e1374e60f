//! Writes a record as a line of JSON. The frequent ones are written by hand, to the same bytes as serde's and
//! several times as fast, since they would otherwise be half of what a trade costs.

use super::{Fill, OrderPrice, PlanInstance, Reason, Record, Wake};
use crate::market::{BILLION, DecimalText, Duration, Side, Timestamp};

/// More than any line that is written by hand.
const LONGEST_LINE: usize = 512;
const LONGEST_NAME: usize = 40;
const ROOM: usize = LONGEST_LINE + DecimalText::ROOM;

pub struct LineWriter {
    /// The lines, and after them room for more.
    bytes: Vec<u8>,
    length: usize,
    /// The start of the last day written, and its text up to the `T`.
    day: (i64, [u8; 12]),
}

/// A line in the making, in room so ample that no piece needs a test of its own.
struct Line<'a> {
    room: &'a mut [u8; ROOM],
    length: usize,
}

impl Default for LineWriter {
    fn default() -> Self {
        Self { bytes: Vec::with_capacity(8 * ROOM), length: 0, day: (0, *b"\"1970-01-01T") }
    }
}

impl LineWriter {
    pub fn write(&mut self, record: &Record) {
        if self.bytes.len() < self.length + ROOM {
            self.bytes.resize(self.length + 2 * ROOM, 0);
        }
        match self.by_hand(record) {
            Some(length) => self.length += length,
            None => self.by_serde(record),
        }
    }

    pub fn length(&self) -> usize {
        self.length
    }

    /// The lines written since the last call.
    pub fn take(&mut self) -> &[u8] {
        &self.bytes[..std::mem::take(&mut self.length)]
    }

    #[inline(never)]
    fn by_serde(&mut self, record: &Record) {
        self.bytes.truncate(self.length);
        serde_json::to_writer(&mut self.bytes, record).expect("records hold only text and numbers");
        self.bytes.push(b'\n');
        self.length = self.bytes.len();
    }

    /// Gives the line's length, or nothing for a record that is rare, long or in need of escapes.
    #[inline(always)]
    fn by_hand(&mut self, record: &Record) -> Option<usize> {
        let (mut line, day) = (Line { room: self.bytes[self.length..].first_chunk_mut()?, length: 0 }, &mut self.day);
        match record {
            Record::Order { time, id, plan, reason, side, legs: [(symbol, qty)], price, standing } => {
                line.raw(r#"{"type":"order","time":"#).time(*time, day).raw(r#","id":"#).count(*id);
                line.raw(r#","plan":""#).instance(plan)?.raw(r#"","reason":""#).reason(*reason).raw(r#"","side":""#);
                line.side(*side).raw(r#"","legs":[[""#).name(symbol.as_str())?.raw(r#"",""#).decimal(qty.0).raw("\"]]");
                if let Some(price) = price {
                    line.price(*price)?;
                }
                if *standing {
                    line.raw(r#","standing":true"#);
                }
            }
            Record::Amend { time, id, price } => {
                line.raw(r#"{"type":"amend","time":"#).time(*time, day).raw(r#","id":"#).count(*id).price(*price)?;
            }
            Record::Cancel { time, id, why } => {
                line.raw(r#"{"type":"cancel","time":"#).time(*time, day).raw(r#","id":"#).count(*id);
                line.raw(r#","why":""#).name(why)?.raw("\"");
            }
            Record::Fill(Fill { time, plan, symbol, side, qty, price, fee, reason, order }) => {
                line.raw(r#"{"type":"fill","time":"#).time(*time, day).raw(r#","plan":""#).name(plan)?;
                line.raw(r#"","symbol":""#).name(symbol.as_str())?.raw(r#"","side":""#).side(*side);
                line.raw(r#"","qty":""#).decimal(qty.0).raw(r#"","price":""#).decimal(price.billionths());
                line.raw(r#"","fee":""#).decimal(fee.0).raw(r#"","reason":""#).reason(*reason);
                line.raw(r#"","order":"#).count(*order);
            }
            Record::Trade { time, plan, pnl, best, worst } => {
                line.raw(r#"{"type":"trade","time":"#).time(*time, day).raw(r#","plan":""#).name(plan)?;
                line.raw(r#"","pnl":""#).decimal(pnl.0).raw(r#"","best":""#).decimal(best.0);
                line.raw(r#"","worst":""#).decimal(worst.0).raw("\"");
            }
            Record::Wake(Wake { time, names }) if names.len() == 1 => {
                line.raw(r#"{"type":"wake","time":"#)
                    .time(*time, day)
                    .raw(r#","names":[""#)
                    .name(&names[0])?
                    .raw("\"]");
            }
            _ => return None,
        }
        Some(line.raw("}\n").length)
    }
}

impl Line<'_> {
    #[inline(always)]
    fn rest(&mut self) -> &mut [u8] {
        &mut self.room[self.length % LONGEST_LINE..][..DecimalText::ROOM]
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.rest()[..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
        self
    }

    #[inline(always)]
    fn raw(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    #[inline(always)]
    fn name(&mut self, name: &str) -> Option<&mut Self> {
        for (place, byte) in self.rest()[..LONGEST_NAME].get_mut(..name.len())?.iter_mut().zip(name.bytes()) {
            *place = Some(byte).filter(|byte| IS_PLAIN[usize::from(*byte)])?;
        }
        self.length += name.len();
        Some(self)
    }

    #[inline(always)]
    fn price(&mut self, price: OrderPrice) -> Option<&mut Self> {
        let (line, price) = match price {
            OrderPrice::Limit(limit) => (self.raw(r#","limit":""#), limit?),
            OrderPrice::Stop(stop) => (self.raw(r#","stop":""#), stop),
            OrderPrice::Touch(level) => (self.raw(r#","touch":""#), level),
            OrderPrice::Moc(_) => return None,
        };
        Some(line.decimal(price.billionths()).raw("\""))
    }

    #[inline(always)]
    fn side(&mut self, side: Side) -> &mut Self {
        if side == Side::Buy { self.raw(Side::Buy.name()) } else { self.raw(Side::Sell.name()) }
    }

    #[inline(always)]
    fn reason(&mut self, reason: Reason) -> &mut Self {
        match reason {
            Reason::Entry => self.raw(Reason::Entry.name()),
            Reason::Exit => self.raw(Reason::Exit.name()),
            _ => self.raw(reason.name()),
        }
    }

    #[inline(always)]
    fn instance(&mut self, PlanInstance(name, ordinal): &PlanInstance) -> Option<&mut Self> {
        Some(self.name(name)?.raw("@d").count(*ordinal))
    }

    #[inline(always)]
    fn count(&mut self, count: u32) -> &mut Self {
        self.length += DecimalText::write_count(count.into(), self.rest());
        self
    }

    #[inline(always)]
    fn decimal(&mut self, billionths: i128) -> &mut Self {
        self.length += self.rest().first_chunk_mut().map_or(0, |room| DecimalText::write(billionths, room));
        self
    }

    #[inline(always)]
    fn time(&mut self, time: Timestamp, (start, date): &mut (i64, [u8; 12])) -> &mut Self {
        if time.0.wrapping_sub(*start) as u64 >= Duration::DAY.0 as u64 {
            *start = time.0 - time.0.rem_euclid(Duration::DAY.0);
            date[1..].copy_from_slice(&time.to_string().as_bytes()[..11]);
        }
        let since = (time.0 - *start) as u64;
        let (seconds, nanos) = (since / BILLION as u64, since % BILLION as u64);
        // The hour, minute and second stand three bytes apart, and are all split into digits at once.
        let parts = (seconds / 3600) | (seconds / 60 % 60) << 24 | (seconds % 60) << 48;
        let tens = ((parts * 103) >> 10) & 0x000f_0000_0f00_000f;
        let clock = tens | (parts - tens * 10) << 8 | u64::from_le_bytes(*b"00:00:00");
        self.bytes(date).bytes(&clock.to_le_bytes());
        self.length += DecimalText::write_fraction(nanos, self.rest());
        self.raw("Z\"")
    }
}

const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < table.len() {
        table[byte] = !needs_escape(byte as u8);
        byte += 1;
    }
    table
};

#[inline(always)]
const fn needs_escape(byte: u8) -> bool {
    (byte < b' ') | (byte == b'"') | (byte == b'\\')
}

impl Reason {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Entry => "entry",
            Self::Reload => "reload",
            Self::Rebalance => "rebalance",
            Self::Tp => "tp",
            Self::Stop => "stop",
            Self::Exit => "exit",
            Self::Flatten => "flatten",
            Self::Halt => "halt",
            Self::Expiry => "expiry",
            Self::Assigned => "assigned",
            Self::Write => "write",
            Self::Roll => "roll",
            Self::Split => "split",
            Self::Delisted => "delisted",
            Self::MarginCall => "margin_call",
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::market::{Money, Price, Quantity, Symbol};

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn the_bytes_are_serdes(
            times in prop::collection::vec((-2_000_000_000..4_000_000_000i64, select(&[0, 1, 250_000_000][..])), 3),
            name in select(&["a", "dip-2:BRK.B", "qu\"ote\\", "żółw\t", "żółw", "forty-letters-is-the-longest-name-by-hand"][..]),
            amount in any::<i64>(),
            reason in select(&[Reason::Entry, Reason::Reload, Reason::Tp, Reason::Stop, Reason::Exit, Reason::Flatten, Reason::Halt, Reason::Expiry][..]),
            side in select(&[Side::Buy, Side::Sell][..]),
        ) {
            let (mut writer, mut expected, symbol) = (LineWriter::default(), String::new(), Symbol::new(name));
            let (qty, price, fee) = (Quantity(i128::from(amount) * 1000), Price(amount / 100), Money(amount.into()));
            for (seconds, nanos) in times {
                let time = Timestamp(seconds * BILLION + nanos);
                let prices = [OrderPrice::Limit(None), OrderPrice::Limit(Some(price)), OrderPrice::Stop(price), OrderPrice::Touch(price)];
                let priced = prices[seconds.rem_euclid(4) as usize];
                let (plan, legs) = (PlanInstance(name, 12), [(&symbol, qty), (&symbol, -qty)]);
                let order = Record::Order { time, id: 7, plan, reason, side, legs: &legs[..1 + usize::from(nanos == 1)], price: Some(priced).filter(|_| nanos > 0), standing: amount % 2 == 0 };
                let fill = Record::Fill(Fill { time, plan: name.into(), symbol: symbol.clone(), side, qty, price, fee, reason, order: 1_000_007 });
                let (amend, cancel) = (Record::Amend { time, id: 0, price: priced }, Record::Cancel { time, id: 9, why: name });
                let trade = Record::Trade { time, plan: &name.into(), pnl: fee, best: fee + fee, worst: -fee };
                let wake = Record::Wake(Wake { time, names: vec![name.into(); 1 + usize::from(nanos == 1)].into() });
                for record in [order, amend, cancel, fill, trade, wake] {
                    writer.write(&record);
                    expected += &(serde_json::to_string(&record).unwrap() + "\n");
                }
            }
            prop_assert_eq!(str::from_utf8(writer.take()).unwrap(), expected);
        }
    }
}
