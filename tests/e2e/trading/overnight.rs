//! Splits, dividends, prices that stop, and entries that wait for exits.

use super::{Case, document, plan};

impl Case {
    /// Rows of `date,symbol,split,dividend`, each date a day of March 2024.
    pub fn actions(self, rows: &str) -> Self {
        let rows = rows.split_whitespace().map(|row| format!("2024-03-{row}\n"));
        self.file("csv", "date,symbol,split,dividend\n".to_owned() + &String::from_iter(rows))
    }
}

#[test]
fn a_split_moves_the_shares_and_their_levels_and_pays_for_a_fraction() {
    let held = |rows| plan("DO buy 101 STOP -5% TP +2%").days(rows).actions("06,XYZ,1.5,");
    held("90, 90, 60, 62").fills("d1 buy 101 90 entry, d3 sell 151 62 tp").has("pnl", "302").has("max_drawdown", "0");
    held("90, 90, 60, 60 60 50 50").fills("d1 buy 101 90 entry, d3 sell 151 57 stop").has("sessions/2/gap_pnl", "0");
}

#[test]
fn a_split_divides_a_trails_distance() {
    plan("DO buy 10 STOP trail 4")
        .days("100, 100, 50 53 49 53, 53 53 40 40")
        .actions("06,XYZ,2,")
        .fills("d1 buy 10 100 entry, d3 sell 20 51 stop");
}

#[test]
fn a_reverse_split_that_leaves_no_whole_share_ends_the_trade() {
    plan("WHEN spot < 20 DO buy 5 STOP -50%")
        .days("10, 11, 110")
        .actions("06,XYZ,0.1,")
        .fills("d1 buy 5 11 entry")
        .has("trades", "1")
        .has("pnl", "0");
}

#[test]
fn a_dividend_lowers_the_levels_and_counts_in_its_trade() {
    plan("WHEN spot == 50 DO buy 100 STOP 49 TP 51")
        .days("50, 50, 47.5, 47.5 49 47.5 49")
        .actions("06,XYZ,,2.5")
        .fills("d1 buy 100 50 entry, d3 sell 100 48.5 tp")
        .has("dividends", "250")
        .has("realized_pnl", "100");
}

#[test]
fn a_buyer_on_the_ex_date_gets_nothing_and_buying_and_holding_reinvests() {
    plan("DO buy 100")
        .days("50, 40, 44")
        .actions("05,XYZ,,10")
        .run("")
        .has("dividends", "0")
        .has("baseline_pnl", "10000");
}

#[test]
fn a_split_is_no_cross_of_a_constant() {
    plan("WHEN close(1d) crosses below 100 DO buy 1").days("150, 150, 75, 75").actions("06,XYZ,2,").fills("");
}

#[test]
fn a_symbol_that_stops_is_unknown_after_five_sessions_and_closed_after_twenty() {
    let with_a_stopped_symbol = |text| {
        let days =
            (1..=30).filter(|day| !matches!(day % 7, 6 | 0)).map(|day| format!("2024-04-{day:02},NEW,{}\n", 20 + day));
        document(text).file(
            "csv",
            "date,symbol,close\n2024-04-01,OLD,50\n2024-04-02,OLD,51\n".to_owned() + &String::from_iter(days),
        )
    };
    with_a_stopped_symbol("USING OLD PLAN a budget 1R WHEN spot of NEW > 0 DO buy 10")
        .fills("d1 buy 10 51 entry, d21 sell 10 51 delisted")
        .receipt("delisted", "20 sessions");
    let reads_it = "USING NEW PLAN a budget 1R WHEN close(1d) of OLD > 0 AND spot >= {} DO buy 1";
    with_a_stopped_symbol(reads_it.replace("{}", "28").leak()).fills("d6 buy 1 29 entry");
    with_a_stopped_symbol(reads_it.replace("{}", "29").leak()).fills("");
}

const ROTATION: &str = "LET up = spot of A >= 100
    PLAN b budget 1R USING B WHEN NOT up DO buy 0.95R EXIT up
    PLAN a budget 1R USING A WHEN up DO buy 0.95R EXIT NOT up";

#[test]
fn a_sale_pays_for_a_purchase_at_the_same_open() {
    let case =
        Case { day: 4, ..document(ROTATION).of("A").days("100, 100 100 99 99, 99") }.of("B").days("100, 100, 100");
    case.fills("d1 buy 9 100 entry, d2 sell 9 99 exit, d2 buy 9 100 entry").no_receipt("size_cut");
}

#[test]
fn an_entry_waits_for_an_exit_that_fills_later_and_no_longer_than_the_close() {
    let case = || document(ROTATION).of("A").trades("100, 100, 99").at(9, 30).of("B").trades("50, 50, 50, 51, 52, 53");
    case().at(9, 34).of("A").trades("99").fills("d0 buy 9 100 entry, d0 sell 9 99 exit, d0 buy 18 52 entry");
    case().fills("d0 buy 9 100 entry").receipt("entry_refused", "had not filled by the close");
}

#[test]
fn dollars_are_cut_to_the_cash_if_half_of_them_fit() {
    let case = plan("DO buy $1000").bars("100, 100");
    case.run("--cash 500").fills("d0 buy 5 100 entry").receipt("size_cut", "cash");
    case.run("--cash 499").fills("").receipt("entry_refused", "cash");
}

#[test]
fn drawdown_and_the_days_limit_see_a_bars_worst_price() {
    let dip = |clauses| plan(clauses).days("100, 100, 100 100 92 100");
    dip("DO buy 100 STOP -9%").fills("d1 buy 100 100 entry").has("max_drawdown", "800");
    dip("DO buy 100 STOP -9% RISK day-loss 0.5R -> halt")
        .fills("d1 buy 100 100 entry, d2 sell 100 95 halt")
        .receipt("halted", "$500");
    dip("DO buy 100 STOP -3% RISK day-loss 0.5R -> halt")
        .fills("d1 buy 100 100 entry, d2 sell 100 97 stop")
        .no_receipt("halted");
}

#[test]
fn a_later_start_loses_no_signal() {
    let case = plan("WHEN close(1d) crosses above sma(2, 1d) DO buy 1").days("10, 9, 11, 12, 13");
    case.run("--from 2024-03-06").fills("d1 buy 1 12 entry");
    case.run("--from 2024-03-07").fills("d0 buy 1 12 entry");
}

#[test]
fn a_reload_that_reads_the_basis_is_ready_again_after_its_fill() {
    plan("DO buy 1 RELOAD WHEN spot <= basis - 2% buy 1 max 2")
        .bars("100, 100, 95, 95, 90, 90, 80, 80")
        .fills("d0 buy 1 100 entry, d0 buy 1 95 reload, d0 buy 1 90 reload");
}

#[test]
fn an_also_that_has_not_filled_is_sent_again() {
    plan("DO buy 1 ALSO buy 2 @ 95")
        .bars("100, 100, 100")
        .next_day()
        .bars("100, 94")
        .fills("d0 buy 1 100 entry, d1 buy 2 94 entry")
        .receipt("also_resent", "");
}

#[test]
fn an_owed_exit_at_the_last_price_comes_after_the_split() {
    plan("once DO buy 10 EXIT spot > 100 @ 200")
        .bars("100, 102")
        .next_day()
        .bars("51")
        .actions("05,XYZ,2,")
        .run("--fill last-price-v1 --r-usd 2000")
        .fills("d0 buy 10 100 entry, d1 sell 20 51 exit")
        .has("sessions/1/gap_pnl", "0");
}

#[test]
fn a_bar_that_began_before_the_entry_does_not_halt_it() {
    document("USING XYZ RISK day-loss $15 -> halt PLAN a budget 1R DO buy 10")
        .every(10)
        .quotes("100 100, 100 100")
        .at(9, 30)
        .every(60)
        .bars("98 100 98 100")
        .fills("d0 buy 10 100 entry")
        .no_receipt("halted");
}
