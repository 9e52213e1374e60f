//! The lines of the records that a trade makes.

use super::text::{Pen, Text};
use crate::market::Side;
use crate::session::log::{FillRecord, OrderPrice, PlanInstance, Reason, Record};

impl Text {
    /// Gives up on any other record, and on a name that is long or needs escapes.
    #[inline(always)]
    pub fn add_frequent(&mut self, record: &Record) -> Option<()> {
        self.add(
            #[inline(always)]
            |pen| pen.frequent(record),
        )
    }
}

impl Pen<'_> {
    #[inline(always)]
    fn frequent(self, record: &Record) -> Option<Self> {
        Some(match *record {
            Record::Order {
                time,
                id,
                plan: PlanInstance(plan, day),
                reason,
                side,
                legs: &[(symbol, qty)],
                price,
                standing,
            } => {
                let pen = self.raw(r#"{"type":"order","time":""#).time(time).raw(r#"","id":"#).count(id);
                let pen = pen.raw(r#","plan":""#).name(plan.text)?.raw("@d").count(day).raw(r#"","reason":""#);
                let pen = pen.reason(reason).side(side).raw(r#"","legs":[[""#).name(symbol.text)?.raw(r#"",""#);
                pen.decimal(qty.0).raw("\"]]").price(price).either(standing, ",\"standing\":true}\n", "}\n")
            }
            Record::Fill(FillRecord { time, plan, symbol, side, qty, price, fee, reason, order }) => {
                let pen = self.raw(r#"{"type":"fill","time":""#).time(time).raw(r#"","plan":""#).name(plan.text)?;
                let pen = pen.raw(r#"","symbol":""#).name(symbol.text)?.side(side).raw(r#"","qty":""#).decimal(qty.0);
                let pen = pen.raw(r#"","price":""#).decimal(price.billionths()).raw(r#"","fee":""#).decimal(fee.0);
                pen.raw(r#"","reason":""#).reason(reason).raw(r#"","order":"#).count(order).raw("}\n")
            }
            Record::Amend { time, id, price } => {
                let pen = self.raw(r#"{"type":"amend","time":""#).time(time).raw(r#"","id":"#).count(id);
                pen.price(Some(price)).raw("}\n")
            }
            Record::Cancel { time, id, why } => {
                let pen = self.raw(r#"{"type":"cancel","time":""#).time(time).raw(r#"","id":"#).count(id);
                pen.raw(r#","why":""#).name(why)?.raw("\"}\n")
            }
            Record::Trade { time, plan, pnl, best, worst } => {
                let pen = self.raw(r#"{"type":"trade","time":""#).time(time).raw(r#"","plan":""#).name(plan.text)?;
                let pen = pen.raw(r#"","pnl":""#).decimal(pnl.0).raw(r#"","best":""#).decimal(best.0);
                pen.raw(r#"","worst":""#).decimal(worst.0).raw("\"}\n")
            }
            Record::Wake { time, names } => {
                let pen = self.raw(r#"{"type":"wake","time":""#).time(time);
                pen.raw(r#"","names":[""#).name(names)?.raw("\"]}\n")
            }
            _ => return None,
        })
    }

    #[inline(always)]
    fn price(self, price: Option<OrderPrice>) -> Self {
        let (pen, price) = match price {
            None => return self,
            Some(OrderPrice::Limit(None)) => return self.raw(r#","limit":null"#),
            Some(OrderPrice::Limit(Some(limit))) => (self.raw(r#","limit":""#), limit),
            Some(OrderPrice::Stop(stop)) => (self.raw(r#","stop":""#), stop),
            Some(OrderPrice::Touch(level)) => (self.raw(r#","touch":""#), level),
            Some(OrderPrice::Moc(_)) => return self.raw(r#","moc":true"#),
        };
        pen.decimal(price.billionths()).raw("\"")
    }

    #[inline(always)]
    fn side(self, side: Side) -> Self {
        self.either(side == Side::Buy, r#"","side":"buy"#, r#"","side":"sell"#)
    }

    #[inline(always)]
    fn reason(self, reason: Reason) -> Self {
        match reason {
            Reason::Entry => self.raw(Reason::Entry.name()),
            Reason::Exit => self.raw(Reason::Exit.name()),
            _ => self.raw(reason.name()),
        }
    }
}
