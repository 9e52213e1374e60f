//! `kestrelc check --fix`, `--deny-warnings` and folders.

use crate::visit::Visit;

const SLIPS: &str = "USING SPY\r\nPLAN a budget 1R WHEN spot > VWPA && rsi(14, 5min) < 70 DO buy 1 STOP +1%\r\n";
const MENDED: &str = "USING SPY\r\nPLAN a budget 1R WHEN spot > VWAP AND rsi(14, 5m) < 70 DO buy 1 STOP -1%\r\n";

#[test]
fn fixes_are_applied_until_none_is_left_and_nothing_else_changes() {
    let visit = Visit::new().file("plan.kst", SLIPS);
    assert!(visit.run("check plan.kst").exits(1).stdout.contains("that --fix mends"));
    visit.run("check plan.kst --fix").exits(0).says("fixed plan.kst:2: write `VWAP`");
    assert_eq!(visit.read("plan.kst"), MENDED);
}

#[test]
fn mended_standard_input_goes_to_standard_output() {
    assert_eq!(Visit::new().run_with(&["check", "-", "--fix"], SLIPS).exits(0).stdout, MENDED);
    assert_eq!(Visit::new().run_with(&["check", "-", "--fix", "--json"], SLIPS).exits(0).json()["mended"], MENDED);
}

#[test]
fn a_mend_that_could_change_the_strategy_is_left_to_the_author() {
    for text in [
        "USING SPY activeWindow daily 10:00-11:00 onClose hold",
        "USING SPY stock",
        "USING SPY PLAN a budget 1R DO buy 1 STOP -1% EXIT bars_held > 5",
        "USING SPY LET fast20 = ema(20, 5m) WAKE w WHEN fast20 > fast200",
        "USING SPY WAKE w WHEN spot > close(1)",
        "USING SPY WAKE w WHEN spot > sma(20d, 5m)",
        "USING SPY PLAN a budget 1R DO buy 1 OTM C 0dte",
        "IMPORT pivot_r2 FROM std/session USING SPY WAKE w WHEN spot > pivot_r2",
        "USING crypto BTC-USD",
        "using crypto btc-usd",
        "USING SPY WAKE w WHEN spot > twap",
        "USING SPY PLAN a budget 1R DO buy 1 @ mid esc ask 30",
        "USING SPY PLAN a budget 1R WHEN gap > 0 DO buy 1 STOP -1% WHEN spot < VWAP DO buy 1",
    ] {
        let visit = Visit::new().file("plan.kst", text);
        visit.run("check plan.kst --fix").exits(1);
        assert_eq!(visit.read("plan.kst"), text);
    }
}

#[test]
fn warnings_fail_only_when_denied() {
    let visit = Visit::new().file("plan.kst", "USING SPY PLAN a budget 1R DO buy 1");
    visit.run("check plan.kst").exits(0);
    assert_eq!(visit.run("check plan.kst --deny-warnings --json").exits(1).json()["ok"], false);
}

#[test]
fn a_folder_stands_for_the_documents_below_it() {
    let visit = Visit::new().file("plans/b/deep.kestrel", MENDED).file("plans/a.kst", MENDED);
    let visit = visit.file("plans/.old/broken.kst", SLIPS).file("plans/notes.txt", SLIPS).file("empty/notes.txt", "");
    insta::assert_snapshot!(visit.run("check plans").exits(0).stdout);
    visit.run("check empty").exits(3).says("holds no .kst");
}
