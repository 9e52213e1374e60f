//! `kestrelc fmt`.

use crate::visit::Visit;

const UNTIDY: &str = "\u{feff}using spy plan Dip budget .5r\r\nstop -1% do buy 10 when spot<vwap #cheap\r\n";
const TIDY: &str = "USING SPY\n\nPLAN Dip budget 0.5R\n  WHEN spot < VWAP  #cheap\n  DO buy 10\n  STOP -1%\n";

#[test]
fn check_names_the_files_that_fmt_then_rewrites() {
    let visit = Visit::new().file("plans/a.kst", UNTIDY).file("plans/b.kestrel", TIDY).file("plans/notes.txt", UNTIDY);
    assert_eq!(visit.run("fmt plans --check").exits(1).stdout, "plans/a.kst: not formatted\n");
    assert_eq!(visit.read("plans/a.kst"), UNTIDY);
    assert_eq!(visit.run("fmt plans").exits(0).stdout, "plans/a.kst: formatted\n");
    assert_eq!([visit.read("plans/a.kst"), visit.read("plans/notes.txt")], [TIDY, UNTIDY]);
    assert_eq!(visit.run("fmt plans --check").exits(0).stdout, "");
}

#[test]
fn standard_input_goes_to_standard_output() {
    let visit = Visit::new();
    assert_eq!(visit.run_with(&["fmt", "-"], UNTIDY).exits(0).stdout, TIDY);
    assert_eq!(visit.run_with(&["fmt", "-"], TIDY).exits(0).stdout, TIDY);
    assert_eq!(visit.run_with(&["fmt", "-", "--check"], UNTIDY).exits(1).stdout, "<stdin>: not formatted\n");
    assert_eq!(visit.run_with(&["fmt", "-"], "PLAN").exits(1).says("<stdin>:1").stdout, "");
}

#[test]
fn only_a_syntax_error_leaves_a_file_untouched() {
    let broken = UNTIDY.replace("<vwap", "<vwap && true");
    let visit = Visit::new().file("broken.kst", &broken).file("misspelt.kst", UNTIDY.replace("vwap", "vwpa"));
    visit.run("fmt broken.kst misspelt.kst").exits(1).says("broken.kst:2:").says("AND");
    assert_eq!([visit.read("broken.kst"), visit.read("misspelt.kst")], [broken, TIDY.replace("VWAP", "vwpa")]);
}

#[test]
fn a_file_that_cannot_be_read_stops_it_before_any_change() {
    let visit = Visit::new().file("a.kst", UNTIDY);
    visit.run("fmt a.kst missing.kst").exits(3).says("cannot read missing.kst");
    assert_eq!(visit.read("a.kst"), UNTIDY);
}

#[test]
fn a_run_has_the_same_ids_and_names_after_formatting_and_from_its_saved_text() {
    let visit = Visit::new().file("plan.kst", UNTIDY);
    visit.write("tape.csv", visit.run("tape synth --seed 7 --symbol SPY --sessions 1").exits(0).stdout);
    let before = visit.run("run plan.kst tape.csv --json --out saved").exits(0).json();
    assert_eq!(before["sessions"][0]["fills"][0]["plan"], "Dip");

    visit.run("fmt plan.kst").exits(0);
    let saved: serde_json::Value = serde_json::from_str(&visit.read("saved/run.json")).unwrap();
    visit.write("saved.kst", saved["document"].as_str().unwrap());
    for file in ["plan.kst", "saved.kst"] {
        assert_eq!(visit.run(&format!("run {file} tape.csv --json")).exits(0).json(), before);
    }
}
