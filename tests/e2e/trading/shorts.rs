//! Shorts, financing and margin calls.

use super::{Case, document, plan};

fn short(clauses: &str) -> Case {
    document(&format!("USING XYZ RISK shorts 50% PLAN a budget 1R {clauses}"))
}

#[test]
fn a_shorts_levels_lie_the_other_way_whichever_sign_is_written() {
    for levels in ["STOP 2% TP 3%", "STOP -2% TP +3%", "STOP 102 TP 97"] {
        let case = |rows| short(&format!("DO short 10 {levels}")).bars(rows);
        case("100, 100, 100 100 96 96").fills("d0 sell 10 100 entry, d0 buy 10 97 tp").has("pnl", "30");
        case("100, 100, 100 103 96 100").fills("d0 sell 10 100 entry, d0 buy 10 102 stop").receipt("ambiguous_bar", "");
    }
    short("DO short 1 STOP 99")
        .bars("100, 100")
        .fills("")
        .receipt("entry_refused", "its stop, 99, is not above its price, 100");
}

#[test]
fn all_shorts_keep_within_their_limit_and_the_cash() {
    let case = |size: &str| {
        document(&format!("USING XYZ RISK shorts $500 PLAN a budget 1R DO short {size} STOP 1%")).bars("100, 100")
    };
    case("6").fills("").receipt("entry_refused", "RISK shorts");
    case("0.1R").fills("d0 sell 5 100 entry").receipt("size_cut", "RISK shorts");
    case("5").run("--cash 499").fills("").receipt("entry_refused", "cash");
}

#[test]
fn a_short_pays_for_the_weekend_and_the_dividend() {
    let weekend = Case { day: 7, ..short("DO short 100 STOP 5%") }.days("100, 100");
    Case { day: 11, ..weekend }
        .days("99")
        .actions("11,XYZ,,1")
        .run("--borrow-rate 3.6%")
        .has("financing", "-3")
        .has("dividends", "-100")
        .has("pnl", "-3");
}

const REVERSAL: &str = "USING XYZ RISK shorts 50% PLAN bull budget 0.5R WHEN spot >= 100 DO buy 1 {}
    PLAN bear budget 0.5R WHEN spot < 100 DO short 1 STOP 9%";

#[test]
fn an_entry_against_a_position_waits_for_its_exit_or_is_refused() {
    let case = |exit| document(&REVERSAL.replace("{}", exit)).days("100, 100 100 99 99, 98");
    case("EXIT spot < 100").fills("d1 buy 1 100 entry, d2 sell 1 98 exit, d2 sell 1 98 entry");
    case("").fills("d1 buy 1 100 entry").receipt("entry_refused", "bull holds the other side");
}

#[test]
fn of_opposite_entries_in_one_bar_the_nearer_to_the_open_goes_first() {
    let case = |rows| {
        document("USING XYZ RISK shorts 50% PLAN up budget 0.5R DO buy 1 @ stop 102 STOP 90 PLAN down budget 0.5R DO short 1 @ stop 98 STOP 110").bars(rows)
    };
    case("100, 99 103 97 100").fills("d0 sell 1 98 entry").receipt("ambiguous_bar", "opposite");
    case("100, 101 103 97 100").fills("d0 buy 1 102 entry").receipt("entry_refused", "other side");
}

#[test]
fn free_cash_earns_and_borrowed_cash_costs() {
    let case = |size| plan(&format!("DO buy {size}")).days("100, 100, 100");
    let flags = "--r-usd 50000 --cash 10000 --leverage 2 --margin-rate 3.6% --cash-rate 7.2%";
    case(50).run(flags).has("sessions/1/financing", "2").has("sessions/2/financing", "1.0004");
    case(200).run(flags).has("sessions/2/financing", "-0.9998");
    case(201).run(flags).fills("").receipt("entry_refused", "cash");
}

#[test]
fn equity_under_half_the_margin_closes_all() {
    plan("DO buy 200")
        .bars("100, 100, 70, 65, 64")
        .run("--r-usd 50000 --cash 10000 --leverage 2")
        .fills("d0 buy 200 100 entry, d0 sell 200 64 margin_call")
        .receipt("margin_call", "$3,000.00");
}
