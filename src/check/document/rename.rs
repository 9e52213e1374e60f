//! Gives a document's symbols other names, for a run whose agent must not know them.

use indexmap::IndexMap;
use regex::{Captures, Regex};

use crate::check::check_saved;
use crate::check::typed::{Checked, ExprKind, Type};
use crate::diagnostic::FileId;
use crate::market::{Number, Symbol};
use crate::syntax::ast::{ClauseKind, Instruments, Name, StatementKind, Using};
use crate::syntax::{canonical, parse};

impl Checked {
    /// Every symbol that it names.
    pub fn named_symbols(&self) -> Vec<Symbol> {
        let all: indexmap::IndexSet<_> =
            self.symbols().into_iter().chain(self.tradable.iter().flatten().cloned()).collect();
        Vec::from_iter(all)
    }

    /// The text of the first price or distance that it writes in dollars, which means something only at one scale.
    pub fn first_price(&self) -> Option<&str> {
        let is_price = |ty| matches!(ty, Type::Price | Type::Distance);
        let mut prices = self
            .exprs
            .0
            .iter()
            .filter(|expr| is_price(expr.ty) && matches!(expr.kind, ExprKind::Const(it) if it != Number::ZERO));
        prices.next().map(|expr| self.sources.slice(expr.span))
    }

    /// Its ids are those of the document written with the new names.
    pub fn renamed(&self, names: &IndexMap<Symbol, Symbol>) -> Result<Self, String> {
        let imports = Vec::from_iter(self.imports.iter().map(|text| renamed(text, names)));
        let analysis = check_saved(&renamed(&self.canonical, names), &imports);
        let error = analysis.diagnostics.iter().find(|found| found.is_error()).map(|error| error.message.clone());
        analysis.checked.ok_or_else(|| format!("with its symbols renamed, {}", error.unwrap_or_default()))
    }
}

fn renamed(canonical_text: &str, names: &IndexMap<Symbol, Symbol>) -> String {
    let rename =
        |name: &mut Name| names.get(&Symbol::new(&name.text)).into_iter().for_each(|new| name.text = new.to_string());
    let in_using = |using: &mut Using| match &mut using.instruments {
        Instruments::Symbols(symbols) => symbols.iter_mut().for_each(rename),
        Instruments::Pair { signal, exec } => [signal, exec].into_iter().for_each(rename),
        Instruments::All(_) | Instruments::Invalid => {}
    };
    let mut tree = parse(canonical_text, FileId::ROOT).tree;
    for statement in &mut tree.statements {
        match &mut statement.kind {
            StatementKind::Using(using) => in_using(using),
            StatementKind::Symbols(symbols) => symbols.iter_mut().for_each(rename),
            StatementKind::Plan(plan) => plan.clauses.iter_mut().for_each(|clause| {
                if let ClauseKind::Using(using) = &mut clause.kind {
                    in_using(using);
                }
            }),
            _ => {}
        }
    }
    // Canonical text has one way to write it, and spaces around each operator.
    let of = Regex::new(r#" of (?:"([^"]*)"|([A-Z0-9_./-]+))"#).expect("the pattern is fixed");
    let new = |found: &Captures| {
        let new = found.get(1).or(found.get(2)).and_then(|name| names.get(&Symbol::new(name.as_str())));
        new.map_or(found[0].to_owned(), |new| format!(" of {new}"))
    };
    of.replace_all(&canonical(&tree), new).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::testing::accepted;

    #[test]
    fn only_symbols_are_renamed_even_where_they_are_spelled_as_words() {
        let text = |[r, c, b]: [&str; 3]| {
            format!(
                "USING {r}, {c} RISK symbols {r}, {c} PLAN c budget 0.1R WHEN spot of {b} > sma(5, 1d) of {r} DO buy 1% STOP -1%"
            )
        };
        let document = accepted(&text(["R", "c", "\"BRK B\""]));
        let names = document.named_symbols().into_iter().zip(["X", "Y", "Z"].map(Symbol::new)).collect();
        assert_eq!(document.renamed(&names).unwrap().canonical, accepted(&text(["X", "Y", "Z"])).canonical);
        assert_eq!(document.first_price(), None);
        assert_eq!(accepted("USING X PLAN a budget 1R WHEN spot < 500 DO buy 1 STOP -1%").first_price(), Some("500"));
    }
}
