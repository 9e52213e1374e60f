//! Numbers, units and times as people write them elsewhere.

use super::{Fault, Mend};
use crate::market::{Duration, Number, TimeOfDay};
use crate::syntax::ast::Literal;
use crate::syntax::keyword::Keyword;
use crate::syntax::literal::{amount, split_unit, time_of_day};
use crate::syntax::phrase::Head;
use crate::syntax::token::{Kind, Token, text_of};

const UNIT_NAMES: [(&str, &[&str]); 12] = [
    ("ms", &["ms", "msec", "millis", "milliseconds"]),
    ("s", &["s", "sec", "secs", "second", "seconds"]),
    ("m", &["m", "min", "mins", "minute", "minutes"]),
    ("h", &["h", "hr", "hrs", "hour", "hours"]),
    ("d", &["d", "day", "days"]),
    ("%", &["%", "pct", "percent"]),
    ("bp", &["bp", "bps"]),
    ("pips", &["pip", "pips"]),
    ("R", &["r"]),
    ("x", &["x"]),
    ("delta", &["delta", "deltas"]),
    ("dte", &["dte"]),
];

pub fn propose(fault: &Fault) -> Vec<Mend> {
    let rules = [twelve_hour, touching_zone, separators, unit, dollars, compound_duration];
    let mut mends: Vec<_> = fault.suspects(2).flat_map(|at| rules.map(|rule| rule(fault, at))).flatten().collect();
    mends.extend(ttl(fault));
    mends
}

/// A number or time at `at` with its unit, touching or not, and the place after the two.
fn with_unit<'t>(tokens: &[Token<'t>], at: usize) -> Option<(&'t str, String, usize)> {
    let token = tokens.get(at).filter(|token| matches!(token.kind, Kind::Amount | Kind::Clock))?;
    match split_unit(token.text) {
        (digits, "") => Some((digits, tokens.get(at + 1).filter(|unit| !unit.declared)?.text.to_lowercase(), at + 2)),
        (digits, unit) => Some((digits, unit.to_lowercase(), at + 1)),
    }
}

fn twelve_hour(fault: &Fault, at: usize) -> Option<Mend> {
    let (digits, half, end) = with_unit(fault.phrase.tokens, at)?;
    let is_afternoon = ["am", "pm"].iter().position(|name| *name == half)? == 1;
    let seconds = time_of_day(digits).or_else(|| time_of_day(&format!("{digits}:00")))?.seconds;
    if seconds >= 13 * 3600 && !is_afternoon {
        return None;
    }
    let time = TimeOfDay { seconds: seconds % 43_200 + if is_afternoon { 43_200 } else { 0 } };
    Some(fault.replace(at..end, &time.to_string(), "E0108", "times are written on the 24-hour clock"))
}

fn touching_zone(fault: &Fault, at: usize) -> Option<Mend> {
    let (digits, zone, end) = with_unit(fault.phrase.tokens, at).filter(|(digits, ..)| digits.contains(':'))?;
    let zone = match zone.as_str() {
        "et" | "est" | "edt" | "eastern" => "ET",
        "utc" | "z" => "UTC",
        _ => return None,
    };
    let message = format!("this zone is written `{zone}`, after a space");
    Some(fault.replace(at..end, &format!("{digits} {zone}"), "E0108", message))
}

/// `$5,000`, `5_000` and `0,5R`.
fn separators(fault: &Fault, at: usize) -> Option<Mend> {
    let tokens = fault.phrase.tokens;
    let first = Some(&tokens[at]).filter(|token| token.kind == Kind::Amount)?;
    let is_group = |pair: &&[Token]| {
        pair[0].kind == Kind::Comma && pair[1].kind == Kind::Amount && pair.iter().all(|token| token.touches)
    };
    let in_call = fault.unclosed_bracket().is_some() && at != fault.miss.at;
    let groups = if in_call { 0 } else { tokens[at + 1..].chunks_exact(2).take(6).take_while(is_group).count() };
    let end = at + 1 + 2 * groups;
    let written = text_of(&tokens[at..end]);
    let has_three_digits = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count() == 3;
    let is_thousands =
        !first.text.trim_start_matches('$').starts_with('0') && written.split(',').skip(1).all(has_three_digits);
    let (text, message) = match groups {
        0 if !written.contains('_') => return None,
        _ if is_thousands => (written.replace([',', '_'], ""), "a number has no separators between its digits"),
        1 => (written.replace(',', "."), "a fraction is written with a point, not a comma"),
        _ => return None,
    };
    let mend = fault.replace(at..end, &text, "E0107", message);
    // `TP 510,520` may be two targets.
    let may_be_list = fault.phrase.head == Head::Clause(Keyword::Tp) && groups > 0 && !written.contains(",0");
    Some(if may_be_list { mend.unsure().help("for several targets, give each its own `TP`") } else { mend })
}

/// `5min`, `1.5 %` and `5k`.
fn unit(fault: &Fault, at: usize) -> Option<Mend> {
    let tokens = fault.phrase.tokens;
    let (digits, written, end) = with_unit(tokens, at).filter(|_| end_is_wrong(fault, at))?;
    if written == "k" {
        let number = digits.trim_start_matches('$');
        let thousands = number.parse::<Number>().ok()?.times(Number::whole(1000)).ok()?;
        let text = format!("{}{thousands}", &digits[..digits.len() - number.len()]);
        return Some(fault.replace(at..end, &text, "E0107", "a number is written in full"));
    }
    let (unit, _) = UNIT_NAMES.iter().find(|(_, names)| names.contains(&written.as_str()))?;
    let message = match unit.eq_ignore_ascii_case(&written) {
        true => "a unit touches its number".into(),
        false => format!("the unit `{written}` is written `{unit}`"),
    };
    Some(fault.replace(at..end, &format!("{digits}{unit}"), "E0107", message))
}

/// Whether the number at `at` is bare, or is no literal as it stands.
fn end_is_wrong(fault: &Fault, at: usize) -> bool {
    let text = fault.phrase.tokens[at].text;
    split_unit(text).1.is_empty() || amount(text).is_none()
}

/// `$ 500`, `500$`, `500 USD` and `$-500`.
fn dollars(fault: &Fault, at: usize) -> Option<Mend> {
    let (text, length) = match &fault.phrase.tokens[at..] {
        [sign, minus, number, ..] if sign.text == "$" && minus.kind == Kind::Minus => (format!("-${}", number.text), 3),
        [sign, number, ..] if sign.text == "$" && number.kind == Kind::Amount => (format!("${}", number.text), 2),
        _ => {
            let (digits, unit, end) = with_unit(fault.phrase.tokens, at)?;
            ["$", "usd", "dollars"].contains(&unit.as_str()).then(|| (format!("${digits}"), end - at))?
        }
    };
    Some(fault.replace(at..at + length, &text, "E0107", "dollars are written with `$` just before the digits"))
}

/// `1h30m`.
fn compound_duration(fault: &Fault, at: usize) -> Option<Mend> {
    let text = Some(&fault.phrase.tokens[at]).filter(|token| token.kind == Kind::Amount)?.text;
    let (digits, unit) = split_unit(text);
    let (first, second) = text.split_at(digits.len() + unit.find(|c: char| c.is_ascii_digit())?);
    let total = Duration(first.parse::<Duration>().ok()?.0.checked_add(second.parse::<Duration>().ok()?.0)?);
    Some(fault.replace(at..at + 1, &total.to_string(), "E0107", "a duration has one unit"))
}

/// `within 30m` in a plan's header, and `ttl 30m`.
fn ttl(fault: &Fault) -> Option<Mend> {
    use Keyword::*;
    let (tokens, at, found) = (fault.phrase.tokens, fault.miss.at, fault.found()?);
    if fault.phrase.head == Head::Clause(Ttl) && at == 1 && matches!(amount(found.text), Some(Literal::Duration { .. }))
    {
        let message = "a `ttl` that counts from arming takes a `+`";
        return Some(fault.replace(1..2, &format!("+{}", found.text), "E0115", message));
    }
    let in_header = matches!(
        fault.phrase.head,
        Head::Statement(Plan) | Head::Clause(Budget | Repeat | Once | For | Priority | Regime | Using)
    );
    if !in_header || !found.is(Within) {
        return None;
    }
    let mend = match tokens.get(at + 1).filter(|length| length.kind == Kind::Amount && amount(length.text).is_some()) {
        Some(length) => fault.replace(at..at + 2, &format!("ttl +{}", length.text), "E0115", WITHIN),
        None => fault.replace(at..at + 1, "ttl +", "E0115", WITHIN),
    };
    Some(mend.help("`within` looks back from a trigger, as in `spot > HOD within 30m`"))
}

const WITHIN: &str = "a plan's time to enter is its `ttl`, not `within`";
