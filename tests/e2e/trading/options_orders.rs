//! Limits, targets, stops and exits of option positions.

use super::options::{CHAIN, option_plan};
use super::{Case, document};

/// Its book is 1.1 by 1.3.
const DEBIT: &str = "DO buy 1 -1 C, sell 1 +1 C";
const CREDIT: &str = "DO sell 1 -1 C, buy 1 +1 C";

/// Expects the first leg to fill at `price` on the rows that follow the chain.
#[track_caller]
fn enters(ticket: &str, limit: &str, rows: &str, price: &str) {
    let case = option_plan(&format!("{ticket} @ {limit}")).twice(CHAIN).chain(rows);
    case.run("").has("sessions/0/fills/0/price", price);
}

fn holding(clauses: &str) -> Case {
    option_plan(clauses).twice(CHAIN)
}

#[test]
fn the_difference_from_a_net_limit_goes_to_the_first_leg() {
    enters(DEBIT, "mid", "99C 1.2 1.3", "1.4");
    enters(CREDIT, "mid", "99C 1.6 1.7", "1.5");
    enters(DEBIT, "2", "100.2", "1.5");
    enters(CREDIT, "1", "100.2", "1.4");
    holding(&format!("{DEBIT} @ mid")).chain("99C 1.3 1.4").fills("");
    holding(&format!("{CREDIT} @ mid")).chain("99C 1.5 1.6").fills("");
}

#[test]
fn net_limits_round_to_the_passive_side() {
    enters(DEBIT, "lean(bid, ask, 0.33)", "99C 1 1.1", "1.36");
    enters(CREDIT, "lean(bid, ask, 0.33)", "99C 1.8 1.9", "1.47");
    enters(DEBIT, "improve", "99C 1 1.1", "1.31");
    enters(CREDIT, "improve", "99C 1.8 1.9", "1.59");
}

#[test]
fn net_limits_peg_within_bounds_and_escalate() {
    enters(DEBIT, "mid peg", "99C 1.8 1.9, 99C 1.4 1.5", "1.8");
    enters(DEBIT, "mid peg cap 1.4", "99C 1.8 1.9, 99C 1.4 1.5", "1.6");
    enters(CREDIT, "mid peg", "99C 1 1.1, 99C 1.4 1.5", "1.1");
    enters(CREDIT, "mid peg floor 1", "99C 1 1.1, 99C 1.4 1.5", "1.3");
    enters(DEBIT, "bid esc ask 2m", "99C 1.4 1.5, 99C 1.35 1.45", "1.45");
    enters(CREDIT, "ask esc mkt 2m", "99C 1.4 1.5, 99C 1.3 1.4", "1.3");
}

#[test]
fn a_spread_needs_every_leg_live() {
    option_plan(DEBIT).chain(CHAIN).at(9, 40).chain("99C 1.4 1.5").fills("");
}

#[test]
fn targets_close_whole_units_of_debits_and_credits() {
    holding("DO buy 3 ATM C TP 2x frac 0.5 TP +200%")
        .chain("100C 1.6 1.7, 100C 1.7 1.8, 100C 2.5 2.6")
        .fills("d0 buy 3 0.8 entry, d0 sell 1 1.6 tp, d0 sell 2 2.4 tp");
    holding("DO sell 2 -1 C, buy 2 +1 C TP +50% frac 0.5")
        .chain("99; 99C 0.4 0.5; 101C 0.05 0.1")
        .fills("d0 sell 2 1.4 entry, d0 buy 2 0.3 entry, d0 buy 1 0.6 tp, d0 sell 1 0.05 tp");
}

#[test]
fn a_stop_follows_fair_and_ignores_one_bad_quote() {
    let stopped = || holding("DO buy 1 ATM C STOP -50%");
    stopped().chain("100C 0.2 0.3, 100C 0.7 0.8, 100C 0.7 0.8").fills("d0 buy 1 0.8 entry");
    stopped().chain("98, 100C 0.05 0.1").fills("d0 buy 1 0.8 entry, d0 sell 1 0.05 stop");
    holding("DO sell 1 ATM C, buy 1 +1 C STOP 2x")
        .chain("103, 100C 3 3.05; 101C 2.1 2.15")
        .fills("d0 sell 1 0.7 entry, d0 buy 1 0.3 entry, d0 buy 1 3.05 stop, d0 sell 1 2.1 stop");
}

#[test]
fn a_wing_that_never_had_a_bid_does_not_blind_the_stop() {
    option_plan("DO sell 1 ATM P, buy 1 -1 P STOP 2x")
        .twice("100; 100P 0.5 0.6; 95P 0 0.05")
        .chain("98, 100P 2 2.1; 95P 0 0.05")
        .fills("d0 sell 1 0.5 entry, d0 buy 1 0.05 entry, d0 buy 1 2.1 stop, d0 sell 1 0 stop");
}

#[test]
fn an_option_is_not_offered_below_intrinsic() {
    holding("DO buy 1 ATM C EXIT spot > 102 @ bid")
        .chain("103; 100C 2.5 3.5, 100C 2.5 3.5, 100C 3.1 3.5")
        .fills("d0 buy 1 0.8 entry, d0 sell 1 3 exit");
}

#[test]
fn an_exit_waits_while_it_costs_more_than_the_worst_payoff() {
    holding(&format!("{CREDIT} EXIT spot > 102"))
        .chain("105, 99C 5.5 6.5; 101C 3.5 4.5, 99C 5.9 6; 101C 4 4.1")
        .fills("d0 sell 1 1.4 entry, d0 buy 1 0.3 entry, d0 buy 1 6 exit, d0 sell 1 4 exit");
}

/// At 100.2 the 100 call has a middle of 0.75, which implies a volatility near 0.59 and a delta near 0.55.
#[test]
fn triggers_read_the_position() {
    for trigger in [
        "abs(fair - 0.75) < 0.01",
        "iv > 55% AND iv < 63%",
        "delta > 0.53 AND delta < 0.57",
        "intrinsic == 0.2",
        "mark == 0.75",
        "dte == 0",
    ] {
        holding(&format!("DO buy 1 ATM C RELOAD WHEN {trigger} buy 1 +1 C"))
            .chain(CHAIN)
            .fills("d0 buy 1 0.8 entry, d0 buy 1 0.3 reload");
    }
}

#[test]
fn the_day_loss_is_judged_at_fair() {
    let risking =
        || document("USING XYZ 0dte RISK day-loss 0.4R -> halt PLAN a budget 1R DO buy 10 ATM C").twice(CHAIN);
    risking().chain("100C 0.2 0.3, 100C 0.7 0.8").run("").no_receipt("halted");
    risking().chain("98, 100C 0.05 0.1").fills("d0 buy 10 0.8 entry, d0 sell 10 0.05 halt");
}

#[test]
fn a_window_flattens_at_the_next_quote_or_the_last() {
    let until = |end: &str| {
        document(&format!(
            "USING XYZ 0dte activeWindow mon-fri 09:30-{end} ET onClose flatten PLAN a budget 1R {DEBIT}"
        ))
        .twice(CHAIN)
        .at(15, 58)
        .chain(CHAIN)
    };
    let fills = "d0 buy 1 1.5 entry, d0 sell 1 0.2 entry, d0 sell 1 1.4 flatten, d0 buy 1 0.3 flatten";
    until("15:55").fills(fills);
    until("16:00").fills(fills);
}

#[test]
fn shares_beside_an_option_wait_for_a_fresh_price() {
    let covered = || option_plan("DO buy 100, sell 1 ATM C 3dte");
    let at_105 = "105; 100C@8 6 6.1";
    let later = covered().chain("100").at(10, 30).twice("100C@8 6 6.1").chain(at_105);
    later.run("--r-usd 20000").fills("d0 buy 100 105 entry, d0 sell 1 6 entry");
    let next_day = covered().chain("100").next_day().twice("100C@8 6 6.1").chain(at_105);
    next_day.run("--r-usd 20000 --stale-after 1d").fills("d1 buy 100 105 entry, d1 sell 1 6 entry");
}

#[test]
fn a_spread_is_not_flattened_at_quotes_from_after_the_window() {
    let window = "activeWindow daily 09:30-12:00 ET onClose flatten";
    document(&format!("USING XYZ 4dte {window} PLAN a budget 1R DO buy 1 100 C, sell 1 105 C"))
        .twice("100; 100C@8 2 2.1; 105C@8 1 1.1")
        .at(13, 0)
        .chain("100C@8 5 5.1")
        .at(14, 0)
        .chain("105C@8 0.5 0.6")
        .fills("d0 buy 1 2.1 entry, d0 sell 1 1 entry")
        .receipt("flatten_failed", "no fresh price");
}
