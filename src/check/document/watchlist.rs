//! Lists the symbols of `USING *`, and bounds what a watchlist multiplies: each symbol gets a copy of the plans,
//! and of all that they read.

use crate::check::check_saved;
use crate::check::checker::Checker;
use crate::check::typed::{Checked, Instruments, Using};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::market::Symbol;
use crate::syntax::ast::{self, ClauseKind, StatementKind};
use crate::syntax::{canonical, parse};

const MAX_COPIES: usize = 100_000;
const MAX_COPIED_NODES: usize = 3_000_000;

#[derive(Default)]
pub struct Copies {
    /// Of plans and wakes.
    count: usize,
    longest_list: usize,
}

impl Copies {
    pub fn add(&mut self, using: &Using) {
        self.count += using.pairs.len();
        self.longest_list = self.longest_list.max(using.pairs.len());
    }
}

impl Checker<'_> {
    /// `keyword` starts the statement that was checked last.
    pub fn bound_copies(&mut self, copies: &Copies, keyword: Span) -> Option<()> {
        let message = match copies.longest_list.saturating_mul(self.exprs.0.len()) {
            _ if copies.count > MAX_COPIES => "the watchlist makes more than 100,000 copies of plans and wakes",
            _ if copies.longest_list <= 1 => return Some(()),
            nodes if nodes > MAX_COPIED_NODES => "copied for each symbol, the document has more than 3,000,000 nodes",
            _ => return Some(()),
        };
        let error = Diagnostic::error("E0608", keyword, message).label("this passes the limit");
        self.refuse(error.help("split the symbols between several documents"))
    }
}

impl Checked {
    /// The same document with these symbols, in alphabetical order, for each `USING *`. Its ids are those of the
    /// document with that list written out.
    pub fn over(mut self, mut symbols: Vec<Symbol>) -> Result<Self, String> {
        if self.unlisted().is_none() {
            return Ok(self);
        }
        if symbols.is_empty() {
            return Err("`USING *` finds no stock on the tapes; add a tape with prices".into());
        }
        symbols.sort();
        symbols.dedup();
        let document = &mut self.0;
        for text in [&mut document.canonical].into_iter().chain(&mut document.imports) {
            *text = with_list(text, &symbols);
        }
        let listed = check_saved(&document.canonical, &document.imports);
        if let Some(error) = listed.diagnostics.iter().find(|found| found.is_error()) {
            let count = symbols.len();
            return Err(format!(
                "with the {count} symbols of `USING *`, {}; give fewer tapes, or list them",
                error.message
            ));
        }
        let plans = document.plans.iter_mut().map(|plan| &mut plan.using);
        let usings = plans.chain(document.wakes.iter_mut().map(|wake| &mut wake.using)).chain([&mut document.using]);
        for using in usings.filter(|using| using.all.is_some()) {
            *using = Using::of(symbols.iter().cloned().map(Instruments::of).collect());
        }
        Ok(self)
    }
}

fn with_list(canonical_text: &str, symbols: &[Symbol]) -> String {
    let list = |using: &mut ast::Using| {
        if let ast::Instruments::All(span) = using.instruments {
            let names = symbols.iter().map(|symbol| ast::Name { text: symbol.to_string(), span });
            using.instruments = ast::Instruments::Symbols(names.collect());
        }
    };
    let mut tree = parse(canonical_text, FileId::ROOT).tree;
    for statement in &mut tree.statements {
        match &mut statement.kind {
            StatementKind::Using(using) => list(using),
            StatementKind::Plan(plan) => plan.clauses.iter_mut().for_each(|clause| {
                if let ClauseKind::Using(using) = &mut clause.kind {
                    list(using);
                }
            }),
            _ => {}
        }
    }
    canonical(&tree)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::accepted;

    #[test]
    fn a_star_becomes_the_list_written_out() {
        const TEXT: &str = "USING * PARAM budget = 1 WAKE w WHEN gap > 0 PLAN a USING * budget 1R DO buy 1 PLAN b budget 1R USING Z DO buy 1";
        let listed = accepted(TEXT).over(["b", "BRK B", "a", "b"].map(Symbol::new).into()).unwrap();
        let by_hand = accepted(&TEXT.replace('*', "A, B, \"BRK B\""));
        assert_eq!((&listed.canonical, listed.symbols()), (&by_hand.canonical, by_hand.symbols()));
        assert_eq!((&listed.wakes[0].using, listed.unlisted()), (&by_hand.using, None));
    }

    #[test]
    fn a_star_needs_a_symbol_and_keeps_the_limits() {
        let plans: String = (0..101).map(|n| format!(" PLAN p{n} budget 1R DO buy 1")).collect();
        let over = |count| {
            accepted(&format!("USING *{plans}")).over((0..count).map(|n| Symbol::new(&format!("S{n}"))).collect())
        };
        assert!(over(0).unwrap_err().contains("no stock"));
        assert!(over(1000).unwrap_err().contains("100,000 copies"));
    }
}
