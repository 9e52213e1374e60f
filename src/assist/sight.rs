//! The names that a document defines or imports, and the signatures of those that can be called.

use std::ops::Range;

use crate::check::builtins::Builtin;
use crate::check::{Analysis, Kind, defined_by, stdlib};
use crate::diagnostic::FileId;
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
        let text = analysis.sources.text(FileId::default());
        let document = parse(text, FileId::default()).tree;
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
        defined_in(&parse(text, FileId::default()).tree, text)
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
        let own = self.value(name).map(|named| (named.signature.as_str(), named.meaning.as_str()));
        own.or_else(|| Builtin::find(name, true).map(|builtin| (builtin.signature, builtin.meaning)))
            .or_else(|| stdlib::find(name).map(|entry| (entry.signature.as_str(), entry.meaning)))
            .filter(|(signature, _)| signature.ends_with(')'))
    }
}

fn defined_in(document: &Document, text: &str) -> Vec<Named> {
    let named = document.statements.iter().filter_map(|statement| {
        let (kind, name) = defined_by(statement).filter(|(_, name)| !name.text.is_empty())?;
        let signature = match &statement.kind {
            StatementKind::Let(function) if !function.parameters.is_empty() => {
                let parameters: Vec<_> = function.parameters.iter().map(|name| name.text.as_str()).collect();
                format!("{}({})", name.text, parameters.join(", "))
            }
            _ => name.text.clone(),
        };
        let above = text.get(..statement.span.start)?.trim_end_matches([' ', '\t']);
        let above = above.strip_suffix("\r\n").or(above.strip_suffix(['\n', '\r'])).unwrap_or_default();
        let comment = above.rsplit(['\n', '\r', '\u{feff}']).next().and_then(|line| line.trim().strip_prefix('#'));
        Some(Named { kind, name: name.text.clone(), signature, meaning: comment.unwrap_or_default().trim().into() })
    });
    named.collect()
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

/// Markdown that shows `text` as it is.
pub fn plain(text: &str) -> String {
    let escaped = |c: char| "\\`*_[]<>&!#~|".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escaped).collect()
}
