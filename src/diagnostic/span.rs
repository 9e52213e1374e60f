//! A place in a source file.

/// A file among those of one check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

impl FileId {
    /// The document that is being checked.
    pub const ROOT: Self = Self(0);
}

/// Byte offsets into the file as it was saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { end: last.end.max(self.start), ..self }
    }

    /// The empty span at this one's start, where an edit can insert.
    pub fn before(self) -> Span {
        Span { end: self.start, ..self }
    }

    /// The empty span at this one's end, where an edit can insert.
    pub fn after(self) -> Span {
        Span { start: self.end, ..self }
    }

    /// Whether all of `inner` lies in this span.
    pub fn encloses(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    /// The offsets, for slicing the file's text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.start..self.end
    }
}
