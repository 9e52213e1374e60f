//! Writes a record as a line of JSON. The frequent ones are written by hand, to the same bytes as serde's and
//! several times as fast, since they would otherwise be half of what a trade costs.

use super::blotter::{Fill, Wake};
use super::bus::{PlanInstance, Reason, Record};
use crate::check::typed::Side;
use crate::market::{BILLION, DecimalText, Duration, Timestamp};

#[derive(Default)]
pub struct LineWriter {
    pub bytes: Vec<u8>,
    /// The start of the last day written, and its text up to the `T`.
    day: Option<(i64, [u8; 12])>,
}

impl LineWriter {
    pub fn write(&mut self, record: &Record) {
        match record {
            Record::Order { time, id, plan, reason, side, legs, limit } => {
                self.raw(r#"{"type":"order","time":"#).time(*time).raw(r#","id":"#).count((*id).into());
                self.raw(r#","plan":"#).instance(plan).raw(r#","reason":""#).raw(reason.name());
                self.raw(r#"","side":""#).raw(side.name()).raw(r#"","legs":"#);
                self.list(legs, |line, (symbol, qty)| {
                    line.raw("[").text(symbol.as_str()).raw(",").decimal(qty.0).raw("]")
                });
                if let Some(limit) = limit {
                    self.raw(r#","limit":"#).decimal(limit.billionths());
                }
            }
            Record::Fill(Fill { time, plan, symbol, side, qty, price, fee, reason }) => {
                self.raw(r#"{"type":"fill","time":"#).time(*time).raw(r#","plan":"#).text(plan);
                self.raw(r#","symbol":"#).text(symbol.as_str()).raw(r#","side":""#).raw(side.name());
                self.raw(r#"","qty":"#).decimal(qty.0).raw(r#","price":"#).decimal(price.billionths());
                self.raw(r#","fee":"#).decimal(fee.0).raw(r#","reason":""#).raw(reason.name()).raw("\"");
            }
            Record::Levels { time, plan, stop: Some(stop), targets } => {
                self.raw(r#"{"type":"levels","time":"#).time(*time).raw(r#","plan":"#).instance(plan);
                self.raw(r#","stop":"#).decimal(stop.billionths()).raw(r#","targets":"#);
                self.list(targets, |line, target| line.decimal(target.billionths()));
            }
            Record::Trade { time, plan, pnl } => {
                self.raw(r#"{"type":"trade","time":"#).time(*time);
                self.raw(r#","plan":"#).text(plan).raw(r#","pnl":"#).decimal(pnl.0);
            }
            Record::Wake(Wake { time, names }) => {
                self.raw(r#"{"type":"wake","time":"#).time(*time).raw(r#","names":"#);
                self.list(names, |line, name| line.text(name));
            }
            Record::Receipt { time, kind, count, message } => {
                self.raw(r#"{"type":"receipt","time":"#).time(*time).raw(r#","kind":"#).text(kind);
                self.raw(r#","count":"#).count(*count).raw(r#","message":"#).text(message);
            }
            _ => {
                self.serialized(record).raw("\n");
                return;
            }
        }
        self.raw("}\n");
    }

    #[inline(never)]
    fn serialized(&mut self, value: &impl serde::Serialize) -> &mut Self {
        serde_json::to_writer(&mut self.bytes, value).expect("records hold only text and numbers");
        self
    }

    #[inline(always)]
    fn raw(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    #[inline(always)]
    fn list<T>(&mut self, items: &[T], write: impl for<'a> Fn(&'a mut Self, &T) -> &'a mut Self) {
        self.raw("[");
        for (place, item) in items.iter().enumerate() {
            write(if place > 0 { self.raw(",") } else { self }, item);
        }
        self.raw("]");
    }

    #[inline(never)]
    fn text(&mut self, text: &str) -> &mut Self {
        let needs_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
        if text.bytes().fold(false, |any, byte| any | needs_escape(byte)) {
            return self.serialized(&text);
        }
        self.raw("\"").raw(text).raw("\"")
    }

    fn instance(&mut self, PlanInstance(name, ordinal): &PlanInstance) -> &mut Self {
        self.text(name).bytes.pop();
        self.raw("@d").count((*ordinal).into()).raw("\"")
    }

    fn count(&mut self, count: u64) -> &mut Self {
        self.serialized(&count)
    }

    #[inline(never)]
    fn decimal(&mut self, billionths: i128) -> &mut Self {
        self.raw("\"").bytes.extend_from_slice(DecimalText::new(billionths).as_bytes());
        self.raw("\"")
    }

    #[inline(never)]
    fn time(&mut self, time: Timestamp) -> &mut Self {
        let is_that_day = |(start, _): &(i64, _)| (*start..start + Duration::DAY.0).contains(&time.0);
        let (start, date) = self.day.filter(is_that_day).unwrap_or_else(|| self.new_day(time));
        let (seconds, nanos) = (((time.0 - start) / BILLION) as u32, (time.0 - start) % BILLION);
        let pair = |part: u32| [b'0' + (part / 10) as u8, b'0' + (part % 10) as u8];
        let ([h0, h1], [m0, m1], [s0, s1]) = (pair(seconds / 3600), pair(seconds / 60 % 60), pair(seconds % 60));
        self.bytes.extend_from_slice(&date);
        self.bytes.extend_from_slice(&[h0, h1, b':', m0, m1, b':', s0, s1]);
        if nanos > 0 {
            self.bytes.extend_from_slice(&DecimalText::new(nanos.into()).as_bytes()[1..]);
        }
        self.raw("Z\"")
    }

    #[cold]
    fn new_day(&mut self, time: Timestamp) -> (i64, [u8; 12]) {
        let mut date = [b'"'; 12];
        date[1..].copy_from_slice(&time.to_string().as_bytes()[..11]);
        *self.day.insert((time.0 - time.0.rem_euclid(Duration::DAY.0), date))
    }
}

impl Side {
    pub(crate) fn name(self) -> &'static str {
        if self == Self::Buy { "buy" } else { "sell" }
    }
}

impl Reason {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Entry => "entry",
            Self::Reload => "reload",
            Self::Tp => "tp",
            Self::Stop => "stop",
            Self::Exit => "exit",
            Self::Flatten => "flatten",
            Self::Halt => "halt",
            Self::Expiry => "expiry",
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
            name in select(&["a", "dip-2:BRK.B", "qu\"ote\\", "żółw\t"][..]),
            amount in any::<i64>(),
            reason in select(&[Reason::Entry, Reason::Reload, Reason::Tp, Reason::Stop, Reason::Exit, Reason::Flatten, Reason::Halt, Reason::Expiry][..]),
            side in select(&[Side::Buy, Side::Sell][..]),
        ) {
            let (mut writer, mut expected, symbol) = (LineWriter::default(), String::new(), Symbol::new(name));
            let (qty, price, fee) = (Quantity(i128::from(amount) * 1000), Price(amount / 100), Money(amount.into()));
            for (seconds, nanos) in times {
                let (time, limit) = (Timestamp(seconds * BILLION + nanos), Some(price).filter(|_| nanos > 0));
                let (plan, legs) = (PlanInstance(name, 12), [(&symbol, qty), (&symbol, -qty)]);
                let order = Record::Order { time, id: 7, plan, reason, side, legs: &legs, limit };
                let fill = Record::Fill(Fill { time, plan: name.into(), symbol: symbol.clone(), side, qty, price, fee, reason });
                let levels = Record::Levels { time, plan: PlanInstance(name, 0), stop: limit, targets: vec![price; nanos as usize % 3] };
                let trade = Record::Trade { time, plan: &name.into(), pnl: fee };
                let wake = Record::Wake(Wake { time, names: [name.into(), "fill".into()].into() });
                let receipt = Record::Receipt { time, kind: "halted", count: amount.unsigned_abs(), message: name };
                for record in [order, fill, levels, trade, wake, receipt] {
                    writer.write(&record);
                    expected += &(serde_json::to_string(&record).unwrap() + "\n");
                }
            }
            prop_assert_eq!(String::from_utf8(writer.bytes).unwrap(), expected);
        }
    }
}
