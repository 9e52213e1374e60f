//! Byte offsets as the protocol's positions, which count lines and UTF-16 units from 0, and back.

use std::ops::Range as Offsets;

use gen_lsp_types::{Position, Range, TextEdit};

pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    /// LF, CRLF and a lone CR each end a line.
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        Self { text, starts: std::iter::once(0).chain(ends.map(|at| at + 1)).collect() }
    }

    /// A position past the end of its line, or of the text, means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.starts.get(position.line as usize) else { return self.text.len() };
        let mut units = 0;
        let before = self.line(start).chars().take_while(|character| {
            units += character.len_utf16();
            units <= position.character as usize
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    pub fn offsets(&self, range: Range) -> Offsets<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        let before = self.text[self.starts[line]..offset].trim_end_matches('\r');
        let units = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position { line: line as u32, character: units as u32 }
    }

    pub fn range(&self, offsets: Offsets<usize>) -> Range {
        Range { start: self.position(offsets.start), end: self.position(offsets.end) }
    }

    pub fn edit(&self, offsets: Offsets<usize>, text: &str) -> TextEdit {
        TextEdit { range: self.range(offsets), new_text: text.into() }
    }

    fn line(&self, start: usize) -> &str {
        self.text[start..].split(['\n', '\r']).next().unwrap_or_default()
    }
}
