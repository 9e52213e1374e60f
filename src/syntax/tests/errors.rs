//! Each text here has one fault, and must get one error.

use super::sound;
use crate::diagnostic::{Diagnostic, FileId, Sources, render};
use crate::syntax::{canonical, parse, parse_expression};

/// A text, its code and the text as its fix leaves it.
const MENDED: &[(&str, &str, &str)] = &[
    ("PLAN a DO buy 1 DO buy 2", "E0104", "PLAN a DO buy 1 ALSO buy 2"),
    ("PALN a budget 1R DO buy 1", "E0105", "PLAN a budget 1R DO buy 1"),
    ("PLAN a bugdet 1R DO buy 1", "E0105", "PLAN a budget 1R DO buy 1"),
    ("PLAN a DO buy 1 STPO -1%", "E0105", "PLAN a DO buy 1 STOP -1%"),
    ("PLAN a risk 1R DO buy 1", "E0105", "PLAN a budget 1R DO buy 1"),
    ("PLAN a IF x DO buy 1", "E0105", "PLAN a WHEN x DO buy 1"),
    ("LET x = a crosses over b", "E0105", "LET x = a crosses above b"),
    ("PLAN a WHEN x for 3d", "E0105", "PLAN a WHEN x held 3d"),
    ("RISK short 50%", "E0105", "RISK shorts 50%"),
    ("LET x = weekday monday", "E0105", "LET x = weekday mon"),
    ("LET x = weekday mon to fri", "E0105", "LET x = weekday mon - fri"),
    ("PLAN a DO buy 1 ATM call", "E0105", "PLAN a DO buy 1 ATM C"),
    ("PLAN a DO buy 1 at 99", "E0105", "PLAN a DO buy 1 @ 99"),
    ("PLAN a DO buy 1 CANCEL IF T-5", "E0105", "PLAN a DO buy 1 CANCEL-IF T-5"),
    ("LET x = a&&b", "E0106", "LET x = a AND b"),
    ("LET x = a || b", "E0106", "LET x = a OR b"),
    ("LET x = !a", "E0106", "LET x = NOT a"),
    ("PLAN a WHEN spot = 1", "E0106", "PLAN a WHEN spot == 1"),
    ("RISK day-loss 1R => halt", "E0106", "RISK day-loss 1R -> halt"),
    ("LET x = sma(5, 5min)", "E0107", "LET x = sma(5, 5m)"),
    ("PLAN a TP 1.5 %", "E0107", "PLAN a TP 1.5%"),
    ("PLAN a DO buy 0.5 R", "E0107", "PLAN a DO buy 0.5R"),
    ("PLAN a DO buy $5,000", "E0107", "PLAN a DO buy $5000"),
    ("PLAN a DO buy $5k", "E0107", "PLAN a DO buy $5000"),
    ("PLAN a budget 0,5R", "E0107", "PLAN a budget 0.5R"),
    ("PLAN a ttl +1h30m", "E0107", "PLAN a ttl +90m"),
    ("LET x = clock < 3:30pm", "E0108", "LET x = clock < 15:30"),
    ("PLAN a ttl 12 AM", "E0108", "PLAN a ttl 00:00"),
    ("PLAN a ttl 15:30 EST", "E0108", "PLAN a ttl 15:30 ET"),
    ("```kestrel\nUSING SPY\n```\n", "E0109", "USING SPY\n"),
    ("Here is a plan:\n```\nUSING SPY\n```\nEnjoy!", "E0109", "# Here is a plan:\nUSING SPY\n# Enjoy!"),
    ("USING SPY // the plan", "E0110", "USING SPY # the plan"),
    ("/* a plan */USING SPY", "E0110", "# a plan\nUSING SPY"),
    ("LET x = a ≥ 1", "E0111", "LET x = a >= 1"),
    ("PLAN a STOP −1%", "E0111", "PLAN a STOP -1%"),
    ("USING “^GSPC”", "E0111", "USING \"^GSPC\""),
    ("LET\u{a0}x\u{a0}= 1", "E0111", "LET x = 1"),
    ("PLAN a:\n  DO buy 1", "E0112", "PLAN a\n  DO buy 1"),
    ("USING SPY;", "E0112", "USING SPY"),
    ("PLAN a budget 1R, ttl +5m", "E0112", "PLAN a budget 1R ttl +5m"),
    ("PLAN a budget=1R", "E0112", "PLAN a budget 1R"),
    ("PLAN a EXIT WHEN x", "E0112", "PLAN a EXIT  x"),
    ("PLAN a RELOAD WHEN x DO buy 1", "E0112", "PLAN a RELOAD WHEN x  buy 1"),
    ("PLAN a ROLL WHEN x DO buy 1 ATM C", "E0112", "PLAN a ROLL WHEN x  buy 1 ATM C"),
    ("PLAN a WRITE sell 1 ATM C", "E0112", "PLAN a WRITE  1 ATM C"),
    ("PLAN a DO buy 100 shares", "E0112", "PLAN a DO buy 100 "),
    ("PLAN a DO buy 2 contracts ATM C", "E0112", "PLAN a DO buy 2  ATM C"),
    ("LET x = sma (5, 5m)", "E0112", "LET x = sma(5, 5m)"),
    ("LET x = 30 < rsi(14, 5m) < 70", "E0113", "LET x = 30 < rsi(14, 5m) AND rsi(14, 5m) < 70"),
    ("PLAN a budget 1R within 30m WHEN x", "E0115", "PLAN a budget 1R ttl +30m WHEN x"),
    ("PLAN a ttl 30m", "E0115", "PLAN a ttl +30m"),
    ("PARAM stop = 1% PLAN a STOP stop", "E0116", "PARAM my_stop = 1% PLAN a STOP my_stop"),
    ("LET key-level = 5 LET x = a > key-level", "E0116", "LET key_level = 5 LET x = a > key_level"),
    ("LET x = sma(5, 5m", "E0117", "LET x = sma(5, 5m)"),
    ("PLAN a WHEN x buy 1", "E0118", "PLAN a WHEN x DO buy 1"),
    ("USING SPY\nfast = 10", "E0118", "USING SPY\nLET fast = 10"),
    ("PLAN a DO buy 1 ATM C sell 1 +2 C", "E0118", "PLAN a DO buy 1 ATM C, sell 1 +2 C"),
    ("PLAN a DO buy 1 ATM C 7dte sell 1 +2 C", "E0118", "PLAN a DO buy 1 ATM C 7dte, sell 1 +2 C"),
    ("PLAN a DO buy 1 520C sell 1 525C", "E0118", "PLAN a DO buy 1 520C, sell 1 525C"),
    ("WAKE w every 1h BUDGET 1 wake/day", "E0105", "WAKE w every 1h BUDGET 1 wakes/day"),
    ("LET x = min(pnl, $5,000)", "E0107", "LET x = min(pnl, $5000)"),
    ("PLAN a ROLL dte < 5 buy 1 ATM C", "E0118", "PLAN a ROLL WHEN dte < 5 buy 1 ATM C"),
    ("PLAN a WHEN x short 1", "E0118", "PLAN a WHEN x DO short 1"),
    ("USING AAPL MSFT", "E0118", "USING AAPL, MSFT"),
    ("RISK day-loss 1R", "E0118", "RISK day-loss 1R -> halt"),
    ("WAKE w every 1h BUDGET 3", "E0118", "WAKE w every 1h BUDGET 3 wakes/day"),
    ("PLAN a regime intraday: trend DO buy 1", "E0118", "PLAN a regime {intraday: trend} DO buy 1"),
    ("PLAN my plan budget 1R", "E0116", "PLAN my-plan budget 1R"),
    ("VIEW v panes: levels", "E0112", "VIEW v  levels"),
    ("x := 1", "E0119", "LET x = 1"),
    ("def f(n): return n + 1", "E0119", "LET f(n) = n + 1"),
    ("LET x = high(1d)[2]", "E0119", "LET x = high(1d, 2)"),
    ("LET x = sma(20, tf=1d)", "E0119", "LET x = sma(20, 1d)"),
    ("LET x = sma(20, '4h')", "E0119", "LET x = sma(20, 4h)"),
];

/// Faults that no one edit is sure to mend.
const UNMENDED: &[(&str, &str)] = &[
    ("PLAN a WHEN spot > DO buy 1", "E0101"),
    ("PLAN a WHEN spot crosses 100", "E0101"),
    ("PLAN a DO buy 100 SPY", "E0101"),
    ("PLAN a DO buy 1 for 3d", "E0101"),
    ("PLAN a DO buy 1 @ stop TP 1%", "E0101"),
    ("PLAN a TP 1% 2%", "E0101"),
    ("PLAN a TP +1%, +2%", "E0101"),
    ("PLAN a TP 1% to 2%", "E0101"),
    ("PLAN a TP 50% at 510", "E0101"),
    ("PLAN a DO buy @ 100", "E0101"),
    ("PLAN a DO buy 100 at open", "E0101"),
    ("PLAN a DO buy 2 contracts", "E0101"),
    ("USING\nPLAN a budget 1R DO buy 1", "E0101"),
    ("LET x = 1 \u{1b}[2J", "E0101"),
    ("STRATEGY a budget 1R\n  WHEN x DO buy 1", "E0102"),
    ("PLAN a DO buy 1\n  hedge with care\n  TP 1%", "E0102"),
    ("PLAN a budget 1R\nLET x = 1\nWHEN x DO buy 1", "E0103"),
    ("PLAN a WHEN x\n  WHEN y", "E0104"),
    ("PLAN a once once", "E0104"),
    ("PLAN a DO buy 1 @ mid peg fix", "E0104"),
    ("PLAN a TP 510,520", "E0107"),
    ("PLAN a DO buy 1 STOP -1% until 11:00", "E0101"),
    ("LET x = 5furlongs", "E0107"),
    ("LET x = 0.0000000001", "E0107"),
    ("PLAN budget 1R DO buy 1", "E0118"),
    ("WAKE w DELIVER v every 1h", "E0101"),
    ("GRADE all OVER 2024-13", "E0101"),
    ("LET x = 1 < a < 3 held 5m", "E0113"),
    ("PLAN a ttl 25:00", "E0108"),
    ("activeWindow daily 09:30-16:00 onClose hold", "E0114"),
    ("activeWindow daily 09:30-16:00 Mars/Base onClose hold", "E0114"),
    ("activeWindow daily 09:30-16:00 ET", "E0114"),
    ("PLAN a WHEN (x > 1 AND y DO buy 1", "E0117"),
    ("PLAN a DO buy 3 C @ mid", "E0118"),
    ("PLAN a WHEN x DO buy 1 WHEN y buy 1", "E0118"),
    ("PLAN a WHEN x DO buy 1 WHEN y DO buy 1", "E0104"),
    ("PLAN a budget 1R WHEN x DO buy 1 budget 1R WHEN y DO buy 1", "E0104"),
    ("var x = 1", "E0119"),
    ("LET x = close[1]", "E0119"),
    ("LET x = rsi(14, 5m)[1]", "E0119"),
    ("LET x = sma(tf=1d, n=20)", "E0119"),
    ("LET x = df['low']", "E0119"),
    ("LET x = high.rolling(20).max()", "E0119"),
];

#[test]
fn a_name_before_a_budget_lacks_its_plan() {
    for text in ["dip-2 budget 1R WHEN x DO buy 1", "PLAN a budget 1R DO buy 1 TP 1%\ndip budget 1R DO buy 1"] {
        assert_eq!(only_error(text, "E0118").0.sure_fix().unwrap().title, "add `PLAN`");
    }
}

#[test]
fn a_bracket_after_plan_is_a_bad_name_unless_a_state_follows() {
    for text in ["PLAN (", "USING SPY\nPLAN(", "USING SPY plan (dip) budget 1R DO buy 1", "PLAN a DO buy 1 PLAN ("] {
        assert_eq!(only_error(text, "E0101").0.message, "expected a name for the plan, but found `(`");
    }
    only_error("PLAN a WHEN plan (dip-2).filled DO buy 1", "E0112");
    sound("PLAN a WHEN\nPLAN(dip-2).filled DO buy 1");
}

fn only_error(text: &str, code: &str) -> (Diagnostic, String) {
    let mut sources = Sources::default();
    let diagnostics = parse(text, sources.add("plan.kst", text)).diagnostics;
    let shown: String = diagnostics.iter().map(|diagnostic| render(diagnostic, &sources, false)).collect();
    assert_eq!(diagnostics.iter().map(|diagnostic| diagnostic.code).collect::<Vec<_>>(), [code], "{shown}");
    (diagnostics[0].clone(), shown)
}

#[test]
fn a_fix_mends_the_text_and_the_tree_is_that_of_the_mended_text() {
    for &(text, code, mended) in MENDED {
        let (error, shown) = only_error(text, code);
        let mut fixed = text.to_owned();
        for edit in error.sure_fix().expect(&shown).edits.iter().rev() {
            fixed.replace_range(edit.span.range(), &edit.text);
        }
        assert_eq!(fixed, mended);
        if code != "E0104" {
            assert_eq!(canonical(&parse(text, FileId(0)).tree), sound(mended));
        }
    }
}

#[test]
fn a_doubtful_fault_gets_no_fix_that_applies_unasked() {
    for &(text, code) in UNMENDED {
        assert_eq!(only_error(text, code).0.sure_fix(), None, "{text}");
    }
}

#[test]
fn messages() {
    let cases: Vec<_> = MENDED.iter().map(|&(text, code, _)| (text, code)).chain(UNMENDED.iter().copied()).collect();
    for code in (1..=19).map(|number| format!("E01{number:02}")) {
        let texts = cases.iter().filter(|case| case.1 == code).map(|case| case.0);
        let shown = texts.map(|text| format!("{}\n\n{}\n", text.replace('\u{1b}', "\\e"), only_error(text, &code).1));
        insta::assert_snapshot!(code.clone(), shown.collect::<String>());
    }
}

#[test]
fn a_limit_is_reported_alone() {
    let shown = [
        ("E0601", "; ", "#", 1 << 20),
        ("E0602", "; LET x = ", "(", 100_000),
        ("E0602", "; LET x = ", "1+", 200_000),
        ("E0602", "; LET x = ", "NOT ", 10_000),
        ("E0603", "; ", "LET x = 1\n", 10_001),
    ]
    .map(|(code, start, piece, count)| {
        let text = format!("{start}{}1", piece.repeat(count));
        format!("{start:?} and {count} times {piece:?}\n\n{}\n", only_error(&text, code).1)
    });
    insta::assert_snapshot!(shown.concat());
}

#[test]
fn nesting_up_to_the_limit_fits_a_small_stack() {
    let check = || {
        for (before, after) in [("(", ")"), ("abs(", ")"), ("-", ""), ("NOT ", ""), ("", " + 1"), ("", " of X")] {
            let nested =
                |depth| parse_expression(&format!("{}1{}", before.repeat(depth), after.repeat(depth)), FileId(0));
            assert_eq!(nested(128).diagnostics, []);
            assert_eq!(nested(129).diagnostics[0].code, "E0602");
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}
