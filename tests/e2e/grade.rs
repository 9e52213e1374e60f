//! `kestrelc grade`, on synthetic tapes small enough to work out by hand.

use serde_json::{Value, json};

use crate::visit::Visit;

const PLAN: &str = "USING XYZ PARAM n = 1 PLAN a budget 1R WHEN spot > 0 DO buy n STOP -50% EXIT atClockUTC 15:05\n";

/// From Monday on, one Session for each move: bought at 100, and sold that much higher.
fn tape(moves: &[i32]) -> String {
    let days = (4..).zip(moves).flat_map(|(day, gain)| {
        let prices = [("00:00", 100), ("00:01", 100), ("05:00", 100 + gain), ("05:01", 100 + gain)];
        prices.map(|(time, price)| format!("2024-03-{day:02}T15:{time}Z,{price},100\n"))
    });
    format!("time,price,size\n{}", days.collect::<String>())
}

fn visit(document: &str) -> Visit {
    Visit::new().file("a.kst", document).file("up.csv", tape(&[1, 2, -5])).file("down.csv", tape(&[3, -1, -4]))
}

fn id_of(visit: &Visit, arguments: &str) -> Value {
    visit.run(&format!("run {arguments} --json")).exits(0).json()["instance_run_id"].take()
}

#[test]
fn a_sweep_has_the_ids_of_run_and_is_tested_on_the_holdout() {
    let visit = visit(&format!("{PLAN}GRADE all BY weekday, plan SWEEP n 1..3")).file("bare.kst", PLAN);
    let grid = visit.run("grade a.kst --tape up.csv down.csv --holdout 30% --json").exits(0).json();
    assert_eq!((&grid["runs"], &grid["variants"]), (&json!(6), &json!(3)));
    let cell = &grid["cells"][1];
    assert_eq!(cell["runs"][1]["instance_run_id"], id_of(&visit, "a.kst down.csv --set n=2"));
    assert_eq!(cell["runs"][0]["instance_run_id"], id_of(&visit, "bare.kst up.csv --set n=2"));
    assert_eq!(cell["by"]["weekday"]["mon"]["mean"], "4");
    assert_eq!(cell["by"]["plan"]["a"], cell["measures"]["pnl"]);
    let holdout = &grid["holdouts"][0];
    assert_eq!(holdout["winner"], json!({"n": "3"}));
    assert_eq!((&holdout["early"]["mean"], &holdout["rest"]["mean"]), (&json!("7.5"), &json!("-13.5")));
}

#[test]
fn a_variant_is_the_document_edited_by_hand() {
    let (top, armer) = ("USING XYZ REGIME r up WHEN spot > 102\n", "PLAN b budget 0.3R DO buy 1 ARM a\n");
    let text = |gate: &str, when: &str| format!("{top}{armer}PLAN a budget 0.3R {gate} {when} DO buy 2\n");
    let (gate, when) = ("regime {r: up}", "WHEN spot > 100");
    let visit = visit(&(text(gate, when) + "PLAN c budget 0.3R DO buy 3 GRADE plan a VS ungated VS null"));
    let grid = visit.run("grade a.kst --tape down.csv --json").exits(0).json();
    for (cell, edited) in [text(gate, when), text("", when), text(gate, "")].iter().enumerate() {
        visit.write("edited.kst", edited);
        assert_eq!(grid["cells"][cell]["runs"][0]["instance_run_id"], id_of(&visit, "edited.kst down.csv"));
    }
}

#[test]
fn round_trips_are_split_by_the_regime_at_their_entry() {
    let visit = visit(&format!("REGIME day first WHEN weekday mon AND spot < 101\n{PLAN}GRADE all BY regime.day"));
    let cell = visit.run("grade a.kst --tape up.csv --json").exits(0).json()["cells"][0].take();
    let tags = &cell["by"]["regime.day"];
    assert_eq!((&tags["first"]["mean"], &tags["(none)"]["mean"]), (&json!("1"), &json!("-3")));
    assert_eq!(cell["runs"][0]["instance_run_id"], id_of(&visit, "a.kst up.csv"));
}

#[test]
fn shards_merge_to_the_whole_and_wrong_ones_are_refused() {
    let visit = visit(&format!("{PLAN}GRADE all BY month SWEEP n 1, 1.5, 2"));
    let grade =
        |flags: &str| visit.run(&format!("grade a.kst --tape up.csv absent.csv --holdout 30% {flags}")).exits(0);
    (1..=4).for_each(|shard| visit.write(&shard.to_string(), grade(&format!("--shard {shard}/4")).stdout));
    assert_eq!(grade("--json").json()["failed"], 4);
    assert_eq!(visit.run("grade merge 3 1 4 2 --json").exits(0).stdout, grade("--json --jobs 1").stdout);
    assert_eq!(visit.run("grade merge 3 1 4 2").exits(0).stdout, grade("--jobs 3").stdout);
    visit.run("grade merge 1 2 4").exits(3).says("shard 3/4 is missing");
    visit.run("grade merge 1 2 3 4 2").exits(3).says("shard 2/4 is repeated");
    visit.write("up.csv", tape(&[2, 2, -5]));
    visit.write("4", grade("--shard 4/4").stdout);
    visit.run("grade merge 1 2 3 4").exits(3).says("another grid");
}

#[test]
fn a_grid_that_is_too_large_is_refused_with_its_size() {
    let visit = visit(&format!("{PLAN}GRADE all SWEEP n 1..600000"));
    visit.run("grade a.kst --tape up.csv down.csv").exits(3).says("1,200,000 runs");
}

#[test]
fn nothing_else_is_overwritten() {
    let visit = visit(PLAN);
    let printed = visit.run("grade a.kst --tape up.csv --out saved --json").exits(0).stdout;
    visit.run("grade a.kst --tape down.csv --out saved").exits(3).says("another grade");
    visit.run("grade a.kst --tape up.csv --html up.csv").exits(2).says("would replace");
    assert_eq!(visit.read("saved/grade.json"), printed);
    assert_eq!(visit.read("saved/runs.csv").lines().count(), 2);
}
