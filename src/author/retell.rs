//! The engine's messages, which are worded for the command line, as an author reads them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::fence;
use super::number::compact;

/// In characters.
const LONGEST_MESSAGE: usize = 300;

static LONG_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:[0-9]{8,}(?:\.[0-9]+)?|[0-9]+\.[0-9]{8,})\b").expect("the pattern is fixed"));
/// One of several mends, or the only one.
static FLAG_MEND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r",? or (?:raise )?--[a-z-]+|see --[a-z-]+, or |; see --[a-z-]+$|; [^;]*`--[a-z-]+`[^;]*$")
        .expect("the pattern is fixed")
});

/// Leaves out the mends that take a flag, since an author can set none.
pub(super) fn without_flags(message: &str) -> Cow<'_, str> {
    FLAG_MEND.replace_all(message, "")
}

/// On one masked line, with short numbers, and without flags.
pub fn retold(message: &str) -> String {
    let message = without_flags(message);
    let message = LONG_NUMBER.replace_all(&message, |found: &Captures| compact(found[0].parse().unwrap_or(f64::NAN)));
    fence::excerpt(&message, LONGEST_MESSAGE)
}
