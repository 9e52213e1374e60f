//! Definition, references and rename, across imports.

use std::collections::{BTreeMap, BTreeSet};

use gen_lsp_types::{Location, Range, TextEdit};
use serde_json::{Value, json};

use super::lines::Lines;
use super::server::Question;
use super::{Answer, Refusal, field, uri, workspace_edit};
use crate::assist;
use crate::check::Analysis;
use crate::diagnostic::Span;

pub(super) fn definition(question: &Question) -> Answer {
    let Question { workspace, document, .. } = question;
    let location = assist::definition(&document.analysis, question.at()?).and_then(|span| {
        let range = Lines::new(document.analysis.sources.text(span.file)).range(span.range());
        Some(Location::new(workspace.uri(&document.analysis, span.file)?.into(), range))
    });
    Ok(json!(location))
}

pub(super) fn references(question: &Question) -> Answer {
    let with_definition = field::<Option<bool>>(question.params, "/context/includeDeclaration")?.unwrap_or(true);
    let Some(definition) = assist::definition(&question.document.analysis, question.at()?) else {
        return Ok(Value::Null);
    };
    let places = search(question, definition, |analysis, definition| {
        Ok(assist::uses(analysis, definition).into_iter().chain(with_definition.then_some(definition)).collect())
    })?;
    let locations = places.iter().flat_map(|(uri, ranges)| ranges.iter().map(move |range| (uri, range)));
    Ok(locations.map(|(uri, range)| json!(Location::new(uri.as_str().into(), *range))).collect())
}

pub(super) fn prepare_rename(question: &Question) -> Answer {
    Ok(json!(assist::name_at(&question.document.analysis, question.at()?).map(|name| question.lines.range(name))))
}

pub(super) fn rename(question: &Question) -> Answer {
    let (analysis, at) = (&question.document.analysis, question.at()?);
    let new_name: &str = field(question.params, "/newName")?;
    if uri::is_copy(&question.document.name) {
        return Err(Refusal::failed("`std/` is built in; copy the definition into a file of your own to rename it"));
    }
    let definition = assist::definition(analysis, at).filter(|span| span.start < span.end);
    let definition = definition.ok_or_else(|| Refusal::failed("put the cursor on a name that a document defines"))?;
    let places = search(question, definition, |analysis, definition| {
        assist::check_rename(analysis, definition, new_name).map_err(Refusal::failed)?;
        Ok(assist::uses(analysis, definition).into_iter().chain([definition]).collect())
    })?;
    let edit = |range| TextEdit::new(range, new_name.into());
    let changes = places.into_iter().map(|(uri, ranges)| (uri, ranges.into_iter().map(edit).collect()));
    Ok(json!(workspace_edit(changes)))
}

/// By URI, all that `find` gives in each document, open or in the workspace, that leads to the definition.
fn search(
    Question { workspace, document, .. }: &Question,
    definition: Span,
    find: impl Fn(&Analysis, Span) -> Result<Vec<Span>, Refusal>,
) -> Result<BTreeMap<String, Vec<Range>>, Refusal> {
    let sources = &document.analysis.sources;
    let closed = workspace.closed_with(sources.slice(definition)).ok_or_else(|| {
        Refusal::failed("the workspace holds more than 200,000 files; open only the folder with your documents")
    })?;
    let mut files = BTreeMap::new();
    for analysis in workspace.open.values().map(|document| &document.analysis).chain(&closed) {
        let Some(file) = analysis.sources.find(sources.name(definition.file)) else { continue };
        for span in find(analysis, Span { file, ..definition })? {
            let entry = files.entry(analysis.sources.name(span.file));
            entry.or_insert_with(|| (analysis, span.file, BTreeSet::new())).2.insert((span.start, span.end));
        }
    }
    let places = files.into_values().filter_map(|(analysis, file, spans)| {
        let lines = Lines::new(analysis.sources.text(file));
        Some((workspace.uri(analysis, file)?, spans.into_iter().map(|(start, end)| lines.range(start..end)).collect()))
    });
    Ok(places.collect())
}
