//! Packed tapes, folders and Lean's data. Every row here is made up.

use std::io::{Cursor, Write};

use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::visit::Visit;

const MONDAY: &str = "time,symbol,price,size\n2024-03-04T15:00:00Z,A,10,1\n2024-03-04T15:00:01Z,A,11,2\n";
const TUESDAY: &str = "time,symbol,price,size\n2024-03-05T15:00:00Z,A,12,3\n";

fn zip_by(method: CompressionMethod, entries: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in entries {
        zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zip(entries: &[(&str, &str)]) -> Vec<u8> {
    zip_by(CompressionMethod::Deflated, entries)
}

fn packings(text: &str) -> [(&'static str, Vec<u8>); 3] {
    let mut gzip = GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(text.as_bytes()).unwrap();
    let zstd = zstd::encode_all(text.as_bytes(), 0).unwrap();
    [("t.gz", gzip.finish().unwrap()), ("t.zst", zstd), ("t.zip", zip(&[("t.csv", text)]))]
}

fn events(visit: &Visit, tape: &str) -> String {
    visit.run(&format!("tape convert {tape} --to jsonl")).exits(0).stdout
}

fn plain(text: &str) -> String {
    events(&Visit::new().file("plain.csv", text), "plain.csv --bar 1m")
}

#[track_caller]
fn refused(name: &str, bytes: &[u8], cause: &str) {
    let outcome = Visit::new().file(name, bytes).run(&format!("tape convert {name} --to jsonl")).says(name).says(cause);
    assert_ne!(outcome.status, 0);
    assert_eq!(outcome.stdout, "");
}

#[track_caller]
fn lean(path: &str, entry: &str, rows: &str, want: &str) {
    assert_eq!(events(&Visit::new().file(path, zip(&[(entry, rows)])), path), plain(want));
}

#[test]
fn packed_tapes_open_by_name_and_on_standard_input() {
    let want = plain(MONDAY);
    for (name, bytes) in packings(MONDAY) {
        let visit = Visit::new().file(name, &bytes);
        assert_eq!(events(&visit, name), want);
        assert_eq!(visit.run_with(&["tape", "convert", "-", "--to", "jsonl"], bytes).exits(0).stdout, want);
    }
}

#[test]
fn entries_are_merged_and_what_lies_beside_them_is_passed_over() {
    let beside = ["__MACOSX/d/a.csv", "d/README.txt", "d/a.csv.CHECKSUM", "d/SHA256SUMS", "d/map_files/a.csv"];
    let mut entries = vec![("d/a.csv", TUESDAY), ("d/b.csv", MONDAY)];
    entries.extend(beside.map(|name| (name, "no tape")));
    let visit = Visit::new().file("all.zip", zip(&entries));
    entries.iter().for_each(|(name, text)| visit.write(&format!("all/{name}"), text));
    let want = plain(MONDAY) + &plain(TUESDAY);
    assert_eq!(events(&visit, "all.zip"), want);
    assert_eq!(events(&visit, "all"), want);
}

#[test]
fn damaged_and_foreign_files_are_refused() {
    for (name, bytes) in packings(MONDAY) {
        refused(name, &bytes[..bytes.len() - 30], "cut short or damaged");
    }
    let mut stored = zip_by(CompressionMethod::Stored, &[("t.csv", MONDAY)]);
    let price = stored.windows(4).position(|bytes| bytes == b",11,").unwrap();
    stored[price + 1] = b'9';
    refused("crc.zip", &stored, "checksum");
    let directory = stored.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for flags in [6, directory + 8] {
        stored[flags] |= 1;
    }
    refused("locked.zip", &stored, "encrypted");
    refused("none.zip", &zip(&[]), "holds no tapes");
    refused("book.xlsx", &zip(&[("[Content_Types].xml", "")]), "save the sheet as CSV");
    refused("empty.zip", &zip(&[("t.csv", "")]), "empty");
    refused("binary.zip", &zip(&[("t.csv", "\0\x01\x02")]), "not UTF-8");
}

#[test]
fn damage_is_found_even_if_the_run_ends_before_it() {
    let text = format!("{MONDAY}{}", "2024-03-05T15:00:00Z,A,12,3\n".repeat(20_000));
    let mut stored = zip_by(CompressionMethod::Stored, &[("t.csv", &text)]);
    let price = stored.windows(4).position(|bytes| bytes == b",11,").unwrap();
    stored[price + 1] = b'9';
    let visit = Visit::new().file("t.zip", stored).file("p.kst", "USING A PLAN a budget 1R DO buy 1");
    let outcome = visit.run("run p.kst t.zip --to 2024-03-04").says("checksum");
    assert_eq!(outcome.stdout, "");
}

#[cfg(unix)]
#[test]
fn thousands_of_files_need_few_handles() {
    let visit = Visit::new();
    for file in 0..3000 {
        let row = |second| format!("{second},S{},10\n", file % 100);
        let start = 1_700_000_000 + file / 100 * 86_400;
        // A hundred are under way at once, and on the first day each is longer than a batch.
        let rows: String = (start..start + if file < 100 { 1600 } else { 1 }).map(row).collect();
        visit.write(&format!("days/{file}.csv"), format!("time,symbol,price\n{rows}"));
    }
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", r#"ulimit -n 64 && "$0" tape convert days --to jsonl"#, env!("CARGO_BIN_EXE_kestrelc")]);
    let output = shell.current_dir(visit.path("")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout).lines().count(), 100 * 1600 + 2900);
}

#[test]
fn lean_bars_take_their_zone_and_scale_from_the_path() {
    let bar =
        |time: &str, symbol: &str| format!("time,symbol,open,high,low,close,volume\n{time},{symbol},10,12,9,11.5,7");
    let (scaled, unscaled) = ("34200000,100000,120000,90000,115000,7", "34200000,10,12,9,11.5,7");
    for (folder, ticker, rows, time) in [
        ("equity/usa/minute/abc", "abc", scaled, "14:30"),
        ("downloads", "abc", scaled, "14:30"),
        ("index/usa/minute/spx", "spx", unscaled, "15:30"),
        ("crypto/coinbase/minute/btcusd", "btcusd", unscaled, "09:30"),
        ("downloads", "btcusd", unscaled, "09:30"),
    ] {
        let (path, entry) = (format!("{folder}/20240304_trade.zip"), format!("20240304_{ticker}_minute_trade.csv"));
        lean(&path, &entry, rows, &bar(&format!("2024-03-04T{time}:00Z"), &ticker.to_uppercase()));
    }
    for path in ["equity/usa/daily/abc.zip", "abc.zip"] {
        lean(path, "abc.csv", "20240304 00:00,100000,120000,90000,115000,7", &bar("2024-03-04", "ABC"));
    }
}

#[test]
fn lean_ticks_make_a_book_without_the_suspicious_ones() {
    lean(
        "equity/usa/tick/abc/20240304_quote.zip",
        "20240304_abc_Quote_Tick.csv",
        "34200001,0,0,110000,2,Q,1,0\n34200002,10000,9,0,0,Q,1,1\n34200003,100000,3,0,0,Q,1,0\n",
        "time,symbol,bid,ask,bid_size,ask_size\n2024-03-04T14:30:00.001Z,ABC,,11,,2\n2024-03-04T14:30:00.003Z,ABC,10,11,3,2",
    );
    lean(
        "equity/usa/tick/abc/20240304_trade.zip",
        "20240304_abc_Trade_Tick.csv",
        "34200001,100000,5,Q,1,0\n34200002,990000,5,Q,1,1\n",
        "time,symbol,price,size\n2024-03-04T14:30:00.001Z,ABC,10,5",
    );
}

#[test]
fn a_lean_quote_bar_is_its_closing_quote_at_its_end() {
    lean(
        "option/usa/minute/abc/20240304_quote_american.zip",
        "20240304_abc_minute_quote_american_put_1025000_20240315.csv",
        "34200000,,,,,0,20000,30000,10000,25000,4",
        "time,symbol,bid,ask,bid_size,ask_size\n2024-03-04T14:31:00Z,ABC240315P00102500,,2.5,,4",
    );
    let rows = "20240304 00:00,1,2,1,1.1,0,1,2,1,1.2,0";
    let quote = |time: &str| format!("time,symbol,bid,ask\n{time},EURUSD,1.1,1.2");
    lean("forex/oanda/daily/eurusd.zip", "eurusd.csv", rows, &quote("2024-03-05T00:00:00Z"));
    lean("forex/fxcm/hour/eurusd.zip", "eurusd.csv", rows, &quote("2024-03-04T06:00:00Z"));
    refused("forex/other/hour/eurusd.zip", &zip(&[("eurusd.csv", rows)]), "--tz");
}

#[test]
fn a_folder_that_only_looks_like_leans_is_read_by_its_header() {
    lean("crypto/mine/daily/a.zip", "a.csv", MONDAY, MONDAY);
}
