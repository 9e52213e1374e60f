//! `grade --agent` and `--blind-prices`. The agents are shell scripts.
#![cfg(unix)]

use serde_json::Value;

use crate::visit::{Outcome, Visit};

const BUYER: &str = r#"read -r _; echo '{"document": "PLAN"}'; read -r _
echo '{"document": "USING SPY PLAN b budget 1R once DO buy 5 STOP -20%"}'; while read -r _; do echo '{}'; done"#;
const IDLER: &str = r#"while read -r line; do printf '%s\n' "$line" >> seen; echo '{}'; done"#;

fn visit(document: &str, tapes: u32) -> Visit {
    let visit = Visit::new().file("plan.kst", document).file("buyer.sh", BUYER).file("idler.sh", IDLER);
    for seed in 0..tapes {
        visit
            .run(&format!(
                "tape synth --seed {seed} --symbol SPY --symbol QQQ --price 512 --sessions 3 --bar 30m -o {seed}.csv"
            ))
            .exits(0);
    }
    visit
}

fn grade(visit: &Visit, rest: &str) -> Outcome {
    let agents = ["grade", "plan.kst", "--agent", "sh idler.sh", "--agent", "sh buyer.sh"];
    visit.run_with(&Vec::from_iter(agents.into_iter().chain(rest.split(' '))), "")
}

fn amount(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

#[test]
fn each_agent_runs_each_tape_as_run_would_and_every_run_is_verified() {
    let visit = visit("USING SPY", 5);
    let result = grade(&visit, "--tape 0.csv 1.csv 2.csv 3.csv 4.csv --out all --json").exits(0).json();
    let (runs, difference) = (result["agents"][1]["runs"].as_array().unwrap(), &result["agents"][1]["difference"]);
    let alone = visit.run_with(&["run", "plan.kst", "3.csv", "--agent", "sh buyer.sh", "--json"], "").exits(0).json();
    assert_eq!(runs[3]["instance_run_id"], alone["instance_run_id"]);
    let wakes: usize =
        alone["sessions"].as_array().unwrap().iter().map(|day| day["wakes"].as_array().unwrap().len()).sum();
    assert_eq!([&runs[3]["wakes"], &runs[3]["documents"], &runs[3]["rejected"]], [wakes, 2, 1]);
    let mean = runs.iter().map(|run| amount(&run["pnl"])).sum::<f64>() / 5.0;
    assert!((amount(&difference["mean"]) - mean).abs() < 1e-6 && mean != 0.0 && difference["per"] == "tape");
    visit.run("verify all/agent-2/tape-4 3.csv").exits(0);
    visit.run("verify all/agent-2/tape-4 2.csv").exits(1);
    insta::assert_snapshot!(grade(&visit, "--tape 0.csv 1.csv").exits(0).stdout);
}

#[test]
fn a_bad_tape_is_found_before_an_agent_starts() {
    let visit = visit("USING SPY", 1)
        .file("bad.csv", "time,price\n2024-03-04 10:00,1\n2024-03-04 10:01,x\n2024-03-04 10:02,1\n");
    grade(&visit, "--tape 0.csv bad.csv").exits(3).says("bad.csv, line 3");
    assert!(!visit.path("seen").exists());
    grade(&visit, "--tape 0.csv --band day --band swing").exits(2).says("one --band");
}

#[test]
fn an_agent_that_dies_is_counted_and_fails_the_grade() {
    let visit = visit("USING SPY", 1);
    let words = ["grade", "plan.kst", "--tape", "0.csv", "--agent", "sh idler.sh", "--agent", "true", "--json"];
    let result = visit.run_with(&words, "").exits(4).json();
    assert_eq!(result["agents"][0]["runs"][0]["stand_downs"], 0);
    assert_ne!(result["agents"][1]["runs"][0]["stand_downs"], 0);
}

#[test]
fn blind_prices_show_no_name_or_level_and_keep_the_returns() {
    let visit =
        visit("USING SPY RISK allowance 100% PLAN a budget 1R WHEN spot of QQQ > spot of SPY / 2 DO hold 90%", 1);
    let run = |flags: &[&str]| {
        visit.run_with(&[&["run", "plan.kst", "0.csv", "--json", "--lot", "0.001"], flags].concat(), "").exits(0).json()
    };
    let (plain, blind) = (run(&[]), run(&["--blind-prices", "--agent", "sh idler.sh", "--out", "saved"]));
    assert!(
        (amount(&plain["pnl"]) - amount(&blind["pnl"])).abs() < 20.0 && amount(&plain["pnl"]).abs() > 100.0,
        "{plain}"
    );
    let (seen, fill) = (visit.read("seen"), &blind["sessions"][0]["fills"][0]);
    assert!(seen.contains("ZZA") && !seen.contains("SPY") && !seen.contains("QQQ"));
    assert!(fill["symbol"] == "ZZA" && (amount(&fill["price"]) - 100.0).abs() < 5.0);
    visit.run("verify saved 0.csv").exits(0);

    visit.write("plan.kst", "USING SPY PLAN a budget 1R DO buy 1 STOP 495");
    visit.run("run plan.kst 0.csv --blind-prices").exits(2).says("`495` would mean something else");
    visit.write("plan.kst", "USING SYNTH");
    visit.run("tape synth --seed 1 --sessions 1 --options -o chain.jsonl").exits(0);
    visit.run("run plan.kst chain.jsonl --blind-prices").exits(3).says("cannot rescale the options on SYNTH");
}
