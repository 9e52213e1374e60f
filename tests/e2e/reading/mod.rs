//! Every tape is read right or refused, in each format. All rows are synthetic.

mod early;
mod figures;
mod layouts;
mod times;

use std::sync::Arc;

use jiff::Timestamp;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use serde_json::{Map, Value};

use crate::visit::{Outcome, Visit};

/// The table as CSV, as a spreadsheet on the continent saves that, and as JSON Lines, a JSON array and Parquet.
fn forms(csv: &str) -> [Vec<u8>; 5] {
    let mut rows = csv.lines().map(|line| line.split(',').collect::<Vec<_>>());
    let (headings, rows) = (rows.next().unwrap(), rows.collect::<Vec<_>>());
    let object = |row: &Vec<&str>| {
        let value = |cell: &&str| {
            if cell.is_empty() { Value::Null } else { serde_json::from_str(cell).unwrap_or((*cell).into()) }
        };
        Value::Object(headings.iter().map(ToString::to_string).zip(row.iter().map(value)).collect::<Map<_, _>>())
    };
    let objects: Vec<_> = rows.iter().map(object).collect();
    let continental = |cell: &str| if cell.parse::<f64>().is_ok() { cell.replace('.', ",") } else { cell.into() };
    let saved = csv.lines().map(|line| line.split(',').map(continental).collect::<Vec<_>>().join(";") + "\r\n");
    [
        csv.into(),
        format!("\u{feff}{}", saved.collect::<String>()).into(),
        objects.iter().map(|object| format!("{object}\n")).collect::<String>().into(),
        serde_json::to_vec_pretty(&objects).unwrap(),
        parquet(&headings, &rows),
    ]
}

/// A column of short numbers holds floats, and any other text.
fn parquet(headings: &[&str], rows: &[Vec<&str>]) -> Vec<u8> {
    use parquet::basic::Type::{BYTE_ARRAY, DOUBLE};
    let cells = |column: usize| rows.iter().map(move |row| row[column]).filter(|cell| !cell.is_empty());
    let is_number = |column| cells(column).all(|cell| cell.len() < 16 && cell.parse::<f64>().is_ok());
    let declare = |(column, name): (usize, &&str)| {
        Arc::new(
            Type::primitive_type_builder(name, if is_number(column) { DOUBLE } else { BYTE_ARRAY }).build().unwrap(),
        )
    };
    let schema = Type::group_type_builder("m").with_fields(headings.iter().enumerate().map(declare).collect());
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema.build().unwrap()), Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for column in 0..headings.len() {
        let mut writer = group.next_column().unwrap().unwrap();
        let levels: Vec<i16> = rows.iter().map(|row| (!row[column].is_empty()).into()).collect();
        if is_number(column) {
            let values: Vec<f64> = cells(column).map(|cell| cell.parse().unwrap()).collect();
            writer.typed::<DoubleType>().write_batch(&values, Some(&levels), None).unwrap();
        } else {
            let values: Vec<ByteArray> = cells(column).map(Into::into).collect();
            writer.typed::<ByteArrayType>().write_batch(&values, Some(&levels), None).unwrap();
        }
        writer.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}

/// Runs a command on the file `X` in each form, which must all give the same status and output.
#[track_caller]
fn in_each_form(csv: &str, command: &[&str]) -> Outcome {
    let run = |content| {
        Visit::new()
            .file("X", content)
            .file("plan.kst", "USING X PLAN a budget 1R DO buy 1 STOP -5%")
            .run_with(command, "")
    };
    let [first, others @ ..] = forms(csv).map(run);
    for (form, other) in others.iter().enumerate() {
        let shown = |outcome: &Outcome| if command[0] == "run" { String::new() } else { outcome.stdout.clone() };
        assert_eq!(
            (other.status, shown(other)),
            (first.status, shown(&first)),
            "form {}: {}{}",
            form + 1,
            first.stderr,
            other.stderr
        );
    }
    first
}

/// An expression's values as `04 10:00=100`, by the day of the month and the time in New York, or in UTC for coins.
#[track_caller]
fn series(expression: &str, csv: &str, flags: &str) -> String {
    let command: Vec<_> = ["eval", expression, "X"].into_iter().chain(flags.split_whitespace()).collect();
    brief(&in_each_form(csv, &command).exits(0).stdout, flags)
}

fn brief(printed: &str, flags: &str) -> String {
    let zone = if flags.contains("--crypto") { "UTC" } else { "America/New_York" };
    let row = |line: &str| {
        let (time, value) = line.split_once(',').unwrap();
        format!("{}={value}", time.parse::<Timestamp>().unwrap().in_tz(zone).unwrap().strftime("%d %H:%M"))
    };
    printed.lines().skip(1).map(row).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn refusal(csv: &str, flags: &str) -> Outcome {
    in_each_form(csv, &["eval", "spot", "X"].into_iter().chain(flags.split_whitespace()).collect::<Vec<_>>()).exits(3)
}

/// The rows that `tape convert` writes.
#[track_caller]
fn converted(csv: &str, tape: &str) -> String {
    in_each_form(csv, &["tape", "convert", tape]).exits(0).stdout.split_once('\n').unwrap().1.into()
}

/// Bars at these stamps, whose prices count up from 101.
fn stamped(stamps: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let rows = stamps.into_iter().zip(101..).map(|(stamp, p)| format!("{stamp},{p},{p},{p},{p}\n"));
    format!("time,open,high,low,close\n{}", rows.collect::<String>())
}

/// Each of the times of day on each of those days of March 2024, before New York's clocks change.
fn on_days(days: &[u8], times: &str, zone: &str) -> Vec<String> {
    days.iter().flat_map(|day| times.split(' ').map(move |time| format!("2024-03-{day:02}T{time}:00{zone}"))).collect()
}

/// `count` times of day, a minute apart.
fn minutes(hour: u32, minute: u32, count: u32) -> String {
    (hour * 60 + minute..)
        .take(count as usize)
        .map(|at| format!("{:02}:{:02}", at / 60, at % 60))
        .collect::<Vec<_>>()
        .join(" ")
}
