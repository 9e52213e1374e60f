//! The one rule for what of users' text may reach a terminal.

/// Keeps line breaks, and replaces every other character that a terminal would act on or hide.
pub fn printable(text: &str) -> String {
    text.replace(|c| is_unsafe(c) && c != '\n', "\u{fffd}")
}

/// Controls, zero-width characters, and those that turn the direction of writing.
pub(super) fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61C}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2060}'..='\u{2069}' | '\u{FEFF}')
}
