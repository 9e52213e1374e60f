//! Splits, dividends and changes of symbol, as tapes deliver them. Every row here is made up.

use serde_json::Value;

use crate::visit::{Outcome, Visit};

const SIDE: &str = "date,symbol,split,dividend\n";
const HOLD: &str = "USING A PLAN p budget 1R WHEN true DO buy 1 STOP -90%";

/// Daily bars from rows such as `04 A 100`, which is a day of March 2024, a symbol and a price; further cells follow.
fn days(more_headings: &str, rows: &str) -> String {
    let row = |row: &str| {
        let [day, symbol, cells] = row.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let price = cells.split(',').next().unwrap();
        format!("2024-03-{day},{symbol},{price},{price},{price},{cells}\n")
    };
    format!("date,symbol,open,high,low,close{more_headings}\n{}", String::from_iter(rows.split("; ").map(row)))
}

fn visit(files: &[&str]) -> Visit {
    let visit = Visit::new().file("p.kst", HOLD);
    files.iter().enumerate().for_each(|(index, content)| visit.write(&format!("t/{index}.csv"), content));
    visit
}

/// Each event as its day and symbol, with the kind and figure of an action.
fn brief(converted: Outcome) -> String {
    let brief = |line: &str| {
        let event: Value = serde_json::from_str(line).unwrap();
        let text = |key: &str| event[key].as_str().unwrap_or_default();
        let figure = [text("ratio"), text("amount"), text("to")].concat();
        let action = if figure.is_empty() { figure } else { format!(" {} {figure}", text("kind")) };
        format!("{} {}{action}", &text("time")[8..10], text("symbol"))
    };
    Vec::from_iter(converted.exits(0).stdout.lines().map(brief)).join("; ")
}

fn events(files: &[&str]) -> String {
    brief(visit(files).run("tape convert t --to jsonl"))
}

fn actions(events: &str) -> String {
    Vec::from_iter(events.split("; ").filter(|event| event.split(' ').count() > 2)).join("; ")
}

fn run(files: &[&str], flags: &str) -> Outcome {
    visit(files).run(&format!("run p.kst t --json {flags}"))
}

#[test]
fn every_form_puts_the_actions_before_all_the_prices_of_their_day() {
    let want = "04 A; 04 B; 05 B split 1.5; 05 B dividend 0.5; 05 A; 05 B";
    let prices = days("", "04 A 9; 04 B 90; 05 A 9; 05 B 60");
    let json = r#"{"time":"2024-03-05T20:00:00Z","kind":"dividend","symbol":"B","amount":0.5}
                  {"time":"2024-03-05T00:00:00Z","kind":"split","symbol":"B","ratio":"1.50001"}"#;
    let side = format!("{SIDE}2024-03-05,B,1.5,0.5\n");
    for files in [
        &[&*days(",dividend,split", "04 A 9,,; 04 B 90,,; 05 A 9,,; 05 B 60,0.5,1.5")][..],
        &[&days(",dividend_amount,split_coefficient", "05 B 60,0.5,1.5; 05 A 9,0,1; 04 B 90,0,1; 04 A 9,0,1")],
        &[&days(",adjClose,divCash,splitFactor", "04 A 9,9,0,1; 05 A 9,9,0,1; 04 B 90,7,0,1; 05 B 60,60,0.5,1.5")],
        &[&days(",ex-dividend,split_ratio,adj_close", "04 A 9,0,1,9; 05 A 9,0,1,9; 04 B 90,0,1,7; 05 B 60,.5,1.5,60")],
        &[&prices, &side],
        &[&prices, "DATE;SYMBOL;SPLIT;DIVIDEND\n2024-03-05;b;1,5;0,5\n"],
        &[json, &prices],
        &[json, &prices, &side, SIDE],
    ] {
        assert_eq!(events(files), want, "{files:?}");
    }
}

#[test]
fn an_action_waits_for_a_price_and_is_dropped_outside_them() {
    let side = format!(
        "{SIDE}2024-03-01,A,,1\n2024-03-04,A,,2\n2024-03-05,A,,3\n2024-03-06,A,2,\n2024-03-08,A,,4\n2024-03-05,C,,1\n"
    );
    let rows = "04 A 90; 04 B 9; 05 B 9; 06 B 9; 07 B 9; 07 A 44; 08 B 9";
    let whole = events(&[&days("", rows), &side]);
    assert_eq!(whole, "04 A dividend 2; 04 A; 04 B; 05 B; 06 B; 07 A split 2; 07 A dividend 1.5; 07 B; 07 A; 08 B");
    for next_day in ["; 06 B", "; 07 B", "; 08 B"] {
        let shorter = events(&[&days("", &rows[..rows.find(next_day).unwrap()]), &side]);
        assert!(whole.starts_with(&shorter), "{shorter}");
    }
}

#[test]
fn a_split_of_one_is_an_event_unless_it_fills_a_column() {
    assert_eq!(events(&[&days(",split", "04 A 100,; 05 A 50,1")]), "04 A; 05 A split 1; 05 A");
    assert_eq!(events(&[&days(",split", "04 A 100,1; 05 A 50,1; 06 A 50,0")]), "04 A; 05 A; 06 A");
    assert_eq!(
        events(&[&days("", "04 A 100; 05 A 50"), &format!("{SIDE}2024-03-05,A,1,\n")]),
        "04 A; 05 A split 1; 05 A"
    );
}

#[test]
fn yahoos_dividends_follow_the_adjusted_close() {
    let (column, old) = (",Adj Close,Dividends,Capital Gains,Stock Splits", ",Adj Close");
    for (headings, rows, want) in [
        (",Dividends,Stock Splits", "04 A 50,0,0; 05 A 50,1,4", ""),
        (column, "04 A 50,48.77,0.3,0,0; 05 A 49,49,1.004,0.23,4", "04 A dividend 0.3; 05 A dividend 1.234"),
        (column, "04 A 50,49,0,0,0; 05 A 49,49,5,0,5; 06 A 49,49,2,0,0", "05 A dividend 1"),
        (old, "04 A 127.85,123.01; 05 A 127.76,122.93; 06 A 127.1,122.82", "06 A dividend 0.55"),
        (old, "06 A 47.5,47.5; 05 A 50,47.5; 04 A 50,47.5", "06 A dividend 2.5"),
        (old, "04 A 90.01,150.02; 05 A 60,150; 06 A 150,150", "05 A split 1.5; 06 A split 0.4"),
        (column, "04 A 100,50,0,0,0; 05 A 50,50,50,0,0", "05 A dividend 50"),
    ] {
        assert_eq!(actions(&events(&[&days(headings, rows)])), want, "{rows}");
    }
    let shuffled = days(old, "05 A 50,47.5; 07 A 47.5,47.5; 04 A 50,47.5; 06 A 47.5,47.5");
    assert_eq!(actions(&brief(visit(&[&shuffled]).run("tape convert t --to jsonl --sort"))), "06 A dividend 2.5");
    let two =
        "Price,Adj Close,Adj Close,Close,Close\nTicker,A,B,A,B\nDate,,,,\n2024-03-04,49,9,50,9\n2024-03-05,49,9,49,9\n";
    assert_eq!(actions(&events(&[two])), "05 A dividend 1");
}

#[test]
fn a_bad_action_is_refused_at_its_line_and_never_skipped() {
    let prices = days("", "04 A 100; 05 A 50");
    let refusals = [
        format!("{SIDE}2024-03-05,A,0,\n"),
        format!("{SIDE}2024-03-05,A,two,\n"),
        format!("{SIDE}2024-03-05,A,,-1\n"),
        format!("{SIDE}2024-03-05,A,,100\n"),
        format!("{SIDE}2024-03-05,A,2,60\n"),
        format!("{SIDE}2024-03-05,A,2,\n2024-03-05,A,3,\n"),
        format!("{SIDE}2024-03-05,A240315C00050000,2,\n"),
        days(",split", "04 B 9,; 05 B 9,0"),
        days(",Adj Close", "04 B 9,9; 05 B 9,8.9"),
        r#"{"time":"2024-03-05","kind":"split","symbol":"A"}"#.into(),
        r#"{"time":"2024-03-05","kind":"symbol_change","symbol":"A"}"#.into(),
    ];
    let refusal = |file: &String| run(&[&prices, file], "--skip-bad-rows").exits(3).stderr.replace('\\', "/");
    insta::assert_snapshot!(String::from_iter(refusals.iter().map(refusal)));
    run(&[&prices, &format!("{SIDE}someday,A,2,\n")], "").exits(3).says("1.csv, line 2");
}

#[test]
fn a_split_that_nothing_announces_refuses_a_run_and_is_reported_elsewhere() {
    let halved = days("", "04 A 100; 05 A 51");
    run(&[&halved], "").exits(3).says("A went from 100 to 51").says("`2024-03-05,A,2,`").says("--prices-adjusted");
    run(&[&halved, &format!("{SIDE}2024-03-05,B,2,\n")], "").exits(3);
    run(&[&days(",dividend", "04 A 100,; 05 A 51,1")], "").exits(3);
    for (files, flags) in [
        (&[&*halved][..], "--prices-adjusted"),
        (&[&halved], "--to 2024-03-04"),
        (&[&halved, &format!("{SIDE}2024-03-05,A,1,\n")], ""),
        (&[&halved, &format!("{SIDE}2020-03-05,A,,1\n")], ""),
        (&[&days(",split", "04 A 100,; 05 A 51,")], ""),
        (&[&days(",dividend", "04 A 100,; 05 A 51,49")], ""),
        (&[&days(",Stock Splits", "04 A 100,0; 05 A 51,0")], ""),
        (&[&days("", "01 A 100.125; 04 A 100; 05 A 51")], ""),
        (&[&days("", "01 A 100; 04 A 100; 06 A 51")], ""),
        (&[&days("", "04 A 100; 05 A 55")], ""),
        (&[&days("", "04 A 9; 04 B 100; 05 A 9; 05 B 50")], ""),
    ] {
        run(files, flags).exits(0);
    }
    let visit = visit(&[&halved]);
    visit.run("tape convert t").exits(0).says("unapplied_split");
    visit.run("eval spot t --symbol A").exits(0).says("unapplied_split");
    assert!(visit.run("tape info t").exits(0).stdout.contains("`2024-03-05,A,2,`"));
    visit.write("p.kst", HOLD.replace("USING A", "USING A crypto"));
    visit.run("run p.kst t").exits(0);
}

#[test]
fn prices_adjusted_skips_actions_unless_the_file_jumps_at_its_own() {
    let adjusted = days(",split,dividend", "04 A 50,,; 05 A 51,2,99");
    assert_eq!(brief(visit(&[&adjusted]).run("tape convert t --to jsonl --prices-adjusted")), "04 A; 05 A");
    let traded = days(",split", "04 A 100,; 05 A 51,2");
    run(&[&traded], "--prices-adjusted").exits(3).says("0.csv, line 3").says("leave out --prices-adjusted");
}

#[test]
fn a_split_that_the_prices_already_allow_for_refuses_a_run_and_does_not_double_its_money() {
    let (adjusted, split) = (days("", "01 A 50; 04 A 50; 05 A 51"), format!("{SIDE}2024-03-05,A,2,\n"));
    run(&[&adjusted, &split], "").exits(3).says("1.csv, line 2").says("went from 50 to 51").says("--prices-adjusted");
    run(&[&adjusted, &split], "--prices-adjusted").exits(0);
    visit(&[&adjusted, &split]).run("tape convert t").exits(0).says("split_without_move");
    let risen = days("", "01 A 50; 04 A 50; 05 A 44");
    assert!(run(&[&risen, &split], "").exits(0).stdout.contains("split_without_move"));
}

#[test]
fn a_company_goes_by_the_documents_name_for_it() {
    let change = r#"{"time":"2024-03-06","kind":"symbol_change","symbol":"OLD","to":"NEW"}"#;
    let id = |name: &str, files: &[&str]| {
        let visit = visit(files).file("p.kst", HOLD.replace("USING A", &format!("USING {name}")));
        visit.run("run p.kst t --json").exits(0).json()["instance_run_id"].clone()
    };
    let rows = "04 OLD 10,; 05 OLD 11,; 06 NEW 12,; 07 NEW 11,1";
    for name in ["OLD", "NEW"] {
        let one_name = days(",dividend", &rows.replace("OLD", name).replace("NEW", name));
        assert_eq!(id(name, &[&days(",dividend", rows), change]), id(name, &[&one_name]));
    }
    let visit = visit(&[&days(",dividend", rows), change]);
    visit.run("tape convert t").exits(3).says("changes of symbol; pass --to jsonl");
    visit.run("tape convert t -o t.parquet").exits(0);
    let want = "06 OLD symbol_change NEW; 04 OLD; 05 OLD; 06 NEW; 07 NEW dividend 1; 07 NEW";
    assert_eq!(brief(visit.run("tape convert t.parquet --to jsonl")), want);
    insta::assert_snapshot!(visit.run("tape info t.parquet").exits(0).stdout.split_once("Symbols").unwrap().1);
}

#[test]
fn leans_factor_and_map_files_are_read_from_their_place() {
    let bars = |rows: &[(u32, u32)]| {
        String::from_iter(
            rows.iter().map(|(day, price)| format!("202403{day:02} 00:00{},1\n", format!(",{price}0000").repeat(4))),
        )
    };
    let visit = Visit::new()
        .file("equity/usa/daily/old.csv", bars(&[(1, 3), (4, 100), (5, 50)]))
        .file("equity/usa/daily/new.csv", bars(&[(6, 50), (7, 49), (8, 49)]))
        .file("equity/usa/map_files/new.csv", "20240304,old,Q\n20240305,old,Q\n20501231,new,Q\n")
        .file("equity/usa/factor_files/new.csv", "20240304,0.98,0.4999999,100\n20240306,0.98,1,50\n20501231,1,1,0");
    let all = brief(visit.run("tape convert equity --to jsonl"));
    assert_eq!(actions(&all), "06 OLD symbol_change NEW; 05 OLD split 2; 07 NEW dividend 1");
    assert_eq!(actions(&brief(visit.run("tape convert X=equity/usa/daily/old.csv --to jsonl"))), "05 X split 2");
    for name in ["OLD", "NEW"] {
        let spots = visit.run(&format!("eval spot equity --symbol {name}")).exits(0).stdout;
        assert_eq!(
            Vec::from_iter(spots.lines().skip(1).map(|line| &line[21..]).filter(|spot| !spot.is_empty())),
            ["100", "50", "50", "49", "49"]
        );
    }
    visit.write("equity/usa/factor_files/new.csv", "20240304,1,0,100\n20501231,1,1,0");
    visit.run("tape convert equity").exits(3).says("new.csv, line 1: this row needs a factor for splits");
}

#[test]
fn synthetic_actions_come_back_from_every_format() {
    let visit = Visit::new();
    for kind in [
        "--bar 1d --sessions 40",
        "--bar 30m --sessions 9",
        "--bar 4h --crypto --sessions 9",
        "--kind quotes --sessions 3",
    ] {
        let synth =
            format!("tape synth --seed 3 --symbol A,B --split-every 2 --dividend-every 1 --stop-after 2 {kind}");
        let calendar = if kind.contains("crypto") { "--crypto" } else { "" };
        visit.run(&format!("{synth} -o made.jsonl")).exits(0);
        let want = visit.run(&format!("tape convert made.jsonl --to jsonl {calendar}")).exits(0);
        assert!(!want.stderr.contains("split"), "{}", want.stderr);
        assert!(visit.read("made.jsonl").lines().skip(1).eq(want.stdout.lines().skip(1)), "{kind}");
        assert!(want.stdout.contains(r#""split","symbol":"A""#) && want.stdout.contains(r#""dividend","symbol":"B""#));
        for copy in ["copy.csv", "copy.parquet"].into_iter().take(if kind.contains("quotes") { 1 } else { 2 }) {
            visit.run(&format!("tape convert made.jsonl -o {copy} {calendar}")).exits(0);
            assert!(
                visit.run(&format!("tape convert {copy} --to jsonl {calendar}")).stdout == want.stdout,
                "{kind} {copy}"
            );
        }
    }
    visit.run("tape synth --seed 3 --symbol A,B --bar 1d --stop-after 2 --split-every 3 -o t.csv").exits(0);
    let info = visit.run("tape info t.csv --json").exits(0).json();
    assert_eq!(
        [&info["symbols"]["A"]["events"], &info["symbols"]["B"]["events"], &info["suspected_split"]["count"]],
        [5, 2, 0]
    );
    assert_eq!(info["actions"][0]["kind"], "split");
}

#[test]
fn a_live_tape_gives_its_actions_before_their_session() {
    let tape = days(",dividend", "04 A 50,; 05 A 49,1");
    let visit = visit(&[&tape]);
    let follow = |input: &str| visit.run_with(&["run", "p.kst", "-", "--follow", "--json"], input).exits(0).stdout;
    let live: Value = serde_json::from_str(follow(&tape).lines().last().unwrap()).unwrap();
    assert_eq!(live["instance_run_id"].as_str(), Some(run(&[&tape], "").json()["instance_run_id"].as_str().unwrap()));
    let trades = r#"{"time":"2024-03-04T15:00:00Z","price":50}"#.to_owned() + "\n";
    let late = trades.repeat(2000) + r#"{"time":"2024-03-04","kind":"dividend","amount":1}"# + "\n";
    visit.run_with(&["run", "p.kst", "-", "--follow"], late).exits(3).says("line 2001: this action is of 2024-03-04");
}
