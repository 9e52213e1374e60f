//! Names, types and the fail-closed rules. Gives the typed AST, and knows nothing of tapes.
//!
//! A check that fails reports its fault and gives `None`, about which nothing more is said.

mod account;
mod checker;
mod cycles;
mod document;
pub mod explain;
mod expression;
mod fix;
mod format;
mod grade;
#[cfg(test)]
mod grammar_tests;
mod imports;
mod lint;
mod names;
mod plan;
mod reading;
#[cfg(test)]
mod testing;
pub mod typed;

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, FileId, Sources, Span};
use crate::market::{Calendar, Symbol};
use crate::syntax::{self, Parsed, ast};
pub use account::{Account, Limits};
use builtins::Builtin;
use checker::Checker;
pub use document::risk::forbidden;
pub use explain::card::{card_of, card_topics};
pub use fix::mend;
pub use format::format;
pub use grade::FILL_MODELS;
pub use grade::variant::Variant;
use imports::Files;
pub use imports::stdlib;
pub use imports::{ImportFault, ImportedFile, Importer, Kind, defined_by};
pub use names::Word;
pub use names::builtins;
pub use plan::proof::{Proof, prove};
pub use plan::written::is_whole;
pub use reading::Readings;
use typed::{Checked, Type};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The name and new value of each `PARAM` to replace.
    pub set: Vec<(String, String)>,
    /// Without one, a document can import only from `std/`.
    pub importer: Option<Arc<dyn Importer>>,
}

/// All that a check finds out.
#[derive(Debug, Default)]
pub struct Analysis {
    pub sources: Sources,
    /// In the order of their places.
    pub diagnostics: Vec<Diagnostic>,
    /// Present only without errors.
    pub checked: Option<Checked>,
    /// What is wrong with the options, as opposed to the document. It ends the check.
    pub usage_error: Option<String>,
    pub references: Vec<Reference>,
    /// The path of each `IMPORT`, in whichever file, and the file that it leads to.
    pub imports: Vec<(Span, FileId)>,
    /// By file, the path of the document's own `IMPORT` that leads to it.
    pub entrances: Vec<Option<Span>>,
    /// With errors, the parts that did check. It is for editors, and cannot be run.
    pub draft: Option<typed::Document>,
    /// What its sizes were weighed against.
    pub account: Account,
}

impl Analysis {
    /// Works out again the warnings that depend on a run's money.
    pub fn for_account(self, account: Account) -> Self {
        if account == self.account { self } else { Self { account, ..self }.weighed() }
    }

    fn weighed(mut self) -> Self {
        if let Some(document) = &self.checked {
            lint::weigh(document, &self.account, &mut self.diagnostics);
        }
        self.pointed_at_imports()
    }

    /// Ties each diagnostic about another file to the document, which is the only file that a fix may edit.
    pub fn pointed_at_imports(mut self) -> Self {
        for diagnostic in &mut self.diagnostics {
            let is_foreign = |span: Span| span.file != FileId::ROOT;
            let foreign = diagnostic.fixes.extract_if(.., |fix| fix.edits.iter().any(|edit| is_foreign(edit.span)));
            let advice = foreign.map(|fix| fix.title).reduce(|first, second| format!("{first}, or {second}"));
            diagnostic.help = diagnostic.help.take().or(advice);
            let entrance = self.entrances.get(diagnostic.span().file.0 as usize).copied().flatten();
            if let Some(path) = entrance.filter(|_| diagnostic.labels.iter().all(|label| is_foreign(label.span))) {
                *diagnostic = diagnostic.clone().also(path, "imported here");
            }
        }
        self
    }
}

/// A use of a name.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub span: Span,
    /// Empty for a built-in.
    pub definition: Option<Span>,
    /// In a `LET`, the type at its first use.
    pub ty: Option<Type>,
}

/// Checks the document `text`, which messages call `name`.
pub fn check(name: &str, text: &str, options: &Options) -> Analysis {
    let mut sources = Sources::default();
    let parsed = syntax::parse(text, sources.add(name, text));
    let mut files = Files::load(parsed, &mut sources, options.importer.as_deref());
    let found = std::mem::take(&mut files.diagnostics);
    let usage_error = names::params::set(files.params(), &options.set, &mut sources).err();
    // A `PARAM` that did not parse, or could not be imported, is the document's fault.
    if usage_error.is_some() && !found.iter().any(Diagnostic::is_error) {
        return Analysis { sources, usage_error, ..Analysis::default() };
    }
    let imports = files.targets.iter().map(|(path, file)| (*path, *file)).collect();
    let linked = files.link();
    let analysis = match found.iter().find(|diagnostic| diagnostic.is_limit()) {
        Some(limit) => Analysis { diagnostics: vec![limit.clone()], ..Analysis::default() },
        None => {
            let mut checker = Checker::new(&sources, found);
            let document = checker.document(&linked);
            checker.finish(document)
        }
    };
    Analysis { sources, imports, entrances: linked.imports.entrances.clone(), ..analysis }.weighed()
}

/// Checks the `canonical` and `imports` of a checked document again, which needs none of its files.
pub fn check_saved(canonical: &str, imports: &[String]) -> Analysis {
    let importer = Arc::new(imports::Saved(imports.to_vec()));
    check("saved document", canonical, &Options { importer: Some(importer), ..Options::default() })
}

/// Checks one expression of any type, as a document whose one view shows it. All of `std/` is in sight.
pub fn check_expression(text: &str, calendar: Calendar, symbol: Symbol) -> Analysis {
    let mut sources = Sources::default();
    let parsed = syntax::parse_expression(text, sources.add("expression", text));
    let linked = Files::load(Parsed { tree: prelude(), diagnostics: Vec::new() }, &mut sources, None).link();
    let mut checker = Checker::new(&sources, parsed.diagnostics);
    checker.declare(&linked);
    checker.definitions();
    let document = checker.lone_expression(&parsed.tree, calendar, symbol);
    let analysis = checker.finish(document);
    Analysis { sources, ..analysis }
}

/// A document that imports each `LET` and `PARAM` of `std/` that would hide no built-in.
fn prelude() -> ast::Document {
    let span = Span::default();
    let name = |text: &str| ast::Name { text: text.into(), span };
    let is_built_in = |name: &str| Builtin::find(name, true).or(Builtin::find(name, false)).is_some();
    let values = stdlib::entries().iter().filter(|entry| entry.kind == Kind::Value && !is_built_in(&entry.name));
    let imports = values.map(|entry| ast::Import { names: vec![name(&entry.name)], path: Some(name(entry.module)) });
    let statements =
        imports.map(|import| ast::Statement { kind: ast::StatementKind::Import(import), keyword: span, span });
    ast::Document { statements: statements.collect(), ..ast::Document::default() }
}
