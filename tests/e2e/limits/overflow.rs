//! Huge amounts and durations give the exact answer or an error, and never wrap.

use super::{PLAN, capped, trades, visit};
use crate::visit::Outcome;

const TOO_LARGE: &str = "too large to hold exactly";
const RICH: &str = "--cash 1e18 --r-usd 1e18";

/// Runs a plan of 1R on coins.
fn run(clauses: &str, prices: &[&str], flags: &str) -> Outcome {
    let visit = visit().file("plan.kst", format!("USING X crypto PLAN p budget 1R {clauses}"));
    capped(&visit.file("tape.csv", trades(prices)), &format!("kestrelc run plan.kst tape.csv --json {flags}"))
}

#[test]
fn amounts_near_the_limits_are_exact() {
    let halves = "DO buy 1R TP +50% frac 0.5";
    for (clauses, prices, flags, pnl) in [
        ("DO buy 1000000000", &["1e9", "1e9", "999999999.999999999"][..], RICH, "-1"),
        ("DO buy 1", &["1", "1", "1.000000001"], RICH, "0.000000001"),
        ("DO buy 999999999999999000", &["2e-9", "2e-9", "1e-9"], RICH, "-999999999.999999"),
        ("DO buy 123456789013", &["1", "1", "2"], RICH, "123456789013"),
        ("DO buy $100000000000000000", &["100", "100", "101"], RICH, "1000000000000000"),
        ("DO buy 1 TP 1000000000x", &["100", "100", "100000"], "", "99900"),
        // The share of the cost that is sold passes 128 bits on its way.
        (halves, &["1e-8", "1e-8", "2e-8", "2e-8"], "--cash 1e7 --r-usd 1e7", "7500000"),
        (halves, &["100", "100", "151", "200"], "--cash 1e17 --r-usd 1e17", "75000000000000000"),
        ("DO buy 100000000", &["1e9", "1e9"], &format!("{RICH} --fee-bps 9999"), "-99990000000000000"),
        ("DO buy 100000000", &["1", "1"], &format!("{RICH} --fee-per-share 1e9"), "-100000000000000000"),
    ] {
        println!("{clauses} on {prices:?}");
        assert_eq!(run(clauses, prices, flags).exits(0).json()["pnl"], pnl);
    }
}

#[test]
fn an_amount_that_outgrows_the_books_ends_the_run_and_says_when() {
    for (clauses, prices, flags, refusal) in [
        ("DO buy 1R", &["1e-9", "1e-9"][..], RICH, "at 2024-03-04T14:31:00Z: an amount is too large"),
        ("DO buy 1000000000000", &["1", "1", "1e9"], RICH, "at 2024-03-04T14:33:00Z: an amount is too large"),
        ("DO buy 1000000000000", &["1", "1"], &format!("{RICH} --fee-per-share 1e9"), TOO_LARGE),
        ("DO buy 1", &["1e9", "1e9"], &format!("{RICH} --slippage-bps 9999"), TOO_LARGE),
        ("DO buy 1", &["1e-9", "1e-9", "1e9"], "", "passes 10^18; raise --r-usd or lower --cash"),
    ] {
        println!("{clauses} on {prices:?}");
        assert_eq!(run(clauses, prices, flags).exits(3).says(refusal).stdout, "");
    }
}

#[test]
fn the_longest_duration_never_ends() {
    for (clauses, flags, fills) in [
        ("DO buy 1", "--latency 106751d", 0),
        ("DO buy 1", "--stale-after 106751d --agent-latency 106751d", 1),
        ("DO buy 1 EXIT time_held > 106751d", "", 1),
        ("DO buy 1 @ 1 esc 200 106751d", "", 0),
        ("DO buy 1 WAKE a every 106751d WAKE b inMinutes 150000000 BAND day spacing 106751d", "", 1),
    ] {
        println!("{clauses}");
        let result = run(clauses, &["100", "101", "102"], flags).exits(0).json();
        assert_eq!(result["sessions"][0]["fills"].as_array().unwrap().len(), fills);
    }
}

#[test]
fn a_document_cannot_state_what_no_type_holds() {
    let visit = visit();
    for (clause, refusal) in [
        ("EXIT pnl > $10000000000000000000", "up to 18 digits"),
        ("EXIT pnl > $999999999999999999 * 2", TOO_LARGE),
        ("EXIT spot > 1000000001", "a price may reach a billion"),
        ("ALSO buy 1 @ 1000000001", "a price may reach a billion"),
        ("ALSO buy (4294967296 * 4294967296)", TOO_LARGE),
        ("EXIT time_held > 106752d", "a duration may reach 292 years"),
        ("EXIT spot > 1 held (100000d * 2)", "a duration 292 years"),
        ("WAKE w inMinutes 999999999999", "a duration 292 years"),
        ("PLAN q budget 999999999999999999R DO buy 1", "at most 1R"),
        ("priority 4294967297", "at most 2147483647"),
        ("VIEW v budget 4294967297 levels", "at most 2147483647"),
    ] {
        println!("{clause}");
        visit.write("plan.kst", format!("{PLAN}{clause}"));
        capped(&visit, "kestrelc check plan.kst").exits(1).says(refusal);
    }
}

#[test]
fn neither_can_a_flag() {
    let visit = visit();
    for (flag, refusal) in [
        ("--cash 1000000000000000000.000000001", "the limit is 1000000000000000000"),
        ("--r-usd 1e400", "the limit is 1000000000000000000"),
        ("--fee-per-share 18446744073.709551617", "the limit is 1000000000"),
        ("--fee-per-contract 1e10", "the limit is 1000000000"),
        ("--tick-size 1e10", "the limit is 1000000000"),
        ("--fee-bps 10000", "below 10000"),
        ("--slippage-bps 1e18", "below 10000"),
        ("--latency 106752d", "may reach 292 years"),
        ("--stale-after 99999999999999999999999s", "may reach 292 years"),
        ("--agent-timeout 999999999999999999d", "may reach 292 years"),
    ] {
        capped(&visit, &format!("kestrelc run plan.kst tape.csv {flag}")).exits(2).says(refusal);
    }
}

#[test]
fn nor_a_tape_in_its_first_row_or_a_later_one() {
    let visit = visit();
    // The first of each kind is just past what 64 bits count, and would wrap to something plausible.
    for (row, refusal) in [
        ("1709564460,18446744173.709551616,1", "too large"),
        ("1709564460,1e400,1", "too large"),
        ("1709564460,1,18446744073709551617", "too large"),
        ("1709564460,1,340282366920938463463374607431.768211457", "too large"),
        ("20156308533709551616,1,1", "1900 to 2099"),
        ("1899-12-31T15:00:00Z,1,1", "1900 to 2099"),
    ] {
        for before in [0, 2000] {
            println!("{row}");
            visit.write("tape.csv", format!("time,price,size\n{}{row}\n", "1709564400,1,1\n".repeat(before)));
            let outcome = capped(&visit, "kestrelc run plan.kst tape.csv").exits(3);
            outcome.says(&format!("line {}", before + 2)).says(refusal);
        }
    }
}

#[test]
fn eval_prints_a_series_of_any_size() {
    let rows = "time,price,size\n1709564400,1e9,1e18\n1709564401,1e9,1e18\n";
    let visit = visit().file("tape.csv", rows);
    for (expression, value) in
        [("VWAP", "1000000000"), ("volume / 4", "500000000000000000"), ("volume * 1000", "2.00000000000000e21")]
    {
        let printed = capped(&visit, &format!("kestrelc eval '{expression}' tape.csv")).exits(0).stdout;
        assert_eq!(printed.lines().last().unwrap(), format!("2024-03-04T15:00:01Z,{value}"));
    }
}
