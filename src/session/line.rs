//! Writes a record as a line of JSON. Orders and fills are most of a busy Bus, and are written by
//! hand, several times as fast as serde and to the same bytes.

use super::blotter::Fill;
use super::bus::{PlanInstance, Reason, Record};
use crate::check::typed::Side;
use crate::market::{BILLION, DecimalText, Duration, Timestamp};

#[derive(Default)]
pub struct LineWriter {
    pub bytes: Vec<u8>,
    /// The last day written, in days since 1970, and its text up to the `T`.
    day: Option<(i64, String)>,
}

impl LineWriter {
    pub fn write(&mut self, record: &Record) {
        match record {
            Record::Order { time, id, plan: PlanInstance(plan, ordinal), reason, side, legs, limit }
                if is_plain(plan) =>
            {
                self.raw(r#"{"type":"order","time":"#).time(*time).raw(r#","id":"#).count(*id);
                self.raw(r#","plan":""#).raw(plan).raw("@d").count(*ordinal);
                self.raw(r#"","reason":""#)
                    .raw(reason.name())
                    .raw(r#"","side":""#)
                    .raw(side.name())
                    .raw(r#"","legs":["#);
                for (place, (symbol, qty)) in legs.iter().enumerate() {
                    self.raw(if place == 0 { "[" } else { ",[" })
                        .text(symbol.as_str())
                        .raw(",")
                        .decimal(qty.0)
                        .raw("]");
                }
                self.raw("]");
                if let Some(limit) = limit {
                    self.raw(r#","limit":"#).decimal(limit.billionths());
                }
                self.raw("}");
            }
            Record::Fill(Fill { time, plan, symbol, side, qty, price, fee, reason }) => {
                self.raw(r#"{"type":"fill","time":"#).time(*time).raw(r#","plan":"#).text(plan);
                self.raw(r#","symbol":"#).text(symbol.as_str()).raw(r#","side":""#).raw(side.name());
                self.raw(r#"","qty":"#).decimal(qty.0).raw(r#","price":"#).decimal(price.billionths());
                self.raw(r#","fee":"#).decimal(fee.0).raw(r#","reason":""#).raw(reason.name()).raw("\"}");
            }
            _ => self.serialized(record),
        }
        self.bytes.push(b'\n');
    }

    fn serialized(&mut self, value: &impl serde::Serialize) {
        serde_json::to_writer(&mut self.bytes, value).expect("records hold only text and numbers");
    }

    #[inline(always)]
    fn raw(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        if is_plain(text) {
            return self.raw("\"").raw(text).raw("\"");
        }
        self.serialized(&text);
        self
    }

    fn count(&mut self, count: u32) -> &mut Self {
        self.serialized(&count);
        self
    }

    fn decimal(&mut self, billionths: i128) -> &mut Self {
        self.raw("\"").bytes.extend_from_slice(DecimalText::new(billionths).as_bytes());
        self.raw("\"")
    }

    fn time(&mut self, time: Timestamp) -> &mut Self {
        let (day, nanos) = (time.0.div_euclid(Duration::DAY.0), time.0.rem_euclid(Duration::DAY.0));
        self.day.take_if(|(known, _)| *known != day);
        let (_, date) = self.day.get_or_insert_with(|| (day, format!("\"{}T", time.to_jiff().strftime("%F"))));
        self.bytes.extend_from_slice(date.as_bytes());
        let seconds = nanos / BILLION;
        let [h, m, s] = [seconds / 3600, seconds / 60 % 60, seconds % 60].map(|part| part as u8);
        self.bytes.extend([
            b'0' + h / 10,
            b'0' + h % 10,
            b':',
            b'0' + m / 10,
            b'0' + m % 10,
            b':',
            b'0' + s / 10,
            b'0' + s % 10,
        ]);
        self.bytes.extend_from_slice(&DecimalText::new((nanos % BILLION).into()).as_bytes()[1..]);
        self.raw("Z\"")
    }
}

/// Whether JSON writes it as it is.
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\')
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
                for record in [order, fill] {
                    writer.write(&record);
                    expected += &(serde_json::to_string(&record).unwrap() + "\n");
                }
            }
            prop_assert_eq!(String::from_utf8(writer.bytes).unwrap(), expected);
        }
    }
}
