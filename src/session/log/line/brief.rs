//! A frequent record as plain figures, which are quick to set down and own nothing.

use super::text::{Pen, Text};
use crate::market::{Money, Price, Quantity, Side, Timestamp};
use crate::session::log::{Fill, OrderPrice, PlanInstance, Reason, Record, Wake};

/// The length of a name, which is kept apart and needs no escapes.
type Name = u8;

#[derive(Clone, Copy)]
pub enum Brief {
    Order {
        head: Head,
        day: u32,
        qty: Quantity,
        price: Option<OrderPrice>,
        standing: bool,
    },
    Fill {
        head: Head,
        qty: Quantity,
        price: Price,
        fee: Money,
    },
    Amend {
        time: Timestamp,
        id: u32,
        price: OrderPrice,
    },
    Cancel {
        time: Timestamp,
        id: u32,
        why: Name,
    },
    Trade {
        time: Timestamp,
        plan: Name,
        pnl: Money,
        best: Money,
        worst: Money,
    },
    Wake {
        time: Timestamp,
        name: Name,
    },
    /// The length of a line that is whole already.
    Written(usize),
}

/// What an order and a fill both have.
#[derive(Clone, Copy)]
pub struct Head {
    time: Timestamp,
    order: u32,
    plan: Name,
    symbol: Name,
    reason: Reason,
    side: Side,
}

impl Brief {
    /// Adds its names to `names`. Gives up on a record that is rare, or has a name that is long or needs escapes.
    #[inline(always)]
    pub fn of(record: &Record, names: &mut Text) -> Option<Self> {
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
                let [plan, symbol] = names.add_names([plan, symbol.as_str()])?;
                Self::Order { head: Head { time, order: id, plan, symbol, reason, side }, day, qty, price, standing }
            }
            Record::Fill(Fill { time, ref plan, ref symbol, side, qty, price, fee, reason, order }) => {
                let [plan, symbol] = names.add_names([plan, symbol.as_str()])?;
                Self::Fill { head: Head { time, order, plan, symbol, reason, side }, qty, price, fee }
            }
            Record::Amend { time, id, price } => Self::Amend { time, id, price },
            Record::Cancel { time, id, why } => Self::Cancel { time, id, why: names.add_names([why])?[0] },
            Record::Trade { time, plan, pnl, best, worst, .. } => {
                Self::Trade { time, plan: names.add_names([plan])?[0], pnl, best, worst }
            }
            Record::Wake(Wake { time, names: ref all }) if all.len() == 1 => {
                Self::Wake { time, name: names.add_names([&all[0]])?[0] }
            }
            _ => return None,
        })
    }

    /// Takes its names from the start of `text`.
    #[inline(always)]
    pub fn write(self, text: &mut &[u8], lines: &mut Text) {
        if let Self::Written(length) = self {
            return lines.extend(text.split_off(..length).unwrap_or_default());
        }
        lines.add(
            #[inline(always)]
            |pen| Some(self.line(text, pen)),
        );
    }

    #[inline(always)]
    fn line<'a>(self, names: &mut &[u8], pen: Pen<'a>) -> Pen<'a> {
        match self {
            Self::Order { head: Head { time, order, plan, symbol, reason, side }, day, qty, price, standing } => {
                let pen = pen.raw(r#"{"type":"order","time":""#).time(time).raw(r#"","id":"#).count(order);
                let pen = pen.raw(r#","plan":""#).next(names, plan).raw("@d").count(day).raw(r#"","reason":""#);
                let pen = pen.reason(reason).side(side).raw(r#"","legs":[[""#).next(names, symbol).raw(r#"",""#);
                pen.decimal(qty.0).raw("\"]]").price(price).either(standing, ",\"standing\":true}\n", "}\n")
            }
            Self::Fill { head: Head { time, order, plan, symbol, reason, side }, qty, price, fee } => {
                let pen = pen.raw(r#"{"type":"fill","time":""#).time(time).raw(r#"","plan":""#).next(names, plan);
                let pen = pen.raw(r#"","symbol":""#).next(names, symbol).side(side).raw(r#"","qty":""#).decimal(qty.0);
                let pen = pen.raw(r#"","price":""#).decimal(price.billionths()).raw(r#"","fee":""#).decimal(fee.0);
                pen.raw(r#"","reason":""#).reason(reason).raw(r#"","order":"#).count(order).raw("}\n")
            }
            Self::Amend { time, id, price } => {
                let pen = pen.raw(r#"{"type":"amend","time":""#).time(time).raw(r#"","id":"#).count(id);
                pen.price(Some(price)).raw("}\n")
            }
            Self::Cancel { time, id, why } => {
                let pen = pen.raw(r#"{"type":"cancel","time":""#).time(time).raw(r#"","id":"#).count(id);
                pen.raw(r#","why":""#).next(names, why).raw("\"}\n")
            }
            Self::Trade { time, plan, pnl, best, worst } => {
                let pen = pen.raw(r#"{"type":"trade","time":""#).time(time).raw(r#"","plan":""#).next(names, plan);
                let pen = pen.raw(r#"","pnl":""#).decimal(pnl.0).raw(r#"","best":""#).decimal(best.0);
                pen.raw(r#"","worst":""#).decimal(worst.0).raw("\"}\n")
            }
            Self::Wake { time, name } => {
                let pen = pen.raw(r#"{"type":"wake","time":""#).time(time);
                pen.raw(r#"","names":[""#).next(names, name).raw("\"]}\n")
            }
            Self::Written(_) => pen,
        }
    }
}

impl Pen<'_> {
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
