//! The parser and the printer, from text to text.

mod errors;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::ast::{ClauseKind, ClauseWord, Expr, ExprKind, StatementKind};
use super::keyword::Keyword;
use super::{canonical, canonical_expression, parse, parse_expression};
use crate::diagnostic::{FileId, Sources, render};

const EVERY_STATEMENT: &str = include_str!("every-statement.kst");

fn sound(text: &str) -> String {
    let parsed = parse(text, FileId(0));
    assert_eq!(parsed.diagnostics, [], "{text}");
    canonical(&parsed.tree)
}

#[test]
fn every_statement_has_a_canonical_form_that_is_a_fixed_point() {
    let text = sound(EVERY_STATEMENT);
    assert_eq!(sound(&text), text);
    insta::assert_snapshot!(text);
}

#[test]
fn letter_case_and_layout_change_nothing() {
    let saved_on_windows = format!("\u{feff}{}", EVERY_STATEMENT.replace('\n', "\r\n"));
    assert!(sound(&EVERY_STATEMENT.to_uppercase()).eq_ignore_ascii_case(&sound(EVERY_STATEMENT)));
    for text in [saved_on_windows, EVERY_STATEMENT.to_lowercase(), EVERY_STATEMENT.replace('\n', "\r")] {
        assert_eq!(sound(&text), sound(EVERY_STATEMENT));
    }
    assert_eq!(sound(&sound(EVERY_STATEMENT).replace(' ', "\n\t")), sound(EVERY_STATEMENT));
}

#[test]
fn only_the_names_given_to_plans_wakes_and_views_keep_their_letter_case() {
    assert_eq!(
        sound("LET Up = HOD view Desk levels wake Jolt when UP deliver DESK plan Dip-2 arm DIP-2"),
        "LET up = hod VIEW Desk levels WAKE Jolt WHEN up DELIVER desk PLAN Dip-2 ARM dip-2"
    );
}

#[test]
fn only_the_order_of_like_clauses_counts() {
    let plan = |clauses| sound(&format!("PLAN a {clauses}"));
    assert_eq!(plan("TP 1% DO buy 1 budget 1R WHEN x"), plan("budget 1R WHEN x DO buy 1 TP 1%"));
    assert_ne!(plan("TP 1% TP 2%"), plan("TP 2% TP 1%"));
    assert_ne!(plan("STOP 1% WHEN x"), plan("WHEN x STOP 1%"));
}

#[test]
fn any_keyword_can_be_a_symbol_or_a_name() {
    for word in Keyword::ALL {
        let text = sound(&format!(
            "IMPORT a, {word} FROM ./{word} USING {word} VIEW {word} levels WAKE {word} every 1h DELIVER {word} \
             PLAN {word} budget 1R USING A, {word} WHEN plan({word}).done AND spot of {word} > 1 DO buy 1 ARM {word} \
             GRADE plan {word} PLAN b USING signal {word} exec {word} DO buy 1"
        ));
        assert_eq!(sound(&text), text);
    }
}

#[test]
fn any_word_that_is_not_reserved_can_name_a_param() {
    for word in Keyword::ALL.iter().filter(|word| !word.is_reserved() && !word.spelling().contains(['-', '/'])) {
        let text = sound(&format!(
            "PARAM {word} = 1 PLAN a budget {word} repeat {word} WHEN {word} > 2 * {word} DO buy {word} TP {word}"
        ));
        assert_eq!(sound(&text), text);
    }
}

#[test]
fn a_name_wins_over_a_clause_wherever_it_could_be_a_value() {
    let words = |clauses: &str| {
        let parsed = parse(&format!("PARAM roll = 1 PARAM write = 1 PLAN a {clauses}"), FileId(0));
        assert_eq!(parsed.diagnostics, [], "{clauses}");
        let StatementKind::Plan(plan) = &parsed.tree.statements[2].kind else { panic!("{parsed:?}") };
        plan.clauses.iter().filter_map(|clause| clause.kind.word()).collect::<Vec<_>>()
    };
    use ClauseWord::*;
    assert_eq!(words("USING X roll DO buy 1 write C roll WHEN write > 1 STOP 1 WHEN roll"), [Using, Do, When, Stop]);
    assert_eq!(words("DO buy write ATM C write @ mid esc ask roll RELOAD WHEN roll buy 1"), [Do, Reload]);
    assert_eq!(words("DO sell 1 ATM P ROLL WHEN dte < roll sell 1 ATM P WRITE 1 ATM C"), [Do, Roll, Write]);
    assert_eq!(words("DO sell 1 ATM P WRITE write ATM C write"), [Do, Write]);
}

#[test]
fn the_words_of_orders_and_shorts_stay_free_as_names() {
    let text = "PARAM short = 1 PARAM once = 1 PARAM for = 1 PARAM peg = 1 PLAN a USING X for \
        WHEN sma(short, 1d) > once DO buy short for C once RELOAD WHEN short > 1 short short @ stop short STOP peg peg";
    assert_eq!(sound(text), text);
}

fn bracketed(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Binary(op, left, right) => {
            format!("[{} {} {}]", bracketed(left), op.value.spelling(), bracketed(right))
        }
        ExprKind::Unary(op, operand) => format!("[{:?} {}]", op.value, bracketed(operand)),
        ExprKind::Of { value, symbol } => format!("[{} of {}]", bracketed(value), symbol.text),
        _ => canonical_expression(expr),
    }
}

#[test]
fn operators_bind_in_the_stated_order() {
    for (text, shape) in [
        ("a OR b AND NOT c > 1 held 5m", "[a OR [b AND [Not [[c > 1] held 5m]]]]"),
        ("a-b-c*-d of X", "[[a - b] - [c * [Minus [d of X]]]]"),
        ("a crosses below b + 1 within 1h", "[[a crosses below [b + 1]] within 1h]"),
        ("T-10 OR t - 10 > spot of BTC/USDT", "[T-10 OR [[t - 10] > [spot of BTC/USDT]]]"),
        ("spot of VIX<30", "[[spot of VIX] < 30]"),
    ] {
        let parsed = parse_expression(text, FileId(0));
        assert_eq!((bracketed(&parsed.tree).as_str(), parsed.diagnostics), (shape, vec![]));
    }
}

#[test]
fn a_broken_phrase_keeps_its_name_and_its_neighbours() {
    let parsed = parse("LET x = 1 + PLAN a budget WHEN x > DO buy 1", FileId(0));
    let [first, second] = &parsed.tree.statements[..] else { panic!("{parsed:?}") };
    let (StatementKind::Let(x), StatementKind::Plan(plan)) = (&first.kind, &second.kind) else { panic!("{parsed:?}") };
    assert_eq!((x.name.text.as_str(), parsed.diagnostics.len()), ("x", 3));
    assert!(matches!(
        plan.clauses.iter().map(|clause| &clause.kind).collect::<Vec<_>>()[..],
        [ClauseKind::Invalid(Some(ClauseWord::Budget)), ClauseKind::Invalid(Some(ClauseWord::When)), ClauseKind::Do(_)]
    ));
}

/// Either the errors render, or the canonical form parses back to itself.
fn holds_up(text: &str) {
    let mut sources = Sources::default();
    let parsed = parse(text, sources.add("plan.kst", text));
    for diagnostic in &parsed.diagnostics {
        assert!(render(diagnostic, &sources, false).starts_with("error[E01"), "{text}");
    }
    if parsed.diagnostics.is_empty() {
        assert_eq!(sound(&canonical(&parsed.tree)), canonical(&parsed.tree));
    }
}

#[test]
fn every_prefix_of_a_document_holds_up() {
    EVERY_STATEMENT.char_indices().for_each(|(end, _)| holds_up(&EVERY_STATEMENT[..end]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_document_with_a_slip_holds_up(
        at in 0..EVERY_STATEMENT.len() - 8,
        dropped in 0..8usize,
        typed in r#"[-+ \n(){},:;.=<>&!"$%a1é≥“\x1b]{0,3}| (WHEN|DO|PLAN|LET|of|buy|within) "#,
    ) {
        holds_up(&format!("{}{typed}{}", &EVERY_STATEMENT[..at], &EVERY_STATEMENT[at + dropped..]));
    }
}
