//! Runs generated documents on generated tapes, under checkers that share no code with the engine.
//! docs/testing.md tells how to run it longer, or again with one seed.

mod amount;
mod booking;
mod calendar;
mod checkers;
mod coverage;
mod engine;
mod generate;
mod ledger;
mod market;
mod orders;
mod pins;
mod properties;
mod resume;

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, panic};

use rayon::prelude::*;

use checkers::Run;
use coverage::Coverage;
use engine::Reading;
use generate::{Dice, Scenario, Tape};
use pins::Pins;

const QUICK_SEEDS: u64 = 40;
const THOROUGH_SEEDS: u64 = 300;
/// Each brings about what hardly any other does: a target's new price that meets no event before the close, an entry
/// that waits for an exit past its `ttl`, and one for the close that waits until it is too late.
const RARE_SEEDS: [u64; 3] = [324, 777, 1629];
/// A seed makes one tape, which costs more to write and read than a document does to run.
const DOCUMENTS_A_SEED: usize = 7;
/// The last of a seed's documents have an author, who revises them.
const WITH_AN_AUTHOR: usize = 2;

/// The name of a checker, and what it found.
type Fault = (&'static str, String);

/// What the runs of one seed showed.
#[derive(Default)]
struct Findings {
    coverage: Coverage,
    faults: Vec<Fault>,
    /// The text whose digest is pinned.
    facts: String,
}

#[test]
fn generated_runs_keep_the_rules() {
    let number = |name| Some(env::var(name).ok()?.parse::<u64>().unwrap_or_else(|_| panic!("{name} must be a number")));
    let usual = if env::var_os("KESTREL_THOROUGH").is_some() { THOROUGH_SEEDS } else { QUICK_SEEDS };
    let (chosen, count) = (number("KESTREL_SEED"), number("KESTREL_SEEDS").unwrap_or(usual));
    let root = tempfile::Builder::new().prefix("simulation-").disable_cleanup(chosen.is_some()).tempdir().unwrap();
    chosen.inspect(|seed| println!("The files of seed {seed} are in {}", root.path().display()));

    let all = (0..count).chain(RARE_SEEDS.into_iter().filter(|seed| *seed >= count));
    let seeds = chosen.map_or_else(|| all.collect(), |seed| vec![seed]).into_par_iter();
    let outcomes = seeds.map(|seed| {
        let folder =
            tempfile::Builder::new().prefix("seed-").disable_cleanup(chosen.is_some()).tempdir_in(&root).unwrap();
        let findings =
            panic::catch_unwind(|| simulate(&mut Dice(seed), Tape::new, folder.path())).unwrap_or_else(|_| Findings {
                faults: vec![("run", "it panicked; --nocapture shows where".into())],
                ..Findings::default()
            });
        (seed, findings)
    });
    let (mut coverage, mut faults, mut pins) = (Coverage::default(), BTreeMap::<_, Vec<_>>::new(), Pins::read());
    for (seed, found) in outcomes.collect::<Vec<_>>() {
        coverage.merge(&found.coverage);
        let moved = pins.check(seed, &found.facts).err().map(|fault| ("pins", fault));
        for (checker, fault) in found.faults.into_iter().chain(moved) {
            faults.entry(checker).or_default().push((seed, fault));
        }
    }
    coverage.0.iter().for_each(|(what, count)| println!("{count:>10}  {what}"));

    let report = faults.iter().map(|(checker, found)| {
        let first = found.iter().take(5).map(|(seed, fault)| format!("KESTREL_SEED={seed}, {fault}\n"));
        format!("\n`{checker}` fails on {} of the runs:\n{}", found.len(), String::from_iter(first))
    });
    assert!(faults.is_empty(), "{}", String::from_iter(report));
    pins.save_if_updated();
    for (enough, required) in [(QUICK_SEEDS, coverage::HAZARDS), (THOROUGH_SEEDS, coverage::VARIETY)] {
        if chosen.is_none() && count >= enough {
            assert_eq!(coverage.missing(required), [""; 0], "no seed brought these about");
        }
    }
}

/// Leaves the tape in `folder`, with each document, its settings, its Buses and its result.
fn simulate(dice: &mut Dice, tape: impl FnOnce(&mut Dice) -> Tape, folder: &Path) -> Findings {
    let tape = tape(dice);
    let (reading, mut coverage, mut faults) = (Reading::new(&tape, folder), Coverage::default(), Vec::new());
    let mut facts = String::new();
    for index in 0..DOCUMENTS_A_SEED {
        let save = |ending: &str, text: &str| fs::write(folder.join(format!("{index}.{ending}")), text).unwrap();
        let mut fail = |checker, fault| faults.push((checker, format!("{index}.kst: {fault}")));
        let mut scenario = if index == 0 { Scenario::patient(dice, &tape) } else { Scenario::new(dice, &tape) };
        if index >= DOCUMENTS_A_SEED - WITH_AN_AUTHOR {
            scenario = scenario.with_author(dice);
        }
        save("kst", &format!("# {}\n{}", scenario.settings.json(), scenario.document.text));
        let Ok(outcome) = engine::run(&scenario, &reading).map_err(|error| fail("run", error)) else { continue };
        save("jsonl", &outcome.buses.concat());
        save("json", &outcome.result.to_string());
        facts += &pins::facts(index, &scenario, &outcome);
        let run = Run::new(&scenario, &outcome);
        coverage.take_in(&run);
        for (checker, check) in checkers::suited_to(&scenario) {
            check(&run).unwrap_or_else(|fault| fail(checker, fault));
        }
    }
    Findings { coverage, faults, facts }
}
