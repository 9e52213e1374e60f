//! Finds the averages and bands that a document holds prices against, for a chart to draw. It adds no code.

use super::lower_expr::ExprLowering;
use super::maps::IndexMap;
use super::program::Line;
use crate::check::typed::{ExprId, ExprKind, Exprs, IndicatorKind, MarketSeries, Type};

/// For each symbol; and for as many symbols as are ever charted.
const MAX_LINES: usize = 6;
const MAX_SYMBOLS: usize = 8;
const LONGEST_LABEL: usize = 40;

impl ExprLowering<'_> {
    pub fn lines(&self) -> Vec<Line> {
        let (exprs, mut found) = (&self.document.exprs, IndexMap::<_, IndexMap<_, _>>::default());
        let mut is_line = IndexMap::default();
        for &(id, place) in self.lowered.keys() {
            let (ExprKind::Compare(_, a, b) | ExprKind::CrossesAbove(a, b) | ExprKind::CrossesBelow(a, b)) =
                exprs[id].kind
            else {
                continue;
            };
            if found.len() == MAX_SYMBOLS && !found.contains_key(&place.symbol) {
                continue;
            }
            for side in
                [a, b].into_iter().filter(|side| *is_line.entry(*side).or_insert_with(|| is_a_line(exprs, *side)))
            {
                if let Some(register) = self.lowered.get(&(side, place)) {
                    found.entry(place.symbol).or_default().entry(*register).or_insert(side);
                }
            }
        }
        let label = |id: ExprId| {
            let words = Vec::from_iter(self.document.sources.slice(exprs[id].span).split_whitespace());
            words.join(" ").chars().take(LONGEST_LABEL).collect()
        };
        let lines = found.iter().flat_map(|(symbol, own)| {
            own.iter().take(MAX_LINES).map(|(register, id)| Line {
                label: label(*id),
                symbol: *symbol,
                value: self.builder.routine(*register),
            })
        });
        lines.collect()
    }
}

/// A price that is made of the symbol's own averages, extremes or VWAP, and of no position.
fn is_a_line(exprs: &Exprs, id: ExprId) -> bool {
    let smooths = |kind: &ExprKind| match kind {
        ExprKind::Indicator { kind, .. } => *kind != IndicatorKind::BarsSince,
        _ => matches!(kind, ExprKind::Market(MarketSeries::Vwap) | ExprKind::OpeningHigh(_) | ExprKind::OpeningLow(_)),
    };
    let is_foreign = |kind: &ExprKind| {
        matches!(kind, ExprKind::Of(..) | ExprKind::Trade(_) | ExprKind::Rank(..) | ExprKind::Total(_))
    };
    exprs[id].ty == Type::Price
        && exprs.nodes_of(id).any(|node| smooths(&node.kind))
        && !exprs.nodes_of(id).any(|node| is_foreign(&node.kind))
}
