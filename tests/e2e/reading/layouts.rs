//! Ordinary files, as people keep them.

use super::*;

#[test]
fn a_folders_files_take_their_own_names_and_the_others_are_passed_over() {
    let visit = Visit::new();
    for (name, form) in ["AAA.csv", "brk-b.csv", "OTHER.json", "CCC.json", "DDD.parquet"]
        .into_iter()
        .zip(forms(&stamped(["2024-03-04", "2024-03-05"])))
    {
        visit.write(&format!("prices/{name}"), form);
    }
    for (using, events, passed_over) in [("AAA, BRK.B, CCC, DDD", 8, 1), ("DDD", 2, 4)] {
        visit.write("plan.kst", format!("USING {using}"));
        let result = visit.run("run plan.kst prices --json").exits(0).json();
        assert_eq!((&result["events"], &result["receipts"][0]["count"]), (&events.into(), &passed_over.into()));
    }
    visit.write("plan.kst", "USING AAA, EEE");
    visit.run("run plan.kst prices").exits(3).says("no prices for EEE");
    visit.run("run plan.kst prices/AAA.csv prices/OTHER.json").exits(3).says("AAA=prices/OTHER.json");
}

#[test]
fn a_column_of_closes_for_each_ticker() {
    let tape = "Date,AAA,LOW,OPEN,KIND\n2024-03-04,10.5,20,,1\n2024-03-05,11,21,31,2\n";
    assert_eq!(series("spot of LOW", tape, "--symbol AAA"), "04 16:00=20, 05 16:00=21");
    assert_eq!(series("close(1d)", tape, "--symbol OPEN"), "04 16:00=, 05 16:00=31");
    let filled = &in_each_form(&tape.replace("AAA", "X"), &["run", "plan.kst", "X", "--json"]).exits(0).json()["sessions"]
        [1]["fills"][0];
    assert_eq!((&filled["time"], &filled["price"]), (&"2024-03-05T21:00:00Z".into(), &"11".into()));
    let minutes = "time,AAA,BBB\n2024-03-04T15:00Z,1,2\n2024-03-04T15:01Z,3,4\n";
    assert_eq!(series("spot", minutes, ""), "04 10:01=1, 04 10:02=3");
    assert_eq!(series("spot", &minutes.replace("AAA,BBB", "close,note"), ""), "04 10:01=1, 04 10:02=3");
    refusal("DATE,O,H,L,C\n2024-03-04,1,1,1,1\n", "").says("--columns");
}

#[test]
fn yfinances_download_of_several_tickers() {
    let (fields, tickers) =
        (["Close", "High", "Low", "Open"].map(|field| [field; 2]).concat(), ["AAA", "LOW"].repeat(4));
    let rows = ["2024-03-04,3,,4,,1,,2,", "2024-03-05,3,7,4,8,1,5,2,6"];
    let (upper, lower, name) = (fields.join(","), tickers.join(","), format!("Date{}", ",".repeat(8)));
    let pairs: Vec<_> = fields.iter().zip(&tickers).map(|(field, ticker)| format!("('{field}', '{ticker}')")).collect();
    let headings: Vec<_> = ["Date"].into_iter().chain(pairs.iter().map(String::as_str)).collect();
    for content in [
        format!("Price,{upper}\nTicker,{lower}\n{name}\n{}\n", rows.join("\n")).into_bytes(),
        format!("Ticker,{lower}\nPrice,{upper}\n{name}\n{}\n", rows.join("\n")).into(),
        format!(",{upper}\n,{lower}\n{}\n", rows.join("\n")).replace(',', ";").into(),
        parquet(&headings, &rows.map(|row| row.split(',').collect())),
    ] {
        let read = Visit::new().file("t", content).run("tape convert t").exits(0);
        assert_eq!(
            read.stdout.split_once('\n').unwrap().1,
            "2024-03-04,AAA,2,4,1,3,\n2024-03-05,AAA,2,4,1,3,\n2024-03-05,LOW,6,8,5,7,\n"
        );
        assert_eq!(read.stderr.matches("empty_rows").count(), 0);
    }
}

#[test]
fn calls_and_puts_side_by_side() {
    let both =
        "2024-03-04T21:00:00Z,XYZ240308C00100000,1.1,1.2,3,4\n2024-03-04T21:00:00Z,XYZ240308P00100000,0.9,1,5,6\n";
    let marked = "[QUOTE_READTIME],[EXPIRE_DATE],[C_LAST],[C_SIZE],[C_BID],[C_ASK],[STRIKE],[P_BID],[P_ASK],[P_SIZE]\n\
                  2024-03-04 16:00,2024-03-08,9,3 x 4,1.1,1.2,100.0,0.9,1.0,5 x 6\n";
    assert_eq!(converted(marked, "XYZ=X"), both);
    assert!(converted(marked, "SPX=X").contains("SPXW240308C"));
    assert!(converted(&marked.replace("03-08", "03-15"), "SPX=X").contains("SPX240315C"));
    let cboe = "\nXYZ Corp,Last: 100.5,Change: 1\n\"Date: March 4, 2024 at 4:15 PM EST\",Bid: 100,Ask: 101\n\
                Expiration Date,Calls,Last Sale,Net,Bid,Ask,Volume,Strike,Puts,Last Sale,Net,Bid,Ask,Volume\n\
                Fri Mar 08 2024,XYZ240308C00100000,9,0,1.1,1.2,7,100.00,XYZ240308P00100000,9,0,0.9,1,7\n";
    let read = Visit::new().file("t", cboe).run("tape convert t --to jsonl").exits(0).stdout;
    insta::assert_snapshot!(read);
}

#[test]
fn other_headings_and_spellings_give_the_same_bar() {
    for tape in [
        "Date,Open Price,High Price,Low Price,Last Price,Close Price\n4-March-2024,2,4,1,9,3\n",
        "Date,Price,Open,High,Low,Change %\n2024-03-04,3,2,4,1,1%\n",
        "Date,Price,Open,High,Low\n2024-03-04,3,2,4,1\n",
        "Time,Open,High,Low,Last,Volume\n45355,2,4,1,3,--\n",
    ] {
        assert_eq!(converted(tape, "X"), "2024-03-04,X,2,4,1,3,\n", "{tape}");
    }
}

#[test]
fn a_spreadsheets_count_of_days_holds_the_time_of_day_too() {
    assert_eq!(
        series("spot", &stamped(["45355.39583", "45355.39653", "45355.397222222"]), ""),
        "04 09:31=101, 04 09:32=102, 04 09:33=103"
    );
    assert_eq!(
        series("spot", &stamped(["45355", "45355.25", "45355.5"]), "--crypto"),
        "04 06:00=101, 04 12:00=102, 04 18:00=103"
    );
    assert_eq!(series("spot", "date,time,price\n45355,0.5,7\n", ""), "04 12:00=7");
}

#[test]
fn a_json_array_may_hold_arrays_and_be_one_long_line() {
    let rows: Vec<_> =
        (0..40_000).map(|minute| format!("[{},1,2,1,2,100.5]", 1_709_510_400_000_u64 + minute * 60_000)).collect();
    let visit = Visit::new().file("X.json", format!("[{}]", rows.join(",")));
    assert_eq!(visit.run("tape info X.json --crypto --json").exits(0).json()["events"]["bars"], 40_000);
    visit.file("X.json", "[[\"2024-03-04\",1]]").run("tape info X.json").exits(3).says("--columns");
}

#[cfg(unix)]
#[test]
fn more_parquet_files_than_may_be_open() {
    let visit = Visit::new();
    let rows = on_days(&[4, 5, 6, 7, 8], &minutes(9, 30, 390), "-05:00");
    let [.., content] = forms(&stamped(rows));
    (0..100).for_each(|file| visit.write(&format!("prices/S{file}.parquet"), &content));
    let mut shell = std::process::Command::new("sh");
    let line = "ulimit -n 64 && \"$0\" tape info prices --json";
    let outcome: Outcome =
        shell.current_dir(visit.path("")).args(["-c", line, env!("CARGO_BIN_EXE_kestrelc")]).output().unwrap().into();
    assert_eq!(outcome.exits(0).json()["events"]["bars"], 195_000);
}

#[test]
fn a_symbol_is_no_formula_in_the_csv_that_is_written() {
    let written = converted("time,symbol,price\n2024-03-04T15:00:00Z,=1+1,7\n", "X");
    assert_eq!(written, "2024-03-04T15:00:00Z,'=1+1,7,0\n");
    let again = Visit::new().file("t", format!("time,symbol,price,size\n{written}")).run("tape convert t --to jsonl");
    assert_eq!(again.exits(0).json()["symbol"], "=1+1");
}
