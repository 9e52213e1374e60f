//! `USING`: the instruments, and the default expiry.

use indexmap::IndexMap;

use crate::check::checker::{Checker, optional};
use crate::check::expression::value::Place;
use crate::check::typed::{Instruments, Type, Using};
use crate::diagnostic::{Diagnostic, FileId, Span};
use crate::market::Symbol;
use crate::syntax::ast::{self, ClauseKind, ClauseWord, Expr, Statement, StatementKind};

const FURTHEST_EXPIRY_DAYS: i64 = 3650;

/// A `USING` that has passed its checks.
#[derive(Clone)]
pub struct Market {
    pub using: Using,
    pub days_to_expiry: Option<u32>,
}

impl Checker<'_> {
    /// Sets the calendar, and gives the document's own `USING` if it has a sound one.
    pub fn document_using(&mut self, document: &ast::Document) -> Option<Market> {
        let mut own = None;
        let mut first_plan = None;
        let mut all = Vec::new();
        for statement in &document.statements {
            match &statement.kind {
                StatementKind::Using(using) => match (own, first_plan) {
                    (Some((_, first)), _) => self.repeated(statement, first),
                    (None, plan) => {
                        own = Some((using, statement.keyword));
                        all.insert(0, (using, statement.span));
                        plan.into_iter().for_each(|plan| self.late_using(statement.keyword, plan));
                    }
                },
                StatementKind::Plan(plan) => {
                    first_plan = first_plan.or(Some(statement.keyword).filter(|plan| plan.file == FileId::ROOT));
                    all.extend(plan.clauses.iter().filter_map(|clause| match &clause.kind {
                        ClauseKind::Using(using) => Some((using, clause.span)),
                        _ => None,
                    }));
                }
                _ => {}
            }
        }
        self.calendar = self.one_market(&all);
        match own {
            Some((using, _)) => self.using(using),
            None => self.no_using(document),
        }
    }

    fn late_using(&mut self, using: Span, plan: Span) {
        let error = Diagnostic::error("E0207", using, "the document's USING must come before its plans");
        self.report(error.label("too late").also(plan, "the first plan").help("move it to the top"));
    }

    /// Plans that each name their own instruments need no other `USING`.
    fn no_using<T>(&mut self, document: &ast::Document) -> Option<T> {
        let needs_one = |statement: &&Statement| match &statement.kind {
            StatementKind::Plan(plan) => {
                !plan.clauses.iter().any(|clause| clause.kind.word().is_none_or(|word| word == ClauseWord::Using))
            }
            kind => matches!(kind, StatementKind::Wake(_) | StatementKind::View(_) | StatementKind::Regime(_)),
        };
        let has =
            |wanted: fn(&StatementKind) -> bool| document.statements.iter().any(|statement| wanted(&statement.kind));
        let span = match document.statements.iter().find(needs_one) {
            _ if has(|kind| matches!(kind, StatementKind::Invalid)) => return None,
            Some(statement) if statement.keyword.file == FileId::ROOT => statement.keyword,
            Some(_) => document.statements.first()?.keyword,
            None if self.lacks_an_import() || has(|kind| matches!(kind, StatementKind::Plan(_))) => return None,
            None => document.statements.first().map(|statement| statement.keyword).unwrap_or_default(),
        };
        let error =
            Diagnostic::error("E0204", span, "the document does not say what it trades").label("no USING before this");
        self.refuse(error.help("start with a line such as `USING SPY` or `USING BTC-USD crypto`"))
    }

    pub fn using(&mut self, written: &ast::Using) -> Option<Market> {
        let pair = |signal: &ast::Name, exec: &ast::Name| Instruments {
            signal: Symbol::new(&signal.text),
            exec: Symbol::new(&exec.text),
        };
        let pairs = match &written.instruments {
            ast::Instruments::Invalid => return None,
            ast::Instruments::All(_) => vec![Instruments::of(Symbol::new("*"))],
            ast::Instruments::Pair { signal, exec } => vec![pair(signal, exec)],
            ast::Instruments::Symbols(symbols) => self.symbols(symbols).map(Instruments::of).collect(),
        };
        if let Some(expiry) = &written.expiry {
            self.may_have_options(expiry.span)?;
        }
        let days_to_expiry = optional(written.expiry.as_ref(), |expiry| self.expiry(expiry, Place::DOCUMENT))?;
        let all = if let ast::Instruments::All(star) = written.instruments { Some(star) } else { None };
        Some(Market { using: Using { all, pairs }, days_to_expiry })
    }

    /// Each once.
    pub(super) fn symbols(&mut self, written: &[ast::Name]) -> impl Iterator<Item = Symbol> + use<> {
        let mut seen = IndexMap::new();
        for symbol in written {
            if let Some(first) = seen.insert(Symbol::new(&symbol.text), symbol.span) {
                self.duplicate("symbol", symbol, first);
            }
        }
        seen.into_keys()
    }

    pub fn expiry(&mut self, expr: &Expr, at: Place) -> Option<u32> {
        let value = self.typed(expr, Type::Expiry, at, "an expiry")?;
        self.whole_in(value, 0..=FURTHEST_EXPIRY_DAYS, "an expiry in days").map(|days| days as u32)
    }
}

#[cfg(test)]
mod tests {
    use crate::check::testing::{accepted, rules};

    rules! {
        no_using "E0204" ["PLAN a budget 1R DO buy 0.5\nPLAN b budget 1R DO buy 1 ATM C", ""]
        late_using "E0207" ["PLAN a budget 1R DO buy 1\nLET n = 1\nUSING XYZ"]
        two_calendars "E0208" ["USING BTC crypto\nPLAN a budget 1R USING ETH DO buy 0.5"]
        options_on_crypto "E0410" ["USING BTC crypto PLAN a budget 1R DO sell 1 ATM C, buy 1 +1 C"]
    }

    #[test]
    fn a_plan_may_name_its_own_instruments() {
        let document = accepted("~ DO buy 1 PLAN b budget 0.1R USING signal spx exec spy DO buy 1");
        let execs = document.plans.iter().map(|plan| plan.using.pairs[0].exec.as_str());
        assert_eq!(execs.collect::<Vec<_>>(), ["XYZ", "SPY"]);
        accepted("PLAN a budget 1R USING SPY DO buy 1");
    }
}
