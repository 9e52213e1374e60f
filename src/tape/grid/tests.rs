//! Bars in columns against the same bars as events.

use std::cell::Cell;
use std::sync::Arc;

use parquet::data_type::{DoubleType, Int64Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::market::{BILLION, Batch, Calendar, Event, Needs, Receipt, Symbol, Timestamp, Zone};
use crate::tape::{BarStamp, Tape, TapeOptions};

/// The seconds that the writer's clock shows, the prices and the volume.
type Row = (i64, [f64; 5]);

/// Mostly plain minutes, from the Friday before New York's clocks go forward, or before they go back. Of two faults that
/// different steps find, the one that is named depends on where a batch ends, so a file has repeats or else bad amounts.
fn rows() -> impl Strategy<Value = Vec<Row>> {
    let step = prop_oneof![900 => Just(60i64), 9 => Just(180), 1 => Just(0), 1 => Just(20), 1 => Just(4200), 3 => Just(86_400)];
    let odd = select(&[(1, 99.0), (3, 100.3), (2, 0.0), (4, 1e10), (4, f64::NAN), (0, 2e9)][..]);
    let rows = prop::collection::vec((step, 0..20, prop::option::weighted(0.002, odd)), 1..2500);
    (select(&[1_709_890_200, 1_730_453_400, 1_730_473_200][..]), rows, any::<bool>()).prop_map(
        |(mut wall, rows, has_repeats)| {
            let row = |(step, cents, odd): (i64, i32, Option<(usize, f64)>)| {
                let (price, volume) = (|more: i32| f64::from(10_000 + cents + more) / 100.0, f64::from(cents));
                let mut amounts = [price(1), price(3), price(0), price(2), volume];
                odd.into_iter()
                    .filter(|(place, _)| !has_repeats || *place >= 3)
                    .for_each(|(place, amount)| amounts[place] = amount);
                wall += if step == 0 && !has_repeats { 60 } else { step };
                (wall, amounts)
            };
            rows.into_iter().map(row).collect()
        },
    )
}

fn csv(rows: &[Row], is_utc: bool, names: &[&str]) -> Vec<u8> {
    let line = |(wall, amounts): &Row| {
        let cells = amounts[..names.len()].iter().map(|amount| format!(",{amount}").replace("NaN", ""));
        format!(
            "{}{}{}\n",
            Zone::UTC.civil(Timestamp(wall * BILLION)),
            ["", "Z"][usize::from(is_utc)],
            String::from_iter(cells)
        )
    };
    format!("time,{}\n{}", names.join(","), String::from_iter(rows.iter().map(line))).into()
}

fn parquet(rows: &[Row], is_utc: bool, names: &[&str]) -> Vec<u8> {
    let amounts = String::from_iter(names.iter().map(|name| format!("required double {name};")));
    let schema =
        parse_message_type(&format!("message m {{ required int64 time (TIMESTAMP(MILLIS,{is_utc})); {amounts} }}"));
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema.unwrap()), Arc::default()).unwrap();
    for rows in rows.chunks(2000) {
        let mut group = file.next_row_group().unwrap();
        for place in 0..=names.len() {
            let mut column = group.next_column().unwrap().unwrap();
            match place.checked_sub(1) {
                None => column.typed::<Int64Type>().write_batch(
                    &Vec::from_iter(rows.iter().map(|row| row.0 * 1000)),
                    None,
                    None,
                ),
                Some(place) => column.typed::<DoubleType>().write_batch(
                    &Vec::from_iter(rows.iter().map(|row| row.1[place])),
                    None,
                    None,
                ),
            }
            .unwrap();
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

/// Counts the bars that come `in_columns`.
fn read(path: &str, options: &TapeOptions, in_columns: &Cell<usize>) -> Result<(Vec<Event>, Vec<Receipt>), String> {
    let (mut tape, mut batch, mut events) =
        (Tape::open(&[path.into()], options).unwrap(), Batch::default(), Vec::new());
    while tape.next_batch(&mut batch).map_err(|error| error.to_string())? {
        let (bars, mut total) = (&batch.bars, 0i64);
        events.extend(batch.events.iter().copied().chain((0..bars.len()).map(|row| bars.event(row))));
        for (spot, sum) in bars.ticks.spots.iter().zip(&bars.ticks.sums) {
            total = total.wrapping_add(spot.0);
            assert_eq!(*sum, total);
        }
        in_columns.set(in_columns.get() + bars.len());
    }
    Ok((events, tape.receipts()))
}

#[test]
fn columns_change_no_event_receipt_or_refusal() {
    let (folder, in_columns) = (tempfile::tempdir().unwrap(), [const { Cell::new(0) }; 4]);
    let path = folder.path().join("A").display().to_string();
    let calendar = select(&[Calendar::Crypto, Calendar::Nyse, Calendar::Futures][..]);
    let zone = select(&[None, Some("America/New_York")][..]);
    let config = Config {
        cases: 200,
        max_shrink_iters: 50,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let cases = (rows(), calendar, zone, any::<[bool; 4]>(), prop::bool::weighted(0.8));
    let outcome = TestRunner::new(config).run(&cases, |(rows, calendar, zone, choices, skip_bad_rows)| {
        let [is_parquet, is_utc, has_volumes, is_stamped_at_end] = choices;
        let names = &["open", "high", "low", "close", "volume"][..4 + usize::from(has_volumes)];
        std::fs::write(&path, if is_parquet { parquet } else { csv }(&rows, is_utc, names)).unwrap();
        let options = TapeOptions {
            needs: Needs::from(calendar),
            unnamed: Some(Symbol::new("A")),
            tz: zone.map(|zone| zone.parse().unwrap()),
            bar_stamp: Some(if is_stamped_at_end { BarStamp::Close } else { BarStamp::Open }),
            skip_bad_rows: skip_bad_rows || !is_utc,
            ..TapeOptions::default()
        };
        let count = &in_columns[2 * usize::from(is_parquet) + usize::from(is_utc)];
        let as_events = read(&path, &options, count);
        let as_columns = read(&path, &TapeOptions { takes_columns: true, ..options }, count);
        prop_assert!(
            as_columns == as_events,
            "{:?}",
            [as_columns, as_events].map(|it| it.map(|(all, receipts)| (all.len(), receipts)))
        );
        Ok(())
    });
    outcome.unwrap();
    assert!(in_columns.iter().all(|count| count.get() > 5000), "{in_columns:?}");
}
