//! Sizes, and the rules that cut or refuse them.

use super::{coin_plan, document, plan};

#[test]
fn dollars_round_down_to_a_lot() {
    plan("DO buy $950").bars("100, 100").fills("d0 buy 9 100 entry");
    coin_plan("DO buy $100").bars("30000, 30000").fills("d0 buy 0.00333333 30000 entry");
    plan("DO buy $50").bars("100, 100").fills("").receipt("entry_refused", "$50");
}

#[test]
fn dollars_are_cut_at_the_fill_but_refused_when_sent() {
    plan("DO buy $1000").bars("100, 125").fills("d0 buy 8 125 entry").receipt("size_cut", "10 to 8");
    plan("DO buy $2000").bars("100, 100").fills("").receipt("entry_refused", "STOP");
}

#[test]
fn a_size_in_r_is_cut_to_the_cash_and_to_the_price_of_its_fill() {
    plan("DO buy 1R STOP 99")
        .bars("100, 100")
        .run("--cash 5050")
        .fills("d0 buy 50 100 entry")
        .receipt("size_cut", "--cash");
    plan("DO buy 1R STOP 90").bars("100, 110").fills("d0 buy 50 110 entry").receipt("size_cut", "100 to 50");
}

#[test]
fn a_fixed_size_is_tested_again_at_its_fill() {
    plan("DO buy 100 STOP 90").bars("100, 101").fills("").receipt("entry_refused", "$1,100");
}

#[test]
fn a_stop_must_lie_below_the_price_when_sent() {
    plan("DO buy 1 STOP 100").bars("100, 105").fills("").receipt("entry_refused", "not below");
}

#[test]
fn a_realised_loss_uses_up_the_budget() {
    plan("repeat 2 WHEN spot >= 100 DO buy 0.6R STOP 90")
        .bars("100, 100, 90, 100, 100")
        .fills("d0 buy 60 100 entry, d0 sell 60 90 stop, d0 buy 40 100 entry")
        .no_receipt("budget_breached");
}

#[test]
fn carried_positions_and_working_entries_use_up_the_allowance() {
    let two = |first: &str| {
        document(&format!("USING XYZ PLAN a budget 0.7R {first} PLAN b budget 1R WHEN weekday tue DO buy 1R STOP 90"))
            .bars("100, 100")
            .next_day()
            .bars("100, 100")
    };
    two("DO buy 7").fills("d0 buy 7 100 entry, d1 buy 30 100 entry");
    two("DO buy 10 @ 50").fills("d1 buy 50 100 entry");
}

#[test]
fn a_day_loss_halts_one_session() {
    document("USING XYZ RISK day-loss 0.05R -> halt PLAN a budget 1R repeat 9 WHEN spot >= 100 DO buy 10")
        .bars("100, 100, 95, 94, 100, 100")
        .next_day()
        .bars("100, 100")
        .fills("d0 buy 10 100 entry, d0 sell 10 95 halt, d1 buy 10 100 entry")
        .receipt("halted", "$50");
}

#[test]
fn overflow_is_an_error() {
    coin_plan("DO buy 9000000000").bars("0.0000001, 0.0000001, 9000000000").bars("9000000000").command("").exits(3);
}

#[test]
fn exits_free_cash_before_entries_need_it() {
    document("USING XYZ PLAN a budget 0.5R DO buy 1 EXIT spot < 60 PLAN b budget 0.5R WHEN spot < 60 DO buy 1")
        .bars("100, 100, 50, 70")
        .run("--cash 160")
        .fills("d0 buy 1 100 entry, d0 sell 1 70 exit, d0 buy 1 70 entry");
}

#[test]
fn a_symbol_with_no_price_yet_refuses_the_entry() {
    document("USING signal IDX exec XYZ PLAN a budget 1R DO buy 1")
        .of("IDX")
        .trades("5000")
        .of("XYZ")
        .trades("100, 100")
        .fills("")
        .receipt("entry_refused", "no price yet");
}
