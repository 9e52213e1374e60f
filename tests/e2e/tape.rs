//! `kestrelc tape`, and through it the reading of tapes.

use std::io::{Read, Write};
use std::process::{Command, Stdio};

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::visit::Visit;

const HEADER: &str = "time,symbol,open,high,low,close,volume";
const ROWS: [&str; 4] = [
    "2024-03-14T14:30:00Z,AAA,1200.5,1201.25,1200,1201,15000",
    "2024-03-14T14:30:00Z,BBB,10.125,10.5,10,10.25,200",
    "2024-03-14T14:31:00Z,AAA,1201,1202,1200.75,1201.5,900",
    "2024-03-14T14:31:00Z,BBB,10.25,10.25,9.75,9.875,0",
];

fn table(rows: &[&str]) -> String {
    format!("{HEADER}\n{}\n", rows.join("\n"))
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::default());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn converted(content: impl AsRef<[u8]>, flags: &str) -> String {
    Visit::new().file("t.csv", content).run(&format!("tape convert t.csv {flags}")).exits(0).stdout
}

#[test]
fn a_file_as_people_save_it_reads_like_the_clean_one() {
    let clean = table(&ROWS);
    let [a, b, c, d] = ROWS;
    let quoted = clean.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect::<String>();
    let semicolons = clean.replace(',', ";").replace('.', ",");
    for (name, content, flags) in [
        ("BOM, CRLF, capitals", format!("\u{feff}{}", clean.to_uppercase().replace('\n', "\r\n")), ""),
        ("small letters, CR", clean.to_lowercase().replace('\n', "\r"), ""),
        ("no last line end", clean.trim_end().into(), ""),
        ("tabs", clean.replace(',', "\t"), ""),
        ("spaces", clean.replace(',', " , "), ""),
        ("decimal commas", semicolons.clone(), ""),
        ("points between thousands", semicolons.replace("120", "1.20").replace("15000", "15.000"), ""),
        ("quoted decimal commas", quoted.replace('.', ","), ""),
        ("dollars and thousands", quoted.replace("\"120", "\"$1,20").replace("15000", "15,000"), ""),
        ("titles", format!("Prices, by time\n\nsep=,\n{clean}"), ""),
        ("blank rows, footers", table(&[a, "", b, ",,,,,,", c, d, "", "Total,,,,,,16100", "Source: us, 2024"]), ""),
        ("joined files", table(&[a, b, HEADER, c, d]), ""),
        ("a note of two lines", clean.replace("volume", "volume,note").replace("15000", "15000,\"a\n\nb\""), ""),
        ("newest first", table(&[d, c, b, a]), ""),
        ("grouped", table(&[a, c, b, d]), ""),
        ("grouped, newest first", table(&[d, b, c, a]), ""),
        ("a repeat", table(&[a, b, a, c, d]), ""),
        ("shuffled", table(&[c, a, b, d, a]), "--sort"),
        ("New York time", clean.replace("T14", " 10").replace('Z', ""), ""),
        ("London time", clean.replace('Z', ""), "--tz Europe/London"),
        ("date and time apart", clean.replace("time", "date,time").replace('T', ","), ""),
        ("stamped at the end", clean.replace(":31:", ":32:").replace(":30:", ":31:"), "--bar-stamp close"),
        ("other headings", clean.replace("close", "Last Sale"), "--columns close=last_sale"),
        ("an index without a name", clean.replacen("time", "", 1), ""),
        ("no-break spaces", clean.replace("2024-03-14T", "14\u{a0}Mar\u{a0}2024 "), ""),
        ("no header", ROWS.join("\n"), "--columns time,symbol,open,high,low,close,volume"),
    ] {
        assert_eq!(converted(content, flags), clean, "{name}");
    }
    assert_eq!(converted(gzipped(&clean), ""), clean);
    assert_eq!(converted(converted(&clean, "--to jsonl"), ""), clean);
}

#[test]
fn files_folders_and_standard_input_are_merged() {
    let visit = Visit::new()
        .file("days/date=2/spy.csv.gz", gzipped("time,price\n2024-03-04T15:00:02Z,2\n"))
        .file("days/README.md", "Notes")
        .file("old.csv", "time,symbol,price\n2024-03-04T15:00:01Z,FB,1\n");
    let outcome = visit.run_with(&["tape", "convert", "days", "ES=F=-", "meta=old.csv"], "time,price\n1709564402,3");
    let rows = ["01Z,META,1", "02Z,SPY,2", "02Z,ES=F,3"].map(|row| format!("2024-03-04T15:00:{row},0\n"));
    assert_eq!(outcome.exits(0).stdout, format!("time,symbol,price,size\n{}", rows.concat()));
}

#[test]
fn json_lines_mix_kinds_and_keep_every_digit() {
    let lines = r#"{"time":"2024-03-04T14:30:00Z","kind":"bar","open":1,"high":"2","low":1,"close":1.5e0,"interval":"5m"}
{"time":1709562601,"kind":"trade","price":123456789.123456789,"size":0.0000000015,"venue":{"id":[1]}}
{"time":"2024-03-04T14:30:02Z","kind":"quote","bid":null,"ask":"1.01"}
{"time":"2024-03-04T14:30:03Z","kind":"regime","name":"intraday","value":"trend"}
{"time":"2024-03-04T14:30:04Z","kind":"trade","price":NaN}
{"time":"2024-03-04T14:36:00Z","kind":"dividend","amount":1}
{"time":"2024-03-04T14:37:00Z","kind":"clock"}
{"time":"2024-03-05","open":1,"high":1,"low":1,"close":1}
{"time":"2024-03-06","bid":1,"ask":2}
"#;
    insta::assert_snapshot!(converted(lines, "--to jsonl --prices-adjusted"));
}

#[test]
fn refusals_name_the_place_the_cause_and_the_mend() {
    let [a, b, c, d] = ROWS;
    let second = |from: &str, to: &str| table(&[a, &c.replace(from, to)]).into_bytes();
    let packed = gzipped(&table(&ROWS));
    let quarterly: String = (1..=12).step_by(3).map(|month| format!("2024-{month:02}-01,1,1,1,1\n")).collect();
    let cases: Vec<(&str, Vec<u8>, &str)> = vec![
        ("empty", vec![], ""),
        ("header alone", HEADER.into(), ""),
        ("binary", b"BM\x03\x04\0\0".into(), ""),
        ("cut gzip", packed[..packed.len() - 4].into(), ""),
        ("long line", format!("{HEADER}\n{}\n", "9".repeat((1 << 20) + 1)).into(), ""),
        ("no header", ROWS.join("\n").into(), ""),
        ("a column short", table(&ROWS).replace("close", "final").into(), ""),
        ("a column twice", table(&ROWS).replace("volume", "close").into(), ""),
        ("unknown heading", table(&ROWS).into(), "--columns close=Last"),
        ("no such date", second("03-14", "02-30"), ""),
        ("words for a time", second("2024-03-14T14:31:00Z", "soon"), ""),
        ("a clock like a count", "date,time,price\n2024-03-04,143000123,1\n".into(), ""),
        ("a clock with a stand-in date", "date,time,price\n2024-03-04,1900-01-01 14:30:00,1\n".into(), ""),
        ("an index of row numbers", ",Day,price\n0,2024-03-04,1\n".into(), ""),
        ("prices by another name", "Date,Adj Close\n2024-03-04,1\n".into(), ""),
        ("year 2150", second("2024", "2150"), ""),
        ("not a number", second("1202", "12o2"), ""),
        ("too large", second("1202", "1e12"), ""),
        ("zero price", second("1200.75", "0"), ""),
        ("negative volume", second("900", "-900"), ""),
        ("high below low", second("1202", "1100"), ""),
        ("cut row", second(",900", ""), ""),
        ("cut time", table(&[a, c, "2024-03-14T1"]).into(), ""),
        ("bare thousands", second("1202", "1,202"), ""),
        ("open quote", second("1202", "\"1202"), ""),
        ("words between rows", table(&[a, "halted", c]).into(), ""),
        ("unclear comma", "time\tprice\n2024-03-04\t1,234\n".into(), ""),
        ("unclear date", "date,price\n03/04/2024,1\n03/05/2024,1\n".into(), ""),
        ("other date order", "date,price\n03/14/2024,1\n".into(), "--date-order dmy"),
        ("night in New York", table(&ROWS).replace("T14", "T22").replace('Z', "").into(), ""),
        ("step back", table(&[a, d, b, c]).into(), ""),
        ("other repeat", second("14:31", "14:30"), "--bar 1m"),
        ("overlap", table(&ROWS).into(), "--bar 5m"),
        ("one bar", table(&[a]).into(), ""),
        ("quarterly", format!("date,open,high,low,close\n{quarterly}").into(), ""),
        ("split", r#"{"time":"2024-03-04","kind":"split","ratio":0}"#.into(), ""),
        ("unknown kind", r#"{"time":"2024-03-04","kind":"candle"}"#.into(), ""),
        ("cut JSON", r#"{"time":"2024-03-04","price":1"#.into(), ""),
        ("cut JSON array", r#"[{"time":"2024-03-04","price":1},"#.into(), ""),
        ("mixed CSV", "time,bid,ask,price\n2024-03-04,1,2,1.5\n".into(), ""),
    ];
    let refusal = |(name, content, flags)| {
        let outcome = Visit::new().file("t.csv", content).run(&format!("tape convert t.csv {flags}")).exits(3);
        assert_eq!(outcome.stdout, "", "{name}");
        format!("{name}\n  {}", outcome.stderr)
    };
    insta::assert_snapshot!(cases.into_iter().map(refusal).collect::<String>());
}

#[test]
fn a_refusal_leaves_the_output_file_as_it_was() {
    let visit = Visit::new().file("out.csv", "mine").file("t.csv", table(&ROWS));
    visit.run("tape convert t.csv gone.csv -o out.csv").exits(3).says("gone.csv: there is no such file");
    visit.run("tape convert X=t.csv -o out.csv").exits(3).says("holds both AAA and BBB");
    assert_eq!(visit.read("out.csv"), "mine");
    assert_eq!(std::fs::read_dir(visit.path("")).unwrap().count(), 2);
}

#[test]
fn a_seed_fixes_a_synthetic_tape() {
    let flags = [
        "--from 2024-07-03 --bar 2h",
        "--bar 1d --symbol a --symbol b",
        "--kind quotes",
        "--kind trades --crypto --price 0.5",
    ];
    let head = |flags| {
        let tape = Visit::new().run(&format!("tape synth --seed 7 --sessions 2 {flags}")).exits(0).stdout;
        format!("$ {flags}\n{}\n\n", tape.lines().take(6).collect::<Vec<_>>().join("\n"))
    };
    insta::assert_snapshot!(flags.map(head).concat());
}

#[test]
fn a_synthetic_tape_reads_back_as_written() {
    for flags in ["--symbol A,B", "--bar 1d", "--kind quotes", "--kind trades"] {
        let visit = Visit::new();
        let tape = visit.run(&format!("tape synth --seed 1 --sessions 2 {flags}")).exits(0).stdout;
        for file in ["t.csv.gz", "t.jsonl", "t.json.zst", "t.parquet"] {
            visit.run(&format!("tape synth --seed 1 --sessions 2 {flags} -o {file}")).exits(0);
            let read = visit.run(&format!("tape convert {file}")).exits(0).stdout;
            assert!(read == tape.split_once('\n').unwrap().1, "{flags} {file}");
        }
        assert!(visit.read("t.jsonl").lines().next().unwrap().contains("Synthetic"));
        let bytes = |name| std::fs::read(visit.path(name)).unwrap();
        assert_eq!(zstd::decode_all(&*bytes("t.json.zst")).unwrap(), bytes("t.jsonl"));
        assert!(
            bytes("t.parquet").starts_with(b"PAR1")
                && memchr::memmem::find(&bytes("t.parquet"), b"Synthetic").is_some()
        );
    }
}

#[test]
fn flags_that_make_no_sense_are_wrong_usage() {
    for (flags, words) in [
        ("synth --seed 1 --price 0", "--price"),
        ("synth --seed 1 --bar 2d", "longer than a day"),
        ("synth --seed 1 --kind quotes --bar 1m", "--kind bars"),
        ("synth --seed 1 --from 2099-12-30", "1900 to 2099"),
        ("convert t.csv -o t.zip", "not written as .zip"),
        ("convert t.csv --tz Mars", "not a time zone"),
        ("convert t.csv --columns time,prize", "`prize` is none of the fields"),
    ] {
        Visit::new().run(&format!("tape {flags}")).exits(2).says(words);
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let visit = Visit::new();
    visit.run("tape synth --seed 1 --sessions 30 -o t.csv").exits(0);
    for line in ["tape synth --seed 1 --sessions 5000", "tape convert t.csv"] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kestrelc"));
        command.current_dir(visit.path("")).args(line.split(' ')).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{line}");
    }
}

fn quotes_of(symbol: &str) -> String {
    format!("time,symbol,bid,ask\n2024-03-04T15:00:00Z,SPY,510,510.01\n2024-03-04T15:00:00Z,{symbol},1,1.05\n")
}

#[test]
fn an_option_has_one_spelling_and_other_symbols_keep_theirs() {
    for spelling in ["SPY   240304C00510000", "O:SPY240304C00510000", "o:spy240304c00510000"] {
        assert_eq!(converted(quotes_of(spelling), ""), converted(quotes_of("SPY240304C00510000"), ""));
    }
    for symbol in ["1INCHUSDT", "0700.HK", "ESZ4", "US46625C1005", "SPY1240304C00510000", "C", "É1"] {
        assert!(converted(quotes_of(symbol), "").contains(&format!(",{symbol},")), "{symbol}");
    }
}

#[test]
fn a_bad_option_symbol_is_refused_with_its_line_and_cause() {
    for (symbol, cause) in [
        ("O:SPY", "no C or P"),
        ("SPY240230C00510000", "240230 is no date"),
        ("SPY20240304C00510000", "date has 8 digits"),
        ("SPY24034C00510000", "date has 5 digits"),
        ("SPY240304C510", "strike is not 8 digits"),
        ("SPY240304P00000000", "strike is zero"),
        ("TOOLONG240304C00510000", "its root"),
    ] {
        Visit::new().file("t.csv", quotes_of(symbol)).run("tape convert t.csv").exits(3).says("line 3").says(cause);
    }
}

#[test]
fn a_synthetic_contract_is_quoted_near_parity_at_every_close_until_it_expires() {
    let tape = Visit::new().run("tape synth --seed 3 --symbol SPX --options --bar 1d --sessions 25").exits(0).stdout;
    let rows: Vec<serde_json::Value> = tape.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let price = |row: &serde_json::Value, field| row[field].as_str().map_or(0.0, |text| text.parse::<f64>().unwrap());
    let mut listed: Vec<&str> = Vec::new();
    for day in rows.chunk_by(|_, next| next["kind"] == "quote") {
        let today = day[0]["time"].as_str().unwrap()[2..].replace('-', "");
        let quoted: Vec<_> = day[1..].iter().map(|row| row["symbol"].as_str().unwrap()).collect();
        assert!(listed.iter().all(|symbol| quoted.contains(symbol) == (symbol[4..10] >= *today)), "{today}");
        for (pair, symbols) in day[1..].chunks(2).zip(quoted.chunks(2)) {
            let forward = price(&day[0], "close") - symbols[0][11..].parse::<f64>().unwrap() / 1000.0;
            assert!(price(&pair[0], "bid") - price(&pair[1], "ask") < forward, "{pair:?}");
            assert!(price(&pair[0], "ask") - price(&pair[1], "bid") > forward, "{pair:?}");
        }
        listed = quoted;
    }
    // Good Friday's expiry moves to the Thursday.
    assert!(tape.contains("SPXW240328C") && !tape.contains("SPXW240329C"));
    assert!(tape.contains(r#""bid":null"#) && tape.contains("Synthetic data"));
}

#[test]
fn a_partition_takes_its_symbol_from_its_folder() {
    let visit = Visit::new()
        .file("set/_SUCCESS", "")
        .file("set/symbol=BTC%2FUSD/year=2024/part-0.csv", "time,price\n2024-03-04T15:00:00Z,1\n")
        .file("set/symbol=SPY/year=2024/part-0.csv", "time,price\n2024-03-04T15:00:01Z,2\n");
    let rows = "time,symbol,price,size\n2024-03-04T15:00:00Z,BTC/USD,1,0\n2024-03-04T15:00:01Z,SPY,2,0\n";
    assert_eq!(visit.run("tape convert set").exits(0).stdout, rows);
    let spy = visit.run("eval spot set --symbol SPY").exits(0).stdout;
    assert_eq!(spy, "time,value\n2024-03-04T15:00:00Z,\n2024-03-04T15:00:01Z,2\n");
}

#[cfg(unix)]
#[test]
fn links_in_a_folder_are_followed_but_not_in_a_circle() {
    let visit = Visit::new().file("t.csv", table(&ROWS)).file("days/README.md", "");
    let link = |to, name| std::os::unix::fs::symlink(visit.path(to), visit.path(name)).unwrap();
    link("t.csv", "days/t.csv");
    link("nothing", "days/.#t.csv");
    assert_eq!(visit.run("tape convert days").exits(0).stdout, table(&ROWS));
    link("days", "days/again");
    visit.run("tape convert days").exits(3).says("days/again: this link leads back");
}
