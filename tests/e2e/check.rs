//! `kestrelc check`.

use serde_json::json;

use crate::visit::Visit;

const SOUND: &str = "USING SPY\nPLAN dip budget 0.5R\n  WHEN spot < VWAP\n  DO buy 0.5R\n  STOP -1%\n";

const PROOF: &str = "  dip  risks at most 0.5R  bounded by its stop, 1% below the entry, and sized to risk 0.5R; a gap past it can lose more\n";
const READING: [&str; 4] = [
    "In SPY, it buys as many shares as risk 0.5R at the market when `spot < VWAP` is true. It enters again whenever it is flat, at most once a day, on any day.",
    "Its budget is $500 a day. It is sized to lose $500 at its stop.",
    "A stop lies 1% below the entry, fixed when the entry fills.",
    "It is held overnight under the same stop, which a gap can pass.",
];

fn listed() -> String {
    format!("{PROOF}    {}\n", READING.join("\n    "))
}

#[test]
fn a_sound_document_is_ok_and_lists_its_plans() {
    let visit = Visit::new().file("plan.kst", SOUND);
    let outcome = visit.run("check plan.kst").exits(0);
    assert_eq!(
        (outcome.stdout.as_str(), outcome.stderr.as_str()),
        (&*format!("plan.kst: ok, 1 plan\n{}", listed()), "")
    );
    let plans = json!([{"name": "dip", "budget_r": "0.5", "bounded_by": "stop", "reason": PROOF.split("bounded by ").last().unwrap().trim(), "reading": READING.join(" "), "file": "plan.kst"}]);
    let want = json!({"format": 1, "ok": true, "diagnostics": [], "plans": plans});
    assert_eq!(visit.run("check plan.kst --json").exits(0).json(), want);
}

#[test]
fn an_error_has_its_place_and_a_fix() {
    let text = SOUND.replace("VWAP", "VWPA");
    let visit = Visit::new().file("bad.kst", &text).file("good.kst", SOUND);
    let outcome = visit.run("check bad.kst good.kst").exits(1).says("bad.kst:3:15").says("did you mean `VWAP`?");
    assert_eq!(outcome.stdout, format!("bad.kst: 1 error (1 that --fix mends)\ngood.kst: ok, 1 plan\n{}", listed()));
    assert!(!outcome.stderr.contains('\u{1b}'), "colour is for terminals");

    let report = visit.run("check bad.kst --json").exits(1).json();
    let (found, start) = (&report["diagnostics"][0], text.find("VWPA").unwrap());
    assert_eq!(json!([report["ok"], found["code"], found["line"], found["column"]]), json!([false, "E0201", 3, 15]));
    assert_eq!(found["fixes"][0]["edits"], json!([{"start": start, "end": start + 4, "text": "VWAP"}]));
}

#[test]
fn faults_of_syntax_names_and_risk_come_in_one_pass() {
    let text = "USING X PLAN a budget 1R WHEN spot > DO buy 1\nPLAN b budget 1R WHEN spto > 1 DO buy 1\nPLAN c budget 1R DO sell 1";
    let report = Visit::new().run_with(&["check", "-", "--json"], text).exits(1).json();
    let kinds = report["diagnostics"].as_array().unwrap().iter().map(|found| &found["code"].as_str().unwrap()[..3]);
    assert_eq!(kinds.collect::<Vec<_>>(), ["E01", "E02", "E04"]);
}

#[test]
fn a_warning_does_not_fail_the_check() {
    let outcome = Visit::new().run_with(&["check", "-"], SOUND.replace("STOP -1%", "")).exits(0).says("W0401");
    assert_eq!(
        outcome.stdout.split("    ").next().unwrap(),
        "<stdin>: ok, 1 plan, 1 warning\n  dip  risks at most 0.5R  bounded by its whole cost, and sized to risk 0.5R, since it has no STOP from the start\n"
    );
}

#[test]
fn a_file_that_cannot_be_read_is_refused_by_name() {
    let visit = Visit::new().file("latin.kst", b"USING SPY\n# caf\xe9\n");
    visit.run("check missing.kst").exits(3).says("cannot read missing.kst");
    visit.run("fmt latin.kst").exits(3).says("latin.kst:2: the text is not UTF-8");
}

#[test]
fn a_document_past_the_size_limit_is_an_error_even_if_cut_inside_a_character() {
    Visit::new().file("big.kst", format!("#{}", "é".repeat(1 << 20))).run("check big.kst").exits(1).says("E0601");
}

#[test]
fn a_flood_of_errors_is_cut_short_for_people_and_whole_in_json() {
    let visit = Visit::new().file("plan.kst", format!("{SOUND}{}", "EXIT spot\n".repeat(130)));
    visit.run("check plan.kst").exits(1).says("and 30 more");
    assert_eq!(visit.run("check plan.kst --json").json()["diagnostics"].as_array().unwrap().len(), 130);
}

#[test]
fn the_gutter_shows_the_true_line() {
    let text = "USING X\n\nPLAN a budget 1R\n  WHEN spot > VWPA DO buy 1 STOP 1%\n";
    Visit::new().run_with(&["check", "-"], text).exits(1).says("<stdin>:4:15").says(" 4 │   WHEN spot > VWPA");
}

#[test]
fn a_size_is_weighed_against_the_account_of_the_flags() {
    let visit = Visit::new().file("plan.kst", "USING SPY PLAN a budget 1R DO buy 100 @ 410 STOP 395");
    let checked = |flags| visit.run(&format!("check plan.kst --json {flags}")).exits(0).json();
    assert_eq!(checked("")["diagnostics"][0]["code"], "W0403");
    assert_eq!(checked("--r-usd 2000 --cash 20000")["diagnostics"][0]["code"], "W0406");
    let fitting = checked("--r-usd 2000 --fee-bps 1");
    assert_eq!(fitting["diagnostics"], json!([]));
    assert!(fitting["plans"][0]["reading"].as_str().unwrap().contains("$2,000 a day. At its stop it loses $1,500"));

    visit.run("tape synth --seed 1 --symbol SPY --sessions 1 -o tape.csv").exits(0);
    visit.run("run plan.kst tape.csv").exits(0).says("W0403");
    assert!(!visit.run("run plan.kst tape.csv --r-usd 2000").exits(0).stderr.contains("W0403"));
}

#[test]
fn a_guess_with_a_rival_is_left_to_the_author() {
    let text = "USING SPY PLAN a budget 1R WHEN lot(5m) > 1 DO buy 1 STOP -1% WAKE w atClockETC 15:00";
    let visit = Visit::new().file("plan.kst", text);
    visit.run("check plan.kst --fix").exits(1).says("`low` or `log`").says("is as near");
    assert_eq!(visit.read("plan.kst"), text);
}
