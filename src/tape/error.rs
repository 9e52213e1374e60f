//! Why a tape was refused.

/// A refusal. Its text names the file and the line where there is one, the cause, and what would mend it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TapeError(String);

impl TapeError {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self(escaped(cause.into().chars(), |c| c != '\n'))
    }

    pub(super) fn in_file(file: &str, cause: impl AsRef<str>) -> Self {
        Self::new(format!("{file}: {}", cause.as_ref()))
    }

    pub(super) fn at(file: &str, line: u64, cause: impl AsRef<str>) -> Self {
        Self::new(format!("{file}, line {line}: {}", cause.as_ref()))
    }

    pub(super) fn with_leave_to_skip(self) -> Self {
        Self(self.0 + "; --skip-bad-rows drops such rows")
    }
}

/// What is wrong with a row.
#[derive(Debug, PartialEq)]
pub(super) enum Fault {
    /// The rest of the file is sound without it.
    OfRow(String),
    /// It shows the whole file to be misread, so dropping it would hide a wrong result.
    OfFile(String),
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::OfRow(cause)
    }
}

/// A few names, and a count of the rest.
pub(super) fn listed(names: impl ExactSizeIterator<Item = impl ToString>) -> String {
    const MAX_LISTED: usize = 8;
    let more = names.len().saturating_sub(MAX_LISTED);
    let listed = names.take(MAX_LISTED).map(|name| name.to_string()).collect::<Vec<_>>().join(", ");
    if more == 0 { listed } else { format!("{listed} and {more} more") }
}

/// A file's text in backticks, cut to a length that suits a message.
pub(super) fn quoted(text: &str) -> String {
    format!("`{}{}`", escaped(text.chars().take(80), |_| true), if text.chars().nth(80).is_some() { "…" } else { "" })
}

/// A file must not reach a terminal's controls through a message.
fn escaped(text: impl Iterator<Item = char>, is_chosen: fn(char) -> bool) -> String {
    text.map(|c| if c.is_control() && is_chosen(c) { c.escape_default().to_string() } else { c.into() }).collect()
}
