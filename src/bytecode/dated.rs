//! Finds the triggers that speak of two days at once on daily bars.
//!
//! There a trigger is read at the next open. The calendar then tells of the new day, while `open`,
//! `prior_close` and their like still count from the bar before.

use super::lower_expr::ExprLowering;
use super::maps::{IndexMap, IndexSet};
use crate::check::typed::{ExprId, ExprKind, MarketSeries};
use crate::market::SymbolId;

/// By symbol, the first such series and how finished bars spell it.
pub type DatedSeries = IndexMap<SymbolId, (&'static str, &'static str)>;

impl ExprLowering<'_> {
    pub fn dated_series(&mut self, trigger: ExprId, symbol: SymbolId) -> DatedSeries {
        let (mut nodes, mut visited) = (IndexSet::from_iter([(trigger, symbol)]), 0);
        let (mut found, mut reads_calendar) = (DatedSeries::default(), false);
        while let Some(&(id, symbol)) = nodes.get_index(visited) {
            match &self.document.exprs[id].kind {
                ExprKind::Weekday(_) | ExprKind::Calendar(_) => reads_calendar = true,
                ExprKind::Market(series) => {
                    if let Some(spellings) = spellings(*series) {
                        found.entry(symbol).or_insert(spellings);
                    }
                }
                ExprKind::Of(inner, other) => _ = nodes.insert((*inner, self.market.intern(other))),
                // A source is read as its own bar closes.
                ExprKind::Indicator { .. } | ExprKind::Ago { .. } | ExprKind::Correlation { .. } => {}
                kind => nodes.extend(kind.operands().map(|operand| (operand, symbol))),
            }
            visited += 1;
        }
        if reads_calendar { found } else { DatedSeries::default() }
    }
}

fn spellings(series: MarketSeries) -> Option<(&'static str, &'static str)> {
    use MarketSeries::*;
    Some(match series {
        Open => ("open", "open(1d)"),
        HighOfDay => ("HOD", "high(1d)"),
        LowOfDay => ("LOD", "low(1d)"),
        Volume => ("volume", "volume(1d)"),
        Vwap => ("VWAP", "(high(1d) + low(1d) + close(1d)) / 3"),
        Gap => ("gap", "(open(1d) - close(1d, 1)) / close(1d, 1)"),
        PriorClose => ("prior_close", "close(1d, 1)"),
        PriorHigh => ("prior_high", "high(1d, 1)"),
        PriorLow => ("prior_low", "low(1d, 1)"),
        Spot | Bid | Ask | Mid | Last | Spread | PreHigh | PreLow | PreVolume => return None,
    })
}
