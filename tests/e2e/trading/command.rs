//! The flags of `run`, the folder that it saves, and the page that it prints.

use sha2::{Digest, Sha256};

use super::{Case, coin_plan, document, plan};

fn two_days() -> Case {
    plan("DO buy 10 STOP 95 TP 102 frac 0.5").bars("100, 100, 103").next_day().bars("101, 101 101 94 94")
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Other tests pin the ids.
fn summary(case: &Case, flags: &str) -> String {
    case.command(flags).exits(0).stdout.rsplit_once("Run ").unwrap().0.to_owned()
}

#[test]
fn a_saved_run_holds_the_buses_that_its_ids_hash() {
    let case = two_days();
    let printed = case.command("--json --out saved").exits(0).stdout;
    assert_eq!(case.visit.read("saved/result.json"), printed);
    assert_eq!(case.visit.read("saved/fills.csv").lines().count(), 4);
    let [first, second] = [0, 1].map(|day| sha256(&case.visit.read(&format!("saved/bus/d{day}.jsonl"))));
    case.run("").has("sessions/1/sim_run_id", &second).has("instance_run_id", &sha256(&format!("{first}\n{second}\n")));
    case.run("--to 2024-03-04").has("sessions/0/sim_run_id", &first);
}

#[test]
fn another_run_is_not_overwritten() {
    let case = two_days();
    let printed = case.command("--json --out saved").exits(0).stdout;
    case.command("--out saved").exits(0);
    case.command("--out saved --cash 5000").exits(3).says("another run");
    case.command("--out saved --to 2024-03-04").exits(3).says("another run");
    assert_eq!(case.visit.read("saved/result.json"), printed);
}

#[test]
fn bad_flags_are_wrong_usage() {
    let case = two_days();
    for flags in [
        "--cash 0",
        "--r-usd -1",
        "--fill best",
        "--latency soon",
        "--tick-size 0",
        "--fee-bps 10000",
        "--from 3/4/24",
        "--from 2024-03-05 --to 2024-03-04",
    ] {
        case.command(flags).exits(2).says(flags.split(' ').next().unwrap());
    }
}

#[test]
fn the_summary_of_a_run_with_trades() {
    insta::assert_snapshot!(summary(&two_days(), "--fee-per-share 0.01"));
}

#[test]
fn the_summary_of_a_long_run_shows_its_ends() {
    let prices: Vec<_> = (100..120).map(|price| price.to_string()).collect();
    insta::assert_snapshot!(summary(&coin_plan("DO buy 0.5 EXIT days_held >= 1").days(&prices.join(",")), ""));
}

#[test]
fn the_summary_says_why_each_plan_made_no_trade() {
    let plans = [
        "never budget 0.1R WHEN spot > 200 DO buy 1",
        "cold budget 0.1R WHEN spot > sma(50, 1m) DO buy 1",
        "large budget 0.1R DO buy 50",
        "low budget 0.1R DO buy 1 @ 50",
        "stopless budget 0.1R DO buy 1 STOP or_low(30m)",
        "gated budget 0.1R regime {day: trend} DO buy 1",
        "late budget 0.1R ttl +1m DO buy 1",
    ];
    let case = document(&format!("USING XYZ PLAN {}", plans.join(" PLAN "))).bars("100, 101, 102");
    insta::assert_snapshot!(summary(&case, ""));
}
