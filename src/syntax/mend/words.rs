//! Keywords that are misspelt, borrowed from elsewhere, missing or too many.

use super::{Fault, Mend};
use crate::market::Weekdays;
use crate::syntax::keyword::Keyword::{self, *};
use crate::syntax::phrase::{Context, Head};
use crate::syntax::token::{Kind, Token, leading_name, text_of};

/// What Kestrel writes, and what people write for it. An empty first member makes the words surplus.
const SYNONYMS: [(&str, &[&str]); 28] = [
    ("above", &["over", "up"]),
    ("below", &["under", "down"]),
    ("crosses", &["cross", "crossed"]),
    ("crosses above", &["crosses_above", "crossesabove", "crossover", "crosses-above"]),
    ("crosses below", &["crosses_below", "crossesbelow", "crossunder", "crosses-below"]),
    (">", &["above", "is above"]),
    ("<", &["below", "is below"]),
    ("held", &["for"]),
    ("", &["shares", "share", "contracts", "contract", "then", "when", "if", "do", "for", "at", "sell"]),
    ("WHEN", &["if"]),
    ("DO", &["then"]),
    ("TP", &["target", "take profit", "take-profit", "take_profit", "takeprofit"]),
    ("STOP", &["sl", "stop loss", "stop-loss", "stop_loss", "stoploss"]),
    ("CANCEL-IF", &["cancel if", "cancel_if", "cancel"]),
    ("trail", &["trailing"]),
    ("C", &["call", "calls"]),
    ("P", &["put", "puts"]),
    ("@", &["at", "limit"]),
    ("-", &["to"]),
    ("mon-fri", &["weekdays"]),
    ("sat-sun", &["weekends"]),
    ("budget", &["risk"]),
    ("ttl", &["until"]),
    ("onClose", &["on close", "on_close"]),
    ("day-loss", &["day loss", "day_loss", "daily-loss"]),
    ("per-symbol", &["per symbol", "per_symbol"]),
    ("shorts", &["short"]),
    ("wakes/day", &["wakes / day", "wakes per day", "wakes", "/day"]),
];

const DAY_NAMES: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

pub fn propose(fault: &Fault) -> Vec<Mend> {
    let mut mends: Vec<_> = fault.suspects(2).flat_map(|at| synonyms(fault, at)).collect();
    mends.extend(day(fault));
    mends.extend(fault.suspects(2).flat_map(|at| misspellings(fault, at)));
    mends.extend([panes, spaced_name, reload, missing].iter().filter_map(|rule| rule(fault)));
    mends
}

fn synonyms(fault: &Fault, at: usize) -> Vec<Mend> {
    let tokens = fault.phrase.tokens;
    let mut mends = Vec::new();
    for end in (at + 1..=tokens.len().min(at + 3)).rev().filter(|_| !tokens[at].declared) {
        let written = text_of(&tokens[at..end]);
        let lower = written.to_lowercase();
        for (meant, _) in SYNONYMS.iter().filter(|(_, synonyms)| synonyms.contains(&lower.as_str())) {
            if meant.is_empty() && is_filler(fault, at) {
                mends.push(fault.replace(at..end, "", "E0112", format!("`{written}` is not needed here")).guess());
            } else if !meant.is_empty() && keeps_its_sense(fault, at) {
                let message = format!("Kestrel writes `{meant}` here, not `{written}`");
                mends.push(fault.replace(at..end, meant, "E0105", message));
            }
        }
    }
    mends
}

/// Whether the word means what its synonym would here: `1% to 2%` is no difference, nor `TP 50% at 510` a limit.
fn keeps_its_sense(fault: &Fault, at: usize) -> bool {
    let (tokens, head) = (fault.phrase.tokens, fault.phrase.head.keyword());
    let next = tokens.get(at + 1);
    let is_day = |token: &Token| DAY_NAMES.iter().any(|day| token.text.to_lowercase().starts_with(&day[..3]));
    match tokens[at].text.to_lowercase().as_str() {
        "to" => head == Some(ActiveWindow) || next.is_some_and(is_day),
        "short" => head == Some(Risk),
        "risk" | "until" => fault.context == Context::Plan && !fault.has_entry,
        "at" => head != Some(Tp) && !next.is_some_and(|next| next.is_any(&[Open, Close])),
        _ => true,
    }
}

/// Whether dropping the word loses nothing.
fn is_filler(fault: &Fault, at: usize) -> bool {
    let (tokens, head) = (fault.phrase.tokens, fault.phrase.head.keyword());
    match tokens[at].text.to_lowercase().as_str() {
        "when" | "if" => at == 1 && matches!(head, Some(Exit | Invalidate | CancelIf)),
        "do" => at > 0 && matches!(head, Some(Reload | Roll | Also)),
        "sell" => at == 1 && head == Some(Write),
        "at" => at == 1 && matches!(head, Some(Stop | Tp)),
        "for" => at > 0 && tokens[at - 1].is(Held),
        // Without an option, what is left would buy shares.
        "contract" | "contracts" => tokens.iter().any(Token::ends_with_right),
        "then" => at + 1 == tokens.len(),
        _ => matches!(head, Some(Do | Also | Reload | Roll)),
    }
}

fn day(fault: &Fault) -> Option<Mend> {
    let written = fault.found()?.text.to_lowercase();
    let day = DAY_NAMES.iter().position(|name| written.len() > 3 && name.starts_with(&written))?;
    let at = fault.miss.at;
    Some(fault.replace(at..at + 1, Weekdays::NAMES[day], "E0105", "a day is written with its first three letters"))
}

fn misspellings(fault: &Fault, at: usize) -> Vec<Mend> {
    let tokens = &fault.phrase.tokens[at..];
    let first = &tokens[0];
    if first.kind != Kind::Word || first.declared || first.text.eq_ignore_ascii_case("ATM") {
        return Vec::new();
    }
    let word = first.keyword.is_none().then(|| (first.name(), 1));
    let compound = leading_name(tokens, None).filter(|&(_, length)| length > 1);
    let mut near = Vec::new();
    for (name, length) in compound.into_iter().chain(word).filter(|(name, _)| name.text.len() < 16) {
        let written = name.key();
        for keyword in Keyword::ALL {
            let Some(distance) = slip_distance(&written, keyword.spelling()) else { continue };
            let message = format!("`{}` is not a keyword; did you mean `{keyword}`?", name.text);
            let mend = fault.replace(at..at + length, keyword.spelling(), "E0105", message).guess();
            near.push(Mend { slips: Some(distance), ..mend });
        }
    }
    near.sort_by_key(|mend| mend.slips);
    near
}

/// The count of slips from `written` to `keyword`, if it is few enough for the word's length.
fn slip_distance(written: &str, keyword: &str) -> Option<usize> {
    let most = if keyword.len() > 5 { 2 } else { 1 };
    if keyword.len() < 2 || written.len().abs_diff(keyword.len()) > most {
        return None;
    }
    let keyword = keyword.to_lowercase();
    // One changed letter makes a word of two or three into some other word.
    let is_other_word = keyword.len() < 4 && !written.chars().all(|letter| keyword.contains(letter));
    Some(strsim::osa_distance(written, &keyword)).filter(|distance| (1..=most).contains(distance) && !is_other_word)
}

/// `VIEW desk panes: levels`.
fn panes(fault: &Fault) -> Option<Mend> {
    let (tokens, at) = (fault.phrase.tokens, fault.miss.at);
    fault.found().filter(|found| fault.phrase.head == Head::Statement(View) && found.text == "panes")?;
    let end = at + 1 + usize::from(tokens.get(at + 1)?.kind == Kind::Colon);
    Some(fault.replace(at..end, "", "E0112", "`panes` is not needed here"))
}

/// `PLAN my plan`. A word in capitals may be a symbol, and is left alone.
fn spaced_name(fault: &Fault) -> Option<Mend> {
    let tokens = fault.phrase.tokens;
    let is_part =
        |token: &Token| token.kind == Kind::Word && !token.starts_line && token.text.contains(char::is_lowercase);
    let is_spaced = fault.phrase.head == Head::Statement(Plan) && fault.miss.could_end;
    (is_spaced && tokens[fault.miss.at..].iter().all(is_part)).then(|| {
        let name = text_of(&tokens[1..]).replace(' ', "-");
        fault.replace(1..tokens.len(), &name, "E0116", "a plan's name has no spaces")
    })
}

/// A second trigger with a ticket of its own, which may also have been meant as another plan.
fn reload(fault: &Fault) -> Option<Mend> {
    fault.found().filter(|found| found.is_any(&[Buy, Short]) && fault.has_entry)?;
    let is_trigger = matches!(fault.phrase.head, Head::Clause(When | Stop));
    let at = fault.phrase.tokens.iter().position(|token| token.is(When)).filter(|_| is_trigger)?;
    let mend = fault.insert(at, "RELOAD ", "E0118", "this plan already has its entry");
    Some(mend.unsure().help("to add to its position, write `RELOAD WHEN`; for another trade, open a new `PLAN`"))
}

fn missing(fault: &Fault) -> Option<Mend> {
    let (at, found, head) = (fault.miss.at, fault.found(), fault.phrase.head);
    let is_leg = found.is_some_and(Token::opens_leg);
    let is_assignment = fault.phrase.tokens.get(1).is_some_and(|second| second.kind == Kind::Assign);
    let follows_option =
        fault.before().is_some_and(|before| before.ends_with_right() || before.text.to_lowercase().ends_with("dte"));
    // In `USING SPY stock` and `USING crypto BTC`, only one word is a symbol.
    let is_lower = |token: &Token| token.text.contains(char::is_lowercase);
    let is_symbol = |token: &Token| {
        let is_alike = |first: &Token| !first.is(Crypto) && is_lower(first) == is_lower(token);
        !token.starts_line
            && token.keyword.is_none()
            && token.text.len() < 6
            && fault.phrase.tokens.get(1).is_some_and(is_alike)
    };
    let (text, message) = match (head, fault.miss.expected) {
        (Head::Stray, _) if at == 0 && is_assignment && fault.context != Context::Plan => {
            ("LET ", "a definition needs `LET` before it")
        }
        (Head::Clause(Do | Also | Reload | Roll), _) if is_leg && fault.miss.could_end && follows_option => {
            (",", "the legs of a ticket have commas between them")
        }
        (Head::Stray, _) if is_leg && at == 0 => ("DO ", "a ticket needs `DO` before it"),
        (Head::Clause(When | Budget | Ttl | Repeat | Once | For | Priority | Regime) | Head::Statement(Plan), _)
            if is_leg =>
        {
            ("DO ", "a ticket needs `DO` before it")
        }
        (Head::Statement(Using) | Head::Clause(Using), _) if fault.miss.could_end && found.is_some_and(is_symbol) => {
            (",", "the symbols of a watchlist have commas between them")
        }
        (Head::Statement(Wake | Regime) | Head::Clause(Reload | Roll), Some(expected))
            if expected.starts_with("`WHEN`") =>
        {
            found.map(|_| ("WHEN ", "a trigger needs `WHEN` before it"))?
        }
        (_, Some("`=` and a value")) => found.map(|_| ("= ", "a definition needs `=` before its value"))?,
        (_, Some("`-> halt`")) if found.is_none() => (" -> halt", "`RISK` ends with `-> halt`"),
        (_, Some("`-> halt`")) => ("-> ", "`halt` needs `->` before it"),
        (_, Some("`wakes/day`")) if found.is_none() => (" wakes/day", "a wake's budget ends with `wakes/day`"),
        (_, Some("`onClose flatten` or `onClose hold`")) => found.map(|_| ("onClose ", "`onClose` is missing"))?,
        _ => return None,
    };
    Some(fault.insert(at, text, "E0118", message))
}
