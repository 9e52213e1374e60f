//! Tells which plans a revision leaves as they were. One copy answers for all those that differ from it only by symbol.

use super::maps::IndexMap;
use super::program::PlanSource;
use crate::market::Money;
use crate::series::Market;

/// For one old document and one new. It is by the places of two plans as written.
#[derive(Default)]
pub struct Likeness(IndexMap<(usize, usize), bool>);

impl Likeness {
    pub fn is_same(&mut self, old: &PlanSource, new: &PlanSource, r_usd: Option<Money>, market: &mut Market) -> bool {
        let mut compare = || old.is_same_as(new, r_usd, market);
        if old.written().1 == new.written().1 && is_like_any_copy(old) && is_like_any_copy(new) {
            *self.0.entry((old.plan, new.plan)).or_insert_with(compare)
        } else {
            compare()
        }
    }
}

/// Whether nothing in its document singles out its symbol.
fn is_like_any_copy(source: &PlanSource) -> bool {
    let (document, pair) = (&source.document, source.written().1);
    let is_named = document.exprs.name(&pair.exec);
    // A regime reads a plan's own symbol only if the document lists it.
    pair.signal == pair.exec && !is_named && (document.regimes.is_empty() || document.using.pairs.contains(pair))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::bytecode::lower;
    use crate::check::{Options, check};
    use crate::market::{Calendar, Duration};

    #[test]
    fn each_copy_gets_the_answer_that_it_would_alone() {
        let mut market = Market::new(Calendar::Nyse, Duration::DAY, None);
        let mut programs = Vec::new();
        for list in ["A, B, C", "C, A, B", "A, B"] {
            for when in ["spot > 5", "spot > 6", "spot of B > 5", "rank(spot) < 2"] {
                for (regime, gate) in [("", ""), ("REGIME mood calm WHEN gap > 0", "regime {mood: calm}")] {
                    let text =
                        format!("USING {list} {regime} PLAN a budget 0.1R {gate} USING A, B, C WHEN {when} DO buy 1");
                    let analysis = check("plan.kst", &text, &Options::default());
                    let document = analysis.checked.unwrap_or_else(|| panic!("{:?}", analysis.diagnostics));
                    programs.push(lower(Arc::new(document), &[], None, &mut market));
                }
            }
        }
        for (old, new) in programs.iter().flat_map(|old| programs.iter().map(move |new| (old, new))) {
            let mut likeness = Likeness::default();
            for (old, new) in old.plans.iter().zip(&new.plans).map(|(old, new)| (&old.source, &new.source)) {
                assert_eq!(likeness.is_same(old, new, None, &mut market), old.is_same_as(new, None, &mut market));
            }
        }
    }
}
