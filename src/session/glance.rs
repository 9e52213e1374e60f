//! What a chart shows of an open Session. Looking changes nothing.

use super::SessionCore;
use crate::market::{Money, Price, Symbol, SymbolId};

impl SessionCore {
    pub fn marked_equity(&self) -> Money {
        self.equity.range.close + Money(self.lull.gain.now.into())
    }

    pub fn is_window_open(&self) -> bool {
        self.desk.windows.is_open(self.desk.now)
    }

    pub fn symbol_id(&self, symbol: &Symbol) -> Option<SymbolId> {
        self.desk.market.find(symbol)
    }

    /// The highest resting stop of the plans that hold a share or coin.
    pub fn stop_on(&self, symbol: SymbolId) -> Option<Price> {
        let positions = self.desk.plans.iter().filter_map(|plan| plan.position.as_ref());
        positions.filter(|held| held.legs.iter().all(|leg| leg.symbol == symbol)).filter_map(|held| held.stop).max()
    }

    /// Today's first and latest price of each symbol of the baseline.
    pub fn baseline_prices(&self) -> impl ExactSizeIterator<Item = Option<(Price, Price)>> {
        let days = self.starting.baseline.iter().map(|&symbol| self.desk.market[symbol].today.as_ref());
        days.map(|day| day.map(|day| (day.bar.open, day.bar.close)))
    }
}
