//! Notation from Pine Script and Python: definitions, history in brackets, named and quoted arguments.

use super::{Fault, Mend};
use crate::diagnostic::Diagnostic;
use crate::syntax::literal::amount;
use crate::syntax::phrase::{Context, Head};
use crate::syntax::token::{Kind, Token, span_of, text_of};

const BAR_FIELDS: [&str; 5] = ["open", "high", "low", "close", "volume"];
/// What people call an indicator's arguments, in Kestrel's order.
const ARGUMENT_NAMES: [&[&str]; 3] =
    [&["n", "length", "period", "window", "timeperiod"], &["tf", "timeframe"], &["source", "src"]];
const ROLLING: [(&str, &str); 4] = [("mean", "sma"), ("std", "stdev"), ("max", "highest"), ("min", "lowest")];

pub fn propose(fault: &Fault) -> Vec<Mend> {
    [definition, bar_history, argument_in_place, quoted_amount].iter().filter_map(|rule| rule(fault)).collect()
}

/// Words the borrowed notation that no edit is sure to mend.
pub fn report(fault: &Fault) -> Option<Diagnostic> {
    [rolling, column, history, argument_out_of_place].iter().find_map(|rule| rule(fault))
}

/// `x := 1`, `var x = 1`, `f(n) => n` and `def f(n): return n`.
fn definition(fault: &Fault) -> Option<Mend> {
    let tokens = fault.phrase.tokens;
    if fault.phrase.head != Head::Stray || fault.context == Context::Plan {
        return None;
    }
    let start = usize::from(["def", "var", "const", "float", "int", "bool"].contains(&tokens[0].text));
    let mut sign = start + 1;
    if tokens.get(sign)?.kind == Kind::Open {
        sign += tokens[sign..].iter().position(|token| token.kind == Kind::Close)? + 1;
    }
    let end = match (tokens.get(sign)?.text, tokens.get(sign + 1)?.text) {
        (":", "return") => sign + 2,
        (":=" | "=>", _) => sign + 1,
        ("=", _) if start > 0 => sign + 1,
        _ => return None,
    };
    let text = format!("LET {} =", text_of(&tokens[start..sign]));
    let mend = fault.replace(0..end, &text, "E0119", "a definition is written with `LET` and `=`");
    // Pine's `var` keeps its first value, whereas a LET is read anew.
    let is_kept = tokens[0].text == "var";
    Some(if is_kept {
        mend.unsure().help(&format!("write `{text}` if it may be read anew at each tick"))
    } else {
        mend
    })
}

/// The count in the `[1]` at the fault.
fn bars_back<'t>(fault: &Fault<'t>) -> Option<&'t str> {
    let [open, count, close, ..] = fault.phrase.tokens.get(fault.miss.at..)? else { return None };
    let is_count = matches!(count.kind, Kind::Amount | Kind::Word);
    (open.text == "[" && is_count && close.text == "]").then_some(count.text)
}

fn bar_field(token: &Token) -> Option<&'static str> {
    BAR_FIELDS.into_iter().find(|field| !token.declared && field.eq_ignore_ascii_case(token.text))
}

/// `high(1d)[1]`, and `close[1]`, which lacks its timeframe.
fn bar_history(fault: &Fault) -> Option<Mend> {
    const MESSAGE: &str = "an earlier bar is an argument, not an index";
    let (count, at) = (bars_back(fault)?, fault.miss.at);
    match &fault.phrase.tokens[..at] {
        [.., field, open, _, close] if open.kind == Kind::Open && close.kind == Kind::Close => {
            bar_field(field).map(|_| fault.replace(at - 1..at + 3, &format!(", {count})"), "E0119", MESSAGE))
        }
        [.., field] => {
            let text = format!("{}(5m, {count})", bar_field(field)?);
            let help = format!("write `{text}`, with your timeframe for `5m`; 0 is the latest finished bar");
            Some(fault.replace(at - 1..at + 3, &text, "E0119", MESSAGE).unsure().help(&help))
        }
        [] => None,
    }
}

fn history(fault: &Fault) -> Option<Diagnostic> {
    let (count, at) = (bars_back(fault)?, fault.miss.at);
    let error = Diagnostic::error("E0119", span_of(&fault.phrase.tokens[at..at + 3]), "a value has no index");
    Some(error.help(format!("for what `x` was then, write `ago(x, 5m, {count})`, with your timeframe for `5m`")))
}

/// The place of the bracket of the call in which the fault is the `=` of `name=value`.
pub fn named_argument(fault: &Fault) -> Option<usize> {
    let (tokens, open) = (fault.phrase.tokens, fault.unclosed_bracket()?);
    let [.., before, name] = &tokens[..fault.miss.at] else { return None };
    let callee = tokens[..open].last().filter(|callee| callee.is_identifier() && tokens[open].touches)?;
    let takes_condition = ["if", "last_when"].contains(&callee.text.to_lowercase().as_str());
    let is_named = matches!(before.kind, Kind::Open | Kind::Comma) && name.kind == Kind::Word;
    (fault.found()?.kind == Kind::Assign && is_named && !takes_condition).then_some(open)
}

/// Drops an argument's name where the argument already stands in its place.
fn argument_in_place(fault: &Fault) -> Option<Mend> {
    let (tokens, at, open) = (fault.phrase.tokens, fault.miss.at, named_argument(fault)?);
    let (mut depth, mut place, mut commas) = (0, 0, 0);
    for (index, token) in tokens.iter().enumerate().skip(open) {
        depth += i32::from(token.kind == Kind::Open) - i32::from(token.kind == Kind::Close);
        match (depth, token.kind) {
            (0, _) => break,
            (1, Kind::Comma) => (commas, place) = (commas + 1, place + usize::from(index < at)),
            _ => {}
        }
    }
    let is_usual = ARGUMENT_NAMES.get(place).is_some_and(|names| names.contains(&tokens[at - 1].text));
    (commas == 0 || is_usual && !tokens[open - 1].declared).then(|| fault.replace(at - 1..at + 1, "", "E0119", UNNAMED))
}

const UNNAMED: &str = "arguments go by their order, and have no names";

fn argument_out_of_place(fault: &Fault) -> Option<Diagnostic> {
    let name = named_argument(fault).and(fault.before())?;
    let error = Diagnostic::error("E0119", name.span.to(fault.found()?.span), UNNAMED);
    Some(error.help("leave out the names and keep the function's order, as in `sma(20, 5m, close)`"))
}

/// `"1d"` and `'4h'`.
fn quoted_amount(fault: &Fault) -> Option<Mend> {
    let at = fault.miss.at;
    let (text, length) = match fault.phrase.tokens.get(at..)? {
        [quoted, ..] if quoted.kind == Kind::Quoted => (quoted.text.trim_matches('"'), 1),
        [open, inner, close, ..] if open.text == "'" && close.text == "'" => (inner.text, 3),
        _ => return None,
    };
    let is_amount = text.starts_with(|first: char| first.is_ascii_digit()) && amount(text).is_some();
    is_amount.then(|| fault.replace(at..at + length, text, "E0119", "a value is written without quotes"))
}

/// The bar's field that these tokens name, in quotes or not.
fn named_field(tokens: &[Token]) -> Option<&'static str> {
    tokens.iter().rev().find_map(|token| bar_field(&Token { text: token.text.trim_matches('"'), ..*token }))
}

/// `df['close'].rolling(50).mean()`.
fn rolling(fault: &Fault) -> Option<Diagnostic> {
    let tokens = fault.phrase.tokens;
    let at = tokens.windows(2).position(|pair| pair[0].kind == Kind::Dot && pair[1].text == "rolling")?;
    let [_, _, _, period, _, _, method, ..] = &tokens[at..] else { return None };
    let (_, ours) = ROLLING.iter().find(|(theirs, _)| *theirs == method.text)?;
    let source = match named_field(&tokens[at.saturating_sub(4)..at]) {
        Some("close") if matches!(*ours, "sma" | "stdev") => String::new(),
        field => format!(", {}", field.unwrap_or("…")),
    };
    let error = Diagnostic::error("E0119", span_of(&tokens[at..at + 7]), "a rolling window is an indicator here");
    Some(error.help(format!("write `{ours}({}, 1d{source})` for it all, with your timeframe for `1d`", period.text)))
}

/// `df['close']`.
fn column(fault: &Fault) -> Option<Diagnostic> {
    let rest = &fault.phrase.tokens[fault.miss.at..];
    let close = rest.iter().take(5).position(|token| token.text == "]").filter(|_| rest[0].text == "[")?;
    let field = named_field(&rest[..close])?;
    let error = Diagnostic::error("E0119", fault.before()?.span.to(rest[close].span), "there is no table of bars");
    Some(error.help(format!("write `{field}(1d)` for the last finished bar, with your timeframe for `1d`")))
}
