//! Puts into words what a survey decided about a file.

use super::builder::Reading;
use super::ledger::Ledger;
use super::order::Arrangement;

pub fn of_survey(ledger: &Ledger, file: &str, reading: Reading, arrangement: Arrangement) {
    if let Some(length) = reading.bar.filter(|_| ledger.options.bar.is_none()) {
        ledger.note(file, format!("bars last {length}, the smallest step between them; --bar sets it"));
    }
    match arrangement {
        Arrangement::NewestFirst => ledger.note(file, "the rows are newest first, and were put in order"),
        Arrangement::OldestFirst => ledger.note(file, "the rows were put in order of time"),
        _ => ledger.note(file, "the rows are in order"),
    }
}
