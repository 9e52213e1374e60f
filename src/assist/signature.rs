//! The call that the cursor stands in, and which argument it has reached.

use std::ops::Range;

use super::cursor::{Cursor, tokens_around};
use super::markdown::plain;
use super::sight::{Sight, parameters};
use crate::check::Analysis;
use crate::diagnostic::FileId;
use crate::syntax::keyword::Keyword;
use crate::syntax::phrase::Head;
use crate::syntax::token::Kind;

#[derive(Clone, Debug)]
pub struct Signature {
    pub label: String,
    /// In the label.
    pub parameters: Vec<Range<usize>>,
    pub active: usize,
    /// In Markdown.
    pub documentation: String,
}

pub fn signature(analysis: &Analysis, at: usize) -> Option<Signature> {
    let tokens = tokens_around(analysis.sources.text(FileId::ROOT), at)?;
    let cursor = Cursor::new(&tokens, at, at);
    if cursor.head == Head::Statement(Keyword::Let) && cursor.count(Kind::Assign) == 0 {
        return None;
    }
    let (callee, argument) = cursor.brackets().iter().rev().find_map(|open| Some((open.callee?, open.argument)))?;
    let sight = Sight::new(analysis);
    let (label, meaning) = sight.function(callee)?;
    let parameters = parameters(label);
    let active = argument.min(parameters.len().saturating_sub(1));
    Some(Signature { label: label.into(), parameters, active, documentation: plain(meaning) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::{Options, check};

    /// The label, with the active parameter in angle brackets.
    fn shown(marked: &str) -> Option<String> {
        let analysis = check("plan.kst", &marked.replace('‸', ""), &Options::default());
        let Signature { mut label, parameters, active, .. } = signature(&analysis, marked.find('‸').unwrap())?;
        label.insert(parameters[active].end, '>');
        label.insert(parameters[active].start, '<');
        Some(label)
    }

    #[test]
    fn the_active_argument_is_that_of_the_innermost_call() {
        for (text, expected) in [
            ("LET a = sma(‸", "sma(<n>, tf[, source])"),
            ("LET atr = atr(14, ‸)", "atr(n, <tf>)"),
            ("LET a = SMA(20, 5‸m)", "sma(n, <tf>[, source])"),
            ("LET a = sma(max(1, 2), 5m, ‸", "sma(n, tf[, <source>])"),
            ("LET a = sma(20, 5m, atr(14, ‸))", "atr(n, <tf>)"),
            ("LET a = lean(1, (2 + ‸", "lean(a, <b>, t)"),
            ("LET a = min(1, 2, 3, 4, ‸", "min(a, b[, <...>])"),
            ("LET a = sma(1, ‸\nLET sma(x, größe) = x + größe", "sma(x, <größe>)"),
            ("IMPORT macd_of FROM std/momentum LET a = macd_of(1, ‸", "macd_of(fast, <slow>, tf)"),
        ] {
            assert_eq!(shown(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn there_is_none_outside_a_call() {
        for text in ["LET a = abs(1)‸", "LET abs(‸", "LET a = abs( # ‸", "LET a = abs(\nLET b = ‸", "LET a = nope(‸"]
        {
            assert_eq!(shown(text), None, "{text}");
        }
    }
}
