//! What a run owns up to, and plans that watch each other.

use super::{document, plan};

#[test]
fn a_bar_that_reaches_both_levels_takes_the_stop_and_says_so() {
    let case = plan("DO buy 10 STOP 49 TP 52").bars("50, 50, 50 53 48 51");
    case.fills("d0 buy 10 50 entry, d0 sell 10 49 stop").receipt("ambiguous_bar", "the stop was taken");
}

#[test]
fn a_gap_through_the_stop_reports_the_breach() {
    let case = plan("DO buy 100 STOP 45").bars("50, 50, 30");
    case.fills("d0 buy 100 50 entry, d0 sell 100 30 stop").receipt("budget_breached", "lost $2,000.00");
}

#[test]
fn only_the_touch_model_fills_at_a_touch() {
    let case = plan("DO buy 10 @ 49").bars("50, 50 50 49 50");
    case.fills("");
    case.run("--fill touch-v1").fills("d0 buy 10 49 entry");
}

#[test]
fn an_exit_without_a_price_waits_and_is_owed() {
    let case = plan("WHEN spot == 50 DO buy 10 EXIT spot > 50 @ mid").bars("50, 51, 52").next_day().bars("53");
    case.fills("d0 buy 10 51 entry, d1 sell 10 53 exit").receipt("exit_unpriced", "price is unknown");
}

#[test]
fn a_plan_sees_one_that_fired_earlier_in_the_same_evaluation() {
    let text = "USING XYZ PLAN a budget 0.5R DO buy 1 PLAN b budget 0.5R WHEN NOT plan(a).fired DO buy 2";
    document(text).bars("50, 50, 50").fills("d0 buy 1 50 entry");
}

#[test]
fn a_watchlist_runs_each_plan_once_for_each_symbol() {
    let case = document("USING AAA, BBB PLAN a budget 0.5R WHEN spot > 55 DO buy 1");
    let case = case.of("AAA").bars("50, 50, 56, 57").at(9, 30).of("BBB").bars("60, 61");
    case.fills("d0 buy 1 61 entry, d0 buy 1 57 entry").has("sessions/0/fills/0/plan", "a:BBB");
}
