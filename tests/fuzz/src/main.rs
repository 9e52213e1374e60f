//! Fuzz targets over the library's exports. `KESTREL_FUZZ` names one, and `run` beside this crate drives them.

#![no_main]

mod bridge;
mod documents;
mod tapes;

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("KESTREL_FUZZ").expect("KESTREL_FUZZ names a target"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| match TARGET.as_str() {
    "parser" => documents::parse(&String::from_utf8_lossy(bytes)),
    "checker" => documents::check(&String::from_utf8_lossy(bytes)),
    "formatter" => documents::format(&String::from_utf8_lossy(bytes)),
    "csv" => tapes::read(&["spy.csv"], bytes),
    "jsonl" => tapes::read(&["spy.jsonl"], bytes),
    "dbn" => tapes::read(&["spy.dbn"], bytes),
    "parquet" => tapes::read(&["spy.parquet"], bytes),
    "lean" => tapes::read(tapes::LEAN_PATHS, bytes),
    "actions" => tapes::read_beside_prices(bytes),
    "markets" => tapes::read_in_other_markets(bytes),
    "bridge" => bridge::trade(bytes),
    other => panic!("there is no target `{other}`"),
});
