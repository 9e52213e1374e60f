//! The state of one check, and the sink for its diagnostics.

use indexmap::{IndexMap, IndexSet};

use super::names::scope::Scope;
use super::typed::{Checked, Document, Exprs, Type};
use super::{Analysis, Reference};
use crate::diagnostic::{Diagnostic, Sources, Span};
use crate::market::Calendar;

pub struct Checker<'a> {
    pub sources: &'a Sources,
    pub scope: Scope<'a>,
    /// Empty if `USING` is missing or broken, and then no rule that needs it applies.
    pub calendar: Option<Calendar>,
    pub exprs: Exprs,
    /// The outermost use of a `LET` that is being inlined.
    pub inlining: Option<Span>,
    /// How many nodes the `LET`s have added so far.
    pub inlined_nodes: u64,
    /// How deep the expression being typed is, with its `LET`s inlined.
    pub depth: usize,
    pub diagnostics: Vec<Diagnostic>,
    /// A fault in a `LET` is met at each use, and told once.
    reported: IndexSet<(&'static str, Span)>,
    references: IndexMap<Span, Reference>,
    limit: Option<Diagnostic>,
}

impl<'a> Checker<'a> {
    pub fn new(sources: &'a Sources, from_parser: Vec<Diagnostic>) -> Self {
        Self {
            sources,
            scope: Scope::default(),
            calendar: None,
            exprs: Exprs::default(),
            inlining: None,
            inlined_nodes: 0,
            depth: 0,
            diagnostics: from_parser,
            reported: IndexSet::new(),
            references: IndexMap::new(),
            limit: None,
        }
    }

    /// Everything but the sources, which the caller owns.
    pub fn finish(mut self, document: Option<Document>) -> Analysis {
        if let Some(limit) = self.limit {
            return Analysis { diagnostics: vec![limit], ..Analysis::default() };
        }
        let has_errors = self.has_errors();
        debug_assert!(has_errors || document.is_some(), "a check failed without saying why");
        self.diagnostics.sort_by_key(Diagnostic::span);
        let (checked, draft) = if has_errors { (None, document) } else { (document.map(Checked), None) };
        Analysis {
            diagnostics: self.diagnostics,
            checked,
            draft,
            references: self.references.into_values().collect(),
            ..Analysis::default()
        }
    }

    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        let span = diagnostic.span();
        if !self.reported.insert((diagnostic.code, span)) {
            return;
        }
        if let Some(used) = self.inlining.filter(|used| !used.encloses(span)) {
            diagnostic = diagnostic.also(used, "in this use");
        }
        if diagnostic.is_limit() {
            self.limit.get_or_insert(diagnostic);
        } else {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports a fault, and gives up on the thing being checked.
    pub fn refuse<T>(&mut self, diagnostic: Diagnostic) -> Option<T> {
        self.report(diagnostic);
        None
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    pub fn is_past_a_limit(&self) -> bool {
        self.limit.is_some()
    }

    /// Whether to look for the nearest name: each search reads every name, so their count has a bound.
    pub fn may_suggest(&self) -> bool {
        self.reported.len() < 100
    }

    pub fn refer(&mut self, span: Span, definition: Option<Span>, ty: Option<Type>) {
        self.references.entry(span).or_insert(Reference { span, definition, ty });
    }

    pub fn text(&self, span: Span) -> &'a str {
        self.sources.slice(span)
    }

    pub fn quote(&self, span: Span) -> String {
        format!("`{}`", self.excerpt(span))
    }

    /// The text of a span for a message: on one line, and cut short if long.
    pub fn excerpt(&self, span: Span) -> String {
        const LONGEST: usize = 40;
        let text = self.text(span);
        let line = text.lines().next().unwrap_or_default();
        let kept: String = line.chars().take(LONGEST).collect();
        format!("{kept}{}", if kept.len() < text.len() { "…" } else { "" })
    }
}

/// Checks a part that may be left out: `None` if it is there and wrong.
pub fn optional<W, T>(written: Option<W>, check: impl FnOnce(W) -> Option<T>) -> Option<Option<T>> {
    written.map_or(Some(None), |written| check(written).map(Some))
}

/// Checks every item, even after one has failed.
pub fn every<T>(items: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}
