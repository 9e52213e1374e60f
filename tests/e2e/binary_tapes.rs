//! Parquet and Databento's DBN, from a few made-up rows.

use std::sync::Arc;

use dbn::encode::{DbnEncoder, EncodeRecordRef};
use dbn::{BidAskPair, Mbp1Msg, Metadata, OhlcvMsg, RecordHeader, RecordRef, SType, Schema, SymbolMappingMsg, rtype};
use parquet::basic::Compression;
use parquet::data_type::{DataType, DoubleType, Int32Type, Int64Type, Int96, Int96Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::visit::Visit;

/// 2024-03-04T14:30:00Z.
const OPEN: i64 = 1_709_562_600;
const BILLION: i64 = 1_000_000_000;

/// One trade at 0.1, with its time in a column declared as `time`.
fn trade<T: DataType>(time: &str, value: T::T, codec: Compression) -> Vec<u8> {
    let schema = parse_message_type(&format!("message m {{ required {time}; required double price; }}")).unwrap();
    let properties = WriterProperties::builder().set_compression(codec).build();
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties)).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(&[value], None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<DoubleType>().write_batch(&[0.1], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn encoded(version: u8, schema: Schema, records: &[RecordRef]) -> Vec<u8> {
    let metadata = Metadata::builder().dataset("TEST").schema(Some(schema)).start(0).version(version);
    let metadata = metadata.stype_in(Some(SType::RawSymbol)).stype_out(SType::InstrumentId).symbols(vec!["X".into()]);
    let mut bytes = Vec::new();
    let mut encoder = DbnEncoder::new(&mut bytes, &metadata.build()).unwrap();
    records.iter().for_each(|record| encoder.encode_record_ref(*record).unwrap());
    bytes
}

fn minute_bar(version: u8) -> Vec<u8> {
    let hd = RecordHeader::new::<OhlcvMsg>(rtype::OHLCV_1M, 1, 7, (OPEN * BILLION) as u64);
    let bar = OhlcvMsg { hd, open: 2 * BILLION, high: 3 * BILLION, low: BILLION, close: BILLION + 1, volume: 5 };
    encoded(version, Schema::Ohlcv1M, &[(&bar).into()])
}

fn rows(content: Vec<u8>) -> String {
    let csv = Visit::new().file("X", content).run("tape convert X").exits(0).stdout;
    csv.split_once('\n').unwrap().1.into()
}

#[test]
fn parquet_is_read_in_each_codec_and_type_of_time() {
    let whole = |time, value| trade::<Int64Type>(time, value, Compression::SNAPPY);
    let mut int96 = Int96::new();
    let nanos = OPEN % 86_400 * BILLION;
    int96.set_data(nanos as u32, (nanos >> 32) as u32, (OPEN / 86_400 + 2_440_588) as u32);
    for file in [
        whole("int64 time (TIMESTAMP(MILLIS,true))", OPEN * 1000),
        whole("int64 time (TIMESTAMP(MICROS,false))", (OPEN - 5 * 3600) * 1_000_000),
        whole("int64 __index_level_0__ (TIMESTAMP(NANOS,true))", OPEN * BILLION),
        trade::<Int64Type>("int64 time", OPEN, Compression::GZIP(Default::default())),
        trade::<Int64Type>("int64 time", OPEN * 1000, Compression::ZSTD(Default::default())),
        trade::<Int96Type>("int96 time", int96, Compression::BROTLI(Default::default())),
    ] {
        assert_eq!(rows(file), "2024-03-04T14:30:00Z,X,0.1,0\n");
    }
    let dated = trade::<Int32Type>("int32 date (DATE)", (OPEN / 86_400) as i32, Compression::UNCOMPRESSED);
    assert_eq!(rows(dated), "2024-03-04T21:00:00Z,X,0.1,0\n");
}

#[test]
fn every_kind_of_event_comes_back_from_parquet() {
    let tape = r#"{"time":"2024-03-01","kind":"bar","symbol":"A","open":"2","high":"3","low":"1","close":"2","volume":"9","interval":"1d"}
{"time":"2024-03-04T14:30:00Z","kind":"bar","symbol":"B","open":"2","high":"3","low":"1","close":"2","volume":"0","interval":"5m"}
{"time":"2024-03-04T14:36:00.000000001Z","kind":"quote","symbol":"A","bid":null,"ask":"999999999.999999999","bid_size":"0","ask_size":"1"}
{"time":"2024-03-04T14:37:00Z","kind":"trade","symbol":"A","price":"0.000000001","size":"123456789012345.123456789"}
{"time":"2024-03-04T14:38:00Z","kind":"regime","name":"mood","value":"calm"}
{"time":"2024-03-04T14:39:00Z","kind":"clock"}
"#;
    let visit = Visit::new().file("t.jsonl", tape);
    visit.run("tape convert t.jsonl -o t.parquet").exits(0);
    assert_eq!(visit.run("tape convert t.parquet --to jsonl").exits(0).stdout, tape);
    let piped = std::fs::read(visit.path("t.parquet")).unwrap();
    assert!(piped.starts_with(b"PAR1"));
    assert_eq!(visit.run_with(&["tape", "convert", "-", "--to", "jsonl"], piped).exits(0).stdout, tape);
}

#[test]
fn a_tape_of_several_row_groups_comes_back_from_parquet() {
    let rows: String = (0..70_000).map(|row| format!("{},{}.5\n", OPEN + row, row % 97)).collect();
    let visit = Visit::new().file("t.csv", format!("time,price\n{rows}"));
    visit.run("tape convert t.csv --to parquet -o t.parquet").exits(0);
    assert!(visit.run("tape convert t.parquet").exits(0).stdout == visit.run("tape convert t.csv").stdout);
}

#[test]
fn damage_in_a_large_row_group_is_refused_whichever_thread_meets_it() {
    let visit = Visit::new();
    visit.run("tape synth --seed 1 --crypto --sessions 20 -o t.parquet").exits(0);
    let whole = std::fs::read(visit.path("t.parquet")).unwrap();
    for start in [0, 1, 2].map(|quarter| 4 + whole.len() * quarter / 4) {
        let mut bytes = whole.clone();
        bytes[start..whole.len() * 9 / 10].fill(0xff);
        visit.write("t.parquet", bytes);
        let outcome =
            visit.run("tape info t.parquet").exits(3).says("t.parquet: the Parquet file is cut short or damaged");
        assert!(!outcome.stderr.contains("panicked"), "{}", outcome.stderr);
    }
}

#[test]
fn dbn_bars_are_stamped_at_their_start_in_each_version() {
    for version in 1..=3 {
        assert_eq!(rows(minute_bar(version)), "2024-03-04T14:30:00Z,X,2,3,1,1.000000001,5,1m\n");
    }
}

#[test]
fn a_dbn_book_gives_quotes_and_trades_when_they_were_received() {
    let (raw, ts_recv) = (SType::RawSymbol, (OPEN * BILLION) as u64);
    let mapping = SymbolMappingMsg::new(7, 0, raw, "SPY.OPT", raw, "SPY   240304C00510000", 0, u64::MAX).unwrap();
    let hd = RecordHeader::new::<Mbp1Msg>(rtype::MBP_1, 1, 7, ts_recv - 5000);
    let levels = [BidAskPair { ask_px: 2 * BILLION, ask_sz: 4, ..Default::default() }];
    let add = Mbp1Msg { hd, ts_recv, price: 2 * BILLION, size: 3, action: b'A' as _, levels, ..Default::default() };
    let sale = Mbp1Msg { action: b'T' as _, ..add.clone() };
    let file = encoded(3, Schema::Mbp1, &[(&mapping).into(), (&add).into(), (&sale).into()]);
    let quote = r#"{"time":"2024-03-04T14:30:00Z","kind":"quote","symbol":"SPY240304C00510000","bid":null,"ask":"2","bid_size":"0","ask_size":"4"}"#;
    let trade =
        r#"{"time":"2024-03-04T14:30:00Z","kind":"trade","symbol":"SPY240304C00510000","price":"2","size":"3"}"#;
    let read = Visit::new().file("t.dbn", file).run("tape convert t.dbn --to jsonl").exits(0).stdout;
    assert_eq!(read.lines().collect::<Vec<_>>(), [quote, quote, trade]);
}

#[test]
fn other_dbn_schemas_are_refused_by_name() {
    Visit::new().file("t.dbn", encoded(3, Schema::Mbo, &[])).run("tape convert t.dbn").says("t.dbn").says("`mbo`");
}

#[test]
fn damage_is_refused_without_a_panic_or_a_partial_result() {
    for whole in [trade::<Int64Type>("int64 time", OPEN, Compression::SNAPPY), minute_bar(3)] {
        for kept in [6, 40, whole.len() - 9, whole.len() - 1] {
            let outcome =
                Visit::new().file("cut", &whole[..kept]).run("tape convert cut").says("cut: ").says("cut short");
            assert_eq!((outcome.status != 0, outcome.stdout.as_str()), (true, ""));
        }
        for at in (4..whole.len()).step_by(5) {
            let mut bytes = whole.clone();
            bytes[at] ^= 0x55;
            let outcome = Visit::new().file("bent", bytes).run("tape convert bent");
            let refused = outcome.stderr.contains("bent") && outcome.stdout.is_empty();
            assert!(
                !outcome.stderr.contains("panicked") && (outcome.status == 0 || refused),
                "{at}: {}",
                outcome.stderr
            );
        }
    }
}
