//! Sizes and limits that follow the account, and `hold`.

use super::{Case, document};

fn all_in(text: &str) -> Case {
    document(&format!("RISK allowance 100% {text}"))
}

impl Case {
    /// Daily bars of each symbol, all from the first day.
    fn side_by_side(self, symbols: &[(&'static str, &str)]) -> Self {
        symbols.iter().fold(self, |case, (symbol, rows)| Self { day: 4, ..case }.of(symbol).days(rows))
    }
}

#[test]
fn a_share_of_the_equity_compounds_and_each_session_has_its_own_r() {
    let case =
        all_in("USING XYZ PLAN a budget 1R DO buy 100% EXIT days_held >= 1").days("10, 10 20 10 20, 20, 20 22 20 22");
    case.run("--cash 100").fills("d1 buy 10 10 entry, d2 sell 10 20 exit, d3 buy 10 20 entry").has("ev_r", "1.1");
    case.run("--cash 100000 --r-usd 1000").fills("d1 buy 100 10 entry, d2 sell 100 20 exit, d3 buy 50 20 entry");
}

#[test]
fn hold_trades_the_difference_rounded_toward_zero() {
    let case = all_in("USING XYZ PLAN a budget 1R DO hold 50%").days("100, 100, 125, 100, 100");
    case.run("--cash 10000").fills("d1 buy 50 100 entry, d3 sell 5 100 rebalance, d4 buy 5 100 rebalance");
    case.run("--cash 1000 --lot 0.1").fills("d1 buy 5 100 entry, d3 sell 0.5 100 rebalance, d4 buy 0.5 100 rebalance");
}

#[test]
fn a_size_of_zero_holds_nothing_and_an_unknown_one_trades_nothing() {
    let case = |size| all_in(&format!("USING XYZ PLAN a budget 1R DO hold {size}")).days("10, 10 20 10 20, 20");
    case("if(spot < 15, 3, 0)").fills("d1 buy 3 10 entry, d2 sell 3 20 exit");
    case("if(spot < 15, 50%, 50% * (sma(9, 1d) / spot))")
        .run("--cash 100")
        .fills("d1 buy 5 10 entry")
        .receipt("size_unknown", "");
}

#[test]
fn a_loss_that_the_equity_holds_counts_once() {
    all_in("USING A, B PLAN a budget 1R DO hold if(rank(spot) == 1, 100%, 0%)")
        .side_by_side(&[("A", "100, 100, 80, 60, 60"), ("B", "75, 75, 75, 75, 75")])
        .run("--cash 10000")
        .fills("d1 buy 100 100 entry, d4 sell 100 60 exit, d4 buy 80 75 entry");
}

#[test]
fn the_highest_priority_takes_the_place_that_an_exit_frees() {
    document("USING A, B, C RISK positions 1 PLAN a budget 0.3R priority (spot) DO buy 1 EXIT rank(spot) > 2")
        .side_by_side(&[("A", "10, 10, 10, 10"), ("B", "12, 12, 9, 9"), ("C", "11, 11, 11, 11")])
        .fills("d1 buy 1 12 entry, d3 sell 1 9 exit, d3 buy 1 11 entry")
        .receipt("entry_refused", "RISK positions");
}

#[test]
fn plans_share_what_may_be_put_into_a_symbol() {
    all_in("USING XYZ RISK per-symbol 20% PLAN a budget 0.5R DO buy 15% PLAN b budget 0.5R DO buy 15%")
        .days("100, 100")
        .run("--cash 10000")
        .fills("d1 buy 15 100 entry, d1 buy 5 100 entry")
        .receipt("size_cut", "RISK per-symbol");
}

#[test]
fn a_budget_and_a_days_limit_may_be_shares_of_the_opening_equity() {
    all_in("USING XYZ RISK day-loss 1% -> halt PLAN a budget 20% DO buy 100%")
        .days("100, 100, 100 100 90 90")
        .run("--cash 10000")
        .fills("d1 buy 20 100 entry, d2 sell 20 95 halt");
}

#[test]
fn hold_acts_once_a_session_unless_it_may_repeat() {
    let case = |repeat| {
        all_in(&format!("USING XYZ PLAN a budget 1R {repeat} DO hold if(spot > 10, 2, 0)"))
            .bars("11, 11, 11, 9, 9, 12, 12")
    };
    case("").fills("d0 buy 2 11 entry");
    case("repeat 2").fills("d0 buy 2 11 entry, d0 sell 2 9 exit");
}

#[test]
fn a_size_that_never_comes_to_a_lot_is_named_as_the_cause() {
    let said = all_in("USING XYZ PLAN a budget 1R DO hold 0.01%").days("100, 100").command("--why").exits(0).stdout;
    assert_eq!(said.matches("always unknown or under one lot").count(), 2, "{said}");
}
