//! Gathers what each symbol does before the open, for `pre_high`, `pre_low` and `pre_volume`.

use std::collections::BTreeMap;

use crate::market::{Calendar, Date, Event, EventKind, SessionHours, SymbolId, Volume};
use crate::series::Print;

#[derive(Default)]
pub struct Morning {
    date: Option<Date>,
    /// Each symbol's trades and bars, and then the middles of its quotes, which count only if it has no others.
    prices: BTreeMap<SymbolId, [Option<Print>; 2]>,
}

impl Morning {
    /// Takes an event from before the Session's open, and gives whether it is of that morning.
    pub fn see(&mut self, event: &Event, hours: &SessionHours, calendar: Calendar) -> bool {
        let Some((first, _)) = calendar.extended_hours().filter(|_| calendar == Calendar::Nyse) else { return false };
        if event.start() < calendar.instant(hours, first, None) {
            return false;
        }
        let (print, is_quote) = match &event.kind {
            EventKind::Bar(bar) => (Print::from(bar), false),
            EventKind::Trade(trade) => (Print::at(trade.price, trade.volume()), false),
            EventKind::Quote(quote) if let Some(middle) = quote.middle().filter(|_| !quote.is_crossed()) => {
                (Print::at(middle, Volume::NONE), true)
            }
            _ => return false,
        };
        if self.date.replace(hours.date) != Some(hours.date) {
            self.prices.clear();
        }
        match &mut self.prices.entry(event.symbol).or_default()[usize::from(is_quote)] {
            Some(so_far) => so_far.extend(&print),
            none => *none = Some(print),
        }
        true
    }

    pub fn take(&mut self, date: Date) -> Vec<(SymbolId, Print)> {
        if self.date.take() != Some(date) {
            return Vec::new();
        }
        let prices = std::mem::take(&mut self.prices).into_iter();
        prices.filter_map(|(symbol, [traded, quoted])| Some((symbol, traded.or(quoted)?))).collect()
    }
}
