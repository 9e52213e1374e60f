//! When a bar's close becomes known.

use super::*;

const HOURS: &str = "09:30 10:00 11:00 12:00 13:00 14:00 15:00";

#[test]
fn a_short_first_bar_ends_at_the_next_stamp_and_is_a_bar_of_its_timeframe() {
    let tape = stamped(on_days(&[4, 5], HOURS, "-05:00"));
    for expression in ["spot", "close(1h)"] {
        assert!(series(expression, &tape, "").starts_with("04 10:00=101, 04 11:00=102, 04 12:00=103"), "{expression}");
    }
    assert_eq!(series("spot", &tape, "--bar 1h"), series("spot", &tape, ""));
    assert!(series("close(2h)", &tape, "").starts_with("04 10:00=, 04 11:00=102, 04 12:00=102, 04 13:00=104"));
    refusal(&tape, "--bar 2h").says("mostly 1h apart");
}

#[test]
fn short_bars_and_single_prices_survive_a_conversion() {
    let closes = "date,AAA,BBB\n2024-03-04,10,20\n2024-03-05,11,21\n".to_owned();
    for (tape, flags) in [
        (stamped(on_days(&[4, 5], HOURS, "-05:00")), ""),
        (stamped(on_days(&[4, 5, 6], "06:00", "Z")), "--crypto"),
        (closes.clone(), ""),
        (closes, "--crypto"),
        ("time,close\n2024-03-04T15:00Z,1\n2024-03-04T15:05Z,2\n2024-03-04T15:10Z,3\n".into(), ""),
    ] {
        let visit = Visit::new().file("X.csv", &tape);
        let events = |file: &str| visit.run(&format!("tape convert {file} --to jsonl {flags}")).exits(0).stdout;
        for copy in ["copy.csv", "copy.jsonl", "copy.parquet"] {
            visit.run(&format!("tape convert X.csv -o {copy} {flags}")).exits(0);
            assert_eq!(events(copy), events("X.csv"), "{copy} of {tape}");
        }
    }
}

#[test]
fn late_stamps_and_missing_minutes_leave_the_length_as_it_is() {
    let late = stamped(on_days(&[4], "10:00 11:00 12:05 13:05 14:00 15:00", "Z"));
    assert_eq!(
        series("spot", &late, "--crypto"),
        "04 11:00=101, 04 12:00=102, 04 13:05=103, 04 14:00=104, 04 15:00=105, 04 16:00=106"
    );
    let very_late = stamped(on_days(&[4], "10:00 11:00 12:59 13:00 14:00 15:00", "Z"));
    assert!(
        series("spot", &very_late, "--crypto").starts_with("04 11:00=101, 04 12:00=102, 04 13:00=103, 04 14:00=104")
    );
    let sparse = stamped(on_days(&[4], "10:00 10:02 10:04 10:05 10:07", "-05:00"));
    assert!(series("spot", &sparse, "").starts_with("04 10:01=101, 04 10:03=102"));
}

#[test]
fn two_bars_a_day_of_which_the_first_is_short_need_their_length() {
    let tape = stamped(on_days(&[4, 5], "09:30 12:00", "-05:00"));
    refusal(&tape, "").says("--bar");
    assert!(series("spot", &tape, "--bar 4h").starts_with("04 12:00=101, 04 16:00=102"));
}

#[test]
fn longer_bars_are_never_taken_for_days() {
    for days in [
        &["04-01", "04-08"][..],
        &["04-01", "04-08", "04-09"],
        &["04-05", "04-08", "04-15", "04-22", "04-23"],
        &["04-03", "04-10", "04-17", "04-24"],
        &["01-15", "02-15", "03-15", "04-15"],
        &["01-01", "02-01", "03-01"],
    ] {
        let refused = refusal(&stamped(days.iter().map(|day| format!("2024-{day}"))), "").says("longer than a day");
        assert!(days.len() > 3 || !refused.stderr.contains("--bar 1d"), "{}", refused.stderr);
    }
    refusal(&stamped(on_days(&[1, 4, 7, 10], "00:00", "Z")), "--crypto").says("3 days apart");
    let klines = "1709510400000,1,1,1,1,5,1709769599999,5,1,2,2,0\n";
    for name in ["BTCUSDT-3d-2024-03.csv", "klines.csv"] {
        Visit::new().file(name, klines).run(&format!("eval spot {name} --crypto --bar 1d")).exits(3).says("bars of 3d");
    }
    // A holiday and a missing day leave daily bars daily.
    assert_eq!(
        series("spot", &stamped(["2024-03-28", "2024-04-01", "2024-04-03"]), ""),
        "28 16:00=101, 01 16:00=102, 03 16:00=103"
    );
}

#[test]
fn a_coins_day_lasts_24_hours_from_its_stamp_and_its_signals_trade() {
    let tape = stamped(on_days(&[4, 5, 6, 7], "06:00", "Z"));
    assert_eq!(series("close(1d)", &tape, "--crypto"), "05 06:00=101, 06 06:00=102, 07 06:00=103, 08 06:00=104");
    let visit = Visit::new()
        .file("X", tape)
        .file("plan.kst", "USING X crypto PLAN a budget 1R WHEN spot crosses above 101 DO buy 1");
    assert_eq!(visit.run("run plan.kst X --json").exits(0).json()["sessions"][2]["fills"][0]["price"], "103");
}

#[test]
fn a_stocks_day_that_is_stamped_the_day_before_is_not_filed_early() {
    // Midnight in Berlin, Tokyo and Mumbai.
    for time in ["23:00", "15:00", "18:30"] {
        let tape = stamped(on_days(&[3, 4, 5], time, "Z"));
        assert_eq!(series("spot", &tape, ""), "04 16:00=101, 05 16:00=102, 06 16:00=103", "{time}");
    }
    let midweek = stamped(on_days(&[4, 5], "15:00", "Z"));
    refusal(&midweek, "").says("--tz Asia/Tokyo");
    assert_eq!(series("spot", &midweek, "--tz Asia/Tokyo"), "05 16:00=101, 06 16:00=102");
    assert_eq!(series("spot", &midweek, "--bar-stamp close"), "04 16:00=101, 05 16:00=102");
    assert_eq!(series("spot", &stamped(on_days(&[4, 5], "17:00", "-05:00")), ""), "05 16:00=101, 06 16:00=102");
}

#[test]
fn of_a_bar_from_before_the_bell_only_the_close_counts() {
    let tape = stamped(on_days(&[4, 5], "09:00 10:00 11:00", "-05:00")).replace("104,104,104,104", "90,104,90,104");
    let result = in_each_form(&tape, &["run", "plan.kst", "X", "--json"]).exits(0).json();
    assert_eq!(result["sessions"][0]["fills"][0]["time"], "2024-03-04T15:00:00Z");
    assert_eq!((&result["trades"], &result["receipts"][0]["kind"]), (&0.into(), &"straddles_open".into()));
    assert!(series("low(1h)", &tape, "").contains("05 10:00=104, 05 11:00=105"));
}

#[test]
fn a_bar_that_runs_on_after_the_close_is_refused() {
    refusal(&stamped(on_days(&[4], "13:30 14:30 15:30 16:30", "-05:00")), "").says("past the close");
    assert!(
        series("spot", &stamped(on_days(&[4], "13:30 14:30 15:30 16:00 17:00", "-05:00")), "")
            .ends_with("04 16:00=103")
    );
}

#[test]
fn bars_that_seem_stamped_at_their_end_need_the_flag() {
    for times in [minutes(9, 31, 390), minutes(4, 1, 960), "10:30 11:30 12:30 13:30 14:30 15:30 16:00".into()] {
        let tape = stamped(on_days(&[4], &times, "-05:00"));
        refusal(&tape, "").says("--bar-stamp close");
        let read = series("spot", &tape, "--bar-stamp close");
        assert!(read.ends_with(&format!("04 16:00={}", 101 + times.find("16:00").unwrap() / 6)), "{read}");
    }
    assert!(series("spot", &stamped(on_days(&[4], &minutes(9, 30, 391), "-05:00")), "").starts_with("04 09:31=101"));
}

#[test]
fn hours_that_are_another_zones_need_that_zone() {
    for (hour, zone) in [(13, "Atlantic/Azores"), (8, "America/Chicago"), (6, "America/Los_Angeles")] {
        let tape = stamped(on_days(&[4, 5], &minutes(hour, 30, 390), ""));
        refusal(&tape, "").says("--tz");
        assert!(series("spot", &tape, &format!("--tz {zone}")).starts_with("04 09:31=101"), "{zone}");
    }
    let trades: String = on_days(&[4], &minutes(13, 30, 390), "").iter().map(|time| format!("{time},7\n")).collect();
    refusal(&format!("time,price\n{trades}"), "").says("--tz");
    let metatrader =
        "<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<TICKVOL>\n2024.03.04,17:00,1,1,1,1,5\n2024.03.04,17:01,1,1,1,1,5\n";
    refusal(metatrader, "--crypto").says("--tz");
    assert!(series("spot", metatrader, "--tz Europe/Athens").starts_with("04 10:01=1"));
}

#[test]
fn leans_indexes_have_the_zones_of_its_database() {
    for (index, known) in [("ndx", "04 11:31=7"), ("spx", "04 11:31=7"), ("rut", "04 10:31=7"), ("other", "04 11:31=7")]
    {
        let file = format!("index/usa/minute/{index}/20240304_{index}_minute_trade.csv");
        assert_eq!(
            brief(
                &Visit::new().file(&file, "37800000,7,7,7,7,0\n").run(&format!("eval spot {file}")).exits(0).stdout,
                ""
            ),
            known
        );
    }
}

#[test]
fn a_traded_symbol_may_not_move_at_weekends() {
    let every_day = stamped((1..=16).map(|day| format!("2024-04-{day:02}")));
    let run = |tape: &str| in_each_form(tape, &["run", "plan.kst", "X"]);
    run(&every_day).exits(3).says("USING X crypto");
    let is_weekend = |line: &str| ["-06,", "-07,", "-13,", "-14,"].iter().any(|day| line.contains(day));
    let repeating: String = (every_day.lines().scan("", |last, line| {
        *last = if is_weekend(line) { last } else { line };
        Some(format!("{}{}\n", &line[..10], &last[10..]))
    }))
    .collect();
    run(&repeating).exits(0);
    let stray: String =
        every_day.split_inclusive('\n').filter(|line| !is_weekend(line) || line.contains("-06,")).collect();
    run(&stray).exits(0);
    let as_signal =
        Visit::new().file("COIN.csv", every_day).file("X.csv", stray).file("plan.kst", "USING signal COIN exec X");
    as_signal.run("run plan.kst COIN.csv X.csv").exits(0);
}
