//! Rules that need scenarios of their own, such as two runs whose tapes say the same thing in two ways.

mod ceilings;
mod markets;
mod mirror;
mod restatement;

use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;

use super::generate::Dice;
use super::ledger::list;

/// Tries a property on each seed, and gives the sum of what they counted.
fn for_seeds(quick: u64, property: impl Fn(&mut Dice, &Path) -> Result<usize, String> + Sync) -> usize {
    let count = if std::env::var_os("KESTREL_THOROUGH").is_some() { 10 * quick } else { quick };
    let outcomes = (0..count).into_par_iter().map(|seed| {
        property(&mut Dice(seed), tempfile::tempdir().unwrap().path())
            .map_err(|fault| format!("seed {seed}: {fault}\n"))
    });
    let outcomes = Vec::from_par_iter(outcomes);
    let faults = Vec::from_iter(outcomes.iter().filter_map(|outcome| outcome.clone().err()));
    assert!(faults.is_empty(), "{} seeds fail:\n{}", faults.len(), faults[..faults.len().min(8)].concat());
    outcomes.iter().flatten().sum()
}

fn fills(result: &Value) -> Vec<Value> {
    list(&result["sessions"]).iter().flat_map(|session| list(&session["fills"])).cloned().collect()
}

/// Gives how many fills there are.
fn same_fills(document: &str, one: &[Value], other: &[Value]) -> Result<usize, String> {
    match (0..one.len().max(other.len())).find(|index| one.get(*index) != other.get(*index)) {
        Some(index) => {
            let [one, other] = [one, other].map(|fills| fills.get(index).unwrap_or(&Value::Null));
            Err(format!("fill {index} differs:\n  {one}\n  {other}\n{document}"))
        }
        None => Ok(one.len()),
    }
}
