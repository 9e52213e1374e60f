//! `tape info`, and text as other programs encode it.

use insta::assert_snapshot;

use crate::visit::Visit;

const PLAN: &str = "USING XYZ PLAN p budget 0.5R WHEN spot > 1 DO buy 1 STOP -1%\n";
const BARS: &str = "time,open,high,low,close\n2024-03-04 09:31,10,11,9,10\n2024-03-04 09:30,10,11,9,10\n";
const FLAWED: &str = "time,symbol,bid,ask
2024-03-04T13:00:00Z,XYZ,100,101
2024-03-04T15:00:00Z,XYZ,100,101
2024-03-04T15:00:00Z,XYZ240308C00100000,1,2
2024-03-04T15:00:00Z,XYZ240315P00100000,1,2
2024-03-04T16:00:00Z,XYZ,102,101
2024-03-07T15:00:00Z,XYZ,50,51
2024-03-07T15:00:00Z,XYZ240308C00100000,0.1,0.2
2024-03-09T15:00:00Z,XYZ,50,51
";

#[test]
fn files_that_are_read_alike_are_told_of_once() {
    let visit = Visit::new();
    for day in ["03-04", "03-05", "03-06"] {
        visit.write(&format!("days/{day}.csv"), BARS.replace("03-04", day));
    }
    assert_snapshot!(visit.run("tape info XYZ=days").exits(0).stdout);
}

#[test]
fn flaws_are_counted_as_a_run_counts_them() {
    let visit = Visit::new().file("t.csv", FLAWED).file("p.kst", PLAN);
    assert_snapshot!(visit.run("tape info t.csv").exits(0).stdout);
    let info = visit.run("tape info t.csv --json").exits(0).json();
    let run = visit.run("run p.kst t.csv --json").exits(0).json();
    for (kind, count) in [("outside_session", 2), ("missing_session", 2), ("crossed_quote", 1), ("suspected_split", 1)]
    {
        let mut receipts = [&run, &run["sessions"][1]].into_iter().flat_map(|of| of["receipts"].as_array().unwrap());
        let receipt = receipts.find(|receipt| receipt["kind"] == kind).unwrap();
        assert_eq!([&info[kind]["count"], &receipt["count"]], [count, count], "{kind}");
    }
    let crypto = visit.run("tape info t.csv --crypto --json").exits(0).json();
    assert_eq!([&crypto["sessions"], &crypto["outside_session"]["count"]], [3, 0]);
    assert_eq!([&info["skips_weekends"], &crypto["skips_weekends"]], [true, false]);
}

#[test]
fn text_saved_on_windows_gives_the_same_run() {
    let id = |plan: &[u8], tape: &[u8]| {
        let visit = Visit::new().file("p.kst", plan).file("t", tape);
        visit.run("run p.kst t --json").exits(0).json()["instance_run_id"].as_str().unwrap().to_owned()
    };
    let clean = id(PLAN.as_bytes(), BARS.as_bytes());
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let wide = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        assert_eq!(id(&wide(PLAN), &wide(&BARS.replace(',', "\t").replace('\n', "\r\n"))), clean);
    }
    let latin = |first: &[u8], text: &str| [first, text.as_bytes()].concat();
    assert_eq!(id(&latin(b"# caf\xe9\n", PLAN), &latin(b"Soci\xe9t\xe9 \x80\n", BARS)), clean);
    let json = Visit::new().file("t.csv", BARS).run("tape convert XYZ=t.csv --to jsonl").exits(0).stdout;
    assert_eq!(id(PLAN.as_bytes(), format!("// exported\n{json}// end\n").as_bytes()), clean);
}

#[test]
fn a_tape_without_a_session_gets_a_hint_and_each_example_once() {
    let visit = Visit::new().file("t.csv", "time,price\n2024-03-05T02:00:00Z,1\n2024-03-05T02:00:00Z,2\n");
    let text = visit.run("tape info t.csv").exits(0).stdout;
    assert!(text.contains("skips: 2024-03-05T02:00:00Z\n") && text.contains("pass --crypto"), "{text}");
}
