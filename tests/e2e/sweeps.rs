//! How a sweep chooses its winner, and what it keeps from its user. The tapes are synthetic random walks.

use serde_json::Value;

use crate::visit::Visit;

const SWEEP: &str = "USING SPY RISK allowance 100% PARAM n = 5
    PLAN a budget 1R WHEN true DO hold if(close(1d) > sma(n, 1d), 100%, 0%) GRADE a SWEEP n 2, 3, 5, 8, 13, 21";

fn visit(seed: u32) -> Visit {
    let visit = Visit::new().file("p.kst", SWEEP);
    visit.run(&format!("tape synth --seed {seed} --symbol SPY --bar 1d --sessions 200 -o t.csv")).exits(0);
    visit
}

fn grade(visit: &Visit, flags: &str) -> Value {
    visit.run(&format!("grade p.kst --tape t.csv --json {flags}")).exits(0).json()
}

fn number(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

/// Gives the Sessions from that one on the prices of another walk.
fn change_from(visit: &Visit, session: usize) {
    let (old, new) = (visit.read("t.csv"), self::visit(99).read("t.csv"));
    let kept = old.lines().count() - 200 + session;
    visit.write("t.csv", Vec::from_iter(old.lines().take(kept).chain(new.lines().skip(kept))).join("\n"));
}

#[test]
fn the_winner_is_the_best_by_the_chosen_measure() {
    let visit = visit(1);
    visit.run("tape synth --seed 1 --symbol SPY --bar 1d --sessions 300 -o t.csv").exits(0);
    for measure in ["pnl", "sharpe", "cagr", "calmar"] {
        let grid = grade(&visit, &format!("--rank-by {measure}"));
        let score = |cell: &&Value| number(&cell["runs"][0][measure]);
        let best = grid["cells"].as_array().unwrap().iter().max_by(|a, b| score(a).total_cmp(&score(b))).unwrap();
        assert_eq!(grid["sweeps"][0]["winner"], best["params"], "{measure}");
    }
}

#[test]
fn under_a_holdout_later_prices_change_only_the_winners_later_result() {
    let visit = visit(2);
    let mut before = grade(&visit, "--holdout 30%");
    let table = |visit: &Visit| visit.run("grade p.kst --tape t.csv --holdout 30% --out o").exits(0).stdout;
    let (text, rows) = (table(&visit), visit.read("o/runs.csv"));
    change_from(&visit, 140);
    let mut after = grade(&visit, "--holdout 30%");
    assert_ne!(before["holdouts"][0]["rest"].take(), after["holdouts"][0]["rest"].take());
    let winner = before["sweeps"][0]["cell"].as_u64().unwrap() as usize;
    assert_ne!(
        before["cells"][winner]["runs"][0]["holdout"]["rest"].take(),
        after["cells"][winner]["runs"][0]["holdout"]["rest"].take()
    );
    assert_eq!(before, after);
    std::fs::remove_dir_all(visit.path("o")).unwrap();
    let changed = |old: String, new: String| old.lines().zip(new.lines()).filter(|(old, new)| old != new).count();
    assert_eq!(changed(text, table(&visit)), 1);
    assert!(changed(rows, visit.read("o/runs.csv")) <= 1);
}

#[test]
fn later_prices_change_no_earlier_choice_of_a_walk() {
    let choices = |visit: &Visit| grade(visit, "--walk 60,20")["walks"][0]["choices"].as_array().unwrap().clone();
    for step in [1, 3, 5] {
        let visit = visit(3);
        let before = choices(&visit);
        change_from(&visit, 60 + 20 * step);
        let after = choices(&visit);
        assert_eq!((before.len(), &before[..step]), (7, &after[..step]));
        assert_eq!((&before[step]["params"], &before[step]["score"]), (&after[step]["params"], &after[step]["score"]));
        assert_ne!(before[step + 1]["score"], after[step + 1]["score"]);
    }
}

#[test]
fn a_walk_that_always_chooses_one_variant_is_its_run_from_the_first_step() {
    let visit = visit(4).file("p.kst", SWEEP.replace("2, 3, 5, 8, 13, 21", "5, 5.0"));
    let walk = grade(&visit, "--walk 60,20")["walks"][0].take();
    let from = walk["choices"][0]["from"].as_str().unwrap();
    assert_eq!(walk["pnl"], visit.run(&format!("run p.kst t.csv --from {from} --json")).exits(0).json()["pnl"]);
}

#[test]
fn shards_give_what_one_machine_does() {
    let visit = visit(5);
    for flags in ["--holdout 30% --rank-by sharpe", "--walk 60,20"] {
        for shard in 1..=2 {
            let printed = visit.run(&format!("grade p.kst --tape t.csv {flags} --shard {shard}/2")).exits(0).stdout;
            visit.write(&format!("{shard}.json"), printed);
        }
        assert_eq!(visit.run("grade merge 1.json 2.json --json").exits(0).json(), grade(&visit, flags));
    }
}

#[test]
fn the_winner_on_a_random_walk_is_seldom_called_real() {
    let deflated = |seed| number(&grade(&visit(seed), "--rank-by sharpe")["sweeps"][0]["deflated_sharpe"]);
    assert!((100..130).filter(|seed| deflated(*seed) >= 0.95).count() <= 2);
}

#[test]
fn a_week_is_too_short_to_call_a_winner_real() {
    let sweep = "USING SPY PARAM n = 1 PLAN a budget 1R once DO buy n STOP -50% GRADE a SWEEP n 1, 2";
    let rows = [100, 100, 101, 102, 103, 104, 105, 106, 107, 108].iter().zip([4, 5, 6, 7, 8, 11, 12, 13, 14, 15]);
    let rows = String::from_iter(rows.map(|(price, day)| format!("2024-03-{day:02},{price}\n")));
    let visit = Visit::new().file("p.kst", sweep).file("t.csv", format!("date,close\n{rows}"));
    assert!(visit.run("grade p.kst --tape t.csv").exits(0).stdout.contains("so few Sessions cannot rule luck out"));
}
