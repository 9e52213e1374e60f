//! Warnings about a document as a whole: what will run, but hardly as it was meant to.

mod account;
mod afford;
mod claim;
mod entries;
mod half_day;
mod legs;
mod levels;
mod refute;
mod schedule;
mod slips;
mod terms;
#[cfg(test)]
mod tests;
mod triggers;

use indexmap::{IndexMap, IndexSet};

use super::account::Account;
use super::checker::Checker;
use super::typed::{Ceiling, Document, Plan};
use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::market::Number;
use crate::syntax::ast::{self, ClauseKind, StatementKind};

/// The most further places that one warning points at.
const MAX_LABELS: usize = 8;

/// The statements of every file, in the order of their places.
struct Outline<'a> {
    statements: Vec<&'a ast::Statement>,
}

impl Checker<'_> {
    /// `document` holds the parts of `written` that are sound, but not yet their expressions.
    pub fn lint(&mut self, written: &ast::Document, document: &Document) {
        if self.is_past_a_limit() {
            return;
        }
        let mut statements: Vec<_> = written.statements.iter().collect();
        statements.sort_by_key(|statement| statement.span);
        let written = &Outline { statements };
        let mut warnings = triggers::warnings(self, written, document);
        warnings.extend(budgets(written, &document.plans));
        warnings.extend(account::warnings(self, written, document));
        warnings.extend(entries::warnings(&self.exprs, written, document));
        warnings.extend(document.plans.iter().flat_map(|plan| legs::warnings(&self.exprs, plan)));
        warnings.extend(self.undefined_tags(written));
        warnings.extend(self.unused_views(written));
        warnings.into_iter().for_each(|warning| self.report(warning));
        // That of a plan which enters every day spans its whole ticket, and says nothing of what is in it.
        let mut told: Vec<_> = self.diagnostics.iter().filter(|it| it.code != "W0310").map(Diagnostic::span).collect();
        told.sort();
        for slip in slips::warnings(self, written, document) {
            // A trigger or a time that has its own diagnostic needs no second.
            let after = told.partition_point(|span| span.before() <= slip.span().before());
            if !told[..after].last().is_some_and(|span| span.encloses(slip.span())) {
                self.report(slip);
            }
        }
        drop_echoes(&mut self.diagnostics, written, self.sources);
    }

    fn undefined_tags(&self, written: &Outline) -> Vec<Diagnostic> {
        let (mut defined, mut gates) = (IndexMap::<_, IndexMap<_, _>>::new(), Vec::new());
        for statement in &written.statements {
            match &statement.kind {
                StatementKind::Regime(ast::Regime { tag, .. }) => {
                    defined.entry(tag.regime.key()).or_default().insert(tag.tag.key(), tag.tag.span);
                }
                StatementKind::Plan(plan) => gates.extend(plan.clauses.iter().flat_map(|clause| match &clause.kind {
                    ClauseKind::Regime(tags) => &tags[..],
                    _ => &[],
                })),
                _ => {}
            }
        }
        let undefined = |ast::RegimeTag { regime, tag }: &ast::RegimeTag| {
            let tags = defined.get(&regime.key());
            if tags.is_some_and(|tags| tags.contains_key(&tag.key()))
                || self.is_doubtful(regime)
                || self.is_doubtful(tag)
            {
                return None;
            }
            let (span, regime, tag) = (regime.span.to(tag.span), &regime.text, &tag.text);
            let warning = Diagnostic::warning("W0202", span, format!("nothing makes the regime `{regime}` `{tag}`"))
                .label("the plan waits for this tag")
                .help(format!("unless the tape sets it, the plan never enters; add `REGIME {regime} {tag} WHEN …`"));
            let others = tags.into_iter().flat_map(IndexMap::values).take(MAX_LABELS);
            Some(others.fold(warning, |warning, other| warning.also(*other, "a tag that it can have")))
        };
        gates.into_iter().filter_map(undefined).collect()
    }

    fn unused_views(&self, written: &Outline) -> Vec<Diagnostic> {
        let (mut views, mut delivered) = (Vec::new(), IndexSet::new());
        for statement in &written.statements {
            match &statement.kind {
                StatementKind::View(view) if statement.span.file == FileId::ROOT => views.push(&view.name),
                StatementKind::Wake(wake) => delivered.extend(wake.deliver.iter().map(ast::Name::key)),
                _ => {}
            }
        }
        // The first view serves the wakes that name none.
        let unused =
            views.into_iter().skip(1).filter(|name| !delivered.contains(&name.key()) && !self.is_doubtful(name));
        let warning = |name: &ast::Name| {
            Diagnostic::warning("W0201", name.span, format!("no wake delivers the view `{}`", name.text))
                .label("defined here")
                .help(format!("add `DELIVER {}` to a WAKE, or remove the view", name.text))
        };
        unused.map(warning).collect()
    }
}

/// Replaces the warnings of a sound document that depend on the account.
pub fn weigh(document: &Document, account: &Account, diagnostics: &mut Vec<Diagnostic>) {
    let is_overruled = |code| match code {
        "W0404" => Some(account.allowance(document).0) != document.allowance,
        "W0508" => account.multiplier.is_some(),
        _ => false,
    };
    diagnostics.retain(|found| !afford::CODES.contains(&found.code) && !is_overruled(found.code));
    diagnostics.extend(afford::warnings(document, account));
    diagnostics.sort_by_key(Diagnostic::span);
}

/// A weighted plan takes its weight, whatever its budget.
fn budgets(written: &Outline, plans: &[Plan]) -> Option<Diagnostic> {
    let in_r = |plan: &Plan| if let Ceiling::InR(count) = plan.budget { count } else { Number::ZERO };
    let plans: Vec<_> = plans.iter().filter(|plan| !plan.is_weighted() && in_r(plan) > Number::ZERO).collect();
    let share = |plan: &Plan| Number(in_r(plan).0 * plan.using.pairs.len() as i128);
    let mut total = Number::ZERO;
    let totals: Vec<_> = (plans.iter().map(|plan| {
        total += share(plan);
        total
    }))
    .collect();
    let past = totals.iter().position(|total| *total > Number::whole(1))?;
    let place = |plan: &Plan| clause_span(written, plan, ast::ClauseWord::Budget);
    let label = |plan: &Plan| match plan.using.pairs.len() {
        1 => plan.budget.to_string(),
        symbols => format!("{} for each of {symbols} symbols", plan.budget),
    };
    let message = format!("the budgets add up to {total}R, but a session may risk only 1R");
    let warning = Diagnostic::warning("W0402", place(plans[past]), message)
        .label(format!("{}, which passes 1R", label(plans[past])))
        .help("plans that trigger together compete for that 1R; lower the budgets so that each has its share");
    let others = plans[..past].iter().chain(&plans[past + 1..]).take(MAX_LABELS);
    Some(others.fold(warning, |warning, plan| warning.also(place(plan), label(plan))))
}

/// The statement in which `span` starts.
fn statement_at<'a>(written: &Outline<'a>, span: Span) -> Option<&'a ast::Statement> {
    let place = |span: Span| (span.file, span.start);
    let after = written.statements.partition_point(|statement| place(statement.span) <= place(span));
    written.statements[..after].last().copied().filter(|statement| statement.span.file == span.file)
}

fn clauses<'a>(written: &Outline<'a>, plan: &Plan) -> &'a [ast::Clause] {
    match statement_at(written, plan.span).map(|statement| &statement.kind) {
        Some(StatementKind::Plan(plan)) => &plan.clauses,
        _ => &[],
    }
}

/// Where a clause is written; without one, the plan.
fn clause_span(written: &Outline, plan: &Plan, word: ast::ClauseWord) -> Span {
    clauses(written, plan)
        .iter()
        .find(|clause| clause.kind.word() == Some(word))
        .map_or(plan.span, |clause| clause.span)
}

/// Removes the warnings that mending an error might take away.
fn drop_echoes(diagnostics: &mut Vec<Diagnostic>, written: &Outline, sources: &Sources) {
    let errors = || diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    if errors().next().is_none() {
        return;
    }
    let home = |diagnostic: &Diagnostic| statement_at(written, diagnostic.span()).map(|statement| statement.span);
    let broken: IndexSet<_> = errors().map(home).collect();
    let misread: IndexSet<_> = errors().filter(|error| error.code.starts_with("E01")).map(home).collect();
    let has_name_error = errors().any(|error| error.code.starts_with("E02"));
    // A check that gave up part way has not seen every use, so the text is asked instead.
    let mut mentions = IndexMap::<_, usize>::new();
    let texts = written.statements.iter().map(|statement| sources.slice(statement.span));
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    words.for_each(|word| *mentions.entry(word.to_lowercase()).or_default() += 1);
    let is_mentioned = |name: Span| mentions.get(&sources.slice(name).to_lowercase()).is_some_and(|count| *count > 1);
    diagnostics.retain(|diagnostic| match diagnostic.code {
        _ if diagnostic.is_error() => true,
        "W0201" if has_name_error || is_mentioned(diagnostic.span()) => false,
        "W0202" | "W0402" if has_name_error => false,
        "W0309" | "W0310" | "W0404" | "W0405" | "W0407" => false,
        "W0101" | "W0201" | "W0401" | "W0502" => !broken.contains(&home(diagnostic)),
        _ => !misread.contains(&home(diagnostic)),
    });
}
