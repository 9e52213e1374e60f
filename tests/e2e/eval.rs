//! `kestrelc eval` and `kestrelc disasm`.

use crate::visit::Visit;

/// The value after each trade; a trade is `time,symbol,price`.
fn values(expr: &str, trades: &[impl AsRef<str>], flags: &[&str]) -> Vec<String> {
    let rows: String = trades.iter().map(|trade| format!("{}\n", trade.as_ref())).collect();
    let visit = Visit::new().file("tape.csv", format!("time,symbol,price\n{rows}"));
    let printed = visit.run_with(&[&["eval", expr, "tape.csv"], flags].concat(), "").exits(0).stdout;
    printed.lines().skip(1).map(|row| row.split_once(',').unwrap().1.to_owned()).collect()
}

fn at(times: &[&str]) -> Vec<String> {
    times.iter().map(|time| format!("{time}:00Z,SPY,100")).collect()
}

#[test]
fn a_percentile_needs_thirty_samples() {
    let mut trades: Vec<_> =
        (0..30).map(|minute| format!("2024-03-04T15:{minute:02}:00Z,SPY,{}", 101 + minute)).collect();
    // Later trades of a minute are no samples, so p95 stays at 101 + 0.95 * 29.
    trades.extend(["2024-03-04T15:29:10Z,SPY,128.55".into(), "2024-03-04T15:29:20Z,SPY,128.56".into()]);
    let values = values("spot > p95", &trades, &[]);
    assert_eq!(values[..29], [""; 29]);
    assert_eq!(values[29..], ["true", "false", "true"]);
}

#[test]
fn of_reads_another_symbol() {
    let trades = ["2024-03-04T15:00:00Z,SPY,500", "2024-03-04T15:01:00Z,QQQ,400", "2024-03-04T15:02:00Z,SPY,510"];
    assert_eq!(values("spot / spot of QQQ", &trades, &[]), ["", "1.25", "1.275"]);
}

#[test]
fn the_clock_and_the_phases_follow_a_half_day() {
    let trades = at(&["2024-11-29T14:59", "2024-11-29T15:00", "2024-11-29T17:30", "2024-12-02T17:30"]);
    assert_eq!(values("clock", &trades, &[]), ["09:59", "10:00", "12:30", "12:30"]);
    assert_eq!(values("time_left", &trades, &[]), ["10860", "10800", "1800", "12600"]);
    assert_eq!(values("phase open", &trades, &[]), ["true", "false", "false", "false"]);
    assert_eq!(values("phase mid", &trades, &[]), ["false", "true", "false", "true"]);
    assert_eq!(values("phase close", &trades, &[]), ["false", "false", "true", "false"]);
    assert_eq!(values("weekday mon-thu", &trades, &[]), ["false", "false", "false", "true"]);
}

#[test]
fn a_clock_in_another_zone_ignores_new_yorks_summer_time() {
    let trades = at(&["2024-03-08T15:59", "2024-03-08T16:00", "2024-03-11T15:59", "2024-03-11T16:00"]);
    assert_eq!(values("clock >= 16:00 UTC", &trades, &[]), ["false", "true", "false", "true"]);
    assert_eq!(values("clock >= 11:00", &trades, &[]), ["false", "true", "true", "true"]);
}

#[test]
fn a_crypto_day_turns_at_midnight_utc() {
    let trades = ["2024-03-09T23:59:00Z,BTC-USD,68000", "2024-03-10T00:00:00Z,BTC-USD,68100"];
    assert_eq!(values("prior_close", &trades, &["--crypto"]), ["", "68000"]);
    assert_eq!(values("time_left", &trades, &["--crypto"]), ["60", "86400"]);
    assert_eq!(values("weekday sun", &trades, &["--crypto"]), ["false", "true"]);
}

#[test]
fn disasm_shows_folded_constants_and_a_shared_series() {
    let document = "USING SPY
        PLAN above budget 0.5R WHEN spot > sma(20, 5m) + 2 * 3 * 25c DO buy 1 STOP -1%
        PLAN below budget 0.5R WHEN spot < sma(10 + 10, 5m) DO buy 1 STOP -1%";
    insta::assert_snapshot!(Visit::new().file("plan.kst", document).run("disasm plan.kst").exits(0).stdout);
}

#[test]
fn an_rsi_skips_an_unknown_sample_and_keeps_the_move_across_it() {
    let trades: Vec<_> =
        (0..).zip([10, 11, 12, 50, 9]).map(|(at, price)| format!("2024-03-04T15:0{at}:00Z,SPY,{price}")).collect();
    // The source is unknown at 50. The fall from 12 to 9 leaves a mean gain of 0.5 and a mean loss of 1.5.
    assert_eq!(values("rsi(2, tick, if(close < 50, close, prior_close))", &trades, &[]), ["", "", "100", "", "25"]);
}

#[test]
fn the_rsi_of_a_price_that_has_not_moved_is_unknown() {
    let trades: Vec<_> =
        (0..).zip([10, 10, 10, 10, 9]).map(|(at, price)| format!("2024-03-04T15:0{at}:00Z,SPY,{price}")).collect();
    assert_eq!(values("rsi(2, tick)", &trades, &[]), ["", "", "", "", "0"]);
}

#[test]
fn a_symbol_that_of_names_must_be_on_the_tape() {
    let visit = Visit::new().file("tape.csv", "time,symbol,price\n2024-03-04T15:00:00Z,SPY,500\n");
    assert_eq!(visit.run_with(&["eval", "spot of VIX", "tape.csv"], "").exits(3).says("no prices for VIX").stdout, "");
}

#[test]
fn a_time_may_leave_its_day() {
    let trades = at(&["2024-03-04T15:00"]);
    assert_eq!([values("clock - 12h", &trades, &[]), values("clock + 15h", &trades, &[])], [["-02:00"], ["25:00"]]);
}

#[test]
fn the_symbol_is_found_behind_a_long_run_of_others() {
    for (first, expr, last) in [("SPY240308C00500000", "spot", "500"), ("QQQ", "spot / spot of QQQ", "250")] {
        let mut trades = vec![format!("2024-03-04T15:00:00Z,{first},2"); 4000];
        trades.push("2024-03-04T15:01:00Z,SPY,500".into());
        assert_eq!(values(expr, &trades, &[]), ["", last]);
    }
}

#[test]
fn what_was_skipped_or_assumed_is_told() {
    let visit = Visit::new()
        .file("day.csv", "time,price\n2024-03-04 08:00,1\n2024-03-04 10:00,2\n")
        .file("night.csv", "time,price\n2024-03-04T02:00:00Z,1\n");
    visit.run("eval spot day.csv").exits(0).says("outside_session (1)").says("zone_assumed (2)");
    assert_eq!(visit.run("eval spot night.csv").exits(3).says("--crypto").stdout, "");
}
