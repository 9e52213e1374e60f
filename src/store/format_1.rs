//! Runs that were saved in format 1. Today's engine writes other bytes, so they are compared by what was traded.

use std::path::Path;

use serde::Serialize;

use super::bus::Numbered;
use super::difference::{Fields, fields, of_fields, versions};
use super::folder::{BUSES, FILLS, JOURNAL, MANIFEST, RESULT, TRADES};
use super::{Folder, SavedBus, StoreError, bus_name, files};
use crate::market::{Number, Timestamp};
use crate::session::Settings;

/// The folder, inside that of a migrated run, that keeps its old files.
pub const KEPT: &str = "format-1";

/// The settings under which today's engine trades as that of format 1 did under `saved`. A setting whose default
/// would change an old result gets its old value here.
pub fn settings(saved: Settings) -> Settings {
    Settings { participation: None, margin_rate: Number::ZERO, spaces_stops: true, ..saved }
}

/// The first fill, trade or closing equity that differs. With `until`, the replayed Session is still open, and has
/// run the ticks before that time.
pub fn difference(path: &Path, saved: &SavedBus, replayed: &[u8], until: Option<Timestamp>) -> Option<String> {
    let (replayed, _) = SavedBus::parse_start(replayed).expect("the engine writes Bus records");
    let (end, is_due) = (saved.settle.0, |time| until.is_none_or(|until| time < until));
    let (line, how) = of_figures(1, "the day", &saved.header.date, &replayed.header.date)
        .or_else(|| of_records("fill", &saved.fills, &replayed.fills, end, |fill| is_due(fill.time)))
        .or_else(|| of_records("trade", &saved.trades, &replayed.trades, end, |trade| is_due(trade.time)))
        .or_else(|| {
            let [old, new] = [saved, &replayed].map(|bus| bus.settle.1.equity.close.to_string());
            of_figures(end, "the closing equity", &old, &new).filter(|_| until.is_none())
        })?;
    Some(format!(
        "{}:{line}: {how}\nThe run was saved in format 1. If this is the tape that it had, CHANGELOG.md says which \
         results have been corrected since.",
        path.display()
    ))
}

fn of_figures(line: usize, name: &str, saved: &str, replayed: &str) -> Option<Numbered<String>> {
    (saved != replayed).then(|| (line, format!("{name} differs\n{}", versions(saved, replayed))))
}

/// A record that was not saved is reported at the line `end`.
fn of_records<T: Serialize>(
    kind: &str,
    saved: &[Numbered<T>],
    replayed: &[Numbered<T>],
    end: usize,
    is_due: impl Fn(&T) -> bool,
) -> Option<Numbered<String>> {
    let same = saved.iter().zip(replayed).take_while(|(old, new)| facts(&old.1) == facts(&new.1)).count();
    let text = |record: &T| serde_json::to_string(&facts(record)).unwrap_or_default();
    match (saved.get(same), replayed.get(same)) {
        (Some((line, old)), Some((_, new))) => {
            Some((*line, format!("in this `{kind}` record, {}", of_fields(&facts(old), &facts(new))?)))
        }
        (Some((line, old)), None) if is_due(old) => {
            Some((*line, format!("this {kind} is no longer made\n{}", versions(&text(old), "nothing"))))
        }
        (None, Some((_, new))) => Some((end, format!("a further {kind} is made\n{}", versions("nothing", &text(new))))),
        _ => None,
    }
}

/// A fill of format 1 names no order.
fn facts(record: &impl Serialize) -> Fields {
    let mut facts = fields(record);
    facts.shift_remove("order");
    facts
}

/// Copies the files of `old` into `KEPT` under `root`. The manifest comes last, and so marks the copy as whole.
pub fn keep_files(old: &Folder, root: &Path) -> Result<(), StoreError> {
    let kept = root.join(KEPT);
    if old.root == kept {
        return Ok(());
    }
    files::remove_drafts(&kept)?;
    files::remove_drafts(&kept.join(BUSES))?;
    let others = [JOURNAL, FILLS, TRADES, RESULT, MANIFEST].into_iter().filter(|name| old.has(name)).map(String::from);
    let mut names = (0..old.session_count()).map(bus_name).chain(others);
    names.try_for_each(|name| files::write(&kept.join(&name), &old.bytes(&name)?))
}
