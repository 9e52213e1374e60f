//! An author's words and code as Markdown.

/// Keeps the text from being read as links, images, emphasis or HTML.
pub fn plain(text: &str) -> String {
    text.chars().flat_map(|c| "\\[]<*".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// The same for text that quotes code in backticks, where a backslash would show. A quoted symbol may hold a
/// backtick of its own, so only code that could be read as nothing else goes unescaped.
pub fn with_code(text: &str) -> String {
    let is_harmless =
        |part: &str| !part.contains(['\\', '[']) && part.split('<').skip(1).all(|rest| rest.starts_with([' ', '=']));
    let parts = text.split('`').enumerate();
    Vec::from_iter(parts.map(|(at, part)| if at % 2 == 1 && is_harmless(part) { part.into() } else { plain(part) }))
        .join("`")
}

/// The fence is longer than any that the text holds.
pub fn code(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}kestrel\n{text}\n{fence}")
}
