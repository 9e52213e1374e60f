//! Operators and punctuation from other languages and from word processors.

use super::{Fault, Mend, borrowed};
use crate::syntax::keyword::Keyword;
use crate::syntax::phrase::Head;
use crate::syntax::token::{Kind, Token, text_of};
use crate::syntax::unexpected::quote;

/// What is written, and what it may stand for.
const OPERATORS: [(&[&str], &[&str]); 8] = [
    (&["&&", "&"], &["AND"]),
    (&["||", "|"], &["OR"]),
    (&["!"], &["NOT"]),
    (&["=", "==="], &["=="]),
    (&["<>", "!=="], &["!="]),
    (&["=>"], &["->", ">="]),
    (&["=<"], &["<="]),
    (&[":=", "==", ":"], &["="]),
];

const TYPOGRAPHY: [(&str, &str); 8] =
    [("≥", ">="), ("≤", "<="), ("≠", "!="), ("−", "-"), ("–", "-"), ("—", "-"), ("×", "*"), ("→", "->")];

pub fn propose(fault: &Fault) -> Vec<Mend> {
    let mut mends = operator(fault);
    let rules = [typography, quotes, split_comparison, chained_comparison, spaced_call, braces, surplus, unclosed];
    mends.extend(rules.iter().filter_map(|rule| rule(fault)));
    mends
}

fn operator(fault: &Fault) -> Vec<Mend> {
    let (Some(found), at) = (fault.found(), fault.miss.at) else { return Vec::new() };
    if borrowed::named_argument(fault).is_some() {
        return Vec::new();
    }
    let meanings = OPERATORS.iter().filter(|(written, _)| written.contains(&found.text)).flat_map(|(_, meant)| *meant);
    let mend = |meant: &&str| {
        fault.replace(at..at + 1, meant, "E0106", format!("Kestrel writes `{meant}` here, not `{}`", found.text))
    };
    let is_definition = matches!(fault.phrase.head, Head::Statement(Keyword::Let | Keyword::Param));
    meanings.filter(|&&meant| meant != "=" || is_definition).map(mend).collect()
}

fn typography(fault: &Fault) -> Option<Mend> {
    let (found, at) = (fault.found()?, fault.miss.at);
    let (written, plain) = TYPOGRAPHY.iter().find(|(written, _)| *written == found.text)?;
    let message = format!("`{written}` is a typographic character; Kestrel writes `{plain}`");
    Some(fault.replace(at..at + 1, plain, "E0111", message))
}

fn quotes(fault: &Fault) -> Option<Mend> {
    let (tokens, at) = (fault.phrase.tokens, fault.miss.at);
    let is_quote =
        |token: &Token| token.kind == Kind::Foreign && token.text.starts_with(['"', '\'', '`', '“', '”', '‘', '’']);
    fault.found().filter(|found| is_quote(found))?;
    let close = at + 1 + tokens[at + 1..].iter().take(32).position(is_quote)?;
    let text = format!("\"{}\"", text_of(&tokens[at + 1..close]));
    Some(fault.replace(at..close + 1, &text, "E0111", "a name is quoted with straight double quotes"))
}

/// `> =`.
fn split_comparison(fault: &Fault) -> Option<Mend> {
    let before = fault.before().filter(|before| ["<", ">"].contains(&before.text))?;
    fault.found().filter(|found| found.kind == Kind::Assign)?;
    let (at, text) = (fault.miss.at, format!("{}=", before.text));
    Some(fault.replace(at - 1..at + 1, &text, "E0106", format!("`{text}` is written without a space")))
}

fn chained_comparison(fault: &Fault) -> Option<Mend> {
    let (tokens, at) = (fault.phrase.tokens, fault.miss.at);
    let second = fault.found().filter(|found| found.kind == Kind::Comparison)?;
    let mut depth = 0;
    let first = tokens[..at].iter().rposition(|token| {
        depth += i32::from(token.kind == Kind::Close) - i32::from(token.kind == Kind::Open);
        depth == 0 && (token.kind == Kind::Comparison || token.is_any(&[Keyword::And, Keyword::Or]))
    })?;
    // `NOT`, `held` and `within` bind more tightly than `AND`, so the edit would change their reach.
    let is_plain = !tokens.iter().any(|token| token.is_any(&[Keyword::Not, Keyword::Held, Keyword::Within]));
    (is_plain && tokens[first].kind == Kind::Comparison && first + 1 < at).then(|| {
        let text = format!("AND {} {}", text_of(&tokens[first + 1..at]), second.text);
        let mut mend = fault.replace(at..at + 1, &text, "E0113", "comparisons do not chain");
        mend.diagnostic.fixes[0].title = "make two comparisons, joined by `AND`".into();
        mend
    })
}

/// `sma (10, 5m)`.
fn spaced_call(fault: &Fault) -> Option<Mend> {
    let tokens = fault.phrase.tokens;
    let is_spaced = |&at: &usize| {
        tokens[at].kind == Kind::Word && tokens.get(at + 1).is_some_and(|open| open.kind == Kind::Open && !open.touches)
    };
    let at = fault.suspects(1).find(is_spaced)?;
    Some(fault.replace(at..at + 2, &format!("{}(", tokens[at].text), "E0112", "a call's bracket touches its name"))
}

/// `regime intraday: trend`.
fn braces(fault: &Fault) -> Option<Mend> {
    let tokens = fault.phrase.tokens;
    (fault.phrase.head == Head::Clause(Keyword::Regime) && fault.miss.at == 1 && tokens.len() > 1).then(|| {
        let text = format!("{{{}}}", text_of(&tokens[1..]).replace('=', ":"));
        fault.replace(1..tokens.len(), &text, "E0118", "a plan's regime gate stands in braces")
    })
}

fn surplus(fault: &Fault) -> Option<Mend> {
    let (tokens, is_last) = (fault.phrase.tokens, fault.miss.at + 1 >= fault.phrase.tokens.len());
    let at = fault.miss.at.min(tokens.len() - 1);
    let after_keyword =
        at > 0 && tokens[at - 1].keyword.is_some_and(|word| !matches!(word, Keyword::Call | Keyword::Put));
    // Without its comma, `TP +1%, +2%` would be a sum.
    let parts_terms =
        !after_keyword && tokens.get(at + 1).is_some_and(|next| matches!(next.kind, Kind::Plus | Kind::Minus));
    let is_surplus = match tokens[at].text {
        ":" | ";" | "," => !parts_terms,
        // In `buy @ 100`, the number is no size.
        "=" | "@" => after_keyword && fault.found().is_some() && !tokens[at - 1].opens_leg(),
        "{" | "}" | "." | ")" => is_last && fault.miss.could_end,
        _ => false,
    };
    let message = format!("{} is not needed here", quote(&tokens[at]));
    is_surplus.then(|| fault.replace(at..at + 1, "", "E0112", message))
}

/// Closes a bracket at the end only where it could close nowhere else.
fn unclosed(fault: &Fault) -> Option<Mend> {
    let (tokens, open) = (fault.phrase.tokens, fault.unclosed_bracket()?);
    let is_plain = |token: &Token| {
        matches!(token.kind, Kind::Word | Kind::Amount | Kind::Comma)
            && !token.is_any(&[Keyword::And, Keyword::Or, Keyword::Crosses])
    };
    (fault.found().is_none() && tokens[open + 1..].iter().all(is_plain))
        .then(|| fault.insert(tokens.len(), ")", "E0117", "a closing bracket is missing after this"))
}
