//! What the summary, the page and the statistics make of a run. Every price here is made up.

mod long_bars;
mod overnight;
mod percent;
mod trades;

use serde_json::Value;

use crate::visit::Visit;

/// `a.kst`, and `A.csv` with a flat daily bar for each row such as `03-04 100`, whose price further cells may follow.
fn daily(document: &str, more_headings: &str, rows: &str) -> Visit {
    let row = |row: &str| {
        let (day, cells) = row.split_once(' ').unwrap();
        let (year, price) = (if day.len() == 5 { "2024-" } else { "" }, cells.split(',').next().unwrap());
        format!("{year}{day},{price},{price},{price},{cells}\n")
    };
    let tape = format!("date,open,high,low,close{more_headings}\n{}", String::from_iter(rows.split("; ").map(row)));
    Visit::new().file("a.kst", document).file("A.csv", tape)
}

fn figure(value: &Value) -> f64 {
    value.as_str().unwrap_or_else(|| panic!("{value} is no figure")).parse().unwrap()
}
