//! `INPUT`, which reads a column of the tape. Every row here is made up.

use crate::visit::Visit;

const PLAN: &str = "USING A INPUT score PLAN a budget 1R WHEN score > 0.5 DO buy 1 EXIT score < 0";
const PRICES: &str = "date,symbol,open,high,low,close\n2024-03-04,A,10,10,10,10\n2024-03-05,A,11,11,11,11\n\
    2024-03-06,A,12,12,12,12\n2024-03-07,A,13,13,13,13\n2024-03-08,A,14,14,14,14\n";

fn with_scores(scores: [&str; 5]) -> String {
    String::from_iter(
        PRICES.lines().zip(["Score"].into_iter().chain(scores)).map(|(row, cell)| format!("{row},{cell}\n")),
    )
}

fn prices_paid(visit: &Visit, tapes: &str) -> Vec<String> {
    let result = visit.run(&format!("run p.kst {tapes} --json")).exits(0).json();
    let fills = result["sessions"].as_array().unwrap().iter().flat_map(|day| day["fills"].as_array().unwrap());
    fills.map(|fill| fill["price"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_value_is_known_with_its_row_and_stands_until_the_next() {
    let visit = Visit::new().file("p.kst", PLAN).file("t.csv", with_scores(["0", "0.9", "", "-1", ""]));
    assert_eq!(prices_paid(&visit, "t.csv"), ["12", "14"]);
}

#[test]
fn values_may_come_in_a_file_of_their_own() {
    let scores = "date,symbol,score\n2024-03-05,A,0.9\n2024-03-07,A,-1\n";
    let visit = Visit::new().file("p.kst", PLAN).file("t.csv", PRICES).file("s.csv", scores);
    assert_eq!(prices_paid(&visit, "t.csv s.csv"), ["12", "14"]);
}

#[test]
fn a_value_is_part_of_the_id() {
    let id = |last| {
        let visit = Visit::new().file("p.kst", PLAN).file("t.csv", with_scores(["0", "0", last, "0", "0"]));
        visit.run("run p.kst t.csv --json").exits(0).json()["instance_run_id"].take()
    };
    assert_ne!(id("0.1"), id("0.2"));
}

#[test]
fn a_tape_without_the_column_or_with_a_word_in_it_is_refused() {
    let visit =
        Visit::new().file("p.kst", PLAN).file("t.csv", PRICES).file("w.csv", with_scores(["0", "high", "", "", ""]));
    visit.run("run p.kst t.csv").exits(3).says("score");
    visit.run("run p.kst w.csv").exits(3).says("w.csv, line 3").says("high");
}

#[test]
fn a_file_of_values_with_the_stamps_of_the_bars_gives_no_glimpse_of_them() {
    let rows =
        |cells: fn(u32) -> String| String::from_iter((0..5).map(|n| format!("2024-03-04 09:3{n},A,{}\n", cells(n))));
    let bars = rows(|n| format!("1{n},1{n},1{n},1{n}"));
    let visit = Visit::new().file("p.kst", PLAN).file("t.csv", format!("time,symbol,open,high,low,close\n{bars}"));
    visit.write("s.csv", format!("time,symbol,score\n{}", rows(|n| u32::from(n >= 2).to_string())));
    assert_eq!(prices_paid(&visit, "t.csv s.csv"), ["13"]);
}

#[test]
fn a_run_resumed_with_only_the_new_days_has_the_ids_of_one_made_in_one_go() {
    let (whole, late) =
        (with_scores(["0", "", "", "", ""]), "time,symbol,score\n2024-03-04,A,0\n2024-03-06 18:00,A,1\n");
    let lines = Vec::from_iter(whole.lines());
    let visit = Visit::new().file("p.kst", PLAN).file("t.csv", &whole).file("s.csv", late);
    let visit =
        visit.file("old.csv", lines[..4].join("\n")).file("new.csv", [&lines[..1], &lines[4..]].concat().join("\n"));
    let result = |tapes: &str| visit.run(&format!("run p.kst {tapes} --json")).exits(0).json();
    let in_one_go = result("t.csv s.csv");
    assert_eq!(prices_paid(&visit, "t.csv s.csv").len(), 1);
    for (folder, again) in [("a", ""), ("b", "s.csv")] {
        result(&format!("old.csv s.csv --out {folder}"));
        let resumed = result(&format!("new.csv {again} --out {folder} --resume"));
        assert_eq!(resumed["instance_run_id"], in_one_go["instance_run_id"], "{again}");
    }
}
