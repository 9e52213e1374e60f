//! Keeps users' text from acting on a terminal or a spreadsheet.

/// Keeps line breaks, and replaces every other character that a terminal would act on or hide.
pub fn printable(text: &str) -> String {
    text.replace(|c| is_unsafe(c) && c != '\n', "\u{fffd}")
}

/// Controls, zero-width characters, and those that turn the direction of writing.
pub(super) fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61C}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}')
}

/// Keeps a spreadsheet from reading a name as a formula.
pub fn spreadsheet_safe(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.to_owned() }
}

/// The start of a line that another program wrote, for a message.
pub fn excerpt(bytes: &[u8]) -> String {
    format!("`{}`", shortened(&String::from_utf8_lossy(bytes.trim_ascii())))
}

pub fn shortened(text: &str) -> String {
    const MAX_CHARS: usize = 200;
    let (end, mark) = text.char_indices().nth(MAX_CHARS).map_or((text.len(), ""), |(end, _)| (end, "…"));
    text[..end].replace('\n', "\\n") + mark
}
