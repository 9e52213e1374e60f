//! Writes a record as a line of JSON. The frequent ones are written by hand, to the same bytes as serde's and
//! several times as fast, since they would otherwise be half of what a trade or a quiet Session costs.

#[cfg(test)]
mod tests;
mod text;

use text::{Pen, Text};

use super::{
    CarryRecord, EquityRange, Fill, Note, OrderPrice, OwedEvaluation, PlanInstance, PlanRecord, PositionRecord, Reason,
    Record, Settlement, Wake,
};
use crate::market::Side;

#[derive(Default)]
pub struct LineWriter(Text);

impl LineWriter {
    #[inline(always)]
    pub fn write(&mut self, record: &Record) {
        let start = self.0.length;
        if by_hand(record, &mut self.0).is_none() {
            self.by_serde(record, start);
        }
    }

    pub fn length(&self) -> usize {
        self.0.length
    }

    /// The lines written since the last call.
    pub fn take(&mut self) -> &[u8] {
        &self.0.bytes[..std::mem::take(&mut self.0.length)]
    }

    #[inline(never)]
    fn by_serde(&mut self, record: &Record, start: usize) {
        self.0.length = start;
        serde_json::to_writer(&mut self.0, record).expect("records hold only text and numbers");
        self.0.extend(b"\n");
    }
}

/// Gives up on a record that is rare, long or in need of escapes.
#[inline(always)]
fn by_hand(record: &Record, text: &mut Text) -> Option<()> {
    match record {
        Record::Order {
            time,
            id,
            plan: PlanInstance(plan, day),
            reason,
            side,
            legs: [(symbol, qty)],
            price,
            standing,
        } => text.add(|pen| {
            let pen = pen.raw(r#"{"type":"order","time":""#).time(*time).raw(r#"","id":"#).count(*id);
            let pen = pen.raw(r#","plan":""#).name(plan)?.raw("@d").count(*day).raw(r#"","reason":""#).reason(*reason);
            let pen = pen.side(*side).raw(r#"","legs":[[""#).name(symbol.as_str())?.raw(r#"",""#).decimal(qty.0);
            let pen = pen.raw("\"]]").price(*price)?;
            Some(pen.either(*standing, ",\"standing\":true}\n", "}\n"))
        }),
        Record::Amend { time, id, price } => text.add(|pen| {
            let pen = pen.raw(r#"{"type":"amend","time":""#).time(*time).raw(r#"","id":"#).count(*id);
            Some(pen.price(Some(*price))?.raw("}\n"))
        }),
        Record::Cancel { time, id, why } => text.add(|pen| {
            let pen = pen.raw(r#"{"type":"cancel","time":""#).time(*time).raw(r#"","id":"#).count(*id);
            Some(pen.raw(r#","why":""#).name(why)?.raw("\"}\n"))
        }),
        Record::Fill(Fill { time, plan, symbol, side, qty, price, fee, reason, order }) => text.add(|pen| {
            let pen = pen.raw(r#"{"type":"fill","time":""#).time(*time).raw(r#"","plan":""#).name(plan)?;
            let pen = pen.raw(r#"","symbol":""#).name(symbol.as_str())?.side(*side).raw(r#"","qty":""#).decimal(qty.0);
            let pen = pen.raw(r#"","price":""#).decimal(price.billionths()).raw(r#"","fee":""#).decimal(fee.0);
            Some(pen.raw(r#"","reason":""#).reason(*reason).raw(r#"","order":"#).count(*order).raw("}\n"))
        }),
        Record::Trade { time, plan, pnl, best, worst, .. } => text.add(|pen| {
            let pen = pen.raw(r#"{"type":"trade","time":""#).time(*time).raw(r#"","plan":""#).name(plan)?;
            let pen = pen.raw(r#"","pnl":""#).decimal(pnl.0).raw(r#"","best":""#).decimal(best.0);
            Some(pen.raw(r#"","worst":""#).decimal(worst.0).raw("\"}\n"))
        }),
        Record::Wake(Wake { time, names }) if names.len() == 1 => text.add(|pen| {
            let pen = pen.raw(r#"{"type":"wake","time":""#).time(*time);
            Some(pen.raw(r#"","names":[""#).name(&names[0])?.raw("\"]}\n"))
        }),
        _ => once_a_session(record, text),
    }
}

#[inline(never)]
fn once_a_session(record: &Record, text: &mut Text) -> Option<()> {
    match record {
        Record::Session { format, ordinal, date, open, close, header } => text.add(|pen| {
            let [settings, document] = header.only_hashes()?;
            let pen = pen.raw(r#"{"type":"session","format":"#).count(*format).raw(r#","ordinal":"#).count(*ordinal);
            let pen = pen.raw(r#","date":""#).name(date)?.raw(r#"","open":""#).time(*open);
            let pen = pen.raw(r#"","close":""#).time(*close).raw(r#"","settings_sha256":""#).raw(settings);
            Some(pen.raw(r#"","document_sha256":""#).raw(document).raw("\"}\n"))
        }),
        Record::Receipt { time, count, note: note @ (Note::NoCosts | Note::OptimisticFills) } => text.add(|pen| {
            let pen = pen.raw(r#"{"type":"receipt","time":""#).time(*time).raw(r#"","count":"#).count(*count);
            Some(
                pen.raw(r#","kind":""#)
                    .either(matches!(note, Note::NoCosts), "no_costs", "optimistic_fills")
                    .raw("\"}\n"),
            )
        }),
        Record::Settle(settlement) => settle(settlement, text),
        Record::Carry(record) => carry(record, text),
        _ => None,
    }
}

fn settle(
    Settlement { events, events_sha256, equity, gap_pnl, positions, .. }: &Settlement,
    text: &mut Text,
) -> Option<()> {
    let EquityRange { open, high, low, close, drawdown } = equity;
    text.add(|pen| {
        let pen =
            pen.raw(r#"{"type":"settle","events":"#).count(*events).raw(r#","events_sha256":""#).raw(events_sha256);
        let pen = pen.raw(r#"","equity":{"open":""#).decimal(open.0).raw(r#"","high":""#).decimal(high.0);
        let pen = pen.raw(r#"","low":""#).decimal(low.0).raw(r#"","close":""#).decimal(close.0);
        let pen = pen.raw(r#"","drawdown":""#).decimal(drawdown.0).raw(r#""},"gap_pnl":""#).decimal(gap_pnl.0);
        Some(pen.raw(r#"","positions":["#))
    })?;
    for (index, held) in positions.iter().enumerate() {
        text.add(|pen| {
            let pen = pen.either(index > 0, r#",{"plan":""#, r#"{"plan":""#).name(&held.plan)?;
            let pen = pen.raw(r#"","symbol":""#).name(held.symbol.as_str())?.raw(r#"","qty":""#).decimal(held.qty.0);
            Some(pen.raw(r#"","mark":""#).decimal(held.mark.billionths()).raw("\"}"))
        })?;
    }
    text.add(|pen| Some(pen.raw("]}\n")))
}

fn carry(record: &CarryRecord, text: &mut Text) -> Option<()> {
    let CarryRecord {
        cash,
        realized,
        plans,
        window: None,
        is_halted: false,
        owed_evaluation,
        wakes_due,
        pending,
        is_stood_down: false,
    } = record
    else {
        return None;
    };
    (wakes_due.is_empty() && pending.is_empty()).then_some(())?;
    text.add(|pen| {
        let pen = pen.raw(r#"{"type":"carry","cash":""#).decimal(cash.0).raw(r#"","realized":""#).decimal(realized.0);
        Some(pen.raw(r#"","plans":["#))
    })?;
    for (index, PlanRecord { plan, entries_filled, position }) in plans.iter().enumerate() {
        text.add(|pen| {
            let pen = pen.either(index > 0, r#",{"plan":""#, r#"{"plan":""#).name(plan)?;
            let pen = pen.raw(r#"","entries_filled":"#).count(*entries_filled).raw(r#","position":"#);
            match position {
                Some(position) => Some(pen.position(position)?.raw("}")),
                None => Some(pen.raw("null}")),
            }
        })?;
    }
    text.add(|pen| match *owed_evaluation {
        OwedEvaluation::None => Some(pen.raw("],\"owed_evaluation\":\"none\"}\n")),
        OwedEvaluation::ClosingTick { is_due: true, is_daily } => {
            let pen = pen.raw(r#"],"owed_evaluation":{"closing_tick":{"is_due":true,"is_daily":"#);
            Some(pen.either(is_daily, "true}}}\n", "false}}}\n"))
        }
        _ => None,
    })
}

impl Pen<'_> {
    #[inline(always)]
    fn price(self, price: Option<OrderPrice>) -> Option<Self> {
        let (pen, price) = match price {
            None => return Some(self),
            Some(OrderPrice::Limit(limit)) => (self.raw(r#","limit":""#), limit?),
            Some(OrderPrice::Stop(stop)) => (self.raw(r#","stop":""#), stop),
            Some(OrderPrice::Touch(level)) => (self.raw(r#","touch":""#), level),
            Some(OrderPrice::Moc(_)) => return None,
        };
        Some(pen.decimal(price.billionths()).raw("\""))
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

    /// One of shares or coins, with at most a stop.
    fn position(self, position: &PositionRecord) -> Option<Self> {
        let PositionRecord { legs, entered, opened, fills, realized, stop, peak, .. } = position;
        let PositionRecord { trails, targets, parts, owed_exit, reloads, rolls, next_ticket, .. } = position;
        let lists = trails.len() + targets.len() + parts.len() + reloads.len() + rolls.len();
        let ([(symbol, qty, cost)], 0, None, None) = (&legs[..], lists, owed_exit, next_ticket) else { return None };
        let pen = self.raw(r#"{"legs":[[""#).name(symbol.as_str())?.raw(r#"",""#).decimal(qty.0).raw(r#"",""#);
        let pen = pen.decimal(cost.0).raw(r#""]],"entered":""#).decimal(entered.0).raw(r#"","opened":""#).time(*opened);
        let mut pen = pen.raw(r#"","fills":"#).count(*fills).raw(r#","realized":""#).decimal(realized.0);
        if let Some(stop) = stop {
            pen = pen.raw(r#"","stop":""#).decimal(stop.billionths());
        }
        Some(pen.raw(r#"","peak":""#).decimal(peak.billionths()).raw("\"}"))
    }
}
