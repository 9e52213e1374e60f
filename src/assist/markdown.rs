//! An author's words and code as Markdown.

/// Keeps the text from being read as links, images, emphasis or HTML.
pub fn plain(text: &str) -> String {
    text.chars().flat_map(|c| "\\[]<*".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// The fence is longer than any that the text holds.
pub fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}kestrel\n{text}\n{fence}")
}
