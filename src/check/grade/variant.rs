//! The documents that a grade runs. Each is an edit of the text that is then checked like any other,
//! so its ids are those of the same edit made by hand.

use std::sync::Arc;

use indexmap::IndexSet;

use crate::check::imports::Saved;
use crate::check::typed::Checked;
use crate::check::{Analysis, Options, check, check_saved};
use crate::diagnostic::FileId;
use crate::syntax::ast::{self, ClauseWord, StatementKind, Versus};
use crate::syntax::{canonical, parse};

/// The canonical text of a document, then of each file that it imports.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Variant(Vec<String>);

impl Variant {
    /// Keeps only `plan` and those that it needs, and takes from the graded plans what `versus` does without.
    pub fn new(document: &Checked, plan: Option<&str>, versus: Option<Versus>) -> Self {
        let texts = [&document.canonical].into_iter().chain(&document.imports);
        let mut trees: Vec<_> = (0..).zip(texts).map(|(file, text)| parse(text, FileId(file)).tree).collect();
        let analysis = check_saved(&document.canonical, &document.imports);
        let plans = analysis.checked.as_ref().map_or(&[][..], |checked| &checked.plans);
        let graded: IndexSet<_> = (0..plans.len())
            .filter(|place| plan.is_none_or(|plan| plans[*place].name.to_lowercase() == plan.to_lowercase()))
            .collect();
        let kept = needed(&analysis, &trees, graded.clone());
        let dropped_clause = match versus {
            Some(Versus::Ungated) => Some(ClauseWord::Regime),
            Some(Versus::Null) => Some(ClauseWord::When),
            Some(Versus::Hold) | None => None,
        };
        for statement in trees.iter_mut().flat_map(|tree| &mut tree.statements) {
            if let StatementKind::Plan(plan) = &mut statement.kind
                && graded.iter().any(|place| plans[*place].span.encloses(plan.name.span))
            {
                plan.clauses.retain(|clause| clause.kind.word() != dropped_clause);
            }
        }
        let dropped = plans.iter().enumerate().filter(|(place, _)| !kept.contains(place));
        let dropped: IndexSet<_> = dropped.map(|(_, plan)| plan.name.to_lowercase()).collect();
        trees[0].statements.retain_mut(|statement| match &mut statement.kind {
            StatementKind::Plan(plan) => !dropped.contains(&plan.name.key()),
            StatementKind::Import(import) => {
                import.names.retain(|name| !dropped.contains(&name.key()));
                !import.names.is_empty()
            }
            _ => true,
        });
        Self(trees.iter().map(canonical).collect())
    }

    /// With these `PARAM`s replaced; or the first thing that is wrong with it.
    pub fn check(&self, set: Vec<(String, String)>) -> Result<Checked, String> {
        let importer = Arc::new(Saved(self.0[1..].to_vec()));
        let analysis = check("variant", &self.0[0], &Options { set, importer: Some(importer) });
        let error = analysis.diagnostics.iter().find(|diagnostic| diagnostic.is_error());
        let fault = error.map(|error| match &error.help {
            Some(help) => format!("{}: {}; {help}", error.code, error.message),
            None => format!("{}: {}", error.code, error.message),
        });
        analysis.checked.ok_or_else(|| fault.or(analysis.usage_error).unwrap_or_default())
    }
}

/// Adds to `kept` the plans that arm them, and those that anything which stays names.
fn needed(analysis: &Analysis, trees: &[ast::Document], mut kept: IndexSet<usize>) -> IndexSet<usize> {
    let Some(document) = &analysis.checked else { return kept };
    let plan_at = |span| document.plans.iter().position(|plan| plan.span.encloses(span));
    let statements = trees.iter().flat_map(|tree| &tree.statements);
    let imports: Vec<_> = statements.filter(|statement| matches!(statement.kind, StatementKind::Import(_))).collect();
    let uses = analysis.references.iter().filter(|used| !imports.iter().any(|import| import.span.encloses(used.span)));
    let mut needs: Vec<_> = uses.filter_map(|used| Some((plan_at(used.span), plan_at(used.definition?)?))).collect();
    for (place, plan) in document.plans.iter().enumerate() {
        needs.extend(plan.arms.iter().map(|armed| (Some(*armed), place)));
    }
    loop {
        let known = kept.len();
        for (user, used) in &needs {
            if user.is_none_or(|user| kept.contains(&user)) {
                kept.insert(*used);
            }
        }
        if kept.len() == known {
            return kept;
        }
    }
}

impl Checked {
    /// The same document, noting the tags of these regimes whenever a plan sends its entry.
    pub fn watching(mut self, regimes: Vec<String>) -> Self {
        self.0.watched_regimes = regimes;
        self
    }

    pub fn without_grades(mut self) -> Self {
        self.0.grades.clear();
        self
    }
}
