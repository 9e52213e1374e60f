//! Words a fault that no known edit mends.

use super::ast::Literal;
use super::keyword::Keyword::{self, *};
use super::literal;
use super::mend::{Fault, borrowed};
use super::phrase::{Context, Head};
use super::token::{Kind, Token, leading_name, span_of};
use crate::diagnostic::Diagnostic;

/// `next` is the keyword of the phrase that follows.
pub fn report(fault: &Fault, next: Option<&Token>, is_expression: bool) -> Diagnostic {
    let known =
        [borrowed::report, bad_literal, window, bracket, late_for, strikeless, symbol_in_leg, chained, nameless]
            .iter()
            .find_map(|rule| rule(fault));
    match known.or_else(|| headless(fault, next)) {
        Some(error) => error,
        None if fault.phrase.head == Head::Stray && !is_expression => stray(&fault.phrase.tokens[0], fault.context),
        None => match form(fault.phrase.head) {
            Some(form) => out_of_place(fault, next).help(format!("write it like `{form}`")),
            None => out_of_place(fault, next),
        },
    }
}

fn out_of_place(fault: &Fault, next: Option<&Token>) -> Diagnostic {
    let (tokens, miss) = (fault.phrase.tokens, fault.miss);
    let expected = miss.expected.unwrap_or("something else");
    let Some(found) = fault.found() else {
        let last = &tokens[tokens.len() - 1];
        let error = Diagnostic::error("E0101", last.span, format!("expected {expected} after {}", quote(last)));
        return match next.filter(|next| !next.starts_line) {
            Some(next) => error.also(next.span, format!("{} opens something new", quote(next))),
            None => error.label("nothing follows this"),
        };
    };
    if !miss.could_end {
        let text =
            leading_name(&tokens[miss.at..], Some(Kind::DotDot)).map_or(found.text.into(), |(name, _)| name.text);
        let message = format!("expected {expected}, but found {}", quote(&Token { text: &text, ..*found }));
        let is_reserved = found.keyword.is_some_and(Keyword::is_reserved);
        return Diagnostic::error("E0101", found.span, message).label(if is_reserved { "a reserved word" } else { "" });
    }
    let owner = fault.phrase.head.keyword().map_or("expression".into(), |_| format!("`{}`", tokens[0].text));
    Diagnostic::error("E0101", found.span, format!("{} does not belong in this {owner}", quote(found)))
        .label(format!("the {owner} was complete before this"))
}

fn stray(token: &Token, context: Context) -> Diagnostic {
    let statements =
        "IMPORT, USING, PARAM, LET, REGIME, BAND, barsInterval, activeWindow, RISK, VIEW, WAKE, PLAN or GRADE";
    let clauses = "WHEN, DO, ALSO, RELOAD, WRITE, ROLL, TP, STOP, EXIT, INVALIDATE, CANCEL-IF or ARM";
    let (what, openers) = if context == Context::Plan { ("clause", clauses) } else { ("statement", statements) };
    Diagnostic::error("E0102", token.span, format!("{} opens no {what}", quote(token)))
        .help(format!("a {what} opens with {openers}; a comment opens with `#`"))
}

fn bad_literal(fault: &Fault) -> Option<Diagnostic> {
    let found = fault.found().filter(|_| fault.phrase.head.keyword() != Some(Grade))?;
    let (digits, unit) = literal::split_unit(found.text);
    if found.kind == Kind::Clock && literal::time_of_day(found.text).is_none() {
        let error = Diagnostic::error("E0108", found.span, format!("{} is not a time of day", quote(found)));
        return Some(error.help("write hours and minutes from `00:00` to `24:00`, as in `15:30` or `9:45:30`"));
    }
    if found.kind != Kind::Amount || literal::amount(found.text).is_some() {
        return None;
    }
    let error = |why: &str| Diagnostic::error("E0107", found.span, format!("{} {why}", quote(found)));
    let known: Option<Literal> = literal::amount(&format!("1{unit}"));
    Some(match known {
        None => error("has no unit that Kestrel knows").help(
            "the units are %, bp, R, c, x, delta and dte; for a duration ms, s, m, h and d; and for bars w and mo",
        ),
        Some(_) if digits.starts_with('$') && !unit.is_empty() => error("has two units").help("keep one of the two"),
        Some(Literal::Duration { .. }) => error("is out of range").help("a duration may reach 292 years"),
        Some(Literal::Cycle(_)) => error("is out of range").help("weeks and months are whole, from 1 to 120"),
        Some(_) => error("is out of range").help("a number has up to 18 digits before the point and 9 after it"),
    })
}

/// A window's zone and `onClose` are never guessed, so each gets a choice of fixes.
fn window(fault: &Fault) -> Option<Diagnostic> {
    let (tokens, at) = (fault.phrase.tokens, fault.miss.at);
    let last = fault.before().filter(|_| fault.phrase.head == Head::Statement(ActiveWindow))?;
    let choice = |error: Diagnostic, texts: [&str; 2]| {
        texts
            .iter()
            .fold(error, |error, text| error.choice(format!("add `{text}`"), last.span.after(), format!(" {text}")))
    };
    let has_hours = tokens[..at].iter().filter(|token| token.kind == Kind::Clock).count() == 2;
    if has_hours && last.kind == Kind::Clock {
        let help = "write `ET`, `UTC` or a zone such as `Europe/London`; a guess could move the window by hours";
        return Some(match leading_name(&tokens[at..], None).filter(|_| !tokens[at].is(OnClose)) {
            Some((name, _)) => {
                Diagnostic::error("E0114", name.span, format!("`{}` is not a time zone", name.text)).help(help)
            }
            None => {
                let error = Diagnostic::error("E0114", span_of(&tokens[at - 3..at]), "this window has no time zone");
                choice(error.label("whose clock is this?").help(help), ["ET", "UTC"])
            }
        });
    }
    (has_hours && at == tokens.len() && !last.is(OnClose)).then(|| {
        let error = Diagnostic::error("E0114", span_of(tokens), "this window does not say what happens when it ends")
            .help("`onClose flatten` closes every position; `onClose hold` keeps them, with their stops and targets");
        choice(error, ["onClose flatten", "onClose hold"])
    })
}

fn bracket(fault: &Fault) -> Option<Diagnostic> {
    let open = &fault.phrase.tokens[fault.unclosed_bracket()?];
    let last = fault.before().filter(|last| fault.found().is_none() && !last.precedes_value())?;
    let error = Diagnostic::error("E0117", open.span, "this bracket is never closed");
    Some(error.label("opened here").also(last.span, "still open after this"))
}

/// `dip budget 1R`.
fn headless(fault: &Fault, next: Option<&Token>) -> Option<Diagnostic> {
    let tokens = fault.phrase.tokens;
    let (name, length) = leading_name(tokens, None).filter(|_| fault.phrase.head == Head::Stray)?;
    let after = tokens.get(length).or(next)?;
    (after.is(Budget) && !after.starts_line && fault.context != Context::Wake).then(|| {
        let error = Diagnostic::error("E0118", name.span, "a plan needs `PLAN` before its name");
        error.fix("add `PLAN`", name.span.before(), "PLAN ")
    })
}

/// `buy 100 for 3d`.
fn late_for(fault: &Fault) -> Option<Diagnostic> {
    let word = fault.found().into_iter().chain(fault.before()).find(|word| word.is(For) && !word.declared)?;
    matches!(fault.phrase.head, Head::Clause(clause) if clause != For).then(|| {
        Diagnostic::error("E0101", word.span, "`for` belongs in a plan's header")
            .help("`budget 1R for 3d` arms a plan for three days; to hold that long, write `EXIT days_held >= 3`")
    })
}

/// `buy 3 C`.
fn strikeless(fault: &Fault) -> Option<Diagnostic> {
    let right =
        fault.before().filter(|right| right.is_any(&[Call, Put]) && fault.miss.expected == Some("`C` or `P`"))?;
    let help =
        format!("put one after the size, as in `buy 3 ATM {0}`, `buy 3 25delta {0}` or `buy 3 520 {0}`", right.text);
    Some(Diagnostic::error("E0118", right.span, "this option has no strike").label("which strike?").help(help))
}

/// `buy 100 SPY` reads as a strike that lacks its right.
fn symbol_in_leg(fault: &Fault) -> Option<Diagnostic> {
    let strike = fault.before().filter(|_| fault.miss.expected == Some("`C` or `P`"))?;
    let is_strike = strike.declared || ["atm", "prev"].contains(&strike.text.to_lowercase().as_str());
    (strike.kind == Kind::Word && !is_strike).then(|| {
        Diagnostic::error("E0101", strike.span, format!("{} does not belong in this ticket", quote(strike)))
            .help("`USING` names what is traded; a ticket is like `buy 100 @ mid` or `buy 1 ATM C`")
    })
}

fn chained(fault: &Fault) -> Option<Diagnostic> {
    let second = fault.found().filter(|found| found.kind == Kind::Comparison && fault.miss.could_end)?;
    let is_comparison = |token: &Token| token.kind == Kind::Comparison || token.is(Crosses);
    fault.phrase.tokens[..fault.miss.at].iter().any(is_comparison).then(|| {
        Diagnostic::error("E0113", second.span, "comparisons do not chain")
            .help("join them with `AND`, in brackets: `(30 < x AND x < 70)`")
    })
}

/// `PLAN budget 1R` reads as a plan called `budget`.
fn nameless(fault: &Fault) -> Option<Diagnostic> {
    let [head, name, ..] = fault.phrase.tokens else { return None };
    let opens_item = name.is_any(&[Budget, Ttl, When, Do, Every, InMinutes, AtClockEt, AtClockUtc, Tape]);
    (head.is_any(&[Plan, Wake, View]) && opens_item && fault.miss.at == 2).then(|| {
        Diagnostic::error("E0118", head.span, format!("this {} has no name", head.text.to_lowercase()))
            .help(format!("put one before {}", quote(name)))
    })
}

/// A token as a message shows it.
pub fn quote(token: &Token) -> String {
    match token.text.char_indices().nth(40) {
        _ if token.text.starts_with(char::is_control) => format!("the character U+{:04X}", token.text.as_bytes()[0]),
        Some((cut, _)) => format!("`{}…`", &token.text[..cut]),
        None => format!("`{}`", token.text),
    }
}

fn form(head: Head) -> Option<&'static str> {
    Some(match (head, head.keyword()?) {
        (Head::Clause(_), Regime) => "regime {intraday: trend}",
        (Head::WakeItem(_), Budget) => "BUDGET 3 wakes/day",
        (Head::WakeItem(_), Priority) => "PRIORITY 2",
        (Head::WakeItem(_), Urgent) => "WAKE drop WHEN spot < LOD urgent",
        (_, Import) => "IMPORT macd FROM std/momentum",
        (_, Using) => "USING SPY`, `USING AAPL, MSFT`, `USING BTC-USD crypto` or `USING signal SPX exec SPY 0dte",
        (_, Param) => "PARAM fast = 10",
        (_, Input) => "INPUT score",
        (_, Let) => "LET stretched = spot > VWAP + 1%",
        (_, Regime) => "REGIME intraday trend WHEN spot > VWAP",
        (_, Band) => "BAND day spacing 5m backstop 20m wakes 40",
        (_, BarsInterval) => "barsInterval 5m",
        (_, ActiveWindow) => "activeWindow mon-fri 09:30-15:55 ET onClose flatten",
        (_, Risk) => "RISK day-loss 0.8R -> halt` or `RISK shorts 50%",
        (_, View) => "VIEW desk budget 300 tape 5m levels chain plans fills journal show VWAP",
        (_, Wake) => "WAKE dip WHEN spot < VWAP DELIVER desk` or `WAKE hourly every 1h",
        (_, Plan) => "PLAN dip-buy budget 0.5R ttl 15:30",
        (_, Grade) => "GRADE all OVER 2024-01..2024-06 VS hold BY month SWEEP fast 5..20 step 5",
        (_, Budget) => "budget 0.5R",
        (_, Ttl) => "ttl 15:30` or `ttl +45m",
        (_, Repeat) => "repeat 3",
        (_, Once) => "PLAN dip budget 0.5R once",
        (_, For) => "for 3d",
        (_, Priority) => "priority 1",
        (_, Deliver) => "DELIVER desk",
        (_, When) => "WHEN spot > VWAP AND rsi(14, 5m) < 70",
        (_, Do) => "DO buy 100 @ mid` or `DO buy 1 ATM C 0dte",
        (_, Also) => "ALSO sell 1 +2 C 7dte",
        (_, Reload) => "RELOAD WHEN spot < basis - 1% buy 50 max 2",
        (_, Write) => "WRITE 1 30delta C 30dte",
        (_, Roll) => "ROLL WHEN dte <= 21 sell 1 30delta P 45dte max 3",
        (_, Tp) => "TP +1% frac 0.5` or `TP VWAP peg frac 0.5",
        (_, Stop) => "STOP -1%`, `STOP 2 * atr(14, 5m)`, `STOP trail 0.5%` or `STOP basis WHEN fills.count > 1",
        (_, Exit) => "EXIT spot < VWAP`, `EXIT time_held > 30m`, `EXIT clock >= 12:00` or `EXIT T-5",
        (_, Invalidate) => "INVALIDATE spot < LOD",
        (_, CancelIf) => "CANCEL-IF T-20",
        (_, Arm) => "ARM other-plan",
        _ => return None,
    })
}
