//! The names that a document defines or imports, and the signatures of those that can be called.

use std::ops::Range;

use crate::check::builtins::Builtin;
use crate::check::{Analysis, Kind, defined_by, stdlib};
use crate::diagnostic::{FileId, Span};
use crate::syntax::ast::{Document, Import, StatementKind};
use crate::syntax::parse;

#[derive(Clone)]
pub struct Named {
    pub kind: Kind,
    pub name: String,
    /// The name, with the parameters of a function.
    pub signature: String,
    /// The comment above it.
    pub meaning: String,
}

pub struct Sight<'a> {
    analysis: &'a Analysis,
    pub document: Document,
    pub names: Vec<Named>,
}

impl<'a> Sight<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        let text = analysis.sources.text(FileId::ROOT);
        let document = parse(text, FileId::ROOT).tree;
        let mut sight = Self { analysis, names: defined_in(&document, text), document };
        let imported: Vec<_> = sight.imports().flat_map(|(_, import)| sight.imported_by(import)).collect();
        sight.names.extend(imported);
        sight
    }

    /// Each `IMPORT`, and where it starts.
    pub fn imports(&self) -> impl Iterator<Item = (usize, &Import)> {
        self.document.statements.iter().filter_map(|statement| match &statement.kind {
            StatementKind::Import(import) => Some((statement.span.start, import)),
            _ => None,
        })
    }

    fn imported_by(&self, import: &Import) -> Vec<Named> {
        let mut offered = import.path.as_ref().map(|path| self.offered_by(&path.text)).unwrap_or_default();
        offered.retain(|named| import.names.iter().any(|name| name.key() == named.name.to_lowercase()));
        offered
    }

    /// What a module of `std/` defines, or a file that the check has read.
    pub fn offered_by(&self, path: &str) -> Vec<Named> {
        let built_in = stdlib::MODULES.iter().find(|module| module.path.eq_ignore_ascii_case(path));
        let tail = path.trim_start_matches(['.', '/']);
        let read = || self.analysis.sources.imported().find(|(name, _)| std::path::Path::new(name).ends_with(tail));
        let text = built_in.map(|module| module.text).or_else(|| read().map(|(_, text)| text)).unwrap_or_default();
        defined_in(&parse(text, FileId::ROOT).tree, text)
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Named> {
        self.names.iter().filter(move |named| named.kind == kind)
    }

    pub fn value(&self, name: &str) -> Option<&Named> {
        let key = name.to_lowercase();
        self.of_kind(Kind::Value).find(|named| named.name.to_lowercase() == key)
    }

    /// The signature and meaning of what a call of `name` means, or would mean once imported.
    pub fn function(&self, name: &str) -> Option<(&str, &str)> {
        // A plain name hides no built-in function.
        let own = self.value(name).filter(|named| named.signature != named.name);
        let own = own.map(|named| (named.signature.as_str(), named.meaning.as_str()));
        own.or_else(|| Builtin::find(name, true).map(|builtin| (builtin.signature, builtin.meaning)))
            .or_else(|| stdlib::find(name).map(|entry| (entry.signature.as_str(), entry.meaning)))
            .filter(|(signature, _)| signature.ends_with(')'))
    }
}

fn defined_in(document: &Document, text: &str) -> Vec<Named> {
    let named = document.statements.iter().filter_map(|statement| {
        let (kind, name) = defined_by(statement).filter(|(_, name)| !name.text.is_empty())?;
        let signature = match &statement.kind {
            StatementKind::Let(definition) => definition.signature(),
            _ => name.text.clone(),
        };
        Some(Named { kind, name: name.text.clone(), signature, meaning: comment_above(text, statement.span) })
    });
    named.collect()
}

/// The run of comment lines that ends on the line before the statement.
pub fn comment_above(text: &str, statement: Span) -> String {
    let before = text[..statement.start].trim_start_matches('\u{feff}');
    let lines = split_lines(before.trim_end_matches([' ', '\t'])).rev();
    let mut comments: Vec<_> = lines.map_while(|line| line.trim_start().strip_prefix('#')).map(str::trim).collect();
    comments.reverse();
    comments.join("\n")
}

pub fn split_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().flat_map(|line| line.split_terminator('\r').chain(line.is_empty().then_some("")))
}

/// Where each parameter stands in a signature such as `sma(n, tf[, source])`.
pub fn parameters(signature: &str) -> Vec<Range<usize>> {
    let Some(open) = signature.find('(') else { return Vec::new() };
    let mut start = open + 1;
    let ranges = signature[start..].split(',').map(|part| {
        let range = start + part.len() - part.trim_start().len()..start + part.trim_end_matches(['[', ']', ')']).len();
        start += part.len() + 1;
        range
    });
    ranges.collect()
}
