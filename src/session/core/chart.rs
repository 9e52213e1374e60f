//! What a chart shows of an open Session. Looking changes nothing.

use super::SessionCore;
use crate::market::{Money, Price, Symbol, SymbolId};
use crate::session::log::EquityRange;

impl SessionCore {
    pub fn equity_range(&self) -> EquityRange {
        self.state.account.range()
    }

    pub fn invested(&self) -> Money {
        self.state.account.invested()
    }

    pub fn is_window_open(&self) -> bool {
        self.state.windows.is_open(self.state.now)
    }

    pub fn symbol_id(&self, symbol: &Symbol) -> Option<SymbolId> {
        self.state.market.find(symbol)
    }

    /// The symbol's lines, in the program's order. Reading them leaves the machine as it was.
    pub fn lines_on(&mut self, symbol: SymbolId) -> Vec<Option<f64>> {
        let program = self.program().clone();
        let lines = program.lines.iter().filter(|line| line.symbol == symbol);
        let (machine, reader) = self.plans.reader(&mut self.state);
        lines.map(|line| machine.read_and_restore(&line.value, &reader).to_f64()).collect()
    }

    pub fn stop_on(&self, symbol: SymbolId) -> Option<Price> {
        self.plans.stop_on(symbol, &self.state)
    }

    /// Today's first and latest price of each symbol of the baseline.
    pub fn baseline_prices(&self) -> impl ExactSizeIterator<Item = Option<(Price, Price)>> {
        self.documents.starting().baseline.iter().map(|&symbol| self.state.market[symbol].held_from_the_start())
    }
}
