//! `run --why`, over four synthetic bars that close at 100, 101, 103 and 102.

use crate::visit::Visit;

const BARS: &str = "time,symbol,open,high,low,close,volume
2024-03-04T14:30:00Z,XYZ,100,100,100,100,1
2024-03-04T14:31:00Z,XYZ,101,101,101,101,1
2024-03-04T14:32:00Z,XYZ,103,103,103,103,1
2024-03-04T14:33:00Z,XYZ,102,102,102,102,1
";

const PLANS: &str = "USING XYZ
LET extreme = spot > 104 OR spot < 90
PLAN never budget 0.1R WHEN spot > sma(2, 1m) AND extreme DO buy 1 ARM second
PLAN second budget 0.1R DO buy 1
PLAN large budget 0.1R DO buy 50
PLAN low budget 0.1R DO buy 1 @ 50
PLAN gated budget 0.1R regime {day: trend} DO buy 1 STOP or_low(30m)
PLAN fine budget 0.2R WHEN spot > 100 DO buy 1
";

fn visit() -> Visit {
    Visit::new().file("plan.kst", PLANS).file("bars.csv", BARS)
}

#[test]
fn each_verdict_is_told_apart() {
    let page = visit().run("run plan.kst bars.csv --why").exits(0).stdout;
    insta::assert_snapshot!(page[page.find("Why never").unwrap()..]);
}

#[test]
fn json_gains_one_field_and_no_id_changes() {
    let mut explained = visit().run("run plan.kst bars.csv --json --why").exits(0).json();
    let why = explained.as_object_mut().unwrap().remove("why").unwrap();
    assert_eq!(explained, visit().run("run plan.kst bars.csv --json").exits(0).json());
    let trigger = &why[0]["triggers"][0];
    let counts = |place: usize| {
        ["true", "false", "unknown", "blocked_alone"].map(|count| trigger["conditions"][place][count].as_u64().unwrap())
    };
    assert_eq!([counts(0), counts(1)], [[2, 1, 1, 0], [0, 4, 0, 2]]);
    assert_eq!(trigger["blocker"], "spot > 104 OR spot < 90");
    assert_eq!([&trigger["nearest_miss"]["left"], &trigger["nearest_miss"]["right"]], ["103", "104"]);
}

#[test]
fn an_imported_condition_is_quoted_for_each_symbol_of_a_watchlist() {
    let visit = visit()
        .file("lib.kst", "LET high_up = spot > 104")
        .file("list.kst", "IMPORT high_up FROM \"./lib.kst\"\nUSING XYZ, ABC\nPLAN p budget 0.1R WHEN high_up DO buy 1")
        .file("abc.csv", BARS.replace("XYZ", "ABC").replace("103", "99"));
    let why = &visit.run("run list.kst bars.csv abc.csv --json --why").exits(0).json()["why"];
    for (place, plan, nearest) in [(0, "p:XYZ", "103"), (1, "p:ABC", "102")] {
        let miss = &why[place]["triggers"][0]["nearest_miss"];
        assert_eq!([&why[place]["plan"], &miss["condition"], &miss["left"]], [plan, "spot > 104", nearest]);
    }
}

#[test]
fn a_plan_that_an_agent_rewords_is_quoted_as_the_agent_wrote_it() {
    let answer = r#"{"document": "USING XYZ PLAN p budget 0.1R WHEN spot < 99 DO buy 1"}"#;
    let visit = visit()
        .file("start.kst", "USING XYZ PLAN p budget 0.1R WHEN spot > 200 DO buy 1")
        .file("agent.sh", format!("while read -r line; do echo '{answer}'; done"));
    let command = ["run", "start.kst", "bars.csv", "--json", "--why", "--agent", "sh agent.sh"];
    let result = visit.run_with(&command, "").exits(0).json();
    let trigger = &result["why"][0]["triggers"][0];
    assert_eq!([&trigger["blocker"], &trigger["nearest_miss"]["left"]], ["spot < 99", "100"]);
    assert_eq!(trigger["conditions"][0]["false"], 4);
}

/// The last lines of the account of a plan with this trigger, from its nearest miss on.
fn misses(when: &str) -> String {
    let visit = visit().file("one.kst", format!("USING XYZ PLAN p budget 0.1R WHEN {when} DO buy 1"));
    let page = visit.run("run one.kst bars.csv --why").exits(0).stdout;
    page.split_once("Nearest miss: at 2024-03-04 ").expect(&page).1.trim_end().into()
}

#[test]
fn a_miss_is_found_under_not_held_and_within() {
    for (when, miss) in [
        ("NOT spot > 99", "09:31:00, `spot > 99` had to be false, but had 100 against 99"),
        ("NOT (spot > 95 OR spot > 103.1)", "09:31:00, `spot > 95` had to be false, but had 100 against 95"),
        ("spot > 104 held 2m", "09:33:00, `spot > 104` had 103 against 104"),
        ("spot > 100.5 held 3m", "09:34:00, `spot > 100.5 held 3m` had lasted 2m of 3m"),
        ("spot > 104 within 2m", "09:33:00, `spot > 104` had 103 against 104"),
        ("spot / 3 > 40", "09:33:00, `spot / 3 > 40` had 34.33333 against 40"),
        ("spot > 103.000001", "09:33:00, `spot > 103.000001` had 103 against 103.000001"),
        ("(spot > 104) of XYZ", "09:33:00, `spot > 104` had 103 against 104"),
        (
            "NOT spot < 100.5 within 5m",
            "09:34:00, `spot < 100.5 within 5m` had to be false, but had last happened 3m before",
        ),
    ] {
        assert_eq!(misses(when), miss, "{when}");
    }
}

#[test]
fn each_condition_shows_its_own_nearest_miss() {
    assert_eq!(
        misses("spot < 100.5 within 1m AND spot > 102.5"),
        "09:32:00, `spot > 102.5` had 101 against 102.5
  Also missed:  at 2024-03-04 09:33:00, `spot < 100.5 within 1m` had last happened 2m before"
    );
}

#[test]
fn a_streak_starts_afresh_with_each_session() {
    let visit = visit()
        .file("one.kst", "USING XYZ PLAN p budget 0.1R WHEN spot < 99 within 1m DO buy 1 @ 1")
        .file("two.csv", "time,price\n2024-03-04T15:00:00Z,98\n2024-03-05T15:00:00Z,101\n2024-03-05T15:01:00Z,100\n");
    let why = visit.run("run one.kst two.csv --json --why").exits(0).json()["why"].take();
    let miss = &why[0]["triggers"][0]["nearest_miss"];
    assert_eq!([&miss["kind"], &miss["left"]], ["comparison", "100"]);
}

#[test]
fn an_order_that_never_fills_says_how_near_it_came() {
    for (rest, last_line) in [
        ("buy 1 @ 99", "Nearest fill: at 2024-03-04 09:31:00, the market reached 101 against a limit of 99"),
        ("buy 1 @ 100.99", "the market reached 101 against a limit of 100.99"),
        (
            "buy 1 @ spot - 1 peg",
            "at 2024-03-04 09:33:00, the market reached 102 against a limit of 102; a touch fills only under --fill touch-v1",
        ),
    ] {
        let visit = visit().file("one.kst", format!("USING XYZ PLAN p budget 0.2R DO {rest}"));
        let page = visit.run("run one.kst bars.csv --why").exits(0).stdout;
        assert!(page.trim_end().ends_with(last_line), "{page}");
    }
    let visit = visit().file("one.kst", "USING XYZ PLAN p budget 0.2R DO buy 1");
    let page = visit.run("run one.kst bars.csv --why --latency 1h").exits(0).stdout;
    assert!(page.contains("No price came while its order worked"), "{page}");
}

#[test]
fn a_missed_time_is_shown_as_a_time() {
    let visit = visit().file("plan.kst", "USING XYZ PLAN p budget 1R WHEN clock >= 10:00 AND time_left < 1h DO buy 1");
    let page = visit.run("run plan.kst bars.csv --why").exits(0).stdout;
    assert!(page.contains("`clock >= 10:00` had 09:34 against 10:00"), "{page}");
    assert!(page.contains("`time_left < 1h` had 386m against 1h"), "{page}");
}
