//! Futures, currencies and other exchanges. Every row here is made up.

use serde_json::Value;

use crate::visit::{Outcome, Visit};

/// Flat bars from rows such as `2024-03-04 10:00 ES 5000`, of a minute each, or of a day without the time.
fn bars(rows: &str) -> String {
    let row = |row: &str| {
        let [price, symbol, time] = row.rsplitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        format!("{time},{symbol},{price},{price},{price},{price},{}\n", if time.contains(':') { "1m" } else { "1d" })
    };
    format!("time,symbol,open,high,low,close,interval\n{}", String::from_iter(rows.split("; ").map(row)))
}

fn attempt(document: &str, rows: &str, flags: &str) -> Outcome {
    let visit = Visit::new().file("p.kst", document).file("t.csv", bars(rows));
    visit.run(&format!("run p.kst t.csv --r-usd 100000 --bar-stamp open {flags}"))
}

fn run(document: &str, rows: &str, flags: &str) -> Value {
    attempt(document, rows, &format!("--json {flags}")).exits(0).json()
}

fn of_sessions<'a>(result: &'a Value, list: &'a str) -> impl Iterator<Item = &'a Value> {
    result["sessions"].as_array().unwrap().iter().flat_map(move |session| session[list].as_array().unwrap())
}

fn fills(result: &Value) -> String {
    let words = |fill: &Value| ["side", "qty", "price", "reason"].map(|name| fill[name].as_str().unwrap()).join(" ");
    Vec::from_iter(of_sessions(result, "fills").map(words)).join("; ")
}

fn has_receipt(result: &Value, kind: &str) -> bool {
    of_sessions(result, "receipts").chain(result["receipts"].as_array().unwrap()).any(|it| it["kind"] == kind)
}

const ES: &str = "USING ES futures RISK shorts 900% PLAN a budget 1R once";
const EVENING: &str = "2024-03-03 18:00 ES 5000; 2024-03-03 18:01 ES 5001; 2024-03-03 23:59 ES 5002; \
    2024-03-04 00:00 ES 5003; 2024-03-04 09:29 ES 5010; 2024-03-04 09:30 ES 5012; 2024-03-04 16:49 ES 5020; \
    2024-03-04 16:50 ES 5021; 2024-03-04 16:59 ES 5030";

#[test]
fn a_futures_day_is_ordered_from_the_evening_before() {
    let result = run(&format!("{ES} WHEN atClockET 09:30 DO buy 1 STOP -5% EXIT T-10"), EVENING, "");
    assert_eq!(fills(&result), "buy 1 5012 entry; sell 1 5021 exit");
    assert_eq!((&result["sessions"][0]["date"], &result["pnl"]), (&"2024-03-04".into(), &"450".into()));
    let night = "USING ES futures activeWindow daily 23:00-09:30 ET onClose flatten PLAN a budget 1R DO buy 1 STOP -5%";
    assert!(fills(&run(night, EVENING, "")).ends_with("entry; sell 1 5012 flatten"));
}

#[test]
fn a_contract_takes_margin_and_pays_a_fee_but_no_interest() {
    let document = format!("{ES} DO short 2 STOP 5%");
    assert!(has_receipt(&run(&document, EVENING, "--margin $60000"), "entry_refused"));
    let result = run(&document, EVENING, "--fee-per-contract 2.5");
    assert_eq!((fills(&result), &result["pnl"]), ("sell 2 5001 entry".into(), &"-2905".into()));
}

const TWO_CONTRACTS: &str = "2024-03-06 ESH24 5000; 2024-03-06 ESM24 5060; 2024-03-07 ESH24 5000; 2024-03-07 ESM24 5060; \
    2024-03-08 ESH24 5010; 2024-03-08 ESM24 5070; 2024-03-11 ESH24 5010; 2024-03-11 ESM24 5080; \
    2024-03-12 ESH24 4990; 2024-03-12 ESM24 5035";

#[test]
fn a_position_and_its_stop_roll_at_the_close_before_the_week_of_expiry() {
    let result = run(&format!("{ES} DO buy 1 STOP 4980"), TWO_CONTRACTS, "");
    assert_eq!(fills(&result), "buy 1 5000 entry; sell 1 5010 roll; buy 1 5070 roll; sell 1 5035 stop");
    assert_eq!(result["pnl"], "-1250");
}

#[test]
fn the_step_of_a_roll_is_taken_when_both_contracts_have_a_price() {
    let rows = "2024-03-08 09:59 ESH24 5000; 2024-03-08 10:00 ESH24 5000; 2024-03-08 10:00 ESM24 5060; \
        2024-03-08 16:00 ESH24 5020; 2024-03-11 10:00 ESM24 5080";
    let result = run(&format!("{ES} DO buy 1 STOP -5%"), rows, "");
    assert_eq!(fills(&result), "buy 1 5000 entry; sell 1 5020 roll; buy 1 5080 roll");
    assert_eq!(result["pnl"], "1000");
}

#[test]
fn the_swap_on_dollars_against_yen_is_the_same_at_any_price() {
    let rows = "2024-03-04 USDJPY 150; 2024-03-05 USDJPY 150; 2024-03-06 USDJPY 160; 2024-03-07 USDJPY 160";
    let result = run("USING USDJPY forex PLAN a budget 1R once DO buy 36000 STOP 100pips", rows, "--swap=-10%,0%");
    assert_eq!(result["financing"], "-20");
}

#[test]
fn what_would_be_misread_in_another_market_is_refused() {
    let check = |text: &str| Visit::new().file("p.kst", format!("{text} DO buy 1 STOP -1%")).run("check p.kst");
    let yen = "USING EURUSD forex PLAN a budget 1R WHEN (spot - prior_close) of USDJPY > 150pips";
    check(yen).exits(1).says("a pip of USDJPY is not");
    check(&yen.replace("150pips", "150c")).exits(0);
    let yen = "USING EURUSD forex PLAN a budget 1R WHEN spot of USDJPY > prior_close of USDJPY + 20pips";
    check(yen).exits(1).says("a pip of USDJPY is not");
    check("USING HSBC on XHKG PLAN a budget 1R WHEN atClockET 11:00").exits(1).says("clock >= 11:00");
}

#[test]
fn a_roll_without_a_price_of_both_contracts_is_refused() {
    let rows = "2024-03-06 ESH24 5000; 2024-03-07 ESH24 5000; 2024-03-11 ESM24 5080; 2024-03-12 ESM24 5080";
    attempt(&format!("{ES} DO buy 1 STOP -5%"), rows, "").exits(3).says("must roll from ESH24 to ESM24");
}

#[test]
fn a_named_contract_is_closed_before_its_last_day() {
    let rows = "2024-03-12 ESH24 5000; 2024-03-13 ESH24 5000; 2024-03-14 ESH24 5004; 2024-03-15 ESH24 5100";
    let result = run("USING ESH24 futures PLAN a budget 1R WHEN true DO buy 1 STOP -5%", rows, "");
    assert_eq!(fills(&result), "buy 1 5000 entry; sell 1 5004 expiry");
}

#[test]
fn an_unknown_root_needs_its_terms() {
    let (document, rows) = ("USING SI futures PLAN a budget 1R once DO buy 1 STOP -5%", EVENING.replace("ES", "SI"));
    attempt(document, &rows, "").exits(3).says("--multiplier and --tick-size");
    assert_eq!(run(document, &rows, "--multiplier 10 --tick-size 0.005")["pnl"], "290");
}

#[test]
fn yen_are_changed_to_dollars_at_the_price_of_the_exit() {
    let rows = "2024-03-04 10:00 USDJPY 150; 2024-03-04 10:01 USDJPY 150; 2024-03-04 10:02 USDJPY 161";
    let result = run("USING USDJPY forex PLAN a budget 1R once DO buy 16000 STOP 100pips TP 1000pips", rows, "");
    assert_eq!((fills(&result), &result["pnl"]), ("buy 16000 150 entry; sell 16000 160 tp".into(), &"1000".into()));
}

#[test]
fn a_night_earns_the_swap_or_says_that_it_has_none() {
    let rows = "2024-03-04 EURUSD 1; 2024-03-05 EURUSD 1; 2024-03-06 EURUSD 1";
    let document = "USING EURUSD forex PLAN a budget 1R once DO buy 36000 STOP 100pips";
    assert!(has_receipt(&run(document, rows, ""), "no_swap"));
    let result = run(document, rows, "--swap=-10%,5%");
    assert!(!has_receipt(&result, "no_swap"));
    assert_eq!(result["pnl"], "-10");
}

#[test]
fn a_cross_keeps_its_account_in_the_second_currency() {
    let rows = "2024-03-04 EURGBP 0.85; 2024-03-05 EURGBP 0.85; 2024-03-06 EURGBP 0.86";
    let document = "USING EURGBP forex PLAN a budget 1R once DO buy 10000 STOP 100pips";
    assert_eq!(run(document, rows, "")["currency"], "GBP");
    assert!(attempt(document, rows, "").stdout.contains("+£100.00"));
}

#[test]
fn nothing_trades_at_lunch_and_times_are_local() {
    let rows = "2024-03-04 11:28 7203.T 100; 2024-03-04 11:29 7203.T 101; 2024-03-04 12:00 7203.T 50; 2024-03-04 12:30 7203.T 103";
    let result = run("USING 7203.T on XTKS PLAN a budget 1R once WHEN spot > 100 DO buy 100 STOP -20%", rows, "");
    assert_eq!(fills(&result), "buy 100 103 entry");
    assert_eq!(result["sessions"][0]["fills"][0]["time"], "2024-03-04T03:30:00Z");
}

#[test]
fn london_trades_on_the_fourth_of_july_and_not_past_its_table() {
    let document = "USING VOD.L on XLON PLAN a budget 1R once DO buy 100 STOP -5%";
    let rows = "2024-07-02 VOD.L 70; 2024-07-03 VOD.L 70; 2024-07-04 VOD.L 60; 2024-07-05 VOD.L 70";
    assert_eq!(fills(&run(document, rows, "")), "buy 100 70 entry; sell 100 60 stop");
    attempt(document, "2040-07-02 VOD.L 70; 2040-07-03 VOD.L 70", "").exits(3).says("2035");
}

#[test]
fn a_symbol_that_moves_on_the_holidays_is_refused() {
    let visit = Visit::new().file("p.kst", "USING VOD PLAN a budget 1R once DO buy 1");
    visit.run("tape synth --seed 1 --symbol VOD --on XLON --bar 1d --sessions 400 -o t.csv").exits(0);
    visit.run("run p.kst t.csv").exits(3).says("on XLON");
}

#[test]
fn the_morning_is_read_but_not_traded() {
    let rows = "2024-03-04 08:00 A 105; 2024-03-04 09:30 A 104; 2024-03-04 09:31 A 106; 2024-03-04 09:32 A 107";
    let document = "USING A PLAN a budget 1R WHEN spot > pre_high DO buy 1";
    assert_eq!(fills(&run(document, rows, "")), "buy 1 107 entry");
    attempt(document, "2024-03-04 A 1; 2024-03-05 A 1", "").exits(3).says("pre_high");
}

#[test]
fn trade_refuses_a_market_that_no_broker_has() {
    let visit = Visit::new().file("p.kst", format!("{ES} DO buy 1 STOP -5%"));
    assert!(visit.run("trade p.kst --broker-cmd true --out live").says("futures").status > 0);
}

#[test]
fn a_future_cannot_be_blinded() {
    attempt(&format!("{ES} DO buy 1 STOP -5%"), EVENING, "--blind-prices").exits(2).says("cannot rename futures");
}

#[test]
fn each_market_can_be_made_up_and_read_back() {
    for (flag, using) in [("--futures", "NQ futures"), ("--forex", "USDJPY forex"), ("--on XHKG", "HSBC on XHKG")] {
        let visit =
            Visit::new().file("p.kst", format!("USING {using} PLAN a budget 1R WHEN true DO buy 1 STOP -5% EXIT T-10"));
        let symbol = using.split(' ').next().unwrap();
        visit.run(&format!("tape synth --seed 1 --symbol {symbol} {flag} --bar 5m -o t.csv")).exits(0);
        let result = visit.run("run p.kst t.csv --r-usd 50000 --json").exits(0).json();
        assert_eq!(of_sessions(&result, "fills").count(), 10, "{using}");
        assert!(!has_receipt(&result, "outside_session"), "{using}");
    }
}

#[cfg(unix)]
#[test]
fn an_agent_is_woken_across_midnight_and_never_learns_the_contract() {
    let document = format!("WAKE late atClockET 00:30 urgent VIEW v tape 1h levels plans fills {ES} DO buy 1 STOP -9%");
    let hours = ["03-06 20:00", "03-07 00:29", "03-07 16:00", "03-08 16:00", "03-11 10:00"];
    let rows = hours.map(|time| format!("2024-{time} ESH24 5000; 2024-{time} ESM24 5060")).join("; ");
    let visit = Visit::new().file("p.kst", document).file("t.csv", bars(&rows));
    let agent = r#"while read -r line; do printf '%s\n' "$line" >> seen; case $line in *'"type":"wake"'*) echo '{}';; esac; done"#;
    let visit = visit.file("agent.sh", agent);
    let words =
        ["run", "p.kst", "t.csv", "--r-usd", "50000", "--bar-stamp", "open", "--json", "--agent", "sh agent.sh"];
    assert!(fills(&visit.run_with(&words, "").exits(0).json()).contains("roll"));
    let seen = visit.read("seen");
    assert!(seen.contains("late") && seen.contains("00:30"), "{seen}");
    assert!(!["H24", "M24", "2024", "03-0"].iter().any(|hint| seen.contains(hint)), "{seen}");
}
