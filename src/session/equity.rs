//! A Session's equity, marked at every tick, and the gap from the carry-marks to the first prints.

use super::bus::EquityRange;
use super::desk::Desk;
use super::gain::Gain;
use super::legs::Leg;
use crate::market::{Event, EventKind, Money, Overflow, Price, SymbolId};

#[derive(Clone, Debug)]
pub struct Equity {
    pub range: EquityRange,
    pub gap_pnl: Money,
    /// The carried legs that have not printed yet, with their carry-marks.
    awaiting_print: Vec<(Leg, Price)>,
}

impl Equity {
    pub fn new(desk: &Desk) -> Self {
        let open = desk.opening_equity;
        Self {
            range: EquityRange { open, high: open, low: open, close: open, drawdown: Money::ZERO },
            gap_pnl: Money::ZERO,
            awaiting_print: desk.held_legs().map(|leg| (*leg, desk.mark(leg))).collect(),
        }
    }

    #[inline(never)]
    pub fn mark(&mut self, desk: &Desk) -> Result<(), Overflow> {
        let (equity, range) = (desk.equity()?, &mut self.range);
        (range.high, range.low, range.close) = (range.high.max(equity), range.low.min(equity), equity);
        range.drawdown = range.drawdown.max(range.high - equity);
        Ok(())
    }

    /// Takes in the marks of a lull.
    pub fn add(&mut self, gain: Gain) {
        let range = &mut self.range;
        let [close, high, low] = [gain.now, gain.high, gain.low].map(|gain| range.close + Money(gain.into()));
        range.drawdown = range.drawdown.max(range.high - low).max(Money(gain.drawdown.into()));
        (range.high, range.low, range.close) = (range.high.max(high), range.low.min(low), close);
    }

    pub fn awaiting_print(&self) -> impl Iterator<Item = SymbolId> {
        self.awaiting_print.iter().map(|(leg, _)| leg.symbol)
    }

    /// Re-marks the carried legs that have had their first print, once the market has taken it in.
    #[inline]
    pub fn note_gaps(&mut self, events: &[Event], desk: &Desk) -> Result<(), Overflow> {
        if self.awaiting_print.is_empty() { Ok(()) } else { self.note_first_prints(events, desk) }
    }

    #[inline(never)]
    fn note_first_prints(&mut self, events: &[Event], desk: &Desk) -> Result<(), Overflow> {
        for place in (0..self.awaiting_print.len()).rev() {
            let (leg, carry_mark) = self.awaiting_print[place];
            let is_quoted = |event: &Event| {
                event.symbol == leg.symbol && matches!(event.kind, EventKind::Quote(quote) if quote.middle().is_some())
            };
            let first_print = match &desk.market[leg.symbol].today {
                _ if leg.is_option => events.iter().any(is_quoted).then(|| desk.mark(&leg)),
                today => today.as_ref().map(|day| day.bar.open),
            };
            if let Some(first_print) = first_print {
                self.gap_pnl += leg.value_at(first_print)? - leg.value_at(carry_mark)?;
                self.awaiting_print.swap_remove(place);
            }
        }
        Ok(())
    }
}
