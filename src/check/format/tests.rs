use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{format, generate};
use crate::diagnostic::FileId;
use crate::syntax::{canonical, parse};

/// The canonical text and the comments.
fn content(text: &str) -> (String, Vec<String>) {
    let parsed = parse(text, FileId(0));
    assert_eq!(parsed.diagnostics, [], "{text}");
    (canonical(&parsed.tree), parsed.tree.comments.into_iter().map(|comment| comment.text).collect())
}

/// The text formatted, once all that must hold of any result is known to.
#[track_caller]
fn formatted(text: &str) -> String {
    let before = content(text);
    let once = format(text).unwrap_or_else(|errors| panic!("{text}\n{errors:?}"));
    assert_eq!(content(&once), before, "{once}");
    assert_eq!(format(&once).as_ref(), Ok(&once), "{text}");
    assert!(!once.contains('\r') && !once.contains(" \n") && !once.contains("\n\n\n"), "{once}");
    once
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_document_keeps_its_meaning_and_comments_and_settles_at_once(
        text in Just(()).prop_perturb(|(), random| generate::document(random)),
    ) {
        formatted(&text);
    }
}

#[test]
fn every_statement_is_respelled_and_laid_out() {
    let text = include_str!("../../syntax/tests/every-statement.kst");
    let on_one_line = text.lines().map(|line| line.split('#').next().unwrap()).collect::<Vec<_>>().join(" ");
    insta::assert_snapshot!(formatted(&on_one_line.to_lowercase()));
}

#[test]
fn long_lines_break_at_their_loosest_joints() {
    let (a, b) = ("spot > sma(200, 1d) + 2 * atr(14, 1d)", "volume(5m) > 3 * sma(20, 5m, volume)");
    let symbols = ["AAPL"; 20].join(",");
    insta::assert_snapshot!(formatted(&format!(
        "USING {symbols} LET calm = {a} AND {b} AND {a} WAKE w WHEN {a} AND {b} DELIVER desk BUDGET 3 wakes/day
         PLAN p WHEN {a} AND {b} AND {a} OR {b} AND ({a} OR {b} OR {a})
         DO sell 1 16delta P 45dte, buy 1 (prev - 5) P, sell 1 16delta C, buy 1 (prev + 5) C @ mid peg esc bid 30s
         RELOAD WHEN {a} AND {b} AND {a} buy 1 max 2 EXIT {a} AND {b} AND {a} @ mid"
    )));
}

#[test]
fn a_long_product_breaks_at_its_operator_and_not_among_the_parameters() {
    let text = "LET k(n, tf) = 100 * (close(tf) - lowest(n, tf, low) - lowest(n, tf, low))\n  / (highest(n, tf, high) - lowest(n, tf, low))\n";
    assert_eq!(formatted(&text.replace("\n ", "")), text);
}

#[test]
fn comments_stay_beside_what_they_are_about() {
    insta::assert_snapshot!(formatted(
        "\n\n  # The title.\n\n\nUSING SPY # the index
# About the plan.
PLAN p budget 1R #all of it
# About the trigger.
WHEN spot > HOD AND # a new high
   # and not too far
   (spot < VWAP + 1% OR gap > 0% # gaps excuse it
   ) AND spot > sma(20, # bars
   5m)

DO buy 1 ATM C # the long leg
, sell 1 +2 C # the short leg
@ mid
    # TP 2x
# About the view.
VIEW desk levels


# The end.  "
    ));
}

#[test]
fn names_are_spelled_as_their_definitions() {
    assert_eq!(
        formatted(
            "PARAM Hod = 1 LET Up(N) = n + HOD + lod + Typo VIEW Desk show UP(1) WAKE w every 1H DELIVER desk
             REGIME Day Trend WHEN plan(DIP).DONE PLAN Dip regime {day: TREND} ARM dip"
        ),
        "PARAM Hod = 1\nLET Up(N) = N + Hod + LOD + Typo\nVIEW Desk show Up(1)\nWAKE w every 1h DELIVER Desk\n\
         REGIME Day Trend WHEN plan(Dip).done\n\nPLAN Dip regime {Day: Trend}\n  ARM Dip\n"
    );
}

#[test]
fn a_when_keeps_its_owner() {
    assert_eq!(formatted("PLAN a STOP 1% budget 1R WHEN x"), "PLAN a budget 1R\n  WHEN x\n  STOP 1%\n");
    assert_eq!(formatted("PLAN a STOP 1%\nWHEN x budget 1R"), "PLAN a budget 1R\n  STOP 1% WHEN x\n");
    let pinned = "PLAN a\n  STOP 1%  # one\n  budget 1R\n  WHEN x   # two\n";
    assert_eq!(formatted(pinned), pinned);
}

#[test]
fn a_text_without_statements_is_fine() {
    for (text, want) in [("", ""), ("\u{feff} \r\n", ""), ("\u{feff}# a\r\n\r\n\r\n# b", "# a\n\n# b\n")] {
        assert_eq!(formatted(text), want);
    }
}

#[test]
fn a_result_that_would_not_read_back_the_same_is_refused() {
    assert_eq!(format("PLAN a WHEN x/ttl > 1").unwrap_err()[0].code, "E0101");
    let nearly_full = format!("#{}\nLET a=1+1+1+1+1+1+1+1", "x".repeat((1 << 20) - 30));
    assert!(format(&nearly_full).unwrap_err()[0].message.starts_with("once formatted"));
}
