//! Decimal points, decimal commas and the marks between thousands.

use std::borrow::Cow;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DecimalMark {
    #[default]
    Point,
    Comma,
    /// A point, but nothing shows whether a comma is one too.
    Unsure,
}

impl DecimalMark {
    /// The mark of the first of `amounts` that can be read in only one way, or else as the error a guess.
    pub fn among(amounts: impl Iterator<Item = String>, delimiter: u8) -> Result<Self, Self> {
        let reads = |mark: Self, text: &str| mark.plain(text).is_ok_and(|plain| plain.parse::<f64>().is_ok());
        let mut has_point = false;
        let mut amounts = amounts.inspect(|text| has_point |= text.contains('.'));
        let shown = amounts.find_map(|text| match (reads(Self::Point, &text), reads(Self::Comma, &text)) {
            (true, false) => Some(Self::Point),
            (false, true) => Some(Self::Comma),
            _ => None,
        });
        shown.ok_or(match delimiter {
            b',' => Self::Point,
            b';' if !has_point => Self::Comma,
            _ => Self::Unsure,
        })
    }

    pub fn byte(self) -> u8 {
        if self == Self::Comma { b',' } else { b'.' }
    }

    /// The amount with a decimal point, and without a dollar sign or marks between thousands.
    pub fn plain(self, text: &str) -> Result<Cow<'_, str>, String> {
        let text = text.trim_matches(|c: char| c == '$' || c.is_whitespace());
        let (point, other) = if self == Self::Comma { (',', '.') } else { ('.', ',') };
        let separates = |c| c == other || matches!(c, ' ' | '\'' | '’' | '\u{a0}' | '\u{202f}');
        if !text.contains(separates) {
            return Ok(if self == Self::Comma { text.replace(',', ".").into() } else { text.into() });
        }
        if self == Self::Unsure && text.matches(',').count() == 1 && !text.contains('.') {
            return Err("unclear: its comma may mark decimals or thousands; save the file with decimal points".into());
        }
        let (whole, fraction) = text.split_once(point).unwrap_or((text, ""));
        let mut groups = whole.trim_start_matches('-').split(separates);
        let leads = groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
        if !leads || !groups.all(|group| group.len() == 3) || fraction.contains(separates) {
            return Err(format!("not a number in a file whose decimal mark is `{point}`"));
        }
        Ok(format!("{}.{fraction}", whole.replace(separates, "")).into())
    }
}
