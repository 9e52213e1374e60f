//! Latency, costs, the book, and the prices of limits.

use super::{coin_plan, plan};

#[test]
fn latency_skips_a_bar_that_started_before_the_order_arrived() {
    let case = plan("DO buy 1").bars("100, 101, 102, 103");
    case.run("--latency 1ms").fills("d0 buy 1 102 entry");
    case.run("--latency 1m").fills("d0 buy 1 102 entry");
    case.run("--latency 61s").fills("d0 buy 1 103 entry");
}

#[test]
fn a_quote_must_come_later_than_the_latency() {
    let case = plan("DO buy 1").every(1).quotes("99 100, 100 101, 101 102");
    case.run("--latency 999ms").fills("d0 buy 1 101 entry");
    case.run("--latency 1s").fills("d0 buy 1 102 entry");
}

#[test]
fn slippage_worsens_market_and_stop_fills_only() {
    plan("DO buy 10 STOP 98")
        .bars("100, 100, 99 99 97 97")
        .run("--slippage-bps 10")
        .fills("d0 buy 10 100.1 entry, d0 sell 10 97.902 stop")
        .no_receipt("no_costs");
    plan("DO buy 10 @ 101 STOP 98 TP 102")
        .bars("100, 100, 103")
        .run("--slippage-bps 10")
        .fills("d0 buy 10 100 entry, d0 sell 10 102 tp");
}

#[test]
fn shares_pay_by_the_share_and_by_value_but_not_by_the_contract() {
    plan("DO buy 10 TP 110")
        .bars("100, 100, 111")
        .run("--fee-per-share 0.01 --fee-bps 10 --fee-per-contract 5")
        .has("sessions/0/fills/0/fee", "1.1")
        .has("fees", "2.3")
        .has("realized_pnl", "97.7")
        .has("pnl", "97.7");
}

#[test]
fn a_trade_fills_a_market_order_only_without_a_live_quote() {
    let case = plan("DO buy 1").quotes("99 101").at(9, 36).trades("105");
    case.fills("d0 buy 1 105 entry");
    case.quotes("102 103").run("--stale-after 10m").fills("d0 buy 1 101 entry");
}

#[test]
fn a_trade_reaches_a_stop_only_without_a_live_quote() {
    let held = || plan("DO buy 1 STOP 98").quotes("99 100, 99 100");
    held().trades("97").fills("d0 buy 1 100 entry");
    held().at(9, 40).trades("97").fills("d0 buy 1 100 entry, d0 sell 1 97 stop");
    held().quotes("97.5 100").fills("d0 buy 1 100 entry, d0 sell 1 97.5 stop");
}

#[test]
fn a_trade_below_a_resting_limit_fills_it_at_the_limit() {
    plan("DO buy 1 @ 99").quotes("99.5 100, 99.5 100").trades("98.9").fills("d0 buy 1 99 entry");
}

#[test]
fn empty_crossed_and_thin_quotes() {
    plan("DO buy 5")
        .quotes("99 100, 99 0, 103 102, 100 101 2")
        .run("--participation none")
        .fills("d0 buy 5 101 entry")
        .receipt("crossed_quote", "")
        .receipt("over_displayed_size", "");
}

#[test]
fn a_pegged_limit_follows_its_anchor_up_to_its_cap() {
    let rising =
        |price: &str| plan(&format!("DO buy 1 @ {price}")).quotes("100 101, 102 103, 102 103, 101.5 101.8, 99 99.5");
    rising("bid fix").fills("d0 buy 1 100 entry");
    rising("bid peg").fills("d0 buy 1 102 entry");
    rising("bid peg cap 101.5").fills("d0 buy 1 101.5 entry");
}

#[test]
fn limits_read_the_book_and_round_to_the_passive_side() {
    let falling = |price: &str| plan(&format!("DO buy 1 @ {price}")).quotes("100 101, 100 101, 90 91");
    falling("join").fills("d0 buy 1 100 entry");
    falling("improve").fills("d0 buy 1 100.01 entry");
    falling("lean(bid, ask, 0.257)").fills("d0 buy 1 100.25 entry");
    falling("bid - 5 floor 97").fills("d0 buy 1 97 entry");
    falling("mid + 20c").run("--tick-size 0.25").fills("d0 buy 1 100.5 entry");
}

#[test]
fn escalation_counts_from_sending() {
    plan("DO buy 1 @ bid esc mid 1m esc mkt 3m")
        .quotes("100 101, 101 102, 102 103, 103 104, 104 105, 105 106")
        .fills("d0 buy 1 105 entry");
}

#[test]
fn the_tick_is_finer_under_a_dollar_and_absent_for_coins() {
    plan("DO buy 1 @ 0.51239").bars("0.6, 0.6, 0.5").fills("d0 buy 1 0.5123 entry");
    coin_plan("DO buy $100 STOP -10%")
        .bars("0.00001, 0.00001, 0.00001 0.00001 0.000008 0.000008")
        .fills("d0 buy 10000000 0.00001 entry, d0 sell 10000000 0.000009 stop")
        .has("pnl", "-10");
}

#[test]
fn a_limit_on_a_book_that_is_not_there_is_refused() {
    plan("DO buy 1 @ mid").bars("100, 100").fills("").receipt("entry_refused", "live quote");
}

#[test]
fn orders_meet_the_bar_of_a_tick_that_also_has_a_quote() {
    plan("DO buy 1").bars("100, 101").at(9, 32).quotes("104 105").fills("d0 buy 1 101 entry");
}

#[test]
fn only_the_last_quote_of_a_tick_counts_and_it_comes_before_the_trades() {
    plan("DO buy 1").trades("100, 90").at(9, 31).every(0).quotes("101 102, 103 104").fills("d0 buy 1 104 entry");
}

#[test]
fn no_quote_is_live_past_its_session() {
    coin_plan("DO buy 1 STOP 98")
        .at(23, 58)
        .quotes("99 100, 99 100")
        .trades("97")
        .fills("d0 buy 1 100 entry, d1 sell 1 97 stop");
}
