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
    assert_eq!(cell["runs"][1]["instance_run_id"], id_of(&visit, "a.kst down.csv --set n=2 --to 2024-03-05"));
    assert_eq!(cell["runs"][0]["instance_run_id"], id_of(&visit, "bare.kst up.csv --set n=2 --to 2024-03-05"));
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

#[test]
fn round_trips_are_split_by_the_tags_that_a_tape_sets() {
    let mut lines = Vec::new();
    for row in tape(&[1, 2, -5]).lines().skip(1) {
        let [time, price, _] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        // Monday's tag changes while its trade is open, and lapses before Tuesday.
        let tags = [("04T15:00:00", "High"), ("04T15:05:00", "low"), ("06T15:00:00", "low")];
        let tags = tags.iter().filter(|(at, _)| time.contains(at));
        lines.extend(tags.map(|(_, tag)| json!({"time": time, "kind": "regime", "name": "Vol", "value": tag})));
        lines.push(json!({"time": time, "kind": "trade", "symbol": "XYZ", "price": price}));
    }
    let visit = visit(&format!("{PLAN}GRADE all BY regime.vol, regime.typo"))
        .file("tags.jsonl", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    let cell = visit.run("grade a.kst --tape tags.jsonl --json").exits(0).json()["cells"][0].take();
    assert_eq!(["high", "(none)", "low"].map(|tag| &cell["by"]["regime.vol"][tag]["mean"]), ["1", "2", "-5"]);
    assert_eq!(cell["runs"][0]["instance_run_id"], id_of(&visit, "a.kst tags.jsonl"));
    let text = visit.run("grade a.kst --tape tags.jsonl").exits(0).stdout;
    let (tagged, untagged) = text.split_once("By regime.typo").unwrap();
    assert!(!tagged.contains("No entry had a tag") && untagged.contains("No entry had a tag"), "{text}");
}

#[test]
fn the_page_of_a_large_grid_keeps_the_best_and_counts_them_all() {
    let visit = visit(&format!("{PLAN}PARAM m = 1 GRADE all SWEEP n 1..9 SWEEP m 1..60"));
    visit.write("up.csv", tape(&[2]));
    visit.run("grade a.kst --tape up.csv down.csv up.csv up.csv up.csv --html a.html").exits(0);
    let page = crate::html::report(&visit);
    let length = |list: &Value| list.as_array().unwrap().len();
    assert_eq!((length(&page["cells"]), length(&page["runs"])), (500, 2_000));
    assert_eq!([&page["cell_count"], &page["run_count"], &page["overview"]["profitable"]], [540, 2_700, 540]);
    assert_eq!(page["cells"][0]["name"], "n=9 m=1");
    let map = &page["maps"]["drawn"][0];
    assert_eq!((length(&map["tiles"]), length(&map["tiles"][0])), (30, 9));
    assert_eq!([&map["down"]["values"][0], &map["down"]["values"][29]], ["1", "60"]);
    assert_eq!(map["tiles"][29][8][0][0], 18.0);
}

#[test]
fn a_file_name_cannot_turn_or_hide_the_text_of_a_table() {
    let visit = visit(PLAN).file("a\u{202e}b\u{200b}.kst", PLAN);
    let text = visit.run("grade a\u{202e}b\u{200b}.kst --tape up.csv").exits(0).stdout;
    assert!(text.starts_with("a\u{fffd}b\u{fffd}.kst"), "{text}");
}

#[test]
fn the_run_that_hashes_for_a_wave_may_fail_and_lose_no_other() {
    let plan = "USING SYNTH PARAM n = 1 PLAN a budget 1R WHEN spot > sma(n, 1m) DO buy 1 STOP -1%";
    let visit = Visit::new()
        .file("fine.kst", plan.replace("1m", "1s"))
        .file("finer.kst", plan.replace("1m", "2s"))
        .file("a.kst", format!("{plan} GRADE all SWEEP n 1..70"));
    visit.run("tape synth --seed 1 --sessions 17 -o tape.csv").exits(0);
    let grid = visit.run("grade fine.kst a.kst finer.kst --tape tape.csv --jobs 1 --json").exits(0).json();
    assert_eq!(grid["failed"], 2);
    for n in [2, 3, 70] {
        assert_eq!(
            grid["cells"][n]["runs"][0]["instance_run_id"],
            id_of(&visit, &format!("a.kst tape.csv --set n={n}"))
        );
    }
}

#[test]
fn a_page_that_cannot_be_written_does_not_cost_the_result() {
    let outcome = visit(PLAN).run("grade a.kst --tape up.csv --json --html down.csv/a.html").exits(3);
    assert_eq!(outcome.says("cannot write down.csv/a.html").json()["cells"][0]["runs"][0]["pnl"], "-2");
}

#[test]
fn a_holdout_of_one_variant_names_no_winner() {
    let text = visit(PLAN).run("grade a.kst --tape up.csv --holdout 30%").exits(0).stdout;
    assert!(text.contains("as written made $3.00 on the early Sessions.\n  On the last 30% it made -$5.00"), "{text}");
}

#[test]
fn each_fill_model_that_a_grade_names_is_the_one_that_it_runs() {
    for model in ["strict-cross-v1", "touch-v1", "last-price-v1"] {
        let visit = visit(&format!("{PLAN}GRADE all FILL {model}"));
        let cell = visit.run("grade a.kst --tape up.csv --json").exits(0).json()["cells"][0].take();
        assert_eq!(cell["runs"][0]["instance_run_id"], id_of(&visit, &format!("a.kst up.csv --fill {model}")));
    }
}

#[test]
fn amounts_have_the_sign_of_the_documents_currency() {
    let visit = visit(&PLAN.replace("XYZ", "XYZ on XETR"));
    let printed = visit.run("grade a.kst --tape up.csv --html grid.html").exits(0).stdout;
    assert!(printed.contains("-€2.00"), "{printed}");
    assert!(!printed.contains('$') && visit.read("grid.html").contains(r#""sign":"€""#), "{printed}");
}
