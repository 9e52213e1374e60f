//! The files of one check, and the lines and columns in them.

use super::{FileId, Span};

/// The document and its imports.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<File>);

#[derive(Clone, Debug)]
struct File {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

/// A place as an editor shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// From 1. LF, CRLF and a lone CR each end a line.
    pub line: usize,
    /// In characters, from 1. A byte order mark takes no column.
    pub column: usize,
}

impl Sources {
    /// Adds a file, as it was saved. The first is the document itself.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let text: String = text.into();
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let first = text.len() - text.strip_prefix('\u{feff}').unwrap_or(&text).len();
        let line_starts = std::iter::once(first).chain(ends.map(|at| at + 1)).collect();
        self.0.push(File { name: name.into(), text, line_starts });
        FileId(self.0.len() as u32 - 1)
    }

    /// The name and text of each file after the document.
    pub fn imported(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().skip(1).map(|file| (file.name.as_str(), file.text.as_str()))
    }

    /// The name under which a file was added.
    pub fn name(&self, file: FileId) -> &str {
        &self.file(file).name
    }

    /// The file that was added under a name.
    pub fn find(&self, name: &str) -> Option<FileId> {
        self.0.iter().position(|file| file.name == name).map(|place| FileId(place as u32))
    }

    /// The whole text of a file.
    pub fn text(&self, file: FileId) -> &str {
        &self.file(file).text
    }

    /// The text of a span.
    pub fn slice(&self, span: Span) -> &str {
        self.text(span.file).get(span.range()).unwrap_or_default()
    }

    /// Where a span starts.
    pub fn position(&self, span: Span) -> Position {
        let (line, whole) = self.line_at(span.file, span.start);
        Position { line, column: self.slice(Span { end: span.start, ..whole }).chars().count() + 1 }
    }

    /// The number of the line that holds `offset`, and its span with its line break.
    pub(super) fn line_at(&self, file: FileId, offset: usize) -> (usize, Span) {
        let File { text, line_starts, .. } = self.file(file);
        let line = line_starts.partition_point(|&start| start <= offset).max(1);
        (line, Span { file, start: line_starts[line - 1], end: line_starts.get(line).copied().unwrap_or(text.len()) })
    }

    fn file(&self, file: FileId) -> &File {
        &self.0[file.0 as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_break_counts_once_and_columns_are_characters() {
        let text = "\u{feff}a\r\nb\rc\né d";
        let mut sources = Sources::default();
        let file = sources.add("plan.kst", text);
        for (letter, line, column) in [('a', 1, 1), ('b', 2, 1), ('c', 3, 1), ('d', 4, 3)] {
            let start = text.find(letter).unwrap();
            assert_eq!(sources.position(Span { file, start, end: start }), Position { line, column });
        }
    }
}
