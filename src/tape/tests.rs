//! Properties of the whole layer, on generated files.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::stream::Place;
use super::*;
use crate::market::{
    Bar, Calendar, Duration, Event, EventKind, Interval, Needs, Price, Quantity, Quote, Symbol, SymbolId, Timestamp,
    Trade, Zone,
};

/// An event with its names in place of their ids.
type Named = (Timestamp, Symbol, Result<EventKind, Symbol>);
/// The kind and count of each receipt.
type Counts = Vec<(String, u64)>;

fn named(batch: &Batch) -> Vec<Named> {
    let name = |id: SymbolId| batch.new_symbols[id.index()].clone();
    let kind = |kind| if let EventKind::Regime(tag) = kind { Err(name(tag)) } else { Ok(kind) };
    batch.events.iter().map(|event| (event.time, name(event.symbol), kind(event.kind))).collect()
}

fn read(files: &[impl AsRef<[u8]>], options: &TapeOptions) -> Result<(Vec<Named>, Counts), String> {
    let folder = tempfile::tempdir().unwrap();
    for (index, content) in files.iter().enumerate() {
        fs::write(folder.path().join(format!("{index}.csv")), content).unwrap();
    }
    let path = folder.path().display().to_string();
    let mut tape = Tape::open(std::slice::from_ref(&path), options).unwrap();
    let (mut whole, mut batch) = (Batch::default(), Batch::default());
    while tape.next_batch(&mut batch).map_err(|error| error.to_string().replace(&path, ""))? {
        whole.new_symbols.append(&mut batch.new_symbols);
        whole.events.append(&mut batch.events);
    }
    let (done, total) = tape.progress();
    assert!(done == total || files[0].as_ref().starts_with(parquet::MAGIC));
    Ok((named(&whole), tape.receipts().into_iter().map(|receipt| (receipt.kind, receipt.count)).collect()))
}

fn written(batch: &Batch, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    Writer::new(&mut bytes, format, Calendar::Crypto).write(batch).unwrap();
    bytes
}

fn crypto() -> TapeOptions {
    TapeOptions { needs: Calendar::Crypto.into(), ..TapeOptions::default() }
}

#[test]
fn a_quotation_mark_left_open_above_the_rows_is_a_title_or_a_refusal() {
    let rows = "time,symbol,price\n2024-03-04T15:00:00Z,A,7\n";
    let clean = read(&[rows], &crypto()).unwrap();
    assert_eq!(read(&[format!("\"Prices, daily\nand adjusted\"\n{rows}")], &crypto()), Ok(clean));
    for start in ["\"", ",price\n\""] {
        let refusal = read(&[format!("{start}{rows}")], &crypto()).unwrap_err();
        assert!(refusal.starts_with("/0.csv, line "), "{refusal}");
    }
}

#[test]
fn a_refusal_holds_no_control_character_of_the_file() {
    let bar = r#"{"time":"2024-03-04","symbol":"A","open":1,"high":1,"low":1,"close":1,"interval":"\u001b[2J"}"#;
    let refusal = read(&[bar], &crypto()).unwrap_err();
    assert!(refusal.contains(r"`\u{1b}[2J` is not a duration"), "{refusal:?}");
}

fn stamp_text() -> impl Strategy<Value = String> {
    prop_oneof![
        8 => "20[0-9]{2}-(0[1-9]|1[0-2])-([01][1-9]|3[01])([T ]([01][0-9]|2[0-4]):[0-5][0-9]:[0-5][0-9](\\.[0-9]{1,10})?(Z|[+-]0[0-9]:[03]0)?)?",
        2 => "1[0-9]{9}([0-9]{3}){0,3}",
        1 => "[0-9]{1,21}",
        1 => "2024-03-0[0-9TZ:.+ -]{0,12}",
    ]
}

fn amount_text() -> impl Strategy<Value = String> {
    prop_oneof![12 => "[0-9]{1,4}(\\.[0-9]{0,4})?", 6 => "[0-9]{1,6}(\\.[0-9]{0,21})?", 1 => "[0-9]{8,21}", 1 => "999999999\\.9{8,11}", 1 => "[0-9.e-]{0,4}"]
}

/// Events of one kind or, from 3 on, of all: in order, and with no two bars of a symbol overlapping.
fn batch(kinds: u8) -> impl Strategy<Value = Batch> {
    let price = (1..Price::LIMIT as i64).prop_map(Price);
    let size = (0..Quantity::LIMIT).prop_map(Quantity);
    let row = (0..5u8, 1..4i64, 0..2u32, [price.clone(), price.clone(), price], [size.clone(), size]);
    prop::collection::vec(row, 1..40).prop_map(move |rows| {
        let mut time = Timestamp(1_709_562_600_000_000_007);
        let event = |(kind, minutes, symbol, [a, b, c], [size, other]): (u8, i64, u32, [Price; 3], [Quantity; 2])| {
            time = time + Duration::minutes(minutes);
            let (start, high, low) = (time - Duration::minutes(1), a.max(b).max(c), a.min(b).min(c));
            let interval = Interval::Millis(60_000);
            let bid = if minutes == 1 { Price::ZERO } else { a };
            let (symbol, kind) = match if kinds < 3 { kinds } else { kind } {
                0 => {
                    (symbol, EventKind::Bar(Bar { start, open: c, high, low, close: a, volume: size.into(), interval }))
                }
                1 => (symbol, EventKind::Quote(Quote { bid, ask: b, bid_size: size, ask_size: other })),
                2 => (symbol, EventKind::Trade(Trade { price: a, size })),
                3 => (0, EventKind::Regime(SymbolId(symbol))),
                _ => (2, EventKind::Clock),
            };
            Event { time, symbol: SymbolId(symbol), kind }
        };
        let new_symbols = ["BRK.B", "A,\"B\\", ""].map(Symbol::new).into();
        Batch { new_symbols, events: rows.into_iter().map(event).collect(), ..Batch::default() }
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    /// Quotation marks keep a row off the fast path.
    #[test]
    fn the_fast_path_agrees_with_the_general_one(
        header in prop::sample::select(&[
            "time,symbol,open,high,low,close,volume",
            "time,symbol,bid,ask,bid_size,ask_size,note",
            "time,symbol,size,price,a,b,c",
            "time,symbol,bid,ask,bid_size,ask_size",
            "time,symbol,price,size",
        ][..]),
        rows in prop::collection::vec((stamp_text(), "[a-bA-B ]{0,2}", prop::array::uniform5(amount_text())), 1..3),
        ending in "\n|\r\n",
    ) {
        let file = |quote: &str| rows.iter().fold(format!("{header}{ending}"), |file, (time, symbol, amounts)| {
            format!("{file}{quote}{time}{quote},{symbol},{}{ending}", amounts[..header.matches(',').count() - 1].join(","))
        });
        let options = TapeOptions { bar: Some(Duration::minutes(1)), sort: true, ..crypto() };
        prop_assert_eq!(read(&[file("")], &options), read(&[file("\"")], &options));
    }

    /// A second symbol breaks up every run of bars, and quotation marks keep the rows from `usual_bar`.
    #[test]
    fn runs_of_bars_are_checked_as_each_bar_is(
        steps in prop::collection::vec(prop_oneof![60 => Just(60i64), 1 => Just(0), 1 => Just(20), 2 => 3000..4000i64, 1 => Just(70_000)], 1..300),
        wide in 0..600usize,
        is_crypto: bool,
        is_stamped_at_end: bool,
    ) {
        let file = |symbols: &[&str], quote: &str| {
            let (mut time, mut file) = (1_709_562_600, "time,symbol,open,high,low,close\n".to_owned());
            for (index, step) in steps.iter().enumerate() {
                time += step;
                let close = if index == wide { "9.01" } else { "8" };
                file.extend(symbols.iter().map(|symbol| format!("{quote}{time}{quote},{symbol},7,9,6,{close}\n")));
            }
            file
        };
        let options = TapeOptions {
            bar: Some(Duration::minutes(1)),
            bar_stamp: Some(if is_stamped_at_end { BarStamp::Close } else { BarStamp::Open }),
            ..if is_crypto { crypto() } else { TapeOptions::default() }
        };
        let of_one = |(mut events, counts): (Vec<Named>, Counts)| {
            events.retain(|event| event.1.as_str() == "A");
            (events, Vec::from_iter(counts.into_iter().map(|(kind, count)| (kind, count / 2))))
        };
        prop_assert_eq!(read(&[file(&["A"], "")], &options).ok(), read(&[file(&["A", "B"], "\"")], &options).map(of_one).ok());
    }

    #[test]
    fn daily_bars_count_their_missing_days_and_get_their_dividends(days in prop::collection::vec(any::<[(bool, bool); 2]>(), 1..20)) {
        let dates = Calendar::default().days_after("2024-03-01".parse().unwrap());
        let mut prices = "date,symbol,open,high,low,close\n2024-03-01,A,9,9,9,9\n2024-03-01,B,9,9,9,9\n".to_owned();
        let (mut dividends, mut is_due, mut missed, mut paid) = ("date,symbol,dividend\n2024-03-01,A,0\n".to_owned(), [false; 2], 0, 0);
        for (date, day) in dates.zip(days) {
            prices += &format!("{date},C,9,9,9,9\n");
            for ((symbol, (is_priced, pays)), is_due) in ["A", "B"].into_iter().zip(day).zip(&mut is_due) {
                prices.extend(is_priced.then(|| format!("{date},{symbol},9,9,9,9\n")));
                dividends.extend(pays.then(|| format!("{date},{symbol},0.01\n")));
                *is_due |= pays;
                paid += usize::from(is_priced && mem::take(is_due));
                missed += u64::from(!is_priced);
            }
        }
        let (events, counts) = read(&[prices, dividends], &TapeOptions::default()).unwrap();
        prop_assert_eq!((actions(&events).len(), counts), (paid, vec![("missing_days".into(), missed + 1)]));
    }

    #[test]
    fn what_is_written_reads_back_the_same((kinds, batch) in (0..5u8).prop_flat_map(|kinds| (Just(kinds), batch(kinds)))) {
        for format in [Format::JsonLines, Format::Csv].into_iter().take(if kinds < 3 { 2 } else { 1 }) {
            prop_assert_eq!(read(&[written(&batch, format)], &crypto()), Ok((named(&batch), vec![])));
        }
        let mut bytes = Vec::new();
        let mut parquet = ParquetWriter::new(&mut bytes, None, Calendar::Crypto, &Announced::default()).unwrap();
        parquet.write(&batch).and_then(|()| parquet.finish()).unwrap();
        prop_assert_eq!(read(&[bytes], &crypto()), Ok((named(&batch), vec![])));
    }

    #[test]
    fn merging_is_a_stable_sort_of_the_files(batches in prop::collection::vec(batch(1), 2..5)) {
        let files: Vec<_> = batches.iter().map(|batch| written(batch, Format::Csv)).collect();
        let mut expected: Vec<_> = batches.iter().flat_map(named).collect();
        expected.sort_by_key(|event| event.0);
        prop_assert_eq!(read(&files, &crypto()), Ok((expected, vec![])));
    }

    #[test]
    fn sorting_on_disk_is_a_stable_sort(batch in batch(3), newest_first: bool) {
        let place = |line| Place { file: 7, line };
        let events = batch.events.iter().cycle().take(4000);
        let mut expected: Vec<_> = events.zip(0..).map(|(event, line)| (*event, place(line))).collect();
        let mut stream = sort::sorted(&mut expected.clone().into_iter(), newest_first, 1000).unwrap();
        let (mut rows, mut found) = (Rows::default(), Vec::new());
        while stream.refill(&mut rows).unwrap() {
            found.extend(rows.iter().map(|(event, place)| (*event, place)));
        }
        if newest_first {
            expected.reverse();
        }
        expected.sort_by_key(|(event, _)| event.time);
        prop_assert!(found == expected);
    }

    #[test]
    fn damaged_files_never_panic(batch in batch(0), jsonl: bool, edits: [(prop::sample::Index, u8); 3]) {
        let mut bytes = written(&batch, if jsonl { Format::JsonLines } else { Format::Csv });
        edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        // A panic would end the reading thread without a word about the file.
        prop_assert!(read(&[bytes], &crypto()).err().is_none_or(|refusal| refusal.contains("0.csv")));
    }
}

fn trades(symbol: &str, seconds: std::ops::Range<i64>) -> String {
    seconds.map(|second| format!("{},{symbol},1\n", 1_709_562_600 + second)).collect()
}

#[test]
fn many_files_with_holes_merge_as_each_reads_alone() {
    let file = |index: i64| {
        let minutes = (index % 3..200).filter(|minute| (minute + 1) % (index + 7) != 0);
        // The decimal mark first shows beyond what a small buffer holds.
        let row = |minute| {
            let (price, note) = (if minute < 150 { "7" } else { "7,5" }, "x".repeat(200));
            format!("{}\tS{index}\t{price}\t9\t1\t{price}\t{note}\n", 1_709_562_600 + minute * 60)
        };
        format!("time\tsymbol\topen\thigh\tlow\tclose\tnote\n{}", String::from_iter(minutes.map(row)))
    };
    let mut indices: Vec<_> = (0..60).collect();
    let files: Vec<_> = indices.iter().copied().map(file).collect();
    indices.sort_by_key(i64::to_string);
    let mut expected: Vec<_> = indices.iter().flat_map(|index| read(&[file(*index)], &crypto()).unwrap().0).collect();
    expected.sort_by_key(|event| event.0);
    assert!(read(&files, &crypto()).unwrap().0 == expected);
}

#[test]
fn many_files_give_their_actions_and_the_first_of_their_faults() {
    let file = |index| format!("date,symbol,close,dividend\n2024-03-04,S{index},9,\n2024-03-05,S{index},9,1\n");
    let mut files: Vec<_> = (0..40).map(file).collect();
    assert_eq!(actions(&read(&files, &TapeOptions::default()).unwrap().0).len(), 40);
    files[20..].iter_mut().for_each(|file| file.push_str("2024-03-06,A,x,\n"));
    assert!(read(&files, &TapeOptions::default()).unwrap_err().starts_with("/20.csv, line 4"));
}

#[test]
fn stocks_are_found_by_a_survey_or_by_reading_on() {
    let folder = tempfile::tempdir().unwrap();
    let both = String::from_iter((0..3000).map(|second| trades(["B", "C"][second as usize % 2], second..second + 1)));
    for (name, rows) in [
        ("one", trades("A", 0..3000)),
        ("mixed", both + &trades("D", 3000..3001) + &trades("E", 90_000..90_001)),
        ("grouped", trades("F", 0..3000) + &trades("G", 0..1)),
        ("late", trades("H", 90_000..90_001)),
        ("option", trades("A240315C00009000", 0..1)),
    ] {
        fs::write(folder.path().join(format!("{name}.csv")), format!("time,symbol,price\n{rows}")).unwrap();
    }
    for (last_day, want) in [(None, "ABCDEFGH"), ("2024-03-04".parse().ok(), "ABCDFG")] {
        let found = stocks(&[folder.path().display().to_string()], &TapeOptions { last_day, ..crypto() }).unwrap();
        assert_eq!(String::from_iter(found.iter().map(Symbol::as_str)), want);
    }
}

#[test]
fn groups_are_found_however_long_the_first_is() {
    // One name is a part of the other, and the second group is a single row.
    let file = format!("time,symbol,price\n{}{}", trades("A", 1..20_000), trades("AA", 0..1));
    let (events, _) = read(&[file], &crypto()).unwrap();
    assert_eq!((events.len(), events[0].1.as_str()), (20_000, "AA"));
    assert!(events.is_sorted_by_key(|event| event.0));
}

#[test]
fn a_late_step_back_is_refused_unless_sorting() {
    let file = [format!("time,symbol,price\n{}{}", trades("A", 1..20_000), trades("A", 0..1))];
    assert!(read(&file, &crypto()).unwrap_err().contains("line 20001: time steps back by 19999s"));
    let (events, _) = read(&file, &TapeOptions { sort: true, ..crypto() }).unwrap();
    assert!(events.len() == 20_000 && events.is_sorted_by_key(|event| event.0));
}

#[test]
fn a_date_far_down_settles_the_order_of_those_above() {
    let file = format!("time,price\n{}13/04/2024 10:00,1\n", "03/04/2024 10:00,1\n".repeat(5000));
    let (events, receipts) = read(&[file], &crypto()).unwrap();
    assert_eq!(events[0].0.to_string(), "2024-04-03T10:00:00Z");
    assert_eq!(receipts[0], ("zone_assumed".into(), 5001));
}

#[test]
fn dropped_rows_are_counted_once_and_still_show_the_length() {
    let rows =
        ["00Z,1,1,1,1", "01Z,NaN,,null,", "02Z,2,2,2,2", "02Z,2,2,2,2"].map(|row| format!("2024-03-04T10:{row}\n"));
    let (events, receipts) = read(&[format!("time,open,high,low,close\n{}", rows.concat())], &crypto()).unwrap();
    let ends: Vec<_> = events.iter().map(|event| event.0.to_string()).collect();
    assert_eq!(ends, ["2024-03-04T10:01:00Z", "2024-03-04T10:03:00Z"]);
    assert_eq!(receipts, [("empty_rows".into(), 1), ("duplicate_dropped".into(), 1)]);
}

#[test]
fn files_that_overlap_give_each_bar_once() {
    let bars = |minutes: std::ops::Range<i64>| {
        let rows = minutes.map(|minute| format!("{},A,1,1,1,1,{minute}\n", 1_709_562_600 + minute * 60));
        format!("time,symbol,open,high,low,close,volume\n{}", rows.collect::<String>())
    };
    let (events, receipts) = read(&[bars(0..4000), bars(1..5000)], &crypto()).unwrap();
    assert!(events == read(&[bars(0..5000)], &crypto()).unwrap().0);
    assert_eq!(receipts, [("duplicate_dropped".into(), 3999)]);
}

#[test]
fn daily_bars_span_the_session_however_they_are_stamped() {
    for time in ["", " 00:00:00", "T00:00:00Z", "T00:00:00-04:00", "T04:00:00Z", "T13:30:00Z", "T00:00:00+09:00"] {
        let file = format!("time,open,high,low,close\n2024-07-03{time},1,1,1,1\n2024-07-05{time},1,1,1,1\n");
        let (events, receipts) = read(&[file], &TapeOptions::default()).unwrap();
        let (end, _, Ok(EventKind::Bar(bar))) = events[0] else { panic!("{time}: no bar") };
        assert_eq!(format!("{} {end}", bar.start), "2024-07-03T13:30:00Z 2024-07-03T17:00:00Z", "{time}");
        assert!(bar.is_daily() && receipts.is_empty(), "{time}");
    }
}

#[test]
fn every_spelling_of_a_time_gives_the_same_instant() {
    for time in [
        "2024-03-14T18:30:00Z",
        "2024-03-14 14:30",
        "2024-03-14 14:30:00.000 -0400",
        "2024.03.14 18:30:00 UTC",
        "2024-03-14 14:30:00 America/New_York",
        "3/14/24 2:30 PM",
        "14.03.2024 14:30:00",
        "14-Mar-2024 14:30 EDT",
        "Thu, March 14, 2024 2:30:00 pm",
        "20240314 143000",
        "1710441000",
        "1710441000.0",
        "1710441000000",
        "1710441000000000",
        "1710441000000000000",
        "\"1710441000000000000\"",
    ] {
        let (events, _) = read(&[format!("time;price\n{time};1\n")], &TapeOptions::default()).unwrap();
        assert_eq!(events[0].0.to_string(), "2024-03-14T18:30:00Z", "{time}");
    }
}

#[test]
fn every_date_has_its_midnight() {
    for date in jiff::civil::date(1899, 12, 1).series(jiff::Span::new().days(1)).take(201 * 366) {
        let midnight = Some(Zone::UTC.instant(date, TimeOfDay::MIDNIGHT)).filter(|time| time.is_in_range());
        assert_eq!(
            stamp::midnight(date.year().into(), date.month().into(), date.day().into()).map(Timestamp),
            midnight
        );
    }
}

#[test]
fn the_hour_that_comes_twice_is_read_in_order() {
    let rows = ["00:50", "01:10", "01:50", "01:00", "01:20", "02:00"].map(|time| format!("2024-11-03 {time},1\n"));
    let options = TapeOptions { tz: "ET".parse().ok(), ..crypto() };
    let (events, _) = read(&[format!("time,price\n{}", rows.concat())], &options).unwrap();
    let times: Vec<_> = events.iter().map(|event| event.0.to_string()[11..16].to_owned()).collect();
    assert_eq!(times, ["04:50", "05:10", "05:50", "06:00", "06:20", "07:00"]);
}

#[test]
fn the_documents_symbols_name_a_file_or_must_be_in_it() {
    let wanting = |names: &[&str]| TapeOptions {
        needs: Needs { symbols: names.iter().map(|n| Symbol::new(n)).collect(), ..crypto().needs },
        ..crypto()
    };
    let nameless = ["time,price\n2024-03-04,1\n"];
    assert_eq!(read(&nameless, &wanting(&["spy"])).unwrap().0[0].1.as_str(), "SPY");
    assert!(read(&nameless, &wanting(&["SPY", "QQQ"])).unwrap_err().contains("say which it holds, as in SPY=/0.csv"));
    let contract = ["time,symbol,bid,ask\n2024-03-04,spy240304c00510000,1,2\n"];
    let refusal = read(&contract, &wanting(&["SPY"])).unwrap_err();
    assert!(refusal.contains("no prices for SPY, only for SPY240304C00510000"), "{refusal}");
}

fn actions(events: &[Named]) -> Vec<(usize, String)> {
    let action = |(index, (time, symbol, kind)): (usize, &Named)| match kind {
        Ok(EventKind::Action(action)) => Some((index, format!("{time} {symbol} {}", action.figure()))),
        _ => None,
    };
    events.iter().enumerate().filter_map(action).collect()
}

#[test]
fn a_tape_of_later_days_goes_on_from_the_earlier_closes() {
    let (symbol, date) = (Symbol::new("A"), "2024-03-04".parse().unwrap());
    let options = |has_fractions| TapeOptions {
        needs: Needs { symbols: vec![symbol.clone()], ..Needs::default() },
        earlier: vec![LastClose { symbol: symbol.clone(), date, price: Price::whole(100), has_fractions }],
        ..TapeOptions::default()
    };
    let halved = ["date,symbol,close\n2024-03-05,A,50\n"];
    assert!(read(&halved, &options(false)).unwrap_err().contains("`2024-03-05,A,2,`"));
    assert!(read(&halved, &options(true)).is_ok());
    assert!(read(&["date,symbol,close\n2024-03-04,A,50\n2024-03-05,A,50\n"], &options(false)).is_ok());
    let files = ["date,symbol,close\n2024-03-06,A,99\n", "date,symbol,dividend\n2024-03-04,A,3\n2024-03-05,A,1\n"];
    assert_eq!(actions(&read(&files, &options(false)).unwrap().0), [(0, "2024-03-06T14:30:00Z A 1".into())]);
}

#[test]
fn a_session_is_held_back_for_a_late_price_but_only_so_long() {
    let side = "date,symbol,dividend\n2024-03-05,A,1\n";
    for (others, last, is_delivered) in [(5000, "A", true), (5000, "B", false), (200_000, "B", true)] {
        let rows = "2024-03-05T15:00:00Z,B,9\n".repeat(others);
        let prices = format!("time,symbol,price\n2024-03-04T15:00:00Z,A,9\n{rows}2024-03-05T16:00:00Z,{last},9\n");
        let events = read(&[&*prices, side], &TapeOptions::default()).unwrap().0;
        assert_eq!(actions(&events), Vec::from_iter(is_delivered.then(|| (1, "2024-03-05T14:30:00Z A 1".into()))));
        assert_eq!(events.len(), others + 2 + usize::from(is_delivered));
    }
}

#[test]
fn options_and_actions_follow_a_chain_of_names() {
    let changes = "time,kind,symbol,to\n2024-03-05,symbol_change,A,B\n2024-03-06,symbol_change,B,C\n";
    let prices = "date,symbol,close,dividend\n2024-03-04,A,9,\n2024-03-04,B,1,\n2024-03-05,B,9,\n\
                  2024-03-06,C,8,1\n2024-03-06,C240315C00009000,1,\n";
    for (needed, want) in [("A", "A B A A A A240315C00009000"), ("C", "C B C C C C240315C00009000")] {
        let needs = Needs { symbols: needed.split(' ').map(Symbol::new).collect(), ..Needs::default() };
        let events = read(&[changes, prices], &TapeOptions { needs, ..TapeOptions::default() }).unwrap().0;
        assert_eq!(Vec::from_iter(events.iter().map(|event| event.1.as_str())).join(" "), want);
    }
}
