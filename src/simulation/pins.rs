//! Holds each seed to the fills, trades and equity that it had when it was pinned, whatever its ids and messages.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::THOROUGH_SEEDS;
use super::amount;
use super::checkers::Verdict;
use super::engine::Outcome;
use super::generate::Scenario;
use super::ledger::{list, text};

/// Each line has a seed, and the start of the SHA-256 of its facts.
const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/simulation/pins.txt");

pub struct Pins {
    digests: BTreeMap<u64, String>,
    is_updating: bool,
}

impl Pins {
    pub fn read() -> Self {
        let file = fs::read_to_string(FILE).unwrap();
        let lines = file.lines().map(|line| line.split_once(' ').expect("a seed and a digest"));
        let digests = lines.map(|(seed, digest)| (seed.parse().unwrap(), digest.to_owned())).collect();
        Self { digests, is_updating: env::var_os("UPDATE_PINS").is_some() }
    }

    pub fn check(&mut self, seed: u64, facts: &str) -> Verdict {
        if let Some(folder) = env::var_os("KESTREL_FACTS") {
            fs::create_dir_all(&folder).unwrap();
            fs::write(Path::new(&folder).join(format!("{seed}.txt")), facts).unwrap();
        }
        if seed >= THOROUGH_SEEDS {
            return Ok(());
        }
        let digest: String = Sha256::digest(facts)[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        if self.is_updating {
            self.digests.insert(seed, digest);
        } else if self.digests.get(&seed) != Some(&digest) {
            return Err("its fills, trades or equity moved; KESTREL_FACTS=DIR writes them out".into());
        }
        Ok(())
    }

    pub fn save_if_updated(&self) {
        if self.is_updating {
            let lines = self.digests.iter().map(|(seed, digest)| format!("{seed} {digest}\n"));
            fs::write(FILE, String::from_iter(lines)).unwrap();
        }
    }
}

/// The facts of one run. Each line names its document, so that it makes sense alone in a diff.
pub fn facts(document: usize, scenario: &Scenario, outcome: &Outcome) -> String {
    let (result, mut equity, mut lines) = (&outcome.result, scenario.settings.cash, Vec::new());
    for (ordinal, (session, trades)) in list(&result["sessions"]).iter().zip(&outcome.trades).enumerate() {
        let mut add = |kind: &str, fact: String| lines.push(format!("{document}.kst d{ordinal} {kind} {fact}\n"));
        for fill in list(&session["fills"]) {
            add("fill", fields(fill, &["time", "plan", "reason", "side", "qty", "symbol", "price", "fee"]));
        }
        for pnl in trades {
            add("trade", format!("pnl={}", text(pnl)));
        }
        for position in list(&session["positions"]) {
            add("held", fields(position, &["plan", "qty", "symbol", "mark"]));
        }
        equity += amount::read(&session["pnl"]);
        add("close", format!("{} equity={}", fields(session, &["date", "gap_pnl"]), amount::write(equity)));
    }
    lines.push(format!("{document}.kst total {}\n", fields(result, &["pnl", "realized_pnl", "fees", "max_drawdown"])));
    lines.concat()
}

fn fields(record: &Value, names: &[&str]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("{name}={}", text(&record[name])))).join(" ")
}
