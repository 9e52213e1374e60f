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
pub fn as_text(name: &str) -> String {
    if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{name}") } else { name.to_owned() }
}
