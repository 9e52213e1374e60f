//! A frequent record as plain figures, which are quick to set down and own nothing.

use std::sync::Arc;

use crate::market::{Money, Price, Quantity, Side, Timestamp};
use crate::session::log::{FillRecord, Name, OrderPrice, PlanInstance, Reason, Record};

/// Stands for the name of a plan or a symbol, whose text is set down only once.
type Number = u32;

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
        why: &'static str,
    },
    Trade {
        time: Timestamp,
        plan: Number,
        pnl: Money,
        best: Money,
        worst: Money,
    },
    /// With the length of its names, which are kept apart.
    Wake(Timestamp, usize),
    /// The same for a name that has not come before.
    Name(Number, usize),
    /// The length of a line that is whole already.
    Written(usize),
}

/// What an order and a fill both have.
#[derive(Clone, Copy)]
pub struct Head {
    time: Timestamp,
    order: u32,
    plan: Number,
    symbol: Number,
    reason: Reason,
    side: Side,
}

impl Brief {
    /// Gives up on a record that is rare. `number` is asked for each of its names.
    #[inline(always)]
    pub fn of(record: &Record, mut number: impl FnMut(Name) -> Number) -> Option<Self> {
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
                let head = Head { time, order: id, plan: number(plan), symbol: number(symbol), reason, side };
                Self::Order { head, day, qty, price, standing }
            }
            Record::Fill(FillRecord { time, plan, symbol, side, qty, price, fee, reason, order }) => {
                let head = Head { time, order, plan: number(plan), symbol: number(symbol), reason, side };
                Self::Fill { head, qty, price, fee }
            }
            Record::Amend { time, id, price } => Self::Amend { time, id, price },
            Record::Cancel { time, id, why } => Self::Cancel { time, id, why },
            Record::Trade { time, plan, pnl, best, worst } => {
                Self::Trade { time, plan: number(plan), pnl, best, worst }
            }
            Record::Wake { time, names } => Self::Wake(time, names.len()),
            _ => return None,
        })
    }

    /// Those of an order's or a fill's plan and symbol.
    pub fn names(&self) -> Option<[Number; 2]> {
        let (Self::Order { head, .. } | Self::Fill { head, .. }) = self else { return None };
        Some([head.plan, head.symbol])
    }

    /// Gives `take` the record that it was made of, if any, with `names` by their numbers and the text that was kept apart.
    #[inline(always)]
    pub fn as_record(self, names: &[Arc<str>], text: &str, take: impl FnOnce(Record)) {
        let name = |number: Number| Name { number, text: &names[number as usize] };
        match self {
            Self::Order { head: Head { time, order, plan, symbol, reason, side }, day, qty, price, standing } => {
                let (plan, legs) = (PlanInstance(name(plan), day), &[(name(symbol), qty)]);
                take(Record::Order { time, id: order, plan, reason, side, legs, price, standing });
            }
            Self::Fill { head: Head { time, order, plan, symbol, reason, side }, qty, price, fee } => {
                let (plan, symbol) = (name(plan), name(symbol));
                take(Record::Fill(FillRecord { time, plan, symbol, side, qty, price, fee, reason, order }));
            }
            Self::Amend { time, id, price } => take(Record::Amend { time, id, price }),
            Self::Cancel { time, id, why } => take(Record::Cancel { time, id, why }),
            Self::Trade { time, plan, pnl, best, worst } => {
                take(Record::Trade { time, plan: name(plan), pnl, best, worst })
            }
            Self::Wake(time, _) => take(Record::Wake { time, names: text }),
            Self::Name(..) | Self::Written(_) => {}
        }
    }
}
