//! The fast path against the general one.

use parquet::basic::Encoding;
use parquet::data_type::{ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterVersion};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::meaning::Meaning;
use super::*;
use crate::market::{Calendar, Duration, Number};
use crate::tape::TapeOptions;
use crate::tape::survey::Reading;

const LAYOUTS: [&str; 7] = [
    "time open high low close volume",
    "time symbol open high low close adj_close volume dividends stock_splits",
    "time symbol close dividend",
    "time symbol bid ask bid_size ask_size",
    "time price size",
    "time symbol bid ask price size",
    "time kind symbol open high low close volume interval bid ask price size",
];
/// How a column is declared, and how many of its units make a second or a dollar.
const TIMES: [(&str, f64); 5] = [
    ("int64 _ (TIMESTAMP(NANOS,true))", 1e9),
    ("int64 _ (TIMESTAMP(MILLIS,false))", 1e3),
    ("int32 _ (DATE)", 1.0 / 86_400.0),
    ("int64 _", 1e3),
    ("binary _ (STRING)", 1.0),
];
const AMOUNTS: [(&str, f64); 7] = [
    ("double _", 1.0),
    ("float _", 1.0),
    ("int32 _", 1.0),
    ("int64 _ (DECIMAL(18,4))", 1e4),
    ("fixed_len_byte_array(16) _ (DECIMAL(38,9))", 1e9),
    ("fixed_len_byte_array(16) _ (DECIMAL(38,18))", 1e18),
    ("binary _ (STRING)", 1.0),
];

type Row = [Option<f64>; 13];

/// Near a price of 100, or now and then anything at all.
fn row() -> impl Strategy<Value = Row> {
    let odd = select(&[0.0, -0.0, -1.0, -2.5, 1e-12, 4.4e-7, 1e9, 1e10, 1e19, f64::NAN, f64::INFINITY][..]);
    prop::array::uniform(prop_oneof![
        40 => (10_000..10_050).prop_map(|cents| Some(f64::from(cents) / 100.0)),
        20 => (100.0..100.5).prop_map(Some),
        2 => Just(None),
        1 => odd.prop_map(Some),
    ])
}

fn put<T: DataType>(column: &mut SerializedColumnWriter, cells: &[Option<f64>], store: impl Fn(f64) -> T::T) {
    let levels: Vec<i16> = cells.iter().map(|cell| cell.is_some().into()).collect();
    let values: Vec<_> = cells.iter().flatten().copied().map(store).collect();
    column.typed::<T>().write_batch(&values, Some(&levels), None).unwrap();
}

/// What a writer may add to a file, and a reader take a shortcut by.
#[derive(Clone, Copy)]
struct Hints {
    dictionaries: bool,
    statistics: bool,
}

fn file(layout: &str, time: (&str, f64), amount: (&str, f64), rows: &[Row], hints: Hints) -> Vec<u8> {
    let words = |name| match name {
        "symbol" => &["A", "A", "b ", ""][..],
        "kind" => &["bar", "bar", "quote", "trade", "Trade", "clock"],
        "interval" => &["1m", "1m", "30s of 1m", ""],
        _ => &[],
    };
    let form = |name| {
        if name == "time" {
            time
        } else if words(name).is_empty() {
            amount
        } else {
            AMOUNTS[6]
        }
    };
    let declare = |name| format!("optional {};", form(name).0.replace(" _", &format!(" {name}")));
    let schema = parse_message_type(&format!("message m {{ {} }}", String::from_iter(layout.split(' ').map(declare))));
    let statistics = if hints.statistics { EnabledStatistics::Chunk } else { EnabledStatistics::None };
    let properties = WriterProperties::builder()
        .set_dictionary_enabled(hints.dictionaries)
        .set_statistics_enabled(statistics)
        .build();
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema.unwrap()), Arc::new(properties)).unwrap();
    for (group, rows) in rows.chunks(8).enumerate() {
        let mut out = file.next_row_group().unwrap();
        for (place, name) in layout.split(' ').enumerate() {
            let cell = |(index, row): (usize, &Row)| match (name, row[place]?) {
                ("time", 100.0..101.0) => Some(1_709_562_600.0 + 86_400.0 * (8 * group + index) as f64),
                ("dividend" | "dividends" | "stock_splits", 100.05..101.0) => Some(0.0),
                ("high", value) => Some(value + 0.4),
                ("low", value) => Some(value - 0.4),
                (_, value) => Some(value),
            };
            let cells: Vec<_> = rows.iter().enumerate().map(cell).collect();
            let (mut column, (declared, unit)) = (out.next_column().unwrap().unwrap(), form(name));
            let text = |value: f64| match words(name) {
                [] => value.to_string().as_str().into(),
                words => words[(value * 100.0) as usize % words.len()].into(),
            };
            match declared.split(' ').next().unwrap() {
                "double" => put::<DoubleType>(&mut column, &cells, |value| value),
                "float" => put::<FloatType>(&mut column, &cells, |value| value as f32),
                "int32" => put::<Int32Type>(&mut column, &cells, |value| (value * unit) as i32),
                "int64" => put::<Int64Type>(&mut column, &cells, |value| (value * unit) as i64),
                "binary" => put::<ByteArrayType>(&mut column, &cells, text),
                _ => put::<FixedLenByteArrayType>(&mut column, &cells, |value| {
                    ((value * unit) as i128).to_be_bytes().to_vec().into()
                }),
            }
            column.close().unwrap();
        }
        out.close().unwrap();
    }
    file.into_inner().unwrap()
}

/// All that a pass over a file leaves behind.
fn outcome(source: &Source, pass: Pass, skip_bad_rows: bool, is_fast: bool) -> String {
    let ledger = Ledger::new(TapeOptions { skip_bad_rows, needs: Calendar::Crypto.into(), ..TapeOptions::default() });
    let mut parquet = Parquet::open(source, pass, &ledger).unwrap();
    assert!(parquet.fast.is_some());
    parquet.fast.take_if(|_| !is_fast);
    let reading = Reading { bar: Some(Duration::minutes(1)), ..Reading::default() };
    let mut builder = Builder::new(source, pass, reading, ledger.clone());
    builder.start_batch(Default::default());
    let stop = std::iter::repeat_with(|| parquet.decode(&mut builder)).find(|more| !matches!(more, Ok(true)));
    let end = builder.end_batch(true).map(|rows| Vec::from_iter(rows.iter().map(|(event, place)| (*event, place))));
    let actions = ledger.book.borrow().announced(true);
    format!("{stop:?} {end:?} {:?} {:?} {actions:?}", ledger.symbols_from(0), ledger.receipts())
}

#[test]
fn a_dictionary_or_a_plain_column_gives_back_what_was_written_across_pages() {
    const PLAIN: usize = 19_999;
    let shapes = [(1, 1), (3, 0), (3, 2), (700, 900), (20_000, 0), (20_000, 7), (PLAIN, 0)];
    let versions = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0];
    for ((distinct, null_step), version) in
        shapes.into_iter().flat_map(|shape| versions.map(|version| (shape, version)))
    {
        // Rows repeat for a while and then vary, so that there are runs of both kinds.
        let value = |row: usize| (if row % 500 < 50 { 0 } else { row * 7 % distinct }) as f64;
        let cells = Vec::from_iter((1..25_000).map(|row| Some(value(row)).filter(|_| !row.is_multiple_of(null_step))));
        let schema = Arc::new(parse_message_type("message m { optional int64 a; }").unwrap());
        let properties = WriterProperties::builder().set_writer_version(version).set_data_page_row_count_limit(2000);
        let properties = properties.set_dictionary_enabled(distinct != PLAIN).set_encoding(Encoding::PLAIN);
        let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties.build())).unwrap();
        let mut group = file.next_row_group().unwrap();
        let mut out = group.next_column().unwrap().unwrap();
        put::<Int64Type>(&mut out, &cells, |value| value as i64);
        out.close().and_then(|()| group.close()).unwrap();
        let file = SerializedFileReader::new(Bytes::from(file.into_inner().unwrap())).unwrap();
        let group = file.get_row_group(0).unwrap();
        let is_coded = dictionary::Dictionary::of(&*group, 0, Meaning::AsStored).unwrap().is_some();
        assert_eq!(plain::Plain::of(&*group, 0).unwrap().is_some(), distinct == PLAIN);
        assert!(null_step == 1 || is_coded == (distinct != PLAIN));
        let mut column = Column::new(0, Meaning::AsStored, 1);
        column.start(&*group).unwrap();
        for cells in cells.chunks(333) {
            column.read(cells.len()).unwrap();
            let written = cells.iter().map(|cell| cell.map_or(String::new(), |value| value.to_string()));
            assert!(written.enumerate().all(|(row, text)| column.text(row) == text), "{distinct} {null_step}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default() })]

    #[test]
    fn typed_columns_read_as_their_text_does(
        layout in select(&LAYOUTS[..]),
        time in select(&TIMES[..]),
        amount in select(&AMOUNTS[..]),
        rows in prop::collection::vec(row(), 1..30),
        skips: bool,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x.parquet");
        let read = |hints, is_fast| {
            std::fs::write(&path, file(layout, time, amount, &rows, hints)).unwrap();
            let source = &Source::list(&[path.display().to_string()], false, &Arc::default()).unwrap()[0];
            [Pass::Survey, Pass::Final].map(|pass| outcome(source, pass, skips, is_fast))
        };
        let general = read(Hints { dictionaries: false, statistics: false }, false);
        for (dictionaries, statistics) in [(true, true), (false, true), (false, false)] {
            prop_assert_eq!(&read(Hints { dictionaries, statistics }, true), &general);
        }
    }

    /// Halves of a billionth, and their neighbours, are where rounding twice would show.
    #[test]
    fn a_float_is_its_shortest_decimal(cases in prop::collection::vec((1..1i64 << 53, 0..50u32, 0..13usize, -2..3i64), 200)) {
        for (digits, dropped, places, nudge) in cases {
            let near: f64 = format!("{}5e-{places}", digits >> dropped).parse().unwrap();
            let double = f64::from_bits(near.to_bits().wrapping_add_signed(nudge));
            let float = double as f32;
            for (value, text) in [(Value::Double(double), double.to_string()), (Value::Float(float), float.to_string())] {
                let exact = text.parse().ok().map(Number::billionths);
                let read = numbers::amount(value, Meaning::AsStored).flatten();
                prop_assert!(read == exact || (read.is_none() && double < 1e-6), "{text}: {read:?}");
            }
        }
    }
}
