//! Says where a replay first parts from what was saved.

use std::path::Path;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::folder::lines;
use super::{Folder, SavedBus, StoreError, bus_name, format_1};

/// The most characters shown of either version, and how many of them come before the first that differs.
const SHOWN: usize = 200;
const LEAD: usize = 60;

/// A JSON object, in the order written.
pub type Fields = IndexMap<String, Value>;

pub fn fields(object: &impl Serialize) -> Fields {
    serde_json::to_vec(object).and_then(|json| serde_json::from_slice(&json)).expect("it is written as a JSON object")
}

/// Where a replayed Session first parts from the saved one, as closely as the folder's format can be compared.
pub fn of_sessions(
    folder: &Folder,
    ordinal: usize,
    saved: &SavedBus,
    replayed: &[u8],
) -> Result<Option<String>, StoreError> {
    let name = bus_name(ordinal);
    Ok(match folder.is_old() {
        true => format_1::difference(&folder.path(&name), saved, replayed, None),
        false => of_buses(&folder.path(&name), &folder.bytes(&name)?, replayed),
    })
}

/// The first record in which two Buses differ.
fn of_buses(path: &Path, saved: &[u8], replayed: &[u8]) -> Option<String> {
    if saved == replayed {
        return None;
    }
    let index = lines(saved).zip(lines(replayed)).take_while(|(saved, replayed)| saved == replayed).count();
    let texts = [saved, replayed].map(|bus| String::from_utf8_lossy(lines(bus).nth(index).unwrap_or(b"nothing")));
    let [old, new] = texts.each_ref().map(|text| serde_json::from_str::<Fields>(text).unwrap_or_default());
    let account = match of_fields(&old, &new) {
        Some(_) if differs_only_in_digest(&old, &new) => format!(
            "only the digest of the market events differs: this day of the tape is not the one that was run, \
             though all that was traded agrees\n{}",
            versions(&old["events_sha256"].to_string(), &new["events_sha256"].to_string())
        ),
        Some(field) if old.get("type") == new.get("type") => {
            format!("in this `{}` record, {field}", new.get("type").and_then(Value::as_str).unwrap_or_default())
        }
        _ => format!("the record differs\n{}", versions(texts[0].trim_end(), texts[1].trim_end())),
    };
    Some(format!("{}:{}: {account}", path.display(), index + 1))
}

/// The first field in which two objects differ, with both values.
pub fn of_fields(saved: &Fields, replayed: &Fields) -> Option<String> {
    let (path, old, new) = saved
        .keys()
        .chain(replayed.keys())
        .find_map(|key| innermost(key.clone(), saved.get(key), replayed.get(key)))?;
    let [old, new] = [old, new].map(|value| value.map_or("nothing".into(), Value::to_string));
    Some(format!("`{path}` differs\n{}", versions(&old, &new)))
}

type Side<'a> = Option<&'a Value>;

fn innermost<'a>(path: String, old: Side<'a>, new: Side<'a>) -> Option<(String, Side<'a>, Side<'a>)> {
    match (old, new) {
        _ if old == new => None,
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            old.keys().chain(new.keys()).find_map(|key| innermost(format!("{path}.{key}"), old.get(key), new.get(key)))
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => (0..old.len().max(new.len()))
            .find_map(|index| innermost(format!("{path}[{index}]"), old.get(index), new.get(index))),
        _ => Some((path, old, new)),
    }
}

fn differs_only_in_digest(old: &Fields, new: &Fields) -> bool {
    let is_in_both = old.contains_key("events_sha256") && new.contains_key("events_sha256");
    is_in_both && old.keys().chain(new.keys()).all(|key| key == "events_sha256" || old.get(key) == new.get(key))
}

pub(super) fn versions(saved: &str, replayed: &str) -> String {
    let common = saved.chars().zip(replayed.chars()).take_while(|(old, new)| old == new).count();
    let start = if saved.len().max(replayed.len()) > SHOWN { common.saturating_sub(LEAD) } else { 0 };
    let [saved, replayed] = [saved, replayed].map(|text| {
        let mut rest = text.chars().skip(start);
        let shown: String = rest.by_ref().take(SHOWN).collect();
        format!("{}{shown}{}", if start > 0 { "…" } else { "" }, if rest.next().is_some() { "…" } else { "" })
    });
    format!("  saved: {saved}\n  now:   {replayed}")
}
