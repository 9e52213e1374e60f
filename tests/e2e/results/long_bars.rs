//! Tapes of weekly and monthly bars.

use serde_json::Value;

use super::daily;
use crate::visit::Visit;

const HOLD: &str = "USING A PLAN a budget 1R DO buy 1";
const MONTHS: &str = "01-01 10; 02-01 11; 03-01 12; 04-01 13; 05-01 14; 06-01 15";
const WEEKS: &str = "03-18 10; 03-25 11; 04-01 12; 04-08 13; 04-15 14; 04-22 15; 04-29 16; 05-06 17";

fn result(visit: &Visit, flags: &str) -> Value {
    visit.run(&format!("run a.kst A.csv --json {flags}")).exits(0).json()
}

fn fills(result: &Value) -> String {
    let fills = result["sessions"].as_array().unwrap().iter().flat_map(|day| day["fills"].as_array().unwrap());
    let brief =
        |fill: &Value| format!("{} {}", &fill["time"].as_str().unwrap()[5..16], fill["reason"].as_str().unwrap());
    Vec::from_iter(fills.map(brief)).join("; ")
}

#[test]
fn a_month_is_one_session_whichever_end_is_stamped() {
    let plan = "USING A PLAN a budget 1R WHEN month_start AND close(1mo) > sma(3, 1mo) DO buy 1";
    let firsts = result(&daily(plan, "", MONTHS), "");
    assert_eq!(fills(&firsts), "04-01T13:30 entry");
    assert_eq!([&firsts["stats"]["sessions_per_year"], &firsts["stats"]["sessions"]], [12, 6]);
    assert_eq!(Vec::from_iter(firsts["receipts"].as_array().unwrap().iter().map(|it| &it["kind"])), ["long_bars"]);
    let lasts = daily(plan, "", "01-31 10; 02-29 11; 03-28 12; 04-30 13; 05-31 14; 06-28 15");
    assert_eq!(result(&lasts, ""), firsts);
    assert_eq!(result(&lasts, "--to 2024-05-30")["stats"]["sessions"], 4);
}

#[test]
fn a_months_first_week_is_that_of_its_first_day_and_knows_the_month_before() {
    let visit = daily("USING A PLAN a budget 1R WHEN month_start AND close(1mo) == 15 DO buy 1", "", WEEKS);
    let mondays = result(&visit, "");
    assert_eq!((fills(&mondays).as_str(), &mondays["stats"]["sessions_per_year"]), ("04-29T13:30 entry", &52.into()));
    let sundays = "03-17 10; 03-24 11; 03-31 12; 04-07 13; 04-14 14; 04-21 15; 04-28 16; 05-05 17";
    assert_eq!(result(&daily(&visit.read("a.kst"), "", sundays), ""), mondays);
}

#[test]
fn a_document_that_counts_days_is_refused() {
    for (clause, rows, words) in [
        ("spot > sma(3, 1d)", WEEKS, "weekly bars of A are too coarse for the timeframe 1d; use 1w"),
        ("spot > sma(3, 1w)", MONTHS, "monthly bars of A are too coarse for the timeframe 1w; use 1mo"),
        ("days_held >= 3", WEEKS, "`days_held`"),
        ("weekday mon", WEEKS, "`weekday`"),
        ("trading_day == 3", MONTHS, "`trading_day`"),
        ("week_end", MONTHS, "`week_end`"),
    ] {
        daily(&format!("{HOLD} EXIT {clause}"), "", rows).run("run a.kst A.csv").exits(3).says(words);
    }
}

#[test]
fn what_long_bars_cannot_hold_is_refused() {
    let visit = daily(HOLD, "", MONTHS).file("split.csv", "date,symbol,split,dividend\n2024-06-12,A,2,\n");
    visit.write("B.csv", "date,symbol,open,high,low,close\n2024-03-04,B,1,1,1,1\n");
    visit.run("run a.kst A.csv split.csv").exits(3).says("falls inside one of its monthly bars");
    visit.run("run a.kst A.csv B.csv").exits(3).says("mix with no other rows");
    visit.run("run a.kst A.csv --agent true").exits(3).says("an agent is shown days");
    visit.run("tape synth --seed 1 --bar 1w").exits(2).says("longer than a day");
}

#[test]
fn a_symbol_is_delisted_after_four_weeks() {
    let row = |(index, row): (usize, &str)| {
        let symbols = if index < 2 { &["A", "B"][..] } else { &["B"] };
        String::from_iter(symbols.iter().map(|symbol| format!("2024-{},{symbol},9,9,9,9\n", &row[..5])))
    };
    let tape =
        format!("date,symbol,open,high,low,close\n{}", String::from_iter(WEEKS.split("; ").enumerate().map(row)));
    let visit = Visit::new().file("a.kst", HOLD).file("A.csv", tape);
    assert_eq!(fills(&result(&visit, "")), "03-25T13:30 entry; 04-26T20:00 delisted");
}

#[test]
fn long_bars_with_a_dividend_can_be_converted_resumed_and_verified() {
    let visit = daily(HOLD, ",dividend", "01-01 10,; 02-01 11,; 03-01 12,; 04-01 13,0.5; 05-01 14,");
    let whole = result(&visit, "");
    assert_eq!(whole["dividends"], "0.5");
    for name in ["t.csv", "t.jsonl", "t.parquet"] {
        visit.run(&format!("tape convert A.csv -o {name}")).exits(0);
        assert_eq!(visit.run(&format!("run a.kst {name} --json")).exits(0).json(), whole, "{name}");
    }
    let tape = visit.read("A.csv");
    let (header, rows) = tape.split_once('\n').unwrap();
    for row in rows.lines() {
        visit.write("part.csv", format!("{header}\n{row}\n"));
        visit.run("run a.kst part.csv --bar 1mo --out saved --resume").exits(0);
    }
    assert_eq!(visit.run("show saved --json").exits(0).json(), whole);
    visit.run("verify saved A.csv").exits(0);
}
