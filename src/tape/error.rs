//! Why a tape was refused.

/// A refusal. Its text names the file and the line where there is one, the cause, and what would mend it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TapeError(String);

impl TapeError {
    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self(cause.into())
    }

    pub(super) fn in_file(file: &str, cause: impl AsRef<str>) -> Self {
        Self(format!("{file}: {}", cause.as_ref()))
    }

    pub(super) fn at(file: &str, line: u64, cause: impl AsRef<str>) -> Self {
        Self(format!("{file}, line {line}: {}", cause.as_ref()))
    }
}

/// A file's text in backticks, cut to a length that suits a message.
pub(super) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((cut, _)) => format!("`{}…`", &text[..cut]),
        None => format!("`{text}`"),
    }
}
