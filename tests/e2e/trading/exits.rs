//! Targets, stops and `EXIT`.

use super::{coin_plan, document, plan};

#[test]
fn targets_fill_nearest_first_in_shares_of_the_size_entered() {
    plan("DO buy 10 TP 103 TP 101 frac 0.25 TP 102 frac 0.01")
        .bars("100, 100, 100 104 100 104")
        .fills("d0 buy 10 100 entry, d0 sell 2 101 tp, d0 sell 1 102 tp, d0 sell 7 103 tp")
        .has("trades", "1");
}

#[test]
fn the_tightest_stop_counts_and_rounds_toward_the_entry() {
    plan("DO buy 1 STOP 95 STOP -1.995% STOP 97")
        .bars("100, 100, 100 100 90 90")
        .fills("d0 buy 1 100 entry, d0 sell 1 98.01 stop");
}

#[test]
fn a_percent_trail_follows_the_high_overnight() {
    plan("DO buy 1 STOP trail 5%")
        .days("100, 100 120 99 118, 118 119 115 116, 116 116 100 100")
        .fills("d1 buy 1 100 entry, d3 sell 1 114 stop");
}

#[test]
fn a_stop_that_is_read_anew_never_loosens() {
    plan("WHEN spot > 0 DO buy 1 STOP spot - 3 WHEN spot > 101")
        .bars("100, 100, 106, 104, 104 104 99 99")
        .fills("d0 buy 1 100 entry, d0 sell 1 103 stop");
}

#[test]
fn a_target_is_not_live_in_a_bar_whose_open_did_not_fill_the_entry() {
    plan("DO buy 1 @ 99 TP 101").bars("100, 100 102 98 100").fills("d0 buy 1 99 entry");
    plan("DO buy 1 TP 101").bars("100, 100 102 98 100").fills("d0 buy 1 100 entry, d0 sell 1 101 tp");
}

#[test]
fn a_carried_target_takes_a_gap_in_its_favour() {
    plan("DO buy 10 TP 102")
        .bars("100, 100, 101")
        .next_day()
        .bars("105, 105")
        .fills("d0 buy 10 100 entry, d1 sell 10 105 tp")
        .has("sessions/1/gap_pnl", "40")
        .has("pnl", "50");
}

#[test]
fn a_priced_exit_follows_its_anchor_and_leaves_the_stop_live() {
    let exiting =
        |price: &str| plan(&format!("DO buy 1 STOP 95 EXIT spot > 101 @ {price}")).quotes("99 100, 99 100, 102 103");
    exiting("ask").quotes("100 101, 100 101, 102 103").fills("d0 buy 1 100 entry, d0 sell 1 101 exit");
    exiting("ask floor 102").quotes("100 101, 100 101, 103 104").fills("d0 buy 1 100 entry, d0 sell 1 102 exit");
    exiting("ask").quotes("94 95").fills("d0 buy 1 100 entry, d0 sell 1 94 stop");
    exiting("ask").next_day().quotes("97 98").fills("d0 buy 1 100 entry, d1 sell 1 97 exit");
}

#[test]
fn a_priced_target_is_sent_once_the_bid_reaches_its_level() {
    let reached = || plan("DO buy 1 TP 102 @ ask").quotes("99 100, 99 100, 101.5 104, 102 103");
    reached().quotes("102 103, 104 105").fills("d0 buy 1 100 entry, d0 sell 1 103 tp");
    reached().next_day().quotes("98 99").fills("d0 buy 1 100 entry, d1 sell 1 98 tp");
}

#[test]
fn an_exit_cancels_the_targets() {
    plan("DO buy 1 TP 105 EXIT spot > 101 @ 110").bars("100, 100, 102, 106").fills("d0 buy 1 100 entry");
}

#[test]
fn a_stop_is_tested_against_the_quote_that_filled_its_entry() {
    plan("DO buy 1 STOP 99.5").quotes("99.9 100, 99 100").fills("d0 buy 1 100 entry, d0 sell 1 99 stop");
}

#[test]
fn levels_may_be_multiples_and_distances() {
    plan("DO buy 1 TP 2x STOP 0.5x").bars("100, 100, 100 201 51 200").fills("d0 buy 1 100 entry, d0 sell 1 200 tp");
    plan("DO buy 1 TP 30c STOP 20c").bars("100, 100, 100 100 99 99").fills("d0 buy 1 100 entry, d0 sell 1 99.8 stop");
}

#[test]
fn a_trail_on_quotes_follows_the_middle() {
    plan("DO buy 1 STOP trail 3")
        .quotes("99 100, 99 100, 104 106, 102.01 103, 102 103")
        .fills("d0 buy 1 100 entry, d0 sell 1 102 stop");
}

#[test]
fn exits_read_the_open_trade() {
    plan("DO buy 10 EXIT pnl > $15")
        .trades("100, 100, 101, 102, 103")
        .fills("d0 buy 10 100 entry, d0 sell 10 103 exit");
    plan("DO buy 10 EXIT time_held >= 2m")
        .bars("100, 100, 101, 102, 103")
        .fills("d0 buy 10 100 entry, d0 sell 10 102 exit");
}

#[test]
fn a_stop_works_while_an_exit_is_on_its_way() {
    plan("DO buy 1 STOP 95 EXIT spot < 99")
        .trades("100, 100, 100, 98, 94, 90")
        .run("--latency 1m")
        .fills("d0 buy 1 100 entry, d0 sell 1 94 stop");
}

#[test]
fn a_bar_that_began_before_the_entry_offers_no_open_and_no_target() {
    // The entry takes the quote of 09:32, inside a bar that began at 09:30.
    let entered = |exits| plan(&format!("DO buy 1 {exits}")).at(9, 31).quotes("100 100, 100 100").at(9, 30).every(300);
    entered("TP 102").bars("103 103 100 100, 100").fills("d0 buy 1 100 entry");
    entered("TP 102 @ mkt").bars("100 103 100 100, 100").fills("d0 buy 1 100 entry");
    let stopped = entered("STOP 99").bars("97 100 97 100").fills("d0 buy 1 100 entry, d0 sell 1 99 stop");
    stopped.has("sessions/0/fills/1/time", "2024-03-04T14:35:00Z");
}

#[test]
fn a_bar_meets_the_stop_that_stood_at_its_start() {
    // The signal falls at 09:42, and raises the stop inside the third bar.
    let raised = |rest| {
        document("USING signal SIG exec XYZ PLAN a budget 1R DO buy 1 STOP 90 STOP 99 WHEN spot < 50")
            .every(300)
            .bars(&format!("100, 100, {rest}"))
            .of("SIG")
            .at(9, 42)
            .trades("40")
    };
    raised("100 100 95 95, 94").fills("d0 buy 1 100 entry, d0 sell 1 94 stop");
    raised("89 100 89 100, 100").fills("d0 buy 1 100 entry, d0 sell 1 89 stop");
}

#[test]
fn an_entry_under_its_own_stop_is_stopped_at_no_profit() {
    // While the limit rests, the level rises from 98 to 103.
    plan("WHEN spot > 0 DO buy 1 @ 99 STOP spot - 2")
        .bars("100, 105, 105 105 97 97")
        .fills("d0 buy 1 99 entry, d0 sell 1 99 stop");
}

#[test]
fn the_last_fill_of_part_of_a_coin_is_its_price_to_the_digit() {
    // Its cost rounds to 0.297000001, which comes to 99.000000333 a coin.
    coin_plan("WHEN spot > 0 DO buy 0.003 @ 99.0000002 STOP spot - 2")
        .bars("100, 105, 105 105 97 97")
        .fills("d0 buy 0.003 99.0000002 entry, d0 sell 0.003 99.0000002 stop");
    coin_plan("DO buy 0.003 STOP fills.last_px - 1")
        .bars("100, 99.0000002, 99 99 97 97")
        .fills("d0 buy 0.003 99.0000002 entry, d0 sell 0.003 98.0000002 stop");
}
